//! A snapshot whose checksum is right, and whose contents are not, is refused or runs. It never panics or hangs.

use fastrand::Rng;
use serde_json::json;
use sinew::{Rig, World};

use crate::common::{run, with, world};
use crate::formats::fixture;
use crate::mutate::survive_with;

/// Changes bytes where they are, so that most of what follows is still read.
fn damage(seeds: &[Vec<u8>], dice: &mut Rng) -> Vec<u8> {
    let mut bytes = dice.choice(seeds).unwrap().clone();
    let text_end = bytes.windows(2).rposition(|pair| pair == b"}\n").unwrap();
    for _ in 0..dice.usize(1..=3) {
        let first = if dice.u8(..4) == 0 { 12 } else { text_end };
        let at = dice.usize(first..bytes.len());
        let next = |wanted: fn(u8) -> bool| (at..bytes.len()).find(|&own| wanted(bytes[own])).unwrap_or(at);
        match dice.u8(..6) {
            _ if at < text_end => {
                let digit = next(|byte| byte.is_ascii_digit());
                bytes[digit] = *dice.choice(b"0123456789-e").unwrap();
            }
            0 => bytes[at] = dice.u8(..),
            1 | 2 => {
                let count = next(|byte| (1..32).contains(&byte));
                bytes[count] = dice.u8(..40);
            }
            // Most `f64`s end in one of these bytes.
            _ => {
                let end = next(|byte| matches!(byte & 0x7f, 0x3f | 0x40));
                let number = dice.choice([0.0, -1.0, 5e-324, 1e-30, 1e9, -1e12, 1e30, 1e308, f64::INFINITY, f64::NAN]);
                bytes[end - 7..=end].copy_from_slice(&number.unwrap().to_le_bytes());
            }
        }
    }
    sealed(bytes)
}

/// With the checksum that it should now have.
fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let end = bytes.len() - 4;
    let checksum = crc32fast::hash(&bytes[..end]);
    bytes[end..].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

fn goes_on(bytes: &[u8]) -> sinew::Result<()> {
    let mut world = World::from_snapshot(bytes)?;
    let mut solver = world.solver();
    (solver.substeps, solver.max_substeps, solver.iterations, solver.rate) = (None, 12, 1, 60.0);
    world.set_solver(solver)?;
    world.advance(0.04)?;
    let read = world.links().count() + world.contacts().count() + world.particles().count() + world.controls().count();
    let bodies = world.bodies().map(|body| (body.skins().len(), body.bones().len(), world.pin_reaction(body.id())));
    std::hint::black_box((read, bodies.count(), world.energy()));
    let first = world.bodies().next().map(|body| body.id());
    first.map_or(Ok(()), |body| world.reset(body)).and_then(|()| world.step())
}

#[test]
fn damage_behind_a_good_checksum_is_survived() {
    let mut whole = Rig::open(fixture("version-1.json")).unwrap();
    whole.set("solver.substeps", "8").unwrap();
    let ground =
        json!({ "colliders": [{ "type": "plane" }, { "type": "box", "mass": 50 }], "emitters": [{ "rate": 30 }] });
    let small = [
        json!([{ "type": "box", "position": [0, 0.9, 0] }, { "type": "box", "position": [0.2, 1.5, 0], "youngs_modulus": 1e5, "resolution": 2 }]),
        json!([{ "type": "ragdoll", "position": [0, 0.5, 0], "muscles": { "reach": { "left_hand": [1, 1, 0] }, "assist": 0.1 } }]),
        json!([{ "type": "cloth", "resolution": 4, "mass": 9, "tear": 20, "pins": ["back"], "position": [0, 0.6, 0] }]),
    ];
    let worlds = small.map(|bodies| world(&with(ground.clone(), json!({ "bodies": bodies }))));
    let seeds = worlds.into_iter().chain([World::new(&whole).unwrap()]).map(|mut world| {
        run(&mut world, 0.2);
        let (node, collider) = (world.nodes().last().unwrap().id(), world.colliders().next().unwrap().id());
        world
            .add_force(node, [1.0; 3])
            .and(world.grab(node, [1.0; 3]))
            .and(world.move_collider(collider, [0.01; 3]))
            .unwrap();
        let link = world.links().next().unwrap().id;
        _ = world.set_length(link, 0.9);
        world.snapshot()
    });
    survive_with(damage, "x.snapshot", &Vec::from_iter(seeds), 400, |bytes| goes_on(bytes).is_ok());
}

#[test]
fn a_number_that_is_no_longer_one_is_refused() {
    let ram = json!({ "nodes": [0, 1], "actuator": { "control": "out", "lengths": [0.5, 1.5], "speed": 100 } });
    let nodes = json!([{ "pinned": true }, { "position": [1, 0, 0] }]);
    let mut world = world(&json!({ "bodies": [{ "name": "b", "nodes": nodes, "links": [ram] }] }));
    world.set_control("out", 0.375).and_then(|()| world.step()).unwrap();
    world.move_pin(world.find("b.0").unwrap(), [0.4375, 0.0, 0.0]).unwrap();
    let whole = world.snapshot();
    // The control, the actuator's extension and the pin's goal.
    for number in [0.375, 0.1875, 0.4375_f64] {
        let (at, mut bytes) = (whole.windows(8).position(|own| own == number.to_le_bytes()).unwrap(), whole.clone());
        bytes[at..at + 8].copy_from_slice(&f64::NAN.to_le_bytes());
        assert!(World::from_snapshot(&sealed(bytes)).unwrap_err().to_string().contains("does not fit"), "{number}");
    }
}
