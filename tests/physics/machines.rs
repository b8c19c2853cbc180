//! Torsion springs, gas, drivetrains, thrusters, wings, couplers and triggers.

use std::f64::consts::{PI, TAU};

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::Vector3;
use sinew::{BodyDef, Event, World};

use crate::common::*;

fn pin(position: [f64; 3]) -> Value {
    json!({ "position": position, "pinned": true })
}

/// A level arm of 1 m along X, with 2 kg on its end, hinged about Z.
fn hinge(spring: Value, gravity: f64) -> World {
    let nodes = [
        pin([0.0, -1.0, 0.0]),
        pin([0.0, 0.0, -0.5]),
        pin([0.0, 0.0, 0.5]),
        json!({ "position": [1, 0, 0], "mass": 2 }),
    ];
    let links = [1, 2].map(|end| json!({ "nodes": [end, 3] }));
    let spring = with(json!({ "nodes": [0, 1, 2, 3] }), spring);
    world(
        &json!({ "gravity": [0, -gravity, 0], "bodies": [{ "name": "b", "nodes": nodes, "links": links, "torsion_springs": [spring] }] }),
    )
}

/// In radians.
fn raised(world: &World) -> f64 {
    let tip = node(world, "b.3").position();
    tip.y.atan2(tip.x)
}

#[test]
fn a_torsion_spring_sags_and_swings_as_its_stiffness_says() {
    let mut sagging = hinge(json!({ "stiffness": 200, "damping": 20, "preload": 10 }), G);
    run(&mut sagging, 3.0);
    let angle = raised(&sagging);
    assert_relative_eq!(200.0 * (10_f64.to_radians() - angle), 2.0 * G * angle.cos(), max_relative = 0.01);

    let mut swinging = hinge(json!({ "stiffness": 200, "preload": 5 }), 0.0);
    let swing = period(&mut swinging, 3.0, |world| raised(world) - 5_f64.to_radians());
    assert_relative_eq!(swing, TAU * (2.0_f64 / 200.0).sqrt(), max_relative = 0.01);
}

#[test]
fn a_torsion_spring_yields_or_breaks_and_stays_so() {
    // The arm sinks until its weight has no more lever than the spring can bear.
    let mut bent = hinge(json!({ "stiffness": 1e4, "damping": 30, "yield": G }), G);
    run(&mut bent, 20.0);
    assert_relative_eq!(raised(&bent), -PI / 3.0, max_relative = 0.01);
    bent.set_gravity([0.0; 3]).unwrap();
    bent.add_body(BodyDef::sphere(0.1).position([9.0, 0.0, 0.0])).unwrap();
    bent.set_pinned(bent.find("b.3").unwrap(), true).and(bent.set_pinned(bent.find("b.3").unwrap(), false)).unwrap();
    run(&mut bent, 1.0);
    assert_relative_eq!(raised(&bent), -PI / 3.0, max_relative = 0.01);

    for (strength, breaks) in [(15.0, 1), (45.0, 0)] {
        let (mut world, mut events, mut lowest) =
            (hinge(json!({ "stiffness": 1e3, "strength": strength }), G), 0, 0.0_f64);
        watch(&mut world, 1.0, |world| {
            events += world.events().iter().filter(|event| matches!(event, Event::TwistedOff { .. })).count();
            lowest = lowest.min(raised(world));
        });
        assert!(events == breaks && (lowest < -1.5) == (breaks == 1), "{events} events, {lowest} radians");
    }
}

#[test]
fn a_servo_turns_to_its_angle_and_a_reset_takes_it_back() {
    let servo = json!({ "control": "lid", "angles": [-20, 120], "speed": 60 });
    let mut world = hinge(json!({ "stiffness": 1e5, "damping": 100, "servo": servo }), G);
    world.set_control("lid", 0.75).unwrap();
    for degrees in [60.0, 90.0, 90.0] {
        run(&mut world, 1.0);
        assert_abs_diff_eq!(raised(&world).to_degrees(), degrees, epsilon = 0.2);
    }
    let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
    assert_eq!(resumed.energy(), world.energy());
    [&mut world, &mut resumed].into_iter().for_each(|world| run(world, 0.2));
    assert_eq!(resumed.state_hash(), world.state_hash());
    world.reset(world.find_body("b").unwrap()).unwrap();
    run(&mut world, 0.5);
    assert_abs_diff_eq!(raised(&world).to_degrees(), 30.0, epsilon = 0.2);
}

