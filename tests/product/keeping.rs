//! No run loses a file: not an input, not an earlier run's frames, and not somebody else's.

use std::collections::BTreeMap;

use crate::Desk;
use crate::appearances::two_textures;
use crate::shapes::{Cube, TETRAHEDRON, png};

const FLAG: &str = r#"{"bodies": [{"type": "cloth", "resolution": 4, "pins": ["back"]}], "emitters": [{"rate": 60}]}"#;

/// Everything in it, by name. A folder counts as empty.
fn contents(desk: &Desk) -> BTreeMap<String, Vec<u8>> {
    let entries = std::fs::read_dir(desk.path("")).unwrap().map(Result::unwrap);
    entries
        .map(|entry| (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap_or_default()))
        .collect()
}

#[track_caller]
fn assert_refused(desk: &Desk, arguments: &str, words: &str) {
    let before = contents(desk);
    desk.run(arguments).assert_fails(1, &[words]);
    assert!(contents(desk) == before, "sinew {arguments} left {:?}", contents(desk).keys());
}

fn desk_with_a_flag() -> Desk {
    let desk = Desk::new();
    desk.write("rig.json", FLAG);
    desk
}

#[test]
fn no_output_replaces_what_a_model_draws_on() {
    let (desk, cube) = (Desk::new(), Cube::new().with_picture("my%5Fcrate.png"));
    desk.write("crate.gltf", cube.text_naming("crate.bin"));
    desk.write("crate.bin", &cube.buffer);
    desk.write("my_crate.png", png(&[[9; 3]]));
    desk.write("t.obj", format!("mtllib t_materials.mtl\nusemtl a\n{TETRAHEDRON}"));
    desk.write("t_materials.mtl", "newmtl a\nmap_Kd -bm 1 T.PNG\nnewmtl unused\nbump unused.png");
    ["t.png", "unused.png"].into_iter().for_each(|name| desk.write(name, png(&[[9; 3]])));
    desk.write("car/main.jbeam", crate::jbeam::SAMPLE);
    desk.write("car/door.jbeam", "{}");
    desk.write("part.json", r#"{"colliders": [{"type": "mesh", "file": "crate.gltf"}]}"#);
    desk.write("rig.json", r#"{"include": [{"file": "part.json"}], "bodies": [{"type": "rope"}]}"#);
    for arguments in [
        "run crate.gltf --save crate.bin",
        "run crate.gltf --save car/../my_crate.png",
        "convert t.obj t_materials.mtl",
        "convert t.obj t.png",
        "convert t.obj unused.png",
        "convert car/main.jbeam car/door.jbeam",
        "convert rig.json part.json",
        "run rig.json --save ./crate.bin",
    ] {
        assert_refused(&desk, arguments, "its models need");
    }
    desk.write("u.obj", desk.read("t.obj"));
    assert_refused(&desk, "run u.obj --out t.obj", "t_materials.mtl");
    if cfg!(feature = "viewer") {
        assert_refused(&desk, "render crate.gltf --out my_crate.png", "its models need");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("crate.bin", desk.path("soft.csv")).unwrap();
        std::os::unix::fs::symlink(".", desk.path("here")).unwrap();
        std::fs::hard_link(desk.path("crate.bin"), desk.path("hard.csv")).unwrap();
        for output in ["--out soft.csv", "--out hard.csv", "--save here/crate.bin"] {
            assert_refused(&desk, &format!("run crate.gltf {output}"), "its models need");
        }
    }
}

#[test]
fn a_rerun_leaves_its_own_sequence_and_nothing_of_the_last() {
    let [used, fresh] = [desk_with_a_flag(), desk_with_a_flag()];
    for desk in [&used, &fresh] {
        desk.write("m.gltf", two_textures().text());
        desk.write("x_notes.obj", "mine");
    }
    used.succeed("run m.gltf --frames 20 --out x.obj --out x.vtu");
    for desk in [&used, &fresh] {
        desk.succeed("run rig.json --frames 10 --every 5 --out x.obj --out x.pvd");
    }
    assert!(contents(&used) == contents(&fresh), "{:?}", contents(&used).keys());
    assert_eq!(contents(&used).len(), 3 + 3 + 3 + 1);
}

#[test]
fn a_file_that_is_not_as_sinew_wrote_it_is_never_replaced_or_removed() {
    for (output, name) in
        [("x.obj", "x_00001.obj"), ("x.obj", "x_00777.obj"), ("x.obj", "x_materials.mtl"), ("x.vtu", "x.pvd")]
    {
        let desk = desk_with_a_flag();
        let run = format!("run rig.json --frames 2 --out {output}");
        desk.succeed(&run);
        desk.write(name, "mine");
        assert_refused(&desk, &run, name);
    }
    let desk = desk_with_a_flag();
    desk.succeed("run rig.json --frames 2 --out x.obj");
    desk.write("x_00002.obj", desk.read("x_00002.obj").replacen("v -", "v ", 1));
    assert_refused(&desk, "run rig.json --frames 1 --out x.obj", "x_00002.obj");
}

#[test]
fn a_file_that_comes_during_a_run_is_not_replaced() {
    let desk = Desk::new();
    let world = sinew::World::new(&sinew::Rig::from_json(FLAG).unwrap()).unwrap();
    let mut recorder = sinew::Recorder::create(desk.path("x.obj")).unwrap();
    recorder.record(&world).unwrap();
    desk.write("x_00000.obj", "mine");
    assert!(recorder.finish().unwrap_err().to_string().contains("x_00000.obj"));
    assert_eq!(contents(&desk), [("x_00000.obj".into(), "mine".into())].into());
}

#[cfg(unix)]
#[test]
fn a_signal_leaves_the_earlier_sequence_as_it_was() {
    use std::process::{Command, Stdio};
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let desk = desk_with_a_flag();
        desk.succeed("run rig.json --frames 3 --out x.obj --out x.vtu --out x.csv");
        let before = contents(&desk);
        let mut endless = desk.command("run pendulum --seconds 1e8 --out x.obj --out x.vtu --out x.csv");
        let mut endless = endless.stderr(Stdio::null()).spawn().unwrap();
        while !contents(&desk).keys().any(|name| desk.path(name).join("new/x_00005.vtu").exists()) {
            assert!(endless.try_wait().unwrap().is_none());
        }
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{signal} {}", endless.id())]).status().unwrap().success()
        );
        assert_eq!(endless.wait().unwrap().code(), Some(status));
        assert!(contents(&desk) == before, "{:?}", contents(&desk).keys());
    }
}

