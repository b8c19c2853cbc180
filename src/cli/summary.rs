//! What `check` and `run` print. The field names are those of `--json`.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::Serialize;
use sinew::nalgebra::Vector3;
use sinew::{Device, Gauges, World};

use super::beams::{Damage, Log};
use super::structure::Structure;
use super::text::{Rounded, printable, write_list};

#[derive(Serialize)]
struct Description {
    bodies: usize,
    nodes: usize,
    links: usize,
    faces: usize,
    particles: usize,
    /// In kg, pinned nodes included.
    mass: f64,
    /// In m.
    center_of_mass: [f64; 3],
    warnings: Vec<String>,
}

impl Description {
    fn of(world: &World) -> Self {
        let mass = world.nodes().fold(0.0, |mass, node| mass + node.mass());
        let moments = world.nodes().map(|node| node.position().coords * (node.mass() / mass));
        Self {
            bodies: world.bodies().len(),
            nodes: world.nodes().count(),
            links: world.links().count(),
            faces: world.bodies().map(|body| body.faces().len()).sum(),
            particles: world.particles().count(),
            mass,
            center_of_mass: moments.sum::<Vector3<f64>>().into(),
            warnings: world.warnings().to_vec(),
        }
    }
}

impl Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { bodies, nodes, links, faces, mass, .. } = self;
        writeln!(
            f,
            "bodies    {bodies}\nnodes     {nodes}\nlinks     {links}\nfaces     {faces}\nmass      {} kg",
            Rounded(*mass)
        )?;
        let [x, y, z] = self.center_of_mass.map(|part| Rounded((1e4 * part).round() / 1e4 + 0.0));
        writeln!(f, "centre    [{x}, {y}, {z}] m")
    }
}

#[derive(Serialize)]
pub struct Inspection {
    #[serde(flatten)]
    description: Description,
    controls: Vec<String>,
    #[serde(flatten)]
    structure: Structure,
}

impl Inspection {
    pub fn of(world: &World) -> Self {
        let controls = world.controls().map(|(path, _)| path.to_owned()).collect();
        Self { description: Description::of(world), controls, structure: Structure::of(world) }
    }
}

impl Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.description)?;
        if !self.controls.is_empty() {
            writeln!(f, "controls  {}", printable(&self.controls.join(", ")))?;
        }
        write!(f, "{}", self.structure)
    }
}

/// Running totals over the steps of a run.
#[derive(Default)]
pub struct Tally {
    frames: u64,
    time: Duration,
    worst_time: Duration,
    component_steps: u64,
    steps_on_gpu: u64,
    substeps: u64,
    redone_substeps: u64,
    /// In J.
    governed_energy: f64,
    strain_rms: f64,
    strain_max: f64,
    whole_strain_rms: f64,
    whole_strain_max: f64,
    log: Log,
}

impl Tally {
    pub fn add(&mut self, world: &World, time: Duration) {
        let stats = world.stats();
        self.log.add(world);
        self.frames += 1;
        self.time += time;
        self.worst_time = self.worst_time.max(time);
        self.component_steps += stats.awake_islands as u64;
        self.steps_on_gpu += stats.islands_on_gpu as u64;
        self.substeps += stats.substeps;
        self.governed_energy += stats.governed_energy;
        self.redone_substeps += stats.redone_substeps;
        self.strain_rms += stats.strain_rms;
        self.strain_max = self.strain_max.max(stats.strain_max);
        let whole = world.whole_strain();
        self.whole_strain_rms += whole.rms;
        self.whole_strain_max = self.whole_strain_max.max(whole.max);
    }
}

/// A body that has a drivetrain, as it ends.
#[derive(Serialize)]
struct Vehicle {
    name: String,
    /// In m/s.
    speed: f64,
    gear: i32,
    rpm: f64,
    #[serde(skip)]
    gauges: Gauges,
}

impl Vehicle {
    fn of(body: sinew::Body) -> Option<Self> {
        let gauges = body.gauges()?;
        Some(Self { name: body.name().into(), speed: gauges.speed, gear: gauges.gear, rpm: gauges.rpm, gauges })
    }
}

impl Display for Vehicle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.gauges)
    }
}

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    description: Description,
    frames: u64,
    /// `gpu` if that did any of the work. It then has an adapter, and a share of the components' steps.
    device: Device,
    adapter: Option<String>,
    gpu_share: f64,
    step_ms: f64,
    step_ms_max: f64,
    substeps_mean: f64,
    substeps_redone_mean: f64,
    strain_rms_mean: f64,
    strain_max: f64,
    whole_strain_rms_mean: f64,
    whole_strain_max: f64,
    energy_start: f64,
    energy_end: f64,
    energy_governed: f64,
    broken_links: usize,
    yielded_links: usize,
    state_hash: String,
    vehicles: Vec<Vehicle>,
    #[serde(flatten)]
    damage: Damage,
}

impl Summary {
    pub fn of(world: &World, tally: &Tally, energy_start: f64) -> Self {
        let (frames, component_steps) = (tally.frames.max(1) as f64, tally.component_steps.max(1) as f64);
        let damage = Damage::of(world, &tally.log);
        Self {
            description: Description::of(world),
            frames: tally.frames,
            device: if tally.steps_on_gpu > 0 { Device::Gpu } else { Device::Cpu },
            adapter: world.adapter().filter(|_| tally.steps_on_gpu > 0),
            gpu_share: tally.steps_on_gpu as f64 / component_steps,
            step_ms: 1e3 * tally.time.as_secs_f64() / frames,
            step_ms_max: 1e3 * tally.worst_time.as_secs_f64(),
            substeps_mean: tally.substeps as f64 / component_steps,
            substeps_redone_mean: tally.redone_substeps as f64 / component_steps,
            strain_rms_mean: tally.strain_rms / frames,
            strain_max: tally.strain_max,
            whole_strain_rms_mean: tally.whole_strain_rms / frames,
            whole_strain_max: tally.whole_strain_max,
            energy_start,
            energy_end: world.energy(),
            energy_governed: tally.governed_energy,
            broken_links: world.stats().broken_links,
            yielded_links: damage.yielded_count(),
            state_hash: format!("{:016x}", world.state_hash()),
            vehicles: world.bodies().filter_map(Vehicle::of).collect(),
            damage,
        }
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}frames    {}", self.description, self.frames)?;
        match &self.adapter {
            Some(adapter) => writeln!(
                f,
                "device    gpu ({}), for {}% of the steps",
                printable(adapter),
                Rounded(100.0 * self.gpu_share)
            )?,
            None => writeln!(f, "device    cpu")?,
        }
        writeln!(f, "step      {} ms mean, {} ms worst", Rounded(self.step_ms), Rounded(self.step_ms_max))?;
        writeln!(
            f,
            "substeps  {} mean, and {} redone",
            Rounded(self.substeps_mean),
            Rounded(self.substeps_redone_mean)
        )?;
        writeln!(
            f,
            "strain    {}% mean RMS, {}% at worst, beyond what the materials give; {}% and {}% in all",
            Rounded(100.0 * self.strain_rms_mean),
            Rounded(100.0 * self.strain_max),
            Rounded(100.0 * self.whole_strain_rms_mean),
            Rounded(100.0 * self.whole_strain_max)
        )?;
        writeln!(
            f,
            "energy    {} J at the start, {} J at the end, {} J taken by the governor",
            Rounded(self.energy_start),
            Rounded(self.energy_end),
            Rounded(self.energy_governed)
        )?;
        writeln!(f, "state     {}", self.state_hash)?;
        write_list(f, "vehicles", self.vehicles.iter())?;
        write!(f, "{}", self.damage)
    }
}
