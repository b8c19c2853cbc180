//! Other people's characters and garments.

use std::collections::HashMap;

use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::Point3;

use super::corpus;
use crate::characters::skin_of;
use crate::common::skin::{rms_stretch, share_inside, vertices};
use crate::common::*;

fn character(file: &str, keys: Value) -> Value {
    with(json!({ "name": "hero", "type": "ragdoll", "file": corpus().join("skinned").join(file) }), keys)
}

fn playing(clip: &str) -> Value {
    json!({ "muscles": { "kinematic": true, "clip": clip } })
}

#[test]
#[ignore = "needs the corpus"]
fn a_shirt_stays_on_a_runner_and_a_fighter_and_out_of_their_skin() {
    for clip in ["run", "fight_kick"] {
        let shirt = json!({ "name": "shirt", "type": "mesh", "file": corpus().join("garment/shirt_coarse.obj"),
            "material": "cotton", "node_radius": 0.003, "worn": { "by": "hero" } });
        let bodies = [character("mannequiny.glb", playing(clip)), shirt];
        let (mut world, mut shares) = (world(&json!({ "preroll": 1, "air": {}, "bodies": bodies })), Vec::new());
        let mut stretch = 0.0;
        for _ in 0..16 {
            run(&mut world, 0.25);
            shares.push(share_inside(&world, "shirt", "hero"));
            stretch += rms_stretch(body(&world, "shirt")) / 16.0;
        }
        assert!(shares.iter().sum::<f64>() / 16.0 < 0.005 && shares.iter().all(|&share| share < 0.015), "{shares:?}");
        assert!(stretch < 0.03 && crossings(&world) < 20, "{clip}: {stretch}");
        assert!(
            body(&world, "shirt").center_of_mass().y > 0.9 && world.warnings().is_empty(),
            "{:?}",
            world.warnings()
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_limp_character_comes_to_rest_with_its_skin_on_the_ground() {
    for file in ["mannequiny.glb", "Godette.vrm", "Fox.gltf", "RiggedFigure.gltf", "character-soldier.glb"] {
        let keys = json!({ "height": 1.5, "position": [0, 0.6, 0], "rotation": [30, 0, 10] });
        let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [character(file, keys)] }));
        run(&mut world, 8.0);
        let lowest = skin_of(&world).iter().map(|vertex| vertex.y).fold(f64::MAX, f64::min);
        assert!(lowest.abs() < 0.01, "{file}: {lowest} m");
        let before = centre_of_mass(&world);
        run(&mut world, 1.0);
        assert!((centre_of_mass(&world) - before).norm() < 0.005, "{file} creeps");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_vrms_own_springs_swing_on_a_borrowed_clip_unless_they_are_turned_off() {
    let skin_after_a_run = |keys: Value| {
        let keys = with(with(playing("run"), json!({ "clips": corpus().join("skinned/mannequiny.glb") })), keys);
        let mut world: World = world(&json!({ "preroll": 1, "bodies": [character("Godette.vrm", keys)] }));
        run(&mut world, 1.0);
        vertices(body(&world, "hero"))
    };
    let [swung, stiff] = [json!({}), json!({ "springs": [] })].map(skin_after_a_run);
    let moves = Vec::from_iter(swung.iter().zip(&stiff).map(|(swung, stiff)| (swung - stiff).norm()));
    let moved = moves.iter().filter(|&&distance| distance > 1e-6).count();
    assert!(moved > 0 && 2 * moved < moves.len(), "{moved} of {}", moves.len());
    assert!((0.005..0.5).contains(&moves.into_iter().fold(0.0, f64::max)));
}

#[test]
#[ignore = "needs the corpus"]
fn a_foxs_tail_swings_alike_at_any_rate_and_its_body_stays_on_the_clip() {
    // Its joints, 30 times a second.
    let joints = |rate: u32, springs: Value| {
        let fox = character("Fox.gltf", with(playing("Run"), json!({ "height": 0.5, "springs": springs })));
        let mut world = world(&json!({ "preroll": 1, "solver": { "rate": rate }, "bodies": [fox] }));
        Vec::from_iter((0..60).map(|_| {
            run(&mut world, 1.0 / 30.0);
            let bones = body(&world, "hero").bones();
            let origins = bones.iter().map(|bone| (bone.name.to_string(), bone.transform * Point3::origin()));
            origins.collect::<HashMap<_, _>>()
        }))
    };
    let on_clip = joints(60, json!([]));
    let swung = [30, 60, 240].map(|rate| joints(rate, json!([{ "bone": "b_Tail01_012" }])));
    let (root, tip) = ("b_Tail01_012", "b_Tail03_014");
    let length = (on_clip[0][tip] - on_clip[0][root]).norm();
    for (frame, on_clip) in on_clip.iter().enumerate() {
        for own in swung.iter().map(|frames| &frames[frame]) {
            assert!((own[tip] - swung[2][frame][tip]).norm() < 0.05 * length, "frame {frame}");
            let mut of_body = own.keys().filter(|name| !name.contains("Tail"));
            assert!(of_body.all(|name| (own[name] - on_clip[name]).norm() < 1e-6), "frame {frame}");
        }
    }
    assert!(on_clip.iter().zip(&swung[1]).any(|(stiff, own)| (own[tip] - stiff[tip]).norm() > 0.1 * length));
}

#[test]
#[ignore = "needs the corpus"]
fn a_dress_of_panels_is_sewn_by_its_stitches() {
    let file = corpus().join("garment/dress_panels.obj");
    let dress = json!({ "name": "dress", "type": "mesh", "file": file, "material": "cotton", "sew": true, "self_collision": false });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [dress] }));
    run(&mut world, 0.5);
    let (sewn, text) = (vertices(body(&world, "dress")), std::fs::read_to_string(file).unwrap());
    let gap = |words: &str| {
        let numbers = Vec::from_iter(words.split_whitespace().map(|word| word.parse::<f64>().unwrap()));
        let [node, first, second] = [0, 1, 2].map(|place| sewn[numbers[place] as usize]);
        (first.lerp(&second, numbers[3]) - node).norm()
    };
    let gaps = Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("stitch ")).map(gap));
    assert!(gaps.len() > 800);
    assert!(rms_stretch(body(&world, "dress")) < 0.03 && world.warnings().is_empty(), "{:?}", world.warnings());
    let widest = gaps.into_iter().fold(0.0, f64::max);
    assert!(widest < 0.003, "stitches are open by up to {widest} m");
}
