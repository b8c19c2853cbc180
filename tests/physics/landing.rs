//! A weight that lands on a pinned sheet of rigid threads. They have no elasticity, so nothing should throw it back.

use approx::assert_relative_eq;
use serde_json::{Value, json};
use sinew::nalgebra::Vector3;
use sinew::{Event, World};

use crate::common::sheets::Sheet;
use crate::common::*;

const RIM: [&str; 4] = ["left", "right", "back", "front"];
const CORNERS: [&str; 4] = ["back_left", "back_right", "front_left", "front_right"];

/// Of the ball, in m.
const RADIUS: f64 = 0.15;

/// One of `mass` kg, that is to fall by `drop` m onto a sheet at the origin.
fn ball(mass: f64, drop: f64) -> Value {
    json!({ "name": "ball", "nodes": [{ "position": [0.01, RADIUS + drop, 0.02], "radius": RADIUS, "mass": mass }] })
}

fn over_cloth(keys: Value, ball: Value) -> World {
    solved_by(json!({}), keys, ball)
}

fn solved_by(solver: Value, keys: Value, ball: Value) -> World {
    let sheet = with(json!({ "name": "sheet", "type": "cloth", "resolution": 12, "pins": RIM }), keys);
    world(&json!({ "solver": solver, "bodies": [sheet, ball] }))
}

fn over_mesh(ball: Value) -> World {
    let sheet = Sheet::irregular([12, 12], 1.0 / 12.0).mapped(|point| point - Vector3::new(0.5, 0.0, 0.5));
    let pins = sheet.select(|point| point.amax() > 0.499);
    sheet.world(json!({ "material": "cotton", "pins": pins }), json!({ "bodies": [ball] }))
}

struct Landing {
    /// How far the ball comes back up, as a share of its fall onto the level sheet.
    rebound: f64,
    /// As in an [`Audit`].
    governed: f64,
}

/// The rebound of a landing that the governor has next to no part in.
fn rebound(world: &mut World, seconds: f64) -> f64 {
    let Landing { rebound, governed } = land(world, seconds);
    assert!(governed < 0.005, "the governor took {governed} of the energy in play");
    rebound
}

/// Steps for this long.
fn land(world: &mut World, seconds: f64) -> Landing {
    let height = |world: &World| node(world, "ball.0").position().y - RADIUS;
    let (drop, mut has_landed, mut highest) = (height(world), false, f64::MIN);
    let Audit { gain, governed } = audit_energy(world, seconds, |world| {
        has_landed |= height(world) < 0.0;
        highest = if has_landed { highest.max(height(world)) } else { highest };
        assert!(world.stats().strain_rms <= world.solver().tolerance || !world.warnings().is_empty());
    });
    assert!(has_landed && gain < 0.01, "it gained {gain} of its energy");
    Landing { rebound: highest / drop, governed }
}

#[test]
fn a_ball_is_not_thrown_back_and_comes_to_rest_with_its_weight_on_the_pins() {
    for (mass, drop) in [(0.3, 1.0), (3.0, 0.5)] {
        let worlds = [
            over_cloth(json!({}), ball(mass, drop)),
            over_cloth(json!({ "material": "canvas", "pins": ["left", "right"] }), ball(mass, drop)),
            over_cloth(json!({ "pins": CORNERS }), ball(mass, drop)),
            over_mesh(ball(mass, drop)),
        ];
        for (case, mut world) in worlds.into_iter().enumerate() {
            let rebound = rebound(&mut world, 4.0);
            assert!(rebound < 0.35, "{mass} kg came back by {rebound} in case {case}");
            assert!(world.warnings().is_empty());

            let speed = mean_over(&mut world, 1.0, |world| node(world, "ball.0").velocity().y.abs());
            assert!(speed < 0.1, "{mass} kg still moves at {speed} m/s in case {case}");
            let sheet = body(&world, "sheet").id();
            let load = mean_over(&mut world, 1.0, |world| world.pin_reaction(sheet).unwrap().impulse.norm() * 60.0);
            let hanging: f64 = world.nodes().filter(|node| !node.is_pinned()).map(|node| node.mass()).sum();
            assert_relative_eq!(load, hanging * G, max_relative = 0.1);
        }
    }
}

/// Of a ball of `mass` kg that falls by `drop` m. An audit would count the threads' error as energy, so only the governor is watched.
fn rebound_from_stiff_threads(keys: Value, mass: f64, drop: f64) -> f64 {
    let mut world = over_cloth(keys, ball(mass, drop));
    let (mut governed, mut has_landed, mut highest) = (0.0, false, f64::MIN);
    watch(&mut world, 3.2 * (2.0 * drop / G).sqrt(), |world| {
        let height = node(world, "ball.0").position().y - RADIUS;
        governed += world.stats().governed_energy;
        has_landed |= height < 0.0;
        highest = if has_landed { highest.max(height) } else { highest };
    });
    assert!(has_landed && governed < 0.005 * mass * G * drop, "the governor took {governed} J");
    highest / drop
}

#[test]
fn threads_that_are_nearly_rigid_do_not_throw_a_ball_with_their_error() {
    for (keys, most) in
        [(json!({ "stretch": 1e6 }), 1.0), (json!({ "stretch": 1e8 }), 0.7), (json!({ "stiffness": 1e9 }), 0.5)]
    {
        let rebound = rebound_from_stiff_threads(keys.clone(), 1.0, 0.5);
        assert!(rebound < most, "it came back by {rebound} from {keys}");
    }
}

