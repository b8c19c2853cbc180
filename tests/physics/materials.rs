//! That a solid has the modulus, the mass and the bounce that it states, whatever its shape.

use std::f64::consts::{PI, TAU};
use std::fmt::Write;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::{Matrix3, Point3, Rotation3, Vector3};
use sinew::{Files, Rig, World};

use crate::common::*;

/// A world whose bodies may name this `file`.
fn with_file(file: (&str, String), rig: &Value) -> World {
    let mut files = Files::new();
    files.insert(file.0, file.1);
    files.insert("rig.json", rig.to_string());
    on_test_device(World::new(&Rig::open_in(&files, "rig.json").unwrap()).unwrap())
}

/// An OBJ file of a closed grid of quads, which wraps round both ways.
fn tube([around, across]: [usize; 2], point: impl Fn(usize, usize) -> Vector3<f64>) -> String {
    let (mut text, index) = (String::new(), |i: usize, j: usize| 1 + i % around * across + j % across);
    for (i, j) in (0..around).flat_map(|i| (0..across).map(move |j| (i, j))) {
        writeln!(text, "v {} {} {}", point(i, j).x, point(i, j).y, point(i, j).z).unwrap();
    }
    for (i, j) in (0..around).flat_map(|i| (0..across).map(move |j| (i, j))) {
        writeln!(text, "f {} {} {} {}", index(i, j), index(i + 1, j), index(i + 1, j + 1), index(i, j + 1)).unwrap();
    }
    text
}

/// About the centre of mass, over the mass.
fn spread(world: &World) -> Matrix3<f64> {
    let arm = |point: Point3<f64>| point - centre_of_mass(world);
    world
        .nodes()
        .map(|node| arm(node.position()) * arm(node.position()).transpose() * node.mass())
        .sum::<Matrix3<f64>>()
        / mass(world)
}

fn lowest_vertex(world: &World) -> f64 {
    world
        .bodies()
        .flat_map(|body| body.skins())
        .flat_map(|skin| skin.vertices)
        .map(|vertex| vertex.y)
        .fold(f64::MAX, f64::min)
}

#[test]
fn a_hanging_box_of_any_shape_and_stiffness_stretches_as_its_modulus_says() {
    for size in [[0.2, 1.0, 0.2], [2.0, 0.2, 1.5], [0.05, 1.0, 0.05], [4.0, 0.2, 4.0], [1.0, 0.5, 0.05]] {
        for strain in [1e-2, 1e-4] {
            let modulus = 200.0 * G * size[1] / (2.0 * strain);
            let bar = json!({ "type": "box", "size": size, "youngs_modulus": modulus, "incompressible": false, "pins": ["top"], "drag": 30 });
            let mut world = world(&json!({ "bodies": [bar] }));
            run(&mut world, 1.0);
            assert_relative_eq!(-0.5 - lowest(&world) / size[1], strain, max_relative = 0.03);
        }
    }
}

#[test]
fn a_cantilever_sags_as_a_beam_in_the_same_few_substeps_at_any_stiffness() {
    for ([length, depth, width], modulus, density) in
        [([0.2_f64, 0.04, 0.04], 1e7, 1000.0), ([1.0, 0.005, 0.03], 2e11, 7800.0)]
    {
        let bar = json!({ "type": "box", "size": [length, depth, width], "youngs_modulus": modulus, "poissons_ratio": 0.3, "density": density, "pins": ["left"], "drag": 20 });
        let mut world = world(&json!({ "bodies": [bar] }));
        watch(&mut world, 0.8, |world| assert!(world.stats().substeps <= 16));
        // Timoshenko's: bending, and shear.
        let per_modulus = density * G * length * length / modulus;
        let sag = per_modulus * (1.5 * (length / depth).powi(2) + 1.2 * 1.3);
        assert_relative_eq!(-0.5 * depth - lowest(&world), sag, max_relative = 0.05);
        let reaction = world.pin_reaction(world.bodies().next().unwrap().id()).unwrap().impulse * 60.0;
        assert_relative_eq!(reaction.y.abs(), mass(&world) * G, max_relative = 0.04);
    }
}

