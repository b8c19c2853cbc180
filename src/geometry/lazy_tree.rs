//! A tree over things that move, which costs nothing until it is asked something.

use std::sync::{Arc, OnceLock};

use super::{Bounds, Tree, Vector};

const LEAF_SIZE: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct LazyTree {
    /// With the items of each leaf. It is made once.
    branching: OnceLock<Arc<(Tree, Vec<Vec<u32>>)>>,
    boxes: OnceLock<Vec<Bounds>>,
}

impl LazyTree {
    /// After the items have moved.
    pub fn forget_boxes(&mut self) {
        self.boxes.take();
    }

    /// Visits at least those of `count` items whose boxes are `wanted`. A box is wanted if any inside it is.
    pub fn search(
        &self,
        count: usize,
        bounds: impl Fn(usize) -> Bounds,
        wanted: impl Fn(&Bounds) -> bool,
        mut visit: impl FnMut(usize),
    ) {
        let (tree, leaves) = &**self.branching.get_or_init(|| {
            let centers: Vec<Vector> = (0..count).map(|item| bounds(item).center()).collect();
            Arc::new(Tree::new(&centers, LEAF_SIZE))
        });
        let items = |leaf: usize| leaves[leaf].iter().map(|&item| item as usize);
        let boxes = self.boxes.get_or_init(|| {
            let mut boxes = Vec::new();
            tree.fit(&mut boxes, |leaf| items(leaf).map(&bounds).fold(Bounds::EMPTY, Bounds::union));
            boxes
        });
        tree.with(boxes).leaves(&wanted, &mut |leaf| items(leaf).for_each(&mut visit));
    }
}
