//! An OBJ file for each frame, which can follow cloth as it tears.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use nalgebra::Point3;

use super::pending::PendingFile;
use super::{Frame, Writer, numbered, surfaces};

pub struct ObjFiles(pub PathBuf);

impl Writer for ObjFiles {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        let (mut text, mut links) = (Text::default(), frame.links().peekable());
        for body in frame.bodies() {
            // A name must not start a comment, or run on to the next line.
            text.line(format_args!(
                "o {}",
                body.name().replace(|letter: char| letter.is_control() || "#\\\u{2028}\u{2029}".contains(letter), "_")
            ));
            let (skins, first) = (surfaces(body), text.vertices + 1);
            skins.iter().for_each(|skin| text.mesh(&skin.vertices, skin.triangles, &skin.uvs));
            while let Some(link) = links.next_if(|link| link.body == Some(body)) {
                if skins[0].triangles.is_empty() && !link.broken {
                    text.line(format_args!(
                        "l {} {}",
                        first + link.ends[0].id().index(),
                        first + link.ends[1].id().index()
                    ));
                }
            }
        }
        let mut file = PendingFile::create(&numbered(&self.0, frame.world.frame()))?;
        file.write_all(text.text.as_bytes()).and_then(|()| file.finish())
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        Ok(())
    }
}

/// A file so far, and how many vertices and texture coordinates it has.
#[derive(Default)]
struct Text {
    text: String,
    vertices: usize,
    uvs: usize,
}

impl Text {
    fn line(&mut self, line: std::fmt::Arguments) {
        writeln!(self.text, "{line}").expect("writing to memory does not fail");
    }

    fn mesh(&mut self, vertices: &[Point3<f64>], triangles: &[[u32; 3]], uvs: &[[[f32; 2]; 3]]) {
        vertices.iter().for_each(|vertex| self.line(format_args!("v {} {} {}", vertex.x, vertex.y, vertex.z)));
        let mut numbers = HashMap::new();
        for (index, triangle) in triangles.iter().enumerate() {
            let [a, b, c] = triangle.map(|corner| self.vertices + 1 + corner as usize);
            match uvs.get(index).map(|corners| corners.map(|uv| self.uv(uv, &mut numbers))) {
                Some([u, v, w]) => self.line(format_args!("f {a}/{u} {b}/{v} {c}/{w}")),
                None => self.line(format_args!("f {a} {b} {c}")),
            }
        }
        self.vertices += vertices.len();
    }

    /// Its number, after writing it if it is not among `numbers`.
    fn uv(&mut self, [u, v]: [f32; 2], numbers: &mut HashMap<[u32; 2], usize>) -> usize {
        *numbers.entry([u, v].map(f32::to_bits)).or_insert_with(|| {
            self.line(format_args!("vt {u} {}", 1.0 - v));
            self.uvs += 1;
            self.uvs
        })
    }
}
