//! Contact where it is hard: heaps, falls on layers, crushing and crossings. All at default settings.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::World;
use sinew::nalgebra::Vector3;

use crate::common::sheets::Sheet;
use crate::common::*;

fn on_the_ground(bodies: &[Value]) -> World {
    world(&json!({ "colliders": [{ "type": "plane" }], "bodies": bodies }))
}

/// The substeps that the mean component took in the last frame, with those of attempts that were redone.
fn substeps(world: &World) -> u64 {
    (world.stats().substeps + world.stats().redone_substeps) / world.stats().awake_islands.max(1) as u64
}

#[test]
fn a_sheet_that_is_dropped_on_its_edge_never_crosses_itself() {
    let mut random = fastrand::Rng::with_seed(5);
    for keys in [json!({}), json!({ "material": "silk" }), json!({ "node_radius": 0.001 })] {
        let rotation = [70.0 + 19.0 * random.f64(), 90.0 * random.f64(), 40.0 * random.f64()];
        let sheet =
            json!({ "type": "cloth", "resolution": 20, "rotation": rotation, "position": [0, 1.0 + random.f64(), 0] });
        let mut world = on_the_ground(&[with(sheet.clone(), keys.clone())]);
        watch(&mut world, 1.3, |world| assert_eq!(crossings(world), 0, "{keys}, frame {}", world.frame()));
        assert!(world.warnings().is_empty());

        let mut ghost = on_the_ground(&[with(with(sheet, keys), json!({ "self_collision": false }))]);
        run(&mut ghost, 1.3);
        assert!(crossings(&ghost) > 20);
    }
}

#[test]
fn a_surface_that_is_thicker_than_its_cells_lies_still() {
    let sheet =
        json!({ "type": "cloth", "size": 0.1, "resolution": 30, "node_radius": 0.01, "position": [0, 0.01, 0] });
    let mut world = on_the_ground(&[sheet]);
    watch(&mut world, 0.5, |world| assert!(top_speed(world) < 1e-4));
}

#[test]
fn sheets_on_a_table_keep_their_order_under_a_crate_that_falls_on_a_corner() {
    for (count, material) in [(2, "silk"), (5, "cotton")] {
        let sheet = |index: u32| {
            let step = f64::from(index);
            json!({ "type": "cloth", "material": material, "resolution": 14, "position": [0.02 * step, 0.206 + 0.014 * step, 0], "rotation": [0, 20.0 * step, 0] })
        };
        let mut bodies: Vec<Value> = (0..count).map(sheet).collect();
        bodies.push(json!({ "type": "box", "size": 0.4, "mass": 25, "position": [0, 1, 0], "rotation": [20, 10, 25] }));
        let table = json!([{ "type": "plane" }, { "type": "box", "center": [0, 0.1, 0], "size": [0.6, 0.2, 0.6] }]);
        let mut world = world(&json!({ "colliders": table, "bodies": bodies }));
        watch(&mut world, 1.0, |world| {
            assert!(crossings(world) == 0 && substeps(world) < 100, "{count} sheets, frame {}", world.frame());
        });
    }
}

/// Two blocks that close on the origin at 1.5 s, and open again from 2 s.
fn jaws() -> Value {
    let jaw = |side: f64| {
        let at = |time: f64, closed: f64| json!({ "time": time, "offset": [-0.6 * side * closed, 0, 0] });
        let keyframes = [at(1.0, 0.0), at(1.5, 1.0), at(2.0, 1.0), at(2.3, 0.0)];
        json!({ "type": "box", "center": [0.85 * side, 0.2, 0], "size": [0.5, 1.2, 2], "motion": { "keyframes": keyframes } })
    };
    json!([jaw(-1.0), jaw(1.0)])
}

#[test]
fn a_sheet_that_is_crushed_to_no_thickness_comes_out_uncrossed_with_one_warning() {
    let sheet = json!({ "type": "cloth", "resolution": 15, "size": 0.8, "position": [0, 1, 0], "pins": [112] });
    let mut world = world(&json!({ "colliders": jaws(), "bodies": [sheet] }));
    watch(&mut world, 3.0, |world| assert!(substeps(world) < 200, "frame {}", world.frame()));
    watch(&mut world, 0.5, |world| assert_eq!(crossings(world), 0));
    assert!(matches!(world.warnings(), [warning] if warning.to_string().contains("crushed between colliders")));
}

