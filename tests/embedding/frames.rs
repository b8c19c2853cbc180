//! Steps and frames of varying lengths, and what is drawn between them.

use approx::assert_abs_diff_eq;
use serde_json::json;
use sinew::nalgebra::{Point3, Vector3};
use sinew::{BodyDef, ColliderDef, Rig, World};

use crate::common::*;
use crate::{assert_resumes, hanging_rope, weightless};

/// From 2 to 50 ms.
fn frame_times(seed: u64) -> impl Iterator<Item = f64> {
    let mut dice = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || 0.002 + 0.048 * dice.f64())
}

fn alternating(steps: usize) -> impl Iterator<Item = f64> {
    [1.0 / 60.0, 1.0 / 600.0].into_iter().cycle().take(steps)
}

#[test]
fn steps_of_alternating_lengths_leave_a_free_node_its_speed() {
    let mut world = weightless();
    let stone = world.add_body(BodyDef::sphere(0.1).velocity([3.0, 0.0, 4.0])).unwrap();
    alternating(600).for_each(|seconds| world.step_by(seconds).unwrap());
    assert_abs_diff_eq!(world.time(), 5.5, epsilon = 1e-9);
    assert_abs_diff_eq!(world.body(stone).unwrap().velocity().norm(), 5.0, epsilon = 1e-6);
    assert_abs_diff_eq!(world.body(stone).unwrap().center_of_mass().z, 22.0, epsilon = 1e-6);
    assert_resumes(&world);
}

#[test]
fn steps_of_alternating_lengths_leave_a_resting_ball_at_rest() {
    for (ball, drift, speed) in
        [(json!({ "nodes": [{ "radius": 0.5 }] }), 1e-6, 1e-5), (json!({ "type": "ball" }), 1e-3, 5e-3)]
    {
        let ball = with(ball, json!({ "position": [0, 0.5, 0], "drag": 5 }));
        let mut world =
            world(&json!({ "solver": { "sleep": false }, "colliders": [{ "type": "plane" }], "bodies": [ball] }));
        run(&mut world, 4.0);
        let rest = centre_of_mass(&world);
        for seconds in alternating(400) {
            world.step_by(seconds).unwrap();
            let (moved, moving) = ((centre_of_mass(&world) - rest).norm(), momentum(&world).norm() / mass(&world));
            assert!(moved < drift && moving < speed, "{moved} m, {moving} m/s");
        }
    }
}

#[test]
fn frames_of_any_lengths_and_any_time_scale_give_the_bits_of_a_steady_run() {
    for (name, scale) in [("flag", 1.0), ("ragdoll", 0.3), ("buggy", 2.0)] {
        let (mut steady, mut uneven) = (model(name), model(name));
        let body = steady.bodies().next().unwrap().id();
        uneven.set_time_scale(scale).unwrap();
        let mut clock = 0.0;
        for elapsed in frame_times(1).take(40) {
            uneven.add_force(body, [0.5, 0.0, 0.0]).unwrap();
            let steps = uneven.advance(elapsed).unwrap().steps();
            for _ in 0..steps {
                steady.add_force(body, [0.5, 0.0, 0.0]).and_then(|()| steady.step()).unwrap();
            }
            clock += elapsed * scale;
            assert!((0.0..1.0 / 60.0).contains(&(clock - uneven.time() + 1e-7)));
            assert_eq!((uneven.time(), uneven.state_hash()), (steady.time(), steady.state_hash()), "{name}");
        }
    }
}

