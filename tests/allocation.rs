//! What is allocated. This counts the whole process's, so it is a program of its own.

mod common;

use std::alloc::System;

use sinew::{BodyDef, ColliderDef, LinkDef, Rig, World};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// One test, since two would count each other's.
#[test]
fn allocation() {
    for check in [
        a_warm_step_allocates_nothing,
        a_warm_advance_allocates_nothing,
        lasting_cues_allocate_nothing_with_threads_to_spare,
        memory_stays_flat_as_ten_thousand_bodies_come_and_go,
        adding_a_rope_does_not_rebuild_a_cloth,
    ] {
        // The harness allocates to say that this has run for a minute. It says so only once, while a true fault would recur.
        if std::panic::catch_unwind(check).is_err() {
            check();
        }
    }
}

fn a_warm_step_allocates_nothing() {
    for name in Rig::model_names() {
        let mut world = common::model(name);
        // The lists of contacts grow for as long as bodies are piling up.
        common::run(&mut world, 6.0);
        let node = world.nodes().last().map(sinew::Node::id);
        let mut step = || {
            node.into_iter().for_each(|node| world.add_force(node, [1e-3, 0.0, 0.0]).unwrap());
            world.step().unwrap();
        };
        (0..5).for_each(|_| step());
        let region = Region::new(ALLOCATOR);
        (0..30).for_each(|_| step());
        assert_eq!((region.change().allocations, region.change().reallocations), (0, 0), "{name}");
    }
}

fn a_warm_advance_allocates_nothing() {
    let mut world = common::model("curtain");
    let pin = world.nodes().find(|node| node.is_pinned()).map(|pin| (pin.id(), pin.position())).unwrap();
    let mut frame = || _ = world.move_pin(pin.0, pin.1).and_then(|()| world.advance(0.01)).unwrap();
    (0..10).for_each(|_| frame());
    let region = Region::new(ALLOCATOR);
    (0..30).for_each(|_| frame());
    assert_eq!((region.change().allocations, region.change().reallocations), (0, 0));
}

fn lasting_cues_allocate_nothing_with_threads_to_spare() {
    let mut world = common::world(&serde_json::json!({
        "bodies": [{ "name": "r", "type": "rope", "pins": ["start"] }, { "name": "b", "nodes": [{ "position": [2, 0, 0] }] }],
        "links": [{ "name": "tie", "nodes": ["r.end", "b.0"] }],
        "script": [
            { "type": "move", "node": "r.start", "to": [0, 1, 0], "duration": 5 },
            { "type": "winch", "link": "tie", "length": 0.5, "duration": 5 },
        ],
    }));
    world.set_threads(2).unwrap();
    common::run(&mut world, 1.0);
    let region = Region::new(ALLOCATOR);
    common::run(&mut world, 0.5);
    assert_eq!((region.change().allocations, region.change().reallocations), (0, 0));
}

fn memory_stays_flat_as_ten_thousand_bodies_come_and_go() {
    let region = Region::new(ALLOCATOR);
    let (mut world, mut alive, mut held) =
        (World::new(&Rig::new()).unwrap(), std::collections::VecDeque::new(), Vec::new());
    let anchor = world.add_body(BodyDef::sphere(0.01).name("anchor").pin(0).position([0.0, 9.0, 0.0])).unwrap();
    for count in 1..=10_000 {
        let place = [f64::from(count % 25), 0.5, 0.0];
        let (rope, post) =
            (BodyDef::rope().resolution([5]).length(0.5).position(place), ColliderDef::sphere(place, 0.1));
        let (rope, post) = (world.add_body(rope).unwrap(), world.add_collider(post).unwrap());
        let [a, b] = [rope, anchor].map(|body| world.body(body).unwrap().find("0").unwrap());
        if count % 10 == 0 {
            world.add_link(a, b, LinkDef::rope()).unwrap();
        }
        alive.push_back((rope, post));
        if let Some((rope, post)) = (alive.len() > 20).then(|| alive.pop_front()).flatten() {
            world.remove_body(rope).and_then(|()| world.remove_collider(post)).unwrap();
        }
        world.add_force(a, [1.0, 0.0, 0.0]).and_then(|()| world.advance(1.0 / 300.0)).unwrap();
        if count % 1000 == 0 {
            held.push(region.change().bytes_allocated - region.change().bytes_deallocated);
        }
    }
    assert!(held.iter().all(|&bytes| bytes < held[0] + held[0] / 10), "{held:?}");
}

fn adding_a_rope_does_not_rebuild_a_cloth() {
    let cost = |nodes: u32| {
        let rig = Rig::new().with_body(BodyDef::cloth().resolution([nodes; 2])).with_body(BodyDef::rope());
        let (mut world, region) = (World::new(&rig).unwrap(), Region::new(ALLOCATOR));
        world.add_body(BodyDef::rope()).and_then(|rope| world.remove_body(rope)).unwrap();
        region.change().bytes_allocated
    };
    assert_eq!(cost(4), cost(200));
}
