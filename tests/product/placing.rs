//! How a body's keys place it.

use approx::assert_abs_diff_eq;
use serde_json::json;
use sinew::nalgebra::{Point3, Vector3};

use crate::common::*;

#[test]
fn a_body_is_scaled_then_turned_about_x_y_and_z_then_moved() {
    let nodes = json!([{ "position": [1, 2, 3], "velocity": [0, 1, 0], "radius": 0.1, "mass": 3 }, { "pinned": true }]);
    let placed = json!({ "scale": 2, "rotation": [90, 90, 90], "position": [10, 0, 0], "velocity": [0, 0, 5], "mass": 8, "node_radius": 0.2 });
    let world = world(
        &json!({ "bodies": [with(json!({ "name": "b", "nodes": nodes, "links": [{ "nodes": [0, 1], "length": 4 }] }), placed)] }),
    );
    let [free, pin] = ["b.0", "b.1"].map(|path| node(&world, path));
    // (2, 4, 6) goes to (2, −6, 4), (4, −6, −2) and (6, 4, −2).
    assert_eq!(free.position(), Point3::new(16.0, 4.0, -2.0));
    assert_eq!((free.velocity(), pin.velocity()), (Vector3::new(0.0, 1.0, 5.0), Vector3::zeros()));
    assert_eq!([free.mass(), pin.mass(), free.radius(), pin.radius()], [6.0, 2.0, 0.2, 0.4]);
    assert_eq!(world.links().next().unwrap().rest_length, 8.0);
}

#[test]
fn scale_leaves_the_mass_of_every_type_alone() {
    for kind in ["rope", "cloth", "box", "ball", "ragdoll"] {
        let [plain, scaled] = [1, 3].map(|scale| world(&json!({ "bodies": [{ "type": kind, "scale": scale }] })));
        assert_abs_diff_eq!(mass(&scaled), mass(&plain), epsilon = 1e-9);
        for (small, large) in plain.nodes().zip(scaled.nodes()) {
            assert_abs_diff_eq!(large.position(), small.position() * 3.0, epsilon = 1e-12);
            assert_abs_diff_eq!(large.radius(), small.radius() * 3.0, epsilon = 1e-12);
        }
    }
}

#[test]
fn a_cloth_lies_in_the_xz_plane_with_named_corners_and_sides() {
    let world = world(
        &json!({ "bodies": [{ "name": "c", "type": "cloth", "size": [2, 4], "resolution": [3, 5], "pins": ["left"] }] }),
    );
    assert_eq!(node(&world, "c.back_left").position(), Point3::new(-1.0, 0.0, -2.0));
    assert_eq!(node(&world, "c.14").position(), Point3::new(1.0, 0.0, 2.0));
    assert!(world.nodes().all(|node| node.is_pinned() == (node.position().x == -1.0)));
}

#[test]
fn a_ragdoll_stands_on_its_position_facing_z_with_its_left_at_x() {
    let world = world(
        &json!({ "bodies": [{ "name": "d", "type": "ragdoll", "height": 1.5, "mass": 50, "position": [0, 2, 0] }] }),
    );
    let at = |name: &str| node(&world, &format!("d.{name}"));
    assert_abs_diff_eq!(mass(&world), 50.0, epsilon = 1e-9);
    assert_abs_diff_eq!(at("head").position().y + at("head").radius(), 3.5, epsilon = 1e-9);
    assert_abs_diff_eq!(at("left_toe").position().y - at("left_toe").radius(), 2.0, epsilon = 1e-9);
    assert!(
        at("left_toe").position().z > at("left_ankle").position().z
            && at("pelvis").position().y < at("neck").position().y
    );
    for joint in ["shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe"] {
        assert!(at(&format!("left_{joint}")).position().x > 0.0 && at(&format!("right_{joint}")).position().x < 0.0);
    }
}

#[test]
fn names_may_hold_dots_and_digits() {
    let world = world(&json!({ "bodies": [{ "name": "v1.2", "nodes": [{ "name": "1" }, { "name": "a.b" }, {}] }] }));
    assert_eq!(["v1.2.1", "v1.2.a.b", "v1.2.2"].map(|path| world.find(path).unwrap().index()), [0, 1, 2]);
}
