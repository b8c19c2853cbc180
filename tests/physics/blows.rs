//! What lands on something rigid comes back by its restitution alone, whether that is free or pinned.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::Vector3;

use crate::common::*;

/// The underside of a weight starts this far above what it lands on, whose top is at 0.5 m.
const DROP: f64 = 0.5;

/// Both are of 10 kg.
fn weights() -> [Value; 2] {
    let position = [0.03, 0.6 + DROP, 0.02];
    [
        json!({ "name": "weight", "nodes": [{ "position": position, "radius": 0.1, "mass": 10 }] }),
        json!({ "name": "weight", "type": "box", "size": 0.2, "mass": 10, "position": position }),
    ]
}

fn block(keys: Value) -> Value {
    with(json!({ "name": "block", "type": "box", "size": 0.5, "resolution": 4, "position": [0, 0.25, 0] }), keys)
}

/// A light box girder of 2 m with a deck, on pins at the foot of each end.
fn bridge() -> Value {
    let bays = 6;
    let section = |bay: u32| {
        let x = 2.0 * f64::from(bay) / f64::from(bays) - 1.0;
        [[0.2, -0.2], [0.2, 0.2], [0.5, -0.2], [0.5, 0.2]].map(|[y, z]| json!({ "position": [x, y, z], "mass": 0.2 }))
    };
    let nodes: Vec<Value> = (0..=bays).flat_map(section).collect();
    let pairs = (0..nodes.len()).flat_map(|a| (0..a).map(move |b| [a, b]));
    let links: Vec<Value> = pairs.filter(|[a, b]| a / 4 - b / 4 <= 1).map(|ends| json!({ "nodes": ends })).collect();
    let deck = |bay: u32| [[2, 3, 7], [2, 7, 6]].map(|face| face.map(|node| 4 * bay + node));
    let faces: Vec<[u32; 3]> = (0..bays).flat_map(deck).collect();
    json!({ "name": "block", "nodes": nodes, "links": links, "faces": faces, "pins": [0, 1, 4 * bays, 4 * bays + 1] })
}

/// As a share of the drop.
fn rebound(world: &mut World) -> f64 {
    run(world, (2.0 * DROP / G).sqrt());
    let mut highest = f64::MIN;
    watch(world, 0.4, |world| highest = highest.max(motion_of(world, "weight").0.y));
    (highest - 0.6) / DROP
}

#[test]
fn a_weight_rebounds_by_its_restitution_from_a_block_on_the_ground_or_on_pins() {
    let wood = json!({ "youngs_modulus": 1e10, "density": 600 });
    let blocks = [json!({}), wood.clone(), json!({ "pins": ["bottom"] }), with(wood, json!({ "pins": ["bottom"] }))];
    for keys in blocks {
        for (weight, restitution) in weights().into_iter().flat_map(|own| [(own.clone(), 0.0), (own, 0.7)]) {
            let bodies = [block(keys.clone()), with(weight, json!({ "restitution": restitution }))];
            let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": bodies }));
            assert_abs_diff_eq!(rebound(&mut world), restitution * restitution, epsilon = 0.03);
        }
    }
}

#[test]
fn a_bridge_does_not_throw_a_weight_back() {
    for weight in weights() {
        let mut world = world(&json!({ "bodies": [bridge(), weight] }));
        assert_abs_diff_eq!(rebound(&mut world), 0.0, epsilon = 0.05);
    }
}

#[test]
fn nor_does_one_that_is_fifty_times_as_long_as_it_is_wide() {
    let beam = block(json!({ "size": [20, 0.5, 0.4], "resolution": [41, 2, 2], "pins": ["left", "right"] }));
    let [ball, _] = weights();
    let mut world =
        world(&json!({ "gravity": [0, 0, 0], "bodies": [beam, with(ball, json!({ "velocity": [0, -3, 0] }))] }));
    run(&mut world, 0.4);
    assert_abs_diff_eq!(motion_of(&world, "weight").1.y, 0.0, epsilon = 0.1);
}

#[test]
fn the_pins_of_a_bridge_share_a_blow_as_a_lever_would() {
    let [ball, _] = weights();
    let bodies = [bridge(), with(ball, json!({ "position": [0.47, 0, 0], "velocity": [0, -3, 0] }))];
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": bodies }));
    let mut impulses = [Vector3::zeros(); 2];
    watch(&mut world, 0.5, |world| {
        for pin in body(world, "block").nodes().filter(|node| node.is_pinned()) {
            impulses[usize::from(pin.position().x > 0.0)] += world.pin_reaction(pin.id()).unwrap().impulse;
        }
    });
    // It brings 30 N·s to a quarter of the way along.
    assert_abs_diff_eq!(impulses[0].y, -7.5, epsilon = 0.3);
    assert_abs_diff_eq!(impulses[1].y, -22.5, epsilon = 0.3);
    assert_abs_diff_eq!(impulses[0] + impulses[1], Vector3::new(0.0, -30.0, 0.0), epsilon = 0.3);
}

#[test]
fn a_block_whose_pins_move_hits_a_ball_as_a_bat_would() {
    let swing = json!({ "keyframes": [{ "time": 1, "offset": [2, 0, 0] }] });
    let bat = block(json!({ "pins": ["bottom"], "motion": swing }));
    let ball = json!({ "name": "ball", "restitution": 0.5, "nodes": [{ "position": [0.8, 0.3, 0.02], "radius": 0.1, "mass": 10 }] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [bat, ball] }));
    run(&mut world, 0.5);
    assert_relative_eq!(motion_of(&world, "ball").1.x, 1.5 * 2.0, max_relative = 0.03);
}

#[test]
fn a_block_that_is_pinned_along_one_edge_swings_when_it_is_hit() {
    let on_the_hinge = |world: &World| {
        let pins = world.nodes().filter(|node| node.position().y > 0.499 && node.position().z < -0.249);
        pins.map(|node| node.id().index()).collect::<Vec<_>>()
    };
    let pins = on_the_hinge(&world(&json!({ "bodies": [block(json!({}))] })));
    assert_eq!(pins.len(), 4);
    let ball = json!({ "nodes": [{ "position": [0, 0.1, -0.5], "velocity": [0, 0, 2], "radius": 0.1, "mass": 10 }] });
    let mut world =
        world(&json!({ "gravity": [0, 0, 0], "bodies": [block(json!({ "pins": pins, "mass": 5 })), ball] }));
    run(&mut world, 0.2);
    assert!(motion_of(&world, "block").1.norm() > 0.5);
}

#[test]
fn a_ball_and_a_free_block_keep_their_momentum() {
    let ball = json!({ "name": "ball", "restitution": 0.6, "nodes": [{ "position": [-0.5, 0.25, 0], "velocity": [3, 0, 0], "radius": 0.1, "mass": 10 }] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [block(json!({ "mass": 20 })), ball] }));
    run(&mut world, 0.3);
    // The centre of mass goes on at 1 m/s, and they part at 0.6 × 3 m/s.
    assert_abs_diff_eq!(motion_of(&world, "block").1.x, 1.6, epsilon = 0.03);
    assert_abs_diff_eq!(motion_of(&world, "ball").1.x, -0.2, epsilon = 0.03);
}
