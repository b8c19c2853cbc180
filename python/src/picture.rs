//! Pictures of a world.

use pyo3::prelude::*;

use crate::error::Raise;
use crate::world::World;

/// Of a picture in a notebook, in pixels.
const NOTEBOOK: [u32; 2] = [640, 400];

/// What is not given is as in `sinew render`.
#[derive(Default)]
#[cfg_attr(not(feature = "viewer"), allow(dead_code, reason = "there is nothing to take it"))]
struct Camera {
    size: Option<[u32; 2]>,
    view: Option<String>,
    azimuth: Option<f64>,
    elevation: Option<f64>,
    zoom: Option<f64>,
    follow: Option<String>,
    contacts: bool,
}

#[cfg(feature = "viewer")]
fn png(world: &sinew::World, camera: Camera) -> sinew::Result<Vec<u8>> {
    use sinew::viewer::{Renderer, Shot, View};

    let mut shot = Shot::default();
    shot.view = match camera.view.as_deref().unwrap_or("shaded") {
        "shaded" => View::Shaded,
        "links" => View::Links,
        "strain" => View::Strain,
        "force" => View::Force,
        other => {
            return Err(sinew::Error::Argument(format!(
                "there is no view `{other}`; use shaded, links, strain or force"
            )));
        }
    };
    shot.size = camera.size.unwrap_or(shot.size);
    shot.azimuth = camera.azimuth.unwrap_or(shot.azimuth);
    shot.elevation = camera.elevation.unwrap_or(shot.elevation);
    shot.zoom = camera.zoom.unwrap_or(shot.zoom);
    shot.follow = camera.follow;
    shot.contacts = camera.contacts;
    Renderer::of(shot)?.png(world)
}

#[cfg(not(feature = "viewer"))]
fn png(_: &sinew::World, _: Camera) -> sinew::Result<Vec<u8>> {
    Err(sinew::Error::Graphics("this build cannot draw; build it with the `viewer` feature".into()))
}

#[pymethods]
impl World {
    /// A picture of it, as the bytes of a PNG file. It needs a graphics adapter, but no display. Angles are in degrees.
    #[pyo3(signature = (*, size = None, view = None, azimuth = None, elevation = None, zoom = None, follow = None, contacts = false))]
    #[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn render(
        &self,
        py: Python,
        size: Option<[u32; 2]>,
        view: Option<String>,
        azimuth: Option<f64>,
        elevation: Option<f64>,
        zoom: Option<f64>,
        follow: Option<String>,
        contacts: bool,
    ) -> PyResult<Vec<u8>> {
        py.detach(|| png(&self.0, Camera { size, view, azimuth, elevation, zoom, follow, contacts })).raise()
    }

    /// A notebook shows its text instead if this is `None`.
    fn _repr_png_(&self, py: Python) -> Option<Vec<u8>> {
        py.detach(|| png(&self.0, Camera { size: Some(NOTEBOOK), ..Camera::default() })).ok()
    }
}
