//! Expands one body: generates it, adds what the rig writes out, and places it.

use std::sync::{Arc, OnceLock};

use super::assembly::{Assembly, Link, Node};
use super::character::{self, Costume, Skin, Wardrobe};
use super::groups::Written;
use super::names::Names;
use super::skeleton::{self, Intent, Skeleton};
use super::{Armature, Census, cloth, lattice, liquid, mesh, pins, rope, sheet, vehicle, wheels, written};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::{Vector, rotation};
use crate::import;
use crate::import::Location;
use crate::rig::{self, Amount, BodyKind, Motion, NodeRef};

/// A body in its place in the world.
#[derive(Clone, Debug)]
pub struct Body {
    /// Empty until it is in a scene, if it was given none.
    pub name: String,
    pub assembly: Assembly,
    pub node_names: Names,
    pub skeleton: Skeleton,
    /// `None` if it has no bones.
    pub intent: Option<Intent>,
    /// The keys that expanding it leaves as they are, in a body of type `nodes` or `liquid` that has no nodes.
    pub settings: rig::Body,
    pub(super) census: OnceLock<Census>,
    armature: OnceLock<Arc<Armature>>,
    skin: OnceLock<Option<Arc<Skin>>>,
}

impl Body {
    /// `folder` is what the body's file is relative to. `gravity` says which way its wheels roll.
    pub fn expand(
        body: &rig::Body,
        name: String,
        gravity: Vector,
        folder: &Location,
        wardrobe: &mut Wardrobe,
    ) -> Checked<Self> {
        let body = &*wardrobe.placed(body, folder)?;
        let mut assembly = match body.kind {
            BodyKind::Nodes => Assembly::new(body, 0.0),
            BodyKind::Rope => rope::generate(body)?,
            BodyKind::Hair => rope::generate_hair(body, folder)?,
            BodyKind::Cloth => cloth::generate(body)?,
            BodyKind::Box => lattice::generate_box(body)?,
            BodyKind::Ball if body.sheet_key().is_some() => sheet::generate_ball(body)?,
            BodyKind::Ball => lattice::generate_ball(body)?,
            BodyKind::Ragdoll if body.file.is_some() => character::generate(body, &name, folder, wardrobe)?,
            BodyKind::Ragdoll => skeleton::generate(body)?,
            BodyKind::Mesh => mesh::generate(body, folder, wardrobe)?,
            BodyKind::Vehicle => vehicle::generate(body, folder)?,
            BodyKind::Liquid => liquid::generate(body)?,
        };
        let is_vehicle = body.kind == BodyKind::Vehicle;
        let can_rip = !assembly.faces.is_empty() && assembly.links.iter().any(|link| link.strength.is_finite());
        let tears = body.tears || can_rip && !is_vehicle;
        let node_names = written::add(&mut assembly, body)?;
        if assembly.nodes.is_empty() {
            return Err(Fault::new("", "has no nodes; list some under `nodes`, or give it a `type` such as \"cloth\""));
        }
        try_each("pins", &body.pins, |pin| pins::add(&mut assembly, &node_names, pin, body.scale()))?;
        assembly.apply_paint(body)?;
        (assembly.sides, assembly.paint) = Default::default();
        assembly.gear.merge_anchors();
        skeleton::make_intangible(&body.intangible, &mut assembly)?;
        if body.is_kinematic() {
            assembly.nodes.iter_mut().for_each(|node| (node.pinned, node.velocity) = (true, Vector::zeros()));
        }
        place(&mut assembly, body)?;
        if body.velocity != [0.0; 3] {
            wheels::start_rolling(
                &mut assembly,
                body.velocity.into(),
                wheels::upward(rotation(body.rotation), gravity),
            );
        }
        written::check_shapes(&mut assembly, body)?;
        super::rods::warn(&mut assembly);
        if body.motion.is_some() && !assembly.nodes.iter().any(|node| node.pinned) && assembly.gear.anchors.is_empty() {
            return Err(Fault::new("motion", "moves the body's pins, and it has none; list some under `pins`"));
        }
        let skeleton = Skeleton::of(&assembly);
        let muscles = skeleton::self_contained(body, &skeleton, &assembly)?;
        let intent =
            (!skeleton.bones.is_empty()).then(|| Intent::new(muscles.as_deref(), &skeleton, &assembly)).transpose()?;
        // A character's are in its fitting, since they may name joints that are no bones.
        let springs = body.springs.clone().filter(|_| assembly.costume.is_none());
        try_each("springs", springs.as_deref().unwrap_or_default(), |spring| {
            skeleton.limb(&spring.bone).map_err(|fault| fault.under("bone"))
        })?;
        let even = |amount: &Option<Amount>| amount.clone().filter(|amount| amount.even().is_some());
        let mut settings = rig::Body {
            springs,
            displacement: body.displacement.or(assembly.volume),
            tears,
            beams: !tears && (body.beams || is_vehicle || assembly.calls_for_beams()),
            friction: body.friction.or(is_vehicle.then_some(import::VEHICLE_FRICTION)),
            restitution: body.restitution,
            youngs_modulus: assembly.elasticity.map(|own| own.youngs_modulus).or(body.youngs_modulus),
            viscosity: assembly.elasticity.map(|own| own.viscosity).or(body.viscosity),
            poissons_ratio: body.poissons_ratio,
            incompressible: body.incompressible.filter(|_| !assembly.elements.is_empty()),
            self_collision: collides_with_itself(body).then_some(true),
            keeps_shape: body.keeps_shape.unwrap_or(lattice::is_thin_rigid_box(body)?).then_some(true),
            muscles,
            groups: body.groups.clone(),
            mask: body.mask.clone(),
            drag: body.drag,
            pressure: body.pressure,
            worn: body.worn.as_ref().map(|worn| rig::Worn {
                distance: even(&worn.distance),
                backstop: even(&worn.backstop),
                ..worn.clone()
            }),
            color: body.color,
            motion: body.motion.clone().map(|motion| Motion { pivot: motion.pivot.or(Some(body.position)), ..motion }),
            ..rig::Body::default()
        };
        if body.kind == BodyKind::Liquid {
            liquid::keep(&mut settings, body, &assembly)?;
        }
        let (census, armature, skin) = Default::default();
        Ok(Self { name, skeleton, intent, assembly, node_names, settings, census, armature, skin })
    }

