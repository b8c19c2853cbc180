//! Lone nodes that bounce off each other, and off walls, posts, rails and sheets.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::Vector3;

use crate::common::*;

/// A lone node of no friction, that moves along X.
fn ball(position: [f64; 3], speed: f64, restitution: f64) -> Value {
    let node = json!({ "position": position, "velocity": [speed, 0, 0], "radius": 0.05 });
    json!({ "restitution": restitution, "friction": 0, "nodes": [node] })
}

/// Along Y through the origin, and as thick as a [`ball`].
fn bar_between_pins() -> Value {
    let nodes = [-1, 1].map(|y| json!({ "position": [0, y, 0], "pinned": true }));
    json!({ "node_radius": 0.05, "nodes": nodes, "links": [{ "nodes": [0, 1] }] })
}

#[test]
fn a_blow_passes_along_a_row_of_balls_by_pairs() {
    for (gap, speed) in [(0.0, 0.3), (0.0, 30.0), (1e-3, 2.0), (3e-3, 30.0), (6e-3, 0.3), (0.02, 2.0)] {
        for restitution in [1.0_f64, 0.9] {
            let mut bodies = vec![ball([-0.51, 0.0, 0.0], speed, restitution)];
            bodies.extend((0..6).map(|place| ball([f64::from(place) * (0.1 + gap), 0.0, 0.0], 0.0, restitution)));
            let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": bodies }));
            let start = kinetic_energy(&world);
            run(&mut world, 0.3 + 1.0 / speed);
            // Each passes on (1 + e) / 2 of its speed.
            let last = speed * (0.5 + 0.5 * restitution).powi(6);
            assert_abs_diff_eq!(node(&world, "body6.0").velocity().x, last, epsilon = 1e-3 * speed);
            assert!(kinetic_energy(&world) < 1.001 * start, "{gap} m apart, at {speed} m/s");
        }
    }
}

#[test]
fn as_many_balls_leave_newtons_cradle_as_struck_it() {
    for raised in [1, 2] {
        let pendulum = |place: i32| {
            let (x, angle) = (0.1 * f64::from(place), if place < raised { 0.5_f64 } else { 0.0 });
            let ball = json!({ "position": [x - angle.sin(), 1.0 - angle.cos(), 0], "radius": 0.05 });
            let nodes = json!([{ "position": [x, 1, 0], "pinned": true }, ball]);
            json!({ "restitution": 1, "nodes": nodes, "links": [{ "nodes": [0, 1] }] })
        };
        let mut world = world(&json!({ "bodies": Vec::from_iter((0..5).map(pendulum)) }));
        // Two and a half periods.
        run(&mut world, 5.1);
        for place in 0..5 {
            let swing = node(&world, &format!("body{place}.1")).position().x - 0.1 * f64::from(place);
            assert_abs_diff_eq!(swing, if place >= 5 - raised { 0.5_f64.sin() } else { 0.0 }, epsilon = 0.01);
        }
    }
}

#[test]
fn a_ball_that_strikes_two_at_once_sends_them_off_alike() {
    let bodies =
        [ball([-0.5, 0.0, 0.0], 1.0, 1.0), ball([0.0, 0.0, 0.05], 0.0, 1.0), ball([0.0, 0.0, -0.05], 0.0, 1.0)];
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": bodies }));
    run(&mut world, 1.0);
    // They leave at 30°, which with momentum and energy gives the rest.
    for (name, along) in [("body0.0", -0.2), ("body1.0", 0.6), ("body2.0", 0.6)] {
        assert_abs_diff_eq!(node(&world, name).velocity().x, along, epsilon = 0.01);
    }
}

#[test]
fn a_ball_bounces_on_a_pinned_one_to_its_own_height() {
    let ball = |y: f64, pinned: bool| json!({ "restitution": 1, "nodes": [{ "position": [0, y, 0], "pinned": pinned, "radius": 0.05 }] });
    let mut world = world(&json!({ "bodies": [ball(0.0, true), ball(1.1, false)] }));
    watch(&mut world, 10.0, |world| assert!(world.stats().substeps < 30, "{:?}", world.stats()));
    let ball = node(&world, "body1.0");
    let height = ball.position().y + ball.velocity().norm_squared() / (2.0 * 9.81);
    assert_abs_diff_eq!(height, 1.1, epsilon = 0.05);
}

