//! Ragdolls from skinned glTF files, and the animations that are written of them.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use gltf::animation::util::ReadOutputs;
use serde_json::{Value, json};
use sinew::nalgebra::{Matrix4, Point3, UnitQuaternion, Vector3};
use sinew::{Rig, World};

use crate::Desk;
use crate::common::*;
use crate::figure::{self, MIXAMO, UNREAL, VRM, WALKING_SPEED, character};

/// Writes the file, and a rig of it with these keys and a ground.
fn open(desk: &Desk, file: &Value, keys: Value) -> World {
    desk.write("hero.gltf", file.to_string());
    let body = with(json!({ "name": "d", "type": "ragdoll", "file": "hero.gltf" }), keys);
    desk.write("rig.json", json!({ "colliders": [{ "type": "plane" }], "bodies": [body] }).to_string());
    World::new(&Rig::open(desk.path("rig.json")).unwrap()).unwrap()
}

fn hero(keys: Value) -> World {
    open(&Desk::new(), &character(MIXAMO, json!({})), keys)
}

fn at(world: &World, name: &str) -> Point3<f64> {
    node(world, &format!("d.{name}")).position()
}

pub fn skin_of(world: &World) -> Vec<Point3<f64>> {
    world.bodies().flat_map(|body| body.skins()).flat_map(|skin| skin.vertices).collect()
}

/// The skinned vertices of a `.glb` at one key of its first animation, by another reader.
pub fn skin_in(glb: &[u8], key: usize) -> Vec<Point3<f64>> {
    let file = gltf::Gltf::from_slice(glb).unwrap();
    let mut locals: Vec<_> = file.nodes().map(|node| node.transform().decomposed()).collect();
    for channel in file.animations().next().unwrap().channels() {
        let (reader, local) = (channel.reader(|_| file.blob.as_deref()), &mut locals[channel.target().node().index()]);
        let key = key.min(reader.read_inputs().unwrap().len() - 1);
        match reader.read_outputs().unwrap() {
            ReadOutputs::Translations(mut values) => local.0 = values.nth(key).unwrap(),
            ReadOutputs::Rotations(values) => local.1 = values.into_f32().nth(key).unwrap(),
            ReadOutputs::Scales(mut values) => local.2 = values.nth(key).unwrap(),
            ReadOutputs::MorphTargetWeights(_) => {}
        }
    }
    let parent = |&child: &usize| file.nodes().position(|node| node.children().any(|other| other.index() == child));
    let global = |node: gltf::Node| {
        let lineage = std::iter::successors(Some(node.index()), parent).map(|node| locals[node]);
        let matrices = lineage.map(|(translation, rotation, scale)| {
            gltf::scene::Transform::Decomposed { translation, rotation, scale }.matrix()
        });
        matrices.fold(Matrix4::identity(), |below, matrix| Matrix4::from(matrix) * below)
    };
    let mut vertices = Vec::new();
    for (mesh, skin) in file.nodes().filter_map(|node| node.mesh().zip(node.skin())) {
        let binds = skin.reader(|_| file.blob.as_deref()).read_inverse_bind_matrices().unwrap();
        let moves: Vec<Matrix4<f32>> =
            skin.joints().zip(binds).map(|(joint, bind)| global(joint) * Matrix4::from(bind)).collect();
        for primitive in mesh.primitives() {
            let reader = primitive.reader(|_| file.blob.as_deref());
            let shares = reader.read_joints(0).unwrap().into_u16().zip(reader.read_weights(0).unwrap().into_f32());
            vertices.extend(reader.read_positions().unwrap().zip(shares).map(|(position, (joints, weights))| {
                let blend: Matrix4<f32> =
                    joints.into_iter().zip(weights).map(|(joint, weight)| moves[usize::from(joint)] * weight).sum();
                blend.transform_point(&position.into()).cast::<f64>()
            }));
        }
    }
    vertices
}

#[track_caller]
pub fn assert_same_skin(ours: &[Point3<f64>], theirs: &[Point3<f64>], epsilon: f64) {
    assert!(!ours.is_empty() && ours.len() == theirs.len());
    ours.iter().zip(theirs).for_each(|(ours, theirs)| assert_abs_diff_eq!(ours, theirs, epsilon = epsilon));
}

