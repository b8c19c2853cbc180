//! Wavefront OBJ files.
//!
//! The OBJ crates renumber vertices and report errors without a line, and users need both.

use super::model::{Model, check_corners, coordinate, lines};
use crate::error::{Checked, Fault};
use crate::geometry::Vector;

/// That a face is in at once. Each gets a copy of its corners.
const MOST_GROUPS: usize = 64;

#[derive(Default)]
struct Reader {
    model: Model,
    bad_uvs: usize,
    uvs: Vec<[f32; 2]>,
    /// Of each face: its vertices; and its texture coordinates, which may not exist.
    polygons: Vec<Vec<u32>>,
    polygon_uvs: Vec<Vec<Option<u32>>>,
    /// The places among the model's groups of the object, and of the groups, that faces now join.
    object: Option<usize>,
    groups: Vec<usize>,
}

pub fn parse(text: &str) -> Checked<Model> {
    let (mut reader, mut statement) = (Reader::default(), String::new());
    // A face may name a vertex that is listed after it. This is the highest so far, and its line.
    let mut highest = (0, 0);
    for (line, number) in lines(text).chain([("", 0)]) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        statement.extend([line.trim_end_matches('\\'), " "]);
        if !line.ends_with('\\') {
            let known = reader.polygons.len();
            reader.read(&statement).map_err(|cause| Fault::new(format!("line {number}"), cause))?;
            highest = reader.polygons[known..]
                .iter()
                .flatten()
                .fold(highest, |highest, &corner| highest.max((corner, number)));
            statement.clear();
        }
    }
    let Reader { mut model, uvs, polygons, polygon_uvs, bad_uvs, .. } = reader;
    let bad_uvs = bad_uvs + polygon_uvs.iter().flatten().flatten().filter(|&&uv| uv as usize >= uvs.len()).count();
    model
        .warnings
        .extend((bad_uvs > 0).then(|| format!("{bad_uvs} UVs are missing or are not numbers, and count as 0")));
    let count = model.mesh.vertices.len();
    if polygons.is_empty() {
        return Err(Fault::new("", "has no faces (`f` lines); export it as a polygon mesh"));
    }
    if highest.0 as usize >= count {
        let cause = format!("the face uses vertex {}, but the file has {count}; it may be cut off", highest.0 + 1);
        return Err(Fault::new(format!("line {}", highest.1), cause));
    }
    let uv = |index: Option<u32>| index.and_then(|index| uvs.get(index as usize).copied()).unwrap_or_default();
    let sources = model.add_polygons(&polygons).into_iter().filter(|_| !uvs.is_empty());
    model.uvs = sources.map(|(polygon, places)| places.map(|place| uv(polygon_uvs[polygon][place]))).collect();
    if !model.colors.is_empty() {
        model.colors.resize(count, [1.0; 3]);
    }
    Ok(model)
}

impl Reader {
    fn read(&mut self, statement: &str) -> Result<(), String> {
        let mut words = statement.split_whitespace();
        match words.next() {
            Some("v") => {
                let vertex =
                    Vector::new(coordinate(words.next())?, coordinate(words.next())?, coordinate(words.next())?);
                if let Ok(color) =
                    <[f64; 3]>::try_from(words.filter_map(|word| word.parse().ok()).collect::<Vec<f64>>())
                {
                    self.model.colors.resize(self.model.mesh.vertices.len(), [1.0; 3]);
                    self.model.colors.push(color);
                }
                self.model.mesh.vertices.push(vertex);
            }
            Some("vt") => {
                let [u, v] = [words.next(), words.next()].map(|word| coordinate(word.or(Some("0"))));
                self.bad_uvs += usize::from(u.is_err() || v.is_err());
                self.uvs.push([u.unwrap_or(0.0) as f32, 1.0 - v.unwrap_or(0.0) as f32]);
            }
            Some("f") => self.face(words)?,
            Some("o") => {
                (self.object, self.groups) = (Some(self.start_group(&words.collect::<Vec<_>>().join(" "))), Vec::new())
            }
            Some("g") if words.clone().nth(MOST_GROUPS).is_some() => {
                return Err(format!("a `g` line names more than {MOST_GROUPS} groups"));
            }
            Some("g") => self.groups = words.map(|name| self.start_group(name)).collect(),
            _ => {}
        }
        Ok(())
    }

    fn start_group(&mut self, name: &str) -> usize {
        self.model.groups.push((name.to_owned(), Vec::new()));
        self.model.groups.len() - 1
    }

    fn face<'a>(&mut self, words: impl Iterator<Item = &'a str>) -> Result<(), String> {
        let corner = |word: &str| {
            let mut parts = word.split('/');
            let vertex = index(parts.next(), self.model.mesh.vertices.len());
            Ok((
                vertex.ok_or_else(|| format!("`{word}` is not a vertex; they count from 1"))?,
                index(parts.next(), self.uvs.len()),
            ))
        };
        let (corners, uvs): (Vec<u32>, Vec<_>) = words.map(corner).collect::<Result<_, String>>()?;
        check_corners(corners.len())?;
        self.groups.iter().chain(&self.object).for_each(|&group| self.model.groups[group].1.extend(&corners));
        self.polygons.push(corners);
        self.polygon_uvs.push(uvs);
        Ok(())
    }
}

/// From 0. The file counts from 1, or back from the last of those `so_far`.
fn index(word: Option<&str>, so_far: usize) -> Option<u32> {
    let number = word?.parse::<i32>().ok().filter(|&number| number != 0)?;
    (i64::from(number) + if number < 0 { so_far as i64 } else { -1 }).try_into().ok()
}
