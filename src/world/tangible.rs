//! What of a body collides, apart from its faces, for a viewer to show.

use super::Body;
use crate::geometry::Mesh;
use crate::shapes::Palette;

impl Body<'_> {
    /// Each by its two nodes and its radius in m. Those of a ball are one node.
    pub(crate) fn capsules(self) -> Vec<([u32; 2], f64)> {
        let outline = super::build::outline(self.part(), &[]);
        let mut capsules = outline.bare_links();
        let is_ball = |&(node, &radius): &(u32, &f64)| radius > outline.face_radius && !outline.ghosts.contains(&node);
        capsules.extend((0..).zip(&outline.radii).filter(is_ball).map(|(node, &radius)| ([node; 2], radius)));
        capsules
    }

    /// Of a character, as it is now: what its clothes meet, or if it has none, what the ground does.
    pub(crate) fn tangible_skin(self) -> Option<Mesh> {
        let (body, mut vertices) = (self.part(), Vec::new());
        let (skin, posture) = (body.skin()?, self.world.animators.get(&self.id().0)?.posture());
        skin.pose(&posture.joints, &posture.morph_weights, &mut Palette::default(), &mut vertices);

        let carriers = body.armature().carriers();
        let is_tangible =
            |&vertex: &u32| carriers[skin.main_joint(vertex as usize)].is_some_and(|bone| body.is_tangible(bone));
        let tangible =
            || skin.mesh.triangles.iter().filter(|corners| corners.iter().all(is_tangible)).copied().collect();
        let mut worn = self.world.scene.garments.iter().filter(|garment| garment.wearer == self.index());
        let triangles = worn.find_map(|garment| garment.skin.as_deref()).map_or_else(tangible, <[_]>::to_vec);
        Some(Mesh { vertices, triangles })
    }
}
