//! Acting on a running world.

use std::sync::Arc;

use nalgebra::{Isometry3, Point3, UnitQuaternion, Vector3};

use super::{ColliderId, Node, NodeId, World, build};
use crate::engine::{Island, Vectors};
use crate::error::{Error, Result};
use crate::rig::Solver;

const MOST_THREADS: usize = 1024;

impl World {
    /// Adds a force on a node, in N, for the length of the next step. Forces add up.
    pub fn add_force(&mut self, node: NodeId, force: Vector3<f64>) -> Result<()> {
        check_finite("the force", force)?;
        let (island, node) = self.island_of(node)?;
        island.add_force(node, force);
        Ok(())
    }

    /// Has a pinned node travel to `position`, in m, at a steady speed during the next step.
    pub fn move_pin(&mut self, node: NodeId, position: Point3<f64>) -> Result<()> {
        check_finite("the position", position.coords)?;
        if !self.node(node)?.is_pinned() {
            return Err(Error::Argument(format!("node `{}` is not pinned", self.node(node)?.path())));
        }
        self.check_pins_are_free(self.node(node)?)?;
        let (island, node) = self.island_of(node)?;
        island.move_pin(node, position.coords);
        Ok(())
    }

    /// Has a collider travel to `pose`, in m, at a steady speed and the short way round, during
    /// the next step. It then stays there.
    pub fn move_collider(&mut self, collider: ColliderId, mut pose: Isometry3<f64>) -> Result<()> {
        check_finite("the position", pose.translation.vector)?;
        let index = self.collider(collider)?.id().index();
        if self.scene.colliders[index].written.motion.is_some() {
            return Err(Error::Argument(format!("collider {index} follows its `motion`")));
        }
        pose.rotation = checked_rotation(pose.rotation)?;
        self.simulation.colliders[index].target = pose;
        Ok(())
    }

    /// Pulls a node toward `target`, in m, until [`World::release`] or another grab. The pull is
    /// at most about three times the weight of all that the node is linked to.
    pub fn grab(&mut self, node: NodeId, target: Point3<f64>) -> Result<()> {
        check_finite("the target", target.coords)?;
        self.node(node)?;
        self.release();
        let (island, node) = self.island_of(node)?;
        island.grab(Some((node, target.coords)));
        Ok(())
    }

    /// Ends a [`World::grab`].
    pub fn release(&mut self) {
        self.simulation.islands.iter_mut().for_each(|island| island.grab(None));
    }

    /// Changes the solver's settings from the next step on.
    pub fn set_solver(&mut self, solver: Solver) -> Result<()> {
        solver.validate().map_err(|fault| Error::Argument(format!("`{}` {}", fault.place, fault.cause)))?;
        if solver.rate != self.solver.rate {
            self.epoch = (self.frame, self.time());
        }
        if solver != self.solver {
            self.simulation.islands.iter_mut().for_each(|island| island.wake());
        }
        self.solver = solver;
        Ok(())
    }

    /// Lets steps use up to this many threads. A new world uses only its caller's. The results
    /// are the same for any number.
    pub fn set_threads(&mut self, threads: usize) -> Result<()> {
        if !(1..=MOST_THREADS).contains(&threads) {
            return Err(Error::Argument(format!("`threads` must be from 1 to {MOST_THREADS}, but is {threads}")));
        }
        let pool = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build()).transpose();
        self.pool =
            pool.map_err(|error| Error::Argument(format!("cannot start {threads} threads: {error}")))?.map(Arc::new);
        Ok(())
    }

    /// Limits vector instructions to this many lanes, for measuring them; 1 is the scalar path.
    /// Returns the width now in use. The results are the same for any width.
    #[doc(hidden)]
    pub fn limit_vector_width(&mut self, lanes: usize) -> usize {
        self.vectors = Vectors::detect(lanes);
        let state = self.state();
        self.simulation = build::simulation(&self.scene, self.crew(1)).1;
        self.recall(state).expect("both simulations are of the same scene");
        self.vectors.width()
    }

    /// Refuses a node of a body whose pins something else moves.
    pub(super) fn check_pins_are_free(&self, node: Node) -> Result<()> {
        let body = node.body().part();
        if body.settings.motion.is_some() || body.settings.worn.is_some() || body.is_kinematic() {
            return Err(Error::Argument(format!(
                "node `{}` follows its body's `motion`, wearer or poses",
                node.path()
            )));
        }
        Ok(())
    }

    fn island_of(&mut self, node: NodeId) -> Result<(&mut Island, usize)> {
        let (island, node) = self.node(node)?.place();
        Ok((&mut self.simulation.islands[island], node))
    }
}

pub fn check_finite(what: &str, vector: Vector3<f64>) -> Result<()> {
    if vector.iter().all(|part| part.is_finite()) {
        return Ok(());
    }
    Err(Error::Argument(format!("{what} must be finite, but is [{}, {}, {}]", vector.x, vector.y, vector.z)))
}

pub fn checked_rotation(mut rotation: UnitQuaternion<f64>) -> Result<UnitQuaternion<f64>> {
    if !(0.999..1.001).contains(&rotation.norm()) {
        return Err(Error::Argument(format!(
            "the rotation must be a unit quaternion, but is {}",
            rotation.quaternion()
        )));
    }
    // Only when it is needed, since a change in the last bit would count as turning.
    if (rotation.norm() - 1.0).abs() > 1e-12 {
        rotation.renormalize();
    }
    Ok(rotation)
}
