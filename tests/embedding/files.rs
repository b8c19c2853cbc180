//! A host supplies the bytes of the files that a rig names.

use std::path::{Path, PathBuf};

use sinew::{BodyDef, Files, Rig, World};

use crate::common::run;

const SAIL: &str = "mtllib Sail.MTL\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl canvas\nf 1 2 3\n";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

fn files(all: &[(&str, &str)]) -> Files {
    let mut files = Files::new();
    all.iter().for_each(|&(path, text)| files.insert(path, text));
    files
}

#[test]
fn supplied_files_give_the_same_world_as_those_on_the_disk() {
    let mut files = Files::new();
    for entry in std::fs::read_dir(fixtures()).unwrap().flatten().filter(|entry| entry.path().is_file()) {
        files.insert(Path::new("packed").join(entry.file_name()), std::fs::read(entry.path()).unwrap());
    }
    let rigs = [Rig::open(fixtures().join("version-1.json")), Rig::open_in(&files, "./packed/version-1.json")];
    let [from_disk, supplied] = rigs.map(|rig| {
        let mut world = World::new(&rig.unwrap()).unwrap();
        run(&mut world, 0.1);
        world.snapshot()
    });
    assert!(from_disk == supplied);
}

#[test]
fn a_rig_lists_what_it_still_needs() {
    let text = r#"{"include": [{"file": "parts/mast.json"}]}"#;
    let mast = ("parts/mast.json", r#"{"bodies": [{"type": "mesh", "solid": false, "file": "..\\meshes\\sail.obj"}]}"#);
    let (sail, materials) = (("meshes/sail.obj", SAIL), ("meshes/sail.mtl", "newmtl canvas\nKd 1 0 0\n"));
    let all = [mast, sail, materials];
    for (count, needed) in ["mast.json", "sail.obj", "Sail.MTL"].into_iter().enumerate() {
        let listed = Rig::from_json(text).unwrap().with_files(&files(&all[..count])).files();
        assert!(listed.iter().any(|path| path.ends_with(needed)), "{needed}: {listed:?}");
    }
    let world = World::new(&Rig::from_json(text).unwrap().with_files(&files(&all))).unwrap();
    assert!(world.nodes().count() == 3 && world.warnings().is_empty(), "{:?}", world.warnings());
}

#[test]
fn a_vehicle_finds_its_parts_beside_it() {
    let nodes = |name: &str, x: u32| format!(r#""nodes": [["id", "posX", "posY", "posZ"], ["{name}", {x}, 0, 0]]"#);
    let slots = r#""slotType": "main", "slots": [["type", "default", "description"], ["door", "door", ""]]"#;
    let car = format!(r#"{{"car": {{{slots}, {}}}}}"#, nodes("a", 0));
    let door = format!(r#"{{"door": {{"slotType": "door", {}}}}}"#, nodes("b", 1));
    for (folder, count) in [("car", 2), ("other", 1)] {
        let files = files(&[("car/car.jbeam", &car), (&format!("{folder}/door.jbeam"), &door)]);
        assert_eq!(World::new(&Rig::open_in(&files, "car/car.jbeam").unwrap()).unwrap().nodes().count(), count);
    }
}

#[test]
fn nothing_is_read_from_the_disk_even_later() {
    let (files, on_disk) = (files(&[("sail.obj", SAIL)]), fixtures().join("sail.obj"));
    let refused = |error: sinew::Error| assert!(error.to_string().contains("not among the files"), "{error}");
    refused(Rig::open_in(&files, &on_disk).unwrap_err());
    refused(World::new(&Rig::new().with_body(BodyDef::mesh(&on_disk)).with_files(&files)).unwrap_err());

    let mut world = World::new(&Rig::new().with_files(&files)).unwrap();
    let empty = world.snapshot();
    for _ in 0..2 {
        refused(world.add_body(BodyDef::mesh(&on_disk)).unwrap_err());
        world.add_body(BodyDef::mesh("sail.obj")).unwrap();
        world.restore(&empty).unwrap();
    }
}
