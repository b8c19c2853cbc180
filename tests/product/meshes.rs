//! OBJ files.

use approx::assert_relative_eq;

use crate::Desk;

const CUBE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n\
    f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";

#[test]
fn a_mesh_starts_half_its_height_up_and_lands_in_shape() {
    let desk = Desk::new();
    desk.write("cube.obj", CUBE);
    let mut world = sinew::World::new(&sinew::Rig::open(desk.path("cube.obj")).unwrap()).unwrap();
    assert_eq!(crate::common::lowest(&world), 0.5);
    crate::common::run(&mut world, 4.0);
    let [low, high] = ["cube.0", "cube.6"].map(|path| crate::common::node(&world, path).position());
    assert!(low.y.abs() < 1e-3, "{low}");
    assert_relative_eq!((high - low).norm(), 3_f64.sqrt(), max_relative = 0.03);
}

#[test]
fn a_mesh_is_found_beside_its_rig_and_takes_a_density() {
    let desk = Desk::new();
    desk.write("scene/parts/cube.obj", CUBE);
    desk.write(
        "scene/rig.json",
        r#"{"bodies": [{"type": "mesh", "file": "parts/cube.obj", "scale": 2, "density": 10}]}"#,
    );
    assert_relative_eq!(desk.json("check scene/rig.json")["mass"].as_f64().unwrap(), 80.0, max_relative = 1e-9);
}

#[test]
fn every_way_of_writing_a_mesh_gives_the_same_body() {
    let desk = Desk::new();
    let hash = |text: &str| {
        desk.write("cube.OBJ", text);
        desk.json("run cube.OBJ --frames 30")["state_hash"].clone()
    };
    let expected = hash(CUBE);
    for variant in [
        format!("\u{feff}{}", CUBE.replace('\n', "\r\n")),
        CUBE.replace('\n', "\r"),
        CUBE.replace(' ', " \t").replace('\n', " # note\n\n"),
        CUBE.replace("f 5 6 7 8", "vt 0 0\ng top\nf -4/1 -3/1/1 \\\n -2//1 -1"),
        CUBE.replace("v 1 1 1", "v 1e0 +1. 1.0 0.5 0.5 0.5"),
    ] {
        assert_eq!(hash(&variant), expected, "{variant}");
    }
}

#[test]
fn repairs_are_reported() {
    let desk = Desk::new();
    desk.write("seam.obj", CUBE.replace("f 4 1 5 8", "v 0 1 0\nf 9 1 5 8\nf 1 2 6"));
    desk.write("open.obj", CUBE.replace("f 4 1 5 8", ""));
    let warnings = |file: &str| desk.json(&format!("check {file}"))["warnings"].to_string();
    assert!(["1 vertices were merged", "1 repeated"].iter().all(|words| warnings("seam.obj").contains(words)));
    assert!(warnings("open.obj").contains("4 edges are open"));
}

#[test]
fn a_bad_mesh_is_refused_with_its_line() {
    let desk = Desk::new();
    for (text, words) in [
        ("", "no faces"),
        ("v 0 0 0\nv 1,5 0 0", "line 2: `1,5`"),
        ("v 0 0", "line 1: a vertex needs three"),
        ("v nan 0 0", "line 1: `nan`"),
        ("v 0 0 0\nf 1 2 3", "line 2: the face uses vertex 3"),
        ("v 0 0 0\nf 1 0 -2", "line 2: `0`"),
        ("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3", "no face with any area"),
    ] {
        desk.write("bad.obj", text);
        desk.run("check bad.obj").assert_fails(1, &["bad.obj", words]);
    }
}
