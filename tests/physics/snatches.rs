//! A weight that snatches a rope from a truss of rigid links. They have no elasticity, so nothing should throw it back.

use approx::assert_relative_eq;
use serde_json::{Value, json};
use sinew::World;

use crate::common::*;

/// Of a bay of the jib, and of the rope, in m.
const BAY: f64 = 0.5;
const ROPE: f64 = 1.2;

/// A cantilever of 1 kg nodes, triangular in section. Its lower chords are pushed, and the first of those ends at the origin.
fn jib(bays: usize) -> Value {
    let section = |index: usize| {
        let x = BAY * (index as f64 - bays as f64);
        [[0.0, 0.0], [0.0, 0.4], [0.4, 0.2]].map(|[y, z]| json!({ "position": [x, y, z], "pinned": index == 0 }))
    };
    let links_of = |node: usize| {
        let beside = node - node % 3 + (node + 1) % 3;
        [beside, node - 3, beside - 3].map(|other| json!({ "nodes": [node, other] }))
    };
    let nodes: Vec<Value> = (0..=bays).flat_map(section).collect();
    let links: Vec<Value> = (3..nodes.len()).flat_map(links_of).collect();
    json!({ "name": "jib", "nodes": nodes, "links": links })
}

/// With a weight of `mass` kg at this position, on a rope from the origin.
fn crane(bays: usize, mass: f64, position: [f64; 3]) -> Value {
    let weight = json!({ "name": "weight", "nodes": [{ "position": position, "mass": mass }] });
    let rope =
        json!({ "name": "rope", "nodes": [format!("jib.{}", 3 * bays), "weight.0"], "kind": "rope", "length": ROPE });
    json!({ "bodies": [jib(bays), weight], "links": [rope] })
}

fn height(world: &World) -> f64 {
    node(world, "weight.0").position().y
}

/// How far a weight that falls by `drop` m before its rope is taut comes back, as a share of that.
fn rebound(world: &mut World, drop: f64) -> f64 {
    let (mut is_taut, mut highest) = (false, f64::MIN);
    let Audit { gain, governed } = audit_energy(world, 1.5, |world| {
        is_taut |= node(world, "weight.0").velocity().y > 0.0;
        highest = if is_taut { highest.max(height(world)) } else { highest };
    });
    assert!(is_taut && gain < 0.01 && governed < 0.005, "it gained {gain} of its energy, and {governed} was governed");
    (highest + ROPE) / drop
}

#[test]
fn a_jib_does_not_throw_its_load_back_and_then_bears_its_weight() {
    for (bays, mass, drop) in [(1, 60.0, 0.4), (3, 20.0, 0.7), (5, 150.0, 0.6)] {
        let mut world = world(&crane(bays, mass, [0.0, drop - ROPE, 0.0]));
        let rebound = rebound(&mut world, drop);
        assert!(rebound < 0.35, "{mass} kg came back by {rebound}");

        run(&mut world, 4.0);
        let speed = mean_over(&mut world, 1.0, |world| node(world, "weight.0").velocity().y.abs());
        assert!(speed < 0.1 && world.warnings().is_empty(), "{mass} kg still moves at {speed} m/s");
        let tension = mean_over(&mut world, 3.0, |world| world.links().last().unwrap().tension);
        assert_relative_eq!(tension, mass * G, max_relative = 0.02);
    }
}

#[test]
fn a_small_snatch_is_not_given_back() {
    let rebound = rebound(&mut world(&crane(2, 40.0, [0.0, 0.2 - ROPE, 0.0])), 0.2);
    assert!(rebound < 0.35, "it came back by {rebound}");
}

#[test]
fn a_load_is_caught_at_any_rate_and_tolerance() {
    for solver in
        [json!({ "rate": 30 }), json!({ "rate": 240 }), json!({ "tolerance": 1e-3 }), json!({ "substeps": 40 })]
    {
        let rig = with(crane(3, 80.0, [0.0, 0.5 - ROPE, 0.0]), json!({ "solver": solver }));
        let rebound = rebound(&mut world(&rig), 0.5);
        assert!(rebound < 0.35, "it came back by {rebound} with {solver}");
    }
}

#[test]
fn a_load_that_swings_from_a_jib_keeps_its_energy() {
    let start = [0.6 * ROPE, -0.8 * ROPE, 0.0];
    for mass in [5.0, 50.0] {
        let mut world = world(&crane(3, mass, start));
        run(&mut world, 8.0);
        let mut highest = f64::MIN;
        watch(&mut world, 1.5, |world| highest = highest.max(height(world)));
        assert_relative_eq!(highest + ROPE, start[1] + ROPE, max_relative = 0.05);
    }
}

