//! Which of the extensions that a file requires Sinew can do without.

use serde_json::Value;

use crate::error::{Checked, Fault};

pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// Those that bear on geometry, and are read.
const READ: [&str; 6] =
    [DRACO, MESHOPT[0], MESHOPT[1], "EXT_mesh_gpu_instancing", "KHR_mesh_quantization", "KHR_node_visibility"];

/// After its vendor's prefix, the name of one that leaves geometry alone starts with one of these.
const HARMLESS: [&str; 10] = [
    "animation_pointer",
    "audio",
    "interactivity",
    "lights_",
    "materials_",
    "node_hoverability",
    "node_selectability",
    "technique",
    "texture_",
    "xmp",
];

/// So does one that is used in no lists but these.
const LOOKS: [&str; 5] = ["cameras", "images", "materials", "samplers", "textures"];

/// Refuses a file whose meshes would be misread.
pub fn check_required(json: &Value) -> Checked {
    let mut required = json["extensionsRequired"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let Some(name) = required.find(|name| !READ.contains(name) && !is_harmless(name, json)) else { return Ok(()) };
    let cause =
        format!("it needs {name}, which Sinew does not know and which may change its geometry; export it without that");
    Err(Fault::new("extensionsRequired", cause))
}

fn is_harmless(name: &str, json: &Value) -> bool {
    let (vendor, subject) = name.split_once('_').unwrap_or((name, ""));
    if ["VRM", "VRMC"].contains(&vendor) || HARMLESS.iter().any(|start| subject.starts_with(start)) {
        return true;
    }
    let users = json.as_object().into_iter().flatten().filter(|(key, value)| match key.as_str() {
        "extensions" => value.get(name).is_some(),
        _ => has_key(value, name),
    });
    let users: Vec<&str> = users.map(|(key, _)| key.as_str()).collect();
    !users.is_empty() && users.iter().all(|list| LOOKS.contains(list))
}

fn has_key(json: &Value, name: &str) -> bool {
    match json {
        Value::Array(items) => items.iter().any(|item| has_key(item, name)),
        Value::Object(keys) => keys.iter().any(|(key, value)| key == name || has_key(value, name)),
        _ => false,
    }
}

/// Takes an extension out of an object, and returns it.
pub fn take(object: &mut Value, name: &str) -> Option<Value> {
    let extensions = object.get_mut("extensions")?.as_object_mut()?;
    let taken = extensions.shift_remove(name)?;
    if extensions.is_empty() {
        object.as_object_mut()?.shift_remove("extensions");
    }
    Some(taken)
}

/// Takes these out of the file's lists of those that it uses and requires.
pub fn unlist(json: &mut Value, names: &[&str]) {
    let Some(root) = json.as_object_mut() else { return };
    root.retain(|key, list| match list.as_array_mut() {
        Some(list) if ["extensionsUsed", "extensionsRequired"].contains(&key.as_str()) => {
            list.retain(|name| names.iter().all(|other| name != other));
            !list.is_empty()
        }
        _ => true,
    });
}
