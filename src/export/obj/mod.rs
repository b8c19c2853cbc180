//! An OBJ file for each frame, which can follow cloth as it tears and a liquid's surface.

mod mtl;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::fmt::Write as _;
use std::io;
use std::path::Path;

use self::mtl::MtlFile;
use super::Writer;
use super::frame::{Frame, Surface, name_of};
use super::seam::Seam;
use super::sequence::{self, Sequence};
use crate::Particle;
use crate::appearance::{Uv, srgb};
use crate::geometry::Vector;

pub struct ObjFiles {
    sequence: Sequence,
    materials: MtlFile,
}

impl ObjFiles {
    pub fn owns(path: &Path, name: &OsStr) -> bool {
        sequence::frame_of(path, name).is_some() || MtlFile::owns(path, name)
    }

    pub fn create(path: &Path, seam: Option<Seam>) -> io::Result<Self> {
        let sequence = Sequence::create(path, seam)?;
        let materials = MtlFile::create(path, &sequence.batch, !sequence.kept.is_empty())?;
        Ok(Self { sequence, materials })
    }
}

/// A body or a collider.
struct Object<'a> {
    name: Cow<'a, str>,
    surfaces: Vec<Surface<'a>>,
    lines: Vec<[u32; 2]>,
}

fn objects(frame: Frame<'_>) -> Vec<Object<'_>> {
    let bodies = frame.bodies().zip(frame.lines()).map(|(body, lines)| Object {
        name: body.name().into(),
        surfaces: body.liquid_surface().map_or_else(|| Surface::of_body(body), |own| vec![Surface::of_liquid(own)]),
        lines,
    });
    let colliders = frame.colliders().map(|collider| Object {
        name: name_of(collider).into(),
        surfaces: vec![Surface::of_placed_collider(collider)],
        lines: Vec::new(),
    });
    bodies.chain(colliders).collect()
}

impl Writer for ObjFiles {
    fn record(&mut self, frame: Frame) -> io::Result<()> {
        let (mut text, objects) = (Text::default(), objects(frame));
        let mut surfaces = objects.iter().flat_map(|object| &object.surfaces);
        let has_materials = surfaces.any(|surface| surface.appearance.materials.iter().any(Option::is_some));
        if has_materials {
            text.line(format_args!("mtllib {}", self.materials.name()));
        }
        for object in &objects {
            text.line(format_args!("o {}", as_name(&object.name)));
            let first = text.vertices + 1;
            for surface in &object.surfaces {
                let names = has_materials.then(|| self.materials.names_for(surface, &object.name));
                text.surface(surface, &names.unwrap_or_default());
            }
            for [a, b] in object.lines.iter().map(|line| line.map(|end| first + end as usize)) {
                text.line(format_args!("l {a} {b}"));
            }
        }
        for body in frame.bodies().filter(|body| frame.choice.particles && body.spacing().is_some()) {
            text.line(format_args!("o {}_particles", as_name(body.name())));
            body.poured().for_each(|node| text.point(node.position().coords, None));
        }
        text.particles(&Vec::from_iter(frame.particles()));
        self.sequence.add(frame.world.frame(), |file| file.write_all(text.text.as_bytes()))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let stale = self.materials.finish(&mut self.sequence.batch)?;
        self.sequence.commit(stale)
    }
}

/// A name must not start a comment, or run on to the next line.
fn as_name(name: &str) -> String {
    name.replace(|letter: char| letter.is_control() || "#\\\u{2028}\u{2029}".contains(letter), "_")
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

    /// `color` is in sRGB.
    fn vertex(&mut self, position: Vector, color: Option<[f64; 3]>) {
        let [x, y, z] = position.into();
        match color {
            Some([red, green, blue]) => self.line(format_args!("v {x} {y} {z} {red:.4} {green:.4} {blue:.4}")),
            None => self.line(format_args!("v {x} {y} {z}")),
        }
        self.vertices += 1;
    }

    fn point(&mut self, position: Vector, color: Option<[f64; 3]>) {
        self.vertex(position, color);
        let number = self.vertices;
        self.line(format_args!("p {number}"));
    }

    /// `materials` has the name of each that the surface uses, or is empty.
    fn surface(&mut self, surface: &Surface, materials: &HashMap<Option<u32>, String>) {
        let (first, colors) = (self.vertices + 1, surface.vertex_colors());
        for (index, &vertex) in surface.vertices.iter().enumerate() {
            self.vertex(vertex, colors.get(index).copied().map(srgb::from_rgba));
        }
        let (uvs, mut uv_numbers, mut in_use) = (mtl::uvs(&surface.appearance), HashMap::new(), None);
        for (index, triangle) in surface.triangles.iter().enumerate() {
            let material = surface.appearance.materials.get(index).copied().flatten();
            if in_use.replace(material) != Some(material)
                && let Some(name) = materials.get(&material)
            {
                self.line(format_args!("usemtl {name}"));
            }
            let [a, b, c] = triangle.map(|corner| first + corner as usize);
            match uvs.get(index).map(|corners| corners.map(|uv| self.uv(uv, &mut uv_numbers))) {
                Some([u, v, w]) => self.line(format_args!("f {a}/{u} {b}/{v} {c}/{w}")),
                None => self.line(format_args!("f {a} {b} {c}")),
            }
        }
    }

    /// Its number, after writing it if it is not among `numbers`.
    fn uv(&mut self, [u, v]: Uv, numbers: &mut HashMap<[u32; 2], usize>) -> usize {
        *numbers.entry([u, v].map(f32::to_bits)).or_insert_with(|| {
            self.line(format_args!("vt {u} {}", 1.0 - v));
            self.uvs += 1;
            self.uvs
        })
    }

    /// Each emitter's are an object of points.
    fn particles(&mut self, particles: &[Particle]) {
        for spray in particles.chunk_by(|a, b| a.emitter == b.emitter) {
            self.line(format_args!("o particles{}", spray[0].emitter));
            for &Particle { position, color: [red, green, blue, _], .. } in spray {
                self.point(position.coords, Some([red, green, blue]));
            }
        }
    }
}
