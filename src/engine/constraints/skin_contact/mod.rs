//! Keeps the nodes of clothing out of their wearer's skin.
//!
//! The skin has an outside, and nothing pushes it. So a node needs only the planes that part it from what is near, and one that is
//! inside finds its way out. A few times a frame, each node looks for two: that of the nearest point, and that of the nearest which
//! stands out of the first. What is buried in other skin is behind those. In between, the planes move with the skin, and each kick ends
//! by making the node's velocity such that the drift leaves it in front of them.
//!
//! Contact between layers comes after that, and so has the last word. Where limbs leave no room, cloth sinks into the skin and keeps
//! its order, much as in Baraff et al. 2003, "Untangling cloth".

#[cfg(feature = "gpu")]
pub mod gpu;
mod surface;
mod tree;

use std::ops::Range;

use arrayvec::ArrayVec;
use surface::{Parting, Probe, Surface};

use super::{Constraint, Kick, Outcome, Site};
use crate::engine::collision::{Body, Tally};
use crate::engine::nodes::Nodes;
use crate::engine::simd::{Kernel, Lanes, Quad, Triple};
use crate::engine::{NODES_IN_A_RUN, Party, StepContext, Vector, runs_mut};
use crate::geometry::Mesh;

/// The fewest searches a second. With fewer, cloth is drawn into the body's crevices, and rides up.
const SEARCH_RATE: f64 = 240.0;

/// A node stays its radius and this many m from the skin, for the skin's curve between two searches.
const LEEWAY: f32 = 0.0015;

/// The nodes of a coarse garment stay farther, since its faces cut across the skin's curve: this share of their spacing, up to this
/// many m.
const CLEARANCE_BY_SPACING: f32 = 0.25;
const MOST_CLEARANCE: f32 = 0.01;

/// How far beyond its clearance and its step a node looks, in m, since a kick may change the step.
const SEARCH_MARGIN: f32 = 0.003;

/// The first search of a frame finds a node that is this many m inside the skin. Later ones follow it from there.
const DEEP_REACH: f32 = 0.02;

/// A node that is too near goes back at this rate, in 1/s, and no faster than this, in m/s.
const RECOVERY_RATE: f32 = 240.0;
const TOP_RECOVERY_SPEED: f32 = 0.5;

/// The most that the skin pushes a node with, as tension per mass per area, in m²/s²: for cotton, 45 N/m. A node that is hooked in a
/// closing crevice then slips through, where it would drag the garment along.
const MOST_PUSH: f32 = 300.0;

/// Friction is that of a push of at most this many m/s², so that a limb does not grip the cloth that it pinches.
const MOST_GRIP: f32 = 500.0;

/// One body that is worn.
pub struct Clothing {
    /// Its place among its component's bodies.
    pub body: usize,
    pub nodes: Range<usize>,
    /// What it meets of the skin, as that starts. Triangles are anticlockwise from outside.
    pub skin: Mesh,
    /// The mean length of its links, in m.
    pub spacing: f64,
    /// The skin's.
    pub friction: f64,
}

#[derive(Clone)]
pub struct SkinContacts(Vec<Garment>);

#[derive(Clone)]
struct Garment {
    body: usize,
    /// Among the world's bodies.
    wearer: u32,
    surface: Surface,
    /// As in [`Clothing`].
    spacing: f32,
    is_moving: bool,
    /// For each of the component's nodes, in the store's order.
    contacts: Vec<Contact>,
    /// Of the last search: when it was, in s from the start of the frame; how far the observer had moved, in m; and how many
    /// more kicks it serves.
    searched_at: f64,
    fallen: Vector,
    kicks_left: u32,
}

/// One node's.
#[derive(Clone)]
struct Contact {
    /// How far it stays from the skin, in m; zero if it is no free node of this garment.
    clearance: f32,
    friction: f32,
    /// The nearest comes first.
    planes: ArrayVec<Plane, 2>,
    /// How far it was inside the skin at the last search, in m.
    depth: f32,
    /// The velocity that the skin has given it in this frame, in m/s.
    given: Triple<f32>,
}

#[derive(Clone, Copy)]
struct Plane {
    normal: Triple<f32>,
    /// At the search, the gap that a node of no displacement would have had, in m.
    gap: f32,
    /// In m/s.
    velocity: Triple<f32>,
    /// The most that it may yet push the node by, in m/s.
    allowance: f32,
}

impl SkinContacts {
    /// Has the skin that a body wears go steadily from the first of these vertices to the second in the coming frame. Returns
    /// whether it moves.
    pub fn plan(&mut self, body: usize, wearer: u32, vertices: [&[Vector]; 2]) -> bool {
        let Some(garment) = self.0.iter_mut().find(|garment| garment.body == body) else { return false };
        garment.surface.plan(vertices);
        (garment.wearer, garment.is_moving) = (wearer, vertices[0] != vertices[1]);
        garment.is_moving
    }

