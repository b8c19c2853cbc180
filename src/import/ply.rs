//! PLY files, as text or binary in either byte order.

use super::model::{Model, check_corners, lines};
use crate::error::{Checked, Fault};
use crate::geometry::Vector;
use crate::rig::encoding;

/// A type of number: its size in bytes, and whether it is signed (`i`), unsigned (`u`) or a float (`f`).
type Kind = (usize, char);

struct Property {
    name: String,
    /// For a list, that of its length.
    length: Option<Kind>,
    kind: Kind,
}

struct Element {
    name: String,
    count: usize,
    properties: Vec<Property>,
}

enum Data<'a> {
    Text(std::str::SplitWhitespace<'a>),
    Binary { bytes: &'a [u8], big_endian: bool },
}

fn kind(word: &str) -> Option<Kind> {
    Some(match word {
        "char" | "int8" => (1, 'i'),
        "uchar" | "uint8" => (1, 'u'),
        "short" | "int16" => (2, 'i'),
        "ushort" | "uint16" => (2, 'u'),
        "int" | "int32" => (4, 'i'),
        "uint" | "uint32" => (4, 'u'),
        "float" | "float32" => (4, 'f'),
        "double" | "float64" => (8, 'f'),
        _ => return None,
    })
}

fn whole(number: f64) -> Option<u32> {
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}

impl Data<'_> {
    fn number(&mut self, (size, class): Kind) -> Result<f64, String> {
        const CUT_OFF: &str = "the file ends here; it is cut off";
        match self {
            Self::Text(words) => words
                .next()
                .ok_or(CUT_OFF.into())
                .and_then(|word| word.parse().map_err(|_| format!("`{word}` is not a number"))),
            Self::Binary { bytes, big_endian } => {
                let own = bytes.split_off(..size).ok_or(CUT_OFF)?;
                let byte = |place: usize| u64::from(own[if *big_endian { place } else { size - 1 - place }]);
                let (bits, spare) = ((0..size).fold(0, |bits, place| bits << 8 | byte(place)), 64 - 8 * size);
                Ok(match (class, size) {
                    ('f', 4) => f32::from_bits(bits as u32).into(),
                    ('f', _) => f64::from_bits(bits),
                    ('i', _) => ((bits << spare) as i64 >> spare) as f64,
                    _ => bits as f64,
                })
            }
        }
    }

    /// Each property's numbers.
    fn item(&mut self, element: &Element, values: &mut [Vec<f64>]) -> Result<(), String> {
        for (property, values) in element.properties.iter().zip(values) {
            values.clear();
            let length = property.length.map_or(Ok(1.0), |length| self.number(length))?;
            for _ in 0..whole(length).ok_or_else(|| format!("`{length}` is not the length of a list"))? {
                values.push(self.number(property.kind)?);
            }
        }
        Ok(())
    }
}

/// The format's name, and the elements.
fn header(text: &str) -> Checked<(String, Vec<Element>)> {
    let (mut format, mut elements) = (String::new(), Vec::<Element>::new());
    for (line, number) in lines(text) {
        let understood = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["format", name, _] => {
                name.clone_into(&mut format);
                Some(())
            }
            ["element", name, count] => count
                .parse()
                .ok()
                .map(|count| elements.push(Element { name: name.into(), count, properties: Vec::new() })),
            ["property", "list", length, own, name] => {
                kind(length).zip(kind(own)).zip(elements.last_mut()).map(|((length, kind), element)| {
                    element.properties.push(Property { name: name.into(), length: Some(length), kind });
                })
            }
            ["property", own, name] => kind(own).zip(elements.last_mut()).map(|(kind, element)| {
                element.properties.push(Property { name: name.into(), length: None, kind });
            }),
            ["element" | "property" | "format", ..] => None,
            _ => Some(()),
        };
        understood.ok_or_else(|| {
            Fault::new(format!("line {number}"), format!("`{}` is not a line of a PLY header", line.trim()))
        })?;
    }
    Ok((format, elements))
}

