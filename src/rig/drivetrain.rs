//! An engine, a clutch, a gearbox and differentials.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use super::range::{FRACTION, NOT_NEGATIVE, Range, SIGNED};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::interpolate;

/// One revolution a minute, in radians a second.
pub const RPM: f64 = std::f64::consts::TAU / 60.0;

const RATIO: Range = Range(1e-3, 1e4);
const REVOLUTIONS: Range = Range(0.0, 1e6);
const MOST_GEARS: usize = 100;

/// Turns some of a body's wheels, by the control `throttle`. Its gearbox shifts by itself.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a drivetrain, such as {\"torque\": 200, \"wheels\": [2, 3]}")]
pub struct Drivetrain {
    /// At full throttle, in N·m: one number, or [rpm, torque] pairs in order.
    pub torque: Torque,
    /// In rpm. With 0 it is an electric motor, which pulls from a standstill.
    pub idle: f64,
    /// Past which it gives no torque, in rpm.
    pub redline: f64,
    /// Of the engine and its flywheel, in kg·m².
    pub inertia: f64,
    /// Its drag at the redline with the throttle shut, in N·m; 15% of its peak torque by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine_braking: Option<f64>,
    /// The most torque that the clutch bears, in N·m; twice the peak by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clutch: Option<f64>,
    /// The ratio of each forward gear, from the first.
    pub gears: Vec<f64>,
    /// The ratio of the reverse gear; that of the first by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverse: Option<f64>,
    /// Multiplies every ratio.
    pub final_drive: f64,
    /// At full throttle, in rpm; the redline by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shift_up: Option<f64>,
    /// In rpm; by default a quarter of the way from `idle` to `shift_up`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shift_down: Option<f64>,
    /// How long the clutch is out for a shift, in s.
    pub shift_time: f64,
    /// The wheels that it turns, by their places in the body's list; all by default.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wheels: Vec<u32>,
    /// Each one's share of the torque, which is negative to turn it backward. By default they are equal, and add up to 1.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shares: Vec<f64>,
    /// By default, open ones between each pair of its wheels, and between the pairs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differentials: Vec<Differential>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a torque, or [rpm, torque] pairs such as [[1000, 150], [5000, 200]]")]
pub enum Torque {
    Flat(f64),
    Curve(Vec<[f64; 2]>),
}

/// Resists the difference in speed between two sets of driven wheels. The control `lock` locks it.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a differential, such as {\"sides\": [[2], [3]], \"locked\": true}")]
pub struct Differential {
    /// Two lists of wheels, by their places in the body's list.
    pub sides: [Vec<u32>; 2],
    #[serde(default, skip_serializing_if = "is_default")]
    pub locked: bool,
    /// The torque that it passes from the faster side to the slower before it slips, in N·m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub preload: f64,
    /// More of that, as a share of the torque that drives it, from 0 to 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub locking: f64,
    /// Against the difference in speed, in N·m·s per radian.
    #[serde(default, skip_serializing_if = "is_default")]
    pub damping: f64,
}

/// At full throttle, in rpm.
pub struct ShiftPoints {
    pub down: f64,
    pub up: f64,
}

/// A family car's.
impl Default for Drivetrain {
    fn default() -> Self {
        Self {
            torque: Torque::Flat(200.0),
            idle: 800.0,
            redline: 6000.0,
            inertia: 0.2,
            engine_braking: None,
            clutch: None,
            gears: vec![3.5, 2.1, 1.4, 1.0, 0.8],
            reverse: None,
            final_drive: 4.0,
            shift_up: None,
            shift_down: None,
            shift_time: 0.3,
            wheels: Vec::new(),
            shares: Vec::new(),
            differentials: Vec::new(),
        }
    }
}

impl Drivetrain {
    /// As [rpm, N·m] pairs.
    pub fn curve(&self) -> Vec<[f64; 2]> {
        match &self.torque {
            &Torque::Flat(torque) => vec![[0.0, torque]],
            Torque::Curve(points) => points.clone(),
        }
    }

    /// At full throttle, in N·m.
    pub fn torque_at(&self, rpm: f64) -> f64 {
        match &self.torque {
            &Torque::Flat(torque) => torque,
            Torque::Curve(points) => interpolate(points, rpm),
        }
    }

    pub fn shift_points(&self) -> ShiftPoints {
        let up = self.shift_up.unwrap_or(self.redline);
        ShiftPoints { down: self.shift_down.unwrap_or(self.idle + 0.25 * (up - self.idle)), up }
    }

    pub fn validate(&self) -> Checked {
        let curve = self.curve();
        if curve.is_empty() || !curve.is_sorted_by(|a, b| a[0] < b[0]) {
            return Err(Fault::new("torque", "needs at least one [rpm, torque] pair, in order of rising rpm"));
        }
        curve.iter().try_for_each(|&[rpm, torque]| {
            REVOLUTIONS.check("torque", rpm).and(NOT_NEGATIVE.check("torque", torque))
        })?;
        let ShiftPoints { down, up } = self.shift_points();
        for (range, key, value) in [
            (REVOLUTIONS, "idle", Some(self.idle)),
            (Range(1.0, REVOLUTIONS.1), "redline", Some(self.redline)),
            (Range(1e-4, 1e9), "inertia", Some(self.inertia)),
            (NOT_NEGATIVE, "engine_braking", self.engine_braking),
            (NOT_NEGATIVE, "clutch", self.clutch),
            (RATIO, "reverse", self.reverse),
            (RATIO, "final_drive", Some(self.final_drive)),
            (Range(0.0, 60.0), "shift_time", Some(self.shift_time)),
        ] {
            range.check(key, value)?;
        }
        if self.idle >= self.redline {
            return Err(Fault::new("idle", format!("must be under the `redline`, which is {}", self.redline)));
        }
        Range(self.idle, self.redline).check("shift_up", up)?;
        Range(0.0, up).check("shift_down", down)?;
        RATIO.check_all("gears", &self.gears)?;
        if !(1..=MOST_GEARS).contains(&self.gears.len()) || !self.gears.is_sorted_by(|a, b| a > b) {
            return Err(Fault::new("gears", format!("needs 1 to {MOST_GEARS} ratios, each less than the last")));
        }
        SIGNED.check_all("shares", &self.shares)?;
        try_each("differentials", &self.differentials, Differential::validate).map(drop)
    }
}

impl Differential {
    fn validate(&self) -> Checked {
        let [first, second] = &self.sides;
        if first.is_empty() || second.is_empty() {
            return Err(Fault::new("sides", "each needs a wheel"));
        }
        NOT_NEGATIVE.check("preload", self.preload)?;
        FRACTION.check("locking", self.locking)?;
        NOT_NEGATIVE.check("damping", self.damping)
    }
}
