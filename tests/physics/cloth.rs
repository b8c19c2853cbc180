//! Sheets, rope and hair: how they bend, stretch, tear and are worn.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::Vector3;

use crate::common::*;

#[test]
fn a_clamped_strip_droops_as_a_beam_at_any_resolution() {
    for segments in [40, 80] {
        // One more segment is in the clamp.
        let step = 0.1 / f64::from(segments);
        let clamp = json!({ "min": [-1, -1, -1], "max": [-0.05 + 0.51 * step, 1, 1] });
        let strip = json!({ "type": "cloth", "size": [0.1 + step, 0.01], "resolution": [segments + 2, 3], "mass_per_area": 0.2, "bending": 0.01, "pins": [clamp], "drag": 40 });
        let mut world = world(&json!({ "bodies": [strip] }));
        run(&mut world, 1.0);
        assert_relative_eq!(-lowest(&world), 0.2 * G * 0.1_f64.powi(4) / (8.0 * 0.01), max_relative = 0.1);
    }
}

#[test]
fn a_clamped_rope_droops_as_a_beam() {
    let rope = json!({ "type": "rope", "length": 1.025, "resolution": 42, "mass": 0.1025, "bending": 5, "pins": [0, 1], "drag": 20 });
    let mut world = world(&json!({ "bodies": [rope] }));
    run(&mut world, 2.0);
    assert_relative_eq!(-lowest(&world), 0.1 * G / (8.0 * 5.0), max_relative = 0.1);
}

#[test]
fn warp_and_weft_each_stretch_as_stated() {
    for (side, rotation, stretch) in [("back", [90, 0, 0], 200.0), ("right", [0, 0, 90], 50.0)] {
        for resolution in [8, 20] {
            let sheet = json!({ "type": "cloth", "resolution": resolution, "stretch": [200, 50], "shear": 0.5, "rotation": rotation, "pins": [side], "drag": 10 });
            let mut world = world(&json!({ "bodies": [sheet] }));
            run(&mut world, 2.0);
            assert_relative_eq!(-0.5 - lowest(&world), 0.2 * G / (2.0 * stretch), max_relative = 0.05);
        }
    }
}

#[test]
fn damping_brakes_neither_fall_nor_spin() {
    let sheet = json!({ "type": "cloth", "resolution": 10, "stretch": 500, "bending": 1e-3, "damping": 5 });
    let mut world = world(&json!({ "bodies": [sheet] }));
    let twirl: Vec<_> = world
        .nodes()
        .map(|node| (node.id(), Vector3::y().cross(&node.position().coords) * 180.0 * node.mass()))
        .collect();
    twirl.into_iter().for_each(|(node, force)| world.add_force(node, force).unwrap());
    world.step().unwrap();
    let start = angular_momentum(&world);
    run(&mut world, 2.0);
    assert_abs_diff_eq!(centre_of_mass(&world).y, -0.5 * G * world.time().powi(2), epsilon = 1e-3);
    assert!(start.norm() > 0.09);
    assert_relative_eq!(angular_momentum(&world).y, start.y, max_relative = 0.01);
}

#[test]
fn a_torn_sheet_keeps_its_mass_and_no_face_spans_the_rip() {
    let mut world = model("tear");
    let (weight, nodes) = (mass(&world), world.nodes().count());
    run(&mut world, 0.7);
    let mut restored = World::from_snapshot(&world.snapshot()).unwrap();
    [&mut world, &mut restored].into_iter().for_each(|world| run(world, 0.8));
    assert_eq!(restored.state_hash(), world.state_hash());

    assert!(world.nodes().count() > nodes && node(&world, "ball.0").position().y < 0.2);
    assert_relative_eq!(mass(&world), weight, max_relative = 1e-9);
    let faces = faces(&world);
    assert_eq!(faces.len(), 2 * 23 * 23);
    let longest =
        faces.iter().flat_map(|(_, [a, b, c])| [a - b, b - c, c - a]).map(|edge| edge.norm()).fold(0.0, f64::max);
    assert!(longest < 2.0 * 1.2 / 23.0, "{longest} m");
}

#[test]
fn a_link_breaks_only_above_its_strength() {
    for (strength, broken) in [(90, 1), (250, 0)] {
        let nodes = json!([{ "pinned": true }, { "position": [0, -1, 0], "mass": 10 }]);
        let mut world =
            world(&json!({ "bodies": [{ "nodes": nodes, "links": [{ "nodes": [0, 1], "strength": strength }] }] }));
        run(&mut world, 1.0);
        assert_eq!((world.stats().broken_links, lowest(&world) < -2.0), (broken, broken == 1));
    }
}

#[test]
fn a_curl_springs_back_to_its_length() {
    let rope = json!({ "name": "r", "type": "rope", "length": 0.3, "resolution": 24, "curl": { "radius": 0.015, "pitch": 0.04 }, "pins": [0, 1, 2], "drag": 10 });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [rope] }));
    let (end, start) = (world.find("r.end").unwrap(), node(&world, "r.end").position());
    world.grab(end, start + Vector3::x() * 0.035).unwrap();
    run(&mut world, 0.5);
    assert!((node(&world, "r.end").position() - start).norm() > 0.025);
    world.drop_grab(end).unwrap();
    run(&mut world, 3.0);
    assert_abs_diff_eq!(node(&world, "r.end").position().coords.norm(), start.coords.norm(), epsilon = 0.001);
}

