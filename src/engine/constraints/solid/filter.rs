//! The kick of a solid that is too stiff for its substeps, by the linearly implicit Euler method (Baraff and Witkin 1998).
//!
//! The forces are always the elements' own. The matrix `M + τ² K` only filters the accelerations that those give, so a solid at
//! rest has exactly its stiffness, and any `K` will do that is about as stiff as the true one in every direction. The one at rest
//! is factored once, and turned with the solid. Another is factored only while the solid is too bent for that.

use nalgebra::Matrix3;

use super::lanes::Elements;
use super::matrix::Matrix;
use super::stress::Response;
use super::support::Supports;
use crate::engine::constraints::Kick;
use crate::engine::nodes::{narrow, widen};
use crate::engine::rigid::{Point, RigidBody};
use crate::engine::simd::Quad;
use crate::engine::{Executor, Vector};

#[derive(Clone)]
pub struct Filter {
    pub matrix: Matrix,
    pub supports: Supports,
    /// Of the free nodes, in kg.
    mass: f64,
    /// What it has had the pins bear in this attempt, in N·s.
    pub borne: Vector,
    /// Working space, for each of the matrix's nodes, in m/s: its velocity before the stress acts, and the change in the kick.
    unstressed: Vec<Quad>,
    changes: Vec<Vector>,
}

/// What the matrix is to be of, in one attempt.
#[derive(Clone, Copy)]
pub struct Linearisation {
    /// τ², in s².
    pub squared_time: f64,
    /// The most that an element may have turned since it was factored, in radians.
    pub slack: f64,
}

impl Filter {
    pub fn new(matrix: Matrix, mass: f64) -> Self {
        let count = matrix.nodes.len();
        Self {
            matrix,
            supports: Supports::new(count),
            mass,
            borne: Vector::zeros(),
            unstressed: vec![Quad::default(); count],
            changes: vec![Vector::zeros(); count],
        }
    }

    /// `earlier` has the velocities from before any force acted in this kick, and is spoilt if that closes the frame.
    pub fn kick(
        &mut self,
        elements: &mut Elements,
        kick: &mut Kick,
        earlier: &mut [Quad],
        response: Response,
        linearisation: Linearisation,
    ) {
        let (substep, executor) = (kick.substep, kick.context.executor);
        let turn = self.linearise(elements, linearisation, executor);
        let Self { matrix, supports, unstressed, changes, .. } = self;
        supports.find(kick, |node| matrix.index_of(node));
        for (unstressed, &node) in unstressed.iter_mut().zip(&matrix.nodes) {
            *unstressed = kick.nodes.state.velocity[node as usize];
        }
        elements.push(&mut kick.nodes.state, earlier, response, [substep.kick_time(), 0.0], executor);

        // The matrix holds the pins still, so the changes are as the pins see them.
        let fall = kick.nodes.observer.gravity * f64::from(substep.kick_time());
        let unchanged = |node: usize| widen(earlier[node]) - fall;
        for (change, node) in changes.iter_mut().zip(matrix.free_nodes()) {
            *change = kick.nodes.state.velocity_of(node) - unchanged(node);
        }
        for (index, impulse) in supports.impulses() {
            let inverse_mass = unstressed[index][3];
            changes[index] += impulse * f64::from(inverse_mass);
            unstressed[index] = narrow(widen(unstressed[index]) + impulse * f64::from(inverse_mass), inverse_mass);
        }
        matrix.filter(changes, turn, executor.vectors);
        if !elements.has_pins() {
            // The matrix is of a slightly other shape, and the stress is rounded, so together they push and turn it a little.
            let gain = RigidBody::of(matrix.free_nodes().zip(&*changes).zip(&*unstressed).map(
                |((node, change), &unstressed)| Point {
                    mass: kick.nodes.masses[node],
                    position: kick.nodes.position(node),
                    velocity: unchanged(node) + change - widen(unstressed),
                },
            ));
            changes
                .iter_mut()
                .zip(matrix.free_nodes())
                .for_each(|(change, node)| *change -= gain.velocity_at(kick.nodes.position(node)));
        }
        let mut borne: Vector = supports.impulses().map(|(_, impulse)| -impulse).sum();
        supports.solve(
            changes,
            unchanged,
            |own| matrix.filter(own, turn, executor.vectors),
            self.mass,
            substep.duration.into(),
        );
        supports.credit(kick);
        borne += supports.impulses().map(|(_, impulse)| impulse).sum::<Vector>();

        for ((node, change), &unstressed) in matrix.free_nodes().zip(&*changes).zip(&*unstressed) {
            let velocity = unchanged(node) + change;
            kick.nodes.state.set_velocity(node, velocity);
            borne -= (velocity - widen(unstressed)) * kick.nodes.masses[node];
        }
        self.borne += borne * f64::from(substep.counted);

        if substep.closes() {
            // The stress that truly acted is that of the strain with the filter's part in it.
            let weight = linearisation.squared_time / f64::from(substep.kick_time() * response.shear_viscosity);
            for (node, change) in matrix.free_nodes().zip(&*changes) {
                earlier[node] = narrow(widen(earlier[node]) + change * weight, earlier[node][3]);
            }
            elements.push(
                &mut kick.nodes.state,
                earlier,
                response,
                [0.0, kick.context.settings.seconds as f32],
                executor,
            );
        }
    }

    /// Makes sure of a factor that is of about how the elements lie. Returns how the solid has turned since the shape that it is of.
    fn linearise(
        &mut self,
        elements: &mut Elements,
        Linearisation { squared_time, slack }: Linearisation,
        executor: Executor,
    ) -> Matrix3<f64> {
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
