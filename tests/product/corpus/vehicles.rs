//! Real truck and JBeam files.

use approx::assert_relative_eq;
use serde_json::{Value, json};
use sinew::nalgebra::{Point3, Vector3};
use sinew::{Rig, World};

use super::{corpus, expected};
use crate::common::*;

const DRIVEN: [&str; 3] = ["b6b0UID-semi.truck", "95bbUID-agoral.truck", "95bbUID-agoras.truck"];

fn open(file: &str) -> Rig {
    Rig::open(corpus().join("truck").join(file)).unwrap()
}

fn truck(file: &str, keys: Value) -> Value {
    with(json!({ "name": "truck", "type": "vehicle", "file": corpus().join("truck").join(file) }), keys)
}

fn is_unharmed(world: &World) -> bool {
    world.links().all(|link| !link.broken && link.beam.unwrap().set == 0.0)
}

#[test]
#[ignore = "needs the corpus"]
fn every_vehicle_agrees_with_an_independent_reader_and_converts_to_the_same_bits() {
    for row in expected(|file| file.starts_with("truck/") || file.starts_with("jbeam/")) {
        let (file, figure) = (&row["file"], |key: &str| row[key].parse::<f64>().unwrap());
        let rig = Rig::open(corpus().join(file)).unwrap();
        let mut world = World::new(&rig).unwrap();
        let counts = match &*row["kind"] {
            "truck" => [figure("total_nodes"), figure("total_beams")],
            _ => [figure("nodes"), figure("beams") - figure("external_beams")],
        };
        assert_eq!([world.nodes().count() as f64, world.links().count() as f64], counts, "{file}");
        assert_eq!(faces(&world).len() as f64, figure("triangles"), "{file}");
        assert_eq!(world.nodes().filter(|node| node.is_pinned()).count() as f64, figure("fixed"), "{file}");
        // The game takes this file's obsolete `globeams` for its masses, and Sinew skips it.
        let total = if file == "truck/bridge.fixed" { 1e5 } else { figure("total_mass") };
        assert_relative_eq!(mass(&world), total, max_relative = 1e-4);

        let mut converted = World::new(&Rig::from_json(&rig.spelled_out().unwrap().0.to_json()).unwrap()).unwrap();
        [&mut world, &mut converted].into_iter().for_each(|world| run(world, 0.5));
        assert_eq!(world.state_hash(), converted.state_hash(), "{file}");
    }
}

/// The upward force that pins put on the other nodes, in N, through links and the slides in `written`.
fn pins_lift(world: &World, written: &Value) -> f64 {
    let by_link = |link: sinew::Link| {
        let [a, b] = link.ends;
        (f64::from(b.is_pinned()) - f64::from(a.is_pinned())) * link.tension * (b.position().y - a.position().y)
            / link.length
    };
    let find = |name: &Value| node(world, &format!("{}.{}", written["name"].as_str().unwrap(), name.as_str().unwrap()));
    let by_slide = |slide: &Value| {
        let [own, a, b] = [&slide["node"], &slide["rail"][0], &slide["rail"][1]].map(find);
        let rail = b.position() - a.position();
        let along = ((own.position() - a.position()).dot(&rail) / rail.norm_squared()).clamp(0.0, 1.0);
        let lift = slide["stiffness"].as_f64().unwrap() * (a.position() + rail * along - own.position()).y;
        lift * (f64::from(!own.is_pinned())
            - f64::from(!a.is_pinned()) * (1.0 - along)
            - f64::from(!b.is_pinned()) * along)
    };
    world.links().map(by_link).sum::<f64>()
        + written["slides"].as_array().into_iter().flatten().map(by_slide).sum::<f64>()
}

