//! Colliders of every shape, still and moving, against nodes, links and faces at any speed.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::{Point3, Vector3};

use crate::common::*;

/// Every kind of floor, with its top at y = 0 around the origin.
fn floors() -> [Value; 5] {
    let vertices = json!([[-20, 0, -20], [20, 0, -20], [20, 0, 20], [-20, 0, 20]]);
    [
        json!({ "type": "plane" }),
        json!({ "type": "box", "center": [0, -1, 0], "size": [40, 2, 40] }),
        json!({ "type": "box", "center": [0, -0.005, 0], "size": [40, 40, 0.01], "rotation": [90, 0, 0] }),
        json!({ "type": "mesh", "vertices": vertices, "faces": [[0, 1, 2], [0, 2, 3]] }),
        json!({ "type": "heightfield", "size": 40, "heights": vec![vec![0; 101]; 101] }),
    ]
}

/// Gravity as on a slope that falls toward +X.
fn tilted(degrees: f64) -> [f64; 3] {
    [G * degrees.to_radians().sin(), -G * degrees.to_radians().cos(), 0.0]
}

fn resting_bodies() -> [Value; 3] {
    [
        json!({ "nodes": [{ "position": [0, 0.1, 0], "radius": 0.1 }] }),
        json!({ "type": "cloth", "resolution": 6, "position": [0, 0.005, 0] }),
        json!({ "type": "box", "position": [0, 0.5, 0] }),
    ]
}

#[test]
fn every_floor_has_coulombs_friction_and_bears_the_weight() {
    for (floor, body) in floors().iter().flat_map(|floor| resting_bodies().map(|body| (floor, body))) {
        let on = |degrees| {
            world(
                &json!({ "solver": { "sleep": false }, "gravity": tilted(degrees), "colliders": [floor], "bodies": [body] }),
            )
        };
        let (mut gentle, what) = (on(20.0), format!("{body} on a {}", floor["type"]));
        run(&mut gentle, 1.0);
        let start = centre_of_mass(&gentle);
        run(&mut gentle, 10.0);
        assert!((centre_of_mass(&gentle) - start).norm() < 2e-5, "{what} crept {}", centre_of_mass(&gentle) - start);
        let force: Vector3<f64> = gentle.contacts().map(|contact| contact.force).sum();
        assert!((force / mass(&gentle) + Vector3::from(tilted(20.0))).norm() < 0.01 * G, "{what}: {force}");

        let mut steep = on(35.0);
        run(&mut steep, 2.0);
        let acceleration = momentum(&steep).x / mass(&steep) / 2.0;
        assert!((acceleration / 1.609 - 1.0).abs() < 0.02, "{what} slid at {acceleration} m/s²");
    }
}

#[test]
fn every_floor_returns_a_bounce_to_the_square_of_the_restitution() {
    for (floor, height) in floors().iter().flat_map(|floor| [0.53, 1.0, 2.71].map(|height| (floor, height))) {
        let ball = json!({ "restitution": 0.8, "nodes": [{ "position": [0.3, height + 0.02, 0.1], "radius": 0.02 }] });
        let mut world = world(&json!({ "colliders": [floor], "bodies": [ball] }));
        let (fall, mut peak) = ((2.0 * height / G).sqrt(), 0.0_f64);
        run(&mut world, 1.2 * fall);
        watch(&mut world, 1.2 * fall, |world| peak = peak.max(lowest(world) - 0.02));
        assert!((peak / height / 0.64 - 1.0).abs() < 0.02, "{} from {height} m: {peak} m", floor["type"]);
        run(&mut world, 10.0);
        assert_eq!(world.stats().awake_islands, 0);
    }
}

#[test]
fn nothing_fast_gets_through_a_thin_wall() {
    let mut random = fastrand::Rng::with_seed(4);
    let nodes: Vec<Value> = (0..100)
        .map(|_| {
            let [x, y, z] = [(); 3].map(|()| random.f64());
            json!({ "position": [-1.0 - 3.0 * x, y, z], "velocity": [100.0, 10.0 * z - 5.0, 10.0 * y - 5.0] })
        })
        .collect();
    let walls = [
        json!({ "type": "box", "size": [0.01, 20, 20] }),
        json!({ "type": "heightfield", "size": 20, "heights": vec![vec![0; 40]; 40], "rotation": [0, 0, 90] }),
    ];
    let rope = json!({ "type": "rope", "position": [-3, 0, 0], "rotation": [0, 20, 30], "velocity": [100, 0, 0] });
    let cube = json!({ "type": "box", "size": 0.2, "position": [-2, 0, 0], "rotation": [10, 20, 30], "velocity": [100, 0, 0] });
    for (wall, body) in
        walls.iter().flat_map(|wall| [json!({ "nodes": nodes }), rope.clone(), cube.clone()].map(|body| (wall, body)))
    {
        for solver in [json!({}), json!({ "substeps": 1 })] {
            let mut world = world(&json!({ "solver": solver, "colliders": [wall], "bodies": [body] }));
            let through = |node: sinew::Node| node.position().x > 3e-3 && node.position().yz().coords.amax() < 10.0;
            watch(&mut world, 0.2, |world| assert!(!world.nodes().any(through), "{} at {solver}", wall["type"]));
            assert!(momentum(&world).x <= 1e-3 * mass(&world));
        }
    }
}

