//! The window: its loop, its keys and its mouse.

use std::path::Path;
use std::time::{Duration, Instant};

use kiss3d::prelude::*;

use super::framing::{Bounds, Viewpoint};
use super::hand::{self, Hand, Ray, Tool};
use super::look::INK;
use super::playback::SPEEDS;
use super::selection::{Selection, pick_link, pick_node};
use super::session::{Request, Session};
use super::source::Source;
use super::stage::Stage;
use super::{device, panel};
use crate::{Result, Rig, World};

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
    Viewer::open(world, title, None)?.run()
}

/// As [`show`], of what [`Rig::open`] finds at `path`. It starts again whenever that file, or one that
/// it names, is saved. `prepare` makes the world each time, and may change the rig first.
///
/// ```no_run
/// sinew::viewer::watch("flag.json", |rig| sinew::World::new(rig))?;
/// # Ok::<(), sinew::Error>(())
/// ```
pub fn watch(path: impl AsRef<Path>, prepare: impl Fn(&mut Rig) -> Result<World>) -> Result<()> {
    let mut source = Source::new(path.as_ref(), &prepare);
    Viewer::open(source.load()?, &path.as_ref().display().to_string(), Some(source))?.run()
}

/// A stage that frames where the bodies start and soon go.
fn staged(window: &mut Window, world: &World) -> Stage {
    let (mut ahead, mut bounds, began) = (world.clone(), Bounds::of(world), Instant::now());
    while ahead.time() < world.time() + PREVIEW.0 && began.elapsed() < PREVIEW.1 && ahead.step().is_ok() {
        bounds = bounds.widened(Bounds::of(&ahead));
    }
    let clear_width = (window.width() as f32 - 2.0 * panel::WIDTH * window.scale_factor() as f32).max(200.0);
    let mut stage = Stage::new(
        window,
        world,
        bounds,
        Viewpoint::default().camera(bounds, clear_width / window.height().max(1) as f32),
    );
    stage.camera.rebind_reset_key(None);
    let lone_vehicle = world.bodies().len() == 1 && world.controls().any(|(path, _)| path.ends_with(".throttle"));
    stage.followed = world.bodies().next().filter(|_| lone_vehicle).map(|body| body.name().to_owned());
    stage
}

struct Viewer<'a> {
    window: Window,
    stage: Stage,
    session: Session,
    source: Option<Source<'a>>,
    /// Whether that is what is shown, and not a model that was picked.
    watching: bool,
    /// In pixels: where the cursor is, and where a cut that is under way has got to.
    cursor: Vec2,
    blade: Option<Vec2>,
}

impl<'a> Viewer<'a> {
    fn open(world: World, title: &str, source: Option<Source<'a>>) -> Result<Self> {
        let mut window = device::window(&format!("Sinew: {title}"), 1280, 720)?;
        let rig = source.as_ref().and_then(|source| source.rig.clone());
        let (stage, session) = (staged(&mut window, &world), Session::new(world, title, rig));
        Ok(Self { window, stage, session, source, watching: true, cursor: Vec2::ZERO, blade: None })
    }

    fn run(mut self) -> Result<()> {
        let (mut clock, mut shown_title) = (Instant::now(), String::new());
        while kiss3d::pollster::block_on(self.window.render_3d(&mut self.stage.scene, &mut self.stage.camera)) {
            let elapsed = std::mem::replace(&mut clock, Instant::now()).elapsed();
            self.handle_events();
            self.reload();
            self.work_tool();
            self.session.run(|playback| playback.advance(elapsed));
            self.draw_panel();
            self.draw();
            let status = self.session.status().join(", ");
            let title = format!(
                "Sinew: {}{}",
                self.session.title,
                if status.is_empty() { status } else { format!(" ({status})") }
            );
            if title != shown_title {
                self.window.set_title(&title);
                shown_title = title;
            }
        }
        self.session.stopped.map_or(Ok(()), Err)
    }

    fn reload(&mut self) {
        let Some(source) = self.source.as_mut().filter(|_| self.watching) else { return };
        match source.has_changed().then(|| source.load()) {
            Some(Ok(world)) => {
                self.stage.restage(&mut self.window, &world);
                self.session.replace(world, &source.path.display().to_string(), source.rig.clone());
            }
            Some(Err(error)) => self.session.bad_save = Some(error.to_string()),
            None => {}
        }
    }

    /// A built-in model, or with `None` the file.
    fn switch_to(&mut self, model: Option<&str>) {
        let threads = self.session.playback.world.threads();
        let (loaded, title) = match (model, &mut self.source) {
            (Some(name), _) => {
                (Rig::model(name).and_then(|rig| Ok((World::with_threads(&rig, threads)?, Some(rig)))), name.to_owned())
            }
            (None, Some(source)) => {
                (source.load().map(|world| (world, source.rig.clone())), source.path.display().to_string())
            }
            (None, None) => return,
        };
        self.watching = model.is_none();
        match loaded {
            Ok((world, rig)) => {
                self.stage = staged(&mut self.window, &world);
                self.session.replace(world, &title, rig);
            }
            Err(error) => self.session.bad_save = Some(error.to_string()),
        }
    }

