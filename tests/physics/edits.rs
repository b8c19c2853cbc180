//! Changing a world while it runs.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::json;
use sinew::World;

use crate::common::*;

fn assert_resumes(world: &World) {
    let [mut own, mut resumed] = [world.clone(), World::from_snapshot(&world.snapshot()).unwrap()];
    [&mut own, &mut resumed].into_iter().for_each(|world| run(world, 0.3));
    assert_eq!(own.state_hash(), resumed.state_hash());
}

#[test]
fn a_node_is_pinned_where_it_is_and_falls_when_it_is_freed() {
    let mut world = world(&json!({ "bodies": [{ "name": "rope", "type": "rope", "velocity": [1, 0, 0] }] }));
    run(&mut world, 0.5);
    let (end, place) = (world.find("rope.end").unwrap(), node(&world, "rope.end").position());
    world.set_pinned(end, true).unwrap();
    assert_resumes(&world);
    run(&mut world, 2.0);
    assert!(node(&world, "rope.end").position() == place && lowest(&world) > place.y - 1.02);
    let before = momentum(&world).y / mass(&world);
    world.set_pinned(end, false).unwrap();
    run(&mut world, 1.0);
    assert_abs_diff_eq!(momentum(&world).y / mass(&world), before - G, epsilon = 1e-3);
}

#[test]
fn new_gravity_wakes_a_sleeper_and_new_wind_fills_a_vacuum() {
    let mut world =
        world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [{ "type": "box", "position": [0, 0.5, 0] }] }));
    run(&mut world, 3.0);
    assert_eq!(world.stats().awake_islands, 0);
    assert!(world.set_gravity([0.0, f64::NAN, 0.0]).is_err() && world.gravity().y == -G);
    world.set_gravity([0.0, 2.0, 0.0]).unwrap();
    run(&mut world, 1.0);
    assert_relative_eq!(centre_of_mass(&world).y, 1.5, max_relative = 5e-3);

    let sheet =
        json!({ "gravity": [0, 0, 0], "bodies": [{ "type": "cloth", "resolution": 6, "rotation": [0, 0, 90] }] });
    let [mut later, mut always] =
        [sheet.clone(), with(sheet, json!({ "air": { "wind": [4, 0, 0] } }))].map(|rig| crate::common::world(&rig));
    run(&mut later, 0.2);
    later.set_wind([4.0, 0.0, 0.0]).unwrap();
    assert_resumes(&later);
    [&mut later, &mut always].into_iter().for_each(|world| run(world, 0.5));
    assert_relative_eq!(centre_of_mass(&later).x, centre_of_mass(&always).x, max_relative = 1e-2);
}

#[test]
fn a_cut_rope_drops_its_end_and_a_sheet_cut_across_falls_in_two() {
    let mut rope =
        world(&json!({ "bodies": [{ "name": "rope", "type": "rope", "rotation": [0, 0, -90], "pins": ["start"] }] }));
    let [middle, foreign] =
        [(&rope, 9), (&model("chain"), 19)].map(|(world, index)| world.links().nth(index).unwrap().id);
    assert!(rope.cut(&[middle, foreign]).is_err() && rope.stats().broken_links == 0);
    assert!(model("ragdoll").cut(&[middle]).unwrap_err().to_string().contains("bones"));
    rope.cut(&[middle]).unwrap();
    run(&mut rope, 1.0);
    assert_abs_diff_eq!(lowest(&rope), -1.0 - 0.5 * G, epsilon = 1e-2);

    let mut sheet =
        world(&json!({ "bodies": [{ "type": "cloth", "resolution": 12, "rotation": [90, 0, 0], "pins": ["back"] }] }));
    run(&mut sheet, 0.1);
    let whole = mass(&sheet);
    let across = sheet.links().filter(|link| link.ends[0].position().y * link.ends[1].position().y < 0.0);
    sheet.cut(&across.map(|link| link.id).collect::<Vec<_>>()).unwrap();
    assert_resumes(&sheet);
    run(&mut sheet, 1.0);
    let fallen = sheet.nodes().filter(|node| node.position().y < -3.0).map(|node| node.mass()).sum::<f64>();
    assert!((0.35..0.65).contains(&(fallen / whole)), "{fallen} of {whole} kg");
    assert_relative_eq!(mass(&sheet), whole, max_relative = 1e-12);
    assert!(faces(&sheet).iter().all(|(_, [a, b, c])| (a - b).norm().max((b - c).norm()) < 0.2));
}

#[test]
fn a_node_that_a_rip_makes_does_not_take_the_name_of_another() {
    let nodes = [json!({ "name": "16", "position": [2, 0, 0] }), json!({ "name": "18", "position": [3, 0, 0] })];
    let mut world = world(&json!({ "bodies": [{ "name": "c", "type": "cloth", "resolution": 4, "nodes": nodes }] }));
    world.cut(&[world.link_between(world.find("c.5").unwrap(), world.find("c.6").unwrap()).unwrap()]).unwrap();
    assert_eq!((node(&world, "c.18").position().x, node(&world, "c.18_").id().index()), (3.0, 18));
    assert_resumes(&world);
}
