//! How a file's surface looks: its materials, pictures, UVs and colours. The simulation needs none of it, and the viewer and
//! the exports need all of it.
//!
//! These types are part of the snapshot format.

mod material;
mod picture;
pub mod srgb;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

pub use material::{BASE_COLOR, Json, METALLIC_ROUGHNESS, Material, Statement, TextureUse};
pub use picture::{Channel, Picture};
use serde::{Deserialize, Serialize};

/// From a picture's top left.
pub type Uv = [f32; 2];

/// Linear red, green, blue and opacity.
pub type Rgba = [f32; 4];

pub const WHITE: Rgba = [1.0; 4];

/// Each list is of every triangle, or is empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Appearance {
    pub library: Arc<Library>,
    /// Places among the library's materials.
    pub materials: Vec<Option<u32>>,
    pub uv_sets: Vec<Vec<[Uv; 3]>>,
    pub colors: Vec<[Rgba; 3]>,
}

/// The materials of one file, and what they use.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Library {
    pub materials: Vec<Material>,
    pub textures: Vec<Texture>,
    pub pictures: Vec<Picture>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Texture {
    /// A place among the library's pictures.
    pub picture: usize,
    /// How it wraps and is filtered, as in glTF; or null.
    pub sampler: Json,
}

/// The triangles that have one material, or none.
pub struct Patch<'a> {
    pub material: Option<&'a Material>,
    pub triangles: Vec<usize>,
}

impl Library {
    /// Returns the texture's index.
    pub fn add_texture(&mut self, picture: usize, sampler: Json) -> usize {
        self.textures.push(Texture { picture, sampler });
        self.textures.len() - 1
    }

    /// Returns its index, which is that of any like it.
    pub fn add_picture(&mut self, picture: Picture) -> usize {
        self.pictures.iter().position(|other| *other == picture).unwrap_or_else(|| {
            self.pictures.push(picture);
            self.pictures.len() - 1
        })
    }

    pub fn picture_of(&self, used: &TextureUse) -> &Picture {
        &self.pictures[self.textures[used.texture].picture]
    }

    fn is_whole(&self) -> bool {
        let has_picture = |picture: usize| picture < self.pictures.len();
        let is_whole = |material: &Material| {
            material.json.0.is_object()
                && material.texture_uses().iter().all(|used| used.texture < self.textures.len())
                && material.statements.iter().filter_map(|statement| statement.picture).all(has_picture)
        };
        self.materials.iter().all(is_whole) && self.textures.iter().all(|texture| has_picture(texture.picture))
    }
}

impl Appearance {
    /// With one set of UVs, or none if it is empty, and nothing else.
    pub fn of_uvs(uvs: Vec<[Uv; 3]>) -> Self {
        Self { uv_sets: Vec::from_iter((!uvs.is_empty()).then_some(uvs)), ..Self::default() }
    }

    /// Gives each of this many triangles one material: a picture, and nothing else.
    pub fn cover_with(&mut self, picture: Picture, triangles: usize) {
        let mut library = Library { pictures: vec![picture], ..Library::default() };
        let texture = library.add_texture(0, Json::default());
        library.materials.push(Material::of_texture(texture));
        self.library = library.into();
        self.materials = vec![Some(0); triangles];
    }

    pub fn material_of(&self, triangle: usize) -> Option<&Material> {
        let index = (*self.materials.get(triangle)?)?;
        Some(&self.library.materials[index as usize])
    }

    /// Of a surface of this many triangles, in the order of the library. There is always at least one.
    pub fn patches(&self, triangles: usize) -> Vec<Patch<'_>> {
        if self.materials.is_empty() {
            return vec![Patch { material: None, triangles: (0..triangles).collect() }];
        }
        let mut patches = BTreeMap::<Option<u32>, Vec<usize>>::new();
        for (triangle, &material) in self.materials.iter().enumerate() {
            patches.entry(material).or_default().push(triangle);
        }
        patches.into_values().map(|triangles| Patch { material: self.material_of(triangles[0]), triangles }).collect()
    }

    /// What every triangle's material agrees on, if they do.
    pub fn shared<'a, T: PartialEq>(&'a self, property: impl Fn(&'a Material) -> Option<T>) -> Option<T> {
        let mut runs =
            self.materials.chunk_by(PartialEq::eq).map(|run| property(&self.library.materials[run[0]? as usize]));
        let first = runs.next()??;
        runs.all(|own| own.as_ref() == Some(&first)).then_some(first)
    }

    /// Where each triangle's corners are in the picture that colours it, or else its first UVs; or empty.
    pub fn base_uvs(&self) -> Cow<'_, [[Uv; 3]]> {
        let Some(first) = self.uv_sets.first() else { return Cow::Borrowed(&[]) };
        let (mut uvs, mut start) = (Cow::Borrowed(&first[..]), 0);
        for run in self.materials.chunk_by(PartialEq::eq) {
            let used = self.material_of(start).and_then(|material| material.texture(BASE_COLOR));
            if let Some(used) = used.filter(|used| !used.mapping.is_plain()) {
                let set = self.uv_sets.get(used.mapping.set).unwrap_or(first);
                let span = start..start + run.len();
                for (own, corners) in uvs.to_mut()[span.clone()].iter_mut().zip(&set[span]) {
                    *own = corners.map(|uv| used.mapping.apply(uv));
                }
            }
            start += run.len();
        }
        uvs
    }

    /// Follows its own `count` triangles with the `more` of another that has the same library.
    pub fn append(&mut self, count: usize, other: &Self, more: usize) {
        fn join<T: Clone>(own: &mut Vec<T>, count: usize, other: &[T], more: usize, blank: T) {
            if !own.is_empty() || !other.is_empty() {
                own.resize(count, blank.clone());
                own.extend_from_slice(other);
                own.resize(count + more, blank);
            }
        }
        self.library = other.library.clone();
        join(&mut self.materials, count, &other.materials, more, None);
        join(&mut self.colors, count, &other.colors, more, [WHITE; 3]);
        self.uv_sets.resize(self.uv_sets.len().max(other.uv_sets.len()), Vec::new());
        for (index, set) in self.uv_sets.iter_mut().enumerate() {
            set.resize(count, Default::default());
            set.extend(other.uv_sets.get(index).into_iter().flatten());
            set.resize(count + more, Default::default());
        }
    }

    /// Whether it could be of this many triangles.
    pub fn fits(&self, triangles: usize) -> bool {
        [self.materials.len(), self.colors.len()].iter().all(|count| [0, triangles].contains(count))
            && self.uv_sets.iter().all(|set| set.len() == triangles)
            && self.materials.iter().flatten().all(|&material| (material as usize) < self.library.materials.len())
            && self.library.is_whole()
    }
}
