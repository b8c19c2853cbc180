//! Whether a mesh that is open is a solid with holes in it, such as a scan, or a sheet, such as a flag, a bag or a shirt.
//!
//! A solid is closed nearly all round. Its holes are where a scanner could not see, so they are ragged, or small, or underneath.
//! A garment's openings were designed: they have smooth hems, and one of them faces up.

use std::collections::{BTreeMap, HashMap};
use std::f64::consts::TAU;

use crate::geometry::{DisjointSets, Mesh, Vector, Winding, area_normal, sides};

/// The area of opening that would, alone, make a mesh a sheet, as a share of the side of a cube of the same volume.
struct Allowance {
    upward: f64,
    sideways: f64,
    downward: f64,
}

/// A shirt's neck is about 0.2, a skirt's waist 0.3, the cut through a figurine's base 0.9, an open box 1 and a dome 1.9. A scan's
/// base may face sideways, since many have Z up.
const HEMMED: Allowance = Allowance { upward: 0.05, sideways: 0.1, downward: 1.4 };
const RAGGED: Allowance = Allowance { upward: 0.25, sideways: 1.5, downward: 1.5 };

/// In the same measure: one that is smaller is a missing face or two, of which a solid may have any number.
const PINHOLE: f64 = 0.01;

/// A rim is ragged if it turns by more than this at each vertex, on average, in radians; and in all, by twice what a circle does.
const ZIGZAG: f64 = TAU / 12.0;

/// A hem that is longer than this, over the root of the mesh's area, is a sheet's outline, however that is folded. No flat
/// sheet has less than a disc's 3.5, and this leaves room for it to have stretched.
const OUTLINE: f64 = 3.2;

/// A point is well inside where the winding number is over this, and well outside where it is under the next.
const WELL_INSIDE: f64 = 0.75;
const WELL_OUTSIDE: f64 = 0.25;

/// About this many points of the surface are tried for an inside behind them, at this share of the mesh's size.
const PROBES: f64 = 200.0;
const PROBE_DEPTH: f64 = 1e-4;

/// A closed run of edges that have a face on one side only.
#[derive(Default)]
struct Rim {
    edges: usize,
    /// In m.
    length: f64,
    /// In radians.
    turning: f64,
    center: Vector,
    /// In m². It points into a mesh that is wound outward.
    vector_area: Vector,
}

/// If it is a solid: its volume in m³. It must be repaired, with Y up.
pub fn volume_if_solid(mesh: &Mesh) -> Option<f64> {
    let (rims, outline) = (rims(mesh), OUTLINE * mesh.area().sqrt());
    if rims.iter().any(|rim| !rim.is_ragged() && rim.length > outline) {
        return None;
    }
    let winding = Winding::of(mesh);
    let is_closed_enough = |volume: f64| {
        let side = libm::cbrt(volume * volume);
        volume > 0.0 && rims.iter().map(|rim| rim.share_of_allowance(&winding, side)).sum::<f64>() < 1.0
    };
    // Its own volume takes the longest to find, and is no more than its box's.
    let may_be_solid = is_closed_enough(mesh.bounds().size().product()) && is_mostly_backed(mesh, &winding);
    may_be_solid.then(|| winding.volume()).filter(|&volume| is_closed_enough(volume))
}

/// Whether most of its area has an inside behind it.
fn is_mostly_backed(mesh: &Mesh, winding: &Winding) -> bool {
    let (depth, between) = (PROBE_DEPTH * mesh.bounds().size().norm(), mesh.area() / PROBES);
    let (mut passed, mut backed) = (0.0, 0.0);
    for (corners, so_far) in mesh.corners().zip(mesh.running_areas()) {
        let due = (so_far / between).round() - passed;
        if due > 0.0 {
            let (middle, offset) = (corners.iter().sum::<Vector>() / 3.0, area_normal(corners).normalize() * depth);
            let has_inside =
                [middle - offset, middle + offset].iter().any(|&point| winding.at(point).abs() > WELL_INSIDE);
            backed += if has_inside { due } else { 0.0 };
            passed += due;
        }
    }
    backed > 0.5 * passed
}

impl Rim {
    fn is_ragged(&self) -> bool {
        self.turning > (ZIGZAG * self.edges as f64).max(2.0 * TAU)
    }

    /// `side` is the area that allowances are shares of, in m².
    fn share_of_allowance(&self, winding: &Winding, side: f64) -> f64 {
        let size = self.vector_area.norm() / side;
        if size < PINHOLE {
            return 0.0;
        }
        // Another piece may cover it, as an eye does its socket, or a lid its pot.
        let within = winding.at(self.center);
        if within.abs() > WELL_INSIDE {
            return 0.0;
        }
        let allowance = if self.is_ragged() { RAGGED } else { HEMMED };
        // Nothing opens at its middle, so it is one side of a gap, such as a cut through a hollow base leaves.
        if within.abs() < WELL_OUTSIDE {
            return size / allowance.downward;
        }
        let rise = -within.signum() * self.vector_area.normalize().y;
        size / match rise {
            0.5.. => allowance.upward,
            ..-0.5 => allowance.downward,
            _ => allowance.sideways,
        }
    }
}

fn rims(mesh: &Mesh) -> Vec<Rim> {
    let directed = |&([low, high], forward, _): &([u32; 2], bool, u32)| if forward { [low, high] } else { [high, low] };
    let sides = sides(&mesh.triangles);
    let open = sides.chunk_by(|a, b| a.0 == b.0).filter(|edge| edge.len() % 2 == 1);
    // They are in order of direction, so the middle one runs the way that most do.
    let edges: Vec<[u32; 2]> = open.map(|edge| directed(&edge[edge.len() / 2])).collect();
    let next: HashMap<u32, u32> = edges.iter().map(|&[from, to]| (from, to)).collect();
    let mut joined = DisjointSets::default();
    joined.reset(mesh.vertices.len());
    edges.iter().for_each(|&[from, to]| _ = joined.join(from, to));

    let (at, mut rims) = (|vertex: u32| mesh.vertices[vertex as usize], BTreeMap::<u32, Rim>::new());
    for &[from, to] in &edges {
        let first = joined.first(from);
        let (rim, along) = (rims.entry(first).or_default(), at(to) - at(from));
        let onward = next.get(&to).map_or(along, |&after| at(after) - at(to));
        rim.edges += 1;
        rim.length += along.norm();
        rim.turning += libm::atan2(along.cross(&onward).norm(), along.dot(&onward));
        rim.center += (at(from) + at(to)) * (0.5 * along.norm());
        rim.vector_area += 0.5 * area_normal([first, from, to].map(at));
    }
    rims.into_values().map(|rim| Rim { center: rim.center / rim.length, ..rim }).collect()
}
