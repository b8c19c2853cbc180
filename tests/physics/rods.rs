//! Ropes and hairs that twist.

use std::f64::consts::{PI, TAU};

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::{Isometry3, Point3, Vector3};
use sinew::{BodyDef, World};

use crate::common::*;

/// A rope called "r" of these keys, with no gravity.
fn weightless(keys: Value) -> World {
    let rope = with(json!({ "name": "r", "type": "rope" }), keys);
    world(&json!({ "gravity": [0, 0, 0], "solver": { "sleep": false }, "bodies": [rope] }))
}

fn points(world: &World) -> Vec<Point3<f64>> {
    body(world, "r").nodes().map(|node| node.position()).collect()
}

/// In the last step, in N·m.
fn torque_on(world: &World, pin: &str) -> Vector3<f64> {
    world.pin_reaction(world.find(pin).unwrap()).unwrap().angular_impulse * 60.0
}

/// From the first of its frames to the last, in radians.
fn twist_of(world: &World) -> f64 {
    let frames = Vec::from_iter(body(world, "r").rod_frames().map(|frame| frame.rotation));
    let about_x = |two: &[sinew::nalgebra::UnitQuaternion<f64>]| {
        let between = two[0].inverse() * two[1];
        2.0 * (between.i / between.w).atan()
    };
    frames.windows(2).map(about_x).sum()
}

#[test]
fn a_twisted_loop_buckles_at_michells_angle() {
    for ratio in [1.0, 0.6] {
        let critical = 360.0 * 3_f64.sqrt() * ratio;
        let [under, over] = [0.85, 1.15].map(|share| {
            let keys = json!({ "loop": true, "resolution": 50, "node_radius": 0.004, "bending": 0.002,
                "twisting": 0.002 / ratio, "twist": share * critical });
            let (mut world, mut warp) = (weightless(keys), 0.0_f64);
            for (index, sign) in [(0, 1.0), (12, -1.0), (25, 1.0), (37, -1.0)] {
                world.add_impulse(world.find(&format!("r.{index}")).unwrap(), [0.0, sign * 2e-5, 0.0]).unwrap();
            }
            watch(&mut world, 3.0, |world| warp = points(world).iter().map(|at| at.y.abs()).fold(warp, f64::max));
            warp
        });
        assert!(under < 0.002 && over > 0.04, "B/C = {ratio}: {under} m and {over} m out of its plane");
    }
}

#[test]
fn a_rod_that_is_turned_at_one_end_bears_its_rigidity_times_its_twist() {
    for (resolution, degrees) in [(2, 45.0), (5, -1000.0), (40, 400.0)] {
        let keys = json!({ "length": 2, "resolution": resolution, "twisting": 0.03, "bending": 0.3, "pins": ["start", "end"] });
        let (mut turned, mut wound) = (weightless(keys.clone()), weightless(with(keys, json!({ "twist": degrees }))));
        turned.twist_pin(turned.find("r.end").unwrap(), degrees).unwrap();
        let torque = Vector3::x() * (0.03 * f64::to_radians(degrees) / 2.0);
        for world in [&mut turned, &mut wound] {
            run(world, 0.2);
            assert_relative_eq!(torque_on(world, "r.start"), torque, epsilon = 1e-5);
            assert_relative_eq!(torque_on(world, "r.end"), -torque, epsilon = 1e-5);
        }
    }
    let mut plain = weightless(json!({ "pins": ["start"] }));
    assert!(plain.twist_pin(plain.find("r.start").unwrap(), 1.0).unwrap_err().to_string().contains("`twisting`"));
}

