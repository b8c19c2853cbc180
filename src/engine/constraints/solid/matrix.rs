//! The matrix `M + τ² K` of a solid's free nodes, and its factors.

use nalgebra::Matrix3;

use super::cholesky::{Factor, Factorise, Skyline, Solve, Tile};
use super::element::Element;
use super::lanes::Elements;
use crate::engine::simd::Column;
use crate::engine::{MAX_WIDTH, Vector, Vectors};
use crate::geometry::Bounds;

/// A matrix of more entries would take too long to factor.
pub const MOST_ENTRIES: usize = 6_000_000;

/// Factors at rest are kept for this many values of τ.
const KEPT: usize = 2;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct FreeNode {
    /// In the store.
    pub place: u32,
    /// At rest, in m; and in kg.
    pub position: Vector,
    pub mass: f64,
}

#[derive(Clone)]
pub struct Matrix {
    /// In the order of their rows, by their places in the store; and the inverse of that, from the least of those places on.
    pub nodes: Vec<u32>,
    indices: Vec<u32>,
    least_place: usize,
    /// Of each node, in √kg. The matrix is divided by them on both sides.
    root_masses: Vec<f64>,
    /// The index of each element's corners; `NONE` for a pin.
    corners: Vec<[u32; 8]>,
    pub skyline: Skyline,
    /// With each its τ² in s², the latest used first.
    at_rest: Vec<(f64, Factor)>,
    deformed: Factor,
    /// Whether that is the one in use.
    is_deformed: bool,
    /// Working space.
    entries: Vec<Tile<f64>>,
    unknowns: Vec<Column>,
}

impl Matrix {
    /// `nodes` are in order of place. `None` if they are too many, or none.
    pub fn new(elements: &[Element], nodes: &[FreeNode]) -> Option<Self> {
        let places = nodes.first()?.place as usize..=nodes.last()?.place as usize;
        let own = |node: &u32| nodes.binary_search_by_key(node, |own| own.place).map_or(NONE, |own| own as u32);
        let corners: Vec<[u32; 8]> = elements.iter().map(|element| element.nodes.each_ref().map(own)).collect();
        let arranged = |order: Vec<u32>| {
            let mut rows = vec![0; nodes.len()];
            order.iter().zip(0..).for_each(|(&node, row)| rows[node as usize] = row);
            let row_of = |node: u32| rows.get(node as usize).copied().unwrap_or(NONE);
            let corners: Vec<[u32; 8]> = corners.iter().map(|own| own.map(row_of)).collect();
            (skyline_of(&corners, nodes.len()), order, corners)
        };
        let orders = orders(&corners, &Vec::from_iter(nodes.iter().map(|node| node.position)));
        let (skyline, order, corners) = orders.into_iter().map(arranged).min_by_key(|own| own.0.entries())?;
        let ordered = || order.iter().map(|&node| nodes[node as usize]);
        let mut indices = vec![NONE; places.clone().count()];
        ordered().zip(0..).for_each(|(node, index)| indices[node.place as usize - places.start()] = index);
        (skyline.entries() <= MOST_ENTRIES).then(|| Self {
            nodes: ordered().map(|node| node.place).collect(),
            indices,
            least_place: *places.start(),
            root_masses: ordered().map(|node| node.mass.sqrt()).collect(),
            corners,
            skyline,
            at_rest: Vec::new(),
            deformed: Factor::default(),
            is_deformed: false,
            entries: Vec::new(),
            unknowns: Vec::new(),
        })
    }

    pub fn free_nodes(&self) -> impl Iterator<Item = usize> + Clone {
        self.nodes.iter().map(|&node| node as usize)
    }

    /// From a node's place in the store.
    pub fn index_of(&self, node: usize) -> Option<usize> {
        self.indices
            .get(node.checked_sub(self.least_place)?)
            .filter(|&&index| index != NONE)
            .map(|&index| index as usize)
    }

    /// `squared_time` is τ², in s². The elements must be linearised at rest.
    pub fn factor_at_rest(&mut self, elements: &Elements, squared_time: f64, vectors: Vectors) {
        self.make_room();
        self.is_deformed = false;
        let kept = self.at_rest.iter().position(|kept| kept.0 == squared_time);
        self.at_rest[..=kept.unwrap_or(KEPT - 1)].rotate_right(1);
        if kept.is_none() {
            self.assemble(elements, squared_time);
            let (key, factor) = &mut self.at_rest[0];
            *key = squared_time;
            vectors.run(MAX_WIDTH, Factorise { skyline: &self.skyline, matrix: &mut self.entries, factor });
        }
    }

    /// As the elements now lie.
    pub fn factor_deformed(&mut self, elements: &Elements, squared_time: f64, vectors: Vectors) {
        self.make_room();
        self.is_deformed = true;
        self.assemble(elements, squared_time);
        vectors.run(
            MAX_WIDTH,
            Factorise { skyline: &self.skyline, matrix: &mut self.entries, factor: &mut self.deformed },
        );
    }

