//! Truck files that fly, float, tow and turn, written here from the format's facts.

use std::f64::consts::TAU;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::{Rig, World};

use crate::Desk;
use crate::common::*;
use crate::trucks::{FRAME, Opened};

/// Nodes of these places and masses, each joined to all the others.
fn braced(nodes: &[([f64; 3], f64)]) -> String {
    let row = |(index, ([x, y, z], mass)): (usize, &([f64; 3], f64))| format!("{index}, {x}, {y}, {z}, l, {mass}\n");
    let beams = (0..nodes.len()).flat_map(|a| (0..a).map(move |b| format!("{a}, {b}\n")));
    let (nodes, beams): (String, String) = (nodes.iter().enumerate().map(row).collect(), beams.collect());
    format!("Braced\nglobals\n0, 0\nminimass\n0.1\nnodes\n{nodes}set_beam_defaults 1e6, 300\nbeams\n{beams}")
}

/// The corners of a box, in the order of a wing's: the front first, and of each end the lower side, and then left before right.
fn slab([front, back]: [[f64; 2]; 2], half_width: f64, thickness: f64) -> impl Iterator<Item = [f64; 3]> {
    let end = move |[x, y]: [f64; 2]| [0.0, thickness].map(|up| [[x, y + up, half_width], [x, y + up, -half_width]]);
    [front, back].map(end).into_iter().flatten().flatten()
}

const DECALAGE: f64 = 0.1;

/// Of 240 kg. Its wing is 10 m by 1 m, and is set at [`DECALAGE`] to its tail. Its centre of mass is at the quarter chord.
fn aircraft(more: &str) -> String {
    let (sin, cos) = DECALAGE.sin_cos();
    let wing = slab([[-0.25 * cos, 0.25 * sin], [0.75 * cos, -0.75 * sin]], 5.0, 0.2)
        .zip([15.0; 4].into_iter().chain([5.0; 4]));
    let tail = slab([[4.0, 0.0], [4.5, 0.0]], 1.5, 0.2).map(|corner| (corner, 2.0));
    let nose = [([-68.0 / 144.0, 0.6, 0.0], 72.0), ([-68.0 / 144.0, -0.4, 0.0], 72.0)];
    let uvs = "0, 0, 0, 0, 0, 0, 0, 0";
    let wings = format!(
        "wings\n0, 1, 2, 3, 4, 5, 6, 7, {uvs}, n, 0, 0, 0, wing.afl\n8, 9, 10, 11, 12, 13, 14, 15, {uvs}, e, 0.7, -20, 20, tail.afl\n"
    );
    braced(&Vec::from_iter(wing.chain(tail).chain(nose))) + &wings + more
}

fn in_the_air(desk: &Desk, speed: f64) -> World {
    let plane = json!({ "name": "p", "type": "vehicle", "file": desk.path("p.airplane"), "velocity": [-speed, 0, 0] });
    world(&json!({ "air": {}, "bodies": [plane] }))
}

/// Over two swings of its phugoid, once that has calmed.
fn gliding_speed(world: &mut World) -> f64 {
    run(world, 10.0);
    let mut speed = 0.0;
    watch(world, 20.0, |world| speed += body(world, "p").velocity().norm() / 1200.0);
    speed
}

#[test]
fn a_glider_finds_the_speed_at_which_its_wing_carries_it() {
    let desk = Desk::new();
    desk.write("p.airplane", aircraft(""));
    Opened::file(&desk, "p.airplane").assert_warns(&[&["thin airfoil", "`tail.afl`, `wing.afl`"]]);
    // Its tail bears nothing, so its wing meets the air at the angle between them.
    let carried_at = |lift: f64| (2.0 * 240.0 * G / (1.225 * 10.0 * lift)).sqrt();
    let thin = carried_at(TAU * DECALAGE);
    assert_relative_eq!(gliding_speed(&mut in_the_air(&desk, 1.2 * thin)), thin, max_relative = 0.05);

    // This one's lift is 0.4 at no angle, and grows by 0.1 a degree.
    desk.write("wing.afl", "A\n700 version\nalpha cl cd cm:\n-10.0 -0.6 0.02 0\n12.0 1.6 0.02 0\n");
    let cambered = carried_at(0.4 + 0.1 * DECALAGE.to_degrees());
    assert_relative_eq!(gliding_speed(&mut in_the_air(&desk, 1.2 * cambered)), cambered, max_relative = 0.05);
}

