//! Limp ragdolls: the human, and skeletons that a rig describes.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::{Rotation3, Vector3};
use sinew::{Rig, World};

use crate::common::skeleton::{Ranges, turn_of};
use crate::common::*;

fn human(keys: Value) -> Value {
    with(json!({ "name": "d", "type": "ragdoll" }), keys)
}

/// A human in a random orientation and pose, whose lowest point is at this height.
fn tossed(random: &mut fastrand::Rng, height: f64) -> Value {
    let pose = random.choice(["stand", "stand", "t_pose", "run", "sit"]);
    let body = human(json!({ "rotation": ([(); 3].map(|()| 360.0 * random.f64())), "pose": pose }));
    let alone = world(&json!({ "bodies": [body] }));
    let lowest = alone.nodes().map(|node| node.position().y - node.radius()).fold(f64::MAX, f64::min);
    let center = centre_of_mass(&alone);
    with(body, json!({ "position": [-center.x, height - lowest, -center.z] }))
}

fn worst_bone(world: &World) -> f64 {
    world.links().map(|link| (link.length / link.rest_length - 1.0).abs()).fold(0.0, f64::max)
}

fn stairs() -> Value {
    serde_json::from_str::<Value>(&Rig::model("stairs").unwrap().to_json()).unwrap()["colliders"].take()
}

#[track_caller]
fn assert_falls_whole(rig: &Value, case: usize) {
    let (mut world, ranges) = (world(rig), Ranges::of(rig));
    let gain = energy_gain(&mut world, 4.0, |world| {
        assert!(worst_bone(world) < 0.03, "fall {case}: a bone is {} out", worst_bone(world));
        assert!(ranges.overshoot(world) < 5.0, "fall {case}: a joint is {}° out", ranges.overshoot(world));
    });
    assert!(gain < 0.01 && world.warnings().is_empty(), "fall {case}: gain {gain}, {:?}", world.warnings());
    assert!(ranges.overshoot(&world) < 2.0, "fall {case} rests {}° out", ranges.overshoot(&world));
}

#[test]
fn falls_from_any_orientation_keep_bones_and_limits() {
    let mut random = fastrand::Rng::with_seed(5);
    for case in 0..100 {
        assert_falls_whole(&json!({ "colliders": [{ "type": "plane" }], "bodies": [tossed(&mut random, 1.0)] }), case);
    }
}

#[test]
fn falls_down_stairs_keep_bones_and_limits() {
    let mut random = fastrand::Rng::with_seed(6);
    for case in 0..100 {
        let body = with(tossed(&mut random, 1.9), json!({ "velocity": [0.0, 0.0, 1.0 + 2.0 * random.f64()] }));
        assert_falls_whole(&json!({ "colliders": stairs(), "bodies": [body] }), case);
    }
}

#[test]
fn a_knee_does_not_bend_backward_in_any_orientation() {
    let quarters = (0..64).map(|turns| [turns % 4, turns / 4 % 4, turns / 16].map(|turns| 90.0 * f64::from(turns)));
    let turn = |[x, y, z]: [f64; 3]| Rotation3::from_euler_angles(x.to_radians(), y.to_radians(), z.to_radians());
    let mut rotations = Vec::new();
    for rotation in quarters {
        rotations.extend(
            rotations
                .iter()
                .all(|&other| (turn(other).matrix() - turn(rotation).matrix()).norm() > 0.1)
                .then_some(rotation),
        );
    }
    assert_eq!(rotations.len(), 24);
    for rotation in rotations {
        let pins = ["left_hip", "left_knee", "left_knee_axis"];
        let mut world = world(&json!({ "bodies": [human(json!({ "rotation": rotation, "pins": pins }))] }));
        for _ in 0..60 {
            world.add_force(world.find("d.left_ankle").unwrap(), turn(rotation) * Vector3::z() * 200.0).unwrap();
            world.step().unwrap();
            let flexion =
                bend(&world, ["d.left_hip", "d.left_knee", "d.left_ankle"], ["d.left_knee_axis", "d.left_knee"]);
            assert!(flexion > -2.0, "{rotation:?}: {flexion}°");
        }
    }
}

