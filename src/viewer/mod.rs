//! Draws a [`World`](crate::World), in a window or into pictures.
//!
//! ```no_run
//! let world = sinew::World::new(&sinew::Rig::model("drape")?)?;
//! sinew::viewer::show(world, "drape")?;
//! # Ok::<(), sinew::Error>(())
//! ```

mod device;
mod driver;
mod figure;
mod film;
mod finish;
mod framing;
mod hand;
mod liquid;
mod look;
mod panel;
mod picture;
mod playback;
mod plots;
mod scenery;
mod selection;
mod session;
mod solids;
mod source;
mod spray;
mod stage;
mod surface;
mod timeline;
mod window;
mod workbench;

pub use film::Film;
pub use look::View;
pub use picture::{Renderer, Shot};
pub use window::{show, watch};
