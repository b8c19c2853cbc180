//! A binary glTF file whose buffer is streamed to disk.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use serde_json::{Value, json};

use crate::export::pending::PendingFile;
use crate::export::spool::Spool;
use crate::import::gltf::lists::{FLOAT, INDICES, Lists, UNSIGNED_INT, VERTICES};

/// What stands in the JSON for a run of items starts so. In a string, its quotes would be escaped.
const RUN: &str = r#"{"run of items":"#;

pub struct Glb {
    file: PendingFile,
    pub json: Value,
    pub buffer: Spool,
    /// The text of long runs of items, and where each run is in it.
    text: Spool,
    runs: Vec<Range<u64>>,
}

impl Lists for Glb {
    fn json(&mut self) -> &mut Value {
        &mut self.json
    }
}

impl Glb {
    pub fn create(path: &Path) -> io::Result<Self> {
        let json = json!({ "asset": { "version": "2.0", "generator": "Sinew" } });
        Ok(Self {
            file: PendingFile::create(path)?,
            json,
            buffer: Spool::beside(path)?,
            text: Spool::beside(path)?,
            runs: Vec::new(),
        })
    }

    /// Adds a view of what `write` adds to the buffer, and returns its index.
    pub fn view(&mut self, write: impl FnOnce(&mut Spool) -> io::Result<()>) -> io::Result<usize> {
        self.align()?;
        let start = self.buffer.length;
        write(&mut self.buffer)?;
        Ok(self
            .add("bufferViews", json!({ "buffer": 0, "byteOffset": start, "byteLength": self.buffer.length - start })))
    }

    /// Adds an accessor of `count` items of floats, and returns its index.
    pub fn floats(
        &mut self,
        kind: &str,
        count: usize,
        write: impl FnOnce(&mut Spool) -> io::Result<()>,
    ) -> io::Result<usize> {
        let view = self.view(write)?;
        Ok(self.add("accessors", json!({ "bufferView": view, "componentType": FLOAT, "count": count, "type": kind })))
    }

    /// The same, for what each of `count` vertices has.
    pub fn attribute(&mut self, kind: &str, count: usize, numbers: impl Iterator<Item = f32>) -> io::Result<usize> {
        let view = self.list("bufferViews").len();
        let accessor = self.floats(kind, count, |buffer| buffer.add_floats(numbers))?;
        self.list("bufferViews")[view]["target"] = VERTICES.into();
        Ok(accessor)
    }

    /// The same, for a primitive's indices.
    pub fn indices(&mut self, indices: &[u32]) -> io::Result<usize> {
        let view = self.view(|buffer| indices.iter().try_for_each(|index| buffer.add(&index.to_le_bytes())))?;
        self.list("bufferViews")[view]["target"] = INDICES.into();
        let accessor =
            json!({ "bufferView": view, "componentType": UNSIGNED_INT, "count": indices.len(), "type": "SCALAR" });
        Ok(self.add("accessors", accessor))
    }

    /// The same, for the times of one or more keys, in s.
    pub fn times(&mut self, times: &[f32]) -> io::Result<usize> {
        let accessor = self.floats("SCALAR", times.len(), |buffer| buffer.add_floats(times.iter().copied()))?;
        self.set_range(accessor, [&times[..1], &times[times.len() - 1..]]);
        Ok(accessor)
    }

    /// Adds a node at the top of the scene that is shown, and returns its index.
    pub fn add_root(&mut self, node: Value) -> usize {
        let shown = self.json["scene"].as_u64().unwrap_or(0) as usize;
        if self.list("scenes").len() <= shown {
            // With no scene, a file shows every node that has no parent.
            let nodes = self.list("nodes");
            let children = |node: &Value| node["children"].as_array().cloned().unwrap_or_default();
            let below = Vec::from_iter(nodes.iter().flat_map(children));
            let roots = Vec::from_iter((0..nodes.len()).filter(|&node| !below.contains(&node.into())));
            self.json["scene"] = self.add("scenes", json!({ "nodes": roots })).into();
            return self.add_root(node);
        }
        let index = self.add("nodes", node);
        self.list("scenes")[shown].add("nodes", index.into());
        index
    }

    /// Puts one or more items on disk, and returns what to put in a list in their place.
    pub fn run_of(&mut self, items: impl Iterator<Item = Value>) -> io::Result<Value> {
        let start = self.text.length;
        for (index, item) in items.enumerate() {
            write!(self.text, "{}{item}", if index > 0 { "," } else { "" })?;
        }
        self.runs.push(start..self.text.length);
        Ok(json!({ "run of items": self.runs.len() - 1 }))
    }

