//! Sinew against itself: vectors, sleep, size, memory and contact. Run with `cargo bench`.
//!
//! Each figure is a ratio of two times from this run. The two are timed turn about, and the best
//! of each is kept, so that a busy machine slows both or neither.

#[allow(dead_code, reason = "the comparison with other engines uses the rest")]
mod scenes;

use std::time::Instant;

use scenes::Scene;
use serde_json::{Value, json};
use sinew::World;

/// The time of a frame in each world, in ms.
fn race(mut worlds: [World; 2], frames: u32) -> [f64; 2] {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..15 {
        for (world, best) in worlds.iter_mut().zip(&mut best) {
            // Both worlds take the same frames, so they do the same work in each round.
            let mut world = world.clone();
            world.step().unwrap();
            let start = Instant::now();
            (0..frames).for_each(|_| world.step().unwrap());
            *best = best.min(1e3 * start.elapsed().as_secs_f64() / f64::from(frames));
        }
    }
    best
}

fn after(frames: u32, mut world: World) -> World {
    (0..frames).for_each(|_| world.step().unwrap());
    world
}

fn report(what: &str, [first, second]: [f64; 2], unit: &str) {
    println!("| {what} | {first:.3} {unit} | {second:.3} {unit} | {:.2} |", first / second);
}

/// Copies of a body on a level grid, too far apart to touch.
fn field(count: usize, body: &Value, height: f64) -> Vec<Value> {
    let placed = |index: usize| {
        let mut body = body.clone();
        body["position"] = json!([3 * (index % 32), height, 3 * (index / 32)]);
        body
    };
    (0..count).map(placed).collect()
}

fn apart(count: usize, body: &Value, sleep: bool) -> World {
    scenes::world(&json!({ "solver": { "sleep": sleep }, "bodies": field(count, body, 0.0) }))
}

/// A hundred boxes at rest on rolling ground, of twice the square of `cells` triangles.
fn on_ground(cells: usize) -> World {
    let height =
        |i: usize, k: usize| 0.2 * [i, k].map(|step| (12.0 * step as f64 / cells as f64).sin()).iter().sum::<f64>();
    let heights: Vec<Vec<f64>> = (0..=cells).map(|k| (0..=cells).map(|i| height(i, k)).collect()).collect();
    let ground = json!({ "type": "heightfield", "size": 100, "position": [46, 0, 5], "heights": heights });
    let boxes = field(100, &json!({ "type": "box", "size": 0.5 }), 0.8);
    after(90, scenes::world(&json!({ "solver": { "sleep": false }, "colliders": [ground], "bodies": boxes })))
}

/// A hundred ragdolls that have fallen on a floor of so many tiles, of which they touch only the first hundred.
fn in_a_level(tiles: usize) -> World {
    let tile = |index: usize| json!({ "type": "box", "size": [2.9, 1, 2.9], "center": [3 * (index % 32), -0.5, 3 * (index / 32)] });
    let (floor, ragdolls) = (Vec::from_iter((0..tiles).map(tile)), field(100, &json!({ "type": "ragdoll" }), 0.0));
    after(30, scenes::world(&json!({ "solver": { "sleep": false }, "colliders": floor, "bodies": ragdolls })))
}

fn contact() {
    let rope = json!({ "type": "rope", "self_collision": false, "pins": ["start"] });
    let sheet = json!({ "type": "cloth", "self_collision": false, "resolution": 64, "pins": ["back"] });
    for (name, count, mut body) in [("1,000 ropes", 1000, rope), ("4 sheets", 4, sheet)] {
        let able = after(20, apart(count, &body, false));
        body["mask"] = json!([]);
        let what = format!("{name} that touch nothing, able to collide and not");
        report(&what, race([able, after(20, apart(count, &body, false))], 10), "ms");
    }
    let piles = race([1000, 100].map(|count| after(60, Scene::pile(count).world(json!({})))), 3);
    report("`pile-1000` and `pile-100`, per body", [piles[0], 10.0 * piles[1]], "µs");
    report("100 boxes on ground of 100,352 and of 1,058 triangles", race([224, 23].map(on_ground), 10), "ms");
    report("100 ragdolls among 5,000 colliders and among 100", race([5000, 100].map(in_a_level), 10), "ms");
}

