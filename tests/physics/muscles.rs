//! Muscles: holding, following, reaching, standing and breaking a fall.

use approx::assert_abs_diff_eq;
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::{Point3, UnitQuaternion, Vector3};

use crate::common::skeleton::turn_of;
use crate::common::*;

fn standing(keys: Value) -> World {
    world(
        &json!({ "colliders": [{ "type": "plane" }], "bodies": [with(json!({ "name": "d", "type": "ragdoll" }), keys)] }),
    )
}

/// Held by its trunk.
fn mounted(muscles: Value) -> World {
    let pins = ["pelvis", "waist", "left_hip", "right_hip", "chest", "neck", "left_shoulder", "right_shoulder"];
    world(&json!({ "bodies": [{ "name": "d", "type": "ragdoll", "pins": pins, "muscles": muscles }] }))
}

#[test]
fn the_human_stands_unaided() {
    for (height, mass, sleep) in [(1.8, 70, false), (1.8, 70, true), (1.1, 20, false), (2.0, 130, false)] {
        let mut world = standing(json!({ "height": height, "mass": mass, "muscles": {} }));
        let mut solver = world.solver();
        solver.sleep = sleep;
        world.set_solver(solver).unwrap();
        let start = node(&world, "d.head").position();
        watch(&mut world, 10.0, |world| assert!((node(world, "d.head").position() - start).norm() < 0.04 * height));
        // The ground alone bears it.
        assert_abs_diff_eq!(
            world.contacts().map(|contact| contact.force.y).sum::<f64>() / f64::from(mass),
            G,
            epsilon = 0.01 * G
        );
    }
    let mut limp = standing(json!({}));
    run(&mut limp, 3.0);
    assert!(node(&limp, "d.head").position().y < 0.6);
}

/// Shoves the chest for 0.2 s, and returns the head's height when a hand first touches down,
/// and the greatest speed at which the head or the chest nears the ground.
fn shoved(way: Vector3<f64>, reflexes: bool) -> (World, f64, f64) {
    let mut world = standing(json!({ "friction": 1, "muscles": { "reflexes": reflexes } }));
    run(&mut world, 0.5);
    for _ in 0..12 {
        world.add_force(world.find("d.chest").unwrap(), way * 250.0).unwrap();
        world.step().unwrap();
    }
    let (mut head_at_touch, mut landing) = (None, 0.0_f64);
    watch(&mut world, 5.0, |world| {
        let (head, touches) = (node(world, "d.head"), |path| node(world, path).position().y < 0.05);
        head_at_touch =
            head_at_touch.or((touches("d.left_hand") || touches("d.right_hand")).then_some(head.position().y));
        let landings =
            [head, node(world, "d.chest")].map(|part| if part.position().y < 0.3 { -part.velocity().y } else { 0.0 });
        landing = landing.max(landings[0]).max(landings[1]);
    });
    (world, head_at_touch.unwrap_or(0.0), landing)
}

#[test]
fn a_shoved_human_breaks_its_fall_with_its_arms_and_then_relaxes() {
    for way in [Vector3::z(), -Vector3::z(), Vector3::x(), Vector3::new(-0.7, 0.0, 0.7)] {
        let [(world, head_at_touch, landing), (_, _, rigid_landing)] =
            [true, false].map(|reflexes| shoved(way, reflexes));
        assert!(
            head_at_touch > 0.45 && landing < 0.6 * rigid_landing,
            "{way:?}: {head_at_touch} m, {landing} and {rigid_landing} m/s"
        );
        assert!(node(&world, "d.head").position().y < 0.6 && top_speed(&world) < 0.05, "{way:?}");
    }
}

#[test]
fn a_nudge_does_not_topple_it() {
    let mut world = standing(json!({ "muscles": {} }));
    world.add_force(world.find("d.chest").unwrap(), Vector3::z() * 500.0).unwrap();
    run(&mut world, 5.0);
    assert!(node(&world, "d.head").position().y > 1.65);
}

#[test]
fn flailing_without_gravity_goes_nowhere() {
    let poses = ["run", "t_pose", "crouch", "reach_up", "kneel", "run"].into_iter().zip(0..);
    let keyframes: Vec<Value> =
        poses.map(|(pose, index)| json!({ "time": 0.3 * f64::from(index), "pose": pose })).collect();
    let mut world = world(
        &json!({ "gravity": [0, 0, 0], "bodies": [{ "type": "ragdoll", "muscles": { "keyframes": keyframes } }] }),
    );
    let (start, mut parts, mut whole) = (centre_of_mass(&world), 0.0_f64, 0.0_f64);
    watch(&mut world, 10.0, |world| {
        assert!((centre_of_mass(world) - start).norm() < 1e-4);
        let each = world.nodes().map(|node| (node.position() - start).cross(&node.velocity()).norm() * node.mass());
        (parts, whole) = (parts.max(each.sum()), whole.max(angular_momentum(world).norm()));
    });
    assert!(parts > 20.0 && whole < 0.005 * parts, "{whole} of {parts} kg·m²/s");
}

