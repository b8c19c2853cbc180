//! Results do not depend on threads, vector width, conversion or a snapshot.

use serde_json::json;
use sinew::{Rig, World};

use crate::common::*;

/// Every built-in model, and a scene that is large and mixed enough to take the other paths.
fn rigs() -> Vec<(&'static str, Rig)> {
    let mut bodies = vec![
        json!({ "name": "large", "type": "cloth", "resolution": 130, "size": 4, "pins": ["back"], "position": [0, 0.2, 0], "restitution": 0.3, "mask": ["floor"] }),
        json!({ "name": "soft", "type": "cloth", "resolution": 12, "stiffness": 1e9, "position": [-4, 0.3, 0] }),
        with(chain(30, [0.02, 0.01, 0.0], 0.01, 1.0, "rope"), json!({ "position": [0, 1, 0] })),
    ];
    let rope = |count: u32| json!({ "type": "rope", "resolution": count, "position": [3.0, 0.5, 0.1 * f64::from(count)], "pins": ["start"] });
    bodies.extend((2..24).map(rope));
    // These start inside each other, and land on the ropes.
    bodies
        .extend([0.8, 0.9].map(|y| json!({ "type": "box", "size": 0.3, "position": [3.3, y, 1], "restitution": 0.5 })));
    let links = json!([{ "nodes": ["large.front_left", "chain.30"], "kind": "rope" }]);
    let mixed = json!({ "solver": { "max_substeps": 24 }, "colliders": [{ "type": "plane", "groups": ["floor"] }], "bodies": bodies, "links": links });
    let models = Rig::model_names().map(|name| (name, Rig::model(name).unwrap()));
    models.chain([("mixed", Rig::from_json(&mixed.to_string()).unwrap())]).collect()
}

/// The hash, and everything else that can be read.
fn after(mut world: World, seconds: f64) -> (u64, Vec<u64>) {
    run(&mut world, seconds);
    let forces = world.contacts().flat_map(|contact| [contact.force.y, contact.point.x, contact.began.into()]);
    let figures =
        world.links().map(|link| link.tension).chain([world.energy(), world.time(), world.stats().strain_rms]);
    (world.state_hash(), figures.chain(forces).map(f64::to_bits).collect())
}

#[test]
fn any_thread_count_and_vector_width_gives_the_same_bits() {
    for (name, rig) in rigs() {
        let expected = after(World::new(&rig).unwrap(), 0.8);
        for (threads, lanes) in [(1, 16), (2, 16), (3, 8), (1, 4), (2, 1)] {
            let mut world = World::new(&rig).unwrap();
            world.set_threads(threads).unwrap();
            assert!(world.limit_vector_width(lanes) <= lanes);
            assert!(after(world, 0.8) == expected, "{name} on {threads} threads and {lanes} lanes");
        }
    }
}

#[test]
fn bodies_that_fit_in_vector_registers_give_the_same_bits() {
    let cube = json!({ "type": "box", "size": 0.3, "resolution": 3, "rotation": [20, 0, 30], "position": [0, 0.4, 0] });
    let sheet = json!({ "type": "cloth", "resolution": 5, "pins": ["back"], "position": [0, 0.5, 0] });
    let bodies = [
        cube.clone(),
        with(cube.clone(), json!({ "stiffness": 2e4 })),
        with(cube.clone(), json!({ "stiffness": 1e9, "pins": [0] })),
        with(cube, json!({ "resolution": [4, 4, 2], "stiffness": 2e4, "damping": 3 })),
        with(sheet.clone(), json!({ "resolution": 4, "tear": 0.5 })),
        sheet.clone(),
        with(sheet, json!({ "stretch": 300 })),
    ];
    for body in bodies {
        let widest = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [body] }));
        let mut scalar = widest.clone();
        scalar.limit_vector_width(1);
        assert!(after(widest, 0.6) == after(scalar, 0.6), "{body}");
    }
}

#[test]
fn threads_share_a_preroll_and_it_ends_in_the_same_bits() {
    let rig = json!({ "preroll": 0.1, "bodies": [{ "type": "cloth", "resolution": 100, "pins": ["back"] }] });
    let rig = Rig::from_json(&rig.to_string()).unwrap();
    let shared = World::with_threads(&rig, 2).unwrap();
    assert!(!shared.shared_time().is_zero());
    assert_eq!(shared.state_hash(), World::new(&rig).unwrap().state_hash());
}

#[test]
fn a_team_that_shares_one_island_gives_the_same_bits() {
    let solid = json!({ "type": "box", "resolution": 18, "youngs_modulus": 2e3, "position": [0, 0.51, 0], "velocity": [1, -2, 0], "pins": [17] });
    let flag = json!({ "type": "cloth", "resolution": 72, "pins": ["back"], "position": [0, 0.1, 0], "drag": 0.1 });
    let hair = json!({ "type": "hair", "count": 600, "position": [0, 0.3, 0] });
    let cube = |index: u32| json!({ "type": "box", "size": 0.2, "resolution": 4, "position": [0.2 * f64::from(index % 6), 0.1 + 0.22 * f64::from(index / 6), 0] });
    for bodies in [vec![solid], vec![flag], vec![hair], (0..36).map(cube).collect()] {
        let rig = json!({ "air": { "wind": [3, 0, 1] }, "water": { "level": 0.08 }, "colliders": [{ "type": "plane" }], "bodies": bodies });
        let alone = world(&with(rig, json!({ "solver": { "max_substeps": 40 } })));
        let expected = after(alone.clone(), 0.1);
        for (threads, lanes) in [(2, 16), (5, 4)] {
            let mut world = alone.clone();
            world.set_threads(threads).unwrap();
            world.limit_vector_width(lanes);
            assert!(after(world.clone(), 0.1) == expected, "{} on {threads} threads", bodies[0]);
            assert!(!world.shared_time().is_zero(), "{} was never shared", bodies[0]);
        }
    }
}

#[test]
fn a_snapshot_goes_on_bit_for_bit() {
    for (name, rig) in rigs() {
        let mut world = World::new(&rig).unwrap();
        for seconds in [0.0, 0.45] {
            run(&mut world, seconds);
            if let Some(last) = world.nodes().last().map(sinew::Node::id) {
                world.add_force(last, [0.01, 0.0, 0.0]).unwrap();
            }
            if world.colliders().len() > 0 {
                nudge_collider(&mut world, 0, [0.0, 1e-3, 0.0].into());
            }
            let resumed = World::from_snapshot(&world.snapshot()).unwrap();
            assert!(resumed.is_from(&rig) && resumed.snapshot() == world.snapshot(), "{name}");
            assert!(after(resumed, 0.3) == after(world.clone(), 0.3), "{name} from {seconds} s");
        }
    }
}

#[test]
fn a_spelled_out_rig_simulates_to_the_same_bits() {
    // A character's skin is not spelled out.
    for (name, rig) in rigs().into_iter().filter(|(name, _)| *name != "dancer") {
        let written = Rig::from_json(&rig.spelled_out().unwrap().0.to_json()).unwrap();
        assert!(after(World::new(&written).unwrap(), 0.5) == after(World::new(&rig).unwrap(), 0.5), "{name}");
    }
}

#[test]
fn a_damaged_snapshot_is_refused() {
    let snapshot = model("pendulum").snapshot();
    for index in 0..snapshot.len() {
        let mut damaged = snapshot.clone();
        damaged[index] ^= 0x10;
        assert!(World::from_snapshot(&damaged).is_err() && World::from_snapshot(&snapshot[..index]).is_err());
    }
}