#[test]
fn humanoids_are_recognised_by_the_usual_names_whichever_way_they_face() {
    for (naming, facing) in [(MIXAMO, 1.0), (UNREAL, 1.0), (VRM, -1.0)] {
        let rotation = if facing > 0.0 { [0, 0, 0, 1] } else { [0, 1, 0, 0] };
        let mut world =
            open(&Desk::new(), &character(naming, json!({ "rotation": rotation })), json!({ "position": [0, 1, 0] }));
        for (name, [x, y]) in [
            ("pelvis", [0.0, 0.95]),
            ("neck", [0.0, 1.5]),
            ("left_shoulder", [0.2, 1.45]),
            ("left_elbow", [0.5, 1.45]),
            ("right_wrist", [-0.75, 1.45]),
            ("right_knee", [-0.1, 0.5]),
        ] {
            assert_abs_diff_eq!(at(&world, name), Point3::new(x * facing, y + 1.0, 0.0), epsilon = 1e-6);
        }
        assert_relative_eq!(mass(&world), 1000.0 * figure::volume(), max_relative = 0.01);
        // Fingers, toes and collarbones are no bones of the ragdoll's, but can be read.
        assert_eq!(
            (body(&world, "d").bones().len(), world.nodes().filter(|node| node.radius() > 0.0).count()),
            (23, 23)
        );
        watch(&mut world, 3.0, |world| {
            let knee = bend(world, ["d.left_hip", "d.left_knee", "d.left_ankle"], ["d.left_knee_axis", "d.left_knee"]);
            let elbow =
                bend(world, ["d.left_shoulder", "d.left_elbow", "d.left_wrist"], ["d.left_elbow_axis", "d.left_elbow"]);
            assert!(knee > -5.0 && elbow < 5.0, "{knee}° and {elbow}°");
        });
        assert!(at(&world, "head").y < 0.7 && world.warnings().is_empty(), "{:?}", world.warnings());
        assert!(skin_of(&world).iter().all(|vertex| vertex.y > -0.01));
    }
}

#[test]
fn a_mirrored_character_and_one_with_no_named_neck_are_humans_too() {
    let names = (
        "DEF-spine DEF-spine.001 DEF-spine.003 DEF-spine.004 DEF-spine.006",
        "DEF-shoulder.* DEF-upper_arm.* DEF-forearm.* DEF-hand.* DEF-f_index.* DEF-thigh.* DEF-shin.* DEF-foot.* DEF-toe.*",
        ["L", "R"],
    );
    let world = open(&Desk::new(), &character(names, json!({ "scale": [-1, 1, 1] })), json!({ "pose": "sit" }));
    assert!(
        at(&world, "left_knee").z > 0.4
            && at(&world, "left_knee").x > 0.0
            && at(&world, "head").y > at(&world, "neck").y
    );
}

#[test]
fn a_skeleton_with_other_names_gets_cones() {
    let mut world =
        open(&Desk::new(), &character(("a b c d e", "f* g* h* i* j* k* l* m* n*", ["1", "2"]), json!({})), json!({}));
    assert!(world.find("d.left_knee").is_err() && !world.nodes().any(|node| node.label() == "j1"));
    assert!(
        world
            .muscles(world.find_body("d").unwrap())
            .unwrap()
            .hold("sit")
            .unwrap_err()
            .to_string()
            .contains("are for humans")
    );
    watch(&mut world, 3.0, |world| assert!(angle(world, ["d.g1", "d.h1", "d.i1"]) > 180.0 - 45.0 - 5.0));
    assert!(at(&world, "b").y < 0.6);
}

#[test]
fn bones_scale_with_the_files_nodes_and_with_the_body() {
    let lengths = |world: World| world.links().map(|link| link.rest_length).collect::<Vec<_>>();
    let plain = lengths(hero(json!({})));
    for scale in [0.01, 0.25, 10.0] {
        let in_file = open(&Desk::new(), &character(MIXAMO, json!({ "scale": [scale, scale, scale] })), json!({}));
        for mut world in [in_file, hero(json!({ "scale": scale })), hero(json!({ "height": 1.8 * scale }))] {
            run(&mut world, 1.0);
            assert!(world.warnings().is_empty(), "{:?}", world.warnings());
            let scaled = lengths(world);
            assert_eq!(scaled.len(), plain.len());
            scaled
                .into_iter()
                .zip(&plain)
                .for_each(|(scaled, plain)| assert_relative_eq!(scaled, plain * scale, max_relative = 1e-3));
        }
    }
}

