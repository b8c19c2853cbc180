//! Generated boxes, balls and meshes.

use approx::assert_relative_eq;
use serde_json::json;
use sinew::World;
use sinew::nalgebra::Vector3;

use crate::common::*;

fn volume(world: &World) -> f64 {
    let body = world.bodies().next().unwrap();
    let points: Vec<Vector3<f64>> = body.nodes().map(|node| node.position().coords).collect();
    body.faces()
        .iter()
        .map(|face| face.map(|corner| points[corner as usize]))
        .map(|[a, b, c]| a.dot(&b.cross(&c)) / 6.0)
        .sum()
}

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
fn a_dropped_ball_squashes_and_recovers() {
    let mut world =
        world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [{ "type": "ball", "position": [0, 1.5, 0] }] }));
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
            weights.iter().for_each(|&(node, weight)| world.add_force(node, [0.0, weight, 0.0].into()).unwrap());
            world.step().unwrap();
        }
        let jelly = world.links().filter(|link| link.stiffness.is_some_and(|stiffness| stiffness > 100.0));
        let worst = jelly.map(|link| (link.length / link.rest_length - 1.0).abs()).reduce(f64::max).unwrap();
        assert!(worst < 0.05, "{name}: a link is {worst} out");
    }
}
