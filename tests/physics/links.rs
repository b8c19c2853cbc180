//! Rods, ropes, struts, springs and dampers.

use std::f64::consts::TAU;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::{DMatrix, DVector, Vector3};

use crate::common::*;

/// 1 kg, 1 m below a pin.
fn hanging(link: Value, solver: Value) -> World {
    let mut body = chain(1, [0.0, -1.0, 0.0], 1.0, 1.0, "rod");
    body["links"][0] = with(body["links"][0].clone(), link);
    world(&json!({ "solver": solver, "bodies": [body] }))
}

fn drop_of(world: &World) -> f64 {
    -1.0 - node(world, "chain.1").position().y
}

fn first_tension(world: &World) -> f64 {
    world.links().next().unwrap().tension
}

#[test]
fn a_spring_has_its_stiffness_at_any_rate_and_iteration_count() {
    for (rate, iterations) in [30, 60, 240].into_iter().flat_map(|rate| [1, 5, 50].map(|iterations| (rate, iterations)))
    {
        for substeps in [Value::Null, json!(1)] {
            let solver = json!({ "rate": rate, "iterations": iterations, "substeps": substeps });
            let mut damped = hanging(json!({ "stiffness": 100, "damping": 5 }), solver.clone());
            run(&mut damped, 6.0);
            assert_relative_eq!(drop_of(&damped), 0.0981, max_relative = 0.01);

            let period =
                period(&mut hanging(json!({ "stiffness": 100 }), solver), 5.0, |world| drop_of(world) - 0.0981);
            assert_relative_eq!(period, TAU / 10.0, max_relative = 0.02);
        }
    }
}

#[test]
fn a_spring_keeps_its_energy_for_ten_periods() {
    let mut world = hanging(json!({ "stiffness": 100 }), json!({}));
    let (start, swing) = (energy(&world), 0.5 * 100.0 * 0.0981 * 0.0981);
    watch(&mut world, TAU, |world| assert_abs_diff_eq!(energy(world), start, epsilon = 0.01 * swing));
}

#[test]
fn a_damped_spring_follows_the_closed_form() {
    let mut world = hanging(json!({ "stiffness": 100, "damping": 2 }), json!({}));
    let frequency = 99_f64.sqrt();
    watch(&mut world, 3.0, |world| {
        let (time, (sin, cos)) = (world.time(), (frequency * world.time()).sin_cos());
        assert_abs_diff_eq!(drop_of(world), 0.0981 * (1.0 - (-time).exp() * (cos + sin / frequency)), epsilon = 1e-3);
    });
}

#[test]
fn a_damper_alone_gives_a_terminal_speed_and_bears_the_weight() {
    let mut world = hanging(json!({ "stiffness": 0, "damping": 20 }), json!({}));
    run(&mut world, 1.0);
    assert_relative_eq!(node(&world, "chain.1").velocity().y, -G / 20.0, max_relative = 0.01);
    assert_relative_eq!(first_tension(&world), G, max_relative = 0.01);
}

#[test]
fn a_damper_whose_ends_pass_each_other_pulls_by_their_speed() {
    // The node is 1 mm from the pin at the end of the fifth substep.
    let (speed, damping) = (20.0, 0.001);
    let nodes = json!([{ "pinned": true }, { "position": [1, 0.001, 0], "mass": 1, "velocity": [-speed, 0, 0] }]);
    let body = json!({ "nodes": nodes, "links": [{ "nodes": [0, 1], "stiffness": 0, "damping": damping }] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "solver": { "rate": 50, "substeps": 2 }, "bodies": [body] }));
    let mut peak = 0.0_f64;
    watch(&mut world, 0.2, |world| peak = peak.max(first_tension(world).abs()));
    // The error is of the order of the share of its length that it closes in half a substep.
    assert_relative_eq!(peak, damping * speed, max_relative = 0.25);
}

#[test]
fn damped_springs_that_are_crushed_in_too_few_substeps_gain_no_energy() {
    for (name, substeps) in [("jelly", 1), ("tear", 2), ("tear", 4), ("tear", 6)] {
        let mut world = model(name);
        let mut solver = world.solver();
        solver.substeps = Some(substeps);
        world.set_solver(solver).unwrap();
        let Audit { gain, governed } = audit_energy(&mut world, 1.5, |_| {});
        assert!(gain + governed < 0.02, "{name} in {substeps}: {gain} gained, and {governed} taken");
    }
}

#[test]
fn a_spring_too_stiff_for_its_substeps_is_stable_and_says_so() {
    let mut world = hanging(json!({ "stiffness": 1e6 }), json!({ "substeps": 1 }));
    run(&mut world, 1.0);
    assert_relative_eq!(drop_of(&world), G / 1e6, max_relative = 0.01);
    assert!(matches!(world.warnings(), [warning] if warning.contains("too stiff")), "{:?}", world.warnings());
}

#[test]
fn a_hanging_mass_pulls_with_its_weight_even_when_asleep() {
    for link in [json!({}), json!({ "kind": "rope" }), json!({ "stiffness": 500, "damping": 20 })] {
        let mut world = hanging(link, json!({}));
        run(&mut world, 5.0);
        assert_eq!(world.stats().awake_islands, 0);
        assert_relative_eq!(first_tension(&world), G, max_relative = 0.01);
    }
}

