//! Steps every island, on as many threads as pay.

use rayon::prelude::*;

use super::{World, build};
use crate::engine::{Island, Shortfall, Surroundings, Vector};
use crate::error::{Error, Result};

/// Below this many substeps of a link or node, about 0.3 ms, waking threads costs what they save.
const WORK_WORTH_SHARING: usize = 150_000;

impl World {
    /// Advances by one frame, which is `1 / rate` seconds.
    ///
    /// # Errors
    /// [`Error::Diverged`], if no finite result was found. Every node is then where it was.
    pub fn step(&mut self) -> Result<()> {
        let settings = build::settings(self.solver);
        let pool = self.pool.as_deref().filter(|_| worth_sharing(&self.islands));
        let crew = self.crew(pool.map_or(1, rayon::ThreadPool::current_num_threads));
        let around = Surroundings {
            settings: &settings,
            gravity: self.scene.setting.gravity.into(),
            colliders: &self.colliders,
            crew,
        };

        let prepare = |island: &mut Island| island.prepare(&around);
        let sound = match pool {
            Some(pool) => pool.install(|| self.islands.par_iter_mut().map(prepare).reduce(|| true, |a, b| a & b)),
            None => self.islands.iter_mut().map(prepare).fold(true, |a, b| a & b),
        };
        if !sound {
            return Err(self.abandon_step());
        }
        let mut short = false;
        for island in &mut self.islands {
            island.commit(&around);
            short |= island.report.shortfall.is_some();
        }
        for collider in &mut self.colliders {
            collider.position += std::mem::replace(&mut collider.velocity, Vector::zeros()) * settings.seconds;
        }
        self.frame += 1;
        if short {
            (0..self.islands.len()).for_each(|island| self.warn_of_shortfall(island));
        }
        Ok(())
    }

    fn abandon_step(&mut self) -> Error {
        let lost = self.islands.iter().zip(&self.plan.members).find_map(|(island, members)| {
            let node = island.lost_node()?;
            members.iter().rfind(|&&body| self.plan.berths[body].first_node <= node)
        });
        let body = lost.map(|&body| self.scene.bodies[body].name.clone()).unwrap_or_default();
        let crew = self.crew(1);
        self.islands.iter_mut().for_each(|island| island.abandon(crew));
        Error::Diverged { body, frame: self.frame + 1 }
    }

    fn warn_of_shortfall(&mut self, index: usize) {
        let island = &self.islands[index];
        let Some(shortfall) = island.report.shortfall else { return };
        if std::mem::replace(&mut self.warned[index], true) {
            return;
        }
        let (group, error) = island.worst_group();
        let who = match self.plan.members[index].get(group) {
            Some(&body) => format!("body `{}`", self.scene.bodies[body].name),
            None => "the links between bodies".to_owned(),
        };
        let (key, advice) = match self.solver.substeps {
            Some(_) => ("substeps", "raise it, or leave it out to let the solver choose"),
            None => ("max_substeps", "raise it"),
        };
        let (percent, substeps) = (100.0 * error, island.report.substeps);
        let what = match shortfall {
            Shortfall::Stretched => {
                format!("stretched by {percent:.3}% at {substeps} `{key}`, which is past the tolerance; {advice}")
            }
            Shortfall::Softened => {
                format!("its springs are too stiff for {substeps} `{key}`, so they act softer than stated; {advice}")
            }
            Shortfall::Conflict => format!(
                "its links and limits cannot all be met, and stay {percent:.3}% out; look for lengths that do not fit between pins or with each other"
            ),
        };
        self.warnings.push(format!("{who}, frame {}: {what}", self.frame));
    }
}

fn worth_sharing(islands: &[Island]) -> bool {
    let (total, largest) = islands
        .iter()
        .map(Island::expected_work)
        .fold((0, 0), |(total, largest), work| (total + work, work.max(largest)));
    total - largest >= WORK_WORTH_SHARING / 2 || total >= WORK_WORTH_SHARING && islands.iter().any(Island::shares_work)
}
