//! Yielding, breaking, shocks, actuators and slides.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::{Event, Link, World};

use crate::common::*;

/// A mass on the end of a 1 m link along X from a pin, with no gravity.
fn ram(mass: f64, speed: f64, link: Value) -> Value {
    let nodes = json!([{ "pinned": true }, { "position": [1, 0, 0], "mass": mass, "velocity": [speed, 0, 0] }]);
    json!({ "gravity": [0, 0, 0], "bodies": [{ "name": "b", "nodes": nodes, "links": [with(json!({ "nodes": [0, 1] }), link)] }] })
}

fn first(world: &World) -> Link<'_> {
    world.links().next().unwrap()
}

fn events(world: &mut World, seconds: f64) -> Vec<Event> {
    let mut events = Vec::new();
    watch(world, seconds, |world| events.extend(world.events()));
    events
}

/// Pulls the mass along X with this force, in N, which is brought on over the first half of the time.
fn pull(world: &mut World, force: f64, seconds: f64) {
    let frames = (seconds * world.solver().rate) as u32;
    for frame in 0..frames {
        let share = (2.0 * f64::from(frame) / f64::from(frames)).min(1.0);
        world.add_force(world.find("b.1").unwrap(), [force * share, 0.0, 0.0]).unwrap();
        world.step().unwrap();
    }
}

#[test]
fn an_impact_leaves_the_set_and_the_rebound_that_energy_predicts() {
    for (rate, sense) in [(30, -1.0), (60, -1.0), (240, -1.0), (2000, -1.0), (60, 1.0)] {
        let rig = ram(100.0, 5.0 * sense, json!({ "stiffness": 1e6, "yield": 1e4 }));
        let mut world = world(&with(rig, json!({ "solver": { "rate": rate } })));
        // It yields once it has gone 10 mm, at a little under 5 m/s.
        let [Event::Yielded { time, tension, .. }] = events(&mut world, 0.5)[..] else { panic!() };
        assert!((0.002..0.0031).contains(&time) && tension == 1e4 * sense, "{time} s, {tension} N");
        // Of 1250 J, the spring keeps 50 J, and 10 kN takes the rest over 0.12 m.
        assert_relative_eq!(first(&world).rest_length - 1.0, 0.12 * sense, max_relative = 0.01);
        assert_relative_eq!(first(&world).beam.unwrap().peak_tension.abs(), 1e4, max_relative = 1e-4);
        assert_relative_eq!(
            (2.0 * (kinetic_energy(&world) + elastic_energy(&world)) / 100.0).sqrt(),
            1.0,
            max_relative = 0.01
        );
    }
}

#[test]
fn a_rigid_link_that_yields_takes_all_the_energy() {
    let mut world = world(&ram(100.0, -5.0, json!({ "yield": 1e4 })));
    watch(&mut world, 0.5, |world| assert!(first(world).tension > -1.0001e4));
    assert_relative_eq!(first(&world).beam.unwrap().set, -0.125, max_relative = 0.02);
    assert!(top_speed(&world) < 1e-3 && world.stats().strain_max < 1e-4 && world.warnings().is_empty());
}

#[test]
fn below_its_yield_a_beam_keeps_its_length_and_carries_its_load() {
    for (link, stretch) in
        [(json!({ "stiffness": 1e6, "damping": 2e4, "yield": 1e4 }), 0.009), (json!({ "yield": 1e4 }), 0.0)]
    {
        let mut world = world(&ram(100.0, 0.0, link));
        pull(&mut world, 9e3, 4.0);
        assert_eq!(first(&world).rest_length, 1.0);
        assert_abs_diff_eq!(first(&world).length - 1.0, stretch, epsilon = 1e-5);
        assert_relative_eq!(first(&world).tension, 9e3, max_relative = 1e-3);
    }
}

#[test]
fn a_rigid_beam_that_starts_too_long_is_eased_in_and_does_not_yield() {
    let mut world = world(&ram(100.0, 0.0, json!({ "yield": 10, "length": 0.8 })));
    assert!(events(&mut world, 0.5).is_empty());
    assert_abs_diff_eq!(first(&world).length, 0.8, epsilon = 1e-4);
}

