//! The rigs and the commands that the manual and the help show are run.

use std::path::Path;

use crate::formats::fixture;
use crate::{Desk, trucks};

fn pages() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = paths.chain([root.join("README.md")]).filter(|page| page.extension().is_some_and(|kind| kind == "md"));
    pages.map(|page| (page.display().to_string(), std::fs::read_to_string(page).unwrap())).collect()
}

/// Each block in this language, with the text before it.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<(&'a str, &'a str)> {
    let parts: Vec<&str> = page.split("```").collect();
    parts
        .chunks_exact(2)
        .filter_map(|pair| Some((pair[0], pair[1].strip_prefix(language)?.strip_prefix('\n')?)))
        .collect()
}

/// With a file for each that the pages take the reader to have.
fn readers_desk() -> Desk {
    let desk = Desk::new();
    let wheels = "set_beam_defaults 1e6, 1e3\nbeams\n1, 2\n2, 3\nhydros\n1, 3, 0.1\nwheels\n0.5, 0.2, 4, 3, 0, 9999, 1, 1, 1, 64, 4e5, 500, a, b\n";
    desk.write("semi.truck", format!("{}{wheels}", trucks::FRAME));
    desk.write("spot.obj", crate::meshes::CUBE);
    desk.write("hero.gltf", std::fs::read(fixture("figure.gltf")).unwrap());
    desk.write("rig.json", r#"{"bodies": [{"type": "rope", "pins": ["start"]}]}"#);
    desk.succeed("run hero.gltf --frames 1 --out hero.glb");
    desk
}

#[test]
fn every_rig_in_the_manual_runs_without_a_warning() {
    let (desk, mut count) = (readers_desk(), 0);
    for (name, page) in pages() {
        for (_, rig) in blocks(&page, "json").into_iter().chain(blocks(&page, "jsonc")) {
            desk.write("shown.json", rig);
            assert_eq!(desk.json("run shown.json --seconds 1")["warnings"], serde_json::json!([]), "{name}: {rig}");
            count += 1;
        }
    }
    assert!(count > 10);
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    for (name, page) in pages() {
        for target in page.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { name.clone().into() } else { Path::new(&name).with_file_name(file) };
            assert!(path.exists(), "{name}: {target}");
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace([',', '\''], "")
            };
            let has_heading = || {
                std::fs::read_to_string(&path)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(anchor.is_empty() || has_heading(), "{name}: {target}");
        }
    }
}

/// Runs each page's commands in a shell, and then the help's. `view` only loads its file, and `render` does what is given.
#[cfg(unix)]
fn run_the_commands(render: &str) {
    let sinew = env!("CARGO_BIN_EXE_sinew");
    let stand_in = format!(
        "set -eo pipefail\nsinew() {{ case $1 in view) shift; '{sinew}' check \"$@\";; render) {render};; *) '{sinew}' \"$@\";; esac; }}\n"
    );
    let (desk, mut scripts) = (readers_desk(), Vec::new());
    for (_, page) in pages() {
        for (before, rig) in blocks(&page, "json") {
            let name = before.rsplit_once("Save this as `").and_then(|(_, rest)| rest.split('`').next());
            name.into_iter().for_each(|name| desk.write(name, rig));
        }
        // Those that build or install are run by `tests/install` and `tests/bindings`.
        let builds = |script: &String| script.starts_with("cargo") || script.starts_with("pip");
        scripts.extend(blocks(&page, "sh").into_iter().map(|block| block.1.to_owned()).filter(|own| !builds(own)));
    }
    for command in ["", "view", "run", "render", "check", "convert", "schema", "completions"] {
        let help = desk.succeed(&format!("{command} --help"));
        let examples = help.lines().filter_map(|line| line.strip_prefix("  sinew ")?.split("  ").next());
        let script: String = examples.filter(|own| !own.is_empty()).map(|own| format!("sinew {own}\n")).collect();
        assert!(!script.is_empty(), "`{command}` has no example");
        scripts.push(script);
    }
    for script in scripts.iter().filter(|script| render == "true" || script.contains("sinew render")) {
        let mut shell = std::process::Command::new("bash");
        let ran = crate::Ran::from(
            shell.args(["-c", &format!("{stand_in}{script}")]).env("SINEW", sinew).current_dir(desk.path("")),
        );
        assert_eq!(ran.status, 0, "{script}{}", ran.stderr);
    }
    assert!(desk.path(if render == "true" { "sweep.csv" } else { "lamp.gif" }).is_file());
}

#[test]
#[cfg(unix)]
fn every_command_in_the_manual_and_the_help_runs() {
    run_the_commands("true");
}

#[test]
#[cfg(all(unix, feature = "viewer"))]
#[ignore = "needs a graphics adapter"]
fn those_that_draw_do_too() {
    run_the_commands("\"$SINEW\" \"$@\" --size 64x48");
}
