//! Air, water and enclosed gas.

use std::f64::consts::PI;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::json;
use sinew::nalgebra::Vector3;
use sinew::{Node, World};

use crate::common::*;

#[test]
fn a_node_thrown_in_wind_follows_the_closed_form() {
    let (wind, thrown, drag) = (Vector3::new(4.0, 0.0, -2.0), Vector3::new(-3.0, 8.0, 1.0), 0.7);
    let node =
        json!({ "name": "b", "nodes": [{ "mass": 1, "radius": 0 }], "velocity": thrown.as_slice(), "drag": drag });
    let mut world = world(&json!({ "air": { "wind": wind.as_slice() }, "bodies": [node] }));
    let terminal = wind - Vector3::y() * G / drag;
    watch(&mut world, 3.0, |world| {
        let expected = terminal * world.time() + (thrown - terminal) * (1.0 - (-drag * world.time()).exp()) / drag;
        assert_abs_diff_eq!(centre_of_mass(world).coords, expected, epsilon = 1e-3);
    });
}

#[test]
fn a_flag_flies_at_the_same_angle_at_any_rate() {
    let angles = [30, 60, 240].map(|rate| {
        let flag = json!({ "type": "cloth", "resolution": 12, "mass_per_area": 0.2, "rotation": [0, 0, -90], "pins": ["left"] });
        let mut world = world(&json!({ "solver": { "rate": rate }, "air": { "wind": [5, 0, 0] }, "bodies": [flag] }));
        run(&mut world, 3.0);
        let mut mean = 0.0;
        watch(&mut world, 5.0, |world| {
            let centre = centre_of_mass(world);
            mean += centre.x.atan2(0.5 - centre.y).to_degrees() / f64::from(5 * rate);
        });
        mean
    });
    assert!((45.0..85.0).contains(&angles[0]), "{angles:?}");
    assert!(angles.iter().all(|a| angles.iter().all(|b| (a - b).abs() < 2.0)), "{angles:?}");
}

#[test]
fn gusts_have_their_stated_strength_and_follow_their_seed() {
    let speeds = |seed: u64| {
        let mote = json!({ "nodes": [{ "mass": 1, "radius": 0 }], "drag": 50 });
        let air = json!({ "wind": [5, 0, 0], "gusts": 1, "gust_period": 0.5, "seed": seed });
        let (mut world, mut speeds) =
            (world(&json!({ "gravity": [0, 0, 0], "air": air, "bodies": [mote] })), Vec::new());
        watch(&mut world, 60.0, |world| speeds.push(top_speed(world)));
        speeds.split_off(60)
    };
    let first = speeds(1);
    let variance = first.iter().map(|speed| (speed - 5.0).powi(2)).sum::<f64>() / first.len() as f64;
    assert_relative_eq!(variance.sqrt(), 1.0, max_relative = 0.2);
    assert!(first == speeds(1) && first != speeds(2));
}

#[test]
fn an_inflated_sphere_has_one_volume_at_any_step_and_stays_put() {
    let volumes = [100, 1000, 10_000].map(|rate| {
        let ball = json!({ "type": "ball", "resolution": 4, "stretch": 5000, "pressure": 1000, "drag": 40 });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "solver": { "rate": rate }, "bodies": [ball] }));
        let start = volume(&world);
        run(&mut world, 0.5);
        // The work of the gas balances that of the links: 3pV is the sum of tension times length.
        let links = world.links().map(|link| link.stiffness.unwrap() * (link.length - link.rest_length) * link.length);
        let pressure = 1000.0 * start / volume(&world);
        assert_relative_eq!(links.sum::<f64>() / (3.0 * volume(&world)), pressure, max_relative = 0.05);
        assert!(centre_of_mass(&world).coords.norm() < 1e-4 && momentum(&world).norm() < 1e-4);
        volume(&world)
    });
    volumes.iter().for_each(|&volume| assert_relative_eq!(volume, volumes[2], max_relative = 0.01));
}

#[test]
fn a_block_floats_as_deep_as_its_density_says() {
    for density in [250.0, 500.0, 800.0] {
        let block =
            json!({ "type": "box", "size": [1, 0.3, 1], "density": density, "position": [0, 0.3, 0], "drag": 1 });
        let mut world = world(&json!({ "water": { "level": 0 }, "bodies": [block] }));
        run(&mut world, 10.0);
        assert_abs_diff_eq!(0.5 - centre_of_mass(&world).y / 0.3, density / 1000.0, epsilon = 0.015);
    }
}

#[test]
fn a_ball_displaces_its_true_volume_at_any_resolution() {
    for resolution in [3, 7] {
        let ball = json!({ "type": "ball", "density": 900, "resolution": resolution, "position": [0, -3, 0] });
        let mut world = world(&json!({ "water": {}, "bodies": [ball] }));
        run(&mut world, 0.1);
        assert_relative_eq!(momentum(&world).y / mass(&world), 0.1 * G / 9.0, max_relative = 0.1);
    }
}