#[test]
fn a_chamber_follows_boyles_law_against_the_atmosphere_until_it_is_cut() {
    // A tetrahedron whose apex is free. The gas pushes that up with a third of its pressure on the base, of 0.005 m².
    let nodes =
        [pin([0.0; 3]), pin([0.1, 0.0, 0.0]), pin([0.0, 0.0, 0.1]), json!({ "position": [0, 1, 0], "mass": 30 })];
    let chamber = json!({ "faces": [[0, 1, 2], [0, 1, 3], [1, 2, 3], [0, 2, 3]], "pressure": 1e5 });
    let (slide, link) =
        (json!({ "node": 3, "rail": [0, 4] }), json!({ "name": "seam", "nodes": [0, 1], "stiffness": 1 }));
    let nodes = [&nodes[..], &[pin([0.0, 2.0, 0.0])]].concat();
    let body =
        json!({ "name": "b", "nodes": nodes, "links": [link], "slides": [slide], "chambers": [chamber], "drag": 5 });
    let mut world = world(&json!({ "bodies": [body] }));
    run(&mut world, 8.0);
    let absolute = 101_325.0 + 30.0 * G * 3.0 / 0.005;
    assert_relative_eq!(node(&world, "b.3").position().y, 201_325.0 / absolute, max_relative = 0.01);
    world.cut(&[world.find_link("seam").unwrap()]).unwrap();
    run(&mut world, 2.0);
    assert!(node(&world, "b.3").position().y < 0.01);
}

/// Two wheels of 4.8 kg·m² on one pinned line, with no gravity.
fn axle(drivetrain: Value, brake: f64) -> World {
    let nodes = [-1.0, -0.8, 0.8, 1.0].map(|z| pin([0.0, 0.0, z])).into_iter().chain([pin([1.0, 0.0, 0.0])]);
    let tyre = json!({ "radius": 0.4, "mass": 30, "stiffness": 2e6 });
    let wheels = [
        json!({ "axle": [0, 1], "arm": 4, "tyre": tyre, "brake": brake }),
        json!({ "axle": [2, 3], "arm": 4, "tyre": tyre }),
    ];
    let body = json!({ "name": "b", "nodes": Vec::from_iter(nodes), "wheels": wheels, "drivetrain": drivetrain });
    world(&json!({ "gravity": [0, 0, 0], "controls": { "throttle": 1, "brake": 1 }, "bodies": [body] }))
}

/// Of each of those wheels, in radians a second.
fn spins(world: &World) -> [f64; 2] {
    let spin = |node: sinew::Node| {
        node.position().coords.cross(&node.velocity()).z / node.position().xy().coords.norm_squared()
    };
    [5, 29].map(|first| world.nodes().skip(first).take(24).map(spin).sum::<f64>() / 24.0)
}

#[test]
fn a_motor_speeds_its_wheels_and_itself_along_its_curve_up_to_its_redline() {
    // Its torque falls straight to nothing at 100 rad/s, so its speed nears that exponentially.
    let curve = json!([[0, 20], [6000.0 / TAU, 0]]);
    let motor =
        json!({ "torque": curve, "idle": 0, "redline": 4800.0 / TAU, "inertia": 0.1, "gears": [2], "final_drive": 4 });
    let mut world = axle(motor, 0.0);
    let time_constant = (0.1 + 9.6 / 64.0) * 100.0 / 20.0;
    run(&mut world, 1.0);
    assert_relative_eq!(spins(&world)[0] * 8.0, 100.0 * (1.0 - f64::exp(-1.0 / time_constant)), max_relative = 0.01);
    run(&mut world, 3.0);
    assert_relative_eq!(spins(&world)[1] * 8.0, 80.0, max_relative = 0.01);
}