/// What a stated material costs, beside rigid links.
fn materials() {
    let alone = |mut body: Value, key: &str, value: Option<f64>| {
        value.into_iter().for_each(|value| body[key] = json!(value));
        body["self_collision"] = json!(false);
        let rig = json!({ "solver": { "sleep": false }, "colliders": [{ "type": "plane" }], "bodies": [body] });
        scenes::world(&rig)
    };
    let block = json!({ "type": "box", "size": 0.3, "resolution": 6, "position": [0, 0.5, 0] });
    let sheet = json!({ "type": "cloth", "position": [0, 2, 0], "pins": ["back"] });
    for (name, body, key, values) in
        [("box", block, "youngs_modulus", [1e6, 3e9, 2e11]), ("sheet", sheet, "stretch", [1e3, 1e5, 2e8])]
    {
        for value in values {
            let worlds = [Some(value), None].map(|value| alone(body.clone(), key, value));
            report(&format!("A {name} with a `{key}` of {value:e}, and with rigid links"), race(worlds, 40), "ms");
        }
    }
    let cloth = json!({ "type": "cloth", "resolution": 256, "size": 2, "position": [0, 3, 0], "pins": ["back"] });
    let worlds = [alone(cloth, "stretch", None), Scene::curtain(256).world(json!({}))];
    report("A 256² `cloth` and `curtain-256`", race(worlds.map(|world| after(20, world)), 3), "ms");
}

fn liquids() {
    let dams = [10.0, 1.0].map(|breadth| {
        let mut world = scenes::dam::world(breadth);
        let mut solver = world.solver();
        solver.substeps = Some(8);
        world.set_solver(solver).unwrap();
        after(12, world)
    });
    report("A dam break of 300,000 and of 30,000 particles, in the same substeps", race(dams, 1), "ms");
}

/// A fountain of 100,000 particles that fall on the ground, after this many frames.
fn fountain(frames: u32) -> World {
    let emitter = json!({ "rate": 50_000, "lifetime": 2, "speed": [4, 6], "spread": 20, "restitution": 0.3 });
    let rig = json!({ "air": { "wind": [1, 0, 0] }, "colliders": [{ "type": "plane" }], "emitters": [emitter] });
    after(frames, scenes::world(&rig))
}

/// The most memory that this process has held, in GB, where the system says.
fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024e-9)
}

fn main() {
    // These are first, and the smallest first, since the peak is the whole process's.
    let [early, late] = [180, 3600].map(|frames| (fountain(frames), peak_memory()).1);
    if let Some((early, late)) = early.zip(late) {
        println!("100,000 particles take {:.1} MB in 3 s, and {:.1} MB in 60 s.", 1e3 * early, 1e3 * late);
    }
    after(
        1,
        scenes::world(
            &json!({ "bodies": [{ "type": "cloth", "self_collision": false, "resolution": 1024, "size": 4, "pins": ["back"] }] }),
        ),
    );
    if let Some(peak) = peak_memory() {
        println!("A 1024×1024 cloth loads and steps in {peak:.2} GB.\n");
    }
    println!("| Comparison | First | Second | Ratio |\n|---|---|---|---|");

    let curtain = after(20, Scene::curtain(64).world(json!({ "substeps": 16 })));
    for lanes in [4, 8, 16] {
        let mut worlds = [curtain.clone(), curtain.clone()];
        worlds[0].limit_vector_width(1);
        if worlds[1].limit_vector_width(lanes) == lanes {
            report(&format!("`curtain-64`, scalar and {lanes} lanes"), race(worlds, 5), "ms");
        }
    }

    let resting = |sleep| {
        let boxes = field(1000, &json!({ "type": "box" }), 0.5);
        after(
            120,
            scenes::world(
                &json!({ "solver": { "sleep": sleep }, "colliders": [{ "type": "plane" }], "bodies": boxes }),
            ),
        )
    };
    report("1,000 resting boxes, awake and asleep", race([resting(false), resting(true)], 5), "ms");
    let hanging = json!({ "type": "rope", "self_collision": false, "pins": ["start"], "rotation": [0, 0, -90] });
    report(
        "1,000 hanging ropes, awake and asleep",
        race([false, true].map(|sleep| after(120, apart(1000, &hanging, sleep))), 5),
        "ms",
    );

    for scenes in [[Scene::curtain(202), Scene::curtain(64)], [Scene::lattice(34), Scene::lattice(16)]] {
        let times = race(scenes.each_ref().map(|scene| after(10, scene.world(json!({ "substeps": 24 })))), 2);
        let per_link = [0, 1].map(|index| 1e6 * times[index] / (24 * scenes[index].links.len()) as f64);
        report(&format!("`{}` and `{}`, per link and substep", scenes[0].name, scenes[1].name), per_link, "ns");
    }
    let curtain = after(20, Scene::curtain(256).world(json!({})));
    report("100,000 particles and `curtain-256`", race([fountain(180), curtain], 3), "ms");
    liquids();
    materials();
    contact();
}
