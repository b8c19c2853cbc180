//! Body against body, and against itself.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::{Point3, Vector3};
use sinew::{Link, Node, Thing, World};

use crate::common::*;

type Triangle = [Point3<f64>; 3];

fn ground() -> Value {
    json!([{ "type": "plane" }])
}

#[test]
fn two_nodes_part_at_the_textbook_velocities() {
    for (ratio, restitution, speed) in
        [(1.0, 1.0, 2.0), (10.0, 1.0, 2.0), (10.0, 0.5, 3.1), (1.0, 0.0, 2.0), (0.1, 1.0, 150.0)]
    {
        for start in [0.5, 0.507, 0.519, 0.5333] {
            let ball = |name: &str, x: f64, speed: f64, mass: f64| json!({ "name": name, "restitution": restitution, "nodes": [{ "position": [x, 0, 0], "velocity": [speed, 0, 0], "mass": mass, "radius": 0.05 }] });
            let mut world = world(
                &json!({ "gravity": [0, 0, 0], "bodies": [ball("a", -start, speed, 1.0), ball("b", 0.0, 0.0, ratio)] }),
            );
            run(&mut world, 0.5);
            let expected = [1.0 - restitution * ratio, 1.0 + restitution].map(|factor| speed * factor / (1.0 + ratio));
            for (path, expected) in ["a.0", "b.0"].into_iter().zip(expected) {
                assert_abs_diff_eq!(node(&world, path).velocity(), Vector3::x() * expected, epsilon = 1e-3 * speed);
            }
        }
    }
}

#[test]
fn a_blow_is_passed_on_to_a_body_that_was_out_of_reach() {
    let ball = |x: f64, speed: f64| json!({ "restitution": 1, "nodes": [{ "position": [x, 0, 0], "velocity": [speed, 0, 0], "radius": 0.05 }] });
    // The light second ball leaves at twice the speed, past all that the first had claimed.
    let bodies = [
        with(ball(-0.11, 60.0), json!({ "mass": 1000 })),
        ball(0.0, 0.0),
        with(ball(1.5, 0.0), json!({ "name": "far", "mass": 1e6 })),
    ];
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": bodies }));
    world.step().unwrap();
    assert!(node(&world, "body1.0").position().x < node(&world, "far.0").position().x - 0.09);
}

