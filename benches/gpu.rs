//! The GPU beside all the CPU's cores, at the same tolerance. Give parts of scenes' names to run only those, and `--frames N` to time
//! fewer. The runner needs `SINEW_CORPUS`.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod scenes;

use std::time::Instant;

use scenes::Scene;
use serde_json::json;
use sinew::{Device, World};

/// The CPU takes these first, so that things are moving and touching.
const SETTLING_FRAMES: u32 = 30;

const SCENES: [&str; 5] = ["`curtain-256` to 0.1%", "`folding-256`", "The runner", "50,000 hairs", "A dam break"];

/// `None` without the corpus.
fn runner() -> Option<World> {
    let corpus = std::path::PathBuf::from(std::env::var_os("SINEW_CORPUS")?);
    let (folder, shirt) = (tempfile::tempdir().ok()?, std::fs::read_to_string(corpus.join("garment/shirt.obj")).ok()?);
    let file = folder.path().join("shirt.obj");
    std::fs::write(&file, subdivided(&shirt)).ok()?;
    Some(scenes::world(&json!({ "preroll": 0.5, "air": {}, "colliders": [{ "type": "plane" }], "bodies": [
        { "name": "hero", "type": "ragdoll", "file": corpus.join("skinned/mannequiny.glb"), "muscles": { "kinematic": true, "clip": "run" } },
        { "type": "mesh", "file": file, "material": "cotton", "node_radius": 0.002, "worn": { "by": "hero" } },
    ] })))
}

/// Cuts each triangle of an OBJ file into four. The vertices that they share are repeated, and are welded as it is read.
fn subdivided(text: &str) -> String {
    let numbers =
        |line: &str| Vec::from_iter(line.split(' ').filter_map(|word| word.split('/').next()?.parse::<f64>().ok()));
    let rows = |key: &'static str| text.lines().filter_map(move |line| line.strip_prefix(key)).map(numbers);
    let (vertices, mut finer) = (Vec::from_iter(rows("v ")), String::new());
    for face in rows("f ") {
        for (from, to) in [(0, 0), (1, 1), (2, 2), (0, 1), (1, 2), (2, 0)] {
            let [x, y, z] = [0, 1, 2]
                .map(|axis| 0.5 * (vertices[face[from] as usize - 1][axis] + vertices[face[to] as usize - 1][axis]));
            finer += &format!("v {x} {y} {z}\n");
        }
        finer += "f -6 -3 -1\nf -3 -5 -2\nf -1 -2 -4\nf -3 -2 -1\n";
    }
    finer
}

fn scene(name: &str) -> Option<World> {
    Some(match name {
        "`curtain-256` to 0.1%" => Scene::curtain(256).world(json!({ "tolerance": 0.001 })),
        "`folding-256`" => Scene::folding(256).world(json!({})),
        "The runner" => runner()?,
        "50,000 hairs" => {
            let motion = json!({ "repeat": true, "keyframes": [{ "time": 0.5, "offset": [0.3, 0, 0] }, { "time": 1, "offset": [0, 0, 0] }] });
            scenes::world(&json!({
                "colliders": [{ "type": "sphere", "radius": 0.1, "motion": motion }],
                "bodies": [{ "type": "hair", "count": 50_000, "resolution": 20, "radius": 0.102, "motion": motion }],
            }))
        }
        _ => scenes::dam::world(250.0 / 30.0),
    })
}

/// Means over some frames.
#[derive(Default)]
struct Figures {
    milliseconds: f64,
    strain: f64,
    /// Of the components' steps.
    share_on_gpu: f64,
}

fn time(world: &mut World, frames: u32) -> Figures {
    let mut figures = Figures::default();
    for _ in 0..frames {
        let start = Instant::now();
        world.step().unwrap();
        figures.milliseconds += 1e3 * start.elapsed().as_secs_f64() / f64::from(frames);
        let stats = world.stats();
        figures.strain += stats.strain_rms / f64::from(frames);
        figures.share_on_gpu += stats.islands_on_gpu.min(1) as f64 / f64::from(frames);
    }
    figures
}

fn main() {
    let mut wanted = Vec::from_iter(std::env::args().skip(1).filter(|argument| argument != "--bench"));
    let flag = wanted.iter().position(|argument| argument == "--frames");
    let frames = flag.map_or(60, |at| wanted.drain(at..at + 2).next_back().unwrap().parse().expect("it is a number"));
    let mut adapter = None;
    println!(
        "| Scene | Nodes | CPU | Its strain | GPU | Its strain | Frames on it | Host's part | Submissions | Dispatches | Sent | Fetched |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|---|---|");
    for name in SCENES.into_iter().filter(|name| wanted.is_empty() || wanted.iter().any(|part| name.contains(part))) {
        let Some(mut on_cpu) = scene(name) else { continue };
        on_cpu.set_threads(std::thread::available_parallelism().map_or(1, Into::into)).unwrap();
        time(&mut on_cpu, SETTLING_FRAMES);
        let (mut on_gpu, mut solver) = (on_cpu.clone(), on_cpu.solver());
        solver.device = Device::Gpu;
        on_gpu.set_solver(solver).unwrap();
        // The first frame compiles the kernels and fills the tables.
        [&mut on_cpu, &mut on_gpu].into_iter().for_each(|world| world.step().unwrap());

        let before = on_gpu.gpu_traffic();
        let (cpu, gpu, after) = (time(&mut on_cpu, frames), time(&mut on_gpu, frames), on_gpu.gpu_traffic());
        let each = |total: u64| total as f64 / f64::from(frames);
        let host = gpu.milliseconds - 1e3 * (after.waiting - before.waiting).as_secs_f64() / f64::from(frames);
        print!("| {name} | {} | {:.1} ms | {:.3}% ", on_cpu.nodes().count(), cpu.milliseconds, 100.0 * cpu.strain);
        print!(
            "| {:.1} ms | {:.3}% | {:.0}% | {host:.1} ms ",
            gpu.milliseconds,
            100.0 * gpu.strain,
            100.0 * gpu.share_on_gpu
        );
        print!(
            "| {:.1} | {:.0} ",
            each(after.submissions - before.submissions),
            each(after.dispatches - before.dispatches)
        );
        println!(
            "| {:.1} MB | {:.1} MB |",
            1e-6 * each(after.bytes_sent - before.bytes_sent),
            1e-6 * each(after.bytes_fetched - before.bytes_fetched)
        );
        adapter = on_gpu.adapter();
    }
    println!("\nThe adapter is {}.", adapter.as_deref().unwrap_or("none"));
}
