//! What each subcommand prints and writes.

use approx::assert_abs_diff_eq;
use serde_json::Value;

use crate::{Desk, Ran, common};

fn rows(text: &str) -> Vec<Vec<String>> {
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    reader.into_records().map(|record| record.unwrap().iter().map(Into::into).collect()).collect()
}

#[test]
fn check_counts_what_the_rig_expands_to() {
    let desk = Desk::new();
    desk.write("rig.json", r#"{"bodies": [{"type": "box", "mass": 3}, {"type": "rope", "resolution": 5, "mass": 2}]}"#);
    let found = desk.json("check rig.json");
    assert_eq!([&found["nodes"], &found["links"], &found["faces"]], [8 + 5, 24 + 4, 12]);
    assert_abs_diff_eq!(found["mass"].as_f64().unwrap(), 5.0, epsilon = 1e-12);
    assert_eq!(found["warnings"], Value::Array(Vec::new()));
}

#[test]
fn a_link_that_a_reset_mended_has_no_time_of_breaking() {
    let desk = Desk::new();
    let rig = r#"{
        "bodies": [{
            "name": "b",
            "nodes": [{"pinned": true}, {"position": [0, -1, 0], "mass": 1}],
            "links": [{"nodes": [0, 1], "strength": 50}]
        }],
        "script": [
            {"time": 0.1, "type": "force", "node": "b.1", "force": [0, -100, 0]},
            {"time": 0.5, "type": "reset", "body": "b"}
        ]
    }"#;
    desk.write("rig.json", rig);
    assert_abs_diff_eq!(
        desk.json("run rig.json --seconds 0.4")["broken"][0]["time"].as_f64().unwrap(),
        0.1,
        epsilon = 0.02
    );
    let mended = &desk.json("run rig.json --seconds 1")["most_loaded"][0];
    assert_abs_diff_eq!(mended["tension"].as_f64().unwrap(), common::G, epsilon = 0.1);
    assert_eq!(mended["time"], Value::Null);
}

#[test]
fn run_summarises_what_the_library_computes() {
    let summary = Desk::new().json("run chain --seconds 0.5 --substeps 40 --rate 100");
    let mut world = common::model("chain");
    let mut solver = world.solver();
    (solver.substeps, solver.rate) = (Some(40), 100.0);
    world.set_solver(solver).unwrap();
    let (start, mut strain) = (common::energy(&world), 0.0);
    common::watch(&mut world, 0.5, |world| {
        let squares: f64 = world.links().map(|link| (link.length / link.rest_length - 1.0).powi(2)).sum();
        strain += (squares / 40.0).sqrt() / 50.0;
    });
    for (key, value) in [
        ("frames", 50.0),
        ("substeps_mean", 40.0),
        ("strain_rms_mean", strain),
        ("energy_start", start),
        ("energy_end", common::energy(&world)),
    ] {
        approx::assert_relative_eq!(summary[key].as_f64().unwrap(), value, max_relative = 1e-5);
    }
    assert_eq!(summary["state_hash"], format!("{:016x}", world.state_hash()));
    assert!(["step_ms", "strain_max", "broken_links", "yielded_links"].iter().all(|&key| summary[key].is_number()));
}

#[test]
fn the_node_file_reads_back_exactly() {
    let desk = Desk::new();
    desk.succeed("run pendulum --frames 10 --every 5 --out nodes.csv");
    let rows = rows(&desk.read("nodes.csv"));
    assert_eq!(rows[0].join(","), "frame,time,body,node,x,y,z,vx,vy,vz");
    let labels: Vec<String> = rows[1..].iter().map(|row| format!("{} {}.{}", row[0], row[2], row[3])).collect();
    assert_eq!(
        labels,
        [0, 5, 10].map(|frame| ["pivot", "bob"].map(|node| format!("{frame} pendulum.{node}"))).concat()
    );

    let mut world = common::model("pendulum");
    common::run(&mut world, 10.0 / 60.0);
    let bob = common::node(&world, "pendulum.bob");
    let numbers: Vec<f64> = rows[6][4..].iter().map(|number| number.parse().unwrap()).collect();
    assert_eq!(numbers, [bob.position().coords.as_slice(), bob.velocity().as_slice()].concat());
}

