//! What characters wear: contact with their skin, paint, seams, detail and hair.

use std::f64::consts::TAU;
use std::fmt::Write;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::{Isometry3, Point3};
use sinew::{Rig, World};

use crate::Desk;
use crate::animation::stage;
use crate::characters::{assert_same_skin, skin_in};
use crate::common::skin::{rms_stretch, share_inside, vertices};
use crate::common::winding::{is_inside, triangles};
use crate::common::*;
use crate::figure::{MIXAMO, character};

/// An OBJ of `columns` by `rows` vertices, each of which `vertex` gives the numbers of, from its shares of the way along both.
fn grid([columns, rows]: [usize; 2], first: usize, vertex: impl Fn(f64, f64) -> Vec<f64>) -> String {
    let mut text = String::new();
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let numbers = vertex(column as f64 / (columns - 1) as f64, row as f64 / (rows - 1) as f64);
        writeln!(text, "v {}", Vec::from_iter(numbers.iter().map(|number| format!("{number:.6}"))).join(" ")).unwrap();
        let here = first + row * columns + column + 1;
        if row > 0 && column > 0 {
            writeln!(text, "f {} {} {here} {}", here - columns - 1, here - columns, here - 1).unwrap();
        }
    }
    text
}

fn open(desk: &Desk, rig: Value) -> World {
    desk.write("rig.json", rig.to_string());
    World::new(&Rig::open(desk.path("rig.json")).unwrap()).unwrap()
}

/// Of one mesh, from this OBJ.
fn sheet(obj: &str, keys: Value, rig: Value) -> World {
    let desk = Desk::new();
    desk.write("sheet.obj", obj);
    open(
        &desk,
        with(json!({ "bodies": [with(json!({ "name": "s", "type": "mesh", "file": "sheet.obj" }), keys)] }), rig),
    )
}

#[test]
fn the_dancers_dress_stays_on_her_and_out_of_her() {
    let (mut world, mut shares, mut stretch) = (model("dancer"), Vec::new(), 0.0);
    for _ in 0..20 {
        run(&mut world, 0.2);
        shares.push(share_inside(&world, "dress", "dancer"));
        stretch += rms_stretch(body(&world, "dress")) / 20.0;
        assert_eq!(crossings(&world), 0, "at {}", world.time());
    }
    assert!(stretch < 0.03, "{stretch}");
    assert!(shares.iter().sum::<f64>() / 20.0 < 0.005 && shares.iter().all(|&share| share < 0.015), "{shares:?}");
    assert!(world.warnings().is_empty(), "{:?}", world.warnings());
}

#[test]
fn the_export_has_the_character_on_its_skeleton_and_the_dress_once() {
    let (desk, mut world) = (Desk::new(), model("dancer"));
    desk.succeed("run dancer --seconds 0.5 --out dressed.glb");
    run(&mut world, 0.5);
    let glb = std::fs::read(desk.path("dressed.glb")).unwrap();
    assert_same_skin(&vertices(body(&world, "dancer")), &skin_in(&glb, 30), 1e-5);

    let file = gltf::Gltf::from_slice(&glb).unwrap();
    let unskinned = file.nodes().filter(|node| node.skin().is_none()).filter_map(|node| node.mesh());
    let [dress] = &Vec::from_iter(unskinned.flat_map(|mesh| mesh.primitives()))[..] else { panic!("not one dress") };
    let reader = dress.reader(|_| file.blob.as_deref());
    let moves = reader.read_morph_targets().last().unwrap().0.unwrap();
    let moved =
        |(start, step): ([f32; 3], [f32; 3])| Point3::from([0, 1, 2].map(|axis| f64::from(start[axis] + step[axis])));
    let written = Vec::from_iter(reader.read_positions().unwrap().zip(moves).map(moved));
    let is_written = |vertex: &Point3<f64>| written.iter().any(|other| (other - vertex).norm() < 1e-5);
    assert!(vertices(body(&world, "dress")).iter().all(is_written));
}