#[test]
fn a_foot_that_catches_a_box_at_30_m_per_s_stays_on() {
    let kerb = json!({ "type": "box", "center": [0.55, 0.05, 3], "size": [1, 0.3, 1] });
    let mut world = world(
        &json!({ "colliders": [kerb], "bodies": [human(json!({ "position": [0, 0.1, 0], "velocity": [0, 0, 30] }))] }),
    );
    let mut caught = None;
    let gain = energy_gain(&mut world, 1.0, |world| {
        caught = caught.or(world.contacts().next().map(|_| world.time()));
        let allowed = if caught.is_some_and(|caught| world.time() > caught + 0.25) { 0.01 } else { 0.05 };
        assert!(worst_bone(world) < allowed, "{} at {} s", worst_bone(world), world.time());
    });
    assert!(caught.is_some() && angular_momentum(&world).norm() > 20.0 && gain < 1e-4, "gain {gain}");
}

#[test]
fn a_dropped_ragdoll_comes_to_rest_and_stays_there_awake() {
    let mut random = fastrand::Rng::with_seed(7);
    let upright = human(json!({ "position": [0, 1, 0] }));
    for (case, body) in [upright].into_iter().chain((0..8).map(|_| tossed(&mut random, 1.0))).enumerate() {
        let mut world =
            world(&json!({ "solver": { "sleep": false }, "colliders": [{ "type": "plane" }], "bodies": [body] }));
        run(&mut world, 5.0);
        let rested: Vec<_> = world.nodes().map(|node| node.position()).collect();
        watch(&mut world, 60.0, |world| assert!(top_speed(world) < 1e-3, "drop {case}: {} m/s", top_speed(world)));
        assert!(
            world.nodes().zip(rested).all(|(node, rested)| (node.position() - rested).norm() < 1e-3),
            "drop {case}"
        );
        assert!(node(&world, "d.head").position().y < 0.6, "drop {case} has not fallen");
    }
}

#[test]
fn joints_keep_a_kicked_ragdolls_momentum() {
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [human(json!({}))] }));
    for (path, force) in [("d.left_ankle", [0.0, 0.0, 900.0]), ("d.right_wrist", [-300.0, 100.0, -200.0])] {
        world.add_force(world.find(path).unwrap(), force).unwrap();
    }
    run(&mut world, 0.1);
    let (linear, angular) = (momentum(&world), angular_momentum(&world));
    run(&mut world, 3.0);
    assert_abs_diff_eq!(momentum(&world), linear, epsilon = 1e-4 * linear.norm());
    assert_abs_diff_eq!(angular_momentum(&world), angular, epsilon = 0.01 * angular.norm());
}

#[test]
fn the_human_has_de_levas_proportions_at_any_height_and_mass() {
    let world = world(&json!({ "bodies": [human(json!({ "height": 1.741, "mass": 73 }))] }));
    let length = |from: &str, to: &str| {
        (node(&world, &format!("d.left_{from}")).position() - node(&world, &format!("d.left_{to}")).position()).norm()
    };
    for (from, to, published) in
        [("shoulder", "elbow", 0.2817), ("elbow", "wrist", 0.2689), ("hip", "knee", 0.4222), ("knee", "ankle", 0.4340)]
    {
        assert_abs_diff_eq!(length(from, to), published, epsilon = 2e-4);
    }
    // A man's centre of mass is at about 56% of his height, and over his feet.
    let center = centre_of_mass(&world);
    assert_abs_diff_eq!(center.y / 1.741, 0.56, epsilon = 0.015);
    assert!(
        center.x.abs() < 1e-3
            && (node(&world, "d.left_ankle").position().z..node(&world, "d.left_toe").position().z).contains(&center.z)
    );
}

