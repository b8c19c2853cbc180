//! Each engine, behind one way of running a scene at some effort.

use std::fmt::Write as _;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::time::Instant;

use serde_json::json;
use sinew::World;
use sinew::nalgebra::Point3;

use crate::scenes::{NODE_RADIUS, SPHERE, Scene};

/// The effort that gives Sinew its default tolerance.
pub const DEFAULT_TOLERANCE_EFFORT: u32 = 10;

/// A scene under way.
pub trait Simulation {
    /// Takes a frame and fills in the positions. Returns the seconds that the step alone took.
    fn step(&mut self, positions: &mut [[f64; 3]]) -> io::Result<f64>;

    /// Whether it has said that its springs act softer than stated.
    fn softened(&self) -> bool {
        false
    }
}

/// An engine with all its settings chosen but one, the effort.
#[derive(Clone, Copy)]
pub enum Setup {
    /// The effort is the substeps.
    SinewFixed,
    /// The tolerance is 1 / effort².
    SinewTolerance,
    Jolt {
        softness: f64,
    },
    Bullet {
        iterations: u32,
    },
    #[cfg(feature = "rapier")]
    Rapier {
        finite_elements: bool,
    },
}

impl Setup {
    /// The peers, with the one that is usually fastest first.
    pub const PEERS: &[Self] = &[
        Self::Jolt { softness: 0.25 },
        Self::Jolt { softness: 0.0 },
        Self::Bullet { iterations: 3 },
        Self::Bullet { iterations: 4 },
        Self::Bullet { iterations: 8 },
        #[cfg(feature = "rapier")]
        Self::Rapier { finite_elements: false },
        #[cfg(feature = "rapier")]
        Self::Rapier { finite_elements: true },
    ];

    pub fn engine(self) -> &'static str {
        match self {
            Self::SinewFixed => "Sinew",
            Self::SinewTolerance => "Sinew by tolerance",
            Self::Jolt { .. } => "Jolt",
            Self::Bullet { .. } => "Bullet",
            #[cfg(feature = "rapier")]
            Self::Rapier { .. } => "Rapier",
        }
    }

    pub fn describe(self, effort: u32) -> String {
        match self {
            Self::SinewFixed => format!("{effort} substeps"),
            Self::SinewTolerance => format!("tolerance {:.2}%", 100.0 * tolerance(effort)),
            Self::Jolt { softness } => format!("{effort} substeps, softness {softness}"),
            Self::Bullet { iterations } => format!("{effort} substeps × {iterations}"),
            #[cfg(feature = "rapier")]
            Self::Rapier { finite_elements } => {
                format!("{effort} substeps{}", if finite_elements { ", FEM" } else { "" })
            }
        }
    }

    pub fn start(self, scene: &Scene, effort: u32) -> io::Result<Box<dyn Simulation>> {
        Ok(match self {
            Self::SinewFixed => Box::new(scene.world(json!({ "substeps": effort }))),
            Self::SinewTolerance => Box::new(scene.world(json!({ "tolerance": tolerance(effort) }))),
            Self::Jolt { softness } => Box::new(Driver::start("jolt", scene, effort, softness)?),
            Self::Bullet { iterations } => Box::new(Driver::start("bullet", scene, effort, iterations.into())?),
            #[cfg(feature = "rapier")]
            Self::Rapier { finite_elements } => Box::new(crate::rapier::Rapier::new(scene, effort, finite_elements)),
        })
    }
}

fn tolerance(effort: u32) -> f64 {
    f64::from(effort).powi(-2)
}

impl Simulation for World {
    fn softened(&self) -> bool {
        self.warnings().iter().any(|warning| warning.contains("too stiff"))
    }

    fn step(&mut self, positions: &mut [[f64; 3]]) -> io::Result<f64> {
        let start = Instant::now();
        World::step(self).map_err(io::Error::other)?;
        let seconds = start.elapsed().as_secs_f64();
        positions.iter_mut().zip(self.nodes()).for_each(|(position, node)| *position = node.position().into());
        Ok(seconds)
    }
}

pub fn drivers() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/drivers")
}

