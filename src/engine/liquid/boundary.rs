//! Finds the walls of each particle: the nearest points of the bodies and colliders around it.
//!
//! Each stands for a flat wall (Winchenbach et al. 2020, "Semi-analytic boundary handling"). So a surface needs no particles of its
//! own, and holds a liquid whatever the size of its faces.

use arrayvec::ArrayVec;

use super::facet::{Cluster, Facet};
use super::flesh;
use super::particles::{Particles, Pool};
use super::probe::{Probe, Wall};
use crate::engine::collision::{Carrier, Feature, Now, Posed, Shapes, Solid, SweptBvh};
use crate::engine::simd::{MAX_WIDTH, Triple};
use crate::engine::{Collider, NODES_IN_A_RUN, StepContext, Vector};
use crate::geometry::{Bounds, Pose, RoughBounds, closest};

/// Room is kept for this many walls of each particle, and this many candidates.
const USUAL_WALLS: usize = 2;
const USUAL_CANDIDATES: usize = 64;

/// The walls of a run of particles, in their order.
pub struct Found {
    pub walls: Vec<Wall>,
    /// Working space: the colliders that are near a block, and all that is in reach of each of its particles.
    colliders: Vec<u32>,
    candidates: [Vec<Wall>; MAX_WIDTH],
}

impl Default for Found {
    fn default() -> Self {
        let candidates = std::array::from_fn(|_| Vec::with_capacity(USUAL_CANDIDATES));
        Self {
            walls: Vec::with_capacity(USUAL_WALLS * NODES_IN_A_RUN),
            colliders: Vec::with_capacity(USUAL_CANDIDATES),
            candidates,
        }
    }
}

#[derive(Default)]
pub struct Boundary {
    pub shapes: Shapes,
    /// Of each member, over the coming drift.
    sweeps: Vec<SweptBvh>,
    /// What is added to the radii of each member, in m.
    paddings: Vec<f64>,
    /// Of each collider before that, from this origin in m.
    solids: Vec<Option<Solid>>,
    origin: Vector,
}

impl Boundary {
    /// Starts an attempt at a frame.
    pub fn open(&mut self, components: &[impl Carrier], context: &StepContext) {
        self.shapes.open(components, context);
        self.sweeps.resize(self.shapes.members.len(), SweptBvh::default());
        self.paddings.clear();
        self.paddings.extend(self.shapes.members.iter().map(|member| {
            let body = member.of(components);
            body.flesh.map_or(0.0, |volume| *body.padding.get_or_init(|| flesh::padding(&member.mesh, volume)))
        }));
    }

    /// Moves it on to a substep.
    pub fn pose(&mut self, origin: Vector, components: &[impl Carrier], now: Now) {
        self.shapes.pose_colliders(now);
        for ((member, sweep), &padding) in self.shapes.members.iter().zip(&mut self.sweeps).zip(&self.paddings) {
            let nodes = components[member.component].nodes();
            sweep.fit(&member.mesh, padding, |point| {
                let start = member.position(point as u32, components);
                [start, start + nodes.velocity(member.places[point] as usize) * now.duration]
            });
        }
        let pose = |index: usize| self.shapes.poses_of(self.shapes.of_collider(index), now)[0];
        let colliders = now.context.colliders.iter().enumerate();
        self.origin = origin;
        self.solids.clear();
        self.solids.extend(colliders.map(|(index, collider)| collider.solid(&pose(index), origin)));
    }

    pub fn find(&self, particles: &Particles, run: usize, found: &mut Found, components: &[impl Carrier], now: Now) {
        let Found { walls, candidates, colliders } = found;
        let end = ((run + 1) * NODES_IN_A_RUN).min(particles.count);
        walls.clear();
        for first in (run * NODES_IN_A_RUN..end).step_by(MAX_WIDTH) {
            let probes = (first..end.min(first + MAX_WIDTH)).map(|own| Probe::new(particles, own, now.duration));
            let probes = ArrayVec::<Probe, MAX_WIDTH>::from_iter(probes);
            let cluster = Cluster::new(&probes);
            now.context.collider_tree.list_near(&cluster.bounds, colliders);
            let of_colliders = colliders.iter().map(|&index| self.shapes.of_collider(index as usize));
            for shape in (0..self.shapes.members.len() as u32).chain(of_colliders) {
                let mut offer = |wall: Wall| {
                    if self.admits(shape, particles.pool_of(wall.particle as usize), components, now) {
                        candidates[wall.particle as usize - first].push(wall);
                    }
                };
                match self.solid(shape, now) {
                    _ if !self.may_enter(shape, &cluster.bounds, now) => {}
                    Some(solid) => {
                        let [pose, _] = self.shapes.poses_of(shape, now);
                        probes.iter().filter_map(|own| self.on_solid(own, shape, solid, &pose, now)).for_each(offer)
                    }
                    None => self.on_mesh(&probes, &cluster, shape, &mut offer, components, now),
                }
            }
            probes.iter().zip(&mut *candidates).for_each(|(probe, candidates)| probe.choose(candidates, walls));
        }
    }

