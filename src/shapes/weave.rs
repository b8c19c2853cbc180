//! A body's weaves: resolved, written back, described to the engine, and torn.

use super::names::{Names, distinct};
use crate::engine::constraints::{Descriptions, bending, weave};
use crate::error::{Checked, try_each};
use crate::rig::{self, NodeRef, Weave};

/// Those that a rig writes out.
pub fn written(body: &rig::Body, names: &Names) -> Checked<Vec<Weave<u32>>> {
    let find = |reference: &NodeRef| names.node(reference);
    let corners = |face: &[NodeRef; 3]| distinct("", face, find).map(|nodes| [nodes[0], nodes[1], nodes[2]]);
    try_each("weaves", &body.weaves, |weave| Ok(weave.on(try_each("faces", &weave.faces, corners)?)))
}

fn role(body: &rig::Body) -> weave::Role {
    match (body.pressure, &body.worn) {
        (Some(_), _) => weave::Role::Inflated,
        (None, Some(_)) => weave::Role::Worn,
        (None, None) => weave::Role::Plain,
    }
}

impl Weave<u32> {
    /// As it would be written, with these references to its nodes.
    pub fn spelled_out(&self, refer: &impl Fn(&u32) -> NodeRef) -> Weave {
        self.on(self.faces.iter().map(|face| face.each_ref().map(refer)).collect())
    }

    /// Adds it to a component in which its `body`'s nodes start at `first_node`, and its error counts toward `group`.
    pub fn describe(&self, component: &mut Descriptions, body: &rig::Body, first_node: u32, group: u32) {
        let faces = || self.faces.iter().map(|face| face.map(|node| first_node + node));
        let firmness = || self.firmness.iter().copied().chain(std::iter::repeat(1.0)).take(self.faces.len());
        if self.bending > 0.0 {
            let rigidities = firmness().map(|firmness| self.bending * firmness).collect();
            component.plates.push(bending::Plate { faces: faces().collect(), rigidities });
        }
        if self.shear > 0.0 || self.stretch != Some([0.0; 2]) {
            let grain = self.grain.iter().map(|degrees| degrees.to_radians()).chain(std::iter::repeat(0.0));
            component.weaves.push(weave::Weave {
                faces: faces()
                    .zip(grain)
                    .zip(firmness())
                    .map(|((nodes, grain), firmness)| weave::Face { nodes, grain, firmness })
                    .collect(),
                stretch: self.stretch.unwrap_or([f64::INFINITY; 2]),
                compression: self.compression.unwrap_or(f64::INFINITY),
                shear: self.shear,
                damping: self.damping_ratio,
                role: role(body),
                group,
            });
        }
    }

    /// Follows a sheet whose `moved` faces, as they were, are leaving node `old` for `new`.
    pub fn split(&mut self, moved: &[[u32; 3]], old: u32, new: u32) {
        for face in self.faces.iter_mut().filter(|face| face.contains(&old)) {
            if moved.iter().any(|other| other.iter().all(|node| face.contains(node))) {
                *face = face.map(|node| if node == old { new } else { node });
            }
        }
    }

    /// Drops the faces that have this edge.
    pub fn remove_edge(&mut self, ends: [u32; 2]) {
        let stays = |face: &[u32; 3]| !ends.iter().all(|end| face.contains(end));
        for of_each in [&mut self.grain, &mut self.firmness] {
            let mut faces = self.faces.iter();
            of_each.retain(|_| faces.next().is_some_and(stays));
        }
        self.faces.retain(stays);
    }
}
