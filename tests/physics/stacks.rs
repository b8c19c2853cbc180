//! Light layers between something heavy and the ground: each bears all the weight, and has the friction of that. All at default settings.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::{Thing, World};

use crate::common::*;

/// A level one. Two things that state none have a friction of 0.5.
fn on_a_floor(friction: f64, bodies: &[Value]) -> World {
    on_a_slope(0.0, friction, bodies)
}

/// It falls toward +X.
fn on_a_slope(degrees: f64, friction: f64, bodies: &[Value]) -> World {
    let gravity = [G * degrees.to_radians().sin(), -G * degrees.to_radians().cos(), 0.0];
    world(&json!({ "gravity": gravity, "colliders": [{ "type": "plane", "friction": friction }], "bodies": bodies }))
}

/// It lies on so many others.
fn rug(layer: u32) -> Value {
    let (height, turn) = (0.005 + 0.01 * f64::from(layer), 25 * layer);
    json!({ "type": "cloth", "material": "cotton", "size": 0.6, "resolution": 13, "position": [0, height, 0], "rotation": [0, turn, 0] })
}

/// It lies on so many rugs.
fn weight(mass: f64, layers: u32) -> Value {
    json!({ "name": "weight", "type": "box", "size": [0.2, 0.06, 0.2], "mass": mass, "position": [0, 0.03 + 0.01 * f64::from(layers), 0] })
}

/// Of 5 kg.
fn weight_on_rugs(layers: u32) -> Vec<Value> {
    (0..layers).map(rug).chain([weight(5.0, layers)]).collect()
}

/// Its pins move along X at this speed, in m/s.
fn pulled_rug(speed: f64) -> Value {
    let motion = json!({ "keyframes": [{ "time": 1, "offset": [speed, 0, 0] }], "repeat": true });
    with(rug(0), json!({ "name": "pulled", "pins": ["right"], "motion": motion }))
}

/// Along X, in N.
fn pull_on(world: &World, body_name: &str) -> f64 {
    -world.pin_reaction(body(world, body_name).id()).unwrap().impulse.x * world.solver().rate
}

#[test]
fn the_ground_bears_a_weight_through_three_sheets() {
    let sheet = |index: u32| json!({ "type": "cloth", "resolution": 9 + index, "position": [0, 0.005 + 0.01 * f64::from(index), 0] });
    let mut bodies: Vec<Value> = (0..3).map(sheet).collect();
    bodies.push(json!({ "name": "crate", "type": "box", "size": 0.4, "mass": 50, "position": [0, 0.23, 0] }));
    let mut world = on_a_floor(0.5, &bodies);
    run(&mut world, 1.0);
    assert_abs_diff_eq!(motion_of(&world, "crate").0.y, 0.23, epsilon = 1e-3);
    let on_the_floor = world.contacts().filter(|contact| matches!(contact.other, Thing::Collider(_)));
    assert_relative_eq!(
        on_the_floor.map(|contact| contact.force.y).sum::<f64>(),
        mass(&world) * G,
        max_relative = 0.01
    );
}

#[test]
fn a_crate_skids_on_a_loose_sheet_as_far_as_coulomb_says() {
    let sheet = json!({ "type": "cloth", "size": [2, 1], "resolution": [20, 10], "position": [0.4, 0.005, 0] });
    let cube = json!({ "name": "crate", "type": "box", "size": [0.4, 0.1, 0.4], "mass": 10, "position": [0, 0.06, 0], "velocity": [2, 0, 0] });
    let mut world = on_a_floor(0.5, &[sheet, cube]);
    run(&mut world, 1.0);
    assert_relative_eq!(motion_of(&world, "crate").0.x, 2.0 * 2.0 / (2.0 * 0.5 * G), max_relative = 0.03);
}

#[test]
fn a_sheet_that_is_pulled_carries_another_with_a_weight_on_it() {
    for mass in [8, 20] {
        let pull =
            json!({ "keyframes": [{ "time": 0.5, "offset": [0, 0, 0] }, { "time": 2.5, "offset": [1.2, 0, 0] }] });
        let cotton = json!({ "type": "cloth", "material": "cotton" });
        let mut world = on_a_floor(
            0.5,
            &[
                with(
                    cotton.clone(),
                    json!({ "size": 0.8, "resolution": 21, "position": [0, 0.005, 0], "pins": ["right"], "motion": pull }),
                ),
                with(
                    cotton,
                    json!({ "size": 0.3, "resolution": 10, "position": [0, 0.015, 0], "rotation": [0, 20, 0] }),
                ),
                json!({ "name": "weight", "type": "box", "size": [0.15, 0.05, 0.15], "mass": mass, "position": [0, 0.046, 0] }),
            ],
        );
        run(&mut world, 0.8);
        // It slips by v² / 2μg while it gets up to speed.
        watch(&mut world, 0.7, |world| {
            let slip = 0.6 * (world.time() - 0.5) - motion_of(world, "weight").0.x;
            assert_abs_diff_eq!(slip, 0.6 * 0.6 / G, epsilon = 2e-3);
        });
    }
}