#[test]
fn a_bar_that_lies_askew_in_its_file_sags_as_one_that_is_straight() {
    let (turn, mut text) = (Rotation3::from_euler_angles(0.3, 0.7, -0.5), String::new());
    for corner in 0..8 {
        let point = turn * Vector3::from_fn(|axis, _| [0.2, 0.04, 0.04][axis] * f64::from(corner >> axis & 1));
        writeln!(text, "v {} {} {}", point.x, point.y, point.z).unwrap();
    }
    text += "f 2 4 8 6\nf 1 2 6 5\nf 3 7 8 4\nf 1 3 4 2\nf 5 6 8 7\nf 1 5 7 3\n";
    let bar = json!({ "type": "mesh", "file": "bar.obj", "youngs_modulus": 1e6, "density": 1000, "drag": 15 });
    let down = turn * -Vector3::y();
    let mut world = with_file(("bar.obj", text), &json!({ "gravity": (down * G).as_slice(), "bodies": [bar] }));
    let root = world.nodes().filter(|node| (turn.inverse() * node.position()).x < 1e-6).map(|node| node.id());
    Vec::from_iter(root).into_iter().for_each(|node| world.set_pinned(node, true).unwrap());
    run(&mut world, 1.0);
    let sag = world.nodes().map(|node| node.position().coords.dot(&down)).fold(0.0, f64::max);
    assert_relative_eq!(sag, 0.0154, max_relative = 0.15);
}

#[test]
fn the_whole_strain_has_what_the_material_gives_and_the_error_does_not() {
    let bar = json!({ "type": "box", "size": [0.2, 1, 0.2], "youngs_modulus": 1e4, "poissons_ratio": 0, "pins": ["top"], "drag": 20 });
    let mut world = world(&json!({ "bodies": [bar] }));
    run(&mut world, 2.0);
    assert_relative_eq!(world.whole_strain().max, 200.0 * G / 1e4, max_relative = 0.05);
    assert!(world.stats().strain_max < 1e-3);
}

#[test]
fn a_pulled_bar_narrows_by_its_poissons_ratio() {
    for modulus in [1e5, 1e8] {
        for ratio in [0.0, 0.3, 0.49] {
            let bar = json!({ "type": "box", "size": [0.2, 1, 0.2], "resolution": [3, 11, 3], "youngs_modulus": modulus, "poissons_ratio": ratio, "density": 1e-3 * modulus, "pins": ["top"], "drag": 30 });
            let mut world = world(&json!({ "bodies": [bar] }));
            run(&mut world, 1.0);
            let at = |i: usize, j: usize| world.nodes().nth(33 + 3 * j + i).unwrap().position();
            let (along, across) = ((at(1, 6).y - at(1, 4).y) / 0.2 - 1.0, (at(2, 5).x - at(0, 5).x) / 0.2 - 1.0);
            assert_relative_eq!(along, 0.5e-3 * G, max_relative = 0.05);
            assert_abs_diff_eq!(-across / along, ratio, epsilon = 0.05);
        }
    }
}

