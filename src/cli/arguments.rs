//! The command line. The doc comments here are its help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

use super::driving::{Driving, seconds};

const EXAMPLES: &str = "\
FILE is a JSON rig, a mesh, a glTF character, a vehicle, or the name of a built-in model.

Examples:
  sinew                                       watch the showcase
  sinew view spot.obj                         drop a mesh as a soft body
  sinew run drape --seconds 3 --out nodes.csv
  sinew run rig.json --tolerance 0.001 --json
  sinew run semi.truck --control throttle=1 --control steer=-0.5@2
  sinew run flag --set bodies.flag.mass=2 --out flag.pc2
  sinew render ragdoll --seconds 2 --view links,limits --out fall.gif

Exit status: 0 done, 1 bad input or a failed write, 2 bad usage, 3 the simulation diverged,
4 the GPU failed, 130 interrupted, 143 terminated.";

const VIEW: &str = "\
Examples:
  sinew view rig.json
  sinew view flag --set air.wind.0=12";

const RUN: &str = "\
Examples:
  sinew run pendulum --seconds 10 --out nodes.csv --out nodes.links.csv
  sinew run flag --seconds 2 --every 2 --out flag.glb
  sinew run fountain --seconds 1 --with colliders,particles --out fountain.vtu
  sinew run buggy --control throttle=1 --control brake=1@3 --json
  sinew run chain --frames 30 --save chain.snapshot
  sinew run chain --resume chain.snapshot --frames 30";

const RENDER: &str = "\
Examples:
  sinew render drape --seconds 1 --view strain --out drape.png
  sinew render pendulum --seconds 1 --camera 0,0 --out swing.gif";

const COMPLETIONS: &str = "\
Examples:
  sinew completions bash > sinew.bash    then source that from ~/.bashrc
  sinew completions zsh > _sinew         into a folder of your $fpath
  sinew completions fish > sinew.fish    into ~/.config/fish/completions";

/// Simulates cloth, rope, ragdolls and soft solids as point masses joined by links.
#[derive(Parser)]
#[command(name = "sinew", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Watch a rig in a window, which reloads it when it is saved
    #[command(mut_arg("file", |file| file.required(false).default_value("showcase")))]
    #[command(after_help = VIEW)]
    View {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        overrides: Overrides,
    },
    /// Simulate without a window
    #[command(after_help = RUN)]
    Run(Run),
    /// Draw a run without a window
    #[command(after_help = RENDER)]
    Render(Render),
    /// Load, validate and describe a rig
    #[command(after_help = "Examples:\n  sinew check rig.json\n  sinew check semi.truck --json")]
    Check {
        #[command(flatten)]
        source: Source,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Write a rig with every body spelled out as nodes and links
    #[command(after_help = "Examples:\n  sinew convert pendulum mine.json\n  sinew convert semi.truck semi.json")]
    Convert {
        #[command(flatten)]
        source: Source,
        /// The rig to write
        #[arg(value_name = "OUT.json")]
        out: PathBuf,
    },
    /// List the built-in models
    Models,
    /// Print the JSON Schema of a rig
    #[command(
        after_help = "Example:\n  sinew schema > sinew.schema.json    then put \"$schema\": \"sinew.schema.json\" in a rig"
    )]
    Schema,
    /// Print completions for a shell
    #[command(after_help = COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Source {
    /// A JSON rig, a mesh, a glTF character, a vehicle, or the name of a built-in model
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// Change a value of the rig, as in bodies.flag.mass=2; may be repeated
    #[arg(long, value_name = "PATH=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (path, value) =
        text.split_once('=').filter(|(path, _)| !path.is_empty()).ok_or("write it as bodies.flag.mass=2")?;
    Ok((path.to_owned(), value.to_owned()))
}

impl Source {
    pub fn open(&self) -> sinew::Result<sinew::Rig> {
        let mut rig = sinew::Rig::open(&self.file)?;
        self.change(&mut rig).map(|()| rig)
    }

