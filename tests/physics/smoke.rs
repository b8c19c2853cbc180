//! Smoke, against the closed forms of potential flow.

use approx::assert_relative_eq;
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::{Point3, Vector3};

use crate::common::*;

fn mean(world: &World, of: impl Fn(sinew::Particle) -> Vector3<f64>) -> Vector3<f64> {
    world.particles().map(of).sum::<Vector3<f64>>() / world.particles().count() as f64
}

/// A ball of smoke at the origin, in the middle of its air.
fn puff(radius: f64, smoke: Value) -> Value {
    let air = with(json!({ "size": [2, 2, 2], "center": [0, 0, 0], "resolution": 32 }), smoke);
    json!({ "shape": { "type": "sphere", "radius": radius }, "bursts": [{ "count": 4000 }], "lifetime": 9, "smoke": air })
}

#[test]
fn a_warm_puff_rises_and_a_cold_one_sinks_with_the_added_mass_of_a_sphere() {
    for heat in [30.0, -20.0] {
        let mut world = world(&json!({ "emitters": [puff(0.3, json!({ "heat": heat, "cooling": 0, "swirl": 0 }))] }));
        run(&mut world, 0.2);
        let expected = 2.0 / 3.0 * G * heat / (293.0 + heat) * 0.2;
        assert_relative_eq!(mean(&world, |particle| particle.velocity).y, expected, max_relative = 0.1);
    }
}

#[test]
fn wind_takes_it_round_a_ball_at_the_speed_of_potential_flow() {
    // Across the stream at a distance r from a ball of radius a, that is U (1 + a³ / 2r³).
    let beside = with(
        puff(0.02, json!({ "heat": 0, "swirl": 0, "center": [0, -0.45, 0] })),
        json!({ "position": [0, 0.45, 0] }),
    );
    let ball = json!({ "type": "sphere", "radius": 0.35 });
    let mut world = world(&json!({ "air": { "wind": [0.2, 0, 0] }, "colliders": [ball], "emitters": [beside] }));
    run(&mut world, 0.1);
    let gain = mean(&world, |particle| particle.velocity).x / 0.2 - 1.0;
    assert_relative_eq!(gain, 0.5 * (0.35_f64 / 0.45).powi(3), max_relative = 0.25);
}

#[test]
fn it_goes_round_a_sheet_and_not_through() {
    let sheet =
        json!({ "type": "cloth", "size": 0.5, "resolution": 2, "position": [0, 0.6, 0], "pins": ["left", "right"] });
    let source = json!({ "shape": { "type": "sphere", "radius": 0.08 }, "rate": 300, "lifetime": 9, "smoke": { "resolution": 30, "cooling": 0.1 } });
    let mut world = world(&json!({ "bodies": [sheet], "emitters": [source] }));
    let mut before = Vec::<Point3<f64>>::new();
    watch(&mut world, 5.0, |world| {
        let now = Vec::from_iter(world.particles().map(|particle| particle.position));
        let mut crossing = now.iter().zip(&before).filter(|(now, before)| (now.y < 0.6) != (before.y < 0.6));
        assert!(crossing.all(|(now, _)| now.x.abs().max(now.z.abs()) > 0.25));
        before = now;
    });
    assert!(before.iter().filter(|position| position.y > 0.8).count() > 300);
}

#[test]
fn it_swirls_more_as_it_is_asked_to() {
    let sideways = |swirl: f64| {
        let source = json!({ "shape": { "type": "sphere", "radius": 0.1 }, "rate": 300, "lifetime": 2, "smoke": { "swirl": swirl, "resolution": 24 } });
        let mut world = world(&json!({ "emitters": [source] }));
        run(&mut world, 4.0);
        mean(&world, |particle| particle.velocity.abs()).xz().norm()
    };
    let (calm, wild) = (sideways(0.0), sideways(6.0));
    assert!(wild > 2.0 * calm, "{calm} and {wild} m/s");
}
