//! Emitters and their particles.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::json;
use sinew::World;
use sinew::nalgebra::Vector3;

use crate::common::*;

#[test]
fn each_follows_the_closed_form_and_ages() {
    let emitter = json!({ "rate": 100, "speed": 5, "drag": 0.7, "lifetime": 1, "size": 0.1, "growth": [1, 3], "spin": 90, "colors": [[1, 0, 0, 1], [0, 0, 1, 0]] });
    let mut world = world(&json!({ "air": { "wind": [4, 0, 0] }, "emitters": [emitter] }));
    run(&mut world, 3.0);
    assert!((99..=100).contains(&world.particles().count()));
    let terminal = Vector3::new(4.0, -G / 0.7, 0.0);
    for particle in world.particles() {
        let age = particle.age;
        let expected = terminal * age + (Vector3::y() * 5.0 - terminal) * (1.0 - (-0.7 * age).exp()) / 0.7;
        assert_abs_diff_eq!(particle.position.coords, expected, epsilon = 1e-3);
        assert_abs_diff_eq!(particle.color[..], [1.0 - age, 0.0, age, 1.0 - age][..], epsilon = 1e-9);
        assert_abs_diff_eq!([particle.size, particle.rotation][..], [0.1 + 0.2 * age, 90.0 * age][..], epsilon = 1e-9);
    }
}

#[test]
fn a_burst_fills_its_shape_evenly() {
    // The mean square of the distance from the centre.
    for (shape, from, expected) in [
        (json!({ "type": "sphere", "radius": 1 }), "volume", 0.6),
        (json!({ "type": "sphere", "radius": 1 }), "surface", 1.0),
        (json!({ "type": "box", "size": [2, 2, 2] }), "volume", 1.0),
        (json!({ "type": "box", "size": [2, 2, 2] }), "surface", 5.0 / 3.0),
    ] {
        let mut world = world(
            &json!({ "emitters": [{ "shape": shape, "from": from, "bursts": [{ "count": 5000 }], "weight": 0 }] }),
        );
        run(&mut world, 0.1);
        let sum: f64 = world.particles().map(|particle| particle.position.coords.norm_squared()).sum();
        assert_relative_eq!(sum / 5000.0, expected, max_relative = 0.03);
    }
}

#[test]
fn they_stay_out_of_colliders_and_carry_on_from_a_snapshot() {
    let mut world = model("fountain");
    run(&mut world, 1.0);
    let mut restored = World::from_snapshot(&world.snapshot()).unwrap();
    watch(&mut world, 1.5, |world| {
        for place in world.particles().map(|particle| particle.position.coords) {
            assert!(place.y > -1e-3 && (place - Vector3::new(0.45, 0.25, 0.0)).norm() > 0.249, "{place}");
        }
    });
    run(&mut restored, 1.5);
    assert!(world.particles().any(|particle| particle.position.y < 0.005));
    assert!(
        world.particles().map(|particle| particle.position).eq(restored.particles().map(|particle| particle.position))
    );
}

#[test]
fn particles_that_one_collider_throws_out_are_stopped_by_the_next() {
    let rock = json!({ "type": "sphere", "center": [0, 0.4, 0], "radius": 0.5 });
    let ground = json!({ "type": "heightfield", "size": 40, "heights": [[0, 0], [0, 0]] });
    let buried = json!({ "position": [0, 0.2, 0], "shape": { "type": "box", "size": [0.3, 0.02, 0.3] },
        "bursts": [{ "time": 0, "count": 200 }], "lifetime": 9 });
    let mut world = world(&json!({ "colliders": [rock, ground], "emitters": [buried] }));
    run(&mut world, 0.5);
    let heights = Vec::from_iter(world.particles().map(|particle| particle.position.y));
    assert!(heights.len() == 200 && heights.iter().all(|&height| height >= 0.0), "{heights:?}");
}
