//! Heavy weights on a light rope that is wrapped round a post or round itself, at default settings.

use std::f64::consts::TAU;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::{Point3, Vector3};

use crate::common::*;

/// In kg.
const LIGHT: f64 = 1.5;

/// A rope of 15 g/m goes this many turns round a level post. Node 0 is a weight that has `ratio` times the mass of the last.
fn wrapped(turns: f64, friction: f64, ratio: f64) -> Value {
    let (post, thickness, spacing) = (0.12, 0.004, 0.025);
    let radius = post + thickness;
    let around = (turns * TAU * radius / spacing).round() as usize;
    let on_post = |index: usize| {
        let turned = turns * index as f64 / around as f64;
        [radius * (turned * TAU).cos(), radius * (turned * TAU).sin(), 0.015 * turned]
    };
    let below = |[x, y, z]: [f64; 3], index: usize| [x, y - spacing * index as f64, z];
    let heavy_side = (1..=12).rev().map(|index| below(on_post(0), index));
    let light_side = (1..=40).map(|index| below(on_post(around), index));
    let positions = heavy_side.chain((0..=around).map(on_post)).chain(light_side);
    let mut nodes = Vec::from_iter(positions.map(|position| json!({ "position": position, "mass": 0.015 * spacing })));
    let last = nodes.len() - 1;
    (nodes[0]["mass"], nodes[last]["mass"]) = (json!(ratio * LIGHT), json!(LIGHT));
    let links = Vec::from_iter((0..last).map(|index| json!({ "nodes": [index, index + 1] })));
    json!({
        "colliders": [{ "type": "capsule", "from": [0, 0, -0.3], "to": [0, 0, 0.3], "radius": post, "friction": friction }],
        "bodies": [{ "name": "rope", "nodes": nodes, "links": links, "node_radius": thickness, "friction": friction }],
    })
}

/// Hangs a crate of this resolution by the middle of its lid from each end of the rope, in place of its weights.
fn with_crates(mut rig: Value, resolution: usize) -> Value {
    let last = rig["bodies"][0]["nodes"].as_array().unwrap().len() - 1;
    let mut ties = Vec::new();
    for (name, end) in [("heavy", 0), ("light", last)] {
        let node = &mut rig["bodies"][0]["nodes"][end];
        let (mass, [x, y, z]) = (node["mass"].take(), [0, 1, 2].map(|axis| node["position"][axis].as_f64().unwrap()));
        node["mass"] = json!(4e-4);
        let body = json!({ "name": name, "type": "box", "size": 0.1, "resolution": resolution, "mass": mass, "position": [x, y - 0.08, z] });
        let is_top = |node: sinew::Node| (node.position() - Point3::new(x, y - 0.03, z)).norm() < 1e-6;
        let top = world(&json!({ "bodies": [body] })).nodes().position(is_top).unwrap();
        ties.push(json!({ "nodes": [format!("rope.{end}"), format!("{name}.{top}")] }));
        rig["bodies"].as_array_mut().unwrap().push(body);
    }
    with(rig, json!({ "links": ties }))
}

/// The greatest ratio of tensions that friction holds, by Euler and Eytelwein.
fn limit(turns: f64, friction: f64) -> f64 {
    (friction * turns * TAU).exp()
}

#[test]
fn under_the_limit_it_settles_and_holds() {
    let rig = |turns, friction, share| wrapped(turns, friction, share * limit(turns, friction));
    let crates = [3, 5].map(|resolution| with_crates(rig(0.5, 0.3, 0.85), resolution));
    for rig in [rig(0.5, 0.5, 0.7), rig(1.5, 0.2, 0.8), rig(1.5, 0.3, 0.5)].into_iter().chain(crates) {
        let mut world = world(&rig);
        let start = node(&world, "rope.0").position().y;
        let fall = |world: &World| start - node(world, "rope.0").position().y;
        run(&mut world, 1.5);
        let settled = fall(&world);
        run(&mut world, 1.0);
        assert!(fall(&world) < 0.02 && fall(&world) - settled < 2e-3, "{settled} m, then {} m", fall(&world));
    }
}

#[test]
fn over_the_limit_it_runs_out_as_the_closed_form_says() {
    // With no friction, it is Atwood's machine.
    for (turns, friction) in [(0.5, 0.0), (0.5, 0.3), (1.5, 0.15)] {
        let (mut world, seconds) = (world(&wrapped(turns, friction, 2.0 * limit(turns, friction))), 1.0 / 6.0);
        let [first, second, third] = [(); 3].map(|()| {
            run(&mut world, seconds);
            node(&world, "rope.0").position().y
        });
        let acceleration = (first - 2.0 * second + third) / (seconds * seconds);
        assert_relative_eq!(acceleration, -G / 3.0, max_relative = 0.05);
    }
}

