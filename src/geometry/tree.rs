//! A hierarchy of boxes. Its branching is fixed, and its boxes are fitted again as things move.

use super::{Bounds, Ray, Vector};

/// A branch's first child follows it.
#[derive(Clone, Copy, Debug)]
enum Part {
    Branch { second: u32 },
    Leaf(u32),
}

#[derive(Clone, Debug, Default)]
pub struct Tree(Vec<Part>);

impl Tree {
    /// Halves the items, by their centres, until no leaf has more than `leaf_size`. Also returns
    /// the items of each leaf.
    pub fn new(centers: &[Vector], leaf_size: usize) -> (Self, Vec<Vec<u32>>) {
        let (mut tree, mut leaves) = (Self::default(), Vec::new());
        tree.grow(&mut (0..centers.len() as u32).collect::<Vec<_>>(), centers, leaf_size, &mut leaves);
        (tree, leaves)
    }

    fn grow(&mut self, items: &mut [u32], centers: &[Vector], leaf_size: usize, leaves: &mut Vec<Vec<u32>>) {
        let place = self.0.len();
        self.0.push(Part::Leaf(leaves.len() as u32));
        if items.len() <= leaf_size {
            items.sort_unstable();
            return leaves.push(items.to_vec());
        }
        let center = |item: &u32| centers[*item as usize];
        let (axis, half) = (Bounds::around(items.iter().map(center)).size().imax(), items.len() / 2);
        items.select_nth_unstable_by(half, |a, b| center(a)[axis].total_cmp(&center(b)[axis]).then(a.cmp(b)));
        let (first, second) = items.split_at_mut(half);
        self.grow(first, centers, leaf_size, leaves);
        self.0[place] = Part::Branch { second: self.0.len() as u32 };
        self.grow(second, centers, leaf_size, leaves);
    }

    /// Fills in a box for each part, from those of the leaves.
    pub fn fit(&self, boxes: &mut Vec<Bounds>, leaf_box: impl Fn(usize) -> Bounds) {
        self.summarize(boxes, leaf_box, Bounds::union);
    }

    /// Fills in a summary of each part, from those of the leaves.
    #[inline]
    pub fn summarize<T: Copy + Default>(
        &self,
        all: &mut Vec<T>,
        of_leaf: impl Fn(usize) -> T,
        join: impl Fn(T, T) -> T,
    ) {
        all.resize(self.0.len(), T::default());
        for (place, part) in self.0.iter().enumerate().rev() {
            all[place] = match *part {
                Part::Branch { second } => join(all[place + 1], all[second as usize]),
                Part::Leaf(leaf) => of_leaf(leaf as usize),
            };
        }
    }

    /// Goes down into each part that is `wanted`, by its place among the summaries, and visits the leaves that it reaches.
    pub fn descend(&self, wanted: &mut impl FnMut(usize) -> bool, visit: &mut impl FnMut(usize)) {
        self.descend_from(0, wanted, visit);
    }

    fn descend_from(&self, place: usize, wanted: &mut impl FnMut(usize) -> bool, visit: &mut impl FnMut(usize)) {
        if wanted(place) {
            match self.0[place] {
                Part::Branch { second } => {
                    self.descend_from(place + 1, wanted, visit);
                    self.descend_from(second as usize, wanted, visit);
                }
                Part::Leaf(leaf) => visit(leaf as usize),
            }
        }
    }

    /// `boxes` are from [`Tree::fit`].
    pub fn with<'a>(&'a self, boxes: &'a [Bounds]) -> Fitted<'a> {
        Fitted { parts: &self.0, boxes, place: 0 }
    }
}

/// Returns a search for the one of these points that is nearest to another. There must be some.
pub fn nearest_of(points: &[Vector]) -> impl Fn(Vector) -> u32 {
    let ((tree, leaves), mut boxes) = (Tree::new(points, 8), Vec::new());
    tree.fit(&mut boxes, |leaf| Bounds::around(leaves[leaf].iter().map(|&point| points[point as usize])));
    move |target| tree.with(&boxes).nearest(target, &leaves, |point| (points[point as usize] - target).norm())
}

/// A tree, or a part of one, with its boxes.
#[derive(Clone, Copy)]
pub struct Fitted<'a> {
    parts: &'a [Part],
    boxes: &'a [Bounds],
    place: usize,
}

/// A leaf and its box.
type Leaf<'a> = (usize, &'a Bounds);

