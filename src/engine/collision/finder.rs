//! Finds an island's contacts for each substep.
//!
//! The broad phase pairs up patches by *fat* boxes, as Box2D does, which hold them for about a frame. The pairs stand until a patch
//! leaves its box, and each keeps its own list of features.
//!
//! Within a frame, a pair is passed over while both its patches stay where they were last seen, and its contacts stand, much as in Jolt's
//! cache of body pairs. So a load that takes many substeps, or a body that has come to rest, is seldom searched.

use std::collections::HashMap;
use std::ops::Range;

use super::Now;
use super::candidates::Scratch;
use super::collider::Solidity;
use super::member::{Carrier, Member, Shapes};
use super::mesh::FACE;
use super::narrow_phase::{DuePair, Found, NarrowPhase};
use super::patch_pair::{Leaves, PatchPair};
use super::patches::{Patches, Scope};
use crate::engine::simd::MAX_WIDTH;
use crate::engine::{Chunks, Party, StepContext};
use crate::geometry::{Bounds, RoughBounds, sweep_and_prune};

/// A fat box is wider than its patch's path by this share of the patch's size.
const FATNESS: f32 = 0.1;

/// It follows that path for at most this many times the patch's size.
const LONGEST_PATH: f32 = 2.0;

/// A surface of more than this many patches is blowing up if the points of one move this many spacings from each other in a substep.
/// It then meets no body, since every feature would be near every other.
const MANY_PATCHES: usize = 16;
pub(super) const BLOWING_UP: f32 = 30.0;

/// Room is made at once for the pairs of a surface that moves freely.
const PAIRS_FOR_A_PATCH: usize = 16;

/// The pairs are cut into this many runs for each thread of a team, of at least and at most so many. A run must be long for its
/// memory to be asked for ahead, and short for its patches to stay in the cache.
const RUNS_FOR_A_THREAD: usize = 8;
const FEWEST_PAIRS: usize = 32;
const MOST_PAIRS: usize = 1024;

/// Colliders' patches that no pair uses are dropped once there are this many.
const MOST_IDLE_PATCHES: usize = 64;

#[derive(Default)]
struct Seat {
    number: usize,
    scratch: Scratch,
    found: Vec<Found>,
    due_pairs: Vec<DuePair>,
}

#[derive(Default)]
pub struct Finder {
    pub shapes: Shapes,
    pub patches: Patches,
    /// In order of their leaves.
    pub pairs: Vec<PatchPair>,
    /// Of each member's patch; empty when the pairs must be found again.
    fat_boxes: Vec<RoughBounds>,
    /// The patch of each collider's shape and leaf that has one.
    collider_patches: HashMap<[u32; 2], u32>,
    /// Of each thread; and for each run of pairs, the one that took it and where in that what it found is.
    seats: Vec<Seat>,
    spans: Vec<(usize, Range<usize>)>,
    /// Working space.
    trees: Vec<Vec<Bounds>>,
    roots: Vec<(Bounds, u32)>,
    met: Vec<(Leaves, Solidity)>,
    old_pairs: Vec<PatchPair>,
}

impl Finder {
    /// Starts an attempt at a frame.
    pub fn open(&mut self, components: &[impl Carrier], context: &StepContext) {
        let numbers = self.seats.len()..context.executor.team_size();
        self.seats.extend(numbers.map(|number| Seat { number, ..Seat::default() }));
        if !self.shapes.open(components, context) {
            self.patches.reset(&self.shapes);
            self.pairs.drain(..).for_each(|mut pair| pair.candidates.clear(&mut self.seats[0].scratch.pool));
            self.collider_patches.clear();
            let room = PAIRS_FOR_A_PATCH * self.patches.all.len();
            self.pairs.reserve(room);
            self.old_pairs.reserve(room);
            self.met.reserve(room);
            self.spans.reserve(room / FEWEST_PAIRS + 1);
        }
        for seat in &mut self.seats {
            seat.due_pairs.clear();
            seat.due_pairs.reserve(self.pairs.capacity().min(MOST_PAIRS));
        }
        self.pairs.iter_mut().for_each(|pair| pair.limit_range(&self.shapes));
        self.patches.open(&self.shapes, components);
        self.fat_boxes.clear();
    }

