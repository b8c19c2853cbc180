//! A skin on its way through a frame, and the planes of it that a node must stay in front of.

use arrayvec::ArrayVec;

use super::tree::{BRANCHES, Leaf, SkinTree};
use crate::engine::Vector;
use crate::engine::collision::Nearest;
use crate::engine::nodes::narrow;
use crate::engine::simd::{Lanes, Quad, Triple};
use crate::geometry::{Mesh, RoughBounds};

/// A node is behind the skin if the way to it has a cosine under the first of these with the skin's smoothed normal. So one that
/// is beside an open rim is not. Behind a triangle that is not its nearest, the cosine with that one's own must be under the second.
pub const BEHIND: f32 = -0.3;
pub const RIGHT_BEHIND: f32 = -0.9;

/// A point needs a second plane if it stands out of the first by this share of its distance from that one's point: 17°.
pub const STANDING_OUT: f32 = 0.3;

/// Of more triangles than this within a node's reach, the furthest are passed over.
const MOST_CANDIDATES: usize = 64;

/// Positions are from an origin that moves with it, so that they stay small and its boxes tight. Lengths are in m.
#[derive(Clone)]
pub struct Surface {
    pub tree: SkinTree,
    /// At the start of the frame, and what the frame adds.
    origin: Vector,
    drift: Vector,
    /// The same of each vertex.
    pub starts: Vec<Quad>,
    pub travels: Vec<Quad>,
    /// Of each vertex, halfway through the frame, by area; not of unit length.
    pub normals: Vec<Triple<f32>>,
    /// The same as `starts` and `travels`, for the part of the frame that is being searched.
    places: Vec<Quad>,
    steps: Vec<Quad>,
    boxes: Vec<RoughBounds>,
}

/// A node at the start of the part of the frame that is being searched, as the surface's origin sees it.
#[derive(Clone, Copy)]
pub struct Probe {
    pub place: Triple<f32>,
    pub step: Triple<f32>,
    /// Skin that is or comes this near to it is found.
    pub reach: f32,
}

/// The plane that parts a node from a point of the skin.
#[derive(Clone, Copy)]
pub struct Parting {
    /// Out of the skin.
    pub normal: Triple<f32>,
    /// Of the node above it; negative if that is inside.
    pub height: f32,
    /// Of the point.
    pub step: Triple<f32>,
}

#[derive(Clone, Copy)]
struct Candidate {
    corners: [u32; 3],
    /// From its nearest point to the node, and the length of that.
    way: Triple<f32>,
    distance: f32,
}

#[inline(always)]
fn vector(quad: Quad) -> Triple<f32> {
    Triple::split(quad).0
}

impl Surface {
    /// At rest, as the mesh is.
    pub fn new(mesh: &Mesh) -> Self {
        let (origin, drift, starts, travels, normals, places, steps, boxes) = Default::default();
        let mut surface =
            Self { tree: SkinTree::new(mesh), origin, drift, starts, travels, normals, places, steps, boxes };
        surface.plan([&mesh.vertices; 2]);
        surface
    }

    /// Has its vertices go steadily from the first of these to the second in the coming frame.
    pub fn plan(&mut self, [starts, ends]: [&[Vector]; 2]) {
        let travels = || starts.iter().zip(ends).map(|(start, end)| end - start);
        (self.origin, self.drift) = (starts[0], travels().sum::<Vector>() / starts.len() as f64);
        self.starts.clear();
        self.starts.extend(starts.iter().map(|start| narrow(start - self.origin, 0.0)));
        self.travels.clear();
        self.travels.extend(travels().map(|travel| narrow(travel - self.drift, 0.0)));

        self.move_vertices(0.5, 0.0);
        self.normals.clear();
        self.normals.resize(starts.len(), Triple::zero(()));
        for corners in self.tree.leaves.as_flattened() {
            let [a, b, c] = corners.map(|corner| vector(self.places[corner as usize]));
            let normal = (b - a).cross(c - a);
            for &corner in corners {
                self.normals[corner as usize] = self.normals[corner as usize] + normal;
            }
        }
    }

