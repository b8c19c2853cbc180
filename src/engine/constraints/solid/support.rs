//! What the solid colliders bear of a filtered solid.
//!
//! A collider that stopped only a node would dent the solid until that node's mass could hold the rest back. So its impulses go
//! through the filter. They start from those of the last substep, which in a solid at rest are right already.
//!
//! Each step that improves them is solved on a [model](Model) that is cheap to push. The filter then gives its true effect, and the
//! ratio of the two curvatures how much of it to take. Without the model, a stiff solid's rocking converges too slowly for it ever to rest.

use crate::engine::Vector;
use crate::engine::blow::{self, Blow, SETTLED};
use crate::engine::collision::Hit;
use crate::engine::constraints::Kick;
use crate::engine::rigid::RigidBody;

/// Nodes this near to a collider may bear on it, in m.
pub const MARGIN: f32 = 2e-4;

/// The closing kick looks past the end of the frame, so it has only those that are this near already, in m.
const CLOSING_MARGIN: f64 = 2e-5;

/// There are up to this many steps in a substep, until the speeds have [`SETTLED`].
const MOST_STEPS: usize = 8;

/// The model's impulses are swept over up to this many times in each.
const MOST_SWEEPS: usize = 4;

/// The model's nodes give way by at least this share of what it does as a whole. That spreads a load over more feet than it needs.
const LEAST_GIVE: f64 = 0.05;

/// Within the margin, a node may close this share of its gap in a substep. All of it would set unconverged impulses swinging.
const BAUMGARTE: f64 = 0.2;

/// A node that nears a collider faster than this is landing on it, in m/s.
const LANDING_SPEED: f64 = 0.1;

#[derive(Clone)]
pub struct Supports {
    /// On each of the filter's nodes, in N: at the end of the last frame, and at the last kick.
    pub forces: Vec<[f32; 3]>,
    next_forces: Vec<[f32; 3]>,
    /// Of this kick.
    rows: Vec<Row>,
    blows: Vec<Blow>,
    /// Of each of the filter's nodes, in m/s.
    response: Vec<Vector>,
}

/// A rigid body whose nodes each give way a little by themselves.
#[derive(Clone, Copy)]
pub struct Model {
    /// At rest; `None` if pins hold it.
    pub body: Option<RigidBody>,
    /// Of the filter's nodes, in kg.
    pub mass: f64,
    /// About the share of a load that its slowest vibration passes through the filter.
    pub give: f64,
}

#[derive(Clone, Copy)]
struct Row {
    hit: Hit,
    /// The node's place among the filter's, its position in m, and its mass in kg.
    index: usize,
    position: Vector,
    mass: f64,
    /// In N·s: so far, and the step that is being tried.
    impulse: Vector,
    step: Vector,
}

impl Row {
    /// The nearest impulse that only pushes, and is within Coulomb's law.
    fn admissible(&self, impulse: Vector) -> Vector {
        let along = impulse.dot(&self.hit.normal);
        let push = along.max(0.0);
        self.hit.normal * push + (impulse - self.hit.normal * along).cap_magnitude(self.hit.friction * push)
    }

    /// For a drift of `duration` seconds, if the node is to have this `velocity` so far and gives way by `compliance`, in 1/kg.
    fn blow(&self, velocity: Vector, compliance: f64, is_free: bool, duration: f64) -> Blow {
        let gap = self.hit.gap;
        let closing = gap.max(0.0) - (1.0 - BAUMGARTE) * gap.clamp(0.0, MARGIN.into());
        let still = Blow::of(&self.hit, self.position, 0);
        let moving = Blow { bodies: [is_free.then_some(0), None], offset: still.offset + velocity, ..still };
        moving.resumed(self.impulse, compliance).aimed(-closing / duration)
    }
}

impl Supports {
    /// For a filter of this many nodes.
    pub fn new(count: usize) -> Self {
        let forces = vec![[0.0; 3]; count];
        Self {
            next_forces: forces.clone(),
            forces,
            rows: Vec::with_capacity(count),
            blows: Vec::with_capacity(count),
            response: vec![Vector::zeros(); count],
        }
    }

    pub fn prepare(&mut self) {
        self.next_forces.copy_from_slice(&self.forces);
    }

    pub fn commit(&mut self) {
        self.forces.copy_from_slice(&self.next_forces);
    }

    /// In a kick that is not filtered.
    pub fn forget(&mut self) {
        self.next_forces.fill([0.0; 3]);
    }

