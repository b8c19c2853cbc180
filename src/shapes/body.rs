//! Expands one body: generates it, adds what the rig writes out, and places it.

use std::path::Path;
use std::sync::OnceLock;

use super::assembly::{Assembly, Bend, Link, Node};
use super::character::{self, Costume, Wardrobe};
use super::groups::Written;
use super::names::{Names, distinct};
use super::skeleton::{self, Intent, Skeleton};
use super::{Census, beam, cloth, lattice, mesh, pins, rope, sheet};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::{Vector, area_normal, rotation};
use crate::import;
use crate::rig::{self, BodyKind, Motion, NodeRef};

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
    /// The keys that expanding it leaves as they are, in a body of type `nodes` that has none.
    pub settings: rig::Body,
    pub(super) census: OnceLock<Census>,
}

impl Body {
    /// `folder` is what the body's file is relative to.
    pub fn expand(body: &rig::Body, name: String, folder: &Path, wardrobe: &mut Wardrobe) -> Checked<Self> {
        let mut assembly = match body.kind {
            BodyKind::Nodes => Assembly::new(body, 0.0),
            BodyKind::Rope => rope::generate(body)?,
            BodyKind::Hair => rope::generate_hair(body, folder)?,
            BodyKind::Cloth => cloth::generate(body)?,
            BodyKind::Box => lattice::generate_box(body)?,
            BodyKind::Ball if body.sheet_key().is_some() => sheet::generate_ball(body)?,
            BodyKind::Ball => lattice::generate_ball(body)?,
            BodyKind::Ragdoll => match &body.file {
                Some(file) => character::generate(body, &import::beside(folder, file), wardrobe)?,
                None => skeleton::generate(body)?,
            },
            BodyKind::Mesh => mesh::generate(body, folder)?,
            BodyKind::Vehicle => vehicle(body, folder)?,
        };
        let is_vehicle = body.kind == BodyKind::Vehicle;
        let can_rip = !assembly.faces.is_empty() && assembly.links.iter().any(|link| link.strength.is_finite());
        let tears = body.tears || can_rip && !is_vehicle;
        let node_names = add_written(&mut assembly, body)?;
        if assembly.nodes.is_empty() {
            return Err(Fault::new("", "has no nodes; list some under `nodes`, or give it a `type` such as \"cloth\""));
        }
        try_each("pins", &body.pins, |pin| pins::add(&mut assembly, &node_names, pin, body.scale()))?;
        (assembly.sides, assembly.paint) = Default::default();
        if body.muscles.as_ref().is_some_and(|muscles| muscles.kinematic) {
            assembly.nodes.iter_mut().for_each(|node| (node.pinned, node.velocity) = (true, Vector::zeros()));
        }
        place(&mut assembly, body)?;
        check_shapes(&mut assembly, body)?;
        if body.motion.is_some() && !assembly.nodes.iter().any(|node| node.pinned) {
            return Err(Fault::new("motion", "moves the body's pins, and it has none; list some under `pins`"));
        }
        let skeleton = Skeleton::of(&assembly);
        let muscles = skeleton::self_contained(body, &skeleton, &assembly)?;
        let intent =
            (!skeleton.bones.is_empty()).then(|| Intent::new(muscles.as_deref(), &skeleton, &assembly)).transpose()?;
        let settings = rig::Body {
            displacement: body.displacement.or(assembly.volume),
            tears,
            beams: !tears && (body.beams || is_vehicle || assembly.calls_for_beams()),
            friction: body.friction.or(is_vehicle.then_some(import::VEHICLE_FRICTION)),
            restitution: body.restitution,
            self_collision: body.self_collision.unwrap_or(body.kind == BodyKind::Ragdoll).then_some(true),
            muscles,
            groups: body.groups.clone(),
            mask: body.mask.clone(),
            drag: body.drag,
            pressure: body.pressure,
            worn: body.worn.clone(),
            color: body.color,
            motion: body.motion.clone().map(|motion| Motion { pivot: motion.pivot.or(Some(body.position)), ..motion }),
            ..rig::Body::default()
        };
        Ok(Self { name, skeleton, intent, assembly, node_names, settings, census: OnceLock::new() })
    }

