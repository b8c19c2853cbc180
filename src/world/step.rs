//! Takes a frame, and says what fell short in it.

use super::clock::Span;
use super::{Pool, World, build, check};
use crate::engine::{Executor, Shortfall, Stop};
use crate::error::{Error, Result};
use crate::rig::Device;
use crate::rig::range::Range;

impl World {
    /// Advances by one frame, which is `1 / rate` seconds.
    ///
    /// # Errors
    /// [`Error::Diverged`], if no finite result was found. The step's motion is then undone, and the forces that were added
    /// for it are dropped. What came before its motion stands: any cues that were due are spent, and a new body has been
    /// lifted out of the ground. The same goes for [`Error::Gpu`].
    pub fn step(&mut self) -> Result<()> {
        self.step_alone(self.coming_span())
    }

    /// Takes one step of this many seconds, from 1e-6 to 10, in place of `1 / rate`. Steps of any lengths may follow each other.
    ///
    /// # Errors
    /// As for [`World::step`].
    pub fn step_by(&mut self, seconds: f64) -> Result<()> {
        check(Range(1e-6, 10.0).check("the step's length", seconds))?;
        let span = Span { start: self.time(), end: self.time() + seconds, seconds };
        self.step_alone(span)?;
        self.clock.epoch = (self.frame(), span.end);
        Ok(())
    }

    /// A step that has all the commands to itself.
    fn step_alone(&mut self, span: Span) -> Result<()> {
        self.commands.hurry();
        self.event_buffer.open_call();
        let stepped = self.take_step(span, false);
        self.commands.forces.clear();
        stepped
    }

    /// If it is to be `drawn`, its start is remembered.
    pub(super) fn take_step(&mut self, span: Span, drawn: bool) -> Result<()> {
        let fresh = self.cues_started;
        self.event_buffer.open_step();
        self.start_cues(span);
        if drawn {
            self.remember_for_drawing();
        }
        self.obey();
        self.sustain_cues(fresh, span);
        self.follow_keyframes(span);
        self.turn_rod_pins(span);
        self.deform_colliders(span.start, span.end);
        self.work_muscles(span);
        self.work_machinery(span);
        self.move_through(span)?;
        (self.clock.frame, self.clock.last_seconds, self.event_buffer.stepped) = (self.frame() + 1, span.seconds, true);
        self.commands.age();
        (0..self.simulation.components.len()).for_each(|component| self.warn_of_shortfall(component));
        self.warn_of_hindrances();
        self.note_touches();
        self.take_damage(span);
        self.spray(span);
        Ok(())
    }

    /// Takes the postures, the clothes and the nodes through a step.
    pub(super) fn move_through(&mut self, span: Span) -> Result<()> {
        self.animate(span);
        self.follow_wearers(span);
        self.pour(span);
        self.simulate(span)?;
        self.read_machines(span);
        self.commit_postures(span.seconds);
        Ok(())
    }

    fn simulate(&mut self, span: Span) -> Result<()> {
        let settings = build::settings(self.solver, span.seconds);
        let pool = self.pool.as_deref().filter(|_| self.simulation.is_worth_sharing());
        // A preroll comes before a program can choose the device, or lend one.
        let is_accelerated = self.solver.device == Device::Gpu && span.start >= 0.0;
        let accelerator = if is_accelerated { Some(self.gpu.accelerator()?) } else { None };
        let mut step =
            |executor| self.simulation.step(&settings, (self.gravity, &self.medium, span.start), executor, accelerator);
        let stepped = match pool {
            Some(Pool { threads, shared_time }) => {
                threads.install(|| step(Executor::in_pool(self.vectors, threads.current_num_threads(), shared_time)))
            }
            None => step(Executor::alone(self.vectors)),
        };
        stepped.map_err(|stop| match stop {
            Stop::Diverged(body) => {
                Error::Diverged { body: self.scene.bodies[body as usize].name.clone(), frame: self.frame() + 1 }
            }
            Stop::Device(cause) => Error::Gpu(cause),
        })
    }

    fn warn_of_shortfall(&mut self, index: usize) {
        let component = &self.simulation.components[index];
        let Some(shortfall) = component.report.shortfall else { return };
        if !self.warnings.note_shortfall(self.scene.roster.bodies[self.plan.members[index][0]]) {
            return;
        }
        let (group, error) = component.worst_group();
        let who = match self.plan.members[index].get(group) {
            Some(&body) => format!("body `{}`", self.scene.bodies[body].name),
            None => "the links between bodies".to_owned(),
        };
        let (key, advice) = match self.solver.substeps {
            Some(_) => ("substeps", "raise `substeps`, or leave it out to let the solver choose"),
            None => ("max_substeps", "raise `max_substeps`"),
        };
        let percent = if error < 1e-5 { format!("{:.1e}", 100.0 * error) } else { format!("{:.3}", 100.0 * error) };
        let substeps = component.report.substeps;
        let is_liquid =
            self.plan.members[index].get(group).is_some_and(|&body| self.scene.bodies[body].liquid().is_some());
        let what = match shortfall {
            Shortfall::Stretched if is_liquid => {
                format!("compressed by {percent}% at {substeps} `{key}`, which is past the tolerance; {advice}")
            }
            Shortfall::Softened if is_liquid => format!(
                "its `viscosity` or `surface_tension` is too high for {substeps} `{key}`, so it acts as less than stated; {advice}"
            ),
            Shortfall::Squeezed => {
                "it has too little room, and is compressed until there is more; leave it a way out".to_owned()
            }
            Shortfall::Stretched => {
                format!("stretched by {percent}% at {substeps} `{key}`, which is past the tolerance; {advice}")
            }
            Shortfall::Softened => {
                format!("its springs are too stiff for {substeps} `{key}`, so they act softer than stated; {advice}")
            }
            Shortfall::Crushed => {
                "it is crushed between colliders, so it sinks into them until there is room; leave a wider gap"
                    .to_owned()
            }
            Shortfall::Jammed => format!(
                "its parts are forced into each other, which more substeps do not mend, and it is {percent}% out; make it stiffer or thicker"
            ),
            Shortfall::Conflict => format!(
                "its links and limits cannot all be met, and stay {percent}% out; look for lengths that do not fit between pins or with each other"
            ),
        };
        self.warnings.add(format!("{who}, frame {}: {what}", self.frame()));
    }
}
