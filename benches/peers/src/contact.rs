//! Scenes in which bodies touch: time and penetration beside Rapier, the one peer that has both
//! self-collision and soft body against soft body.

use std::io;

use sinew::nalgebra::Vector3;

use crate::engines::{DEFAULT_TOLERANCE_EFFORT, Setup};
use crate::figure;
use crate::scenes::{NODE_RADIUS, Scene};
use crate::trial::rms_strain;

/// Penetration is measured in every this many frames.
const SAMPLING: usize = 5;

/// Rapier's default. Where links are rigid, each engine takes what it needs for the strain.
const FEWEST_SUBSTEPS: u32 = 4;
const STRAIN: f64 = 0.01;

#[derive(Default)]
struct Figures {
    mean_ms: f64,
    worst_ms: f64,
    strain: f64,
    /// Whether the springs were softer than stated.
    softened: bool,
    /// Means over the samples: edges that pass through a face, and the worst overlap of a node
    /// with a face, in m.
    crossings: f64,
    overlap: f64,
}

pub fn compare(scenes: &[Scene]) -> io::Result<()> {
    println!("\n| Scene | Engine | Time | Crossings | Overlap | Ratio |\n|---|---|---|---|---|---|");
    let rapier = Setup::PEERS.iter().find(|setup| setup.engine() == "Rapier");
    for scene in scenes {
        let mut rival_ms = None;
        for &setup in rapier.into_iter().chain(&[Setup::SinewFixed, Setup::SinewTolerance]) {
            let mut effort =
                if matches!(setup, Setup::SinewTolerance) { DEFAULT_TOLERANCE_EFFORT } else { FEWEST_SUBSTEPS };
            let mut figures = run(scene, setup, effort)?;
            while figures.softened || scene.spring.is_none() && figures.strain > STRAIN {
                let growth = if figures.softened { 1.1 } else { (figures.strain / STRAIN).clamp(1.1, 2.0) };
                effort = (f64::from(effort) * growth).ceil() as u32;
                figures = run(scene, setup, effort)?;
            }
            let Figures { mean_ms, worst_ms, crossings, overlap, .. } = figures;
            println!(
                "| `{}` | {} ({}) | {} / {} | {crossings:.1} | {:.1} mm | {:.1}× |",
                scene.name,
                setup.engine(),
                setup.describe(effort),
                figure(mean_ms),
                figure(worst_ms),
                1e3 * overlap,
                *rival_ms.get_or_insert(mean_ms) / mean_ms
            );
        }
    }
    Ok(())
}

fn run(scene: &Scene, setup: Setup, effort: u32) -> io::Result<Figures> {
    let (mut simulation, mut positions) = (setup.start(scene, effort)?, scene.positions.clone());
    let (mut figures, frames) = (Figures::default(), scene.frames as f64);
    for frame in 1..=scene.frames {
        let ms = 1e3 * simulation.step(&mut positions)?;
        (figures.mean_ms, figures.worst_ms) = (figures.mean_ms + ms / frames, figures.worst_ms.max(ms));
        figures.strain += rms_strain(scene, &positions) / frames;
        if frame % SAMPLING == 0 {
            let (crossings, overlap) = penetration(scene, &positions);
            figures.crossings += crossings as f64 * SAMPLING as f64 / frames;
            figures.overlap += overlap * SAMPLING as f64 / frames;
        }
    }
    figures.softened = simulation.softened();
    let Figures { mean_ms, strain, crossings, .. } = figures;
    eprintln!(
        "{}: {}, {}: {mean_ms:.1} ms, {:.3}%, {crossings:.1} crossings",
        scene.name,
        setup.engine(),
        setup.describe(effort),
        100.0 * strain
    );
    Ok(figures)
}

/// Between faces that share no node: the edges that pass through one, and how far within its
/// thickness of one the deepest node is, in m.
fn penetration(scene: &Scene, positions: &[[f64; 3]]) -> (usize, f64) {
    let placed =
        scene.bodies().flat_map(|nodes| scene.faces.iter().map(move |face| face.map(|node| nodes.start + node)));
    let boxed = placed.map(|face| {
        let corners @ [a, b, c] = face.map(|node| Vector3::from(positions[node]));
        (face, corners, a.inf(&b).inf(&c).add_scalar(-NODE_RADIUS), a.sup(&b).sup(&c).add_scalar(NODE_RADIUS))
    });
    let mut faces: Vec<_> = boxed.collect();
    faces.sort_by(|a, b| a.2.x.total_cmp(&b.2.x));
    let (mut crossings, mut overlap) = (0, 0.0_f64);
    for (index, (face, corners, low, high)) in faces.iter().enumerate() {
        for (other, others, other_low, other_high) in faces[index + 1..].iter().take_while(|other| other.2.x <= high.x)
        {
            if low <= other_high && other_low <= high && face.iter().all(|node| !other.contains(node)) {
                for (points, triangle) in [(corners, others), (others, corners)] {
                    let heights = points.map(|point| height_over(point, triangle));
                    overlap = heights
                        .iter()
                        .filter(|height| height.1)
                        .fold(overlap, |most, height| most.max(2.0 * NODE_RADIUS - height.0.abs()));
                    let crosses = |&(from, to): &(usize, usize)| {
                        let share = heights[from].0 / (heights[from].0 - heights[to].0);
                        (0.0..1.0).contains(&share) && height_over(points[from].lerp(&points[to], share), triangle).1
                    };
                    crossings += [(0, 1), (1, 2), (2, 0)].iter().filter(|edge| crosses(edge)).count();
                }
            }
        }
    }
    (crossings, overlap)
}

/// A point's height over a triangle's plane, and whether it is over the triangle itself.
fn height_over(point: Vector3<f64>, &[a, b, c]: &[Vector3<f64>; 3]) -> (f64, bool) {
    let normal = (b - a).cross(&(c - a)).normalize();
    let within =
        [(a, b), (b, c), (c, a)].iter().all(|(from, to)| (to - from).cross(&(point - from)).dot(&normal) > 0.0);
    ((point - a).dot(&normal), within)
}
