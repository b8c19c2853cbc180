//! Rigs inside rigs.

use serde_json::{Value, json};
use sinew::nalgebra::{Isometry3, Point3, UnitQuaternion, Vector3};
use sinew::{Rig, World};

use crate::assert_resumes;
use crate::common::*;

/// Opens the first.
fn open(files: &[(&str, String)]) -> sinew::Result<(Rig, World)> {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(name), contents).unwrap();
    }
    let rig = Rig::open(folder.path().join(files[0].0))?;
    World::new(&rig).map(|world| (rig.spelled_out().unwrap().0, world))
}

fn including(include: Value) -> String {
    json!({ "gravity": [0, 0, 0], "include": [include] }).to_string()
}

/// Has something of everything that must be placed or renamed.
fn machine() -> Value {
    let swing = json!({ "keyframes": [{ "time": 1, "offset": [0.3, 0.1, 0], "rotation": [0, 20, 40] }] });
    json!({ "gravity": [0, 0, 0], "solver": { "tolerance": 0.01 },
        "bodies": [
            { "type": "rope", "resolution": 4, "position": [0, 1, 0], "rotation": [10, 90, 30], "pins": ["start"], "motion": swing },
            { "name": "bob", "nodes": [{ "position": [0, 0, -2], "radius": 0.1 }], "velocity": [0.5, 0, 0] },
            { "name": "sail", "type": "mesh", "file": "sail.obj", "position": [4, 0, 0] }],
        "links": [{ "name": "ram", "nodes": ["body0.end", "bob.0"], "stiffness": 10, "actuator": { "control": "out", "lengths": [1, 2] } }],
        "controls": { "out": 1 },
        "colliders": [{ "name": "bat", "type": "box", "center": [8, 0, 0], "rotation": [0, 0, 20], "motion": swing }],
        "emitters": [{ "position": [0, 5, 0], "shape": { "type": "box" }, "rate": 10, "speed": 1 }],
        "script": [{ "time": 0.1, "type": "impulse", "body": "bob", "impulse": [0, 1, 0] },
            { "time": 0.2, "type": "teleport", "body": "sail", "offset": [1, 0, 0], "rotation": [0, 0, 30] }] })
}

#[test]
fn each_copy_does_in_its_own_place_what_the_rig_does_alone() {
    let part =
        |name| [(name, machine().to_string()), ("parts/sail.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n".to_owned())];
    let (_, mut alone) = open(&part("parts/machine.json")).unwrap();
    let copies = json!({ "file": "parts/machine.json", "position": [1, 2, 3], "rotation": [20, 90, -40], "count": 2, "step": [0, 0, 50] });
    let outer = [("yard.json", including(json!({ "file": "row.json", "name": "a" }))), ("row.json", including(copies))];
    let (spelled, mut yard) = open(&[outer, part("parts/machine.json")].concat()).unwrap();
    let mut spelled = World::new(&spelled).unwrap();
    assert_resumes(&yard);
    [&mut alone, &mut yard, &mut spelled].into_iter().for_each(|world| run(world, 0.6));
    assert_eq!(spelled.state_hash(), yard.state_hash());
    for copy in 0..2 {
        let turn = UnitQuaternion::from_euler_angles(20_f64.to_radians(), 90_f64.to_radians(), -40_f64.to_radians());
        let place = Isometry3::from_parts(Vector3::new(1.0, 2.0, 3.0 + 50.0 * f64::from(copy)).into(), turn);
        for own in alone.nodes() {
            let copied = node(&yard, &format!("a/machine{copy}/{}", own.path()));
            assert!((copied.position() - place * own.position()).norm() < 1e-3, "{}", own.path());
        }
        let corner = |world: &World, name: &str| {
            world.collider(world.find_collider(name).unwrap()).unwrap().pose() * Point3::new(1.0, 1.0, 1.0)
        };
        assert!((corner(&yard, &format!("a/machine{copy}/bat")) - place * corner(&alone, "bat")).norm() < 1e-9);
        let copied = yard.particles().find(|particle| particle.emitter == copy as usize).unwrap();
        assert!((copied.position - place * alone.particles().next().unwrap().position).norm() < 1e-9);
    }
}

#[test]
fn included_models_share_one_ground_and_keep_their_own_controls() {
    let include =
        json!([{ "file": "buggy", "name": "red" }, { "file": "buggy", "name": "blue", "position": [20, 0, 0] }]);
    let mut world =
        world(&json!({ "colliders": [{ "type": "plane" }], "include": include, "controls": { "red/brake": 1 } }));
    world.step().unwrap();
    let brakes: Vec<_> = world.controls().filter(|control| control.0.ends_with("brake")).collect();
    assert_eq!(brakes, [("red/buggy.brake", 1.0), ("blue/buggy.brake", 0.0)]);
    assert_eq!(world.colliders().filter(|collider| matches!(collider.shape(), sinew::Shape::Plane { .. })).count(), 1);
}

#[test]
fn a_cycle_a_depth_and_a_blow_up_are_refused_and_a_fault_is_told_in_its_own_file() {
    let of = |file: &str| including(json!({ "file": file }));
    let many = |file: &str| including(json!({ "file": file, "count": 1000 }));
    let twice =
        |file: &str| json!({ "include": [{ "file": file, "name": "l" }, { "file": file, "name": "r" }] }).to_string();
    let names: Vec<String> = (0..21).map(|depth| format!("{depth}.json")).collect();
    let chain = |depth: usize, link: &dyn Fn(&str) -> String| {
        Vec::from_iter(
            (0..=depth).map(|own| (&*names[own], if own < depth { link(&names[own + 1]) } else { "{}".into() })),
        )
    };
    for (files, words) in [
        (vec![("a.json", of("b.json")), ("b.json", of("a.json"))], "includes itself"),
        (chain(20, &of), "16 deep"),
        (chain(15, &twice), "2000 times"),
        (vec![("a.json", many("b.json")), ("b.json", many("pendulum"))], "count"),
        (vec![("a.json", including(json!({ "file": "drape", "count": 10000 })))], "may have 5000000"),
        (
            vec![
                ("a.json", many("b.json")),
                ("b.json", json!({ "bodies": vec![json!({ "type": "ragdoll" }); 160] }).to_string()),
            ],
            &format!("count): brings the nodes to {}", 160_000 * model("ragdoll").nodes().count()),
        ),
        (
            vec![("a.json", json!({ "include": [{ "file": "flag" }, { "file": "flag" }] }).to_string())],
            "give this one a `name`",
        ),
        (vec![("a.json", of("gone.json"))], "cannot read"),
        (
            vec![
                ("a.json", of("b.json")),
                ("b.json", json!({ "bodies": [{ "type": "rope", "pins": ["x"] }] }).to_string()),
            ],
            "b.json",
        ),
    ] {
        let error = open(&files).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_cue_for_an_included_plane_is_left_out_with_it() {
    let trapdoor = json!({ "colliders": [{ "name": "floor", "type": "plane" }], "bodies": [{ "type": "box" }],
        "script": [{ "type": "remove", "collider": "floor" }] });
    let (_, world) =
        open(&[("a.json", including(json!({ "file": "b.json" }))), ("b.json", trapdoor.to_string())]).unwrap();
    assert_eq!((world.bodies().len(), world.colliders().len()), (1, 0));
}
