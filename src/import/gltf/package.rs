//! A glTF file with all its buffers and images gathered into one, as in a `.glb`.

use std::path::Path;

use base64::Engine;
use serde_json::{Value, json};

use super::lists::{Lists, media_type};
use super::schema::{self, Files};
use crate::error::{Checked, Fault, try_each};
use crate::import::files::{LARGEST_FILE, MIB, beside, read_file};
use crate::rig::encoding;

const MAGIC: &[u8; 4] = b"glTF";
const JSON_CHUNK: &[u8; 4] = b"JSON";
const BIN_CHUNK: &[u8; 4] = b"BIN\0";

/// Extensions that keep a mesh's numbers somewhere else.
const COMPRESSIONS: [&str; 3] = ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];

#[derive(Clone, Debug)]
pub struct Package {
    /// An object, whose buffer views all lie within `bin`.
    pub json: Value,
    pub bin: Vec<u8>,
}

impl Package {
    /// `folder` is what its other files are relative to.
    pub(super) fn gather(bytes: &[u8], folder: Option<&Path>, warnings: &mut Vec<String>) -> Checked<Self> {
        let (text, mut own) = if bytes.starts_with(MAGIC) { chunks(bytes)? } else { (bytes, None) };
        let mut json: Value = serde_json::from_str(&encoding::decode(text)?)
            .map_err(|error| Fault::new("", format!("this is not glTF, or it is cut off: {error}")))?;
        check_objects(&json)?;
        make_whole(&mut json);
        let version = json["asset"]["version"].as_str().unwrap_or("missing");
        if !version.starts_with("2.") {
            return Err(Fault::new("asset.version", format!("is {version}; export it as glTF 2.0")));
        }
        let files: Files = schema::read(&json)?;
        if let Some(name) = files.extensions_required.iter().find(|name| COMPRESSIONS.contains(&name.as_str())) {
            return Err(Fault::new("extensionsRequired", format!("it needs {name}; export it without compression")));
        }

        let stated = files.buffers.iter().fold(0_u64, |sum, buffer| sum.saturating_add(buffer.byte_length as u64));
        if stated > LARGEST_FILE {
            return Err(Fault::new("buffers", format!("come to more than {} MiB", LARGEST_FILE / MIB)));
        }

        let (mut package, mut shelf) = (Self { json, bin: Vec::new() }, Shelf { folder, room: LARGEST_FILE });
        let starts = try_each("buffers", &files.buffers, |buffer| {
            let fetched = buffer.uri.as_deref().map(|uri| shelf.fetch(uri)).transpose()?;
            let data = fetched.as_deref().or_else(|| own.take()).unwrap_or_default();
            let cut = || format!("has {} of its {} bytes; the file is cut off", data.len(), buffer.byte_length);
            Ok(package.append(data.get(..buffer.byte_length).ok_or_else(|| Fault::new("", cut()))?))
        })?;
        let offsets = try_each("bufferViews", &files.buffer_views, |view| {
            let room = schema::item(&files.buffers, view.buffer, "buffer")?.byte_length;
            let fits = view.byte_offset.saturating_add(view.byte_length) <= room;
            fits.then(|| starts[view.buffer] + view.byte_offset)
                .ok_or_else(|| Fault::new("", "runs past the end of its buffer"))
        })?;
        for (view, offset) in package.list("bufferViews").iter_mut().zip(offsets) {
            (view["buffer"], view["byteOffset"]) = (0.into(), offset.into());
        }
        for (index, uri) in
            files.images.iter().enumerate().filter_map(|(index, image)| Some((index, image.uri.as_ref()?)))
        {
            if let Err(fault) = shelf.fetch(uri).and_then(|bytes| package.embed_image(index, &bytes)) {
                warnings.push(format!("image {index} is left out: {}", fault.cause));
            }
        }
        Ok(package)
    }

    fn embed_image(&mut self, index: usize, bytes: &[u8]) -> Checked {
        let kind = media_type(bytes).ok_or_else(|| Fault::new("", "it is not a picture"))?;
        let view = self.add_view(bytes);
        let image = &mut self.list("images")[index];
        (image["bufferView"], image["mimeType"]) = (view.into(), kind.into());
        image.as_object_mut().map(|image| image.remove("uri"));
        Ok(())
    }

    /// Returns where the bytes start.
    fn append(&mut self, bytes: &[u8]) -> usize {
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.bin.extend(bytes);
        self.bin.len() - bytes.len()
    }

    /// Adds a buffer view of these bytes, and returns its index.
    fn add_view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.append(bytes), "byteLength": bytes.len() });
        self.add("bufferViews", view)
    }

    /// `None` if it would pass the format's limit of 4 GiB.
    pub fn to_glb(&self) -> Option<Vec<u8>> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.bin.len() }]);
        let mut glb = [&MAGIC[..], &2_u32.to_le_bytes(), &[0; 4]].concat();
        for (kind, data, padding) in [(JSON_CHUNK, json.to_string().as_bytes(), b' '), (BIN_CHUNK, &self.bin, 0)] {
            glb.extend((data.len().next_multiple_of(4) as u32).to_le_bytes().iter().chain(kind).chain(data));
            glb.resize(glb.len().next_multiple_of(4), padding);
        }
        let length = u32::try_from(glb.len()).ok()?;
        glb[8..12].copy_from_slice(&length.to_le_bytes());
        Some(glb)
    }
}

impl Lists for Package {
    fn json(&mut self) -> &mut Value {
        &mut self.json
    }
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

/// The files that a glTF file may name.
struct Shelf<'a> {
    folder: Option<&'a Path>,
    /// How many more bytes may be read from them.
    room: u64,
}

impl Shelf<'_> {
    /// What a URI holds, or the file that it names.
    fn fetch(&mut self, uri: &str) -> Checked<Vec<u8>> {
        let refuse = |cause: String| Fault::new("uri", cause);
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, text) = data.split_once(";base64,").ok_or_else(|| refuse("its data is not in base64".into()))?;
            let decoded = base64::engine::general_purpose::STANDARD_NO_PAD.decode(text.trim_end_matches('='));
            return decoded.map_err(|error| refuse(format!("its base64 is damaged: {error}")));
        }
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
        let folder = self.folder.filter(|_| !name.contains(':') && !name.starts_with('/'));
        let path = beside(folder.ok_or_else(|| refuse(format!("`{uri}` is not a path relative to the file")))?, &name);
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file());
        let size = metadata.ok_or_else(|| refuse(format!("there is no file {}", path.display())))?.len();
        self.room = self.room.checked_sub(size).ok_or_else(|| {
            refuse(format!(
                "with {}, the files that it names come to more than {} MiB",
                path.display(),
                LARGEST_FILE / MIB
            ))
        })?;
        read_file(&path).map_err(|error| refuse(error.to_string()))
    }
}
