//! Writes small skinned characters as glTF, for tests to open.

use base64::Engine;
use serde_json::{Value, json};
use sinew::nalgebra::{Matrix4, UnitQuaternion, Vector3};

/// A joint's parent and place in m, and the far corner and half-width of the box that it moves.
type Joint = (Option<usize>, [f32; 3], [f32; 3], f32);

const TRUNK: [Joint; 5] = [
    (None, [0.0, 0.95, 0.0], [0.0, 1.1, 0.0], 0.1),
    (Some(0), [0.0, 1.1, 0.0], [0.0, 1.3, 0.0], 0.1),
    (Some(1), [0.0, 1.3, 0.0], [0.0, 1.5, 0.0], 0.1),
    (Some(2), [0.0, 1.5, 0.0], [0.0, 1.6, 0.0], 0.04),
    (Some(3), [0.0, 1.6, 0.0], [0.0, 1.8, 0.0], 0.08),
];

/// The left side, in a T-pose. A parent from 5 on is on the same side.
const SIDE: [Joint; 9] = [
    (Some(2), [0.05, 1.45, 0.0], [0.2, 1.45, 0.0], 0.04),
    (Some(5), [0.2, 1.45, 0.0], [0.5, 1.45, 0.0], 0.04),
    (Some(6), [0.5, 1.45, 0.0], [0.75, 1.45, 0.0], 0.03),
    (Some(7), [0.75, 1.45, 0.0], [0.85, 1.45, 0.0], 0.02),
    (Some(8), [0.85, 1.45, 0.0], [0.92, 1.45, 0.0], 0.01),
    (Some(0), [0.1, 0.92, 0.0], [0.1, 0.5, 0.0], 0.07),
    (Some(10), [0.1, 0.5, 0.0], [0.1, 0.08, 0.0], 0.05),
    (Some(11), [0.1, 0.04, -0.02], [0.1, 0.04, 0.12], 0.04),
    (Some(12), [0.1, 0.03, 0.12], [0.1, 0.03, 0.18], 0.03),
];

/// The names of the trunk's joints, those of a side's with `*` for the side, and the words for the sides.
pub type Naming = (&'static str, &'static str, [&'static str; 2]);

pub const MIXAMO: Naming = (
    "mixamorig:Hips mixamorig:Spine mixamorig:Spine2 mixamorig:Neck mixamorig:Head",
    "mixamorig:*Shoulder mixamorig:*Arm mixamorig:*ForeArm mixamorig:*Hand mixamorig:*HandIndex1 mixamorig:*UpLeg mixamorig:*Leg mixamorig:*Foot mixamorig:*ToeBase",
    ["Left", "Right"],
);
pub const UNREAL: Naming = (
    "pelvis spine_01 spine_03 neck_01 head",
    "clavicle_* upperarm_* lowerarm_* hand_* index_01_* thigh_* calf_* foot_* ball_*",
    ["l", "r"],
);
pub const VRM: Naming = (
    "J_Bip_C_Hips J_Bip_C_Spine J_Bip_C_Chest J_Bip_C_Neck J_Bip_C_Head",
    "J_Bip_*_Shoulder J_Bip_*_UpperArm J_Bip_*_LowerArm J_Bip_*_Hand J_Bip_*_Index1 J_Bip_*_UpperLeg J_Bip_*_LowerLeg J_Bip_*_Foot J_Bip_*_ToeBase",
    ["L", "R"],
);

/// Its clip, "wave", lasts 1 s. It moves the hips at this many m/s along Z, and bends the left
/// elbow forward at a steady 90° a second.
pub const WALKING_SPEED: f64 = 2.0;

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    fn embedded(&self) -> Value {
        let text = base64::engine::general_purpose::STANDARD.encode(&self.bytes);
        json!({ "byteLength": self.bytes.len(), "uri": format!("data:application/octet-stream;base64,{text}") })
    }

    fn add(&mut self, bytes: Vec<u8>, component: u32, count: usize, kind: &str) -> usize {
        self.accessors
            .push(json!({ "bufferView": self.views.len(), "componentType": component, "count": count, "type": kind }));
        self.views.push(json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() }));
        self.bytes.extend(bytes);
        self.views.len() - 1
    }

    fn floats(&mut self, numbers: &[f32], width: usize, kind: &str) -> usize {
        let index = self.add(
            numbers.iter().flat_map(|number| number.to_le_bytes()).collect(),
            5126,
            numbers.len() / width,
            kind,
        );
        let bound = |pick: fn(f32, f32) -> f32| {
            (0..width).map(|part| numbers[part..].iter().copied().step_by(width).reduce(pick)).collect::<Vec<_>>()
        };
        (self.accessors[index]["min"], self.accessors[index]["max"]) = (json!(bound(f32::min)), json!(bound(f32::max)));
        index
    }
}

