//! Files saved by released versions. The fixtures are never changed.

use sinew::{Rig, World};

use crate::common::{node, run};

const RIG: &str = include_str!("../fixtures/version-1.json");

#[test]
fn a_version_1_rig_opens() {
    let mut world = World::new(&Rig::from_json(RIG).unwrap()).unwrap();
    let names: Vec<&str> = world.bodies().map(|body| body.name()).collect();
    assert_eq!(names, ["arm", "rope", "cloth", "cape", "hair", "balloon", "box", "ball", "ragdoll", "cart", "tail"]);
    run(&mut world, 0.5);
    assert!(world.warnings().is_empty(), "{:?}", world.warnings());
}

#[test]
fn a_version_1_snapshot_opens_whole_and_goes_on() {
    let mut world = World::from_snapshot(include_bytes!("../fixtures/version-1.snapshot")).unwrap();
    assert!(world.is_from(&Rig::from_json(RIG).unwrap()));
    assert_eq!((world.frame(), format!("{:016x}", world.state_hash())), (10, "281d7d1964ad7c2e".to_owned()));
    run(&mut world, 0.5);
    assert!(node(&world, "ragdoll.head").position().y < 2.0 && world.warnings().is_empty());
}