/// How far each node is from the centre of mass, in m.
fn radii(world: &World) -> Vec<f64> {
    let centre = centre_of_mass(world);
    world.nodes().map(|node| (node.position() - centre).norm()).collect()
}

#[test]
fn a_rigid_box_that_weighs_as_much_as_water_stays_still_at_any_depth() {
    for (resolution, depth) in [(4, 10), (6, 3), (2, 1000)] {
        let block = json!({ "type": "box", "size": 0.5, "resolution": resolution, "density": 1000, "position": [0, -depth, 0] });
        let mut world = world(&json!({ "water": {}, "solver": { "sleep": false }, "bodies": [block] }));
        run(&mut world, 5.0);
        assert!(top_speed(&world) < 1e-3, "{} m/s at {depth} m", top_speed(&world));
    }
}

#[test]
fn a_rigid_box_stays_still_in_deep_water_once_a_link_is_cut() {
    let block = json!({ "type": "box", "size": 0.5, "resolution": 4, "density": 1000, "position": [0, -30, 0] });
    let mut world = world(&json!({ "water": {}, "solver": { "sleep": false }, "bodies": [block] }));
    // One on its surface would hole it.
    let centre = centre_of_mass(&world);
    let is_inside = |node: Node| (node.position() - centre).norm() < 0.2;
    let link = world.links().find(|link| link.ends.into_iter().all(is_inside)).unwrap().id;
    world.cut(&[link]).unwrap();
    run(&mut world, 5.0);
    assert!(top_speed(&world) < 1e-3, "{} m/s", top_speed(&world));
}

#[test]
fn a_balloon_shrinks_with_depth_by_boyles_law_and_rises() {
    let pressure = 5000.0;
    let balloon = json!({ "type": "ball", "radius": 0.1, "material": "rubber", "pressure": pressure, "drag": 20, "position": [0, -10, 0] });
    let mut world = world(&json!({ "water": {}, "bodies": [balloon] }));
    let start = volume(&world);
    run(&mut world, 0.3);
    // Its skin is slack, so only the water holds the gas in.
    let around = 101_325.0 - 1000.0 * G * centre_of_mass(&world).y;
    assert_relative_eq!(volume(&world) / start, (101_325.0 + pressure) / around, max_relative = 0.1);
    assert!(momentum(&world).y > 0.0);
}

#[test]
fn water_does_not_dimple_a_jelly_that_keeps_its_volume() {
    for depth in [1.0, 30.0] {
        let jelly =
            json!({ "type": "box", "size": 0.3, "density": 950, "youngs_modulus": 1e4, "position": [0, -depth, 0] });
        let mut world = world(&json!({ "water": {}, "bodies": [jelly] }));
        let at_rest = radii(&world);
        run(&mut world, 1.0);
        let dent = radii(&world).iter().zip(at_rest).map(|(now, before)| (now - before).abs()).fold(0.0, f64::max);
        assert!(dent < 3e-3, "{dent} m at {depth} m");
        assert!(centre_of_mass(&world).y > 0.15 - depth);
    }
}

#[test]
fn water_compresses_a_foam_evenly_by_its_bulk_modulus() {
    let (youngs_modulus, poissons_ratio, depth) = (1e6, 0.3, 2.0);
    let foam = json!({ "type": "box", "size": 0.1, "density": 976, "youngs_modulus": youngs_modulus, "poissons_ratio": poissons_ratio, "position": [0, -depth, 0] });
    let mut world = world(&json!({ "water": {}, "bodies": [foam] }));
    let at_rest = radii(&world);
    run(&mut world, 1.0);
    let strain = 1000.0 * G * depth * (1.0 - 2.0 * poissons_ratio) / youngs_modulus;
    for (now, before) in radii(&world).into_iter().zip(at_rest) {
        assert_relative_eq!(1.0 - now / before, strain, max_relative = 0.1);
    }
}

#[test]
fn a_level_rope_falls_straight_at_its_terminal_speed_at_any_resolution() {
    let (radius, mass) = (0.01, 0.377);
    let media =
        [(json!({ "air": {} }), 1.225, 0.0), (json!({ "water": { "level": 10 } }), 1000.0, PI * radius * radius)];
    for (medium, density, displaced) in media {
        for resolution in [5, 20, 200] {
            let rope = json!({ "type": "rope", "resolution": resolution, "mass": mass });
            let mut world = world(&with(medium.clone(), json!({ "bodies": [rope] })));
            run(&mut world, 5.0);
            let terminal = ((mass - density * displaced) * G / (density * 1.2 * radius)).sqrt();
            assert_relative_eq!(-momentum(&world).y / mass, terminal, max_relative = 0.02);
            assert_abs_diff_eq!(lowest(&world), centre_of_mass(&world).y, epsilon = 0.01);
        }
    }
}

