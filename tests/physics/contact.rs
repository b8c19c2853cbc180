//! Planes and spheres: support, friction and restitution.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::Vector3;

use crate::common::*;

/// A node, a sheet and a braced cube, each resting on a plane that slopes down toward −X.
fn on_a_slope(degrees: f64) -> [World; 3] {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let resting = |height: f64, body: Value| {
        let placed = json!({ "rotation": [0, 0, degrees], "position": [-sin * height, cos * height, 0] });
        let colliders = json!([{ "type": "plane", "normal": [-sin, cos, 0] }]);
        world(&json!({ "solver": { "sleep": false }, "colliders": colliders, "bodies": [with(body, placed)] }))
    };
    [
        resting(0.1, json!({ "nodes": [{ "radius": 0.1 }] })),
        resting(0.005, json!({ "type": "cloth", "resolution": 8, "node_radius": 0.005 })),
        resting(0.5, json!({ "type": "box" })),
    ]
}

#[test]
fn friction_holds_on_a_gentle_slope() {
    for mut world in on_a_slope(20.0) {
        // A cube first leans a little, within the tolerance, as its links take the load.
        run(&mut world, 1.0);
        let start = centre_of_mass(&world);
        run(&mut world, 60.0);
        assert_abs_diff_eq!(centre_of_mass(&world), start, epsilon = 1e-5);
        assert!(top_speed(&world) < 1e-5, "buzzes at {} m/s", top_speed(&world));
    }
}

#[test]
fn a_body_set_down_on_a_gentle_slope_stays_where_it_was_put() {
    for mut world in on_a_slope(20.0) {
        let start = centre_of_mass(&world);
        run(&mut world, 5.0);
        assert!((centre_of_mass(&world) - start).norm() < 1e-4, "moved {}", (centre_of_mass(&world) - start).norm());
    }
}

#[test]
fn a_steep_slope_gives_coulombs_acceleration() {
    for mut world in on_a_slope(35.0) {
        let start = centre_of_mass(&world);
        run(&mut world, 2.0);
        assert_relative_eq!(momentum(&world).norm() / mass(&world) / 2.0, 1.609, max_relative = 0.02);
        assert_relative_eq!((centre_of_mass(&world) - start).norm() / 2.0, 1.609, max_relative = 0.02);
    }
}

#[test]
fn frictions_pair_by_their_geometric_mean() {
    let body = json!({ "name": "b", "friction": 0.1, "nodes": [{ "velocity": [3, 0, 0] }] });
    let mut world = world(&json!({ "colliders": [{ "type": "plane", "friction": 0.9 }], "bodies": [body] }));
    run(&mut world, 2.0);
    assert_relative_eq!(node(&world, "b.0").position().x, 9.0 / (2.0 * 0.3 * G), max_relative = 0.01);
}

#[test]
fn a_bounce_returns_to_the_square_of_the_restitution_and_ends() {
    for index in 0..40 {
        let height = 0.3 + 0.0731 * f64::from(index);
        let (own, floors) = if index % 2 == 0 { (0.8, 0.2) } else { (0.0, 0.8) };
        let body = json!({ "restitution": own, "nodes": [{ "position": [0, height + 0.1, 0], "radius": 0.1 }] });
        let mut world = world(
            &json!({ "solver": { "sleep": false }, "colliders": [{ "type": "plane", "restitution": floors }], "bodies": [body] }),
        );
        let fall = (2.0 * height / G).sqrt();
        run(&mut world, 1.2 * fall);
        let mut peak = 0.0_f64;
        watch(&mut world, 1.2 * fall, |world| peak = peak.max(lowest(world) - 0.1));
        assert_relative_eq!(peak / height, 0.64, max_relative = 0.02);
        run(&mut world, 10.0);
        watch(&mut world, 0.5, |world| assert!(top_speed(world) < 1e-6 && (lowest(world) - 0.1).abs() < 1e-6));
    }
}

#[test]
fn a_node_leaves_a_smooth_sphere_at_two_thirds_of_its_height() {
    let body = json!({ "name": "b", "friction": 0, "nodes": [{ "position": [0, 1, 0], "velocity": [0.05, 0, 0], "radius": 0.1 }] });
    let mut world = world(
        &json!({ "solver": { "rate": 2000 }, "colliders": [{ "type": "sphere", "radius": 0.9 }], "bodies": [body] }),
    );
    watch(&mut world, 2.5, |world| assert!(node(world, "b.0").position().coords.norm() > 1.0 - 1e-6));
    // It leaves at √(⅔ g r), along a slope whose cosine is ⅔, and then keeps its level speed.
    assert_relative_eq!(node(&world, "b.0").velocity().x, (2.0 / 3.0 * G).sqrt() * 2.0 / 3.0, max_relative = 0.01);
}

#[test]
fn a_body_that_starts_inside_a_collider_is_not_fired() {
    for body in [
        json!({ "nodes": [{ "position": [0, -0.3, 0] }] }),
        json!({ "type": "box", "position": [0, 0.3, 0] }),
        json!({ "type": "ragdoll", "position": [0, -0.05, 0] }),
    ] {
        let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [body] }));
        watch(&mut world, 0.2, |world| assert!(momentum(world).y / mass(world) < 0.05 && lowest(world) > -1e-6));
    }
}

#[test]
fn a_plane_is_where_its_equation_says_whatever_the_length_of_its_normal() {
    let plane = json!({ "type": "plane", "normal": [0, 2, 0], "offset": 3 });
    let mut world = world(&json!({ "colliders": [plane], "bodies": [{ "nodes": [{ "position": [0, 2, 0] }] }] }));
    run(&mut world, 1.0);
    assert_abs_diff_eq!(lowest(&world), 1.5, epsilon = 1e-6);
}

#[test]
fn a_stiff_cube_rests_on_the_ground() {
    let corners: Vec<Value> =
        (0..8).map(|corner| json!({ "position": [corner & 1, corner >> 1 & 1, corner >> 2], "mass": 0.1 })).collect();
    let links: Vec<Value> =
        (0..8).flat_map(|a| (0..a).map(move |b| json!({ "nodes": [a, b], "stiffness": 4.3e6 }))).collect();
    for height in [0.0, 0.01, 0.5] {
        let body = json!({ "position": [0, height, 0], "nodes": corners, "links": links });
        let mut world =
            world(&json!({ "solver": { "sleep": false }, "colliders": [{ "type": "plane" }], "bodies": [body] }));
        assert!(energy_gain(&mut world, 5.0, |_| {}) < 0.02);
        watch(&mut world, 2.0, |world| assert!(top_speed(world) < 0.01, "from {height} m: {} m/s", top_speed(world)));
    }
}

#[test]
fn friction_carries_a_node_along_a_moving_floor() {
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [{ "name": "b", "nodes": [{}] }] }));
    for _ in 0..60 {
        nudge_collider(&mut world, 0, Vector3::x() / 60.0);
        world.step().unwrap();
    }
    // It slips by v² / 2μg while it gets up to speed.
    assert_relative_eq!(node(&world, "b.0").position().x, 1.0 - 1.0 / G, max_relative = 0.01);
}
