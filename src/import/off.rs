//! Geomview's OFF files, as text.

use super::model::Model;
use super::polygons::{check_corners, coordinate, lines};
use crate::appearance::{WHITE, srgb};
use crate::error::{Checked, Fault};
use crate::geometry::Vector;

/// What each vertex has after its position, in this order. The letters before `OFF` say.
struct Layout {
    normal: bool,
    color: bool,
    uv: bool,
}

struct Row<'a> {
    number: usize,
    words: Vec<&'a str>,
}

impl Row<'_> {
    fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::new(format!("line {}", self.number), cause)
    }

    fn coordinate(&self, place: usize) -> Checked<f64> {
        coordinate(self.words.get(place).copied()).map_err(|cause| self.fault(cause))
    }

    fn whole(&self, place: usize, what: &str) -> Checked<usize> {
        let word = self.words.get(place).ok_or_else(|| self.fault(format!("it ends before {what}")))?;
        word.parse().map_err(|_| self.fault(format!("`{word}` is not {what}")))
    }
}

pub fn parse(text: &str) -> Checked<Model> {
    let row =
        |(line, number)| Row { number, words: str::split(line, '#').take(1).flat_map(str::split_whitespace).collect() };
    let mut rows = lines(text).map(row).filter(|row| !row.words.is_empty());
    let mut next =
        |what: &str| rows.next().ok_or_else(|| Fault::new("", format!("it ends before its {what}; it is cut off")));

    let (layout, counts) = header(next("header")?)?;
    let counts = if counts.words.is_empty() { next("counts")? } else { counts };
    let vertex_count = counts.whole(0, "a count of vertices")?;
    let face_count = counts.whole(1, "a count of faces")?;

    let (mut model, mut colors, mut uvs) = (Model::default(), Vec::new(), Vec::new());
    for _ in 0..vertex_count {
        let row = next("last vertex")?;
        model.mesh.vertices.push(Vector::new(row.coordinate(0)?, row.coordinate(1)?, row.coordinate(2)?));
        let color_start = if layout.normal { 6 } else { 3 };
        let color_end = row.words.len() - if layout.uv { 2 } else { 0 };
        if layout.color {
            colors.push(color(row.words.get(color_start..color_end).unwrap_or_default()).unwrap_or([1.0; 4]));
        }
        if layout.uv {
            uvs.push([row.coordinate(color_end)? as f32, 1.0 - row.coordinate(color_end + 1)? as f32]);
        }
    }
    let (mut polygons, mut face_colors) = (Vec::new(), Vec::new());
    for _ in 0..face_count {
        let mut row = next("last face")?;
        let count = row.whole(0, "a count of corners")?;
        check_corners(count).map_err(|cause| row.fault(cause))?;
        // Its corners may run on over several lines.
        while row.words.len() <= count {
            row.words.extend(next("last face")?.words);
        }
        let corner = |place: usize| match row.whole(place, "a vertex")? {
            vertex if vertex < vertex_count => Ok(vertex as u32),
            vertex => Err(row.fault(format!("the face uses vertex {vertex}, but the file has {vertex_count}"))),
        };
        polygons.push((1..=count).map(corner).collect::<Checked<Vec<u32>>>()?);
        face_colors.push(color(&row.words[count + 1..]).map(srgb::to_rgba));
    }
    if next("").is_ok() {
        model.warnings.push("it has more data than its header lists, which is left out".to_owned());
    }

    let triangulation = model.set_polygons(&polygons);
    if layout.uv {
        model.appearance.uv_sets.push(triangulation.of_corners(|face, place| uvs[polygons[face][place] as usize]));
    }
    if layout.color {
        model.color_vertices(&colors);
    } else if face_colors.iter().any(Option::is_some) {
        model.appearance.colors = triangulation.of_corners(|face, _| face_colors[face].unwrap_or(WHITE));
    }
    Ok(model)
}

/// Also returns the rest of the row. The keyword may be left out, and some files run their counts on from it.
fn header(mut row: Row<'_>) -> Checked<(Layout, Row<'_>)> {
    let (letters, rest) = row.words[0].split_once("OFF").unwrap_or(("", row.words[0]));
    if !letters.chars().all(|letter| "STCN".contains(letter)) || row.words.contains(&"BINARY") {
        return Err(row.fault("Sinew reads OFF files that are text, in three dimensions; export it as OBJ or PLY"));
    }
    row.words[0] = rest;
    row.words.retain(|word| !word.is_empty());
    Ok((Layout { normal: letters.contains('N'), color: letters.contains('C'), uv: letters.contains("ST") }, row))
}

/// Three or four numbers: whole ones up to 255, or fractions. One alone is a place in a palette that the file does not have.
fn color(words: &[&str]) -> Option<[f64; 4]> {
    let numbers: Vec<f64> = words.iter().map(|word| word.parse().ok()).collect::<Option<_>>()?;
    let are_bytes = words.iter().all(|word| word.parse::<u8>().is_ok()) || numbers.iter().any(|&number| number > 1.0);
    let full = if are_bytes { 255.0 } else { 1.0 };
    (3..=4)
        .contains(&numbers.len())
        .then(|| std::array::from_fn(|part| numbers.get(part).map_or(1.0, |own| own / full)))
}
