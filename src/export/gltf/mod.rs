//! A run as an animation in binary glTF.

mod character;
mod glb;
mod materials;
mod morph;
mod primitive;
mod scenery;

use std::io;
use std::path::Path;

use self::character::CharacterFile;
use self::morph::MorphFile;
use super::Writer;
use super::frame::Frame;
use super::seam::{self, Seam};

pub(super) fn create(path: &Path, frame: Frame, seam: Option<Seam>) -> io::Result<Box<dyn Writer>> {
    if seam.is_some() && seam::has_content(path) {
        return Err(seam::refusal("a .glb is written whole"));
    }
    let mut bodies = frame.bodies();
    let lone = bodies.next().filter(|_| bodies.next().is_none());
    Ok(match lone.and_then(|body| body.dressed()) {
        Some((costume, _)) => Box::new(CharacterFile::create(path, costume)?),
        None => Box::new(MorphFile::create(path, frame)?),
    })
}
