//! What a game's calls cost, beside a step of the same world. Run with `cargo bench --bench embedding`.

use std::hint::black_box;
use std::time::Instant;

use sinew::{BodyDef, Rig, World};

/// The best of several times, in ms. Each try gets a clone of the world.
fn time(world: &World, mut act: impl FnMut(&mut World)) -> f64 {
    let once = |_| {
        let mut world = world.clone();
        let start = Instant::now();
        act(&mut world);
        1e3 * start.elapsed().as_secs_f64()
    };
    (0..30).map(once).fold(f64::INFINITY, f64::min)
}

fn main() -> sinew::Result<()> {
    let mut world = World::new(&Rig::model("showcase")?)?;
    (0..45).try_for_each(|_| world.step())?;
    let (saved, step) = (world.snapshot(), time(&world, |world| world.step().unwrap()));
    let rope = || BodyDef::rope().self_collision(false).position([0.0, 5.0, 0.0]);
    println!("A step of the showcase takes {step:.3} ms.\n\n| Call | Time | In steps |\n|---|---|---|");
    for (call, time) in [
        ("`clone`", time(&world, |world| drop(black_box(world.clone())))),
        ("`snapshot`", time(&world, |world| drop(black_box(world.snapshot())))),
        ("`restore`", time(&world, |world| world.restore(&saved).unwrap())),
        ("`from_snapshot`", time(&world, |_| drop(black_box(World::from_snapshot(&saved))))),
        ("`add_body`, of a rope", time(&world, |world| _ = world.add_body(rope()).unwrap())),
        (
            "`set_pinned`, on the sheet",
            time(&world, |world| world.set_pinned(world.find("sheet.0").unwrap(), true).unwrap()),
        ),
        ("`advance`, when no step is due", time(&world, |world| _ = world.advance(0.0).unwrap())),
    ] {
        println!("| {call} | {time:.3} ms | {:.2} |", time / step);
    }
    tearing()
}

/// The first frame in which a sheet tears, against the one before.
fn tearing() -> sinew::Result<()> {
    let sheet = r#"{ "type": "cloth", "self_collision": false, "resolution": 64, "size": 2, "mass": 20, "pins": ["back_left", "back_right"], "tear": 300 }"#;
    let mut world = World::new(&Rig::from_json(&format!(r#"{{ "bodies": [{sheet}] }}"#))?)?;
    let mut frames = Vec::new();
    while world.events().is_empty() {
        frames.push(world.clone());
        world.step()?;
    }
    let [whole, torn] = [2, 1].map(|back| time(&frames[frames.len() - back], |world| world.step().unwrap()));
    println!(
        "\nA frame in which a 64×64 `cloth` tears takes {torn:.1} ms, which is {:.1} times the one before.",
        torn / whole
    );
    Ok(())
}
