//! Small mesh files, made here.

use std::f64::consts::{PI, TAU};
use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub const TETRAHEDRON: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

/// A PNG of one row of these colours.
pub fn png(colors: &[[u8; 3]]) -> Vec<u8> {
    picture(colors, image::ImageFormat::Png)
}

pub fn picture(colors: &[[u8; 3]], format: image::ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::RgbImage::from_fn(colors.len() as u32, 1, |x, _| colors[x as usize].into())
        .write_to(&mut file, format)
        .unwrap();
    file.into_inner()
}

pub fn data_url(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}

/// A glTF file that has one node, whose mesh is the cube from 0 to 1 with UVs that are its X and Y.
pub struct Cube {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Cube {
    pub fn corners() -> impl Iterator<Item = [f32; 3]> {
        (0..8).map(|bits| [1, 2, 4].map(|bit| f32::from(bits & bit != 0)))
    }

    pub fn new() -> Self {
        let json = json!({
            "asset": { "version": "2.0" }, "scene": 0, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
            "bufferViews": [], "accessors": [],
        });
        let mut cube = Self { json, buffer: Vec::new() };
        let positions = cube.floats("VEC3", 8, Self::corners().flatten());
        let uvs = cube.floats("VEC2", 8, Self::corners().flat_map(|[x, y, _]| [x, y]));
        let sides = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6_u8]];
        let indices = cube.accessor("SCALAR", 5121, 36, sides.map(|[a, b, c, d]| [a, b, c, a, c, d]).as_flattened());
        let attributes = json!({ "POSITION": positions, "TEXCOORD_0": uvs });
        cube.json["meshes"] = json!([{ "primitives": [{ "attributes": attributes, "indices": indices }] }]);
        cube
    }

    pub fn floats(&mut self, kind: &str, count: usize, numbers: impl IntoIterator<Item = f32>) -> usize {
        self.accessor(kind, 5126, count, &Vec::from_iter(numbers.into_iter().flat_map(f32::to_le_bytes)))
    }

    pub fn accessor(&mut self, kind: &str, number_type: u32, count: usize, bytes: &[u8]) -> usize {
        let index = self.json["accessors"].as_array().unwrap().len();
        let view = json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len() });
        let accessor = json!({ "bufferView": index, "componentType": number_type, "count": count, "type": kind });
        self.json["bufferViews"].as_array_mut().unwrap().push(view);
        self.json["accessors"].as_array_mut().unwrap().push(accessor);
        self.buffer.extend(bytes);
        index
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Gives it one material, whose base colour is this picture.
    pub fn with_picture(mut self, uri: &str) -> Self {
        self.json["images"] = json!([{ "uri": uri }]);
        self.json["textures"] = json!([{ "source": 0 }]);
        self.json["materials"] =
            json!([{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 }, "metallicFactor": 0 } }]);
        self.primitive()["material"] = 0.into();
        self
    }

    /// With its buffer at this URI.
    pub fn text_naming(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.buffer.len(), "uri": uri }]);
        json.to_string()
    }

    pub fn text(&self) -> String {
        self.text_naming(&data_url(&self.buffer))
    }
}

/// An OBJ of the surface that a profile sweeps about Y. That goes from 0 to 1, and gives a radius and a height. A face is kept if
/// its first corner is.
pub fn lathe(profile: impl Fn(f64) -> [f64; 2], is_kept: impl Fn([f64; 3]) -> bool) -> String {
    const STEPS: usize = 48;
    let point = |index: usize| {
        let ([radius, height], turn) =
            (profile((index / STEPS) as f64 / STEPS as f64), TAU * (index % STEPS) as f64 / STEPS as f64);
        [radius * turn.cos(), height, radius * turn.sin()]
    };
    let vertices = (0..STEPS * (STEPS + 1)).map(point).map(|[x, y, z]| format!("v {x:.7} {y:.7} {z:.7}\n"));
    let faces = (0..STEPS * STEPS).filter(|&corner| is_kept(point(corner))).map(|corner| {
        let [here, next] = [corner, corner / STEPS * STEPS + (corner + 1) % STEPS].map(|own| own + 1);
        format!("f {here} {} {}\nf {here} {} {next}\n", here + STEPS, next + STEPS, next + STEPS)
    });
    vertices.chain(faces).collect()
}

/// A profile for [`lathe`]: of a ball 1 m across, from its bottom.
pub fn ball(along: f64) -> [f64; 2] {
    [0.5 * (PI * along).sin(), -0.5 * (PI * along).cos()]
}
