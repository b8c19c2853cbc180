//! PLY files: their vertices, faces, strips and edges, with their colours and textures.

mod syntax;

use std::borrow::Cow;

use syntax::{Element, Header, whole};

use super::files::{Shelf, companion, meanings};
use super::model::Model;
use super::polygons::{check_corners, strip_triangles};
use crate::appearance::{Json, Library, Material, Picture, Rgba, Uv, WHITE, srgb};
use crate::error::{Checked, Fault};
use crate::geometry::Vector;
use crate::import::Location;
use crate::rig::encoding;

/// Which of an element's properties hold what Sinew reads.
struct Places {
    point: Option<Vec<usize>>,
    uv: Option<Vec<usize>>,
    color: Option<Vec<usize>>,
    opacity: Option<usize>,
    corners: Option<usize>,
    corner_uvs: Option<usize>,
    texture: Option<usize>,
    ends: Option<Vec<usize>>,
    /// Of a vertex: all else that it has, but for its normal.
    others: Vec<usize>,
}

/// What a face has besides its corners.
#[derive(Default)]
struct Finish {
    uvs: Vec<Uv>,
    color: Option<Rgba>,
    /// A place among the header's.
    texture: usize,
}

#[derive(Default)]
struct Reader {
    model: Model,
    /// Of each vertex, or empty. Colours are sRGB with an opacity.
    colors: Vec<[f64; 4]>,
    uvs: Vec<Uv>,
    /// For each of a vertex's other properties, the value at each.
    others: Vec<Vec<f64>>,
    polygons: Vec<Vec<u32>>,
    finishes: Vec<Finish>,
}

/// `folder` is what its textures are relative to.
pub fn parse(bytes: &[u8], folder: &Location) -> Checked<Model> {
    let bytes = in_ascii(bytes)?;
    let (header, rest) = Header::split(&bytes)?;
    let mut text = String::new();
    let mut data = header.data(rest, &mut text)?;
    let mut reader = Reader::default();
    for element in header.elements.iter().filter(|element| !element.properties.is_empty()) {
        let places = Places::in_element(element);
        let mut values = vec![Vec::new(); element.properties.len()];
        for index in 0..element.count {
            let read = data.item(element, &mut values).and_then(|()| reader.add(element, &places, &values));
            read.map_err(|cause| Fault::new(format!("{} {index}", element.name), cause))?;
        }
        let names = places.others.iter().map(|&place| element.properties[place].name.clone());
        reader.model.attributes.extend(names.zip(reader.others.drain(..)));
    }
    if data.has_more() {
        reader.model.warnings.push("it has more data than its header lists, which is left out".to_owned());
    }
    let textures: Vec<Location> = header.textures.iter().map(|name| companion(folder, name)).collect();
    reader.finish(&textures)
}

/// The files of its textures.
pub fn companions(bytes: &[u8], folder: &Location) -> Vec<Location> {
    let header = in_ascii(bytes).and_then(|bytes| Ok(Header::split(&bytes)?.0)).unwrap_or_default();
    header.textures.iter().flat_map(|name| meanings(folder, name)).collect()
}

/// So that its header can be found: a file that does not start as PLY may be text in another encoding.
fn in_ascii(bytes: &[u8]) -> Checked<Cow<'_, [u8]>> {
    let is_plain = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).starts_with(b"ply");
    Ok(if is_plain { bytes.into() } else { encoding::decode(bytes)?.into_bytes().into() })
}

impl Places {
    fn in_element(element: &Element) -> Self {
        let each = |names: &[&[&str]]| names.iter().map(|names| element.place(names)).collect();
        let mut places = Self {
            others: Vec::new(),
            point: each(&[&["x"], &["y"], &["z"]]),
            uv: each(&[&["s", "u", "texture_u"], &["t", "v", "texture_v"]]),
            color: each(&[
                &["red", "r", "diffuse_red"],
                &["green", "g", "diffuse_green"],
                &["blue", "b", "diffuse_blue"],
            ]),
            opacity: element.place(&["alpha"]),
            corners: element.place(&["vertex_indices", "vertex_index"]),
            corner_uvs: element.place(&["texcoord"]),
            texture: element.place(&["texnumber"]),
            ends: each(&[&["vertex1"], &["vertex2"]]),
        };
        let known = Vec::from_iter([&places.point, &places.uv, &places.color].into_iter().flatten().flatten().copied());
        let is_normal = |place: usize| ["nx", "ny", "nz"].contains(&&*element.properties[place].name);
        places.others =
            (0..element.properties.len()).filter(|&place| !known.contains(&place) && !is_normal(place)).collect();
        places
    }
}

/// A file's V runs up from a picture's bottom.
fn uv(u: f64, v: f64) -> Uv {
    [u, 1.0 - v].map(|part| part as f32).map(|part| if part.is_finite() { part } else { 0.0 })
}

