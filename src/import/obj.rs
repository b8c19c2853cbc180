//! Wavefront OBJ files.
//!
//! The OBJ crates renumber vertices and report errors without a line, and users need both.

use std::collections::HashMap;
use std::ops::Range;

use super::files::{companion, meanings};
use super::model::{Group, Model, Object};
use super::mtl;
use super::polygons::{check_corners, coordinate, lines};
use crate::appearance::Uv;
use crate::error::{Checked, Fault};
use crate::geometry::{Vector, in_order};
use crate::import::Location;
use crate::rig::Stitch;

/// That a face is in at once. Each gets a copy of its corners.
const MOST_GROUPS: usize = 64;

#[derive(Default)]
struct Reader {
    model: Model,
    /// The sRGB and opacity of each vertex, up to the last that has any.
    colors: Vec<[f64; 4]>,
    uvs: Vec<Uv>,
    bad_uvs: usize,
    /// Of each face: its vertices; its texture coordinates, which may not exist; and its material.
    polygons: Vec<Vec<u32>>,
    polygon_uvs: Vec<Vec<Option<u32>>>,
    polygon_materials: Vec<Option<u32>>,
    /// What follows each `mtllib`.
    libraries: Vec<String>,
    /// The number of each material that is used, by name, and of the one that faces now get.
    materials: HashMap<String, u32>,
    material: Option<u32>,
    /// The places among the model's groups of the object, and of the groups, that faces now join.
    object: Option<usize>,
    groups: Vec<usize>,
    /// Each `o`, `g` and `usemtl`.
    headings: Vec<Heading>,
    /// A face may name a vertex that is listed after it, so this is checked at the end.
    highest: Option<Use>,
}

/// A statement that names the faces after it, up to the next of its kind. An object ends groups too.
struct Heading {
    keyword: String,
    names: Vec<String>,
    first_polygon: usize,
}

#[derive(Clone, Copy)]
struct Use {
    vertex: u32,
    line: usize,
}

/// `folder` is what its materials are relative to.
pub fn parse(text: &str, folder: &Location) -> Checked<Model> {
    let (mut reader, mut statement) = (Reader::default(), String::new());
    // What comes before any `o` is an object too.
    reader.model.objects.push(Object::new("", []));
    for (line, number) in lines(text).chain([("", 0)]) {
        statement.extend([without_comment(line).trim_end_matches('\\'), " "]);
        if !without_comment(line).ends_with('\\') {
            reader.read(&statement, number).map_err(|cause| Fault::new(format!("line {number}"), cause))?;
            statement.clear();
        }
    }
    reader.finish(folder)
}

/// The files of its materials and of their pictures.
pub fn companions(text: &str, folder: &Location) -> Vec<Location> {
    let statements = lines(text).filter_map(|(line, _)| without_comment(line).trim_start().strip_prefix("mtllib"));
    let libraries = statements.flat_map(|rest| library_names(rest.trim(), folder));
    libraries
        .flat_map(|name| meanings(folder, name))
        .flat_map(|location| [mtl::companions(&location), vec![location]].concat())
        .collect()
}

/// The name of a material or of a file may hold a `#`.
fn without_comment(line: &str) -> &str {
    let has_name = ["mtllib", "usemtl"].iter().any(|keyword| line.trim_start().starts_with(keyword));
    if has_name { mtl::without_comment(line) } else { line.split('#').next().unwrap_or_default().trim_end() }
}

/// The format lists several with spaces between, and most programs write one, whose name may have spaces.
fn library_names<'a>(words: &'a str, folder: &Location) -> Vec<&'a str> {
    let whole = words.trim_matches('"');
    let are_several = words.split_whitespace().all(|word| word.to_ascii_lowercase().ends_with(".mtl"));
    if are_several && !companion(folder, whole).is_file() { words.split_whitespace().collect() } else { vec![whole] }
}