#[test]
fn tetrahedra_have_their_modulus_and_their_mass() {
    // A column of cubes, each of six tetrahedra round its diagonal.
    let (layers, mut text) =
        (8, String::from("# vtk DataFile Version 2.0\ncolumn\nASCII\nDATASET UNSTRUCTURED_GRID\n"));
    writeln!(text, "POINTS {} double", 4 * (layers + 1)).unwrap();
    (0..4 * (layers + 1)).for_each(|node| writeln!(text, "{} {} {}", node & 1, -(node / 4), node >> 1 & 1).unwrap());
    writeln!(text, "CELLS {} {}", 6 * layers, 30 * layers).unwrap();
    for (first, [a, b]) in
        (0..layers).flat_map(|layer| [[1, 3], [1, 5], [2, 3], [2, 6], [4, 5], [4, 6]].map(|path| (4 * layer, path)))
    {
        writeln!(text, "4 {first} {} {} {}", first + a, first + b, first + 7).unwrap();
    }
    writeln!(text, "CELL_TYPES {}\n{}", 6 * layers, "10 ".repeat(6 * layers as usize)).unwrap();
    let column = json!({ "type": "mesh", "file": "c.vtk", "scale": 0.125, "density": 500, "youngs_modulus": 1e6, "poissons_ratio": 0, "pins": [0, 1, 2, 3], "drag": 30 });
    let mut world = with_file(("c.vtk", text), &json!({ "bodies": [column] }));
    assert_eq!(world.nodes().count(), 36);
    assert_relative_eq!(mass(&world), 500.0 / 64.0, max_relative = 1e-9);
    run(&mut world, 1.0);
    let end = world.nodes().skip(32).map(|node| node.position().y).sum::<f64>() / 4.0;
    assert_relative_eq!(-1.0 - end, 500.0 * G / 2e6, max_relative = 0.05);
}

#[test]
fn a_solid_has_the_inertia_of_its_true_shape() {
    for (body, squares) in [
        (json!({ "type": "ball", "radius": 2 }), [0.8; 3]),
        (json!({ "type": "box", "size": [1, 2, 6], "youngs_modulus": 1e5 }), [1.0 / 12.0, 1.0 / 3.0, 3.0]),
        (json!({ "type": "box", "size": 6, "resolution": 4 }), [3.0; 3]),
    ] {
        let own = spread(&world(&json!({ "bodies": [body] })));
        assert_relative_eq!(own, Matrix3::from_diagonal(&squares.into()), epsilon = 1e-6, max_relative = 0.005);
    }
    // A pyramid of height 4 on a square of side 2.
    let text = "v -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\nv 0 4 0\nf 1 2 3 4\nf 1 5 2\nf 2 5 3\nf 3 5 4\nf 4 5 1\n";
    let world = with_file(("p.obj", text.into()), &json!({ "bodies": [{ "type": "mesh", "file": "p.obj" }] }));
    assert_abs_diff_eq!(centre_of_mass(&world), Point3::new(0.0, 1.0, 0.0), epsilon = 1e-3);
    assert_abs_diff_eq!(spread(&world), Matrix3::from_diagonal(&Vector3::new(0.2, 0.6, 0.2)), epsilon = 2e-3);
}

#[test]
fn a_thin_pipe_holds_together_and_a_ring_rests_on_its_visible_surface() {
    let pipe = tube([24, 4], |i, j| {
        let (radius, along) = [(0.28, -0.06), (0.3, -0.06), (0.3, 0.06), (0.28, 0.06)][j];
        Rotation3::from_euler_angles(0.0, 0.0, TAU * i as f64 / 24.0) * Vector3::new(radius, 0.0, along)
    });
    let ring = tube([48, 24], |i, j| {
        let (sin, cos) = (TAU * j as f64 / 24.0).sin_cos();
        Rotation3::from_euler_angles(0.0, 0.0, TAU * i as f64 / 48.0) * Vector3::new(0.25 + 0.05 * cos, 0.0, 0.05 * sin)
    });
    for (text, rotation, height) in [(pipe, [0, 0, 0], 0.3), (ring.clone(), [0, 0, 0], 0.3), (ring, [90, 0, 0], 0.05)] {
        let body = json!({ "type": "mesh", "file": "m.obj", "youngs_modulus": 1e8, "rotation": rotation, "position": [0, height + 0.005, 0] });
        let mut world = with_file(("m.obj", text), &json!({ "colliders": [{ "type": "plane" }], "bodies": [body] }));
        run(&mut world, 0.3);
        assert_abs_diff_eq!(lowest_vertex(&world), 0.0, epsilon = 0.002);
        assert_abs_diff_eq!(centre_of_mass(&world).y, height, epsilon = 0.003);
    }
}

/// The share of a fall of 1 m that it rises by.
fn rebound(body: Value) -> f64 {
    let body = with(body, json!({ "position": [0, 1.25, 0] }));
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [body] }));
    run(&mut world, 0.5);
    let mut highest = f64::MIN;
    watch(&mut world, 0.5, |world| highest = highest.max(centre_of_mass(world).y));
    highest - 0.25
}

