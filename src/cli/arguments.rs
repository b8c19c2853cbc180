//! The command line. The doc comments here are its help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

const EXAMPLES: &str = "\
FILE is a JSON rig, a mesh, a glTF character, a vehicle, or the name of a built-in model.

Examples:
  sinew                                       watch the showcase
  sinew view spot.obj                         drop a mesh as a soft body
  sinew run drape --seconds 3 --out nodes.csv
  sinew run rig.json --tolerance 0.001 --json
  sinew run semi.truck --control throttle=1 --control steer=-0.5@2
  sinew render ragdoll --seconds 1 --out fall.png

Exit status: 0 done, 1 bad input or a failed write, 2 bad usage, 3 the simulation diverged.";

/// Simulates cloth, rope, ragdolls and soft solids as point masses joined by links.
#[derive(Parser)]
#[command(name = "sinew", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Watch a rig in a window
    View {
        /// A JSON rig, a mesh, a glTF character, a vehicle, or the name of a built-in model
        #[arg(default_value = "showcase")]
        file: PathBuf,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Simulate without a window
    Run(Run),
    /// Draw the last frame of a run as a PNG, without a window
    Render {
        /// A JSON rig, a mesh, a glTF character, a vehicle, or the name of a built-in model
        file: PathBuf,
        /// The picture to write
        #[arg(long, value_name = "PATH")]
        out: PathBuf,
        #[command(flatten)]
        length: Length,
        #[command(flatten)]
        driving: Driving,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Load, validate and describe a rig
    Check {
        /// A JSON rig, a mesh, a glTF character, a vehicle, or the name of a built-in model
        file: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Write a rig with every body spelled out as nodes and links
    Convert {
        /// A JSON rig, a mesh, a glTF character, a vehicle, or the name of a built-in model
        file: PathBuf,
        /// The rig to write
        #[arg(value_name = "OUT.json")]
        out: PathBuf,
    },
    /// List the built-in models
    Models,
    /// Print the JSON Schema of a rig
    Schema,
}

#[derive(Args)]
pub struct Run {
    /// A JSON rig, a mesh, a glTF character, a vehicle, or the name of a built-in model
    pub file: PathBuf,
    #[command(flatten)]
    pub length: Length,
    #[command(flatten)]
    pub driving: Driving,
    /// Write nodes to x.csv, links to x.links.csv, meshes to x.obj, or a character's motion to x.glb; may be repeated
    #[arg(long, value_name = "PATH")]
    pub out: Vec<PathBuf>,
    /// Write every Kth frame
    #[arg(long, value_name = "K", default_value = "1")]
    pub every: std::num::NonZeroU64,
    /// Print the summary as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Write a snapshot at the end
    #[arg(long, value_name = "PATH")]
    pub save: Option<PathBuf>,
    /// Go on from a snapshot of FILE
    #[arg(long, value_name = "PATH")]
    pub resume: Option<PathBuf>,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Args, Default)]
pub struct Length {
    /// Simulate this long [default: 5]
    #[arg(long, value_name = "S", value_parser = seconds, allow_negative_numbers = true)]
    pub seconds: Option<f64>,
    /// Simulate this many frames
    #[arg(long, value_name = "N", conflicts_with = "seconds")]
    pub frames: Option<u64>,
}

impl Length {
    /// `rate` is in frames a second.
    pub fn frames(&self, rate: f64) -> u64 {
        self.frames.unwrap_or_else(|| (self.seconds.unwrap_or(5.0) * rate).round() as u64)
    }
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds)).ok_or("give a number of seconds, from 0")
}

#[derive(Args, Default)]
pub struct Driving {
    /// Set a control from -1 to 1, from S seconds on; may be repeated
    #[arg(long, value_name = "NAME=VALUE[@S]", value_parser = order)]
    control: Vec<Order>,
}

#[derive(Clone)]
struct Order {
    name: String,
    value: f64,
    /// In s.
    time: f64,
}

fn order(text: &str) -> Result<Order, &'static str> {
    let (name, setting) = text.rsplit_once('=').ok_or("write it as throttle=1, or as brake=1@5 to start at 5 s")?;
    let (value, time) = setting.split_once('@').unwrap_or((setting, "0"));
    let value = value.parse().ok().filter(|value| (-1.0..=1.0).contains(value)).ok_or("give a value from -1 to 1")?;
    Ok(Order { name: name.to_owned(), value, time: seconds(time)? })
}

impl Driving {
    /// Refuses a control that the world lacks, before any step is taken.
    pub fn check(&self, world: &sinew::World) -> sinew::Result<()> {
        let mut trial = (!self.control.is_empty()).then(|| world.clone());
        trial
            .iter_mut()
            .try_for_each(|world| self.control.iter().try_for_each(|order| world.set_control(&order.name, order.value)))
    }

    /// Sets those that are due by the middle of the coming frame, the latest last.
    pub fn apply(&self, world: &mut sinew::World) -> sinew::Result<()> {
        let now = world.time() + 0.5 / world.solver().rate;
        let mut due: Vec<&Order> = self.control.iter().filter(|order| order.time <= now).collect();
        due.sort_by(|a, b| a.time.total_cmp(&b.time));
        due.into_iter().try_for_each(|order| world.set_control(&order.name, order.value))
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "In place of the rig's settings")]
pub struct Overrides {
    /// The largest RMS strain of a body's rigid links: 0.01 is 1%
    #[arg(long, value_name = "STRAIN", allow_negative_numbers = true)]
    pub tolerance: Option<f64>,
    /// Fix the substeps of each frame, and turn the tolerance off
    #[arg(long, value_name = "N")]
    pub substeps: Option<u32>,
    /// Passes of projection in each substep
    #[arg(long, value_name = "N")]
    pub iterations: Option<u32>,
    /// Frames a second
    #[arg(long, value_name = "HZ", allow_negative_numbers = true)]
    pub rate: Option<f64>,
    /// The most threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
}

impl Overrides {
    pub fn apply(&self, world: &mut sinew::World) -> sinew::Result<()> {
        let mut solver = world.solver();
        // Asking for a tolerance turns it back on.
        solver.substeps = self.substeps.or(solver.substeps.filter(|_| self.tolerance.is_none()));
        solver.tolerance = self.tolerance.unwrap_or(solver.tolerance);
        solver.iterations = self.iterations.unwrap_or(solver.iterations);
        solver.rate = self.rate.unwrap_or(solver.rate);
        world.set_solver(solver)?;
        world.set_threads(self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, Into::into)))
    }
}