impl<'a> Fitted<'a> {
    pub fn bounds(self) -> &'a Bounds {
        &self.boxes[self.place]
    }

    /// The two halves, or else the leaf.
    fn open(self) -> Result<[Self; 2], Leaf<'a>> {
        match self.parts[self.place] {
            Part::Branch { second } => Ok([self.place + 1, second as usize].map(|place| Self { place, ..self })),
            Part::Leaf(leaf) => Err((leaf as usize, self.bounds())),
        }
    }

    /// Visits the leaves whose boxes are wanted. A box is wanted if any inside it is.
    pub fn leaves(self, wanted: &impl Fn(&Bounds) -> bool, visit: &mut impl FnMut(usize)) {
        if wanted(self.bounds()) {
            match self.open() {
                Ok(halves) => halves.into_iter().for_each(|half| half.leaves(wanted, visit)),
                Err((leaf, _)) => visit(leaf),
            }
        }
    }

    /// The item whose `distance` from a point is least. `items` has those of each leaf, of which there must be some.
    pub fn nearest(self, target: Vector, items: &[Vec<u32>], distance: impl Fn(u32) -> f64) -> u32 {
        let gap = |bounds: &Bounds| bounds.distance_to(target);
        // The leaf that the nearer box always leads to is a good first guess, which rules out most of the rest.
        let mut part = self;
        let mut best = loop {
            match part.open() {
                Ok([a, b]) => part = if gap(a.bounds()) <= gap(b.bounds()) { a } else { b },
                Err((leaf, _)) => break items[leaf][0],
            }
        };
        let least = std::cell::Cell::new(distance(best));
        self.leaves(&|bounds| gap(bounds) < least.get(), &mut |leaf| {
            for (item, distance) in items[leaf].iter().map(|&item| (item, distance(item))) {
                if distance < least.get() {
                    best = item;
                    least.set(distance);
                }
            }
        });
        best
    }

    /// Whether the point is inside the closed surface whose triangles the leaves hold.
    pub fn encloses<F: Iterator<Item = [Vector; 3]>>(self, point: Vector, triangles_in: impl Fn(usize) -> F) -> bool {
        // In no special direction, so that it misses the edges of a regular mesh.
        let (ray, mut crossings) = (Ray { origin: point, direction: Vector::new(1.0, 0.031_713, 0.073_197) }, 0);
        self.leaves(&|bounds| ray.to_box(bounds).is_some(), &mut |leaf| {
            crossings += triangles_in(leaf).filter_map(|corners| ray.to_triangle(corners)).count();
        });
        crossings % 2 == 1
    }

    /// Visits each leaf of this tree with each of the other's that it overlaps.
    pub fn overlaps(self, other: Self, visit: &mut impl FnMut(Leaf, Leaf)) {
        if !self.bounds().overlaps(other.bounds()) {
            return;
        }
        match (self.open(), other.open()) {
            (Err(mine), Err(theirs)) => visit(mine, theirs),
            (Ok(halves), theirs) if theirs.is_err() || self.bounds().size().sum() > other.bounds().size().sum() => {
                halves.into_iter().for_each(|half| half.overlaps(other, visit));
            }
            (_, halves) => halves.into_iter().flatten().for_each(|half| self.overlaps(half, visit)),
        }
    }

    /// Visits each leaf with itself, and with each later one that it overlaps.
    pub fn own_overlaps(self, visit: &mut impl FnMut(Leaf, Leaf)) {
        match self.open() {
            Ok([first, second]) => {
                first.own_overlaps(visit);
                first.overlaps(second, visit);
                second.own_overlaps(visit);
            }
            Err(leaf) => visit(leaf, leaf),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_overlaps_that_trying_every_pair_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let centers: Vec<Vector> = (0..300).map(|_| Vector::from_fn(|_, _| random.f64())).collect();
        let bounds = |item: usize| Bounds::at(centers[item]).padded(0.05);
        let ((tree, leaves), mut boxes, mut found) = (Tree::new(&centers, 1), Vec::new(), Vec::new());
        let item = |leaf: usize| leaves[leaf][0] as usize;
        tree.fit(&mut boxes, |leaf| bounds(item(leaf)));
        tree.with(&boxes).own_overlaps(&mut |(a, _), (b, _)| found.push([item(a).max(item(b)), item(a).min(item(b))]));
        found.sort_unstable();
        let all = (0..300).flat_map(|a| (0..=a).map(move |b| [a, b]));
        assert_eq!(found, all.filter(|&[a, b]| bounds(a).overlaps(&bounds(b))).collect::<Vec<_>>());
    }
}