#[test]
fn a_stiff_curl_in_too_few_substeps_is_softened_and_says_so() {
    for (bending, max_substeps) in [(1.0, 4), (1.0, 16), (1.0, 150), (130.0, 2048)] {
        let rope = json!({ "type": "rope", "resolution": 40, "bending": bending, "curl": { "radius": 0.05, "pitch": 0.1 },
            "pins": ["start"], "self_collision": false });
        let mut world = world(&json!({ "solver": { "max_substeps": max_substeps }, "bodies": [rope] }));
        let mass: f64 = world.nodes().map(|node| node.mass()).sum();
        watch(&mut world, 1.5, |world| {
            // All that it could gain by falling its whole length of 1 m.
            let kinetic: f64 = world.nodes().map(|node| 0.5 * node.mass() * node.velocity().norm_squared()).sum();
            assert!(kinetic < mass * G, "{kinetic} J in {max_substeps} substeps, at frame {}", world.frame());
            assert!(rms_strain(world, Some("body0")) < 0.01);
        });
        assert!(world.warnings()[0].contains("softer than stated"), "{:?}", world.warnings());
    }
}

#[test]
fn hair_is_rooted_on_its_scalp() {
    let mut world = world(
        &json!({ "bodies": [{ "type": "hair", "count": 20, "resolution": 10, "radius": 0.2, "length": 0.3, "drag": 5 }] }),
    );
    run(&mut world, 1.0);
    let nodes: Vec<_> = world.nodes().collect();
    assert_eq!(nodes.len(), 200);
    for strand in nodes.chunks(10) {
        assert_abs_diff_eq!(strand[0].position().coords.norm(), 0.2, epsilon = 0.002);
        assert!(strand[9].position().y < strand[0].position().y);
    }
}

#[test]
fn clothing_stays_within_its_distance_and_its_backstop() {
    // A figure that is carried along +X, in a wind that presses the sheet toward it or pulls it off.
    for (wind, limit) in [(8.0, 0.02), (-8.0, -0.1)] {
        let keyframes = json!([{ "time": 0, "pose": {} }, { "time": 2, "pose": {}, "offset": [2, 0, 0] }]);
        let wearer = json!({ "name": "w", "type": "ragdoll", "muscles": { "kinematic": true, "keyframes": keyframes, "repeat": false } });
        let patch = json!({ "name": "c", "type": "cloth", "size": 0.02, "resolution": 2, "position": [0, 1.25, -0.5], "rotation": [90, 0, 0],
            "drag": 20, "worn": { "by": "w", "distance": 0.1, "backstop": 0.02 } });
        let mut world =
            world(&json!({ "gravity": [0, 0, 0], "air": { "wind": [1, 0, wind] }, "bodies": [wearer, patch] }));
        run(&mut world, 1.0);
        let moved = motion_of(&world, "c").0 - sinew::nalgebra::Point3::new(1.0, 1.25, -0.5);
        assert!(moved.norm() < 0.101, "{moved}");
        assert_abs_diff_eq!(moved.z, limit, epsilon = 0.015);
    }
}

#[test]
fn a_stiff_sheet_takes_about_the_substeps_of_a_rigid_one_and_still_gives_as_it_states() {
    let substeps = |keys: Value| {
        let sheet = with(json!({ "type": "cloth", "resolution": 16, "pins": ["back"], "self_collision": false }), keys);
        let (mut world, mut substeps) = (world(&json!({ "bodies": [sheet] })), 0);
        watch(&mut world, 1.0, |world| {
            assert!(world.whole_strain().max < 0.5 && world.warnings().is_empty());
            substeps += world.stats().substeps;
        });
        substeps
    };
    assert!([1e5, 2e8].into_iter().all(|stretch| substeps(json!({ "stretch": stretch })) < 2 * substeps(json!({}))));

    let sheet = json!({ "type": "cloth", "resolution": 16, "stretch": 2e4, "rotation": [90, 0, 0], "pins": ["back"], "drag": 30 });
    let mut world = world(&json!({ "gravity": [0, -1000, 0], "bodies": [sheet] }));
    run(&mut world, 1.0);
    assert_relative_eq!(-0.5 - lowest(&world), 0.2 * 1000.0 / (2.0 * 2e4), max_relative = 0.1);
}

#[test]
fn a_stretchy_cloth_bobs_and_hangs_as_it_states_in_the_substeps_of_a_rigid_one() {
    for stretch in [300.0, 3000.0] {
        let sheet = json!({ "type": "cloth", "stretch": stretch, "rotation": [90, 0, 0], "pins": ["back"] });
        // At this rate its first mode can be watched. It is a bar's that is held at one end.
        let mut watched = world(&json!({ "solver": { "rate": 2000 }, "bodies": [sheet] }));
        let expected = 4.0 / (stretch / 0.2_f64).sqrt();
        assert_relative_eq!(
            period(&mut watched, 4.0 * expected, |world| momentum(world).y),
            expected,
            max_relative = 0.03
        );

        let mut world = world(&json!({ "bodies": [sheet] }));
        let start = centre_of_mass(&world).y;
        watch(&mut world, 2.0, |world| assert!(world.stats().substeps <= 12));
        assert_relative_eq!(start - centre_of_mass(&world).y, 0.2 * G / (3.0 * stretch), max_relative = 0.03);
    }
}