#[test]
fn a_motion_turns_a_bent_rod_as_a_crank() {
    let nodes =
        [[0.0, 0.0], [0.1, 0.0], [0.2, 0.0], [0.2, 0.1]].map(|[x, y]| json!({ "position": [x, y, 0], "mass": 0.01 }));
    let links = [0, 1, 2].map(|from| json!({ "nodes": [from, from + 1] }));
    let crank = json!({ "name": "r", "nodes": nodes, "links": links,
        "pins": [0, 1], "drag": 5, "rods": [{ "nodes": [0, 1, 2, 3], "bending": 0.05, "twisting": 0.05 }],
        "motion": { "keyframes": [{ "time": 2, "rotation": [450, 0, 0] }] } });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [crank] }));
    run(&mut world, 5.0);
    assert_abs_diff_eq!(points(&world)[3], Point3::new(0.2, 0.0, 0.1), epsilon = 1e-3);

    // Its weight then twists the shaft, by as much as statics says.
    world.set_gravity([0.0, -G, 0.0]).unwrap();
    run(&mut world, 4.0);
    let lever = points(&world)[3].z;
    let about_the_shaft = world.pin_reaction(world.find_body("r").unwrap()).unwrap().angular_impulse.x * 60.0;
    assert_relative_eq!(about_the_shaft, 0.01 * G * (lever + points(&world)[2].z), max_relative = 0.02);
}

#[test]
fn a_heavy_cantilever_ends_where_the_elastica_does() {
    // It is held at the middle of its first link, and its last node has the weight of half a link more than it should.
    let (count, weight) = (101, 0.1 * G);
    let (spacing, length) = (0.01, 1.0);
    let rope = json!({ "name": "r", "type": "rope", "resolution": count, "mass": 0.101, "bending": weight * length / 10.0,
        "twisting": 0.05, "pins": [0, 1], "drag": 4, "node_radius": 0.002, "position": [-0.5 * spacing, 0, 0] });
    let mut world = world(&json!({ "bodies": [rope] }));
    run(&mut world, 6.0);
    let tip = node(&world, "r.end").position();
    assert_relative_eq!(tip.x, 0.656 * length, max_relative = 0.02);
    assert_relative_eq!(-tip.y, 0.700 * length, max_relative = 0.02);
}

/// By Gauss's integral, with the solid angle of each two segments in closed form (Klenin and Langowski 2000). In turns.
fn writhe(ring: &[Point3<f64>]) -> f64 {
    let segment = |index: usize| [ring[index], ring[(index + 1) % ring.len()]];
    let solid_angle = |[a, b]: [Point3<f64>; 2], [c, d]: [Point3<f64>; 2]| {
        let rays = [c - a, d - a, d - b, c - b];
        let normals =
            [0, 1, 2, 3].map(|at| rays[at].cross(&rays[(at + 1) % 4]).try_normalize(1e-15).unwrap_or_default());
        let sum: f64 = (0..4).map(|at| normals[at].dot(&normals[(at + 1) % 4]).clamp(-1.0, 1.0).asin()).sum();
        sum * (d - c).cross(&(b - a)).dot(&(c - a)).signum()
    };
    let pairs = (0..ring.len()).flat_map(|a| (a + 2..ring.len() - usize::from(a == 0)).map(move |b| (a, b)));
    pairs.map(|(a, b)| solid_angle(segment(a), segment(b))).sum::<f64>() / TAU
}

#[test]
fn a_wound_loop_coils_into_a_plectoneme_and_keeps_its_linking_number() {
    // By Călugăreanu's theorem, twist and writhe add up to a constant, which changes by 2 whenever it passes through itself.
    let (count, turns) = (80, 5.0);
    let mut world = weightless(json!({ "loop": true, "resolution": count, "node_radius": 0.005, "bending": 0.001,
        "twisting": 0.001, "twist": 360.0 * turns, "drag": 2 }));
    world.add_impulse(world.find("r.3").unwrap(), [0.0, 1e-4, 0.0]).unwrap();
    let (mut coils, mut governed) = (0.0, 0.0);
    let stored = 0.5 * 0.001 * (TAU * turns).powi(2) + 0.5 * 0.001 * TAU * TAU;
    assert_relative_eq!(world.energy(), stored, max_relative = 1e-3);
    watch(&mut world, 6.0, |world| {
        coils = writhe(&points(world));
        governed += world.stats().governed_energy;
        let twist = twist_of(world) / TAU * f64::from(count) / f64::from(count - 1);
        assert_abs_diff_eq!(twist + coils, turns, epsilon = 0.05);
        assert!(world.energy() < 1.001 * stored);
    });
    assert!(coils > 2.0 && governed < 0.005 * stored, "{coils} turns, and {governed} J governed");
}