#[test]
fn a_rigid_box_that_is_crushed_keeps_its_shape_and_costs_little() {
    let at = |time: f64, y: f64| json!({ "time": time, "offset": [0, y, 0] });
    let press = json!({ "type": "box", "center": [0, 1.1, 0], "size": [2, 1, 2], "motion": { "keyframes": [at(1.0, -0.55), at(1.8, 0.0)] } });
    let cube = json!({ "name": "cube", "type": "box", "size": 0.5, "resolution": 4, "position": [0, 0.25, 0] });
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }, press], "bodies": [cube] }));
    watch(&mut world, 1.0, |world| {
        assert!(substeps(world) < 200 && rms_strain(world, None) < 0.02, "frame {}", world.frame())
    });
    let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
    run(&mut world, 1.5);
    run(&mut resumed, 1.5);
    assert_eq!(resumed.state_hash(), world.state_hash());
    assert_abs_diff_eq!(motion_of(&world, "cube").0.y, 0.25, epsilon = 1e-3);
}

#[test]
fn a_sheet_that_pokes_through_another_is_drawn_back_out() {
    // Tied by a slack rope, they are one component, which nothing but their crossing can part.
    let side = 13;
    let dome = |index: u32| {
        let [x, z] = [index % side, index / side].map(|step| f64::from(step) / f64::from(side - 1) - 0.5);
        json!({ "position": [x, 0.13 - 0.6 * (x * x + z * z), z], "mass": 0.001 })
    };
    let squares = (0..side * (side - 1)).filter(|index| index % side < side - 1);
    let faces: Vec<[u32; 3]> =
        squares.flat_map(|at| [[at, at + side, at + 1], [at + 1, at + side, at + side + 1]]).collect();
    let edges: std::collections::BTreeSet<[u32; 2]> =
        faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).map(|[a, b]| [a.min(b), a.max(b)]).collect();
    let links: Vec<Value> = edges.iter().map(|ends| json!({ "nodes": ends })).collect();
    let nodes: Vec<Value> = (0..side * side).map(dome).collect();
    let bodies = json!([
        { "name": "dome", "nodes": nodes, "links": links, "faces": faces, "node_radius": 0.003 },
        { "name": "flat", "type": "cloth", "resolution": 16, "position": [0, 0.08, 0] },
    ]);
    let tie = json!([{ "nodes": ["dome.0", "flat.0"], "kind": "rope", "length": 5 }]);
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": bodies, "links": tie }));
    assert!(crossings(&world) > 20);
    run(&mut world, 1.0);
    assert_eq!(crossings(&world), 0);
    assert!(momentum(&world).norm() < 1e-5);
}

#[test]
fn two_sheets_that_start_crossed_come_apart() {
    let sheet = |rotation: [f64; 3]| json!({ "type": "cloth", "resolution": 14, "position": [0, 0.5, 0], "rotation": rotation });
    let mut world = on_the_ground(&[sheet([0.0, 0.0, 10.0]), sheet([0.0, 20.0, -10.0])]);
    assert!(crossings(&world) > 20);
    run(&mut world, 1.0);
    watch(&mut world, 0.5, |world| assert_eq!(crossings(world), 0));
}

#[test]
fn a_ball_rests_where_it_fits_in_a_steep_funnel() {
    for (sides, degrees, friction) in [(3, 3.0_f64, 0.5), (3, 3.0, 0.0), (4, 2.0, 0.0), (5, 10.0, 0.5)] {
        let (sine, cosine) = degrees.to_radians().sin_cos();
        let wall = |index: u32| {
            let (z, x) = (std::f64::consts::TAU * f64::from(index) / f64::from(sides)).sin_cos();
            json!({ "type": "plane", "normal": [x * cosine, sine, z * cosine], "friction": friction })
        };
        let ball = json!({ "nodes": [{ "radius": 0.1, "position": [0, 0.1 / sine + 0.2, 0] }] });
        let mut world = world(&json!({ "colliders": (0..sides).map(wall).collect::<Value>(), "bodies": [ball] }));
        run(&mut world, 2.0);
        assert_relative_eq!(lowest(&world), 0.1 / sine, max_relative = 0.01);
        let borne: Vector3<f64> = world.contacts().map(|contact| contact.force).sum();
        assert_abs_diff_eq!(borne, Vector3::y() * G, epsilon = 0.02 * G);
    }
}

