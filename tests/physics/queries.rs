//! Filters, contact events, rays and other questions about what is where.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::json;
use sinew::nalgebra::{Point3, Vector3};
use sinew::{Thing, World};

use crate::common::*;

fn label(world: &sinew::World, thing: Thing) -> String {
    match thing {
        Thing::Body(body) => body.name().to_owned(),
        Thing::Collider(collider) => world.colliders().position(|other| other == collider).unwrap().to_string(),
        _ => unreachable!(),
    }
}

#[test]
fn things_collide_only_if_each_has_the_other_in_its_mask() {
    let shelves = [
        ("colliders", json!({ "type": "plane" })),
        ("colliders", json!({ "type": "box", "center": [0, -0.5, 0] })),
        ("colliders", json!({ "type": "heightfield", "heights": [[0, 0], [0, 0]] })),
        ("bodies", json!({ "type": "box", "position": [0, -0.5, 0], "pins": ["top", "bottom"] })),
    ];
    let cases = [
        (json!({}), json!({ "groups": ["a"] }), true),
        (json!({ "groups": ["a", "b"], "mask": ["c"] }), json!({ "groups": ["c"], "mask": ["b"] }), true),
        (json!({ "groups": ["a"] }), json!({ "mask": ["default"] }), false),
        (json!({ "mask": [] }), json!({}), false),
    ];
    for ((list, shelf), (own, shelfs, caught)) in
        shelves.iter().flat_map(|shelf| cases.iter().map(move |case| (shelf, case)))
    {
        // It is tied to a body with no filter, which must make no difference.
        let ball =
            with(json!({ "name": "ball", "nodes": [{ "position": [0.1, 0.5, 0], "radius": 0.1 }] }), own.clone());
        let anchor = json!({ "name": "far", "nodes": [{ "position": [0, 9, 0], "pinned": true }] });
        let mut rig = json!({ "colliders": [], "bodies": [ball, anchor], "links": [{ "nodes": ["ball.0", "far.0"], "kind": "rope", "length": 99 }] });
        rig[list].as_array_mut().unwrap().push(with(shelf.clone(), shelfs.clone()));
        let mut world = world(&rig);
        run(&mut world, 1.0);
        assert_abs_diff_eq!(
            node(&world, "ball.0").position().y,
            if *caught { 0.1 } else { 0.5 - 0.5 * G },
            epsilon = 1e-3
        );
    }
}

#[test]
fn a_soft_cube_at_rest_reports_its_weight_awake_and_asleep() {
    let cube = json!({ "type": "box", "size": 0.4, "mass": 10, "youngs_modulus": 1e5, "position": [3, 0.25, -2] });
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [cube] }));
    for (seconds, awake) in [(2.0, 1), (8.0, 0)] {
        run(&mut world, seconds);
        let [contact] = world.contacts().collect::<Vec<_>>()[..] else { panic!("not one contact") };
        assert_relative_eq!(contact.force, Vector3::y() * 98.1, epsilon = 0.981);
        assert_abs_diff_eq!(contact.point, Point3::new(3.0, 0.0, -2.0), epsilon = 2e-3);
        assert_eq!((contact.normal, contact.began, world.stats().awake_islands), (Vector3::y_axis(), false, awake));
    }
}

#[test]
fn an_impact_is_reported_once_where_it_happened_with_the_momentum_it_changed() {
    let ball = json!({ "name": "ball", "mass": 2, "friction": 0, "nodes": [{ "position": [-1.03, 0.3, 0], "velocity": [3, 0, 0], "radius": 0.2 }], "restitution": 1 });
    let fixed = json!({ "name": "post", "nodes": [{ "radius": 0.3, "pinned": true }] });
    for rig in [
        json!({ "bodies": [ball, fixed] }),
        json!({ "bodies": [ball], "colliders": [{ "type": "sphere", "radius": 0.3 }] }),
    ] {
        let mut world = world(&with(rig, json!({ "gravity": [0, 0, 0], "solver": { "substeps": 50 } })));
        let (mut impulse, mut beginnings) = (Vector3::zeros(), 0);
        watch(&mut world, 1.0, |world| {
            for contact in world.contacts() {
                assert_abs_diff_eq!(contact.normal.into_inner(), Vector3::new(-0.8, 0.6, 0.0), epsilon = 0.01);
                assert_abs_diff_eq!(contact.point, Point3::new(-0.24, 0.18, 0.0), epsilon = 0.005);
                (impulse, beginnings) = (impulse + contact.force / 60.0, beginnings + u32::from(contact.began));
            }
        });
        assert_abs_diff_eq!(impulse, Vector3::new(-0.8, 0.6, 0.0) * 2.0 * 2.0 * 2.4, epsilon = 0.1);
        assert_eq!(beginnings, 1);
    }
}