    pub fn set_range(&mut self, accessor: usize, [least, most]: [&[f32]; 2]) {
        let accessor = &mut self.list("accessors")[accessor];
        (accessor["min"], accessor["max"]) = (json!(least), json!(most));
    }

    pub fn align(&mut self) -> io::Result<()> {
        self.buffer.add(&[0; 3][..(self.buffer.length.next_multiple_of(4) - self.buffer.length) as usize])
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.align()?;
        // A buffer may not be empty, and nor may a list.
        if self.buffer.length == 0 {
            self.buffer.add(&[0; 4])?;
        }
        if let Value::Object(lists) = &mut self.json {
            lists.retain(|_, list| list.as_array().is_none_or(|list| !list.is_empty()));
        }
        self.json["buffers"] = json!([{ "byteLength": self.buffer.length }]);
        let json = self.json.to_string();
        let mut pieces = json.splitn(self.runs.len() + 1, RUN);
        let start = pieces.next().unwrap_or_default();
        let run = |piece| {
            str::split_once(piece, '}').and_then(|(run, rest)| Some((&self.runs[run.parse::<usize>().ok()?], rest)))
        };
        let pieces: Vec<(&Range<u64>, &str)> = pieces.filter_map(run).collect();
        let length =
            start.len() as u64 + self.text.length + pieces.iter().map(|piece| piece.1.len() as u64).sum::<u64>();

        let whole = u32::try_from(28 + length.next_multiple_of(4) + self.buffer.length)
            .map_err(|_| io::Error::other("it would be over 4 GiB; write fewer frames"))?;
        let [version, whole, text_length, buffer_length] =
            [2, whole, length.next_multiple_of(4) as u32, self.buffer.length as u32].map(u32::to_le_bytes);
        self.file.write_all(&[&b"glTF"[..], &version, &whole, &text_length, b"JSON", start.as_bytes()].concat())?;
        for (run, rest) in pieces {
            self.text.copy_part(run, &mut self.file).and_then(|()| self.file.write_all(rest.as_bytes()))?;
        }
        self.file.write_all(
            &[&b"   "[..(length.next_multiple_of(4) - length) as usize], &buffer_length, b"BIN\0"].concat(),
        )?;
        self.buffer.copy_to(&mut self.file)?;
        self.file.finish()
    }
}

pub struct Animation {
    name: String,
    channels: Vec<Value>,
    samplers: Vec<Value>,
}

impl Animation {
    pub fn named_after(path: &Path) -> Self {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Self { name, channels: Vec::new(), samplers: Vec::new() }
    }

    /// Has a sampler drive one property of a node.
    pub fn add(&mut self, node: usize, property: &str, sampler: Value) {
        self.add_shared(node..node + 1, property, sampler);
    }

    pub fn add_shared(&mut self, nodes: Range<usize>, property: &str, sampler: Value) {
        let channel = |node| json!({ "sampler": self.samplers.len(), "target": { "node": node, "path": property } });
        self.channels.extend(nodes.map(channel));
        self.samplers.push(sampler);
    }

    /// It goes first, where players look for it.
    pub fn finish(self, glb: &mut Glb) {
        if !self.channels.is_empty() {
            glb.list("animations")
                .insert(0, json!({ "name": self.name, "channels": self.channels, "samplers": self.samplers }));
        }
    }
}

/// The times of an animation's keys.
pub struct Clock {
    times: Spool,
    /// The world's time at the first key, and the last key's since then, in s.
    span: Option<(f64, f32)>,
    pub count: usize,
}

impl Clock {
    pub fn beside(path: &Path) -> io::Result<Self> {
        Ok(Self { times: Spool::beside(path)?, span: None, count: 0 })
    }

    /// Adds a key at the world's time, in s, and returns the time since the first.
    pub fn tick(&mut self, time: f64) -> io::Result<f32> {
        let epoch = self.span.map_or(time, |span| span.0);
        let since = (time - epoch) as f32;
        if self.span.replace((epoch, since)).is_some_and(|(_, last)| since <= last) {
            return Err(io::Error::other("its frames must be of one world, and go forward in time"));
        }
        self.count += 1;
        self.times.add_floats([since]).map(|()| since)
    }

    /// Adds the times as an accessor, and returns its index.
    pub fn write(&mut self, glb: &mut Glb) -> io::Result<usize> {
        let accessor = glb.floats("SCALAR", self.count, |buffer| self.times.copy_to(buffer))?;
        glb.set_range(accessor, [&[0.0], &[self.span.map_or(0.0, |span| span.1)]]);
        Ok(accessor)
    }
}