#[test]
fn a_weight_takes_its_rugs_along_on_ice_and_keeps_the_momentum() {
    for layers in [1, 2] {
        let mut bodies: Vec<Value> = (0..layers).map(rug).collect();
        bodies.push(with(weight(5.0, layers), json!({ "velocity": [1, 0, 0] })));
        let mut world = on_a_floor(0.0, &bodies);
        run(&mut world, 0.7);
        assert_relative_eq!(momentum(&world).x, 5.0, max_relative = 0.005);
        let under = world.bodies().next().unwrap().center_of_mass();
        assert_abs_diff_eq!(under.x, motion_of(&world, "weight").0.x, epsilon = 0.05);
    }
}

#[test]
fn a_stack_slides_down_a_slope_on_its_most_slippery_layer() {
    // With the 0.5 of what it touches, a friction of 0.02 makes 0.1.
    let (degrees, slippery) = (15.0_f64, json!({ "friction": 0.02 }));
    let expected = G * (degrees.to_radians().sin() - 0.1 * degrees.to_radians().cos()) * 0.4;
    let on_the_floor = on_a_slope(degrees, 0.02, &weight_on_rugs(2));
    let on_top = on_a_slope(degrees, 0.5, &[rug(0), rug(1), with(weight(5.0, 2), slippery)]);
    for (mut world, rugs_go_too) in [(on_the_floor, true), (on_top, false)] {
        run(&mut world, 0.4);
        assert_relative_eq!(motion_of(&world, "weight").1.x, expected, max_relative = 0.02);
        for rug in world.bodies().take(2) {
            assert_abs_diff_eq!(rug.velocity().x, if rugs_go_too { expected } else { 0.0 }, epsilon = 0.02 * expected);
        }
    }
}

#[test]
fn a_stack_stays_on_a_slope_that_its_least_friction_can_hold() {
    // A friction of 0.18 makes 0.3, which holds to 16.7°.
    for (mass, layers) in [(5.0, 1), (0.5, 2), (50.0, 3)] {
        let bodies: Vec<Value> = (0..layers).map(rug).chain([weight(mass, layers)]).collect();
        let mut world = on_a_slope(15.0, 0.18, &bodies);
        run(&mut world, 0.8);
        assert_abs_diff_eq!(motion_of(&world, "weight").0.x, 0.0, epsilon = 1e-4);
    }
}

#[test]
fn it_takes_the_friction_of_a_weight_to_drag_the_rug_under_it() {
    for layers in [1, 2] {
        let mut bodies = weight_on_rugs(layers);
        bodies[0] = pulled_rug(0.2);
        let mut world = on_a_floor(0.5, &bodies);
        run(&mut world, 0.4);
        let pull = mean_over(&mut world, 0.4, |world| pull_on(world, "pulled"));
        assert_relative_eq!(pull, 0.5 * mass(&world) * G, max_relative = 0.03);
    }
}

#[test]
fn a_rug_that_is_snatched_from_under_a_weight_has_friction_on_both_sides() {
    let mut world = on_a_floor(0.5, &[pulled_rug(1.5), weight(5.0, 1)]);
    run(&mut world, 0.05);
    let pull = mean_over(&mut world, 0.05, |world| pull_on(world, "pulled"));
    assert_relative_eq!(pull, 0.5 * (mass(&world) + 5.0) * G, max_relative = 0.05);
    assert_relative_eq!(motion_of(&world, "weight").1.x, 0.5 * G * 0.1, max_relative = 0.05);
}

#[test]
fn a_pinned_rug_holds_a_weight_on_an_icy_slope_by_its_threads() {
    let held = with(rug(0), json!({ "name": "held", "pins": ["left"] }));
    let mut world = on_a_slope(15.0, 0.0, &[held, weight(5.0, 1)]);
    run(&mut world, 0.7);
    let pull = mean_over(&mut world, 0.5, |world| -pull_on(world, "held"));
    assert_relative_eq!(pull, mass(&world) * G * 15_f64.to_radians().sin(), max_relative = 0.03);
    // No thread is stretched by more than a few times the tolerance.
    assert_abs_diff_eq!(motion_of(&world, "weight").0.x, 0.0, epsilon = 0.01);
}