#[test]
fn collisions_of_any_bodies_keep_momentum_and_gain_no_energy() {
    let kinds = [
        json!({ "type": "box", "size": 0.5 }),
        json!({ "type": "ball", "radius": 0.3, "resolution": 4 }),
        json!({ "type": "cloth", "resolution": 8 }),
        json!({ "type": "rope", "resolution": 8 }),
        json!({ "type": "ragdoll", "height": 0.8 }),
        json!({ "nodes": [{ "radius": 0.2 }] }),
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let couples = (0..kinds.len()).flat_map(|first| (0..=first).map(move |second| (first, second)));
    for ((first, second), friction) in couples.flat_map(|couple| [(couple, 0.0), (couple, 0.5)]) {
        let mut placed = |kind: usize, name: &str, side: f64| {
            let rotation = [(); 3].map(|()| 360.0 * random.f64());
            let body = with(
                kinds[kind].clone(),
                json!({ "name": name, "friction": friction, "mass": 1.0 + 4.0 * random.f64(), "rotation": rotation }),
            );
            let position = Vector3::x() * side - centre_of_mass(&world(&json!({ "bodies": [body] }))).coords;
            with(body, json!({ "position": position.as_slice(), "velocity": [-3.0 * side, 0, 0] }))
        };
        let mut world =
            world(&json!({ "gravity": [0, 0, 0], "bodies": [placed(first, "a", -1.0), placed(second, "b", 1.0)] }));
        let (start, spin, energy, what) = (
            momentum(&world),
            angular_momentum(&world),
            world.energy(),
            format!("{} and {}", kinds[first], kinds[second]),
        );
        watch(&mut world, 1.0, |world| {
            let (gain, (crossings, depth)) = (world.energy() / energy - 1.0, penetration(world));
            assert!(
                gain < 0.02 && crossings == 0 && depth < 0.005,
                "{what}: gain {gain}, {crossings} crossings, {depth} m"
            );
        });
        let changes = [(momentum(&world) - start).norm(), (angular_momentum(&world) - spin).norm()];
        // A node cannot spin, so friction at its rim loses angular momentum.
        assert!(changes[0] < 1e-4 && (friction > 0.0 || changes[1] < 0.15), "{what}: {changes:?}");
        assert!(motion_of(&world, "a").1.x < 2.9, "{what} did not collide");
    }
}

/// Whether a link collides: a sheet's springs and a ragdoll's scaffolding do not.
fn is_flesh(link: &Link) -> bool {
    link.stiffness.is_none() && link.radius.is_some()
}

/// The faces of each body that has some, and whether it is solid, as only a body of no thickness is here.
fn surfaces(world: &World) -> Vec<(&str, bool, Vec<Triangle>)> {
    let (faces, node) = (faces(world), |id| world.node(id).unwrap());
    let bodies = faces.chunk_by(|a, b| node(a.0[0]).body().name() == node(b.0[0]).body().name());
    let surface = |faces: &[(_, _)]| faces.iter().map(|face: &([sinew::NodeId; 3], _)| face.1).collect();
    bodies
        .map(|faces| (node(faces[0].0[0]).body().name(), node(faces[0].0[0]).radius() == 0.0, surface(faces)))
        .collect()
}

/// How many links run through another body's sheet, and how far any is inside a convex solid, in m.
fn penetration(world: &World) -> (usize, f64) {
    let (surfaces, mut crossings, mut depth) = (surfaces(world), 0, 0.0_f64);
    for link in world.links().filter(is_flesh) {
        let [from, to] = link.ends.map(Node::position);
        for (_, solid, faces) in surfaces.iter().filter(|surface| surface.0 != link.ends[0].body().name()) {
            crossings += faces.iter().filter(|&&face| !solid && pierces([from, to], face)).count();
            for point in (0..=10).filter(|_| *solid).map(|tenths| from.lerp(&to, 0.1 * f64::from(tenths))) {
                let behind = |&[a, b, c]: &Triangle| (a - point).dot(&(b - a).cross(&(c - a)).normalize());
                depth = depth.max(faces.iter().map(behind).fold(f64::MAX, f64::min));
            }
        }
    }
    (crossings, depth)
}

#[test]
fn a_small_ball_is_caught_by_coarse_cloth() {
    for (mass, height) in [(0.02, 1.0), (1.0, 3.0)] {
        let cloth = json!({ "type": "cloth", "resolution": 11, "pins": ["left", "right", "back", "front"] });
        let ball =
            json!({ "name": "ball", "mass": mass, "nodes": [{ "position": [0.07, height, 0.03], "radius": 0.015 }] });
        let mut world = world(&json!({ "bodies": [cloth, ball] }));
        // The heavy one bounces off in the end, as from a trampoline.
        watch(&mut world, if mass < 1.0 { 4.0 } else { 2.0 }, |world| {
            let centre = node(world, "ball.0").position();
            assert!(
                faces(world).iter().any(|face| pierces([centre, centre - Vector3::y() * 9.0], face.1)),
                "at {} s",
                world.time()
            );
        });
    }
}

#[test]
fn a_stack_of_thirty_boxes_stands_for_a_minute() {
    let storey =
        |index: u32| json!({ "type": "box", "size": [1, 0.5, 1], "position": [0, 0.25 + 0.5 * f64::from(index), 0] });
    let bodies: Vec<Value> = (0..30).map(storey).collect();
    let mut world =
        world(&json!({ "solver": { "tolerance": 0.001, "sleep": false }, "colliders": ground(), "bodies": bodies }));
    let (start, _) = motion_of(&world, "body29");
    watch(&mut world, 60.0, |world| {
        let drift = motion_of(world, "body29").0 - start;
        assert!(drift.norm() < 0.05, "{drift} at {} s", world.time());
    });
    // Each bears all that is above it.
    for (contact, above) in
        world.contacts().filter(|contact| matches!(contact.other, Thing::Body(_))).zip((1..30).rev())
    {
        assert_relative_eq!(-contact.force.y, f64::from(above) * 100.0 * G, max_relative = 0.01);
    }
    assert!(world.contacts().count() == 30 && world.warnings().is_empty());
}

#[test]
fn a_pile_of_a_hundred_boxes_settles_and_sleeps() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut dropped = |index: u32| {
        let [x, y, z] = [index % 4, index / 16, index / 4 % 4].map(|place| 1.6 * f64::from(place) + 0.1 * random.f64());
        json!({ "type": "box", "size": [1, 0.5, 1], "position": [x, y + 0.8, z], "rotation": ([(); 3].map(|()| 360.0 * random.f64())) })
    };
    let mut world = world(&json!({ "colliders": ground(), "bodies": (0..100).map(&mut dropped).collect::<Vec<_>>() }));
    assert!(energy_gain(&mut world, 20.0, |_| {}) < 0.02);
    assert_eq!((world.stats().awake_islands, top_speed(&world)), (0, 0.0));
    assert!(penetration(&world).1 < 0.01, "{} m deep", penetration(&world).1);
    assert_relative_eq!(floor_force(&world), mass(&world) * G, max_relative = 0.01);
}