#[test]
fn a_slack_cable_that_is_wound_up_coils_and_never_passes_through_itself() {
    let mut world = weightless(json!({ "resolution": 70, "node_radius": 0.005, "bending": 0.001, "twisting": 0.001,
        "drag": 2, "pins": [0, 1, 68, 69] }));
    world.set_gravity([0.0, -G, 0.0]).unwrap();
    let pins = [68, 69].map(|index| world.find(&format!("r.{index}")).unwrap());
    for _ in 0..120 {
        for pin in pins {
            world.move_pin(pin, world.node(pin).unwrap().position() - Vector3::x() * 0.007).unwrap();
        }
        world.step().unwrap();
    }
    let (mut turns, mut coils) = (0.0, 0.0);
    for _ in 0..360 {
        world.twist_pin(pins[1], 4.0).unwrap();
        world.step().unwrap();
        turns += 4.0 / 360.0;
        // It is closed far above, where it has no twist.
        let mut ring = points(&world);
        ring.extend([[5.0, 0.0], [5.0, 5.0], [-5.0, 5.0], [-5.0, 0.0]].map(|[x, y]| Point3::new(x, y, 0.0)));
        coils = writhe(&ring);
        assert_abs_diff_eq!(twist_of(&world) / TAU * 69.0 / 68.0 + coils, turns, epsilon = 0.05);
    }
    assert!(coils > 1.0, "{coils} turns");
}

#[test]
fn a_curl_that_is_pulled_and_let_go_has_its_shape_again() {
    // One that whips back from nearly straight may hook its own turns, so that one passes through itself.
    for (force, self_collision) in [(1.0, true), (5.0, false)] {
        let curl = json!({ "radius": 0.03, "pitch": 0.04 });
        let mut world = weightless(json!({ "length": 0.8, "resolution": 50, "node_radius": 0.002, "curl": curl,
            "bending": 2e-3, "twisting": 1.5e-3, "drag": 4, "pins": [0, 1], "self_collision": self_collision }));
        let (rest, end) = (points(&world), world.find("r.end").unwrap());
        for _ in 0..90 {
            world.add_force(end, [force, 0.3, 0.0]).unwrap();
            world.step().unwrap();
        }
        assert!(points(&world)[49].x > 2.5 * rest[49].x);
        run(&mut world, 6.0);
        let worst = points(&world).iter().zip(&rest).map(|(now, was)| (now - was).norm()).fold(0.0, f64::max);
        assert!(worst < 0.02 * rest[49].x, "{force} N: {worst} m");
    }
}

#[test]
fn the_frames_of_a_rope_with_a_free_end_spin_with_its_pin() {
    let mut world = weightless(json!({ "twisting": 0.01, "pins": ["start"] }));
    world.twist_pin(world.find("r.start").unwrap(), 450.0).unwrap();
    world.step().unwrap();
    assert_eq!(body(&world, "r").rod_frames().count(), 19);
    for frame in body(&world, "r").rod_frames() {
        assert_abs_diff_eq!(frame * Vector3::y(), Vector3::z(), epsilon = 1e-6);
    }
}

#[test]
fn a_tumbling_curl_keeps_its_momentum_and_gains_no_energy() {
    let mut world = weightless(json!({ "length": 0.6, "resolution": 30, "curl": { "radius": 0.04, "pitch": 0.15 },
        "bending": 2e-4, "twisting": 2e-4, "node_radius": 0.002 }));
    world.add_impulse(world.find("r.end").unwrap(), [0.0, 2e-3, 1e-3]).unwrap();
    let (linear, angular, energy) = (momentum(&world), angular_momentum(&world), world.energy());
    watch(&mut world, 2.0, |world| {
        assert!(world.energy() < 1.01 * energy && world.stats().governed_energy < 1e-3 * energy)
    });
    assert_relative_eq!(momentum(&world), linear, epsilon = 1e-3 * linear.norm());
    assert_relative_eq!(angular_momentum(&world), angular, epsilon = 0.05 * angular.norm());
}