#[test]
fn it_starts_in_a_clip_with_the_clips_velocities() {
    for time in [0.0, 0.5, 1.0] {
        let world = hero(json!({ "clip": "wave", "clip_time": time }));
        let ((sin, cos), rate) = ((90.0_f64 * time).to_radians().sin_cos(), std::f64::consts::FRAC_PI_2);
        let (wrist, walk) = (node(&world, "d.left_wrist"), Vector3::z() * WALKING_SPEED);
        assert_abs_diff_eq!(
            wrist.position(),
            Point3::new(0.5 + 0.25 * cos, 1.45, 0.25 * sin) + walk * time,
            epsilon = 1e-6
        );
        assert_abs_diff_eq!(wrist.velocity(), Vector3::new(-sin, 0.0, cos) * (0.25 * rate) + walk, epsilon = 1e-3);
        let bones = body(&world, "d").bones();
        let finger = bones.iter().find(|bone| bone.name == "mixamorig:LeftHandIndex1").unwrap();
        assert_abs_diff_eq!(
            finger.transform * Point3::origin(),
            wrist.position() + Vector3::new(cos, 0.0, sin) * 0.1,
            epsilon = 1e-6
        );
    }
}

#[test]
fn it_takes_the_humans_poses_and_stands() {
    let mut world = hero(json!({ "pose": "stand", "muscles": {} }));
    run(&mut world, 5.0);
    assert!(at(&world, "left_wrist").y < 0.95 && at(&world, "neck").y > 1.47, "{}", at(&world, "neck"));
}

#[test]
fn muscles_follow_a_clip_from_the_rig_or_from_code() {
    let mut from_code = hero(json!({}));
    from_code
        .muscles(from_code.find_body("d").unwrap())
        .unwrap()
        .set_tone("all", 1.0)
        .unwrap()
        .follow("wave", false)
        .unwrap();
    for mut world in [from_code, hero(json!({ "muscles": { "clip": "wave", "repeat": false } }))] {
        for (seconds, expected) in [(0.4, 144.0), (0.4, 108.0), (0.7, 90.0)] {
            run(&mut world, seconds);
            assert_abs_diff_eq!(
                angle(&world, ["d.left_shoulder", "d.left_elbow", "d.left_wrist"]),
                expected,
                epsilon = 3.0
            );
        }
    }
}

#[test]
fn a_snapshot_keeps_the_skin_and_the_motion() {
    let muscles = json!({ "clip": "wave", "tone": { "mixamorig:RightArm": 0 }, "assist": 0.5 });
    let mut world = hero(json!({ "clip": "0", "clip_time": 0.2, "muscles": muscles }));
    run(&mut world, 0.3);
    let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
    [&mut world, &mut resumed].into_iter().for_each(|world| run(world, 0.3));
    assert_eq!(world.state_hash(), resumed.state_hash());
    assert_same_skin(&skin_of(&world), &skin_of(&resumed), 0.0);
}

#[test]
fn a_spelled_out_rig_keeps_the_motion_until_the_skin_would_touch() {
    let (desk, muscles) = (Desk::new(), json!({ "clip": "wave", "tone": { "mixamorig:RightArm": 0 } }));
    let keys = json!({ "position": [0, 3, 0], "clip": "0", "clip_time": 0.2, "muscles": muscles });
    let mut world = open(&desk, &character(MIXAMO, json!({})), keys);
    let (spelled_out, warnings) = Rig::open(desk.path("rig.json")).unwrap().spelled_out().unwrap();
    drop(desk);
    let mut bare = World::new(&Rig::from_json(&spelled_out.to_json()).unwrap()).unwrap();
    [&mut world, &mut bare].into_iter().for_each(|world| run(world, 0.6));
    assert_eq!(world.state_hash(), bare.state_hash());
    assert!(warnings[0].contains("not its own mesh"));
}

