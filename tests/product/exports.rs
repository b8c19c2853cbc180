//! Exports, read back here. `tests/readers` has other programs read them.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use gltf::animation::util::ReadOutputs;
use serde_json::json;

use crate::Desk;
use crate::common::G;

const FLAG: &str = r#"{"bodies": [{"name": "a.flag", "type": "cloth", "resolution": 4, "pins": ["back"]}, {"name": "bob", "nodes": [{"position": [3, 0, 0]}]}]}"#;

fn table(desk: &Desk, name: &str) -> Vec<Vec<String>> {
    csv::Reader::from_path(desk.path(name)).unwrap().into_deserialize().map(Result::unwrap).collect()
}

/// Of every node of the first body, frame after frame.
fn positions(desk: &Desk) -> Vec<f32> {
    let rows = table(desk, "x.csv").into_iter().filter(|row| row[2] == "a.flag");
    rows.flat_map(|row| [4, 5, 6].map(|column| row[column].parse::<f64>().unwrap() as f32)).collect()
}

fn files(desk: &Desk) -> Vec<String> {
    let mut names: Vec<String> = std::fs::read_dir(desk.path(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn a_glb_plays_every_frame_by_morph_targets_and_warns_past_64() {
    let desk = Desk::new();
    desk.write("rig.json", FLAG);
    assert!(
        desk.run("run rig.json --frames 65 --out x.glb")
            .stderr
            .contains("65 morph targets, and some engines stop at 64; thin them with --every 2")
    );
    assert_eq!(desk.run("run rig.json --frames 128 --every 2 --out x.glb --out x.csv").stderr, "");
    let file = gltf::Gltf::open(desk.path("x.glb")).unwrap();
    let buffer = |_| file.blob.as_deref();
    assert_eq!(file.nodes().map(|node| node.name().unwrap()).collect::<Vec<_>>(), ["a.flag", "bob"]);

    let primitive = file.meshes().next().unwrap().primitives().next().unwrap();
    let (reader, channel) = (primitive.reader(buffer), file.animations().next().unwrap().channels().next().unwrap());
    let base: Vec<f32> = reader.read_positions().unwrap().flatten().collect();
    let targets: Vec<Vec<f32>> =
        reader.read_morph_targets().map(|target| target.0.unwrap().flatten().collect()).collect();
    let keys = channel.reader(buffer);
    let Some(ReadOutputs::MorphTargetWeights(weights)) = keys.read_outputs() else { panic!() };
    let weights: Vec<f32> = weights.into_f32().collect();
    let blend = |weights: &[f32]| -> Vec<f32> {
        (0..base.len())
            .map(|part| {
                base[part] + weights.iter().zip(&targets).map(|(weight, target)| weight * target[part]).sum::<f32>()
            })
            .collect()
    };
    assert_abs_diff_eq!(
        weights.chunks(64).flat_map(blend).collect::<Vec<_>>()[..],
        positions(&desk)[..],
        epsilon = 1e-6
    );
    assert_abs_diff_eq!(keys.read_inputs().unwrap().last().unwrap(), 128.0 / 60.0, epsilon = 1e-6);
}

#[test]
fn point_caches_hold_the_one_body_that_has_faces() {
    let desk = Desk::new();
    desk.write("rig.json", FLAG);
    desk.succeed("run rig.json --frames 6 --every 3 --out x.pc2 --out x.MDD --out x.csv");
    let [pc2, mdd] = ["x.pc2", "x.MDD"].map(|name| std::fs::read(desk.path(name)).unwrap());
    assert_eq!(&pc2[..32], b"POINTCACHE2\0\x01\0\0\0\x10\0\0\0\0\0\0\0\0\0\x80\x3f\x03\0\0\0");
    assert_eq!(pc2[32..].as_chunks().0.iter().copied().map(f32::from_le_bytes).collect::<Vec<_>>(), positions(&desk));
    let numbers: Vec<f32> = mdd[8..].as_chunks().0.iter().copied().map(f32::from_be_bytes).collect();
    assert_eq!(
        (&mdd[..8], &numbers[..3], &numbers[3..]),
        (&b"\0\0\0\x03\0\0\0\x10"[..], &[0.0, 0.05, 0.1][..], &positions(&desk)[..])
    );
}

#[test]
fn a_point_cache_is_in_the_order_units_and_axes_of_its_mesh() {
    let desk = Desk::new();
    desk.write("m.obj", "v 0 0 50\nv 30 0 0\nv 0 20 0\nv 30 0 0\nv 0 0 0\nf 1 2 3\nf 1 5 4");
    desk.write("rig.json", r#"{"bodies": [{"type": "mesh", "file": "m.obj", "units": "cm", "up": "z"}, {"type": "box", "position": [5, 0, 0]}]}"#);
    desk.succeed("run rig.json --frames 60 --every 60 --out x.pc2");
    let bytes = std::fs::read(desk.path("x.pc2")).unwrap();
    let numbers: Vec<f32> = bytes[32..].as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    let own = [[0.0, 0.0, 50.0], [30.0, 0.0, 0.0], [0.0, 20.0, 0.0], [30.0, 0.0, 0.0], [0.0; 3]];
    let fallen = own.map(|[x, y, z]| [x, y, z - 50.0 * G as f32]);
    assert_abs_diff_eq!(numbers[..], [own, fallen].as_flattened().as_flattened()[..], epsilon = 1e-3);
}

#[test]
fn a_cloth_is_exported_with_uvs_which_a_rip_and_a_snapshot_keep() {
    let desk = Desk::new();
    desk.write(
        "rig.json",
        r#"{"gravity": [0, 0, 0], "bodies": [{"name": "c", "type": "cloth", "resolution": 4}],
        "script": [{"type": "cut", "link": ["c.5", "c.6"]}]}"#,
    );
    desk.succeed("run rig.json --frames 1 --save torn");
    desk.succeed("run rig.json --resume torn --frames 0 --out x.obj");
    let text = desk.read("x_00001.obj");
    let rows = |kind: &str| -> Vec<Vec<f64>> {
        let numbers = |row: &str| row.split([' ', '/']).map(|word| word.parse().unwrap()).collect();
        text.lines().filter_map(|line| line.strip_prefix(kind)).map(numbers).collect()
    };
    let (vertices, uvs, faces) = (rows("v "), rows("vt "), rows("f "));
    assert_eq!((vertices.len(), uvs.len(), faces.len()), (17, 16, 18));
    for corner in faces.iter().flat_map(|face| face.chunks(2)) {
        let (vertex, uv) = (&vertices[corner[0] as usize - 1], &uvs[corner[1] as usize - 1]);
        assert_abs_diff_eq!(uv[..], [vertex[0] + 0.5, 0.5 - vertex[2]][..], epsilon = 1e-6);
    }
}

#[test]
fn colliders_and_particles_are_written_when_they_are_asked_for() {
    let desk = Desk::new();
    let ball = json!({ "name": "ball", "type": "sphere", "radius": 0.5, "center": [0, -9, 0], "motion": { "keyframes": [{ "time": 1, "offset": [2, 0, 0] }] } });
    let pill = json!({ "type": "capsule", "radius": 0.5, "from": [9, 0, 0], "to": [9, 0, 2] });
    let spray = json!({ "bursts": [{ "time": 0, "count": 7 }], "lifetime": 5, "speed": 0, "drag": 0 });
    desk.write("rig.json", json!({ "colliders": [ball, pill], "emitters": [spray] }).to_string());
    desk.succeed(
        "run rig.json --frames 60 --every 30 --with colliders,particles --out x.obj --out x.glb --out x.particles.csv",
    );

    let rows = table(&desk, "x.particles.csv");
    assert_eq!(rows.len(), 14);
    assert_abs_diff_eq!(rows[13][4].parse::<f64>().unwrap(), -0.5 * G, epsilon = 1e-3);
    assert_eq!(desk.read("x_00060.obj").lines().filter(|line| line.starts_with("p ")).count(), 7);
    // As a solid of unit density, the frame weighs what two balls and a cylinder do, and is not inside out.
    let solid = desk.json("check x_00060.obj --set bodies.0.density=1 --set bodies.0.resolution=40");
    assert_relative_eq!(solid["mass"].as_f64().unwrap(), std::f64::consts::PI * (2.0 / 6.0 + 0.5), max_relative = 0.01);
    assert!(!solid["warnings"].to_string().contains("turned") && !solid["warnings"].to_string().contains("open"));

    let file = gltf::Gltf::open(desk.path("x.glb")).unwrap();
    let names = Vec::from_iter(file.nodes().map(|node| node.name().unwrap()));
    assert!(
        names.len() == 4 && names[0] == "ball" && names[2..] == ["particles_00030", "particles_00060"],
        "{names:?}"
    );
    let keys =
        |channel: gltf::animation::Channel| match channel.reader(|_| file.blob.as_deref()).read_outputs().unwrap() {
            ReadOutputs::Translations(keys) | ReadOutputs::Scales(keys) => {
                Some(Vec::from_iter(keys.map(|[x, _, _]| x)))
            }
            _ => None,
        };
    let keys = Vec::from_iter(file.animations().next().unwrap().channels().filter_map(keys));
    assert_eq!(keys, [vec![0.0, 1.0, 2.0], vec![0.0, 1.0, 0.0], vec![0.0, 1.0]]);
}

#[test]
fn totals_follow_a_throw() {
    let desk = Desk::new();
    desk.write("rig.json", r#"{"bodies": [{"type": "box", "mass": 4, "velocity": [3, 0, 0]}]}"#);
    desk.succeed("run rig.json --seconds 1 --every 60 --out x.totals.csv");
    let last: Vec<f64> = table(&desk, "x.totals.csv")[1].iter().map(|cell| cell.parse().unwrap()).collect();
    let expected = [60.0, 1.0, 18.0, 18.0 + 2.0 * G * G, 12.0, -4.0 * G, 0.0, 3.0, -0.5 * G, 0.0];
    assert_abs_diff_eq!(last[..10], expected[..], epsilon = 1e-4);
}

#[test]
fn a_format_that_cannot_hold_the_result_says_so_before_anything_is_written() {
    let desk = Desk::new();
    for name in ["x.pc2", "x.mdd", "x.glb"] {
        desk.run(&format!("run tear --out x.obj --out x.csv --out {name}"))
            .assert_fails(1, &[name, "`sheet` can tear", ".obj"]);
    }
    desk.run("run stack --out x.pc2").assert_fails(1, &["one body", "--body"]);
    desk.run("run flag --body flga --out x.csv").assert_fails(2, &["did you mean `flag`"]);
    desk.run("run fountain --out x.glb").assert_fails(1, &["particles"]);
    assert!(files(&desk).is_empty(), "{:?}", files(&desk));
    desk.succeed("run tear --body ball --frames 1 --out x.pc2");
}

#[test]
fn no_output_replaces_what_is_read() {
    let desk = Desk::new();
    desk.write("m_00000.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3");
    desk.write("rig.json", r#"{"bodies": [{"type": "mesh", "file": "m_00000.obj", "solid": false}]}"#);
    desk.run("run m_00000.obj --out m.obj").assert_fails(1, &["the input"]);
    desk.run("run rig.json --out m.obj").assert_fails(1, &["a file that the rig names"]);
    desk.run("run rig.json --save m_00000.obj").assert_fails(1, &["a file that the rig names"]);
    desk.run("run rig.json --out q.vtu --out q.pvd").assert_fails(1, &["another output"]);
}

#[test]
fn names_stay_text() {
    let (desk, name) = (Desk::new(), " =cmd|'/c'!A1\n\"</x>\\../y");
    desk.write("rig.json", json!({ "bodies": [{ "name": name, "nodes": [{ "name": "@n" }] }] }).to_string());
    desk.succeed("run rig.json --frames 0 --out x.csv --out x.vtu --out x.glb --out x.obj");
    assert_eq!(table(&desk, "x.csv")[0][2..4], [format!("'{name}"), "'@n".into()]);
    assert!(
        desk.read("x_00000.vtu").contains("&#10;&#34;&#60;/x&#62;") && desk.read("x_00000.obj").lines().count() == 3
    );
    assert_eq!(gltf::Gltf::open(desk.path("x.glb")).unwrap().nodes().next().unwrap().name(), Some(name));
    assert_eq!(files(&desk), ["rig.json", "x.csv", "x.glb", "x.pvd", "x_00000.obj", "x_00000.vtu"]);
}

#[cfg(unix)]
#[test]
fn a_full_disk_or_an_interruption_leaves_the_good_file_and_nothing_else() {
    use std::process::{Command, Stdio};
    for name in ["x.csv", "x.glb", "x.pc2", "x.mdd"] {
        let desk = Desk::new();
        desk.write(name, "good");
        // A limit on the size of files fails a write as a full disk does.
        let limited = format!("trap '' XFSZ; ulimit -f 64; exec \"$0\" run drape --out {name}");
        crate::Ran::from(
            Command::new("sh").args(["-c", &limited, env!("CARGO_BIN_EXE_sinew")]).current_dir(desk.path("")),
        )
        .assert_fails(1, &["cannot write", name]);
        assert_eq!((desk.read(name), files(&desk)), ("good".into(), vec![name.into()]));
    }
    let desk = Desk::new();
    desk.write("x.csv", "good");
    let mut endless = desk.command("run pendulum --seconds 1e8 --out x.csv").stderr(Stdio::null()).spawn().unwrap();
    while !files(&desk).iter().any(|name| name.ends_with(".part") && desk.path(name).metadata().unwrap().len() > 0) {
        std::thread::yield_now();
    }
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", endless.id())]).status().unwrap().success());
    assert_eq!(
        (endless.wait().unwrap().code(), desk.read("x.csv"), files(&desk)),
        (Some(130), "good".into(), vec!["x.csv".into()])
    );
}

#[test]
fn set_changes_any_value_of_a_rig() {
    let desk = Desk::new();
    desk.write("rig.json", FLAG);
    let check = |settings: &str| desk.json(&format!("check rig.json {settings}"));
    assert_relative_eq!(check("--set bodies.a.flag.mass=2")["mass"].as_f64().unwrap(), 3.0, max_relative = 1e-12);
    assert_eq!(check("--set bodies.0.resolution=[2,3] --set bodies.bob.nodes.0.name=x")["nodes"], 7);
    assert_eq!(check("--set bodies.0.resolution=null")["nodes"], 1025);
    desk.succeed("convert rig.json out.json --set air.wind.2=5 --set bodies.bob.velocity.1=-2 --set solver.rate=30");
    assert_eq!(check("--set bodies.bob=null")["bodies"], 1);
    desk.succeed("convert drape tilted.json --set colliders.0.normal.0=0.2");
    assert!(desk.read("tilted.json").contains("[0.2, 1.0, 0.0]"));
    let written: serde_json::Value = serde_json::from_str(&desk.read("out.json")).unwrap();
    assert_eq!(
        [&written["air"]["wind"], &written["bodies"][1]["nodes"][0]["velocity"], &written["solver"]["rate"]],
        [&json!([0.0, 0.0, 5.0]), &json!([0.0, -2.0, 0.0]), &json!(30.0)]
    );
    assert!(
        desk.json("run buggy --seconds 1 --set controls.buggy.throttle=1")["center_of_mass"][0].as_f64().unwrap() > 0.5
    );
    desk.succeed("convert buggy idle.json --set controls.brake=1 --set controls.brake=null");
    assert!(!desk.read("idle.json").contains("\"controls\""));
    for (setting, words) in [
        ("bodies.bbo.mass=2", "did you mean `bob`"),
        ("bodies.bob.mas=2", "did you mean `mass`"),
        ("bodies.bob.mass=-2", "more than 0"),
        ("bodies.bob.mass=heavy", "expected a number"),
        ("bodies.0.stretch.0=100", "set all of it"),
        ("bodies.bob.mas=null", "no key `mas`"),
        ("controls.brake=null", "no control `brake`"),
        ("solver.rate.x=1", "no object or list"),
    ] {
        desk.run(&format!("run rig.json --set {setting}"))
            .assert_fails(1, &["rig.json", setting.split('=').next().unwrap(), words]);
    }
}