fn floor_force(world: &World) -> f64 {
    world.contacts().filter(|contact| matches!(contact.other, Thing::Collider(_))).map(|contact| contact.force.y).sum()
}

#[test]
fn two_sheets_fall_in_a_heap_without_crossing_and_come_to_rest() {
    let sheet =
        json!({ "type": "cloth", "size": 0.4, "resolution": 25, "node_radius": 0.0015, "self_collision": true });
    for lean in [90.0, 87.0] {
        let bodies = [
            with(sheet.clone(), json!({ "position": [0, 0.3, 0], "rotation": [lean, 0, 0] })),
            with(sheet.clone(), json!({ "position": [0, 1.2, 0], "rotation": [10, 30, 0] })),
        ];
        let mut world = world(&json!({ "solver": { "sleep": false }, "colliders": ground(), "bodies": bodies }));
        watch(&mut world, 5.0, |world| assert_eq!(crossings(world), 0, "{lean}°, frame {}", world.frame()));
        assert!(top_speed(&world) < 0.005, "{lean}°: {} m/s", top_speed(&world));
        assert!(world.contacts().any(|contact| matches!(contact.other, Thing::Body(other) if other.name() == "body1")));
    }
}

#[test]
fn a_body_passes_through_itself_unless_told_not_to() {
    for self_collision in [false, true] {
        let nodes = json!([{ "pinned": true, "position": [-1, 0, 0] }, { "pinned": true, "position": [1, 0, 0] }, { "position": [0, 1, 0], "radius": 0.1 }]);
        let body = json!({ "name": "b", "nodes": nodes, "links": [{ "nodes": [0, 1], "radius": 0.05 }], "self_collision": self_collision });
        let mut world = world(&json!({ "bodies": [body] }));
        run(&mut world, 1.0);
        assert_abs_diff_eq!(
            node(&world, "b.2").position().y,
            if self_collision { 0.15 } else { 1.0 - 0.5 * G },
            epsilon = 1e-3
        );
    }
}