#[test]
fn a_ball_that_has_a_high_restitution_comes_back_further() {
    let [dead, lively] = [0.0, 0.95].map(|restitution| {
        let ball = with(ball(2.0, 0.5), json!({ "restitution": restitution }));
        land(&mut over_cloth(json!({}), ball), 1.5).rebound
    });
    assert!(lively > dead + 0.1, "{lively} against {dead}");
}

#[test]
fn a_ball_is_caught_at_any_rate_and_in_too_few_substeps() {
    for solver in [
        json!({ "rate": 30 }),
        json!({ "rate": 144 }),
        json!({ "rate": 600 }),
        json!({ "rate": 240, "tolerance": 0.03 }),
        json!({ "substeps": 15 }),
        json!({ "substeps": 60 }),
        json!({ "max_substeps": 40 }),
    ] {
        let mut world = solved_by(solver.clone(), json!({}), ball(2.0, 0.5));
        let rebound = rebound(&mut world, 2.0);
        assert!(rebound < 0.35, "it came back by {rebound} with {solver}");
        assert!(world.warnings().is_empty() || solver.get("rate").is_none());
    }
}

#[test]
fn a_ball_is_caught_by_a_hammock_from_any_height() {
    for drop in [0.3, 0.4, 0.5, 0.6, 0.8] {
        let mut world = over_cloth(json!({ "resolution": 14, "pins": CORNERS }), ball(2.0, drop));
        // The sheet drops too, and the governor takes some of what that gains before the ball arrives.
        let Landing { rebound, governed } = land(&mut world, 1.5);
        assert!(rebound < 0.35 && governed < 0.1, "it came back by {rebound} of {drop} m, and {governed} was governed");
    }
}

#[test]
fn a_weight_that_is_tied_on_is_not_snatched_back() {
    let sheet = json!({ "name": "sheet", "type": "cloth", "resolution": 13, "pins": RIM });
    let weight = json!({ "name": "weight", "nodes": [{ "position": [0, -0.2, 0], "mass": 2 }] });
    let rope = json!({ "nodes": ["sheet.84", "weight.0"], "kind": "rope", "length": 0.7 });
    let mut world = world(&json!({ "bodies": [sheet, weight], "links": [rope] }));
    assert!(energy_gain(&mut world, 0.45, |_| {}) < 0.01);
    let mut highest = f64::MIN;
    assert!(energy_gain(&mut world, 2.0, |world| highest = highest.max(node(world, "weight.0").position().y)) < 0.01);
    assert!(highest < -0.7 + 0.35 * 0.5, "it came back to {highest} m");
}

#[test]
fn a_sheet_that_drops_between_its_corners_does_not_shake_itself_up() {
    for pins in [&CORNERS[..], &CORNERS[..2]] {
        let mut world = world(&json!({ "bodies": [{ "type": "cloth", "pins": pins }] }));
        let mut most_substeps = 0;
        let Audit { gain, governed } =
            audit_energy(&mut world, 2.0, |world| most_substeps = most_substeps.max(world.stats().substeps));
        // Its load asks for about 50.
        assert!(gain < 0.05 && governed < 0.5 && most_substeps < 120, "{gain} and {governed} in {most_substeps}");
    }
}

#[test]
fn a_small_drop_is_not_given_back() {
    for mut world in [over_cloth(json!({ "resolution": 8 }), ball(0.5, 0.2)), over_mesh(ball(0.3, 0.2))] {
        let rebound = rebound(&mut world, 0.5);
        assert!(rebound < 0.35, "it came back by {rebound}");
    }
}

#[test]
fn a_small_drop_onto_nearly_rigid_threads_is_not_given_back() {
    let rebound = rebound_from_stiff_threads(json!({ "resolution": 8, "stretch": 1e8 }), 0.3, 0.1);
    assert!(rebound < 0.35, "it came back by {rebound}");
}

#[test]
fn a_sheet_that_is_strong_enough_stops_a_ball_and_one_that_is_not_tears() {
    let mut strong = over_cloth(json!({ "tear": 1e5 }), ball(1.0, 0.5));
    let rebound = rebound(&mut strong, 2.0);
    assert!(rebound < 0.35 && strong.nodes().count() == 12 * 12 + 1, "it came back by {rebound}");

    let (mut weak, mut has_torn) = (over_cloth(json!({ "tear": 50 }), ball(10.0, 0.5)), false);
    watch(&mut weak, 1.0, |world| has_torn |= world.events().iter().any(|event| matches!(event, Event::Tore { .. })));
    assert!(has_torn && node(&weak, "ball.0").position().y < -0.5);
}

#[test]
fn a_sheet_recovers_once_the_weight_is_gone() {
    let mut world = over_cloth(json!({}), ball(3.0, 0.5));
    let mut bare = world.clone();
    run(&mut world, 1.0);
    for world in [&mut world, &mut bare] {
        world.remove_body(body(world, "ball").id()).unwrap();
        run(world, 3.0);
    }
    let [strain, usual] = [&mut world, &mut bare].map(|world| mean_over(world, 0.5, |world| world.stats().strain_rms));
    assert!(strain < 1.5 * usual, "{strain} for {usual}");
}

#[test]
fn a_landing_goes_on_to_the_same_bits_from_any_frame() {
    let worlds = [json!({}), json!({ "tear": 400 })].map(|keys| over_cloth(keys, ball(1.0, 0.1)));
    for mut world in worlds.into_iter().chain([over_mesh(ball(1.0, 0.1))]) {
        for frame in 0..40 {
            let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
            resumed.limit_vector_width([1, 4, 8][frame % 3]);
            [&mut world, &mut resumed].into_iter().for_each(|world| world.step().unwrap());
            assert_eq!(resumed.state_hash(), world.state_hash(), "frame {frame}");
        }
    }
}
