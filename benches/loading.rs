//! Loading at a usual size and at ten times that. Run with `cargo bench --bench loading`.

use std::time::Instant;

use sinew::{BodyDef, Rig, World};

const FRAME: &str = "A frame\nnodes\n0, 0, 1, 0\n1, 1, 1, 0\n2, 0, 2, 0\n3, 0, 1, 1\nbeams\n0, 1\n0, 2\n0, 3\n";

fn rows(count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).map(row).collect()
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
    let nodes = r#""nodes": [["id", "posX", "posY", "posZ"] ["a" 0 0 0] ["b" 1 0 0] ["c" 0 1 0]]"#;
    let jbeam = format!(r#"{{"car": {{"slotType": "main" {nodes} {sections}}} {parts}}}"#);
    let obj = each(&|at| format!("g g{at}\nv {at} 0 0\nv {at} 1 0\nv {at} 0 1\nvt 0 1\nf -1/-1 -2/-1 -3/-1\n"));
    [("a.json", rig), ("t.truck", truck), ("v.jbeam", jbeam), ("m.obj", obj)]
}

/// Spelled out, at this many times the usual size.
fn rigs(times: u32) -> [(&'static str, String); 3] {
    let rope = |index: u32| BodyDef::rope().self_collision(false).position([0.0, 0.0, index.into()]);
    [
        (
            "A cloth of 4,096 nodes",
            Rig::new().with_body(BodyDef::cloth().self_collision(false).resolution([64, 64 * times])),
        ),
        ("A lattice of 1,000 nodes", Rig::new().with_body(BodyDef::cuboid().resolution([10, 10, 10 * times]))),
        ("500 ropes", (0..500 * times).map(rope).fold(Rig::new(), Rig::with_body)),
    ]
    .map(|(name, rig)| (name, rig.spelled_out().unwrap().0.to_json()))
}

/// Prints the best of several times for each text.
fn compare(what: &str, texts: [&str; 2], load: impl Fn(&str) -> Box<dyn FnMut()>) {
    let [usual, large] = texts.map(|text| {
        let mut load = load(text);
        let once = |_| {
            let start = Instant::now();
            load();
            1e3 * start.elapsed().as_secs_f64()
        };
        (0..5).map(once).fold(f64::INFINITY, f64::min)
    });
    println!(
        "| {what} | {:.1} MB | {usual:.1} ms | {large:.0} ms | {:.1} |",
        texts[0].len() as f64 / 1e6,
        large / usual
    );
}

fn main() {
    println!("| File | Usual size | Time | At ten times the size | Ratio |\n|---|---|---|---|---|");
    let folder = tempfile::tempdir().unwrap();
    for ((name, usual), (_, large)) in large_files(5000).into_iter().zip(large_files(50_000)) {
        compare(&format!("Reading `{name}`"), [&usual, &large], |text| {
            let path = folder.path().join(name);
            std::fs::write(&path, text).unwrap();
            Box::new(move || drop(Rig::open(&path).unwrap()))
        });
    }
    for ((name, usual), (_, large)) in rigs(1).into_iter().zip(rigs(10)) {
        compare(&format!("{name}, from text to a world"), [&usual, &large], |text| {
            let text = text.to_owned();
            Box::new(move || drop(World::new(&Rig::from_json(&text).unwrap()).unwrap()))
        });
    }
}