#[test]
fn a_dressed_character_that_is_teleported_or_reset_takes_its_clothes_along() {
    let (mut moved, mut still) = (model("dancer"), model("dancer"));
    let dancer = moved.find_body("dancer").unwrap();
    moved.teleport_by(dancer, Isometry3::translation(5.0, 0.0, 0.0)).unwrap();
    [&mut moved, &mut still].into_iter().for_each(|world| run(world, 0.1));
    let shifted =
        Vec::from_iter(vertices(body(&still, "dress")).iter().map(|own| Point3::new(own.x + 5.0, own.y, own.z)));
    assert_same_skin(&vertices(body(&moved, "dress")), &shifted, 0.01);

    moved.reset(dancer).unwrap();
    run(&mut moved, 0.5);
    assert!(body(&moved, "dress").center_of_mass().x.abs() < 0.1 && share_inside(&moved, "dress", "dancer") < 0.015);
}

#[test]
fn layers_that_start_grazing_the_skin_are_eased_out_and_keep_their_order() {
    // Aprons down the figure's front, which is at z = 0.1. The first starts 5 mm inside that, below its pins.
    let desk = Desk::new();
    let apron = |(name, top, depth): (&str, f64, f64)| {
        let vertex = |across: f64, down: f64| {
            vec![0.16 * across - 0.08, 1.4 - 0.4 * down, top + (depth - top) * (4.0 * down).min(1.0)]
        };
        desk.write(&format!("{name}.obj"), grid([7, 15], 0, vertex));
        let pins = json!([{ "min": [-1, 1.39, -1], "max": [1, 2, 1] }]);
        json!({ "name": name, "type": "mesh", "file": format!("{name}.obj"), "pins": pins, "worn": { "by": "d" } })
    };
    let bodies = [("under", 0.108, 0.095), ("over", 0.12, 0.102)].map(apron);
    let keys = json!({ "muscles": { "kinematic": true, "clip": "wave", "repeat": false } });
    let rig = json!({ "preroll": 0.5, "air": { "wind": [0, 0, -4] }, "bodies": bodies });
    let mut world = stage(&desk, &character(MIXAMO, json!({})), keys, rig).unwrap();
    for _ in 0..8 {
        assert_eq!((share_inside(&world, "under", "d"), crossings(&world)), (0.0, 0), "at {}", world.time());
        assert!(body(&world, "over").center_of_mass().z > body(&world, "under").center_of_mass().z);
        run(&mut world, 0.25);
    }
}

#[test]
fn a_garment_that_starts_astray_or_buried_gets_a_warning() {
    for (position, words) in [([2.0, 1.2, 0.0], "nowhere near"), ([0.0, 1.2, 0.0], "deep inside")] {
        let patch =
            json!({ "type": "cloth", "size": 0.1, "resolution": 4, "position": position, "worn": { "by": "d" } });
        let world =
            stage(&Desk::new(), &character(MIXAMO, json!({})), json!({}), json!({ "bodies": [patch] })).unwrap();
        assert!(world.warnings()[0].contains(words), "{:?}", world.warnings());
    }
}

#[test]
fn a_dressed_character_can_be_included_anywhere_with_a_detail_that_takes_its_size() {
    let desk = Desk::new();
    desk.write("dancer.glb", include_bytes!("../../models/dancer.glb"));
    desk.write("fine.obj", grid([3, 3], 0, |x, down| vec![0.05 * x, 1.3 - 0.05 * down, 0.115]));
    let dancer = json!({ "name": "d", "type": "ragdoll", "file": "dancer.glb", "scale": 2, "position": [1, 0, 0] });
    let dress = json!({ "name": "s", "type": "mesh", "part": "dress", "detail": "fine.obj", "worn": { "by": "d" } });
    desk.write("one.json", json!({ "bodies": [dancer, dress] }).to_string());
    let world = open(&desk, json!({ "include": [{ "file": "one.json", "position": [0, 0, 3] }] }));
    assert_abs_diff_eq!(vertices(body(&world, "one/s"))[0], Point3::new(1.0, 2.6, 3.23), epsilon = 1e-4);
}