#[test]
fn a_rigid_or_stiff_box_rebounds_by_its_restitution() {
    for keys in [json!({}), json!({ "resolution": 3 }), json!({ "resolution": 6 }), json!({ "youngs_modulus": 3e9 })] {
        for restitution in [0.0, 0.5, 0.9] {
            let body = with(json!({ "type": "box", "size": 0.5, "restitution": restitution }), keys.clone());
            assert_abs_diff_eq!(rebound(body), restitution * restitution, epsilon = 0.02);
        }
    }
}

#[test]
fn a_rigid_or_stiff_box_rebounds_from_another_by_its_restitution() {
    for keys in [json!({}), json!({ "resolution": 5 }), json!({ "youngs_modulus": 3e9, "resolution": 4 })] {
        for restitution in [0.0, 0.7] {
            let cube = with(json!({ "type": "box", "size": 0.5, "restitution": restitution }), keys.clone());
            let bodies = [(-0.3, 3.0), (0.3, 0.0)]
                .map(|(x, speed)| with(cube.clone(), json!({ "position": [x, 0, 0], "velocity": [speed, 0, 0] })));
            let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": bodies }));
            run(&mut world, 0.2);
            let speeds: Vec<f64> = world.bodies().map(|body| body.velocity().x).collect();
            assert_abs_diff_eq!(speeds[0] + speeds[1], 3.0, epsilon = 1e-3);
            assert_abs_diff_eq!((speeds[1] - speeds[0]) / 3.0, restitution, epsilon = 0.05);
        }
    }
}

#[test]
fn a_soft_solid_rebounds_by_its_restitution_or_else_as_its_material_does() {
    let ball = json!({ "type": "ball", "radius": 0.25 });
    assert!(rebound(ball.clone()) > 0.4);
    for body in [ball, json!({ "type": "box", "size": 0.5, "youngs_modulus": 1e6 })] {
        for restitution in [0.0, 0.4, 0.7] {
            let height = rebound(with(body.clone(), json!({ "restitution": restitution })));
            assert_abs_diff_eq!(height, restitution * restitution, epsilon = 0.05);
        }
    }
}

#[test]
fn a_firm_ball_is_lively_at_whatever_moment_in_a_frame_it_lands() {
    for (youngs_modulus, fall) in [(1e6, 1.0), (1e6, 1.02), (1e6, 1.04), (5e6, 1.0)] {
        let ball = json!({ "type": "ball", "radius": 0.1, "resolution": 5, "youngs_modulus": youngs_modulus });
        let ball = with(ball, json!({ "position": [0, 0.1 + fall, 0] }));
        let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [ball] }));
        run(&mut world, 0.55);
        let mut highest = 0.0_f64;
        watch(&mut world, 0.5, |world| highest = highest.max(lowest(world)));
        assert!((0.4..0.9).contains(&(highest / fall)), "{highest} m from {fall} m, at {youngs_modulus} Pa");
    }
}

#[test]
fn an_elastic_box_rebounds_alike_at_any_stiffness_whether_or_not_it_meets_itself() {
    // While its strain is small, a stiffer box only goes through the same blow sooner.
    let height = |youngs_modulus: f64, self_collision: bool| {
        let cube = json!({ "type": "box", "size": 0.5, "resolution": 5, "youngs_modulus": youngs_modulus });
        rebound(with(cube, json!({ "self_collision": self_collision })))
    };
    let expected = height(5e5, true);
    assert!(expected > 0.25, "it rose by {expected}");
    for (youngs_modulus, self_collision) in [(4e6, false), (4e6, true), (6e7, false)] {
        assert_abs_diff_eq!(height(youngs_modulus, self_collision), expected, epsilon = 0.05);
    }
}

