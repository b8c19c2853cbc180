//! A whole JBeam car, opened as people have one, and driven.

use std::f64::consts::TAU;
use std::io::{Cursor, Write};

use approx::assert_relative_eq;
use serde_json::{Value, json};
use sinew::nalgebra::Vector3;
use sinew::{Gauges, Rig, World};
use zip::write::SimpleFileOptions;

use crate::Desk;
use crate::common::*;
use crate::formats::fixture;

const FILES: [&str; 5] = [
    "vehicles/common/wheels.jbeam",
    "vehicles/runabout/runabout.jbeam",
    "vehicles/runabout/stuck.pc",
    "vehicles/runabout/parts/corner.jbeam",
    "vehicles/runabout/parts/engine.jbeam",
];

/// As its files state them: in kg, m, N·m and radians a second.
const MASS: f64 = 872.0;
const RADIUS: f64 = 0.3;
const TORQUE: f64 = 80.0;
const REDLINE: f64 = 4000.0 * TAU / 60.0;
const RATIOS: [f64; 3] = [12.0, 7.2, 4.8];

fn contents() -> [(&'static str, Vec<u8>); 5] {
    FILES.map(|name| (name, std::fs::read(fixture(name)).unwrap()))
}

fn desk() -> Desk {
    let desk = Desk::new();
    contents().into_iter().for_each(|(name, bytes)| desk.write(name, bytes));
    desk
}

pub fn zipped<Name: AsRef<str>>(files: impl IntoIterator<Item = (Name, Vec<u8>)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(name.as_ref(), SimpleFileOptions::default()).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn as_a_mod() -> Vec<u8> {
    zipped(contents())
}

/// After a second to settle, in a configuration of these keys.
fn configured(keys: Value) -> World {
    let desk = desk();
    desk.write("vehicles/runabout/car.pc", with(json!({ "format": 2 }), keys).to_string());
    let mut world = World::new(&Rig::open(desk.path("vehicles/runabout/car.pc")).unwrap()).unwrap();
    assert_eq!(world.warnings(), [""; 0]);
    run(&mut world, 1.0);
    world
}

fn gauges(world: &World) -> Gauges {
    body(world, "car").gauges().unwrap()
}

fn ahead(world: &World) -> f64 {
    -body(world, "car").velocity().x
}

#[test]
fn a_folder_a_zip_a_configuration_and_the_main_file_are_the_same_car() {
    let desk = desk();
    desk.write("mod.zip", as_a_mod());
    desk.write("windows.ZIP", zipped(contents().map(|(name, bytes)| (name.replace('/', "\\"), bytes))));
    desk.write("vehicles/runabout/plain.pc", r#"{"format": 2, "parts": {}}"#);
    let hash = |file: &str| {
        let ran = desk.json(&format!("run {file} --frames 5"));
        assert_eq!((&ran["warnings"], ran["mass"].as_f64().unwrap()), (&json!([]), MASS), "{file}");
        ran["state_hash"].clone()
    };
    let whole = hash("vehicles/runabout");
    let others =
        [".", "vehicles", "mod.zip", "windows.ZIP", "vehicles/runabout/plain.pc", "vehicles/runabout/runabout.jbeam"];
    others.into_iter().for_each(|file| assert_eq!(hash(file), whole, "{file}"));

    let stuck = hash("vehicles/runabout/stuck.pc");
    assert_ne!(stuck, whole);
    assert_eq!(hash("mod.zip --set bodies.0.variant=stuck"), stuck);
    desk.write("vehicles/runabout/info.json", r#"{"default_pc": "stuck"}"#);
    assert_eq!(hash("vehicles/runabout"), stuck);
    let loose = contents().map(|(name, bytes)| (name.replace("vehicles/", ""), bytes));
    let info = ("runabout/info.json".to_owned(), br#"{"default_pc": "stuck"}"#.to_vec());
    desk.write("loose.zip", zipped(loose.into_iter().chain([info])));
    assert_eq!(hash("loose.zip"), stuck);
    desk.run("check mod.zip --set bodies.0.variant=stuk").assert_fails(1, &["did you mean `stuck`"]);
    desk.run("convert vehicles/runabout vehicles/common/wheels.jbeam")
        .assert_fails(1, &["wheels.jbeam", "another name"]);
}

#[test]
fn a_missing_part_is_the_first_thing_said() {
    let desk = desk();
    std::fs::remove_dir_all(desk.path("vehicles/common")).unwrap();
    desk.write("vehicles/runabout/a.jbeam", "{");
    let warnings = desk.json("check vehicles/runabout")["warnings"].clone();
    let first = warnings[0].as_str().unwrap();
    assert!(first.contains("missing") && first.contains("`wheel_300`") && warnings[1].is_string(), "{warnings}");

    desk.write("bare/a.jbeam", r#"{"a": {"slotType": "main", "slots": [["type", "default"], ["body", "shell"]]}}"#);
    desk.run("check bare").assert_fails(1, &["parts are missing", "`shell`", "no nodes"]);
}

#[test]
fn whatever_is_passed_over_in_choosing_a_car_is_named() {
    let desk = desk();
    desk.write("vehicles/runabout/info.json", r#"{"default_pc": "gone"}"#);
    desk.write("vehicles/runabout/van.jbeam", r#"{"van": {"slotType": "main"}}"#);
    let warnings = desk.json("check vehicles/runabout")["warnings"].to_string();
    assert!(warnings.contains("`gone`") && warnings.contains("`van`"), "{warnings}");

    desk.write("vehicles/runabout/slips.pc", r#"{"format": 2, "parts": {"saet": "bench"}, "vars": {"$torqe": 1}}"#);
    let warnings = desk.json("check vehicles/runabout/slips.pc")["warnings"].to_string();
    assert!(warnings.contains("`saet`") && warnings.contains("`$torqe`"), "{warnings}");

    desk.write("vehicles/add_on/spoiler.jbeam", r#"{"spoiler": {"slotType": "tail"}}"#);
    assert_eq!(desk.json("check vehicles")["mass"], MASS);
    let replaced = desk.json("check vehicles --set bodies.0.drivetrain.torque=500")["warnings"].to_string();
    assert!(replaced.contains("replaces the whole"), "{replaced}");
}

#[test]
fn a_zip_is_refused_if_it_is_damaged_vast_or_leads_elsewhere() {
    let desk = Desk::new();
    let whole = as_a_mod();
    for (bytes, words) in [
        (whole[..whole.len() / 2].to_vec(), "cannot be read as a zip"),
        (zipped([("../a.jbeam", b"{}".to_vec())]), "leads out of the archive"),
        (zipped([("/a.jbeam", b"{}".to_vec())]), "leads out of the archive"),
        (zipped([("a/".repeat(600) + "a.jbeam", b"{}".to_vec())]), "longer than 1024"),
        (zipped([("a.jbeam", vec![b' '; 65 << 20])]), "unpacks to too much"),
        (zipped((0..50_001).map(|index| (format!("{index}"), Vec::new()))), "more than 50000 entries"),
        (zipped([("picture.png", vec![0])]), "holds no vehicle"),
    ] {
        desk.write("mod.zip", bytes);
        desk.run("check mod.zip").assert_fails(1, &["mod.zip", words]);
    }
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 1);
}

#[test]
fn it_gains_speed_as_its_torque_says_and_each_gear_ends_at_the_redline() {
    let mut world = configured(json!({}));
    world.set_control("throttle", 1.0).unwrap();
    run(&mut world, 1.5);
    let before = ahead(&world);
    run(&mut world, 1.0);
    assert_eq!(gauges(&world).gear, 1);
    // The flywheel and the wheels are sped up too, and each wheel's bearing takes 10 N·m.
    let inertia = 0.1 * RATIOS[0] * RATIOS[0] + 4.0 * (12.0 * 0.18 * 0.18 + 6.0 * RADIUS * RADIUS);
    let force = (TORQUE * RATIOS[0] - 40.0) / RADIUS;
    assert_relative_eq!(ahead(&world) - before, force / (MASS + inertia / (RADIUS * RADIUS)), max_relative = 0.1);

    let mut top_speeds = [0.0_f64; 3];
    watch(&mut world, 25.0, |world| {
        let top = &mut top_speeds[gauges(world).gear as usize - 1];
        *top = top.max(ahead(world));
    });
    for (speed, ratio) in top_speeds.into_iter().zip(RATIOS) {
        assert_relative_eq!(speed, REDLINE / ratio * RADIUS, max_relative = 0.03);
    }
    assert_relative_eq!(gauges(&world).rpm, 4000.0, max_relative = 0.01);
    assert_eq!(world.stats().broken_links, 0);
}

#[test]
fn it_steers_stops_backs_and_parks() {
    for steer in [-0.5, 0.5] {
        let mut world = configured(json!({}));
        let [speed, aside, stopping] = drive(&mut world, steer, -Vector3::x());
        assert!(speed > 4.0 && aside * steer > 1.0 && stopping < 0.05, "{speed} m/s, {aside} m, {stopping} m/s");
    }
    let mut world = configured(json!({}));
    world.set_control("throttle", -0.5).unwrap();
    run(&mut world, 2.0);
    assert!(ahead(&world) < -2.0 && gauges(&world).gear == -1, "{}", gauges(&world));
    world.set_control("throttle", 0.0).and(world.set_control("parking_brake", 1.0)).unwrap();
    run(&mut world, 3.0);
    assert!(gauges(&world).speed < 0.02 && (gauges(&world).rpm - 900.0).abs() < 10.0, "{}", gauges(&world));
}

#[test]
fn with_one_wheel_lifted_it_stays_until_its_differential_is_locked() {
    let lifted = |differential: &str| {
        let parts = json!({ "gearbox": "runabout_one_speed", "differential": differential });
        let mut world = configured(json!({ "parts": parts, "vars": { "$lift": 0.1 } }));
        world.set_control("throttle", 0.5).unwrap();
        run(&mut world, 4.0);
        world
    };
    let mut open = lifted("runabout_open");
    // The whole of the shaft's speed goes to one side.
    let spin = node(&open, "car.rl_hub0").velocity().norm() / 0.18;
    assert_relative_eq!(spin, 2.0 * REDLINE / 16.0, max_relative = 0.05);
    assert!(ahead(&open).abs() < 0.05, "{}", gauges(&open));

    open.set_control("lock", 1.0).unwrap();
    run(&mut open, 2.0);
    assert!(ahead(&open) > 3.0 && ahead(&lifted("runabout_locked")) > 5.0, "{}", gauges(&open));
}

#[test]
fn a_harder_tyre_gives_less_and_carries_the_same() {
    let sags = [15, 30].map(|psi| {
        let mut world = configured(json!({ "vars": { "$pressure": psi } }));
        run(&mut world, 4.0);
        let (mut carried, mut sag) = (0.0, 0.0);
        watch(&mut world, 1.0, |world| {
            carried += world.contacts().map(|contact| contact.force.y).sum::<f64>() / 60.0;
            sag += (RADIUS - node(world, "car.flinner").position().y) / 60.0;
        });
        assert_relative_eq!(carried, MASS * G, max_relative = 0.01);
        let mut touching = world.nodes().filter(|node| node.position().y < 1e-3);
        assert!(touching.all(|node| node.label().contains("_tyre")));
        sag
    });
    assert!(sags[1] < 0.8 * sags[0] && sags[0] > 0.005, "{sags:?}");
}

#[test]
fn it_goes_on_from_a_snapshot_in_mid_shift_and_converts_to_the_same_bits() {
    let rig = Rig::open(fixture("vehicles/runabout")).unwrap();
    let mut world = World::new(&rig).unwrap();
    let mut converted = World::new(&Rig::from_json(&rig.spelled_out().unwrap().0.to_json()).unwrap()).unwrap();
    for world in [&mut world, &mut converted] {
        world.set_control("throttle", 1.0).unwrap();
        while body(world, "runabout").gauges().unwrap().gear == 1 {
            assert!(world.time() < 10.0);
            world.step().unwrap();
        }
    }
    let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
    [&mut world, &mut converted, &mut resumed].into_iter().for_each(|world| run(world, 0.5));
    assert_eq!([converted.state_hash(), resumed.state_hash()], [world.state_hash(); 2]);
}

#[test]
fn the_summary_has_its_speed_gear_and_revolutions() {
    let desk = desk();
    let mut world = World::new(&Rig::open(desk.path("vehicles/runabout")).unwrap()).unwrap();
    world.set_control("throttle", 1.0).unwrap();
    run(&mut world, 1.5);
    let Gauges { speed, rpm, .. } = body(&world, "runabout").gauges().unwrap();

    let command = "run vehicles/runabout --seconds 1.5 --control throttle=1";
    let shown = desk.json(command)["vehicles"][0].clone();
    for (key, value) in [("speed", speed), ("gear", 1.0), ("rpm", rpm)] {
        assert_relative_eq!(shown[key].as_f64().unwrap(), value, max_relative = 1e-12);
    }
    assert!(desk.succeed(command).contains(&format!("runabout: {:.0} km/h, gear 1, {rpm:.0} rpm", 3.6 * speed)));
}
