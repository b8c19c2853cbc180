//! JBeam files, written here from the format's facts.

use serde_json::json;

use crate::Desk;
use crate::common::node;
use crate::trucks::{Opened, assert_survives_damage};

const NODES: &str =
    r#""nodes": [["id", "posX", "posY", "posZ"], ["a", 0, 0, 0], ["b", 1, 0, 0], ["c", 0, 2, 3], ["d", 0, 2, 0]]"#;

/// It has every section that is read.
pub const SAMPLE: &str = r#"{"car": {"slotType": "main", "scalebeamSpring": 2, // a comment
    "variables": [["name", "type", "default"], ["$w", "range", 8], ["$n", "text", "$='g' .. $w"]],
    "slots": [["type", "default", "description"],
        {"nodeMove": {"y": 1}},
        ["x", "arm", "", {"nodeOffset": {"x": 1, "y": 0, "z": "$w"}}],
        ["y", "hand", ""],
    ],
    "nodes": [["id", "posX", "posY", "posZ"], /* another */
        {"nodeWeight": "$=case($w > 5, max(1, 2 ^ 3), 4) % 5", "frictionCoef": 0.5},
        ["a", 0, 0, 0, {"fixed": true}],
        ["b", 1, 0, 0, {"collision": false}],
        ["c", 0, 2, 3],
        ["d", 0, 2, 0],
    ],
    "beams": [["id1:", "id2:"],
        {"beamSpring": 1000, "beamDamp": 5, "beamDeform": 50, "beamStrength": 900, "breakGroup": ["g", "$n"]},
        ["a", "c", {"deformLimit": 0.5, "deformLimitExpansion": 1.5, "breakGroupType": 1, "name": "spar"}],
        ["a", "b", {"beamType": "|SUPPORT", "beamLongBound": 2, "beamPrecompression": 0.5}],
        ["a", "d", {"beamType": "|BOUNDED", "beamShortBound": 0.25, "longBoundRange": 0.1, "beamLimitSpring": 5e4}],
        ["b", "l", {"beamType": "|ANISOTROPIC", "springExpansion": 7, "precompressionRange": 0.1}],
    ],
    "hydros": [["id1:", "id2:"],
        ["a", "b", {"factor": 0.25}],
        ["c", "d", {"inLimit": 0.5, "outLimit": 2, "inputSource": "tilt"}],
    ],
    "triangles": [["id1:", "id2:", "id3:"], ["a", "b", "l"]],
    "quads": [["id1:", "id2:", "id3:", "id4:"], ["a", "b", "c", "d"]],
    "rails": {"r": {"links:": ["a", "b", "c"], "looped": true}},
    "slidenodes": [["id:", "railName", "spring", "tolerance", "strength"], ["d", "r", 9, 0.1, 500]],
},
"arm": {"slots2": [["name", "default"], ["z", "car"]], "nodes": [["id", "posX", "posY", "posZ"], ["l", 1, 0, 0]]}}
"#;