#[test]
fn poses_are_within_the_limits_and_on_the_ground() {
    let custom = json!({ "left_shin": 90, "right_upper_arm": [0, 0, -60] });
    for pose in ["stand", "t_pose", "reach_up", "sit", "crouch", "kneel", "run"]
        .map(Value::from)
        .into_iter()
        .chain([custom.clone()])
    {
        let rig = json!({ "bodies": [human(json!({ "pose": pose }))] });
        let world = world(&rig);
        assert!(
            world.warnings().is_empty() && Ranges::of(&rig).overshoot(&world) < 1e-6,
            "{pose}: {:?}",
            world.warnings()
        );
        assert_abs_diff_eq!(
            world.nodes().map(|node| node.position().y - node.radius()).fold(1.0, f64::min),
            0.0,
            epsilon = 1e-9
        );
    }
    let posed = world(&json!({ "bodies": [human(json!({ "pose": custom }))] }));
    assert_abs_diff_eq!(turn_of(&posed, "left_shin").scaled_axis(), Vector3::x() * 90_f64.to_radians(), epsilon = 1e-9);
    assert!(
        world(&json!({ "bodies": [human(json!({ "pose": { "left_shin": -40 } }))] })).warnings()[0]
            .contains("`left_shin`")
    );
}

/// A 1 m bone of 2 kg along +Z from a post that is pinned.
fn boom(joint: &Value, keys: Value) -> World {
    let bones = json!([
        { "name": "post", "length": 1, "radius": 0.02 },
        { "name": "boom", "parent": "post", "direction": [0, 0, 1], "length": 1, "radius": 0.02, "mass": 2, "joint": joint },
    ]);
    let third = if joint.get("hinge").is_some() { "boom_axis" } else { "post_side" };
    let body = json!({ "name": "d", "type": "ragdoll", "bones": bones, "pins": ["post", "boom", third], "self_collision": false });
    world(&json!({ "solver": { "sleep": false }, "bodies": [with(body, keys)] }))
}

#[test]
fn a_bone_stops_at_its_hinge_its_cone_and_its_twist() {
    let oval = json!({ "cone": [[-20, 35], [-10, 10]], "twist": [0, 0] });
    for (joint, roll, expected) in [
        (json!({ "hinge": [-15, 50] }), 0, [50.0, 0.0, 0.0]),
        (json!({ "hinge": [-15, 50] }), 180, [-15.0, 0.0, 0.0]),
        (oval.clone(), 0, [35.0, 0.0, 0.0]),
        (oval, 180, [-20.0, 0.0, 0.0]),
    ] {
        let mut world = boom(&joint, json!({ "rotation": [0, 0, roll] }));
        run(&mut world, 4.0);
        assert_abs_diff_eq!(turn_of(&world, "boom").scaled_axis().map(f64::to_degrees), expected.into(), epsilon = 1.8);
    }
    // On its side, the weight of the node beside the bone twists it.
    for (roll, expected) in [(90, 25.0), (-90, -10.0)] {
        let mut world = boom(&json!({ "cone": 0, "twist": [-10, 25] }), json!({ "rotation": [0, 0, roll] }));
        run(&mut world, 4.0);
        assert_abs_diff_eq!(turn_of(&world, "boom").scaled_axis().z.to_degrees(), expected, epsilon = 1.8);
    }
}

#[test]
fn joint_friction_holds_up_to_its_torque_and_then_slips_with_it() {
    // Half of the boom's mass is at its end, so its weight's torque is 1 kg × g × 1 m.
    for share in [1.05, 0.75] {
        let mut world = boom(&json!({ "hinge": [-90, 90], "damping": 0, "friction": share * G }), json!({}));
        run(&mut world, if share > 1.0 { 30.0 } else { 0.3 });
        let fallen = 1.0 - node(&world, "d.boom_end").position().y;
        assert_relative_eq!(fallen, (0.5 * (1.0 - share) * G * 0.09).max(0.0), max_relative = 0.03, epsilon = 2e-3);
    }
}

