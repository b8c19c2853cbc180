//! Draws a [`World`](crate::World), in a window or into a picture.
//!
//! ```no_run
//! let world = sinew::World::new(&sinew::Rig::model("drape")?)?;
//! sinew::viewer::show(world, "drape")?;
//! # Ok::<(), sinew::Error>(())
//! ```

mod device;
mod driver;
mod figure;
mod hand;
mod picture;
mod playback;
mod scenery;
mod spray;
mod stage;
mod surface;
mod window;

pub use picture::Renderer;
pub use window::show;
