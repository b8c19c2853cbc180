//! Checks what public calls are given, against the ranges that a rig's numbers have.

use nalgebra::UnitQuaternion;

use crate::error::{Checked, Error, Fault, Result};
use crate::geometry::{Pose, Vector};
use crate::rig::range::SIGNED;

/// A fault's place is a key, or else a phrase that its cause goes on from.
pub fn argument(Fault { place, cause }: Fault) -> Error {
    Error::Argument(match place.as_str() {
        "" => cause,
        phrase if phrase.starts_with("the ") => format!("{phrase} {cause}"),
        key => format!("{key}: {cause}"),
    })
}

pub fn check<T>(checked: Checked<T>) -> Result<T> {
    checked.map_err(argument)
}

pub fn checked_vector(what: &str, vector: Vector) -> Result<Vector> {
    check(SIGNED.check_all(what, vector.as_slice())).map(|()| vector)
}

pub fn checked_rotation(mut rotation: UnitQuaternion<f64>) -> Result<UnitQuaternion<f64>> {
    if !(0.999..1.001).contains(&rotation.norm()) {
        return Err(Error::Argument(format!(
            "the rotation must be a unit quaternion, but is {}",
            rotation.quaternion()
        )));
    }
    // Only when it is needed, since a change in the last bit would count as turning.
    if (rotation.norm() - 1.0).abs() > 1e-12 {
        rotation.renormalize();
    }
    Ok(rotation)
}

pub fn checked_pose(pose: Pose) -> Result<Pose> {
    Ok(Pose::from_parts(
        checked_vector("the position", pose.translation.vector)?.into(),
        checked_rotation(pose.rotation)?,
    ))
}

/// At any distance.
pub fn is_a_pose(pose: &Pose) -> bool {
    pose.translation.vector.sum().is_finite() && checked_rotation(pose.rotation).is_ok()
}
