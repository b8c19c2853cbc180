//! That a solid has the modulus and the mass that it states, whatever its shape.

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

#[test]
fn a_snapshot_opens_however_heavy_or_damped_its_solid_is() {
    for keys in [json!({ "mass": 1e12 }), json!({ "damping": 1e15 })] {
        let world = world(&json!({ "bodies": [with(json!({ "type": "ball", "resolution": 4 }), keys)] }));
        assert_eq!(World::from_snapshot(&world.snapshot()).unwrap().state_hash(), world.state_hash());
    }
}

#[test]
fn a_stiff_block_that_spins_keeps_its_size_and_its_spin() {
    let block = json!({ "type": "box", "size": [0.3, 0.1, 0.2], "resolution": 4, "youngs_modulus": 1e10 });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [block] }));
    spin(&mut world, 25.0);
    let start = angular_momentum(&world);
    run(&mut world, 2.0);
    // Its true strain, ρω²r²/E, is under a millionth.
    assert!(world.whole_strain().max < 1e-4, "{:?}", world.whole_strain());
    assert_relative_eq!(angular_momentum(&world), start, epsilon = 1e-3 * start.norm());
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