    /// Many solids are never filtered.
    fn make_room(&mut self) {
        if self.entries.is_empty() {
            self.entries.resize(self.skyline.tiles(), Tile::default());
            self.unknowns.resize(self.skyline.rows(), Column::default());
            self.deformed = Factor::new(&self.skyline);
            self.at_rest.resize(KEPT, (0.0, self.deformed.clone()));
        }
    }

    fn assemble(&mut self, elements: &Elements, squared_time: f64) {
        let Self { entries, skyline, root_masses, corners, .. } = self;
        entries.fill(Tile::default());
        (0..3 * root_masses.len()).for_each(|row| *skyline.entry(entries, row, row) = 1.0);
        for (index, lanes, lane) in elements.lanes() {
            let element = &elements.all[index];
            let attitude = if elements.is_linearised_at_rest() { element.at_rest() } else { lanes.attitude(lane) };
            element.stiffness(elements.moduli, attitude, |pair, block| {
                let [a, b] = pair.map(|corner| corners[index][corner] as usize);
                let (Some(root_a), Some(root_b)) = (root_masses.get(a), root_masses.get(b)) else { return };
                let block = if a < b { block.transpose() } else { block } * (squared_time / (root_a * root_b));
                for down in 0..3 {
                    for across in 0..if a == b { down + 1 } else { 3 } {
                        *skyline.entry(entries, 3 * a.max(b) + down, 3 * a.min(b) + across) += block[(down, across)];
                    }
                }
            });
        }
    }

    /// Filters the change in velocity that each node would have, in m/s. The solid has had this `turn` since it was factored.
    pub fn filter(&mut self, changes: &mut [Vector], turn: Matrix3<f64>, vectors: Vectors) {
        // An attempt that overflowed may have left NaN in the padding.
        self.unknowns.as_flattened_mut()[3 * changes.len()..].fill(0.0);
        let rows = self.unknowns.as_flattened_mut().as_chunks_mut::<3>().0;
        for ((row, change), root_mass) in rows.iter_mut().zip(&*changes).zip(&self.root_masses) {
            *row = turn.tr_mul(&(change * *root_mass)).cast().into();
        }
        let factor = if self.is_deformed { &self.deformed } else { &self.at_rest[0].1 };
        vectors.run(MAX_WIDTH, Solve { skyline: &self.skyline, factor, unknowns: &mut self.unknowns });
        let rows = self.unknowns.as_flattened().as_chunks::<3>().0;
        for ((row, change), root_mass) in rows.iter().zip(changes).zip(&self.root_masses) {
            *change = turn * Vector::from(row.map(f64::from)) * root_mass.recip();
        }
    }
}

fn skyline_of(corners: &[[u32; 8]], count: usize) -> Skyline {
    let mut first: Vec<u32> = (0..count as u32).collect();
    for rows in corners {
        let least = rows.iter().copied().fold(NONE, u32::min);
        for &row in rows.iter().filter(|&&row| row != NONE) {
            first[row as usize] = first[row as usize].min(least);
        }
    }
    Skyline::new(&Vec::from_iter(first.into_iter().flat_map(|first| [3 * first as usize; 3])))
}

/// Orders of the nodes that may keep the skyline low: as they are, in slices along each axis, and reverse Cuthill–McKee (George 1971).
fn orders(corners: &[[u32; 8]], positions: &[Vector]) -> Vec<Vec<u32>> {
    let given: Vec<u32> = (0..positions.len() as u32).collect();
    let mut orders = vec![given.clone()];
    let step = 1e-6 * Bounds::around(positions.iter().copied()).size().max();
    for axis in 0..3 {
        orders.push(given.clone());
        orders[axis + 1].sort_by_key(|&node| ((positions[node as usize] - positions[0])[axis] / step).round() as i64);
    }

    let mut elements_at = vec![Vec::new(); positions.len()];
    for (element, nodes) in corners.iter().enumerate() {
        nodes.iter().filter(|&&node| node != NONE).for_each(|&node| elements_at[node as usize].push(element));
    }
    let breadth_first = |start: u32| {
        let (mut order, mut seen, mut next) = (Vec::new(), vec![false; positions.len()], 0);
        for seed in [start].iter().chain(&given) {
            order.extend((!std::mem::replace(&mut seen[*seed as usize], true)).then_some(*seed));
            while let Some(&node) = order.get(next) {
                let around = elements_at[node as usize].iter().flat_map(|&element| corners[element]);
                order.extend(
                    around.filter(|&other| other != NONE && !std::mem::replace(&mut seen[other as usize], true)),
                );
                next += 1;
            }
        }
        order.reverse();
        order
    };
    // The last that is reached is at one end of the solid.
    orders.push(breadth_first(breadth_first(0)[0]));
    orders
}
