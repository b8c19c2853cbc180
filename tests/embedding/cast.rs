//! Bodies, colliders and links that come and go.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::json;
use sinew::{BodyDef, BodyId, ColliderDef, Error, LinkDef, Material, NodeDef, Rig, World};

use crate::common::*;
use crate::{assert_resumes, hanging_rope, weightless};

fn positions(world: &World, body: BodyId) -> Vec<[f64; 3]> {
    world.body(body).unwrap().nodes().map(|node| node.position().into()).collect()
}

fn on_ground() -> World {
    World::new(&Rig::new().with_collider(ColliderDef::ground().name("ground"))).unwrap()
}

#[test]
fn a_rig_in_code_is_the_rig_in_json() {
    let sheet = json!({ "name": "sheet", "type": "cloth", "size": [1, 2], "resolution": [6, 8], "material": "wool",
        "position": [0, 1, 0], "pins": ["back"], "mask": ["default"] });
    let lamp = json!({ "name": "lamp", "nodes": [{ "name": "hook", "position": [0, 1, 1.2] }, { "position": [0, 1, 2], "mass": 2 }],
        "links": [{ "nodes": ["hook", 1], "kind": "rope", "stiffness": 500, "damping": 2 }] });
    let mut typed = world(
        &json!({ "air": { "wind": [1, 0, 0] }, "bodies": [sheet, lamp], "links": [{ "nodes": ["sheet.44", "lamp.hook"] }],
        "colliders": [{ "type": "box", "center": [0, -0.5, 0], "size": [3, 1, 3], "friction": 1 }] }),
    );
    let sheet = BodyDef::cloth().name("sheet").size([1.0, 2.0]).resolution([6, 8]).material(Material::Wool);
    let lamp = BodyDef::from_json(r#"{ "name": "lamp" }"#).unwrap().node(NodeDef::at([0.0, 1.0, 1.2]).name("hook"));
    let rig = Rig::new()
        .with_wind([1.0, 0.0, 0.0])
        .with_body(sheet.position([0.0, 1.0, 0.0]).pin("back").mask(&["default"]))
        .with_body(lamp.node(NodeDef::at([0.0, 1.0, 2.0]).mass(2.0)).link(
            "hook",
            1,
            LinkDef::rope().stiffness(500.0).damping(2.0),
        ))
        .with_link("sheet.44", "lamp.hook", LinkDef::rod())
        .with_collider(ColliderDef::cuboid([0.0, -0.5, 0.0], [3.0, 1.0, 3.0]).friction(1.0));
    let mut coded = World::new(&rig).unwrap();
    [&mut typed, &mut coded].into_iter().for_each(|world| run(world, 1.0));
    assert_eq!(typed.state_hash(), coded.state_hash());
}

#[test]
fn a_moving_body_tows_a_resting_one_by_a_slack_rope() {
    for body in [BodyDef::sphere(0.1), BodyDef::cuboid().size([0.2; 3]).resolution([3; 3])] {
        let mut world = weightless();
        let tug = world.add_body(body.clone().mass(10.0).position([0.5, 0.0, 0.0]).velocity([3.0, 0.0, 0.0])).unwrap();
        let barge = world.add_body(body.mass(10.0)).unwrap();
        run(&mut world, 0.1);
        let middle = |body| world.nearest_node(world.body(body).unwrap().center_of_mass()).unwrap().unwrap().id();
        let rope = world.add_link(middle(tug), middle(barge), LinkDef::rope().length(2.0)).unwrap();
        assert_resumes(&world);
        let (mut longest, mut fastest) = (0.0_f64, 0.0_f64);
        watch(&mut world, 3.0, |world| {
            longest = longest.max(world.link(rope).unwrap().length);
            fastest = fastest.max(world.body(barge).unwrap().velocity().x);
            assert_relative_eq!(momentum(world).x, 30.0, max_relative = 1e-4);
        });
        assert!((1.98..2.02).contains(&longest) && fastest > 1.499, "{longest} m");
    }
}

#[test]
fn others_come_and_go_without_changing_a_body_by_a_bit() {
    let [mut alone, mut busy] = [model("drape"), model("drape")];
    let (sheet, mut ropes) = (alone.bodies().next().unwrap().id(), Vec::new());
    for frame in 0..40 {
        ropes.push(busy.add_body(hanging_rope([10.0 + f64::from(frame), 2.0, 0.0])).unwrap());
        if frame % 3 == 2 {
            busy.remove_body(ropes.remove(0)).unwrap();
        }
        [&mut alone, &mut busy].into_iter().for_each(|world| world.step().unwrap());
    }
    assert_eq!(positions(&alone, sheet), positions(&busy, sheet));
    assert_resumes(&busy);
}

#[test]
fn a_handle_outlasts_its_neighbours_and_is_refused_once_stale() {
    let mut world = on_ground();
    let [first, second] = [0.0, 1.0].map(|x| world.add_body(hanging_rope([x, 2.0, 0.0])).unwrap());
    let [a, b] = [first, second].map(|body| world.body(body).unwrap().find("end").unwrap());
    let (tie, own) =
        (world.add_link(a, b, LinkDef::rod()).unwrap(), world.body(first).unwrap().links().next().unwrap().id);
    let ball = world.add_collider(ColliderDef::sphere([5.0, 0.0, 0.0], 1.0)).unwrap();
    let ground = world.find_collider("ground").unwrap();
    world.remove_body(first).and_then(|()| world.remove_collider(ground)).unwrap();
    world.add_body(hanging_rope([0.0, 2.0, 0.0])).and_then(|_| world.add_collider(ColliderDef::ground())).unwrap();

    for mut world in [world.clone(), World::from_snapshot(&world.snapshot()).unwrap()] {
        assert_eq!(
            (world.node(b).unwrap().position().x, world.collider(ball).unwrap().pose().translation.x),
            (1.0, 5.0)
        );
        let before = world.snapshot();
        let refusals = [
            world.remove_body(first),
            world.reset(first),
            world.add_force(a, [1.0; 3]),
            world.add_link(a, b, LinkDef::rod()).map(drop),
            world.remove_link(tie),
            world.cut(&[own]),
            world.set_length(own, 1.0),
            world.move_collider(ground, [0.0; 3]),
            world.collider_reaction(ground).map(drop),
        ];
        assert!(refusals.into_iter().all(|refusal| refusal.unwrap_err().to_string().contains("has been removed")));
        assert!(world.snapshot() == before);
    }
}

#[test]
fn a_body_lands_on_one_that_was_alone_and_falls_when_its_support_is_removed() {
    let block = |height: f64| BodyDef::cuboid().size([0.5; 3]).node_radius(0.01).position([0.0, height, 0.0]);
    let mut world = World::new(&Rig::new().with_collider(ColliderDef::ground()).with_body(block(0.26))).unwrap();
    let (lower, ground) = (world.bodies().next().unwrap().id(), world.colliders().next().unwrap().id());
    run(&mut world, 2.0);
    let upper = world.add_body(block(1.0).size([0.3; 3])).unwrap();
    for (height, support) in [(0.68, Some(lower)), (0.16, None)] {
        run(&mut world, 4.0);
        assert_abs_diff_eq!(world.body(upper).unwrap().center_of_mass().y, height, epsilon = 3e-3);
        assert_eq!(world.stats().awake_islands, 0);
        support.map_or(Ok(()), |body| world.remove_body(body)).unwrap();
    }
    world.remove_collider(ground).unwrap();
    run(&mut world, 1.0);
    assert_abs_diff_eq!(world.body(upper).unwrap().velocity().y, -G, epsilon = 1e-3);
}

#[test]
fn what_is_added_inside_something_is_eased_out() {
    let (mut world, block) = (on_ground(), BodyDef::cuboid().node_radius(0.01));
    world.add_body(block.clone().position([0.0, 0.51, 0.0])).unwrap();
    run(&mut world, 2.0);
    let spare = world.add_body(hanging_rope([9.0, 2.0, 0.0])).unwrap();
    world.add_body(block.position([0.2, 1.2, 0.1])).unwrap();
    run(&mut world, 0.1);
    world.remove_body(spare).unwrap();
    assert_resumes(&world);
    watch(&mut world, 3.0, |world| assert!(top_speed(world) < 1.0));
    assert_eq!(crossings(&world), 0);
}

#[test]
fn the_names_of_groups_can_come_and_go_for_ever() {
    let mut world = on_ground();
    let ghost = world.add_body(BodyDef::sphere(0.1).mask(&["later"])).unwrap();
    for team in 0..200 {
        world
            .add_body(BodyDef::sphere(0.1).groups(&[&format!("team{team}")]))
            .and_then(|own| world.remove_body(own))
            .unwrap();
    }
    assert_resumes(&world);
    world.add_collider(ColliderDef::plane([0.0, 1.0, 0.0], -2.0).groups(&["later"])).unwrap();
    run(&mut world, 2.0);
    assert_abs_diff_eq!(world.body(ghost).unwrap().center_of_mass().y, -1.9, epsilon = 1e-4);
}

#[test]
fn a_vehicle_keeps_its_controls_and_a_wearer_its_clothes() {
    let mut world = model("buggy");
    world.set_control("throttle", 0.5).unwrap();
    let rope = world.add_body(hanging_rope([9.0, 2.0, 0.0])).unwrap();
    world.remove_body(rope).and_then(|()| world.step()).unwrap();
    assert!(world.controls().any(|control| control == ("buggy.throttle", 0.5)));

    let mut world = model("cape");
    let [runner, cape] = ["runner", "cape"].map(|name| world.find_body(name).unwrap());
    assert!(world.remove_body(runner).unwrap_err().to_string().contains("wears `cape`"));
    world.remove_body(cape).and_then(|()| world.remove_body(runner)).and_then(|()| world.step()).unwrap();
    assert_resumes(&world);
}

#[test]
fn water_and_a_solver_that_are_given_in_code_are_those_of_the_json() {
    let mut solver = Rig::new().solver();
    solver.rate = 100.0;
    let cork = json!({ "type": "box", "mass": 250, "position": [0, 1, 0] });
    let rig = Rig::new().with_water(1.0).with_solver(solver).with_body(BodyDef::from_json(&cork.to_string()).unwrap());
    let written = world(&json!({ "water": { "level": 1 }, "solver": { "rate": 100 }, "bodies": [cork] }));
    let [own, written] = [World::new(&rig).unwrap(), written].map(|mut world| {
        run(&mut world, 0.2);
        world
    });
    assert_eq!((own.frame(), own.state_hash()), (20, written.state_hash()));
    assert!(centre_of_mass(&own).y > 1.0);
}

#[test]
fn a_collider_that_is_added_inside_a_tied_or_pinned_solid_does_not_crush_it() {
    for pinned in [false, true] {
        let (mut world, block) = (weightless(), BodyDef::cuboid().resolution([2; 3]).mass(20.0));
        let block = world.add_body(if pinned { block.pin(0) } else { block }).unwrap();
        let post = world.add_body(BodyDef::nodes().node(NodeDef::at([0.0, 4.0, 0.0]).pinned(true))).unwrap();
        let [a, b] = [post, block].map(|body| world.body(body).unwrap().find("0").unwrap());
        world.add_link(a, b, LinkDef::rope().length(8.0)).unwrap();
        world.add_collider(ColliderDef::sphere([0.35, 0.0, 0.0], 0.3)).unwrap();
        watch(&mut world, 2.0, |world| assert!(top_speed(world) < 1.0 && rms_strain(world, None) < 0.01));
        assert!(pinned || world.body(block).unwrap().center_of_mass().x < -0.44);
    }
}

#[test]
fn a_garment_that_is_added_late_appears_on_its_wearer() {
    let cape = json!({ "type": "cloth", "size": [0.4, 0.6], "resolution": [5, 7], "position": [0, 1.15, -0.2],
        "rotation": [90, 0, 0], "pins": ["back"], "worn": { "by": "hero" } });
    let mut world = weightless();
    let hero = world.add_body(BodyDef::ragdoll().name("hero").velocity([5.0, 0.0, 0.0])).unwrap();
    run(&mut world, 2.0);
    let cape = world.add_body(BodyDef::from_json(&cape.to_string()).unwrap()).unwrap();
    watch(&mut world, 0.2, |world| {
        let [hero, cape] = [hero, cape].map(|body| world.body(body).unwrap());
        assert_abs_diff_eq!(cape.center_of_mass().x, hero.center_of_mass().x, epsilon = 0.01);
        assert_abs_diff_eq!(top_speed(world), 5.0, epsilon = 0.1);
    });
}

#[test]
fn the_handle_of_a_node_that_a_rip_made_stays_stale_after_a_reset_and_another_rip() {
    let mut world = weightless();
    let sheet = world.add_body(BodyDef::cloth().name("s").resolution([5, 5])).unwrap();
    let rip = |world: &mut World, ends: [&str; 2]| {
        let [a, b] = ends.map(|node| world.find(node).unwrap());
        world.cut(&[world.link_between(a, b).unwrap()]).unwrap();
        [a, world.find("s.25").unwrap()]
    };
    let [own, made] = rip(&mut world, ["s.12", "s.13"]);
    world.reset(sheet).unwrap();
    let [_, remade] = rip(&mut world, ["s.6", "s.7"]);
    for world in [&world, &World::from_snapshot(&world.snapshot()).unwrap()] {
        assert!(world.node(own).is_ok() && world.node(remade).is_ok());
        assert!(matches!(world.node(made), Err(Error::Stale { what: "node", .. })));
    }
    assert!(world.warnings().is_empty());
}

#[test]
fn two_hands_hold_a_rope_and_let_go_one_at_a_time() {
    let mut world = World::new(&Rig::new().with_body(BodyDef::rope().name("r").drag(4.0))).unwrap();
    let [left, right] = ["r.start", "r.end"].map(|node| world.find(node).unwrap());
    world.grab(left, [0.1, 1.0, 0.0]).and_then(|()| world.grab(right, [0.9, 1.0, 0.0])).unwrap();
    assert_resumes(&world);
    for heights in [[1.0, 1.0], [1.0, 0.0]] {
        run(&mut world, 5.0);
        let own = [left, right].map(|node| world.node(node).unwrap().position().y);
        assert_abs_diff_eq!(own[..], heights[..], epsilon = 0.05);
        world.drop_grab(right).unwrap();
    }
}

#[test]
fn a_node_and_a_link_can_be_given_as_json() {
    let node = NodeDef::from_json(r#"{ "position": [2, 0, 0], "mass": 3 }"#).unwrap();
    let [plain, weak] = ["{}", r#"{ "kind": "strut", "strength": 7 }"#].map(|json| LinkDef::from_json(json).unwrap());
    let body = BodyDef::sphere(0.1).node(node).link(0, 1, plain).link(1, 0, weak);
    let world = World::new(&Rig::new().with_body(body)).unwrap();
    let links = Vec::from_iter(world.links().map(|link| (link.length, link.strength, link.ends[0].mass())));
    assert_eq!(links, [(2.0, None, 1.0), (2.0, Some(7.0), 3.0)]);
    assert!(LinkDef::from_json(r#"{ "strenght": 7 }"#).unwrap_err().to_string().contains("did you mean `strength`?"));
}

#[test]
fn an_empty_rig_is_not_called_so_once_it_has_a_body() {
    let mut world = World::new(&Rig::from_json("{}").unwrap()).unwrap();
    assert_eq!(world.warnings(), ["the rig has no bodies"]);
    world.add_body(BodyDef::rope()).unwrap();
    assert!(world.warnings().is_empty());
}
