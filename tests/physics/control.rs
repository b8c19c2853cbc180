//! Forces, pins and the grab, from code.

use approx::assert_abs_diff_eq;
use serde_json::json;
use sinew::Error;
use sinew::nalgebra::{Point3, Vector3};

use crate::common::*;

#[test]
fn forces_add_up_and_last_one_step() {
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [{ "name": "b", "nodes": [{ "mass": 2 }] }] }));
    let id = world.find("b.0").unwrap();
    for _ in 0..60 {
        world.add_force(id, Vector3::new(1.0, 0.0, 0.0)).unwrap();
        world.add_force(id, Vector3::new(3.0, 0.0, 0.0)).unwrap();
        world.step().unwrap();
    }
    run(&mut world, 1.0);
    assert_abs_diff_eq!(node(&world, "b.0").velocity().x, 2.0, epsilon = 1e-6);
    assert_abs_diff_eq!(node(&world, "b.0").position().x, 1.0 + 2.0, epsilon = 1e-6);
}

#[test]
fn a_moved_pin_arrives_in_the_same_step_and_tows_its_rope() {
    let mut world = world(&json!({ "bodies": [{ "name": "r", "type": "rope", "pins": ["end"] }] }));
    for frame in 1..=60 {
        let target = Point3::new(1.0 + f64::from(frame) / 6.0, 0.0, 0.0);
        world.move_pin(world.find("r.end").unwrap(), target).unwrap();
        world.step().unwrap();
        assert_eq!(node(&world, "r.end").position(), target);
        assert!(rms_strain(&world, Some("r")) <= 0.01);
    }
}

#[test]
fn a_grab_lifts_a_body_to_its_target_and_lets_go() {
    for (kind, path) in [("ragdoll", "b.left_wrist"), ("cloth", "b.front_left"), ("ball", "b.0")] {
        let mut world = world(
            &json!({ "colliders": [{ "type": "plane" }], "bodies": [{ "name": "b", "type": kind, "position": [0, 0.5, 0], "drag": 1 }] }),
        );
        let target = Point3::new(0.5, 3.0, 0.0);
        world.grab(world.find(path).unwrap(), target).unwrap();
        run(&mut world, 5.0);
        assert_abs_diff_eq!(node(&world, path).position(), target, epsilon = 0.1);
        world.drop_grab(world.find(path).unwrap()).unwrap();
        // A ball may be in the middle of a bounce at any one time.
        let mut least = f64::INFINITY;
        watch(&mut world, 2.0, |world| least = least.min(lowest(world)));
        assert!(least < 0.2 && world.warnings().is_empty(), "{kind}: {:?}", world.warnings());
    }
}

#[test]
fn bad_arguments_are_refused_and_change_nothing() {
    let (mut world, mut untouched) = (model("pendulum"), model("pendulum"));
    let (bob, stranger) = (world.find("pendulum.bob").unwrap(), model("chain").find("weight.0").unwrap());
    let mut solver = world.solver();
    solver.rate = f64::NAN;
    for result in [
        world.add_force(bob, Vector3::repeat(f64::NAN)),
        world.add_force(stranger, Vector3::x()),
        world.move_pin(bob, Point3::origin()),
        world.move_collider(model("drape").colliders().last().unwrap().id(), [0.0; 3]),
        world.grab(bob, Point3::new(f64::INFINITY, 0.0, 0.0)),
        world.set_solver(solver),
        world.set_threads(0),
        world.find("pendulum.bobb").map(drop),
    ] {
        assert!(matches!(result, Err(Error::Argument(_) | Error::Stale { .. })), "{result:?}");
    }
    run(&mut world, 0.2);
    run(&mut untouched, 0.2);
    assert_eq!(world.state_hash(), untouched.state_hash());
}