    pub fn armature(&self) -> &Armature {
        self.armature.get_or_init(|| Armature::of(self).into())
    }

    /// `None` unless it is a character.
    pub fn skin(&self) -> Option<&Skin> {
        let make = |costume| Skin::of(costume, &self.armature().start).into();
        self.skin.get_or_init(|| self.assembly.costume.as_ref().map(make)).as_deref()
    }

    /// Whether a bone may touch anything.
    pub fn is_tangible(&self, bone: usize) -> bool {
        self.assembly.nodes[self.skeleton.bones[bone].nodes[1] as usize].collides
    }

    pub fn census(&self) -> &Census {
        self.census.get_or_init(|| Census::of(&self.assembly.links, Some(&self.settings)))
    }

    pub fn groups(&self) -> Written<'_> {
        [&self.settings.groups, &self.settings.mask]
    }

    /// Its node's name, or else its index.
    pub fn label(&self, node: u32) -> std::borrow::Cow<'_, str> {
        self.assembly.nodes[node as usize].name.as_deref().map_or_else(|| node.to_string().into(), Into::into)
    }

    /// What was assumed or repaired.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.assembly.warnings.iter().map(|warning| format!("body `{}`: {warning}", self.name))
    }

    pub fn is_kinematic(&self) -> bool {
        self.settings.is_kinematic()
    }

    /// How many of its bones are simulated.
    pub fn jointed_bones(&self) -> usize {
        if self.is_kinematic() { 0 } else { self.skeleton.bones.len() }
    }

    /// Puts a character on its bones.
    pub fn dress(&mut self, costume: Costume) {
        self.assembly.costume = Some(costume);
        self.skeleton = Skeleton::of(&self.assembly);
        self.assembly.add_node_aliases(&mut self.node_names);
        (self.armature, self.skin) = Default::default();
    }

    /// In m; `None` if the link does not collide.
    pub fn radius_of<N>(&self, link: &Link<N>) -> Option<f32> {
        link.collides.then_some(if link.radius.is_nan() { self.assembly.radius as f32 } else { link.radius })
    }

    /// A body of type `nodes`, or a liquid of them, that expands to this one exactly.
    pub fn spelled_out(&self) -> rig::Body {
        let Assembly { nodes, links, limits, gear, faces, bones, bends, rods, cells, elements, .. } = &self.assembly;
        let refer = |&node: &u32| {
            nodes[node as usize].name.as_deref().map_or(NodeRef::Index(node), |name| NodeRef::Name(name.into()))
        };
        let written = |node: &Node| rig::Node {
            name: node.name.as_deref().map(Into::into),
            position: node.position.into(),
            velocity: node.velocity.into(),
            mass: node.mass,
            radius: Some(node.radius).filter(|&radius| radius != self.assembly.radius),
            friction: Some(node.friction).filter(|friction| !friction.is_nan()),
            uv: Some(node.uv).filter(|uv| !uv[0].is_nan()),
            collides: (!node.collides).then_some(false),
            pinned: node.pinned,
        };
        let mut body = rig::Body {
            name: Some(self.name.clone()).filter(|name| !name.is_empty()),
            node_radius: Some(self.assembly.radius).filter(|&radius| radius > 0.0),
            nodes: nodes.iter().map(written).collect(),
            links: links.iter().map(|link| link.spelled_out(link.ends.each_ref().map(refer))).collect(),
            bones: bones.iter().map(|bone| bone.spelled_out(bone.nodes.each_ref().map(refer), bones)).collect(),
            limits: limits.iter().map(|limit| limit.map(refer)).collect(),
            bends: bends
                .iter()
                .map(|bend| rig::Bend { nodes: bend.nodes.iter().map(refer).collect(), stiffness: bend.stiffness })
                .collect(),
            rods: rods.iter().map(|rod| rod.on(rod.nodes.iter().map(refer).collect())).collect(),
            cells: cells.iter().map(|cell| cell.each_ref().map(refer)).collect(),
            elements: elements
                .iter()
                .map(|own| rig::Element {
                    nodes: own.nodes.iter().map(refer).collect(),
                    fill: Some(own.fill).filter(|&fill| fill < 1.0),
                })
                .collect(),
            faces: faces.iter().map(|face| face.each_ref().map(refer)).collect(),
            ..self.settings.clone()
        };
        gear.spell_out(&mut body, &refer);
        self.assembly.equipment.spell_out(&mut body, &refer);
        body
    }
}

