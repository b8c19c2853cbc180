//! Mesh colliders whose vertices move.

use approx::assert_abs_diff_eq;
use serde_json::{Value, json};
use sinew::nalgebra::Point3;
use sinew::{Rig, Shape, World};

use crate::Desk;
use crate::characters::{assert_same_skin, skin_of};
use crate::common::*;
use crate::figure::{MIXAMO, character};

fn open(desk: &Desk, rig: Value) -> World {
    desk.write("rig.json", rig.to_string());
    World::new(&Rig::open(desk.path("rig.json")).unwrap()).unwrap()
}

fn vertices(world: &World) -> Vec<Point3<f64>> {
    let Shape::Mesh { vertices, .. } = world.colliders().next().unwrap().shape() else { panic!("it is no mesh") };
    vertices.iter().map(|&vertex| vertex.into()).collect()
}

/// A level square that slides along X by `slide`, and folds up to a ridge of this height along Z, in a second.
fn floor(slide: f64, ridge: f64) -> Value {
    let frame = |share: f64| {
        let vertex = |x: f64, z: f64| [x + slide * share, if x == 0.0 { ridge * share } else { 0.0 }, z];
        [-2.0, 0.0, 2.0].map(|x| [vertex(x, -2.0), vertex(x, 2.0)]).concat()
    };
    let faces = json!([[0, 1, 3], [0, 3, 2], [2, 3, 5], [2, 5, 4]]);
    json!({ "type": "mesh", "vertices": frame(0.0), "faces": faces, "frames": [frame(0.0), frame(1.0)], "frame_rate": 1 })
}

#[test]
fn a_floor_that_slides_carries_a_box_by_friction_and_wakes_it() {
    let cube = json!({ "type": "box", "size": 0.2, "position": [1, 0.101, 0] });
    let mut floor = floor(0.5, 0.0);
    let [first, last] = [0, 1].map(|frame| floor["frames"][frame].clone());
    floor["frames"] = json!([first, first, first, last]);
    let mut world = world(&json!({ "colliders": [floor], "bodies": [cube] }));
    run(&mut world, 2.0);
    assert_eq!(world.stats().awake_islands, 0);
    run(&mut world, 0.9);
    // It slips by v²/2μg before it has the floor's speed.
    assert_abs_diff_eq!(centre_of_mass(&world).x, 1.45 - 0.25 / 9.81, epsilon = 0.005);
}

#[test]
fn an_edge_that_was_flat_lifts_a_rope_and_a_snapshot_goes_on_to_the_same_bits() {
    let rope =
        json!({ "type": "rope", "length": 1.5, "resolution": 4, "position": [-0.75, 0.02, 0], "node_radius": 0.01 });
    let mut world = world(&json!({ "colliders": [floor(0.0, 0.4)], "bodies": [rope] }));
    run(&mut world, 0.5);
    let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
    assert_same_skin(&vertices(&resumed), &vertices(&world), 1e-12);
    [&mut world, &mut resumed].into_iter().for_each(|world| run(world, 1.5));
    assert_eq!(resumed.state_hash(), world.state_hash());

    let [a, b] = world.links().nth(1).unwrap().ends.map(|end| end.position());
    let over_ridge = a.y + (b.y - a.y) * -a.x / (b.x - a.x);
    assert_abs_diff_eq!(over_ridge, 0.41, epsilon = 0.003);
}

#[test]
fn one_that_starts_again_in_another_shape_flings_nothing() {
    let cube = json!({ "type": "box", "size": 0.2, "position": [1, 0.101, 0], "friction": 2 });
    let mut world =
        world(&json!({ "colliders": [with(floor(0.5, 0.0), json!({ "repeat": true }))], "bodies": [cube] }));
    run(&mut world, 0.5);
    watch(&mut world, 1.0, |world| assert!(momentum(world).x / mass(world) > 0.25 && top_speed(world) < 1.0));
}

#[test]
fn it_follows_a_gltf_clip_as_the_character_does_and_starts_it_again() {
    let desk = Desk::new();
    desk.write("hero.gltf", character(MIXAMO, json!({})).to_string());
    let mut world = open(&desk, json!({ "colliders": [{ "type": "mesh", "file": "hero.gltf", "clip": "wave" }] }));
    let hero = json!({ "type": "ragdoll", "file": "hero.gltf", "clip": "wave", "clip_time": 0.4 });
    let posed = skin_of(&open(&desk, json!({ "bodies": [hero] })));
    for seconds in [0.4, 1.0] {
        run(&mut world, seconds);
        assert_same_skin(&vertices(&world), &posed, 1e-5);
    }
}

#[test]
fn it_plays_the_point_caches_that_a_run_writes_and_refuses_broken_ones() {
    let desk = Desk::new();
    desk.write("flap.obj", "v 0 0 0\nv 1 0 0\nv 1 0 1\nv 0 0 1\nf 1 2 3 4\n");
    let mut swung = open(&desk, json!({ "bodies": [{ "type": "mesh", "file": "flap.obj", "pins": [0, 1] }] }));
    desk.succeed("run rig.json --seconds 0.5 --every 2 --out flap.pc2 --out flap.mdd");
    run(&mut swung, 0.3);
    for keys in [json!({ "cache": "flap.pc2", "frame_rate": 30 }), json!({ "cache": "flap.mdd" })] {
        let mut world =
            open(&desk, json!({ "colliders": [with(json!({ "type": "mesh", "file": "flap.obj" }), keys)] }));
        run(&mut world, 0.3);
        assert_same_skin(&vertices(&world), &skin_of(&swung), 1e-5);
    }

    let whole = std::fs::read(desk.path("flap.pc2")).unwrap();
    desk.write("short.pc2", &whole[..whole.len() - 1]);
    desk.write("tile.obj", "v 0 0 0\nv 1 0 0\nv 1 0 1\nf 1 2 3\n");
    for (file, cache, words) in [("flap.obj", "short.pc2", "cut short"), ("tile.obj", "flap.mdd", "has 4 points")] {
        desk.write("bad.json", json!({ "colliders": [{ "type": "mesh", "file": file, "cache": cache }] }).to_string());
        desk.run("check bad.json").assert_fails(1, &["colliders[0].cache", words]);
    }
}