    /// Where its origin is at this `progress` through the frame, in m.
    pub fn origin_at(&self, progress: f64) -> Vector {
        self.origin + self.drift * progress
    }

    /// Readies it for searches of this `share` of the frame, from this `progress` through it.
    pub fn prepare(&mut self, progress: f32, share: f32) {
        self.move_vertices(progress, share);
        let swept = |(&place, &step): (&Quad, &Quad)| RoughBounds::at(place).swept(RoughBounds::at(step));
        self.boxes.clear();
        self.boxes.extend(self.places.iter().zip(&self.steps).map(swept));
        self.tree.fit(&self.boxes);
    }

    fn move_vertices(&mut self, progress: f32, share: f32) {
        let place = |(start, travel): (&Quad, &Quad)| -> Quad {
            std::array::from_fn(|axis| start[axis] + travel[axis] * progress)
        };
        self.places.clear();
        self.places.extend(self.starts.iter().zip(&self.travels).map(place));
        self.steps.clear();
        self.steps.extend(self.travels.iter().map(|travel| travel.map(|part| part * share)));
    }

    /// That of its nearest point; and that of the nearest which stands out of that plane, as across a crease or on another limb.
    #[inline(always)]
    pub fn partings<L: Lanes>(&self, cpu: L::Cpu, probe: Probe) -> ArrayVec<Parting, 2> {
        let (mut candidates, mut partings) = (ArrayVec::<Candidate, MOST_CANDIDATES>::new(), ArrayVec::new());
        let (start, end, reach) = (probe.place, probe.place + probe.step, probe.reach);
        let low =
            Triple(start.0.smaller(end.0) - reach, start.1.smaller(end.1) - reach, start.2.smaller(end.2) - reach);
        let high = Triple(start.0.larger(end.0) + reach, start.1.larger(end.1) + reach, start.2.larger(end.2) + reach);
        self.tree.leaves_within::<L>(
            cpu,
            [low, high],
            #[inline(always)]
            |leaf| self.measure::<L>(cpu, leaf, probe, &mut candidates),
        );

        let Some(nearest) = nearest_of(candidates.iter()) else { return partings };
        let Some(first) = self.parting(nearest, probe, 0.0) else { return partings };
        let stands_out = |other: &&Candidate| {
            let from_first = nearest.way - other.way;
            let rise = from_first.dot(first.normal);
            rise > 1e-4 && rise * rise > STANDING_OUT * STANDING_OUT * from_first.dot(from_first)
        };
        partings.push(first);
        let second = nearest_of(candidates.iter().filter(stands_out));
        partings.extend(second.and_then(|second| self.parting(second, probe, RIGHT_BEHIND)));
        partings
    }

    /// Adds those of a leaf's triangles that may come within the probe's reach.
    #[inline(always)]
    fn measure<L: Lanes>(
        &self,
        cpu: L::Cpu,
        leaf: &Leaf,
        probe: Probe,
        found: &mut ArrayVec<Candidate, MOST_CANDIDATES>,
    ) {
        let spread = |Triple(x, y, z): Triple<f32>| nalgebra::Vector3::new(x, y, z);
        let (place, step) = (Triple::<L>::splat(cpu, spread(probe.place)), Triple::splat(cpu, spread(probe.step)));
        for first in (0..BRANCHES).step_by(L::WIDTH) {
            let triangles = &leaf[first..][..L::WIDTH];
            let [a, b, c] = at_corners::<L>(cpu, &self.places, triangles);
            let Nearest { way, distance, .. } = Nearest::of_corner_and_face(cpu, [place, a, b, c]);

            // How much nearer the step brings the fastest corner, times the distance.
            let [a, b, c] = at_corners::<L>(cpu, &self.steps, triangles);
            let closing = (a.dot(way).larger(b.dot(way)).larger(c.dot(way)) - step.dot(way)).larger(L::splat(cpu, 0.0));
            let reach = L::splat(cpu, probe.reach);
            let mut near =
                L::bits((distance * distance).less(reach * distance + closing + L::splat(cpu, f32::MIN_POSITIVE)));
            if near == 0 {
                continue;
            }
            let mut lanes = [[0.0; BRANCHES]; 4];
            way.join(distance).into_iter().zip(&mut lanes).for_each(
                #[inline(always)]
                |(part, row)| part.store(row),
            );
            while near != 0 {
                let lane = near.trailing_zeros() as usize;
                near &= near - 1;
                let (way, distance) = Triple::split(lanes.map(|row| row[lane]));
                keep(Candidate { corners: triangles[lane], way, distance }, found);
            }
        }
    }