    /// Finds the features that may touch in the coming drift, of the pairs that have a patch in `scope`.
    pub fn find(&mut self, components: &[impl Carrier], scope: Scope, now: Now) {
        if !self.patches.observe(&self.shapes, components, scope, now) {
            return self.spans.clear();
        }
        let mut patches = self.patches.of_members().iter().zip(&self.fat_boxes);
        if self.fat_boxes.is_empty() || !patches.all(|(patch, fat)| fat.holds(patch.bounds.swept(patch.steps))) {
            self.fatten(now);
            self.meet(components, now.context);
            self.renew_pairs(now);
        }
        self.seats.iter_mut().for_each(|seat| seat.found.clear());
        let (first, others) = self.seats.split_at_mut(1);
        others.iter_mut().for_each(|other| other.scratch.pool.share_with(&mut first[0].scratch.pool));
        let (executor, patches, shapes) = (now.context.executor, &self.patches, &self.shapes);
        let run_length = match executor.team_size() {
            1 => MOST_PAIRS,
            threads => (self.pairs.len() / (RUNS_FOR_A_THREAD * threads)).clamp(FEWEST_PAIRS, MOST_PAIRS),
        };
        self.spans.resize(self.pairs.len().div_ceil(run_length), (0, 0..0));
        let runs = (Chunks(&mut self.pairs[..], run_length), &mut self.spans[..]);
        executor.for_each_with(runs, &mut self.seats, |(pairs, span), Seat { number, scratch, found, due_pairs }| {
            let start = found.len();
            executor.vectors.run(MAX_WIDTH, NarrowPhase { pairs, patches, shapes, now, scratch, found, due_pairs });
            *span = (*number, start..found.len());
        });
    }

    /// What was last found, in order.
    pub fn found(&self) -> impl Iterator<Item = &Found> {
        self.spans.iter().flat_map(|(seat, span)| &self.seats[*seat].found[span.clone()])
    }

    /// Whether the last search passed over both of two leaves, so that what was found between them before still stands.
    #[inline(always)]
    pub fn has_passed_over(&self, Leaves { shapes, leaves }: Leaves, context: &StepContext) -> bool {
        let is_stale = |side: usize| match self.shapes.members.get(shapes[side] as usize) {
            Some(member) => !self.patches.all[member.first_patch + leaves[side] as usize].is_fresh,
            None => self.shapes.as_collider(shapes[side], context).stays_still(),
        };
        is_stale(0) && is_stale(1)
    }

    fn fatten(&mut self, now: Now) {
        let drifts_left = ((now.context.settings.seconds - now.start) / now.duration) as f32;
        self.fat_boxes.clear();
        self.fat_boxes.extend(self.patches.of_members().iter().map(|patch| {
            let size = patch.bounds.diagonal();
            let drifts = drifts_left.min(LONGEST_PATH * size / patch.steps.reach()).max(1.0);
            patch.bounds.swept(patch.steps.scaled(drifts)).padded(FATNESS * size)
        }));
        self.trees.resize(self.shapes.members.len(), Vec::new());
        for (member, boxes) in self.shapes.members.iter().zip(&mut self.trees) {
            member.mesh.tree.fit(boxes, |leaf| {
                let Bounds { low, high } = self.fat_boxes[member.first_patch + leaf].into();
                Bounds { low: low + self.patches.origin, high: high + self.patches.origin }
            });
        }
    }

