//! A script does what the same calls do.

use approx::assert_abs_diff_eq;
use serde_json::{Value, json};
use sinew::nalgebra::{Isometry3, Vector3};
use sinew::{BodyDef, ColliderDef, LinkDef, Rig, World};

use crate::assert_resumes;
use crate::common::*;

fn rig(script: Value) -> Value {
    json!({ "script": script, "colliders": [{ "type": "plane" }, { "name": "post", "type": "sphere", "center": [3, 0, 0], "radius": 0.5 }],
        "bodies": [{ "name": "rope", "type": "rope", "resolution": 6, "position": [0, 2, 0], "pins": ["start"] },
            { "name": "lamp", "nodes": [{ "position": [1.2, 2, 0], "radius": 0.1 }] }],
        "links": [{ "name": "hook", "nodes": ["rope.end", "lamp.0"] }] })
}

#[test]
fn each_cue_has_the_bits_of_its_call() {
    type Call = fn(&mut World) -> sinew::Result<()>;
    let cues: [(Value, Call); 17] = [
        (json!({ "type": "force", "body": "rope", "force": [0, 0, 2] }), |w| {
            w.add_force(w.find_body("rope")?, [0.0, 0.0, 2.0])
        }),
        (json!({ "type": "impulse", "node": "lamp.0", "impulse": [0, 0, 2] }), |w| {
            w.add_impulse(w.find("lamp.0")?, [0.0, 0.0, 2.0])
        }),
        (json!({ "type": "move", "node": "rope.start", "to": [0, 2, 0.01] }), |w| {
            w.move_pin(w.find("rope.start")?, [0.0, 2.0, 0.01])
        }),
        (json!({ "type": "move", "collider": "post", "to": [0.3, 0.5, 0] }), |w| {
            w.move_collider(w.find_collider("post")?, [0.3, 0.5, 0.0])
        }),
        (json!({ "type": "winch", "link": "hook", "length": 0.19 }), |w| w.set_length(w.find_link("hook")?, 0.19)),
        (json!({ "type": "grab", "node": "rope.3", "to": [0, 2, 1] }), |w| w.grab(w.find("rope.3")?, [0.0, 2.0, 1.0])),
        (json!({ "type": "pin", "node": "rope.3" }), |w| w.set_pinned(w.find("rope.3")?, true)),
        (json!({ "type": "release", "node": "rope.start" }), |w| w.set_pinned(w.find("rope.start")?, false)),
        (json!({ "type": "cut", "link": ["rope.3", "rope.2"] }), |w| {
            w.cut(&[w.link_between(w.find("rope.2")?, w.find("rope.3")?)?])
        }),
        (json!({ "type": "set", "gravity": [0, -1, 0], "wind": [0, 0, 9] }), |w| {
            w.set_gravity([0.0, -1.0, 0.0]).and(w.set_wind([0.0, 0.0, 9.0]))
        }),
        (json!({ "type": "teleport", "body": "lamp", "offset": [0, 1, 0] }), |w| {
            w.teleport_by(w.find_body("lamp")?, [0.0, 1.0, 0.0])
        }),
        (json!({ "type": "teleport", "collider": "post", "offset": [-2.7, 0.5, 0] }), |w| {
            w.teleport_collider_by(w.find_collider("post")?, [-2.7, 0.5, 0.0])
        }),
        (json!({ "type": "reset", "body": "rope" }), |w| w.reset(w.find_body("rope")?)),
        (json!({ "type": "remove", "body": "lamp" }), |w| w.remove_body(w.find_body("lamp")?)),
        (json!({ "type": "remove", "link": "hook" }), |w| w.remove_link(w.find_link("hook")?)),
        (json!({ "type": "add", "colliders": [{ "type": "plane", "offset": 1.2 }] }), |w| {
            w.add_collider(ColliderDef::plane([0.0, 1.0, 0.0], 1.2)).map(drop)
        }),
        (
            json!({ "type": "add", "bodies": [{ "name": "crate", "type": "box", "position": [3, 3, 0] }], "links": [{ "nodes": ["crate.0", "lamp.0"], "kind": "rope" }] }),
            |w| {
                w.add_body(BodyDef::cuboid().name("crate").position([3.0, 3.0, 0.0]))?;
                w.add_link(w.find("crate.0")?, w.find("lamp.0")?, LinkDef::rope()).map(drop)
            },
        ),
    ];
    let mut untouched = world(&rig(json!([])));
    run(&mut untouched, 1.0);
    for (cue, call) in cues {
        let scripted = Rig::from_json(&rig(json!([with(cue.clone(), json!({ "time": 0.2 }))])).to_string()).unwrap();
        let (mut called, mut spelled) =
            (world(&rig(json!([]))), World::new(&scripted.spelled_out().unwrap().0).unwrap());
        let mut scripted = World::new(&scripted).unwrap();
        run(&mut called, 0.2);
        call(&mut called).unwrap();
        run(&mut called, 0.8);
        run(&mut spelled, 1.0);
        for seconds in [0.1, 0.2, 0.7] {
            assert_resumes(&scripted);
            run(&mut scripted, seconds);
        }
        assert_eq!([scripted.state_hash(), spelled.state_hash()], [called.state_hash(); 2], "{cue}");
        assert_ne!(called.state_hash(), untouched.state_hash(), "{cue}");
    }
}

