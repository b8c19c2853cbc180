//! Two patches that are near each other, and the list of their features that may touch.
//!
//! The list is Verlet's (1967): it holds all that were within some range when it was made, and lasts until the patches' *relative*
//! motion has used that up. Each candidate on it is measured again only once that motion could have closed its own gap. Neither
//! changes what is found, so lists outlast a frame and a retry, and are in no snapshot.

use super::candidate_block::Side;
use super::candidates::Candidates;
use super::collider::Solidity;
use super::feature_lanes::LeafSet;
use super::member::Shapes;
use super::patches::Patches;

/// Two leaves. A body comes before a collider or a later body, and within a body the earlier leaf comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leaves {
    pub shapes: [u32; 2],
    pub leaves: [u32; 2],
}

pub struct PatchPair {
    pub leaves: Leaves,
    pub patches: [u32; 2],
    pub solidity: Solidity,
    /// Whether they are one piece of surface, and whether that is too gently curved to touch itself.
    pub are_adjacent: bool,
    pub is_smooth: bool,
    /// Whether the list has corners against a solid collider, which they are fast enough to pierce.
    pub is_swept: bool,
    /// How far the patches may have moved relative to each other since the list was made, how far they may before it is spent, and
    /// the least `due` on it, in m.
    pub travel: f32,
    pub range: f32,
    pub earliest: f32,
    pub candidates: Candidates,
}

impl PatchPair {
    /// Before an attempt. One that blew up may have left a range so long that ordinary steps would be lost in its rounding.
    pub fn limit_range(&mut self, shapes: &Shapes) {
        let is_ordinary = f64::from(self.range) <= shapes.mesh(self.leaves.shapes[0]).spacing;
        if !is_ordinary {
            self.range = f32::MIN;
        }
    }

    pub fn new(leaves: Leaves, patches: [u32; 2], are_adjacent: bool) -> Self {
        Self {
            leaves,
            patches,
            solidity: Solidity::Hollow,
            are_adjacent,
            is_smooth: false,
            is_swept: false,
            travel: 0.0,
            range: f32::MIN,
            earliest: 0.0,
            candidates: Candidates::default(),
        }
    }

    /// Of each patch, as in [`Patches::creases`]. They matter only within one shape.
    #[inline(always)]
    pub fn creases(&self, patches: &Patches) -> [LeafSet; 2] {
        let ([first, second], [own_shape, other_shape]) = (self.patches, self.leaves.shapes);
        if own_shape == other_shape {
            [patches.creases[first as usize], patches.creases[second as usize]]
        } else {
            [0; 2]
        }
    }

    #[inline(always)]
    pub fn sides<'a>(&self, patches: &'a Patches, shapes: &'a Shapes) -> [Side<'a>; 2] {
        let creases = self.creases(patches);
        [
            Side::new(self.patches[0], creases[0], patches, shapes),
            Side::new(self.patches[1], creases[1], patches, shapes),
        ]
    }
}