#[test]
fn a_fast_sphere_never_crosses_a_hanging_sheet() {
    let sheet = json!({ "type": "cloth", "size": 2, "resolution": 20, "rotation": [90, 0, 0], "pins": ["back"] });
    let motion = json!({ "keyframes": [{ "time": 0.1, "offset": [0, 0, 3] }] });
    let collider = json!({ "type": "sphere", "center": [0.03, 0.02, -1.2], "radius": 0.05, "motion": motion });
    let ball = json!({ "name": "ball", "nodes": [{ "position": [0.03, 0.02, -1.2], "velocity": [0, 0, 30], "radius": 0.05, "mass": 0.5 }] });
    for (rig, rate) in [json!({ "colliders": [collider], "bodies": [sheet] }), json!({ "bodies": [sheet, ball] })]
        .iter()
        .flat_map(|rig| [(rig, 60), (rig, 1200)])
    {
        let mut world = world(&with(rig.clone(), json!({ "solver": { "rate": rate } })));
        let centre = |world: &sinew::World| match world.colliders().next() {
            Some(sphere) => sphere.pose() * Point3::origin(),
            None => node(world, "ball.0").position(),
        };
        // Until it can have got round the edge, the sheet stays between it and the far side.
        watch(&mut world, 0.067, |world| {
            let ahead = [centre(world), centre(world) + Vector3::new(1e-3, 2e-3, 9.0)];
            assert_eq!(
                faces(world).iter().filter(|face| pierces(ahead, face.1)).count() % 2,
                1,
                "at {} s",
                world.time()
            );
        });
        assert!(centre(&world).z > 0.4);
    }
}

#[test]
fn a_bar_catches_a_rope_between_two_nodes() {
    let bars = [
        json!({ "type": "capsule", "from": [0, 0, -1], "to": [0, 0, 1], "radius": 0.01 }),
        json!({ "type": "box", "size": [0.02, 0.02, 2] }),
    ];
    for bar in bars {
        let rope = json!({ "name": "rope", "type": "rope", "length": 2.25, "resolution": 10, "node_radius": 0.005, "position": [-1.125, 1, 0] });
        let mut world = world(&json!({ "colliders": [bar], "bodies": [rope] }));
        watch(&mut world, 3.0, |world| {
            let [a, b] = ["rope.4", "rope.5"].map(|path| node(world, path).position().coords);
            let over_bar = a + (b - a) * (-a.dot(&(b - a)) / (b - a).norm_squared()).clamp(0.0, 1.0);
            assert!(over_bar.y > 0.0 && over_bar.norm() > 0.015 - 0.002, "{over_bar} at {} s", world.time());
        });
    }
}

#[test]
fn a_ball_rests_in_a_v_where_geometry_says() {
    for (degrees, friction) in
        [90.0_f64, 30.0, 10.0, 5.0].into_iter().flat_map(|degrees| [(degrees, 0.0), (degrees, 0.5)])
    {
        let (sin, cos) = (0.5 * degrees).to_radians().sin_cos();
        let planes =
            [1.0, -1.0].map(|side| json!({ "type": "plane", "normal": [side * cos, sin, 0], "friction": friction }));
        let ball = json!({ "name": "b", "nodes": [{ "position": [0.01, 0.1 / sin + 1.0, 0], "radius": 0.1 }] });
        let mut world = world(&json!({ "solver": { "sleep": false }, "colliders": planes, "bodies": [ball] }));
        run(&mut world, 1.0);
        watch(&mut world, 2.0, |world| {
            assert_abs_diff_eq!(node(world, "b.0").position(), Point3::new(0.0, 0.1 / sin, 0.0), epsilon = 1e-4);
            assert!(top_speed(world) < 1e-4 && world.stats().substeps <= 12, "{degrees}°: {} m/s", top_speed(world));
        });
        assert_relative_eq!(world.contacts().map(|contact| contact.force.y).sum::<f64>(), G, max_relative = 0.01);
    }
}