#[test]
fn a_hand_passes_through_clothing_unless_it_is_told_not_to() {
    let lowest_under = |worn: Value| {
        let scrap = json!({ "name": "scrap", "type": "cloth", "size": 0.03, "resolution": 3, "position": [0.8, 1.5, 0], "worn": worn });
        let (keys, rig) = (json!({ "muscles": { "kinematic": true } }), json!({ "bodies": [scrap] }));
        let mut world = stage(&Desk::new(), &character(MIXAMO, json!({})), keys, rig).unwrap();
        run(&mut world, 1.0);
        let (scrap, skin) = (body(&world, "scrap"), triangles(body(&world, "d")));
        assert!(!scrap.nodes().any(|node| is_inside(node.position(), &skin)));
        scrap.center_of_mass().y
    };
    assert!(lowest_under(json!({ "by": "d" })) < 0.05);
    assert_abs_diff_eq!(lowest_under(json!({ "by": "d", "ignores": [] })), 1.475, epsilon = 0.005);
}

#[test]
fn soft_pins_sag_by_g_over_omega_squared_whether_listed_or_painted() {
    let obj = grid([4, 4], 0, |x, z| vec![x, 0.0, z, 0.5, 1.0, 0.0]);
    let everything = json!({ "min": [-1, -1, -1], "max": [2, 1, 2] });
    for (pin, frequency) in [
        (json!({ "soft": everything, "frequency": 3 }), 3.0),
        (json!({ "paint": "red", "frequency": 8 }), 8.0 * 0.5 * 0.5),
        (json!({ "paint": "green" }), f64::INFINITY),
    ] {
        let mut world = sheet(&obj, json!({ "pins": [pin] }), json!({}));
        run(&mut world, 2.0);
        assert_relative_eq!(-lowest(&world), 9.81 / (TAU * frequency).powi(2), max_relative = 0.03);
    }
}

#[test]
fn a_painted_distance_holds_each_node_to_its_own() {
    let desk = Desk::new();
    desk.write("flap.obj", grid([3, 6], 0, |x, out| vec![0.1 * x, 1.3, 0.15 + 0.5 * out, out, 0.0, 0.0]));
    let worn = json!({ "by": "d", "distance": { "paint": "red", "to": 0.05 } });
    let rig = json!({ "bodies": [{ "name": "flap", "type": "mesh", "file": "flap.obj", "stretch": 1, "bending": 0, "worn": worn }] });
    let mut world =
        stage(&desk, &character(MIXAMO, json!({})), json!({ "muscles": { "kinematic": true } }), rig).unwrap();
    let start = vertices(body(&world, "flap"));
    run(&mut world, 2.0);
    for (start, now) in start.iter().zip(vertices(body(&world, "flap"))) {
        assert_abs_diff_eq!((now - start).norm(), 0.05 * (start.z - 0.15) / 0.5, epsilon = 1e-3);
    }
}

#[test]
fn painted_stiffness_multiplies_the_materials() {
    let obj = grid([3, 11], 0, |x, down| vec![0.2 * x, -down, 0.0, 0.75, 0.0, 0.0]);
    let keys = json!({ "stretch": 20, "drag": 5, "stiffen": { "paint": "red", "to": 5 }, "pins": [{ "min": [-1, -0.01, -1], "max": [1, 1, 1] }] });
    let mut world = sheet(&obj, keys, json!({}));
    run(&mut world, 4.0);
    // wL²/2 over the stiffness, which is 1 + 0.75 × 4 times that stated.
    assert_relative_eq!(-lowest(&world) - 1.0, 0.2 * 9.81 / (2.0 * 20.0 * 4.0), max_relative = 0.05);
}

