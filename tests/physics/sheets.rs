//! A sheet has the stiffness that it states, whatever its cells or triangles.

use approx::assert_relative_eq;
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::{Rotation3, Vector3};

use crate::common::sheets::Sheet;
use crate::common::*;

/// The default mass per area, in kg/m².
const MASS: f64 = 0.2;

/// Runs for this long, and returns the mean displacement of these nodes, in m.
fn movement(world: &mut World, nodes: &[usize], seconds: f64) -> Vector3<f64> {
    let mean = |world: &World| {
        let positions: Vec<_> = world.nodes().map(|node| node.position().coords).collect();
        nodes.iter().map(|&node| positions[node]).sum::<Vector3<f64>>() / nodes.len() as f64
    };
    let start = mean(world);
    run(world, seconds);
    mean(world) - start
}

/// Gravity along Z, which keeps a level sheet in its plane.
fn sideways() -> Value {
    json!({ "gravity": [0, 0, G] })
}

/// A bag that is 30 cm wide and 35 cm high, whose nodes are 2.5 cm apart.
fn bag() -> Sheet {
    Sheet::disc(0.5, 20, 4, 0.2)
        .mapped(|point| point * (0.15 / point.norm()).min(1.0) + Vector3::y() * (point.norm() - 0.15).max(0.0))
}

#[test]
fn a_cloths_shear_adds_nothing_to_its_stretch() {
    for (resolution, shear) in [([12, 12], 1.8), ([12, 12], 200.0), ([3, 21], 200.0), ([2, 60], 50.0)] {
        let strip = json!({ "type": "cloth", "size": [0.2, 2], "resolution": resolution, "stretch": 200, "shear": shear,
            "rotation": [90, 0, 0], "pins": ["back"], "drag": 30 });
        let mut world = world(&json!({ "bodies": [strip] }));
        run(&mut world, 1.0);
        assert_relative_eq!(-1.0 - lowest(&world), MASS * G * 4.0 / (2.0 * 200.0), max_relative = 0.01);
    }
}

#[test]
fn a_mesh_stretches_along_its_warp_or_its_weft() {
    let plain = Sheet::irregular([5, 20], 0.05);
    // The weft is along X, unless UVs say otherwise.
    let turned = Sheet { uvs: plain.points.iter().map(|point| [point.z, point.x]).collect(), ..plain.clone() };
    for (sheet, stretch) in [(&plain, 100.0), (&turned, 40.0)] {
        let pins = sheet.select(|point| point.z == 0.0);
        let mut world = sheet.world(json!({ "stretch": [100, 40], "shear": 20, "pins": pins, "drag": 30 }), sideways());
        let moved = movement(&mut world, &sheet.select(|point| point.z > 0.999), 1.5);
        assert_relative_eq!(moved.z, MASS * G / (2.0 * stretch), max_relative = 0.02);
    }
}

#[test]
fn a_mesh_keeps_its_stiffness_in_substeps_that_are_too_long_to_follow_it() {
    let sheet = Sheet::irregular([5, 20], 0.05);
    // A wave crosses three quarters of a cell in a substep.
    for (stretch, substeps) in [(100.0, 10), (400.0, 20), (1600.0, 40)] {
        let keys = json!({ "stretch": stretch, "shear": 20, "pins": sheet.select(|point| point.z == 0.0), "drag": 30 });
        let mut world = sheet.world(keys, with(sideways(), json!({ "solver": { "substeps": substeps } })));
        let moved = movement(&mut world, &sheet.select(|point| point.z > 0.999), 1.5);
        assert_relative_eq!(moved.z, MASS * G / (2.0 * stretch), max_relative = 0.02);
    }
}