#[test]
fn a_firm_box_pays_for_its_stiffness_only_in_the_frames_of_a_blow() {
    let cube = json!({ "type": "box", "size": 0.3, "resolution": 5, "youngs_modulus": 2e7, "position": [0, 0.6, 0] });
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [cube] }));
    let mut substeps = Vec::new();
    watch(&mut world, 0.55, |world| substeps.push(world.stats().substeps));
    let dear_frames = substeps.iter().filter(|&&count| count > 12).count();
    assert!((1..=3).contains(&dear_frames), "{substeps:?}");
}

#[test]
fn a_firm_ball_leaves_a_bat_as_it_would_a_wall() {
    let speed = 3.0;
    let parting_speed = |bat_speed: f64, start: f64| {
        let motion = json!({ "keyframes": [{ "time": 1, "offset": [0, bat_speed, 0] }] });
        let bat = json!({ "type": "box", "center": [0, -0.5, 0], "size": [3, 1, 3], "motion": motion });
        let ball = json!({ "type": "ball", "radius": 0.1, "resolution": 5, "youngs_modulus": 1e7, "density": 1000 });
        let ball = with(ball, json!({ "position": [0, start, 0], "velocity": [0, bat_speed - speed, 0] }));
        let mut world = world(&json!({ "gravity": [0, 0, 0], "colliders": [bat], "bodies": [ball] }));
        run(&mut world, 0.25);
        momentum(&world).y / mass(&world) - bat_speed
    };
    for start in [0.3, 0.32, 0.34] {
        assert!(parting_speed(0.0, start) > 0.7 * speed);
        assert_relative_eq!(parting_speed(speed, start), parting_speed(0.0, start), max_relative = 0.03);
    }
}

#[test]
fn two_small_balls_that_do_not_spin_rebound_from_each_other() {
    let ball =
        |side: f64| json!({ "type": "ball", "radius": 0.1, "position": [0.3 * side, 0, 0], "velocity": [-side, 0, 0] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [ball(-1.0), ball(1.0)] }));
    run(&mut world, 0.4);
    assert!(world.bodies().all(|body| body.velocity().x * body.center_of_mass().x.signum() > 0.6));
}

/// A rig with a body named "solid", and a weight of `mass` kg that hangs 0.3 m under that one's node at `point`.
fn with_weight(solid: Value, point: [f64; 3], mass: f64) -> Value {
    let solid = with(solid, json!({ "name": "solid", "drag": 6 }));
    let alone = world(&json!({ "bodies": [solid] }));
    let index = alone.nodes().position(|node| (node.position() - Point3::from(point)).norm() < 1e-9).unwrap();
    let weight = json!({ "name": "weight", "drag": 6, "nodes": [{ "mass": mass, "position": [point[0], point[1] - 0.3, point[2]] }] });
    json!({ "bodies": [solid, weight], "links": [{ "nodes": [format!("solid.{index}"), "weight.0"] }] })
}

#[test]
fn a_stiff_cantilever_sags_as_a_beam_under_a_weight_on_a_rigid_link() {
    let (length, depth, width, density) = (0.8_f64, 0.03_f64, 0.04, 700.0);
    for (youngs_modulus, mass) in [(8e9, 8.0), (2e11, 150.0)] {
        let beam = json!({ "type": "box", "size": [length, depth, width], "resolution": [21, 3, 3], "youngs_modulus": youngs_modulus,
            "poissons_ratio": 0.3, "density": density, "pins": ["left"] });
        let mut world = world(&with_weight(beam, [0.5 * length, 0.0, 0.0], mass));
        assert!(energy_gain(&mut world, 3.0, |_| {}) < 0.01);

        let (rigidity, own_mass) = (youngs_modulus * width * depth.powi(3) / 12.0, density * length * depth * width);
        let sag = (mass / 3.0 + own_mass / 8.0) * G * length.powi(3) / rigidity;
        let tip = world.links().last().unwrap().ends[0].position();
        assert_relative_eq!(-tip.y, sag, max_relative = 0.05);
        let reaction = world.pin_reaction(body(&world, "solid").id()).unwrap();
        assert_relative_eq!(-reaction.impulse.y * world.solver().rate, (mass + own_mass) * G, max_relative = 0.02);
    }
}