pub fn parse(bytes: Vec<u8>) -> Checked<Model> {
    const END: &[u8] = b"end_header";
    // Binary data in small 16-bit numbers looks like UTF-16, but its header does not.
    let is_wide = !bytes.starts_with(b"ply") && encoding::is_wide(&bytes);
    let bytes = if is_wide { encoding::decode(bytes)?.into_bytes() } else { bytes };
    // A comment may have the word too.
    let starts_line =
        |at: usize| matches!(bytes[..at].iter().rfind(|byte| !b" \t".contains(byte)), Some(b'\n' | b'\r'));
    let end = (0..bytes.len()).find(|&at| bytes[at..].starts_with(END) && starts_line(at));
    let end = end.ok_or_else(|| Fault::new("", "it has no `end_header`; it is empty, cut off or not PLY"))?;
    let ((format, elements), rest) = (header(&encoding::decode(&bytes[..end])?)?, &bytes[end + END.len()..]);
    let rest = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
    let text = if format == "ascii" { encoding::decode(rest)? } else { String::new() };
    let mut data = match format.as_str() {
        "ascii" => Data::Text(text.split_whitespace()),
        "binary_little_endian" | "binary_big_endian" => {
            Data::Binary { bytes: rest, big_endian: format.contains("big") }
        }
        _ => return Err(Fault::new("", format!("`{format}` is not a PLY format"))),
    };

    let (mut model, mut uvs, mut polygons) = (Model::default(), Vec::new(), Vec::<Vec<u32>>::new());
    for element in elements.iter().filter(|element| !element.properties.is_empty()) {
        let place =
            |names: &[&str]| element.properties.iter().position(|property| names.contains(&property.name.as_str()));
        let each = |names: &[&[&str]]| names.iter().map(|names| place(names)).collect::<Option<Vec<usize>>>();
        let (point, color) = (each(&[&["x"], &["y"], &["z"]]), each(&[&["red", "r"], &["green", "g"], &["blue", "b"]]));
        let (uv, corners) =
            (each(&[&["s", "u", "texture_u"], &["t", "v", "texture_v"]]), place(&["vertex_indices", "vertex_index"]));
        let mut values = vec![Vec::new(); element.properties.len()];
        for index in 0..element.count {
            let here = |cause: String| Fault::new(format!("{} {index}", element.name), cause);
            data.item(element, &mut values).map_err(here)?;
            let value = |place: usize| values[place].first().copied().unwrap_or(0.0);
            if element.name == "vertex" {
                let point = point.as_ref().ok_or_else(|| here("has no `x`, `y` and `z`".into()))?;
                model.mesh.vertices.push(Vector::from_fn(|axis, _| value(point[axis])));
                let share = |place: usize| match element.properties[place].kind {
                    (_, 'f') => value(place),
                    (size, _) => value(place) / if size == 2 { 65535.0 } else { 255.0 },
                };
                model.colors.extend(color.as_ref().map(|color| [0, 1, 2].map(|part| share(color[part]))));
                uvs.extend(uv.as_ref().map(|uv| [value(uv[0]) as f32, 1.0 - value(uv[1]) as f32]));
            } else if element.name == "face" {
                let corners = corners.ok_or_else(|| here("has no list `vertex_indices`".into()))?;
                check_corners(values[corners].len()).map_err(here)?;
                polygons.push(values[corners].iter().map(|&corner| whole(corner).unwrap_or(u32::MAX)).collect());
            }
        }
    }
    let more = match data {
        Data::Text(mut words) => words.next().is_some(),
        Data::Binary { bytes, .. } => !bytes.trim_ascii().is_empty(),
    };
    model.warnings.extend(more.then(|| "it has more data than its header lists, which is left out".to_owned()));
    let count = model.mesh.vertices.len();
    if let Some(face) = polygons.iter().position(|face| face.iter().any(|&corner| corner as usize >= count)) {
        return Err(Fault::new(
            format!("face {face}"),
            format!("has a corner that is none of the file's {count} vertices"),
        ));
    }
    model.add_polygons(&polygons);
    if model.colors.len() != count {
        model.colors.clear();
    }
    model.uvs = model
        .mesh
        .triangles
        .iter()
        .filter(|_| uvs.len() == count)
        .map(|triangle| triangle.map(|corner| uvs[corner as usize]))
        .collect();
    Ok(model)
}
