//! What ordinary mesh files hold is read as their makers meant. A solid's density is 200 kg/m³.

use std::f64::consts::PI;

use approx::assert_relative_eq;
use serde_json::{Value, json};
use sinew::{Rig, World};

use crate::Desk;
use crate::characters::skin_of;
use crate::meshes::CUBE;
use crate::shapes::{Cube, TETRAHEDRON, ball, lathe};

fn check(name: &str, file: impl AsRef<[u8]>, options: &str) -> Value {
    let desk = Desk::new();
    desk.write(name, file);
    desk.json(&format!("check {name} {options}"))
}

fn mass(checked: &Value) -> f64 {
    checked["mass"].as_f64().unwrap()
}

#[test]
fn instances_are_each_a_copy() {
    let mut cube = Cube::new();
    let places = cube.floats("VEC3", 3, [0., 0., 0., 3., 0., 0., 6., 0., 0.]);
    let sizes = cube.floats("VEC3", 3, [1., 1., 1., 1., 1., 1., 2., 1., 1.]);
    let instances = json!({ "attributes": { "TRANSLATION": places, "SCALE": sizes } });
    cube.json["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": instances });
    cube.json["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]);
    assert_relative_eq!(mass(&check("m.gltf", cube.text(), "")), 800.0, max_relative = 1e-9);
}

#[test]
fn morph_targets_start_at_the_nodes_weights_or_else_the_meshs() {
    let mut cube = Cube::new();
    let taller = cube.floats("VEC3", 8, Cube::corners().flat_map(|[_, y, _]| [0.0, y, 0.0]));
    cube.primitive()["targets"] = json!([{ "POSITION": taller }]);
    cube.json["meshes"][0]["weights"] = json!([1]);
    assert_relative_eq!(mass(&check("m.gltf", cube.text(), "")), 400.0, max_relative = 1e-9);
    cube.json["nodes"][0]["weights"] = json!([0.5]);
    assert_relative_eq!(mass(&check("m.gltf", cube.text(), "")), 300.0, max_relative = 1e-9);
}

#[test]
fn a_mirrored_node_is_not_inside_out() {
    let (desk, mut cube) = (Desk::new(), Cube::new());
    cube.json["nodes"][0]["scale"] = json!([-1, 1, 1]);
    desk.write("m.gltf", cube.text());
    let world = World::new(&Rig::open(desk.path("m.gltf")).unwrap()).unwrap();
    let skin = &world.bodies().next().unwrap().skins()[0];
    let corners = skin.triangles.iter().map(|triangle| triangle.map(|corner| skin.vertices[corner as usize].coords));
    assert_relative_eq!(corners.map(|[a, b, c]| a.dot(&b.cross(&c)) / 6.0).sum::<f64>(), 1.0, max_relative = 1e-6);
    assert!(world.warnings().is_empty(), "{:?}", world.warnings());
}

#[test]
fn a_required_extension_that_is_not_known_is_refused_by_name() {
    let (desk, mut cube) = (Desk::new(), Cube::new());
    cube.json["extensionsRequired"] = json!(["KHR_materials_unlit", "KHR_technique_webgl"]);
    assert_relative_eq!(mass(&check("m.gltf", cube.text(), "")), 200.0, max_relative = 1e-9);
    cube.json["extensionsRequired"] = json!(["ACME_mesh_folding"]);
    desk.write("m.gltf", cube.text());
    desk.run("check m.gltf").assert_fails(1, &["m.gltf", "ACME_mesh_folding"]);
}

#[test]
fn off_strips_and_stray_faces_give_the_tetrahedron() {
    let vertices = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n";
    let off = format!("OFF\n# A note\n4 4 6\n{vertices}3 0 2 1\n3 0 1 3\n3\n0 3\n2\n3 1 2 3 255 0 0\n");
    let strips = format!(
        "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
        element tristrips 1\nproperty list int int vertex_indices\nend_header\n{vertices}9 0 2 1 3 -1 1 3 0 2\n"
    );
    for (name, file, warnings) in [("t.off", off, 0), ("t.ply", strips, 0), ("t.obj", format!("{TETRAHEDRON}f 1 2"), 1)]
    {
        let checked = check(name, file, "");
        assert_relative_eq!(mass(&checked), 200.0 / 6.0, max_relative = 1e-9);
        assert_eq!(checked["warnings"].as_array().unwrap().len(), warnings, "{name}: {}", checked["warnings"]);
    }
}