#[test]
fn a_box_slides_over_many_triangles_without_catching() {
    for (speed, radius) in [(0.5, 0.0), (3.0, 0.0), (15.0, 0.0), (3.0, 0.02)] {
        let floor =
            json!({ "type": "heightfield", "size": [40, 10], "heights": vec![vec![0; 201]; 51], "friction": 0 });
        let placed = json!({ "position": [-16.0, 0.25 + radius, 0], "velocity": [speed, 0, 0.1 * speed], "rotation": [0, 20, 0] });
        let cube = with(json!({ "type": "box", "size": 0.5, "node_radius": radius }), placed);
        let mut world = world(&json!({ "colliders": [floor], "bodies": [cube] }));
        let start = momentum(&world);
        watch(&mut world, 2.0, |world| {
            assert!((momentum(world) - start).norm() < 0.01 * start.norm(), "from {speed} m/s")
        });
        assert_abs_diff_eq!(lowest(&world), radius, epsilon = 1e-3);
    }
}

#[test]
fn a_spike_holds_up_the_middle_of_a_face() {
    let vertices = json!([[0, 0, 0], [-0.1, -1, -0.1], [0.1, -1, -0.1], [0, -1, 0.1]]);
    let spike = json!({ "type": "mesh", "vertices": vertices, "faces": [[0, 1, 2], [0, 2, 3], [0, 3, 1]] });
    let nodes =
        json!([{ "position": [1, 0.5, 0] }, { "position": [-0.5, 0.5, 0.8] }, { "position": [-0.5, 0.5, -0.8] }]);
    let links = json!([{ "nodes": [0, 1] }, { "nodes": [1, 2] }, { "nodes": [2, 0] }]);
    let plate = json!({ "node_radius": 0.01, "nodes": nodes, "links": links, "faces": [[0, 1, 2]] });
    let mut world = world(&json!({ "colliders": [spike], "bodies": [plate] }));
    run(&mut world, 0.6);
    assert_abs_diff_eq!(centre_of_mass(&world).y, 0.01, epsilon = 1e-3);
}

#[test]
fn friction_carries_a_body_round_a_turntable_and_along_a_belt() {
    for floor in floors() {
        for (keyframe, place) in
            [(json!({ "rotation": [0, 45, 0] }), [0.0, -1.0]), (json!({ "offset": [0.2, 0, 0] }), [1.4, 0.0])]
        {
            let motion = json!({ "keyframes": [with(keyframe, json!({ "time": 1 }))], "repeat": true });
            let velocity = if place[0] == 0.0 { [0.0, 0.0, -45_f64.to_radians()] } else { [0.2, 0.0, 0.0] };
            let ball =
                json!({ "name": "b", "nodes": [{ "position": [1, 0.1, 0], "velocity": velocity, "radius": 0.1 }] });
            let mut world =
                world(&json!({ "colliders": [with(floor.clone(), json!({ "motion": motion }))], "bodies": [ball] }));
            run(&mut world, 2.0);
            assert_abs_diff_eq!(node(&world, "b.0").position(), Point3::new(place[0], 0.1, place[1]), epsilon = 2e-3);
        }
    }
}

#[test]
fn a_turning_sphere_turns_the_sheet_on_it() {
    for resolution in [9, 41] {
        let motion = json!({ "keyframes": [{ "time": 1 }, { "time": 5, "rotation": [0, 90, 0] }] });
        let sphere = json!({ "type": "sphere", "radius": 0.5, "friction": 1, "motion": motion });
        let sheet = json!({ "name": "s", "type": "cloth", "size": 0.6, "resolution": resolution, "position": [0, 0.51, 0], "friction": 1 });
        let mut world = world(&json!({ "colliders": [sphere], "bodies": [sheet] }));
        run(&mut world, 5.5);
        let edge = node(&world, "s.back_right").position() - node(&world, "s.back_left").position();
        assert_abs_diff_eq!((-edge.z).atan2(edge.x).to_degrees(), 90.0, epsilon = 3.0);
    }
}

