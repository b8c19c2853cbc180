//! The parts of glTF's JSON that are read.

use std::collections::BTreeMap;

use nalgebra::{Matrix4, Quaternion};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Checked, Fault};
use crate::geometry::{Placement, Turn};

/// The largest magnitude of any number that is used.
pub const LARGEST: f64 = 1e9;

pub const INSTANCING: [&str; 3] = ["TRANSLATION", "ROTATION", "SCALE"];

macro_rules! objects {
    ($($name:ident { $($(#[$rule:meta])* $field:ident: $type:ty),* })*) => {$(
        #[derive(Deserialize)]
        #[cfg_attr(not(feature = "codecs"), allow(dead_code))]
        #[serde(rename_all = "camelCase", expecting = "an object")]
        pub struct $name {
            $($(#[$rule])* pub $field: $type),*
        }
    )*};
}

objects! {
    Files {
        #[serde(default)] buffers: Vec<Buffer>,
        #[serde(default)] buffer_views: Vec<View>,
        #[serde(default)] images: Vec<Image>
    }
    Buffer { uri: Option<String>, byte_length: usize, #[serde(default)] extensions: Value }
    View { buffer: usize, #[serde(default)] byte_offset: usize, byte_length: usize, byte_stride: Option<usize> }
    Image { uri: Option<String>, buffer_view: Option<usize> }
    Draco { buffer_view: usize, attributes: BTreeMap<String, u32> }
    Meshopt {
        buffer: usize,
        #[serde(default)] byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: Option<String>
    }

    Root {
        scene: Option<usize>,
        #[serde(default)] scenes: Vec<Scene>,
        #[serde(default)] nodes: Vec<Node>,
        #[serde(default)] meshes: Vec<Mesh>,
        #[serde(default)] skins: Vec<Skin>,
        #[serde(default)] animations: Vec<Animation>,
        #[serde(default)] accessors: Vec<Accessor>,
        #[serde(default)] buffer_views: Vec<View>,
        #[serde(default)] images: Vec<Image>
    }
    Scene { #[serde(default)] nodes: Vec<usize> }
    Node {
        #[serde(default)] name: String,
        #[serde(default)] children: Vec<usize>,
        matrix: Option<[f64; 16]>,
        translation: Option<[f64; 3]>,
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        mesh: Option<usize>,
        skin: Option<usize>,
        weights: Option<Vec<f64>>,
        #[serde(default)] extensions: Value
    }
    Mesh { name: Option<String>, primitives: Vec<Primitive>, weights: Option<Vec<f64>> }
    Primitive {
        attributes: BTreeMap<String, usize>,
        #[serde(default)] targets: Vec<BTreeMap<String, usize>>,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>
    }
    Skin { joints: Vec<usize>, skeleton: Option<usize>, inverse_bind_matrices: Option<usize> }

    Animation { #[serde(default)] name: String, channels: Vec<Channel>, samplers: Vec<Sampler> }
    Channel { sampler: usize, target: Target }
    Target { node: Option<usize>, path: String }
    Sampler { input: usize, output: usize, #[serde(default)] interpolation: Interpolation }

    Accessor {
        buffer_view: Option<usize>,
        #[serde(default)] byte_offset: usize,
        component_type: u32,
        #[serde(default)] normalized: bool,
        count: usize,
        #[serde(rename = "type")] kind: String,
        sparse: Option<Sparse>
    }
    Sparse { count: usize, indices: Run, values: Run }
    Run { buffer_view: usize, #[serde(default)] byte_offset: usize, component_type: Option<u32> }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    #[default]
    Linear,
    Step,
    CubicSpline,
}

pub fn read<T: DeserializeOwned>(json: &Value) -> Checked<T> {
    serde_path_to_error::deserialize(json).map_err(|error| {
        Fault::new(error.path().to_string().trim_start_matches('.'), format!("not valid glTF: {}", error.inner()))
    })
}

/// The item that an index refers to.
pub fn item<'a, T>(list: &'a [T], index: usize, noun: &str) -> Checked<&'a T> {
    list.get(index).ok_or_else(|| Fault::new("", format!("refers to {noun} {index}, but the file has {}", list.len())))
}

impl Root {
    /// Of each node: whether an animation changes the weights of its morph targets.
    pub fn morphing(&self) -> Vec<bool> {
        let mut morphing = vec![false; self.nodes.len()];
        let targets = self.animations.iter().flat_map(|clip| &clip.channels).map(|channel| &channel.target);
        for node in targets.filter(|target| target.path == "weights").filter_map(|target| target.node) {
            morphing.get_mut(node).into_iter().for_each(|own| *own = true);
        }
        morphing
    }
}

impl Primitive {
    /// The morph targets that have a weight; or if those are animated, all that move vertices.
    pub fn morphs(&self, weights: &[f64], are_animated: bool) -> impl Iterator<Item = MorphTarget> {
        self.targets.iter().enumerate().filter_map(move |(index, target)| {
            let (moves, weight) = (*target.get("POSITION")?, weights.get(index).copied().unwrap_or(0.0));
            (are_animated || weight != 0.0).then_some(MorphTarget { index, moves, weight })
        })
    }
}

pub struct MorphTarget {
    pub index: usize,
    /// An accessor.
    pub moves: usize,
    /// When no animation plays.
    pub weight: f64,
}

impl Node {
    /// When no animation plays.
    pub fn morph_weights<'a>(&'a self, mesh: &'a Mesh) -> &'a [f64] {
        self.weights.as_deref().or(mesh.weights.as_deref()).unwrap_or_default()
    }

    pub fn is_hidden(&self) -> bool {
        self.extensions["KHR_node_visibility"]["visible"] == false
    }

    /// The accessor of one of its instances' [`INSTANCING`].
    pub fn instancing(&self, attribute: &str) -> Option<usize> {
        self.extensions["EXT_mesh_gpu_instancing"]["attributes"][attribute].as_u64().map(|index| index as usize)
    }

    pub fn placement(&self) -> Checked<Placement> {
        let (translation, scale) = (self.translation.unwrap_or_default(), self.scale.unwrap_or([1.0; 3]));
        let rotation = self.rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]);
        let mut numbers = self.matrix.iter().flatten().chain(&translation).chain(&scale).chain(&rotation);
        if numbers.any(|number| number.abs() > LARGEST) {
            return Err(Fault::new("", "its transform has a number beyond ±1e9"));
        }
        if let Some(matrix) = &self.matrix {
            return Ok(Placement::of(&Matrix4::from_column_slice(matrix)));
        }
        let rotation =
            Turn::try_new(Quaternion::from(rotation), 1e-9).ok_or_else(|| Fault::new("rotation", "is all zeros"))?;
        Ok(Placement { translation: translation.into(), rotation, scale: scale.into() })
    }
}