#[test]
fn a_differential_passes_over_what_its_preload_locking_and_damping_say() {
    // The motor gives 50 N·m to each side, and the first is braked with 80. Each is the torque that it is also given.
    for (keys, passed) in [(json!({}), 0.0), (json!({ "preload": 20 }), 20.0), (json!({ "locking": 0.25 }), 25.0)] {
        let differential = with(json!({ "sides": [[0], [1]] }), keys);
        let motor = json!({ "torque": 100, "idle": 0, "inertia": 1e-4, "gears": [1], "final_drive": 1, "differentials": [differential] });
        let mut world = axle(motor, 80.0);
        run(&mut world, 1.0);
        assert_abs_diff_eq!(spins(&world)[0], 0.0, epsilon = 0.01);
        assert_relative_eq!(spins(&world)[1], (50.0 - passed) / 4.8, max_relative = 0.02);
    }
    for (keys, slip) in [(json!({ "damping": 20 }), 2.0), (json!({ "locked": true }), 0.0)] {
        let differential = with(json!({ "sides": [[0], [1]] }), keys);
        let motor = json!({ "torque": 100, "idle": 0, "inertia": 1e-4, "gears": [1], "final_drive": 1, "differentials": [differential] });
        let mut world = axle(motor, 80.0);
        run(&mut world, 3.0);
        let [braked, free] = spins(&world);
        assert_abs_diff_eq!(free - braked, slip, epsilon = 0.05);
        assert_relative_eq!(free + braked, 3.0 * 20.0 / 4.8, max_relative = 0.15);
    }
}

#[test]
fn an_engine_that_is_held_slips_its_clutch_and_does_not_stall() {
    let mut world = axle(json!({ "torque": 100, "idle": 1000, "wheels": [0] }), 1e4);
    run(&mut world, 2.0);
    // The clutch bears twice the torque at 1.5 times idle, and nothing at idle.
    assert_relative_eq!(body(&world, "b").gauges().unwrap().rpm, 1250.0, max_relative = 0.01);
    world.set_control("throttle", 0.0).unwrap();
    run(&mut world, 2.0);
    assert_relative_eq!(body(&world, "b").gauges().unwrap().rpm, 1000.0, max_relative = 0.01);
}

/// What the pins of a body with these keys bear in a wind along X, in N; and its moment about Z, in N·m.
fn in_a_tunnel(nodes: &[[f64; 3]], keys: Value, surroundings: Value) -> (Vector3<f64>, f64) {
    let body = with(json!({ "nodes": Vec::from_iter(nodes.iter().copied().map(pin)) }), keys);
    let mut world =
        world(&with(json!({ "gravity": [0, 0, 0], "solver": { "sleep": false }, "bodies": [body] }), surroundings));
    run(&mut world, 0.1);
    let loads =
        world.nodes().map(|node| (node.position().coords, world.pin_reaction(node.id()).unwrap().impulse * 60.0));
    loads.fold((Vector3::zeros(), 0.0), |(force, moment), (at, load)| (force + load, moment + at.cross(&load).z))
}

#[test]
fn a_wing_has_a_thin_airfoils_lift_at_its_quarter_chord_and_stalls() {
    let pressure_on_area = 0.5 * 1.225 * 400.0 * 4.0;
    let coefficients = |degrees: f64, keys: Value| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let corners =
            [(-0.25, 2.0), (-0.25, -2.0), (0.75, 2.0), (0.75, -2.0)].map(|(aft, z)| [aft * cos, -aft * sin, z]);
        let wing = with(json!({ "nodes": [0, 1, 2, 3] }), keys);
        let controls = if wing["flap"].is_null() { json!({}) } else { json!({ "flaps": 1 }) };
        let (force, moment) = in_a_tunnel(
            &corners,
            json!({ "wings": [wing] }),
            json!({ "air": { "wind": [20, 0, 0] }, "controls": controls }),
        );
        [force.y, force.x, -moment].map(|own| own / pressure_on_area)
    };
    let [lift, drag, moment] = coefficients(5.0, json!({ "aspect_ratio": 4 }));
    assert_relative_eq!(lift, TAU * 5_f64.to_radians(), max_relative = 0.01);
    assert_relative_eq!(drag, 0.01 + lift * lift / (PI * 4.0), max_relative = 0.01);
    assert_abs_diff_eq!(moment, 0.0, epsilon = 1e-4);
    assert!(coefficients(26.0, json!({}))[0] < 0.6 * coefficients(14.0, json!({}))[0]);
    assert_relative_eq!(coefficients(90.0, json!({}))[1], 2.0, max_relative = 0.01);

    // Glauert's figures for a flap of a quarter of the chord, for each radian.
    let [lift, _, moment] = coefficients(0.0, json!({ "flap": { "control": "flaps", "angles": [0, 3] } }));
    assert_relative_eq!(lift / 3_f64.to_radians(), 3.826, max_relative = 0.01);
    assert_relative_eq!(moment / 3_f64.to_radians(), -0.6495, max_relative = 0.01);
}

