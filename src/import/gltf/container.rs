//! A glTF file's JSON, as a `.gltf` or a `.glb` holds it, and the other files that it names.

use data_url::DataUrl;
use serde_json::Value;

use crate::error::{Checked, Fault};
use crate::import::Location;
use crate::import::files::{Shelf, beside, is_absolute, meanings};
use crate::rig::encoding;

const MAGIC: &[u8; 4] = b"glTF";
const JSON_CHUNK: &[u8; 4] = b"JSON";
const BIN_CHUNK: &[u8; 4] = b"BIN\0";

pub struct Container<'a> {
    /// An object.
    pub json: Value,
    /// The buffer that a `.glb` holds.
    pub bin: Option<&'a [u8]>,
}

impl<'a> Container<'a> {
    pub fn read(bytes: &'a [u8]) -> Checked<Self> {
        let (text, bin) = if bytes.starts_with(MAGIC) { chunks(bytes)? } else { (bytes, None) };
        let mut json: Value = serde_json::from_str(&encoding::decode(text)?)
            .map_err(|error| Fault::new("", format!("this is not glTF, or it is cut off: {error}")))?;
        check_objects(&json)?;
        make_whole(&mut json);
        let version = json["asset"]["version"].as_str().unwrap_or("missing");
        if !version.starts_with("2.") {
            return Err(Fault::new("asset.version", format!("is {version}; export it as glTF 2.0")));
        }
        Ok(Self { json, bin })
    }

    /// `None` if it would pass the format's limit of 4 GiB.
    pub fn to_glb(&self) -> Option<Vec<u8>> {
        let text = self.json.to_string();
        let mut glb = [&MAGIC[..], &2_u32.to_le_bytes(), &[0; 4]].concat();
        for (kind, data, padding) in [(JSON_CHUNK, text.as_bytes(), b' '), (BIN_CHUNK, self.bin.unwrap_or_default(), 0)]
        {
            glb.extend((data.len().next_multiple_of(4) as u32).to_le_bytes().iter().chain(kind).chain(data));
            glb.resize(glb.len().next_multiple_of(4), padding);
        }
        let length = u32::try_from(glb.len()).ok()?;
        glb[8..12].copy_from_slice(&length.to_le_bytes());
        Some(glb)
    }
}

/// The files of its buffers and images.
pub fn companions(bytes: &[u8], folder: &Location) -> Vec<Location> {
    let Ok(Container { json, .. }) = Container::read(bytes) else { return Vec::new() };
    let items = ["buffers", "images"].into_iter().filter_map(|key| json[key].as_array()).flatten();
    let uris = items.filter_map(|item| item["uri"].as_str()).filter(|uri| DataUrl::process(uri).is_err());
    uris.flat_map(|uri| meanings(folder, &file_name(uri))).collect()
}

/// What a URI holds, or the file that it names. With no `folder`, no file is read.
pub fn fetch(uri: &str, folder: Option<&Location>, shelf: &mut Shelf) -> Checked<Vec<u8>> {
    let refuse = |cause: String| Fault::new("uri", cause);
    if let Ok(data) = DataUrl::process(uri) {
        return Ok(data.decode_to_vec().map_err(|error| refuse(format!("its base64 is damaged: {error}")))?.0);
    }
    let name = file_name(uri);
    let folder = folder.filter(|_| !is_absolute(&name));
    let folder = folder.ok_or_else(|| refuse(format!("`{uri}` is not a path relative to the file")))?;
    shelf.read(&beside(folder, &name)).map_err(refuse)
}

fn file_name(uri: &str) -> String {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/")
}

/// Serde would take a list as the values of an object's keys in order, and these are edited as objects.
fn check_objects(json: &Value) -> Checked {
    let lists = ["nodes", "images", "bufferViews"].into_iter().filter_map(|key| json[key].as_array());
    if lists.flatten().chain([json]).all(Value::is_object) {
        return Ok(());
    }
    Err(Fault::new("", "not valid glTF: it, and each of its nodes, images and buffer views, must be an object"))
}

/// The format lets a count or an index be written as `3.0` or `1e2`, which serde would refuse.
fn make_whole(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(keys) => keys.values_mut().for_each(make_whole),
        _ => {
            let is_whole = |number: &f64| f64::from(*number as u32).to_bits() == number.to_bits();
            if let Some(number) = json.as_f64().filter(is_whole) {
                *json = (number as u32).into();
            }
        }
    }
}

/// A `.glb` file's JSON, and its buffer if it has one.
fn chunks(bytes: &[u8]) -> Checked<(&[u8], Option<&[u8]>)> {
    let cut_off = || Fault::new("", "the file is cut off or damaged; export it again");
    let word = |bytes: &[u8], at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    if let Some(version) = word(bytes, 4).filter(|&version| version != 2) {
        return Err(Fault::new("", format!("it is binary glTF version {version}; export it as glTF 2.0")));
    }
    let mut rest = word(bytes, 8).and_then(|length| bytes.get(12..length)).ok_or_else(cut_off)?;
    let (mut json, mut bin) = (None, None);
    while let Some(length) = word(rest, 0) {
        let (data, after) = rest.get(8..).and_then(|rest| rest.split_at_checked(length)).ok_or_else(cut_off)?;
        json = json.or((rest[4..8] == *JSON_CHUNK).then_some(data));
        bin = bin.or((rest[4..8] == *BIN_CHUNK).then_some(data));
        rest = after;
    }
    Ok((json.ok_or_else(cut_off)?, bin))
}