/// One that is no index at all is refused with those that are too high.
fn vertex(number: f64) -> u32 {
    whole(number).unwrap_or(u32::MAX)
}

impl Reader {
    /// `values` are the numbers of each of an item's properties.
    fn add(&mut self, element: &Element, places: &Places, values: &[Vec<f64>]) -> Result<(), String> {
        let value = |place: usize| values[place].first().copied().unwrap_or(0.0);
        let share = |place: usize| value(place) / element.properties[place].full();
        let color = places
            .color
            .as_ref()
            .map(|color| [share(color[0]), share(color[1]), share(color[2]), places.opacity.map_or(1.0, share)]);
        let corners = || places.corners.map(|place| &values[place]).ok_or("has no list `vertex_indices`");
        match element.name.as_str() {
            "vertex" => {
                let point = places.point.as_ref().ok_or("has no `x`, `y` and `z`")?;
                self.model.mesh.vertices.push(Vector::from_fn(|axis, _| value(point[axis])));
                self.colors.extend(color);
                self.others.resize(places.others.len(), Vec::new());
                self.others.iter_mut().zip(&places.others).for_each(|(values, &place)| values.push(share(place)));
                self.uvs.extend(places.uv.as_ref().map(|places| uv(value(places[0]), value(places[1]))));
            }
            "face" => {
                check_corners(corners()?.len())?;
                self.polygons.push(corners()?.iter().copied().map(vertex).collect());
                let pairs = places.corner_uvs.map_or(&[][..], |place| values[place].as_chunks().0);
                self.finishes.push(Finish {
                    uvs: pairs.iter().map(|&[u, v]| uv(u, v)).collect(),
                    color: color.map(srgb::to_rgba),
                    texture: places.texture.map_or(0, |place| value(place) as usize),
                });
            }
            "tristrips" => corners()?.split(|&corner| corner == -1.0).for_each(|strip| self.add_strip(strip)),
            "edge" => {
                self.model.lines.extend(places.ends.as_ref().map(|ends| [0, 1].map(|end| vertex(value(ends[end])))))
            }
            _ => {}
        }
        Ok(())
    }

    fn add_strip(&mut self, strip: &[f64]) {
        let strip: Vec<u32> = strip.iter().copied().map(vertex).collect();
        for triangle in strip_triangles(&strip) {
            self.polygons.push(triangle.into());
            self.finishes.push(Finish::default());
        }
    }

    fn finish(self, textures: &[Location]) -> Checked<Model> {
        let Self { mut model, colors, uvs, polygons, finishes, .. } = self;
        let count = model.mesh.vertices.len();
        let strays = |corners: &[u32]| corners.iter().any(|&corner| corner as usize >= count);
        let face = polygons.iter().position(|face| strays(face)).map(|face| format!("face {face}"));
        if let Some(place) =
            face.or(model.lines.iter().position(|line| strays(line)).map(|edge| format!("edge {edge}")))
        {
            return Err(Fault::new(place, format!("has a corner that is none of the file's {count} vertices")));
        }
        let triangulation = model.set_polygons(&polygons);
        if colors.len() == count {
            model.color_vertices(&colors);
        }
        if model.mesh.triangles.is_empty() {
            return Ok(model);
        }
        // MeshLab gives every face a colour, which is white if the vertices have their own.
        let is_colored = |finish: &Finish| finish.color.is_some_and(|color| color != WHITE);
        if model.appearance.colors.iter().all(|corners| *corners == [WHITE; 3]) && finishes.iter().any(is_colored) {
            model.appearance.colors = triangulation.of_corners(|face, _| finishes[face].color.unwrap_or(WHITE));
        }
        if finishes.iter().any(|finish| !finish.uvs.is_empty()) {
            let uv = |face: usize, place: usize| finishes[face].uvs.get(place).copied().unwrap_or_default();
            model.appearance.uv_sets.push(triangulation.of_corners(uv));
        }
        if uvs.len() == count {
            model.appearance.uv_sets.push(triangulation.of_corners(|face, place| uvs[polygons[face][place] as usize]));
        }
        if !textures.is_empty() {
            let (library, places) = read_textures(textures, &mut model.warnings);
            model.appearance.materials = triangulation.of_polygons(|face| *places.get(finishes[face].texture)?);
            model.appearance.library = library.into();
        }
        Ok(model)
    }
}

/// A material for each, with its place in the library if it can be read.
fn read_textures(paths: &[Location], warnings: &mut Vec<String>) -> (Library, Vec<Option<u32>>) {
    let (mut library, mut shelf) = (Library::default(), Shelf::new());
    let mut add = |picture: Picture| {
        let picture = library.add_picture(picture);
        let texture = library.add_texture(picture, Json::default());
        library.materials.push(Material::of_texture(texture));
        library.materials.len() as u32 - 1
    };
    let places = paths.iter().map(|location| shelf.picture(location, warnings).map(&mut add)).collect();
    (library, places)
}
