//! That a solid rebounds by its restitution, or else as its material does.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::World;

use crate::common::*;

/// The share of a fall of 1 m that it rises by.
fn rebound(body: Value) -> f64 {
    let body = with(body, json!({ "position": [0, 1.25, 0] }));
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [body] }));
    run(&mut world, 0.5);
    let mut highest = f64::MIN;
    watch(&mut world, 0.5, |world| highest = highest.max(centre_of_mass(world).y));
    highest - 0.25
}

#[test]
fn a_rigid_or_stiff_box_rebounds_by_its_restitution() {
    for keys in [json!({}), json!({ "resolution": 3 }), json!({ "resolution": 6 }), json!({ "youngs_modulus": 3e9 })] {
        for restitution in [0.0, 0.5, 0.9] {
            let body = with(json!({ "type": "box", "size": 0.5, "restitution": restitution }), keys.clone());
            assert_abs_diff_eq!(rebound(body), restitution * restitution, epsilon = 0.02);
        }
    }
}

#[test]
fn a_rigid_or_stiff_box_rebounds_from_another_by_its_restitution() {
    for keys in [json!({}), json!({ "resolution": 5 }), json!({ "youngs_modulus": 3e9, "resolution": 4 })] {
        for restitution in [0.0, 0.7] {
            let cube = with(json!({ "type": "box", "size": 0.5, "restitution": restitution }), keys.clone());
            let bodies = [(-0.3, 3.0), (0.3, 0.0)]
                .map(|(x, speed)| with(cube.clone(), json!({ "position": [x, 0, 0], "velocity": [speed, 0, 0] })));
            let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": bodies }));
            run(&mut world, 0.2);
            let speeds: Vec<f64> = world.bodies().map(|body| body.velocity().x).collect();
            assert_abs_diff_eq!(speeds[0] + speeds[1], 3.0, epsilon = 1e-3);
            assert_abs_diff_eq!((speeds[1] - speeds[0]) / 3.0, restitution, epsilon = 0.05);
        }
    }
}

#[test]
fn a_soft_solid_rebounds_by_its_restitution_or_else_as_its_material_does() {
    let ball = json!({ "type": "ball", "radius": 0.25 });
    assert!(rebound(ball.clone()) > 0.4);
    for body in [ball, json!({ "type": "box", "size": 0.5, "youngs_modulus": 1e6 })] {
        for restitution in [0.0, 0.4, 0.7] {
            let height = rebound(with(body.clone(), json!({ "restitution": restitution })));
            assert_abs_diff_eq!(height, restitution * restitution, epsilon = 0.05);
        }
    }
}

#[test]
fn a_firm_ball_is_lively_at_whatever_moment_in_a_frame_it_lands() {
    for (youngs_modulus, fall) in [(1e6, 1.0), (1e6, 1.02), (1e6, 1.04), (5e6, 1.0)] {
        let ball = json!({ "type": "ball", "radius": 0.1, "resolution": 5, "youngs_modulus": youngs_modulus });
        let ball = with(ball, json!({ "position": [0, 0.1 + fall, 0] }));
        let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [ball] }));
        run(&mut world, 0.55);
        let mut highest = 0.0_f64;
        watch(&mut world, 0.5, |world| highest = highest.max(lowest(world)));
        assert!((0.4..0.9).contains(&(highest / fall)), "{highest} m from {fall} m, at {youngs_modulus} Pa");
    }
}

#[test]
fn an_elastic_box_rebounds_alike_at_any_stiffness_whether_or_not_it_meets_itself() {
    // While its strain is small, a stiffer box only goes through the same blow sooner.
    let height = |youngs_modulus: f64, self_collision: bool| {
        let cube = json!({ "type": "box", "size": 0.5, "resolution": 5, "youngs_modulus": youngs_modulus });
        rebound(with(cube, json!({ "self_collision": self_collision })))
    };
    let expected = height(5e5, true);
    assert!(expected > 0.25, "it rose by {expected}");
    for (youngs_modulus, self_collision) in [(4e6, false), (4e6, true), (6e7, false)] {
        assert_abs_diff_eq!(height(youngs_modulus, self_collision), expected, epsilon = 0.05);
    }
}

#[test]
fn a_firm_box_pays_for_its_stiffness_only_in_the_frames_of_a_blow() {
    let cube = json!({ "type": "box", "size": 0.3, "resolution": 5, "youngs_modulus": 2e7, "position": [0, 0.6, 0] });
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [cube] }));
    let mut substeps = Vec::new();
    watch(&mut world, 0.55, |world| substeps.push(world.stats().substeps));
    let dear_frames = substeps.iter().filter(|&&count| count > 12).count();
    assert!((1..=3).contains(&dear_frames), "{substeps:?}");
}

#[test]
fn a_firm_ball_leaves_a_bat_as_it_would_a_wall() {
    let speed = 3.0;
    let parting_speed = |bat_speed: f64, start: f64| {
        let motion = json!({ "keyframes": [{ "time": 1, "offset": [0, bat_speed, 0] }] });
        let bat = json!({ "type": "box", "center": [0, -0.5, 0], "size": [3, 1, 3], "motion": motion });
        let ball = json!({ "type": "ball", "radius": 0.1, "resolution": 5, "youngs_modulus": 1e7, "density": 1000 });
        let ball = with(ball, json!({ "position": [0, start, 0], "velocity": [0, bat_speed - speed, 0] }));
        let mut world = world(&json!({ "gravity": [0, 0, 0], "colliders": [bat], "bodies": [ball] }));
        run(&mut world, 0.25);
        momentum(&world).y / mass(&world) - bat_speed
    };
    for start in [0.3, 0.32, 0.34] {
        assert!(parting_speed(0.0, start) > 0.7 * speed);
        assert_relative_eq!(parting_speed(speed, start), parting_speed(0.0, start), max_relative = 0.03);
    }
}

#[test]
fn two_small_balls_that_do_not_spin_rebound_from_each_other() {
    let ball =
        |side: f64| json!({ "type": "ball", "radius": 0.1, "position": [0.3 * side, 0, 0], "velocity": [-side, 0, 0] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [ball(-1.0), ball(1.0)] }));
    run(&mut world, 0.4);
    assert!(world.bodies().all(|body| body.velocity().x * body.center_of_mass().x.signum() > 0.6));
}

#[test]
fn a_soft_ball_between_two_walls_rebounds_by_its_restitution_from_each() {
    let wall = |side: f64| json!({ "type": "plane", "normal": [-side, 0, 0], "offset": -1 });
    let ball = json!({ "type": "ball", "radius": 0.25, "restitution": 0.5, "velocity": [4, 0, 0] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "colliders": [wall(1.0), wall(-1.0)], "bodies": [ball] }));
    for (seconds, speed) in [(0.6, -2.0), (1.0, 1.0)] {
        run(&mut world, seconds);
        assert_relative_eq!(world.bodies().next().unwrap().velocity().x, speed, max_relative = 0.1);
    }
}

#[test]
fn a_snapshot_resumes_to_the_bit_in_the_middle_of_a_bounce() {
    let ball = json!({ "type": "ball", "resolution": 4, "restitution": 0.3, "position": [0, 0.6, 0] });
    let steel = json!({ "type": "box", "resolution": 3, "youngs_modulus": 2e11, "position": [3, 0.7, 0], "rotation": [5, 0, 10] });
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [ball, steel] }));
    for _ in 0..30 {
        let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
        [&mut world, &mut resumed].into_iter().for_each(|world| world.step().unwrap());
        assert_eq!(resumed.state_hash(), world.state_hash());
    }
}