    fn handle_events(&mut self) {
        for event in self.window.events().iter() {
            match event.value {
                WindowEvent::Key(_, Action::Press, _) if self.window.is_egui_capturing_keyboard() => {}
                WindowEvent::Key(key, action, _) => self.heed_key(key, action),
                WindowEvent::CursorPos(x, y, _) => self.cursor = Vec2::new(x as f32, y as f32),
                WindowEvent::MouseButton(MouseButton::Button1, Action::Press, _) if !self.is_on_panel() => {
                    let used = self.press();
                    self.stage.camera.rebind_rotate_button((!used).then_some(MouseButton::Button1));
                }
                WindowEvent::MouseButton(MouseButton::Button1, Action::Release, _) => {
                    self.work_tool();
                    (self.session.hand, self.blade) = (None, None);
                    self.session.playback.let_go();
                }
                _ => {}
            }
        }
    }

    /// By where the cursor is now, since egui has yet to see the move that brought it there.
    fn is_on_panel(&self) -> bool {
        let (context, cursor) = (self.window.egui_context(), self.cursor / self.window.scale_factor() as f32);
        context
            .layer_id_at(<[f32; 2]>::from(cursor).into())
            .is_some_and(|layer| layer.order != kiss3d::egui::Order::Background)
    }

    fn heed_key(&mut self, key: Key, action: Action) {
        let (frame, session) = (self.session.playback.world.frame(), &mut self.session);
        session.refusal =
            session.driver.heed(key, action, &mut session.playback.world).err().map(|error| error.to_string());
        let speed = SPEEDS.iter().position(|&speed| speed == session.playback.speed).unwrap_or(0);
        let view = panel::VIEWS.iter().position(|view| view.0 == session.look.view).unwrap_or(0);
        match key {
            _ if action != Action::Press => {}
            Key::Escape => self.window.close(),
            Key::Space => session.playback.paused ^= true,
            Key::S => session.run(|playback| playback.single_step()),
            Key::R => session.go_to(0),
            Key::Comma | Key::Period => {
                session.playback.paused = true;
                session.go_to(if key == Key::Comma { frame.saturating_sub(1) } else { frame + 1 });
            }
            Key::Minus => session.playback.speed = SPEEDS[speed.saturating_sub(1)],
            Key::Equals => session.playback.speed = SPEEDS[(speed + 1).min(SPEEDS.len() - 1)],
            Key::V => session.look.view = panel::VIEWS[(view + 1) % panel::VIEWS.len()].0,
            Key::D => session.tool = Tool::Drag,
            Key::P => session.tool = Tool::Pin,
            Key::C => session.tool = Tool::Cut,
            Key::T => session.tool = Tool::Throw,
            _ => {}
        }
    }

    fn ray(&self, cursor: Vec2) -> Ray {
        Ray::through(cursor, self.window.size().as_vec2(), &self.stage)
    }

    /// Returns whether the tool took the press, which otherwise turns the camera.
    fn press(&mut self) -> bool {
        // The stage must be of the world as it is, which an earlier event may have changed.
        self.pose();
        let (ray, Self { session, stage, .. }) = (self.ray(self.cursor), &mut *self);
        let world = &session.playback.world;
        let node = pick_node(ray, world, stage).and_then(|(node, _)| world.node(node).ok());
        match (session.tool, node) {
            (Tool::Drag, _) => {
                (session.selection, session.hand) =
                    (Selection::under(ray, world, stage), node.map(|node| Hand::take(node, ray, stage)));
                session.playback.handled.extend(session.hand.as_ref().map(|hand| hand.node));
                return session.hand.is_some();
            }
            (Tool::Pin, None) => return false,
            (Tool::Pin, Some(node)) => {
                let (node, pinned) = (node.id(), node.is_pinned());
                session.selection = Some(Selection::Node(node));
                session.edit(|world| world.set_pinned(node, !pinned));
            }
            (Tool::Cut, _) => {
                let links: Vec<_> = pick_link(ray, world, stage).map(|(link, _)| link).into_iter().collect();
                session.edit(|world| world.cut(&links));
                self.blade = Some(self.cursor);
            }
            (Tool::Throw, _) => session.edit(|world| hand::throw(ray, world, stage)),
        }
        true
    }

    /// Goes on with a drag or a cut.
    fn work_tool(&mut self) {
        let ray = self.ray(self.cursor);
        if let Some(hand) = &self.session.hand {
            self.session.refusal =
                hand.pull(ray, &mut self.session.playback.world, &self.stage).err().map(|error| error.to_string());
        }
        if let Some(from) = self.blade.filter(|&from| from != self.cursor) {
            self.pose();
            let links = hand::crossed([self.ray(from), ray], &self.session.playback.world, &self.stage);
            self.session.edit(|world| world.cut(&links));
            self.blade = Some(self.cursor);
        }
    }

    fn draw_panel(&mut self) {
        let (own, mut request) = (self.source.as_ref().map(|source| source.path.display().to_string()), None);
        self.window.draw_ui(|context| {
            request = panel::draw(context, &mut self.session, own.as_deref(), self.stage.followed.as_deref())
        });
        match request {
            Some(Request::Open(model)) => self.switch_to(model),
            Some(Request::Follow(body)) => self.stage.followed = body,
            None => {}
        }
    }

    fn pose(&mut self) {
        let playback = &self.session.playback;
        self.stage.pose(&playback.world, playback.positions(), playback.poses(), playback.lag());
    }

    fn draw(&mut self) {
        self.pose();
        let (ray, Self { window, stage, session, .. }) = (self.ray(self.cursor), self);
        let world = &session.playback.world;
        session.look.draw(window, stage, world);
        session.selection.into_iter().for_each(|selection| selection.mark(window, stage, world));
        if let Some((hand, node)) = session.hand.as_ref().and_then(|hand| Some((hand, world.node(hand.node).ok()?))) {
            window.draw_line(stage.place(node), hand.target(ray), INK, 2.0, false);
        }
    }
}