#[test]
fn a_stiff_plank_bends_as_a_beam_under_a_heavy_crate() {
    let (length, depth, width) = (1.6_f64, 0.03_f64, 0.2);
    for (youngs_modulus, density, mass) in [(9e9, 600.0, 70.0), (2e11, 7800.0, 900.0)] {
        let plank = json!({ "type": "box", "size": [length, depth, width], "resolution": [33, 3, 5], "youngs_modulus": youngs_modulus,
            "poissons_ratio": 0.0, "density": density, "pins": ["left", "right"] });
        let load = json!({ "name": "crate", "type": "box", "size": 0.1, "mass": mass, "drag": 20, "position": [0, 0.05 + 0.5 * depth, 0] });
        let mut world = world(&json!({ "bodies": [plank, load] }));
        assert!(energy_gain(&mut world, 1.0, |_| {}) < 0.01);

        // Both its ends are clamped.
        let (rigidity, own_mass) = (youngs_modulus * width * depth.powi(3) / 12.0, density * length * depth * width);
        let sag = (mass / 192.0 + own_mass / 384.0) * G * length.powi(3) / rigidity;
        assert_relative_eq!(-0.5 * depth - lowest(&world), sag, max_relative = 0.1);
        assert!(body(&world, "crate").velocity().norm() < 0.02 && world.warnings().is_empty());
    }
}

#[test]
fn a_stiff_plank_stops_a_crate_that_falls_on_it() {
    for (youngs_modulus, density, mass, fall) in
        [(1.1e10, 500.0, 12.0, 0.6), (1e10, 600.0, 10.0, 0.5), (2e11, 7800.0, 60.0, 0.35)]
    {
        let plank = json!({ "type": "box", "size": [1.5, 0.03, 0.2], "youngs_modulus": youngs_modulus, "poissons_ratio": 0.3,
            "density": density, "pins": ["left", "right"] });
        let load =
            json!({ "name": "crate", "type": "box", "size": 0.15, "mass": mass, "position": [0, 0.09 + fall, 0] });
        let mut world = world(&json!({ "bodies": [plank, load] }));
        let is_whole = |world: &World| assert!(world.whole_strain().max < 0.1 && lowest(world) > -0.05);
        assert!(energy_gain(&mut world, 0.6, is_whole) < 0.01);
        assert!(world.warnings().is_empty());
    }
}

#[test]
fn a_stiff_block_does_not_pass_through_a_mesh() {
    for youngs_modulus in [8e6, 3e7, 5e9] {
        let block = json!({ "type": "box", "size": 0.3, "resolution": 4, "youngs_modulus": youngs_modulus, "position": [0, 0.8, 0] });
        let ground = json!({ "type": "heightfield", "size": 4, "heights": [[0, 0, 0], [0, 0, 0], [0, 0, 0]] });
        watch(&mut world(&json!({ "colliders": [ground], "bodies": [block] })), 1.0, |world| {
            assert!(lowest(world) > -5e-3)
        });
    }
}

#[test]
fn a_stiff_block_that_friction_holds_against_a_weight_on_a_link_does_not_creep() {
    // The slope is 12°, and the weight slides freely: together they need three quarters of the block's friction.
    let (sin, cos) = 12_f64.to_radians().sin_cos();
    let block = json!({ "name": "block", "type": "box", "size": 0.2, "resolution": 5, "youngs_modulus": 2e9, "mass": 8, "position": [0, 0.1, 0] });
    let alone = world(&json!({ "bodies": [block] }));
    let hook = alone.nodes().position(|node| (node.position() - Point3::new(0.1, 0.05, 0.0)).norm() < 1e-9).unwrap();
    let weight = json!({ "name": "weight", "friction": 0, "nodes": [{ "position": [0.8, 0.05, 0], "radius": 0.05, "mass": 6 }] });
    let mut world = world(
        &json!({ "gravity": [G * sin, -G * cos, 0], "solver": { "sleep": false }, "colliders": [{ "type": "plane" }],
        "bodies": [block, weight], "links": [{ "nodes": [format!("block.{hook}"), "weight.0"] }] }),
    );
    run(&mut world, 2.0);
    let start = body(&world, "block").center_of_mass();
    run(&mut world, 6.0);
    assert_relative_eq!(world.links().last().unwrap().tension, 6.0 * G * sin, max_relative = 0.02);
    assert_abs_diff_eq!(body(&world, "block").center_of_mass(), start, epsilon = 1e-4);
}

