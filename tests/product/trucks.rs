//! Truck files, written here from the format's facts.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::{Rig, World};

use crate::Desk;
use crate::common::{self, node, run};

/// Four nodes, three 1 m beams from the first, and an axle from it to the last.
pub const FRAME: &str =
    "A frame\nglobals\n600, 0\nnodes\n0, 0, 1, 0\n1, 1, 1, 0\n2, 0, 2, 0\n3, 0, 1, 1\nbeams\n0, 1\n0, 2\n0, 3\n";

/// Between them, they have every section that is read.
pub fn samples() -> [String; 4] {
    [
        "set_beam_defaults 1e6, 10, 1, 2, 0, m, 0\n1, 2, s, 2\ndetacher_group -2\n2, 3, r\n1, 99\nset_node_defaults 9, 2, 1, 1, h\n\
         nodes2\ntip, 2, 0, 0, l, 7\nfixes\n1\nropes\n1, tip\nties\n2, 3, 1, 0.1, 1\nminimass\n5, l\nsubmesh\ncab\n0, 1, 2\n\
         cinecam\n1, 3, 1, 0, 1, 2, 3, 0, 1, 2, tip, 1, 1, 1\ndescription\nwords\nend_description\nend\n",
        "enable_advanced_deformation\nset_beam_defaults_scale 0.5, 2, 3, 1\nshocks\n0, 1, 5e4, 3e3, 0.2, 0.1, 1.5, m\n\
         shocks2\n0, 1, 5e4, 3e3, 0, 0, 5e4, 7e3, 0, 0, 0.8, 1.3, 1, M\nshocks3\n0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1\n\
         hydros\n0, 2, 0.25\ncommands\n0, 3, 0.1, 0.5, 3, 4, 5\ncommands2\n0, 3, 0.1, 0.2, 0.5, 3, 4, 5, r\n\
         animators\n1, 2, 0.1, vis\ntriggers\n1, 3, 1, 1, 1, 2\nrailgroups\n7, 0, 1, 2\nslidenodes\n3, G7, S1e5, T0.01\n3, 0, 1, B5\n\
         sectionconfig 0 light\nsection 0 heavy\nglobals\n1200, 50\nend_section\n",
        "wheels\n0.5, 0.2, 4, 3, 0, 9999, 1, 1, 0, 64, 4e5, 500, a, b\nmeshwheels\n0.5, 0.3, 0.2, 3, 3, 0, -2, 1, 2, 1, 64, 4e5, 500, l\n\
         meshwheels2\n0.5, 0.3, 0.2, 3, 0, 1, 2, 0, 1, 3, 64, 4e5, 500, l\nwheels2\n0.3, 0.5, 0.2, 4, 3, 0, 2, 1, 1, 1, 64, 9e5, 200, 4e5, 500\n\
         flexbodywheels\n0.5, 0.3, 0.2, 3, 3, 0, 2, 1, 1, 1, 64, 4e5, 500, 9e5, 200, l\nbeams\n4, 1\n",
        "wheels\n0.5, 0.2, 3, 3, 0, 9999, 1, 1, 1, 64, 4e5, 500, a, b\n0.5, 0.2, 3, 0, 1, 9999, 4, 2, 2, 64, 4e5, 500, a, b\n\
         engine\n1000, 2000, 400, 3, 5, 9, 4, 2, 1, -1\nengoption\n1, c, 100, 0.2\ntorquecurve\n1000, 0.5\n2000, 1\nbrakes\n700, 900\n\
         axles\nw1(0 3), w2(0 1), d(v)\ninteraxles\n1, 2, d(o)\nrotators2\n0, 3, 1, 2, 1, 2, 2, 1, 2, 1, 0.5, 1, 2, 1e5, 0, turn\n\
         nodes2\ntip, 2, 0, 0, h\nhooks\ntip, hookrange, 2, selflock, autolock, lockgroup, 4\nlockgroups\n4, 1, 2\nropables\n3\n\
         wings\n0, 3, 2, 2, 1, 1, 4, 5, 0, 0, 0, 0, 0, 0, 0, 0, a, 0.7, -20, 20, a.afl, 1\nscrewprops\n0, 1, 2, 500\n\
         turbojets\n0, 1, 2, 1, 5, 8\nturboprops2\n0, 1, 2, 3, -1, -1, -1, 50\npistonprops\n0, 1, 2, 3, -1, -1, -1, 50, 10\n\
         animators\n1, 2, 0.1, tacho | shortlimit: 0.05\ntriggers\n1, 3, 0.1, 0.1, 1, 1, A\n1, 2, 0.9, 1.1, 1, 2, ct\n",
    ]
    .map(|more| format!("{FRAME}{more}"))
}