#[test]
fn friction_between_bodies_holds_and_then_slides_as_coulomb_says() {
    for (degrees, expected) in [(20.0_f64, 0.0), (35.0, 1.609)] {
        let gravity = [G * degrees.to_radians().sin(), -G * degrees.to_radians().cos(), 0.0];
        let slab = json!({ "type": "box", "size": [6, 0.5, 2], "position": [0, 0.25, 0], "friction": 1 });
        let block = json!({ "name": "block", "type": "box", "size": [0.5, 0.25, 0.5], "position": [-2, 0.625, 0.1], "friction": 0.25 });
        let mut world = world(
            &json!({ "solver": { "sleep": false }, "gravity": gravity, "colliders": [{ "type": "plane", "friction": 2 }], "bodies": [slab, block] }),
        );
        run(&mut world, 0.5);
        let ((place, velocity), seconds) = (motion_of(&world, "block"), if expected == 0.0 { 30.0 } else { 1.0 });
        run(&mut world, seconds);
        assert_relative_eq!((motion_of(&world, "block").1 - velocity).x, expected, max_relative = 0.02, epsilon = 1e-4);
        assert!(expected > 0.0 || (motion_of(&world, "block").0 - place).norm() < 1e-4);
    }
}

#[test]
fn a_heavy_body_rests_on_a_light_sheet_on_the_floor() {
    for heavy in [
        json!({ "type": "box", "size": 0.5, "position": [0, 1, 0], "rotation": [20, 10, 30] }),
        json!({ "type": "ragdoll", "position": [0, 0.5, -0.5], "rotation": [40, 0, 0] }),
    ] {
        let carpet = json!({ "type": "cloth", "size": 4, "resolution": 30, "position": [0, 0.005, 0] });
        let mut world = world(
            &json!({ "colliders": ground(), "bodies": [carpet, with(heavy.clone(), json!({ "name": "heavy" }))] }),
        );
        assert!(energy_gain(&mut world, 8.0, |_| {}) < 0.02);
        let lowest = body(&world, "heavy")
            .nodes()
            .filter(|node| !node.label().contains('_') || node.radius() > 0.0)
            .map(|node| node.position().y - node.radius())
            .fold(f64::MAX, f64::min);
        assert!(
            (0.006..0.012).contains(&lowest) && top_speed(&world) < 1e-3,
            "{heavy}: at {lowest} m, {} m/s",
            top_speed(&world)
        );
        assert_relative_eq!(floor_force(&world), mass(&world) * G, max_relative = 0.02);
    }
}

#[test]
fn bodies_that_start_overlapping_are_eased_apart() {
    let cube = |position: [f64; 3]| json!({ "type": "box", "position": position });
    let ball = |x: f64| json!({ "nodes": [{ "position": [x, 0, 0], "radius": 0.5 }] });
    let cases = [
        (cube([0.0; 3]), cube([0.5, 0.0, 0.0]), 0.99),
        (cube([0.0; 3]), cube([0.0; 3]), 0.99),
        (ball(0.0), ball(0.3), 0.99),
        (cube([0.0; 3]), json!({ "nodes": [{ "position": [0.2, 0, 0], "radius": 0.05 }] }), 0.54),
        (
            json!({ "type": "ball", "resolution": 5 }),
            json!({ "type": "cloth", "size": 2, "resolution": 9, "position": [0, 0.2, 0] }),
            0.48,
        ),
    ];
    for (a, b, apart) in cases {
        let what = format!("{a} and {b}");
        let mut world = world(
            &json!({ "gravity": [0, 0, 0], "bodies": [with(a, json!({ "name": "a" })), with(b, json!({ "name": "b" }))] }),
        );
        let centre = centre_of_mass(&world);
        watch(&mut world, 3.0, |world| assert!(top_speed(world) < 0.6, "{what}"));
        let distance = (motion_of(&world, "a").0 - motion_of(&world, "b").0).norm();
        assert!(
            (apart..apart + 0.1).contains(&distance) && top_speed(&world) < 0.05,
            "{what}: {distance} m, {} m/s",
            top_speed(&world)
        );
        assert_abs_diff_eq!(centre_of_mass(&world), centre, epsilon = 1e-5);
    }
}

