//! Balls, against the closed forms for a solid sphere.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::Vector3;

use crate::common::*;

/// One that stands at the origin.
fn ball(radius: f64, keys: Value) -> Value {
    with(json!({ "name": "ball", "type": "ball", "radius": radius, "position": [0, radius, 0] }), keys)
}

fn wooden(keys: Value) -> Value {
    ball(0.1, with(json!({ "youngs_modulus": 1e10, "density": 700, "resolution": 5, "rotation": [20, 30, 40] }), keys))
}

fn velocity(world: &World) -> Vector3<f64> {
    body(world, "ball").velocity()
}

/// Down a slope of so many degrees, as a share of 5/7 g sin θ.
fn share_of_acceleration(ball: Value, ground: Value, degrees: f64, seconds: f64) -> f64 {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let mut world = world(&json!({ "gravity": [G * sin, -G * cos, 0], "colliders": [ground], "bodies": [ball] }));
    run(&mut world, seconds);
    velocity(&world).x / seconds / (5.0 / 7.0 * G * sin)
}

#[test]
fn a_ball_rolls_down_a_slope_as_a_solid_sphere_does() {
    let share = share_of_acceleration(ball(0.25, json!({})), json!({ "type": "plane" }), 15.0, 1.5);
    assert_relative_eq!(share, 1.0, max_relative = 0.03);
}

#[test]
fn a_stiff_ball_rolls_down_any_slope_at_five_sevenths() {
    let steel = ball(0.02, json!({ "youngs_modulus": 2e11, "density": 7800, "resolution": 4 }));
    let rubber = ball(0.3, json!({ "youngs_modulus": 5e6, "density": 1100 }));
    for (ball, degrees, seconds) in
        [(wooden(json!({})), 15.0, 3.0), (wooden(json!({})), 4.0, 2.0), (steel, 10.0, 1.0), (rubber, 20.0, 2.0)]
    {
        let share = share_of_acceleration(ball, json!({ "type": "plane" }), degrees, seconds);
        assert_relative_eq!(share, 1.0, max_relative = 0.03);
    }
}

#[test]
fn it_does_not_catch_on_the_edges_of_a_mesh() {
    let ground = json!({ "type": "heightfield", "size": 8, "position": [3, 0, 0.1], "heights": vec![[0; 30]; 30] });
    assert_relative_eq!(share_of_acceleration(wooden(json!({})), ground, 15.0, 2.0), 1.0, max_relative = 0.03);
}

#[test]
fn one_that_skids_rolls_on_at_five_sevenths_of_its_speed_with_its_weight_on_the_ground() {
    let mut world =
        world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [wooden(json!({ "velocity": [3, 0, 0] }))] }));
    assert!(energy_gain(&mut world, 1.0, |_| {}) < 0.01);
    assert_relative_eq!(velocity(&world), Vector3::x() * 3.0 * 5.0 / 7.0, epsilon = 0.03);
    let load = mean_over(&mut world, 0.5, |world| world.contacts().map(|contact| contact.force.y).sum());
    assert_relative_eq!(load, mass(&world) * G, max_relative = 0.01);
}

#[test]
fn a_marble_that_spins_fast_neither_hops_nor_slows_on_a_mesh() {
    let ground = json!({ "type": "heightfield", "size": 10, "heights": [[0, 0], [0, 0]] });
    for (radius, speed) in [(0.01, 3.0), (0.02, 1.5), (0.02, 2.0)] {
        let marble = ball(radius, json!({ "youngs_modulus": 1e9, "velocity": [speed, 0, 0] }));
        let mut world = world(&json!({ "colliders": [ground], "bodies": [marble] }));
        assert!(energy_gain(&mut world, 0.6, |world| assert!(centre_of_mass(world).y < 1.07 * radius)) < 0.01);
        assert_relative_eq!(velocity(&world).x, 5.0 / 7.0 * speed, max_relative = 0.02);
    }
}

#[test]
fn in_a_right_angled_groove_it_rolls_at_five_ninths() {
    let walls = [1, -1].map(|side| json!({ "type": "plane", "normal": [0, 1, side] }));
    let (sin, cos) = 10_f64.to_radians().sin_cos();
    let ball = wooden(json!({ "position": [0, 0.1 * 2_f64.sqrt(), 0] }));
    let mut world = world(&json!({ "gravity": [G * sin, -G * cos, 0], "colliders": walls, "bodies": [ball] }));
    run(&mut world, 1.5);
    assert_relative_eq!(velocity(&world).x / 1.5, 5.0 / 9.0 * G * sin, max_relative = 0.03);
}

#[test]
fn one_that_is_dropped_bounces_straight_by_its_restitution_and_sleeps() {
    let ball = wooden(json!({ "position": [0, 0.6, 0], "restitution": 0.6 }));
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [ball] }));
    run(&mut world, 0.35);
    let mut highest = 0.0_f64;
    watch(&mut world, 3.5, |world| highest = highest.max(centre_of_mass(world).y - 0.1));
    assert_abs_diff_eq!(highest, 0.36 * 0.5, epsilon = 0.02);
    assert_abs_diff_eq!(centre_of_mass(&world).coords, Vector3::y() * 0.1, epsilon = 1e-3);
    assert_eq!(world.stats().awake_islands, 0);
}

#[test]
fn one_that_does_not_collide_with_the_ground_falls_through_it() {
    let ground = json!({ "type": "plane", "mask": [] });
    let mut world = world(&json!({ "colliders": [ground], "bodies": [wooden(json!({}))] }));
    run(&mut world, 0.5);
    assert_relative_eq!(velocity(&world).y, -0.5 * G, max_relative = 1e-3);
}
