//! Adds what a rig writes out for a body, node by node, to what was generated.

use super::assembly::{Assembly, Bend, Element, Link, Node};
use super::names::{Names, distinct};
use super::{equipment, gear, skeleton};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::{Cell, Vector, area_normal};
use crate::rig::{self, NodeRef};

/// Returns the names of all its nodes.
pub fn add(assembly: &mut Assembly, body: &rig::Body) -> Checked<Names> {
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
            uv: node.uv.unwrap_or([f32::NAN; 2]),
            collides: node.collides != Some(false),
            pinned: node.pinned,
        })
    })?;
    assembly.nodes.extend(nodes);
    assembly.add_node_aliases(&mut names);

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
    assembly.elements.extend(try_each("elements", &body.elements, |element| {
        Ok(Element { fill: element.fill.unwrap_or(1.0), ..Element::whole(distinct("nodes", &element.nodes, find)?) })
    })?);
    super::rods::add_written(assembly, body, &names)?;
    gear::add_written(assembly, body, &mut names)?;
    equipment::add_written(assembly, body, &names)?;
    Ok(names)
}

/// Refuses bends, cells and elements that have no shape, and winds faces that hold gas outward.
pub fn check_shapes(assembly: &mut Assembly, body: &rig::Body) -> Checked {
    let at = |node: u32| assembly.nodes[node as usize].position;
    if assembly.links.iter().any(|link| link.ends[0] == link.ends[1]) {
        return Err(Fault::new(
            "",
            "has a bone that is too short beside the rest to tell its ends apart; check its joints' places",
        ));
    }
    try_each("bends", &assembly.bends[assembly.bends.len() - body.bends.len()..], |bend| {
        let levers = match bend.nodes[..] {
            [a, b, c, d] => [c, d].map(|wing| area_normal([a, b, wing].map(at)).norm().sqrt()),
            ref line => [line[0], line[2]].map(|end| (at(end) - at(line[1])).norm()),
        };
        (levers[0].min(levers[1]) > 1e-8)
            .then_some(())
            .ok_or_else(|| Fault::new("nodes", "give a link of no length or a face of no area"))
    })?;
    let check_volume = |nodes: &[u32]| {
        let cell = Cell::new(nodes.iter().copied().map(at));
        let edges = cell.mean_edges();
        // Under what a mesh file may have, so that its snapshot opens.
        let least = 1e-11 * edges.column_iter().map(|edge| edge.norm()).product::<f64>();
        let advice = if nodes.len() == 8 { "; list its corners with the first axis changing fastest" } else { "" };
        (edges.determinant().abs().min(cell.volume()) > least)
            .then_some(())
            .ok_or_else(|| Fault::new("", format!("has no volume{advice}")))
    };
    try_each("cells", &assembly.cells[assembly.cells.len() - body.cells.len()..], |cell| check_volume(cell))?;
    let written = &assembly.elements[assembly.elements.len() - body.elements.len()..];
    try_each("elements", written, |element| check_volume(&element.nodes))?;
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
