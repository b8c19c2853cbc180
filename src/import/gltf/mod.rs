//! glTF 2.0 scenes: their nodes, meshes, skins and animations.
//!
//! The `gltf` crate panics on some damaged files and drops what it does not know, and a character
//! must be written out again whole. So this keeps the file's own JSON, and checks what it reads.

mod accessor;
mod blender;
mod budget;
mod clip;
#[cfg_attr(not(feature = "codecs"), path = "no_compression.rs")]
mod compression;
mod container;
pub mod extensions;
mod hierarchy;
pub mod lists;
mod materials;
mod package;
mod piece;
mod scene;
mod schema;

use std::sync::Arc;

pub use clip::Clip;
use container::Container;
pub use container::companions;
use hierarchy::Hierarchy;
pub use package::Package;
pub use piece::Piece;

use super::files::read_file;
use super::model::{Group, Model, Object};
use crate::error::{Checked, Fault, Result, suggestion, try_each};
use crate::import::Location;

#[derive(Debug)]
pub struct Gltf {
    pub package: Package,
    pub hierarchy: Hierarchy,
    /// Of the scene that it shows: those that have triangles, and those that have only lines or points.
    pieces: Vec<Piece>,
    bare_pieces: Vec<Piece>,
    /// Of each node.
    homes: Vec<blender::Home>,
    pub clips: Vec<Clip>,
    /// What was left out.
    pub warnings: Vec<String>,
}

impl Gltf {
    /// Reads a `.gltf` with the files that it names, or a `.glb`.
    pub fn open(location: &Location) -> Result<Self> {
        let bytes = read_file(location)?;
        let read = |file: Container| {
            extensions::check_required(&file.json).and_then(|()| Self::read(file, Some(&location.folder())))
        };
        Container::read(&bytes).and_then(read).map_err(|fault| fault.in_file(location))
    }

    /// Reads one that [`Package::to_glb`] wrote, and no other file.
    pub fn from_glb(bytes: &[u8]) -> Checked<Self> {
        Self::read(Container::read(bytes)?, None)
    }

    fn read(file: Container, folder: Option<&Location>) -> Checked<Self> {
        let mut warnings = Vec::new();
        let package = Package::gather(file, folder, &mut warnings)?;
        let root = schema::read(&package.json)?;
        let hierarchy = Hierarchy::read(&root)?;
        budget::check(&root, &hierarchy)?;
        let reader = accessor::Reader { root: &root, bin: &package.bin };
        let library = Arc::new(materials::read(&package.json, reader));
        let (bare_pieces, pieces): (Vec<Piece>, Vec<Piece>) =
            scene::pieces(reader, &hierarchy, &library)?.into_iter().partition(|piece| piece.mesh.triangles.is_empty());
        if !pieces.is_empty() && !bare_pieces.is_empty() {
            warnings.push(format!("{} parts of its meshes have no triangles, and are left out", bare_pieces.len()));
        }
        let clips = try_each("animations", &root.animations, |animation| Clip::read(animation, reader))?;
        Ok(Self { homes: blender::homes(&root, &hierarchy), package, hierarchy, pieces, bare_pieces, clips, warnings })
    }

    pub fn has_skin(&self) -> bool {
        self.pieces.iter().any(Piece::is_skinned)
    }

    fn is_worn(&self, piece: &Piece) -> bool {
        self.hierarchy.lineage(piece.anchors[0].0).any(|node| self.hierarchy.nodes[node].is_joint)
    }

    /// The pieces with triangles that its joints move.
    pub fn worn(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().filter(|piece| self.is_worn(piece))
    }

    /// Those, and then the ones without.
    pub fn carried(&self) -> impl Iterator<Item = &Piece> {
        self.worn().chain(self.bare_pieces.iter().filter(|piece| self.is_worn(piece)))
    }

    /// What Blender makes of these pieces, whose vertices are numbered one after another.
    pub fn objects<'a>(&self, pieces: impl Iterator<Item = &'a Piece>) -> Vec<Object> {
        blender::objects(pieces, &self.homes, &self.hierarchy)
    }

    /// Every mesh of the scene, where its node puts it.
    pub fn model(&self) -> Model {
        let globals = self.hierarchy.globals(&self.hierarchy.locals(), |_| None);
        let all = || self.pieces.iter().chain(&self.bare_pieces);
        let mut model = Model { objects: self.objects(all()), warnings: self.warnings.clone(), ..Model::default() };
        let is_painted = all().any(|piece| !piece.paint.is_empty());
        for piece in all() {
            let (first, triangles) = (model.mesh.vertices.len() as u32, &piece.mesh.triangles);
            model.appearance.append(model.mesh.triangles.len(), &piece.appearance, triangles.len());
            model.mesh.vertices.extend(piece.vertices(&globals));
            model.mesh.triangles.extend(triangles.iter().map(|triangle| triangle.map(|corner| first + corner)));
            if self.pieces.is_empty() {
                model.lines.extend(piece.lines.iter().map(|line| line.map(|end| first + end)));
            }
            if is_painted {
                model.paint.extend(&piece.paint);
                model.paint.resize(model.mesh.vertices.len(), [1.0; 3]);
            }
            let name = self.hierarchy.nodes[piece.place.node].name.clone();
            model.groups.push(Group { name, vertices: (first..model.mesh.vertices.len() as u32).collect() });
        }
        model
    }

    /// By name, or else by index.
    pub fn clip(&self, name: &str) -> Checked<&Clip> {
        let by_index = || self.clips.get(name.parse::<usize>().ok()?);
        self.clips.iter().find(|clip| clip.name == name).or_else(by_index).ok_or_else(|| {
            let label = |(index, clip): (usize, &Clip)| {
                if clip.name.is_empty() { index.to_string() } else { clip.name.clone() }
            };
            let labels: Vec<String> = self.clips.iter().enumerate().map(label).collect();
            let advice = if labels.is_empty() {
                "; it has none".into()
            } else {
                suggestion(name, labels.iter().map(|label| &**label))
            };
            Fault::new("", format!("the character has no animation named `{name}`{advice}"))
        })
    }
}