#[test]
fn the_fall_is_written_as_an_animation_of_the_original_file() {
    let matrix = UnitQuaternion::from_euler_angles(0.0, 1.0, 0.0).to_homogeneous().append_scaling(0.5);
    let (desk, mut file) = (Desk::new(), character(UNREAL, json!({ "matrix": matrix.as_slice() })));
    file["nodes"][0] = json!({ "name": "pelvis", "children": file["nodes"][0]["children"], "matrix": Matrix4::new_translation(&Vector3::new(0.0, 0.95, 0.0)).as_slice() });
    file["animations"][0]["channels"].as_array_mut().unwrap().remove(0);
    let mut world = open(
        &desk,
        &file,
        json!({ "clip": "wave", "clip_time": 0.4, "scale": 3, "position": [1, 0.5, 0], "rotation": [20, 0, 0] }),
    );
    desk.succeed("run rig.json --seconds 1 --every 2 --out fall.glb");
    let glb = std::fs::read(desk.path("fall.glb")).unwrap();
    for key in [0, 15, 30] {
        assert_same_skin(&skin_of(&world), &skin_in(&glb, key), 1e-4);
        run(&mut world, 0.5);
    }
    let written = gltf::Gltf::from_slice(&glb).unwrap();
    assert_eq!(written.animations().filter_map(|animation| animation.name()).collect::<Vec<_>>(), ["fall", "wave"]);
    assert_eq!(written.as_json().asset.copyright.as_deref(), Some("Kept"));
    assert_eq!(desk.json("check fall.glb")["nodes"], desk.json("check hero.gltf")["nodes"]);
    desk.write("again.json", r#"{"bodies": [{"type": "ragdoll", "file": "fall.glb", "clip": "fall"}]}"#);
    assert_relative_eq!(desk.json("check again.json")["mass"].as_f64().unwrap(), mass(&world), max_relative = 1e-3);
}

#[test]
fn a_bad_character_gets_a_clear_error() {
    let desk = Desk::new();
    for (pointer, value, words) in [
        ("/nodes/23", json!({ "mesh": 0 }), &["has no skin"][..]),
        ("/nodes/3/children", json!([4, 1]), &["hierarchy is broken", "two parents"]),
        ("/nodes/3/children", json!([99]), &["nodes[3]", "hierarchy is broken", "does not exist"]),
        ("/nodes/24/children", json!([0, 24]), &["hierarchy is broken", "loop"]),
        ("/skins/0/joints", json!([0, 1]), &["meshes[0].primitives[0]", "a joint that its skin does not have"]),
        ("/accessors/0/count", json!(1_000_000_000_000_u64), &["accessor 0", "does not fit"]),
        ("/buffers/0/uri", json!("lost.bin"), &["buffers[0].uri", "lost.bin"]),
        ("/buffers/0/uri", json!("ftp://example.invalid/a.bin"), &["not a path relative"]),
        ("/asset/version", json!("1.0"), &["glTF 2.0"]),
    ] {
        let mut file = character(MIXAMO, json!({}));
        *file.pointer_mut(pointer).unwrap() = value;
        desk.write("bad.gltf", file.to_string());
        desk.write("bad.json", r#"{"bodies": [{"type": "ragdoll", "file": "bad.gltf"}]}"#);
        desk.run("check bad.json").assert_fails(1, &[&["bad.gltf"], words].concat());
    }
    desk.write("hero.gltf", character(MIXAMO, json!({})).to_string());
    for (keys, words) in [
        (json!({ "clip": "wvae" }), "did you mean `wave`"),
        (json!({ "clip": "wave", "clip_time": 3 }), "lasts 1.000 s"),
        (json!({ "limits": [{ "type": "joint", "bone": "left_shin", "hinge": [90, 10] }] }), "above its max"),
    ] {
        desk.write(
            "rig.json",
            json!({ "bodies": [with(json!({ "type": "ragdoll", "file": "hero.gltf" }), keys)] }).to_string(),
        );
        desk.run("check rig.json").assert_fails(1, &["bodies[0]", words]);
    }
}

#[test]
fn no_change_to_one_value_of_a_character_panics() {
    fn pointers(value: &Value, path: String, all: &mut Vec<String>) {
        let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
        let keys = value.as_object().into_iter().flatten().map(|(key, item)| (key.clone(), item));
        items.chain(keys).for_each(|(key, item)| pointers(item, format!("{path}/{key}"), all));
        all.push(path);
    }
    let (desk, file, mut all) = (Desk::new(), character(MIXAMO, json!({ "scale": [1, 1, 1] })), Vec::new());
    pointers(&file, String::new(), &mut all);
    let (mut random, mut opened) = (fastrand::Rng::with_seed(3), 0);
    let values = [
        json!(0),
        json!(1),
        json!(7),
        json!(-1),
        json!(1e8),
        json!(1e-30),
        json!(null),
        json!([]),
        json!({}),
        json!("x"),
    ];
    desk.write("rig.json", r#"{"solver": {"max_substeps": 50}, "bodies": [{"type": "ragdoll", "file": "a.gltf", "clip": "0", "clip_time": 0}]}"#);
    for _ in 0..600 {
        let mut file = file.clone();
        *file.pointer_mut(random.choice(&all).unwrap()).unwrap() = random.choice(&values).unwrap().clone();
        desk.write("a.gltf", file.to_string());
        if let Ok(mut world) = World::new(&Rig::open(desk.path("rig.json")).unwrap()) {
            opened += usize::from(world.step().is_ok() && skin_of(&world).iter().all(|vertex| vertex.x.is_finite()));
        }
    }
    assert!((100..500).contains(&opened), "{opened}");
}
