//! Decodes Draco's meshes and meshopt's buffer views, so that the rest of the reader sees a plain file.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute, PointIndex};
use meshoptimizer_rs::{Workspace, codec};
use serde_json::{Value, json};

use super::budget::MOST_ITEMS;
use super::lists::{INDICES, Lists, UNSIGNED_INT, VERTICES};
use super::package::Package;
use super::schema::{Draco, Meshopt};
use crate::error::{Checked, Fault};

/// The bytes of a buffer view, from those that it was packed into.
pub fn meshopt(view: &Meshopt, packed: &[u8]) -> Checked<Vec<u8>> {
    let (count, stride, space) = (view.count, view.byte_stride, &mut Workspace::default());
    let unknown = |key: &str, word: &str| Fault::new(key, format!("`{word}` is not one that meshopt has"));
    let damaged = |error| Fault::new("", format!("its meshopt data is damaged: {error}"));
    let decode = match view.mode.as_str() {
        "ATTRIBUTES" => codec::decode_vertex_buffer,
        "TRIANGLES" => codec::decode_index_buffer,
        "INDICES" => codec::decode_index_sequence,
        mode => return Err(unknown("mode", mode)),
    };
    let mut bytes = decode(count, stride, packed, space).map_err(damaged)?;
    let filter = match view.filter.as_deref().unwrap_or("NONE") {
        "NONE" => return Ok(bytes),
        "OCTAHEDRAL" => codec::decode_filter_oct,
        "QUATERNION" => codec::decode_filter_quat,
        "EXPONENTIAL" => codec::decode_filter_exp,
        "COLOR" => codec::decode_filter_color,
        filter => return Err(unknown("filter", filter)),
    };
    filter(&mut bytes, count, stride, space).map_err(damaged)?;
    Ok(bytes)
}

/// Gives a primitive accessors of its own, which hold what was packed into these bytes. Its old ones may be another's too.
pub fn draco(package: &mut Package, primitive: &mut Value, draco: &Draco, packed: &[u8]) -> Checked {
    let damaged = |cause: String| Fault::new("", format!("its Draco data is damaged: {cause}"));
    let limits = DecodeLimits::default().with_max_points(MOST_ITEMS).with_max_faces(MOST_ITEMS / 3);
    let mut mesh = Mesh::new();
    let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(packed).with_limits(limits), &mut mesh);
    decoded.map_err(|error| damaged(error.to_string()))?;

    let corners: Vec<u8> = mesh.faces().iter().flatten().flat_map(|corner| corner.0.to_le_bytes()).collect();
    let view = package.add_view(&corners)?;
    package.list("bufferViews")[view]["target"] = INDICES.into();
    let indices =
        json!({ "bufferView": view, "componentType": UNSIGNED_INT, "count": corners.len() / 4, "type": "SCALAR" });
    primitive["indices"] = package.add("accessors", indices).into();
    primitive["mode"] = 4.into();

    for (name, &id) in &draco.attributes {
        let Some(old) = primitive["attributes"][name].as_u64() else { continue };
        let attribute = mesh.attribute_by_unique_id(id).ok_or_else(|| damaged(format!("it has no {name}")))?;
        let mut accessor = add_attribute(package, attribute, mesh.num_points())?;
        if package.json["accessors"][old as usize]["normalized"] == true {
            accessor["normalized"] = true.into();
        }
        // Quantising has moved them.
        if name == "POSITION" {
            let numbers = attribute.read_f32s(mesh.num_points(), 3);
            let along = |axis: usize| numbers.iter().copied().skip(axis).step_by(3);
            accessor["min"] = json!([0, 1, 2].map(|axis| along(axis).fold(f32::MAX, f32::min)));
            accessor["max"] = json!([0, 1, 2].map(|axis| along(axis).fold(f32::MIN, f32::max)));
        }
        primitive["attributes"][name] = package.add("accessors", accessor).into();
    }
    Ok(())
}

/// Adds a view of its value at each point, and returns an accessor of that.
fn add_attribute(package: &mut Package, attribute: &PointAttribute, points: usize) -> Checked<Value> {
    let unfit = || Fault::new("", "its Draco data has an attribute that is damaged, or that glTF cannot hold");
    let component_type = match attribute.data_type() {
        DataType::Int8 => 5120,
        DataType::Uint8 => 5121,
        DataType::Int16 => 5122,
        DataType::Uint16 => 5123,
        DataType::Int32 | DataType::Uint32 => 5125,
        DataType::Float32 => 5126,
        _ => return Err(unfit()),
    };
    let kinds = ["SCALAR", "VEC2", "VEC3", "VEC4"];
    let kind = kinds.get(usize::from(attribute.num_components()).wrapping_sub(1)).ok_or_else(unfit)?;
    let size = attribute.byte_stride() as usize;
    let stride = size.next_multiple_of(4);
    let mut bytes = Vec::new();
    for point in 0..points as u32 {
        let start = attribute.mapped_index(PointIndex(point)).0 as usize * size;
        bytes.extend(attribute.buffer().data().get(start..start + size).ok_or_else(unfit)?);
        bytes.resize(bytes.len() + stride - size, 0);
    }
    let index = package.add_view(&bytes)?;
    let view = &mut package.list("bufferViews")[index];
    view["byteStride"] = stride.into();
    view["target"] = VERTICES.into();
    Ok(json!({ "bufferView": index, "componentType": component_type, "count": points, "type": kind }))
}
