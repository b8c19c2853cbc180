//! Pictures and clips. These need a graphics adapter, and clips ffmpeg.

use std::process::Command;

use image::RgbImage;

use crate::shapes::{Cube, data_url, png};
use crate::{Desk, Ran};

/// The mean place of the clearly red pixels, and their share of the picture.
pub fn red_patch(picture: &RgbImage) -> ([f64; 2], f64) {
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
    // OpenGL is left, and must not be taken.
    for variable in ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"] {
        blind.env(variable, desk.path("none.json"));
    }
    Ran::from(&mut blind).assert_fails(1, &["no graphics adapter", "mesa-vulkan-drivers"]);
    Ran::from(desk.command("view pendulum").env("WAYLAND_DISPLAY", desk.path("none")))
        .assert_fails(1, &["cannot open a window"]);
}

#[test]
#[ignore = "needs a graphics adapter and ffmpeg"]
fn a_clip_decodes_to_the_run_in_real_time() {
    let desk = Desk::new();
    desk.write("rig.json", r#"{"gravity": [0, 0, 0], "bodies": [{"name": "b", "color": [1, 0, 0], "nodes": [{"radius": 0.2, "velocity": [2, 0, 0]}]}]}"#);
    for (name, options, count, places) in [
        ("x.gif", "", 26, [30.0, 160.0, 290.0]),
        ("x.mp4", "", 31, [30.0, 160.0, 290.0]),
        ("x.gif", "--follow b", 26, [160.0; 3]),
    ] {
        desk.succeed(&format!("render rig.json --seconds 1 --size 320x180 --camera 0,0 {options} --out {name}"));
        let arguments = format!("-loglevel error -i {name} -fps_mode passthrough -f rawvideo -pix_fmt rgb24 -");
        let decoded =
            Command::new("ffmpeg").args(arguments.split(' ')).current_dir(desk.path("")).output().unwrap().stdout;
        let pictures = decoded.chunks(3 * 320 * 180).map(|pixels| RgbImage::from_raw(320, 180, pixels.into()).unwrap());
        let across: Vec<f64> = pictures.map(|picture| red_patch(&picture).0[0]).collect();
        assert_eq!(across.len(), count, "{name}");
        let seen = [across[0], across[count / 2], across[count - 1]];
        assert!(seen.iter().zip(places).all(|(seen, place)| (seen - place).abs() < 20.0), "{name}: {seen:?}");
    }
    Ran::from(desk.command("render rig.json --out y.mp4").env("PATH", ""))
        .assert_fails(1, &["y.mp4", "`ffmpeg`", ".gif"]);
    desk.run("render rig.json --size 9x9 --out y.png").assert_fails(2, &["16 to 4096"]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn tension_is_red_and_compression_is_not() {
    let desk = Desk::new();
    // The share that is red beside the legend, and around it.
    let red = |height: i32, view: &str| {
        let nodes = format!(r#"[{{"pinned": true}}, {{"position": [0, {height}, 0]}}]"#);
        desk.write("rig.json", format!(r#"{{"bodies": [{{"nodes": {nodes}, "links": [{{"nodes": [0, 1], "stiffness": 1e3, "damping": 60}}]}}]}}"#));
        let picture = render(&desk, &format!("rig.json --seconds 1 --view {view}"));
        [[0, 900], [1000, 280]]
            .map(|[left, width]| red_patch(&image::imageops::crop_imm(&picture, left, 0, width, 720).to_image()).1)
    };
    for view in ["force", "strain"] {
        let ([hung, legend], [stood, _]) = (red(-1, view), red(1, view));
        assert!(hung > 1e-3 && stood < 2e-4 && legend > 1e-3, "{view}: {hung}, {stood}, {legend}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_files_own_colours_are_drawn_where_it_has_them() {
    let desk = Desk::new();
    desk.write("two.gltf", crate::appearances::two_textures().text());
    desk.write("painted.ply", crate::appearances::PAINTED_PLY);
    let mut cube = Cube::new().with_picture(&data_url(&png(&[[0, 0, 255], [0, 0, 255], [255, 0, 0], [255, 0, 0]])));
    desk.write("halves.gltf", cube.text());
    let turned = serde_json::json!({ "KHR_texture_transform": { "scale": [-1, 1], "offset": [1, 0] } });
    cube.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = turned;
    desk.write("turned.gltf", cube.text());
    let red = |file: &str| red_patch(&render(&desk, &format!("{file} --frames 0 --camera 0,0")));
    for (file, is_left) in [("two.gltf", true), ("halves.gltf", false), ("turned.gltf", true)] {
        let ([x, _], share) = red(file);
        assert!(share > 0.01 && (x - 640.0).abs() > 30.0 && (x < 640.0) == is_left, "{file}: {x}, {share}");
    }
    let plain = render(&desk, "painted.ply --frames 0 --set bodies.0.color=[1,1,1]");
    assert!(red_patch(&plain).1 > 0.01);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn renderers_one_after_another_and_on_other_threads_draw_the_same() {
    let picture = |model: &str| {
        let mut shot = sinew::viewer::Shot::default();
        shot.size = [120, 80];
        let world = sinew::World::new(&sinew::Rig::model(model).unwrap()).unwrap();
        sinew::viewer::Renderer::of(shot).unwrap().png(&world).unwrap()
    };
    let first = picture("drape");
    assert_ne!(picture("flag"), first);
    assert_eq!(picture("drape"), first);
    assert_eq!(std::thread::spawn(move || picture("drape")).join().unwrap(), first);
}