#[test]
fn a_beam_flows_no_further_than_its_limits_and_breaks_at_its_length() {
    let beam = json!({ "stiffness": 1e6, "damping": 2e4, "yield": 1e3 });
    for (keys, force, length) in [
        (json!({}), -2e3, 0.1),
        (json!({ "yield_min_length": 0.7 }), -2e3, 0.7),
        (json!({ "yield_max_length": 1.2 }), 2e3, 1.2),
    ] {
        let mut world = world(&ram(100.0, 0.0, with(beam.clone(), keys)));
        pull(&mut world, force, 60.0);
        assert_abs_diff_eq!(first(&world).rest_length, length, epsilon = 1e-6);
    }
    let mut world = world(&ram(100.0, 5.0, json!({ "stiffness": 1e6, "yield": 1e3, "break_length": 1.5 })));
    run(&mut world, 1.0);
    assert!(first(&world).broken && first(&world).tension == 0.0);
    assert_relative_eq!(kinetic_energy(&world), 1250.0 - 1e3 * 0.5, max_relative = 0.01);
}

#[test]
fn a_beam_that_breaks_as_it_flows_takes_no_more_energy() {
    for rate in [30, 60, 240] {
        let rig = ram(100.0, 10.0, json!({ "stiffness": 1e7, "yield": 1e4, "break_length": 1.05 }));
        let mut world = world(&with(rig, json!({ "solver": { "rate": rate } })));
        run(&mut world, 0.2);
        // It goes up to 14 mm in a substep, and breaks at the end of one.
        assert_abs_diff_eq!(kinetic_energy(&world), 5000.0 - 1e4 * 0.05, epsilon = 1e4 * 0.014);
        assert_abs_diff_eq!(first(&world).beam.unwrap().set, 0.05, epsilon = 0.015);
    }
}

#[test]
fn an_edge_of_faces_breaks_unless_its_body_tears() {
    for tears in [false, true] {
        let nodes = [[0, 0], [0, -1], [-1, -1], [1, -1], [0, -2]]
            .map(|[x, y]| json!({ "position": [x, y, 0], "pinned": y == 0 }));
        let link = |ends: [u32; 2]| json!({ "nodes": ends, "stiffness": 1e4, "strength": if ends == [0, 1] { 5 } else { 500 } });
        let links = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [1, 4], [2, 4], [3, 4]].map(link);
        let faces = [[0, 2, 1], [0, 1, 3], [1, 2, 4], [1, 4, 3]];
        let mut world =
            world(&json!({ "bodies": [{ "tears": tears, "nodes": nodes, "links": links, "faces": faces }] }));
        let event = events(&mut world, 0.2)[0];
        assert!(if tears {
            matches!(event, Event::Tore { link, .. } if link == first(&world).id)
        } else {
            matches!(event, Event::Broke { link, .. } if link == first(&world).id)
        });
        assert_eq!(world.nodes().count() > 5, tears);
    }
}

#[test]
fn a_spring_breaks_at_a_peak_that_is_far_shorter_than_a_frame() {
    // The peak is v √(k m), which is 10 kN at 1 m/s.
    for (speed, breaks) in [(0.95, false), (1.05, true)] {
        let mut world = world(&with(
            ram(10.0, speed, json!({ "stiffness": 1e7, "strength": 1e4 })),
            json!({ "solver": { "substeps": 100 } }),
        ));
        run(&mut world, 0.1);
        assert_eq!((first(&world).broken, world.stats().broken_links), (breaks, breaks.into()));
    }
}

#[test]
fn a_group_breaks_together_unless_the_one_that_broke_only_follows() {
    for (alone, expected) in [(false, [true, true, false]), (true, [true, false, false])] {
        let weight = |x: f64| json!({ "position": [x, -1, 0], "mass": 10 });
        let link = |node: u32, keys| with(json!({ "nodes": [0, node] }), keys);
        let links = [
            link(1, json!({ "strength": 50, "break_groups": ["door"], "breaks_alone": alone })),
            link(2, json!({ "break_groups": ["roof", "door"] })),
            link(3, json!({ "break_groups": ["roof"] })),
        ];
        let mut world = world(
            &json!({ "bodies": [{ "nodes": [{ "pinned": true }, weight(0.0), weight(0.1), weight(0.2)], "links": links }] }),
        );
        let told = events(&mut world, 0.5).iter().filter(|event| matches!(event, Event::Broke { .. })).count();
        assert_eq!(world.links().map(|link| link.broken).collect::<Vec<_>>(), expected);
        assert_eq!(told, world.stats().broken_links);
    }
}

