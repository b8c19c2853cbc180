//! A dam break of 30,000 particles, beside salva and SPlisHSPlasH at no more compression.

use std::collections::HashMap;
use std::f64::consts::PI;
use std::io;

use serde_json::json;
use sinew::World;
use sinew::nalgebra::Point3;

use crate::engines::{self, Frame};
use crate::figure;
use crate::scenes::dam::{self, BLOCK, SPACING, TANK};

pub const NAME: &str = "liquids";

const FRAMES: usize = 60;

/// Compression is measured in one frame of this many.
const EVERY: usize = 6;

/// The smoothing length of each engine's kernel, in m. The peers' is a particle's diameter, and salva's fills 0.8 of its cube.
const SINEW_SMOOTHING: f64 = SPACING * 0.95;
const SPLISHSPLASH_SMOOTHING: f64 = SPACING;
#[cfg(feature = "salva")]
const SALVA_SMOOTHING: f64 = SPACING * 1.077_217;

/// The substeps that are tried, each with the solver's own bound on mean compression, as a share.
const SETTINGS: [(u32, f64); 4] = [(4, 1e-3), (6, 1e-3), (6, 3e-3), (9, 3e-3)];

/// The RMS of how far particles are over their density, by a cubic spline of this smoothing length in m. Walls count for nothing.
fn compression(particles: &[Point3<f64>], smoothing: f64) -> f64 {
    let cell = |point: &Point3<f64>| (point / (2.0 * smoothing)).map(|part| part.floor() as i32);
    let mut cells = HashMap::<Point3<i32>, Vec<Point3<f64>>>::new();
    particles.iter().for_each(|particle| cells.entry(cell(particle)).or_default().push(*particle));
    let spline = |q: f64| ((2.0 - q).max(0.0).powi(3) - 4.0 * (1.0 - q).max(0.0).powi(3)) / (4.0 * PI);
    let square = |own: &Point3<f64>| {
        let around = (0..27).map(|near| cell(own) + Point3::new(near % 3 - 1, near / 3 % 3 - 1, near / 9 - 1).coords);
        let others = around.filter_map(|near| cells.get(&near)).flatten();
        let sum: f64 = others.map(|other| spline((other - own).norm() / smoothing)).sum();
        (sum * (SPACING / smoothing).powi(3) - 1.0).max(0.0).powi(2)
    };
    (particles.iter().map(square).sum::<f64>() / particles.len() as f64).sqrt()
}

fn report(engine: &str, frames: &[Frame], smoothing: f64) {
    let time = 1e3 * frames.iter().map(|frame| frame.seconds).sum::<f64>() / frames.len() as f64;
    let measured = frames.iter().skip(EVERY - 1).step_by(EVERY).map(|frame| compression(&frame.nodes, smoothing));
    let mean = measured.sum::<f64>() / (frames.len() / EVERY) as f64;
    println!("| {engine} | {} | {:.2}% |", figure(time), 100.0 * mean);
}

fn splishsplash(start: &[Point3<f64>], substeps: u32, error: f64, divergence: bool) -> io::Result<Vec<Frame>> {
    let arguments = [substeps.into(), 100.0 * error, divergence.into()];
    engines::run_driver("splishsplash", &arguments, start.len(), FRAMES, |input| {
        let scene = json!({ "frames": FRAMES, "radius": 0.5 * SPACING, "tank": TANK, "block": BLOCK });
        Ok(serde_json::to_writer(input, &scene)?)
    })
}

#[cfg(feature = "salva")]
fn salva(start: &[Point3<f64>], substeps: u32, error: f64) -> Vec<Frame> {
    use salva3d::LiquidWorld;
    use salva3d::math::Vector;
    use salva3d::object::interaction_groups::InteractionGroups;
    use salva3d::object::{Boundary, Fluid};
    use salva3d::solver::DFSPHSolver;

    let (radius, groups) = (0.5 * SALVA_SMOOTHING as f32, InteractionGroups::default());
    let mut solver: DFSPHSolver = DFSPHSolver::new();
    solver.max_density_error = error as f32;
    let mut world = LiquidWorld::new(solver, radius, 2.0, 1.0);
    // Its nalgebra is of another version.
    let particles = start.iter().map(|own| Vector::new(own.x, own.y, own.z).cast()).collect();
    let fluid = world.add_fluid(Fluid::new(particles, radius, 1000.0, groups));
    // One layer of particles, just outside the tank.
    let [long, high, deep] = TANK.map(|side| (side / SPACING).round() as i32);
    let sites = (-1..=long).flat_map(|x| (-1..=high).flat_map(move |y| (-1..=deep).map(move |z| Vector::new(x, y, z))));
    let shell = sites.filter(|site| site.min() < 0 || site.x == long || site.y == high || site.z == deep);
    let outward = |site: Vector<i32>| site.cast::<f32>().add_scalar(0.5) * SPACING as f32;
    world.add_boundary(Boundary::new(shell.map(outward).collect(), groups));
    let frame = |_| {
        let start = std::time::Instant::now();
        (0..substeps).for_each(|_| world.step(1.0 / (60.0 * substeps as f32), &(Vector::y() * -9.81)));
        let seconds = start.elapsed().as_secs_f64();
        let nodes = world.fluids()[fluid].positions.iter().map(|own| Point3::new(own.x, own.y, own.z).cast());
        Frame { seconds, nodes: nodes.collect() }
    };
    (0..FRAMES).map(frame).collect()
}

pub fn compare() -> io::Result<()> {
    engines::build_drivers()?;
    println!("\n| Dam break | Time | Compression |\n|---|---|---|");
    let mut world: World = dam::world(1.0);
    let start = Vec::from_iter(world.nodes().map(|node| node.position()));
    report(
        "Sinew",
        &(0..FRAMES).map(|_| Frame::of_step(&mut world, 0)).collect::<io::Result<Vec<_>>>()?,
        SINEW_SMOOTHING,
    );
    for (substeps, error) in SETTINGS {
        for (divergence, solvers) in [(true, "both solvers"), (false, "density alone")] {
            let name = format!("SPlisHSPlasH ({substeps} substeps, {}%, {solvers})", 100.0 * error);
            report(&name, &splishsplash(&start, substeps, error, divergence)?, SPLISHSPLASH_SMOOTHING);
        }
    }
    // It is several times slower than that, so one setting is enough.
    #[cfg(feature = "salva")]
    report("salva (6 substeps, 0.3%)", &salva(&start, 6, 3e-3), SALVA_SMOOTHING);
    Ok(())
}