pub struct Opened {
    pub world: World,
    /// Its body, spelled out.
    pub body: Value,
}

impl Opened {
    #[track_caller]
    pub fn file(desk: &Desk, name: &str) -> Self {
        let rig = Rig::open(desk.path(name)).unwrap();
        let written: Value = serde_json::from_str(&rig.spelled_out().unwrap().0.to_json()).unwrap();
        Self { world: World::new(&rig).unwrap(), body: written["bodies"][0].clone() }
    }

    pub fn masses(&self) -> Vec<f64> {
        self.world.nodes().map(|node| (1e6 * node.mass()).round() / 1e6).collect()
    }

    #[track_caller]
    pub fn assert_warns(&self, each: &[&[&str]]) {
        let warnings = self.world.warnings();
        let has = |words: &&[&str]| warnings.iter().any(|warning| words.iter().all(|word| warning.contains(word)));
        assert!(each.iter().all(has) && warnings.len() == each.len(), "{warnings:#?}");
    }
}

#[track_caller]
fn open(text: impl AsRef<[u8]>) -> Opened {
    let desk = Desk::new();
    desk.write("t.truck", text);
    Opened::file(&desk, "t.truck")
}

#[track_caller]
fn frame_and(more: &str) -> Opened {
    open(format!("{FRAME}{more}"))
}