#[test]
fn a_body_that_starts_sunk_in_something_comes_to_rest_on_it() {
    let floor = json!({ "type": "heightfield", "size": 10, "heights": vec![vec![1; 9]; 9] });
    let (block, plane) =
        (json!({ "type": "box", "size": [4, 1, 4], "center": [0, 0.5, 0] }), json!({ "type": "plane", "offset": 1 }));
    let under = json!({ "type": "box", "size": [4, 1, 4], "position": [0, 0.5, 0] });
    for (colliders, mut bodies) in
        [(json!([floor]), vec![]), (json!([block]), vec![]), (json!([plane]), vec![]), (ground(), vec![under])]
    {
        bodies.push(
            json!({ "name": "jelly", "type": "box", "youngs_modulus": 1e6, "resolution": 4, "position": [0, 1.2, 0] }),
        );
        let mut world = world(&json!({ "colliders": colliders, "bodies": bodies }));
        watch(&mut world, 3.0, |world| assert!(top_speed(world) < 0.7, "{colliders}: {} m/s", top_speed(world)));
        assert_abs_diff_eq!(motion_of(&world, "jelly").0.y, 1.5, epsilon = 0.01);
    }
}

#[test]
fn tied_bodies_collide_but_not_at_their_knot() {
    let rope = json!({ "name": "rope", "type": "rope", "position": [0.25, 0.515, 0.25], "rotation": [0, 135, 0], "resolution": 12, "length": 0.6, "drag": 3 });
    let cube = json!({ "name": "cube", "type": "box", "size": 0.5, "position": [0, 0.25, 0], "mass": 5 });
    let mut world = world(
        &json!({ "colliders": ground(), "bodies": [rope, cube], "links": [{ "nodes": ["rope.start", "cube.7"], "kind": "rope", "length": 0.015 }] }),
    );
    assert!(energy_gain(&mut world, 3.0, |_| {}) < 0.02);
    assert!(body(&world, "rope").nodes().skip(2).take(6).all(|node| node.position().y > 0.505));
}

#[test]
fn a_touch_wakes_a_sleeping_stack() {
    let cube = |name: &str, y: f64| json!({ "name": name, "type": "box", "mass": 5, "position": [0, y, 0] });
    let ball = json!({ "mass": 20, "nodes": [{ "position": [-15, 3.0 - 0.5 * G * 9.0, 0], "velocity": [5, 3.0 * G - 0.5, 0], "radius": 0.2 }], "mask": ["default"] });
    let floor = json!([{ "type": "plane", "groups": ["floor"] }]);
    let mut world = world(&json!({ "colliders": floor, "bodies": [cube("lower", 0.5), cube("upper", 1.5), ball] }));
    run(&mut world, 2.5);
    assert_eq!(world.stats().awake_islands, 1);
    run(&mut world, 0.7);
    assert!(world.stats().awake_islands >= 2 && motion_of(&world, "upper").0.x > 0.3);
}

#[test]
fn a_small_body_gets_out_of_a_box_that_stands_on_the_floor() {
    for small in [json!({ "nodes": [{ "radius": 0.05 }] }), json!({ "type": "box", "size": 0.2 })] {
        let small = with(small, json!({ "name": "small", "position": [0.1, 0.5, 0.2] }));
        let mut world =
            world(&json!({ "colliders": ground(), "bodies": [{ "type": "box", "position": [0, 0.5, 0] }, small] }));
        run(&mut world, 6.0);
        assert!((motion_of(&world, "small").0 - Point3::new(0.0, 0.5, 0.0)).amax() > 0.54 && top_speed(&world) < 1e-3);
    }
}

#[test]
fn small_boxes_stand_on_each_other_with_no_gap() {
    for size in [[0.075, 0.015, 0.024], [0.02, 0.005, 0.02], [0.01; 3]] {
        let block = |level: f64| json!({ "type": "box", "size": size, "position": [0, (level + 0.5) * size[1], 0] });
        let mut world = world(&json!({ "colliders": ground(), "bodies": [block(0.0), block(1.0)] }));
        run(&mut world, 1.0);
        assert_abs_diff_eq!(motion_of(&world, "body1").0.y, 1.5 * size[1], epsilon = 2e-4);
    }
}