#[test]
fn a_clamped_strip_swings_as_a_beam_in_many_more_substeps_than_its_bends_need() {
    let (length, rigidity) = (0.5_f64, 5e-3);
    // Its first row of cells is in the clamp.
    let strip = Sheet::irregular([3, 21], length / 20.0);
    let pins = strip.select(|point| point.z < 0.0251);
    let keys = json!({ "bending": rigidity, "pins": pins, "self_collision": false });
    let cloth = with(keys.clone(), json!({ "type": "cloth", "size": [0.075, 0.525], "resolution": [4, 22] }));
    let setting = json!({ "gravity": [0, -0.3, 0], "solver": { "substeps": 200 } });
    let period = std::f64::consts::TAU * length * length / (3.516 * (rigidity / MASS).sqrt());
    for mut world in [strip.world(keys, setting.clone()), world(&with(setting, json!({ "bodies": [cloth] })))] {
        let tip = world.nodes().last().unwrap().id();
        let (mut lowest, mut half_period) = (0.0, 0.0);
        while world.time() < 0.75 * period {
            world.step().unwrap();
            let height = world.node(tip).unwrap().position().y;
            if height < lowest {
                (lowest, half_period) = (height, world.time());
            }
        }
        assert_relative_eq!(half_period, 0.5 * period, max_relative = 0.1);
    }
}

#[test]
fn a_limp_mesh_that_has_been_slack_is_as_stiff_when_it_is_pulled() {
    let sheet = Sheet::irregular([5, 20], 0.05);
    let pins = sheet.select(|point| point.z == 0.0);
    let keys = json!({ "stretch": 100, "shear": 0, "bending": 0, "pins": pins, "drag": 30, "self_collision": false });
    let mut world = sheet.world(keys, json!({ "gravity": [0, 0, -0.1], "solver": { "substeps": 10 } }));
    let tip = sheet.select(|point| point.z > 0.999);
    let pushed = movement(&mut world, &tip, 3.0);
    world.set_gravity([0.0, 0.0, G]).unwrap();
    let pulled = movement(&mut world, &tip, 0.6);
    assert!(pushed.z < -0.005, "{pushed}");
    assert_relative_eq!(pushed.z + pulled.z, MASS * G / (2.0 * 100.0), max_relative = 0.1);
}

#[test]
fn soft_bends_do_not_pump_springs_that_have_no_damping() {
    let rope = json!({ "type": "rope", "resolution": 30, "stiffness": 2e4, "bending": 0.02, "pins": [0] });
    let cloth = json!({ "type": "cloth", "resolution": 20, "stiffness": 300, "bending": 1e-3, "pins": [0, 19] });
    for body in [rope, cloth] {
        let mut world = world(&json!({ "bodies": [with(body, json!({ "damping": 0, "self_collision": false }))] }));
        for _ in 0..600 {
            world.step().unwrap();
            assert_eq!((world.stats().redone_substeps, world.stats().governed_energy), (0, 0.0));
        }
    }
}

#[test]
fn a_balloon_of_fabric_neither_shakes_nor_spins_by_itself() {
    for (material, pressure) in [("cotton", 500), ("canvas", 1500), ("rubber", 2000), ("jersey", 400)] {
        let balloon =
            json!({ "type": "ball", "radius": 0.2, "resolution": 6, "material": material, "pressure": pressure });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [balloon] }));
        run(&mut world, 5.0);
        assert!(top_speed(&world) < 0.02, "{material}: {} m/s", top_speed(&world));
    }
}

#[test]
fn slivers_do_not_turn_a_balloon() {
    let mut shell = Sheet::disc(1.0, 8, 5, 0.48).mapped(|point| {
        let (sine, cosine) = (0.98 * std::f64::consts::PI * point.norm()).sin_cos();
        (point.try_normalize(0.0).unwrap_or_default() * sine + Vector3::y() * cosine) * 0.2
    });
    // A fan closes the rim, which is its last 40 points.
    let rim = shell.points.len() - 40;
    shell.points.push(Vector3::y() * -0.2);
    shell.triangles.extend((0..40).map(|step| [rim + 40, rim + step, rim + (step + 1) % 40]));
    let keys = json!({ "material": "rubber", "pressure": 1500, "self_collision": false });
    let mut world = shell.world(keys, json!({ "gravity": [0, 0, 0] }));
    run(&mut world, 3.0);
    let spin = angular_momentum(&world).norm() / (2.0 / 3.0 * mass(&world) * 0.2 * 0.2);
    assert!(spin < 0.01, "{spin} rad/s");
}

