//! The window and its controls.

use std::time::{Duration, Instant};

use kiss3d::prelude::*;

use super::device;
use super::driver::Driver;
use super::hand::{Hand, Ray};
use super::playback::Playback;
use super::stage::{Bounds, Stage};
use crate::{Result, World};

const KEYS: &str = "Space pause    S step    R reset    Esc quit    drag a node, or drag to orbit    right-drag to pan    scroll to zoom";
const INK: Color = Color::new(0.08, 0.09, 0.12, 1.0);
const ALERT: Color = Color::new(0.6, 0.05, 0.02, 1.0);

/// The camera frames where the bodies go in this much simulated time, in s, if finding that out
/// takes no longer than this.
const PREVIEW: (f64, Duration) = (1.5, Duration::from_millis(400));

/// Runs the world in a window, until that is closed. It must be called on the main thread.
///
/// # Errors
/// [`Error::Graphics`](crate::Error::Graphics), saying what to install, if there is no display or
/// graphics adapter, and [`Error::Diverged`](crate::Error::Diverged) if the window is closed on a
/// simulation that diverged.
pub fn show(world: World, title: &str) -> Result<()> {
    let mut window = device::window(&format!("Sinew: {title}"), 1280, 720)?;
    let stage = Stage::new(&mut window, &world, preview(world.clone()));
    let mut viewer = Viewer {
        window,
        stage,
        driver: Driver::new(&world),
        playback: Playback::new(world),
        hand: None,
        cursor: Vec2::ZERO,
        outcome: Ok(()),
    };
    viewer.stage.camera.rebind_reset_key(None);
    let (mut clock, mut shown_title) = (Instant::now(), String::new());
    while kiss3d::pollster::block_on(viewer.window.render_3d(&mut viewer.stage.scene, &mut viewer.stage.camera)) {
        let elapsed = std::mem::replace(&mut clock, Instant::now()).elapsed();
        viewer.handle_events();
        viewer.attempt(|viewer| viewer.advance(elapsed));
        viewer.draw();
        // A running frame count would rename the window sixty times a second.
        let state = if viewer.playback.paused || viewer.hand.is_some() {
            format!(" ({})", viewer.status())
        } else {
            String::new()
        };
        if state != shown_title {
            viewer.window.set_title(&format!("Sinew: {title}{state}"));
            shown_title = state;
        }
    }
    viewer.outcome
}

/// Where the bodies start and soon go, short of following one that falls for ever.
fn preview(mut world: World) -> Bounds {
    let (start, began, end) = (Bounds::of(&world), Instant::now(), world.time() + PREVIEW.0);
    let mut bounds = start;
    while world.time() < end
        && began.elapsed() < PREVIEW.1
        && bounds.size() < (4.0 * start.size()).max(3.0)
        && world.step().is_ok()
    {
        bounds = bounds.union(Bounds::of(&world));
    }
    bounds
}

struct Viewer {
    window: Window,
    stage: Stage,
    playback: Playback,
    driver: Driver,
    hand: Option<Hand>,
    /// In pixels.
    cursor: Vec2,
    /// The error that stopped the simulation, until it is reset.
    outcome: Result<()>,
}

impl Viewer {
    fn handle_events(&mut self) {
        for mut event in self.window.events().iter() {
            match event.value {
                WindowEvent::Key(Key::Escape, Action::Press, _) => self.window.close(),
                WindowEvent::Key(Key::Space, Action::Press, _) => self.playback.paused ^= true,
                WindowEvent::Key(Key::S, Action::Press, _) => self.attempt(|viewer| viewer.playback.single_step()),
                WindowEvent::Key(Key::R, Action::Press, _) => {
                    self.playback.reset();
                    (self.hand, self.outcome) = (None, Ok(()));
                }
                WindowEvent::Key(key, action, _) => {
                    self.attempt(|viewer| viewer.driver.heed(key, action, &mut viewer.playback.world))
                }
                WindowEvent::CursorPos(x, y, _) => self.cursor = Vec2::new(x as f32, y as f32),
                WindowEvent::MouseButton(MouseButton::Button1, Action::Press, _) => {
                    self.hand = Hand::pick(self.ray(), &self.playback.world, &self.stage);
                    self.stage.camera.rebind_rotate_button(self.hand.is_none().then_some(MouseButton::Button1));
                    event.inhibited = self.hand.is_some();
                }
                WindowEvent::MouseButton(MouseButton::Button1, Action::Release, _) => {
                    self.hand = None;
                    self.playback.world.release();
                }
                _ => {}
            }
        }
    }

    fn attempt(&mut self, action: impl FnOnce(&mut Self) -> Result<()>) {
        if self.outcome.is_ok() {
            self.outcome = action(self);
        }
    }

    fn ray(&self) -> Ray {
        Ray::through(self.cursor, &self.window, &self.stage)
    }

    fn advance(&mut self, elapsed: Duration) -> Result<()> {
        if let Some(hand) = &self.hand {
            hand.pull(self.ray(), &mut self.playback.world, &self.stage)?;
        }
        self.playback.advance(elapsed)
    }

    fn status(&self) -> String {
        let world = &self.playback.world;
        let held = self
            .hand
            .as_ref()
            .and_then(|hand| world.node(hand.node).ok())
            .map(|node| format!("holding {}", node.path()));
        let paused = self.playback.paused.then(|| format!("paused at frame {}", world.frame()));
        held.into_iter().chain(paused).collect::<Vec<_>>().join(", ")
    }

    fn draw(&mut self) {
        self.stage.chase(self.playback.positions());
        self.stage.follow(&self.playback.world, self.playback.lag());
        self.stage.pose(self.playback.positions(), self.playback.poses());
        let held = self
            .hand
            .as_ref()
            .and_then(|hand| Some((hand, self.playback.world.nodes().position(|node| node.id() == hand.node)?)));
        if let Some((hand, index)) = held {
            self.window.draw_line(self.stage.positions[index], hand.target(self.ray()), INK, 2.0, false);
        }
        let (world, font) = (&self.playback.world, Font::default());
        let (stats, size) = (world.stats(), 18.0 * self.window.scale_factor() as f32);
        let figures = format!(
            "{:.2} s    strain {:.3}%    {} substeps    {}",
            world.time(),
            100.0 * stats.strain_rms,
            stats.substeps,
            self.status()
        );
        self.window.draw_text(&figures, Vec2::splat(0.6 * size), size, &font, INK);
        let alerts = self
            .outcome
            .as_ref()
            .err()
            .map(ToString::to_string)
            .into_iter()
            .chain(world.warnings().iter().rev().take(3).cloned());
        for (alert, line) in alerts.zip(1_u8..) {
            self.window.draw_text(&alert, Vec2::new(0.6, 0.6 + 1.3 * f32::from(line)) * size, size, &font, ALERT);
        }
        self.window.draw_text(KEYS, Vec2::new(0.6 * size, self.window.height() as f32 - 1.6 * size), size, &font, INK);
        let above = Vec2::new(0.6 * size, self.window.height() as f32 - 2.9 * size);
        self.window.draw_text(&self.driver.legend(), above, size, &font, INK);
    }
}