fn place(assembly: &mut Assembly, body: &rig::Body) -> Checked {
    let Assembly { nodes, links, warnings, .. } = assembly;
    let turn = rotation(body.rotation);
    let heft = body.mass.map_or(1.0, |mass| mass / nodes.iter().map(|node| node.mass).sum::<f64>());
    if let Some(pin) = nodes.iter().position(|node| node.pinned && node.velocity != Vector::zeros()) {
        warnings.push(format!("node {pin} is pinned, so its velocity is ignored"));
    }
    for node in nodes.iter_mut() {
        node.position = turn * node.position + Vector::from(body.position);
        node.velocity = if node.pinned { Vector::zeros() } else { turn * node.velocity + Vector::from(body.velocity) };
        node.mass *= heft;
    }
    links.iter_mut().for_each(|link| link.measure(link.ends.map(|end| nodes[end as usize].position)));

    // Values that are each in range can multiply to one that is not.
    let out_of_range = |what: &str, fault: Fault| {
        Fault::new("", format!("once it is placed, a {what}'s {} {}", fault.place, fault.cause))
    };
    for node in nodes.iter() {
        rig::Node::check(&node.position.into(), &node.velocity.into(), node.mass, Some(node.radius))
            .map_err(|fault| out_of_range("node", fault))?;
    }
    links.iter().try_for_each(|link| {
        link.spelled_out(link.ends.map(NodeRef::Index)).validate().map_err(|fault| out_of_range("link", fault))
    })
}

/// By default, all do that can fold, but for hair, whose strands would be slow to keep apart; a vehicle and a `nodes` body get only
/// what they say.
pub(super) fn collides_with_itself(body: &rig::Body) -> bool {
    body.self_collision.unwrap_or(match body.kind {
        BodyKind::Cloth | BodyKind::Rope | BodyKind::Mesh | BodyKind::Ragdoll | BodyKind::Ball => true,
        BodyKind::Box => body.states_stiffness(),
        BodyKind::Nodes | BodyKind::Hair | BodyKind::Vehicle | BodyKind::Liquid => false,
    })
}
