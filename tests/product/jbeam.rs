//! JBeam files, written here from the format's facts.

use approx::assert_abs_diff_eq;
use serde_json::json;

use crate::Desk;
use crate::common::{node, run};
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

#[track_caller]
fn with_parts(sections: &str, parts: &str) -> Opened {
    let desk = Desk::new();
    let root = r#""nodes": [["id", "posX", "posY", "posZ"], ["a", 0, 0, 0]]"#;
    desk.write("v.jbeam", format!(r#"{{"car": {{"slotType": "main", {root}, {sections}}}, {parts}}}"#));
    let opened = Opened::file(&desk, "v.jbeam");
    opened.assert_warns(&[]);
    opened
}

#[test]
fn a_slots_keys_reach_its_parts_and_no_others() {
    let slots = |rows: &str| format!(r#""slots": [["type", "default", "description"], {rows}]"#);
    let part = |name: &str, node: &str| format!(r#""{name}": {{"nodes": [["id", "posX", "posY", "posZ"], {node}]}}"#);
    // In the file's axes.
    let places = |opened: Opened| {
        Vec::from_iter(opened.world.nodes().skip(1).map(|node| node.position().zxy().coords.data.0[0]))
    };

    let outer = slots(r#"["p", "p", "", {"nodeOffset": {"x": 0, "y": 0, "z": 1}}], ["r", "r", ""]"#);
    let inner = slots(r#"["q", "q", "", {"nodeOffset": {"x": 0, "y": 0, "z": 2}}]"#);
    let parts = format!(r#""p": {{{inner}}}, {}, {}"#, part("q", r#"["b", 0, 0, 0]"#), part("r", r#"["c", 1, 0, 0]"#));
    assert_eq!(places(with_parts(&outer, &parts)), [[0.0, 0.0, 2.0], [1.0, 0.0, 0.0]]);

    let turned = slots(r#"["p", "p", "", {"nodeMove1": {"z": 1}, "nodeRotate": {"z": 90}, "nodeMove": {"x": 5}}]"#);
    assert_eq!(places(with_parts(&turned, &part("p", r#"["b", 0, 1, 0]"#))), [[4.0, 0.0, 1.0]]);

    let twice = slots(
        r#"["l", "p", "", {"variables": {"$n": "l", "$h": 2}}], ["r", "p", "", {"variables": {"$n": "r", "$h": 3}}]"#,
    );
    let both = with_parts(&twice, &part("p", r#"["$n", 0, 0, "$=$h * sign(7) + exp(0)"]"#));
    assert_eq!(places(both), [[0.0, 0.0, 3.0], [0.0, 0.0, 4.0]]);
}

#[test]
fn a_parts_own_keys_are_defaults_and_rows_can_be_disabled_or_optional() {
    let opened = open(
        r#""nodeWeight": 2, "beamSpring": 1000, "scalebeamDampRebound": 0.1,
        "nodes": [["id", "posX", "posY", "posZ"], ["a", 0, 0, 0], ["b", 0, 0, 1], ["c", 0, 0, 2, {"disable": true}]],
        "beams": [["id1:", "id2:"], {"disable": true}, ["a", "c"], {"disable": false}, ["a", "x", {"optional": true}],
        ["a", "b", {"beamType": "|BOUNDED", "beamDampRebound": 2000, "beamDampFast": 50, "beamDampVelocitySplit": 0.1}]]"#,
    );
    opened.assert_warns(&[]);
    assert_eq!((opened.masses(), opened.world.links().count()), (vec![2.0; 2], 1));
    let link = &opened.body["links"][0];
    assert_eq!([&link["stiffness"], &link["shock"]["rebound_damping"]], [1000.0, 200.0]);
    assert_eq!(
        [&link["shock"]["fast_speed"], &link["shock"]["fast_damping"]],
        [&json!([0.1, 0.1]), &json!([50.0, 200.0])]
    );
}

#[test]
fn a_hydro_follows_its_limits_its_rate_and_its_inputs_range() {
    for (keys, lengths, center) in [
        (r#""inLimit": 0.9, "outLimit": 1.1, "inputFactor": -1"#, [2.2, 1.8], None),
        (r#""inExtent": 0.5, "outExtent": 2.5"#, [0.5, 2.5], None),
        (r#""outLimit": 1.5"#, [0.0, 3.0], None),
        (r#""inLimit": 0.5, "outLimit": 1.5, "inputInLimit": 0, "inputCenter": 0.5"#, [1.0, 3.0], Some(1.0)),
    ] {
        let opened = open(&format!(r#"{NODES}, "hydros": [["id1:", "id2:"], ["a", "d", {{"inRate": 0.25, {keys}}}]]"#));
        let actuator = &opened.body["links"][0]["actuator"];
        assert_eq!([&actuator["lengths"], &actuator["speed"]], [&json!(lengths), &json!([0.5, 0.5])], "{keys}");
        assert_eq!(actuator["center"].as_f64(), center, "{keys}");
    }
}

#[test]
fn a_beam_with_a_precompression_time_shortens_over_it_and_holds() {
    let mut opened = open(
        r#""nodes": [["id", "posX", "posY", "posZ"], ["a", 0, 0, 1, {"fixed": true}], ["b", 0, 0, 0]], "beams": [["id1:", "id2:"],
        ["a", "b", {"beamPrecompression": 0.8, "beamPrecompressionTime": 2, "beamStrength": 5e4, "beamDeform": "FLT_MAX"}]]"#,
    );
    for height in [0.1, 0.2, 0.2] {
        run(&mut opened.world, 1.0);
        assert_abs_diff_eq!(node(&opened.world, "v.b").position().y, height, epsilon = 1e-3);
    }
}

#[test]
fn torsion_bars_thrusters_rotators_couplers_gas_and_fuel_become_a_rigs_own() {
    let opened = open(
        r#""nodes": [["id", "posX", "posY", "posZ"], ["a", 0, 0, 0, {"engineGroup": "tank"}], ["b", 1, 0, 0, {"tag": "ball"}],
        ["c", 0, 2, 3, {"group": "fan", "couplerTag": "ball", "couplerRadius": 1}], ["d", 0, 2, 0]],
        "torsionbars": [["id1:", "id2:", "id3:", "id4:"], ["c", "a", "b", "d", {"spring": 900, "damp": 2, "strength": 70}]],
        "torsionHydros": [["id1:", "id2:", "id3:", "id4:"], ["c", "a", "b", "d", {"spring": 5, "factor": "$=-pi", "inputSource": "lid"}]],
        "thrusters": [["id1:", "id2:", "factor", "thrustLimit", "control"], ["a", "b", 800, 400, "rocket"]],
        "rotators": [["name", "[group]:", "node1:", "node2:", "nodeArm:", "wheelDir"], ["fan", ["fan"], "a", "b", "d", -1]],
        "triangles": [["id1:", "id2:", "id3:"], {"pressureGroup": "g", "pressure": 201325, "triangleType": "NONCOLLIDABLE"},
        ["a", "b", "c"], ["a", "c", "d"], ["a", "d", "b"], ["b", "d", "c"]],
        "energyStorage": [["type", "name"], ["fuelTank", "tank"]],
        "tank": {"fuelCapacity": 50, "$*fuelCapacity": 2, "fuel": {"[engineGroup]:": ["tank"]}}"#,
    );
    opened.assert_warns(&[]);
    let body = &opened.body;
    assert_eq!(
        body["torsion_springs"][0],
        json!({ "nodes": ["c", "a", "b", "d"], "stiffness": 900.0, "damping": 2.0, "strength": 70.0 })
    );
    assert_eq!(body["torsion_springs"][1]["servo"]["angles"], json!([180.0, -180.0]));
    assert_eq!(
        [&body["thrusters"][0]["axis"], &body["thrusters"][0]["control"]],
        [&json!(["b", "a"]), &json!({ "rocket": 2.0 })]
    );
    assert_eq!(body["wheels"], json!([{ "axle": ["b", "a"], "arm": "d", "nodes": ["c"] }]));
    assert_eq!([&body["couplers"][0]["tag"], &body["hitches"]], [&json!("ball"), &json!({ "ball": ["b"] })]);
    assert_eq!([&body["chambers"][0]["pressure"], &body["faces"]], [&json!(1e5), &json!(null)]);
    assert_eq!(opened.masses()[0], 25.0 + 74.0);
}

#[test]
fn a_doors_latch_holds_from_the_start_until_its_control_lets_go() {
    let mut opened = open(
        r#""nodes": [["id", "posX", "posY", "posZ"], ["catch", 0, 0, 1, {"fixed": true}], ["door", 0, 0, 0.99], ["foot", 1, 0, 0]],
        "controller": [["fileName"], ["advancedCouplerControl", {"name": "hatch"}]],
        "hatch": {"couplerNodes": [["cid1", "cid2", "couplingStartRadius"], ["door", ["other", "catch"], 0.1]]}"#,
    );
    opened.assert_warns(&[]);
    for (setting, height) in [(0.0, 1.0), (-1.0, 0.0)] {
        opened.world.set_control("hatch", setting).unwrap();
        run(&mut opened.world, 1.0);
        assert_abs_diff_eq!(node(&opened.world, "v.door").position().y, height, epsilon = 1e-3);
    }
}

#[test]
fn any_key_or_section_that_is_neither_used_nor_inert_is_named() {
    let opened = open(&format!(
        r#"{NODES}, "gravityCoef": 2, "flexbodies": [["mesh"], ["shell"]], "wings": [["id1:"], ["a"]],
        "beams": [["id1:", "id2:", "twist"], {{"beamSprung": 5, "deformGroup": "glass", "oddKey": ""}}, ["a", "b", 1]],
        "controller": [["fileName"], ["lightbar"], ["esc"]],
        "powertrain": [["type", "name", "inputName", "inputIndex"], ["shaft", "axle", "", 1]], "axle": {{"wobble": 1}}"#
    ));
    opened.assert_warns(&[
        &["line 1", "keys of a part", "(`gravityCoef`)"],
        &["line 1", "sections", "(`wings`)"],
        &["line 2", "`beams`", "(`beamSprung`, `twist`)"],
        &["line 3", "controllers", "(`esc`)"],
        &["line 4", "`powertrain`", "(`wobble`)"],
    ]);
}

#[test]
fn a_wheel_that_gets_no_tyre_says_so() {
    let wheel = r#""pressureWheels": [["name", "node1:", "node2:", "nodeArm:"], {"radius": 0.4, "numRays": 8}, ["w", "a", "b", "c"]]"#;
    open(&format!("{NODES}, {wheel}")).assert_warns(&[&["no tyre", "`pressurePSI`", "`w`"]]);
}

#[test]
fn an_option_in_a_controllers_row_is_named() {
    let controller =
        r#""controller": [["fileName"], ["vehicleController", {"topSpeedLimit": 10}], ["lightbar", {"modes": 1}]]"#;
    open(&format!("{NODES}, {controller}")).assert_warns(&[&["options of controllers", "(`topSpeedLimit`)"]]);
}