#[test]
fn lines_become_ropes_that_hang_at_their_length() {
    let desk = Desk::new();
    desk.write("l.obj", "v 0 0 0\nv 1 0 0\nv 1 0 1\nv 9 9 9\nl 1 2 3");
    desk.write("rig.json", r#"{"bodies": [{"type": "mesh", "file": "l.obj", "pins": [0], "drag": 3}]}"#);
    let mut world = World::new(&Rig::open(desk.path("rig.json")).unwrap()).unwrap();
    assert_eq!((world.nodes().count(), world.links().count()), (3, 2));
    crate::common::run(&mut world, 8.0);
    assert_relative_eq!(crate::common::lowest(&world), -2.0, max_relative = 0.02);
}

#[test]
fn a_format_that_is_not_opened_is_named() {
    let desk = Desk::new();
    for (name, file, words) in [
        ("m.fbx", &b"Kaydara FBX Binary  \0\x1a\0"[..], ".fbx"),
        ("m.dae", b"<?xml version=\"1.0\"?><COLLADA/>", ".dae"),
        ("m.usda", b"#usda 1.0\n", ".usda"),
        ("m.xyzzy", b"1 2 3\n", ".xyzzy"),
    ] {
        desk.write(name, file);
        let ran = desk.run(&format!("check {name}"));
        ran.assert_fails(1, &[words, "glTF"]);
        assert!(!ran.stderr.contains("expected"), "{}", ran.stderr);
    }
}

#[test]
fn an_implausible_size_suggests_units_until_they_are_stated() {
    let suggests = |side: &str, options: &str| {
        let scaled =
            |line: &str| if line.starts_with('v') { line.replace('1', side) + "\n" } else { format!("{line}\n") };
        check("m.obj", String::from_iter(CUBE.lines().map(scaled)), options)["warnings"].to_string().contains("`units`")
    };
    assert!(suggests("40", "") && suggests("0.001", ""));
    assert!(
        !suggests("2", "")
            && !suggests("40", "--set bodies.0.units=mm")
            && !suggests("40", "--set bodies.0.scale=0.01")
    );
}

#[test]
fn a_solid_with_holes_is_filled_as_the_whole_one_is() {
    let whole = check("m.obj", lathe(ball, |_| true), "");
    assert_relative_eq!(mass(&whole), 200.0 * PI / 6.0, max_relative = 0.01);
    let holes: [fn([f64; 3]) -> bool; 3] =
        [|[_, y, _]| y > -0.47, |[x, _, _]| x < 0.48, |[x, y, z]| (97.0 * x + 61.0 * y + 43.0 * z).sin() < 0.995];
    for is_kept in holes {
        let holed = check("m.obj", lathe(ball, is_kept), "");
        assert!(holed["warnings"].to_string().contains("solid with holes"), "{}", holed["warnings"]);
        assert_relative_eq!(mass(&holed), mass(&whole), max_relative = 0.03);
        assert_relative_eq!(holed["links"].as_f64().unwrap(), whole["links"].as_f64().unwrap(), max_relative = 0.1);
    }
}

#[test]
fn a_scan_with_an_open_base_lands_in_shape() {
    let desk = Desk::new();
    desk.write("m.obj", lathe(ball, |[_, y, _]| y > -0.45));
    let mut world = World::new(&Rig::open(desk.path("m.obj")).unwrap()).unwrap();
    let height = |world: &World| skin_of(world).iter().map(|vertex| vertex.y).fold(0.0, f64::max);
    crate::common::run(&mut world, 2.0);
    assert!((0.8..1.2).contains(&height(&world)), "{}", height(&world));
}

#[test]
fn bags_skirts_and_tubes_stay_sheets_and_solid_decides() {
    let is_a_sheet = |file: &str, options: &str| mass(&check("m.obj", file, options)) < 2.0;
    let bag = lathe(ball, |[_, y, _]| y < 0.42);
    let skirt = lathe(|along| [0.4 - 0.25 * along, 0.6 * along], |_| true);
    let sleeve = lathe(|along| [0.1, 0.6 * along], |_| true);
    let parachute = lathe(ball, |[_, y, _]| y > 0.0);
    for sheet in [&bag, &skirt, &sleeve, &parachute] {
        assert!(is_a_sheet(sheet, "") && !is_a_sheet(sheet, "--set bodies.0.solid=true"));
    }
    assert!(is_a_sheet(&lathe(ball, |[_, y, _]| y > -0.47), "--set bodies.0.solid=false"));
}
