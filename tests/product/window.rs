//! The real window. These need a graphics adapter, Xvfb and xdotool.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::RgbImage;

use crate::Desk;
use crate::graphics::red_patch;

/// Ends its process, even if the test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Screen {
    desk: Desk,
    display: String,
    _server: Running,
}

impl Screen {
    fn new() -> Self {
        let desk = Desk::new();
        let arguments = ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x720x24", "-fbdir"];
        let mut server =
            Running(Command::new("Xvfb").args(arguments).arg(desk.path("")).stdout(Stdio::piped()).spawn().unwrap());
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { desk, display: format!(":{number}"), _server: server }
    }

    fn xdotool(&self, arguments: &str) -> String {
        let output = Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.display).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    fn title(&self) -> String {
        self.xdotool("search --name ^Sinew getwindowname")
    }

    /// Where the red ball is. Xvfb's screen is a file that ends in its pixels, as BGRX.
    fn ball(&self) -> [f64; 2] {
        let file = std::fs::read(self.desk.path("Xvfb_screen0")).unwrap();
        let pixels = file[file.len() - 4 * 1280 * 720..].chunks(4).flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]);
        let picture = RgbImage::from_raw(1280, 720, pixels.collect()).unwrap();
        // Errors are written in red at the foot.
        red_patch(&image::imageops::crop_imm(&picture, 0, 0, 1280, 620).to_image()).0
    }

    #[track_caller]
    fn wait_until(&self, what: &str, mut done: impl FnMut(&Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            assert!(
                start.elapsed() < Duration::from_secs(120),
                "never {what}: the title is {:?}, the ball at {:?}",
                self.title(),
                self.ball()
            );
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

#[test]
#[ignore = "needs a graphics adapter, Xvfb and xdotool"]
fn the_window_pauses_steps_drags_resets_orbits_and_closes() {
    let screen = Screen::new();
    let ball = r#"{"name": "ball", "color": [1, 0, 0], "nodes": [{"radius": 0.1}]}"#;
    let post = r#"{"color": [0, 0, 1], "nodes": [{"position": [2, 0, 0], "radius": 0.1}]}"#;
    screen.desk.write("rig.json", format!(r#"{{"gravity": [0, 0, 0], "bodies": [{ball}, {post}]}}"#));
    let mut sinew = Running(screen.desk.command("view rig.json").env("DISPLAY", &screen.display).spawn().unwrap());
    screen.wait_until("drawn", |screen| screen.ball()[0].is_finite());
    let [x, y] = screen.ball();
    let near = |screen: &Screen, [x, y]: [f64; 2]| (screen.ball()[0] - x).hypot(screen.ball()[1] - y) < 10.0;

    screen.xdotool(&format!("search --name ^Sinew windowfocus mousemove {x:.0} {y:.0} mousedown 1"));
    screen.wait_until("grabbed", |screen| screen.title().contains("holding ball.0"));
    screen.xdotool(&format!("mousemove {:.0} {:.0}", x + 200.0, y - 120.0));
    screen.wait_until("dragged", |screen| near(screen, [x + 200.0, y - 120.0]));

    screen.xdotool("mouseup 1 key space");
    screen.wait_until("paused", |screen| screen.title().contains("(paused at frame"));
    screen.xdotool("key r");
    screen.wait_until("reset", |screen| screen.title().contains("frame 0)") && near(screen, [x, y]));
    screen.xdotool("key s key s");
    screen.wait_until("stepped", |screen| screen.title().contains("frame 2)"));

    screen.xdotool("mousemove 640 100 mousedown 1");
    screen
        .wait_until("orbited", |screen| screen.xdotool("mousemove_relative 20 0").is_empty() && !near(screen, [x, y]));
    screen.xdotool("mouseup 1 key Escape");
    screen.wait_until("closed", |_| sinew.0.try_wait().unwrap().is_some());
    assert!(sinew.0.wait().unwrap().success());
}

#[test]
#[ignore = "needs a graphics adapter, Xvfb and xdotool"]
fn the_arrow_keys_work_a_control() {
    let ram = serde_json::json!({ "color": [1, 0, 0], "nodes": [{ "pinned": true }, { "position": [1, 0, 0], "radius": 0.1 }],
        "links": [{ "nodes": [0, 1], "actuator": { "control": "steer", "lengths": [0.5, 1.2] } }] });
    let (screen, _sinew) = viewing(&serde_json::json!({ "gravity": [0, 0, 0], "bodies": [ram] }).to_string());
    let x = screen.ball()[0];
    screen.xdotool("keydown Left");
    screen.wait_until("drawn in", |screen| screen.ball()[0] < x - 200.0);
    screen.xdotool("keyup Left");
    screen.wait_until("let go", |screen| (screen.ball()[0] - x).abs() < 10.0);
}

/// Shows a rig until the handle is dropped, once its red ball is drawn.
fn viewing(rig: &str) -> (Screen, Running) {
    let screen = Screen::new();
    screen.desk.write("rig.json", rig);
    let sinew = Running(screen.desk.command("view rig.json").env("DISPLAY", &screen.display).spawn().unwrap());
    screen.wait_until("drawn", |screen| screen.ball()[0].is_finite());
    screen.xdotool("search --name ^Sinew windowfocus");
    (screen, sinew)
}

/// The frame that it is paused at.
fn frame(screen: &Screen) -> Option<u64> {
    screen.title().split("paused at frame ").nth(1)?.split(')').next()?.parse().ok()
}

#[test]
#[ignore = "needs a graphics adapter, Xvfb and xdotool"]
fn the_timeline_scrubs_back_and_resumes() {
    let post = r#"{"color": [0, 0, 1], "nodes": [{"position": [3, 0, 0], "radius": 0.1}]}"#;
    let ball = r#"{"color": [1, 0, 0], "drag": 0.5, "nodes": [{"radius": 0.1, "velocity": [1, 0, 0]}]}"#;
    let (screen, _sinew) = viewing(&format!(r#"{{"gravity": [0, 0, 0], "bodies": [{ball}, {post}]}}"#));
    let start = screen.ball()[0];
    screen.wait_until("moved", |screen| screen.ball()[0] > start + 150.0);
    screen.xdotool("key space");
    screen.wait_until("paused", |screen| frame(screen).is_some());
    let (end, there) = (frame(&screen).unwrap(), screen.ball()[0]);

    screen.xdotool("mousemove 700 698 mousedown 1");
    screen.wait_until("scrubbed", |screen| {
        frame(screen).is_some_and(|frame| 2 * frame < end) && screen.ball()[0] < there - 60.0
    });
    let middle = frame(&screen).unwrap();
    screen.xdotool("mouseup 1");
    screen.wait_until("stepped back", |screen| screen.xdotool("key comma").is_empty() && frame(screen) < Some(middle));
    screen.xdotool("key space");
    screen.wait_until("resumed", |screen| frame(screen).is_none() && screen.ball()[0] > there);
}

#[test]
#[ignore = "needs a graphics adapter, Xvfb and xdotool"]
fn a_save_reloads_under_the_same_camera_and_a_broken_one_leaves_the_scene() {
    let rig = |x: f64| {
        let ball = format!(r#"{{"color": [1, 0, 0], "nodes": [{{"position": [{x}, 0, 0], "radius": 0.1}}]}}"#);
        format!(
            r#"{{"gravity": [0, 0, 0], "colliders": [{{"type": "mesh", "file": "m.obj"}}], "bodies": [{ball}, {{"color": [0, 0, 1], "nodes": [{{"position": [2, 0, 0], "radius": 0.1}}]}}]}}"#
        )
    };
    let (screen, _sinew) = viewing(&rig(0.0).replace(r#"{"type": "mesh", "file": "m.obj"}"#, ""));
    let x = screen.ball()[0];
    screen.desk.write("rig.json", "{");
    screen.wait_until("refused", |screen| screen.title().contains("not reloaded"));
    assert!((screen.ball()[0] - x).abs() < 3.0);

    // It names a mesh that is not there yet. A new camera would frame the ball at the left again.
    screen.desk.write("rig.json", rig(1.0));
    std::thread::sleep(Duration::from_secs(2));
    screen.desk.write("m.obj", "v 0 -1 0\nv 1 -1 0\nv 0 -1 1\nf 1 2 3");
    screen.wait_until("reloaded", |screen| {
        !screen.title().contains("not reloaded") && (screen.ball()[0] - 640.0).abs() < 30.0
    });
}

#[test]
#[ignore = "needs a graphics adapter, Xvfb and xdotool"]
fn the_mouse_cuts_unpins_and_throws() {
    let hung = r#"{"color": [1, 0, 0], "nodes": [{"position": [0, 1, 0], "pinned": true}, {"radius": 0.1}], "links": [{"nodes": [0, 1]}]}"#;
    let (screen, _sinew) = viewing(&format!(r#"{{"bodies": [{hung}]}}"#));
    let [x, y] = screen.ball();
    let gone = |screen: &Screen| screen.ball()[1].is_nan() || screen.ball()[1] < y - 150.0;
    let back = || {
        screen.xdotool("key r");
        screen.wait_until("reset", |screen| (screen.ball()[1] - y).abs() < 5.0 && (screen.ball()[0] - x).abs() < 5.0);
    };
    screen.xdotool("key c mousemove 500 300 mousedown 1 mousemove 800 300 mouseup 1");
    screen.wait_until("cut", gone);
    back();
    screen.xdotool(&format!("key t mousemove {:.0} {:.0} click 1", x + 35.0, y + 50.0));
    screen.wait_until("struck", |screen| (screen.ball()[0] - x).hypot(screen.ball()[1] - y) > 10.0);

    let (screen, _sinew) = viewing(r#"{"bodies": [{"color": [1, 0, 0], "nodes": [{"radius": 0.1, "pinned": true}]}]}"#);
    screen.xdotool("key p mousemove 640 360 click 1");
    screen.wait_until("unpinned", |screen| screen.ball()[1].is_nan());
}
