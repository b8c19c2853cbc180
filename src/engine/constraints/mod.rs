//! Constraints and forces.

pub mod aero;
pub mod angle;
pub mod beam;
pub mod bending;
pub mod distance;
pub mod forces;
pub mod joint;
pub mod pressure;
pub mod skin;
pub mod slider;
pub mod volume;
pub mod wheel;
