//! Writes a rig as JSON that people can read: one node, link or face to a line.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use super::Document;

impl Document {
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        self.serialize(&mut serde_json::Serializer::with_formatter(&mut json, Layout::default()))
            .expect("a rig has only string keys, and writing to memory does not fail");
        String::from_utf8_lossy(&json).into_owned() + "\n"
    }
}

/// The rig and its bodies have a key to a line, and lists of objects or lists an item to a line.
#[derive(Default)]
struct Layout {
    /// For each open bracket, whether its items are on lines of their own.
    broken: Vec<bool>,
    /// Whether nothing has been written since the opening bracket of a list.
    list_just_opened: bool,
}

impl Layout {
    /// A body's keys are inside the rig, its list of bodies, and the body.
    const BODY_DEPTH: usize = 3;

    fn new_line(&self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        write!(out, "\n{:1$}", "", 2 * self.broken.len())
    }

    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8], broken: bool) -> io::Result<()> {
        if std::mem::take(&mut self.list_just_opened)
            && let Some(list) = self.broken.last_mut()
        {
            *list = true;
            self.new_line(out)?;
        }
        self.broken.push(broken);
        out.write_all(bracket)
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        self.list_just_opened = false;
        if self.broken.pop() == Some(true) {
            self.new_line(out)?;
        }
        out.write_all(bracket)
    }

    fn separate(&mut self, out: &mut (impl Write + ?Sized), first: bool) -> io::Result<()> {
        match (first, self.broken.last() == Some(&true)) {
            (true, true) => self.new_line(out),
            (true, false) => Ok(()),
            (false, true) => out.write_all(b",").and_then(|()| self.new_line(out)),
            (false, false) => out.write_all(b", "),
        }
    }
}

impl Formatter for Layout {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[", false)?;
        self.list_just_opened = true;
        Ok(())
    }
    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }
    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.separate(out, first)
    }
    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{", self.broken.len() < Self::BODY_DEPTH)
    }
    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }
    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.separate(out, first)
    }
    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}