impl Reader {
    fn read(&mut self, statement: &str, line: usize) -> Result<(), String> {
        let mut words = statement.split_whitespace();
        let keyword = words.next().unwrap_or_default();
        let rest = || statement.trim_start()[keyword.len()..].trim();
        if ["o", "g", "usemtl"].contains(&keyword) {
            let names = if keyword == "g" { words.clone().map(Into::into).collect() } else { vec![rest().to_owned()] };
            self.headings.push(Heading { keyword: keyword.to_owned(), names, first_polygon: self.polygons.len() });
        }
        match keyword {
            "v" => {
                let vertex =
                    Vector::new(coordinate(words.next())?, coordinate(words.next())?, coordinate(words.next())?);
                if let [red, green, blue] = words.filter_map(|word| word.parse().ok()).collect::<Vec<f64>>()[..] {
                    self.colors.resize(self.model.mesh.vertices.len(), [1.0; 4]);
                    self.colors.push([red, green, blue, 1.0]);
                }
                self.model.mesh.vertices.push(vertex);
            }
            "vt" => {
                let [u, v] = [words.next(), words.next()].map(|word| coordinate(word.or(Some("0"))));
                self.bad_uvs += usize::from(u.is_err() || v.is_err());
                self.uvs.push([u.unwrap_or(0.0) as f32, 1.0 - v.unwrap_or(0.0) as f32]);
            }
            "f" => {
                let corners = self.corners(words.clone(), line)?;
                check_corners(corners.len())?;
                self.polygons.push(corners);
                self.polygon_uvs.push(words.map(|word| index(word.split('/').nth(1), self.uvs.len())).collect());
                self.polygon_materials.push(self.material);
            }
            "l" => {
                let corners = self.corners(words, line)?;
                self.model.lines.extend(corners.windows(2).map(|ends| [ends[0], ends[1]]));
            }
            "stitch" => self.model.stitches.extend(stitch(words)),
            "o" => {
                let name = words.collect::<Vec<_>>().join(" ");
                self.model.objects.extend((!name.is_empty()).then(|| Object::new(&name, [])));
                self.object = Some(self.start_group(&name));
                self.groups.clear();
            }
            "g" if words.clone().nth(MOST_GROUPS).is_some() => {
                return Err(format!("a `g` line names more than {MOST_GROUPS} groups"));
            }
            "g" => self.groups = words.map(|name| self.start_group(name)).collect(),
            "mtllib" => self.libraries.push(rest().to_owned()),
            // Blender writes the last of these for faces that have none.
            "usemtl" if ["", "(null)"].contains(&rest()) => self.material = None,
            "usemtl" => {
                let next = self.materials.len() as u32;
                self.material = Some(*self.materials.entry(rest().to_owned()).or_insert(next));
            }
            _ => {}
        }
        Ok(())
    }

    fn start_group(&mut self, name: &str) -> usize {
        self.model.groups.push(Group { name: name.to_owned(), vertices: Vec::new() });
        self.model.groups.len() - 1
    }

