//! Follows each leaf of an island's collision meshes from substep to substep, in `f32`.
//!
//! A *patch* is a leaf with its own copy of its points, and boxes around where they are, how they have moved and how they are
//! about to. Those boxes are all that most patches are ever asked for.

use super::creases::{FindCreases, Normals};
use super::member::{Carrier, Shapes};
use super::mesh::{FACE, Feature, LEAF_SIZE, Leaf};
use super::motion::{ColliderMotion, Motion, NodeMotion, Slot, Source, Spread};
use super::{Now, leeway_of, reach_of};
use crate::engine::nodes::narrow;
use crate::engine::simd::quad::add;
use crate::engine::simd::{Kernel, Lanes, MANY_FACES, MAX_WIDTH, Triple, ones, prefetch};
use crate::engine::{Chunks, Vector};
use crate::geometry::{Pose, RoughBounds};

/// Positions are measured from a point of a grid this many m wide, which seldom changes as an island moves.
const ORIGIN_GRID: f64 = 4.0;

/// A thread takes this many patches at a time.
const PATCHES_IN_A_RUN: usize = 32;

/// A pass over the patches asks for the memory of the one that is this far ahead.
pub const PATCHES_AHEAD: usize = 3;

#[derive(Clone)]
pub struct Patch {
    pub shape: u32,
    pub leaf: u32,
    /// One for each of the leaf's points.
    pub slots: Vec<Slot>,
    /// The same, if it is of a body.
    sources: Vec<Source>,
    /// Around its features before the coming drift, with their reach.
    pub bounds: RoughBounds,
    /// Around its points' coming steps, and around how they have moved since it was last observed.
    pub steps: RoughBounds,
    pub moved: RoughBounds,
    /// Whether it was observed for the latest search. If not, its contacts stand as they were found.
    pub is_fresh: bool,
    /// Only if it collides with itself.
    pub normals: Normals,
    /// If it is of a collider that was not moving when it was last observed: that one's pose, and the origin.
    still_at: Option<(Pose, Vector)>,
}

/// Which patches a search observes.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// At the start of an attempt.
    All,
    /// After any later kick: those that have strayed past their [leeway](leeway_of) since they were observed, or are about to.
    Strayed,
    /// After a round of contact, given whether that jolted each point.
    Jolted(&'a [bool]),
}

/// The members' patches come first, and then those of colliders that something has come near.
#[derive(Clone, Default)]
pub struct Patches {
    pub all: Vec<Patch>,
    /// Of each member's patch, a bit for each point at which it may be creased enough to touch itself.
    pub creases: Vec<u128>,
    pub origin: Vector,
    member_count: usize,
}

impl Patch {
    fn new(shape: u32, leaf: u32, shapes: &Shapes) -> Self {
        let mesh = shapes.mesh(shape);
        Self {
            shape,
            leaf,
            slots: vec![Slot::default(); mesh.leaves[leaf as usize].points.len()],
            sources: Vec::new(),
            bounds: RoughBounds::EMPTY,
            steps: RoughBounds::ORIGIN,
            moved: RoughBounds::ORIGIN,
            is_fresh: true,
            normals: Normals::new(mesh, &mesh.leaves[leaf as usize]),
            still_at: None,
        }
    }

    /// Around one of its features, without its radius.
    #[inline(always)]
    pub fn core_of(&self, feature: &Feature) -> RoughBounds {
        let around = |corner: usize| RoughBounds::at(self.slots[usize::from(feature.in_leaf[corner])].position);
        around(0).union(around(1)).union(around(2))
    }

    /// In place of observing it.
    #[inline(always)]
    fn pass_over(&mut self) {
        (self.moved, self.is_fresh, self.normals.have_changed) = (RoughBounds::ORIGIN, false, false);
    }

    /// After its slots have been brought up to date.
    #[inline(always)]
    fn note(&mut self, leaf: &Leaf, Spread { positions, steps, moves }: Spread) {
        self.bounds = positions.padded(reach_of((), leaf.radius as f32));
        (self.steps, self.moved, self.is_fresh) = (steps, moves, true);
    }
}

impl Patches {
    /// Makes the members' patches anew.
    pub fn reset(&mut self, shapes: &Shapes) {
        self.all.clear();
        for (member, shape) in shapes.members.iter().zip(0..) {
            self.all.extend((0..member.mesh.leaves.len() as u32).map(|leaf| Patch::new(shape, leaf, shapes)));
        }
        self.member_count = self.all.len();
        self.creases.resize(self.member_count, 0);
    }

