//! A shirt and hair on a running character, with Jolt's skinned cloth beside the shirt. It needs the corpus.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};
use sinew::nalgebra::Point3;
use sinew::{Body, Rig, World};

use crate::engines::{self, Frame};
use crate::{figure, winding};

pub const NAME: &str = "clothing";

/// The first are not judged, so that Jolt's shirt has as long to settle as Sinew's preroll gives that.
const SETTLING_FRAMES: usize = 60;
const FRAMES: usize = SETTLING_FRAMES + 240;

/// The share that is inside the skin is found in one frame of this many.
const FRAMES_APART: usize = 7;

/// Jolt's shirt is pinned within this many m of its top, and may stray from there down by this share of the way.
const COLLAR: f64 = 0.08;
const LOOSENESS: f64 = 0.25;

type Triangles = Vec<[Point3<f64>; 3]>;

fn runner(corpus: &Path, worn: &Value, preroll: f64) -> io::Result<World> {
    let hero = json!({ "name": "hero", "type": "ragdoll", "file": corpus.join("skinned/mannequiny.glb"),
        "muscles": { "kinematic": true, "clip": "run" } });
    let rig = json!({ "preroll": preroll, "air": {}, "colliders": [{ "type": "plane" }], "bodies": [hero, worn] });
    let mut world = Rig::from_json(&rig.to_string()).and_then(|rig| World::new(&rig)).map_err(io::Error::other)?;
    world.set_threads(1).map_err(io::Error::other)?;
    Ok(world)
}

fn garment(world: &World) -> Body<'_> {
    world.bodies().nth(1).expect("it is dressed")
}

/// Also returns the wearer's skin in each frame.
fn sinew(mut world: World) -> io::Result<(Vec<Frame>, Vec<Triangles>)> {
    let frame = |_| {
        let frame = Frame::of_step(&mut world, 1)?;
        Ok((frame, winding::triangles(world.bodies().next().expect("it has a wearer"))))
    };
    (0..FRAMES).map(frame).collect()
}

/// `places` are those of the nodes on the wearer.
fn jolt(rest: Body, places: &[Frame], substeps: u32) -> io::Result<Vec<Frame>> {
    let count = rest.nodes().len();
    engines::run_driver("jolt_clothing", &[substeps.into()], count, FRAMES, |input| {
        writeln!(input, "{count} 0 {} 0 0 0 {FRAMES} 0 0 0 0", rest.faces().len())?;
        for position in rest.nodes().map(|node| node.position()) {
            writeln!(input, "{} {} {} {}", position.x, position.y, position.z, rest.mass() / count as f64)?;
        }
        rest.faces().iter().try_for_each(|[a, b, c]| writeln!(input, "{a} {b} {c}"))?;
        let collar = rest.nodes().map(|node| node.position().y).fold(f64::MIN, f64::max) - COLLAR;
        rest.nodes().try_for_each(|node| writeln!(input, "{}", LOOSENESS * (collar - node.position().y).max(0.0)))?;
        let mut all = places.iter().flat_map(|frame| &frame.nodes);
        all.try_for_each(|own| writeln!(input, "{} {} {}", own.x, own.y, own.z))
    })
}

fn mean_and_worst(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let values = Vec::from_iter(values);
    [values.iter().sum::<f64>() / values.len() as f64, values.into_iter().fold(0.0, f64::max)]
}

fn report(scene: &str, engine: &str, rest: Body, frames: &[Frame], skins: &[Triangles]) {
    let (frames, skins) = (&frames[SETTLING_FRAMES..], &skins[SETTLING_FRAMES..]);
    let inside = |(frame, skin): (&Frame, &Triangles)| {
        100.0 * frame.nodes.iter().filter(|&&node| winding::is_inside(node, skin)).count() as f64
            / frame.nodes.len() as f64
    };
    let stretch = |frame: &Frame| {
        let squares = rest.links().map(|link| {
            let [a, b] = link.ends.map(|end| frame.nodes[end.id().index()]);
            ((b - a).norm() / link.rest_length - 1.0).max(0.0).powi(2)
        });
        100.0 * mean_and_worst(squares)[0].sqrt()
    };
    let [mean, worst] = mean_and_worst(frames.iter().map(|frame| 1e3 * frame.seconds)).map(figure);
    let [inside, most_inside] = mean_and_worst(frames.iter().zip(skins).step_by(FRAMES_APART).map(inside));
    let [stretch, _] = mean_and_worst(frames.iter().map(stretch));
    println!("| `{scene}` | {engine} | {mean} / {worst} | {inside:.2}% / {most_inside:.2}% | {stretch:.1}% |");
}

pub fn compare(corpus: &Path) -> io::Result<()> {
    engines::build_drivers()?;
    println!("\n| Scene | Engine | Time | Inside the skin | Stretch |\n|---|---|---|---|---|");
    for scene in ["shirt", "shirt_coarse"] {
        let mut shirt = json!({ "type": "mesh", "file": corpus.join(format!("garment/{scene}.obj")), "material": "cotton",
            "node_radius": 0.003, "worn": { "by": "hero" } });
        let rest = runner(corpus, &shirt, 0.0)?;
        for (engine, self_collision) in [("Sinew", true), ("Sinew, without self-collision", false)] {
            shirt["self_collision"] = json!(self_collision);
            let (frames, skins) = sinew(runner(corpus, &shirt, 1.0)?)?;
            report(scene, engine, garment(&rest), &frames, &skins);
        }
        shirt["pins"] = json!([{ "min": [-9, -9, -9], "max": [9, 9, 9] }]);
        let (places, skins) = sinew(runner(corpus, &shirt, 1.0)?)?;
        for substeps in [10, 80] {
            let frames = jolt(garment(&rest), &places, substeps)?;
            report(scene, &format!("Jolt ({substeps} substeps)"), garment(&rest), &frames, &skins);
        }
    }
    let hair = json!({ "type": "hair", "count": 200, "length": 0.35, "resolution": 14, "radius": 0.125,
        "position": [0, 1.68, 0.02], "rotation": [-35, 0, 0], "worn": { "by": "hero" } });
    let (frames, skins) = sinew(runner(corpus, &hair, 1.0)?)?;
    report("hair", "Sinew", garment(&runner(corpus, &hair, 0.0)?), &frames, &skins);
    Ok(())
}