/// Of an overhand knot in 0.5 mm thread, from its lower tail to its upper, in m: an open trefoil.
fn knot() -> Vec<Vector3<f64>> {
    let on_trefoil = |index: i32| {
        let angle = TAU * (0.44 - 0.022 * f64::from(index));
        let (once, twice) = (Vector3::new(angle.cos(), angle.sin(), 0.0), 2.0 * angle);
        0.0009 * (once + Vector3::new(-2.0 * twice.cos(), 2.0 * twice.sin(), -(3.0 * angle).sin()))
    };
    let above = |index: i32, links: i32| on_trefoil(index) + Vector3::y() * 0.0006 * f64::from(links);
    let (lower, upper) = ((-12..0).map(|links| above(0, links)), (1..=12).map(|links| above(40, links)));
    lower.chain((0..=40).map(on_trefoil)).chain(upper).collect()
}

#[test]
fn a_knot_in_a_fine_thread_lifts_a_weight_without_stretching_and_comes_to_rest() {
    let knot = knot();
    let mut nodes = Vec::from_iter(knot.iter().map(|position| json!({ "position": position, "mass": 1.5e-7 })));
    (nodes[0]["mass"], nodes[0]["radius"]) = (json!(0.02), json!(0.0015));
    let top = nodes.len() - 1;
    let links = Vec::from_iter((0..top).map(|index| json!({ "nodes": [index, index + 1] })));
    let thread = json!({
        "nodes": nodes, "links": links, "node_radius": 0.00025, "self_collision": true, "friction": 0.1,
        "pins": [top], "motion": { "keyframes": [{ "time": 1.5, "offset": [0, 0.04, 0] }] },
    });
    let mut world =
        world(&json!({ "colliders": [{ "type": "plane", "offset": knot[0].y - 0.0015 }], "bodies": [thread] }));
    let assert_holds = |world: &World| {
        let length: f64 = world.links().map(|link| link.length).sum();
        assert_relative_eq!(length, world.links().map(|link| link.rest_length).sum::<f64>(), max_relative = 0.02);
        let heights = Vec::from_iter(world.nodes().map(|node| node.position().y));
        assert!(heights[0] > knot[0].y + 0.005, "it was not lifted");
        assert!(heights[top] - heights[0] < 0.9 * length, "it came undone");
    };
    run(&mut world, 1.0);
    assert_holds(&world);

    run(&mut world, 1.0);
    let height = |world: &World| world.nodes().next().unwrap().position().y;
    let lifted = height(&world);
    watch(&mut world, 0.5, |world| assert_abs_diff_eq!(height(world), lifted, epsilon = 3e-4));
    assert_holds(&world);
    assert!(world.warnings().is_empty(), "{:?}", world.warnings());
}

#[test]
fn no_link_is_left_far_longer_than_the_rest_as_a_drum_winds_up_a_weight() {
    let (drum, thickness, turns) = (0.06, 0.004, 2.0);
    let quarter = |index: u32| json!({ "time": 0.25 * f64::from(index), "rotation": [0, 0, 90 * index] });
    let motion = json!({ "pivot": [0, 0, 0], "keyframes": Vec::from_iter((1..=8).map(quarter)) });
    let rope = json!({ "position": [drum + thickness, 0, 0], "node_radius": thickness });
    let mut rope = with(chain(100, [0.0, -0.015, 0.0002], 6e-4, 4.0, "rod"), rope);
    rope["motion"] = motion.clone();
    let capsule =
        json!({ "type": "capsule", "from": [0, 0, -0.2], "to": [0, 0, 0.2], "radius": drum, "motion": motion });
    let mut world = world(&json!({ "colliders": [capsule], "bodies": [rope] }));
    let start = node(&world, "chain.100").position().y;
    watch(&mut world, 2.0, |world| {
        let worst = world.links().map(|link| link.length / link.rest_length - 1.0).fold(0.0, f64::max);
        assert!(worst <= 3.0 * world.solver().tolerance, "{worst} at {} s", world.time());
    });
    let rise = node(&world, "chain.100").position().y - start;
    assert_relative_eq!(rise, turns * TAU * (drum + thickness), max_relative = 0.03);
}