#[test]
fn a_capes_pins_are_on_their_keyframes_in_the_same_step() {
    let keyframes =
        json!([{ "time": 1, "offset": [0, 0, -10] }, { "time": 2, "offset": [0, 0, -20], "rotation": [0, 90, 0] }]);
    let cape = json!({ "name": "cape", "type": "cloth", "resolution": 16, "position": [0, 0, 0.5], "pins": ["back"], "motion": { "keyframes": keyframes, "pivot": [0, 0, 0] } });
    let mut world = world(&json!({ "bodies": [cape] }));
    watch(&mut world, 2.5, |world| {
        let (sin, cos) = ((world.time() - 1.0).clamp(0.0, 1.0) * std::f64::consts::FRAC_PI_2).sin_cos();
        let expected = Point3::new(0.5 * cos, 0.0, -0.5 * sin - 10.0 * world.time().min(2.0));
        assert_abs_diff_eq!(node(world, "cape.back_right").position(), expected, epsilon = 1e-12);
        assert!(rms_strain(world, Some("cape")) <= 0.01);
    });
    assert!(world.move_pin(world.find("cape.0").unwrap(), Point3::origin()).is_err());
}

#[test]
fn a_flag_can_be_pinned_inside_its_pole() {
    let pole = json!({ "type": "capsule", "from": [-0.5, -2, 0], "to": [-0.5, 1, 0], "radius": 0.02 });
    let flag = json!({ "type": "cloth", "resolution": 12, "rotation": [90, 0, 0], "pins": ["left"], "drag": 2, "velocity": [0, 0, 1] });
    let mut world = world(&json!({ "colliders": [pole], "bodies": [flag] }));
    assert!(energy_gain(&mut world, 4.0, |world| assert!(top_speed(world) < 8.0)) < 0.02);
    assert!(world.warnings().is_empty(), "{:?}", world.warnings());
}

#[test]
fn a_crate_stays_down_on_a_rug_on_every_floor_still_or_moving() {
    let creeping = json!({ "motion": { "keyframes": [{ "time": 100, "offset": [1, 0, 0] }] } });
    for floor in floors().into_iter().flat_map(|floor| [with(floor.clone(), creeping.clone()), floor]) {
        let rug = json!({ "type": "cloth", "resolution": 12, "position": [0, 0.005, 0] });
        let cube = json!({ "name": "crate", "type": "box", "size": 0.5, "position": [0, 1, 0] });
        let mut world = world(&json!({ "colliders": [floor], "bodies": [rug, cube] }));
        run(&mut world, 0.45);
        watch(&mut world, 1.0, |world| {
            let height = motion_of(world, "crate").0.y;
            assert!((0.255..0.29).contains(&height), "{} and {}: {height} m", floor["type"], floor["motion"]);
        });
    }
}

#[test]
fn nodes_of_no_radius_stay_on_every_floor_and_out_from_under_a_wall() {
    let nodes = json!([{ "position": [0, 0.1, 0], "velocity": [5, 0, 0] }, { "position": [0, 0.1, 0.2], "velocity": [5, 0, 0] }]);
    let frame = json!({ "nodes": nodes, "links": [{ "nodes": [0, 1], "collides": false }] });
    for floor in floors().into_iter().filter(|floor| floor["type"] != "box") {
        let wall = json!({ "type": "box", "center": [2, 0.5, 0] });
        let mut world = world(&json!({ "colliders": [floor, wall], "bodies": [frame] }));
        run(&mut world, 1.0);
        assert!(
            world.nodes().all(|node| (node.position().xy().coords - Vector3::new(1.5, 0.0, 0.0).xy()).norm() < 1e-3),
            "{}",
            floor["type"]
        );
    }
}

#[test]
fn the_tip_of_a_fast_blade_hits_what_is_in_its_circle() {
    for degrees in [20.0_f64, 60.0, 120.0] {
        let motion = json!({ "keyframes": [{ "time": 1, "rotation": [0, 60.0 * degrees, 0] }] });
        let (sin, cos) = (0.5 * degrees).to_radians().sin_cos();
        let node = json!({ "nodes": [{ "position": [0.99 * cos, 0, -0.99 * sin], "radius": 0.002 }] });
        let blade = json!({ "type": "box", "size": [2, 0.2, 0.01], "motion": motion });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "colliders": [blade], "bodies": [node] }));
        world.step().unwrap();
        assert_relative_eq!(top_speed(&world), 0.99 * 60.0 * degrees.to_radians(), max_relative = 0.25);
    }
}