#[test]
fn thrusters_push_as_their_kinds_do() {
    let thrust = |keys: Value, throttle: f64, surroundings: Value| {
        let thruster = with(json!({ "node": 0, "axis": [1, 0] }), keys);
        let surroundings = with(surroundings, json!({ "controls": { "throttle": throttle } }));
        -in_a_tunnel(&[[0.0; 3], [1.0, 0.0, 0.0]], json!({ "thrusters": [thruster] }), surroundings).0.x
    };
    let (jet, screw) = (json!({ "thrust": 100, "afterburner": 160 }), json!({ "type": "screw", "thrust": 100 }));
    for (keys, throttle, level, force) in [
        (&jet, 0.5, -1, 50.0),
        (&jet, 1.0, -1, 160.0),
        (&jet, -1.0, -1, 0.0),
        (&screw, -0.5, 1, -50.0),
        (&screw, 1.0, -1, 0.0),
    ] {
        assert_abs_diff_eq!(
            thrust(keys.clone(), throttle, json!({ "water": { "level": level } })),
            force,
            epsilon = 0.1
        );
    }

    // By momentum theory, the power that a thrust takes is T (v/2 + √(v²/4 + T / 2ρA)). A fifth is lost.
    for wind in [0.0, 40.0] {
        let propeller = json!({ "type": "propeller", "power": 1e5, "radius": 1 });
        let force = thrust(propeller, 1.0, json!({ "air": { "wind": [wind, 0, 0] } }));
        let power = force * (0.5 * wind + (0.25 * wind * wind + force / (2.0 * 1.225 * PI)).sqrt());
        assert_relative_eq!(power, 0.8e5, max_relative = 1e-3);
    }
}

/// A tug of 10 kg, with a load of 30 kg 0.3 m behind it, and no gravity.
fn tug(coupler: Value) -> World {
    let tug = json!({ "name": "tug", "nodes": [{ "mass": 10 }], "couplers": [with(json!({ "node": 0 }), coupler)] });
    let load =
        json!({ "name": "load", "position": [0.3, 0, 0], "nodes": [{ "mass": 30 }], "hitches": { "ball": [0] } });
    world(&json!({ "gravity": [0, 0, 0], "bodies": [tug, load] }))
}

#[test]
fn a_coupler_draws_its_load_in_tows_it_and_lets_go() {
    let mut world = tug(json!({ "tag": "ball", "length": 0.1 }));
    run(&mut world, 1.0);
    let gap = |world: &World| node(world, "load.0").position().x - node(world, "tug.0").position().x;
    assert_abs_diff_eq!(gap(&world), 0.1, epsilon = 1e-3);
    assert_abs_diff_eq!(centre_of_mass(&world).x, 0.225, epsilon = 1e-4);

    world.add_impulse(world.find("tug.0").unwrap(), [-40.0, 0.0, 0.0]).unwrap();
    let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
    for world in [&mut world, &mut resumed] {
        run(world, 0.5);
        assert_relative_eq!(node(world, "load.0").velocity().x, -1.0, max_relative = 1e-3);
        world.set_control("couple", -1.0).unwrap();
        world.step().unwrap();
        assert_eq!(world.links().count(), 0);
        world.set_control("couple", 1.0).unwrap();
        world.step().unwrap();
        assert!(world.find_link("tug.coupler0").is_ok());
    }
    assert_eq!(world.state_hash(), resumed.state_hash());
}

#[test]
fn a_coupler_takes_only_its_tag_within_its_reach_and_a_broken_one_stays_broken() {
    for (keys, links) in [
        (json!({}), 1),
        (json!({ "tag": "pin" }), 0),
        (json!({ "reach": 0.2 }), 0),
        (json!({ "start_reach": 0 }), 0),
        (json!({ "start_reach": 0, "automatic": true }), 1),
    ] {
        let mut world = tug(keys.clone());
        world.step().unwrap();
        assert_eq!(world.links().count(), links, "{keys}");
    }
    let mut weak = tug(json!({ "strength": 1, "automatic": true }));
    run(&mut weak, 0.2);
    assert_eq!((weak.links().count(), weak.stats().broken_links), (1, 1));
}