#[test]
fn a_truss_breaks_first_where_statics_says_and_at_that_load() {
    // A Warren truss of three 2 m panels, 1 m deep, on a pin and a roller, loaded by P at x = 2. The
    // supports take 2P/3 and P/3, so the first top chord bears 4P/3, the middle bottom chord P, and
    // the first two diagonals 2√2 P/3. A rigid top chord shortens by 1% before it breaks, which deepens the truss.
    let depth = (2.0 - 0.99 * 0.99_f64).sqrt();
    for (spring, top_strength, member, load) in
        [(true, 8e3, "top 0", 6e3), (true, 2e4, "bottom 1", 8e3), (false, 8e3, "top 0", 6e3 * depth)]
    {
        let place = |index: u32| json!({ "position": [index, index % 2, 0], "mass": 5, "pinned": index == 0 });
        let seats = [5.5, 6.5].map(|x| json!({ "position": [x, 0, 0], "pinned": true }));
        let beam = |ends: [u32; 2], name: String, strength: f64| {
            let law = if spring { json!({ "stiffness": 2e7, "damping": 5e3 }) } else { json!({}) };
            with(json!({ "nodes": ends, "name": name, "strength": strength }), law)
        };
        let web = (0..6).map(|node| beam([node, node + 1], format!("web {node}"), 8e3));
        let chord = |node: u32| match node % 2 {
            0 => beam([node, node + 2], format!("bottom {}", node / 2), 8e3),
            _ => beam([node, node + 2], format!("top {}", node / 2), top_strength),
        };
        let body = json!({ "name": "truss", "nodes": (0..7).map(place).chain(seats).collect::<Vec<_>>(),
            "links": web.chain((0..5).map(chord)).collect::<Vec<_>>(), "slides": [{ "node": 6, "rail": [7, 8] }] });
        let mut world = world(&json!({ "gravity": [0, 0, 0], "solver": { "tolerance": 1e-4 }, "bodies": [body] }));
        let mut force = 0.0;
        while world.events().is_empty() && force < 2e4 {
            // A rigid link takes a while to give.
            force += if spring || force < 0.98 * load { 20.0 } else { 0.5 };
            world.add_force(world.find("truss.2").unwrap(), [0.0, -force, 0.0]).unwrap();
            world.step().unwrap();
        }
        let Some(&Event::Broke { link, .. }) = world.events().first() else { panic!("nothing broke") };
        assert_eq!(world.link(link).unwrap().name, Some(member));
        assert_relative_eq!(force, load, max_relative = 0.01);
    }
}

#[test]
fn a_shock_is_soft_within_its_travel_and_stiff_past_its_stops() {
    let shock = json!({ "stiffness": 1e4, "damping": 2e3, "shock": { "travel": [0.2, 0.1], "stop_stiffness": [1e6, 5e5], "stop_damping": 2e4 } });
    for (force, stretch) in [(500.0, 0.05), (-1500.0, -0.15), (6e3, 0.1 + 5e3 / 5e5), (-12e3, -0.2 - 1e4 / 1e6)] {
        let mut world = world(&ram(100.0, 0.0, shock.clone()));
        pull(&mut world, force, 4.0);
        assert_abs_diff_eq!(first(&world).length - 1.0, stretch, epsilon = 1e-4);
    }
}

#[test]
fn a_damper_stops_a_mass_in_its_momentum_over_the_damping_of_that_direction() {
    for (speed, travel) in [(-1.0, -0.1), (1.0, 0.25)] {
        let mut world =
            world(&ram(100.0, speed, json!({ "stiffness": 0, "damping": 1e3, "shock": { "rebound_damping": 400 } })));
        run(&mut world, 3.0);
        assert_relative_eq!(first(&world).length - 1.0, travel, max_relative = 0.03);
    }
}

#[test]
fn an_actuator_follows_its_control_at_its_speed() {
    for law in [json!({ "stiffness": 1e6, "damping": 5e3 }), json!({})] {
        let actuator = json!({ "actuator": { "control": "lift", "lengths": [0.6, 2], "speed": [0.2, 0.5] } });
        let mut world = world(&ram(10.0, 0.0, with(law, actuator)));
        for (setting, seconds, length) in
            [(0.0, 2.0, 1.0), (1.0, 1.0, 1.5), (0.75, 3.0, 1.75), (-1.0, 1.0, 1.55), (-0.5, 6.0, 0.8)]
        {
            world.set_control("b.lift", setting).unwrap();
            run(&mut world, seconds);
            assert_abs_diff_eq!(first(&world).rest_length, length, epsilon = 1e-9);
            assert_abs_diff_eq!(first(&world).length, length, epsilon = 3e-3);
        }
        assert!(world.warnings().is_empty() && world.set_control("lift", 1.5).is_err());
        assert!(world.set_control("lifts", 1.0).unwrap_err().to_string().contains("did you mean `lift`"));
    }
}