#[test]
#[ignore = "needs the corpus"]
fn every_truck_settles_whole_and_its_weight_is_carried() {
    for row in expected(|file| file.starts_with("truck/")) {
        let (file, rig) = (&row["file"], Rig::open(corpus().join(&row["file"])).unwrap());
        let written: Value = serde_json::from_str(&rig.spelled_out().unwrap().0.to_json()).unwrap();
        let (mut world, mut lift) = (World::new(&rig).unwrap(), 0.0);
        run(&mut world, 9.0);
        watch(&mut world, 1.0, |world| {
            lift += (world.contacts().map(|contact| contact.force.y).sum::<f64>()
                + pins_lift(world, &written["bodies"][0]))
                / 60.0;
        });
        // A node that nothing joins and that passes through the ground falls for ever.
        let carried = || world.nodes().filter(|node| !node.is_pinned() && node.position().y > -100.0);
        let weight: f64 = carried().map(|node| node.mass() * G).sum();
        let speed =
            (carried().map(|node| node.mass() * node.velocity().norm_squared()).sum::<f64>() * G / weight).sqrt();
        // The crane has no shocks, and its boom is still bobbing.
        let calm = if file == "truck/crane.fixed" { 0.1 } else { 0.05 };
        assert!(
            is_unharmed(&world) && speed < calm && (lift / weight - 1.0).abs() < 0.01,
            "{file}: {speed} m/s, {lift} of {weight} N"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_semi_and_the_buses_pull_away_turn_and_stop() {
    for (file, steer) in DRIVEN.into_iter().flat_map(|file| [(file, -1.0), (file, 1.0)]) {
        let mut world = World::new(&open(file)).unwrap();
        let [speed, aside, stopping] = drive(&mut world, steer, -Vector3::x());
        assert!(
            speed > 3.0 && aside * steer > 1.0 && stopping < 0.05 && is_unharmed(&world),
            "{file}: {speed} m/s, {aside} m, {stopping} m/s"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_truck_that_has_an_engine_and_wheels_shifts_up_and_down() {
    for file in DRIVEN.into_iter().chain(["daf.truck", "NSX.truck", "dakar2007_renault_kerax.truck", "wrecker.truck"]) {
        let mut world = World::new(&open(file)).unwrap();
        let mut phase = |throttle: f64, brake: f64, seconds: f64| {
            world.set_control("throttle", throttle).and(world.set_control("brake", brake)).unwrap();
            run(&mut world, seconds);
            world.bodies().next().unwrap().gauges().unwrap()
        };
        let [_, going, stopped] = [phase(0.0, 0.0, 2.0), phase(1.0, 0.0, 6.0), phase(0.0, 1.0, 10.0)];
        assert!(going.gear >= 3 && going.speed > 6.0, "{file}: {going}");
        assert!(stopped.gear == 1 && stopped.speed < 0.1 && is_unharmed(&world), "{file}: {stopped}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_semi_couples_to_its_trailer_and_tows_it_round_a_bend() {
    let trailer = truck("b6b0UID-semi.trailer", json!({ "name": "trailer", "position": [2.8, 0.485, 0] }));
    let mut world = world(
        &json!({ "colliders": [{ "type": "plane" }], "bodies": [truck("b6b0UID-semi.truck", json!({})), trailer] }),
    );
    // The first command winds its legs up.
    for (control, value, seconds) in [("command1", 1.0, 3.0), ("throttle", 0.6, 5.0), ("steer", 0.5, 6.0)] {
        world.set_control(control, value).unwrap();
        run(&mut world, seconds);
    }
    let [hook, kingpin, tail] = ["truck.34", "trailer.0", "trailer.21"].map(|path| node(&world, path).position());
    let heading = (kingpin - tail).normalize();
    assert!((hook - kingpin).norm() < 0.05 && is_unharmed(&world));
    assert!(heading.x > -0.5 && body(&world, "trailer").velocity().dot(&heading) > 2.0, "{heading}");
}

#[test]
#[ignore = "needs the corpus"]
fn parked_on_ten_degrees_they_do_not_creep_until_the_brake_is_let_off() {
    let (sin, cos) = 10_f64.to_radians().sin_cos();
    for (file, sense) in DRIVEN.into_iter().flat_map(|file| [(file, -1.0), (file, 1.0)]) {
        let mut world = world(
            &json!({ "gravity": [sense * G * sin, -G * cos, 0], "solver": { "sleep": false }, "controls": { "brake": 1 },
            "colliders": [{ "type": "plane" }], "bodies": [truck(file, json!({}))] }),
        );
        run(&mut world, 20.0);
        let parked = centre_of_mass(&world);
        run(&mut world, 30.0);
        assert!((centre_of_mass(&world) - parked).norm() < 1e-3, "{file}: {}", centre_of_mass(&world) - parked);
        world.set_control("brake", 0.0).unwrap();
        run(&mut world, 3.0);
        assert!((centre_of_mass(&world) - parked).x * sense > 1.0, "{file}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_truck_that_hits_a_wall_is_dented_alike_at_any_rate() {
    for file in ["b6b0UID-semi.truck", "daf.truck", "95bbUID-agoras.truck"] {
        let dent = |rate: u32| {
            let wall = json!({ "type": "plane", "normal": [1, 0, 0], "offset": -1 });
            let mut world = world(&json!({ "solver": { "rate": rate }, "colliders": [{ "type": "plane" }, wall],
                "bodies": [truck(file, json!({}))] }));
            // With a `velocity` it would start in gear, and its flywheel's energy is not in the world's.
            world.add_impulse(world.find_body("truck").unwrap(), [-50.0 / 3.6 * mass(&world), 0.0, 0.0]).unwrap();
            let start: Vec<Point3<f64>> = world.nodes().map(|node| node.position()).collect();
            let front = start.iter().map(|point| point.x).fold(f64::MAX, f64::min);
            // How much nearer the nodes of its nose are to its centre than they were.
            let reach = |world: &World| {
                let (centre, nose) =
                    (centre_of_mass(world), world.nodes().zip(&start).filter(|(_, start)| start.x < front + 0.1));
                let distances: Vec<f64> = nose.map(|(node, _)| (node.position() - centre).norm()).collect();
                distances.iter().sum::<f64>() / distances.len() as f64
            };
            let (whole, energy) = (reach(&world), world.energy());
            watch(&mut world, 5.0, |world| assert!(world.energy() <= energy * 1.0001));
            let soon = whole - reach(&world);
            run(&mut world, 3.0);
            assert!(
                soon > 0.02 && (whole - reach(&world) - soon).abs() < 0.1 * soon,
                "{file}: {soon} m, and then {}",
                whole - reach(&world)
            );
            whole - reach(&world)
        };
        let dents = [60, 240].map(dent);
        println!("{file}: {dents:?}");
        assert_relative_eq!(dents[0], dents[1], max_relative = 0.1);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_command_moves_the_crane_and_it_stays_there() {
    let mut world = World::new(&open("crane.fixed")).unwrap();
    let (start, whole) = (centre_of_mass(&world), world.links().map(|link| link.rest_length).collect::<Vec<_>>());
    let changed = |world: &World| {
        world.links().zip(&whole).map(|(link, whole)| (link.rest_length - whole).abs()).fold(0.0, f64::max)
    };
    world.set_control("command2", 1.0).unwrap();
    run(&mut world, 10.0);
    world.set_control("command2", 0.0).unwrap();
    run(&mut world, 5.0);
    // The file's rate is 0.03 m/s.
    assert_relative_eq!(changed(&world), 0.3, max_relative = 1e-6);
    assert!((centre_of_mass(&world) - start).norm() > 0.2 && is_unharmed(&world));
}