#[test]
fn a_paperweight_holds_a_cloth_that_falls_over_the_edge_of_a_table() {
    let solid = json!({ "type": "box", "size": [2, 1, 2], "center": [-1.1, -0.5, 0] });
    let corners = [[-2.0, 0.0, -1.0], [-0.1, 0.0, -1.0], [-0.1, 0.0, 1.0], [-2.0, 0.0, 1.0]];
    let mesh = json!({ "type": "mesh", "vertices": corners, "faces": [[0, 2, 1], [0, 3, 2]] });
    for table in [solid, mesh] {
        let paperweight = with(weight(1.0, 1), json!({ "size": [0.1, 0.06, 0.1], "position": [-0.22, 0.04, 0] }));
        let mut world = world(&json!({ "colliders": [table], "bodies": [rug(0), paperweight] }));
        let mut drop = 0.0_f64;
        watch(&mut world, 1.2, |world| drop = drop.max(-lowest(world)));
        assert!(drop > 0.3, "{drop}");
        assert_abs_diff_eq!(motion_of(&world, "weight").0.x, -0.22, epsilon = 1e-3);
    }
}

#[test]
fn a_crate_on_a_runner_stops_a_weight_that_falls_from_its_end() {
    let table = json!({ "type": "box", "size": [2, 1, 2], "center": [-0.7, -0.5, 0] });
    let runner = with(rug(0), json!({ "name": "runner", "size": [1.2, 0.4], "resolution": [25, 9] }));
    let cube = with(weight(10.0, 1), json!({ "position": [-0.3, 0.04, 0] }));
    let falling = json!({ "name": "falling", "nodes": [{ "position": [0.68, 0.005, 0], "radius": 0.03, "mass": 2 }] });
    let ties = ["runner.front_right", "runner.back_right"].map(|corner| json!({ "nodes": ["falling.0", corner] }));
    let mut world = world(&json!({ "colliders": [table], "bodies": [runner, cube, falling], "links": ties }));
    run(&mut world, 0.7);
    // It hangs 0.6 m down if nothing slips. The jerk is of under 12 J, which friction on both sides takes within 12 cm.
    assert!(motion_of(&world, "falling").0.y > -0.72);
    assert_abs_diff_eq!(motion_of(&world, "weight").0.x, -0.3, epsilon = 0.05);
}

#[test]
fn a_weight_keeps_its_place_on_a_rug_on_a_turntable() {
    let turning = json!({ "keyframes": [{ "time": 1, "rotation": [0, 120, 0] }], "repeat": true });
    let table = json!({ "type": "box", "size": [3, 0.2, 3], "center": [0, -0.1, 0], "motion": turning });
    let ball = json!({ "name": "weight", "nodes": [{ "position": [0.18, 0.06, 0.02], "radius": 0.05, "mass": 6 }] });
    let cube = with(weight(6.0, 1), json!({ "position": [0.13, 0.04, 0] }));
    // On its one point of contact, the ball creeps by a fraction of a cell in a turn.
    for (weight, most_creep) in [(cube, 5e-4), (ball, 0.01)] {
        let mut world = world(&json!({ "colliders": [table], "bodies": [rug(0), weight] }));
        run(&mut world, 0.5);
        let start = motion_of(&world, "weight").0;
        run(&mut world, 3.0);
        assert_abs_diff_eq!(motion_of(&world, "weight").0, start, epsilon = most_creep);
    }
}

#[test]
fn a_weight_skids_over_the_pins_of_a_rug_that_lies_on_another() {
    let tacked = with(rug(1), json!({ "size": 1, "pins": (0..169).step_by(2).collect::<Vec<_>>() }));
    let skidding = with(weight(5.0, 2), json!({ "velocity": [1.5, 0, 0], "position": [-0.1, 0.05, 0] }));
    let mut world = on_a_floor(0.5, &[with(rug(0), json!({ "size": 1 })), tacked, skidding]);
    run(&mut world, 0.5);
    assert_relative_eq!(motion_of(&world, "weight").0.x + 0.1, 1.5 * 1.5 / G, max_relative = 0.03);
}

#[test]
fn a_dragged_rug_goes_on_to_the_same_bits_from_any_frame() {
    let mut world = on_a_floor(0.5, &[pulled_rug(0.3), weight(5.0, 1)]);
    for frame in 0..30 {
        let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
        resumed.limit_vector_width([1, 4, 8][frame % 3]);
        [&mut world, &mut resumed].into_iter().for_each(|world| world.step().unwrap());
        assert_eq!(resumed.state_hash(), world.state_hash(), "frame {frame}");
    }
}

/// A rigid box that is 0.2 m high, and then these bodies on top of it.
fn on_a_table(mass: f64, bodies: &[Value]) -> Vec<Value> {
    let table =
        json!({ "name": "table", "type": "box", "size": [1.6, 0.2, 1.2], "mass": mass, "position": [0, 0.1, 0] });
    let raised = bodies.iter().cloned().map(|mut body| {
        body["position"][1] = json!(body["position"][1].as_f64().unwrap() + 0.2);
        body
    });
    raised.chain([table]).collect()
}