#[test]
fn a_heavy_load_that_is_hung_at_rest_stays_so() {
    let mut world = world(&crane(3, 300.0, [0.0, -ROPE, 0.0]));
    run(&mut world, 2.0);
    watch(&mut world, 18.0, |world| assert!(top_speed(world) < 0.1 && world.stats().governed_energy == 0.0));
}

#[test]
fn a_load_that_is_winched_up_as_it_bounces_ends_under_the_jib() {
    let winch = json!({ "time": 0.6, "type": "winch", "link": "rope", "length": 0.6, "duration": 2 });
    let mut world = world(&with(crane(2, 600.0, [0.0, 0.5 - ROPE, 0.0]), json!({ "script": [winch] })));
    run(&mut world, 5.0);
    assert_relative_eq!(height(&world), -0.6, max_relative = 0.02);
}

#[test]
fn a_crate_that_is_thrown_up_into_its_own_rope_gains_no_energy() {
    let rope = json!({ "name": "rope", "type": "rope", "rotation": [0, 0, -90], "pins": ["start"] });
    let load = json!({ "name": "crate", "type": "box", "size": 0.3, "mass": 5, "position": [0, -1.3, 0], "velocity": [0, 3, 0.3] });
    let slings = [2, 3, 6, 7].map(|corner| json!({ "nodes": ["rope.end", format!("crate.{corner}")], "kind": "rope" }));
    let mut world = world(&json!({ "solver": { "tolerance": 1e-3 }, "bodies": [rope, load], "links": slings }));
    assert!(energy_gain(&mut world, 0.5, |_| {}) < 0.01);
}

#[test]
fn slack_that_runs_out_as_the_substeps_rise_stops_a_weight_dead() {
    for (kind, speed) in [("rope", 3.0), ("strut", -3.0)] {
        // The slack lasts for a frame and a quarter.
        let start = ROPE - 1.25 * speed / 60.0;
        let nodes = json!([{ "position": [0, 0, 0], "pinned": true }, { "position": [start, 0, 0], "velocity": [speed, 0, 0] }]);
        let body =
            json!({ "name": "weight", "nodes": nodes, "links": [{ "nodes": [0, 1], "kind": kind, "length": ROPE }] });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "solver": { "substeps": 4 }, "bodies": [body] }));
        world.step().unwrap();
        let mut solver = world.solver();
        solver.substeps = Some(40);
        world.set_solver(solver).unwrap();
        world.step().unwrap();

        let weight = node(&world, "weight.1");
        assert_relative_eq!(weight.position().x, ROPE, epsilon = 1e-4);
        assert!(weight.velocity().norm() < 0.01, "a {kind} left it {}", weight.velocity());
        assert_eq!(world.stats().governed_energy, 0.0);
    }
}

#[test]
fn a_rope_that_pays_out_as_the_substeps_rise_lowers_its_weight_steadily() {
    let weight = json!({ "name": "weight", "nodes": [{ "position": [0, 0, 0], "pinned": true }, { "position": [0, -ROPE, 0] }] });
    let rope = json!({ "name": "rope", "nodes": ["weight.0", "weight.1"], "kind": "rope" });
    let winch = json!({ "time": 0, "type": "winch", "link": "rope", "length": ROPE + 0.5, "duration": 1 });
    let mut world =
        world(&json!({ "solver": { "substeps": 4 }, "bodies": [weight], "links": [rope], "script": [winch] }));
    run(&mut world, 0.5);
    let mut solver = world.solver();
    solver.substeps = Some(40);
    world.set_solver(solver).unwrap();
    watch(&mut world, 0.1, |world| {
        let weight = node(world, "weight.1");
        assert_relative_eq!(weight.position().y, -ROPE - 0.5 * world.time(), epsilon = 1e-4);
        assert_relative_eq!(weight.velocity().y, -0.5, max_relative = 0.02);
    });
}

#[test]
fn a_snatch_goes_on_to_the_same_bits_from_any_frame() {
    let mut world = world(&crane(3, 80.0, [0.0, 0.1 - ROPE, 0.0]));
    for frame in 0..240 {
        let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
        resumed.limit_vector_width([1, 4, 8][frame % 3]);
        [&mut world, &mut resumed].into_iter().for_each(|world| world.step().unwrap());
        assert_eq!(resumed.state_hash(), world.state_hash(), "frame {frame}");
    }
}
