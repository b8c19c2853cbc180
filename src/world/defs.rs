//! Describing bodies, nodes, links and colliders in code. Each method sets the rig's key of the same name.

use std::path::Path;

use super::Rig;
use crate::error::{Fault, Result};
use crate::rig::{self, BodyKind, ColliderKind, LinkKind, Material, NodeRef, OneOrMany, Pin};

/// Methods that set one field each: from a value of a type, or from anything that can be turned into one.
macro_rules! setters {
    () => {};
    ($(#[$doc:meta])+ $name:ident(into $type:ty); $($rest:tt)*) => {
        setters!(@one $(#[$doc])+ $name, impl Into<$type>, $type; $($rest)*);
    };
    ($(#[$doc:meta])+ $name:ident($type:ty); $($rest:tt)*) => {
        setters!(@one $(#[$doc])+ $name, $type, $type; $($rest)*);
    };
    (@one $(#[$doc:meta])+ $name:ident, $given:ty, $type:ty; $($rest:tt)*) => {
        $(#[$doc])+
        #[must_use]
        pub fn $name(mut self, $name: $given) -> Self {
            self.0.$name = Into::<$type>::into($name).into();
            self
        }
        setters!($($rest)*);
    };
}

fn text(path: impl AsRef<Path>) -> Option<String> {
    Some(path.as_ref().to_string_lossy().into_owned())
}

fn names(groups: &[&str]) -> Option<Vec<String>> {
    Some(groups.iter().map(|&group| group.to_owned()).collect())
}

/// One item of a rig's list under `key`.
fn parse<T>(key: &str, json: &str, list: fn(rig::Document) -> Vec<T>) -> Result<T> {
    let items = list(Rig::parse(&format!("{{\"{key}\": [{json}\n]}}"), "JSON")?.document);
    let [item] = items.try_into().map_err(|_| Fault::new("", "give one object, in { and }").in_file("JSON"))?;
    Ok(item)
}

/// A body, for [`Rig::with_body`] or [`World::add_body`](crate::World::add_body), which is where its values are checked.
///
/// ```
/// use sinew::{BodyDef, Material};
///
/// let cape = BodyDef::cloth().size([0.5, 0.9]).resolution([10, 18]).material(Material::Silk).pin("back");
/// // Any key that has no method can be given as JSON.
/// let curl = BodyDef::from_json(r#"{ "type": "rope", "curl": { "radius": 0.05, "pitch": 0.2 } }"#)?.length(0.5);
/// # sinew::World::new(&sinew::Rig::new().with_body(cape).with_body(curl))?;
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BodyDef(pub(super) rig::Body);

impl BodyDef {
    fn of(kind: BodyKind, file: Option<String>) -> Self {
        Self(rig::Body { kind, file, ..rig::Body::default() })
    }

    /// Only the nodes, links and faces that are added to it.
    pub fn nodes() -> Self {
        Self::of(BodyKind::Nodes, None)
    }

    /// One node of 1 kg, with this radius in m: a ball that slides and does not roll.
    pub fn sphere(radius: f64) -> Self {
        Self::nodes().node(NodeDef::at([0.0; 3]).radius(radius))
    }

    /// 1 m along +X, from its node `"start"` to `"end"`.
    pub fn rope() -> Self {
        Self::of(BodyKind::Rope, None)
    }

    /// A 1 m sheet in the XZ plane, with the sides `"left"` (−X), `"right"`, `"back"` (−Z) and `"front"`, and the corners
    /// `"back_left"` and so on. Its nodes are numbered along X first.
    pub fn cloth() -> Self {
        Self::of(BodyKind::Cloth, None)
    }

    /// A rig's `box`: a 1 m braced lattice, which is rigid unless it has a stiffness or a Young's modulus.
    pub fn cuboid() -> Self {
        Self::of(BodyKind::Box, None)
    }

    /// A soft ball of 0.5 m radius, which is hollow if it has a pressure or a material.
    pub fn ball() -> Self {
        Self::of(BodyKind::Ball, None)
    }

    /// A limp human, who stands on the origin and faces +Z. Among its nodes are `"pelvis"`, `"neck"`, `"head"`, and
    /// `"left_"` or `"right_"` with `shoulder`, `elbow`, `wrist`, `hip`, `knee`, `ankle` or `toe`.
    pub fn ragdoll() -> Self {
        Self::of(BodyKind::Ragdoll, None)
    }

    /// A ragdoll of the skinned character in a glTF file.
    pub fn character(file: impl AsRef<Path>) -> Self {
        Self::of(BodyKind::Ragdoll, text(file))
    }

    /// A soft body in the shape of an OBJ, STL, PLY or glTF file: a solid if that is closed, and otherwise a sheet.
    pub fn mesh(file: impl AsRef<Path>) -> Self {
        Self::of(BodyKind::Mesh, text(file))
    }

    /// The vehicle in a Rigs of Rods or JBeam file.
    pub fn vehicle(file: impl AsRef<Path>) -> Self {
        Self::of(BodyKind::Vehicle, text(file))
    }

    /// A block of water of this size, in m.
    pub fn liquid(size: impl Into<[f64; 3]>) -> Self {
        let size = Some(rig::OneOrMany::Many(size.into().into()));
        Self(rig::Body { kind: BodyKind::Liquid, size, ..rig::Body::default() })
    }

    /// As it is written among a rig's `bodies`.
    pub fn from_json(json: &str) -> Result<Self> {
        parse("bodies", json, |rig| rig.bodies).map(Self)
    }

    setters! {
        /// No other body in its world may have it. By default, "body" and a number.
        name(into String);
        /// Where its own origin goes, in m.
        position(into [f64; 3]);
        /// In degrees about the fixed X, Y and Z axes, in that order.
        rotation(into [f64; 3]);
        /// Multiplies its lengths and radii, but not its masses.
        scale(f64);
        /// Added to each free node's own, in m/s.
        velocity(into [f64; 3]);
        /// Of the whole, in kg.
        mass(f64);
        /// For a solid, a liquid or a character, in place of its mass, in kg/m³.
        density(f64);
        /// For a liquid: between its particles, in m.
        spacing(f64);
        /// For a liquid or a solid, in Pa·s.
        viscosity(f64);
        /// For a liquid, in N/m.
        surface_tension(f64);
        /// For a rope, in m.
        length(f64);
        /// For a ball, in m.
        radius(f64);
        /// For a ragdoll, in m.
        height(f64);
        /// For a sheet.
        material(Material);
        /// Of each link that is generated, in N/m.
        stiffness(f64);
        /// Of each spring that is generated, in N·s/m.
        damping(f64);
        /// For a solid, in Pa.
        youngs_modulus(f64);
        /// For a solid: how much it narrows as it is stretched.
        poissons_ratio(f64);
        /// For a sheet in N·m, and for a rope in N·m².
        bending(f64);
        /// For a rope: its torsional rigidity, in N·m².
        twisting(f64);
        /// For a sheet: the force per width that rips it, in N/m.
        tear(f64);
        /// For a rope: the force that breaks it, in N.
        strength(f64);
        /// Of the gas inside its closed faces, in Pa.
        pressure(f64);
        /// Coulomb's coefficient; 0.5 by default.
        friction(f64);
        /// Rebound speed over impact speed, from 0 to 1.
        restitution(f64);
        /// How far its nodes, links and faces reach, in m.
        node_radius(f64);
        /// Whether its parts collide with each other. By default, those of cloth, rope, meshes, soft solids and ragdolls do.
        self_collision(bool);
        /// Whether rigid links are helped to hold it to its shape. By default, a thin rigid cuboid's are.
        keeps_shape(bool);
        /// Accelerates each node by −drag × (velocity − wind), in 1/s.
        drag(f64);
        /// Red, green and blue, each from 0 to 1.
        color(into [f64; 3]);
    }

    /// For a cloth along X and Z, and for a cuboid along X, Y and Z, in m.
    #[must_use]
    pub fn size<const AXES: usize>(mut self, size: [f64; AXES]) -> Self {
        self.0.size = Some(OneOrMany::Many(size.into()));
        self
    }

    /// The nodes along each axis: two numbers for a cloth, three for a cuboid, and one for anything else.
    #[must_use]
    pub fn resolution<const AXES: usize>(mut self, nodes: [u32; AXES]) -> Self {
        self.0.resolution = Some(OneOrMany::Many(nodes.into()));
        self
    }

    /// The collision groups that it is in; `["default"]` by default.
    #[must_use]
    pub fn groups(mut self, groups: &[&str]) -> Self {
        self.0.groups = names(groups);
        self
    }

    /// The groups that it collides with; all by default.
    #[must_use]
    pub fn mask(mut self, groups: &[&str]) -> Self {
        self.0.mask = names(groups);
        self
    }

    /// Pins a node, by its name or its index, or a whole side of a cloth or a cuboid.
    #[must_use]
    pub fn pin(mut self, node: impl ToString) -> Self {
        self.0.pins.push(Pin::Named(NodeRef::Name(node.to_string())));
        self
    }

    /// Adds a node, after any that are generated.
    #[must_use]
    pub fn node(mut self, node: NodeDef) -> Self {
        self.0.nodes.push(node.0);
        self
    }

    /// Adds a link between two of its nodes, each by its name or its index.
    #[must_use]
    pub fn link(mut self, a: impl ToString, b: impl ToString, link: LinkDef) -> Self {
        self.0.links.push(link.between(a, b));
        self
    }

    /// Adds a triangle of its nodes, which is drawn, collides and catches the wind.
    #[must_use]
    pub fn face(mut self, nodes: [impl ToString; 3]) -> Self {
        self.0.faces.push(nodes.map(|node| NodeRef::Name(node.to_string())));
        self
    }
}

/// A point mass, for [`BodyDef::node`].
#[derive(Clone, Debug)]
pub struct NodeDef(rig::Node);

impl NodeDef {
    /// A free one of 1 kg, at this position from its body's origin, in m.
    pub fn at(position: impl Into<[f64; 3]>) -> Self {
        Self(rig::Node { name: None, ..rig::Node::at(String::new(), position.into(), 1.0) })
    }

    /// As it is written among a body's `nodes`.
    pub fn from_json(json: &str) -> Result<Self> {
        let nodes = |rig: rig::Document| rig.bodies.into_iter().flat_map(|body| body.nodes).collect();
        parse("bodies", &format!("{{\"nodes\": [{json}\n]}}"), nodes).map(Self)
    }

    setters! {
        /// No other node of its body may have it.
        name(into String);
        /// In m/s.
        velocity(into [f64; 3]);
        /// In kg.
        mass(f64);
        /// In m. By default, its body's `node_radius`.
        radius(f64);
        /// Whether it stays where it is put.
        pinned(bool);
    }
}

/// A link, for [`BodyDef::link`], [`Rig::with_link`] or [`World::add_link`](crate::World::add_link). It is rigid unless it
/// has a stiffness.
#[derive(Clone, Debug)]
pub struct LinkDef(pub(super) rig::Link);

impl LinkDef {
    fn of(kind: LinkKind) -> Self {
        Self(rig::Link { kind, ..rig::Link::between([0, 1].map(NodeRef::Index)) })
    }

    /// Pulls and pushes.
    pub fn rod() -> Self {
        Self::of(LinkKind::Rod)
    }

    /// Only pulls.
    pub fn rope() -> Self {
        Self::of(LinkKind::Rope)
    }

    /// Only pushes.
    pub fn strut() -> Self {
        Self::of(LinkKind::Strut)
    }

    /// As it is written among a body's `links`, but without its `nodes`.
    pub fn from_json(json: &str) -> Result<Self> {
        parse("links", &json.replacen('{', r#"{"nodes": [0, 1], "#, 1), |rig| rig.links).map(Self)
    }

    setters! {
        /// For [`World::find_link`](crate::World::find_link), and for reports.
        name(into Box<str>);
        /// Unloaded, in m. By default, the distance between its nodes.
        length(f64);
        /// In N/m.
        stiffness(f64);
        /// Along a spring, in N·s/m.
        damping(f64);
    }

    /// The rig's `yield`: the force past which its rest length flows, in N.
    #[must_use]
    pub fn yield_force(mut self, force: f64) -> Self {
        self.0.yield_force = Some(force as f32);
        self
    }

    /// The force that breaks it, in N. A rigid link bears the whole of a jerk before it breaks, so give one that
    /// should snap without slowing its load a stiffness too.
    #[must_use]
    pub fn strength(mut self, force: f64) -> Self {
        self.0.strength = Some(force as f32);
        self
    }

    pub(super) fn between(self, a: impl ToString, b: impl ToString) -> rig::Link {
        rig::Link { nodes: [a.to_string(), b.to_string()].map(NodeRef::Name), ..self.0 }
    }
}

/// An obstacle, for [`Rig::with_collider`] or [`World::add_collider`](crate::World::add_collider). Lengths are in m.
#[derive(Clone, Debug)]
pub struct ColliderDef(pub(super) rig::Collider);

impl ColliderDef {
    fn of(kind: ColliderKind) -> rig::Collider {
        rig::Collider { kind, ..rig::Collider::default() }
    }

    /// The plane y = 0.
    pub fn ground() -> Self {
        Self(rig::Collider::ground())
    }

    /// The points `p` that have `normal · p = offset`. It is solid behind the normal.
    pub fn plane(normal: impl Into<[f64; 3]>, offset: f64) -> Self {
        Self(rig::Collider { normal: Some(normal.into()), offset: Some(offset), ..Self::of(ColliderKind::Plane) })
    }

    /// Its [pose](crate::Collider::pose) is at its centre.
    pub fn sphere(center: impl Into<[f64; 3]>, radius: f64) -> Self {
        Self(rig::Collider { center: Some(center.into()), radius: Some(radius), ..Self::of(ColliderKind::Sphere) })
    }

    /// A rig's `box`, of this whole size along each axis. Its pose is at its centre.
    pub fn cuboid(center: impl Into<[f64; 3]>, size: impl Into<[f64; 3]>) -> Self {
        let size = Some(OneOrMany::Many(size.into().into()));
        Self(rig::Collider { center: Some(center.into()), size, ..Self::of(ColliderKind::Box) })
    }

    /// A cylinder with round ends, whose centres are given. Its pose starts midway between them, and unturned.
    pub fn capsule(from: impl Into<[f64; 3]>, to: impl Into<[f64; 3]>, radius: f64) -> Self {
        let (from, to) = (Some(from.into()), Some(to.into()));
        Self(rig::Collider { from, to, radius: Some(radius), ..Self::of(ColliderKind::Capsule) })
    }

    /// Triangles with two sides, as indices of these vertices. Its pose starts at the world's origin.
    pub fn mesh(vertices: Vec<[f64; 3]>, triangles: Vec<[u32; 3]>) -> Self {
        Self(rig::Collider { vertices: Some(vertices), faces: Some(triangles), ..Self::of(ColliderKind::Mesh) })
    }

    /// As it is written among a rig's `colliders`.
    pub fn from_json(json: &str) -> Result<Self> {
        parse("colliders", json, |rig| rig.colliders).map(Self)
    }

    setters! {
        /// For [`World::find_collider`](crate::World::find_collider), and for a script.
        name(into String);
        /// For a cuboid or a mesh, in degrees about the fixed X, Y and Z axes, in that order.
        rotation(into [f64; 3]);
        /// Coulomb's coefficient; 0.5 by default.
        friction(f64);
        /// Rebound speed over impact speed, from 0 to 1.
        restitution(f64);
        /// Of your own rigid body that it stands for, in kg. Within a step it then gives way as that would, without
        /// turning, so that its [reaction](crate::World::collider_reaction) can be fed back. It should outweigh the nodes
        /// that touch it at once.
        mass(f64);
    }

    /// The collision groups that it is in; `["default"]` by default.
    #[must_use]
    pub fn groups(mut self, groups: &[&str]) -> Self {
        self.0.groups = names(groups);
        self
    }

    /// The groups that it collides with; all by default.
    #[must_use]
    pub fn mask(mut self, groups: &[&str]) -> Self {
        self.0.mask = names(groups);
        self
    }
}