    /// Adds what each skin did in the last attempt.
    pub fn tally(&self, nodes: &Nodes, bodies: &[Body], tallies: &mut Vec<Tally>) {
        for garment in &self.0 {
            let id = bodies[garment.body].id;
            // Of two bodies, the first has the contact.
            let (first, second, sign) =
                if id < garment.wearer { (id, garment.wearer, 1.0) } else { (garment.wearer, id, -1.0) };
            let mut tally = Tally::new(first, Party::Body(second));
            for (node, contact) in garment.contacts.iter().enumerate().filter(|own| own.1.given.dot(own.1.given) > 0.0)
            {
                let impulse = contact.given.widened() * (sign * nodes.masses[node]);
                let normal = contact.planes.first().map_or(impulse.normalize(), |plane| plane.normal.widened() * sign);
                tally.add(impulse, impulse.norm(), nodes.next.positions[node], normal);
            }
            tallies.extend((!tally.is_empty()).then_some(tally));
        }
    }
}

impl Garment {
    fn new(clothing: Clothing, site: &Site) -> Self {
        let none =
            Contact { clearance: 0.0, friction: 0.0, planes: ArrayVec::new(), depth: 0.0, given: Triple::zero(()) };
        let mut contacts = vec![none; site.nodes.len()];
        let least_clearance = (CLEARANCE_BY_SPACING * clothing.spacing as f32).min(MOST_CLEARANCE);
        for node in clothing.nodes.filter(|&node| site.nodes[node].collides && !site.nodes[node].pinned) {
            let contact = &mut contacts[site.number[node] as usize];
            contact.clearance = (site.nodes[node].radius as f32 + LEEWAY).max(least_clearance);
            contact.friction = (site.nodes[node].friction * clothing.friction as f32).sqrt();
        }
        let (searched_at, fallen, kicks_left) = Default::default();
        let surface = Surface::new(&clothing.skin);
        Self {
            body: clothing.body,
            wearer: 0,
            spacing: clothing.spacing as f32,
            surface,
            is_moving: false,
            contacts,
            searched_at,
            fallen,
            kicks_left,
        }
    }

    /// Finds each node's planes for the next few substeps.
    fn search(&mut self, kick: &Kick) {
        let (duration, seconds) = (f64::from(kick.substep.duration), kick.context.settings.seconds);
        self.kicks_left = kicks_for_a_search(duration);
        let horizon = f64::from(self.kicks_left) * duration;
        let (progress, share) = (kick.time / seconds, horizon / seconds);
        (self.searched_at, self.fallen) = (kick.time, kick.nodes.observer_displacement());
        self.surface.prepare(progress as f32, share as f32);

        let origin = self.surface.origin_at(progress);
        let origin_velocity = (self.surface.origin_at(progress + share) - origin) / horizon;
        let (surface, nodes, executor) = (&self.surface, &*kick.nodes, kick.context.executor);
        let deep = if kick.substep.opens() { DEEP_REACH } else { 0.0 };
        executor.for_each((0.., runs_mut(&mut self.contacts)), |(run, contacts)| {
            let search = Search {
                contacts,
                first: run * NODES_IN_A_RUN,
                surface,
                nodes,
                origin,
                origin_velocity,
                horizon,
                deep,
            };
            executor.vectors.run(tree::BRANCHES, search);
        });
    }
}

/// How many kicks one search serves, in substeps of `duration` seconds.
fn kicks_for_a_search(duration: f64) -> u32 {
    (1.0 / (SEARCH_RATE * duration)).ceil() as u32
}

/// Finds the planes of a run of nodes.
struct Search<'a> {
    contacts: &'a mut [Contact],
    first: usize,
    surface: &'a Surface,
    nodes: &'a Nodes,
    /// The surface's, in m and m/s.
    origin: Vector,
    origin_velocity: Vector,
    /// How long the planes are to serve, in s.
    horizon: f64,
    /// How far inside the skin any node may be, in m.
    deep: f32,
}

impl Kernel for Search<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { nodes, origin, origin_velocity, horizon, .. } = self;
        let narrowed = |vector: Vector| Triple::<f32>::splat((), vector.cast());
        let rate = horizon.recip() as f32;
        for (contact, node) in self.contacts.iter_mut().zip(self.first..).filter(|own| own.0.clearance > 0.0) {
            let probe = Probe {
                place: narrowed(nodes.position(node) - origin),
                step: narrowed((nodes.velocity(node) - origin_velocity) * horizon),
                reach: (contact.clearance + contact.depth + SEARCH_MARGIN).max(self.deep),
            };
            let partings = self.surface.partings::<L>(cpu, probe);
            contact.depth = partings.iter().map(|parting| -parting.height).fold(0.0, f32::max);

            let displacement = Triple::split(nodes.state.displacement[node]).0;
            let plane = |parting: &Parting| Plane {
                normal: parting.normal,
                gap: parting.height - contact.clearance - displacement.dot(parting.normal),
                velocity: parting.step * rate + narrowed(origin_velocity),
                allowance: (parting.step - probe.step).dot(parting.normal).max(0.0) * rate,
            };
            contact.planes = partings.iter().map(plane).collect();
        }
    }
}

