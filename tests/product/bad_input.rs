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
    refuses(r#"{"water": {}}"#, &["`water` is not supported"]);
    refuses(r#"{"bodies": [{"type": "cloth", "radius": 1}]}"#, &["bodies[0].radius", "`ball`"]);
    refuses(r#"{"bodies": [{"type": "ball", "mass": 1, "density": 1}]}"#, &["one or the other"]);
    refuses(r#"{"bodies": [{"name": "empty"}]}"#, &["bodies[0]", "no nodes"]);
}

#[test]
fn missing_and_foreign_files_are_told_apart() {
    let desk = Desk::new();
    desk.run("run pendulm").assert_fails(1, &["did you mean `pendulum`?"]);
    desk.run("run gone.json").assert_fails(1, &["cannot read gone.json"]);
    desk.run("check part.STL").assert_fails(1, &["part.STL", "OBJ"]);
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
        "render chain --out x.bmp",
    ] {
        desk.run(arguments).assert_fails(2, &["error"]);
    }
}
