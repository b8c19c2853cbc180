//! Pictures without a window.

use std::io::Cursor;

use kiss3d::window::OffscreenSurface;

use super::device;
use super::stage::{Bounds, Stage};
use crate::{Error, Result, World};

/// Takes pictures of worlds. It needs a graphics adapter, but no display.
pub struct Renderer(OffscreenSurface);

impl Renderer {
    /// A renderer of pictures of 1280 × 720 pixels.
    ///
    /// # Errors
    /// [`Error::Graphics`], saying how to get an adapter, if there is none.
    pub fn new() -> Result<Self> {
        device::offscreen(1280, 720).map(Self)
    }

    /// The world as it is now, framed to fit, as the bytes of a PNG file.
    pub fn png(&mut self, world: &World) -> Result<Vec<u8>> {
        let mut stage = Stage::new(self.0.window_mut(), world, Bounds::of(world));
        let picture = kiss3d::pollster::block_on(self.0.render_image_3d(&mut stage.scene, &mut stage.camera));
        let mut png = Cursor::new(Vec::new());
        picture
            .write_to(&mut png, image::ImageFormat::Png)
            .map_err(|error| Error::Graphics(format!("cannot encode the picture: {error}")))?;
        Ok(png.into_inner())
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Renderer").finish_non_exhaustive()
    }
}
