//! Makes a mesh, as people really have them, fit to simulate.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::winding::solid_angle;
use super::{Mesh, area_normal, sides, unordered};

/// Vertices are one if they are within this share of the mesh's size.
const SEAM: f64 = 1e-6;

pub struct Repaired {
    pub mesh: Mesh,
    /// What each of the original's vertices became; `None` if no triangle uses it.
    pub vertex_of: Vec<Option<u32>>,
    /// Edges that an odd number of triangles share.
    pub open_edges: usize,
    /// What was done, and to how many.
    pub report: Vec<(usize, &'static str)>,
}

impl Repaired {
    /// What its report says of a mesh that is not connected.
    pub const IN_PIECES: &str = "pieces share no edge";
}

impl Mesh {
    /// Joins seams, drops what is doubled, empty or unused, and winds each piece one way: a closed one
    /// anticlockwise from outside. What remains keeps its order.
    pub fn repaired(&self) -> Repaired {
        let first = self.first_of_each();
        let mut triangles: Vec<[u32; 3]> =
            self.triangles.iter().map(|triangle| triangle.map(|corner| first[corner as usize])).collect();
        triangles.retain(|&[a, b, c]| a != b && b != c && c != a);
        let collapsed = self.triangles.len() - triangles.len();
        let mut mesh = Self { vertices: self.vertices.clone(), triangles };
        mesh.drop_repeats();
        let (doubled, before) = (self.triangles.len() - collapsed - mesh.triangles.len(), mesh.triangles.len());
        // In a closed mesh, a triangle of no area may be all that closes a crack.
        if mesh.open_edges() > 0 {
            mesh = mesh.without_slivers();
        }
        let (empty, (turned, pieces)) = (collapsed + before - mesh.triangles.len(), mesh.orient());

        let mut numbers = vec![None; first.len()];
        mesh.triangles.as_flattened().iter().for_each(|&corner| numbers[corner as usize] = Some(0));
        numbers.iter_mut().flatten().zip(0..).for_each(|(number, next)| *number = next);
        mesh.triangles
            .as_flattened_mut()
            .iter_mut()
            .for_each(|corner| *corner = numbers[*corner as usize].unwrap_or(0));
        mesh.vertices =
            self.vertices.iter().zip(&numbers).filter_map(|(&vertex, number)| number.and(Some(vertex))).collect();
        let vertex_of: Vec<Option<u32>> = first.iter().map(|&first| numbers[first as usize]).collect();
        let unused = vertex_of.iter().filter(|vertex| vertex.is_none()).count();
        let mut report = vec![
            (first.len() - unused - mesh.vertices.len(), "vertices were merged with others at the same point"),
            (unused, "vertices are in no triangle"),
            (doubled, "repeated triangles were dropped"),
            (empty, "degenerate triangles (of no area) were dropped"),
            (turned, "triangles were turned to face the same way as the rest, or outward"),
            (if pieces > 1 { pieces } else { 0 }, Repaired::IN_PIECES),
        ];
        report.retain(|item| item.0 > 0);
        Repaired { open_edges: mesh.open_edges(), mesh, vertex_of, report }
    }

    /// Keeps one of each triangle, or neither of two that are the wall between closed pieces.
    fn drop_repeats(&mut self) {
        let sorted = |&(mut corners): &[u32; 3]| {
            corners.sort_unstable();
            corners
        };
        let (was_closed, mut counts) = (self.open_edges() == 0, HashMap::<[u32; 3], u32>::new());
        self.triangles
            .retain(|triangle| *counts.entry(sorted(triangle)).and_modify(|count| *count += 1).or_insert(1) == 1);
        if was_closed && self.open_edges() > 0 {
            let is_wall = |triangle: &[u32; 3]| counts[&sorted(triangle)].is_multiple_of(2);
            let used: HashSet<u32> = self.triangles.iter().filter(|own| !is_wall(own)).flatten().copied().collect();
            // A sheet with a face on each side has vertices that nothing else uses.
            self.triangles.retain(|own| !is_wall(own) || !own.iter().all(|corner| used.contains(corner)));
        }
    }

    /// The edges that an odd number of triangles share.
    pub fn rim(&self) -> Vec<[u32; 2]> {
        sides(&self.triangles)
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|edge| edge.len() % 2 == 1)
            .map(|edge| edge[0].0)
            .collect()
    }

    pub fn open_edges(&self) -> usize {
        self.rim().len()
    }

