use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::node::check_name;
use super::range::{FACTOR, FRACTION, MASS, NOT_NEGATIVE, POSITIVE, Range, SIGNED, STIFFNESS};
use super::{
    Anchor, Bend, Bone, Chamber, Coupler, Curl, Drivetrain, Element, Limit, Link, Material, Motion, Muscles, NameList,
    Node, NodeRef, OneOrMany, Painted, Pin, Pose, Region, Sew, Slide, Spring, Stitch, Thruster, TorsionSpring, Trigger,
    Triple, Units, Up, Weave, Wheel, Wing, Worn, is_default,
};
use super::{Jet, Rod, SPACING, TWIST};
use crate::error::{Checked, try_each};

/// Nodes joined by links: written out, generated from a few numbers, or both.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a body: an object with \"nodes\" or a \"type\"")]
pub struct Body {
    /// By default, "body" and its index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub kind: BodyKind,
    /// For a mesh, or what hair grows on: an OBJ, STL, PLY, OFF, glTF, MSH, VTK or VTU file. For a ragdoll: a skinned
    /// glTF character. For a vehicle: a Rigs of Rods, JBeam or .pc file, a folder or a .zip. Relative to the rig.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// For a mesh or a character: the objects, meshes or materials of its file to use. Clothing with no `file` takes them from its wearer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<NameList>,
    /// For a mesh that is a sheet: a finer one, placed alike, which rides on it and is drawn and exported in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// For a character: other glTF files, whose animations it takes for its own. Their skeletons must be like its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clips: Option<NameList>,
    /// Of a vehicle's file: the section or the JBeam part to load. Of a folder or a .zip: the vehicle or the configuration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// Of a mesh's file; metres by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub units: Option<Units>,
    /// The axis that is up in a mesh's file; Y by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up: Option<Up>,

    /// Where the body's own origin goes, in m.
    #[serde(skip_serializing_if = "is_default")]
    pub position: Triple,
    /// In degrees about the fixed X, Y and Z axes, in that order.
    #[serde(skip_serializing_if = "is_default")]
    pub rotation: Triple,
    /// Multiplies lengths and radii, but not masses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<f64>,
    /// Added to each unpinned node's own, in m/s.
    #[serde(skip_serializing_if = "is_default")]
    pub velocity: Triple,
    /// In kg. The nodes' masses are scaled in proportion to add up to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mass: Option<f64>,

    /// For a cloth, along X and Z; for a box, along X, Y and Z. In m, between node centres. For a liquid, its own extent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<OneOrMany<f64>>,
    /// Nodes along each side of a rope, hair, cloth, box or ball, or along the longest side of a solid mesh.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolution: Option<OneOrMany<u32>>,
    /// For a ball, to its outer node centres; for hair, of the scalp; for a liquid, of a ball of it. In m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub radius: Option<f64>,
    /// For a rope, which runs from its origin along +X, or for hair, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<f64>,
    /// For a liquid: between its particles, in m; 0.02 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spacing: Option<f64>,
    /// For a liquid, in place of `size`: what pours it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emitter: Option<Jet>,
    /// For a ragdoll, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub height: Option<f64>,
    /// For a ragdoll: how it starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pose: Option<Pose>,
    /// For a character, in place of `pose`: the animation that it starts in, by name or by index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clip: Option<String>,
    /// How far through that it starts, in s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clip_time: Option<f64>,
    /// For a body that has bones. Without them, it is limp.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub muscles: Option<Box<Muscles>>,
    /// Bones that swing about their pose, besides a VRM file's own. An empty list turns those off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub springs: Option<Vec<Spring>>,
    /// Bones that touch nothing, each with all that is beyond it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub intangible: Vec<String>,