#[test]
fn jets_and_propellers_climb_on_the_throttle_and_the_elevator_lifts_the_nose() {
    let desk = Desk::new();
    // These two nodes are in line with its centre of mass.
    let mount = "nodes\n18, -1, 0.1, 0, l, 1\n19, 1, 0.1, 0, l, 1\nbeams\n";
    let stays: String = [0, 1, 16, 17].iter().map(|node| format!("18, {node}\n19, {node}\n")).collect();
    for engine in ["turbojets\n18, 19, 16, 0, 0.4, 0, 1, 1, 1", "turboprops\n18, 19, 16, 17, -1, -1, 15, a.afl"] {
        desk.write("p.airplane", aircraft(&format!("{mount}{stays}{engine}")));
        let climbs = [0.0, 1.0].map(|throttle| {
            let mut world = in_the_air(&desk, 25.0);
            world.set_control("throttle", throttle).unwrap();
            run(&mut world, 10.0);
            centre_of_mass(&world).y
        });
        assert!(climbs[0] < 0.0 && climbs[1] > 15.0, "{engine}: {climbs:?}");
    }
    let pitches = [-0.3, 0.3].map(|elevator| {
        let mut world = in_the_air(&desk, 25.0);
        world.set_control("elevator", elevator).unwrap();
        run(&mut world, 0.7);
        node(&world, "p.18").position().y - node(&world, "p.19").position().y
    });
    assert!(pitches[1] > pitches[0] + 0.2, "{pitches:?}");
}

