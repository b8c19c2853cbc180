//! Wheels, and the models that have them.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::{Event, World};

use crate::common::*;

/// A 0.4 m wheel of 30 kg on an axle along Z, with no gravity. Its frame is pinned, or else is free.
fn wheel(pinned: bool, keys: Value) -> World {
    let node = |position: [f64; 3]| json!({ "position": position, "mass": 20, "pinned": pinned });
    let links = [[0, 1], [0, 2], [1, 2]].map(|ends| json!({ "nodes": ends, "stiffness": 1e6, "damping": 500 }));
    let wheel =
        with(json!({ "axle": [0, 1], "arm": 2, "tyre": { "radius": 0.4, "mass": 30, "stiffness": 1e6 } }), keys);
    let nodes = [node([0.0, 0.0, -0.1]), node([0.0, 0.0, 0.1]), node([1.0, 0.0, 0.3])];
    world(
        &json!({ "gravity": [0, 0, 0], "bodies": [{ "name": "b", "nodes": nodes, "links": links, "wheels": [wheel] }] }),
    )
}

/// Of the ring about Z, in radians a second.
fn spin(world: &World) -> f64 {
    world.nodes().skip(3).map(|node| node.position().coords.cross(&node.velocity()).z / (24.0 * 0.16)).sum()
}

#[test]
fn drive_and_brake_change_a_wheels_spin_by_torque_over_inertia() {
    let (mut world, inertia) = (wheel(true, json!({ "drive": 48, "brake": 96, "top_speed": 8 })), 30.0 * 0.16);
    world.set_control("throttle", 1.0).unwrap();
    run(&mut world, 1.0);
    assert_relative_eq!(spin(&world), 48.0 / inertia, max_relative = 2e-3);
    run(&mut world, 2.0);
    assert_relative_eq!(spin(&world), 8.0 / 0.4, max_relative = 2e-3);
    world.set_control("throttle", 0.0).and(world.set_control("brake", 0.5)).unwrap();
    run(&mut world, 1.0);
    assert_relative_eq!(spin(&world), 20.0 - 48.0 / inertia, max_relative = 5e-3);
    run(&mut world, 2.0);
    assert_abs_diff_eq!(spin(&world), 0.0, epsilon = 1e-4);
}

#[test]
fn a_wheel_that_is_driven_in_the_air_turns_its_frame_the_other_way() {
    let mut world = wheel(false, json!({ "drive": 48 }));
    world.set_control("throttle", 1.0).unwrap();
    run(&mut world, 1.0);
    assert!(kinetic_energy(&world) > 200.0);
    assert!(momentum(&world).norm() < 1e-2 && angular_momentum(&world).norm() < 0.05, "{}", angular_momentum(&world));
}

#[test]
fn the_buggy_pulls_away_turns_toward_its_steering_and_stops() {
    for steer in [-0.5, 0.5] {
        let mut world = model("buggy");
        let [speed, aside, stopping] = drive(&mut world, steer, [1.0, 0.0, 0.0].into());
        assert!(speed > 4.0 && aside * steer > 1.0 && stopping < 0.02, "{speed} m/s, {aside} m, {stopping} m/s");
    }
}

#[test]
fn the_crash_crumples_the_nose_for_good_and_gains_no_energy() {
    let mut world = model("crash");
    assert!(energy_gain(&mut world, 3.0, |_| {}) < 0.005);
    let yielded: Vec<_> = world.links().filter(|link| link.beam.is_some_and(|beam| beam.set != 0.0)).collect();
    assert!(yielded.len() > 8 && yielded.iter().all(|link| link.ends[0].label().starts_with("nose")));
    assert!(yielded.iter().any(|link| link.beam.unwrap().set < -0.2 && (link.length - link.rest_length).abs() < 0.01));
}

#[test]
fn the_bridge_stands_until_the_buggy_is_on_it() {
    let mut empty = model("bridge");
    empty.set_control("throttle", 0.0).unwrap();
    run(&mut empty, 4.0);
    assert_eq!(empty.stats().broken_links, 0);

    let (mut world, mut first) = (model("bridge"), None);
    watch(&mut world, 5.0, |world| {
        let broke = world
            .events()
            .iter()
            .find_map(|&event| if let Event::Broke { link, .. } = event { Some(link) } else { None });
        first = first.or(broke.map(|link| (link, motion_of(world, "buggy").0.x)));
    });
    let (link, x) = first.unwrap();
    assert!(world.link(link).unwrap().name.unwrap().starts_with("keel") && x.abs() < 4.0, "at {x} m");
    assert!(motion_of(&world, "buggy").0.y < 2.0);
}

