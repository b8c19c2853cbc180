//! Plates and planks of rigid links, which keep their shape as a whole.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::{Matrix3, Point3, Vector3};
use sinew::{Event, World};

use crate::common::*;

fn plate(size: [f64; 3], keys: Value) -> Value {
    with(json!({ "name": "plate", "type": "box", "size": size, "mass": 4 }), keys)
}

/// Where each of the plate's nodes is from the mean of those, in m.
fn shape(world: &World) -> Vec<Vector3<f64>> {
    let points = Vec::from_iter(body(world, "plate").nodes().map(|node| node.position().coords));
    let mean = points.iter().sum::<Vector3<f64>>() / points.len() as f64;
    points.iter().map(|point| point - mean).collect()
}

/// The furthest that a node is from the best rigid fit of its `rest` shape (Kabsch 1976), in m.
fn warp(world: &World, rest: &[Vector3<f64>]) -> f64 {
    let present = shape(world);
    let covariance: Matrix3<f64> = present.iter().zip(rest).map(|(now, then)| now * then.transpose()).sum();
    let factors = covariance.svd(true, true);
    let turn = factors.u.unwrap() * factors.v_t.unwrap();
    present.iter().zip(rest).map(|(now, then)| (now - turn * then).norm()).fold(0.0, f64::max)
}

#[test]
fn one_that_lands_on_a_corner_neither_warps_nor_hops() {
    for size in [[0.5, 0.05, 0.5], [1.0, 0.01, 1.0], [2.0, 0.02, 0.1]] {
        for (resolution, rotation) in [(2, [12, 30, -20]), (3, [-18, 70, 9])] {
            let keys = json!({ "resolution": resolution, "position": [0, 0.8, 0], "rotation": rotation });
            let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [plate(size, keys)] }));
            let (rest, mut least_energy) = (shape(&world), energy(&world));
            watch(&mut world, 2.0, |world| {
                assert!(warp(world, &rest) < 1e-3, "{} m, of {size:?}", warp(world, &rest));
                let hop = (energy(world) - least_energy) / (4.0 * G);
                assert!(hop < 1e-3, "{hop} m, of {size:?}");
                least_energy = least_energy.min(energy(world));
            });
            assert_abs_diff_eq!(centre_of_mass(&world).y, 0.5 * size[1], epsilon = 1e-4);
        }
    }
}

#[test]
fn one_that_lands_flat_rebounds_by_its_restitution() {
    let keys = json!({ "resolution": 4, "position": [0, 1.005, 0], "restitution": 0.5 });
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [plate([1.0, 0.01, 0.6], keys)] }));
    run(&mut world, 0.5);
    let mut top = 0.0_f64;
    watch(&mut world, 0.4, |world| top = top.max(lowest(world)));
    assert_abs_diff_eq!(top, 0.25, epsilon = 0.01);
}

#[test]
fn one_that_tumbles_keeps_its_angular_momentum_and_its_energy() {
    let keys = json!({ "rotation": [25, 10, 40] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [plate([1.0, 0.01, 0.4], keys)] }));
    spin(&mut world, 5.0);
    let (start, start_energy) = (angular_momentum(&world), kinetic_energy(&world));
    run(&mut world, 4.0);
    assert!((angular_momentum(&world) - start).norm() < 0.01 * start.norm());
    assert_relative_eq!(kinetic_energy(&world), start_energy, max_relative = 0.02);
}

#[test]
fn a_trapdoor_that_hangs_by_one_corner_stays_level_and_its_rope_bears_half_of_it() {
    // Nodes 0 and 1 are its hinge, and 4 and 5 are across from those.
    let door = plate([1.0, 0.02, 1.0], json!({ "pins": [0, 1] }));
    let hook = json!({ "name": "hook", "nodes": [{ "position": [-0.5, 1, 0.5], "pinned": true }] });
    let mut world = world(&json!({ "bodies": [door, hook], "links": [{ "nodes": ["hook.0", "plate.4"] }] }));
    run(&mut world, 3.0);
    assert_abs_diff_eq!(node(&world, "plate.5").position(), Point3::new(0.5, -0.01, 0.5), epsilon = 2e-3);
    let load = |path: &str| -world.pin_reaction(node(&world, path).id()).unwrap().impulse.y * 60.0;
    assert_relative_eq!(load("hook.0"), 2.0 * G, max_relative = 0.02);
    // The pin across from the rope bears the other half, of which 0.5 kg is its own node.
    assert_relative_eq!(load("plate.1"), 1.5 * G, max_relative = 0.02);
}

#[test]
fn a_winch_still_changes_the_shape_of_a_body_that_keeps_it() {
    let nodes = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]].map(|position| json!({ "position": position }));
    let links = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]].map(|ends| json!({ "nodes": ends }));
    let frame = json!({ "name": "frame", "nodes": nodes, "links": links, "keeps_shape": true });
    let winch = json!({ "type": "winch", "link": ["frame.0", "frame.1"], "length": 0.7, "duration": 0.5 });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [frame], "script": [winch] }));
    run(&mut world, 1.0);
    assert!(world.links().all(|link| (link.length - link.rest_length).abs() < 1e-3));
    assert_abs_diff_eq!(world.links().next().unwrap().length, 0.7, epsilon = 1e-3);
}

