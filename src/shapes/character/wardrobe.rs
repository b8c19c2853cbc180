//! What the bodies of one rig need to know of its characters.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::retarget;
use crate::error::{Checked, Fault};
use crate::import::gltf::Gltf;
use crate::import::{self, Location};
use crate::rig::{Body, BodyKind, Document, NameList};

#[derive(Default)]
pub struct Wardrobe {
    /// By a character's file and those of its clips, so that bodies share them.
    opened: HashMap<Vec<PathBuf>, Arc<Gltf>>,
    /// Both by a character's name: its body, and the clips that the script has it follow.
    characters: HashMap<String, Body>,
    cued_clips: HashMap<String, Vec<String>>,
    /// Each piece of clothing that is only a part of its file.
    parts: Vec<Body>,
}

impl Wardrobe {
    pub fn of(rig: &Document) -> Self {
        let mut wardrobe = Self::default();
        for (index, body) in rig.all_bodies().enumerate() {
            if body.kind == BodyKind::Ragdoll && body.file.is_some() {
                wardrobe.characters.insert(body.name.clone().unwrap_or(format!("body{index}")), body.clone());
            } else if body.kind == BodyKind::Mesh && body.worn.is_some() && body.part.is_some() {
                wardrobe.parts.push(body.clone());
            }
        }
        for (name, clip) in rig.script.iter().filter_map(|cue| cue.body.clone().zip(cue.clip.clone())) {
            wardrobe.cued_clips.entry(name).or_default().push(clip);
        }
        wardrobe
    }

    /// A character's file, with the clips that it takes from others. `folder` is what those are relative to.
    pub(super) fn open(&mut self, body: &Body, folder: &Location) -> Checked<Arc<Gltf>> {
        let files = Vec::from_iter(body.files().map(|file| import::beside(folder, file)));
        let key = Vec::from_iter(files.iter().map(|file| file.path.clone()));
        if !self.opened.contains_key(&key) {
            let mut gltf = import::read_character(&files[0]).map_err(|error| Fault::new("file", error.to_string()))?;
            for file in &files[1..] {
                gltf = retarget::borrow_clips(&gltf, file).map_err(|error| Fault::new("clips", error.to_string()))?;
            }
            self.opened.insert(key.clone(), Arc::new(gltf));
        }
        Ok(self.opened[&key].clone())
    }

    pub(super) fn cued_clips(&self, character: &str) -> &[String] {
        self.cued_clips.get(character).map_or(&[], Vec::as_slice)
    }

    /// The wearer of a body that is a part of that one's own file.
    pub fn donor(&self, body: &Body, folder: &Location) -> Option<&Body> {
        let wearer = self.characters.get(&body.worn.as_ref()?.by)?;
        let identity = |body: &Body| body.file.as_ref().map(|file| import::beside(folder, file).identity());
        let is_cut_from_it = body.file.is_none() || identity(body) == identity(wearer);
        (body.kind == BodyKind::Mesh && body.part.is_some() && is_cut_from_it).then_some(wearer)
    }

    /// The names of the parts that are taken from a character's file for its clothes.
    pub(super) fn parts_taken_from(&self, character: &str, folder: &Location) -> impl Iterator<Item = &String> {
        let is_its = move |body: &&Body| {
            body.worn.as_ref().is_some_and(|worn| worn.by == character) && self.donor(body, folder).is_some()
        };
        self.parts.iter().filter(is_its).flat_map(|body| body.part.iter().flat_map(NameList::as_slice))
    }

    /// The body; or if it is a part of its wearer, the same in that one's place and motion.
    pub fn placed<'a>(&self, body: &'a Body, folder: &Location) -> Checked<Cow<'a, Body>> {
        let Some(wearer) = self.donor(body, folder) else { return Ok(Cow::Borrowed(body)) };
        let differences = [
            ("position", body.position != [0.0; 3] && body.position != wearer.position),
            ("rotation", body.rotation != [0.0; 3] && body.rotation != wearer.rotation),
            ("scale", body.scale.is_some() && body.scale != wearer.scale),
            ("units", body.units.is_some()),
            ("up", body.up.is_some()),
        ];
        if let Some((key, _)) = differences.into_iter().find(|difference| difference.1) {
            return Err(Fault::new(key, "a part of its wearer's own file has that one's place and size; remove this"));
        }
        let Body { position, rotation, velocity, .. } = *wearer;
        Ok(Cow::Owned(Body { position, rotation, velocity, scale: None, file: wearer.file.clone(), ..body.clone() }))
    }
}