#[test]
fn a_whirled_weight_keeps_to_its_circle_while_the_hub_travels() {
    for (degrees, travel) in [(6.0_f64, 0.0), (30.0, 0.0), (30.0, 20.0), (-60.0, 0.0)] {
        let rate = 60.0 * degrees.to_radians();
        let keyframe = json!({ "time": 1, "offset": [travel, 0, 0], "rotation": [0, 60.0 * degrees, 0] });
        let motion = json!({ "keyframes": [keyframe], "repeat": true, "pivot": [0, 0, 0] });
        let weight = json!({ "position": [1, 0, 0], "velocity": [travel, 0, -rate] });
        let nodes = json!([{ "position": [0.5, 0, 0], "pinned": true }, weight]);
        let sling = json!({ "name": "s", "nodes": nodes, "links": [{ "nodes": [0, 1] }], "motion": motion });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [sling] }));
        watch(&mut world, 1.0, |world| {
            let hub = Vector3::new(travel, 0.0, 0.0);
            for (name, radius) in [("s.0", 0.5), ("s.1", 1.0)] {
                let own = node(world, name);
                assert_relative_eq!((own.position().coords - hub * world.time()).norm(), radius, max_relative = 2e-3);
                assert_relative_eq!((own.velocity() - hub).norm(), rate.abs() * radius, max_relative = 0.02);
            }
        });
    }
}

#[test]
fn a_platform_that_goes_round_a_pivot_carries_its_load() {
    let rate = 3.0_f64;
    let turn = json!({ "time": 1, "rotation": [0, rate.to_degrees(), 0] });
    let motion = json!({ "keyframes": [turn], "repeat": true, "pivot": [0, 0, 0] });
    let platform =
        json!({ "type": "box", "size": [4, 0.1, 1], "center": [1.5, -0.05, 0], "friction": 0.8, "motion": motion });
    let load = json!({ "position": [0.25, 0.05, 0], "velocity": [0, 0, -0.25 * rate], "radius": 0.05 });
    let mut world =
        world(&json!({ "colliders": [platform], "bodies": [{ "name": "b", "friction": 0.8, "nodes": [load] }] }));
    run(&mut world, 4.0);
    let (sin, cos) = (4.0 * rate).sin_cos();
    assert_abs_diff_eq!(node(&world, "b.0").position(), Point3::new(0.25 * cos, 0.05, -0.25 * sin), epsilon = 2e-3);
}

#[test]
fn a_drum_and_a_rotor_turn_the_right_way_at_any_speed() {
    for rpm in [1000.0, 3000.0, 3600.0, -5000.0_f64] {
        let rate = (6.0 * rpm).to_radians();
        let motion =
            json!({ "keyframes": [{ "time": 1, "rotation": [0, 0, 6.0 * rpm] }], "repeat": true, "pivot": [0, 0, 0] });
        let drum = json!({ "type": "sphere", "radius": 5, "motion": motion });
        let load = json!({ "name": "load", "nodes": [{ "position": [0, 5, 0] }] });
        let rotor =
            json!({ "name": "rotor", "nodes": [{ "position": [0.1, 0, 9], "pinned": true }], "motion": motion });
        let mut world = world(&json!({ "colliders": [drum], "bodies": [load, rotor] }));
        run(&mut world, 0.1);
        let (load, pin) = (node(&world, "load.0"), node(&world, "rotor.0"));
        assert_relative_eq!(load.velocity().x, -rpm.signum() * 0.5 * G * 0.1, max_relative = 0.05);
        assert_abs_diff_eq!(pin.velocity(), (Vector3::z() * rate).cross(&pin.position().coords), epsilon = 1e-6);
    }
}

#[test]
fn each_of_many_colliders_is_met_wherever_it_has_gone() {
    let place = |index: u32| [index % 20, index / 20].map(|step| 2.0 * f64::from(step));
    let top = |index: u32| 0.001 * f64::from(index);
    let tile = |index: u32| {
        let [x, z] = place(index);
        json!({ "type": "box", "size": 1, "center": [x, top(index) - 0.5, z] })
    };
    let chosen = [0, 57, 213, 399];
    let ball = |index: u32| {
        let [x, z] = place(index);
        json!({ "node_radius": 0.05, "nodes": [{ "position": [x, 1, z] }] })
    };
    let mut world = world(&json!({ "colliders": Vec::from_iter((0..400).map(tile)), "bodies": chosen.map(ball) }));
    world.step().unwrap();

    // The tile from one corner is put over that of the other.
    nudge_collider(&mut world, 19, Vector3::new(0.0, 0.5 - top(19), place(399)[1]));
    run(&mut world, 1.5);
    let heights = Vec::from_iter(world.nodes().map(|node| node.position().y - 0.05));
    assert_abs_diff_eq!(&heights[..], &[top(0), top(57), top(213), 0.5][..], epsilon = 1e-5);
}
