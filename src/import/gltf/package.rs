//! A glTF file with all its buffers and images gathered into one, as in a `.glb`, and nothing compressed.

use serde_json::{Value, json};

use super::compression;
use super::container::{Container, fetch};
use super::extensions::{self, DRACO, MESHOPT};
use super::lists::Lists;
use super::schema::{self, Draco, Files, Meshopt};
use crate::appearance::Picture;
use crate::error::{Checked, Fault, try_each};
use crate::import::Location;
use crate::import::files::{LARGEST_FILE, MIB, Shelf};
use crate::memory;

#[derive(Clone, Debug)]
pub struct Package {
    /// An object, whose buffer views all lie within `bin`.
    pub json: Value,
    pub bin: Vec<u8>,
}

/// Where one of the file's buffers is in the package's.
struct Span {
    /// `None` for one that only stands for what meshopt's views will unpack to.
    start: Option<usize>,
    length: usize,
}

impl Package {
    /// `folder` is what its other files are relative to.
    pub(super) fn gather(file: Container, folder: Option<&Location>, warnings: &mut Vec<String>) -> Checked<Self> {
        let Container { json, bin: mut own } = file;
        let files: Files = schema::read(&json)?;
        let stated = files.buffers.iter().fold(0_u64, |sum, buffer| sum.saturating_add(buffer.byte_length as u64));
        if stated > LARGEST_FILE {
            return Err(Fault::new("buffers", format!("come to more than {} MiB", LARGEST_FILE / MIB)));
        }
        // Each is held as it is read, and again in the package.
        memory::check(2.0 * stated as f64).map_err(|cause| Fault::new("buffers", cause))?;

        let (mut package, mut shelf) = (Self { json, bin: Vec::new() }, Shelf::new());
        let buffers = try_each("buffers", &files.buffers, |buffer| {
            let length = buffer.byte_length;
            let is_stand_in = MESHOPT.iter().any(|&name| buffer.extensions[name]["fallback"] == true);
            let fetched = match &buffer.uri {
                None if is_stand_in => return Ok(Span { start: None, length }),
                Some(uri) => match fetch(uri, folder, &mut shelf) {
                    Err(_) if is_stand_in => None,
                    fetched => Some(fetched?),
                },
                None => None,
            };
            let Some(data) = fetched.as_deref().or_else(|| own.take()) else { return Ok(Span { start: None, length }) };
            let cut = || format!("has {} of its {length} bytes; the file is cut off", data.len());
            Ok(Span { start: Some(package.append(data.get(..length).ok_or_else(|| Fault::new("", cut()))?)?), length })
        })?;
        try_each("bufferViews", &Vec::from_iter(files.buffer_views.iter().enumerate()), |&(index, view)| {
            package.place_view(index, view, &buffers)
        })?;
        package.unpack_meshes()?;
        extensions::unlist(&mut package.json, &[DRACO, MESHOPT[0], MESHOPT[1]]);

        for (index, image) in files.images.iter().enumerate() {
            let Some(uri) = &image.uri else { continue };
            if let Err(fault) = fetch(uri, folder, &mut shelf).and_then(|bytes| package.embed_image(index, &bytes)) {
                warnings.push(format!("image {index} is left out: {}", fault.cause));
            }
        }
        Ok(package)
    }