    /// The vertices of a face or a line, which join the present object and groups.
    fn corners<'a>(&mut self, words: impl Iterator<Item = &'a str>, line: usize) -> Result<Vec<u32>, String> {
        let corner = |word: &str| {
            index(word.split('/').next(), self.model.mesh.vertices.len())
                .ok_or_else(|| format!("`{word}` is not a vertex; they count from 1"))
        };
        let corners: Vec<u32> = words.map(corner).collect::<Result<_, String>>()?;
        for &group in self.groups.iter().chain(&self.object) {
            self.model.groups[group].vertices.extend(&corners);
        }
        self.model.objects.last_mut().into_iter().for_each(|object| object.vertices.extend(&corners));
        let uses = corners.iter().map(|&vertex| Use { vertex, line });
        self.highest = self.highest.into_iter().chain(uses).max_by_key(|used| used.vertex);
        Ok(corners)
    }

    fn finish(self, folder: &Location) -> Checked<Model> {
        let Self { mut model, mut colors, uvs, polygons, polygon_uvs, polygon_materials, .. } = self;
        let count = model.mesh.vertices.len();
        let highest =
            self.highest.ok_or_else(|| Fault::new("", "has no faces (`f` lines); export it as a polygon mesh"))?;
        if highest.vertex as usize >= count {
            let cause =
                format!("the face uses vertex {}, but the file has {count}; it may be cut off", highest.vertex + 1);
            return Err(Fault::new(format!("line {}", highest.line), cause));
        }
        let missing_uvs = polygon_uvs.iter().flatten().flatten().filter(|&&uv| uv as usize >= uvs.len()).count();
        if let bad @ 1.. = self.bad_uvs + missing_uvs {
            model.warnings.push(format!("{bad} UVs are missing or are not numbers, and count as 0"));
        }
        model.objects.retain(|object| !object.vertices.is_empty());
        for object in &mut model.objects {
            object.vertices = in_order(std::mem::take(&mut object.vertices));
        }

        let triangulation = model.set_polygons(&polygons);
        if model.mesh.triangles.is_empty() {
            return Ok(model);
        }
        model.parts = parts(&self.headings, &triangulation.of_polygons(|polygon| polygon));
        if !uvs.is_empty() {
            let uv = |index: Option<u32>| uvs.get(index? as usize).copied();
            let corners = triangulation.of_corners(|face, place| uv(polygon_uvs[face][place]).unwrap_or_default());
            model.appearance.uv_sets.push(corners);
        }
        if !colors.is_empty() {
            // Some scanners write bytes.
            let are_bytes = colors.as_flattened().iter().any(|&part| part >= 2.0);
            colors.iter_mut().filter(|_| are_bytes).flat_map(|color| &mut color[..3]).for_each(|part| *part /= 255.0);
            colors.resize(count, [1.0; 4]);
            model.color_vertices(&colors);
        }
        if !self.materials.is_empty() {
            let files = self.libraries.iter().flat_map(|words| library_names(words, folder));
            let paths: Vec<Location> = files.map(|name| companion(folder, name)).collect();
            let (library, places) = mtl::read(&paths, &self.materials, &mut model.warnings);
            model.appearance.materials = triangulation.of_polygons(|face| places[polygon_materials[face]? as usize]);
            model.appearance.library = library.into();
        }
        Ok(model)
    }
}

/// `polygons` has the polygon of each triangle.
fn parts(headings: &[Heading], polygons: &[usize]) -> Vec<(String, Range<usize>)> {
    let (mut parts, mut ends) = (Vec::new(), HashMap::new());
    for Heading { keyword, names, first_polygon } in headings.iter().rev() {
        let start = polygons.partition_point(|polygon| polygon < first_polygon);
        let end = ends.insert(&**keyword, start).unwrap_or(polygons.len());
        if keyword == "o" {
            ends.insert("g", start);
        }
        parts.extend(names.iter().filter(|_| start < end).map(|name| (name.clone(), start..end)));
    }
    parts
}

/// C-IPC's extension (Li et al. 2021): a vertex, the two of an edge, and how far along that it is sewn. These count from 0.
fn stitch<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<Stitch<u32>> {
    let mut vertex = || words.next()?.parse().ok();
    let (node, edge) = (vertex()?, [vertex()?, vertex()?]);
    Some(Stitch { node, edge, along: words.next()?.parse().ok().filter(|along| (0.0..=1.0).contains(along))? })
}

/// From 0. The file counts from 1, or back from the last of those `so_far`.
fn index(word: Option<&str>, so_far: usize) -> Option<u32> {
    let number = word?.parse::<i32>().ok().filter(|&number| number != 0)?;
    (i64::from(number) + if number < 0 { so_far as i64 } else { -1 }).try_into().ok()
}
