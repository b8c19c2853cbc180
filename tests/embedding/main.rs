//! The library inside a game's loop, and the scripts that do the same things from a rig.

#[path = "../common/mod.rs"]
mod common;

mod cast;
mod files;
mod frames;
mod include;
mod misuse;
mod placing;
mod reactions;
mod script;
mod winch;

use sinew::{BodyDef, Rig, World};

fn weightless() -> World {
    World::new(&Rig::new().with_gravity([0.0; 3])).unwrap()
}

/// 1 m long, hanging from a pin at this point.
fn hanging_rope(pin: [f64; 3]) -> BodyDef {
    BodyDef::rope().rotation([0.0, 0.0, -90.0]).position(pin).pin("start")
}

/// The world goes on to the same bits from a snapshot, whether that is opened or restored.
#[track_caller]
fn assert_resumes(world: &World) {
    let (saved, mut restored) = (world.snapshot(), world.clone());
    restored.step().unwrap();
    restored.restore(&saved).unwrap();
    let hashes = [world.clone(), World::from_snapshot(&saved).unwrap(), restored].map(|mut world| {
        common::run(&mut world, 0.25);
        world.state_hash()
    });
    assert_eq!(hashes, [hashes[0]; 3]);
}

#[test]
fn a_world_can_be_cloned_sent_and_shared() {
    let world = common::model("chain");
    let stepped = || {
        let mut own = world.clone();
        common::run(&mut own, 0.2);
        own
    };
    let theirs = std::thread::scope(|scope| scope.spawn(stepped).join().unwrap());
    assert_eq!((theirs.state_hash(), world.frame()), (stepped().state_hash(), 0));
}
