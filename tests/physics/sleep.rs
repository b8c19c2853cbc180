//! Resting islands sleep, and wake when they should.

use approx::assert_relative_eq;
use serde_json::json;
use sinew::World;
use sinew::nalgebra::Vector3;

use crate::common::*;

/// A box on the ground and a hanging rope, with a sphere a metre from the box.
fn sleeping() -> World {
    let cube = json!({ "name": "cube", "type": "box", "mass": 8, "position": [0, 0.6, 0] });
    let rope =
        json!({ "name": "rope", "type": "rope", "rotation": [0, 0, -90], "position": [5, 2, 0], "pins": ["start"] });
    let colliders = json!([{ "type": "plane" }, { "type": "sphere", "center": [-2, 1, 0.5], "radius": 0.5 }]);
    let mut world = world(&json!({ "colliders": colliders, "bodies": [cube, rope] }));
    run(&mut world, 4.0);
    assert_eq!(world.stats().awake_islands, 0);
    world
}

fn awake_after_a_step(world: &mut World) -> usize {
    world.step().unwrap();
    world.stats().awake_islands
}

#[test]
fn a_sleeping_world_does_not_change() {
    let mut world = sleeping();
    let hash = world.state_hash();
    run(&mut world, 1.0);
    assert_eq!((world.state_hash(), top_speed(&world)), (hash, 0.0));
}

#[test]
fn a_force_wakes_only_its_island() {
    let mut world = sleeping();
    world.add_force(world.find("rope.end").unwrap(), Vector3::x()).unwrap();
    assert_eq!(awake_after_a_step(&mut world), 1);
    assert!(node(&world, "rope.end").velocity().x > 0.1);
}

#[test]
fn a_moved_pin_wakes_its_island() {
    let mut world = sleeping();
    world.move_pin(world.find("rope.start").unwrap(), [5.0, 2.01, 0.0]).unwrap();
    assert_eq!(awake_after_a_step(&mut world), 1);
    assert_relative_eq!(node(&world, "rope.end").position().y, 1.01, max_relative = 0.002);
}

#[test]
fn a_collider_wakes_what_it_reaches_or_leaves() {
    let mut world = sleeping();
    for frame in 0..60 {
        nudge_collider(&mut world, 1, Vector3::x() * 0.02);
        let awake = awake_after_a_step(&mut world);
        assert!(frame > 45 || awake == 0, "woken from afar");
    }
    assert!(node(&world, "cube.6").position().x > -0.35);

    let mut world = sleeping();
    nudge_collider(&mut world, 0, Vector3::y() * -0.2);
    run(&mut world, 1.0);
    assert_relative_eq!(lowest(&world), -0.2, max_relative = 1e-4);
}

#[test]
fn slow_motion_is_not_mistaken_for_rest() {
    let drifting = json!({ "name": "b", "nodes": [{ "velocity": [1e-6, 0, 0] }] });
    let mut world = crate::common::world(&json!({ "gravity": [0, 0, 0], "bodies": [drifting] }));
    run(&mut world, 10.0);
    assert_relative_eq!(node(&world, "b.0").position().x, 1e-5, max_relative = 1e-6);

    let mut swinging = crate::common::world(&json!({ "bodies": [chain(1, [1e-4, -1.0, 0.0], 1.0, 1.0, "rod")] }));
    watch(&mut swinging, 10.0, |world| assert_eq!(world.stats().awake_islands, 1));
}