#[test]
fn a_heavy_stiff_block_swings_on_a_link_as_a_pendulum() {
    let (length, size) = (1.5, 0.1);
    let block = json!({ "name": "block", "type": "box", "size": size, "resolution": 5, "youngs_modulus": 2e11, "density": 7800,
        "velocity": [0.2, 0, 0] });
    let alone = world(&json!({ "bodies": [block] }));
    let top =
        alone.nodes().position(|node| (node.position() - Point3::new(0.0, 0.5 * size, 0.0)).norm() < 1e-9).unwrap();
    let hook = json!({ "name": "hook", "nodes": [{ "position": [0, length, 0], "pinned": true }] });
    let mut world =
        world(&json!({ "bodies": [block, hook], "links": [{ "nodes": ["hook.0", format!("block.{top}")] }] }));
    let found = period(&mut world, 8.0, |world| body(world, "block").center_of_mass().x);
    assert_relative_eq!(found, TAU * (length / G).sqrt(), max_relative = 0.01);
    assert!(world.stats().substeps <= 16 && world.whole_strain().max < 1e-3);
}

#[test]
fn a_soft_ball_between_two_walls_rebounds_by_its_restitution_from_each() {
    let wall = |side: f64| json!({ "type": "plane", "normal": [-side, 0, 0], "offset": -1 });
    let ball = json!({ "type": "ball", "radius": 0.25, "restitution": 0.5, "velocity": [4, 0, 0] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "colliders": [wall(1.0), wall(-1.0)], "bodies": [ball] }));
    for (seconds, speed) in [(0.6, -2.0), (1.0, 1.0)] {
        run(&mut world, seconds);
        assert_relative_eq!(world.bodies().next().unwrap().velocity().x, speed, max_relative = 0.1);
    }
}

#[test]
fn a_snapshot_opens_however_heavy_or_damped_its_solid_is() {
    for keys in [json!({ "mass": 1e12 }), json!({ "damping": 1e15 })] {
        let world = world(&json!({ "bodies": [with(json!({ "type": "ball", "resolution": 4 }), keys)] }));
        assert_eq!(World::from_snapshot(&world.snapshot()).unwrap().state_hash(), world.state_hash());
    }
}

#[test]
fn a_snapshot_resumes_to_the_bit_in_the_middle_of_a_bounce() {
    let ball = json!({ "type": "ball", "resolution": 4, "restitution": 0.3, "position": [0, 0.6, 0] });
    let steel = json!({ "type": "box", "resolution": 3, "youngs_modulus": 2e11, "position": [3, 0.7, 0], "rotation": [5, 0, 10] });
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [ball, steel] }));
    for _ in 0..30 {
        let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
        [&mut world, &mut resumed].into_iter().for_each(|world| world.step().unwrap());
        assert_eq!(resumed.state_hash(), world.state_hash());
    }
}

#[test]
fn a_ball_rolls_down_a_slope_as_a_solid_sphere_does() {
    let (sin, cos) = 15_f64.to_radians().sin_cos();
    let ball = json!({ "type": "ball", "radius": 0.25, "position": [0, 0.25, 0] });
    let mut world =
        world(&json!({ "gravity": [G * sin, -G * cos, 0], "colliders": [{ "type": "plane" }], "bodies": [ball] }));
    run(&mut world, 1.5);
    assert_relative_eq!(momentum(&world).x / mass(&world) / 1.5, 5.0 / 7.0 * G * sin, max_relative = 0.03);
}