    /// Lists the leaves whose fat boxes overlap, of shapes that may touch.
    fn meet(&mut self, components: &[impl Carrier], context: &StepContext) {
        let Self { shapes, patches, trees, roots, met, .. } = self;
        let tree = |shape: u32| shapes.mesh(shape).tree.with(&trees[shape as usize]);
        let body = |shape: u32| shapes.members[shape as usize].of(components);
        let mut add = |shapes: [u32; 2], leaves: [usize; 2], solidity: Solidity| {
            met.push((Leaves { shapes, leaves: leaves.map(|leaf| leaf as u32) }, solidity));
        };
        let holds_together = |shape: u32| {
            let Member { mesh, first_patch, .. } = &shapes.members[shape as usize];
            let mut own = patches.all[*first_patch..][..mesh.leaves.len()].iter();
            own.len() <= MANY_PATCHES
                || mesh.features[FACE].is_empty()
                || own.all(|patch| patch.steps.diagonal() <= BLOWING_UP * mesh.spacing as f32)
        };
        roots.clear();
        roots.extend((0..shapes.members.len() as u32).map(|shape| (*tree(shape).bounds(), shape)));
        for &(bounds, shape) in roots.iter() {
            if body(shape).may_touch_itself() && holds_together(shape) {
                let thinning = f64::from(shapes.mesh(shape).thinning);
                tree(shape).own_overlaps(&mut |mine, theirs| {
                    if mine.1.padded(-thinning).overlaps(theirs.1) {
                        add([shape; 2], [mine.0, theirs.0], Solidity::Hollow);
                    }
                });
            }
            context.collider_tree.visit_near(&bounds, |index| {
                let collider = &context.colliders[index as usize];
                let Some(posed) = collider.posed() else { return };
                if body(shape).admits(Party::Collider(index), collider.filter) {
                    let (both, solidity) =
                        ([shape, shapes.of_collider(index as usize)], collider.solidity(shapes.mesh(shape)));
                    tree(shape).overlaps(posed.tree(), &mut |mine, theirs| add(both, [mine.0, theirs.0], solidity));
                }
            });
        }
        roots.retain(|root| holds_together(root.1));
        let meet_bodies = |&(_, a): &(Bounds, u32), &(_, b): &(Bounds, u32)| {
            let both @ [first, second] = if body(a).id < body(b).id { [a, b] } else { [b, a] };
            if body(first).admits(Party::Body(body(second).id), body(second).filter) {
                tree(first).overlaps(tree(second), &mut |mine, theirs| add(both, [mine.0, theirs.0], Solidity::Hollow));
            }
        };
        sweep_and_prune(roots, |root| &root.0, meet_bodies);
    }

    /// Makes a pair of each two leaves that have met, or keeps the one that they have.
    fn renew_pairs(&mut self, now: Now) {
        let Self { shapes, patches, pairs, collider_patches, met, old_pairs, seats, .. } = self;
        let mut retire = |mut parted: PatchPair| parted.candidates.clear(&mut seats[0].scratch.pool);
        met.sort_unstable_by_key(|met| met.0);
        std::mem::swap(pairs, old_pairs);
        let mut old = old_pairs.drain(..).peekable();
        for (leaves, solidity) in met.drain(..) {
            while let Some(parted) = old.next_if(|pair| pair.leaves < leaves) {
                retire(parted);
            }
            let mut pair = old.next_if(|pair| pair.leaves == leaves).unwrap_or_else(|| {
                let Leaves { shapes: [first, second], leaves: [mine, theirs] } = leaves;
                let mut patch = |shape: u32, leaf: u32| match shapes.members.get(shape as usize) {
                    Some(member) => member.first_patch as u32 + leaf,
                    None => {
                        *collider_patches.entry([shape, leaf]).or_insert_with(|| patches.add(shape, leaf, shapes, now))
                    }
                };
                let are_adjacent = first == second && shapes.mesh(first).leaves[mine as usize].joined.contains(&theirs);
                PatchPair::new(leaves, [patch(first, mine), patch(second, theirs)], are_adjacent)
            });
            pair.solidity = solidity;
            pairs.push(pair);
        }
        old.for_each(retire);
        self.drop_idle_patches();
    }

    fn drop_idle_patches(&mut self) {
        let is_with_collider = |pair: &&PatchPair| self.shapes.collider(pair.leaves.shapes[1]).is_some();
        if self.collider_patches.len() < MOST_IDLE_PATCHES + self.pairs.iter().filter(is_with_collider).count() {
            return;
        }
        let mut used = vec![false; self.patches.all.len()];
        self.pairs.iter().for_each(|pair| used[pair.patches[1] as usize] = true);
        let places = self.patches.retain(&used);
        self.pairs.iter_mut().for_each(|pair| pair.patches[1] = places[pair.patches[1] as usize]);
        self.collider_patches.retain(|_, patch| used[std::mem::replace(patch, places[*patch as usize]) as usize]);
    }
}
