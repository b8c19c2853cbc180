//! The rigs that the manual shows are run.

use std::path::Path;

#[test]
fn every_rig_in_the_manual_runs_without_a_warning() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root.join("README.md")]);
    let texts: Vec<String> = pages
        .filter(|page| page.extension().is_some_and(|kind| kind == "md"))
        .map(|page| std::fs::read_to_string(page).unwrap())
        .collect();
    let rigs: Vec<&str> = texts
        .iter()
        .flat_map(|text| text.split("```json\n").skip(1))
        .filter_map(|rest| rest.split("```").next())
        .collect();
    assert!(rigs.len() >= 3);
    for rig in rigs {
        let mut world = sinew::World::new(&sinew::Rig::from_json(rig).unwrap()).unwrap();
        crate::common::run(&mut world, 1.0);
        assert!(world.warnings().is_empty(), "{rig}: {:?}", world.warnings());
    }
}