    /// A node counts as behind the triangle only if the way to it has a cosine under `behind` with that one's normal. `None` if it
    /// seems to be, but is further off than the search is sure to have found all the skin.
    #[inline]
    fn parting(&self, candidate: &Candidate, probe: Probe, behind: f32) -> Option<Parting> {
        let Candidate { corners, way, distance } = *candidate;
        let ([a, b, c], point) = (corners.map(|corner| vector(self.places[corner as usize])), probe.place - way);
        let facing = (b - a).cross(c - a);
        let per_area = facing.dot(facing).max(f32::MIN_POSITIVE).recip();
        let by_b = ((point - a).cross(c - a).dot(facing) * per_area).clamp(0.0, 1.0);
        let by_c = ((b - a).cross(point - a).dot(facing) * per_area).clamp(0.0, 1.0 - by_b);
        let blend = |[a, b, c]: [Triple<f32>; 3]| a + (b - a) * by_b + (c - a) * by_c;
        let step = blend(corners.map(|corner| vector(self.steps[corner as usize])));

        let facing = facing * per_area.sqrt();
        if distance < 1e-6 {
            return (facing.dot(facing) > 0.5).then_some(Parting { normal: facing, height: 0.0, step });
        }
        let direction = way * distance.recip();
        let is_behind = direction.dot(facing) < behind && {
            let smoothed = blend(corners.map(|corner| unit(self.normals[corner as usize])));
            direction.dot(smoothed) < BEHIND * smoothed.norm()
        };
        let side = if is_behind { -1.0 } else { 1.0 };
        (!is_behind || distance < probe.reach).then_some(Parting {
            normal: direction * side,
            height: distance * side,
            step,
        })
    }
}

/// Or nothing, if it has no length.
#[inline(always)]
fn unit(vector: Triple<f32>) -> Triple<f32> {
    vector * vector.norm().max(f32::MIN_POSITIVE).recip()
}

/// A vector of each vertex, at the corners of a triangle in each lane.
#[inline(always)]
fn at_corners<L: Lanes>(cpu: L::Cpu, quads: &[Quad], triangles: &[[u32; 3]]) -> [Triple<L>; 3] {
    let mut corners = [Triple::zero(cpu); 3];
    for (index, corner) in corners.iter_mut().enumerate() {
        *corner = Triple::split(L::gather(
            cpu,
            #[inline(always)]
            |lane| quads[triangles[lane][index] as usize],
        ))
        .0;
    }
    corners
}

#[inline(always)]
fn nearest_of<'a>(candidates: impl Iterator<Item = &'a Candidate>) -> Option<&'a Candidate> {
    candidates.reduce(|best, other| if other.distance < best.distance { other } else { best })
}

#[inline(always)]
fn keep(candidate: Candidate, found: &mut ArrayVec<Candidate, MOST_CANDIDATES>) {
    if found.try_push(candidate).is_err() {
        let furthest = found.iter_mut().max_by(|a, b| a.distance.total_cmp(&b.distance));
        furthest.filter(|own| own.distance > candidate.distance).into_iter().for_each(|own| *own = candidate);
    }
}
