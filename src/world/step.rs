//! Takes a frame, and says what fell short in it.

use super::{World, build};
use crate::engine::Shortfall;
use crate::error::{Error, Result};

impl World {
    /// Advances by one frame, which is `1 / rate` seconds.
    ///
    /// # Errors
    /// [`Error::Diverged`], if no finite result was found. Every node is then where it was.
    pub fn step(&mut self) -> Result<()> {
        self.follow_keyframes(self.time_of(self.frame + 1));
        self.work_muscles();
        self.work_machinery();
        self.follow_wearers();
        let (settings, gravity) = (build::settings(self.solver), self.scene.setting.gravity.into());
        let pool = self.pool.as_deref().filter(|_| self.simulation.is_worth_sharing());
        let crew = self.crew(pool.map_or(1, rayon::ThreadPool::current_num_threads));
        let time = self.time();
        let mut step = || self.simulation.step(&settings, (gravity, &self.plan.medium, time), crew);
        let stepped = match pool {
            Some(pool) => pool.install(step),
            None => step(),
        };
        let lost =
            |body: u32| Error::Diverged { body: self.scene.bodies[body as usize].name.clone(), frame: self.frame + 1 };
        stepped.map_err(lost)?;
        self.frame += 1;
        (0..self.warned.len()).for_each(|island| self.warn_of_shortfall(island));
        self.take_damage(time);
        self.spray([time, self.time()]);
        Ok(())
    }

    fn warn_of_shortfall(&mut self, index: usize) {
        let island = &self.simulation.islands[index];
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
            Some(_) => ("substeps", "raise `substeps`, or leave it out to let the solver choose"),
            None => ("max_substeps", "raise `max_substeps`"),
        };
        let percent = if error < 1e-5 { format!("{:.1e}", 100.0 * error) } else { format!("{:.3}", 100.0 * error) };
        let substeps = island.report.substeps;
        let what = match shortfall {
            Shortfall::Stretched => {
                format!("stretched by {percent}% at {substeps} `{key}`, which is past the tolerance; {advice}")
            }
            Shortfall::Softened => {
                format!("its springs are too stiff for {substeps} `{key}`, so they act softer than stated; {advice}")
            }
            Shortfall::Conflict => format!(
                "its links and limits cannot all be met, and stay {percent}% out; look for lengths that do not fit between pins or with each other"
            ),
        };
        self.warnings.push(format!("{who}, frame {}: {what}", self.frame));
    }
}
