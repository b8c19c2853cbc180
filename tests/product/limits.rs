//! Files that ask for too much are refused at once, and those that do not are read in proportion to their size.

use std::time::{Duration, Instant};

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

/// Each has this many of everything that could be looked for among all the others.
fn large_files(count: usize) -> [(&'static str, String); 4] {
    let each = |row: &dyn Fn(usize) -> String| rows(count, row);
    let rig = format!(
        "{{\"controls\": {{{}}}, \"bodies\": [{{\"nodes\": [{}], \"links\": [{}]}}]}}",
        each(&|at| format!("\"c{at}\": 0.5,")),
        each(&|at| format!("{{\"name\": \"n{at}\", \"position\": [{at}.5, 1.0, 0]}}, // node\r\n")),
        each(&|at| format!("{{\"nodes\": [\"n{at}\", 0], \"kind\": \"Rope\"}},\r\n")),
    );
    let truck = format!(
        "{FRAME}nodes2\n{}beams\n{}railgroups\n{}slidenodes\n{}wheels\n{}",
        each(&|at| format!("n{at}, {at}, 5, 0\n")),
        each(&|at| format!("n{at}, 1\nn{at}, gone{at}\n")),
        each(&|at| format!("{at}, 0, 1\n")),
        each(&|at| format!("n{at}, G{at}\n")),
        "0.5, 0.2, 6, 3, 0, 9999, 1, 1, 0, 64, 4e5, 500\n".repeat(count / 100),
    );
    let sections = format!(
        r#""slots": [["type" "default"] {}] "beams": [["id1:" "id2:"] {}] "rails": {{{}}} "slidenodes": [["id:" "railName"] {}]"#,
        rows(count / 10, |at| format!("{{\"nodeMove\": {{\"x\": {at}}}}} [\"x\" \"p{at}\"]\n")),
        each(&|at| format!("{{\"k{at}\": 1}} [\"a\" \"b\"]\n")),
        each(&|at| format!("\"r{at}\": {{\"links:\": [\"a\" \"b\"]}}\n")),
        each(&|at| format!("[\"c\" \"r{at}\"]\n")),
    );
    let parts =
        each(&|at| format!("\"p{at}\": {{\"nodes\": [[\"id\" \"posX\" \"posY\" \"posZ\"] [\"n{at}\" 0 0 1]]}}\n"));
    let obj = each(&|at| format!("g g{at}\nv {at} 0 0\nv {at} 1 0\nv {at} 0 1\nvt 0 1\nf -1/-1 -2/-1 -3/-1\n"));
    [("a.json", rig), ("t.truck", truck), ("v.jbeam", jbeam(&sections, &parts)), ("m.obj", obj)]
}

#[test]
#[ignore = "times itself, so it needs a quiet machine"]
fn ten_times_the_size_takes_about_ten_times_as_long() {
    let desk = Desk::new();
    let time = |name: &str, text: &str| -> Duration {
        desk.write(name, text);
        let once = |_| Some(Instant::now()).map(|start| (Rig::open(desk.path(name)).unwrap(), start.elapsed()).1);
        (0..5).filter_map(once).min().unwrap()
    };
    for ((name, usual), (_, large)) in large_files(5000).into_iter().zip(large_files(50_000)) {
        let (short, long) = (time(name, &usual), time(name, &large));
        let ratio = long.div_duration_f64(short);
        println!(
            "{name}: {} kB in {short:.1?}, {} kB in {long:.1?}: {ratio:.1}",
            usual.len() / 1000,
            large.len() / 1000
        );
        assert!(ratio < 30.0, "{name}");
    }
}
