//! A finely divided box of rigid links stands, slides and tips as one rigid body does.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::Vector3;

use crate::common::*;

/// Gravity leans toward +X by this angle, and the box stands on level ground.
fn leaning(degrees: f64, friction: f64, height: f64, keys: Value) -> World {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let block =
        json!({ "type": "box", "size": [0.5, height, 0.5], "position": [0, 0.5 * height, 0], "friction": friction });
    let ground = json!({ "type": "plane", "friction": friction });
    world(&json!({ "gravity": [G * sin, -G * cos, 0], "colliders": [ground], "bodies": [with(block, keys)] }))
}

#[test]
fn it_stays_where_it_is_set_down_at_nine_tenths_of_frictions_limit() {
    // The finer ones lean by as much as the tolerance allows.
    let by_default = [(3, 0, 0.01), (5, 30, 0.01), (6, 0, 0.01)];
    let strictly = [(3, 0, 5e-4), (6, 0, 5e-4), (7, 30, 5e-4), (10, 0, 5e-4)];
    for (resolution, turn, tolerance) in by_default.into_iter().chain(strictly) {
        let mut world = leaning(24.0, 0.5, 0.5, json!({ "resolution": resolution, "rotation": [0, turn, 0] }));
        let mut solver = world.solver();
        solver.tolerance = tolerance;
        world.set_solver(solver).unwrap();
        let start = centre_of_mass(&world);
        run(&mut world, 2.0);
        assert_abs_diff_eq!(centre_of_mass(&world), start, epsilon = 1e-3);
    }
}

#[test]
fn past_that_limit_it_slides_as_coulomb_says_and_the_ground_feels_it() {
    let (sin, cos) = 30.0_f64.to_radians().sin_cos();
    for resolution in [2, 6, 10] {
        let mut world = leaning(30.0, 0.4, 0.5, json!({ "resolution": resolution }));
        run(&mut world, 1.0);
        assert_relative_eq!(momentum(&world).x / mass(&world), G * (sin - 0.4 * cos), max_relative = 0.002);
        let force: Vector3<f64> = world.contacts().map(|contact| contact.force).sum();
        let weight = mass(&world) * G * cos;
        assert_relative_eq!(force.abs(), Vector3::new(0.4 * weight, weight, 0.0), epsilon = 0.01 * weight);
    }
}

#[test]
fn it_tips_only_once_its_centre_is_past_its_edge() {
    // That is at 26.6°.
    for (degrees, resolution, tips) in [(24.0, 6, false), (24.0, 8, false), (24.0, 10, false), (28.0, 6, true)] {
        let mut world = leaning(degrees, 2.0, 1.0, json!({ "resolution": resolution }));
        for seconds in [2.0, 6.0] {
            run(&mut world, seconds);
            assert_eq!(centre_of_mass(&world).y < 0.4, tips, "at {degrees}°, of resolution {resolution}");
        }
    }
}

#[test]
fn it_spins_on_ice_without_slowing() {
    let mut world = leaning(0.0, 0.0, 0.5, json!({ "resolution": 5 }));
    spin(&mut world, 10.0);
    let start = angular_momentum(&world);
    run(&mut world, 3.0);
    assert_relative_eq!(angular_momentum(&world), start, epsilon = 0.002 * start.y);
}

#[test]
fn a_slender_post_stands_until_it_should_tip() {
    // That is at 5.7°.
    for (degrees, resolution, tips) in [(0.0, 6, false), (5.0, 6, false), (5.0, 9, false), (6.2, 6, true)] {
        let mut world = leaning(degrees, 0.5, 5.0, json!({ "resolution": resolution }));
        let start = centre_of_mass(&world);
        run(&mut world, 10.0);
        let moved = (centre_of_mass(&world) - start).norm();
        assert!(if tips { moved > 2.0 } else { moved < 0.02 }, "moved {moved} m at {degrees}°");
        assert_eq!(world.stats().awake_islands, 0, "at {degrees}°");
    }
}
