//! Contact.
//!
//! Nodes meet the solid colliders in [`nodes`], in vector lanes, at the end of each substep.
//! Everything else is a [`contact`] of features of two [collision meshes](mesh), solved just before the drift:
//! links and faces, meshes, body against body, and nodes so fast that they must be swept.

mod body;
mod collider;
mod contact;
mod contact_solver;
mod detect;
mod gap;
mod manifold;
mod member;
mod mesh;
mod nearby;
mod nodes;
mod outline;
mod overlap;
mod points;
mod search;
mod solid;
mod swept_bvh;
mod touch;

pub use body::Body;
pub use collider::Collider;
pub use contact::CachedContact;
pub use contact_solver::ContactSolver;
pub use member::Carrier;
pub use mesh::CollisionMesh;
pub use nearby::Nearby;
pub use outline::{Kin, Outline};
pub use overlap::{SHALLOW_DEPTH, Still, are_interpenetrating, way_out};
pub use swept_bvh::Posed;
pub use touch::{Tally, Touch};

use super::{StepContext, Substep};

/// An impact slower than this does not bounce, in m/s. Bouncing would otherwise never end.
const SLOWEST_BOUNCE: f64 = 0.1;

/// Things this near each other touch, whatever rounding says, in m.
const TOUCHING: f64 = 1e-6;

/// The substep that is being solved.
#[derive(Clone, Copy)]
pub struct Now<'a> {
    substep: Substep,
    /// When its drift starts, in s from the start of the frame, and how long it lasts.
    start: f64,
    duration: f64,
    context: &'a StepContext<'a>,
}

impl Now<'_> {
    fn end(&self) -> f64 {
        self.start + self.duration
    }
}
