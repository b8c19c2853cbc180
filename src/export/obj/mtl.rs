//! The materials and pictures that all the frames of an OBJ sequence share.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::path::Path;

use super::as_name;
use crate::appearance::{
    Appearance, BASE_COLOR, Channel, Library, METALLIC_ROUGHNESS, Material, Picture, Statement, Uv,
};
use crate::export::batch::{Batch, checksum};
use crate::export::frame::Surface;

/// How each of a glTF material's textures is written. An MTL map is a whole picture, so a channel of one becomes a picture.
const MAPS: [(&str, &str, Option<Channel>); 6] = [
    ("map_Kd", BASE_COLOR, None),
    ("map_Pr", METALLIC_ROUGHNESS, Some(Channel::ROUGHNESS)),
    ("map_Pm", METALLIC_ROUGHNESS, Some(Channel::METALNESS)),
    ("map_Ka", "/occlusionTexture", Some(Channel::OCCLUSION)),
    ("map_Ke", "/emissiveTexture", None),
    ("map_Bump", "/normalTexture", None),
];

pub struct MtlFile {
    /// What its own name, and its pictures', start with.
    stem: String,
    /// Whether frames of an earlier run stay, which use the materials and pictures that are there.
    is_continued: bool,
    blocks: Vec<Block>,
    maps: Vec<Map>,
}

struct Block {
    name: String,
    /// The lines after its name.
    text: String,
}

/// A picture that is written.
struct Map {
    source: Picture,
    channel: Option<Channel>,
    name: String,
    file: Picture,
}

/// The sequence's own, with an escape for what would end a file's name in a statement.
fn stem_of(path: &Path) -> String {
    let ends_a_name = |letter: char| letter.is_whitespace() || letter.is_control() || "#\\\"%".contains(letter);
    let escape = |letter: char| if ends_a_name(letter) { format!("%{:02X}", u32::from(letter)) } else { letter.into() };
    path.file_stem().unwrap_or_default().to_string_lossy().chars().map(escape).collect()
}

