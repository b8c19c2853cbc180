//! The matrix `mass + time² × stiffness` of some bends, factored as L D Lᵀ.
//!
//! Nodes are numbered breadth first, so each row's entries stay near the diagonal, and only the
//! stretch from a row's first entry on is stored.

use super::stencils::Stencil;
use crate::engine::Vector;
use crate::geometry::Incidence;

/// A matrix of more entries would take too long to factor.
const MOST_ENTRIES: usize = 10_000_000;

const NONE: u32 = u32::MAX;

#[derive(Clone)]
pub struct Skyline {
    /// The node and its mass in each row, and the row of each node. Pins have none.
    nodes: Vec<(u32, f64)>,
    rows: Vec<u32>,
    /// Where each row's entries end. Its last is on the diagonal.
    ends: Vec<usize>,
    /// Empty until they are needed.
    entries: Vec<f64>,
    /// What they were factored for, in s².
    squared_time: f64,
    unknowns: Vec<Vector>,
}

impl Skyline {
    /// `bends` has the nodes of each. `masses` are of each node, and zero for a pin. `None` if the matrix is empty or too large.
    pub fn new<const NODES: usize>(bends: &[[u32; NODES]], masses: Vec<f64>) -> Option<Self> {
        let uses = bends.iter().zip(0..).flat_map(|(bend, index)| bend.map(|node| (node, index)));
        let bends_at: Incidence<u32> = Incidence::new(masses.len(), uses);
        let (mut nodes, mut rows, mut ends) = (Vec::new(), vec![NONE; masses.len()], Vec::new());
        for seed in bends.iter().copied().flatten() {
            let mut visit = |node: u32, nodes: &mut Vec<(u32, f64)>| {
                if rows[node as usize] == NONE && masses[node as usize] > 0.0 {
                    rows[node as usize] = nodes.len() as u32;
                    nodes.push((node, masses[node as usize]));
                }
                rows[node as usize] as usize
            };
            visit(seed, &mut nodes);
            while let Some(&(node, _)) = nodes.get(ends.len()) {
                let mut first = ends.len();
                for &bend in bends_at.at(node as usize) {
                    for neighbour in bends[bend as usize] {
                        first = first.min(visit(neighbour, &mut nodes));
                    }
                }
                ends.push(ends.last().unwrap_or(&0) + ends.len() + 1 - first);
            }
        }
        let unknowns = vec![Vector::zeros(); nodes.len()];
        (*ends.last()? <= MOST_ENTRIES).then_some(Self {
            nodes,
            rows,
            ends,
            entries: Vec::new(),
            squared_time: 0.0,
            unknowns,
        })
    }

    pub fn entry_count(&self) -> usize {
        self.ends[self.ends.len() - 1]
    }

    /// The entries of a row that are before the diagonal.
    fn span(&self, row: usize) -> std::ops::Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row] - 1
    }

    /// Readies it to be given impulses and solved. `visit_bends` is called only if it has to be factored again.
    pub fn prepare<const NODES: usize>(
        &mut self,
        squared_time: f64,
        visit_bends: impl FnOnce(&mut dyn FnMut(Stencil<NODES>)),
    ) {
        self.unknowns.fill(Vector::zeros());
        if std::mem::replace(&mut self.squared_time, squared_time) == squared_time {
            return;
        }
        self.entries.clear();
        self.entries.resize(self.entry_count(), 0.0);
        self.ends.iter().zip(&self.nodes).for_each(|(end, &(_, mass))| self.entries[end - 1] = mass);
        visit_bends(&mut |bend| {
            let corners = || {
                bend.nodes
                    .iter()
                    .map(|&node| self.rows[node as usize])
                    .zip(bend.weights)
                    .filter(|corner| corner.0 != NONE)
            };
            for (row, weight) in corners() {
                for (column, other) in corners().filter(|other| other.0 <= row) {
                    self.entries[self.ends[row as usize] - 1 - (row - column) as usize] +=
                        squared_time * bend.stiffness * weight * other;
                }
            }
        });
        (0..self.ends.len()).for_each(|row| self.factor(row));
    }

    /// Leaves L before the diagonal, and the inverse of D on it.
    fn factor(&mut self, row: usize) {
        let span = self.span(row);
        for (done, column) in (row - span.len()..row).enumerate() {
            let (own, other) = (&self.entries[span.start..][..done], &self.entries[self.span(column)]);
            let shared = done.min(other.len());
            let known: f64 = own[done - shared..].iter().zip(&other[other.len() - shared..]).map(|(a, b)| a * b).sum();
            self.entries[span.start + done] -= known;
        }
        let mut pivot = self.entries[span.end];
        for (entry, column) in span.clone().zip(row - span.len()..row) {
            let scaled = self.entries[entry];
            self.entries[entry] *= self.entries[self.ends[column] - 1];
            pivot -= scaled * self.entries[entry];
        }
        // No pivot is truly less than its node's mass.
        self.entries[span.end] = pivot.max(self.nodes[row].1).recip();
    }

    /// Adds an impulse on a node, in N·s.
    #[inline]
    pub fn add(&mut self, node: u32, impulse: Vector) {
        self.unknowns.get_mut(self.rows[node as usize] as usize).into_iter().for_each(|sum| *sum += impulse);
    }

    /// Visits each node with the change in its velocity.
    pub fn solve(&mut self, mut visit: impl FnMut(usize, Vector)) {
        for row in 0..self.ends.len() {
            let entries = &self.entries[self.span(row)];
            let known: Vector =
                entries.iter().zip(&self.unknowns[row - entries.len()..]).map(|(&entry, other)| other * entry).sum();
            self.unknowns[row] -= known;
        }
        self.unknowns.iter_mut().zip(&self.ends).for_each(|(unknown, end)| *unknown *= self.entries[end - 1]);
        for row in (0..self.ends.len()).rev() {
            let (entries, own) = (&self.entries[self.span(row)], self.unknowns[row]);
            entries
                .iter()
                .zip(&mut self.unknowns[row - entries.len()..])
                .for_each(|(&entry, other)| *other -= own * entry);
            visit(self.nodes[row].0 as usize, own);
        }
    }
}