    /// Points a view at its bytes in the one buffer, and unpacks them if they are only there in meshopt's form.
    fn place_view(&mut self, index: usize, view: &schema::View, buffers: &[Span]) -> Checked {
        let start_of = |buffer: usize, offset: usize, length: usize| {
            let span = schema::item(buffers, buffer, "buffer")?;
            if offset.saturating_add(length) > span.length {
                return Err(Fault::new("", "runs past the end of its buffer"));
            }
            Ok(span.start.map(|start| start + offset))
        };
        let no_data =
            |buffer: usize| Fault::new("", format!("is in buffer {buffer}, which has no data; the file is cut off"));
        let packed = MESHOPT.iter().find_map(|name| extensions::take(&mut self.list("bufferViews")[index], name));
        let start = match (start_of(view.buffer, view.byte_offset, view.byte_length)?, packed) {
            (Some(start), _) => start,
            (None, None) => return Err(no_data(view.buffer)),
            (None, Some(packed)) => {
                let packed: Meshopt = schema::read(&packed)?;
                let start = start_of(packed.buffer, packed.byte_offset, packed.byte_length)?;
                let start = start.ok_or_else(|| no_data(packed.buffer))?;
                if packed.count.checked_mul(packed.byte_stride) != Some(view.byte_length) {
                    return Err(Fault::new("byteLength", "is not what its meshopt data unpacks to"));
                }
                self.append(&compression::meshopt(&packed, &self.bin[start..][..packed.byte_length])?)?
            }
        };
        let view = &mut self.list("bufferViews")[index];
        view["buffer"] = 0.into();
        view["byteOffset"] = start.into();
        Ok(())
    }

    /// Those primitives that are only there in Draco's form.
    fn unpack_meshes(&mut self) -> Checked {
        let Some(mut meshes) = self.json.get_mut("meshes").map(Value::take) else { return Ok(()) };
        for (index, mesh) in meshes.as_array_mut().into_iter().flatten().enumerate() {
            let primitives = mesh.get_mut("primitives").and_then(Value::as_array_mut);
            for (place, primitive) in primitives.into_iter().flatten().enumerate() {
                self.unpack(primitive).map_err(|fault| fault.under(&format!("meshes[{index}].primitives[{place}]")))?;
            }
        }
        self.json["meshes"] = meshes;
        Ok(())
    }

    fn unpack(&mut self, primitive: &mut Value) -> Checked {
        let Some(draco) = extensions::take(primitive, DRACO) else { return Ok(()) };
        let positions = primitive["attributes"]["POSITION"].as_u64();
        if positions.is_none_or(|accessor| self.json["accessors"][accessor as usize].get("bufferView").is_some()) {
            return Ok(());
        }
        let draco: Draco = schema::read(&draco)?;
        let view: schema::View =
            schema::read(schema::item(self.list("bufferViews"), draco.buffer_view, "buffer view")?)?;
        let packed = self.bin[view.byte_offset..][..view.byte_length].to_vec();
        compression::draco(self, primitive, &draco, &packed)
    }

    fn embed_image(&mut self, index: usize, file: &[u8]) -> Checked {
        let picture =
            Picture::new(file).map_or_else(|| Picture::portable(file), Ok).map_err(|cause| Fault::new("", cause))?;
        let view = self.add_view(picture.bytes())?;
        let image = &mut self.list("images")[index];
        image["bufferView"] = view.into();
        image["mimeType"] = picture.format().map(|format| format.media_type).into();
        image.as_object_mut().map(|image| image.remove("uri"));
        Ok(())
    }

    /// Returns where the bytes start.
    fn append(&mut self, bytes: &[u8]) -> Checked<usize> {
        let start = self.bin.len().next_multiple_of(4);
        if (start + bytes.len()) as u64 > 2 * LARGEST_FILE {
            return Err(Fault::new(
                "",
                format!("unpacked, the file comes to more than {} MiB", 2 * LARGEST_FILE / MIB),
            ));
        }
        self.bin.resize(start, 0);
        self.bin.extend(bytes);
        Ok(start)
    }

    /// Adds a buffer view of these bytes, and returns its index.
    pub(super) fn add_view(&mut self, bytes: &[u8]) -> Checked<usize> {
        let view = json!({ "buffer": 0, "byteOffset": self.append(bytes)?, "byteLength": bytes.len() });
        Ok(self.add("bufferViews", view))
    }

    /// `None` if it would pass the format's limit of 4 GiB.
    pub fn to_glb(&self) -> Option<Vec<u8>> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.bin.len() }]);
        Container { json, bin: Some(&self.bin) }.to_glb()
    }
}

impl Lists for Package {
    fn json(&mut self) -> &mut Value {
        &mut self.json
    }
}