#[test]
fn a_bar_stops_a_ball_whichever_is_listed_first() {
    let ball = with(ball([-0.4, 0.27, 0.0], 2.0, 0.0), json!({ "name": "ball" }));
    for bodies in [[ball.clone(), bar_between_pins()], [bar_between_pins(), ball.clone()]] {
        let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": bodies }));
        run(&mut world, 0.5);
        assert_abs_diff_eq!(node(&world, "ball.0").position().x, -0.1, epsilon = 2e-3);
    }
}

#[test]
fn a_ball_glances_off_a_post_as_off_a_mirror() {
    let capsule = json!({ "type": "capsule", "from": [0, -1, 0], "to": [0, 1, 0], "radius": 0.05 });
    for (colliders, others) in [(vec![capsule], vec![]), (vec![], vec![bar_between_pins()])] {
        for (speed, start, sine) in [(2.0, 0.5, 0.8), (30.0, 0.5, 0.0), (30.0, 0.57, 0.4), (100.0, 0.53, 0.8_f64)] {
            let bodies = [vec![ball([-start, 0.0, 0.1 * sine], speed, 1.0)], others.clone()].concat();
            let mut world = world(&json!({ "gravity": [0, 0, 0], "colliders": colliders, "bodies": bodies }));
            run(&mut world, 0.5);
            let (sin, cos) = (2.0 * sine.asin()).sin_cos();
            let velocity = node(&world, "body0.0").velocity() / speed;
            assert_abs_diff_eq!(velocity.norm(), 1.0, epsilon = 0.01);
            assert_abs_diff_eq!(velocity, Vector3::new(-cos, 0.0, sin), epsilon = 0.15);
        }
    }
}

#[test]
fn a_fast_ball_bounces_off_a_thin_wall_wherever_in_a_frame_it_hits() {
    for start in [0.5, 0.53, 0.57, 0.61, 0.66] {
        let wall = json!({ "type": "box", "size": [0.02, 2, 2] });
        let bodies = [ball([-start, 0.0, 0.0], 30.0, 0.8)];
        let mut world = world(&json!({ "gravity": [0, 0, 0], "colliders": [wall], "bodies": bodies }));
        run(&mut world, 0.2);
        assert_relative_eq!(node(&world, "body0.0").velocity().x, -24.0, max_relative = 0.01);
    }
}

#[test]
fn a_blow_comes_back_from_a_wall_through_the_balls_that_lie_against_it() {
    let triangle = json!({ "type": "mesh", "vertices": [[0, -1, -1], [0, 2, -1], [0, -1, 2]], "faces": [[0, 1, 2]] });
    for wall in [json!({ "type": "plane", "normal": [1, 0, 0] }), triangle] {
        for (count, gap) in [(1, 2e-3), (2, 0.0), (40, 0.0)] {
            let at = |place: f64| [0.05 + gap + 0.1 * place, 0.0, 0.0];
            let mut bodies = vec![ball(at(f64::from(count) + 2.1), -2.0, 1.0)];
            bodies.extend((0..count).map(|place| ball(at(place.into()), 0.0, 1.0)));
            let mut world = world(&json!({ "gravity": [0, 0, 0], "colliders": [wall], "bodies": bodies }));
            run(&mut world, 0.5);
            assert_relative_eq!(node(&world, "body0.0").velocity().x, 2.0, max_relative = 0.01);
        }
    }
}

#[test]
fn a_light_ball_that_is_dropped_on_top_of_a_heavy_one_is_thrown_high() {
    let (restitution, heavy) = (0.8, 10.0);
    let lower = with(ball([0.0, 1.05, 0.0], 0.0, restitution), json!({ "mass": heavy }));
    let mut world = world(
        &json!({ "colliders": [{ "type": "plane" }], "bodies": [lower, ball([0.0, 1.15, 0.0], 0.0, restitution)] }),
    );
    let mut highest = 0.0_f64;
    watch(&mut world, 1.5, |world| highest = highest.max(node(world, "body1.0").position().y));
    // The heavy one has already bounced when they meet.
    let gain = (1.0 + restitution) * (1.0 + restitution) * heavy / (heavy + 1.0) - 1.0;
    assert_relative_eq!(highest - 0.15, gain * gain, max_relative = 0.02);
}

