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
    let rope = || BodyDef::rope().position([0.0, 5.0, 0.0]);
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
    Ok(())
}