#[test]
fn a_scripted_winch_between_bodies_lifts_a_weight_and_holds_it() {
    let winch = json!({ "control": "down", "reverse": "up", "lengths": [0.5, 3], "speed": 0.5, "holds": true });
    let mut world = world(&json!({
        "bodies": [{ "name": "jib", "nodes": [{ "pinned": true }] }, { "name": "load", "nodes": [{ "position": [0, -2, 0], "mass": 100 }] }],
        "links": [{ "nodes": ["jib.0", "load.0"], "kind": "rope", "actuator": winch }],
        "controls": { "up": [{ "time": 1, "value": 0 }, { "time": 2, "value": 1 }, { "time": 3, "value": 0 }] }
    }));
    run(&mut world, 5.0);
    assert_abs_diff_eq!(node(&world, "load.0").position().y, -1.5, epsilon = 1e-3);
    assert_relative_eq!(first(&world).tension, 100.0 * G, max_relative = 1e-3);
}

#[test]
fn a_bead_slides_down_a_rail_as_on_a_smooth_slope_and_stops_at_its_end() {
    for keys in [json!({}), json!({ "stiffness": 1e6 })] {
        let post = |x: f64| json!({ "position": [4.0 * x, -3.0 * x, 0], "pinned": true });
        let slide = with(json!({ "node": 3, "rail": [0, 1, 2] }), keys);
        let mut world = world(
            &json!({ "bodies": [{ "name": "b", "nodes": [post(0.0), post(0.3), post(1.0), {}], "slides": [slide] }] }),
        );
        run(&mut world, 1.0);
        assert_abs_diff_eq!(
            node(&world, "b.3").position().coords,
            sinew::nalgebra::Vector3::new(0.8, -0.6, 0.0) * (0.3 * G),
            epsilon = 1e-3
        );
        run(&mut world, 2.0);
        assert_abs_diff_eq!(node(&world, "b.3").position(), [4.0, -3.0, 0.0].into(), epsilon = 1e-3);
    }
}

#[test]
fn a_slide_has_its_stiffness_and_play_and_lets_go_at_its_strength() {
    let hung = |keys| {
        let nodes = json!([{ "position": [-1, 0, 0], "pinned": true }, { "position": [1, 0, 0], "pinned": true }, { "mass": 10 }]);
        world(
            &json!({ "bodies": [{ "name": "b", "drag": 20, "nodes": nodes, "slides": [with(json!({ "node": 2, "rail": [0, 1], "stiffness": 1e4 }), keys)] }] }),
        )
    };
    let mut held = hung(json!({ "play": 0.05 }));
    run(&mut held, 3.0);
    assert_abs_diff_eq!(node(&held, "b.2").position().y, -0.05 - 10.0 * G / 1e4, epsilon = 1e-4);
    let mut weak = hung(json!({ "strength": 90 }));
    assert!(matches!(events(&mut weak, 3.0)[..], [Event::Derailed { .. }]) && node(&weak, "b.2").position().y < -1.0);
}

#[test]
fn a_rigid_slide_lets_go_at_its_strength_in_any_number_of_iterations() {
    let nodes = json!([
        { "position": [-1, 0, 0], "pinned": true },
        { "position": [1, 0, 0], "pinned": true },
        { "mass": 1 },
        { "position": [0, -1, 0], "mass": 1 },
    ]);
    let weight = 2.0 * G;
    for iterations in [1, 4, 16] {
        let derails = |strength: f64| {
            let slide = json!({ "node": 2, "rail": [0, 1], "strength": strength });
            let body = json!({ "nodes": nodes, "links": [{ "nodes": [2, 3] }], "slides": [slide] });
            let mut world = world(&json!({ "solver": { "iterations": iterations }, "bodies": [body] }));
            events(&mut world, 1.0).iter().any(|event| matches!(event, Event::Derailed { .. }))
        };
        // A load that comes on at once peaks at no more than twice itself.
        assert!(derails(0.9 * weight) && !derails(2.0 * weight), "{iterations} iterations");
    }
}