    pub fn of_members(&self) -> &[Patch] {
        &self.all[..self.member_count]
    }

    /// Whether they are too many for the cache, so that a pass is to ask for their memory ahead.
    #[inline(always)]
    pub fn are_many(&self) -> bool {
        self.member_count * LEAF_SIZE >= MANY_FACES
    }

    /// Starts an attempt at a frame.
    pub fn open(&mut self, shapes: &Shapes, components: &[impl Carrier]) {
        let first = components[0].nodes();
        self.origin = first.now.positions[first.anchor].map(|part| (part / ORIGIN_GRID).round() * ORIGIN_GRID);
        for patch in &mut self.all[..self.member_count] {
            let member = &shapes.members[patch.shape as usize];
            let positions = &components[member.component].nodes().now.positions;
            patch.sources.clear();
            patch.sources.extend(member.mesh.leaves[patch.leaf as usize].points.iter().map(|&point| {
                let node = member.places[point as usize];
                let position = positions[node as usize] + member.insets[point as usize] - self.origin;
                Source { start: narrow(position, 0.0), node }
            }));
            patch.normals.forget();
        }
    }

    /// Looks at the patches that are in `scope`. Returns whether there were any.
    pub fn observe(&mut self, shapes: &Shapes, components: &[impl Carrier], scope: Scope, now: Now) -> bool {
        let are_many = self.are_many();
        let (own, of_colliders) = self.all.split_at_mut(self.member_count);
        let executor = now.context.executor;
        executor.for_each(Chunks(&mut *own, PATCHES_IN_A_RUN), |patches| {
            let (origin, duration) = (self.origin, now.substep.duration);
            executor.vectors.run(MAX_WIDTH, Observe { patches, shapes, components, scope, origin, duration, are_many });
        });
        for patch in of_colliders.iter_mut() {
            let is_in_scope = match scope {
                Scope::All => true,
                Scope::Strayed => !shapes.as_collider(patch.shape, now.context).stays_still(),
                Scope::Jolted(_) => false,
            };
            if is_in_scope { observe_collider(patch, shapes, self.origin, now) } else { patch.pass_over() }
        }
        if !own.iter().chain(&*of_colliders).any(|patch| patch.is_fresh) {
            return false;
        }
        if shapes.members.iter().any(|member| member.is_surface()) {
            executor.for_each((0.., Chunks(&mut self.creases[..], PATCHES_IN_A_RUN)), |(run, creases)| {
                executor.vectors.run(
                    MAX_WIDTH,
                    FindCreases { first: run * PATCHES_IN_A_RUN, creases, patches: own, shapes, are_many },
                );
            });
        }
        true
    }

    /// Makes a patch of a collider's leaf, and returns its place.
    pub fn add(&mut self, shape: u32, leaf: u32, shapes: &Shapes, now: Now) -> u32 {
        let mut patch = Patch::new(shape, leaf, shapes);
        observe_collider(&mut patch, shapes, self.origin, now);
        self.all.push(patch);
        self.all.len() as u32 - 1
    }

    /// Keeps the colliders' patches that are `used`, and returns the new place of each.
    pub fn retain(&mut self, used: &[bool]) -> Vec<u32> {
        let mut places = Vec::with_capacity(used.len());
        let mut count = 0;
        self.all.retain(|_| {
            let is_kept = places.len() < self.member_count || used[places.len()];
            places.push(count);
            count += u32::from(is_kept);
            is_kept
        });
        places
    }
}

fn observe_collider(patch: &mut Patch, shapes: &Shapes, origin: Vector, now: Now) {
    let (shape, collider) = (patch.shape, shapes.as_collider(patch.shape, now.context));
    let leaf = &shapes.mesh(shape).leaves[patch.leaf as usize];
    let is_at_rest = collider.stays_still() && collider.forms().is_none();
    let is_still = is_at_rest && patch.still_at == Some((collider.pose, origin));
    patch.still_at = is_at_rest.then_some((collider.pose, origin));
    if is_still {
        return (patch.moved, patch.is_fresh) = (RoughBounds::ORIGIN, true);
    }
    let spread = ColliderMotion::new(shape, leaf, shapes, origin, now).update::<f32>((), &mut patch.slots);
    patch.note(leaf, spread);
}