    pub fn change(&self, rig: &mut sinew::Rig) -> sinew::Result<()> {
        self.set.iter().try_for_each(|(path, value)| rig.set(path, value))
    }
}

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    pub source: Source,
    /// x.png for the last frame, or x.gif or x.mp4 for the run
    #[arg(long, value_name = "PATH")]
    pub out: PathBuf,
    #[command(flatten)]
    pub length: Length,
    /// In pixels [default: 1280x720, or 640x360 for a GIF]
    #[arg(long, value_name = "WxH", value_parser = |text: &str| pair::<u32>(text, 'x', "write it as 800x600"))]
    pub size: Option<[u32; 2]>,
    /// In degrees: round from +Z toward +X, and above level [default: 22,17.5]
    #[arg(long, value_name = "AZIMUTH,ELEVATION", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| pair::<f64>(text, ',', "write it as 90,10"))]
    pub camera: Option<[f64; 2]>,
    /// At 1, the scene just fits
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    pub zoom: f64,
    /// Keep this body in the middle
    #[arg(long, value_name = "BODY")]
    pub follow: Option<String>,
    /// With commas between; of the first four, the last counts
    #[arg(long, value_delimiter = ',')]
    pub view: Vec<Style>,
    #[command(flatten)]
    pub driving: Driving,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Style {
    Shaded,
    Links,
    Strain,
    Force,
    Solids,
    Contacts,
    Limits,
    Labels,
}

fn pair<T: std::str::FromStr>(text: &str, between: char, advice: &'static str) -> Result<[T; 2], &'static str> {
    let (first, second) = text.split_once(between).ok_or(advice)?;
    first.trim().parse().ok().zip(second.trim().parse().ok()).map(Into::into).ok_or(advice)
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub source: Source,
    #[command(flatten)]
    pub length: Length,
    #[command(flatten)]
    pub driving: Driving,
    /// Write x.csv, x.links.csv, x.particles.csv, x.totals.csv, x.glb, x.pc2, x.mdd, x.obj or x.vtu; may be repeated
    #[arg(long, value_name = "PATH")]
    pub out: Vec<PathBuf>,
    /// Write only this body
    #[arg(long, value_name = "NAME")]
    pub body: Option<String>,
    /// Write these too, to .glb, .obj and .vtu; with commas between
    #[arg(long, value_delimiter = ',', value_name = "WHAT")]
    pub with: Vec<Extra>,
    /// Write every Kth frame
    #[arg(long, value_name = "K", default_value = "1")]
    pub every: std::num::NonZeroU64,
    /// Print the summary as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Write a snapshot at the end
    #[arg(long, value_name = "PATH")]
    pub save: Option<PathBuf>,
    /// Go on from a snapshot of FILE, and continue the files of --out
    #[arg(long, value_name = "PATH")]
    pub resume: Option<PathBuf>,
    #[command(flatten)]
    pub overrides: Overrides,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Extra {
    Colliders,
    Particles,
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

#[derive(Args, Default)]
#[command(next_help_heading = "In place of the rig's settings")]
pub struct Overrides {
    /// The largest RMS strain of a body, beyond what its material gives: 0.01 is 1%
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
    /// What takes the substeps
    #[arg(long)]
    pub device: Option<sinew::Device>,
    /// The most threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
}

impl Overrides {
    /// A new world that has them.
    pub fn start(&self, rig: &sinew::Rig) -> sinew::Result<sinew::World> {
        self.with_solver(sinew::World::with_threads(rig, self.threads())?)
    }

    /// One that goes on with them.
    pub fn resume(&self, mut world: sinew::World) -> sinew::Result<sinew::World> {
        world.set_threads(self.threads())?;
        self.with_solver(world)
    }

    fn threads(&self) -> usize {
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, Into::into))
    }

    fn with_solver(&self, mut world: sinew::World) -> sinew::Result<sinew::World> {
        let mut solver = world.solver();
        // Asking for a tolerance turns it back on.
        solver.substeps = self.substeps.or(solver.substeps.filter(|_| self.tolerance.is_none()));
        solver.tolerance = self.tolerance.unwrap_or(solver.tolerance);
        solver.iterations = self.iterations.unwrap_or(solver.iterations);
        solver.rate = self.rate.unwrap_or(solver.rate);
        solver.device = self.device.unwrap_or(solver.device);
        world.set_solver(solver)?;
        Ok(world)
    }
}