/// What the nodes share in one kick.
#[derive(Clone, Copy)]
struct Instant {
    /// Since the search: the time in s, and how far the observer has moved, in m.
    age: f32,
    fallen: Triple<f32>,
    /// Of the observer, in m/s.
    falling: Triple<f32>,
    /// One over the substep, and the rate at which a node that is too near goes back, in 1/s.
    rate: f32,
    recovery_rate: f32,
    /// What [`MOST_PUSH`] and [`MOST_GRIP`] come to in this kick, in m/s.
    most_push: f32,
    most_grip: f32,
    /// The share of the kick that belongs to this frame.
    counted: f32,
}

impl Contact {
    /// Returns the work of lifting it out, in J/kg, if it is touched.
    #[inline(always)]
    fn hold(&mut self, displacement: Quad, velocity: &mut Quad, now: Instant) -> Option<f32> {
        let (moved, (before, inverse_mass)) = (Triple::split(displacement).0 + now.fallen, Triple::split(*velocity));
        let (mut change, mut work) = (Triple::zero(()), None);
        for plane in self.planes.iter_mut().rev() {
            let gap = plane.gap + (moved - plane.velocity * now.age).dot(plane.normal);
            let least_speed =
                if gap > 0.0 { -gap * now.rate } else { (-gap * now.recovery_rate).min(TOP_RECOVERY_SPEED) };
            let relative = before + change + now.falling - plane.velocity;
            let speed = relative.dot(plane.normal);
            plane.allowance += now.most_push;
            let push = (least_speed - speed).min(plane.allowance);
            if push > 0.0 {
                // Coulomb's law: friction stops the sliding, if the push allows that much.
                let slide = relative - plane.normal * speed;
                let braking = (self.friction * push.min(now.most_grip) / slide.norm().max(f32::MIN_POSITIVE)).min(1.0);
                plane.allowance -= push;
                change = change + plane.normal * push - slide * braking;
                *work.get_or_insert(0.0) += push * least_speed.max(0.0);
            }
        }
        if work.is_some() {
            *velocity = (before + change).join(inverse_mass);
            self.given = self.given + change * now.counted;
        }
        work
    }
}

impl Constraint for SkinContacts {
    type Description = Vec<Clothing>;

    fn build(clothes: Vec<Clothing>, site: &Site) -> Self {
        Self(clothes.into_iter().map(|clothing| Garment::new(clothing, site)).collect())
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn cost(&self) -> usize {
        self.0.iter().map(|garment| 4 * garment.contacts.len()).sum()
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut super::Demands) {
        demands.at_least(SEARCH_RATE * usual.settings.seconds);
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, _: &StepContext, outcome: &mut Outcome) {
        for garment in &mut self.0 {
            outcome.driven |= garment.is_moving;
            garment.kicks_left = 0;
            for contact in &mut garment.contacts {
                (contact.depth, contact.given) = (0.0, Triple::zero(()));
                contact.planes.clear();
            }
        }
    }

    fn end_kick(&mut self, kick: &mut Kick) {
        let narrowed = |vector: Vector| Triple::<f32>::splat((), vector.cast());
        for garment in &mut self.0 {
            if garment.kicks_left == 0 && !kick.substep.closes() {
                garment.search(kick);
            }
            garment.kicks_left = garment.kicks_left.saturating_sub(1);
            let rate = kick.substep.duration.recip();
            let now = Instant {
                age: (kick.time - garment.searched_at) as f32,
                fallen: narrowed(kick.nodes.observer_displacement() - garment.fallen),
                falling: narrowed(kick.nodes.observer_velocity()),
                rate,
                recovery_rate: RECOVERY_RATE.min(rate),
                most_push: MOST_PUSH / garment.spacing * kick.substep.kick_time(),
                most_grip: MOST_GRIP * kick.substep.kick_time(),
                counted: kick.substep.counted,
            };
            let (Nodes { state, masses, .. }, count) = (&mut *kick.nodes, garment.contacts.len());
            let (displacements, masses) = (&state.displacement[..], &masses[..]);
            let all = (0.., runs_mut(&mut garment.contacts), runs_mut(&mut state.velocity[..count]));
            let hold_run = |(run, contacts, velocities): (usize, &mut [Contact], &mut [Quad])| {
                let mut total = None;
                for ((contact, velocity), node) in contacts.iter_mut().zip(velocities).zip(run * NODES_IN_A_RUN..) {
                    if !contact.planes.is_empty()
                        && let Some(work) = contact.hold(displacements[node], velocity, now)
                    {
                        *total.get_or_insert(0.0) += f64::from(work) * masses[node];
                    }
                }
                total
            };
            let add = |a: Option<f64>, b: Option<f64>| a.zip(b).map(|(a, b)| a + b).or(a).or(b);
            let work = kick.context.executor.reduce(all, None, hold_run, add);
            kick.outcome.held |= work.is_some();
            kick.outcome.work += work.unwrap_or(0.0);
        }
    }
}