#[test]
fn the_link_file_has_tensions_and_names_stay_text() {
    let desk = Desk::new();
    let hook = r#"{"name": "=hook", "nodes": [{"name": "a,\"b\"", "pinned": true}, {"position": [0, -1, 0], "mass": 2}], "links": [{"nodes": [0, 1]}]}"#;
    desk.write("rig.json", format!(r#"{{"bodies": [{hook}, {{"name": "load", "nodes": [{{"position": [0, -2, 0]}}]}}], "links": [{{"nodes": ["load.0", "=hook.1"]}}]}}"#));
    desk.succeed("run rig.json --frames 30 --every 30 --out out.links.csv");
    let rows = rows(&desk.read("out.links.csv"));
    assert_eq!(rows[0].join(","), "frame,time,body,a,b,length,rest_length,tension,broken");
    assert_eq!(rows[3][..5], ["30", "0.5", "'=hook", "a,\"b\"", "1"]);
    assert_eq!(rows[4][2..5], ["", "load.0", "'=hook.1"]);
    for (row, mass) in [(&rows[3], 3.0), (&rows[4], 1.0)] {
        approx::assert_relative_eq!(row[7].parse::<f64>().unwrap(), mass * common::G, max_relative = 0.01);
    }
}

#[test]
fn a_converted_rig_is_plain_and_simulates_the_same() {
    let desk = Desk::new();
    desk.succeed("convert showcase plain.json");
    let plain: Value = serde_json::from_str(&desk.read("plain.json")).unwrap();
    assert!(plain["bodies"].as_array().unwrap().iter().all(|body| body["type"].is_null() && body["links"].is_array()));
    assert_eq!(
        desk.json("run plain.json --frames 40")["state_hash"],
        desk.json("run showcase --frames 40")["state_hash"]
    );
}

#[test]
fn a_snapshot_resumes_in_a_new_process() {
    let desk = Desk::new();
    for name in sinew::Rig::model_names() {
        desk.succeed(&format!("run {name} --frames 25 --tolerance 0.005 --save half.snapshot"));
        let resumed = desk.json(&format!("run {name} --resume half.snapshot --frames 20 --threads 1"));
        assert_eq!(resumed["frames"], 20);
        assert_eq!(
            resumed["state_hash"],
            desk.json(&format!("run {name} --frames 45 --tolerance 0.005"))["state_hash"],
            "{name}"
        );
    }
    desk.run("run pendulum --resume half.snapshot").assert_fails(1, &["half.snapshot", "not a snapshot of pendulum"]);
    desk.write("junk", "junk");
    desk.run("run pendulum --resume junk").assert_fails(1, &["junk: this is not a Sinew snapshot"]);
}

#[test]
fn a_failed_run_leaves_existing_files_as_they_were() {
    let desk = Desk::new();
    desk.write("out.csv", "precious");
    let doomed = r#"{"name": "doomed", "type": "rope", "pins": ["start"], "length": 1e9, "mass": 1e-10, "velocity": [0, 1e9, 0]}"#;
    desk.write("rig.json", format!(r#"{{"solver": {{"rate": 0.1, "max_substeps": 4}}, "bodies": [{doomed}]}}"#));
    desk.run("run rig.json --frames 5 --out out.csv").assert_fails(3, &["`doomed`", "frame 1"]);
    desk.run("run pendulum --out out.csv --out missing/out.csv").assert_fails(1, &["cannot write missing/out.csv"]);
    assert_eq!(desk.read("out.csv"), "precious");
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 2, "a temporary file was left");
}

#[test]
fn every_model_is_listed_and_is_the_file_in_the_repository() {
    let listed = Desk::new().succeed("models");
    let files: Vec<_> = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/models"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        .collect();
    assert_eq!(listed.lines().count(), files.len());
    for file in files {
        let name = file.file_stem().unwrap().to_str().unwrap();
        assert!(listed.lines().any(|line| line.starts_with(name) && line.len() > 20), "{name}");
        assert_eq!(sinew::Rig::open(&file).unwrap().to_json(), sinew::Rig::model(name).unwrap().to_json());
    }
}

#[test]
fn the_schema_describes_the_keys() {
    let schema: Value = serde_json::from_str(&Desk::new().succeed("schema")).unwrap();
    assert_eq!(schema["additionalProperties"], false);
    assert!(schema["$defs"]["Link"]["properties"]["stiffness"]["description"].as_str().unwrap().contains("N/m"));
}

#[test]
fn with_no_display_the_showcase_runs_without_a_window() {
    let desk = Desk::new();
    if cfg!(target_os = "linux") {
        let missing = if cfg!(feature = "viewer") { "no display" } else { "built without graphics" };
        desk.run("view drape").assert_fails(1, &[missing]);
        let Ran { status, stdout, stderr } = desk.run("");
        assert!(status == 0 && stdout.contains("frames    300") && stderr.contains(missing), "{stdout}{stderr}");
    }
}

#[test]
fn each_shell_gets_completions_that_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Desk::new().succeed(&format!("completions {shell}"));
        assert!(script.contains("tolerance") && script.contains("render"), "{shell}");
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let desk = Desk::new();
    let mut runs = vec![("schema", 0), ("completions bash", 0), ("--help", 0), ("run chain --json", 0), ("models", 0)];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("/dev/stdout", desk.path("out.csv")).unwrap();
        runs.push(("run chain --out out.csv", 1));
    }
    for (arguments, status) in runs {
        let (_, closed) = std::io::pipe().unwrap();
        let ran = crate::Ran::from(desk.command(arguments).stdout(closed));
        assert_eq!((ran.status, &*ran.stderr), (status, ""), "{arguments}");
    }
}
