//! Runs a world at its own fixed rate against the clock, and interpolates between its frames.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use nalgebra::{Isometry3, Point3};

use super::framing::points;
use super::plots::Plots;
use super::timeline::Timeline;
use crate::export::Recorder;
use crate::world::Make;
use crate::{Collider, NodeId, Result, World};

/// The most wall time that one drawn frame spends on steps, and the most simulated time that it
/// catches up on, in s. Past either, the simulation slows down and the window stays alive.
const STEP_BUDGET: Duration = Duration::from_millis(25);
const LONGEST_CATCH_UP: f64 = 0.1;

/// Simulated time over wall time.
pub const SPEEDS: [f64; 6] = [0.02, 0.1, 0.25, 0.5, 1.0, 2.0];

pub struct Playback {
    timeline: Timeline,
    pub plots: Plots,
    pub world: World,
    /// Each node that the mouse has taken, and so may hold in a frame that is gone back to.
    pub handled: BTreeSet<NodeId>,
    /// Of the points and of the colliders, one frame before the world's.
    earlier: Vec<Point3<f64>>,
    earlier_poses: Vec<Isometry3<f64>>,
    make: Make,
    /// How far the drawing is from `earlier` to the world, in frames.
    progress: f64,
    pub paused: bool,
    pub speed: f64,
}

impl Playback {
    pub fn new(world: World) -> Self {
        Self {
            earlier: points(&world).collect(),
            earlier_poses: world.colliders().map(Collider::pose).collect(),
            make: world.make(),
            timeline: Timeline::new(&world),
            plots: Plots::default(),
            world,
            handled: BTreeSet::new(),
            progress: 1.0,
            paused: false,
            speed: 1.0,
        }
    }

    /// The first frame and the last that can be gone to.
    pub fn span(&self) -> [u64; 2] {
        let [first, last] = self.timeline.span();
        [first, last.max(self.world.frame())]
    }

    /// Goes to the nearest frame that is remembered, in the direction of travel. The later ones are
    /// kept until the next step.
    pub fn go_to(&mut self, frame: u64) {
        let ahead = frame > self.world.frame();
        let mark = if ahead { self.timeline.after(frame) } else { self.timeline.before(frame) };
        if !ahead || mark.frame > self.world.frame() {
            let (gravity, wind, solver) = (self.world.gravity(), self.world.wind(), self.world.solver());
            self.world.return_to(mark);
            // What was tuned stays so. Each was valid a moment ago.
            _ = self.world.set_solver(solver);
            _ = (gravity != self.world.gravity()).then(|| self.world.set_gravity(gravity));
            _ = (wind != self.world.wind()).then(|| self.world.set_wind(wind));
            self.let_go();
            self.remember();
        }
    }

    /// Writes the frames that are remembered to a file, and returns what its reader should know.
    pub fn export(&self, path: &Path) -> Result<Vec<String>> {
        let (mut recorder, mut world) = (Recorder::create(path)?, self.world.clone());
        for mark in self.timeline.marks() {
            world.return_to(mark);
            recorder.record(&world)?;
        }
        let warnings = recorder.warnings();
        recorder.finish().map(|()| warnings)
    }

    /// Ends the mouse's grab, and leaves a script's of any other node.
    pub fn let_go(&mut self) {
        self.handled.iter().for_each(|&node| _ = self.world.drop_grab(node));
    }

    /// Changes the world between steps.
    pub fn edit(&mut self, change: impl FnOnce(&mut World) -> Result<()>) -> Result<()> {
        change(&mut self.world).map(|()| self.forget_if_renumbered())
    }

    /// Pauses, and shows the next frame.
    pub fn single_step(&mut self) -> Result<()> {
        (self.paused, self.progress) = (true, 1.0);
        self.step()
    }

    /// Takes the steps that are due after this much wall time.
    pub fn advance(&mut self, elapsed: Duration) -> Result<()> {
        if self.paused {
            self.progress = 1.0;
            return Ok(());
        }
        let began = Instant::now();
        self.progress += elapsed.as_secs_f64().min(LONGEST_CATCH_UP) * self.speed * self.world.solver().rate;
        while self.progress > 1.0 {
            self.step()?;
            self.progress -= 1.0;
            if began.elapsed() > STEP_BUDGET {
                self.progress = self.progress.min(1.0);
            }
        }
        Ok(())
    }

    fn step(&mut self) -> Result<()> {
        self.remember();
        let began = Instant::now();
        self.world.step()?;
        self.plots.note(&self.world, began.elapsed());
        self.timeline.note(&self.world);
        self.forget_if_renumbered();
        Ok(())
    }

    /// Takes the present as the frame to blend from.
    fn remember(&mut self) {
        self.earlier.clear();
        self.earlier.extend(points(&self.world));
        self.earlier_poses.clear();
        self.earlier_poses.extend(self.world.colliders().map(Collider::pose));
        self.make = self.world.make();
    }

    /// Tearing, adding and removing renumber the points, so that frame is not blended.
    fn forget_if_renumbered(&mut self) {
        if self.world.make() != self.make {
            self.remember();
        }
    }

    /// How far the drawing is behind the world, in s.
    pub fn lag(&self) -> f64 {
        (1.0 - self.progress) / self.world.solver().rate
    }

    /// Where to draw each collider.
    pub fn poses(&self) -> impl Iterator<Item = Isometry3<f64>> {
        let poses = self.earlier_poses.iter().zip(self.world.colliders().map(Collider::pose));
        poses.map(|(earlier, pose)| earlier.try_lerp_slerp(&pose, self.progress, 1e-9).unwrap_or(pose))
    }

    /// Where to draw each of the world's points.
    pub fn positions(&self) -> impl Iterator<Item = Point3<f64>> {
        self.earlier.iter().zip(points(&self.world)).map(|(earlier, point)| earlier.lerp(&point, self.progress))
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    fn drifting() -> Playback {
        let rig = crate::Rig::from_json(r#"{"gravity": [0, 0, 0], "bodies": [{"nodes": [{"velocity": [1, 0, 0]}]}]}"#);
        Playback::new(World::new(&rig.unwrap()).unwrap())
    }

    #[test]
    fn drawing_follows_the_clock_between_steps() {
        let mut playback = drifting();
        for tick in 1..50 {
            playback.advance(Duration::from_millis(7)).unwrap();
            assert_abs_diff_eq!(playback.positions().next().unwrap().x, 0.007 * f64::from(tick), epsilon = 1e-9);
        }
    }

    #[test]
    fn going_back_keeps_what_was_tuned() {
        let mut playback = drifting();
        playback.single_step().and(playback.edit(|world| world.set_gravity([0.0, -1.0, 0.0]))).unwrap();
        playback.go_to(0);
        assert_eq!((playback.world.frame(), playback.world.gravity().y), (0, -1.0));
    }

    #[test]
    fn a_long_stall_is_not_caught_up_on() {
        let mut playback = drifting();
        playback.advance(Duration::from_secs(60)).unwrap();
        assert!((1..=7).contains(&playback.world.frame()));
    }
}
