//! Rigs as people type them.

use serde_json::Value;
use sinew::{Rig, World};

const TIDY: &str = r#"{"gravity": [0, -0.5, 1], "air": {"seed": 1000},
    "emitters": [{"shape": {"type": "sphere", "radius": 1}, "from": "surface", "rate": 5}],
    "bodies": [{"name": "Café €", "type": "cloth", "resolution": [4, 10], "material": "silk", "pins": [3]},
    {"name": "a//b /* Type */", "nodes": [{"name": "A"}, {"position": [1, 0, 0]}, {"position": [1, 1, 0]}],
    "links": [{"nodes": ["A", 1], "kind": "rope"}], "limits": [{"type": "angle", "nodes": [0, 1, 2]}]}]}"#;

pub const UNTIDY: &str = r#"// It's a "rig".
{"gravity": [0., -.5, +1,], "air": {"seed": 1e3}, /* two
    lines */ "emitters": [{"shape": {"type": "SPHERE", "radius": 1}, "from": "Surface", "rate": 5}],
    "bodies": [{"name": "Café €", "type": "Cloth", "resolution": [4.0, 0.1E+2], "material": "Silk", "pins": [30e-1]},
    {"name": "a//b /* Type */", "nodes": [{"name": "A"}, {"position": [1,0, 0]}, {"position": [1,1,0]},],
    "links": [{"nodes": ["A", 1.0/**/], "kind": "Rope"}], "limits": [{"type": "Angle", "nodes": [0.0, 1, 2],}]},
    // {"type": "rope"},
]} // The end"#;

#[track_caller]
fn refusal(rig: &str) -> String {
    Rig::from_json(rig).and_then(|rig| World::new(&rig)).map(drop).unwrap_err().to_string()
}

#[test]
fn what_has_one_meaning_is_read_as_the_tidy_rig_is() {
    let tidy = Rig::from_json(TIDY).unwrap().to_json();
    for typed in [UNTIDY, &format!("\u{feff}{}", UNTIDY.replace('\n', "\r")), &UNTIDY.replace(": ", ":\u{a0}")] {
        assert_eq!(Rig::from_json(typed).unwrap().to_json(), tidy);
    }
    assert!(tidy.contains("Café €") && tidy.contains("a//b /* Type */"));
}

