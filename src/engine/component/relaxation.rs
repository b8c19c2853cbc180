//! Moves nodes to meet their rigid links, limits and colliders, without giving them speed.

use super::{Component, System};
use crate::engine::collision::ColliderTree;
use crate::engine::constraints::failure::BREAKABLE_TOLERANCE;
use crate::engine::nodes::FreeFall;
use crate::engine::{Executor, Medium, Method, Round, Settings, StepContext, Substep, Sweep, Vector};

/// Rounds of projection that are spent on a start that breaks its constraints.
pub const RELAXATION_ROUNDS: usize = 200;

/// A torn sheet's strain is measured after each this many rounds of shrinking back.
const SHRINKING_ROUNDS: usize = 8;

/// Strain, overshoot in radians, or depth in m, that is not worth relaxing.
const RELAXED: f32 = 1e-5;

/// Newton's step can run away from a taut strand that is far from its length. It is then taken again with more damping, as in the
/// method of Levenberg and Marquardt.
const REGULARISATIONS: [f32; 3] = [0.01, 0.3, 10.0];

/// Links have run away if the worst is strained by more than it was, and by more than this. A collider may rightly strain them by less.
const RUNAWAY_STRAIN: f64 = 1.0;

impl System {
    /// In so many rounds. It must have been measured, and is left so. Links that contradict each other may run away however they are
    /// damped, and are then left to the step, which reports them.
    pub fn relax(&mut self, rounds: usize, context: &StepContext) {
        let most_strain = self.constraints.links.peak_strain.max(RUNAWAY_STRAIN);
        for regularisation in REGULARISATIONS {
            if !self.project_in_place(rounds, regularisation, context) {
                return self.measure(context.executor);
            }
            let nodes = &mut self.nodes;
            for node in 0..nodes.count {
                nodes.next.positions[node] = nodes.now.positions[node] + nodes.state.displacement_of(node);
            }
            let is_finite = nodes.next.positions.iter().sum::<Vector>().sum().is_finite();
            std::mem::swap(&mut nodes.now.positions, &mut nodes.next.positions);
            self.measure(context.executor);
            if is_finite && self.constraints.links.peak_strain <= most_strain {
                return;
            }
            std::mem::swap(&mut self.nodes.now.positions, &mut self.nodes.next.positions);
            self.measure(context.executor);
        }
    }

    /// Leaves the result in the nodes' displacements. Returns false if there was no need.
    fn project_in_place(&mut self, rounds: usize, regularisation: f32, context: &StepContext) -> bool {
        let method = Method { sweep: Sweep::Symmetric, lead: 1.0, regularisation, ..Method::default() };
        // Any duration would do; in one this short, no collider moves.
        let substep = Substep::lone(1e-6);
        self.start(method, FreeFall::default(), substep.duration.into(), context);
        self.open_accounts(context);
        self.nearby.place_obstacles((substep, substep.duration.into()), &self.nodes.observer, context);
        for round in 0..rounds {
            self.nodes.state.velocity.iter_mut().for_each(|velocity| velocity[..3].fill(0.0));
            self.nodes.keep_velocities(context.executor);
            self.errors.fill(0.0);
            let (constraints, kick) = &mut self.parts_for_kick(substep, 0.0, context);
            constraints.each_mut(|kind| kind.project(kick, Round::Relaxing));
            let depth = self.drift(substep, 0.0, context);
            self.constraints.joints.add_errors(&mut self.errors, 0.0);
            let error = self.errors.iter().copied().fold(self.constraints.links.peak_strain, f64::max);
            if round == 0 && depth.max(error as f32) < RELAXED {
                return false;
            }
        }
        true
    }
}

impl Component {
    /// For one that was built anew with links whole that had broken and stretched. Pulled in by their error, its scraps would be shot
    /// away, so they are moved back and given no speed.
    pub fn shrink_back(&mut self, settings: &Settings, executor: Executor) {
        let (medium, collider_tree, impulses) = (&Medium::default(), &ColliderTree::default(), self.impulses());
        let context = StepContext {
            settings,
            gravity: Vector::zeros(),
            medium,
            time: 0.0,
            colliders: &[],
            collider_tree,
            executor,
        };
        for _ in 0..RELAXATION_ROUNDS / SHRINKING_ROUNDS {
            self.system.relax(SHRINKING_ROUNDS, &context);
            if self.system.constraints.links.peak_strain < BREAKABLE_TOLERANCE {
                break;
            }
        }
        // What moved them was no force.
        self.system.constraints.links.restore_impulses(|link| impulses[link]);
        self.system.note_move();
    }
}
