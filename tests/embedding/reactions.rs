//! What bodies put on colliders and pins, against statics and momentum.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::json;
use sinew::nalgebra::Vector3;
use sinew::{BodyDef, BodyId, ColliderDef, Rig, World};

use crate::common::*;
use crate::{assert_resumes, hanging_rope, weightless};

const DT: f64 = 1.0 / 60.0;

fn trampoline() -> BodyDef {
    BodyDef::cloth().resolution([14, 14]).pin("back").pin("front").pin("left").pin("right")
}

fn alone(body: BodyDef) -> (World, BodyId) {
    let mut world = World::new(&Rig::new()).unwrap();
    world.add_body(body).map(|body| (world, body)).unwrap()
}

#[test]
fn the_callers_sphere_lands_on_pinned_cloth_and_rests_on_its_weight() {
    let hammock =
        BodyDef::cloth().resolution([12, 12]).pin("back_left").pin("back_right").pin("front_left").pin("front_right");
    // A cloth that is soft and damped enough needs no word of the sphere's mass.
    let cases = [
        (trampoline(), true, 900),
        (hammock, true, 900),
        (trampoline().stiffness(300.0).damping(0.5), true, 900),
        (trampoline().stiffness(300.0).damping(6.0), false, 900),
        // With no damping of its own, it bounces for longer.
        (trampoline().stiffness(300.0), true, 1200),
    ];
    for (case, (cloth, told, frames)) in cases.into_iter().enumerate() {
        let (mut world, cloth) = alone(cloth);
        let (mass, mut position, mut velocity) = (5.0, Vector3::new(0.0, 0.5, 0.0), Vector3::zeros());
        let sphere = ColliderDef::sphere(position, 0.2);
        let sphere = world.add_collider(if told { sphere.mass(mass) } else { sphere }).unwrap();
        for frame in 0..frames {
            velocity += world.gravity() * DT;
            world.move_collider(sphere, position + velocity * DT).and_then(|()| world.step()).unwrap();
            let impulse = world.collider_reaction(sphere).unwrap().impulse;
            velocity += impulse / mass;
            position += velocity * DT;
            assert!((-0.5..0.5).contains(&position.y), "case {case}: at {} m", position.y);
            if frame >= frames - 60 {
                assert!(velocity.norm() < 0.01, "case {case}: {velocity} m/s");
                assert_relative_eq!(impulse.y / DT, mass * G, max_relative = 0.02);
            }
        }
        let free: f64 = world.nodes().filter(|node| !node.is_pinned()).map(|node| node.mass()).sum();
        assert_relative_eq!(world.pin_reaction(cloth).unwrap().impulse.y / DT, -(mass + free) * G, max_relative = 0.02);
        assert_resumes(&world);
    }
}

#[test]
fn a_collider_with_a_mass_shares_its_momentum_with_all_that_it_hits() {
    let mut world = weightless();
    [-1.0, 1.0].into_iter().for_each(|z| _ = world.add_body(BodyDef::sphere(0.05).position([1.0, 0.0, z])).unwrap());
    let bat = world.add_collider(ColliderDef::capsule([0.0, 0.0, -2.0], [0.0, 0.0, 2.0], 0.2).mass(6.0)).unwrap();
    let (mut position, mut velocity) = (Vector3::zeros(), Vector3::x() * 4.0);
    for _ in 0..40 {
        world.move_collider(bat, position + velocity * DT).and_then(|()| world.step()).unwrap();
        velocity += world.collider_reaction(bat).unwrap().impulse / 6.0;
        position += velocity * DT;
    }
    assert_relative_eq!(6.0 * velocity.x + momentum(&world).x, 24.0, max_relative = 1e-4);
    // An impact with no restitution would leave all three at 3 m/s, and a perfect one the bat at 2.
    assert!((2.6..=3.01).contains(&velocity.x), "{} m/s", velocity.x);
}

#[test]
fn a_collider_feels_the_weight_and_the_torque_of_what_rests_on_it_for_the_whole_advance() {
    let mut world = World::new(&Rig::new()).unwrap();
    let shelf = world.add_collider(ColliderDef::cuboid([0.0, -0.5, 0.0], [10.0, 1.0, 10.0])).unwrap();
    world.add_body(BodyDef::cuboid().mass(10.0).position([2.0, 0.5, -1.0])).unwrap();
    run(&mut world, 0.5);
    for (elapsed, steps) in [(0.05, 3.0), (0.001, 0.0)] {
        world.advance(elapsed).unwrap();
        let (reaction, weight) = (world.collider_reaction(shelf).unwrap(), 10.0 * G * DT * steps);
        assert_abs_diff_eq!((reaction.impulse - Vector3::new(0.0, -weight, 0.0)).norm(), 0.0, epsilon = 0.02);
        assert_abs_diff_eq!(
            (reaction.angular_impulse - Vector3::new(-1.0, 0.0, -2.0) * weight).norm(),
            0.0,
            epsilon = 0.05
        );
        assert_abs_diff_eq!(reaction.about([2.0, 0.0, -1.0]).norm(), 0.0, epsilon = 0.05);
    }
}

