//! Materials, and the textures and pictures that they use, each written once.

use std::collections::HashMap;
use std::io;

use serde_json::{Value, json};

use super::glb::Glb;
use crate::appearance::{Library, Material, Picture, Texture};
use crate::import::gltf::extensions;
use crate::import::gltf::lists::Lists;

#[derive(Default)]
pub struct Materials {
    /// The index of each material, texture and sampler, by its list and its JSON.
    items: HashMap<(&'static str, String), usize>,
    images: Vec<(Picture, usize)>,
}

impl Materials {
    /// For a surface that has this many sets of UVs. Returns its index.
    pub fn add(
        &mut self,
        glb: &mut Glb,
        mut material: Material,
        library: &Library,
        uv_sets: usize,
    ) -> io::Result<usize> {
        let mut textures = HashMap::new();
        for used in material.texture_uses().into_iter().filter(|used| used.mapping.set < uv_sets) {
            textures.insert(used.texture, self.texture(glb, &library.textures[used.texture], library)?);
        }
        material.renumber_textures(&mut |used| *textures.get(&used.texture).filter(|_| used.mapping.set < uv_sets)?);
        // This needs tangents, which are not written, or else a normal map to find them from.
        if material.json.0.get("normalTexture").is_none() {
            extensions::take(&mut material.json.0, "KHR_materials_anisotropy");
        }
        material.extensions().iter().for_each(|name| declare(glb, "extensionsUsed", name));
        Ok(self.item(glb, "materials", material.json.0))
    }

    /// `None` if glTF cannot hold its picture.
    fn texture(&mut self, glb: &mut Glb, texture: &Texture, library: &Library) -> io::Result<Option<usize>> {
        let picture = &library.pictures[texture.picture];
        let Some(format) = picture.format() else { return Ok(None) };
        let source = json!({ "source": self.image(glb, picture, format.media_type)? });
        let mut json = match format.extension {
            Some(name) => {
                ["extensionsUsed", "extensionsRequired"].into_iter().for_each(|list| declare(glb, list, name));
                json!({ "extensions": { name: source } })
            }
            None => source,
        };
        if texture.sampler.0.is_object() {
            json["sampler"] = self.item(glb, "samplers", texture.sampler.0.clone()).into();
        }
        Ok(Some(self.item(glb, "textures", json)))
    }

    fn image(&mut self, glb: &mut Glb, picture: &Picture, media_type: &str) -> io::Result<usize> {
        if let Some(&(_, index)) = self.images.iter().find(|(other, _)| other == picture) {
            return Ok(index);
        }
        let view = glb.view(|buffer| buffer.add(picture.bytes()))?;
        let index = glb.add("images", json!({ "bufferView": view, "mimeType": media_type }));
        self.images.push((picture.clone(), index));
        Ok(index)
    }

    fn item(&mut self, glb: &mut Glb, list: &'static str, json: Value) -> usize {
        *self.items.entry((list, json.to_string())).or_insert_with(|| glb.add(list, json))
    }
}

fn declare(glb: &mut Glb, list: &str, extension: &str) {
    if glb.list(list).iter().all(|name| name != extension) {
        glb.add(list, extension.into());
    }
}
