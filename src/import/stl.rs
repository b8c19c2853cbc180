//! STL files, as text or binary. Each triangle has vertices of its own.

use super::model::{Group, Model, Object};
use super::polygons::{coordinate, lines};
use crate::error::{Checked, Fault};
use crate::geometry::Vector;
use crate::rig::encoding;

/// In bytes: a binary file's header with its count, and each of its triangles.
const HEADER: usize = 84;
const TRIANGLE: usize = 50;

pub fn parse(bytes: &[u8]) -> Checked<Model> {
    let count =
        bytes.get(HEADER - 4..).and_then(|rest| rest.first_chunk()).map(|&count| u32::from_le_bytes(count) as usize);
    // A binary file's header may start with "solid" too, but a count has a zero byte, and only UTF-16 text has.
    let is_binary = |&count: &usize| {
        bytes.len() as u64 == HEADER as u64 + TRIANGLE as u64 * count as u64
            || bytes.contains(&0) && !encoding::has_mark(bytes)
    };
    let mut model = match count.filter(is_binary) {
        Some(count) => binary(&bytes[HEADER..], count)?,
        None => text(&encoding::decode(bytes)?)?,
    };
    model.mesh.triangles =
        (0..model.mesh.vertices.len() as u32 / 3).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect();
    model.objects.push(Object::welded(&model.mesh));
    Ok(model)
}

fn binary(bytes: &[u8], count: usize) -> Checked<Model> {
    let (triangles, mut model) = (bytes.as_chunks::<TRIANGLE>().0, Model::default());
    let cut_off = || Fault::new("", format!("it has {} of its {count} triangles; it is cut off", triangles.len()));
    for triangle in triangles.get(..count).ok_or_else(cut_off)? {
        let numbers = triangle.as_chunks::<4>().0;
        model.mesh.vertices.extend(
            (1..4).map(|corner| Vector::from_fn(|axis, _| f32::from_le_bytes(numbers[3 * corner + axis]).into())),
        );
    }
    Ok(model)
}

fn text(text: &str) -> Checked<Model> {
    let (mut model, mut ended, mut corners) = (Model::default(), true, 0);
    for (line, number) in lines(text) {
        let (mut words, here) = (line.split_whitespace(), |cause| Fault::new(format!("line {number}"), cause));
        match words.next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "solid" => model.groups.push(Group { name: words.collect::<Vec<_>>().join(" "), vertices: Vec::new() }),
            "vertex" => {
                let mut next = || coordinate(words.next()).map_err(here);
                model
                    .groups
                    .last_mut()
                    .into_iter()
                    .for_each(|group| group.vertices.push(model.mesh.vertices.len() as u32));
                model.mesh.vertices.push(Vector::new(next()?, next()?, next()?));
                (ended, corners) = (false, corners + 1);
            }
            "endloop" if std::mem::take(&mut corners) != 3 => return Err(here("a facet needs three vertices".into())),
            "endsolid" => ended = true,
            _ => {}
        }
    }
    if ended && corners == 0 { Ok(model) } else { Err(Fault::new("", "it has no `endsolid`; it is cut off")) }
}
