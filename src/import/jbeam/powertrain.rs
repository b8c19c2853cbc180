//! The tree of devices in `powertrain`, as one drivetrain.

use std::collections::HashMap;

use super::builder::Builder;
use super::table::{Given, Row, inner_rows};
use crate::error::{Checked, Fault};
use crate::geometry::interpolate;
use crate::rig::{Differential, Drivetrain, RPM, Torque};

const MOST_DEVICES: usize = 1000;
const DEEPEST: usize = 64;

/// A continuously variable gearbox gets this many ratios, and shifts among them at once.
const STEPS: u32 = 8;

const MOTORS: [&str; 2] = ["combustionEngine", "electricMotor"];
const GEARBOXES: [&str; 5] = ["manualGearbox", "automaticGearbox", "sequentialGearbox", "dctGearbox", "cvtGearbox"];

/// They pass on what they are given. The drivetrain's own clutch stands for the last four.
const SHAFTS: [&str; 7] = [
    "shaft",
    "multiShaft",
    "torsionReactor",
    "frictionClutch",
    "centrifugalClutch",
    "viscousClutch",
    "torqueConverter",
];

struct Device<'a> {
    kind: String,
    name: String,
    /// The device that drives it, and which of that one's outputs.
    input: String,
    port: f64,
    /// With the dictionaries of its name.
    row: Row<'a>,
}

/// A wheel that a device drives.
#[derive(Clone, Copy)]
struct Output {
    wheel: u32,
    /// Its torque over the device's, but for the gearbox's ratio and for losses.
    share: f64,
    /// What is left of that after losses.
    efficiency: f64,
}

struct Tree<'a, 'b> {
    builder: &'b mut Builder<'a>,
    devices: &'b [Device<'a>],
    /// Those that no device has taken yet, by name.
    wheels: HashMap<String, u32>,
    drivetrain: Drivetrain,
    has_gearbox: bool,
}

impl<'a> Builder<'a> {
    /// `wheels` has the place of each, by its name.
    pub(super) fn add_powertrain(&mut self, wheels: HashMap<String, u32>) -> Checked {
        let devices = self.devices()?;
        self.add_bearings(&devices, &wheels);
        let mut motors = devices.iter().filter(|device| MOTORS.contains(&&*device.kind));
        let Some(motor) = motors.next() else { return Ok(()) };
        for other in motors {
            self.reader.vehicle.notes.about(other.row.line, &other.name, "only the first engine or motor drives");
        }
        let drivetrain = Drivetrain { gears: vec![1.0], final_drive: 1.0, ..self.engine(motor) };
        let mut tree = Tree { builder: self, devices: &devices, wheels, drivetrain, has_gearbox: false };
        let outputs = tree.outputs(motor, 0);
        let mut drivetrain = tree.drivetrain;
        if outputs.is_empty() {
            self.reader.vehicle.notes.about(motor.row.line, &motor.name, "an engine is joined to no wheel");
            return Ok(());
        }
        let sum = |term: fn(&Output) -> f64| outputs.iter().map(term).sum::<f64>();
        let overall = sum(|output| output.share.abs());
        let efficiency = sum(|output| output.share.abs() * output.efficiency) / overall;
        drivetrain.torque =
            Torque::Curve(drivetrain.curve().iter().map(|&[rpm, own]| [rpm, own * efficiency]).collect());
        drivetrain.final_drive = overall;
        (drivetrain.wheels, drivetrain.shares) = outputs.iter().map(|own| (own.wheel, own.share / overall)).unzip();
        self.heed_shift_logic(&mut drivetrain);
        self.reader.vehicle.set_drivetrain(drivetrain, motor.row.line);
        Ok(())
    }

    /// The friction of a shaft that holds a wheel acts whether or not anything drives it.
    fn add_bearings(&mut self, devices: &[Device], wheels: &HashMap<String, u32>) {
        for Device { row, .. } in devices {
            let Some(&wheel) = self.reader.text(row, "connectedWheel").and_then(|name| wheels.get(&name)) else {
                continue;
            };
            let friction = self.reader.number(row, "friction").unwrap_or(0.0);
            self.reader.vehicle.body.wheels[wheel as usize].friction = friction.abs().min(1e9);
        }
    }