#[test]
fn numbers_keep_their_bits() {
    let written = |keys: &str| -> Value {
        serde_json::from_str(&Rig::from_json(&format!("{{{keys}}}")).unwrap().to_json()).unwrap()
    };
    for number in ["-0.0", "-0", "0.0", "0.1", "5e-324", "1.0000000000000002", "123456789.0", "100e-2", "-1E2", "15e-1"]
    {
        let read = written(&format!(r#""gravity": [{number}, 0, 0]"#))["gravity"][0].as_f64().unwrap();
        assert_eq!(read.to_bits(), number.parse::<f64>().unwrap().to_bits(), "{number}");
    }
    for seed in ["18446744073709551615", "18446744073709551615.0", "1.8446744073709551615e19"] {
        assert_eq!(written(&format!(r#""air": {{"seed": {seed}}}"#))["air"]["seed"], u64::MAX);
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_line_the_cause_and_the_fix() {
    for (keys, words) in [
        (r#""mass": 1, "m\u0061ss": 2"#, &["repeated key `mass`", "first given on line 2", "keep one"][..]),
        (r#""pose": {"head": 1, "neck": 2, "head": 3}"#, &["bodies[0].pose.head", "repeated key"]),
        (r#""nodes": [{"name": "a"}, {"name": "a"}]"#, &["bodies[0].nodes[1].name", "already taken"]),
        (r#""mass": 1,5"#, &["bodies[0].mass", "comma", "as a point"]),
        (r#""mass": 1,000"#, &["bodies[0].mass", "thousands"]),
        (r#""mass": "1,5""#, &["bodies[0].mass", "as a point"]),
        (r#""position": [0, -1,5, 0]"#, &["as a point"]),
        (r#""position": [0,1,5,0]"#, &["too many", "as a point"]),
        (r#""position": [0,05, 0]"#, &["position[1]", "as a point"]),
        (r#""type": "box", "size": [1,5, 2]"#, &["as a point", "a space after it"]),
        (r#""mass": 2kg"#, &["bodies[0].mass", "`2kg`", "number alone"]),
        (r#""mass": 2 kg"#, &["bodies[0].mass", "`2 kg` has a unit", "number alone"]),
        (r#""mass": "2 kg""#, &["bodies[0].mass", "number alone"]),
        (r#""size": [1, "2 m"]"#, &["bodies[0].size", "number alone"]),
        (r#""rotation": [90°, 0, 0]"#, &["rotation[0]", "degrees"]),
        (r#""mass": "2""#, &["without quotes"]),
        (r#""mass": 1/3"#, &["work it out"]),
        (r#""mass": −1"#, &["hyphen"]),
        (r#""mass": NaN"#, &["finite"]),
        (r#""mass": 1e999"#, &["bodies[0].mass", "out of range"]),
        (r#""count": 2.5"#, &["bodies[0].count", "whole number"]),
        (r#""tears": True"#, &["lower case"]),
        (r#""type": cloth"#, &["double quotes"]),
        (r#"type: "cloth""#, &["a key in double quotes"]),
        (r#"'type': 'cloth'"#, &["single quotes", "straight double"]),
        (r#""type": “cloth”"#, &["smart quotes", "straight double"]),
        (r#""type": "cloth”"#, &["straight double"]),
        (r#""name": "a\b\c""#, &["backslash"]),
        (r#""mass": 1 # kg"#, &["starts with //"]),
        (r#""mass": 1 /* kg"#, &["never closed"]),
        (r#""limits": [{"type": "angle", "nodes": [0, 1, 2], "mxa": 1}]"#, &["limits[0].mxa", "`max`"]),
    ] {
        let message = refusal(&format!("{{\"bodies\": [{{\n{keys}\n}}]}}"));
        let shown = format!("2 | {}", keys.chars().take(8).collect::<String>());
        assert!(message.contains("line 2, ") && (message.contains(&shown) || message.contains("2 | …")), "{message}");
        assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
    }
    assert!(refusal("```json\n{}\n```").contains("Markdown"));
    assert!(refusal(r#"{"controls": {"a.b": 1, "a.b": 0}}"#).contains("repeated key `a.b`"));
    assert!(refusal(r#"{"colliders": [{"type": "heightfield", "heights": [[0, 0,5], [0,5, 0]]}]}"#).contains("point"));
}

#[test]
fn a_fault_shows_the_deepest_part_of_its_path_that_was_typed() {
    assert_eq!(
        refusal("{/* \"bodies\": */\r\n\t\"bodies\": [{\"nodes\": [{}]},\r\n\t{\"name\": \"é\", \"mass\": -1}]}")
            .lines()
            .map(|line| line.split(": must").next().unwrap())
            .collect::<Vec<_>>(),
        ["rig: line 3, column 16 (bodies[1].mass)", r#"  3 | {"name": "é", "mass": -1}]}"#, r#"    |               ^"#]
    );
    assert!(refusal("{\"bodies\": [\n{\"type\": \"vehicle\"}]}").contains("line 2, column 1 (bodies[0].file)"));
    assert!(refusal("{\"controls\": {\"a\": 0,\n\"a.b\": 7}}").contains("line 2, column 1 (controls.a.b)"));
    let nodes = "{\"mass\": 1}, ".repeat(1000);
    let long = refusal(&format!("{{\"bodies\": [{{\"nodes\": [{nodes}{{\"mass\": 0}}, {nodes}]}}]}}"));
    assert!(long.len() < 400 && long.contains("{\"mass\": 0}") && long.matches('…').count() == 2, "{long}");
    assert!(refusal(&format!("{{\"{}\": 1}}", "é".repeat(100_000))).len() < 5000);
}

#[test]
fn a_setting_is_as_tolerant_as_a_rig() {
    let set = |path: &str, value: &str| {
        let mut rig = Rig::from_json(r#"{"bodies": [{"type": "mesh", "file": "a.obj"}]}"#).unwrap();
        rig.set(path, value).map(|()| rig.to_json()).map_err(|error| error.to_string())
    };
    for (path, typed, tidy) in [
        ("solver.substeps", "6.4e1", "64"),
        ("bodies.0.units", "CM", "cm"),
        ("bodies.0.up", "\"Z\"", "z"),
        ("gravity", "[0, -.5, 0,] // down", "[0, -0.5, 0]"),
        ("bodies.0.file", r#""a\tree.obj""#, r"a\tree.obj"),
        ("bodies.0.name", "[Big] one", "\"[Big] one\""),
    ] {
        assert_eq!(set(path, typed).unwrap(), set(path, tidy).unwrap());
    }
    for (path, value, words) in [
        ("bodies.0.mass", "2kg", "number alone"),
        ("bodies.0.mass", "1,5", "as a point"),
        ("gravity", "[0, -9,81, 0]", "as a point"),
        ("air", r#"{"seed": 1, "seed": 2}"#, "repeated key"),
        (&"a.".repeat(100_000), "1", "64 steps"),
    ] {
        let message = set(path, value).unwrap_err();
        assert!(message.contains(words) && !message.contains('\n'), "{message}");
    }
}