#[test]
fn a_bouncy_ball_runs_over_the_joints_of_rails() {
    let rail = |z: f64| {
        let nodes = (0..100).map(|place| json!({ "position": [0.05 * f64::from(place), 0, z], "pinned": true }));
        let links = (0..99).map(|end| json!({ "nodes": [end, end + 1] }));
        json!({ "node_radius": 0.005, "nodes": Vec::from_iter(nodes), "links": Vec::from_iter(links) })
    };
    for (speed, drop) in [(3.0, 0.0), (10.0, 0.0), (3.0, 0.1)] {
        // It rests 44 mm above them.
        let bodies = [ball([0.2, 0.044 + drop, 0.0], speed, 0.6), rail(-0.033), rail(0.033)];
        let mut world = world(&json!({ "bodies": bodies }));
        run(&mut world, 4.0 / speed);
        assert_abs_diff_eq!(node(&world, "body0.0").position().y, 0.044, epsilon = 1e-3);
        assert_relative_eq!(node(&world, "body0.0").velocity().x, speed, max_relative = 0.01);
    }
}

#[test]
fn a_ball_bounces_true_wherever_it_lands_on_level_triangles() {
    let field = json!({ "type": "heightfield", "size": 8, "heights": vec![vec![0; 65]; 65], "friction": 0 });
    let slab =
        json!({ "type": "box", "size": [8, 1, 8], "resolution": 3, "position": [0, -0.5, 0], "pins": ["bottom"] });
    let mut random = fastrand::Rng::with_seed(3);
    for (colliders, others) in [(vec![field], vec![]), (vec![], vec![slab])] {
        for speed in [0.0, 0.0, 0.0, 3.0, 3.0, 3.0, 15.0, 15.0, 15.0] {
            let [x, y, z] = [(); 3].map(|()| 0.1 * random.f64());
            let thrown =
                with(ball([x - 0.05 * speed, 0.3 + y, 0.3 * z], speed, 0.8), json!({ "velocity": [0, -6, 0] }));
            let bodies = [vec![thrown], others.clone()].concat();
            let mut world = world(&json!({ "gravity": [0, 0, 0], "colliders": colliders, "bodies": bodies }));
            run(&mut world, 0.15);
            assert_abs_diff_eq!(node(&world, "body0.0").velocity(), Vector3::new(speed, 4.8, 0.0), epsilon = 0.05);
        }
    }
}

#[test]
fn a_bouncy_ball_comes_to_rest_on_a_trampoline() {
    let sheet =
        json!({ "type": "cloth", "resolution": 12, "pins": ["left", "right", "back", "front"], "stretch": 200 });
    let ball = with(ball([0.02, 0.15, 0.03], 0.0, 0.5), json!({ "mass": 0.1, "friction": 0.5, "drag": 0.2 }));
    let mut world = world(&json!({ "bodies": [ball, sheet] }));
    run(&mut world, 40.0);
    watch(&mut world, 1.0, |world| assert!(top_speed(world) < 0.05, "{} m/s", top_speed(world)));
}

#[test]
fn a_ball_that_touches_a_mesh_just_as_a_frame_ends_has_its_whole_bounce() {
    let triangle = json!({ "type": "mesh", "vertices": [[0, -1, -1], [0, 2, -1], [0, -1, 2]], "faces": [[0, 1, 2]] });
    for short in [-1e-6, 0.0, 1e-6] {
        let bodies = [ball([-0.25 - short, 0.0, 0.0], 2.0, 0.8)];
        let mut world = world(&json!({ "gravity": [0, 0, 0], "colliders": [triangle], "bodies": bodies }));
        run(&mut world, 0.3);
        assert_relative_eq!(node(&world, "body0.0").velocity().x, -1.6, max_relative = 0.01);
    }
}
