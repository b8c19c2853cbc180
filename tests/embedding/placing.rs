//! Teleports and resets.

use serde_json::json;
use sinew::World;
use sinew::nalgebra::{Isometry3, Vector3};

use crate::assert_resumes;
use crate::common::*;

/// 1 km away, and turned 90°.
fn far() -> Isometry3<f64> {
    Isometry3::new(Vector3::new(600.0, 0.0, -800.0), Vector3::y() * std::f64::consts::FRAC_PI_2)
}

#[test]
fn what_is_teleported_with_its_wind_stays_within_a_millimetre_of_its_twin() {
    for name in ["flag", "cape", "twirl", "shove", "buggy"] {
        let mut twin = model(name);
        run(&mut twin, 1.5);
        let mut moved = twin.clone();
        let bodies = twin.bodies().filter(|body| name != "cape" || body.name() == "cape");
        bodies.for_each(|body| moved.teleport_by(body.id(), far()).unwrap());
        twin.colliders().for_each(|collider| moved.teleport_collider_by(collider.id(), far()).unwrap());
        if twin.wind() != Vector3::zeros() {
            moved.set_wind(far() * twin.wind()).unwrap();
        }
        assert_resumes(&moved);
        for _ in 0..10 {
            [&mut twin, &mut moved].into_iter().for_each(|world| world.step().unwrap());
            let gaps = twin.nodes().zip(moved.nodes()).map(|(a, b)| (far() * a.position() - b.position()).norm());
            let widest = gaps.fold(0.0, f64::max);
            assert!(widest < 1e-3, "{name}: {widest} m");
        }
    }
}

#[test]
fn a_teleport_takes_along_what_is_tied_and_is_drawn_where_it_ends() {
    let ball = |name: &str, x: f64| json!({ "name": name, "nodes": [{ "position": [x, 0, 0] }] });
    let links = json!([{ "nodes": ["a.0", "b.0"] }, { "nodes": ["b.0", "c.0"], "broken": true }]);
    let mut world = world(&json!({ "bodies": [ball("a", 0.0), ball("b", 1.0), ball("c", 2.0)], "links": links }));
    world.advance(0.02).unwrap();
    world.teleport_by(world.find_body("a").unwrap(), [0.0, 0.0, 7.0]).unwrap();
    let drawn: Vec<f32> = world.advance(0.001).unwrap().meshes().iter().map(|mesh| mesh.positions()[0][2]).collect();
    assert_eq!(drawn, [7.0, 7.0, 0.0]);
}

#[test]
fn a_reset_body_is_whole_and_does_again_what_it_did() {
    for (name, seconds) in [("tear", 1.5), ("crash", 1.0), ("twirl", 0.5), ("shove", 0.3)] {
        let (mut new, mut used) = (model(name), model(name));
        run(&mut used, seconds);
        let bodies: Vec<_> = used.bodies().map(|body| body.id()).collect();
        used.teleport_by(bodies[0], far()).unwrap();
        // The snapshot must hold how each body started, too.
        let mut used = World::from_snapshot(&used.snapshot()).unwrap();
        bodies.into_iter().for_each(|body| used.reset(body).unwrap());
        let lengths = |world: &World| Vec::from_iter(world.links().map(|link| (link.rest_length, link.broken)));
        assert_eq!((used.state_hash(), lengths(&used)), (new.state_hash(), lengths(&new)), "{name}");
        assert_resumes(&used);
        [&mut new, &mut used].into_iter().for_each(|world| run(world, 0.1));
        assert!(new.nodes().zip(used.nodes()).all(|(a, b)| (a.position() - b.position()).norm() < 1e-3), "{name}");
    }
}

#[test]
fn a_restore_undoes_what_was_added_and_a_damaged_snapshot_changes_nothing() {
    let mut world = model("pendulum");
    let saved = world.snapshot();
    let mut damaged = saved.clone();
    damaged[saved.len() - 20] ^= 1;
    let rope = world.add_body(sinew::BodyDef::rope()).unwrap();
    for mut world in [model("pendulum"), world] {
        run(&mut world, 0.2);
        let before = world.snapshot();
        assert!(world.restore(&damaged).is_err() && world.snapshot() == before);
        world.restore(&saved).unwrap();
        assert!(world.snapshot() == saved && world.body(rope).is_err());
    }
}