    /// For a solid, a liquid or a character, in place of `mass`, in kg/m³.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub density: Option<f64>,
    /// For a solid, in place of `stiffness`, in Pa.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub youngs_modulus: Option<f64>,
    /// For a solid: how much it narrows as it is stretched, from 0 to 0.499. By default 0.49, or 0 if it is not `incompressible`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub poissons_ratio: Option<f64>,
    /// For a solid: the stress that damps it, for each unit of strain in a second, in Pa·s. A liquid's is 0.001 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub viscosity: Option<f64>,
    /// For a liquid, in N/m; 0.072 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surface_tension: Option<f64>,
    /// For a solid: whether it keeps its volume. True by default, unless it has a `stiffness` or a `poissons_ratio`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incompressible: Option<bool>,
    /// For a mesh or a ball: whether it is filled. By default it is, unless it has a key for a sheet or is as open as a garment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solid: Option<bool>,
    /// For a sheet: gives the next four keys a fabric's typical values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub material: Option<Material>,
    /// For a sheet, in place of `mass`, in kg/m².
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mass_per_area: Option<f64>,
    /// For a sheet: force per width per strain, in N/m. One number, or [warp (Z), weft (X)]. Rigid by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stretch: Option<OneOrMany<f64>>,
    /// For a sheet: force per width per radian, in N/m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shear: Option<f64>,
    /// Flexural rigidity: for a sheet in N·m, and for rope or hair in N·m².
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bending: Option<f64>,
    /// For rope or hair: its torsional rigidity, in N·m². Without it, it twists freely.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twisting: Option<f64>,
    /// For a rope: whether it is a circle about its origin in the XZ plane, which would be straight if it were cut.
    #[serde(rename = "loop", skip_serializing_if = "is_default")]
    pub is_loop: bool,
    /// For a rope that has `twisting`: what is wound into it before its ends are joined or pinned, in degrees.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twist: Option<f64>,
    /// For a mesh that is a sheet: a painted factor on its `stretch`, `shear` and `bending`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stiffen: Option<Painted>,
    /// For a mesh that is a sheet: draws its panels together. By default, clothing is sewn as its file marks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sew: Option<Sew>,
    /// For a sheet: the force per width that rips it, in N/m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tear: Option<f64>,
    /// For rope or hair: the force that breaks it, in N.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strength: Option<f64>,
    /// Of the gas inside closed faces, as they start, in Pa. It falls as they swell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pressure: Option<f64>,
    /// The water that closed faces displace when they are right under, in m³. By default, its own volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub displacement: Option<f64>,
    /// For rope or hair: its shape at rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub curl: Option<Curl>,
    /// For hair: how many strands; 200 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// For hair: each gives other roots.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// For hair: the part of the surface that it grows on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Region>,
    /// Of each generated link, in N/m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stiffness: Option<f64>,
    /// Of each generated spring, in N·s/m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub damping: Option<f64>,

    /// Whether its faces part at an edge whose link is past its `strength`. A sheet that has a `tear` does.
    #[serde(skip_serializing_if = "is_default")]
    pub tears: bool,
    /// Whether its springs are beams, which break at their peak force. They are if any can yield or
    /// break or is a shock or an actuator, or if it has wheels; unless it tears.
    #[serde(skip_serializing_if = "is_default")]
    pub beams: bool,

    /// Coulomb's coefficient; 0.5 by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub friction: Option<f64>,
    /// Rebound speed over impact speed, from 0 to 1. By default 0, but a soft solid then rebounds as its material does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restitution: Option<f64>,
    /// The radius of its faces, and of nodes and links that state none, in m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_radius: Option<f64>,
    /// Whether its parts collide with each other. By default they do, except in hair, a rigid box, a vehicle and a body of type `nodes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub self_collision: Option<bool>,
    /// Whether it is held to its shape as a whole, if its links make it rigid. They then bear little. By default, only a thin rigid box is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keeps_shape: Option<bool>,
    /// The groups that it is in; ["default"] by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<String>>,
    /// The groups that it collides with; all by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask: Option<Vec<String>>,
    /// Accelerates each node by −drag × (velocity − wind), in 1/s.
    #[serde(skip_serializing_if = "is_default")]
    pub drag: f64,
    /// Red, green and blue for the viewer, each from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<Triple>,