/// A row of things along X, one every 10 m, each with its top at y = 1 where z = 0.1.
fn row() -> World {
    let top = |radius: f64| 1.0 - (radius * radius - 0.01_f64).sqrt();
    let colliders = json!([
        { "type": "sphere", "center": [0, top(0.5), 0], "radius": 0.5 },
        { "type": "box", "center": [10, 0, 0], "size": [2, 1, 1], "rotation": [0, 0, 90] },
        { "type": "capsule", "from": [19, top(0.5), 0], "to": [21, top(0.5), 0], "radius": 0.5 },
        { "type": "heightfield", "position": [30, 0, 0], "heights": [[0, 2], [0, 2]], "size": 2 },
        { "type": "plane", "offset": -5 },
    ]);
    let bodies = json!([
        { "name": "ball", "nodes": [{ "position": [40, top(0.5), 0], "radius": 0.5 }] },
        { "name": "rope", "type": "rope", "resolution": 2, "position": [49.5, top(0.2), 0], "node_radius": 0.2 },
        { "name": "sheet", "type": "cloth", "resolution": 2, "position": [60, 0.9, 0], "node_radius": 0.1 },
    ]);
    world(&json!({ "colliders": colliders, "bodies": bodies }))
}

#[test]
fn a_ray_finds_the_first_surface_of_every_kind() {
    let (world, round) = (row(), |radius: f64| Vector3::new(0.0, (radius * radius - 0.01_f64).sqrt(), 0.1) / radius);
    let normals = [
        round(0.5),
        Vector3::y(),
        round(0.5),
        Vector3::new(-1.0, 1.0, 0.0).normalize(),
        round(0.5),
        round(0.2),
        Vector3::y(),
    ];
    for ((name, normal), x) in
        ["0", "1", "2", "3", "ball", "rope", "sheet"].into_iter().zip(normals).zip((0..).step_by(10))
    {
        let origin = Point3::new(x.into(), 4.0, 0.1);
        let [hit, ground] = world.cast_ray(origin, Vector3::y() * -7.0).unwrap()[..] else { panic!("not two hits") };
        assert_eq!(ground.thing, Thing::Collider(world.colliders().last().unwrap()));
        assert_eq!(label(&world, hit.thing), name);
        assert_abs_diff_eq!(hit.distance, 3.0, epsilon = 1e-6);
        assert_abs_diff_eq!(hit.point, Point3::new(x.into(), 1.0, 0.1), epsilon = 1e-6);
        assert_abs_diff_eq!(hit.normal.into_inner(), normal, epsilon = 1e-5);
        assert!(world.cast_ray(origin, Vector3::y()).unwrap().is_empty());

        let touched = |radius| {
            world
                .overlap_sphere(hit.point + normal * 0.3, radius)
                .unwrap()
                .into_iter()
                .map(|thing| label(&world, thing))
                .collect::<Vec<_>>()
        };
        assert_eq!((touched(0.299), touched(0.301)), (vec![], vec![name.to_owned()]));
    }
    assert_eq!(world.cast_ray(Point3::new(5.0, 4.0, 0.0), -Vector3::y()).unwrap()[0].distance, 9.0);
    assert_eq!(world.cast_ray(Point3::new(10.0, 0.0, 0.0), Vector3::z()).unwrap()[0].distance, 0.0);
}

#[test]
fn the_nearest_node_is_found_and_bad_questions_are_refused() {
    let world = row();
    assert_eq!(world.nearest_node(Point3::new(52.0, 0.0, 0.0)).unwrap().unwrap().path(), "rope.end");
    assert!(world.cast_ray(Point3::origin(), Vector3::zeros()).is_err());
    assert!(world.overlap_sphere(Point3::origin(), -1.0).is_err());
    assert!(world.nearest_node(Point3::new(f64::NAN, 0.0, 0.0)).is_err());
}

#[test]
fn a_touch_ends_once_and_not_by_falling_asleep() {
    let ball = json!({ "name": "ball", "restitution": 0.5, "nodes": [{ "position": [0, 1, 0], "radius": 0.1 }] });
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [ball] }));
    let (mut touching, mut ends) = (0, 0);
    watch(&mut world, 4.0, |world| {
        touching = touching + world.new_contacts().count() - world.ended_contacts().count();
        ends += world.ended_contacts().count();
        assert_eq!(touching, world.contacts().count());
        assert_eq!(
            World::from_snapshot(&world.snapshot()).unwrap().ended_contacts().count(),
            world.ended_contacts().count()
        );
    });
    assert!(ends >= 3 && touching == 1 && world.stats().awake_islands == 0);
}

#[test]
fn rays_follow_a_body_as_it_moves_and_find_what_trying_every_face_does() {
    let sheet = json!({ "type": "cloth", "resolution": 12, "node_radius": 0, "pins": ["back_left", "front_right"] });
    let (mut world, mut random, mut hits) = (world(&json!({ "bodies": [sheet] })), fastrand::Rng::with_seed(2), 0);
    let start = world.snapshot();
    let mut check = |world: &World| {
        for _ in 0..20 {
            let [origin, target] = [3.0, 0.8].map(|size| Point3::from([(); 3].map(|()| size * (random.f64() - 0.5))));
            let way = (target - origin).normalize();
            let is_hit_within =
                |reach: f64| faces(world).iter().any(|face| pierces([origin, origin + way * reach], face.1));
            match world.cast_ray(origin, way).unwrap().first() {
                Some(hit) => {
                    assert!(is_hit_within(hit.distance + 1e-6) && !is_hit_within(hit.distance - 1e-6));
                    assert_eq!(world.overlap_sphere(hit.point, 1e-6).unwrap().len(), 1);
                    hits += 1;
                }
                None => assert!(!is_hit_within(10.0)),
            }
        }
    };
    watch(&mut world, 0.5, &mut check);
    world.restore(&start).unwrap();
    check(&world);
    assert!(hits > 100);
}