    fn solid<'a>(&'a self, shape: u32, now: Now<'a>) -> Option<(&'a Solid, &'a Collider)> {
        let index = self.shapes.collider(shape)?;
        Some((self.solids[index].as_ref()?, &now.context.colliders[index]))
    }

    fn posed<'a>(&'a self, shape: u32, now: Now<'a>) -> Option<Posed<'a>> {
        match self.shapes.collider(shape) {
            Some(index) => now.context.colliders[index].posed(),
            None => Some(Posed { mesh: self.shapes.mesh(shape), bvh: &self.sweeps[shape as usize] }),
        }
    }

    /// Of a point from a solid, in m, and the outward normal.
    #[inline]
    fn distance(&self, solid: &Solid, point: Vector) -> (f64, Vector) {
        let (distance, normal) = solid.distance((), Triple::<f32>::splat((), (point - self.origin).cast()));
        (distance.into(), normal.widened())
    }

    fn may_enter(&self, shape: u32, bounds: &Bounds, now: Now) -> bool {
        match (self.posed(shape, now), self.solid(shape, now)) {
            (Some(posed), _) => posed.bvh.bounds().overlaps(bounds),
            (None, Some((plane, collider))) if !collider.moves() => {
                let (distance, normal) = self.distance(plane, bounds.center());
                distance < 0.5 * normal.abs().dot(&bounds.size())
            }
            _ => true,
        }
    }

    fn admits(&self, shape: u32, pool: &Pool, components: &[impl Carrier], now: Now) -> bool {
        pool.filter.admits(match self.shapes.collider(shape) {
            Some(index) => now.context.colliders[index].filter,
            None => self.shapes.members[shape as usize].of(components).filter,
        })
    }

    #[inline]
    fn on_solid(
        &self,
        probe: &Probe,
        shape: u32,
        (solid, collider): (&Solid, &Collider),
        pose: &Pose,
        now: Now,
    ) -> Option<Wall> {
        let (gap, normal) = self.distance(solid, probe.position);
        let carried = collider.velocity_at(pose, probe.position - normal * gap);
        Some(Wall { carried, ..probe.wall(shape, gap, normal, carried * now.duration)? })
    }

    fn on_mesh(
        &self,
        probes: &[Probe],
        cluster: &Cluster,
        shape: u32,
        offer: &mut impl FnMut(Wall),
        components: &[impl Carrier],
        now: Now,
    ) {
        let Some(posed) = self.posed(shape, now) else { return };
        let (rough, is_collider) = (RoughBounds::from(cluster.bounds), self.shapes.collider(shape).is_some());
        posed.tree().leaves(&|part| part.overlaps(&cluster.bounds), &mut |leaf| {
            for feature in posed.mesh.surfaces_in(leaf).filter(|feature| posed.bounds_of(feature).overlaps(&rough)) {
                let facet = self.facet(shape, feature, components, now);
                let near = facet.near(cluster);
                for (_, probe) in probes.iter().enumerate().filter(|(lane, _)| near >> lane & 1 == 1) {
                    let Some(mut wall) = facet.wall(probe) else { continue };
                    if is_collider {
                        wall.carried = closest::blend(facet.steps, wall.weights) / now.duration;
                    }
                    offer(wall);
                }
            }
        });
    }

    #[inline]
    fn facet<'a>(&self, shape: u32, feature: &'a Feature, components: &[impl Carrier], now: Now) -> Facet<'a> {
        let (mut corners, mut steps) = ([Vector::zeros(); 3], [Vector::zeros(); 3]);
        for (corner, &point) in feature.points.iter().enumerate() {
            [corners[corner], steps[corner]] = match self.shapes.members.get(shape as usize) {
                Some(member) => {
                    let velocity =
                        components[member.component].nodes().velocity(member.places[point as usize] as usize);
                    [self.sweeps[shape as usize].starts[point as usize], velocity * now.duration]
                }
                None => self.shapes.collider_motion(shape, point, now),
            };
        }
        let radius = f64::from(feature.radius) + self.paddings.get(shape as usize).unwrap_or(&0.0);
        Facet { shape, feature, radius, corners, steps }
    }
}
