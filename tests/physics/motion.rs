//! Free flight, pendulums and conservation.

use std::f64::consts::PI;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::{Point3, Vector3};

use crate::common::*;

fn pendulum(position: [f64; 3]) -> Value {
    let bob = [60_f64.to_radians().sin(), -0.5, 0.0];
    json!({ "bodies": [with(chain(1, bob, 1.0, 1.0, "rod"), json!({ "position": position }))] })
}

#[test]
fn a_thrown_node_follows_the_parabola() {
    for solver in [json!({}), json!({ "substeps": 1000 }), json!({ "rate": 240 })] {
        let mut world = world(
            &json!({ "solver": solver, "bodies": [{ "name": "b", "nodes": [{ "position": [1, 2, 3], "velocity": [30, 40, -5] }] }] }),
        );
        run(&mut world, 2.0);
        assert_abs_diff_eq!(node(&world, "b.0").position(), Point3::new(61.0, 82.0 - 2.0 * G, -7.0), epsilon = 1e-9);
        assert_abs_diff_eq!(node(&world, "b.0").velocity(), Vector3::new(30.0, 40.0 - 2.0 * G, -5.0), epsilon = 1e-9);
    }
}

#[test]
fn drag_gives_the_closed_form_path() {
    let mut world = world(&json!({ "bodies": [{ "name": "b", "drag": 0.7, "nodes": [{ "velocity": [10, 10, 0] }] }] }));
    run(&mut world, 2.0);
    let terminal = Vector3::new(0.0, -G / 0.7, 0.0);
    let (surplus, left) = (Vector3::new(10.0, 10.0, 0.0) - terminal, (-1.4_f64).exp());
    assert_abs_diff_eq!(
        node(&world, "b.0").position().coords,
        terminal * 2.0 + surplus * (1.0 - left) / 0.7,
        epsilon = 1e-3
    );
    assert_abs_diff_eq!(node(&world, "b.0").velocity(), terminal + surplus * left, epsilon = 1e-3);
}

#[test]
fn a_pendulum_has_its_period() {
    let period = period(&mut world(&pendulum([0.0; 3])), 12.0, |world| node(world, "chain.1").position().x);
    // 4 √(L/g) K(sin 30°).
    assert_relative_eq!(period, 2.1529, max_relative = 0.005);
}

#[test]
fn a_pendulum_keeps_its_energy_for_a_minute() {
    let mut world = world(&pendulum([0.0; 3]));
    let (start, swing) = (energy(&world), 0.5 * G);
    watch(&mut world, 60.0, |world| assert_abs_diff_eq!(energy(world), start, epsilon = 0.01 * swing));
    assert_abs_diff_eq!(world.energy(), energy(&world), epsilon = 1e-9);
}

#[test]
fn a_pendulum_far_from_the_origin_takes_the_same_path() {
    let offset = [1e5, 1e5, -1e5];
    let (mut near, mut far) = (world(&pendulum([0.0; 3])), world(&pendulum(offset)));
    watch(&mut near, 20.0, |near| {
        far.step().unwrap();
        assert_abs_diff_eq!(
            node(&far, "chain.1").position() - Vector3::from(offset),
            node(near, "chain.1").position(),
            epsilon = 1e-4
        );
    });
}

#[test]
fn a_spinning_body_of_unequal_masses_keeps_its_momentum() {
    let spin = Vector3::new(1.0, 4.0, 2.0);
    let corners = [([0.0, 0.0, 0.0], 0.3), ([1.0, 0.0, 0.0], 5.0), ([0.0, 0.7, 0.0], 1.0), ([0.2, 0.1, 0.9], 2.5)];
    let nodes = corners.map(|(position, mass)| {
        let velocity: [f64; 3] = spin.cross(&Vector3::from(position)).into();
        json!({ "position": position, "velocity": velocity, "mass": mass })
    });
    for material in [json!({}), json!({ "stiffness": 2000, "damping": 30 })] {
        let links = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]
            .map(|ends| with(json!({ "nodes": ends }), material.clone()));
        let mut world = world(
            &json!({ "gravity": [0, 0, 0], "bodies": [{ "velocity": [1, 0, 0], "nodes": nodes, "links": links }] }),
        );
        let (linear, angular) = (momentum(&world), angular_momentum(&world));
        run(&mut world, 10.0);
        assert_abs_diff_eq!(momentum(&world), linear, epsilon = 1e-5 * linear.norm());
        assert_abs_diff_eq!(angular_momentum(&world), angular, epsilon = 1e-3 * angular.norm());
    }
}