struct Observe<'a, C> {
    patches: &'a mut [Patch],
    shapes: &'a Shapes,
    components: &'a [C],
    scope: Scope<'a>,
    origin: Vector,
    duration: f32,
    /// See [`Patches::are_many`].
    are_many: bool,
}

impl<C: Carrier> Kernel for Observe<'_, C> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        for place in 0..self.patches.len() {
            if self.are_many
                && !matches!(self.scope, Scope::Jolted(_))
                && let Some(later) = self.patches.get(place + PATCHES_AHEAD)
            {
                prefetch(&later.slots[..]);
                prefetch(&later.sources[..]);
            }
            let patch = &mut self.patches[place];
            let member = &self.shapes.members[patch.shape as usize];
            let leaf = &member.mesh.leaves[patch.leaf as usize];
            let carrier = &self.components[member.component];
            let motion = NodeMotion::new(&patch.sources, carrier.nodes(), self.duration);
            let is_in_scope = match self.scope {
                Scope::All => true,
                // A solid collider that moves may be about to change its steps.
                Scope::Strayed if member.is_near_a_mover => true,
                Scope::Strayed => {
                    let leeway = leeway_of(leaf.least_radius - 0.5 * member.mesh.thinning);
                    motion.has_strayed::<L::InQuad>(cpu, &patch.slots, leeway)
                }
                Scope::Jolted(jolted) => leaf.points.iter().any(|&point| jolted[member.first_point + point as usize]),
            };
            if !is_in_scope {
                patch.pass_over();
                continue;
            }
            let spread = motion.update::<L::InQuad>(cpu, &mut patch.slots);
            patch.note(leaf, spread);
            stop_at_solids::<L>(cpu, patch, leaf, carrier, self.origin, self.duration);
            let faces = member.mesh.features_of(leaf, FACE);
            if member.may_touch_itself && !faces.is_empty() {
                let spreads = [patch.moved.diagonal(), patch.steps.diagonal()];
                patch.normals.follow::<L>(cpu, &patch.slots, faces, leaf.spacing, spreads);
            }
        }
    }
}

/// Shortens the steps that a solid collider is about to cut short, since those points are in the way of any behind them.
#[inline(always)]
fn stop_at_solids<L: Lanes>(
    cpu: L::Cpu,
    patch: &mut Patch,
    leaf: &Leaf,
    carrier: &impl Carrier,
    origin: Vector,
    h: f32,
) {
    let (nodes, nearby) = (carrier.nodes(), carrier.nearby());
    if nearby.count() == 0 || patch.slots.is_empty() {
        return;
    }
    let (size, radius) = (patch.bounds.diagonal() + patch.steps.diagonal(), leaf.radius as f32);
    let shift = (origin - nearby.origin_after_drift()).cast();
    for (obstacle, solid) in nearby.solids().enumerate() {
        let first = Triple::split(add(patch.slots[0].position, patch.slots[0].step)).0 + Triple::splat((), shift);
        if !solid.may_touch((), first, size) {
            continue;
        }
        for (slots, sources) in patch.slots.chunks_mut(L::WIDTH).zip(patch.sources.chunks(L::WIDTH)) {
            let ends = L::gather(
                cpu,
                #[inline(always)]
                |lane| {
                    let slot = &slots[lane.min(slots.len() - 1)];
                    add(slot.position, slot.step)
                },
            );
            let (distance, _) = solid.distance(cpu, Triple::split(ends).0 + Triple::splat(cpu, shift));
            // A slighter change is within the features' reach.
            let stopped = L::bits(distance.less(L::splat(cpu, 2.0 * radius - reach_of((), radius))));
            for lane in ones(stopped.into()).take_while(|&lane| lane < sources.len()) {
                let (slot, node) = (&mut slots[lane], sources[lane].node as usize);
                let approach = nearby.approach(obstacle, node, &nodes.state, h);
                if approach.depth > 0.0
                    && nearby.stops(obstacle, node, &nodes.state)
                    && nearby.approach_if_astray(obstacle, node, &nodes.state, approach, h).is_none()
                {
                    slot.step = add(slot.step, (approach.normal * approach.depth).join(0.0));
                    patch.steps = patch.steps.union(RoughBounds::at(slot.step));
                }
            }
        }
    }
}