pub fn build_drivers() -> io::Result<()> {
    let status = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/build-drivers"))
        .arg(drivers())
        .stdout(io::stderr())
        .status()?;
    status.success().then_some(()).ok_or_else(|| io::Error::other("cannot build the other engines' drivers"))
}

/// How long a step took, in s, and where it left one body's nodes.
pub struct Frame {
    pub seconds: f64,
    pub nodes: Vec<Point3<f64>>,
}

impl Frame {
    pub fn of_step(world: &mut World, body: usize) -> io::Result<Self> {
        let start = Instant::now();
        world.step().map_err(io::Error::other)?;
        let seconds = start.elapsed().as_secs_f64();
        let nodes = world.bodies().nth(body).expect("it has that body").nodes();
        Ok(Self { seconds, nodes: nodes.map(|node| node.position()).collect() })
    }
}

/// Runs a driver to its end, on the scene that `describe` writes.
pub fn run_driver(
    name: &str,
    arguments: &[f64],
    node_count: usize,
    frames: usize,
    describe: impl FnOnce(&mut io::BufWriter<ChildStdin>) -> io::Result<()>,
) -> io::Result<Vec<Frame>> {
    let mut command = Command::new(drivers().join(name));
    command.args(arguments.iter().map(f64::to_string)).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut driver = command.spawn()?;
    describe(&mut io::BufWriter::new(driver.stdin.take().expect("it is piped")))?;

    let output = driver.wait_with_output()?.stdout;
    let numbers = Vec::from_iter(output.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)));
    if numbers.len() != frames * (1 + 3 * node_count) {
        return Err(io::Error::other(format!("the driver {name} stopped early")));
    }
    let frame = |own: &[f64]| Frame {
        seconds: own[0],
        nodes: own[1..].as_chunks::<3>().0.iter().map(|&own| own.into()).collect(),
    };
    Ok(numbers.chunks(1 + 3 * node_count).map(frame).collect())
}

/// A C++ engine in a process of its own. See `drivers/driver.hpp`.
struct Driver(Child);

impl Driver {
    fn start(name: &str, scene: &Scene, effort: u32, option: f64) -> io::Result<Self> {
        let Scene { positions, masses, pins, links, faces, frames, bends, bending, cells, .. } = scene;
        let (sphere, ground) = (if scene.sphere { SPHERE } else { 0.0 }, u8::from(scene.ground));
        let mut text = format!(
            "{} {} {} {} {} {pins} {frames} {NODE_RADIUS} {sphere} {ground} {bending}",
            positions.len(),
            links.len(),
            faces.len(),
            bends.len(),
            cells.len()
        );
        let nodes = positions.iter().zip(masses).flat_map(|(&[x, y, z], &mass)| [x, y, z, mass]);
        let bends: Vec<_> = bends.iter().map(|bend| [bend[0], bend[1], bend[2], bend[bend.len() - 1]]).collect();
        let lists = [links.as_flattened(), faces.as_flattened(), bends.as_flattened(), cells.as_flattened()];
        let indices = lists.into_iter().flatten().map(|&index| index as f64);
        nodes.chain(indices).try_for_each(|number| write!(text, " {number}")).map_err(io::Error::other)?;

        let mut command = Command::new(drivers().join(name));
        let mut driver = Self(
            command
                .args([effort.to_string(), option.to_string()])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?,
        );
        driver.0.stdin.take().expect("it is piped").write_all(text.as_bytes())?;
        Ok(driver)
    }
}

impl Simulation for Driver {
    fn step(&mut self, positions: &mut [[f64; 3]]) -> io::Result<f64> {
        let mut bytes = vec![0; 8 + size_of_val(positions)];
        self.0.stdout.as_mut().expect("it is piped").read_exact(&mut bytes)?;
        let mut seconds = 0.0;
        for (number, &bytes) in [&mut seconds].into_iter().chain(positions.as_flattened_mut()).zip(bytes.as_chunks().0)
        {
            *number = f64::from_ne_bytes(bytes);
        }
        Ok(seconds)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // It may have finished already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
