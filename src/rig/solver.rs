use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::range::Range;
use crate::error::Checked;

/// How exact the simulation must be, or how much work it may do.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "an object with keys such as \"tolerance\"")]
#[non_exhaustive]
pub struct Solver {
    /// Frames a second.
    pub rate: f64,
    /// The largest RMS strain that a body's rigid links may have at the end of a frame, and the
    /// furthest, in radians, that a joint may be past a limit.
    pub tolerance: f64,
    /// The most substeps that a frame may take to meet the tolerance.
    pub max_substeps: u32,
    /// Fixes the substeps of every frame, and turns the tolerance off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub substeps: Option<u32>,
    /// Passes of projection in each substep.
    pub iterations: u32,
    /// Whether bodies that have come to rest stop being simulated until they are disturbed.
    pub sleep: bool,
    /// What takes the substeps. Bodies that a GPU cannot run stay on the CPU, with a warning.
    #[serde(skip_serializing_if = "Device::is_cpu")]
    pub device: Device,
}

/// What a world is stepped on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Device {
    /// The same bits on every machine.
    #[default]
    Cpu,
    /// The same bits from run to run on one adapter.
    Gpu,
}

impl Device {
    fn is_cpu(&self) -> bool {
        *self == Self::Cpu
    }
}

impl Default for Solver {
    fn default() -> Self {
        Self {
            rate: 60.0,
            tolerance: 0.01,
            max_substeps: 4096,
            substeps: None,
            iterations: 1,
            sleep: true,
            device: Device::Cpu,
        }
    }
}

impl Solver {
    pub(crate) fn validate(&self) -> Checked {
        const SUBSTEPS: Range = Range(1.0, 100_000.0);
        Range(0.1, 1e6).check("rate", self.rate)?;
        Range(1e-9, 1.0).check("tolerance", self.tolerance)?;
        SUBSTEPS.check("max_substeps", f64::from(self.max_substeps))?;
        SUBSTEPS.check("substeps", self.substeps.map(f64::from))?;
        Range(1.0, 10_000.0).check("iterations", f64::from(self.iterations))
    }
}
