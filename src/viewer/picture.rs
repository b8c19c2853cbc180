//! Pictures without a window.

use std::io::Cursor;

use image::RgbImage;
use kiss3d::window::OffscreenSurface;

use super::device;
use super::framing::{Bounds, Viewpoint, points};
use super::look::{Look, View};
use super::stage::Stage;
use crate::{Collider, Error, Result, World};

/// The pixels along a side of a picture.
const SIDES: std::ops::RangeInclusive<u32> = 16..=4096;

/// What a picture shows, and from where.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shot {
    /// Width and height, each from 16 to 4096 pixels.
    pub size: [u32; 2],
    /// How bodies are drawn.
    pub view: View,
    /// How far the camera is round from +Z toward +X, in degrees.
    pub azimuth: f64,
    /// How far it is above level, in degrees.
    pub elevation: f64,
    /// At 1, the scene just fits.
    pub zoom: f64,
    /// The name of a body to keep in the middle.
    pub follow: Option<String>,
    /// Whether to mark contacts.
    pub contacts: bool,
    /// Whether to draw what collides.
    pub solids: bool,
    /// Whether to draw the ranges of joints and limits.
    pub limits: bool,
    /// Whether to write the names of bodies and nodes.
    pub labels: bool,
}

impl Default for Shot {
    fn default() -> Self {
        let Viewpoint { azimuth, elevation, zoom } = Viewpoint::default();
        let (solids, contacts, limits, labels) = Default::default();
        Self {
            size: [1280, 720],
            view: View::Shaded,
            azimuth,
            elevation,
            zoom,
            follow: None,
            solids,
            contacts,
            limits,
            labels,
        }
    }
}

/// Takes pictures of worlds. It needs a graphics adapter, but no display.
pub struct Renderer {
    surface: OffscreenSurface,
    pub(super) shot: Shot,
    look: Look,
    /// What the pictures of a clip must hold, and the stage that they share.
    bounds: Option<Bounds>,
    stage: Option<Stage>,
}

impl Renderer {
    /// A renderer of the default [`Shot`].
    ///
    /// # Errors
    /// [`Error::Graphics`], saying how to get an adapter, if there is none.
    pub fn new() -> Result<Self> {
        Self::of(Shot::default())
    }

    /// The same, of any.
    pub fn of(shot: Shot) -> Result<Self> {
        let Shot { size: [width, height], azimuth, elevation, zoom, .. } = shot;
        for (fits, rule) in [
            (SIDES.contains(&width) && SIDES.contains(&height), "a picture's sides must be from 16 to 4096 pixels"),
            (azimuth.is_finite() && elevation.abs() <= 90.0, "the camera's elevation must be from -90 to 90 degrees"),
            ((0.05..=20.0).contains(&zoom), "the zoom must be from 0.05 to 20"),
        ] {
            fits.then_some(()).ok_or_else(|| Error::Argument(rule.into()))?;
        }
        let mut look = Look::of(shot.view);
        look.solids = shot.solids;
        (look.contacts, look.limits, look.labels) = (shot.contacts, shot.limits, shot.labels);
        Ok(Self { surface: device::offscreen(width, height)?, shot, look, bounds: None, stage: None })
    }

    /// The world as it is now, framed to fit, as the bytes of a PNG file.
    pub fn png(&mut self, world: &World) -> Result<Vec<u8>> {
        (self.bounds, self.stage) = (None, None);
        let mut png = Cursor::new(Vec::new());
        self.picture(world)?
            .write_to(&mut png, image::ImageFormat::Png)
            .map_err(|error| Error::Graphics(format!("cannot encode the picture: {error}")))?;
        Ok(png.into_inner())
    }

    /// Widens the framing to hold the world as it is now.
    pub(super) fn cover(&mut self, world: &World) {
        self.bounds = Some(self.bounds.map_or_else(|| Bounds::of(world), |bounds| bounds.widened(Bounds::of(world))));
    }

    /// Does all that a picture takes but the drawing, for measuring that.
    #[doc(hidden)]
    pub fn prepare(&mut self, world: &World) -> Result<()> {
        let (shot, window) = (&self.shot, self.surface.window_mut());
        // A script may remove it later, and the camera then stays where it is.
        let followed =
            shot.follow.as_ref().filter(|_| self.stage.is_none()).map(|name| world.body(world.find_body(name)?));
        let followed = followed.transpose()?;
        let stage = self.stage.get_or_insert_with(|| {
            let bounds = followed.map(Bounds::of_body).or(self.bounds).unwrap_or_else(|| Bounds::of(world));
            let viewpoint = Viewpoint { azimuth: shot.azimuth, elevation: shot.elevation, zoom: shot.zoom };
            Stage::new(window, world, bounds, viewpoint.camera(bounds, shot.size[0] as f32 / shot.size[1] as f32))
        });
        stage.followed.clone_from(&shot.follow);
        stage.pose(world, points(world), world.colliders().map(Collider::pose), 0.0);
        self.look.draw(window, stage, world);
        Ok(())
    }

    pub(super) fn picture(&mut self, world: &World) -> Result<RgbImage> {
        self.prepare(world)?;
        let stage = self.stage.as_mut().expect("it was just prepared");
        Ok(kiss3d::pollster::block_on(self.surface.render_image_3d(&mut stage.scene, &mut stage.camera)))
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Renderer").field("shot", &self.shot).finish_non_exhaustive()
    }
}