#[test]
fn a_rope_in_wind_streams_at_its_critical_angle() {
    let (radius, mass) = (0.01, 0.05);
    // In a wind that would lift it further, it flutters.
    for degrees in [45.0_f64, 60.0, 75.0] {
        // Across the straight rope, its weight balances cross-flow drag and friction.
        let (sine, cosine) = degrees.to_radians().sin_cos();
        let coefficient = (1.2 - 0.02 * PI) * sine * sine + 0.02 * PI * sine;
        let wind = (mass * G * cosine / (1.225 * radius * coefficient)).sqrt();
        let rope = json!({ "type": "rope", "mass": mass, "pins": [0], "rotation": [0, 0, -degrees] });
        let mut world = world(&json!({ "air": { "wind": [wind, 0, 0] }, "bodies": [rope] }));
        run(&mut world, 3.0);
        assert_relative_eq!(-lowest(&world), sine, max_relative = 0.02);
    }
}

#[test]
fn a_rope_that_sinks_end_on_is_held_by_friction_along_it() {
    let (radius, mass) = (0.01, 0.377);
    let rope = json!({ "type": "rope", "mass": mass, "rotation": [0, 0, -90], "bending": 0.01 });
    let mut world = world(&json!({ "water": { "level": 10 }, "bodies": [rope] }));
    run(&mut world, 2.0);
    let terminal = ((mass - 1000.0 * PI * radius * radius) * G / (1000.0 * 0.02 * PI * radius)).sqrt();
    assert_relative_eq!(-momentum(&world).y / mass, terminal, max_relative = 0.02);
}

#[test]
fn a_sheet_glides_as_far_through_water_at_any_resolution() {
    let glides = [8, 40].map(|resolution| {
        let sheet = json!({ "type": "cloth", "size": 0.5, "resolution": resolution, "velocity": [0.2, 0, 0] });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "water": { "level": 10 }, "bodies": [sheet] }));
        run(&mut world, 0.5);
        // Under a drag of k v², what is thrown at v goes ln(1 + k v t / m) m / k.
        let per_metre = 0.5 * 1000.0 * 0.02 * 0.25 / mass(&world);
        centre_of_mass(&world).x / ((1.0 + per_metre * 0.2 * 0.5).ln() / per_metre)
    });
    glides.iter().for_each(|&glide| assert_relative_eq!(glide, 1.0, max_relative = 0.05));
}

#[test]
fn a_ragdoll_has_a_skydivers_drag_face_on_and_a_swimmers_head_on() {
    let drag_area = |way: Vector3<f64>| {
        let person = json!({ "type": "ragdoll", "velocity": (way * 50.0).as_slice() });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "air": {}, "bodies": [person] }));
        run(&mut world, 0.05);
        let speed = momentum(&world).norm() / mass(&world);
        2.0 * mass(&world) * (speed.recip() - 50.0_f64.recip()) / (1.225 * world.time())
    };
    // In m². People fall flat at 45 to 60 m/s, and take 70 to 160 N to tow at 2 m/s.
    let (face_on, head_on) = (drag_area(Vector3::z()), drag_area(Vector3::y()));
    assert!((0.31..0.56).contains(&face_on) && (0.035..0.08).contains(&head_on), "{face_on} and {head_on}");
}

#[test]
fn a_jump_feet_first_goes_about_as_deep_as_its_drag_allows() {
    // It is too fast and too slender to lose much to waves, so it goes on as one that was under water already.
    let travel = |position: f64| {
        let person = json!({ "type": "ragdoll", "position": [0, position, 0], "velocity": [0, -8, 0], "muscles": { "pose": "stand" } });
        let mut world = world(&json!({ "water": {}, "bodies": [person] }));
        let start = centre_of_mass(&world).y.min(0.0);
        run(&mut world, 2.0);
        start - centre_of_mass(&world).y
    };
    assert_relative_eq!(travel(0.0), travel(-10.0), max_relative = 0.25);
}

#[test]
fn a_box_has_a_plates_drag_if_it_is_flat_and_a_cubes_if_not() {
    // Face on, by Hoerner (1965).
    for (thickness, coefficient) in [(0.01, 1.17), (1.0, 1.05)] {
        let block = json!({ "type": "box", "size": [1, thickness, 1], "mass": 20, "velocity": [0, 10, 0] });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "air": {}, "bodies": [block] }));
        run(&mut world, 0.5);
        let speed = momentum(&world).norm() / 20.0;
        assert_relative_eq!(
            2.0 * 20.0 * (speed.recip() - 0.1) / (1.225 * world.time()),
            coefficient,
            max_relative = 0.1
        );
    }
}
