//! The kick of a solid that is too stiff for its substeps, by the linearly implicit Euler method (Baraff and Witkin 1998).
//!
//! The forces are always the elements' own. The matrix `M + τ² K` only filters the accelerations that those give, so a solid at
//! rest has exactly its stiffness, and any `K` will do that is about as stiff as the true one in every direction. The one at rest
//! is factored once, and turned with the solid. Another is factored only while the solid is too bent for that.
//!
//! A drift is straight, so a solid that spins would swell until its stress, as the filter passes it, turned its nodes. A free one's
//! are turned outside the filter instead, and that has only the centrifugal force.

use nalgebra::Matrix3;

use super::effective_mass::Scales;
use super::lanes::Elements;
use super::matrix::Matrix;
use super::pressed::Pressed;
use super::stress::Response;
use super::support::{Model, Supports};
use super::ties::Ties;
use crate::engine::constraints::Kick;
use crate::engine::nodes::{Nodes, narrow, widen};
use crate::engine::rigid::{Point, RigidBody};
use crate::engine::simd::Quad;
use crate::engine::{Executor, Vector};

/// A solid that turns by less than this in a substep swells by next to nothing, in radians.
const SLIGHT_TURN: f64 = 1e-3;

#[derive(Clone)]
pub struct Filter {
    pub matrix: Matrix,
    supports: Supports,
    ties: Ties,
    pressed: Pressed,
    /// Of the free nodes, in kg.
    mass: f64,
    /// Of the last attempt that it acted in.
    linearisation: Linearisation,
    /// What it has had the pins bear in this attempt, in N·s.
    pub borne: Vector,
    /// Whether it is free, and began the present attempt with a turn that is not slight.
    spins: bool,
    /// Of the present kick: how the solid has turned since the shape that the matrix is of; and τ² over the kick's time and the viscosity.
    turn: Matrix3<f64>,
    strain_weight: f64,
    /// Working space, for each of the matrix's nodes, in m/s: its velocity before anything acts, that if all but the stress did, and
    /// the change from the first.
    unchanged: Vec<Vector>,
    unstressed: Vec<Vector>,
    changes: Vec<Vector>,
}

/// What the matrix is to be of, in one attempt.
#[derive(Clone, Copy, Default)]
pub struct Linearisation {
    /// τ², in s².
    pub squared_time: f64,
    /// The most that an element may have turned since it was factored, in radians.
    pub slack: f64,
    /// As in a [`Model`].
    pub give: f64,
}

impl Filter {
    pub fn new(matrix: Matrix, mass: f64, is_tied: &[bool]) -> Self {
        let zeros = vec![Vector::zeros(); matrix.nodes.len()];
        Self {
            supports: Supports::new(zeros.len()),
            ties: Ties::new(&matrix, is_tied),
            pressed: Pressed::new(zeros.len()),
            matrix,
            mass,
            linearisation: Linearisation::default(),
            borne: Vector::zeros(),
            spins: false,
            turn: Matrix3::identity(),
            strain_weight: 0.0,
            unchanged: zeros.clone(),
            unstressed: zeros.clone(),
            changes: zeros,
        }
    }

    /// Starts an attempt at a frame of `seconds`. It has no `linearisation` unless it is to act in that.
    pub fn prepare(&mut self, linearisation: Option<Linearisation>, seconds: f64) {
        self.borne = Vector::zeros();
        self.pressed.prepare(seconds);
        match linearisation {
            Some(linearisation) => {
                self.linearisation = linearisation;
                self.supports.prepare();
            }
            None => self.supports.forget(),
        }
    }

