//! Links whose lengths are changed while they bear a load.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use sinew::{BodyDef, LinkDef, NodeDef, Rig, World};

use crate::common::*;
use crate::{assert_resumes, hanging_rope, weightless};

#[test]
fn a_load_rises_and_falls_at_the_winchs_speed_on_any_kind_of_link() {
    let spring = LinkDef::rope().stiffness(1e4).damping(250.0);
    for (kind, link) in
        [LinkDef::rod(), LinkDef::rope(), spring.clone(), spring.yield_force(1e6), LinkDef::rod().yield_force(1e6)]
            .into_iter()
            .enumerate()
    {
        let crane = BodyDef::nodes()
            .name("crane")
            .node(NodeDef::at([0.0; 3]).pinned(true))
            .node(NodeDef::at([0.0, -3.0, 0.0]).mass(10.0));
        let mut world = World::new(&Rig::new().with_body(crane.link(0, 1, link.name("cable")))).unwrap();
        let (cable, mut length) = (world.find_link("cable").unwrap(), 3.0);
        run(&mut world, 2.0);
        for speed in [0.5, -0.25, 0.0] {
            for _ in 0..60 {
                length -= speed / 60.0;
                world.set_length(cable, length).and_then(|()| world.step()).unwrap();
            }
            let link = world.link(cable).unwrap();
            assert_abs_diff_eq!(link.rest_length, length, epsilon = 1e-9);
            assert!((node(&world, "crane.1").velocity().y - speed).abs() < 2e-3, "kind {kind} at {speed} m/s");
            assert_relative_eq!(link.tension, 10.0 * G, max_relative = 0.01);
            world.set_length(cable, length - 0.01).unwrap();
            assert_resumes(&world);
        }
        assert!(world.warnings().is_empty());
    }
}

#[test]
fn reeling_in_a_whirling_stone_keeps_its_angular_momentum() {
    let mut world = weightless();
    let sling = BodyDef::nodes().name("sling").node(NodeDef::at([0.0; 3]).pinned(true));
    let stone = NodeDef::at([2.0, 0.0, 0.0]).velocity([0.0, 0.0, 1.0]);
    world.add_body(sling.node(stone).link(0, 1, LinkDef::rope().name("cord"))).unwrap();
    for frame in 1..=120 {
        world
            .set_length(world.find_link("cord").unwrap(), 2.0 - f64::from(frame) / 120.0)
            .and_then(|()| world.step())
            .unwrap();
    }
    let stone = node(&world, "sling.1");
    assert_abs_diff_eq!(stone.position().coords.norm(), 1.0, epsilon = 1e-3);
    assert_relative_eq!(stone.position().coords.cross(&stone.velocity()).norm(), 2.0, max_relative = 2e-3);
}

#[test]
fn a_winched_rope_keeps_its_length_when_it_is_tied_and_gets_it_back_when_it_is_reset() {
    let mut world = World::new(&Rig::new().with_body(hanging_rope([0.0; 3]).name("rope").drag(3.0))).unwrap();
    let (end, links) = (world.find("rope.end").unwrap(), Vec::from_iter(world.links().map(|link| link.id)));
    for frame in 1..=60 {
        links.iter().for_each(|&link| world.set_length(link, (1.0 - f64::from(frame) / 120.0) / 19.0).unwrap());
        world.step().unwrap();
    }
    let load = world.add_body(BodyDef::sphere(0.01).position([0.0, -1.0, 0.0])).unwrap();
    let hook = world.add_link(end, world.body(load).unwrap().find("0").unwrap(), LinkDef::rod().length(0.1)).unwrap();
    run(&mut world, 3.0);
    assert_abs_diff_eq!(lowest(&world), -0.6, epsilon = 0.01);
    world.remove_link(hook).and_then(|()| world.reset(end.body())).unwrap();
    run(&mut world, 0.5);
    assert_abs_diff_eq!(world.node(end).unwrap().position().y, -1.0, epsilon = 0.01);
}