    pub fn census(&self) -> &Census {
        self.census.get_or_init(|| Census::of(&self.assembly.links, Some(self.settings.beams)))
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
        self.settings.muscles.as_ref().is_some_and(|muscles| muscles.kinematic)
    }

    /// How many of its bones are simulated.
    pub fn jointed_bones(&self) -> usize {
        if self.is_kinematic() { 0 } else { self.skeleton.bones.len() }
    }

    /// Puts a character on its bones.
    pub fn dress(&mut self, costume: Costume) {
        self.assembly.costume = Some(costume);
        self.skeleton = Skeleton::of(&self.assembly);
    }

    /// In m; `None` if the link does not collide.
    pub fn radius_of<N>(&self, link: &Link<N>) -> Option<f32> {
        link.collides.then_some(if link.radius.is_nan() { self.assembly.radius as f32 } else { link.radius })
    }

    /// A body of type `nodes` that expands to this one exactly.
    pub fn spelled_out(&self) -> rig::Body {
        let Assembly { nodes, links, limits, slides, wheels, faces, bones, bends, cells, .. } = &self.assembly;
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
            collides: (!node.collides).then_some(false),
            pinned: node.pinned,
        };
        rig::Body {
            name: Some(self.name.clone()).filter(|name| !name.is_empty()),
            node_radius: Some(self.assembly.radius).filter(|&radius| radius > 0.0),
            nodes: nodes.iter().map(written).collect(),
            links: links.iter().map(|link| link.spelled_out(link.ends.each_ref().map(refer))).collect(),
            bones: bones.iter().map(|bone| bone.spelled_out(bone.nodes.each_ref().map(refer), bones)).collect(),
            limits: limits.iter().map(|limit| limit.map(refer)).collect(),
            slides: slides.iter().map(|slide| slide.map(refer)).collect(),
            wheels: wheels.iter().map(|wheel| wheel.map(refer)).collect(),
            bends: bends
                .iter()
                .map(|bend| rig::Bend { nodes: bend.nodes.iter().map(refer).collect(), stiffness: bend.stiffness })
                .collect(),
            cells: cells.iter().map(|cell| cell.each_ref().map(refer)).collect(),
            faces: faces.iter().map(|face| face.each_ref().map(refer)).collect(),
            ..self.settings.clone()
        }
    }
}

/// `folder` is what the body's file is relative to.
fn vehicle(body: &rig::Body, folder: &Path) -> Checked<Assembly> {
    /// The reach of its faces, in m.
    const SKIN: f64 = 0.02;
    let file = body
        .file
        .as_ref()
        .ok_or_else(|| Fault::new("file", "a vehicle needs one: a .truck or the like, or a .jbeam"))?;
    let (mut read, warnings) = import::read_vehicle(&import::beside(folder, file), body.variant.as_deref())
        .map_err(|error| Fault::new("file", error.to_string()))?;
    let grip = body.friction.map_or(1.0, |friction| friction / import::VEHICLE_FRICTION) as f32;
    for node in &mut read.nodes {
        (node.radius, node.friction) = (body.node_radius.or(Some(0.0)), node.friction.map(|own| (own * grip).min(1e9)));
    }
    let mut assembly = Assembly { warnings, ..Assembly::new(body, SKIN) };
    add_written(&mut assembly, &rig::Body { scale: body.scale, ..read })
        .map_err(|fault| Fault::new("file", format!("{file}: {} {}", fault.place, fault.cause)))?;
    Ok(assembly)
}