    /// For each vertex, the first that is at the same point.
    pub fn first_of_each(&self) -> Vec<u32> {
        let (bounds, mut cells) = (self.bounds(), HashMap::<[i32; 3], Vec<u32>>::new());
        let near = SEAM * bounds.size().norm();
        let first = |(vertex, index): (&super::Vector, u32)| {
            let cell = |nudge: f64| (vertex - bounds.low).map(|part| ((part + nudge) / (64.0 * near) + 0.5) as i32);
            let (low, high) = (cell(-near), cell(near));
            let around = (low.x..=high.x)
                .flat_map(|x| (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| [x, y, z])));
            let others = around.filter_map(|cell| cells.get(&cell)).flatten().copied();
            let same = others.filter(|&other| (self.vertices[other as usize] - vertex).norm() <= near).min();
            same.unwrap_or_else(|| {
                cells.entry(cell(0.0).into()).or_default().push(index);
                index
            })
        };
        self.vertices.iter().zip(0..).map(first).collect()
    }

    /// Winds each piece one way, and a closed one outward unless it is a cavity. Returns how many triangles were turned, and how many pieces there are.
    pub fn orient(&mut self) -> (usize, usize) {
        // Of each triangle: its neighbours, each with whether they wind against each other.
        let (mut neighbours, mut on_rim) = (vec![Vec::new(); self.triangles.len()], vec![false; self.triangles.len()]);
        for edge in sides(&self.triangles).chunk_by(|a, b| a.0 == b.0) {
            match *edge {
                [(_, forward, a), (_, also, b)] => {
                    for (own, other) in [(a, b), (b, a)] {
                        neighbours[own as usize].push((other as usize, forward == also));
                    }
                }
                _ => edge.iter().for_each(|side| on_rim[side.2 as usize] = true),
            }
        }
        let (mut reached, mut turning, mut pieces) = (vec![false; self.triangles.len()], Vec::new(), 0);
        let outward = self.signed_volume() >= 0.0;
        for seed in 0..self.triangles.len() {
            if std::mem::replace(&mut reached[seed], true) {
                continue;
            }
            let (mut piece, mut done) = (vec![(seed, false)], 0);
            while let Some(&(triangle, against)) = piece.get(done) {
                let new = neighbours[triangle].iter().filter(|next| !std::mem::replace(&mut reached[next.0], true));
                piece.extend(new.map(|&(next, differs)| (next, against != differs)));
                done += 1;
            }
            let (apex, closed) =
                (self.vertices[self.triangles[seed][0] as usize], piece.iter().all(|own| !on_rim[own.0]));
            let vote = |&(triangle, against): &(usize, bool)| {
                let corners = self.triangles[triangle].map(|corner| self.vertices[corner as usize]);
                (if closed { area_normal(corners).dot(&(corners[0] - apex)) } else { 1.0 })
                    * if against { -1.0 } else { 1.0 }
            };
            let seed_is_right = piece.iter().map(vote).sum::<f64>() >= 0.0;
            let odd_one_out = closed && seed_is_right != outward && piece.iter().all(|own| !own.1);
            let cavity = odd_one_out && self.surrounds(&piece.iter().map(|own| own.0).collect());
            turning.extend(piece.into_iter().filter(|own| own.1 == (seed_is_right != cavity)).map(|own| own.0));
            pieces += 1;
        }
        turning.iter().for_each(|&triangle| self.triangles[triangle].swap(1, 2));
        (turning.len(), pieces)
    }

    /// Whether the other triangles go all round these, by the solid angle that they fill from a few of their corners.
    fn surrounds(&self, piece: &BTreeSet<usize>) -> bool {
        piece.iter().step_by(piece.len().div_ceil(12)).all(|&triangle| {
            let eye = self.vertices[self.triangles[triangle][0] as usize];
            let others = self.corners().enumerate().filter(|own| !piece.contains(&own.0));
            let filled: f64 = others.map(|(_, corners)| solid_angle(corners.map(|corner| corner - eye))).sum();
            filled.abs() > std::f64::consts::TAU
        })
    }

    /// Each edge, with the third corner of every triangle that has it.
    pub fn edges(&self) -> BTreeMap<[u32; 2], Vec<u32>> {
        let mut edges = BTreeMap::<_, Vec<u32>>::new();
        for &[a, b, c] in &self.triangles {
            for [from, to, opposite] in [[a, b, c], [b, c, a], [c, a, b]] {
                edges.entry(unordered([from, to])).or_default().push(opposite);
            }
        }
        edges
    }
}
