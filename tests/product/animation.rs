//! Characters that play clips, swing on springs, and go limp and get up.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::{Point3, UnitQuaternion, Vector3};
use sinew::{Rig, World};

use crate::Desk;
use crate::characters::{assert_same_skin, skin_in, skin_of};
use crate::common::*;
use crate::figure::{MIXAMO, UNREAL, WALKING_SPEED, bare_skeleton, character};

/// The figure, as "d", with these keys, in a rig that has a ground and these.
pub fn stage(desk: &Desk, file: &Value, keys: Value, rig: Value) -> sinew::Result<World> {
    desk.write("hero.gltf", file.to_string());
    let hero = with(json!({ "name": "d", "type": "ragdoll", "file": "hero.gltf" }), keys);
    let mut rig = with(json!({ "colliders": [{ "type": "plane" }], "bodies": [] }), rig);
    rig["bodies"].as_array_mut().unwrap().insert(0, hero);
    desk.write("rig.json", rig.to_string());
    World::new(&Rig::open(desk.path("rig.json"))?)
}

fn figure() -> Value {
    character(MIXAMO, json!({}))
}

fn waving(repeat: bool) -> Value {
    json!({ "muscles": { "kinematic": true, "clip": "wave", "repeat": repeat } })
}

fn joint(world: &World, name: &str, point: [f64; 3]) -> Point3<f64> {
    body(world, "d").bones().iter().find(|bone| bone.name.ends_with(name)).unwrap().transform * Point3::from(point)
}

/// Where the clip has the left hand's finger at this time.
fn finger_on_clip(time: f64) -> Point3<f64> {
    let (sin, cos) = (90.0 * time).to_radians().sin_cos();
    Point3::new(0.5 + 0.35 * cos, 1.45, 0.35 * sin + WALKING_SPEED * time)
}

#[test]
fn after_a_preroll_a_kinematic_character_is_on_its_clip_from_frame_0_and_so_is_its_export() {
    let desk = Desk::new();
    let mut world = stage(&desk, &figure(), waving(false), json!({ "preroll": 0.5 })).unwrap();
    assert_eq!((world.frame(), world.time()), (0, 0.0));
    desk.succeed("run rig.json --seconds 1 --out played.glb");
    let glb = std::fs::read(desk.path("played.glb")).unwrap();
    for frame in 0..=60 {
        assert_abs_diff_eq!(joint(&world, "LeftHandIndex1", [0.0; 3]), finger_on_clip(world.time()), epsilon = 1e-5);
        assert_same_skin(&skin_of(&world), &skin_in(&glb, frame), 1e-5);
        world.step().unwrap();
    }
}

#[test]
fn it_starts_in_its_bind_pose_however_its_nodes_were_saved() {
    let mut posed = figure();
    posed["nodes"][7]["rotation"] = json!([0.0, -0.6, 0.0, 0.8]);
    let [posed, plain] = [posed, figure()].map(|file| stage(&Desk::new(), &file, json!({}), json!({})).unwrap());
    assert_same_skin(&skin_of(&posed), &skin_of(&plain), 1e-5);
    assert_eq!(node(&plain, "d.mixamorig:LeftHand").id(), node(&plain, "d.left_wrist").id());
}

#[test]
fn a_vrm_is_known_by_its_table_of_bones_whatever_they_are_called() {
    let mut file = character(("a b c d e", "f* g* h* i* j* k* l* m* n*", ["1", "2"]), json!({}));
    let trunk = ["hips", "spine", "chest", "neck", "head"].map(String::from);
    let limbs = ["Shoulder", "UpperArm", "LowerArm", "Hand", "IndexProximal", "UpperLeg", "LowerLeg", "Foot", "Toes"];
    let names = trunk
        .into_iter()
        .chain(["left", "right"].into_iter().flat_map(|side| limbs.map(|limb| format!("{side}{limb}"))));
    let table: Value = names.zip(0..).map(|(name, node)| (name, json!({ "node": node }))).collect();
    file["extensions"] = json!({ "VRMC_vrm": { "specVersion": "1.0", "humanoid": { "humanBones": table } } });
    let world = stage(&Desk::new(), &file, json!({}), json!({})).unwrap();
    assert_abs_diff_eq!(node(&world, "d.right_knee").position(), Point3::new(-0.1, 0.5, 0.0), epsilon = 1e-6);
}