#[test]
fn generated_bodies_fall_freely() {
    for kind in ["rope", "cloth", "box", "ball", "ragdoll"] {
        let mut world = world(&json!({ "bodies": [{ "type": kind, "rotation": [20, 30, 40] }] }));
        let start = centre_of_mass(&world);
        run(&mut world, 1.0);
        assert_abs_diff_eq!(centre_of_mass(&world), start - Vector3::y() * 0.5 * G, epsilon = 1e-6);
    }
}

#[test]
fn short_slow_stepped_and_spinning_rigid_bodies_keep_their_energy() {
    let spinning = json!({ "nodes": [{ "velocity": [0, 0, 10] }, { "position": [1, 0, 0], "velocity": [0, 0, -10] }], "links": [{ "nodes": [0, 1] }] });
    for (rig, in_play) in [
        (json!({ "bodies": [chain(1, [0.1, 0.0, 0.0], 1.0, 1.0, "rod")] }), 0.1 * G),
        (json!({ "solver": { "rate": 30 }, "bodies": [chain(1, [1.0, 0.0, 0.0], 1.0, 1.0, "rod")] }), G),
        (json!({ "gravity": [0, 0, 0], "bodies": [spinning] }), 100.0),
    ] {
        let mut world = world(&rig);
        let start = world.energy();
        run(&mut world, 60.0);
        assert!((world.energy() - start).abs() < 0.01 * in_play, "{rig}: {} J of {in_play}", world.energy() - start);
    }
}

/// A wheel of eight 0.1 kg nodes, 0.1 m from an axle that runs from `0` at the origin to `1` at 0.2 m along X. It turns at `spin`, in rad/s.
fn flywheel(spin: f64) -> (Vec<Value>, Vec<[usize; 2]>) {
    let mut nodes = vec![json!({ "mass": 0.05 }), json!({ "position": [0.2, 0, 0], "mass": 0.05 })];
    let mut links = vec![[0, 1]];
    for place in 0..8 {
        let (sin, cos) = (place as f64 * PI / 4.0).sin_cos();
        let velocity = [0.0, -0.1 * spin * sin, 0.1 * spin * cos];
        nodes.push(json!({ "position": [0.1, 0.1 * cos, 0.1 * sin], "velocity": velocity, "mass": 0.1 }));
        links.extend([[0, 2 + place], [1, 2 + place], [2 + place, 2 + (place + 1) % 8]]);
    }
    (nodes, links)
}

fn frame(nodes: &[Value], links: &[[usize; 2]], pins: &[usize]) -> Value {
    let links = Vec::from_iter(links.iter().map(|ends| json!({ "nodes": ends })));
    json!({ "name": "frame", "nodes": nodes, "links": links, "pins": pins })
}

#[test]
fn a_gyroscope_precesses_steadily() {
    for spin in [100.0, 300.0] {
        let (nodes, links) = flywheel(spin);
        let mut world = world(&json!({ "bodies": [frame(&nodes, &links, &[0])] }));
        run(&mut world, 2.5);
        // Its weight's torque over its angular momentum.
        let rate = 9.81 * (0.8 * 0.1 + 0.05 * 0.2) / (0.8 * 0.01 * spin);
        let tip = node(&world, "frame.1").position();
        assert_relative_eq!((-tip.z).atan2(tip.x), 2.5 * rate, max_relative = 0.03);
    }
}

#[test]
fn a_flywheel_in_a_stand_keeps_its_energy() {
    let (mut nodes, mut links) = flywheel(200.0);
    nodes
        .extend([(-0.1, -0.2), (-0.1, 0.2), (0.3, -0.2), (0.3, 0.2)].map(|(x, z)| json!({ "position": [x, -0.3, z] })));
    links.extend([[0, 10], [0, 11], [0, 12], [1, 12], [1, 13]]);
    for pins in [&[10, 11, 12, 13][..], &[0, 1, 10, 11, 12, 13]] {
        let mut world = world(&json!({ "bodies": [frame(&nodes, &links, pins)] }));
        let start = kinetic_energy(&world);
        run(&mut world, 4.0);
        assert_relative_eq!(kinetic_energy(&world), start, max_relative = 0.02);
    }
}

#[test]
fn a_weight_that_is_whirled_on_a_light_rope_keeps_its_energy() {
    for spin in [10.0, 30.0] {
        let bead = |place: u32| {
            let (radius, mass) = (f64::from(place) / 8.0, if place == 8 { 1.0 } else { 0.02 });
            json!({ "position": [radius, 0, 0], "velocity": [0, spin * radius, 0], "mass": mass })
        };
        let (nodes, links) = (Vec::from_iter((0..=8).map(bead)), Vec::from_iter((0..8).map(|end| [end, end + 1])));
        let mut world = world(&json!({ "bodies": [frame(&nodes, &links, &[0])] }));
        let start = energy(&world);
        run(&mut world, 4.0);
        assert_relative_eq!(energy(&world), start, max_relative = 0.01);
    }
}