#[test]
fn a_muscle_gives_no_more_than_its_torque() {
    // A level boom whose weight has a torque of 1 kg × g × 1 m, and whose muscle pulls it upward.
    for (torque, tone, share) in [(2.0 * G, 0.25, 0.5_f64), (0.8 * G, 1.0, 0.8)] {
        let joint = json!({ "hinge": [-90, 90], "friction": 0, "damping": 3, "torque": torque });
        let boom = json!({ "name": "boom", "parent": "post", "direction": [0, 0, 1], "length": 1, "radius": 0.02, "mass": 2, "joint": joint });
        let body = json!({ "name": "d", "type": "ragdoll", "bones": [{ "name": "post", "length": 1, "radius": 0.02 }, boom],
            "pins": ["post", "boom", "boom_axis"], "muscles": { "tone": tone } });
        let mut world = world(&json!({ "bodies": [body] }));
        run(&mut world, 15.0);
        assert_abs_diff_eq!(turn_of(&world, "boom").angle(), share.acos(), epsilon = 0.01);
    }
}

#[test]
fn tone_is_blended_for_each_limb_while_running() {
    let mut world = mounted(json!({ "pose": "t_pose", "tone": { "right_arm": 0 } }));
    let heights = |world: &World| ["d.left_wrist", "d.right_wrist"].map(|path| node(world, path).position().y);
    run(&mut world, 2.0);
    assert!(heights(&world)[0] > 1.42 && heights(&world)[1] < 0.95, "{:?}", heights(&world));
    world
        .muscles(world.find_body("d").unwrap())
        .unwrap()
        .set_tone("left_arm", 0.08)
        .unwrap()
        .set_tone("right_upper_arm", 1.0)
        .unwrap();
    run(&mut world, 4.0);
    assert!((1.0..1.35).contains(&heights(&world)[0]) && heights(&world)[1] > 1.42, "{:?}", heights(&world));
}

#[test]
fn muscles_follow_keyframes_on_time_and_take_new_poses() {
    let keyframes =
        json!([{ "time": 0, "pose": {} }, { "time": 1, "pose": { "left_forearm": -90 } }, { "time": 2, "pose": {} }]);
    let mut world = mounted(json!({ "keyframes": keyframes }));
    run(&mut world, 2.5);
    assert_abs_diff_eq!(turn_of(&world, "left_forearm").angle().to_degrees(), 45.0, epsilon = 2.0);
    let nod = UnitQuaternion::from_scaled_axis(Vector3::new(0.3, 0.5, 0.0));
    world.muscles(world.find_body("d").unwrap()).unwrap().hold("sit").unwrap().turn("head", nod).unwrap();
    run(&mut world, 2.0);
    assert_abs_diff_eq!(turn_of(&world, "left_shin").angle().to_degrees(), 88.0, epsilon = 2.0);
    assert!(turn_of(&world, "head").angle_to(&nod) < 0.03);
}

#[test]
fn a_hand_or_a_foot_reaches_a_point_or_points_at_one_too_far_away() {
    for (bone, end, point) in [
        ("left_hand", "d.left_hand", [0.3, 1.3, 0.4]),
        ("left_hand", "d.left_hand", [0.6, 1.8, 0.1]),
        ("right_hand", "d.right_hand", [-0.1, 1.5, 0.35]),
        ("right_foot", "d.right_toe", [-0.2, 0.5, 0.5]),
        ("left_foot", "d.left_toe", [0.2, 0.15, -0.25]),
    ] {
        let mut world = mounted(json!({ "reach": { bone: point } }));
        run(&mut world, 2.0);
        assert_abs_diff_eq!(node(&world, end).position(), Point3::from(point), epsilon = 0.02);
    }
    let mut world = mounted(json!({ "reach": { "left_hand": [0.185, 1.445, 10] } }));
    run(&mut world, 2.0);
    assert_abs_diff_eq!(node(&world, "d.left_hand").position(), Point3::new(0.185, 1.445, 0.68), epsilon = 0.02);
}

#[test]
fn assistance_holds_up_a_pose_that_cannot_stand() {
    let heights = [0, 1].map(|assist| {
        let mut world = standing(json!({ "pose": "run", "muscles": { "assist": assist, "reflexes": false } }));
        run(&mut world, 4.0);
        node(&world, "d.head").position().y
    });
    assert!(heights[0] < 0.7 && heights[1] > 1.5, "{heights:?}");
}

#[test]
fn bad_calls_are_refused_with_the_choices() {
    let mut world = model("showcase");
    assert!(world.muscles(world.find_body("jelly").unwrap()).unwrap_err().to_string().contains("has no bones"));
    let mut muscles = world.muscles(world.find_body("dummy").unwrap()).unwrap();
    assert!(muscles.set_tone("left_shn", 1.0).unwrap_err().to_string().contains("did you mean `left_shin`"));
    assert!(muscles.set_tone("all", f64::NAN).is_err() && muscles.set_assist(2.0).is_err());
    assert!(muscles.reach("left_hand", Some(Point3::new(f64::NAN, 0.0, 0.0))).is_err());
    assert!(muscles.hold("dance").is_err() && muscles.follow("Run", true).is_err());
}

#[test]
fn reflexes_that_are_turned_off_are_as_if_the_rig_had_none() {
    let fallen = |written: bool, set: Option<bool>| {
        let mut world = standing(json!({ "velocity": [0, 0, 1.5], "muscles": { "reflexes": written } }));
        let body = world.find_body("d").unwrap();
        set.into_iter().for_each(|on| _ = world.muscles(body).unwrap().set_reflexes(on).unwrap());
        run(&mut world, 1.0);
        world.state_hash()
    };
    assert_eq!(fallen(true, Some(false)), fallen(false, None));
    assert_ne!(fallen(true, None), fallen(false, None));
}
