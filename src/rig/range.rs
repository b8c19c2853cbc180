//! The ranges that a rig's numbers must lie in.
//!
//! Their far ends are well past any real use, and keep the solver's `f32` products finite.

use crate::error::{Checked, Fault};

#[derive(Clone, Copy)]
pub struct Range(pub f64, pub f64);

pub const SIGNED: Range = Range(-1e9, 1e9);
pub const NOT_NEGATIVE: Range = Range(0.0, 1e9);
pub const POSITIVE: Range = Range(1e-9, 1e9);
pub const MASS: Range = Range(1e-12, 1e12);
pub const STIFFNESS: Range = Range(0.0, 1e15);
pub const FRACTION: Range = Range(0.0, 1.0);
/// Of a soft pin, in Hz.
pub const FREQUENCY: Range = Range(1e-3, 1e3);
/// Of what multiplies a stiffness.
pub const FACTOR: Range = Range(1e-3, 1e6);
/// Of a control.
pub const SETTING: Range = Range(-1.0, 1.0);

impl Range {
    /// An absent value passes.
    pub fn check(self, key: &str, value: impl Into<Option<f64>>) -> Checked {
        let Self(least, most) = self;
        let Some(value) = value.into().filter(|value| !(least..=most).contains(value)) else { return Ok(()) };
        let rule = if value <= 0.0 && least > 0.0 && least < 1.0 {
            "be more than 0".to_owned()
        } else if value < 0.0 && least == 0.0 && most > 1e3 {
            "not be negative".to_owned()
        } else {
            format!("be from {} to {}", show(least), show(most))
        };
        Err(Fault::new(key, format!("must {rule}, but is {}", show(value))))
    }

    pub fn check_all(self, key: &str, values: &[f64]) -> Checked {
        values.iter().try_for_each(|&value| self.check(key, value))
    }
}

/// For a direction or a quaternion, whose length does not matter.
pub fn check_direction(key: &str, parts: &[f64]) -> Checked {
    SIGNED.check_all(key, parts)?;
    if parts.iter().all(|part| part.abs() < POSITIVE.0) {
        return Err(Fault::new(key, "has no direction, since all its numbers are 0"));
    }
    Ok(())
}

fn show(value: f64) -> String {
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { format!("{value}") } else { format!("{value:e}") }
}
