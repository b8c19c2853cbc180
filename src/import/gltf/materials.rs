//! A glTF file's materials, with the textures and pictures that they use.

use serde_json::Value;

use super::accessor::Reader;
use crate::appearance::{Json, Library, Material, Picture};

/// Every material keeps its place. A texture that has no picture is dropped from those that use it.
pub fn read(json: &Value, reader: Reader) -> Library {
    let mut library = Library::default();
    let pictures: Vec<Option<usize>> = (reader.root.images.iter())
        .map(|image| {
            library.pictures.push(Picture::new(reader.view(image.buffer_view?).ok()?)?);
            Some(library.pictures.len() - 1)
        })
        .collect();
    let items = |key: &str| json[key].as_array().into_iter().flatten();
    let textures: Vec<Option<usize>> = items("textures")
        .map(|texture| {
            // An extension offers a picture in another format, which may be the only one.
            let others = texture["extensions"].as_object().into_iter().flat_map(|extensions| extensions.values());
            let mut sources = [texture].into_iter().chain(others).filter_map(|own| own["source"].as_u64());
            let picture = sources.find_map(|source| *pictures.get(source as usize)?)?;
            let sampler = texture["sampler"].as_u64().map(|sampler| json["samplers"][sampler as usize].clone());
            Some(library.add_texture(picture, Json(sampler.filter(Value::is_object).into())))
        })
        .collect();
    for json in items("materials") {
        let mut material = Material::new(json.as_object().cloned().unwrap_or_default());
        material.renumber_textures(&mut |used| *textures.get(used.texture)?);
        library.materials.push(material);
    }
    library
}