#[test]
fn a_slide_on_a_free_rail_keeps_momentum() {
    let nodes = json!([{ "position": [-1, 0, 0] }, { "position": [1, 0, 0], "mass": 3 }, { "position": [0.3, 0, 0], "velocity": [0.1, 1, 0.2] }]);
    let body = json!({ "nodes": nodes, "links": [{ "nodes": [0, 1] }], "slides": [{ "node": 2, "rail": [0, 1] }] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [body] }));
    let before = (momentum(&world), angular_momentum(&world));
    run(&mut world, 2.0);
    assert_abs_diff_eq!(momentum(&world), before.0, epsilon = 1e-4);
    assert_abs_diff_eq!(angular_momentum(&world), before.1, epsilon = 1e-3);
}

#[test]
fn too_few_substeps_soften_beams_with_a_warning_and_do_not_explode() {
    let mut world = model("buggy");
    let mut solver = world.solver();
    solver.substeps = Some(4);
    world.set_solver(solver).unwrap();
    run(&mut world, 3.0);
    assert!(world.warnings()[0].contains("too stiff") && top_speed(&world) < 1.0, "{} m/s", top_speed(&world));
}

#[test]
fn a_spring_that_could_break_moves_everything_as_one_that_could_not() {
    let body = json!({ "type": "box", "resolution": 3, "stiffness": 1.5e4, "incompressible": true, "position": [0, 1, 0], "rotation": [20, 0, 10] });
    let (rig, _) = sinew::Rig::from_json(&json!({ "colliders": [{ "type": "plane" }], "bodies": [body] }).to_string())
        .and_then(|rig| rig.spelled_out())
        .unwrap();
    // With two substeps, the springs are projected.
    for substeps in [None, Some("2")] {
        let hash = |key: Option<&str>| {
            let mut rig = rig.clone();
            substeps.inspect(|count| rig.set("solver.substeps", count).unwrap());
            key.inspect(|key| rig.set(&format!("bodies.0.links.7.{key}"), "1e8").unwrap());
            let mut world = World::new(&rig).unwrap();
            run(&mut world, 1.0);
            assert_eq!(
                world.links().filter(|link| link.beam.is_some_and(|own| own.peak_tension != 0.0)).count(),
                key.iter().len()
            );
            world.state_hash()
        };
        assert_eq!([hash(Some("strength")), hash(Some("break_length"))], [hash(None); 2]);
    }
}

#[test]
fn a_spring_that_snaps_takes_only_the_energy_that_it_could_hold() {
    // It holds F² / 2k = 50 J at its strength, and as much at its `break_length`.
    for link in [json!({ "stiffness": 1e4, "strength": 1000 }), json!({ "stiffness": 1e4, "break_length": 1.1 })] {
        let mut world = world(&with(ram(10.0, 5.0, link), json!({ "solver": { "substeps": 100 } })));
        let [Event::Broke { tension, time, .. }] = events(&mut world, 0.5)[..] else { panic!("it should break once") };
        assert_relative_eq!(tension, 1000.0, max_relative = 0.01);
        let frequency = 1000.0_f64.sqrt();
        assert_relative_eq!(time, (0.1 * frequency / 5.0).asin() / frequency, max_relative = 0.01);
        assert_relative_eq!(kinetic_energy(&world), 125.0 - 50.0, max_relative = 0.01);
        assert_relative_eq!(first(&world).beam.unwrap().peak_tension, tension, max_relative = 1e-6);
    }
}

#[test]
fn a_damped_spring_that_snaps_at_once_leaves_its_load_moving() {
    // Its damper alone would pull with 1,000 N. It is projected in the fewer substeps, and a force in the more.
    let link = json!({ "stiffness": 1e6, "damping": 500, "strength": 20 });
    for substeps in [4, 100] {
        let mut world = world(&with(ram(1.0, 2.0, link.clone()), json!({ "solver": { "substeps": substeps } })));
        assert!(matches!(events(&mut world, 0.2)[..], [Event::Broke { .. }]));
        assert_relative_eq!(kinetic_energy(&world), 2.0, max_relative = 0.01);
    }
}

#[test]
fn a_spring_between_two_pins_snaps_as_they_part() {
    let mut rig = ram(1.0, 0.0, json!({ "stiffness": 1e4, "strength": 1000 }));
    rig["bodies"][0]["nodes"][1] = json!({ "position": [1, 0, 0], "pinned": true });
    let mut world = world(&rig);
    for (place, broken) in [(1.09, false), (1.11, true)] {
        world.move_pin(world.find("b.1").unwrap(), [place, 0.0, 0.0]).and_then(|()| world.step()).unwrap();
        assert_eq!(first(&world).broken, broken);
    }
}

