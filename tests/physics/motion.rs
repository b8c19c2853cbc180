//! Free flight, pendulums and conservation.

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