fn joints() -> Vec<Joint> {
    let side = |sign: f32, shift: usize| {
        let mirrored = move |[x, y, z]: [f32; 3]| [sign * x, y, z];
        SIDE.map(|(parent, from, to, width)| {
            (parent.map(|parent| if parent < 5 { parent } else { parent + shift }), mirrored(from), mirrored(to), width)
        })
    };
    [&TRUNK[..], &side(1.0, 0), &side(-1.0, SIDE.len())].concat()
}

/// The volume that its boxes fill, in m³. Their sides cut space into cells, each of which is wholly in or out.
pub fn volume() -> f64 {
    let boxes: Vec<_> = joints().into_iter().map(box_ends).collect();
    let [xs, ys, zs] = [0, 1, 2].map(|axis| {
        let mut cuts: Vec<f32> = boxes.iter().flatten().map(|end| end[axis]).collect();
        cuts.sort_by(f32::total_cmp);
        Vec::from_iter(cuts.windows(2).map(|pair| (0.5 * (pair[0] + pair[1]), f64::from(pair[1] - pair[0]))))
    });
    let cells =
        xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))).flat_map(|(x, y)| zs.iter().map(move |z| [x, y, z]));
    let is_filled = |cell: &[&(f32, f64); 3]| {
        let middle = Vector3::from(cell.map(|span| span.0));
        boxes.iter().any(|[low, high]| *low < middle && middle < *high)
    };
    cells.filter(is_filled).map(|cell| cell.iter().map(|span| span.1).product::<f64>()).sum()
}

/// The lowest corner of a joint's box, and the highest.
fn box_ends((_, from, to, width): Joint) -> [Vector3<f32>; 2] {
    let (from, to) = (Vector3::from(from), Vector3::from(to));
    let girth = (to - from).map(|part| if part == 0.0 { width } else { 0.0 });
    [from.inf(&to) - girth, from.sup(&to) + girth]
}

/// The triangles of a joint's box, wound outward.
fn box_corners(joint: Joint) -> impl Iterator<Item = f32> {
    let ends = box_ends(joint);
    let sides = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let corners = sides.into_iter().flat_map(|[a, b, c, d]: [usize; 4]| [a, b, c, a, c, d]);
    corners.flat_map(move |corner| [0, 1, 2].map(|axis| ends[corner >> axis & 1][axis]))
}