#[test]
fn bones_and_joints_work_on_written_nodes() {
    let nodes = json!([{ "position": [0, 0, -1] }, {}, { "position": [1, 0, 0] }, { "position": [0, 0, 1] }]);
    let bones =
        json!([{ "name": "wall", "nodes": [0, 1, 2] }, { "name": "flap", "parent": "wall", "nodes": [1, 3, 2] }]);
    let (links, limit) = (
        json!([{ "nodes": [1, 3] }, { "nodes": [2, 3] }]),
        json!({ "type": "joint", "bone": "flap", "hinge": [-5, 40] }),
    );
    let body =
        json!({ "name": "d", "nodes": nodes, "pins": [0, 1, 2], "links": links, "bones": bones, "limits": [limit] });
    let mut world = world(&json!({ "bodies": [body] }));
    run(&mut world, 3.0);
    assert_abs_diff_eq!(bend(&world, ["d.0", "d.1", "d.3"], ["d.1", "d.2"]), 40.0, epsilon = 1.8);
}

#[test]
fn a_hand_is_stopped_by_the_thigh_unless_self_collision_is_off() {
    let nearest = [true, false].map(|self_collision| {
        let muscles = json!({ "reach": { "left_hand": [0.09, 0.8, 0] } });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [human(json!({ "self_collision": self_collision, "muscles": muscles }))] }));
        run(&mut world, 2.0);
        let [hand, hip, knee] = ["d.left_hand", "d.left_hip", "d.left_knee"].map(|path| node(&world, path).position());
        (hand - hip).cross(&(knee - hip).normalize()).norm()
    });
    assert!(nearest[0] > 0.09 && nearest[1] < 0.02, "{nearest:?}");
}

#[test]
fn a_change_to_a_joint_keeps_what_it_does_not_state() {
    let limits = json!([{ "type": "joint", "bone": "left_thigh", "torque": 100 }, { "type": "joint", "bone": "left_shin", "friction": 5 }]);
    let mut world =
        world(&json!({ "gravity": [0, 0, 0], "bodies": [human(json!({ "pose": "sit", "limits": limits }))] }));
    run(&mut world, 0.5);
    assert!(
        ["left_thigh", "left_shin"].iter().all(|bone| (turn_of(&world, bone).angle().to_degrees() - 88.0).abs() < 0.1)
    );
}

#[test]
fn a_chain_of_narrow_joints_that_is_clamped_level_takes_one_shape_at_any_mass() {
    let tips = [1.0, 1e-4].map(|mass| {
        let link = |index: u32| json!({ "name": index.to_string(), "parent": (index - 1).to_string(), "length": 0.2, "mass": mass, "joint": { "hinge": [-10, 10] } });
        let bones: Vec<Value> = [json!({ "name": "0", "length": 0.2, "direction": [0, 0, 1], "mass": mass })].into_iter().chain((1..=10).map(link)).collect();
        let mut world = world(&json!({ "bodies": [{ "name": "d", "type": "ragdoll", "bones": bones, "pins": ["0", "1", "1_axis"], "drag": 2 }] }));
        watch(&mut world, 8.0, |world| assert!((1..=10).all(|bone| turn_of(world, &bone.to_string()).angle().to_degrees() < 11.0)));
        node(&world, "d.10_end").position()
    });
    assert!(tips[0].y < -1.3 && (tips[0] - tips[1]).norm() < 0.01, "{tips:?}");
}

#[test]
fn every_one_of_a_crowd_that_does_not_collide_with_itself_falls_asleep() {
    let mut random = fastrand::Rng::with_seed(3);
    let fallen = |index: i32| {
        let rotation = [60.0, 360.0, 60.0].map(|span| span * (random.f64() - 0.5));
        json!({ "type": "ragdoll", "position": [5 * (index % 16), 1, 5 * (index / 16)], "rotation": rotation, "self_collision": false })
    };
    let mut world =
        world(&json!({ "colliders": [{ "type": "plane" }], "bodies": Vec::from_iter((0..256).map(fallen)) }));
    run(&mut world, 20.0);
    assert_eq!(world.stats().awake_islands, 0);
}