#[test]
fn panels_are_sewn_by_their_loose_edges_or_by_distance_and_the_seam_bears_weight() {
    let panel = |first: usize, top: f64| grid([5, 5], first, move |x, down| vec![0.4 * x, top - 0.4 * down, 0.0]);
    let panels = panel(0, 0.0) + &panel(25, -0.45);
    let threads = String::from_iter((21..=25).map(|vertex| format!("l {vertex} {}\n", vertex + 5)));
    for (obj, sew) in [(panels.clone() + &threads, json!(true)), (panels, json!(0.06))] {
        let keys = json!({ "sew": sew, "pins": [{ "min": [-1, -0.01, -1], "max": [1, 1, 1] }] });
        let mut world = sheet(&obj, keys, json!({ "preroll": 1, "air": {} }));
        run(&mut world, 1.0);
        let sewn = vertices(body(&world, "s"));
        assert_same_skin(&sewn[20..25], &sewn[25..30], 1e-3);
        assert_abs_diff_eq!(lowest(&world), -0.8, epsilon = 0.01);
    }
}

#[test]
fn a_fine_mesh_rides_on_a_coarse_one_and_keeps_its_relief() {
    let desk = Desk::new();
    let relief = |x: f64, z: f64| 0.01 * (20.0 * x).sin() * (9.0 * z).cos();
    desk.write("coarse.obj", grid([4, 4], 0, |x, z| vec![x, 0.0, z]));
    desk.write("fine.obj", grid([30, 30], 0, |x, z| vec![x, relief(x, z), z]));
    let motion = json!({ "keyframes": [{ "time": 1, "rotation": [0, 0, 90] }] });
    let pins = json!([{ "min": [-1, -1, -1], "max": [2, 1, 2] }]);
    let coarse = json!({ "name": "s", "type": "mesh", "file": "coarse.obj", "detail": "fine.obj", "pins": pins, "motion": motion });
    let mut world = open(&desk, json!({ "bodies": [coarse] }));
    let turned = Vec::from_iter(vertices(body(&world, "s")).iter().map(|own| Point3::new(-own.y, own.x, own.z)));
    run(&mut world, 1.0);
    assert_eq!((world.nodes().count(), turned.len()), (16, 900));
    assert!(turned.iter().all(|own| (own.x + relief(own.y, own.z)).abs() < 1e-4));
    assert_same_skin(&vertices(body(&World::from_snapshot(&world.snapshot()).unwrap(), "s")), &turned, 1e-5);
}

#[test]
fn hair_grows_along_a_files_curves_and_keeps_their_shape() {
    let desk = Desk::new();
    let point = |turn: f64, z: f64| Point3::new(0.1 * turn.sin(), 0.1 * turn.cos(), z);
    let strand = |z: f64| {
        String::from_iter(
            (0..=30)
                .map(|step| point(0.1 * f64::from(step), z))
                .map(|own| format!("v {} {} {}\n", own.x, own.y, own.z)),
        )
    };
    let line =
        |first: u32| format!("l {}\n", Vec::from_iter((first..first + 31).map(|vertex| vertex.to_string())).join(" "));
    desk.write("curves.obj", strand(0.0) + &strand(0.05) + &line(1) + &line(32));
    let hair = json!({ "name": "h", "type": "hair", "file": "curves.obj", "resolution": 11 });
    let mut world = open(&desk, json!({ "gravity": [0, 0, 0], "bodies": [hair] }));
    run(&mut world, 1.0);
    let wanted = [0.0, 0.05].map(|z| Vec::from_iter((0..=10).map(|step| point(0.3 * f64::from(step), z)))).concat();
    assert_same_skin(&Vec::from_iter(world.nodes().map(|node| node.position())), &wanted, 1e-3);
    assert_eq!(world.nodes().filter(|node| node.is_pinned()).count(), 4);
}
