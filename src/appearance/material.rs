//! A material, held as glTF's JSON, so that what Sinew does not understand of one is still written out again.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::Uv;

/// The JSON pointer to a material's main texture.
pub const BASE_COLOR: &str = "/pbrMetallicRoughness/baseColorTexture";

/// The same to its map of those two.
pub const METALLIC_ROUGHNESS: &str = "/pbrMetallicRoughness/metallicRoughnessTexture";

/// JSON that a snapshot holds as text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Json(pub Value);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Material {
    /// An object. Each `index` in it is a place among its library's textures.
    pub json: Json,
    /// What an MTL file said of it, if it is from one.
    pub statements: Vec<Statement>,
}

/// A line of an MTL file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statement {
    /// All but the name of a picture's file.
    pub words: String,
    /// A place among the library's pictures.
    pub picture: Option<usize>,
}

/// A material's use of a texture.
#[derive(Clone, Copy, Debug)]
pub struct TextureUse {
    /// A place among the library's textures.
    pub texture: usize,
    pub mapping: Mapping,
}

/// From a surface's UVs to a place in a picture, as in `KHR_texture_transform`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    /// Which of the surface's sets of UVs.
    pub set: usize,
    scale: [f64; 2],
    /// In radians.
    rotation: f64,
    offset: [f64; 2],
}

impl Mapping {
    const PLAIN: Self = Self { set: 0, scale: [1.0; 2], rotation: 0.0, offset: [0.0; 2] };

    pub fn is_plain(self) -> bool {
        self == Self::PLAIN
    }

    pub fn apply(self, uv: Uv) -> Uv {
        let [u, v] = [0, 1].map(|axis| self.scale[axis] * f64::from(uv[axis]));
        let (sin, cos) = libm::sincos(self.rotation);
        [(cos * u + sin * v + self.offset[0]) as f32, (cos * v - sin * u + self.offset[1]) as f32]
    }
}

impl TextureUse {
    /// From glTF's `textureInfo`.
    fn of(info: &Value) -> Option<Self> {
        let transform = &info["extensions"]["KHR_texture_transform"];
        let mapping = Mapping {
            set: transform["texCoord"].as_u64().or(info["texCoord"].as_u64()).unwrap_or(0) as usize,
            scale: numbers(&transform["scale"], Mapping::PLAIN.scale),
            rotation: transform["rotation"].as_f64().unwrap_or(0.0),
            offset: numbers(&transform["offset"], Mapping::PLAIN.offset),
        };
        Some(Self { texture: info["index"].as_u64()? as usize, mapping })
    }
}

fn numbers<const COUNT: usize>(list: &Value, usual: [f64; COUNT]) -> [f64; COUNT] {
    std::array::from_fn(|index| list[index].as_f64().unwrap_or(usual[index]))
}

impl Material {
    pub fn new(json: Map<String, Value>) -> Self {
        Self { json: Json(json.into()), statements: Vec::new() }
    }

    /// Of a surface whose file states nothing but this linear colour.
    pub fn plain(color: [f64; 3]) -> Self {
        let json =
            json!({ "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 0.7 }, "doubleSided": true });
        Self { json: Json(json), statements: Vec::new() }.recolored(color)
    }

    /// Of one whose file states nothing but this texture.
    pub fn of_texture(texture: usize) -> Self {
        let mut material = Self::plain([1.0; 3]);
        material.json.0["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": texture });
        material
    }

    /// With this linear colour in place of its own.
    pub fn recolored(mut self, [red, green, blue]: [f64; 3]) -> Self {
        let color = json!([red, green, blue, self.opacity()]);
        let surface = &mut self.json.0["pbrMetallicRoughness"];
        if !surface.is_object() {
            *surface = json!({});
        }
        surface["baseColorFactor"] = color;
        self
    }

    pub fn name(&self) -> Option<&str> {
        self.json.0["name"].as_str()
    }

    /// Linear red, green and blue, each from 0 to 1.
    pub fn color(&self) -> [f64; 3] {
        let specular_glossiness = &self.json.0["extensions"]["KHR_materials_pbrSpecularGlossiness"]["diffuseFactor"];
        let color =
            numbers(&self.json.0["pbrMetallicRoughness"]["baseColorFactor"], numbers(specular_glossiness, [1.0; 3]));
        color.map(|part| part.clamp(0.0, 1.0))
    }

    /// It counts only if the material [blends](Self::blends) or has a [cutoff](Self::cutoff).
    pub fn opacity(&self) -> f64 {
        self.json.0["pbrMetallicRoughness"]["baseColorFactor"][3].as_f64().unwrap_or(1.0)
    }

    pub fn blends(&self) -> bool {
        self.json.0["alphaMode"] == "BLEND"
    }

    /// If it is a mask: the opacity under which it is cut away.
    pub fn cutoff(&self) -> Option<f64> {
        (self.json.0["alphaMode"] == "MASK").then(|| self.json.0["alphaCutoff"].as_f64().unwrap_or(0.5))
    }

    pub fn roughness(&self) -> f64 {
        self.json.0["pbrMetallicRoughness"]["roughnessFactor"].as_f64().unwrap_or(1.0)
    }

    pub fn metalness(&self) -> f64 {
        self.json.0["pbrMetallicRoughness"]["metallicFactor"].as_f64().unwrap_or(1.0)
    }

    /// The linear light that it gives off.
    pub fn emission(&self) -> [f64; 3] {
        numbers(&self.json.0["emissiveFactor"], [0.0; 3])
    }

    /// The one at a JSON pointer, such as [`BASE_COLOR`].
    pub fn texture(&self, pointer: &str) -> Option<TextureUse> {
        const DIFFUSE: &str = "/extensions/KHR_materials_pbrSpecularGlossiness/diffuseTexture";
        let older = || self.json.0.pointer(DIFFUSE).filter(|_| pointer == BASE_COLOR);
        TextureUse::of(self.json.0.pointer(pointer).or_else(older)?)
    }

    pub fn texture_uses(&self) -> Vec<TextureUse> {
        let mut uses = Vec::new();
        self.clone().renumber_textures(&mut |used| {
            uses.push(used);
            Some(used.texture)
        });
        uses
    }

    /// Gives each texture that it uses another index, or drops it.
    pub fn renumber_textures(&mut self, renumber: &mut dyn FnMut(TextureUse) -> Option<usize>) {
        visit_objects(&mut self.json.0, &mut |object| {
            // By glTF's convention, in its extensions too, such a key ends so.
            object.retain(|key, info| {
                !key.ends_with("Texture")
                    || TextureUse::of(info).and_then(&mut *renumber).map(|index| info["index"] = index.into()).is_some()
            });
        });
    }

    /// The names of the glTF extensions that it uses.
    pub fn extensions(&self) -> Vec<String> {
        let mut names = Vec::new();
        visit_objects(&mut self.json.0.clone(), &mut |object| {
            names.extend(object.get("extensions").and_then(Value::as_object).into_iter().flat_map(Map::keys).cloned());
        });
        names
    }
}

/// Leaves out `extras`, which are a program's own notes.
fn visit_objects(json: &mut Value, visit: &mut dyn FnMut(&mut Map<String, Value>)) {
    if let Value::Object(object) = json {
        visit(object);
        object.iter_mut().filter(|(key, _)| *key != "extras").for_each(|(_, value)| visit_objects(value, visit));
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.to_string())
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}