fn is_a_picture(stem: &str, name: &OsStr) -> bool {
    let sum = Path::new(name).file_stem().and_then(|own| own.to_str()?.strip_prefix(stem)?.strip_prefix("_texture_"));
    sum.is_some_and(|sum| sum.len() == checksum(&[]).len() && sum.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// An OBJ has one set. A material from an MTL file transforms it by its own statements, and any other has that done here.
pub fn uvs(appearance: &Appearance) -> Cow<'_, [[Uv; 3]]> {
    let is_from_mtl = appearance.library.materials.iter().any(|material| !material.statements.is_empty());
    appearance.uv_sets.first().filter(|_| is_from_mtl).map_or_else(|| appearance.base_uvs(), |set| set.into())
}

impl MtlFile {
    fn new(path: &Path, is_continued: bool) -> Self {
        Self { stem: stem_of(path), is_continued, blocks: Vec::new(), maps: Vec::new() }
    }

    pub fn owns(path: &Path, name: &OsStr) -> bool {
        let own = Self::new(path, false);
        name == &*own.name() || is_a_picture(&own.stem, name)
    }

    pub fn create(path: &Path, batch: &Batch, is_continued: bool) -> io::Result<Self> {
        let mut own = Self::new(path, is_continued);
        batch
            .neighbours()?
            .iter()
            .filter(|name| Self::owns(path, name))
            .try_for_each(|name| batch.check_may_replace(name))?;
        let earlier = batch.place(own.name().as_ref());
        if is_continued && earlier.exists() {
            for line in fs::read_to_string(earlier)?.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
                if let Some(name) = line.strip_prefix("newmtl ") {
                    own.blocks.push(Block { name: name.to_owned(), text: String::new() });
                } else if let Some(block) = own.blocks.last_mut() {
                    block.text.extend([line, "\n"]);
                }
            }
        }
        Ok(own)
    }

    pub fn name(&self) -> String {
        format!("{}_materials.mtl", self.stem)
    }

    /// Adds a surface's materials, and returns the name of each by its place in the surface's library.
    pub fn names_for(&mut self, surface: &Surface, object: &str) -> HashMap<Option<u32>, String> {
        let (appearance, mut names) = (&*surface.appearance, HashMap::new());
        for triangle in 0..surface.triangles.len() {
            names.entry(appearance.materials.get(triangle).copied().flatten()).or_insert_with(|| {
                let material = surface.material(appearance.material_of(triangle));
                let text = match &material.statements[..] {
                    [] => self.translate(&material, &appearance.library),
                    statements => self.repeat(statements, &appearance.library, surface.tint),
                };
                self.add(material.name().filter(|name| !name.trim().is_empty()).unwrap_or(object), text)
            });
        }
        names
    }

    /// Returns its name, which has a number after it if another has the one that is wanted.
    fn add(&mut self, wanted: &str, text: String) -> String {
        let wanted = as_name(wanted.trim());
        let mut choices = [wanted.clone()].into_iter().chain((1..).map(|number| format!("{wanted}.{number:03}")));
        let is_free = |name: &String| self.blocks.iter().all(|block| block.name != *name || block.text == text);
        let name = choices.find(is_free).unwrap_or_default();
        if self.blocks.iter().all(|block| block.name != name) {
            self.blocks.push(Block { name: name.clone(), text });
        }
        name
    }

    /// Writes again what an MTL file said. `tint` is a linear colour in place of its own.
    fn repeat(&mut self, statements: &[Statement], library: &Library, tint: Option<[f64; 3]>) -> String {
        let mut line = |statement: &Statement| match statement.picture {
            Some(picture) => Some(format!("{} {}\n", statement.words, self.map(&library.pictures[picture], None)?)),
            None => Some(format!("{}\n", statement.words)),
        };
        let is_kept =
            |statement: &&Statement| tint.is_none() || statement.words.split_whitespace().next() != Some("Kd");
        statements.iter().filter(is_kept).filter_map(&mut line).chain(tint.map(|tint| color_line("Kd", tint))).collect()
    }

    /// The statements that are most like a glTF material, as Blender reads them.
    fn translate(&mut self, material: &Material, library: &Library) -> String {
        let (roughness, metalness) = (material.roughness(), material.metalness());
        let exponent = 1000.0 * (1.0 - roughness).powi(2);
        let mut text = color_line("Kd", material.color()) + &color_line("Ke", material.emission());
        text += &format!("Ns {exponent:.3}\nPr {roughness}\nPm {metalness}\n");
        let is_clear = material.blends() || material.cutoff().is_some();
        if is_clear {
            text += &format!("d {}\n", material.opacity());
        }
        let base = material.texture(BASE_COLOR).map(|used| used.mapping);
        for (keyword, pointer, channel) in
            MAPS.into_iter().chain(is_clear.then_some(("map_d", BASE_COLOR, Some(Channel::OPACITY))))
        {
            // The UVs are those of the base colour.
            let used = material
                .texture(pointer)
                .filter(|used| base.map_or(used.mapping.is_plain(), |base| base == used.mapping));
            if let Some(name) = used.and_then(|used| self.map(library.picture_of(&used), channel)) {
                text += &format!("{keyword} {name}\n");
            }
        }
        text
    }

    /// The name of the file that has a picture, or one channel of it. `None` if that cannot be decoded.
    fn map(&mut self, source: &Picture, channel: Option<Channel>) -> Option<String> {
        if let Some(map) = self.maps.iter().find(|map| map.channel == channel && map.source == *source) {
            return Some(map.name.clone());
        }
        let file = channel.map_or(Some(source.clone()), |channel| source.channel(channel).ok())?;
        let name = format!("{}_texture_{}.{}", self.stem, checksum(file.bytes()), file.format()?.ending);
        self.maps.push(Map { source: source.clone(), channel, name: name.clone(), file });
        Some(name)
    }

    /// Adds its files to the batch. Returns the names of those that the earlier run's frames used, if those frames go.
    pub fn finish(&self, batch: &mut Batch) -> io::Result<Vec<OsString>> {
        self.maps.iter().try_for_each(|map| batch.add_unsealed(map.name.as_ref(), map.file.bytes()))?;
        if !self.blocks.is_empty() {
            batch.add(self.name().as_ref(), |file| {
                self.blocks.iter().try_for_each(|block| writeln!(file, "newmtl {}\n{}", block.name, block.text))
            })?;
        }
        let is_stale =
            |name: &OsString| !self.is_continued && (*name == *self.name() || is_a_picture(&self.stem, name));
        Ok(batch.neighbours()?.into_iter().filter(is_stale).collect())
    }
}

fn color_line(keyword: &str, [red, green, blue]: [f64; 3]) -> String {
    format!("{keyword} {red:.6} {green:.6} {blue:.6}\n")
}
