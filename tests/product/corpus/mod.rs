//! Other people's files, from the folder named by `SINEW_CORPUS`.

mod characters;
mod vehicles;

use std::collections::HashMap;
use std::path::PathBuf;

use approx::assert_relative_eq;
use serde_json::json;
use sinew::nalgebra::Point3;
use sinew::{Rig, World};

use crate::Desk;
use crate::characters::{assert_same_skin, skin_in, skin_of};
use crate::common::{self, energy_gain, lowest, top_speed};

fn corpus() -> PathBuf {
    std::env::var_os("SINEW_CORPUS").expect("set SINEW_CORPUS to the folder of test files").into()
}

/// The rows of the table of expected figures whose file passes a test.
fn expected(wanted: impl Fn(&str) -> bool) -> Vec<HashMap<String, String>> {
    let table =
        csv::ReaderBuilder::new().delimiter(b'\t').flexible(true).from_path(corpus().join("EXPECTED.tsv")).unwrap();
    let mut rows: Vec<HashMap<String, String>> = table.into_deserialize().map(Result::unwrap).collect();
    rows.retain(|row| wanted(&row["file"]));
    assert!(!rows.is_empty());
    rows
}

#[test]
#[ignore = "needs the corpus"]
fn every_mesh_agrees_with_an_independent_reader_and_simulates() {
    for mut row in expected(|file| file.starts_with("mesh/")) {
        // The table's notes give these, for a reader that welds near misses and minds concave polygons.
        let noted: &[_] = match &*row["file"] {
            "mesh/angle_block.STL" => &[("welded_vertices", "352"), ("closed", "yes"), ("volume", "1.145523")],
            "mesh/concave_polygon.obj" => &[("area", "0.2454967")],
            _ => &[],
        };
        row.extend(noted.iter().map(|&(key, value)| (key.into(), value.into())));
        let path = corpus().join(&row["file"]);
        let with =
            |keys| common::world(&json!({ "bodies": [common::with(json!({ "type": "mesh", "file": path }), keys)] }));
        // The table's reader splits every polygon as a fan, and this file has 8 concave ones that are not flat.
        let leeway = if row["file"].contains("control_mesh") { 1e-2 } else { 1e-3 };
        let sheet = with(json!({ "mass_per_area": 1 }));
        assert_eq!(sheet.nodes().count().to_string(), row["welded_vertices"], "{path:?}");
        assert_eq!(skin_of(&sheet).len().to_string(), row["vertices"], "{path:?}");
        if !sheet.warnings().iter().any(|warning| warning.contains("repeated")) {
            assert_relative_eq!(common::mass(&sheet), row["area"].parse().unwrap(), max_relative = leeway);
        }
        // Of the others, the table's volume is that of faces which are wound against each other.
        if row["closed"] == "yes" && !row["notes"].contains("inconsistent winding") {
            let solid = with(json!({ "density": 1 }));
            assert_relative_eq!(common::mass(&solid), row["volume"].parse().unwrap(), max_relative = leeway);
        }
        let mut world = World::new(&Rig::open(&path).unwrap()).unwrap();
        assert!(energy_gain(&mut world, 1.0, |_| {}) < 0.02, "{path:?}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn compressed_files_give_what_their_plain_ones_do() {
    let open = |file: &str| World::new(&Rig::open(corpus().join(file)).unwrap()).unwrap();
    for (compressed, plain) in [
        ("compressed/BoxMeshopt.glb", "mesh/BoxInterleaved.glb"),
        ("compressed/RiggedFigure.gltf", "skinned/RiggedFigure.gltf"),
    ] {
        let [own, other] = [compressed, plain].map(|file| skin_of(&open(file)));
        // Compression rounds and reorders the vertices.
        let is_among = |all: &[Point3<f64>], vertex: &Point3<f64>| all.iter().any(|near| (near - vertex).norm() < 3e-3);
        assert!(own.iter().all(|vertex| is_among(&other, vertex)), "{compressed}");
        assert!(other.iter().all(|vertex| is_among(&own, vertex)), "{compressed}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn garments_are_sheets_and_a_bunny_with_no_base_is_not() {
    let desk = Desk::new();
    for file in ["dress_panels", "shirt", "shirt_coarse", "skirt16x64", "square2K"] {
        let world = World::new(&Rig::open(corpus().join(format!("garment/{file}.obj"))).unwrap()).unwrap();
        assert_eq!(world.nodes().count(), skin_of(&world).len(), "{file}");
    }
    let path = corpus().join("mesh/bunny3K.obj");
    let whole = World::new(&Rig::open(&path).unwrap()).unwrap();
    let skin = &whole.bodies().next().unwrap().skins()[0];
    let heights = || skin.vertices.iter().map(|vertex| vertex.y);
    let (low, high) = (heights().fold(f64::MAX, f64::min), heights().fold(f64::MIN, f64::max));
    let is_kept = |triangle: &&[u32; 3]| {
        triangle.iter().any(|&corner| skin.vertices[corner as usize].y > low + 0.03 * (high - low))
    };
    let vertices = skin.vertices.iter().map(|vertex| format!("v {} {} {}\n", vertex.x, vertex.y, vertex.z));
    let faces = skin.triangles.iter().filter(is_kept).map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    desk.write("cut.obj", String::from_iter(vertices.chain(faces)));
    let cut = World::new(&Rig::open(desk.path("cut.obj")).unwrap()).unwrap();
    assert!(cut.warnings().iter().any(|warning| warning.contains("with holes")), "{:?}", cut.warnings());
    assert_relative_eq!(common::mass(&cut), common::mass(&whole), max_relative = 0.03);
}

#[test]
#[ignore = "needs the corpus"]
fn spot_lands_wobbles_and_keeps_its_shape() {
    let mut world = World::new(&Rig::open(corpus().join("mesh/spot.obj")).unwrap()).unwrap();
    let landmarks = |world: &World| -> Vec<Point3<f64>> { skin_of(world).into_iter().step_by(50).collect() };
    let start = landmarks(&world);
    // The worst change in the distance between two landmarks, as a share of its 1.7 m height.
    let distortion = |world: &World| {
        let now = landmarks(world);
        let pairs = (0..now.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        pairs.map(|(a, b)| ((now[a] - now[b]).norm() - (start[a] - start[b]).norm()).abs() / 1.7).fold(0.0, f64::max)
    };
    let mut most = 0.0_f64;
    common::watch(&mut world, 8.0, |world| most = most.max(distortion(world)));
    assert!(most > 0.05 && distortion(&world) < 0.03, "{most} at most, and {} at the end", distortion(&world));
    assert!(lowest(&world).abs() < 1e-4 && top_speed(&world) < 0.2, "{} m/s", top_speed(&world));
}

#[test]
#[ignore = "needs the corpus"]
fn every_character_agrees_with_independent_readers_and_falls_whole() {
    for row in expected(|file| file.starts_with("skinned/")) {
        let (desk, file) = (Desk::new(), corpus().join(&row["file"]));
        let clip = (row["animations"].parse::<u32>().unwrap() - 1).min(2).to_string();
        let body = json!({ "name": "d", "type": "ragdoll", "file": file, "height": 1, "clip": clip, "clip_time": 0.3, "position": [0, 0.5, 0] });
        desk.write("rig.json", json!({ "colliders": [{ "type": "plane" }], "bodies": [body] }).to_string());
        let mut world = World::new(&Rig::open(desk.path("rig.json")).unwrap()).unwrap();
        let counts = [common::body(&world, "d").bones().len(), skin_of(&world).len()].map(|count| count.to_string());
        assert_eq!(counts, [&*row["joints"], &*row["vertices"]], "{file:?}");
        assert_eq!(world.find("d.left_hip").is_ok(), !row["file"].contains("Fox"), "{file:?}");

        assert!(energy_gain(&mut world, 4.0, |world| assert!(world.stats().strain_max < 0.03)) < 0.02, "{file:?}");
        assert!(skin_of(&world).iter().all(|vertex| (-0.12..0.8).contains(&vertex.y)), "{file:?}");
        desk.succeed("run rig.json --seconds 4 --out fall.glb");
        assert_same_skin(&skin_of(&world), &skin_in(&std::fs::read(desk.path("fall.glb")).unwrap(), 240), 1e-4);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_rigged_figure_stands_unaided() {
    let body =
        json!({ "name": "d", "type": "ragdoll", "file": corpus().join("skinned/RiggedFigure.gltf"), "muscles": {} });
    let mut world = common::world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [body] }));
    common::run(&mut world, 10.0);
    assert!(common::node(&world, "d.neck").position().y > 1.05);
}

#[test]
#[ignore = "needs the corpus"]
fn a_cape_on_the_running_fox_strays_no_further_than_it_may() {
    let fox = json!({ "name": "fox", "type": "ragdoll", "file": corpus().join("skinned/Fox.gltf"), "height": 0.511, "muscles": { "kinematic": true, "clip": "Run" } });
    let dressed = |pins| {
        let cape = json!({ "name": "cape", "type": "cloth", "size": [0.24, 0.36], "resolution": [9, 13], "position": [0, 0.46, -0.08], "pins": pins,
            "worn": { "by": "fox", "distance": 0.04, "backstop": 0.02 } });
        common::world(&json!({ "air": { "wind": [0, 0, -5] }, "bodies": [fox, cape] }))
    };
    // A cape that is pinned all over shows each node's place on the fox.
    let (mut loose, mut skinned) =
        (dressed(json!(["front"])), dressed(json!([{ "min": [-1, -1, -1], "max": [1, 1, 1] }])));
    let mut furthest = 0.0_f64;
    common::watch(&mut loose, 4.0, |loose| {
        skinned.step().unwrap();
        let pairs = common::body(loose, "cape").nodes().zip(common::body(&skinned, "cape").nodes());
        furthest = pairs.map(|(node, place)| (node.position() - place.position()).norm()).fold(furthest, f64::max);
    });
    assert!((0.039..0.041).contains(&furthest), "{furthest} m");
}