#[test]
fn a_boat_opens_afloat_and_its_screw_drives_and_steers_it() {
    let hull = slab([[0.0, 0.0], [6.0, 0.0]], 1.5, 1.0).map(|corner| (corner, 500.0));
    let screw = [[6.0, 0.0, 0.0], [0.0, 0.0, 0.0], [6.0, 1.0, 0.0]].map(|corner| (corner, 200.0));
    let faces = "0,1,3\n0,3,2\n4,6,7\n4,7,5\n0,4,5\n0,5,1\n2,3,7\n2,7,6\n0,2,6\n0,6,4\n1,5,7\n1,7,3";
    let desk = Desk::new();
    desk.write(
        "b.boat",
        braced(&Vec::from_iter(hull.chain(screw))) + &format!("submesh\ncab\n{faces}\nscrewprops\n8, 9, 10, 3000"),
    );
    for (throttle, steer) in [(1.0, 0.0), (-1.0, 0.0), (1.0, 0.3), (1.0, -0.3)] {
        let mut boat = Opened::file(&desk, "b.boat");
        boat.assert_warns(&[]);
        // Its 4,600 kg displace that much water under its 18 m².
        assert_relative_eq!(lowest(&boat.world), -4.6 / 18.0, max_relative = 1e-3);
        boat.world.set_control("throttle", throttle).and(boat.world.set_control("steer", steer)).unwrap();
        run(&mut boat.world, 4.0);
        let heading = (node(&boat.world, "b.9").position() - node(&boat.world, "b.8").position()).normalize();
        let speed = body(&boat.world, "b").velocity().dot(&heading);
        assert!(speed * throttle > 1.0 && lowest(&boat.world) > -0.6, "{speed} m/s");
        // Its right is −Z.
        assert!(if steer == 0.0 { heading.z.abs() < 0.05 } else { -heading.z * steer.signum() > 0.15 }, "{heading}");
    }
    desk.write("dry.json", r#"{"bodies": [{"type": "vehicle", "file": "b.boat"}]}"#);
    Opened::file(&desk, "dry.json").assert_warns(&[&["screws do nothing", "`water`"]]);
}

#[test]
fn a_rotator_turns_its_plate_at_its_rate_and_holds_it() {
    let plate = |y: f64| [[1.0, y, 0.0], [0.0, y, 1.0], [-1.0, y, 0.0], [0.0, y, -1.0]];
    let places = [[0.0, 2.0, 0.0], [0.0, 0.0, 0.0]].into_iter().chain(plate(0.5)).chain(plate(1.0));
    let nodes: String = places.enumerate().map(|(index, [x, y, z])| format!("{index}, {x}, {y}, {z}\n")).collect();
    let beams: String = (6..10).map(|node| format!("{node}, 0\n{node}, 1\n{node}, {}\n", 6 + (node + 3) % 4)).collect();
    let desk = Desk::new();
    let rotator = "rotators\n0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 2, 1, 2";
    desk.write("t.truck", format!("Table\nnodes\n{nodes}fixes\n0\n1\n2\n3\n4\n5\nbeams\n{beams}{rotator}"));
    let mut table = Opened::file(&desk, "t.truck");
    table.assert_warns(&[]);
    for (key, seconds, angle) in [("command2", 4.0, 8.0_f64), ("command1", 1.0, 6.0)] {
        table.world.set_control(key, 1.0).unwrap();
        run(&mut table.world, seconds);
        table.world.set_control(key, 0.0).unwrap();
        run(&mut table.world, 0.5);
        assert_abs_diff_eq!(
            node(&table.world, "t.6").position().xz(),
            [angle.cos(), -angle.sin()].into(),
            epsilon = 1e-3
        );
    }
}

#[test]
fn a_trigger_stops_a_command_at_its_bound_unless_it_is_blocked() {
    // The second trigger lengthens the ram until it is 1.5 m. The first blocks that while the ram is past 1.2 m, if it is there.
    let ram = "Ram\nnodes\n0, 0, 0, 0\n1, 1, 0, 0\nfixes\n0\ncommands\n0, 1, 0.5, 0.5, 3, 1, 2\ntriggers\n";
    for (triggers, length) in [("0, 1, -0.5, 9, 2, 1", 1.5), ("0, 1, 0.5, 0.2, 1, 1, B\n0, 1, -0.5, 9, 2, 1", 1.2)] {
        let desk = Desk::new();
        desk.write("t.truck", format!("{ram}{triggers}"));
        let mut opened = Opened::file(&desk, "t.truck");
        opened.assert_warns(&[]);
        run(&mut opened.world, 3.0);
        assert_abs_diff_eq!(opened.world.links().next().unwrap().length, length, epsilon = 0.02);
    }
}

fn frame_and(more: &str) -> Opened {
    let desk = Desk::new();
    desk.write("t.truck", format!("{FRAME}{more}"));
    Opened::file(&desk, "t.truck")
}

#[test]
fn hydros_animators_commands_and_shocks_follow_their_options() {
    let opened = frame_and(
        "hydros\n0, 1, 0.2, j\n0, 1, 0.2, ia\n0, 1, 0.2, jv\nanimators\n0, 1, 0.5, brakes | longlimit: 0.25\n\
         commands2\n0, 1, 0.5, 0.5, 1, 2, 1, 2, c\nshocks2\n0, 1, 5e4, 3e3, 1, 2, 5e4, 7e3, 3, 4, 0.5, 0.5, 1\n\
         shocks3\n0, 1, 5e4, 1e3, 2, 0.1, 0.5, 5e4, 3e3, 1, 0.2, 0.25, 0.5, 0.5, 1",
    );
    opened.assert_warns(&[]);
    let link = |index: usize, key: &str| opened.body["links"][3 + index][key].clone();
    assert_eq!(link(0, "actuator"), Value::Null);
    assert_eq!(link(1, "actuator")["control"], json!({ "aileron": 0.5, "steer": 0.5 }));
    assert_eq!(link(2, "actuator")["control"], json!({ "aileron": -0.5, "elevator": 0.5 }));
    assert_eq!(link(3, "actuator"), json!({ "control": "brake", "lengths": [0.5, 1.25] }));
    assert_eq!(link(4, "actuator")["center"], 1.5);
    assert_eq!(
        [&link(5, "shock")["progression"], &link(5, "shock")["damping_progression"]],
        [&json!([1.0, 3.0]), &json!([2.0, 4.0])]
    );
    assert_eq!([link(6, "damping"), link(6, "shock")["fast_damping"].clone()], [json!(2e3), json!([500.0, 750.0])]);
}

#[test]
fn the_engine_the_axles_and_the_brakes_are_the_files() {
    let wheel = |axle: &str, flags: &str| format!("0.5, 0.2, 4, {axle}, 9999, {flags}, 1, 64, 4e5, 500, a, b\n");
    let wheels = format!("nodes\n4, 0, 1, 2\n5, 0, 1, 3\nwheels\n{}{}", wheel("0, 3", "1, 1"), wheel("4, 5", "4, 2"));
    let opened = frame_and(&format!(
        "{wheels}engine\n1000, 2000, 400, 3, 5, 9, 4, 2, 1, -1\ntorquecurve\n1000, 0.5\n2000, 1\nbrakes\n700\n\
         axles\nw1(0 3), w2(5 4), d(lo)"
    ));
    opened.assert_warns(&[]);
    let own = &opened.body["drivetrain"];
    assert_eq!(
        [&own["gears"], &own["final_drive"], &own["reverse"]],
        [&json!([4.0, 2.0, 1.0]), &json!(3.0), &json!(5.0)]
    );
    // The game doubles the torque where there are axles.
    assert_eq!([&own["torque"], &own["shares"]], [&json!([[1000.0, 400.0], [2000.0, 800.0]]), &json!([0.5, -0.5])]);
    assert_eq!(own["differentials"], json!([{ "sides": [[0], [1]], "locked": true }]));
    let brakes =
        |wheel: usize| ["drive", "brake", "parking_brake"].map(|key| opened.body["wheels"][wheel][key].as_f64());
    assert_eq!([brakes(0), brakes(1)], [[None, Some(700.0), Some(1400.0)], [None, Some(700.0), None]]);
}

#[test]
fn a_hook_takes_what_starts_in_reach_and_a_tie_waits_to_be_asked() {
    let desk = Desk::new();
    desk.write("crane.fixed", "Crane\nnodes\n0, 0, 0, 0, h\n1, 3, 0, 0\nfixes\n0\n1\nties\n1, 2, 1, 0.25, 1");
    desk.write("box.load", "Box\nnodes\n0, 0, 0, 0\nropables\n0");
    desk.write("rail.load", "Rail\nlockgroup_default_nolock\nnodes\n0, 0, 0, 0");
    let placed = |name: &str, file: &str, x: f64, y: f64| json!({ "name": name, "type": "vehicle", "file": file, "position": [x, y, 0] });
    let bodies = [
        placed("crane", "crane.fixed", 0.0, 1.0),
        placed("rail", "rail.load", 0.1, 1.0),
        placed("hooked", "box.load", 0.0, 0.7),
        placed("tied", "box.load", 3.0, 0.0),
    ];
    desk.write("rig.json", json!({ "colliders": [{ "type": "plane" }], "bodies": bodies }).to_string());
    let mut world = World::new(&Rig::open(desk.path("rig.json")).unwrap()).unwrap();
    let heights = |world: &mut World| {
        run(world, 2.5);
        ["rail", "hooked", "tied"].map(|name| (100.0 * body(world, name).center_of_mass().y).round())
    };
    assert_eq!(heights(&mut world), [0.0, 100.0, 0.0]);
    world.set_control("tie", 1.0).and(world.set_control("couple", -1.0)).unwrap();
    assert_eq!(heights(&mut world), [0.0, 0.0, 50.0]);
}

#[test]
fn what_affects_motion_and_is_not_used_is_named() {
    let opened = frame_and(
        "fusedrag\n0, 1, 1\nAntiLockBrakes 1000, 20\nshocks\n0, 1, 1, 1, 1, 1, 1, L\nhydros\n0, 1, 0.1, n, 0.5, 0.5\n\
         props\n0, 1, 2\nset_mystery 4\nanimators\n0, 1, 0.1, roll\nflares\n0, 1, 2",
    );
    opened.assert_warns(&[
        &["line 14", "`fusedrag`"],
        &["line 15", "`antilockbrakes`"],
        &["line 17", "`shocks`", "`L`"],
        &["line 19", "delays", "`hydros`"],
        &["line 22", "`set_mystery`"],
        &["line 24", "`roll`"],
    ]);
}
