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
    (0..12).map(once).fold(f64::INFINITY, f64::min)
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

    println!("\n| Loading | Usual | Ten times the size | Ratio |\n|---|---|---|---|");
    type Make = fn(f64) -> Rig;
    let spelled = |rig: Rig| rig.spelled_out().unwrap().0;
    let scenes: [(&str, Make); 3] = [
        ("A cloth of 4,096 nodes", |times| {
            Rig::new().with_body(BodyDef::cloth().resolution([(64.0 * times.sqrt()) as u32; 2]))
        }),
        ("A lattice of 1,000 nodes", |times| {
            Rig::new().with_body(BodyDef::cuboid().resolution([10, 10, (10.0 * times) as u32]))
        }),
        ("500 ropes", |times| {
            (0..(500.0 * times) as u32)
                .fold(Rig::new(), |rig, z| rig.with_body(BodyDef::rope().position([0.0, 0.0, z.into()])))
        }),
    ];
    let empty = World::new(&Rig::new())?;
    for (name, make) in scenes {
        let [usual, large] = [1.0, 10.0].map(|times| {
            let json = spelled(make(times)).to_json();
            time(&empty, |world| *world = World::new(&Rig::from_json(&json).unwrap()).unwrap())
        });
        println!("| {name}, spelled out | {usual:.1} ms | {large:.1} ms | {:.1} |", large / usual);
    }
    Ok(())
}
