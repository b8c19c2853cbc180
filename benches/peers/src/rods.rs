//! A thousand hairs that twist, beside Jolt's Cosserat rods.

use std::io::{self, Write};

use serde_json::{Value, json};
use sinew::{Rig, World};

use crate::engines::{self, Frame};
use crate::figure;

pub const NAME: &str = "rods";

const FRAMES: usize = 180;

/// That are timed, and that are enough to judge a setting by.
const STRANDS: usize = 1000;
const FEW_STRANDS: usize = 10;

/// In m, N·m² and 1/s.
const LENGTH: f64 = 0.3;
const RIGIDITY: f64 = 5e-6;
const DRAG: f64 = 4.0;

/// The most RMS strain, and the most error in sag.
const STRAIN: f64 = 0.01;
const SAG_ERROR: f64 = 0.02;

const FINE_SUBSTEPS: u32 = 200;
const JOLT_SUBSTEPS: [u32; 14] = [5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160, 224, 320, 448];

/// Multiples of a link's true moment of inertia. More of it makes Jolt's rods converge sooner, and settle later.
const JOLT_INERTIAS: [f64; 6] = [1.0, 4.0, 16.0, 64.0, 256.0, 1024.0];

fn hair(count: usize, curl: &Value, substeps: Option<u32>) -> io::Result<World> {
    let body = json!({ "type": "hair", "count": count, "length": LENGTH, "curl": curl, "drag": DRAG,
        "bending": RIGIDITY, "twisting": RIGIDITY });
    let rig = json!({ "solver": { "sleep": false, "substeps": substeps }, "bodies": [body] });
    let mut world = Rig::from_json(&rig.to_string()).and_then(|rig| World::new(&rig)).map_err(io::Error::other)?;
    world.set_threads(1).map_err(io::Error::other)?;
    Ok(world)
}

fn sinew(mut world: World) -> io::Result<Vec<Frame>> {
    (0..FRAMES).map(|_| Frame::of_step(&mut world, 0)).collect()
}

fn jolt(rest: &World, substeps: u32, inertia: f64) -> io::Result<Vec<Frame>> {
    let (nodes, links) = (Vec::from_iter(rest.nodes()), Vec::from_iter(rest.links()));
    engines::run_driver("jolt_rods", &[substeps.into(), DRAG, inertia], nodes.len(), FRAMES, |input| {
        let bending = RIGIDITY / links[0].rest_length;
        writeln!(input, "{} {} 0 0 0 0 {FRAMES} 0 0 0 {bending}", nodes.len(), links.len())?;
        for node in &nodes {
            let (at, mass) = (node.position(), if node.is_pinned() { 0.0 } else { node.mass() });
            writeln!(input, "{} {} {} {mass}", at.x, at.y, at.z)?;
        }
        links.iter().try_for_each(|link| writeln!(input, "{} {}", link.ends[0].id().index(), link.ends[1].id().index()))
    })
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}

struct Accuracy {
    strain: f64,
    /// How far nodes end from where they do in [`FINE_SUBSTEPS`], on average and as a share of the length.
    sag_error: f64,
}

impl Accuracy {
    fn of(frames: &[Frame], rest: &World, right: &Frame) -> Self {
        let strain = |frame: &Frame| {
            let squares = rest.links().map(|link| {
                let [a, b] = link.ends.map(|end| frame.nodes[end.id().index()]);
                ((b - a).norm() / link.rest_length - 1.0).powi(2)
            });
            mean(squares).sqrt()
        };
        let distances = frames[FRAMES - 1].nodes.iter().zip(&right.nodes).map(|(own, right)| (own - right).norm());
        Self { strain: mean(frames.iter().map(strain)), sag_error: mean(distances) / LENGTH }
    }

    fn is_enough(&self) -> bool {
        self.strain <= STRAIN && self.sag_error <= SAG_ERROR
    }

    fn report(&self, scene: &str, engine: &str, timed: &[Frame]) {
        let time = figure(mean(timed.iter().map(|frame| 1e3 * frame.seconds)));
        println!("| {scene} | {engine} | {time} | {:.3}% | {:.1}% |", 100.0 * self.strain, 100.0 * self.sag_error);
    }
}

pub fn compare() -> io::Result<()> {
    engines::build_drivers()?;
    println!("\n| Strands | Engine | Time | Strain | Error in sag |\n|---|---|---|---|---|");
    for (scene, curl) in [("Straight", Value::Null), ("Curled", json!({ "radius": 0.02, "pitch": 0.1 }))] {
        let (few, all) = (hair(FEW_STRANDS, &curl, None)?, hair(STRANDS, &curl, None)?);
        let right = sinew(hair(FEW_STRANDS, &curl, Some(FINE_SUBSTEPS))?)?.remove(FRAMES - 1);
        Accuracy::of(&sinew(few.clone())?, &few, &right).report(scene, "Sinew", &sinew(all.clone())?);
        for substeps in 1..FINE_SUBSTEPS {
            let accuracy = Accuracy::of(&sinew(hair(FEW_STRANDS, &curl, Some(substeps))?)?, &few, &right);
            if accuracy.is_enough() {
                let engine = format!("Sinew ({substeps} substeps)");
                accuracy.report(scene, &engine, &sinew(hair(STRANDS, &curl, Some(substeps))?)?);
                break;
            }
        }

        let settings = JOLT_SUBSTEPS.into_iter().flat_map(|substeps| JOLT_INERTIAS.map(|inertia| (substeps, inertia)));
        for (substeps, inertia) in settings {
            let accuracy = Accuracy::of(&jolt(&few, substeps, inertia)?, &few, &right);
            if accuracy.is_enough() {
                let engine = format!("Jolt ({substeps} substeps, {inertia}× inertia)");
                accuracy.report(scene, &engine, &jolt(&all, substeps, inertia)?);
                break;
            }
        }
    }
    Ok(())
}
