//! The vertices and faces of a Wavefront OBJ file.
//!
//! The OBJ crates renumber vertices and report errors without a line, and users need both.

use crate::error::{Checked, Fault};
use crate::geometry::{Mesh, Vector};

/// The largest coordinate, as in a rig.
const FARTHEST: f64 = 1e9;

pub fn parse(text: &str) -> Checked<Mesh> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut mesh = Mesh::default();
    // A face may name a vertex that is listed after it. This is the highest so far, and its line.
    let mut highest = (0, 0);
    let mut statement = String::new();
    for (line, number) in text.split(['\n', '\r']).chain([""]).zip(1..) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        statement.extend([line.trim_end_matches('\\'), " "]);
        if line.ends_with('\\') {
            continue;
        }
        let here = |cause| Fault::new(format!("line {number}"), cause);
        let mut words = statement.split_whitespace();
        match words.next() {
            Some("v") => mesh.vertices.push(vertex(words).map_err(here)?),
            Some("f") => {
                let corners = face(words, mesh.vertices.len()).map_err(here)?;
                highest = corners.iter().fold(highest, |highest, &corner| highest.max((corner, number)));
                mesh.triangles.extend(corners[1..].windows(2).map(|edge| [corners[0], edge[0], edge[1]]));
            }
            _ => {}
        }
        statement.clear();
    }
    if mesh.triangles.is_empty() {
        return Err(Fault::new("", "has no faces (`f` lines); export it as a polygon mesh, in UTF-8 or ASCII"));
    }
    if highest.0 as usize >= mesh.vertices.len() {
        let cause = format!(
            "the face uses vertex {}, but the file has {}; it may be cut off",
            highest.0 + 1,
            mesh.vertices.len()
        );
        return Err(Fault::new(format!("line {}", highest.1), cause));
    }
    if mesh.area() == 0.0 {
        return Err(Fault::new("", "has no face with any area"));
    }
    Ok(mesh)
}

fn vertex<'a>(mut words: impl Iterator<Item = &'a str>) -> Result<Vector, String> {
    let mut coordinate = || {
        let word = words.next().ok_or("a vertex needs three numbers")?;
        let number = word.parse().ok().filter(|number: &f64| number.abs() <= FARTHEST);
        number.ok_or_else(|| format!("`{word}` is not a coordinate; write a number such as -1.25, within ±1e9"))
    };
    Ok(Vector::new(coordinate()?, coordinate()?, coordinate()?))
}

/// The corners, from 0. The file counts from 1, or back from the last of the vertices `so_far`.
fn face<'a>(words: impl Iterator<Item = &'a str>, so_far: usize) -> Result<Vec<u32>, String> {
    let corner = |word: &str| {
        let number: Option<i32> =
            word.split('/').next().and_then(|number| number.parse().ok()).filter(|&number| number != 0);
        let index = number.map(|number| i64::from(number) + if number < 0 { so_far as i64 } else { -1 });
        index
            .and_then(|index| index.try_into().ok())
            .ok_or_else(|| format!("`{word}` is not a vertex; they count from 1"))
    };
    let corners = words.map(corner).collect::<Result<Vec<u32>, _>>()?;
    if corners.len() < 3 { Err("a face needs at least three vertices".to_owned()) } else { Ok(corners) }
}
