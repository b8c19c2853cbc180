//! That a stiff solid bears what hangs from it or lies on it, however heavy that is.

use std::f64::consts::TAU;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::Point3;

use crate::common::*;

/// The index of the node that a body has at this point.
fn node_at(body: &Value, point: [f64; 3]) -> usize {
    let alone = world(&json!({ "bodies": [body] }));
    alone.nodes().position(|node| (node.position() - Point3::from(point)).norm() < 1e-9).unwrap()
}

/// A rig with a body named "solid", and a weight of `mass` kg that hangs 0.3 m under that one's node at `point`.
fn with_weight(solid: Value, point: [f64; 3], mass: f64) -> Value {
    let solid = with(solid, json!({ "name": "solid", "drag": 6 }));
    let index = node_at(&solid, point);
    let weight = json!({ "name": "weight", "drag": 6, "nodes": [{ "mass": mass, "position": [point[0], point[1] - 0.3, point[2]] }] });
    json!({ "bodies": [solid, weight], "links": [{ "nodes": [format!("solid.{index}"), "weight.0"] }] })
}

#[test]
fn a_stiff_cantilever_sags_as_a_beam_under_a_weight_on_a_rigid_link() {
    let (length, depth, width, density) = (0.8_f64, 0.03_f64, 0.04, 700.0);
    for (youngs_modulus, mass) in [(8e9, 8.0), (2e11, 150.0)] {
        let beam = json!({ "type": "box", "size": [length, depth, width], "resolution": [21, 3, 3], "youngs_modulus": youngs_modulus,
            "poissons_ratio": 0.3, "density": density, "pins": ["left"] });
        let mut world = world(&with_weight(beam, [0.5 * length, 0.0, 0.0], mass));
        assert!(energy_gain(&mut world, 3.0, |_| {}) < 0.01);

        let (rigidity, own_mass) = (youngs_modulus * width * depth.powi(3) / 12.0, density * length * depth * width);
        let sag = (mass / 3.0 + own_mass / 8.0) * G * length.powi(3) / rigidity;
        let tip = world.links().last().unwrap().ends[0].position();
        assert_relative_eq!(-tip.y, sag, max_relative = 0.05);
        let reaction = world.pin_reaction(body(&world, "solid").id()).unwrap();
        assert_relative_eq!(-reaction.impulse.y * world.solver().rate, (mass + own_mass) * G, max_relative = 0.02);
    }
}

#[test]
fn a_stiff_plank_bends_as_a_beam_under_a_heavy_crate() {
    let (length, depth, width) = (1.6_f64, 0.03_f64, 0.2);
    for (youngs_modulus, density, mass) in [(9e9, 600.0, 70.0), (2e11, 7800.0, 900.0)] {
        let plank = json!({ "type": "box", "size": [length, depth, width], "resolution": [33, 3, 5], "youngs_modulus": youngs_modulus,
            "poissons_ratio": 0.0, "density": density, "pins": ["left", "right"] });
        let load = json!({ "name": "crate", "type": "box", "size": 0.1, "mass": mass, "drag": 20, "position": [0, 0.05 + 0.5 * depth, 0] });
        let mut world = world(&json!({ "bodies": [plank, load] }));
        assert!(energy_gain(&mut world, 1.0, |_| {}) < 0.01);

        // Both its ends are clamped.
        let (rigidity, own_mass) = (youngs_modulus * width * depth.powi(3) / 12.0, density * length * depth * width);
        let sag = (mass / 192.0 + own_mass / 384.0) * G * length.powi(3) / rigidity;
        assert_relative_eq!(-0.5 * depth - lowest(&world), sag, max_relative = 0.1);
        assert!(body(&world, "crate").velocity().norm() < 0.02 && world.warnings().is_empty());
    }
}

#[test]
fn a_stiff_plank_stops_a_crate_that_falls_on_it() {
    for (youngs_modulus, density, mass, fall) in
        [(1.1e10, 500.0, 12.0, 0.6), (1e10, 600.0, 10.0, 0.5), (2e11, 7800.0, 60.0, 0.35)]
    {
        let plank = json!({ "type": "box", "size": [1.5, 0.03, 0.2], "youngs_modulus": youngs_modulus, "poissons_ratio": 0.3,
            "density": density, "pins": ["left", "right"] });
        let load =
            json!({ "name": "crate", "type": "box", "size": 0.15, "mass": mass, "position": [0, 0.09 + fall, 0] });
        let mut world = world(&json!({ "bodies": [plank, load] }));
        let is_whole = |world: &World| assert!(world.whole_strain().max < 0.1 && lowest(world) > -0.05);
        assert!(energy_gain(&mut world, 0.6, is_whole) < 0.01);
        assert!(world.warnings().is_empty());
    }
}

#[test]
fn a_stiff_block_does_not_pass_through_a_mesh() {
    for youngs_modulus in [8e6, 3e7, 5e9] {
        let block = json!({ "type": "box", "size": 0.3, "resolution": 4, "youngs_modulus": youngs_modulus, "position": [0, 0.8, 0] });
        let ground = json!({ "type": "heightfield", "size": 4, "heights": [[0, 0, 0], [0, 0, 0], [0, 0, 0]] });
        watch(&mut world(&json!({ "colliders": [ground], "bodies": [block] })), 1.0, |world| {
            assert!(lowest(world) > -5e-3)
        });
    }
}

#[test]
fn a_stiff_block_that_friction_holds_against_a_weight_on_a_link_does_not_creep() {
    // The slope is 12°, and the weight slides freely: together they need three quarters of the block's friction.
    let (sin, cos) = 12_f64.to_radians().sin_cos();
    let block = json!({ "name": "block", "type": "box", "size": 0.2, "resolution": 5, "youngs_modulus": 2e9, "mass": 8, "position": [0, 0.1, 0] });
    let hook = node_at(&block, [0.1, 0.05, 0.0]);
    let weight = json!({ "name": "weight", "friction": 0, "nodes": [{ "position": [0.8, 0.05, 0], "radius": 0.05, "mass": 6 }] });
    let mut world = world(
        &json!({ "gravity": [G * sin, -G * cos, 0], "solver": { "sleep": false }, "colliders": [{ "type": "plane" }],
        "bodies": [block, weight], "links": [{ "nodes": [format!("block.{hook}"), "weight.0"] }] }),
    );
    run(&mut world, 2.0);
    let start = body(&world, "block").center_of_mass();
    run(&mut world, 6.0);
    assert_relative_eq!(world.links().last().unwrap().tension, 6.0 * G * sin, max_relative = 0.02);
    assert_abs_diff_eq!(body(&world, "block").center_of_mass(), start, epsilon = 1e-4);
}

#[test]
fn a_heavy_stiff_block_swings_on_a_link_as_a_pendulum() {
    let (length, size) = (1.5, 0.1);
    let block = json!({ "name": "block", "type": "box", "size": size, "resolution": 5, "youngs_modulus": 2e11, "density": 7800,
        "velocity": [0.2, 0, 0] });
    let top = node_at(&block, [0.0, 0.5 * size, 0.0]);
    let hook = json!({ "name": "hook", "nodes": [{ "position": [0, length, 0], "pinned": true }] });
    let mut world =
        world(&json!({ "bodies": [block, hook], "links": [{ "nodes": ["hook.0", format!("block.{top}")] }] }));
    let found = period(&mut world, 8.0, |world| body(world, "block").center_of_mass().x);
    assert_relative_eq!(found, TAU * (length / G).sqrt(), max_relative = 0.01);
    assert!(world.stats().substeps <= 16 && world.whole_strain().max < 1e-3);
}