    /// A later one replaces an earlier of its name.
    fn devices(&mut self) -> Checked<Vec<Device<'a>>> {
        let (rows, mut devices) = (self.rows("powertrain"), Vec::<Device>::new());
        if let Some(row) = rows.get(MOST_DEVICES) {
            return Err(Fault::new(row.line.to_string(), format!("a powertrain may have {MOST_DEVICES} devices")));
        }
        for row in rows {
            let [kind, name, input] =
                ["type", "name", "inputName"].map(|key| self.reader.text(&row, key).unwrap_or_default());
            let port = self.reader.number(&row, "inputIndex").unwrap_or(1.0);
            devices.retain(|other| other.name != name);
            devices.push(Device { kind, input, port, row: row.merged(self.parts, &name), name });
        }
        Ok(devices)
    }

    /// Its [rpm, value] points, in order.
    fn curve(&mut self, key: &'a str, table: Option<Given<'a>>) -> Vec<[f64; 2]> {
        let rows = table.map_or(Vec::new(), |table| inner_rows(key, table, &mut self.reader.vehicle.notes));
        let point = |row: &Row| Some([self.reader.number(row, "rpm")?, self.reader.number(row, "torque")?]);
        let mut points = Vec::from_iter(rows.iter().filter_map(point));
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        points.dedup_by_key(|point| point[0]);
        points
    }

    fn engine(&mut self, Device { kind, row, .. }: &Device<'a>) -> Drivetrain {
        let mut curve = self.curve("torque", row.get("torque"));
        for key in row.keys_from("torqueMod") {
            let change = self.curve(key, row.get(key));
            for [rpm, torque] in curve.iter_mut().filter(|_| !change.is_empty()) {
                let by = interpolate(&change, *rpm);
                *torque = if key.ends_with("Mult") { *torque * by } else { *torque + by };
            }
        }
        let (reader, is_electric) = (&mut self.reader, kind == "electricMotor");
        let limits = ["maxRPM", "revLimiterRPM"].into_iter().filter_map(|key| reader.number(row, key));
        let redline = limits.reduce(f64::min).or(curve.last().map(|point| point[0])).unwrap_or(0.0);
        let [steady, dynamic] = ["friction", "dynamicFriction"].map(|key| reader.number(row, key).unwrap_or(0.0));
        let friction = |rpm: f64| steady + dynamic * rpm * RPM;
        let pumping = reader.number(row, "engineBrakeTorque").unwrap_or(if is_electric { 0.0 } else { 2.0 * steady });
        Drivetrain {
            torque: Torque::Curve(curve.iter().map(|&[rpm, gross]| [rpm, (gross - friction(rpm)).max(0.0)]).collect()),
            idle: if is_electric { 0.0 } else { reader.number_or(row, "idleRPM", Drivetrain::default().idle) },
            redline,
            inertia: reader.number_or(row, "inertia", 0.1),
            engine_braking: Some(friction(redline) + pumping),
            ..Drivetrain::default()
        }
    }

    fn heed_shift_logic(&mut self, drivetrain: &mut Drivetrain) {
        let Some(row) = Row::of_dictionaries(self.parts, "vehicleController") else { return };
        let highest = self.reader.numbers(&row, "highShiftUpRPM").into_iter().reduce(f64::max);
        drivetrain.shift_up = highest.filter(|&rpm| drivetrain.idle < rpm && rpm < drivetrain.redline);
        drivetrain.shift_time =
            self.reader.number(&row, "transmissionGearChangeDelay").unwrap_or(drivetrain.shift_time);
    }
}