fn add_written(assembly: &mut Assembly, body: &rig::Body) -> Checked<Names> {
    let mut names = Names::default();
    assembly.nodes.iter().try_for_each(|node| names.add(node.name.as_deref()))?;
    let nodes = try_each("nodes", &body.nodes, |node| {
        names.add(node.name.as_deref())?;
        Ok(Node {
            name: node.name.as_deref().map(Into::into),
            position: Vector::from(node.position) * body.scale(),
            velocity: node.velocity.into(),
            mass: node.mass,
            radius: node.radius.map_or(assembly.radius, |radius| radius * body.scale()),
            friction: node.friction.unwrap_or(f32::NAN),
            collides: node.collides != Some(false),
            pinned: node.pinned,
        })
    })?;
    assembly.nodes.extend(nodes);

    for name in assembly.nodes.iter().filter_map(|node| node.name.as_deref()) {
        let other = name.parse::<usize>().ok().and_then(|index| assembly.nodes.get(index));
        if other.is_some_and(|other| other.name.is_none()) {
            let cause =
                format!("one is named `{name}`, and another that has no name is at index {name}; name that one too");
            return Err(Fault::new("nodes", cause));
        }
    }

    let find = |reference: &NodeRef| names.node(reference);
    assembly.links.extend(try_each("links", &body.links, |link| {
        distinct("nodes", &link.nodes, find).map(|ends| Link::written(link, [ends[0], ends[1]], body.scale()))
    })?);
    skeleton::add_written(assembly, body, &names)?;
    try_each("limits", &body.limits, |limit| {
        if let rig::Limit::Joint(joint) = limit {
            return skeleton::set_joint(assembly, joint);
        }
        let [nodes, axis] = limit.references();
        distinct("nodes", nodes, find).and(distinct("axis", axis, find))?;
        assembly.limits.push(limit.map(|reference| find(reference).unwrap_or_default()));
        Ok(())
    })?;
    assembly.faces.extend(try_each("faces", &body.faces, |face| {
        distinct("", face, find).map(|corners| [corners[0], corners[1], corners[2]])
    })?);
    assembly.bends.extend(try_each("bends", &body.bends, |bend| {
        Ok(Bend { nodes: distinct("nodes", &bend.nodes, find)?.into_iter().collect(), stiffness: bend.stiffness })
    })?);
    assembly.cells.extend(try_each("cells", &body.cells, |cell| {
        distinct("", cell, find).map(|corners| std::array::from_fn(|corner| corners[corner]))
    })?);
    beam::add_written(assembly, body, &mut names)?;
    Ok(names)
}

/// Refuses bends and cells that have no shape, and winds faces that hold gas outward.
fn check_shapes(assembly: &mut Assembly, body: &rig::Body) -> Checked {
    let at = |node: u32| assembly.nodes[node as usize].position;
    try_each("bends", &assembly.bends[assembly.bends.len() - body.bends.len()..], |bend| {
        let levers = match bend.nodes[..] {
            [a, b, c, d] => [c, d].map(|wing| area_normal([a, b, wing].map(at)).norm().sqrt()),
            ref line => [line[0], line[2]].map(|end| (at(end) - at(line[1])).norm()),
        };
        (levers[0].min(levers[1]) > 1e-8)
            .then_some(())
            .ok_or_else(|| Fault::new("nodes", "give a link of no length or a face of no area"))
    })?;
    try_each("cells", &assembly.cells[assembly.cells.len() - body.cells.len()..], |cell| {
        let edge =
            |axis: usize| (0..8).map(|corner| at(cell[corner | axis]) - at(cell[corner & !axis])).sum::<Vector>();
        let flat =
            edge(1).dot(&edge(2).cross(&edge(4))).abs() <= 1e-6 * edge(1).norm() * edge(2).norm() * edge(4).norm();
        if flat {
            Err(Fault::new("", "has no volume; list its corners with the first axis changing fastest"))
        } else {
            Ok(())
        }
    })?;
    if body.pressure.is_some() {
        let mut surface = assembly.surface();
        let (turned, _) = surface.orient();
        if surface.open_edges() > 0 || surface.volume() == 0.0 {
            return Err(Fault::new("pressure", "needs faces that enclose a volume, and these have holes; close them"));
        }
        assembly.warnings.extend((turned > 0).then(|| format!("{turned} faces were turned outward, to hold the gas")));
        assembly.faces = surface.triangles;
    }
    Ok(())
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