#[test]
fn pins_bear_the_weight_and_the_moment_of_a_rope_a_cantilever_and_a_solid() {
    let rod = |bending| BodyDef::rope().bending(bending).pin(0).pin(1);
    let jelly = BodyDef::cuboid().size([0.3; 3]).youngs_modulus(5e4).pin("top");
    // Bends that are stiff enough to be solved together apply not quite the force that their shape implies.
    let cases = [(hanging_rope([0.0; 3]), 0.01), (rod(0.2), 0.01), (jelly, 0.01), (rod(2.0), 0.05)];
    for (case, (body, error)) in cases.into_iter().enumerate() {
        let (mut world, body) = alone(body.drag(8.0));
        run(&mut world, 6.0);
        world.advance(2.0 * DT).unwrap();
        let (reaction, free) = (world.pin_reaction(body).unwrap(), || world.nodes().filter(|node| !node.is_pinned()));
        let weight = |node: sinew::Node| world.gravity() * (node.mass() * 2.0 * DT);
        let impulse: Vector3<f64> = free().map(weight).sum();
        let moment: Vector3<f64> = free().map(|node| node.position().coords.cross(&weight(node))).sum();
        assert!((reaction.impulse - impulse).norm() < error * impulse.norm(), "case {case}: {reaction:?}, {impulse}");
        assert!(
            (reaction.about([0.0; 3]) - moment).norm() < 0.5 * error * impulse.norm(),
            "case {case}: {reaction:?}, {moment}"
        );
    }
}

#[test]
fn the_pin_of_a_swinging_rope_gets_the_momentum_that_the_rope_loses() {
    let (mut world, rope) = alone(BodyDef::rope().resolution([6]).pin("start"));
    let (pin, mut given) = (world.body(rope).unwrap().find("start").unwrap(), Vector3::zeros());
    watch(&mut world, 0.5, |world| given += world.pin_reaction(pin).unwrap().impulse);
    let fall = world.gravity() * (0.5 * (mass(&world) - world.node(pin).unwrap().mass()));
    assert!((given + momentum(&world) - fall).norm() < 0.01 * fall.norm());
    assert!(world.pin_reaction(world.body(rope).unwrap().find("end").unwrap()).is_err());
}

#[test]
fn an_impulse_changes_momentum_by_just_that_and_wakes_a_sleeper() {
    let mut world = weightless();
    let dummy = world.add_body(BodyDef::ragdoll()).unwrap();
    run(&mut world, 1.5);
    world.add_impulse(dummy, [7.0, 0.0, 0.0]).unwrap();
    world.add_impulse(world.body(dummy).unwrap().find("head").unwrap(), [0.0, 0.0, 3.0]).unwrap();
    world.add_force(dummy, [0.0, 60.0, 0.0]).unwrap();
    assert_resumes(&world);
    run(&mut world, 0.5);
    assert!((momentum(&world) - Vector3::new(7.0, 1.0, 3.0)).norm() < 1e-3, "{}", momentum(&world));
}

#[test]
fn a_collider_with_a_mass_meets_one_heavy_node_as_a_rigid_body_would() {
    for restitution in [0.0, 0.5] {
        let mut world = weightless();
        let ball = world.add_body(BodyDef::sphere(0.1).mass(8.0).position([1.0, 0.0, 0.0])).unwrap();
        let bat = world.add_collider(ColliderDef::sphere([0.0; 3], 0.2).mass(10.0).restitution(restitution)).unwrap();
        let (mut position, mut velocity) = (Vector3::zeros(), Vector3::x() * 2.0);
        for _ in 0..40 {
            world.move_collider(bat, position + velocity * DT).and_then(|()| world.step()).unwrap();
            velocity += world.collider_reaction(bat).unwrap().impulse / 10.0;
            position += velocity * DT;
        }
        let impulse = (1.0 + restitution) * 2.0 * (8.0 * 10.0) / (8.0 + 10.0);
        assert_relative_eq!(world.body(ball).unwrap().velocity().x, impulse / 8.0, max_relative = 0.02);
        assert_relative_eq!(velocity.x, 2.0 - impulse / 10.0, max_relative = 0.03);
    }
}

