//! The tolerance is met, and when it cannot be, the run says so.

use approx::assert_relative_eq;
use serde_json::json;
use sinew::{Rig, World};

use crate::common::*;

#[test]
fn every_body_of_every_model_meets_the_tolerance_in_every_frame() {
    for (name, tolerance) in Rig::model_names().flat_map(|name| [(name, 0.01), (name, 0.001)]) {
        let mut world = model(name);
        if world.bodies().count() == 0 {
            continue;
        }
        // Colliders that move, gas, water, wind and a throttle all do work.
        let json = Rig::model(name).unwrap().to_json();
        let driven =
            ["keyframes", "\"pressure\"", "\"water\"", "\"wind\"", "throttle"].iter().any(|key| json.contains(key));
        let mut solver = world.solver();
        solver.tolerance = tolerance;
        world.set_solver(solver).unwrap();
        let (start, mut highest) = (world.energy(), f64::MIN);
        let gain = energy_gain(&mut world, 1.2, |world| {
            highest = highest.max(world.energy());
            for body in world.bodies().map(|body| Some(body.name())).chain([None]) {
                assert!(rms_strain(world, body) <= tolerance * 1.0001, "{name}, {body:?}, frame {}", world.frame());
            }
        });
        // What is wound into a rod is in no node or link, so there the world's own sum is judged.
        let gain = if json.contains("\"twisting\"") { highest / start - 1.0 } else { gain };
        assert!((driven || gain < 0.02) && world.warnings().is_empty(), "{name}: gain {gain}, {:?}", world.warnings());
    }
}

#[test]
fn a_small_body_is_not_hidden_by_a_large_one_that_it_is_tied_to() {
    let cloth = json!({ "name": "cloth", "type": "cloth", "pins": ["back"], "position": [0, 0, 0.5] });
    let cube = json!({ "name": "cube", "type": "box", "size": 0.05, "mass": 0.3, "position": [0, -0.1, 1] });
    let mut world = world(&json!({ "bodies": [cloth, cube], "links": [{ "nodes": ["cloth.front_left", "cube.0"] }] }));
    watch(&mut world, 1.5, |world| {
        assert!([Some("cloth"), Some("cube"), None].iter().all(|&body| rms_strain(world, body) <= 0.010_001))
    });
}

#[test]
fn each_island_takes_its_own_substeps() {
    let (easy, hard) = (
        json!({ "name": "ball", "nodes": [{ "position": [0, 0, 5] }] }),
        chain(50, [0.02, 0.0, 0.0], 0.01, 10.0, "rod"),
    );
    let [together, alone] = [json!([easy, hard]), json!([hard])].map(|bodies| {
        let mut world = world(&json!({ "bodies": bodies }));
        run(&mut world, 0.5);
        world.stats().substeps
    });
    assert!(alone > 10 && together == alone + 1, "{together} and {alone}");
}

#[test]
fn a_sheet_hangs_as_long_at_any_resolution() {
    for side in [10, 50, 100] {
        for sheet in
            [triangulated_sheet(side), json!({ "type": "cloth", "resolution": side, "mass": 1, "pins": ["back"] })]
        {
            let mut swinging = world(&json!({ "bodies": [sheet] }));
            let mut longest = 0.0_f64;
            assert!(energy_gain(&mut swinging, 1.0, |world| longest = longest.max(-lowest(world))) < 0.02);
            assert!((0.98..1.01).contains(&longest), "{side} nodes a side reach {longest} m");

            let mut hanging = world(&json!({ "gravity": [0, 0, G], "bodies": [sheet] }));
            run(&mut hanging, 1.0);
            let length = hanging.nodes().last().unwrap().position().z - hanging.nodes().next().unwrap().position().z;
            assert_relative_eq!(length, 1.0, max_relative = 0.005);
        }
    }
}

#[test]
fn too_few_substeps_stretch_and_warn_once_but_do_not_explode() {
    for key in ["substeps", "max_substeps"] {
        for substeps in [1, 2, 4, 8, 16] {
            for body in [
                chain(100, [0.02, 0.0, 0.0], 0.01, 10.0, "rod"),
                with(triangulated_sheet(40), json!({ "scale": 0.02 })),
            ] {
                let mut world = world(&json!({ "solver": { key: substeps }, "bodies": [body] }));
                let mut stretched = false;
                let Audit { gain, .. } =
                    audit_energy(&mut world, 3.0, |world| stretched |= world.stats().strain_rms > 0.01);
                assert!(gain < 0.02, "{key} {substeps}: gain {gain}");
                assert_eq!(world.warnings().len(), usize::from(stretched), "{key} {substeps}: {:?}", world.warnings());
                assert!(
                    world.warnings().iter().all(|warning| warning.contains(&format!("`{key}`"))),
                    "{:?}",
                    world.warnings()
                );
            }
        }
    }
}

fn substeps_over(world: &mut World, seconds: f64) -> f64 {
    let mut substeps = 0;
    watch(world, seconds, |world| substeps += world.stats().substeps + world.stats().redone_substeps);
    substeps as f64 / (60.0 * seconds)
}

#[test]
fn a_rope_too_short_for_its_pins_warns_once_and_stays_cheap() {
    for kind in ["rod", "rope"] {
        let mut rope = with(chain(20, [0.1, 0.0, 0.0], 0.1, 0.1, kind), json!({ "pins": [20] }));
        rope["links"].as_array_mut().unwrap().iter_mut().for_each(|link| link["length"] = json!(0.07));
        let mut world = world(&json!({ "solver": { "sleep": false }, "bodies": [rope] }));
        run(&mut world, 1.0);
        assert!(substeps_over(&mut world, 5.0) < 20.0);
        assert!(
            matches!(world.warnings(), [warning] if warning.contains("cannot all be met")),
            "{:?}",
            world.warnings()
        );
        assert!(lowest(&world) > -0.2 && top_speed(&world) < 1.0, "{} m, {} m/s", lowest(&world), top_speed(&world));
    }
}

#[test]
fn the_tolerance_returns_when_a_conflict_ends() {
    let mut world =
        world(&json!({ "bodies": [with(chain(10, [0.1, 0.0, 0.0], 0.1, 0.1, "rod"), json!({ "pins": [10] }))] }));
    let end = world.find("chain.10").unwrap();
    for frame in 0..120 {
        let reach = 1.0 + 0.3 * (f64::from(frame) / 25.0).sin();
        world.move_pin(end, [reach, 0.0, 0.0]).unwrap();
        world.step().unwrap();
    }
    assert_eq!(world.warnings().len(), 1);
    watch(&mut world, 2.0, |world| assert!(rms_strain(world, Some("chain")) <= 0.010_001));
}

#[test]
fn a_link_shorter_than_it_is_placed_snaps_to_length_without_speed() {
    let body = json!({ "nodes": [{}, { "position": [2, 0, 0] }], "links": [{ "nodes": [0, 1], "length": 1, "kind": "rope" }] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [body] }));
    run(&mut world, 0.5);
    assert_relative_eq!(world.links().next().unwrap().length, 1.0, max_relative = 1e-3);
    assert!(top_speed(&world) < 1e-3);
}