    /// `earlier` has the velocities from before any force acted in this kick, and is spoilt if that closes the frame.
    pub fn kick(&mut self, elements: &mut Elements, kick: &mut Kick, earlier: &mut [Quad], response: Response) {
        let (substep, executor) = (kick.substep, kick.context.executor);
        self.turn = self.linearise(elements, executor);
        self.strain_weight =
            self.linearisation.squared_time / f64::from(substep.kick_time() * response.shear_viscosity);
        self.turn_velocities(elements, kick, earlier);
        let Self { matrix, supports, unchanged, unstressed, changes, .. } = self;
        supports.find(kick, |node| matrix.index_of(node));
        for (unstressed, node) in unstressed.iter_mut().zip(matrix.free_nodes()) {
            *unstressed = kick.nodes.state.velocity_of(node);
        }
        elements.push(&mut kick.nodes.state, earlier, response, [substep.kick_time(), 0.0], executor);

        // The matrix holds the pins still, so the changes are as the pins see them.
        let fall = kick.nodes.observer.gravity * f64::from(substep.kick_time());
        for ((unchanged, change), node) in unchanged.iter_mut().zip(&mut *changes).zip(matrix.free_nodes()) {
            *unchanged += widen(earlier[node]) - fall;
            *change = kick.nodes.state.velocity_of(node) - *unchanged;
        }
        for (index, impulse) in supports.impulses() {
            let gain = impulse / kick.nodes.masses[matrix.nodes[index] as usize];
            changes[index] += gain;
            unstressed[index] += gain;
        }
        let is_last = self.ties.is_empty() && !self.expects_pushes(kick);
        self.apply_changes(elements, kick, earlier, is_last);

        if substep.opens() {
            let (matrix, mode) = (&mut self.matrix, &mut self.changes);
            self.ties.weigh(Scales { matrix, masses: &kick.nodes.masses, mode, vectors: executor.vectors });
        }
        self.ties.hold(kick.nodes);
    }

    /// Follows that, once links have been projected.
    pub fn take_pulls(&mut self, elements: &Elements, kick: &mut Kick, earlier: &mut [Quad]) {
        if !self.ties.is_empty() {
            self.ties.release(kick.nodes, &mut self.changes);
            let is_last = !self.expects_pushes(kick);
            self.apply_later_changes(elements, kick, earlier, is_last);
        }
        if self.expects_pushes(kick) {
            let (Nodes { masses, bearings, .. }, vectors) = (&mut *kick.nodes, kick.context.executor.vectors);
            self.pressed.hold(bearings, Scales { matrix: &mut self.matrix, masses, mode: &mut self.changes, vectors });
        }
    }

    /// Follows that, once contacts have been solved. Returns the deepest dent that they will make in the drift, in m.
    pub fn take_pushes(&mut self, elements: &Elements, kick: &mut Kick, earlier: &mut [Quad]) -> f64 {
        let was_expected = self.expects_pushes(kick);
        let denting_speed = self.pressed.release(kick.nodes, self.matrix.free_nodes(), &mut self.changes);
        if was_expected {
            self.apply_later_changes(elements, kick, earlier, true);
        }
        denting_speed * f64::from(kick.substep.duration)
    }

    /// Comes last.
    pub fn end_kick(&mut self, elements: &mut Elements, kick: &mut Kick, earlier: &[Quad], response: Response) {
        self.supports.credit(kick);
        if kick.substep.closes() {
            let times = [0.0, kick.context.settings.seconds as f32];
            elements.push(&mut kick.nodes.state, earlier, response, times, kick.context.executor);
        }
    }

    pub fn commit(&mut self) {
        self.supports.commit();
        self.pressed.commit();
    }

    /// What it carries from frame to frame.
    pub fn warm_start(&self) -> impl Iterator<Item = f32> {
        self.supports.forces.as_flattened().iter().chain(&self.pressed.time_left).copied()
    }

    pub fn warm_start_mut(&mut self) -> impl Iterator<Item = &mut f32> {
        self.supports.forces.as_flattened_mut().iter_mut().chain(&mut self.pressed.time_left)
    }