#[test]
fn a_cloth_and_a_mesh_shear_as_stated() {
    // A long strip that is held along one side, and weighed along that: away from its ends, it only shears.
    let keys = json!({ "stretch": 15, "shear": 5, "drag": 60, "self_collision": false });
    let sheet = Sheet::irregular([8, 80], 0.0125);
    let mesh = sheet.world(with(keys.clone(), json!({ "pins": sheet.select(|point| point.x == 0.0) })), sideways());
    let cloth = with(keys, json!({ "type": "cloth", "size": [0.1, 1], "resolution": [9, 81], "pins": ["left"] }));
    for mut world in [mesh, world(&with(sideways(), json!({ "bodies": [cloth] })))] {
        let moved = movement(&mut world, &[40 * 9 + 8], 0.5);
        assert_relative_eq!(moved.z, MASS * G * 0.1 * 0.1 / (2.0 * 5.0), max_relative = 0.05);
    }
}

#[test]
fn a_clamped_strip_of_irregular_triangles_droops_as_a_beam_however_it_is_cut() {
    // Its first row of cells is in the clamp.
    let strip = Sheet::irregular([5, 21], 0.005);
    let (pins, tip) = (strip.select(|point| point.z < 0.0051), strip.select(|point| point.z > 0.1049));
    for degrees in [0.0, 45.0, 90.0] {
        let cut = strip.mapped(|point| Rotation3::new(Vector3::y() * f64::to_radians(degrees)) * point);
        let mut world = cut.world(json!({ "bending": 0.01, "pins": pins, "drag": 80 }), json!({}));
        assert_relative_eq!(
            -movement(&mut world, &tip, 0.4).y,
            MASS * G * 0.1_f64.powi(4) / (8.0 * 0.01),
            max_relative = 0.05
        );
    }
}

#[test]
fn a_cloth_and_a_mesh_twist_as_a_plate() {
    // Held at three corners, a square of side a bears a quarter of its weight at the fourth, which sinks by that × a² / 2D.
    let keys = json!({ "bending": 0.02, "pins": [0, 8, 72], "drag": 100 });
    let mesh = Sheet::irregular([8, 8], 0.0125).world(keys.clone(), json!({}));
    let cloth = world(&json!({ "bodies": [with(keys, json!({ "type": "cloth", "size": 0.1, "resolution": 9 }))] }));
    // Random diagonals are the worst case for triangles, and about a tenth too stiff.
    for (mut world, error) in [(mesh, 0.2), (cloth, 0.01)] {
        let sag = 0.25 * MASS * G * 0.1_f64.powi(4) / (2.0 * 0.02);
        assert_relative_eq!(-movement(&mut world, &[80], 0.5).y, sag, max_relative = error);
    }
}

#[test]
fn a_mesh_of_rigid_threads_meets_the_tolerance_and_its_pins_bear_its_weight() {
    let sheet = Sheet::irregular([8, 20], 0.05);
    for tolerance in [0.01, 0.001] {
        let keys = json!({ "material": "cotton", "pins": sheet.select(|point| point.z == 0.0), "drag": 20 });
        let mut world = sheet.world(keys, with(sideways(), json!({ "solver": { "tolerance": tolerance } })));
        let moved = movement(&mut world, &sheet.select(|point| point.z > 0.999), 1.0);
        assert!(moved.z < tolerance && (0.1 * moved.z..tolerance).contains(&world.stats().strain_rms), "{moved}");
        let hanging: f64 = world.nodes().filter(|node| !node.is_pinned()).map(|node| node.mass()).sum();
        let reaction = world.pin_reaction(body(&world, "sheet").id()).unwrap();
        assert_relative_eq!(reaction.impulse.z * world.solver().rate, hanging * G, max_relative = 0.02);
    }
}

#[test]
fn a_bag_of_cotton_collapses_and_one_of_paper_stands() {
    for (material, heights) in [("cotton", 0.0..0.175), ("paper", 0.33..0.37)] {
        let keys = json!({ "material": material, "position": [0, 0.005, 0] });
        let mut world = bag().world(keys, json!({ "colliders": [{ "type": "plane" }] }));
        run(&mut world, 1.5);
        let height = world.nodes().map(|node| node.position().y).fold(0.0, f64::max);
        assert!(heights.contains(&height), "{material} is {height} m high");
    }
}