#[test]
fn a_stiff_block_stays_on_a_slope_and_sleeps() {
    let block =
        json!({ "type": "box", "size": 0.3, "youngs_modulus": 2e11, "density": 7800, "position": [0, 0.15, 0] });
    let mut world = world(&json!({ "gravity": [3, -9, 0], "colliders": [{ "type": "plane" }], "bodies": [block] }));
    run(&mut world, 0.5);
    assert_relative_eq!(
        world.contacts().map(|contact| contact.force.y).sum::<f64>(),
        9.0 * mass(&world),
        max_relative = 0.01
    );
    run(&mut world, 1.5);
    assert_abs_diff_eq!(centre_of_mass(&world), Point3::new(0.0, 0.15, 0.0), epsilon = 2e-4);
    assert_eq!(world.stats().awake_islands, 0);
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

#[test]
fn no_cap_on_substeps_makes_a_solid_diverge() {
    for (modulus, substeps) in
        [1e4, 1e7, 2e11].into_iter().flat_map(|modulus| [1, 3].map(|substeps| (modulus, substeps)))
    {
        let rod = json!({ "type": "box", "size": [1, 0.02, 0.02], "resolution": [12, 2, 2], "youngs_modulus": modulus, "pins": ["left"], "position": [0, 2, 3] });
        let cube = json!({ "type": "box", "resolution": 4, "youngs_modulus": modulus, "position": [0, 2, 0], "rotation": [20, 30, 40] });
        let mut world = world(
            &json!({ "solver": { "substeps": substeps }, "colliders": [{ "type": "plane" }], "bodies": [rod, cube] }),
        );
        watch(&mut world, 2.0, |world| assert!(top_speed(world) < 50.0, "{modulus} Pa in {substeps}"));
    }
}

#[test]
fn an_open_hull_floats_until_water_comes_over_its_rim() {
    let mut text = String::new();
    (0..8).for_each(|corner| {
        writeln!(text, "v {} {} {}", corner & 1, 0.4 * f64::from(corner >> 1 & 1), corner >> 2).unwrap()
    });
    text += "f 2 4 8 6\nf 1 2 6 5\nf 1 3 4 2\nf 5 6 8 7\nf 1 5 7 3\n";
    let float = |mass: f64| {
        let hull = json!({ "type": "mesh", "file": "hull.obj", "bending": 1e4, "mass": mass, "drag": 3 });
        let mut world = with_file(("hull.obj", text.clone()), &json!({ "water": {}, "bodies": [hull] }));
        run(&mut world, 4.0);
        -world.nodes().filter(|node| node.id().index() & 2 == 0).map(|node| node.position().y).sum::<f64>() / 4.0
    };
    assert_relative_eq!(float(20.0), 0.02, max_relative = 0.1);
    assert_relative_eq!(float(100.0), 0.1, max_relative = 0.1);
    assert!(float(450.0) > 0.4);
}

#[test]
fn a_twisted_bar_rings_at_its_torsional_frequency() {
    let bar = json!({ "type": "box", "size": [0.2, 2, 0.2], "resolution": [5, 17, 5], "youngs_modulus": 2e5, "poissons_ratio": 0, "viscosity": 0, "pins": ["top"] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "solver": { "rate": 600 }, "bodies": [bar] }));
    let twirl = |node: sinew::Node| {
        Vector3::y().cross(&node.position().coords) * (PI * (1.0 - node.position().y) / 4.0).sin() * node.mass() * 60.0
    };
    let forces: Vec<_> = world.nodes().filter(|node| !node.is_pinned()).map(|node| (node.id(), twirl(node))).collect();
    forces.into_iter().for_each(|(node, force)| world.add_force(node, force).unwrap());
    while world.frame() < 2 || angular_momentum(&world).y > 0.0 {
        world.step().unwrap();
    }
    // A square's torsion constant is 0.844 of its polar moment (Saint-Venant), and a quarter of a period is the length over the speed.
    assert_relative_eq!(world.time(), 2.0 / (0.844_f64 * 1e5 / 200.0).sqrt(), max_relative = 0.05);
}