#[test]
fn a_rope_only_pulls_and_a_strut_only_pushes() {
    for stiffness in [Value::Null, json!(1e4)] {
        // Slack until it has fallen 0.5 m.
        let mut rope =
            hanging(json!({ "kind": "rope", "length": 1.5, "stiffness": stiffness, "damping": 100 }), json!({}));
        run(&mut rope, 0.3);
        assert_abs_diff_eq!(drop_of(&rope), 0.5 * G * 0.09, epsilon = 1e-6);
        assert_eq!(first_tension(&rope), 0.0);
        watch(&mut rope, 3.0, |rope| assert!(first_tension(rope) >= -1e-4));
        assert_abs_diff_eq!(drop_of(&rope), 0.5, epsilon = 2e-3);

        let mut pulled = hanging(json!({ "kind": "strut", "stiffness": stiffness }), json!({}));
        run(&mut pulled, 1.0);
        assert_abs_diff_eq!(drop_of(&pulled), 0.5 * G, epsilon = 1e-4);
    }
    let mut pushed = world(&json!({ "bodies": [chain(1, [0.0, 1.0, 0.0], 1.0, 2.0, "strut")] }));
    run(&mut pushed, 0.5);
    assert_relative_eq!(first_tension(&pushed), -2.0 * G, max_relative = 0.01);
}

#[test]
fn a_light_rope_holds_a_heavy_load() {
    for kind in ["rod", "rope"] {
        let mut world = world(&json!({ "bodies": [chain(20, [0.0, -0.25, 0.0], 0.1, 100.1, kind)] }));
        watch(&mut world, 5.0, |world| assert!(lowest(world) >= -5.05));
        watch(&mut world, 2.0, |world| assert_relative_eq!(first_tension(world), 102.0 * G, max_relative = 0.01));
    }
}

#[test]
fn a_link_of_no_length_welds_two_bodies() {
    let weight = json!({ "name": "weight", "nodes": [{ "position": [1, 0, 0], "mass": 3 }] });
    let mut world = world(
        &json!({ "bodies": [chain(4, [0.25, 0.0, 0.0], 1.0, 1.0, "rod"), weight], "links": [{ "nodes": ["chain.4", "weight.0"] }] }),
    );
    let gain = energy_gain(&mut world, 2.0, |world| assert!(rms_strain(world, None) <= 0.01));
    assert!(gain < 0.02 && lowest(&world) < 0.0, "gain {gain}");
    assert!(matches!(world.warnings(), [only] if only.contains("no length")), "{:?}", world.warnings());
}

/// Solves K u = f for a plane truss with its first two nodes fixed. Returns each node's
/// displacement and each link's tension.
fn direct_stiffness(
    nodes: &[Vector3<f64>],
    links: &[[usize; 2]],
    stiffness: f64,
    weights: &[f64],
) -> (DVector<f64>, Vec<f64>) {
    let mut stretches = DMatrix::zeros(links.len(), 2 * nodes.len());
    for (row, &[a, b]) in links.iter().enumerate() {
        let direction = (nodes[b] - nodes[a]).normalize();
        for axis in 0..2 {
            (stretches[(row, 2 * a + axis)], stretches[(row, 2 * b + axis)]) = (-direction[axis], direction[axis]);
        }
    }
    let stretches = stretches.remove_columns(0, 4);
    let loads = DVector::from_iterator(stretches.ncols(), weights[2..].iter().flat_map(|&weight| [0.0, -weight]));
    let displacements = (stretches.transpose() * &stretches * stiffness).cholesky().unwrap().solve(&loads);
    let tensions = (&stretches * &displacements * stiffness).iter().copied().collect();
    (displacements, tensions)
}

#[test]
fn a_truss_agrees_with_the_direct_stiffness_method() {
    let points: Vec<Vector3<f64>> =
        (0..14).map(|index| Vector3::new((index / 2).into(), (index % 2).into(), 0.0)).collect();
    let braces = (2..14)
        .step_by(2)
        .flat_map(|low| [[low - 2, low], [low - 1, low + 1], [low, low + 1], [low - 1, low], [low - 2, low + 1]]);
    let links: Vec<[usize; 2]> = braces.collect();
    let masses: Vec<f64> = (0..14).map(|index| if index == 12 { 100.0 } else { 1.0 }).collect();
    let (displacements, tensions) =
        direct_stiffness(&points, &links, 1e7, &masses.iter().map(|mass| mass * G).collect::<Vec<_>>());

    for (damping, drag) in [(0.0, 10.0), (2e4, 0.0)] {
        let nodes: Vec<Value> = points
            .iter()
            .zip(&masses)
            .map(|(point, mass)| json!({ "position": point.as_slice(), "mass": mass }))
            .collect();
        let springs: Vec<Value> =
            links.iter().map(|ends| json!({ "nodes": ends, "stiffness": 1e7, "damping": damping })).collect();
        let mut world = world(
            &json!({ "bodies": [{ "name": "truss", "nodes": nodes, "links": springs, "pins": [0, 1], "drag": drag }] }),
        );
        run(&mut world, 8.0);
        assert_relative_eq!(node(&world, "truss.12").position().y, displacements[2 * 10 + 1], max_relative = 0.02);
        for (link, &tension) in world.links().zip(&tensions) {
            // Linear theory leaves out the links' turning, which shifts a few newtons among them.
            assert_relative_eq!(link.tension, tension, max_relative = 0.02, epsilon = 5.0);
        }
    }
}