#[test]
fn a_clip_from_another_file_plays_on_a_skeleton_of_the_same_names_or_of_others() {
    for naming in [MIXAMO, UNREAL] {
        let (desk, mut bare) = (Desk::new(), character(naming, json!({})));
        bare["animations"] = json!([]);
        desk.write("moves.gltf", figure().to_string());
        let keys = with(waving(false), json!({ "clips": "moves.gltf" }));
        let mut world = stage(&desk, &bare, keys, json!({ "preroll": 0.5 })).unwrap();
        let finger = if naming == MIXAMO { "LeftHandIndex1" } else { "index_01_l" };
        watch(&mut world, 1.0, |world| {
            assert_abs_diff_eq!(joint(world, finger, [0.0; 3]), finger_on_clip(world.time()), epsilon = 1e-3);
        });
    }
}

#[test]
fn a_clip_from_another_file_plays_upright_and_forward_however_that_stands_its_skeleton() {
    let quarter = |axis: Vector3<f64>| UnitQuaternion::from_scaled_axis(axis * std::f64::consts::FRAC_PI_2);
    for stand in [quarter(Vector3::x()), quarter(-Vector3::x())] {
        for facing in [UnitQuaternion::identity(), quarter(2.0 * Vector3::y())] {
            let (desk, mut bare) = (Desk::new(), figure());
            bare["animations"] = json!([]);
            desk.write("moves.gltf", bare_skeleton(stand, facing).to_string());
            let keys = with(waving(false), json!({ "clips": "moves.gltf" }));
            let mut world = stage(&desk, &bare, keys, json!({ "preroll": 0.5 })).unwrap();
            watch(&mut world, 1.0, |world| {
                let finger = joint(world, "LeftHandIndex1", [0.0; 3]);
                assert_abs_diff_eq!(finger, finger_on_clip(world.time()), epsilon = 1e-3);
            });
        }
    }
}

#[test]
fn a_spring_rings_at_its_frequency_at_any_rate_and_the_rest_stays_on_the_clip() {
    // The walk stops dead after a second, which sets the head nodding.
    let keys = with(waving(false), json!({ "springs": [{ "bone": "head", "frequency": 8, "damping_ratio": 0.01 }] }));
    let paths = [30, 60, 240].map(|rate| {
        let rig = json!({ "preroll": 0.5, "solver": { "rate": rate } });
        let (mut world, mut path) = (stage(&Desk::new(), &figure(), keys.clone(), rig).unwrap(), Vec::new());
        for _ in 0..45 {
            run(&mut world, 1.0 / 30.0);
            path.push(joint(&world, "Head", [0.0, 0.2, 0.0]));
            let finger = joint(&world, "LeftHandIndex1", [0.0; 3]);
            assert_abs_diff_eq!(finger, finger_on_clip(world.time().min(1.0)), epsilon = 1e-5);
        }
        if rate == 240 {
            let nod = |world: &World| joint(world, "Head", [0.0, 0.2, 0.0]).z - WALKING_SPEED;
            assert_relative_eq!(period(&mut world, 2.0, nod), 1.0 / 8.0, max_relative = 0.03);
        }
        path
    });
    assert!(paths[0].iter().skip(30).any(|tip| (tip.z - WALKING_SPEED).abs() > 0.01));
    paths.iter().for_each(|path| assert_same_skin(path, &paths[2], 1e-3));
}