#[test]
fn a_node_on_a_turning_drum_goes_round_with_it() {
    let spin = json!({ "keyframes": [{ "time": 1, "rotation": [0, 0, 10] }], "repeat": true });
    let drum =
        json!({ "type": "capsule", "from": [0, 0, -1], "to": [0, 0, 1], "radius": 0.2, "friction": 2, "motion": spin });
    let ball = json!({ "name": "ball", "friction": 2, "nodes": [{ "position": [0, 0.3, 0], "radius": 0.1 }] });
    let mut world = world(&json!({ "colliders": [drum], "bodies": [ball] }));
    run(&mut world, 2.0);
    let position = node(&world, "ball.0").position();
    assert_relative_eq!((-position.x).atan2(position.y).to_degrees(), 20.0, max_relative = 0.02);
}

#[test]
fn a_heavy_box_that_is_dropped_on_a_light_one_stays_on_it() {
    let lower = json!({ "type": "box", "size": 0.5, "mass": 5, "position": [0, 0.25, 0] });
    let mut world = on_the_ground(&[
        lower,
        json!({ "name": "upper", "type": "box", "size": 0.4, "mass": 50, "position": [0, 1, 0] }),
    ]);
    run(&mut world, 3.0);
    assert_abs_diff_eq!(motion_of(&world, "upper").0.coords, Vector3::y() * 0.7, epsilon = 0.01);
}

#[test]
fn a_rope_that_is_thicker_than_its_links_are_long_bends_without_stretching() {
    // Links that are two, three and four apart start only just out of touch.
    for resolution in [100, 150, 200] {
        let rope = json!({ "type": "rope", "resolution": resolution, "pins": [resolution / 2] });
        let mut world = world(&json!({ "gravity": [0, -1, 0], "bodies": [rope] }));
        // Its tension is still slight, and strains it by next to nothing.
        watch(&mut world, 0.12, |world| assert!(world.stats().strain_max < 1e-3, "{resolution} nodes"));
    }
}

/// Drops it as cotton. It may neither stall nor rise above its first energy, and must lose most of that.
fn assert_bag_crumples(bag: &Sheet, rotation: [f64; 3]) {
    let keys = json!({ "material": "cotton", "position": [0, 1.5, 0], "rotation": rotation });
    let mut world = bag.world(keys, json!({ "colliders": [{ "type": "plane" }] }));
    let start = world.energy();
    watch(&mut world, 2.0, |world| {
        assert!(substeps(world) < 500, "{rotation:?}, frame {}", world.frame());
        assert!(world.energy() < 1.01 * start, "{rotation:?}, frame {}", world.frame());
    });
    assert!(world.energy() < 0.25 * start, "{rotation:?}");
}

#[test]
fn a_closed_bag_crumples_as_an_open_sheet_does() {
    let bottle = Sheet::turned(&[[0.3, 0.0], [0.3, 0.5], [0.05, 0.6], [0.05, 0.9]], 24);
    [[15.0, 0.0, 10.0], [100.0, 50.0, 0.0]].into_iter().for_each(|rotation| assert_bag_crumples(&bottle, rotation));
}

#[test]
fn slivers_that_cross_are_drawn_apart_without_throwing_their_sheet() {
    let rings = [
        [0.168, 0.0],
        [0.143, 0.02],
        [0.137, 0.024],
        [0.162, 0.044],
        [0.154, 0.064],
        [0.153, 0.068],
        [0.022, 0.368],
        [0.053, 0.388],
        [0.02, 0.688],
    ];
    assert_bag_crumples(&Sheet::turned(&rings, 12), [133.0, 0.0, 52.0]);
    let rings = [[0.387, 0.0], [0.349, 0.02], [0.02, 0.32], [0.024, 0.324], [0.141, 0.424]];
    assert_bag_crumples(&Sheet::turned(&rings, 12), [12.0, 0.0, 40.0]);
}

#[test]
fn a_stout_solid_that_folds_round_a_bar_within_a_frame_is_not_left_crossed() {
    let bar = json!({ "type": "capsule", "from": [-1, 0.5, 0], "to": [1, 0.5, 0], "radius": 0.03 });
    for (height, rotation, speed) in [(1.122, [23, 49, 20], 10), (1.136, [62, 88, 40], 20)] {
        let jelly = json!({ "type": "box", "size": 0.4, "youngs_modulus": 1e4, "position": [0, height, 0],
            "rotation": rotation, "velocity": [0, -speed, 0] });
        let mut world = world(&json!({ "colliders": [bar], "bodies": [jelly] }));
        run(&mut world, 1.0);
        assert_eq!(crossings(&world), 0, "at {speed} m/s");
    }
}