#[test]
fn a_coil_has_the_stiffness_of_a_spring() {
    // A close coil of n turns gives F R² 2πR n / C, under a load along its axis.
    let (radius, turns, twisting, force) = (0.05, 4.0, 0.01, 0.2);
    let length = turns * f64::hypot(TAU * radius, 0.01);
    let mut world =
        weightless(json!({ "length": length, "resolution": 97, "node_radius": 0.001, "mass": 0.05, "drag": 10,
        "curl": { "radius": radius, "pitch": 0.01 }, "bending": 0.03, "twisting": twisting, "pins": [0, 1] }));
    // A load on both sides of its last turn is one on its axis.
    let loaded = [84, 96].map(|index| world.find(&format!("r.{index}")).unwrap());
    let reach = |world: &World| loaded.iter().map(|&id| 0.5 * world.node(id).unwrap().position().x).sum::<f64>();
    let rest = reach(&world);
    for _ in 0..300 {
        loaded.iter().for_each(|&id| world.add_force(id, [0.5 * force, 0.0, 0.0]).unwrap());
        world.step().unwrap();
    }
    // Its last half turn bears only the load at the end, with a lever of R (1 − cos φ) for twisting and R sin φ for bending.
    let last_half_turn = 0.25 * (1.5 * PI / twisting + 0.5 * PI / 0.03);
    let compliance = radius.powi(3) * (TAU * (turns - 0.5) / twisting + last_half_turn);
    assert_relative_eq!(reach(&world) - rest, force * compliance, max_relative = 0.04);
}

#[test]
fn a_rod_keeps_its_twist_through_snapshots_teleports_and_changes_until_it_is_cut() {
    let mut world = weightless(json!({ "twisting": 0.01, "bending": 0.1, "pins": ["start", "end"] }));
    world.twist_pin(world.find("r.end").unwrap(), 500.0).unwrap();
    let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
    for world in [&mut world, &mut resumed] {
        world.add_impulse(world.find("r.7").unwrap(), [0.0, 1e-3, 0.0]).unwrap();
        run(world, 0.5);
    }
    assert_eq!(world.state_hash(), resumed.state_hash());

    let rope = world.find_body("r").unwrap();
    world.teleport_by(rope, Isometry3::rotation(Vector3::z() * 0.5 * PI)).unwrap();
    world.add_body(BodyDef::sphere(0.1).position([9.0, 0.0, 0.0])).unwrap();
    world.set_pinned(world.find("r.9").unwrap(), true).unwrap();
    run(&mut world, 0.5);
    assert_relative_eq!(torque_on(&world, "r.start").y, 0.01 * 500_f64.to_radians(), max_relative = 0.01);

    let link = body(&world, "r").links().nth(4).unwrap().id;
    world.cut(&[link]).unwrap();
    run(&mut world, 0.1);
    assert_abs_diff_eq!(torque_on(&world, "r.start").y, 0.0, epsilon = 1e-5);
}

#[test]
fn a_rod_with_no_bending_folds_as_a_chain_does_and_gains_no_energy() {
    let stem = json!({ "type": "rope", "resolution": 12, "length": 0.5, "bending": 0, "twisting": 0.04, "pins": [0, 1],
        "rotation": [0, 0, 80], "curl": { "radius": 0.02, "pitch": 0.5 }, "self_collision": false });
    let mut world = world(&json!({ "bodies": [stem] }));
    let start = world.energy();
    watch(&mut world, 3.0, |world| assert!(world.energy() < 1.01 * start, "{} J", world.energy()));
}

#[test]
fn a_stiff_curl_keeps_its_shape_and_is_softened_if_it_must_be() {
    for (twisting, most, is_softened) in [(0.1, 2048, false), (100.0, 300, true)] {
        let curl = json!({ "name": "r", "type": "rope", "length": 0.3, "resolution": 22, "node_radius": 0.002,
            "twisting": twisting, "curl": { "radius": 0.012, "pitch": 0.03 }, "pins": [0, 1] });
        let mut world = world(&json!({ "solver": { "max_substeps": most }, "bodies": [curl] }));
        let rest = points(&world)[21];
        watch(&mut world, 0.5, |world| {
            assert!((points(world)[21] - rest).norm() < 0.01 && world.stats().governed_energy < 1e-5, "{twisting}");
        });
        assert_eq!(world.warnings().iter().any(|warning| warning.contains("too stiff")), is_softened);
    }
}

#[test]
fn a_twist_that_nothing_holds_gets_a_warning() {
    let loose = weightless(json!({ "twisting": 0.01, "twist": 90, "pins": ["start"] }));
    assert!(loose.warnings().iter().any(|warning| warning.contains("unwinds")));
}
