//! A tree of boxes over a skin's triangles, with eight branches at each fork so that they are tested side by side in vector lanes.

use arrayvec::ArrayVec;

use crate::engine::simd::{Lanes, Triple};
use crate::geometry::{Bounds, Mesh, RoughBounds};

pub const BRANCHES: usize = 8;

/// No skin has so many triangles that its tree has more levels.
const MOST_LEVELS: usize = 11;

/// The last leaf repeats a triangle to fill its lanes.
pub type Leaf = [[u32; 3]; BRANCHES];

/// The [extents](RoughBounds::extents) of eight boxes.
type Fork = [[f32; BRANCHES]; 6];

#[derive(Clone)]
pub struct SkinTree {
    pub leaves: Vec<Leaf>,
    /// From the leaves up. Branch `b` of fork `f` is number `8 f + b` of the level below.
    levels: Vec<Vec<Fork>>,
    /// Working space: the boxes of one level.
    boxes: Vec<RoughBounds>,
}

impl SkinTree {
    /// Its branching suits the mesh as it is now, and never changes. There must be a triangle.
    pub fn new(mesh: &Mesh) -> Self {
        let mut triangles = mesh.triangles.clone();
        arrange(&mut triangles, mesh);
        let leaf = |own: &[[u32; 3]]| std::array::from_fn(|lane| own[lane.min(own.len() - 1)]);
        let leaves: Vec<Leaf> = triangles.chunks(BRANCHES).map(leaf).collect();
        let forks = |&below: &usize| (below > 1).then(|| below.div_ceil(BRANCHES));
        let counts = std::iter::successors(Some(leaves.len().div_ceil(BRANCHES)), forks);
        let levels = counts.map(|count| vec![[[f32::MIN; BRANCHES]; 6]; count]).collect();
        Self { leaves, levels, boxes: Vec::new() }
    }

    /// Fits its boxes around one for each vertex.
    pub fn fit(&mut self, vertices: &[RoughBounds]) {
        let around = |leaf: &Leaf| {
            leaf.as_flattened().iter().fold(RoughBounds::EMPTY, |all, &corner| all.union(vertices[corner as usize]))
        };
        self.boxes.clear();
        self.boxes.extend(self.leaves.iter().map(around));
        for level in &mut self.levels {
            for (index, fork) in level.iter_mut().enumerate() {
                let mut whole = RoughBounds::EMPTY;
                for (branch, bounds) in self.boxes[index * BRANCHES..].iter().take(BRANCHES).enumerate() {
                    fork.iter_mut().zip(bounds.extents()).for_each(|(row, extent)| row[branch] = extent);
                    whole = whole.union(*bounds);
                }
                self.boxes[index] = whole;
            }
            self.boxes.truncate(level.len());
        }
    }

    /// Visits each leaf whose box meets that between two corners, in an order that is always the same.
    #[inline(always)]
    pub fn leaves_within<L: Lanes>(&self, cpu: L::Cpu, [low, high]: [Triple<f32>; 2], mut visit: impl FnMut(&Leaf)) {
        // A box meets it if it reaches past each of these.
        let least = [-high.0, -high.1, -high.2, low.0, low.1, low.2];
        let mut waiting = ArrayVec::<(u32, u32), { BRANCHES * MOST_LEVELS }>::new();
        waiting.push((self.levels.len() as u32 - 1, 0));
        while let Some((level, index)) = waiting.pop() {
            let (fork, mut met) = (&self.levels[level as usize][index as usize], 0);
            for lane in (0..BRANCHES).step_by(L::WIDTH) {
                let mut meets = L::splat(cpu, least[0]).less(L::load(cpu, &fork[0][lane..]));
                for side in 1..6 {
                    meets = L::both(meets, L::splat(cpu, least[side]).less(L::load(cpu, &fork[side][lane..])));
                }
                met |= L::bits(meets) << lane;
            }
            while met != 0 {
                let below = index * BRANCHES as u32 + met.trailing_zeros();
                met &= met - 1;
                if level == 0 { visit(&self.leaves[below as usize]) } else { waiting.push((level - 1, below)) }
            }
        }
    }
}

/// Puts triangles in the order of a k-d tree, each of whose first halves holds a power of two.
fn arrange(triangles: &mut [[u32; 3]], mesh: &Mesh) {
    if triangles.len() <= BRANCHES {
        return triangles.sort_unstable();
    }
    let center = |triangle: &[u32; 3]| triangle.iter().map(|&corner| mesh.vertices[corner as usize]).sum();
    let (axis, half) =
        (Bounds::around(triangles.iter().map(center)).size().imax(), triangles.len().next_power_of_two() / 2);
    triangles.select_nth_unstable_by(half, |a, b| center(a)[axis].total_cmp(&center(b)[axis]).then(a.cmp(b)));
    let (first, second) = triangles.split_at_mut(half);
    arrange(first, mesh);
    arrange(second, mesh);
}
