//! No damage to a file makes a reader panic or hang. `SINEW_FUZZ_SECONDS` makes each test run for that long.

use serde_json::{Value, json};
use sinew::{Rig, World};

use crate::mutate::survive;
use crate::{Desk, figure, jbeam, meshes, tetrahedra, trucks};

const WITH_FILES: [&str; 5] = [
    r#"{"type": "mesh", "file": "cube.obj", "units": "ft", "up": "z", "scale": 2, "density": 10, "resolution": 3}"#,
    r#"{"type": "mesh", "file": "cube.obj", "pressure": 50, "stretch": 300, "bending": 0.1, "tear": 900, "pins": [0]}"#,
    r#"{"type": "hair", "file": "cube.obj", "count": 5, "length": 0.2, "scale": 0.5, "resolution": 3}"#,
    r#"{"type": "vehicle", "file": "t.truck", "scale": 2, "mass": 900, "friction": 1, "rotation": [0, 90, 0]}"#,
    r#"{"type": "ragdoll", "file": "c.gltf", "height": 1.5, "clip": "wave", "clip_time": 0.5, "muscles": {"tone": 1}}"#,
];

/// Whether a rig asks for a body that would take long to make, as it may.
fn is_huge(rig: &Value) -> bool {
    let most = |key: &str| {
        let numbers = rig[key].as_array().into_iter().flatten().chain([&rig[key]]);
        numbers.filter_map(Value::as_f64).fold(0.0, f64::max)
    };
    let is_solid = ["box", "ball", "mesh"].iter().any(|kind| rig["type"] == *kind);
    let inside = rig.as_object().into_iter().flat_map(|keys| keys.values());
    most("resolution") > if is_solid { 12.0 } else { 64.0 }
        || most("count") > if rig["file"].is_string() && rig["type"].is_null() { 20.0 } else { 1000.0 }
        || most("rays") > 100.0
        || most("preroll") > 2.0
        || inside.chain(rig.as_array().into_iter().flatten()).any(is_huge)
}

/// Opens each mutation as a file of this name.
fn survive_as(name: &'static str, desk: Desk, seeds: &[Vec<u8>], cases: u64) {
    survive(name, seeds, cases, move |file| {
        desk.write(name, file);
        Rig::open(desk.path(name))
            .is_ok_and(|rig| is_huge(&serde_json::from_str(&rig.to_json()).unwrap()) || World::new(&rig).is_ok())
    });
}

#[test]
fn rigs() {
    let models = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/models")).unwrap();
    let mut seeds: Vec<Vec<u8>> = models.map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect();
    seeds.retain(|seed| seed.len() < 4096);
    seeds.sort();
    // The fixture has every key. Each of its bodies is quick to make alone.
    let fixture = include_bytes!("../fixtures/version-1.json");
    let whole: Value = serde_json::from_slice(fixture).unwrap();
    let bodies = whole["bodies"].as_array().unwrap().iter().filter(|body| body["worn"].is_null());
    let alone = bodies.map(|body| json!({ "colliders": [{ "type": "plane", "groups": ["stage"] }], "bodies": [body] }));
    seeds.extend(alone.map(|rig| format!("{rig:#}").into()));
    seeds.extend([&fixture[..], fixture, crate::typed::UNTIDY.as_bytes()].map(Vec::from));
    let desk = Desk::new();
    for name in ["sail.obj", "frame.truck", "figure.gltf"] {
        desk.write(name, std::fs::read(crate::formats::fixture(name)).unwrap());
    }
    desk.write("dancer.glb", include_bytes!("../../models/dancer.glb"));
    desk.write("cube.obj", meshes::CUBE);
    desk.write("t.truck", &trucks::samples()[2]);
    desk.write("c.gltf", figure::character(figure::MIXAMO, json!({})).to_string());
    seeds.extend(WITH_FILES.map(|body| format!("{{\"bodies\": [\n{body}\n]}}").into()));
    survive_as("rig.json", desk, &seeds, 500);
}

#[test]
fn settings() {
    let seeds = [
        "bodies.ball.mass=2",
        "bodies.0={\"type\": \"Rope\", \"resolution\": 4.0, /* ends */ \"pins\": [\"start\", 3],}",
        "gravity=[0, -9.8, 0]",
        "air.wind.0=1e1",
        "solver.substeps=8",
        "bodies.0=null",
    ];
    let rig = Rig::from_json(r#"{"bodies": [{"name": "ball", "type": "ball"}]}"#).unwrap();
    survive("setting.txt", &seeds.map(Vec::from), 1000, move |setting| {
        String::from_utf8_lossy(setting)
            .split_once('=')
            .is_some_and(|(path, value)| rig.clone().set(path, value).is_ok())
    });
}

#[test]
fn trucks() {
    survive_as("t.truck", Desk::new(), &trucks::samples().map(Vec::from), 1000);
}

#[test]
fn jbeams() {
    let desk = Desk::new();
    desk.write("other.jbeam", r#"{"hand": {"nodes": [["id", "posX", "posY", "posZ"], ["h", 1, 1, 1]]}}"#);
    survive_as("v.jbeam", desk, &[jbeam::SAMPLE.into()], 1000);
}

#[test]
fn meshes() {
    let [(_, text_stl), (_, binary_stl), plies @ ..] = meshes::cube_files();
    let dressed =
        meshes::CUBE.replace("f 5 6 7 8", "vt 0 0\no box\ng top\nv 0.5 0.2 1 1 0 0\nf 5/1 6/1/1 \\\n 7//1 -1 8");
    let character = figure::character(figure::MIXAMO, json!({}));
    for (name, seeds) in [
        ("m.obj", vec![meshes::CUBE.into(), dressed.into()]),
        ("m.stl", vec![text_stl, binary_stl]),
        ("m.ply", plies.map(|file| file.1).into()),
        ("m.gltf", vec![format!("{character:#}").into()]),
    ] {
        survive_as(name, Desk::new(), &seeds, 100);
    }
}

#[test]
fn tetrahedra() {
    for name in ["m.msh", "m.vtk", "m.vtu"] {
        let files = tetrahedra::brick_files().into_iter().filter(|(own, _)| own.ends_with(&name[1..]));
        survive_as(name, Desk::new(), &Vec::from_iter(files.map(|(_, file)| file)), 300);
    }
}

#[test]
fn whole_vehicles() {
    let car = ["runabout/runabout", "runabout/parts/corner", "runabout/parts/engine", "common/wheels"].map(|name| {
        let text = std::fs::read_to_string(crate::formats::fixture(&format!("vehicles/{name}.jbeam"))).unwrap();
        text[text.find('{').unwrap() + 1..text.rfind('}').unwrap()].to_owned()
    });
    survive_as("v.jbeam", Desk::new(), &[format!("{{{}}}", car.concat()).into()], 200);
    survive_as("mod.zip", Desk::new(), &[crate::driving::as_a_mod()], 100);
}