#[test]
fn a_board_that_is_clamped_at_one_end_stays_level_and_its_pins_bear_the_moment() {
    let board = plate([2.0, 0.04, 0.3], json!({ "pins": ["left"] }));
    let diver = json!({ "type": "box", "size": 0.2, "position": [0.7, 0.12, 0], "mass": 20 });
    let mut world = world(&json!({ "bodies": [board, diver] }));
    watch(&mut world, 0.9, |world| assert!(lowest(world) > -0.021, "{} m", lowest(world)));

    let pins = || world.nodes().filter(|node| node.is_pinned());
    let load = |pin: &sinew::Node| world.pin_reaction(pin.id()).unwrap().impulse * 60.0;
    let moment: Vector3<f64> =
        pins().map(|pin| (pin.position() - Point3::new(-1.0, 0.0, 0.0)).cross(&load(&pin))).sum();
    // Half of the board is its pins, and the other half is at its tip.
    assert_relative_eq!(pins().map(|pin| -load(&pin).y).sum::<f64>(), (2.0 + 20.0) * G, max_relative = 0.02);
    assert_relative_eq!(-moment.z, (2.0 * 2.0 + 20.0 * 1.7) * G, max_relative = 0.02);
}

#[test]
fn a_paddle_turns_with_its_pins() {
    let motion = json!({ "keyframes": [{ "time": 0.25, "rotation": [0, 0, 90] }], "repeat": true, "pivot": [0, 0, 0] });
    let paddle = plate([1.0, 0.02, 0.3], json!({ "position": [0.5, 0, 0], "pins": ["left"], "motion": motion }));
    let mut world = world(&json!({ "bodies": [paddle] }));
    watch(&mut world, 2.0, |world| {
        let angle = std::f64::consts::TAU * world.time();
        assert_abs_diff_eq!(centre_of_mass(world), Point3::new(angle.cos(), angle.sin(), 0.0) * 0.5, epsilon = 1e-3);
    });
}

#[test]
fn pins_that_twist_one_ask_for_no_more_substeps() {
    for rise in [1e-4, 1e-3, 0.03] {
        let tray = plate([1.0, 0.02, 1.0], json!({ "resolution": [3, 2, 3], "pins": [0, 2, 12, 14] }));
        let twist = json!({ "type": "move", "node": "plate.14", "to": [0.5, rise - 0.01, 0.5], "duration": 0.5 });
        let mut world = world(&json!({ "bodies": [tray], "script": [twist] }));
        watch(&mut world, 3.0, |world| assert!(world.stats().substeps < 48, "{:?} at {rise}", world.stats()));
    }
}

#[test]
fn one_keeps_its_shape_with_a_tag_and_a_slack_cord() {
    let tag = json!([{ "name": "tag", "position": [-0.5, 0.2, -0.35], "mass": 0.01 }]);
    let links = json!([{ "nodes": [2, "tag"], "kind": "rope" }, { "nodes": [0, 7], "kind": "rope", "length": 3 }]);
    let keys = json!({ "position": [0, 0.8, 0], "rotation": [15, 30, -20], "nodes": tag, "links": links });
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [plate([1.0, 0.02, 0.7], keys)] }));
    watch(&mut world, 2.0, |world| {
        let [a, b, c, d] = [0, 1, 4, 5].map(|corner| node(world, &format!("plate.{corner}")).position());
        let twist = (b - a).cross(&(c - a)).normalize().dot(&(d - a));
        assert!(twist.abs() < 1e-3, "{twist} m");
    });
}

#[test]
fn a_rigid_beam_in_a_body_that_keeps_its_shape_still_breaks() {
    // It joins the tips of two flat pyramids that share a pinned base.
    let places = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.3, 0.05, 0.3], [0.3, -0.05, 0.3]];
    let nodes = Vec::from_iter(
        (0..).zip(places).map(|(index, position)| json!({ "position": position, "mass": 50, "pinned": index < 3 })),
    );
    let rods = [[0, 1], [0, 2], [1, 2], [0, 3], [1, 3], [2, 3], [0, 4], [1, 4], [2, 4]];
    let mut links = rods.map(|ends| json!({ "nodes": ends })).to_vec();
    links.push(json!({ "nodes": [3, 4], "yield": 50, "strength": 20 }));
    let pull = json!({ "type": "impulse", "node": "frame.4", "impulse": [0, -100, 0] });
    let frame = json!({ "name": "frame", "nodes": nodes, "links": links, "keeps_shape": true });
    let mut world = world(&json!({ "bodies": [frame], "script": [pull] }));
    let mut has_broken = false;
    watch(&mut world, 0.5, |world| {
        has_broken |= world.events().iter().any(|event| matches!(event, Event::Broke { .. }))
    });
    assert!(has_broken);
}

#[test]
fn a_wide_shelf_of_foil_is_clamped_too() {
    let mut world = world(&json!({ "bodies": [plate([0.3, 1e-4, 1.2], json!({ "pins": ["left"] }))] }));
    watch(&mut world, 1.0, |world| assert!(lowest(world) > -1e-3, "{} m", lowest(world)));
}