#[test]
fn what_is_done_before_each_step_does_not_depend_on_the_frames() {
    let hashes = [1, 2].map(|seed| {
        let mut world = World::new(&Rig::new().with_body(hanging_rope([0.0; 3]).name("rope"))).unwrap();
        let (pin, mut hashes) = (world.find("rope.start").unwrap(), Vec::new());
        for elapsed in frame_times(seed).take(100) {
            let shake = |world: &mut World| {
                hashes.push(world.state_hash());
                world.move_pin(pin, [0.2 * (5.0 * world.time()).sin(), 0.0, 0.0])
            };
            world.advance_with(elapsed, shake).unwrap();
        }
        hashes[100]
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn what_is_moved_each_frame_goes_steadily_and_is_drawn_one_step_behind() {
    let mut world = weightless();
    let rope = world.add_body(hanging_rope([0.0; 3]).velocity([2.0, 0.0, 0.0])).unwrap();
    let (pin, mut clock) = (world.body(rope).unwrap().find("start").unwrap(), 0.0);
    let post = world.add_collider(ColliderDef::sphere([0.0, 5.0, 0.0], 0.1)).unwrap();
    for elapsed in frame_times(3).take(200) {
        clock += elapsed;
        world.move_pin(pin, [2.0 * clock, 0.0, 0.0]).unwrap();
        world.move_collider(post, Vector3::new(0.0, 5.0, clock)).unwrap();
        let drawing = world.advance(elapsed).unwrap();
        let shown = (clock - 1.0 / 60.0).max(0.0);
        assert_abs_diff_eq!(drawing.time(), shown, epsilon = 1e-7);
        assert_abs_diff_eq!(drawing.pose(post).unwrap().translation.z, shown, epsilon = 1e-7);
        let mesh = drawing.mesh(rope).unwrap();
        assert!(mesh.positions().iter().all(|&[x, ..]| (f64::from(x) - 2.0 * shown).abs() < 1e-4));
        assert_eq!((mesh.indices().len(), mesh.line_indices().len()), (0, 38));
        assert!(world.frame() == 0 || (world.node(pin).unwrap().velocity().x - 2.0).abs() < 1e-5);
    }
    (0..3).for_each(|_| _ = world.advance(0.02).unwrap());
    assert_eq!(world.node(pin).unwrap().position().x, 2.0 * clock);
}

#[test]
fn a_drawing_has_outward_normals_and_follows_a_cut() {
    let mut world = weightless();
    let ball = world.add_body(BodyDef::ball().position([5.0, 0.0, 0.0])).unwrap();
    let sheet = world.add_body(BodyDef::cloth().resolution([5, 5])).unwrap();
    let mesh = world.advance(0.02).unwrap().mesh(ball).unwrap();
    for &vertex in mesh.indices() {
        let outward = Point3::from(mesh.positions()[vertex as usize]) - Point3::new(5.0, 0.0, 0.0);
        assert!(outward.normalize().dot(&Vector3::from(mesh.normals()[vertex as usize])) > 0.98);
    }
    let [a, b] = ["12", "13"].map(|node| world.body(sheet).unwrap().find(node).unwrap());
    world.cut(&[world.link_between(a, b).unwrap()]).and_then(|()| world.remove_body(ball)).unwrap();
    let [mesh] = world.advance(0.001).unwrap().meshes() else { panic!("the ball is still drawn") };
    assert!(mesh.positions().len() == 26 && mesh.indices().contains(&25));
    assert!(mesh.normals().iter().all(|normal| normal[1] > 0.999));
}

#[test]
fn a_stall_is_not_caught_up_on_and_events_are_of_the_whole_advance() {
    let rope = hanging_rope([0.0; 3]).mass(10.0).strength(10.0);
    let mut world = World::new(&Rig::new().with_body(rope)).unwrap();
    assert_eq!(world.advance(60.0).unwrap().steps(), 15);
    assert!(!world.events().is_empty() && world.events().len() == world.stats().broken_links);
    assert!(world.advance(0.001).unwrap().steps() == 0 && world.events().is_empty());
}

#[test]
fn a_sleeper_keeps_its_tension_and_its_pins_load_in_steps_of_any_length() {
    let lamp = json!({ "name": "lamp", "nodes": [{ "pinned": true }, { "position": [0, -1, 0], "mass": 2 }],
        "links": [{ "name": "cord", "nodes": [0, 1], "strength": 30 }] });
    let mut world = world(&json!({ "bodies": [lamp] }));
    run(&mut world, 2.0);
    for seconds in alternating(4) {
        world.step_by(seconds).unwrap();
        let (cord, pin) = (world.find_link("cord").unwrap(), world.find("lamp.0").unwrap());
        assert_eq!((world.stats().awake_islands, world.stats().broken_links), (0, 0));
        for world in [&world, &World::from_snapshot(&world.snapshot()).unwrap()] {
            assert_abs_diff_eq!(world.link(cord).unwrap().tension, 2.0 * G, epsilon = 1e-3);
            assert_abs_diff_eq!(world.pin_reaction(pin).unwrap().impulse.y / seconds, -2.0 * G, epsilon = 1e-3);
        }
    }
}

#[test]
fn each_impact_break_and_impulse_is_told_once_after_the_advances_and_once_between_their_steps() {
    let ball = BodyDef::sphere(0.1).name("ball").restitution(0.5).position([3.0, 1.1, 0.0]);
    let rig = Rig::new().with_collider(ColliderDef::ground()).with_body(ball);
    let mut steady = World::new(&rig.with_body(hanging_rope([0.0, 2.0, 0.0]).mass(10.0).strength(10.0))).unwrap();
    let (mut uneven, ground, ball) =
        (steady.clone(), steady.colliders().next().unwrap().id(), steady.find_body("ball").unwrap());
    let told = |world: &World| {
        let impulse = world.collider_reaction(ground).unwrap().impulse.y;
        Vector3::new(world.new_contacts().count() as f64, world.events().len() as f64, impulse)
    };
    let [mut each_step, mut after, mut between] = [Vector3::zeros(); 3];
    for elapsed in frame_times(4).take(60) {
        uneven.add_force(ball, [1.0, 0.0, 0.0]).unwrap();
        let steps = uneven.advance_with(elapsed, |world| {
            between += told(world);
            world.add_force(ball, [0.0, 0.0, 1.0])
        });
        for _ in 0..steps.unwrap().steps() {
            steady.add_force(ball, [1.0, 0.0, 1.0]).and_then(|()| steady.step()).unwrap();
            each_step += told(&steady);
        }
        after += told(&uneven);
    }
    assert!(each_step.x >= 4.0 && each_step.y >= 1.0 && uneven.state_hash() == steady.state_hash(), "{each_step}");
    assert!((after - each_step).norm() < 1e-9 && (between + told(&steady) - each_step).norm() < 1e-9);
}

#[test]
fn a_sheet_that_was_cut_is_still_drawn_one_step_behind() {
    let sheet = json!({ "name": "s", "type": "cloth", "resolution": [5, 5], "velocity": [0, 6, 0] });
    let cut = json!({ "type": "cut", "link": ["s.12", "s.13"] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [sheet], "script": [cut] }));
    world.advance(0.02).unwrap();
    let [a, b] = ["s.6", "s.7"].map(|node| world.find(node).unwrap());
    world.cut(&[world.link_between(a, b).unwrap()]).unwrap();
    let drawing = world.advance(0.001).unwrap();
    let (positions, height) = (drawing.meshes()[0].positions(), 6.0 * (0.021 - 1.0 / 60.0));
    assert!(positions.len() == 27 && positions.iter().all(|at| (at[1] - height).abs() < 1e-5), "{positions:?}");
}