#[test]
fn a_trigger_and_a_gauge_work_controls() {
    let nodes = [pin([0.0; 3]), json!({ "position": [1, 0, 0], "velocity": [1, 0, 0] }), pin([0.0, 1.0, 0.0])];
    let when = json!([{ "nodes": [0, 1], "min": 2, "max": 4 }]);
    let triggers =
        json!([{ "control": "on", "value": -1, "when": when }, { "control": "rising", "when": when, "gradual": true }]);
    let actuator = json!({ "control": { "gauge.speed": 1.5 }, "lengths": [1, 3] });
    let needle = json!({ "nodes": [0, 2], "stiffness": 1, "actuator": actuator });
    let mut world = world(
        &json!({ "gravity": [0, 0, 0], "bodies": [{ "name": "b", "nodes": nodes, "links": [needle], "triggers": triggers }] }),
    );
    for (seconds, values) in [(0.5, [0.0, 0.0]), (1.0, [-1.0, 0.25]), (2.0, [0.0, 1.0])] {
        run(&mut world, seconds);
        world
            .controls()
            .zip(values)
            .for_each(|((_, value), wanted)| assert_abs_diff_eq!(value, wanted, epsilon = 0.01));
    }
    let setting = 1.5 * body(&world, "b").velocity().norm();
    assert_relative_eq!(world.links().next().unwrap().rest_length, 1.0 + 2.0 * setting.min(1.0), max_relative = 1e-6);
}

#[test]
fn a_torsion_spring_that_yields_breaks_at_one_twist_whatever_its_damping() {
    // The arm's weight twists it without end, and its spring alone would reach its strength at 0.3 radians.
    for damping in [0.0, 5.0] {
        let mut world = hinge(json!({ "stiffness": 1e3, "damping": damping, "yield": 5, "strength": 300 }), G);
        let mut broke_at = None;
        watch(&mut world, 0.6, |world| {
            let broke = world.events().iter().any(|event| matches!(event, Event::TwistedOff { .. }));
            broke_at = broke_at.or(broke.then(|| -raised(world)));
        });
        assert!(broke_at.is_some_and(|angle| (0.3..0.35).contains(&angle)), "{broke_at:?}");
    }
}

#[test]
fn a_gearbox_shifts_up_when_the_torque_fades_before_the_redline() {
    let fading = json!({ "torque": [[3000, 200], [4000, 0]], "redline": 6000, "gears": [3, 2] });
    let mut world = axle(fading, 0.0);
    run(&mut world, 3.0);
    assert_eq!(body(&world, "b").gauges().unwrap().gear, 2);
}

#[test]
fn two_couplers_on_one_node_both_couple_at_the_start() {
    let tug = json!({ "nodes": [{}], "couplers": [{ "node": 0, "tag": "ball" }, { "node": 0, "tag": "eye" }] });
    let nodes = [0.2, -0.2].map(|x| json!({ "position": [x, 0, 0] }));
    let load = json!({ "nodes": nodes, "hitches": { "ball": [0], "eye": [1] } });
    assert_eq!(world(&json!({ "bodies": [tug, load] })).links().count(), 2);
}

#[test]
fn a_rudder_swings_its_thrust_by_its_angle() {
    let nodes = [json!({ "mass": 2 }), pin([0.0, 0.0, 5.0]), pin([1.0, 0.0, 5.0]), pin([0.0, 1.0, 5.0])];
    let jet = json!({ "node": 0, "axis": [1, 2], "thrust": 10, "rudder": { "axis": [1, 3], "angle": 60 } });
    let body = json!({ "name": "b", "nodes": nodes, "thrusters": [jet] });
    let mut world =
        world(&json!({ "gravity": [0, 0, 0], "controls": { "throttle": 1, "steer": 0.5 }, "bodies": [body] }));
    run(&mut world, 1.0);
    let (sin, cos) = (PI / 6.0).sin_cos();
    assert_abs_diff_eq!(node(&world, "b.0").velocity(), 5.0 * Vector3::new(cos, 0.0, -sin), epsilon = 1e-3);
}