#[test]
fn a_projected_spring_that_snaps_does_not_fling_its_neighbour() {
    let nodes = json!([{ "pinned": true }, { "position": [1, 0, 0], "mass": 0.01 }, { "position": [2, 0, 0], "mass": 500, "velocity": [1, 0, 0] }]);
    let links = json!([{ "nodes": [0, 1], "stiffness": 1e6, "strength": 1100 }, { "nodes": [1, 2], "stiffness": 1e6, "strength": 1000 }]);
    let body = json!({ "name": "b", "nodes": nodes, "links": links });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "solver": { "substeps": 4 }, "bodies": [body] }));
    // At 1,000 N the first spring holds 0.5 J, which could give the light node 10 m/s.
    watch(&mut world, 0.2, |world| assert!(node(world, "b.1").velocity().norm() < 10.0));
    assert_eq!(Vec::from_iter(world.links().map(|link| link.broken)), [false, true]);
}

#[test]
fn a_beam_that_hardens_flows_until_its_length_has_raised_its_yield_to_the_load() {
    for (force, length) in [(1500.0, 1.5), (-1250.0, 0.8)] {
        let mut world =
            world(&ram(1.0, 0.0, json!({ "stiffness": 1e6, "damping": 300, "yield": 1000, "hardens": true })));
        pull(&mut world, force, 8.0);
        assert_relative_eq!(first(&world).rest_length, length, max_relative = 0.02);
    }
}

#[test]
fn a_progressive_shock_and_a_soft_stop_bear_what_their_curves_say() {
    for (shock, force, stretch) in [
        // k x (1 + p (x / travel)²)
        (json!({ "travel": 0.2, "progression": [1, 4] }), 2000.0, 0.1),
        (json!({ "travel": 0.2, "progression": [1, 4] }), -1250.0, -0.1),
        // k x + (stop − k) past² / (2 zone)
        (json!({ "travel": 0.1, "stop_stiffness": 5e4, "stop_zone": 0.2 }), 3000.0, 0.2),
    ] {
        let mut world = world(&ram(10.0, 0.0, json!({ "stiffness": 1e4, "damping": 400, "shock": shock })));
        pull(&mut world, force, 3.0);
        assert_relative_eq!(first(&world).length - 1.0, stretch, max_relative = 1e-3);
    }
}

#[test]
fn a_shock_of_two_stages_lets_go_past_its_split() {
    let shock = json!({ "rebound_damping": 2000, "fast_speed": 0.1, "fast_damping": [500, 1000] });
    for (force, speed) in [(100.0, 0.05), (500.0, 0.4), (-600.0, -0.3)] {
        let mut world = world(&ram(10.0, 0.0, json!({ "stiffness": 0, "damping": 5000, "shock": shock })));
        pull(&mut world, force, 1.0);
        assert_relative_eq!(node(&world, "b.1").velocity().x, speed, max_relative = 0.01);
    }
}

#[test]
fn a_damper_that_is_too_strong_for_the_substep_still_creeps_at_its_own_rate() {
    // Unfiltered it would need 96 substeps.
    let mut world = world(&ram(1.0, 0.0, json!({ "stiffness": 1e4, "damping": 1e4, "length": 1.1, "shock": {} })));
    run(&mut world, 1.0);
    assert_relative_eq!(1.1 - first(&world).length, 0.1 * (-1.0_f64).exp(), max_relative = 0.02);
    assert!(world.stats().substeps < 48 && world.stats().governed_energy == 0.0, "{:?}", world.stats());
}

#[test]
fn an_actuator_goes_to_its_center_and_stalls_at_its_force() {
    let actuator = json!({ "control": { "up": 0.5, "down": -0.5 }, "lengths": [0.5, 2], "center": 1.2, "force": 300 });
    let mut free = world(&ram(1.0, 0.0, json!({ "stiffness": 1e4, "damping": 100, "actuator": actuator })));
    for (up, length) in [(0.0, 1.2), (1.0, 1.6)] {
        free.set_control("up", up).unwrap();
        run(&mut free, 2.0);
        assert_relative_eq!(first(&free).length, length, max_relative = 1e-3);
    }
    free.set_pinned(free.find("b.1").unwrap(), true).and(free.set_control("down", 1.0)).unwrap();
    run(&mut free, 1.0);
    assert_relative_eq!(first(&free).tension, 300.0, max_relative = 0.01);
}
