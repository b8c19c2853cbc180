//! Generated boxes, balls and meshes.

use approx::assert_relative_eq;
use serde_json::json;
use sinew::World;
use sinew::nalgebra::Vector3;

use crate::common::*;

#[test]
fn a_hanging_bar_stretches_as_its_modulus_says() {
    for resolution in [[3, 11, 3], [5, 21, 5]] {
        let bar = json!({ "type": "box", "size": [0.2, 1, 0.2], "resolution": resolution, "density": 1000, "youngs_modulus": 1e6, "pins": ["top"], "drag": 10 });
        let mut world = world(&json!({ "bodies": [bar] }));
        assert_relative_eq!(mass(&world), 40.0, max_relative = 1e-9);
        run(&mut world, 2.0);
        assert_relative_eq!(-0.5 - lowest(&world), 1000.0 * G / 2e6, max_relative = 0.1);
    }
}

#[test]
fn surfaces_are_closed_and_face_outward() {
    assert_relative_eq!(
        volume(&world(
            &json!({ "bodies": [{ "type": "box", "size": [1, 2, 3], "resolution": [2, 3, 4], "position": [5, 6, 7] }] })
        )),
        6.0,
        max_relative = 1e-9
    );
    let ball = world(&json!({ "bodies": [{ "type": "ball", "radius": 2, "resolution": 12, "position": [5, 6, 7] }] }));
    assert_relative_eq!(volume(&ball), 4.0 / 3.0 * std::f64::consts::PI * 8.0, max_relative = 0.02);
}

#[test]
fn a_dropped_ball_that_is_compressible_squashes_and_recovers() {
    let ball = json!({ "type": "ball", "incompressible": false, "position": [0, 1.5, 0] });
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [ball] }));
    let (start, mut least) = (volume(&world), f64::INFINITY);
    assert!(energy_gain(&mut world, 5.0, |world| least = least.min(volume(world))) < 0.02);
    assert!(least < 0.98 * start);
    assert_relative_eq!(volume(&world), start, max_relative = 0.02);
}

#[test]
fn the_models_jellies_get_their_shape_back() {
    for name in ["jelly", "showcase"] {
        let mut world = model(name);
        run(&mut world, 2.5);
        // Their own weight dents them, so take it off.
        let weights: Vec<_> = world.nodes().map(|node| (node.id(), node.mass() * G)).collect();
        for _ in 0..60 {
            weights.iter().for_each(|&(node, weight)| world.add_force(node, [0.0, weight, 0.0]).unwrap());
            world.step().unwrap();
        }
        let jelly = world.links().filter(|link| link.stiffness == Some(0.0));
        let worst = jelly.map(|link| (link.length / link.rest_length - 1.0).abs()).reduce(f64::max).unwrap();
        assert!(worst < 0.05, "{name}: a link is {worst} out");
    }
}

#[test]
fn an_incompressible_cube_keeps_its_volume_when_dropped_and_squeezed() {
    let keyframes = [(2.0, 0.0), (2.5, -2.5), (3.5, -2.9), (4.0, -2.9), (4.2, 0.0)]
        .map(|(time, height)| json!({ "time": time, "offset": [0, height, 0] }));
    let plate = json!({ "type": "box", "size": [9, 1, 9], "center": [0, 3.5, 0], "friction": 0, "motion": { "keyframes": keyframes } });
    let cube = json!({ "type": "box", "size": 0.5, "resolution": 5, "density": 1000, "youngs_modulus": 1e5, "friction": 0, "drag": 0.2, "position": [0, 2.25, 0] });
    let mut world = world(&json!({ "colliders": [{ "type": "plane", "friction": 0 }, plate], "bodies": [cube] }));
    watch(&mut world, 6.2, |world| assert_relative_eq!(volume(world), 0.125, max_relative = 0.02));
    assert!(least_corner(&world, 5) > 0.0);
}

#[test]
fn a_cube_recovers_from_being_turned_inside_out() {
    let cube =
        json!({ "type": "box", "size": 0.5, "resolution": 3, "density": 1000, "youngs_modulus": 1e5, "drag": 5 });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [cube] }));
    // A blow that sends the middle of the top right through the cube.
    let top = world.nodes().find(|node| (node.position().coords - Vector3::y() * 0.25).norm() < 1e-6).unwrap();
    world.add_force(top.id(), Vector3::y() * (-top.mass() * 60.0 * 80.0)).unwrap();
    let mut least = f64::INFINITY;
    watch(&mut world, 2.0, |world| least = least.min(least_corner(world, 3)));
    assert!(least < 0.0 && least_corner(&world, 3) > 0.9 * 0.25_f64.powi(3), "{least}, {}", least_corner(&world, 3));
}

/// The least signed volume that the three edges at any corner of any cell span, in a box of `side`³ nodes.
fn least_corner(world: &World, side: usize) -> f64 {
    let (points, steps): (Vec<_>, _) = (world.nodes().map(|node| node.position()).collect(), [1, side, side * side]);
    let cells = (0..points.len()).filter(|first| steps.iter().all(|step| first / step % side < side - 1));
    let at_corner = |first: usize, corner: usize| {
        let point =
            |corner: usize| points[first + (0..3).map(|axis| (corner >> axis & 1) * steps[axis]).sum::<usize>()];
        let [x, y, z] = [1, 2, 4].map(|axis| point(corner | axis) - point(corner & !axis));
        x.cross(&y).dot(&z)
    };
    cells.flat_map(|first| (0..8).map(move |corner| at_corner(first, corner))).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_ball_takes_hardly_more_substeps_than_a_cube_of_its_volume() {
    let substeps = |shape: serde_json::Value| {
        let mut world = world(&json!({ "bodies": [with(shape, json!({ "youngs_modulus": 3e4 }))] }));
        world.step().unwrap();
        world.stats().substeps as f64
    };
    for resolution in [5, 7, 9] {
        let ball = substeps(json!({ "type": "ball", "radius": 0.31, "resolution": resolution }));
        let cube = substeps(json!({ "type": "box", "size": 0.5, "resolution": resolution }));
        assert!(ball < 1.4 * cube, "{ball} and {cube} at a resolution of {resolution}");
    }
}
