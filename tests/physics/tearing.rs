//! Sheets of rigid threads that tear, under a blow or under their own weight.

use serde_json::{Value, json};
use sinew::{Event, World};

use crate::common::*;

/// With a ball of 10 kg that comes down on it at this speed, in m/s.
fn under_fire(keys: Value, speed: f64) -> World {
    let sheet = with(json!({ "type": "cloth", "pins": ["left", "right", "back", "front"] }), keys);
    let ball = json!({ "name": "ball", "position": [0.01, 0.3, 0.02], "velocity": [0, -speed, 0],
        "nodes": [{ "mass": 10, "radius": 0.08 }] });
    world(&json!({ "bodies": [sheet, ball] }))
}

#[test]
fn strong_paper_that_is_shot_through_gains_no_energy_and_keeps_its_size() {
    let mut world = under_fire(json!({ "material": "paper", "resolution": 32, "tear": 2000 }), 8.0);
    let mut has_torn = false;
    let gain = energy_gain(&mut world, 0.1, |world| {
        has_torn |= world.events().iter().any(|event| matches!(event, Event::Tore { .. }));
    });
    assert!(has_torn && gain < 0.01, "it gained {gain} of its energy");
    assert!(world.stats().strain_rms < world.solver().tolerance);
}

#[test]
fn scraps_that_are_too_heavy_for_their_last_thread_come_off_their_pins() {
    let sheet = json!({ "type": "cloth", "material": "paper", "resolution": 14, "tear": 0.5, "position": [0, 1, 0],
        "pins": ["left", "right", "back", "front"] });
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [sheet] }));
    run(&mut world, 1.0);
    assert!(energy_gain(&mut world, 1.0, |_| {}) < 0.01);
    // Nothing has had further than 1 m to fall.
    assert!(top_speed(&world) < (2.0 * G).sqrt());
}

#[test]
fn the_substeps_that_a_tear_took_are_soon_given_up() {
    let mut world = under_fire(json!({ "material": "cotton", "resolution": 20, "tear": 2000 }), 8.0);
    let mut substeps = Vec::new();
    watch(&mut world, 0.2, |world| substeps.push(world.stats().substeps));
    assert!(substeps[substeps.len() - 1] < substeps.iter().max().unwrap() / 10, "{substeps:?}");
}