#[track_caller]
fn open(sections: &str) -> Opened {
    let desk = Desk::new();
    desk.write("v.jbeam", format!(r#"{{"car": {{"slotType": "main", {sections}}}}}"#));
    Opened::file(&desk, "v.jbeam")
}

#[test]
fn commas_are_optional_columns_go_by_the_header_and_z_is_up() {
    let opened = open(
        r#"/* a
        comment */ "nodes": [["posZ" "id" "posY" "posX"] // more
        [0 "a" 0 0],, [3 "b//" 2 1 {"fixed": true}],] "beams": [["id2:", "id1:"] ["a" "b//"]]"#,
    );
    opened.assert_warns(&[]);
    assert_eq!(
        (node(&opened.world, "v.b//").position(), node(&opened.world, "v.b//").is_pinned()),
        ([2.0, 3.0, 1.0].into(), true)
    );
    let link = &opened.body["links"][0];
    assert_eq!(
        [&link["nodes"], &link["stiffness"], &link["damping"], &link["yield"], &link["source"]],
        [&json!(["b//", "a"]), &json!(4.3e6), &json!(580.0), &json!(2.2e5), &json!("v.jbeam:3")]
    );
}

#[test]
fn a_modifier_holds_until_it_is_cleared_and_a_rows_own_holds_once() {
    let opened = open(
        r#""nodes": [["id", "posX", "posY", "posZ"], ["a", 0, 0, 0], {"nodeWeight": 5}, ["b", 1, 0, 0, {"nodeWeight": "7"}], ["c", 2, 0, 0],
        {"scalenodeWeight": 2}, ["d", 3, 0, 0], {"nodeWeight": "", "scalenodeWeight": ""}, ["e", 4, 0, 0], ["a", 5, 0, 0, {"nodeWeight": 1}]]"#,
    );
    assert_eq!(opened.masses(), [1.0, 7.0, 5.0, 10.0, 25.0]);
    opened.assert_warns(&[&["line 2", "replaces", "`a`"]]);
}

#[test]
fn a_decimal_comma_in_a_node_gets_a_warning() {
    open(&NODES.replace("0, 2, 3", "0, 2,5, 3")).assert_warns(&[&["line 1", "decimal comma"]]);
}

#[test]
fn expressions_are_luas() {
    for (expression, value) in [
        ("$w", 8.0),
        ("$=$w * 2 + 3 ^ 2 ^ 0.5 * 0 - -1", 17.0),
        ("$=-2 ^ 2 + 10 % 4 + 2e1 / (1 + 1)", 8.0),
        ("$=$w > 5 and 3 or 4", 3.0),
        ("$=$none == nil and 6 or $none * 2", 6.0),
        ("$=case($w ~= 8, 1, 2) + case(3, 10, 20, 30)", 32.0),
        ("$=not $none and max(1, math.sqrt($w * 2), 2)", 4.0),
        ("$='1' .. 2", 12.0),
        ("$=$none * 2", 25.0),
        ("$none", 25.0),
        ("$=(1 +", 25.0),
    ] {
        let variables = r#""variables": [["name", "type", "default"], ["$w", "range", 8]]"#;
        let opened = open(&format!(
            r#"{variables}, "nodes": [["id", "posX", "posY", "posZ"], ["a", 0, 0, 0, {{"nodeWeight": "{expression}"}}]]"#
        ));
        assert_eq!(opened.masses(), [value], "{expression}");
        opened.assert_warns(if value == 25.0 { &[&["line 1", "keeps its default", "`nodeWeight`"]] } else { &[] });
    }
}

#[test]
fn parts_are_found_through_slots_in_the_same_folder() {
    let desk = Desk::new();
    let part = |slots: &str, rows: &str| {
        format!(
            r#"{{"slots": [["type", "default", "description"], {slots}], "nodes": [["id", "posX", "posY", "posZ"], {rows}]}}"#
        )
    };
    let main = part(
        r#"["x", "arm", "", {"nodeOffset": {"x": 1, "y": 0, "z": "$up"}}], ["y", "gone", ""], ["z", "", ""]"#,
        r#"["a", 0, 0, 0], {"nodeWeight": 3}"#,
    );
    desk.write(
        "v.jbeam",
        format!("{{\"spare\": {{}},\n\"car\": {}}}", main.replacen('{', r#"{"slotType": "main", "#, 1)),
    );
    let arm = part(
        r#"{"nodeMove": {"y": 1}}, {"nodeMove": {"y": 5}}, ["h", "hand", ""]"#,
        r#"["l", 1, 0, 0], ["r", -1, 0, 0]"#,
    );
    let hand = part(r#"["loop", "arm", ""]"#, r#"["h", 2, 0, 0]"#).replacen(
        '{',
        r#"{"variables": [["name", "default"], ["$up", 0.5]], "#,
        1,
    );
    desk.write("other.JBEAM", format!("{{\"arm\": {arm},\n\"hand\": {hand}}}"));
    desk.write("broken.jbeam", "{");
    let opened = Opened::file(&desk, "v.jbeam");
    let places: Vec<[f64; 3]> = opened.world.nodes().map(|node| node.position().into()).collect();
    assert_eq!(places, [[0.0, 0.0, 0.0], [0.0, 0.5, 2.0], [0.0, 0.5, -2.0], [5.0, 0.5, 3.0]]);
    assert_eq!(opened.masses(), [25.0, 3.0, 3.0, 3.0]);
    opened.assert_warns(&[
        &["v.jbeam, line 1", "`spare`"],
        &["v.jbeam, line 2", "`gone`"],
        &["`broken.jbeam`"],
        &["other.JBEAM, line 2", "already loaded"],
    ]);
}

#[test]
fn beam_types_hydros_faces_and_rails_become_a_rigs_own() {
    let opened = open(&format!(
        r#"{NODES}, "beams": [["id1:", "id2:"], {{"beamSpring": 1000, "beamDeform": "FLT_MAX", "breakGroup": "g"}},
        ["a", "b", {{"beamType": "|SUPPORT", "beamLongBound": 2, "beamPrecompression": 0.5}}],
        ["a", "d", {{"beamType": "|BOUNDED", "beamShortBound": 0.25, "longBoundRange": 0.1, "beamLimitSpring": 5e4}}],
        ["a", "b", {{"beamType": "|ANISOTROPIC", "springExpansion": 7}}], ["a", "b", {{"beamType": "|LBEAM", "beamSpring": 0}}], ["a", "far"]],
        "hydros": [["id1:", "id2:"], ["a", "b", {{"factor": 0.25}}]], "quads": [["id1:", "id2:", "id3:", "id4:"], ["a", "b", "c", "d"]],
        "rails": {{"r": {{"links:": ["a", "b"]}}}}, "slidenodes": [["id:", "railName", "spring"], ["d", "r", 9]],
        "torsionbars": [["id1:"], ["a"]]"#
    ));
    opened.assert_warns(&[&["line 4", "`LBEAM`"], &["line 4", "`far`"], &["line 7", "`torsionbars`"]]);
    let links = &opened.body["links"];
    assert_eq!(
        [&links[0]["kind"], &links[0]["length"], &links[0]["break_length"], &links[0]["break_groups"]],
        [&json!("strut"), &json!(0.5), &json!(1.5), &json!(["g"])]
    );
    assert_eq!([&links[1]["shock"]["travel"], &links[1]["shock"]["stop_stiffness"]], [&json!([0.5, 0.1]), &json!(5e4)]);
    assert_eq!([&links[2]["shock"]["stop_stiffness"], &links[3]["stiffness"]], [&json!([1000.0, 7.0]), &json!(0.0)]);
    assert_eq!([&links[4]["actuator"]["lengths"], &links[4]["stiffness"]], [&json!([0.75, 1.25]), &json!(4.3e6)]);
    assert_eq!(opened.body["faces"], json!([["a", "b", "c"], ["a", "c", "d"]]));
    assert_eq!(opened.body["slides"], json!([{ "node": "d", "rail": ["a", "b"], "stiffness": 9.0 }]));
}

#[test]
fn a_file_that_is_cut_off_or_has_no_nodes_is_an_error_and_no_damage_causes_a_panic() {
    let desk = Desk::new();
    let whole = format!(
        r#"{{"car": {{ /* é */ {NODES}, "beams": [["id1:", "id2:"], {{"beamSpring": "$=2 * 5", "beamDeform": 5, "beamPrecompression": 1, "deformLimit": 0.5 }}, ["a", "b"]]}}}}"#
    );
    for end in 0..whole.len() {
        desk.write("v.jbeam", &whole.as_bytes()[..end]);
        assert!(sinew::Rig::open(desk.path("v.jbeam")).unwrap_err().to_string().contains("line 1"), "{end}");
    }
    for (text, words) in [
        (r#"{"car": {"beams": []}}"#, "no nodes"),
        ("{}", "no parts"),
        ("{\"a\": {\n\"b\": [}}", "line 2"),
        (&"{\"a\":".repeat(9999), "nested"),
    ] {
        desk.write("v.jbeam", text);
        desk.run("check v.jbeam").assert_fails(1, &["v.jbeam", words]);
    }
    assert_survives_damage(
        &desk,
        "v.jbeam",
        &whole,
        &["0", "-1", "1e99", "\"FLT_MAX\"", "\"$=1/0\"", "\"$=é((\"", "null", "[]", "{}"],
    );
}