    /// Nodes, regions, a mesh's groups or colours, or whole sides of a cloth or box: "left", "right",
    /// "back", "front", "bottom", "top".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<Pin>,
    /// Moves all its pins together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub motion: Option<Motion>,
    /// Makes it clothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worn: Option<Worn>,
    /// In a generated body, these follow the generated nodes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<Node>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    /// Those that have a `length` make a ragdoll's skeleton, in place of the human's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bones: Vec<Bone>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub limits: Vec<Limit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub slides: Vec<Slide>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wheels: Vec<Wheel>,
    /// For a vehicle, it stands in place of its file's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drivetrain: Option<Box<Drivetrain>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub torsion_springs: Vec<TorsionSpring>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chambers: Vec<Chamber>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub thrusters: Vec<Thruster>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wings: Vec<Wing>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub triggers: Vec<Trigger>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub couplers: Vec<Coupler>,
    /// The nodes that couplers take, under each tag.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub hitches: BTreeMap<String, Vec<NodeRef>>,
    /// Stiffness against bending.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bends: Vec<Bend>,
    /// Lines of linked nodes, which resist twisting as well.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rods: Vec<Rod>,
    /// Triangles of fabric, which resist stretch, shear and bending.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub weaves: Vec<Weave>,
    /// Soft pins, and limits on how far single nodes may stray.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub anchors: Vec<Anchor>,
    /// The seams of a sheet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stitches: Vec<Stitch>,
    /// Boxes that keep their volume: eight corners each, with the first axis changing fastest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<[NodeRef; 8]>,
    /// Tetrahedra and boxes of its `youngs_modulus`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub elements: Vec<Element>,
    /// Triangles, which are drawn and collide.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faces: Vec<[NodeRef; 3]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BodyKind {
    /// Only the nodes and links that are written out.
    #[default]
    Nodes,
    /// A line of nodes, from "start" to "end".
    Rope,
    /// Strands that grow from a sphere or a mesh, or along a file's lines.
    Hair,
    /// A sheet in the XZ plane.
    Cloth,
    /// A braced lattice; rigid unless it has a stiffness or a Young's modulus.
    Box,
    /// A soft sphere: solid, or hollow if it has a `pressure` or a `material`.
    Ball,
    /// A human that stands on its origin and faces +Z; or the `bones`; or the character in `file`.
    Ragdoll,
    /// A soft body in the shape of a triangle mesh.
    Mesh,
    /// The nodes and beams in a Rigs of Rods or JBeam `file`, standing on its origin.
    Vehicle,
    /// Particles that keep their volume: a block, a ball, or what an `emitter` pours.
    Liquid,
}

impl Body {
    /// Whether it says how stiff it is. A box that does not is rigid.
    pub fn states_stiffness(&self) -> bool {
        self.stiffness.or(self.youngs_modulus).is_some()
    }

    /// Whether the rope or the hair that it generates has material frames.
    pub fn is_rod(&self) -> bool {
        self.twisting.is_some() || self.is_loop
    }