    /// Before the solid's stress acts. `index_of` gives a node's place among the filter's.
    pub fn find(&mut self, kick: &Kick, index_of: impl Fn(usize) -> Option<usize>) {
        let hits = kick.nearby.hits(&kick.nodes.state, kick.substep, MARGIN, kick.context.executor.vectors);
        self.rows.clear();
        for hit in hits.filter(|hit| !kick.substep.closes() || hit.gap < CLOSING_MARGIN) {
            let Some(index) = index_of(hit.node) else { continue };
            let (position, mass) = (kick.nodes.position(hit.node), kick.nodes.masses[hit.node]);
            let mut row = Row { hit, index, position, mass, impulse: Vector::zeros(), step: Vector::zeros() };
            let force = Vector::from(self.next_forces[index].map(f64::from));
            row.impulse = row.admissible(force * f64::from(kick.substep.kick_time()));
            // What is left of it may be another collider's.
            self.next_forces[index] = (force - row.impulse / f64::from(kick.substep.kick_time())).cast().into();
            self.rows.push(row);
        }
    }

    /// Each node that has one, by its place among the filter's, with its impulse so far in N·s.
    pub fn impulses(&self) -> impl Iterator<Item = (usize, Vector)> {
        self.rows.iter().map(|row| (row.index, row.impulse))
    }

    /// The sum of those.
    pub fn total_impulse(&self) -> Vector {
        self.rows.iter().map(|row| row.impulse).sum()
    }

    /// Whether any node is landing, if each is to drift at `unchanged` plus its change.
    pub fn is_any_landing(&self, changes: &[Vector], unchanged: &[Vector]) -> bool {
        self.rows.iter().any(|Row { hit, index, .. }| {
            (hit.surface_velocity - unchanged[*index] - changes[*index]).dot(&hit.normal) > LANDING_SPEED
        })
    }

    /// Improves the impulses. A node is to drift at `unchanged` plus its filtered change, which is kept up to date.
    pub fn solve(
        &mut self,
        changes: &mut [Vector],
        unchanged: &[Vector],
        mut filter: impl FnMut(&mut [Vector]),
        model: Model,
        duration: f64,
    ) {
        // With a give of 1, the nodes alone would be stopped by the impulse that stops a rigid body.
        let give = if model.body.is_some() { model.give.max(LEAST_GIVE) } else { 1.0 };
        let mut mass_ratio = model.mass / (give * self.rows.iter().map(|row| row.mass).sum::<f64>());
        for _ in 0..MOST_STEPS {
            let (mut body, compliance) = (model.body, |row: &Row| (mass_ratio * row.mass).recip());
            let blow = |row: &Row| {
                row.blow(unchanged[row.index] + changes[row.index], compliance(row), body.is_some(), duration)
            };
            self.blows.clear();
            self.blows.extend(self.rows.iter().map(blow));
            blow::sweep(&mut self.blows, body.as_mut_slice(), MOST_SWEEPS);

            let (mut expected_curvature, mut largest) = (0.0, 0.0_f64);
            for (row, blow) in self.rows.iter_mut().zip(&self.blows) {
                row.step = blow.impulse().unwrap_or_default() - row.impulse;
                let rigidly = body.map_or(Vector::zeros(), |body| body.velocity_at(row.position));
                let expected = rigidly + row.step * compliance(row);
                expected_curvature += row.step.dot(&expected);
                largest = largest.max(expected.norm());
            }
            if largest < SETTLED {
                return;
            }
            self.response.fill(Vector::zeros());
            self.rows.iter().for_each(|row| self.response[row.index] += row.step / row.mass);
            filter(&mut self.response);
            let curvature: f64 = self.rows.iter().map(|row| row.step.dot(&self.response[row.index])).sum();
            let best = expected_curvature / curvature.max(f64::MIN_POSITIVE);
            // A longer step would leave the admissible impulses, so it is the next that is made longer.
            let share = best.min(1.0);
            self.rows.iter_mut().for_each(|row| row.impulse += row.step * share);
            changes.iter_mut().zip(&self.response).for_each(|(change, response)| *change += response * share);
            mass_ratio *= (2.0 * best).min(4.0);
        }
    }

    /// Ends the kick, and counts the impulses as the colliders'.
    pub fn credit(&mut self, kick: &mut Kick) {
        self.forget();
        for row in self.rows.iter().filter(|row| row.impulse != Vector::zeros()) {
            let force = Vector::from(self.next_forces[row.index].map(f64::from))
                + row.impulse / f64::from(kick.substep.kick_time());
            self.next_forces[row.index] = force.cast().into();
            kick.credit(&row.hit, row.impulse);
        }
    }
}
