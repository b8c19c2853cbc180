//! Collision on a GPU: the drift, which ends with nodes against solid colliders; and finding the features that may touch.

mod drift;
mod ledger;
mod search;
mod shapes;

pub use drift::{DriftOnGpu, MOST_OBSTACLES, OBSTACLES};
pub use ledger::Ledger;
pub use search::{FEATURES, Pass, Search};
pub use shapes::ShapesOnGpu;