const ALL: &str = "--out x.csv --out x.links.csv --out x.totals.csv --out x.particles.csv --out x.pc2 --out x.mdd --out x.obj --out x.vtu";

#[test]
fn a_run_in_pieces_writes_the_bytes_of_a_whole_one() {
    for (file, every) in [("rig.json", 1), ("rig.json", 3), ("rig.json", 4), ("m.gltf", 2)] {
        let [whole, pieces] = [desk_with_a_flag(), desk_with_a_flag()];
        [&whole, &pieces].into_iter().for_each(|desk| desk.write("m.gltf", two_textures().text()));
        let run = format!("run {file} {ALL} --every {every} --with particles --save end");
        whole.succeed(&format!("{run} --frames 13"));
        pieces.succeed(&format!("{run} --frames 6"));
        for frames in [1, 0, 6] {
            pieces.succeed(&format!("{run} --frames {frames} --resume end"));
        }
        let [whole, pieces] = [whole, pieces].map(|desk| contents(&desk));
        assert!(whole.keys().eq(pieces.keys()), "{:?}", pieces.keys());
        let differing = Vec::from_iter(whole.keys().filter(|&name| name != "end" && whole[name] != pieces[name]));
        assert!(differing.is_empty(), "{file} every {every}: {differing:?}");
    }
}

#[test]
fn what_cannot_be_continued_is_refused() {
    let desk = desk_with_a_flag();
    desk.succeed("run rig.json --frames 9 --save nine");
    desk.succeed("run rig.json --frames 6 --save other --set gravity.1=-1");
    desk.succeed(&format!("run rig.json --frames 6 --save six --out x.glb {ALL}"));
    for output in ALL.split("--out ").skip(1) {
        assert_refused(&desk, &format!("run rig.json --resume nine --out {output}"), "cannot be continued");
        assert_refused(
            &desk,
            &format!("run rig.json --set gravity.1=-1 --resume other --out {output}"),
            "cannot be continued",
        );
    }
    assert_refused(&desk, "run rig.json --resume six --out x.glb", "cannot be continued");
    desk.succeed("run pendulum --frames 20 --every 4 --out longer.obj --out longer.csv");
    desk.succeed("run pendulum --frames 6 --every 4 --out other.csv");
    for outputs in [
        "--every 4 --out longer.obj",
        "--every 4 --out longer.csv",
        "--every 4 --out other.csv",
        "--every 2 --out x.vtu",
    ] {
        assert_refused(&desk, &format!("run rig.json --resume six {outputs}"), "cannot be continued");
    }
    assert_refused(&desk, "run rig.json --out y.pc2 --save y_left.pc2", "another output");
    desk.write("mine.csv", "name,age\n");
    assert_refused(&desk, "run rig.json --resume six --out mine.csv", "cannot be continued");
    desk.succeed("run rig.json --resume six --frames 1 --out rest.glb --out rest.pc2 --save state.csv");
    assert_refused(&desk, "run rig.json --resume state.csv --out state.csv", "the snapshot");
}

#[cfg(target_os = "linux")]
#[test]
fn a_world_that_memory_cannot_hold_is_refused() {
    let desk = Desk::new();
    desk.write("cube.obj", crate::meshes::CUBE);
    for rig in [
        r#"{"bodies": [{"type": "cloth", "resolution": 2000}]}"#,
        r#"{"bodies": [{"type": "mesh", "file": "cube.obj", "resolution": 120}]}"#,
        r#"{"include": [{"file": "drape", "count": 1000}]}"#,
        r#"{"emitters": [{"rate": 9e6, "lifetime": 1}]}"#,
    ] {
        desk.write("rig.json", rig);
        let mut limited = std::process::Command::new("sh");
        limited.args(["-c", "ulimit -v 1000000; exec \"$0\" run rig.json", env!("CARGO_BIN_EXE_sinew")]);
        crate::Ran::from(limited.current_dir(desk.path(""))).assert_fails(1, &["rig.json", "GB of memory"]);
    }
}