#[test]
fn a_cue_that_lasts_takes_its_time_at_any_rate() {
    let script = json!([
        { "time": 0.5, "type": "move", "node": "rope.start", "to": [0, 2, 2], "duration": 1 },
        { "time": 0.5, "type": "winch", "link": "hook", "length": 0.4, "duration": 1 },
        { "time": 0.2, "type": "force", "body": "puck", "force": [3, 0, 0], "duration": 0.5 },
        { "type": "add", "bodies": [{ "name": "puck", "nodes": [{ "position": [9, 99, 0] }] }] },
    ]);
    for rate in [30, 100] {
        let mut world = world(&with(rig(script.clone()), json!({ "solver": { "rate": rate } })));
        for (z, length) in [(1.0, 0.3), (2.0, 0.4)] {
            run(&mut world, 1.0);
            assert_abs_diff_eq!(node(&world, "rope.start").position().z, z, epsilon = 1e-9);
            assert_abs_diff_eq!(
                world.link(world.find_link("hook").unwrap()).unwrap().rest_length,
                length,
                epsilon = 1e-9
            );
            assert_abs_diff_eq!(node(&world, "puck.0").velocity().x, 1.5, epsilon = 1e-5);
        }
    }
}

#[test]
fn a_script_sets_controls_drops_a_grab_and_turns_a_body_about_its_centre() {
    let mut buggy = Rig::model("buggy").unwrap();
    let script = json!([{ "type": "control", "control": "brake", "value": 0.25 }, { "type": "grab", "node": "buggy.0", "to": [0, 9, 0] },
        { "type": "drop", "node": "buggy.0" }, { "type": "teleport", "body": "buggy", "rotation": [0, 90, 0] }]);
    let mut called = World::new(&buggy).unwrap();
    buggy.set("script", &script.to_string()).unwrap();
    let (mut scripted, centre) = (World::new(&buggy).unwrap(), body(&called, "buggy").center_of_mass());
    let turn = Isometry3::rotation(Vector3::y() * 90_f64.to_radians()).rotation;
    called.teleport_by(called.find_body("buggy").unwrap(), Isometry3::rotation_wrt_point(turn, centre)).unwrap();
    called.set_control("brake", 0.25).unwrap();
    [&mut called, &mut scripted].into_iter().for_each(|world| run(world, 0.2));
    assert!(called.nodes().zip(scripted.nodes()).all(|(a, b)| (a.position() - b.position()).norm() < 1e-4));
    assert!(scripted.controls().any(|control| control == ("buggy.brake", 0.25)));
}

#[test]
fn a_cue_that_cannot_be_done_is_refused_in_loading_or_else_skipped_with_a_warning() {
    for (script, words) in [
        (json!([{ "type": "cut", "link": "hok" }]), "did you mean `hook`?"),
        (json!([{ "type": "move", "node": "rope.end", "to": [0, 0, 0] }]), "not pinned"),
        (
            json!([{ "type": "reset", "body": "lamp", "time": 2 }, { "type": "remove", "body": "lamp", "time": 1 }]),
            "no body is named `lamp`",
        ),
        (json!([{ "type": "impulse", "body": "lamp" }]), "missing key `impulse`"),
        (json!([{ "type": "remove", "body": "lamp", "link": "hook" }]), "only one of"),
        (json!([{ "type": "pin", "node": "lamp.0", "duration": 1 }]), "means nothing"),
        (json!([{ "type": "add", "bodies": [{ "name": "lamp", "type": "box" }] }]), "already taken"),
    ] {
        let error = Rig::from_json(&rig(script).to_string()).and_then(|rig| World::new(&rig)).unwrap_err().to_string();
        assert!(error.contains("script[0]") && error.contains(words), "{error}");
    }
    let mut world = world(&rig(json!([{ "type": "reset", "body": "lamp" }])));
    world.remove_body(world.find_body("lamp").unwrap()).and_then(|()| world.step()).unwrap();
    assert!(world.warnings()[0].contains("script[0], frame 0: skipped"), "{:?}", world.warnings());
}

#[test]
fn a_cue_that_cannot_add_all_adds_none() {
    let bodies = json!([{ "name": "first", "type": "rope" }, { "name": "second", "type": "rope" }]);
    let mut world = world(&json!({ "script": [{ "type": "add", "bodies": bodies }] }));
    world.add_body(sinew::BodyDef::rope().name("second")).and_then(|_| world.step()).unwrap();
    assert_eq!((world.bodies().count(), world.warnings().len()), (1, 1));
}