/// A figure of boxes, 1.8 m tall. Its joints come first among the nodes; then its mesh; and then
/// the armature above them all, which has these keys.
pub fn character((trunk, side, sides): Naming, armature: Value) -> Value {
    let (joints, mut buffer) = (joints(), Buffer::default());
    let sided = sides.into_iter().flat_map(|word| side.split(' ').map(move |name| name.replace('*', word)));
    let mut nodes: Vec<Value> =
        trunk.split(' ').map(String::from).chain(sided).map(|name| json!({ "name": name })).collect();
    for (index, &(parent, place, ..)) in joints.iter().enumerate() {
        let from_parent = Vector3::from(place) - parent.map_or(Vector3::zeros(), |parent| joints[parent].1.into());
        nodes[index]["translation"] = json!(from_parent.as_slice());
        let children: Vec<usize> = (0..joints.len()).filter(|&child| joints[child].0 == Some(index)).collect();
        if !children.is_empty() {
            nodes[index]["children"] = json!(children);
        }
    }
    nodes.extend([
        json!({ "mesh": 0, "skin": 0 }),
        crate::common::with(json!({ "name": "Armature", "children": [0] }), armature),
    ]);

    let owners: Vec<u8> = (0..joints.len() as u8).flat_map(|joint| [[joint, 0, 0, 0]; 36]).flatten().collect();
    let attributes = json!({
        "POSITION": buffer.floats(&joints.iter().copied().flat_map(box_corners).collect::<Vec<_>>(), 3, "VEC3"),
        "WEIGHTS_0": buffer.floats(&[1.0, 0.0, 0.0, 0.0].repeat(36 * joints.len()), 4, "VEC4"),
        "JOINTS_0": buffer.add(owners, 5121, 36 * joints.len(), "VEC4"),
    });
    let binds: Vec<f32> = joints
        .iter()
        .flat_map(|joint| Matrix4::new_translation(&-Vector3::from(joint.1)).as_slice().to_vec())
        .collect();
    let skin = json!({ "joints": (0..joints.len()).collect::<Vec<_>>(), "inverseBindMatrices": buffer.floats(&binds, 16, "MAT4") });
    let wave = wave(&mut buffer, UnitQuaternion::identity());
    json!({
        "asset": { "version": "2.0", "copyright": "Kept" }, "scene": 0, "scenes": [{ "nodes": [joints.len(), joints.len() + 1] }], "nodes": nodes,
        "meshes": [{ "primitives": [{ "attributes": attributes }] }], "skins": [skin],
        "animations": [wave],
        "buffers": [buffer.embedded()], "bufferViews": buffer.views, "accessors": buffer.accessors,
    })
}

/// The clip, as it is stored if the hips have this `turn` from their parent.
fn wave(buffer: &mut Buffer, turn: UnitQuaternion<f32>) -> Value {
    let (times, half) = (buffer.floats(&[0.0, 1.0], 1, "SCALAR"), std::f32::consts::FRAC_1_SQRT_2);
    let places = [0.0, WALKING_SPEED as f32].map(|z| <[f32; 3]>::from(turn * Vector3::new(0.0, 0.95, z)));
    let mut outputs = vec![
        (0, "translation", buffer.floats(places.as_flattened(), 3, "VEC3")),
        (7, "rotation", buffer.floats(&[0.0, 0.0, 0.0, 1.0, 0.0, -half, 0.0, half], 4, "VEC4")),
    ];
    if turn != UnitQuaternion::identity() {
        outputs.push((0, "rotation", buffer.floats(&turn.coords.as_slice().repeat(2), 4, "VEC4")));
    }
    let samplers: Value = outputs.iter().map(|(.., output)| json!({ "input": times, "output": output })).collect();
    let channels = outputs.iter().enumerate();
    let channels: Value = channels
        .map(|(sampler, (node, path, _))| json!({ "sampler": sampler, "target": { "node": node, "path": path } }))
        .collect();
    json!({ "name": "wave", "channels": channels, "samplers": samplers })
}

/// Its joints and its clip, with no mesh. A node above the hips `stand`s them up, and gives it this `facing`.
pub fn bare_skeleton(stand: UnitQuaternion<f64>, facing: UnitQuaternion<f64>) -> Value {
    let mut nodes = character(MIXAMO, json!({ "rotation": (facing * stand).coords.as_slice() }))["nodes"].take();
    let (mut buffer, count) = (Buffer::default(), joints().len());
    nodes[count] = json!({});
    nodes[0]["rotation"] = json!(stand.inverse().coords.as_slice());
    nodes[0]["translation"] = json!((stand.inverse() * Vector3::new(0.0, 0.95, 0.0)).as_slice());
    let wave = wave(&mut buffer, stand.inverse().cast());
    json!({
        "asset": { "version": "2.0" }, "scene": 0, "scenes": [{ "nodes": [count + 1] }], "nodes": nodes, "animations": [wave],
        "buffers": [buffer.embedded()], "bufferViews": buffer.views, "accessors": buffer.accessors,
    })
}
