//! glTF 2.0 scenes: their nodes, meshes, skins and animations.
//!
//! The `gltf` crate panics on some damaged files and drops what it does not know, and a character
//! must be written out again whole. So this keeps the file's own JSON, and checks what it reads.

mod accessor;
mod bind;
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
pub mod vrm;

use std::sync::Arc;

pub use clip::{Channel, Clip, Property};
use container::Container;
pub use container::companions;
use hierarchy::Hierarchy;
use nalgebra::Matrix4;
pub use package::Package;
pub use piece::{Morph, Piece, Place};
use vrm::Avatar;

use super::files::read_file;
use super::model::{Group, Model, Object, Skinning, choose_parts};
use crate::error::{Checked, Fault, Result, inventory, try_each};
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
    pub avatar: Avatar,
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
        Self::of(package, warnings)
    }

    fn of(package: Package, mut warnings: Vec<String>) -> Checked<Self> {
        let root = schema::read(&package.json)?;
        let mut hierarchy = Hierarchy::read(&root)?;
        budget::check(&root, &hierarchy)?;
        let avatar = Avatar::read(&package.json, &hierarchy).unwrap_or_else(|fault| {
            warnings.push(format!("its VRM bones and springs are left out: {}: {}", fault.place, fault.cause));
            Avatar::default()
        });
        avatar.springs.iter().for_each(|spring| hierarchy.nodes[spring.node].is_joint = true);
        let reader = accessor::Reader { root: &root, bin: &package.bin };
        let library = Arc::new(materials::read(&package.json, reader));
        let (bare_pieces, pieces): (Vec<Piece>, Vec<Piece>) =
            scene::pieces(reader, &hierarchy, &library)?.into_iter().partition(|piece| piece.mesh.triangles.is_empty());
        let points = bare_pieces.iter().filter(|piece| piece.lines.is_empty()).count();
        if !pieces.is_empty() && points > 0 {
            warnings.push(format!("{points} parts of its meshes have no triangles, and are left out"));
        }
        let clips = try_each("animations", &root.animations, |animation| Clip::read(animation, reader))?;
        let homes = blender::homes(&root, &hierarchy);
        Ok(Self { homes, package, hierarchy, pieces, bare_pieces, clips, avatar, warnings })
    }

    /// The same file, with these animations after its own.
    pub fn with_clips(&self, clips: &[Clip]) -> Checked<Self> {
        let mut package = self.package.clone();
        clips.iter().try_for_each(|clip| clip.write(&mut package))?;
        Ok(Self { warnings: self.warnings.clone(), ..Self::of(package, Vec::new())? })
    }

    /// Whether joints move any of it: those of a skin, or spring bones.
    pub fn has_skin(&self) -> bool {
        self.pieces.iter().any(Piece::is_skinned) || !self.avatar.springs.is_empty() && self.worn().next().is_some()
    }

    /// How many morph targets each node's mesh has.
    pub fn morph_target_counts(&self) -> Vec<usize> {
        let json = &self.package.json;
        let count = |node: usize| {
            let mesh = &json["meshes"][json["nodes"][node]["mesh"].as_u64()? as usize];
            mesh["primitives"][0]["targets"].as_array().map(Vec::len)
        };
        (0..self.hierarchy.nodes.len()).map(|node| count(node).unwrap_or(0)).collect()
    }

    /// Of each node's morph targets, when no animation plays. Empty for one whose weights never change.
    pub fn morph_weights(&self) -> Vec<Vec<f64>> {
        let (mut weights, counts) = (vec![Vec::new(); self.hierarchy.nodes.len()], self.morph_target_counts());
        for piece in self.pieces.iter().filter(|piece| !piece.morphs.is_empty()) {
            let own = &mut weights[piece.place.node];
            own.resize(counts[piece.place.node], 0.0);
            piece
                .morphs
                .iter()
                .for_each(|morph| own.get_mut(morph.index).into_iter().for_each(|own| *own = morph.weight));
        }
        weights
    }

    /// The pieces with triangles that have one of these names: that of their node, mesh or material, or of their top joint.
    pub fn pieces_named(&self, names: &[String]) -> Checked<Vec<&Piece>> {
        let json = &self.package.json;
        let named = |list: &str, index: Option<u64>| json[list][index? as usize]["name"].as_str();
        let parts = self.pieces.iter().enumerate().flat_map(|(index, piece)| {
            let (node, material) = (piece.place.node, piece.appearance.materials.first().copied().flatten());
            let own = [
                named("nodes", Some(node as u64)),
                named("meshes", json["nodes"][node]["mesh"].as_u64()),
                named("materials", material.map(u64::from)),
                named("nodes", self.hierarchy.top_joint(piece.anchors[0].0).map(|joint| joint as u64)),
            ];
            own.into_iter().flatten().map(move |name| (name, index))
        });
        let mut chosen = choose_parts(names, parts.collect())?;
        chosen.dedup();
        Ok(chosen.into_iter().map(|index| &self.pieces[index]).collect())
    }

    fn is_worn(&self, piece: &Piece) -> bool {
        self.hierarchy.lineage(piece.anchors[0].0).any(|node| self.hierarchy.nodes[node].is_joint)
    }

    /// The pieces with triangles that its joints move.
    pub fn worn(&self) -> impl Iterator<Item = &Piece> + Clone {
        self.pieces.iter().filter(|piece| self.is_worn(piece))
    }

    /// Those without.
    pub fn worn_bare(&self) -> impl Iterator<Item = &Piece> {
        self.bare_pieces.iter().filter(|piece| self.is_worn(piece))
    }

    /// What Blender makes of these pieces, whose vertices are numbered one after another.
    pub fn objects<'a>(&self, pieces: impl Iterator<Item = &'a Piece>) -> Vec<Object> {
        blender::objects(pieces, &self.homes, &self.hierarchy)
    }

    /// Every mesh of the scene, where its node puts it.
    pub fn model(&self) -> Model {
        let globals = self.hierarchy.globals(&self.hierarchy.locals(), |_| None);
        self.model_of(&self.all_pieces(), &globals)
    }

    pub fn all_pieces(&self) -> Vec<&Piece> {
        self.pieces.iter().chain(&self.bare_pieces).collect()
    }

    /// Some of its pieces, when the nodes have these transforms. The lines of those with no triangles are read as well.
    pub fn model_of(&self, pieces: &[&Piece], globals: &[Matrix4<f64>]) -> Model {
        let objects = self.objects(pieces.iter().copied());
        let mut model = Model { objects, warnings: self.warnings.clone(), ..Model::default() };
        let is_painted = pieces.iter().any(|piece| !piece.paint.is_empty());
        for piece in pieces {
            let (first, triangles) = (model.mesh.vertices.len(), &piece.mesh.triangles);
            model.appearance.append(model.mesh.triangles.len(), &piece.appearance, triangles.len());
            model.mesh.vertices.extend(piece.vertices(globals));
            model.mesh.triangles.extend(triangles.iter().map(|triangle| triangle.map(|own| first as u32 + own)));
            model.lines.extend(piece.lines.iter().map(|line| line.map(|end| first as u32 + end)));
            if is_painted {
                model.paint.extend(&piece.paint);
                model.paint.resize(model.mesh.vertices.len(), [1.0; 3]);
            }
            for (name, values) in &piece.attributes {
                let all = model.attributes.entry(name.clone()).or_default();
                all.resize(first, 0.0);
                all.extend(values);
            }
            let name = self.hierarchy.nodes[piece.place.node].name.clone();
            model.groups.push(Group { name, vertices: (first as u32..model.mesh.vertices.len() as u32).collect() });
        }
        model
    }

    /// How the vertices of those pieces follow the joints. `None` if no joint moves any.
    pub fn skinning_of(&self, pieces: &[&Piece]) -> Option<Skinning> {
        let shares = pieces.iter().flat_map(|piece| {
            let share = |&(anchor, weight): &(u32, f64)| (piece.anchors[anchor as usize].0 as u32, weight as f32);
            let of_vertex = move |vertex: usize| piece.weights(vertex).iter().map(share).collect();
            let is_worn = self.is_worn(piece);
            (0..piece.mesh.vertices.len()).map(move |vertex| if is_worn { of_vertex(vertex) } else { Vec::new() })
        });
        let joints = || self.hierarchy.nodes.iter().map(|node| node.name.clone()).collect();
        pieces.iter().any(|piece| self.is_worn(piece)).then(|| Skinning { joints: joints(), shares: shares.collect() })
    }

    /// By name, or else by index.
    pub fn clip(&self, name: &str) -> Checked<&Clip> {
        self.find_clip(name).map(|index| &self.clips[index])
    }

    /// The place of that among its clips.
    pub fn find_clip(&self, name: &str) -> Checked<usize> {
        let by_index = || name.parse().ok().filter(|&index| index < self.clips.len());
        self.clips.iter().position(|clip| clip.name == name).or_else(by_index).ok_or_else(|| {
            let label = |(index, clip): (usize, &Clip)| {
                if clip.name.is_empty() { index.to_string() } else { clip.name.clone() }
            };
            let labels: Vec<String> = self.clips.iter().enumerate().map(label).collect();
            let advice = inventory(name, labels.iter().map(|label| &**label));
            Fault::new("", format!("the file has no animation named `{name}`{advice}"))
        })
    }
}
