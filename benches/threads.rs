//! What threads gain. Give parts of scenes' names to run only those.
//!
//! Cores that share a cache or a host never gain their full number. So the yardstick is what as many separate worlds gain, each on
//! a thread of its own. All are timed turn about, and the best of each is kept.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod scenes;

use std::sync::Barrier;
use std::time::{Duration, Instant};

use scenes::Scene;
use serde_json::{Value, json};
use sinew::World;

const ROUNDS: usize = 15;

/// Frames are timed until they have taken about this long.
const SPELL: Duration = Duration::from_millis(150);

fn rig(bodies: impl IntoIterator<Item = Value>, mut rest: Value) -> World {
    (rest["bodies"], rest["solver"]) = (bodies.into_iter().collect(), json!({ "sleep": false }));
    scenes::world(&rest)
}

fn scene(name: &str) -> World {
    let ground = json!({ "colliders": [{ "type": "plane" }] });
    let cloth = |side: u32| json!({ "type": "cloth", "self_collision": false, "resolution": side, "size": 2, "pins": ["back"] });
    let on_grid = |count: u32, body: Value| {
        (0..count).map(move |index| {
            let mut body = body.clone();
            body["position"] = json!([3 * (index % 32), 0.5, 3 * (index / 32)]);
            body
        })
    };
    match name {
        "256² `cloth`" => rig([cloth(256)], json!({})),
        "128² `cloth` in wind" => rig([cloth(128)], json!({ "air": { "wind": [4, 0, 1] } })),
        "64² `cloth`" => rig([cloth(64)], json!({})),
        "`curtain-256`" => Scene::curtain(256).world(json!({})),
        "5,000 hairs" => rig([json!({ "type": "hair", "count": 5000 })], json!({})),
        "32³ solid" => rig(
            [
                json!({ "type": "box", "resolution": 32, "youngs_modulus": 2e5, "self_collision": false, "position": [0, 0.6, 0] }),
            ],
            ground,
        ),
        "1,000 ropes" => {
            rig(on_grid(1000, json!({ "type": "rope", "self_collision": false, "pins": ["start"] })), json!({}))
        }
        "256 ragdolls" => rig(on_grid(256, json!({ "type": "ragdoll", "rotation": [20, 0, 10] })), ground),
        "`pile-1000`, as it falls" => Scene::pile(1000).world(json!({})),
        "A dam break of 30,000 particles" => scenes::dam::world(1.0),
        _ => Scene::chain().world(json!({})),
    }
}

const SCENES: [&str; 11] = [
    "256² `cloth`",
    "5,000 hairs",
    "32³ solid",
    "`curtain-256`",
    "128² `cloth` in wind",
    "64² `cloth`",
    "1,000 ropes",
    "256 ragdolls",
    "`pile-1000`, as it falls",
    "A dam break of 30,000 particles",
    "`chain`",
];

/// The time that some frames take, and how much of that is in loops that threads share.
fn time(world: &World, frames: u32, start_line: &Barrier) -> [Duration; 2] {
    let mut world = world.clone();
    world.step().unwrap();
    start_line.wait();
    let (start, shared) = (Instant::now(), world.shared_time());
    (0..frames).for_each(|_| world.step().unwrap());
    [start.elapsed(), world.shared_time() - shared]
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let cores = std::thread::available_parallelism().map_or(2, usize::from).max(2);
    println!("| Scene | One thread | {cores} threads gain | {cores} worlds gain | Share of that | Serial |");
    println!("|---|---|---|---|---|---|");
    for name in SCENES.into_iter().filter(|name| wanted.is_empty() || wanted.iter().any(|part| name.contains(part))) {
        let (mut alone, now) = (scene(name), Barrier::new(1));
        (0..20).for_each(|_| alone.step().unwrap());
        let frames = (SPELL.div_duration_f64(time(&alone, 1, &now)[0]) as u32).clamp(1, 60);
        let mut shared = alone.clone();
        shared.set_threads(cores).unwrap();

        let (mut one, mut all, mut apart) = (Duration::MAX, [Duration::MAX; 2], Duration::MAX);
        for _ in 0..ROUNDS {
            one = one.min(time(&alone, frames, &now)[0]);
            all = all.min(time(&shared, frames, &now));
            let start_line = Barrier::new(cores);
            apart = apart.min(std::thread::scope(|scope| {
                let worlds = Vec::from_iter((0..cores).map(|_| scope.spawn(|| time(&alone, frames, &start_line)[0])));
                worlds.into_iter().map(|world| world.join().unwrap()).sum::<Duration>() / cores as u32
            }));
        }
        let (gain, yardstick) = (one.div_duration_f64(all[0]), cores as f64 * one.div_duration_f64(apart));
        let serial = 100.0 * (all[0] - all[1]).div_duration_f64(one);
        let frame = 1e3 * one.as_secs_f64() / f64::from(frames);
        println!("| {name} | {frame:.2} ms | {gain:.2} | {yardstick:.2} | {:.2} | {serial:.1}% |", gain / yardstick);
    }
}
