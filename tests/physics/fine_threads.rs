//! Fine threads under heavy weights, whose masses the solver scales while they are taut.

use std::f64::consts::{PI, TAU};

use approx::assert_relative_eq;
use serde_json::{Value, json};
use sinew::World;

use crate::common::*;

/// Of a thread of 20 links, and of its weight, in kg.
const NODE: f64 = 1e-7;
const WEIGHT: f64 = 2.0;

/// It is half a metre long, and is let go this many radians from plumb.
fn pendulum(angle: f64) -> Value {
    json!({ "bodies": [chain(20, [0.025 * angle.sin(), -0.025 * angle.cos(), 0.0], NODE, WEIGHT, "rod")] })
}

/// In N.
fn pin_force(world: &World) -> f64 {
    world.pin_reaction(world.find("chain.0").unwrap()).unwrap().impulse.norm() * world.solver().rate
}

#[test]
fn a_pendulum_keeps_its_period_and_its_swing_in_a_tenth_of_the_substeps_that_its_waves_would_need() {
    let (mut world, angle) = (world(&pendulum(0.2)), 0.2_f64);
    let period = period(&mut world, 6.0, |world| node(world, "chain.20").position().x);
    assert_relative_eq!(period, TAU * (0.5 / G).sqrt() * (1.0 + angle * angle / 16.0), max_relative = 0.002);
    let mut widest = 0.0_f64;
    watch(&mut world, 1.5, |world| widest = widest.max(node(world, "chain.20").position().x));
    assert_relative_eq!(widest, 0.5 * angle.sin(), max_relative = 0.02);

    let links_crossed_in_a_frame = (WEIGHT * G / (NODE * 0.025)).sqrt() / 60.0;
    assert!((world.stats().substeps as f64) < 0.1 * links_crossed_in_a_frame, "{:?}", world.stats());
    assert!(world.warnings().is_empty());
}

#[test]
fn the_pin_bears_the_weight_to_within_the_tolerance() {
    for tolerance in [1e-2, 1e-4] {
        let mut world = world(&with(pendulum(0.0), json!({ "solver": { "tolerance": tolerance } })));
        run(&mut world, 1.0);
        assert_relative_eq!(mean_over(&mut world, 4.0, pin_force), WEIGHT * G, max_relative = 2.0 * tolerance);
        assert_eq!(node(&world, "chain.10").mass(), NODE);
    }
}

#[test]
fn a_string_that_the_frames_can_follow_has_its_true_pitch() {
    let (node_mass, rate) = (1e-4, 2000.0);
    let mut string = chain(20, [0.0, -0.025, 0.0], node_mass, WEIGHT, "rod");
    for index in 1..20 {
        string["nodes"][index]["velocity"] = json!([0.05 * (PI * index as f64 / 20.0).sin(), 0, 0]);
    }
    let mut world = world(&json!({ "solver": { "rate": rate }, "bodies": [string] }));
    let period = period(&mut world, 0.2, |world| node(world, "chain.10").position().x);
    let wave_speed = (WEIGHT * G * 0.025 / node_mass).sqrt();
    assert_relative_eq!(period, 2.0 * 0.5 / wave_speed, max_relative = 0.01);
}

#[test]
fn a_thread_that_has_gone_slack_weighs_no_more_than_it_should() {
    let mut rig = pendulum(0.0);
    // Lowered at a slant, the weight lands and the thread lies down beside it.
    rig["bodies"][0]["motion"] = json!({ "keyframes": [{ "time": 0.5 }, { "time": 2, "offset": [0.3, -0.5, 0] }] });
    rig["colliders"] = json!([{ "type": "plane", "offset": -0.55 }]);
    let mut world = world(&rig);
    run(&mut world, 3.0);
    assert!(pin_force(&world) < 20.0 * NODE * G, "{} N", pin_force(&world));
}

#[test]
fn a_snapshot_resumes_with_the_same_bits() {
    let mut world = world(&pendulum(0.5));
    run(&mut world, 0.3);
    let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
    [&mut world, &mut resumed].into_iter().for_each(|world| run(world, 0.3));
    assert_eq!(resumed.state_hash(), world.state_hash());
}

#[test]
fn a_wide_swing_keeps_its_energy_and_gains_none_from_a_wind_across_it() {
    let line =
        |step: [f64; 3]| json!({ "bodies": [with(chain(20, step, 1e-5, 5.0, "rod"), json!({ "node_radius": 2e-4 }))] });
    let mut level = world(&line([0.1, 0.0, 0.0]));
    let start = energy(&level);
    watch(&mut level, 5.0, |world| assert_eq!(world.stats().governed_energy, 0.0));
    assert_relative_eq!(energy(&level), start, epsilon = 0.01 * 5.0 * G * 2.0);

    let mut blown = world(&with(line([0.08, -0.06, 0.0]), json!({ "air": { "wind": [0, 0, 3] } })));
    watch(&mut blown, 10.0, |world| assert!(node(world, "chain.20").position().y < -1.19));
}