    /// Turns the `earlier` velocities with the solid until the instant of the kick, and starts `unchanged` with their turn from then
    /// until the middle of the drift.
    fn turn_velocities(&mut self, elements: &Elements, Kick { nodes, substep, .. }: &Kick, earlier: &mut [Quad]) {
        let (h, age) = (f64::from(substep.duration), f64::from(substep.velocity_age()));
        if substep.opens() {
            self.spins = !elements.has_pins() && nodes.spin_of(self.matrix.free_nodes()).norm() * h > SLIGHT_TURN;
        }
        if !self.spins {
            return self.unchanged.fill(Vector::zeros());
        }
        let point =
            |node| Point { mass: nodes.masses[node], position: nodes.position(node), velocity: widen(earlier[node]) };
        let RigidBody { center, spin, .. } = RigidBody::of(self.matrix.free_nodes().map(point));
        for (unchanged, node) in self.unchanged.iter_mut().zip(self.matrix.free_nodes()) {
            let centripetal = spin.cross(&spin.cross(&(nodes.position(node) - center)));
            earlier[node] = narrow(widen(earlier[node]) + centripetal * age, earlier[node][3]);
            *unchanged = centripetal * (0.5 * h);
        }
    }

    fn expects_pushes(&self, kick: &Kick) -> bool {
        kick.method.has_contact && !self.pressed.is_empty()
    }

    /// Those that come after the stress has acted, and that the nodes have not been given.
    fn apply_later_changes(&mut self, elements: &Elements, kick: &mut Kick, earlier: &mut [Quad], is_last: bool) {
        for (index, node) in self.matrix.free_nodes().enumerate() {
            self.unchanged[index] = kick.nodes.state.velocity_of(node);
            self.unstressed[index] = self.unchanged[index] + self.changes[index];
        }
        self.apply_changes(elements, kick, earlier, is_last);
    }

    /// Filters the changes, has the supports bear what they must of them, and gives the nodes the result. `is_last` says whether no
    /// more are to come in this kick.
    fn apply_changes(&mut self, elements: &Elements, kick: &mut Kick, earlier: &mut [Quad], is_last: bool) {
        let Self { matrix, supports, unchanged, unstressed, changes, turn, .. } = self;
        let (substep, vectors, nodes) = (kick.substep, kick.context.executor.vectors, &mut *kick.nodes);
        matrix.filter(changes, *turn, vectors);
        let mut model = Model { body: None, mass: self.mass, give: self.linearisation.give };
        if !elements.has_pins() {
            // The matrix is of a slightly other shape, and the stress is rounded, so together they push and turn it a little.
            let gain = RigidBody::of(matrix.free_nodes().enumerate().map(|(index, node)| Point {
                mass: nodes.masses[node],
                position: nodes.position(node),
                velocity: unchanged[index] + changes[index] - unstressed[index],
            }));
            for (change, node) in changes.iter_mut().zip(matrix.free_nodes()) {
                *change -= gain.velocity_at(nodes.position(node));
            }
            model.body = Some(gain.at_rest());
        }
        let supported_before = supports.total_impulse();
        // The supports start out bearing the last kick's loads. Were they eased before those came again, the solid would creep.
        if is_last || supports.is_any_landing(changes, unchanged) {
            let filter = |own: &mut [Vector]| matrix.filter(own, *turn, vectors);
            supports.solve(changes, unchanged, filter, model, substep.duration.into());
        }

        let mut borne = supports.total_impulse() - supported_before;
        for (index, node) in matrix.free_nodes().enumerate() {
            let velocity = unchanged[index] + changes[index];
            nodes.state.set_velocity(node, velocity);
            borne -= (velocity - unstressed[index]) * nodes.masses[node];
        }
        self.borne += borne * f64::from(substep.counted);

        if substep.closes() {
            // The stress that truly acted is that of the strain with the filter's part in it.
            for (node, change) in matrix.free_nodes().zip(&*changes) {
                earlier[node] = narrow(widen(earlier[node]) + change * self.strain_weight, earlier[node][3]);
            }
        }
    }

    /// Makes sure of a factor that is of about how the elements lie. Returns how the solid has turned since the shape that it is of.
    fn linearise(&mut self, elements: &mut Elements, executor: Executor) -> Matrix3<f64> {
        let Linearisation { squared_time, slack, .. } = self.linearisation;
        if let Some(turn) = elements.align(slack, executor) {
            if elements.is_linearised_at_rest() {
                self.matrix.factor_at_rest(elements, squared_time, executor.vectors);
            }
            return turn;
        }
        elements.linearise_here();
        self.matrix.factor_deformed(elements, squared_time, executor.vectors);
        elements.align(f64::INFINITY, executor).unwrap_or(Matrix3::identity())
    }
}
