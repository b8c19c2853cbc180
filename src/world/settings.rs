//! What surrounds a running world, and how it is solved.

use std::sync::Arc;

use nalgebra::Vector3;

use super::arguments::{check, checked_vector};
use super::{Mould, World, build};
use crate::engine::{SharedTime, Vectors};
use crate::error::{Error, Result};
use crate::rig::{Air, Solver};

const MOST_THREADS: usize = 1024;

/// The threads that a world and its clones step on.
pub struct Pool {
    pub threads: Arc<rayon::ThreadPool>,
    pub shared_time: SharedTime,
}

impl World {
    /// In m/s².
    pub fn gravity(&self) -> Vector3<f64> {
        self.gravity
    }

    /// The mean, in m/s.
    pub fn wind(&self) -> Vector3<f64> {
        self.medium.wind
    }

    /// The height of the water's surface, in m, if there is any.
    pub fn water_level(&self) -> Option<f64> {
        self.medium.water.map(|water| water.level)
    }

    /// The solver's settings.
    pub fn solver(&self) -> Solver {
        self.solver
    }

    /// In m/s², from the next step on.
    pub fn set_gravity(&mut self, gravity: impl Into<Vector3<f64>>) -> Result<()> {
        let gravity = checked_vector("the gravity", gravity.into())?;
        if std::mem::replace(&mut self.gravity, gravity) != gravity {
            self.simulation.components.iter_mut().for_each(|component| component.disturb());
        }
        Ok(())
    }

    /// The mean, in m/s, from the next step on. A vacuum is filled with air.
    pub fn set_wind(&mut self, wind: impl Into<Vector3<f64>>) -> Result<()> {
        let wind = checked_vector("the wind", wind.into())?;
        if self.scene.setting.air.is_none() {
            let mut scene = (*self.scene).clone();
            scene.setting.air = Some(Air::default());
            self.adopt(scene, &[]);
        }
        if wind != self.medium.wind {
            self.simulation.components.iter_mut().for_each(|component| component.heed_wind());
        }
        self.medium = build::medium(&self.scene.setting, wind);
        Ok(())
    }

    /// Changes the solver's settings from the next step on.
    pub fn set_solver(&mut self, solver: Solver) -> Result<()> {
        check(solver.validate())?;
        if solver.rate != self.solver.rate {
            self.clock.epoch = (self.frame(), self.time());
        }
        if solver != self.solver {
            self.simulation.components.iter_mut().for_each(|component| component.wake());
        }
        self.solver = solver;
        Ok(())
    }

    /// Lets steps use up to this many threads, which the world starts for itself and shares with its clones. A new
    /// world uses only its caller's. The results are the same for any number.
    pub fn set_threads(&mut self, threads: usize) -> Result<()> {
        if !(1..=MOST_THREADS).contains(&threads) {
            return Err(Error::Argument(format!("`threads` must be from 1 to {MOST_THREADS}, but is {threads}")));
        }
        if threads == 1 {
            self.pool = None;
            return Ok(());
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::Argument(format!("cannot start {threads} threads: {error}")))?;
        // They start now, and not during a step.
        pool.broadcast(|_| ());
        self.set_thread_pool(pool.into());
        Ok(())
    }

    /// The most that a step uses.
    pub fn threads(&self) -> usize {
        self.pool.as_ref().map_or(1, |pool| pool.threads.current_num_threads())
    }

    /// Has steps run on a pool of the host's own, in place of [threads that it starts](Self::set_threads). The results are the same.
    /// Worlds that step at the same time on one pool may each wait for the other.
    ///
    /// ```
    /// let pool = std::sync::Arc::new(sinew::rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    /// let mut world = sinew::World::new(&sinew::Rig::model("drape")?)?;
    /// world.set_thread_pool(pool);
    /// world.step()?;
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn set_thread_pool(&mut self, pool: Arc<rayon::ThreadPool>) {
        self.pool =
            (pool.current_num_threads() > 1).then(|| Pool { threads: pool, shared_time: SharedTime::default() }.into());
    }

    /// How long steps have spent in loops that its threads share, for measuring what is left as serial.
    #[doc(hidden)]
    pub fn shared_time(&self) -> std::time::Duration {
        self.pool.as_ref().map(|pool| pool.shared_time.total()).unwrap_or_default()
    }

    /// Limits vector instructions to this many lanes, for measuring them; 1 is the scalar path.
    /// Returns the width now in use. The results are the same for any width.
    #[doc(hidden)]
    pub fn limit_vector_width(&mut self, lanes: usize) -> usize {
        let state = self.state();
        (self.vectors, self.mould) = (Vectors::detect(lanes), Mould::default().into());
        self.simulation = build::simulation(&self.scene, &self.plan, self.executor());
        self.recall(state).expect("both simulations are of the same scene");
        self.vectors.width()
    }
}
