//! Angle, hinge and cone limits, and the ragdoll that is made of them.

use approx::assert_abs_diff_eq;
use serde_json::{Value, json};
use sinew::World;

use crate::common::*;

/// An arm along +X from a pinned elbow, with a pinned axis along +Z.
fn arm(limit: Value, gravity: f64) -> World {
    let nodes = json!([
        { "name": "a", "position": [-1, 0, 0] }, { "name": "b" }, { "name": "c", "position": [1, 0, 0] }, { "name": "z", "position": [0, 0, 1] },
    ]);
    let body = json!({ "name": "arm", "nodes": nodes, "pins": ["a", "b", "z"], "links": [{ "nodes": ["b", "c"] }], "limits": [limit] });
    world(&json!({ "gravity": [0, gravity, 0], "bodies": [body] }))
}

fn settled_bend(mut world: World) -> f64 {
    run(&mut world, 5.0);
    assert!(top_speed(&world) < 1e-3);
    bend(&world, ["arm.a", "arm.b", "arm.c"], ["arm.b", "arm.z"])
}

#[test]
fn an_angle_limit_stops_a_fall_either_way() {
    let limit = json!({ "type": "angle", "nodes": ["a", "b", "c"], "min": 150 });
    assert_abs_diff_eq!(settled_bend(arm(limit.clone(), -G)), -30.0, epsilon = 0.1);
    assert_abs_diff_eq!(settled_bend(arm(limit, G)), 30.0, epsilon = 0.1);
}

#[test]
fn a_hinge_tells_one_way_from_the_other() {
    let limit = json!({ "type": "hinge", "nodes": ["a", "b", "c"], "axis": ["b", "z"], "min": -10, "max": 60 });
    assert_abs_diff_eq!(settled_bend(arm(limit.clone(), -G)), -10.0, epsilon = 0.1);
    assert_abs_diff_eq!(settled_bend(arm(limit, G)), 60.0, epsilon = 0.1);
}

#[test]
fn a_cone_holds_a_direction_near_its_axis() {
    let limit = json!({ "type": "cone", "nodes": ["b", "c"], "axis": ["a", "b"], "max": 25 });
    assert_abs_diff_eq!(settled_bend(arm(limit, -G)), -25.0, epsilon = 0.1);
}

#[test]
fn a_damped_joint_turns_at_torque_over_damping() {
    let mut world = arm(json!({ "type": "hinge", "nodes": ["a", "b", "c"], "axis": ["b", "z"], "damping": 200 }), -G);
    run(&mut world, 0.5);
    assert_abs_diff_eq!(top_speed(&world), G / 200.0, epsilon = 0.01 * G / 200.0);
}

#[test]
fn a_start_outside_a_limit_is_corrected_without_speed() {
    let mut world = arm(json!({ "type": "angle", "nodes": ["a", "b", "c"], "max": 90 }), 0.0);
    run(&mut world, 1.0);
    assert_abs_diff_eq!(angle(&world, ["arm.a", "arm.b", "arm.c"]), 90.0, epsilon = 1.0);
    assert!(top_speed(&world) < 1e-3);
}

#[test]
fn limits_keep_a_kicked_ragdolls_momentum() {
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [{ "name": "d", "type": "ragdoll" }] }));
    for (path, force) in [("d.left_ankle", [0.0, 0.0, 900.0]), ("d.right_wrist", [-300.0, 100.0, -200.0])] {
        world.add_force(world.find(path).unwrap(), force.into()).unwrap();
    }
    run(&mut world, 0.1);
    let (linear, angular) = (momentum(&world), angular_momentum(&world));
    run(&mut world, 3.0);
    assert_abs_diff_eq!(momentum(&world), linear, epsilon = 1e-4 * linear.norm());
    assert_abs_diff_eq!(angular_momentum(&world), angular, epsilon = 0.01 * angular.norm());
}

#[test]
fn a_dropped_ragdoll_keeps_its_bones_and_bends_the_right_way() {
    let mut random = fastrand::Rng::with_seed(5);
    for fall in 0..20 {
        let rotation = [(); 3].map(|()| if fall == 0 { 0.0 } else { 360.0 * random.f64() });
        let body = json!({ "name": "d", "type": "ragdoll", "rotation": rotation });
        let height = 1.0 - lowest(&world(&json!({ "bodies": [body] })));
        let mut world = world(
            &json!({ "colliders": [{ "type": "plane" }], "bodies": [with(body, json!({ "position": [0, height, 0] }))] }),
        );
        let gain = energy_gain(&mut world, 10.0, |world| {
            // Each axis node is on the outside of its limb.
            for (side, outward) in [("left", 1.0), ("right", -1.0)] {
                let flexion = |names: [&str; 4]| {
                    let [root, joint, tip, axis] = names.map(|name| format!("d.{side}_{name}"));
                    outward * bend(world, [&root, &joint, &tip], [&joint, &axis])
                };
                assert!(flexion(["hip", "knee", "ankle", "knee_axis"]) > 0.0, "fall {fall}");
                assert!(flexion(["shoulder", "elbow", "wrist", "elbow_axis"]) < 0.0, "fall {fall}");
            }
        });
        assert!(gain < 0.02 && world.warnings().is_empty(), "fall {fall}: gain {gain}, {:?}", world.warnings());
        assert!(top_speed(&world) < 0.01, "fall {fall}: {} m/s", top_speed(&world));
        assert!(
            world.links().all(|link| (link.length / link.rest_length - 1.0).abs() < 0.01),
            "fall {fall}: {:?}",
            world.stats()
        );
        assert!(node(&world, "d.head").position().y < 0.9, "fall {fall} has not fallen");
    }
}
