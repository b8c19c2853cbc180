//! `daf.truck` beside the game's own method, and fifty of them beside one. It needs `SINEW_CORPUS`.
//! Then a JBeam car beside real time: the one that `SINEW_CAR` names, or else that of the tests.
//!
//! The two sides of each ratio are timed turn about, and the best of each is kept.

mod explicit;

use std::time::Instant;

use explicit::Explicit;
use serde_json::json;
use sinew::{Rig, World};

const ROUNDS: usize = 15;

/// In ms.
const FRAME: f64 = 1e3 / 60.0;

/// Trucks side by side on the ground, which are kept awake.
fn fleet(count: usize, file: &str, throttle: f64) -> World {
    let truck = |index: usize| json!({ "type": "vehicle", "file": file, "position": [0, 0, 6 * index] });
    let rig = json!({ "solver": { "sleep": false }, "colliders": [{ "type": "plane" }], "controls": { "throttle": throttle },
        "bodies": (0..count).map(truck).collect::<Vec<_>>() });
    World::new(&Rig::from_json(&rig.to_string()).unwrap()).unwrap()
}

/// The time of one of `frames` from this start, in ms, and how they end.
fn time<T: Clone>(start: &T, frames: u32, step: impl Fn(&mut T)) -> (f64, T) {
    let (mut state, began) = (start.clone(), Instant::now());
    (0..frames).for_each(|_| step(&mut state));
    (1e3 * began.elapsed().as_secs_f64() / f64::from(frames), state)
}

fn report(what: &str, round: impl Fn() -> [f64; 2]) {
    let [first, second] = (0..ROUNDS).map(|_| round()).fold([f64::MAX; 2], |a, b| [a[0].min(b[0]), a[1].min(b[1])]);
    println!("| {what} | {first:.3} ms | {second:.3} ms | {:.2} |", first / second);
}

fn main() {
    let Ok(corpus) = std::env::var("SINEW_CORPUS") else {
        return println!("Set SINEW_CORPUS to a folder that has truck/daf.truck.");
    };
    let (file, step) = (corpus + "/truck/daf.truck", |world: &mut World| world.step().unwrap());
    let (one, driven, fifty) = (fleet(1, &file, 0.0), fleet(1, &file, 1.0), fleet(50, &file, 0.0));
    let (plain, advance) = (Explicit::new(&one), |plain: &mut Explicit| plain.advance(1.0 / 60.0));

    // A loop that had blown up or stood still would be no rival.
    let settled = time(&one, 300, step).1;
    let mass: f64 = settled.nodes().map(|node| node.mass()).sum();
    let height = settled.nodes().map(|node| node.position().y * node.mass() / mass).sum::<f64>();
    let sags = [height, time(&plain, 300, advance).1.height()].map(|height| 1e3 * (plain.height() - height));
    println!("In 5 s the truck sinks {:.1} mm in Sinew, and {:.1} mm in the plain loop.\n", sags[0], sags[1]);

    println!("| Comparison | First | Second | Ratio |\n|---|---|---|---|");
    report("The plain 2 kHz loop, and Sinew", || [time(&plain, 120, advance).0, time(&one, 120, step).0]);
    report("The same loop, and Sinew at full throttle", || [time(&plain, 120, advance).0, time(&driven, 120, step).0]);
    report("Each of 50 trucks, and one alone", || [time(&fifty, 30, step).0 / 50.0, time(&one, 30, step).0]);

    let own = || concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/vehicles/runabout").to_owned();
    let car = fleet(1, &std::env::var("SINEW_CAR").unwrap_or_else(|_| own()), 1.0);
    report("Real time, and a JBeam car at full throttle", || [FRAME, time(&car, 120, step).0]);
}