#[test]
fn the_angular_impulse_of_an_advance_is_about_one_point_though_its_collider_and_pin_travel() {
    let mut world = World::new(&Rig::new()).unwrap();
    let shelf = ColliderDef::cuboid([0.0, -0.5, 0.0], [20.0, 1.0, 20.0]).friction(0.0);
    let shelf = world.add_collider(shelf).unwrap();
    world.add_body(BodyDef::sphere(0.1).mass(10.0).position([2.0, 0.1, 0.0])).unwrap();
    let rope = world.add_body(hanging_rope([0.0, 5.0, 0.0])).unwrap();
    let pin = world.body(rope).unwrap().find("start").unwrap();
    run(&mut world, 0.5);
    let (start, weight) = (world.node(pin).unwrap().position(), 10.0 * G * 0.1);
    world
        .move_collider(shelf, [1.0, -0.5, 0.0])
        .and_then(|()| world.move_pin(pin, start + Vector3::x() * 0.3))
        .unwrap();
    let (mut twin, mut stepwise) = (world.clone(), Vector3::zeros());
    world.advance(0.1).unwrap();
    // The shelf slides under the ball, whose weight acts at x = 2 m throughout.
    assert_relative_eq!(world.collider_reaction(shelf).unwrap().about([0.0; 3]).z, -2.0 * weight, max_relative = 0.01);

    let mut reactions = Vec::new();
    twin.advance_with(0.1, |world| world.pin_reaction(pin).map(|own| reactions.push(own))).unwrap();
    twin.advance_with(DT, |world| world.pin_reaction(pin).map(|own| reactions.push(own))).unwrap();
    reactions[1..].iter().for_each(|own| stepwise += own.point.coords.cross(&own.impulse));
    assert_relative_eq!(
        world.pin_reaction(pin).unwrap().about([0.0; 3]),
        stepwise,
        max_relative = 1e-9,
        epsilon = 1e-9
    );
}

#[test]
fn a_fixed_update_that_acts_on_impacts_and_breaks_replays_from_any_snapshot() {
    let mut world = world(&json!({
        "colliders": [{ "type": "plane" }],
        "bodies": [{
            "name": "weight",
            "nodes": [{ "position": [0, 1, 0], "pinned": true }, { "position": [0, 0.3, 0], "mass": 10 }],
            "links": [{ "nodes": [0, 1], "strength": 50 }]
        }]
    }));
    let (weight, mut told) = (world.find("weight.1").unwrap(), [0, 0]);
    let news = |world: &World| [world.events().len(), world.new_contacts().count()];
    let update = |world: &mut World| world.add_impulse(weight, [news(world).iter().sum::<usize>() as f64, 0.0, 0.0]);
    for _ in 0..30 {
        let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
        assert_eq!((resumed.events(), news(&resumed)), (world.events(), news(&world)));
        told = [0, 1].map(|kind| told[kind] + news(&world)[kind]);
        [&mut world, &mut resumed].into_iter().for_each(|world| _ = world.advance_with(DT, update).unwrap());
        assert_eq!(resumed.state_hash(), world.state_hash());
    }
    assert_eq!(told, [1, 1]);
}

/// The mean force on a body's pins over a second, once it has had this long to settle, in N.
fn mean_pin_force(world: &mut World, body: &str, seconds: f64) -> Vector3<f64> {
    let (body, mut impulse) = (world.find_body(body).unwrap(), Vector3::zeros());
    run(world, seconds);
    watch(world, 1.0, |world| impulse += world.pin_reaction(body).unwrap().impulse);
    assert_resumes(world);
    impulse
}

#[test]
fn pins_bear_what_a_limit_a_rail_a_joint_or_contact_holds_up() {
    let pin = |x: f64| json!({ "position": [x, 0, 0], "pinned": true });
    let arm = json!({
        "nodes": [pin(-1.0), pin(0.0), { "position": [1, 0, 0], "mass": 3 }], "links": [{ "nodes": [1, 2] }], "drag": 5,
        "limits": [{ "type": "angle", "nodes": [0, 1, 2], "min": 170 }],
    });
    let bead = json!({ "nodes": [pin(-1.0), pin(1.0), { "mass": 3 }], "slides": [{ "node": 2, "rail": [0, 1] }] });
    for body in [arm, bead] {
        let mut world = world(&json!({ "bodies": [with(body, json!({ "name": "held" }))] }));
        assert_abs_diff_eq!(mean_pin_force(&mut world, "held", 3.0), Vector3::y() * (-3.0 * G), epsilon = 0.3);
    }

    let shelf = json!({ "name": "shelf", "type": "cloth", "resolution": 2, "pins": ["back", "front"] });
    let load = json!({ "type": "box", "size": 0.2, "mass": 3, "position": [0.1, 0.13, 0] });
    let mut loaded = world(&json!({ "bodies": [shelf, load] }));
    assert_abs_diff_eq!(mean_pin_force(&mut loaded, "shelf", 1.0), Vector3::y() * (-3.0 * G), epsilon = 0.3);

    let mut hung = world(&json!({ "bodies": [{ "name": "doll", "type": "ragdoll", "pins": ["head"], "drag": 3 }] }));
    let free: f64 = hung.nodes().filter(|node| !node.is_pinned()).map(|node| node.mass()).sum();
    assert_abs_diff_eq!(mean_pin_force(&mut hung, "doll", 4.0), Vector3::y() * (-free * G), epsilon = 0.01 * free * G);
}

#[test]
fn pins_bear_the_wind_on_a_plate() {
    let plate = json!({ "name": "plate", "type": "cloth", "resolution": 2, "pins": ["back", "front"] });
    let mut world = world(&json!({ "air": { "wind": [0, 10, 0] }, "bodies": [plate] }));
    // ½ ρ v² C A, where a flat plate's C is 1.2.
    assert_relative_eq!(mean_pin_force(&mut world, "plate", 0.1).y, 0.5 * 1.225 * 100.0 * 1.2, max_relative = 0.03);
}