#[test]
fn a_weight_holds_on_rugs_on_a_body_that_is_lighter_or_heavier_than_it() {
    for (mass, table_mass, layers) in [(8.0, 20.0, 1), (0.5, 200.0, 2), (30.0, 10.0, 1)] {
        let bodies: Vec<Value> = (0..layers).map(rug).chain([weight(mass, layers)]).collect();
        let mut world = on_a_slope(15.0, 0.5, &on_a_table(table_mass, &bodies));
        watch(&mut world, 0.8, |world| assert!(world.stats().substeps < 100, "{:?}", world.stats()));
        let height = 0.23 + 0.01 * f64::from(layers);
        assert_abs_diff_eq!(motion_of(&world, "weight").0, [0.0, height, 0.0].into(), epsilon = 1e-3);
    }
}

#[test]
fn a_weight_that_skids_on_a_rug_draws_the_table_under_it_along_the_ice() {
    let skidding = with(weight(5.0, 1), json!({ "velocity": [1, 0, 0] }));
    let mut world = on_a_floor(0.0, &on_a_table(15.0, &[rug(0), skidding]));
    run(&mut world, 0.1);
    let friction = 0.5 * 5.0 * G;
    assert_relative_eq!(motion_of(&world, "table").1.x, friction / 15.0 * 0.1, max_relative = 0.03);

    run(&mut world, 0.4);
    assert_relative_eq!(momentum(&world).x, 5.0, max_relative = 0.005);
    for body in world.bodies() {
        assert_relative_eq!(body.velocity().x, 5.0 / mass(&world), max_relative = 0.01);
    }
}

#[test]
fn it_takes_the_friction_of_a_weight_to_drag_the_rug_under_it_over_a_body() {
    let mut world = on_a_floor(0.5, &on_a_table(30.0, &[pulled_rug(0.2), weight(5.0, 1)]));
    run(&mut world, 0.4);
    let pull = mean_over(&mut world, 0.4, |world| pull_on(world, "pulled"));
    assert_relative_eq!(pull, 0.5 * (mass(&world) - 30.0) * G, max_relative = 0.03);
}

#[test]
fn two_bodies_that_meet_with_a_sheet_between_them_keep_their_momentum_and_gain_no_energy() {
    let cube = |mass: f64, x: f64, speed: f64| json!({ "type": "box", "size": 0.3, "mass": mass, "position": [x, 0, 0], "velocity": [speed, 0, 0] });
    for [left, right] in [[2.0, 40.0], [40.0, 2.0]] {
        let sheet = with(rug(0), json!({ "position": [0, 0, 0], "rotation": [0, 0, 90] }));
        let bodies = [cube(left, -0.3, 2.0), sheet, cube(right, 0.25, -1.0)];
        let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": bodies }));
        run(&mut world, 0.4);
        assert_relative_eq!(momentum(&world).x, 2.0 * left - right, max_relative = 0.005);
        let [first, between, last] = [0, 1, 2].map(|index| world.bodies().nth(index).unwrap());
        assert!(first.center_of_mass().x < between.center_of_mass().x);
        assert!(between.center_of_mass().x < last.center_of_mass().x);
        // They met at 3 m/s, and state no restitution.
        let parting = last.velocity().x - first.velocity().x;
        assert!((-0.01..0.6).contains(&parting), "{parting}");
    }
}

#[test]
fn a_light_weight_holds_on_a_cloth_that_hangs_over_the_edges_of_a_heavy_table() {
    let table = json!({ "type": "box", "size": 0.4, "mass": 50, "position": [0, 0.2, 0] });
    let cloth = with(rug(0), json!({ "size": 0.7, "resolution": 18, "position": [0, 0.405, 0] }));
    let weight = with(weight(3.0, 1), json!({ "position": [0, 0.44, 0] }));
    let mut world = on_a_slope(10.0, 0.5, &[table, cloth, weight]);
    run(&mut world, 2.0);
    assert_abs_diff_eq!(motion_of(&world, "weight").0, [0.0, 0.44, 0.0].into(), epsilon = 2e-3);
}

#[test]
fn a_bead_that_slides_in_under_a_heavy_ball_hardly_lifts_it() {
    let ball = json!({ "position": [0, 0.2, 0], "radius": 0.2, "mass": 10 });
    let bead = json!({ "position": [-0.5, 0.02, 0], "radius": 0.02, "mass": 0.01, "velocity": [2, 0, 0] });
    let bodies = [json!({ "name": "ball", "nodes": [ball], "friction": 0 }), json!({ "nodes": [bead], "friction": 0 })];
    let mut world = on_a_floor(0.0, &bodies);
    // All the bead's energy would lift it by 0.2 mm.
    watch(&mut world, 1.0, |world| assert_abs_diff_eq!(motion_of(world, "ball").0.y, 0.2, epsilon = 1e-3));
}