#[test]
fn a_curved_sheet_keeps_its_shape_and_its_spin() {
    // The stiffer is solved implicitly.
    for bending in [1e-4, 10.0] {
        let keys = json!({ "stretch": 100, "shear": 50, "bending": bending, "self_collision": false });
        let mut world = bag().world(keys, json!({ "gravity": [0, 0, 0] }));
        run(&mut world, 0.2);
        assert!(top_speed(&world) < 1e-3, "{} m/s", top_speed(&world));

        let twirl = |node: sinew::Node| (node.id(), Vector3::y().cross(&node.position().coords) * 180.0 * node.mass());
        let forces: Vec<_> = world.nodes().map(twirl).collect();
        forces.into_iter().for_each(|(node, force)| world.add_force(node, force).unwrap());
        world.step().unwrap();
        let (spin, energy) = (angular_momentum(&world), world.energy());
        run(&mut world, 1.0);
        assert_relative_eq!(angular_momentum(&world).y, spin.y, max_relative = 0.01);
        assert_relative_eq!(world.energy(), energy, max_relative = 0.02);
    }
}

#[test]
fn a_mesh_tears_only_above_its_strength_and_goes_on_to_the_same_bits() {
    // Its top bears its whole weight, which drag brings on without a snatch.
    let sheet = Sheet::irregular([6, 20], 0.05);
    for (share, tears) in [(1.3, false), (0.6, true)] {
        let keys = json!({ "tear": share * MASS * G, "stretch": 20, "shear": 5, "pins": sheet.select(|point| point.z == 0.0), "drag": 30 });
        let mut world = sheet.world(keys, sideways());
        run(&mut world, 0.5);
        let mut restored = World::from_snapshot(&world.snapshot()).unwrap();
        restored.limit_vector_width(1);
        [&mut world, &mut restored].into_iter().for_each(|world| run(world, 1.5));
        assert_eq!(restored.state_hash(), world.state_hash());

        let bottom = world.nodes().map(|node| node.position().z).fold(0.0, f64::max);
        assert_eq!((world.nodes().count() > sheet.points.len(), bottom > 1.2), (tears, tears), "{bottom} m");
        assert_relative_eq!(mass(&world), 0.3 * MASS, max_relative = 1e-9);
    }
}

#[test]
fn a_large_mesh_gives_the_same_bits_on_any_threads_and_after_a_snapshot() {
    let sheet = Sheet::irregular([70, 70], 0.02).mapped(|point| point + Vector3::y() * 0.1 * (5.0 * point.x).sin());
    let keys = json!({ "material": "cotton", "pins": sheet.select(|point| point.z == 0.0), "self_collision": false });
    let mut world = sheet.world(keys, json!({}));
    run(&mut world, 0.1);
    let others = [(3, 16), (2, 4), (1, 1)].map(|(threads, lanes)| {
        let mut other = World::from_snapshot(&world.snapshot()).unwrap();
        other.set_threads(threads).unwrap();
        other.limit_vector_width(lanes);
        other
    });
    let after = |mut world: World| {
        run(&mut world, 0.1);
        (world.state_hash(), world.energy(), Vec::from_iter(world.links().map(|link| link.tension)))
    };
    let expected = after(world);
    assert!(others.into_iter().all(|other| after(other) == expected));
}

#[test]
fn an_irregular_sheet_hangs_whole_by_a_quarter_of_what_tears_it() {
    let sheet = Sheet::irregular([40, 40], 0.025);
    let pins = sheet.select(|point| point.z == 0.0);
    let keys = json!({ "pins": pins, "tear": 4.0 * MASS * G, "self_collision": false });
    watch(&mut sheet.world(keys, sideways()), 0.5, |world| assert_eq!(world.events(), []));
}

#[test]
fn a_graded_mesh_has_the_centre_and_inertia_of_its_sheet() {
    // A square of 1 m, whose cells shrink toward one side.
    let even = Sheet::irregular([30, 30], 1.0 / 30.0);
    let world =
        even.mapped(|at| Vector3::new(at.x.powi(3), at.y, at.z)).world(json!({ "material": "cotton" }), json!({}));
    let centre = centre_of_mass(&world);
    let spread: f64 = world.nodes().map(|node| node.mass() * (node.position().x - centre.x).powi(2)).sum();
    assert_relative_eq!(centre.x, 0.5, max_relative = 0.002);
    assert_relative_eq!(spread / mass(&world), 1.0 / 12.0, max_relative = 0.02);
}