#[test]
fn separators_encodings_case_and_comments_change_nothing() {
    let clean = open(FRAME);
    clean.assert_warns(&[]);
    let odd = FRAME
        .replace(", ", " |\t:, ")
        .replace("nodes", "  NODES ; here")
        .replace("1\n", "1 // one\n")
        .replace('\n', "\r\n");
    let latin = [b"Ch\xe2ssis".as_slice(), &FRAME.as_bytes()[7..], b"; \xe9\n/ slash\nend"].concat();
    let wide: Vec<u8> = "\u{feff}".encode_utf16().chain(FRAME.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let text =
        format!("{FRAME}description\nbeams\n1, 2\nend_description\nengine\nmin, max\nhelp\nsome/material\nforset0-3\n");
    for variant in [
        odd.into_bytes(),
        latin,
        wide,
        format!("\u{feff}{FRAME}").into(),
        FRAME.replace('\n', "\r").into(),
        text.into(),
    ] {
        let opened = open(variant);
        opened.assert_warns(&[]);
        assert_eq!(opened.body, clean.body);
    }
}

#[test]
fn masses_are_spread_as_the_game_spreads_them() {
    assert_eq!(open(FRAME).masses(), [300.0, 100.0, 100.0, 100.0]);
    let loaded = FRAME
        .replace("600, 0", "600, 80")
        .replace("1, 1, 1, 0", "1, 1, 1, 0, l")
        .replace("2, 0, 2, 0", "2, 0, 2, 0, l, 7\nset_node_defaults 9");
    assert_eq!(open(&loaded).masses(), [300.0, 180.0, 107.0, 109.0]);
    assert_eq!(frame_and("minimass\n150").masses(), [300.0, 150.0, 150.0, 150.0]);
    assert_eq!(open(loaded + "minimass\n400, l").masses(), [400.0, 180.0, 107.0, 109.0]);
    // A tie of reach 3 m counts as a link to node 0, and a rope's end is 100 kg whatever its share.
    assert_eq!(frame_and("ties\n2, 3, 1, 0.1, 1").masses(), [300.0, 50.0, 200.0, 50.0]);
    assert_eq!(frame_and("ropes\n1, 0").masses(), [100.0, 150.0, 75.0, 75.0]);
}

#[test]
fn defaults_govern_later_rows_with_their_floors_and_scale() {
    let opened = frame_and(
        "set_beam_defaults 2e6, 300, 5, 9e5\n1, 2\nenable_advanced_deformation\nset_beam_defaults -1\n1, 3\n\
         set_beam_defaults_scale 0.5, 2, 3, 1\nset_beam_defaults 4e6, -1, 2000, 8000, 0.05, steel, 0\ndetacher_group -2\n2, 3, r",
    );
    let law = |link: usize| {
        ["stiffness", "damping", "yield", "strength"].map(|key| opened.body["links"][link][key].as_f64().unwrap())
    };
    assert_eq!(
        [0, 3, 4, 5].map(law),
        [[9e6, 12e3, 4e5, 1e6], [2e6, 300.0, 4e5, 9e5], [9e6, 300.0, 1e5, 9e5], [2e6, 24e3, 6e3, 8e3]]
    );
    let last = &opened.body["links"][5];
    assert_eq!(
        [&last["kind"], &last["break_groups"], &last["breaks_alone"], &last["source"]],
        [&json!("rope"), &json!(["detacher 2"]), &json!(true), &json!("t.truck:21")]
    );
}

#[test]
fn every_kind_of_wheel_has_its_nodes_beams_and_mass_and_rolls() {
    for (section, row, rings, beams, mass) in [
        ("wheels", "0.5, 0.2, COMMON, 4e5, 500, a, b", 2, 8, 64.0),
        ("meshwheels", "0.5, 0.3, 0.2, COMMON, 4e5, 500, l, a, b", 2, 8, 64.0),
        ("meshwheels2", "0.5, 0.3, 0.2, COMMON, 4e5, 500, l, a, b", 2, 8, 64.0),
        ("wheels2", "0.3, 0.5, 0.2, COMMON, 9e5, 200, 4e5, 500, a, b", 4, 24, 32.0),
        ("flexbodywheels", "0.5, 0.3, 0.2, COMMON, 4e5, 500, 9e5, 200, l", 4, 20, 32.0),
    ] {
        let mut opened = frame_and(&format!(
            "fixes\n0\n1\n2\n3\n{section}\n{}\nnodes2\nlast, 0, 0, 0\nfixes\nlast",
            row.replace("COMMON", "8, 3, 0, -2, 1, 1, 1, 64")
        ));
        opened.assert_warns(&[]);
        assert_eq!(
            (opened.world.nodes().count(), opened.world.links().count()),
            (5 + 8 * rings, 3 + 8 * (beams + 1)),
            "{section}"
        );
        let tyre = |world: &World| {
            (4 + 8 * (rings - 2)..4 + 8 * rings)
                .map(|number| node(world, &format!("t.{number}")).id())
                .collect::<Vec<_>>()
        };
        let nodes: Vec<_> = tyre(&opened.world).into_iter().map(|id| opened.world.node(id).unwrap()).collect();
        assert_relative_eq!(nodes.iter().map(|node| node.mass()).sum::<f64>(), mass, max_relative = 1e-9);
        nodes.iter().for_each(|node| {
            assert_abs_diff_eq!(node.position().x.hypot(node.position().y - 1.0), 0.5, epsilon = 1e-9)
        });
        // The first node is on top of the axle's end that has the smaller z, and the rest turn toward +X.
        assert_abs_diff_eq!(node(&opened.world, "t.4").position().xz(), [0.0, 0.0].into(), epsilon = 1e-9);
        assert!(node(&opened.world, "t.6").position().x > 0.2);

        opened = frame_and(&format!(
            "fixes\n0\n1\n2\n3\n{section}\n{}\nnodes2\nlast, 0, 0, 0",
            row.replace("COMMON", "8, 3, 0, 9999, 1, 1, 1, 64")
        ));
        opened.world.set_control("throttle", 1.0).unwrap();
        run(&mut opened.world, 0.1);
        assert!(node(&opened.world, "t.4").velocity().x < -0.01, "{section}");
    }
}

#[test]
fn named_and_generated_nodes_are_found_by_number() {
    let opened = frame_and("1, 5\n4, 1\ncinecam\n1, 3, 1, 0, 1, 2, 3, 0, 1, 2, tip\nnodes2\ntip, 2, 0, 0, c\n");
    let ends: Vec<String> =
        opened.world.links().skip(3).take(2).map(|link| link.ends.map(|end| end.label()).join(" ")).collect();
    assert_eq!(ends, ["1 tip", "4 1"]);
    // It stands on its lowest node that can touch the ground.
    assert_eq!([node(&opened.world, "t.0").position().y, node(&opened.world, "t.tip").position().y], [0.0, -1.0]);
}

#[test]
fn shocks_hydros_commands_and_slides_become_a_rigs_own() {
    let opened = frame_and(
        "shocks\n0, 1, 5e4, 3e3, 0.2, 0.1, 1.5\nshocks2\n0, 1, 5e4, 3e3, 0, 0, 5e4, 7e3, 0, 0, 0.8, 1.3, 1, M\nhydros\n0, 2, 0.25\n\
         commands2\n0, 3, 0.1, 0.2, 0.5, 3, 4, 5, r\nrailgroups\n7, 0, 1, 2\nslidenodes\n3, G7, S1e5, T0.01",
    );
    opened.assert_warns(&[]);
    let links = &opened.body["links"];
    let travel =
        |link: usize| [0, 1].map(|side| (1e6 * links[link]["shock"]["travel"][side].as_f64().unwrap()).round() / 1e6);
    assert_eq!((&links[3]["length"], travel(3), &links[3]["strength"]), (&json!(1.5), [0.3, 0.15], &json!(4e6)));
    assert_eq!((travel(4), &links[4]["shock"]["rebound_damping"]), ([0.2, 0.3], &json!(7e3)));
    assert_eq!(links[5]["actuator"], json!({ "control": "steer", "lengths": [1.25, 0.75] }));
    assert_eq!(
        links[6]["actuator"],
        json!({ "control": "command5", "reverse": "command4", "lengths": [0.5, 3.0], "speed": [0.1, 0.2], "holds": true })
    );
    assert_eq!(
        opened.body["slides"],
        json!([{ "node": "3", "rail": ["0", "1", "2"], "stiffness": 1e5, "play": 0.01 }])
    );
}

#[test]
fn whatever_is_skipped_or_assumed_gets_a_warning_with_its_line() {
    let opened = frame_and(
        "1, 99\n2\n3, 3\nset_beam_defaults 0, 0\n1, 2\nglobeams\n1, 2\nrotators\n0, 1, 2\nshocks\n1, 3, 5e4x, no, 0.1, 0.1, 1\nend\n2, 3",
    );
    opened.assert_warns(&[
        &["line 13", "names a node", "`99`"],
        &["line 14", "needs 2 fields"],
        &["line 15", "same node"],
        &["line 18", "`globeams`"],
        &["line 21", "rotator"],
        &["line 23", "`5e4x`"],
        &["line 23", "`no`"],
        &["line 25", "no section"],
    ]);
    assert_eq!(opened.world.links().map(|link| link.stiffness.unwrap()).collect::<Vec<_>>(), [9e6, 9e6, 9e6, 0.0, 5e4]);
}

#[test]
fn a_decimal_comma_in_a_node_gets_a_warning() {
    frame_and("nodes\n4, 1,5, 0, 0").assert_warns(&[&["line 14", "decimal comma"]]);
}

#[test]
fn no_section_is_lost_in_silence() {
    let lost = frame_and("contacters\n1\nbeam\n1, 2\nhelp\ntext\nrigidifiers\n1, 2\nslidenodes\n3, 0, 1, rcc");
    lost.assert_warns(&[&["lines 15, 19", "`beam`, `rigidifiers`"], &["line 22", "`rcc`"]]);
    let kept = frame_and(
        "cameras\n0, 1, 2\nbeams of the cab\n1, 2\ndescription\nsome words\nbeams\n1, 3\ncomment\nmore\nend_comment",
    );
    assert_eq!(kept.world.links().count(), 5);
}

#[test]
fn a_nodes_friction_follows_its_bodys() {
    let desk = Desk::new();
    desk.write("t.truck", FRAME.replace("nodes\n", "set_node_defaults -1, 2\nnodes\n"));
    desk.write("rig.json", r#"{"bodies": [{"type": "vehicle", "file": "t.truck", "friction": 0.375}]}"#);
    assert_eq!(Opened::file(&desk, "rig.json").body["nodes"][0]["friction"], 4.0 * 0.375);
}

#[test]
fn one_module_is_chosen_and_a_vehicle_is_placed_like_any_body() {
    let desk = Desk::new();
    desk.write("t.LOAD", format!("{FRAME}sectionconfig 0 light\nsection 0 heavy\nglobals\n1200, 0\nend_section\nsection 0 light\nbeams\n1, 2\nend_section"));
    let first = Opened::file(&desk, "t.LOAD");
    first.assert_warns(&[&["line 14", "`heavy`", "variant"]]);
    assert_eq!((first.world.links().count(), common::mass(&first.world).round()), (4, 600.0));
    let rig = |variant| {
        json!({ "bodies": [{ "name": "t", "type": "vehicle", "file": "t.LOAD", "variant": variant, "position": [0, 5, 0], "scale": 2 }] }).to_string()
    };
    desk.write("rig.json", rig("heavy"));
    let heavy = Opened::file(&desk, "rig.json").world;
    assert_eq!((heavy.links().count(), common::mass(&heavy), node(&heavy, "t.2").position().y), (3, 1200.0, 7.0));
    desk.write("rig.json", rig("heavi"));
    desk.run("check rig.json").assert_fails(1, &["did you mean `heavy`"]);
}

#[test]
fn check_and_run_name_what_is_amiss_with_its_line() {
    let desk = Desk::new();
    desk.write("t.truck", format!("{FRAME}1, 0\n4, 5\n0, 7\nnodes\n4, 5, 1, 0\n5, 6, 1, 0\n6, 9, 1, 0\n7, 0, 1, 0\n"));
    let found = desk.json("check t.truck");
    assert_eq!([&found["unconnected_nodes"], &found["loose_parts"]], [&json!(["t.6"]), &json!([["t.4", "t.5"]])]);
    assert_eq!(
        [&found["repeated_links"][0]["source"], &found["zero_length_links"][0]["source"]],
        ["t.truck:13", "t.truck:15"]
    );
    assert_eq!(desk.json("check pendulum")["loose_parts"], json!([]));

    let hung = "Hung\nminimass\n1000\nnodes\n0, 0, 3, 0\n1, 0, 2, 0\n2, 0, 2, 0\n3, 9, 0, 0\nfixes\n0\nenable_advanced_deformation\nbeams\n\
                set_beam_defaults 1e6, 1e4, 12e3, 1e6, 0, m, 0\n0, 1\nset_beam_defaults 1e6, 1e4, 5e3, 5e3\n0, 2\n";
    desk.write("hung.load", hung);
    assert_eq!(desk.json("check hung.load")["center_of_mass"], json!([2.25, 1.75, 0.0]));
    let ran = desk.json("run hung.load --seconds 1");
    assert_eq!([&ran["yielded_links"], &ran["broken_links"]], [1, 1]);
    assert_eq!(
        [&ran["yielded"][0]["source"], &ran["broken"][0]["source"], &ran["broken"][0]["name"]],
        ["hung.load:14", "hung.load:16", "hung.0–2"]
    );
    assert!(desk.succeed("run hung.load --seconds 1").contains("broken (1)\n  hung.0–2 (hung.load:16)"));
}

#[test]
fn the_command_line_sets_controls_at_their_times() {
    let desk = Desk::new();
    let ahead =
        |orders: &str| desk.json(&format!("run buggy --seconds 2 {orders}"))["center_of_mass"][0].as_f64().unwrap();
    let (early, late) = (ahead("--control throttle=1"), ahead("--control buggy.throttle=1@1"));
    assert!((3.5..4.5).contains(&(early / late)), "{early} m and {late} m");
    desk.run("run buggy --control throtle=1@4").assert_fails(2, &["did you mean `throttle`"]);
    desk.run("run buggy --control throttle=2").assert_fails(2, &["from -1 to 1"]);
}

#[test]
fn a_file_with_no_nodes_is_an_error_and_no_damage_causes_a_panic() {
    let desk = Desk::new();
    for text in ["", "Title\nglobals\n1, 2\n", "nodes\n0, 0, 0, 0"] {
        desk.write("t.truck", text);
        desk.run("check t.truck").assert_fails(1, &["t.truck", "no nodes"]);
    }
    let whole = format!(
        "{FRAME}set_beam_defaults 1e6, 10, 1, 2, 0, m, 0\n1, 2, s, 2\nwheels2\n0.3, 0.5, 0.2, 4, 3, 0, 2, 1, 1, 1, 64, 9e5, 200, 4e5, 500\nshocks3\n0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1\n\
         commands\n0, 3, 0.1, 0.5, 3, 4, 5\nhydros\n1, 3, 0.1\nslidenodes\n3, 0, 1, S5\ncinecam\n1, 3, 1, 0, 1, 2, 3, 0, 1, 2, 3, 1, 1, 1\nminimass\n5\nsubmesh\ncab\n0, 1, 2"
    );
    assert_survives_damage(&desk, "t.truck", &whole, &["", "0", "-1", "1e99", "1e999", "1e-30", "é", "\n", "3"]);
}

/// Replaces numbers at random. Each file must be refused, or else take a step.
pub fn assert_survives_damage(desk: &Desk, name: &str, whole: &str, replacements: &[&str]) {
    let (mut random, mut opened) = (fastrand::Rng::with_seed(1), 0);
    let pieces: Vec<&str> = whole.split(' ').collect();
    let numbers: Vec<usize> = (0..pieces.len()).filter(|&piece| pieces[piece].starts_with(char::is_numeric)).collect();
    for _ in 0..400 {
        let mut damaged: Vec<String> = pieces.iter().map(|&piece| piece.into()).collect();
        for _ in 0..2 {
            let piece = &mut damaged[numbers[random.usize(..numbers.len())]];
            let end = piece.find([',', '\n', ']', '}']).unwrap_or(piece.len());
            piece.replace_range(..end, replacements[random.usize(..replacements.len())]);
        }
        desk.write(name, damaged.join(" "));
        if let Ok(mut world) = Rig::open(desk.path(name)).and_then(|rig| World::new(&rig)) {
            opened += usize::from(world.step().is_ok());
        }
    }
    assert!(opened > 100, "only {opened} opened");
}
