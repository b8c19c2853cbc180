//! Files saved by released versions. The fixtures are never changed: a new key gets a new one.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;
use sinew::{Rig, World};

use crate::common::{body, node, run};

pub fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", name].iter().collect()
}

const BODIES: [&str; 11] =
    ["arm", "rope", "cloth", "cape", "hair", "balloon", "box", "ball", "ragdoll", "cart", "tail"];

/// Runs past the end of the script.
fn assert_goes_on(mut world: World) {
    run(&mut world, 0.7);
    assert!(world.warnings().iter().all(|warning| warning.contains("`sail`")), "{:?}", world.warnings());
    assert!(node(&world, "ragdoll.head").position().y < 2.0);
    assert_eq!(
        (world.gravity().y, world.find_body("stone").is_ok(), world.find_body("box").is_ok()),
        (-9.0, true, false)
    );
    assert_eq!([body(&world, "sail"), body(&world, "hero")].map(|body| body.skins()[0].triangles.len()), [2, 12 * 23]);
}

#[test]
fn a_version_1_rig_opens() {
    let world = World::new(&Rig::open(fixture("version-1.json")).unwrap()).unwrap();
    let names: Vec<&str> = world.bodies().map(|body| body.name()).collect();
    assert_eq!(names, [&BODIES[..], &["sail", "hero", "frame", "swing0/pendulum", "swing1/pendulum"]].concat());
    assert_goes_on(world);
}

#[test]
fn a_version_1_snapshot_opens_whole_and_goes_on() {
    let world = World::from_snapshot(&std::fs::read(fixture("version-1.snapshot")).unwrap()).unwrap();
    assert!(world.is_from(&Rig::open(fixture("version-1.json")).unwrap()));
    assert_eq!((world.frame(), format!("{:016x}", world.state_hash())), (10, "768966709059fdbc".to_owned()));
    assert_goes_on(world);
}

#[test]
fn the_fixtures_of_clothing_liquids_and_shapes_run_and_go_on_from_a_snapshot() {
    for name in ["clothing.json", "painted.json", "liquids.json", "shapes.json"] {
        let mut world = World::new(&Rig::open(fixture(name)).unwrap()).unwrap();
        run(&mut world, 0.1);
        let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
        [&mut world, &mut resumed].into_iter().for_each(|world| run(world, 0.2));
        assert_eq!(resumed.state_hash(), world.state_hash(), "{name}");
    }
}

#[test]
fn the_fixture_of_machines_runs_and_survives_a_snapshot_and_conversion() {
    let rig = Rig::open(fixture("machines.json")).unwrap();
    let (mut world, mut converted) = (World::new(&rig).unwrap(), World::new(&rig.spelled_out().unwrap().0).unwrap());
    [&mut world, &mut converted].into_iter().for_each(|world| run(world, 0.5));
    let mut resumed = World::from_snapshot(&world.snapshot()).unwrap();
    [&mut world, &mut converted, &mut resumed].into_iter().for_each(|world| run(world, 0.5));
    assert_eq!([converted.state_hash(), resumed.state_hash()], [world.state_hash(); 2]);
    assert!(world.warnings().is_empty() && node(&world, "machine.3").position().y > 1.3, "{:?}", world.warnings());
}

/// Adds each key that a value has, as "Definition.key", or with no value each that there could be.
fn note_keys(value: Option<&Value>, (name, part): (&str, &Value), schema: &Value, keys: &mut BTreeSet<String>) {
    if let Some((name, value)) = part["$ref"].as_str().and_then(|path| path.strip_prefix("#/$defs/")).zip(value) {
        note_keys(Some(value), (name, &schema["$defs"][name]), schema, keys);
    }
    for choice in ["anyOf", "oneOf"].iter().filter_map(|key| part[key].as_array()).flatten() {
        note_keys(value, (name, choice), schema, keys);
    }
    for (key, own) in part["properties"].as_object().into_iter().flatten() {
        if value.is_none_or(|value| value.get(key).is_some()) {
            keys.insert(format!("{name}.{key}"));
            value.into_iter().for_each(|value| note_keys(value.get(key), (name, own), schema, keys));
        }
    }
    let items = value.and_then(Value::as_array).into_iter().flatten().map(|item| (item, &part["items"]));
    let entries =
        value.and_then(Value::as_object).into_iter().flatten().map(|own| (own.1, &part["additionalProperties"]));
    items.chain(entries).for_each(|(item, part)| note_keys(Some(item), (name, part), schema, keys));
}

#[test]
fn the_fixtures_use_every_key_of_the_schema() {
    let (schema, mut all, mut used) =
        (serde_json::from_str::<Value>(&Rig::schema()).unwrap(), BTreeSet::new(), BTreeSet::new());
    let definitions = schema["$defs"].as_object().unwrap().iter().map(|(name, part)| (&**name, part));
    definitions.chain([("Rig", &schema)]).for_each(|part| note_keys(None, part, &schema, &mut all));
    for file in std::fs::read_dir(fixture("")).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().is_some_and(|extension| extension == "json") {
            let rig = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
            note_keys(Some(&rig), ("Rig", &schema), &schema, &mut used);
        }
    }
    assert!(all.len() > 200);
    // A bone's own joint is refused that key, which counts as "Limit.bone" where it is taken.
    assert_eq!(Vec::from_iter(all.difference(&used)), ["Joint.bone"]);
}