impl<'a> Tree<'a, '_> {
    /// The wheels that a device drives, through all that are beyond it.
    fn outputs(&mut self, device: &Device<'a>, depth: usize) -> Vec<Output> {
        let (row, devices) = (&device.row, self.devices);
        let ports = self.builder.reader.numbers(row, "outputPortOverride");
        let is_fed = |other: &&Device| {
            let is_open = device.kind != "shaft"
                || if ports.is_empty() { other.port == 1.0 } else { ports.contains(&other.port) };
            other.input == device.name && is_open && !MOTORS.contains(&&*other.kind) && depth < DEEPEST
        };
        let mut fed = Vec::from_iter(devices.iter().filter(is_fed));
        fed.sort_by(|a, b| a.port.total_cmp(&b.port));
        let mut branches = Vec::from_iter(fed.into_iter().map(|other| self.outputs(other, depth + 1)));
        let wheel = self.builder.reader.text(row, "connectedWheel").and_then(|name| self.wheels.remove(&name));
        branches.extend(wheel.map(|wheel| vec![Output { wheel, share: 1.0, efficiency: 1.0 }]));
        branches.retain(|branch| !branch.is_empty());

        let mut outputs = self.join(device, branches);
        if depth > 0 {
            self.pass_through(device, &mut outputs);
        }
        outputs
    }

    /// Shares a device's torque among its branches. Unless it is a differential, they turn as one.
    fn join(&mut self, device: &Device, branches: Vec<Vec<Output>>) -> Vec<Output> {
        let (reader, row) = (&mut self.builder.reader, &device.row);
        let (mut between, mut shares) = (Differential { locked: true, ..Differential::default() }, None);
        if device.kind == "differential" && branches.len() == 2 {
            let split = reader.number_or(row, "diffTorqueSplit", 0.5).clamp(0.01, 0.99);
            shares = Some([split, 1.0 - split]);
            // Of several modes, it starts in the first.
            let mode = reader.groups(row, "diffType").into_iter().next().unwrap_or_else(|| "open".into());
            between.locked = false;
            match (&*mode, reader.number(row, "lockTorque")) {
                ("open", _) => {}
                ("locked", Some(torque)) if torque < 1e9 => between.preload = torque,
                ("locked", _) => between.locked = true,
                ("viscous", _) => between.damping = reader.number_or(row, "viscousCoef", 5.0),
                ("lsd", _) => {
                    between.preload = reader.number_or(row, "lsdPreload", 50.0);
                    between.locking = reader.number_or(row, "lsdLockCoef", 0.2).min(1.0);
                }
                _ => reader.vehicle.notes.about(
                    row.line,
                    &mode,
                    "a differential of a type that Sinew lacks is left open",
                ),
            }
        }
        for pair in branches.windows(2) {
            let sides = [&pair[0], &pair[1]].map(|side| side.iter().map(|output| output.wheel).collect());
            // The file's figures are of the differential's own shafts, and a drivetrain's are of the wheels.
            let gearing = 0.5 * pair.iter().flatten().map(|output| output.share.abs()).sum::<f64>();
            let (preload, damping) = (between.preload * gearing, between.damping * gearing * gearing);
            self.drivetrain.differentials.push(Differential { sides, preload, damping, ..between.clone() });
        }
        let share_of = |branch: usize| shares.map_or(1.0 / branches.len() as f64, |shares| shares[branch]);
        let shared = branches.iter().enumerate().flat_map(|(index, branch)| {
            branch.iter().map(move |&output| Output { share: output.share * share_of(index), ..output })
        });
        shared.collect()
    }

    /// Takes in a device's ratio and its losses.
    fn pass_through(&mut self, device: &Device, outputs: &mut [Output]) {
        let (row, kind) = (&device.row, &*device.kind);
        let is_gearbox =
            GEARBOXES.contains(&kind) && !outputs.is_empty() && !std::mem::replace(&mut self.has_gearbox, true);
        if is_gearbox {
            self.set_gears(device);
        }
        let reader = &mut self.builder.reader;
        let ratio = match kind {
            _ if is_gearbox => 1.0,
            "rangeBox" => {
                reader.numbers(row, "gearRatios").first().copied().filter(|&ratio| ratio != 0.0).unwrap_or(1.0)
            }
            _ => reader.number(row, "gearRatio").filter(|&ratio| ratio != 0.0).unwrap_or(1.0),
        };
        if !is_gearbox
            && !outputs.is_empty()
            && !SHAFTS.contains(&kind)
            && !["differential", "rangeBox"].contains(&kind)
        {
            reader.vehicle.notes.about(row.line, kind, "a device of a type that Sinew lacks is kept as a shaft");
        }
        if reader.number(row, "dynamicFriction").is_some_and(|friction| friction != 0.0) {
            reader.vehicle.notes.unused(row.line, "dynamicFriction", "keys of shafts and gears");
        }
        self.drivetrain.inertia += reader.number(row, "additionalEngineInertia").unwrap_or(0.0);
        let [friction, loss] = ["friction", "torqueLossCoef"].map(|key| reader.number(row, key).unwrap_or(0.0));
        let friction = if row.get("connectedWheel").is_some() { 0.0 } else { friction };
        for output in outputs {
            output.share *= ratio;
            output.efficiency *= 1.0 - loss.clamp(0.0, 1.0);
            let wheel = &mut reader.vehicle.body.wheels[output.wheel as usize];
            wheel.friction = (wheel.friction + (friction * output.share).abs()).min(1e9);
        }
    }

    fn set_gears(&mut self, Device { kind, row, .. }: &Device) {
        let (reader, drivetrain) = (&mut self.builder.reader, &mut self.drivetrain);
        let mut ratios = reader.numbers(row, "gearRatios");
        if kind == "cvtGearbox" {
            let [least, most] = ["minGearRatio", "maxGearRatio"].map(|key| reader.number_or(row, key, 1.0));
            let step = |step: u32| most * libm::pow(least / most, f64::from(step) / f64::from(STEPS - 1));
            ratios = (0..STEPS).map(step).collect();
            drivetrain.shift_time = 0.0;
        }
        drivetrain.shift_time = reader.number(row, "gearChangeTime").unwrap_or(drivetrain.shift_time);
        drivetrain.reverse = ratios.iter().filter(|&&ratio| ratio < 0.0).map(|ratio| -ratio).reduce(f64::max);
        ratios.retain(|&ratio| ratio > 0.0);
        ratios.sort_by(|a, b| b.total_cmp(a));
        ratios.dedup();
        drivetrain.gears = ratios;
    }
}
