//! That rigid links bear no more than their strength, and take no spin.

use approx::assert_relative_eq;
use serde_json::json;
use sinew::Event;

use crate::common::*;

#[test]
fn a_rope_takes_from_a_mass_only_what_its_strength_can_at_any_substeps() {
    for solver in [json!({}), json!({ "substeps": 4 }), json!({ "substeps": 200, "iterations": 3 })] {
        // A `break_length` makes it a beam.
        for keys in [json!({}), json!({ "break_length": 9 })] {
            let nodes = json!([{ "pinned": true }, { "position": [1.45, 0, 0], "mass": 10, "velocity": [1, 0, 0] }]);
            let rope = with(json!({ "nodes": [0, 1], "kind": "rope", "length": 1.5, "strength": 50 }), keys);
            let mut world = world(
                &json!({ "gravity": [0, 0, 0], "solver": solver, "bodies": [{ "nodes": nodes, "links": [rope] }] }),
            );
            watch(&mut world, 0.3, |world| assert!(world.links().all(|link| link.tension < 50.001)));
            assert_eq!(world.stats().broken_links, 1);
            // Its strength, over 1% of its length.
            assert_relative_eq!(5.0 - kinetic_energy(&world), 50.0 * 0.015, max_relative = 0.3);
        }
    }
}

#[test]
fn a_rope_that_can_stop_a_mass_within_its_give_holds() {
    let nodes = json!([{ "pinned": true }, { "position": [1.49, 0, 0], "mass": 10, "velocity": [0.3, 0, 0] }]);
    let rope = json!({ "nodes": [0, 1], "kind": "rope", "length": 1.5, "strength": 50 });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [{ "nodes": nodes, "links": [rope] }] }));
    run(&mut world, 0.5);
    assert_eq!(world.stats().broken_links, 0);
    assert!(kinetic_energy(&world) <= 0.45);
}

#[test]
fn a_cannonball_goes_through_a_sheet_and_its_scraps_gain_no_energy() {
    for (keys, mass, speed) in
        [(json!({ "material": "paper", "tear": 500 }), 5.0, 10.0), (json!({ "tear": 100 }), 20.0, 20.0)]
    {
        let sheet =
            with(json!({ "type": "cloth", "resolution": 20, "pins": ["left", "right", "front", "back"] }), keys);
        let ball = json!({ "name": "ball", "position": [0.01, 0.2, 0.02], "velocity": [0, -speed, 0], "nodes": [{ "mass": mass, "radius": 0.1 }] });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [sheet, ball] }));
        let (start, mut tears) = (kinetic_energy(&world), 0);
        watch(&mut world, 0.2, |world| {
            assert!(kinetic_energy(world) <= start * (1.0 + 1e-6));
            tears += world.events().iter().filter(|event| matches!(event, Event::Tore { .. })).count();
        });
        assert!(tears > 0 && node(&world, "ball.0").velocity().y < -0.95 * speed);
    }
}

#[test]
fn a_free_body_keeps_its_spin() {
    for body in [
        json!({ "type": "rope" }),
        json!({ "type": "box", "resolution": 6 }),
        json!({ "type": "cloth", "resolution": 16 }),
        json!({ "type": "box", "size": 0.3, "resolution": 4, "youngs_modulus": 1e6 }),
        json!({ "type": "box", "size": 0.3, "resolution": 4, "youngs_modulus": 2e11 }),
    ] {
        let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [body] }));
        spin(&mut world, 30.0);
        let (start, energy) = (angular_momentum(&world), kinetic_energy(&world));
        run(&mut world, 4.0);
        assert_relative_eq!(angular_momentum(&world).y, start.y, max_relative = 0.01);
        assert!(kinetic_energy(&world) < 1.01 * energy, "{body}");
    }
}

#[test]
fn a_body_that_hangs_from_one_pin_does_not_turn_by_itself() {
    let lantern = json!({ "type": "ball", "radius": 0.3, "material": "paper", "pins": ["top"] });
    let cube = json!({ "type": "box", "size": 0.3, "resolution": 5, "pins": [72] });
    for body in [lantern, cube] {
        let mut world = world(&json!({ "bodies": [body] }));
        run(&mut world, 5.0);
        let inertia: f64 = world.nodes().map(|node| node.mass() * node.position().xz().coords.norm_squared()).sum();
        let spin = angular_momentum(&world).y / inertia;
        assert!(spin.abs() < 0.005, "{spin} rad/s");
    }
}