#[test]
fn a_wreck_and_its_controls_go_on_from_a_snapshot_bit_for_bit() {
    let mut world = model("bridge");
    world.set_control("steer", 0.02).unwrap();
    run(&mut world, 3.8);
    world.set_control("brake", 1.0).unwrap();
    run(&mut world, 0.2);
    assert!(world.stats().broken_links > 0);
    let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
    [&mut world, &mut resumed].into_iter().for_each(|world| run(world, 1.0));
    let lengths = |world: &World| world.links().map(|link| link.rest_length).collect::<Vec<_>>();
    assert!(world.state_hash() == resumed.state_hash() && lengths(&world) == lengths(&resumed));
}

#[test]
fn a_node_has_its_own_friction_or_passes_through() {
    let node = |z: f64, keys| with(json!({ "position": [0, 0, z], "velocity": [2, 0, 0] }), keys);
    let nodes = [node(0.0, json!({})), node(1.0, json!({ "friction": 2 })), node(2.0, json!({ "collides": false }))];
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [{ "nodes": nodes }] }));
    run(&mut world, 1.0);
    let ends: Vec<_> = world.nodes().map(|node| node.position()).collect();
    assert_relative_eq!(ends[0].x, 2.0 / (0.5 * G), max_relative = 0.05);
    assert_relative_eq!(ends[1].x, 2.0 / G, max_relative = 0.1);
    assert_abs_diff_eq!(ends[2].y, -0.5 * G, epsilon = 1e-5);
}

/// On two axles that have tyres, along its X. `place` turns a position whose Y is up into the body's own.
fn geared_cart(place: impl Fn([f64; 3]) -> [f64; 3], keys: Value) -> Value {
    let nodes = [[0.0, 0.4, -0.5], [0.0, 0.4, 0.5], [2.0, 0.4, -0.5], [2.0, 0.4, 0.5], [1.0, 0.9, 0.0]]
        .map(|position| json!({ "position": place(position), "mass": 80 }));
    let links =
        [[0, 1], [2, 3], [0, 2], [1, 3], [0, 3], [0, 4], [1, 4], [2, 4], [3, 4]].map(|ends| json!({ "nodes": ends }));
    let wheels = [[1, 0], [3, 2]].map(|axle| json!({ "axle": axle, "arm": 4, "tyre": {} }));
    let drivetrain =
        json!({ "torque": [[1000, 30], [4000, 40]], "redline": 4000, "inertia": 0.05, "gears": [3, 2, 1.4] });
    with(json!({ "name": "cart", "nodes": nodes, "links": links, "wheels": wheels, "drivetrain": drivetrain }), keys)
}

#[test]
fn a_vehicle_that_starts_at_speed_is_rolling_in_a_gear_that_suits() {
    let cart = geared_cart(|place| place, json!({ "velocity": [20, 0, 0] }));
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [cart] }));
    // Each tyre is a hoop of 36 kg, which has as much energy again in its spin.
    assert_relative_eq!(kinetic_energy(&world), 0.5 * (400.0 + 4.0 * 36.0) * 400.0, max_relative = 1e-9);
    run(&mut world, 0.25);
    assert_eq!(body(&world, "cart").gauges().unwrap().gear, 3);
    // Spinning the tyres up by friction would take 13% of its speed.
    assert!(motion_of(&world, "cart").1.x > 19.4, "{}", motion_of(&world, "cart").1);
}

#[test]
fn wheels_start_rolling_whichever_of_the_bodys_axes_is_up() {
    let z_up = geared_cart(|[x, y, z]| [x, -z, y], json!({ "velocity": [20, 0, 0], "rotation": [-90, 0, 0] }));
    let y_down = geared_cart(|[x, y, z]| [x, -y, -z], json!({ "velocity": [20, 0, 0], "rotation": [180, 0, 0] }));
    for cart in [z_up, y_down] {
        let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [cart] }));
        run(&mut world, 0.25);
        assert!(motion_of(&world, "cart").1.x > 19.4, "{}", motion_of(&world, "cart").1);
    }
}

#[test]
fn a_vehicle_that_starts_backward_is_in_reverse() {
    let cart = geared_cart(|place| place, json!({ "velocity": [-5, 0, 0] }));
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [cart] }));
    world.step().unwrap();
    assert_eq!(body(&world, "cart").gauges().unwrap().gear, -1);
}
