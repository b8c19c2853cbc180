//! A second executor for an island's substeps. All else in a frame is as it is on the CPU: the controller, the measuring, sleep.

use crate::engine::contact::ContactSolver;
use crate::engine::liquid::LiquidSolver;
use crate::engine::{Component, Hindrance, Method, StepContext};

/// An accelerator's frame does not stand if contact failed in it.
pub const CONTACT_FAILED: Hindrance = "has contact that only the CPU can solve, until that eases";

/// An island stays whole.
pub const IN_COMPANY: Hindrance = "may touch another that is left there";

/// One attempt at an island's frame, which has been opened.
#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "there is no accelerator to read it"))]
pub struct Plan<'a> {
    pub components: &'a mut [Box<Component>],
    pub contact_solver: Option<&'a mut ContactSolver>,
    pub liquid_solver: Option<&'a mut LiquidSolver>,
    pub substeps: u32,
    pub method: Method,
    /// Of a substep in the last frame, in s.
    pub last_duration: f64,
}

pub trait Accelerator: Sync {
    /// `None` if it can take a component through the coming frame. `has_company` is whether that may touch another.
    fn hindrance(&self, component: &Component, has_company: bool, context: &StepContext) -> Option<Hindrance>;

    /// The fewest substeps a second that it needs for one.
    fn least_rate(&self, component: &Component, context: &StepContext) -> f64;

    /// Takes all its substeps. If it cannot, the attempt is still open.
    fn run(&self, plan: Plan, context: &StepContext) -> Result<(), Hindrance>;

    /// What has gone wrong with the device in this frame, if anything has.
    fn failure(&self) -> Option<String>;
}