#[test]
fn a_script_has_it_walk_take_a_hit_go_limp_and_blend_back_to_the_same_bits_after_a_snapshot() {
    let script = json!([
        { "time": 0.3, "type": "muscles", "body": "d", "kinematic": false, "tone": 0 },
        { "time": 0.3, "type": "impulse", "node": "d.neck", "impulse": [60, 0, 0] },
        { "time": 2.5, "type": "muscles", "body": "d", "kinematic": true, "clip": "wave", "repeat": false, "duration": 0.5 },
    ]);
    let mut world = stage(&Desk::new(), &figure(), waving(false), json!({ "preroll": 0.5, "script": script })).unwrap();
    run(&mut world, 0.35);
    assert_abs_diff_eq!(momentum(&world).z / mass(&world), WALKING_SPEED, epsilon = 0.3);
    let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
    run(&mut world, 2.1);
    assert!(node(&world, "d.neck").position().y < 0.4);

    let mut last = skin_of(&world);
    watch(&mut world, 1.5, |world| {
        let now = skin_of(world);
        assert!(now.iter().zip(&last).all(|(now, last)| (now - last).norm() < 0.25), "it jumps at {}", world.time());
        last = now;
    });
    assert_abs_diff_eq!(node(&world, "d.neck").position().y, 1.5, epsilon = 1e-4);
    run(&mut resumed, 3.6);
    assert_eq!(resumed.state_hash(), world.state_hash());
}

#[test]
fn a_kinematic_walker_that_is_told_to_hold_a_pose_does_so_where_it_has_got_to() {
    let mut world = stage(&Desk::new(), &figure(), waving(true), json!({})).unwrap();
    run(&mut world, 2.5);
    world.muscles(world.find_body("d").unwrap()).unwrap().hold("t_pose").unwrap();
    run(&mut world, 0.5);
    assert_abs_diff_eq!(node(&world, "d.pelvis").position().z, 2.5 * WALKING_SPEED, epsilon = 0.01);
}

#[test]
fn assist_holds_a_walker_on_its_path_against_a_push() {
    let keys =
        json!({ "clip": "wave", "position": [0, 0.1, 0], "muscles": { "clip": "wave", "repeat": false, "assist": 1 } });
    let script = json!([{ "time": 0.1, "type": "impulse", "body": "d", "impulse": [40, 0, -40] }]);
    let mut world = stage(&Desk::new(), &figure(), keys, json!({ "script": script })).unwrap();
    run(&mut world, 0.9);
    let wanted = Point3::new(0.0, 1.05, 0.0) + Vector3::z() * (0.9 * WALKING_SPEED);
    assert_abs_diff_eq!(node(&world, "d.pelvis").position(), wanted, epsilon = 0.08);
}

#[test]
fn a_limp_characters_skin_rests_on_the_ground_but_for_bones_that_are_intangible() {
    let lowest_vertex = |keys| {
        let keys = with(json!({ "position": [0, 0.5, 0], "rotation": [60, 0, 20] }), keys);
        let mut world = stage(&Desk::new(), &figure(), keys, json!({})).unwrap();
        run(&mut world, 6.0);
        (skin_of(&world).iter().map(|vertex| vertex.y).fold(f64::MAX, f64::min), world.stats().awake_islands == 0)
    };
    let (lowest, is_asleep) = lowest_vertex(json!({}));
    assert!(lowest.abs() < 0.01 && is_asleep, "{lowest} m");
    assert!(lowest_vertex(json!({ "intangible": ["left_arm"] })).0 < -0.1);
}

#[test]
fn a_name_that_is_not_there_is_an_error_that_lists_those_that_are() {
    let mut file = figure();
    file["nodes"][23]["name"] = json!("boxes");
    for (keys, words) in [
        (json!({ "muscles": { "clip": "zzz" } }), ["muscles.clip", "`wave`"]),
        (json!({ "springs": [{ "bone": "zzz" }] }), ["springs[0].bone", "`mixamorig:RightToeBase`"]),
        (json!({ "intangible": ["left_hnad"] }), ["did you mean `left_hand`", "`right_foot`"]),
        (json!({ "part": "zzz" }), ["part", "`boxes`"]),
    ] {
        let error = stage(&Desk::new(), &file, keys, json!({})).err().unwrap().to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}
