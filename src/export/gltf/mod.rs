//! A run as an animation in binary glTF: of a character's skeleton, if there is just one, and of all else by morph targets.

mod character;
mod glb;
mod materials;
mod morph;
mod primitive;
mod scenery;

use std::io;
use std::path::Path;

use self::character::Character;
use self::glb::{Animation, Clock, Glb};
use self::morph::Morphs;
use self::scenery::Scenery;
use super::Writer;
use super::frame::Frame;
use super::seam::{self, Seam};

struct GltfFile {
    glb: Glb,
    animation: Animation,
    clock: Clock,
    character: Option<Character>,
    morphs: Morphs,
    scenery: Scenery,
}

pub(super) fn create(path: &Path, frame: Frame, seam: Option<Seam>) -> io::Result<Box<dyn Writer>> {
    if seam.is_some() && seam::has_content(path) {
        return Err(seam::refusal("a .glb is written whole"));
    }
    let (mut glb, mut characters) =
        (Glb::create(path)?, frame.bodies().filter_map(|body| Some((body.id(), body.dressed()?.0))));
    let only = characters.next().filter(|_| characters.next().is_none());
    let character = only.map(|(body, costume)| Character::create(&mut glb, path, body, costume)).transpose()?;
    let morphs = Morphs::create(&mut glb, frame, character.as_ref().map(|character| character.body))?;
    let (animation, clock) = (Animation::named_after(path), Clock::beside(path)?);
    Ok(Box::new(GltfFile { glb, animation, clock, character, morphs, scenery: Scenery::default() }))
}

impl Writer for GltfFile {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        let time = self.clock.tick(frame.world.time())?;
        self.scenery.record(&mut self.glb, frame, time)?;
        self.character.iter_mut().try_for_each(|character| character.record(frame))?;
        self.morphs.record(&mut self.glb, frame)
    }

    fn warnings(&self) -> Vec<String> {
        [self.morphs.warnings(), self.scenery.warnings()].concat()
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let Self { mut glb, mut animation, mut clock, character, morphs, scenery } = *self;
        if character.is_some() || morphs.is_animated() {
            let times = clock.write(&mut glb)?;
            character.map_or(Ok(()), |character| character.finish(&mut glb, &mut animation, times, clock.count))?;
            morphs.animate(&mut glb, &mut animation, times)?;
        }
        scenery.finish(&mut glb, &mut animation)?;
        animation.finish(&mut glb);
        morphs.finish(&mut glb)?;
        glb.finish()
    }
}
