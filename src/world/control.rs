//! Acting on a running world.

use std::sync::Arc;

use nalgebra::{Point3, Vector3};

use super::{NodeId, World, build};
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
        let (island, node) = self.island_of(node)?;
        island.move_pin(node, position.coords);
        Ok(())
    }

    /// Has a collider, by its index in the rig, travel by `offset` m during the next step.
    pub fn move_collider(&mut self, index: usize, offset: Vector3<f64>) -> Result<()> {
        check_finite("the offset", offset)?;
        let count = self.colliders.len();
        let missing = || Error::Argument(format!("there is no collider {index}: the rig has {count}"));
        self.colliders.get_mut(index).ok_or_else(missing)?.velocity += offset * self.solver.rate;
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
        self.islands.iter_mut().for_each(|island| island.grab(None));
    }

    /// Changes the solver's settings from the next step on.
    pub fn set_solver(&mut self, solver: Solver) -> Result<()> {
        solver.validate().map_err(|fault| Error::Argument(format!("`{}` {}", fault.place, fault.cause)))?;
        if solver.rate != self.solver.rate {
            self.epoch = (self.frame, self.time());
            self.colliders.iter_mut().for_each(|collider| collider.velocity *= solver.rate / self.solver.rate);
        }
        if solver != self.solver {
            self.islands.iter_mut().for_each(Island::wake);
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
    pub fn limit_vector_width(&mut self, lanes: usize) -> usize {
        self.vectors = Vectors::detect(lanes);
        let crew = self.crew(1);
        for (island, mut rebuilt) in self.islands.iter_mut().zip(build::islands(&self.scene, crew).1) {
            rebuilt.recall(island.memory(), crew).expect("both islands are of the same scene");
            *island = rebuilt;
        }
        self.vectors.width()
    }

    fn island_of(&mut self, node: NodeId) -> Result<(&mut Island, usize)> {
        let (island, node) = self.node(node)?.place();
        Ok((&mut self.islands[island], node))
    }
}

fn check_finite(what: &str, vector: Vector3<f64>) -> Result<()> {
    if vector.iter().all(|part| part.is_finite()) {
        return Ok(());
    }
    Err(Error::Argument(format!("{what} must be finite, but is [{}, {}, {}]", vector.x, vector.y, vector.z)))
}
