//! What acts on a component from outside: pins, applied forces, a grab and drag.

use crate::engine::{SolverState, Substep, Vector};

/// A grabbed node closes this share of the distance to its target in a frame.
const GRAB_CLOSING: f64 = 0.3;

/// A grab can give its whole component this acceleration, in m/s². A limit keeps a careless drag
/// from demanding what the links cannot do.
const GRAB_STRENGTH: f64 = 30.0;

#[derive(Clone, Copy, Debug)]
pub struct Pin {
    pub node: u32,
    /// Where it will be at the end of the coming frame, in m.
    pub target: Vector,
}

/// Pulls one node toward a point, as a hand would.
#[derive(Clone, Copy, Debug)]
pub struct Grab {
    pub node: u32,
    /// In m.
    pub target: Vector,
}

impl Grab {
    /// A light node lags its hand by the load over its mass, times the substep squared. `burden` is
    /// the component's mass over the node's.
    pub fn substeps(burden: f64) -> f64 {
        (0.5 * burden.sqrt()).clamp(16.0, 64.0)
    }

    /// Where the hand is, `progress` of the way through a frame that the node began at `start`.
    pub fn hand(&self, start: Vector, progress: f64) -> Vector {
        start + (self.target - start) * (GRAB_CLOSING * progress)
    }

    /// `gap` leads from the node to the hand, in m, `velocity` is the node's in the world, and
    /// the component's mass is in kg. Returns the work done, in J.
    pub fn pull(
        &self,
        state: &mut SolverState,
        gap: Vector,
        velocity: Vector,
        component_mass: f64,
        substep: Substep,
    ) -> f64 {
        let inverse_mass = state.inverse_mass_of(self.node as usize);
        if inverse_mass == 0.0 {
            return 0.0;
        }
        let wanted = gap * f64::from(substep.kick / substep.duration);
        let most = GRAB_STRENGTH * component_mass * f64::from(substep.kick_time());
        let impulse = ((wanted - velocity) / inverse_mass).cap_magnitude(most);
        state.push(self.node as usize, impulse);
        impulse.dot(&(velocity + impulse * (0.5 * inverse_mass))).max(0.0)
    }
}

/// Linear drag by the trapezium rule, in two halves around the other forces, so that it is of
/// second order and takes no share of a static load.
#[derive(Clone, Default)]
pub struct Drag {
    /// Of each node, in 1/s; empty if there is none.
    pub rates: Vec<f32>,
}

impl Drag {
    /// The fewest substeps in a frame of `seconds` that follow the decay closely.
    pub fn substeps_to_show(&self, seconds: f64) -> f64 {
        4.0 * seconds * f64::from(self.rates.iter().copied().fold(0.0, f32::max))
    }

    /// `observer` is the velocity that the nodes' are relative to.
    pub fn before_kick(&self, state: &mut SolverState, observer: Vector, substep: Substep) {
        self.slow(state, observer, |rate| (0.5 * rate * substep.duration).min(1.0));
    }

    pub fn after_kick(&self, state: &mut SolverState, observer: Vector, substep: Substep) {
        if !substep.opens() {
            self.slow(state, observer, |rate| rate * substep.duration / (2.0 + rate * substep.duration));
        }
    }

    fn slow(&self, state: &mut SolverState, observer: Vector, loss: impl Fn(f32) -> f32) {
        let [observer] = observer.cast::<f32>().data.0;
        for (velocity, &rate) in state.velocity.iter_mut().zip(&self.rates) {
            let loss = loss(rate);
            for (part, observer) in velocity.iter_mut().zip(observer) {
                *part -= (*part + observer) * loss;
            }
        }
    }
}
