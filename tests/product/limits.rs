//! Files that ask for too much are refused at once.

use serde_json::{Value, json};
use sinew::Rig;

use crate::Desk;
use crate::trucks::{FRAME, Opened};

#[track_caller]
fn assert_refused(desk: &Desk, name: &str, words: &str) {
    let message = Rig::open(desk.path(name)).map(drop).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[track_caller]
fn refuses(name: &str, text: &str, words: &str) {
    let desk = Desk::new();
    desk.write(name, text);
    assert_refused(&desk, name, words);
}

/// Makes a file of zeros that takes no room.
fn hollow(desk: &Desk, name: &str, mebibytes: u64) {
    std::fs::File::create(desk.path(name)).unwrap().set_len(mebibytes << 20).unwrap();
}

fn rows(count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).map(row).collect()
}

const NODES: &str = r#""nodes": [["id", "posX", "posY", "posZ"] ["a" 0 0 0] ["b" 1 0 0] ["c" 0 1 0]]"#;

fn jbeam(sections: &str, parts: &str) -> String {
    format!(r#"{{"car": {{"slotType": "main" {NODES} {sections}}} {parts}}}"#)
}

fn gltf(keys: Value) -> String {
    crate::common::with(json!({ "asset": { "version": "2.0" } }), keys).to_string()
}

#[test]
fn a_file_that_is_too_large_is_refused_unread() {
    let desk = Desk::new();
    for name in ["a.json", "a.obj", "a.stl", "a.ply", "a.glb"] {
        hollow(&desk, name, 1025);
        assert_refused(&desk, name, "larger than 1024 MiB");
    }
    for name in ["a.truck", "a.jbeam"] {
        hollow(&desk, name, 65);
        assert_refused(&desk, name, "larger than 64 MiB");
    }
    desk.write("v.jbeam", jbeam(r#""slots": [["type" "default"] ["x" "arm"]]"#, ""));
    assert_refused(&desk, "v.jbeam", "a folder of its own");
    desk.write("m.gltf", gltf(json!({ "buffers": [{ "uri": "a.glb", "byteLength": 4 }] })));
    assert_refused(&desk, "m.gltf", "more than 1024 MiB");
}

#[test]
#[cfg(unix)]
fn a_device_that_never_ends_is_refused() {
    assert!(Rig::open("/dev/zero").unwrap_err().to_string().contains("256 MiB"));
}

#[test]
fn a_rig_is_not_nested_without_end() {
    refuses("a.json", &"[".repeat(100_000), "nested more than 64 deep");
    refuses("a.json", &"{\"a\":".repeat(100_000), "nested more than 64 deep");
}

#[test]
fn a_short_vehicle_cannot_ask_for_a_vast_one() {
    let wheels = |count, rays| {
        let row = format!("0.3, 0.5, 0.2, {rays}, 3, 0, 9999, 1, 1, 1, 64, 9e5, 200, 4e5, 500\n");
        format!("{FRAME}wheels2\n{}", row.repeat(count))
    };
    refuses("t.truck", &wheels(21, 1000), "line 34: a vehicle may have up to 1000 wheels, with 20000 rays");
    refuses("t.truck", &wheels(1001, 3), "line 1014");
    let rail = format!("{FRAME}railgroups\n7{}\nslidenodes\n{}", ", 0, 1".repeat(5000), "3, G7\n".repeat(101));
    refuses("t.truck", &rail, "more than 1000000 nodes");

    let slots = rows(10_000, |part| format!(r#"["x" "p{part}"]"#));
    let parts = rows(10_000, |part| format!(r#""p{part}": {{}}"#));
    refuses("v.jbeam", &jbeam(&format!(r#""slots": [["type" "default"] {slots}]"#), &parts), "more than 10000 parts");
    let modifiers = rows(200, |key| format!(r#"{{"k{key}": 1}}"#));
    refuses("v.jbeam", &jbeam(&format!(r#""slots": [{modifiers}]"#), ""), "128 modifiers");
}

#[test]
fn a_jbeam_value_cannot_grow_without_end() {
    let desk = Desk::new();
    let doubled = rows(60, |step| format!(r#"["$v{}" "$=$v{step} .. $v{step}"]"#, step + 1));
    desk.write("v.jbeam", jbeam(&format!(r#""variables": [["name" "default"] ["$v0" "xx"] {doubled}]"#), ""));
    let warnings = Opened::file(&desk, "v.jbeam").world.warnings().concat();
    assert!(warnings.contains("longer than 256 bytes"), "{warnings}");
    let (sum, groups) = ("1+".repeat(3000), "\"g\" ".repeat(33));
    let beams = format!(r#""beams": [["id1:" "id2:"] {{"beamDamp": "$={sum}1" "breakGroup": [{groups}]}} ["a" "b"]]"#);
    desk.write("v.jbeam", jbeam(&beams, ""));
    Opened::file(&desk, "v.jbeam").assert_warns(&[&["`beamDamp`", "4096 bytes"], &["`breakGroup`", "32 names"]]);
}

#[test]
fn a_meshs_counts_are_not_taken_on_trust() {
    refuses("m.stl", &format!("{:80}\0\0\0\x7f", ""), "0 of its 2130706432 triangles");
    let ply = |count: &str, data: &str| {
        format!(
            "ply\nformat ascii 1.0\nelement face {count}\nproperty list uint int vertex_indices\nend_header\n{data}"
        )
    };
    refuses("m.ply", &ply("4000000000", "3 0 1 2"), "face 1: the file ends here");
    refuses("m.ply", &ply("1", "4000000000 0 1 2"), "face 0: the file ends here");
    refuses("m.ply", &ply("1", "-3 0 1 2"), "not the length of a list");
    refuses("m.obj", &format!("v 0 0 0\nf{}", " 1".repeat(10_001)), "line 2: a face has more than 10000 vertices");
    refuses("m.obj", &format!("g{}", " a".repeat(65)), "line 1: a `g` line names more than 64");

    let shared = json!({
        "accessors": [{ "componentType": 5126, "count": 3_000_000, "type": "VEC3" }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "nodes": vec![json!({ "mesh": 0 }); 1000],
    });
    refuses("m.gltf", &gltf(shared), "more than 50000000 items");
    let chain: Vec<Value> = (1..2000).map(|child| json!({ "children": [child] })).chain([json!({})]).collect();
    refuses("m.gltf", &gltf(json!({ "nodes": chain })), "nested more than 1024 deep");
    refuses("m.gltf", &gltf(json!({ "buffers": [{ "byteLength": 1_u64 << 40 }] })), "more than 1024 MiB");
}

#[test]
fn a_world_that_would_be_too_large_is_refused_before_any_of_it_is_made() {
    let sheet = json!({ "type": "cloth", "resolution": 2000 });
    let wheel = json!({ "axle": [0, 1], "arm": 2, "tyre": { "rays": 1000 } });
    for (rig, words) in [
        (json!({ "bodies": [sheet, sheet] }), "bodies[1].resolution): brings the nodes to 8000000"),
        (json!({ "bodies": [sheet], "script": [{ "type": "add", "bodies": [sheet] }] }), "script[0].bodies[0]"),
        (json!({ "bodies": [{ "type": "box", "resolution": 140 }] }), "may have 20000000"),
        (json!({ "bodies": [{ "type": "box", "resolution": 1e6 }] }), "may have 5000000"),
        (json!({ "bodies": [{ "type": "hair", "count": 1e6 }] }), "may have 5000000"),
        (json!({ "bodies": [{ "wheels": vec![wheel; 2600] }] }), "may have 5000000"),
        (json!({ "emitters": [{ "rate": 3e6 }, { "rate": 3e6 }] }), "12000000 particles"),
        (json!({ "solver": { "max_substeps": 100_001 } }), "to 100000"),
    ] {
        let refusal = Rig::from_json(&rig.to_string()).and_then(|rig| sinew::World::new(&rig)).unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
    let desk = Desk::new();
    hollow(&desk, "x.snapshot", 100_000);
    desk.run("run chain --resume x.snapshot").assert_fails(1, &["not a Sinew snapshot"]);
}
