//! Bad input is refused with its file, its place, the cause and the fix.

use crate::Desk;

fn refuses(rig: &str, words: &[&str]) {
    let desk = Desk::new();
    desk.write("rig.json", rig);
    desk.run("check rig.json").assert_fails(1, &[&["rig.json"], words].concat());
}

/// A body of two nodes, "a" and "b", with these keys as well.
fn pair(keys: &str) -> String {
    format!(
        r#"{{"bodies": [{{"name": "pair", "nodes": [{{"name": "a"}}, {{"name": "b", "position": [1, 0, 0]}}], {keys}}}]}}"#
    )
}

#[test]
fn misspellings_get_a_suggestion() {
    refuses(
        "{\"bodies\": [\n{\"nodes\": [{\"mas\": 1}]}]}",
        &["line 2", "bodies[0].nodes[0]", "unknown key `mas`, did you mean `mass`?"],
    );
    refuses(r#"{"bodies": [{"type": "clth"}]}"#, &["bodies[0].type", "did you mean `cloth`?"]);
    refuses(
        r#"{"colliders": [{"type": "sphere", "centre": [0, 0, 0], "radius": 1}]}"#,
        &["colliders[0]", "did you mean `center`?"],
    );
    refuses(r#"{"solver": {"xyzzy": 1}}"#, &["use one of `rate`, `tolerance`"]);
    refuses(r#"{"bodies": [{"type": "cloth", "pins": ["bak"]}]}"#, &["bodies[0].pins[0]", "did you mean `back`?"]);
}

#[test]
fn broken_json_is_placed() {
    refuses("", &["empty"]);
    refuses("[]", &["a rig is an object"]);
    refuses("{\"bodies\": [", &["line 1", "cut off"]);
    refuses("{\n\"gravity\": [0 1 0]}", &["line 2", "not valid JSON"]);
    refuses("{} {}", &["not valid JSON"]);
    refuses(r#"{"gravity": [0, 1]}"#, &["gravity", "a list of 2", "a list of 3"]);
    refuses(r#"{"gravity": [0, 1, 0, 0]}"#, &["gravity", "too many"]);
    refuses(r#"{"gravity": [0, 0, 0], "gravity": [0, 1, 0]}"#, &["repeated key `gravity`"]);
    refuses(&pair(r#""mass": "2 kg""#), &["bodies[0].mass", "2 kg", "expected a number"]);
}

#[test]
fn values_out_of_range_are_named() {
    refuses(&pair(r#""mass": -1"#), &["bodies[0].mass", "more than 0", "-1"]);
    refuses(r#"{"bodies": [{"nodes": [{"mass": 0}]}]}"#, &["bodies[0].nodes[0].mass", "pinned"]);
    refuses(&pair(r#""restitution": 1.5"#), &["from 0 to 1"]);
    refuses(r#"{"solver": {"substeps": 0}}"#, &["solver.substeps"]);
    refuses(r#"{"colliders": [{"type": "plane", "normal": [0, 0, 0]}]}"#, &["colliders[0].normal"]);
    refuses(
        r#"{"bodies": [{"type": "cloth", "resolution": [100000, 100000]}]}"#,
        &["bodies[0].resolution", "lower it"],
    );
    refuses(r#"{"bodies": [{"type": "cloth", "size": [1, 2, 3]}]}"#, &["bodies[0].size", "list of 2"]);
    refuses(r#"{"bodies": [{"type": "box", "size": 1e9, "scale": 1e9}]}"#, &["bodies[0]", "once it is placed"]);
    refuses(&pair(r#""limits": [{"type": "cone", "nodes": [0, 1], "axis": [1, 0], "max": 200}]"#), &["limits[0].max"]);
    refuses(
        &pair(r#""limits": [{"type": "angle", "nodes": [0, 1, 0], "min": 90, "max": 10}]"#),
        &["limits[0].min", "swap"],
    );
}

#[test]
fn references_must_lead_somewhere() {
    refuses(&pair(r#""links": [{"nodes": ["a", "c"]}]"#), &["bodies[0].links[0].nodes[1]", "no node is named `c`"]);
    refuses(&pair(r#""links": [{"nodes": [0, 2]}]"#), &["no node 2", "has 2"]);
    refuses(&pair(r#""links": [{"nodes": [0, "a"]}]"#), &["one node twice"]);
    refuses(&pair(r#""faces": [[0, 1, 5]]"#), &["bodies[0].faces[0][2]"]);
    refuses(r#"{"bodies": [{"nodes": [{"name": "a"}, {"name": "a"}]}]}"#, &["nodes[1].name", "already taken"]);
    refuses(
        r#"{"bodies": [{"name": "rope", "type": "rope"}], "links": [{"nodes": ["rope.end", "ropes.0"]}]}"#,
        &["links[0].nodes[1]", "did you mean `rope`?"],
    );
    refuses(r#"{"bodies": [{"type": "mesh", "file": "gone.obj"}]}"#, &["bodies[0].file", "gone.obj"]);
}

#[test]
fn nothing_is_ignored_in_silence() {
    refuses(r#"{"version": 2, "shiny": true}"#, &["version 2", "update"]);
    refuses(r#"{"controls": {"steer": 1}}"#, &["controls", "no control `steer`"]);
    refuses(r#"{"bodies": [{"type": "vehicle"}]}"#, &["bodies[0].file", "needs one"]);
    let two = |keys: &str| format!(r#"{{"bodies": [{{"nodes": [{{}}, {{"position": [1, 0, 0]}}], {keys}}}]}}"#);
    refuses(&two(r#""links": [{"nodes": [0, 1], "yield": 0}]"#), &["links[0].yield", "more than 0"]);
    refuses(&two(r#""links": [{"nodes": [0, 1], "shock": {}}]"#), &["links[0].shock", "`stiffness`"]);
    refuses(&two(r#""slides": [{"node": 0, "rail": [0, 1]}]"#), &["slides[0].rail", "holds the node"]);
    refuses(&two(r#""wheels": [{"axle": [0, 1], "arm": 1, "tyre": {}}]"#), &["wheels[0].arm", "in line"]);
    refuses(r#"{"bodies": [{"type": "cloth", "radius": 1}]}"#, &["bodies[0].radius", "`ball`"]);
    refuses(r#"{"bodies": [{"type": "ball", "mass": 1, "density": 1}]}"#, &["one or the other"]);
    refuses(r#"{"bodies": [{"name": "empty"}]}"#, &["bodies[0]", "no nodes"]);
}

#[test]
fn missing_and_foreign_files_are_told_apart() {
    let desk = Desk::new();
    desk.run("run pendulm").assert_fails(1, &["did you mean `pendulum`?"]);
    desk.run("run gone.json").assert_fails(1, &["cannot read gone.json"]);
    desk.run("check part.FBX").assert_fails(1, &["part.FBX", "OBJ"]);
}

#[test]
fn bad_usage_has_its_own_status() {
    let desk = Desk::new();
    for arguments in [
        "run",
        "fly",
        "run chain --seconds 1 --frames 2",
        "run chain --seconds -1",
        "run chain --every 0",
        "run chain --rate 0",
        "run chain --threads 0",
        "run chain --out x.xyz",
        #[cfg(feature = "viewer")]
        "render chain --out x.bmp",
    ] {
        desk.run(arguments).assert_fails(2, &["error"]);
    }
}

#[test]
fn bad_colliders_are_named() {
    for (keys, words) in [
        (r#""type": "box", "size": [1, -1, 1]"#, &["colliders[0].size", "more than 0"][..]),
        (r#""type": "capsule", "from": [0, 0, 0], "radius": 1"#, &["missing key `to`"]),
        (r#""type": "sphere", "radius": 1, "size": 2"#, &["colliders[0].size", "`box`, `heightfield`"]),
        (r#""type": "mesh""#, &["missing key `file`"]),
        (r#""type": "mesh", "file": "gone.obj""#, &["colliders[0].file", "cannot read", "gone.obj"]),
        (r#""type": "mesh", "vertices": [[0, 0, 0]], "faces": [[0, 0, 3]]"#, &["faces[0]", "no vertex 3"]),
        (r#""type": "mesh", "vertices": [[0, 0, 0]], "faces": [[0, 0, 0]]"#, &["no triangle with any area"]),
        (r#""type": "heightfield", "heights": [[0, 0], [0]]"#, &["heights[1]", "the first row has 2"]),
        (r#""type": "plane", "mask": ["defualt"]"#, &["colliders[0].mask[0]", "did you mean `default`?"]),
        (r#""type": "plane", "motion": {"keyframes": []}"#, &["motion.keyframes", "more than 0"]),
        (r#""type": "plane", "motion": {"keyframes": [{"time": 2}, {"time": 1}]}"#, &["keyframes[1].time", "after"]),
        (r#""type": "plane", "motion": {"keyframes": [{"time": 0, "offset": [1, 0, 0]}]}"#, &["starts with no offset"]),
    ] {
        refuses(&format!(r#"{{"colliders": [{{{keys}}}]}}"#), words);
    }
}

#[test]
fn what_would_be_silently_useless_or_ambiguous_is_refused() {
    refuses(&pair(r#""motion": {"keyframes": [{"time": 1}]}"#), &["bodies[0].motion", "pins"]);
    refuses(r#"{"bodies": [{"type": "rope", "damping": 5}]}"#, &["bodies[0].damping", "`stiffness`"]);
    refuses(r#"{"bodies": [{"nodes": [{"name": "1"}, {}]}]}"#, &["bodies[0].nodes", "named `1`"]);
    refuses(&pair(r#""links": [[0, 1]]"#), &["links[0]", "must be an object"]);
}

#[test]
fn a_colliders_degenerate_triangles_are_dropped_by_name_and_the_rest_holds() {
    let desk = Desk::new();
    desk.write("floor.obj", "v -1 0 -1\nv 1 0 -1\nv 0 0 1\nv 0 0 -1\nf 1 2 3\nf 1 4 2\nf 3 3 1\nf 2 3 1\n");
    let floor = r#"{"type": "mesh", "file": "floor.obj", "scale": 2, "position": [0, 1, 0]}"#;
    desk.write(
        "rig.json",
        format!(r#"{{"colliders": [{floor}], "bodies": [{{"type": "box", "mass": 1, "position": [0, 2, 0]}}]}}"#),
    );
    let summary = desk.json("run rig.json --seconds 2");
    let warnings = summary["warnings"].to_string();
    assert!(
        warnings.contains("2 of its triangles as degenerate") && warnings.contains("1 of its triangles as repeated")
    );
    assert!((summary["energy_end"].as_f64().unwrap() - 1.5 * 9.81).abs() < 0.01);

    desk.succeed("convert rig.json whole.json");
    std::fs::remove_file(desk.path("floor.obj")).unwrap();
    assert_eq!(desk.json("run whole.json --seconds 2")["state_hash"], summary["state_hash"]);
}

#[test]
fn an_output_cannot_replace_the_input_or_another_output() {
    let desk = Desk::new();
    desk.write("rig.json", "{}");
    desk.run("convert rig.json ./rig.json").assert_fails(1, &["also the input"]);
    desk.run("run rig.json --save rig.json").assert_fails(1, &["also the input"]);
    desk.run("run rig.json --out a.csv --save a.csv").assert_fails(1, &["another output"]);
    desk.run("run rig.json --save gone/a").assert_fails(1, &["folder does not exist"]);
    assert_eq!(desk.read("rig.json"), "{}");
}

#[test]
fn a_liquid_that_cannot_be_made_is_refused() {
    let refuses_liquid =
        |keys: &str, words: &[&str]| refuses(&format!(r#"{{"bodies": [{{"type": "liquid"{keys}}}]}}"#), words);
    refuses_liquid("", &["bodies[0]", "`size`, a `radius` or an `emitter`"]);
    refuses_liquid(r#", "size": 10"#, &["bodies[0].spacing", "125000000", "raise it"]);
    refuses_liquid(r#", "size": [1, 0.01, 1]"#, &["bodies[0].spacing", "shortest side", "lower it"]);
    refuses_liquid(r#", "size": 0.1, "radius": 0.1"#, &["bodies[0].radius", "in place of `size`"]);
    refuses_liquid(r#", "size": 0.1, "pins": [0]"#, &["bodies[0].pins", "`liquid`"]);
    refuses_liquid(r#", "emitter": {"radius": 0.05, "volume": 0.001}"#, &["bodies[0].emitter", "`velocity`"]);
    refuses_liquid(
        r#", "size": 0.1}, {"type": "liquid", "size": 0.1, "spacing": 0.01"#,
        &["bodies[1].spacing", "`body0`"],
    );
    refuses(r#"{"bodies": [{"type": "box", "spacing": 0.1}]}"#, &["bodies[0].spacing", "`liquid`"]);
    refuses(r#"{"emitters": [{"rate": 1, "smoke": {"resolution": 999}}]}"#, &["emitters[0].smoke.resolution"]);
}
