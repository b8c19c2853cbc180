//! The pose in which a character's skin was bound to its joints, which its nodes need not be saved in.

use nalgebra::Matrix4;

use super::{Gltf, Piece};
use crate::geometry::Placement;

/// A skin is in its bind pose if its joints' moves from that differ by less than this share.
const SAME_MOVE: f64 = 1e-3;

/// Two transforms have the same scale if their determinants are within this factor.
const SAME_VOLUME: f64 = 1.5;

/// A joint that moves some of a skin.
struct Binding {
    joint: usize,
    /// From its own space to the mesh's, and back.
    bind: Matrix4<f64>,
    inverse_bind: Matrix4<f64>,
}

impl Gltf {
    /// Of each node, relative to its parent.
    pub fn bind_pose(&self) -> Vec<Placement> {
        let mut locals = self.hierarchy.locals();
        let posed = self.hierarchy.globals(&locals, |_| None);
        let mut bound: Vec<Option<Matrix4<f64>>> = vec![None; locals.len()];
        for pieces in self.pieces.chunk_by(|a, b| a.place.node == b.place.node) {
            let bindings = self.bindings(pieces);
            let Some(space) = self.mesh_space(&bindings, pieces[0].place.node, &posed, &bound) else { continue };
            bindings.iter().for_each(|own| _ = bound[own.joint].get_or_insert(space * own.bind));
        }
        let globals = self.hierarchy.globals(&locals, |node| bound[node]);
        for node in (0..locals.len()).filter(|&node| bound[node].is_some()) {
            let parent = self.hierarchy.nodes[node].parent.map_or(Matrix4::identity(), |parent| globals[parent]);
            locals[node] = parent.try_inverse().map_or(locals[node], |into| Placement::of(&(into * globals[node])));
        }
        locals
    }

    /// Of the pieces of one node, from the top down. The matrix of a joint that moves nothing may be anything.
    fn bindings(&self, pieces: &[Piece]) -> Vec<Binding> {
        let mut inverse_binds = vec![None; self.hierarchy.nodes.len()];
        for piece in pieces.iter().filter(|piece| piece.is_skinned()) {
            for &(anchor, _) in piece.used.iter().flat_map(|&vertex| piece.weights(vertex as usize)) {
                let (joint, inverse_bind) = &piece.anchors[anchor as usize];
                inverse_binds[*joint] = Some(inverse_bind);
            }
        }
        let binding = |&joint: &usize| {
            let &inverse_bind = inverse_binds[joint]?;
            Some(Binding { joint, bind: inverse_bind.try_inverse()?, inverse_bind })
        };
        self.hierarchy.order.iter().filter_map(binding).collect()
    }

    /// From the space of the mesh at `node` to the scene's. `None` if its joints are in their bind pose already.
    ///
    /// glTF does not say. Exporters use the scene's own, the mesh node's or the armature's, so this takes whichever
    /// leaves the joints nearest to where they are `posed`.
    fn mesh_space(
        &self,
        bindings: &[Binding],
        node: usize,
        posed: &[Matrix4<f64>],
        bound: &[Option<Matrix4<f64>>],
    ) -> Option<Matrix4<f64>> {
        if let Some(shared) = bindings.iter().find_map(|own| Some(bound[own.joint]? * own.inverse_bind)) {
            return Some(shared);
        }
        let movement = |own: &Binding| posed[own.joint] * own.inverse_bind;
        let of_top = movement(bindings.first()?);
        if bindings.iter().all(|own| (movement(own) - of_top).amax() <= SAME_MOVE * of_top.rows(0, 3).amax()) {
            return None;
        }
        let armature = self.hierarchy.lineage(bindings[0].joint).find(|&above| !self.hierarchy.nodes[above].is_joint);
        let spaces = [Matrix4::identity(), posed[node]].into_iter().chain(armature.map(|above| posed[above]));
        let is_to_scale = |space: &Matrix4<f64>| {
            (SAME_VOLUME.recip()..SAME_VOLUME).contains(&(space.determinant() / of_top.determinant()))
        };
        let misfit = |space: &Matrix4<f64>| -> f64 {
            bindings.iter().map(|own| (space * own.bind.column(3) - posed[own.joint].column(3)).norm_squared()).sum()
        };
        Some(spaces.filter(is_to_scale).min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or(of_top))
    }
}
