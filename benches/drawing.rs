//! What it costs to make a frame ready to draw, beside stepping it. It needs a graphics adapter.

use std::time::Instant;

use sinew::viewer::Renderer;
use sinew::{Rig, World};

fn main() -> sinew::Result<()> {
    let rig =
        r#"{"bodies": [{"type": "cloth", "self_collision": false, "resolution": 256, "size": 2, "pins": ["back"]}]}"#;
    let (mut world, mut renderer, mut best) = (World::new(&Rig::from_json(rig)?)?, Renderer::new()?, [f64::MAX; 2]);
    // The first frames, in which the sheet is hardly loaded, take few substeps.
    for frame in 0..90 {
        let start = Instant::now();
        world.step()?;
        let stepped = start.elapsed();
        renderer.prepare(&world)?;
        let times = [start.elapsed() - stepped, stepped].map(|time| 1e3 * time.as_secs_f64());
        best = if frame < 30 { best } else { [best[0].min(times[0]), best[1].min(times[1])] };
    }
    println!(
        "| A 256×256 cloth, made ready to draw and stepped | {:.3} ms | {:.3} ms | {:.2} |",
        best[0],
        best[1],
        best[0] / best[1]
    );
    Ok(())
}
