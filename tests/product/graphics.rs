//! Pictures and the real window. These need a graphics adapter, and the window Xvfb and xdotool.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::RgbImage;

use crate::{Desk, Ran};

/// The mean place of the clearly red pixels, and their share of the picture.
fn red_patch(picture: &RgbImage) -> ([f64; 2], f64) {
    let is_red = |[red, green, blue]: [u8; 3]| red > 80 && red / 2 > green.max(blue);
    let red: Vec<[u32; 2]> =
        picture.enumerate_pixels().filter(|pixel| is_red(pixel.2.0)).map(|(x, y, _)| [x, y]).collect();
    let mean = |axis: usize| red.iter().map(|pixel| f64::from(pixel[axis])).sum::<f64>() / red.len() as f64;
    ([mean(0), mean(1)], red.len() as f64 / picture.pixels().len() as f64)
}

fn render(desk: &Desk, arguments: &str) -> RgbImage {
    desk.succeed(&format!("render {arguments} --out out.png"));
    image::open(desk.path("out.png")).unwrap().into_rgb8()
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_sheet_is_framed_and_drawn_from_either_side_anywhere() {
    let desk = Desk::new();
    let [front, back, far] = [(90, 0), (-90, 0), (90, 100_000)].map(|(turn, x)| {
        desk.write("rig.json", format!(r#"{{"bodies": [{{"type": "cloth", "rotation": [{turn}, 0, 0], "position": [{x}, 0, 0], "color": [1, 0, 0]}}]}}"#));
        render(&desk, "rig.json --frames 0")
    });
    let ([x, y], share) = red_patch(&front);
    assert!((x - 640.0).abs() < 40.0 && (y - 360.0).abs() < 40.0 && (0.15..0.6).contains(&share), "{x}, {y}, {share}");
    for other in [back, far] {
        let differing = front.iter().zip(other.iter()).filter(|(a, b)| a.abs_diff(**b) > 8).count();
        assert!(differing < front.len() / 200, "{differing} samples differ");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn every_model_is_drawn() {
    let desk = Desk::new();
    for name in sinew::Rig::model_names() {
        let picture = render(&desk, &format!("{name} --seconds 0.5"));
        // The sky and the scenery are nearly grey.
        let coloured =
            picture.pixels().filter(|pixel| pixel.0.iter().max().unwrap() - pixel.0.iter().min().unwrap() > 60).count();
        assert!(coloured > 2000, "{name}: {coloured} pixels");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_missing_adapter_or_a_dead_display_is_explained() {
    let desk = Desk::new();
    let mut blind = desk.command("render pendulum --out out.png");
    for variable in ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"] {
        blind.env(variable, desk.path("none.json"));
    }
    Ran::from(&mut blind).assert_fails(1, &["no graphics adapter", "mesa-vulkan-drivers"]);
    Ran::from(desk.command("view pendulum").env("WAYLAND_DISPLAY", desk.path("none")))
        .assert_fails(1, &["cannot open a window"]);
}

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
        red_patch(&RgbImage::from_raw(1280, 720, pixels.collect()).unwrap()).0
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
    let screen = Screen::new();
    let ram = serde_json::json!({ "color": [1, 0, 0], "nodes": [{ "pinned": true }, { "position": [1, 0, 0], "radius": 0.1 }],
        "links": [{ "nodes": [0, 1], "actuator": { "control": "steer", "lengths": [0.5, 1.2] } }] });
    screen.desk.write("rig.json", serde_json::json!({ "gravity": [0, 0, 0], "bodies": [ram] }).to_string());
    let _sinew = Running(screen.desk.command("view rig.json").env("DISPLAY", &screen.display).spawn().unwrap());
    screen.wait_until("drawn", |screen| screen.ball()[0].is_finite());
    let x = screen.ball()[0];
    screen.xdotool("search --name ^Sinew windowfocus keydown Left");
    screen.wait_until("drawn in", |screen| screen.ball()[0] < x - 200.0);
    screen.xdotool("keyup Left");
    screen.wait_until("let go", |screen| (screen.ball()[0] - x).abs() < 10.0);
}
