//! That contact is as right where things hardly move in a substep, and are seldom searched again.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};

use crate::common::*;

/// At 0.1 m/s, a node moves by 4 µm in each.
const SUBSTEPS: u32 = 400;

#[test]
fn a_slow_node_is_stopped_at_the_surface_within_the_frame() {
    for height in [0.0211, 0.0215, 0.0219, 0.0223] {
        let ball =
            json!({ "node_radius": 0.02, "velocity": [0, -0.09, 0], "nodes": [{ "position": [0.1, height, 0.2] }] });
        let solver = json!({ "substeps": SUBSTEPS });
        let mut world =
            world(&json!({ "gravity": [0, 0, 0], "solver": solver, "colliders": [level_mesh()], "bodies": [ball] }));
        watch(&mut world, 0.1, |world| assert!(lowest(world) > 0.02 - 1e-5, "{} from {height}", lowest(world)));
        assert_abs_diff_eq!(lowest(&world), 0.02, epsilon = 1e-5);
    }
}

#[test]
fn a_box_that_barely_slides_on_a_mesh_has_coulombs_acceleration() {
    let (slope, friction) = (0.32_f64, 0.3);
    let block = json!({ "type": "box", "size": [0.4, 0.2, 0.4], "position": [0, 0.1, 0], "friction": friction });
    let mut world = world(&json!({
        "gravity": [G * slope.sin(), -G * slope.cos(), 0], "solver": { "substeps": SUBSTEPS },
        "colliders": [with(level_mesh(), json!({ "friction": friction }))], "bodies": [block],
    }));
    run(&mut world, 1.0);
    assert_relative_eq!(
        momentum(&world).x / mass(&world),
        G * (slope.sin() - friction * slope.cos()),
        max_relative = 0.02
    );
}

#[test]
fn a_smooth_ball_slips_off_another_as_soon_as_it_should() {
    let (distance, start) = (0.2, 0.005_f64);
    let ball = |node: Value| json!({ "node_radius": 0.5 * distance, "friction": 0, "nodes": [node] });
    let below = ball(json!({ "position": [0, 0, 0], "pinned": true }));
    let above = ball(json!({ "name": "top", "position": [distance * start.sin(), distance * start.cos(), 0] }));
    let mut world = world(
        &json!({ "solver": { "substeps": SUBSTEPS }, "bodies": [below, with(above, json!({ "name": "ball" }))] }),
    );
    run(&mut world, 0.5);

    // An upturned pendulum's angle grows as a hyperbolic cosine.
    let top = node(&world, "ball.top").position();
    assert_relative_eq!(top.x.atan2(top.y), start * (0.5 * (G / distance).sqrt()).cosh(), max_relative = 0.01);
}

#[test]
fn a_fine_node_beside_a_stout_one_is_stopped_as_dead() {
    for step in 0..8 {
        let fine = json!({ "position": [0.1, 0.002 + 1e-4 * f64::from(step), 0.2], "radius": 0.001 });
        let stout = json!({ "position": [0.3, 0.2, 0.2], "radius": 0.05 });
        let pair = json!({ "velocity": [0, -0.066, 0], "nodes": [fine, stout] });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "colliders": [level_mesh()], "bodies": [pair] }));
        run(&mut world, 0.5);
        assert_abs_diff_eq!(lowest(&world), 0.001, epsilon = 2e-5);
    }
}