    /// Each that it names.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.file.iter().chain(&self.detail).chain(self.clips.iter().flat_map(NameList::as_slice))
    }

    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.file.iter_mut().chain(&mut self.detail).chain(self.clips.iter_mut().flat_map(NameList::as_mut_slice))
    }

    /// Then it has that one's place.
    pub fn is_cut_from_its_wearer(&self) -> bool {
        self.file.is_none() && self.part.is_some()
    }

    pub fn is_kinematic(&self) -> bool {
        self.muscles.as_ref().is_some_and(|muscles| muscles.kinematic)
    }

    pub fn scale(&self) -> f64 {
        self.scale.unwrap_or(1.0)
    }

    pub fn validate(&self) -> Checked {
        self.check_keys()?;
        check_name(self.name.as_deref())?;
        for (key, vector) in [("position", &self.position), ("rotation", &self.rotation), ("velocity", &self.velocity)]
        {
            SIGNED.check_all(key, vector)?;
        }
        for (range, key, value) in [
            (POSITIVE, "scale", self.scale),
            (MASS, "mass", self.mass),
            (POSITIVE, "radius", self.radius),
            (POSITIVE, "length", self.length),
            (SPACING, "spacing", self.spacing),
            (NOT_NEGATIVE, "surface_tension", self.surface_tension),
            (POSITIVE, "height", self.height),
            (POSITIVE, "density", self.density),
            (Range(POSITIVE.0, STIFFNESS.1), "youngs_modulus", self.youngs_modulus),
            (STIFFNESS, "stiffness", self.stiffness),
            (STIFFNESS, "damping", self.damping),
            (NOT_NEGATIVE, "friction", self.friction),
            (FRACTION, "restitution", self.restitution),
            (Range(0.0, 0.499), "poissons_ratio", self.poissons_ratio),
            (STIFFNESS, "viscosity", self.viscosity),
            (NOT_NEGATIVE, "node_radius", self.node_radius),
            (NOT_NEGATIVE, "clip_time", self.clip_time),
            (POSITIVE, "mass_per_area", self.mass_per_area),
            (STIFFNESS, "shear", self.shear),
            (STIFFNESS, "bending", self.bending),
            (STIFFNESS, "twisting", self.twisting),
            (TWIST, "twist", self.twist),
            (POSITIVE, "tear", self.tear),
            (POSITIVE, "strength", self.strength),
            (Range(0.0, 1e30), "displacement", self.displacement),
            (NOT_NEGATIVE, "pressure", self.pressure),
            (Range(1.0, 1e6), "count", self.count.map(f64::from)),
            (NOT_NEGATIVE, "drag", Some(self.drag)),
        ] {
            range.check(key, value)?;
        }
        POSITIVE.check_all("size", self.size.as_ref().map_or(&[], OneOrMany::as_slice))?;
        for &count in self.resolution.iter().flat_map(OneOrMany::as_slice) {
            Range(2.0, 1e6).check("resolution", f64::from(count))?;
        }
        FRACTION.check_all("color", &self.color.unwrap_or_default())?;
        self.motion.iter().try_for_each(|motion| motion.validate().map_err(|fault| fault.under("motion")))?;
        self.emitter.iter().try_for_each(|jet| jet.validate().map_err(|fault| fault.under("emitter")))?;
        self.pose.iter().try_for_each(Pose::validate)?;
        self.muscles.iter().try_for_each(|muscles| muscles.validate().map_err(|fault| fault.under("muscles")))?;
        POSITIVE.check_all("stretch", self.stretch.as_ref().map_or(&[], OneOrMany::as_slice))?;
        self.curl.iter().try_for_each(|curl| curl.validate().map_err(|fault| fault.under("curl")))?;
        self.region.iter().try_for_each(|region| region.validate().map_err(|fault| fault.under("region")))?;
        self.worn.iter().try_for_each(|worn| worn.validate().map_err(|fault| fault.under("worn")))?;
        self.stiffen.iter().try_for_each(|own| own.validate(FACTOR).map_err(|fault| fault.under("stiffen")))?;
        self.sew.map_or(Ok(()), Sew::validate)?;
        try_each("springs", self.springs.as_deref().unwrap_or_default(), Spring::validate)?;
        try_each("anchors", &self.anchors, Anchor::validate)?;
        try_each("stitches", &self.stitches, Stitch::validate)?;
        try_each("pins", &self.pins, Pin::validate)?;
        try_each("bends", &self.bends, Bend::validate)?;
        try_each("rods", &self.rods, Rod::validate)?;
        try_each("elements", &self.elements, Element::validate)?;
        try_each("weaves", &self.weaves, Weave::validate)?;
        try_each("slides", &self.slides, Slide::validate)?;
        try_each("wheels", &self.wheels, Wheel::validate)?;
        self.drivetrain.iter().try_for_each(|own| own.validate().map_err(|fault| fault.under("drivetrain")))?;
        try_each("torsion_springs", &self.torsion_springs, TorsionSpring::validate)?;
        try_each("chambers", &self.chambers, Chamber::validate)?;
        try_each("thrusters", &self.thrusters, Thruster::validate)?;
        try_each("wings", &self.wings, Wing::validate)?;
        try_each("triggers", &self.triggers, Trigger::validate)?;
        try_each("couplers", &self.couplers, Coupler::validate)?;
        try_each("bones", &self.bones, Bone::validate)?;
        try_each("nodes", &self.nodes, Node::validate)?;
        try_each("links", &self.links, Link::validate)?;
        try_each("limits", &self.limits, Limit::validate).map(drop)
    }
}
