//! A PLY file's header, and its numbers as text or binary in either byte order.

use crate::error::{Checked, Fault};
use crate::import::polygons::lines;
use crate::import::scalar::{ByteOrder, Class, Scalar};
use crate::rig::encoding;

pub struct Property {
    pub name: String,
    /// For a list, that of its length.
    length: Option<Scalar>,
    kind: Scalar,
}

pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

#[derive(Default)]
pub struct Header {
    format: String,
    pub elements: Vec<Element>,
    /// The pictures that `comment TextureFile` lines name, as MeshLab and most scanners write them.
    pub textures: Vec<String>,
}

pub enum Data<'a> {
    Text(std::str::SplitWhitespace<'a>),
    Binary { bytes: &'a [u8], order: ByteOrder },
}

fn scalar_named(word: &str) -> Option<Scalar> {
    let (class, size) = match word {
        "char" | "int8" => (Class::Signed, 1),
        "uchar" | "uint8" => (Class::Unsigned, 1),
        "short" | "int16" => (Class::Signed, 2),
        "ushort" | "uint16" => (Class::Unsigned, 2),
        "int" | "int32" => (Class::Signed, 4),
        "uint" | "uint32" => (Class::Unsigned, 4),
        "float" | "float32" => (Class::Float, 4),
        "double" | "float64" => (Class::Float, 8),
        _ => return None,
    };
    Some(Scalar { class, size })
}

impl Property {
    /// The brightest that a colour of its type can be.
    pub fn full(&self) -> f64 {
        match self.kind {
            Scalar { class: Class::Float, .. } => 1.0,
            Scalar { size: 2, .. } => 65535.0,
            _ => 255.0,
        }
    }
}

impl Element {
    /// Of the first property that has any of these names.
    pub fn place(&self, names: &[&str]) -> Option<usize> {
        self.properties.iter().position(|property| names.contains(&property.name.as_str()))
    }
}

pub fn whole(number: f64) -> Option<u32> {
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}

impl Header {
    /// Also returns the bytes that follow it.
    pub fn split(bytes: &[u8]) -> Checked<(Self, &[u8])> {
        const END: &[u8] = b"end_header";
        // A comment may have the word too.
        let starts_line =
            |at: usize| matches!(bytes[..at].iter().rfind(|byte| !b" \t".contains(byte)), Some(b'\n' | b'\r'));
        let end = (0..bytes.len()).find(|&at| bytes[at..].starts_with(END) && starts_line(at));
        let end = end.ok_or_else(|| Fault::new("", "it has no `end_header`; it is empty, cut off or not PLY"))?;
        let mut header = Self::default();
        for (line, number) in lines(&encoding::decode(&bytes[..end])?) {
            header.read(line).ok_or_else(|| {
                Fault::new(format!("line {number}"), format!("`{}` is not a line of a PLY header", line.trim()))
            })?;
        }
        let rest = &bytes[end + END.len()..];
        Ok((header, rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default()))
    }

    /// `None` if it is not understood.
    fn read(&mut self, line: &str) -> Option<()> {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["format", name, _] => name.clone_into(&mut self.format),
            ["element", name, count] => {
                self.elements.push(Element { name: name.into(), count: count.parse().ok()?, properties: Vec::new() });
            }
            ["property", "list", length, kind, name] => {
                let property =
                    Property { name: name.into(), length: Some(scalar_named(length)?), kind: scalar_named(kind)? };
                self.elements.last_mut()?.properties.push(property);
            }
            ["property", kind, name] => {
                let property = Property { name: name.into(), length: None, kind: scalar_named(kind)? };
                self.elements.last_mut()?.properties.push(property);
            }
            ["element" | "property" | "format", ..] => return None,
            ["comment", key, _, ..] if key.eq_ignore_ascii_case("TextureFile") => {
                self.textures.push(line.split_once(key)?.1.trim().to_owned());
            }
            _ => {}
        }
        Some(())
    }

    /// Of the bytes that follow it. `text` is where to keep them, if they are that.
    pub fn data<'a>(&self, bytes: &'a [u8], text: &'a mut String) -> Checked<Data<'a>> {
        match self.format.as_str() {
            "ascii" => {
                *text = encoding::decode(bytes)?;
                Ok(Data::Text(text.split_whitespace()))
            }
            "binary_little_endian" => Ok(Data::Binary { bytes, order: ByteOrder::Little }),
            "binary_big_endian" => Ok(Data::Binary { bytes, order: ByteOrder::Big }),
            format => Err(Fault::new("", format!("`{format}` is not a PLY format"))),
        }
    }
}

impl Data<'_> {
    fn number(&mut self, scalar: Scalar) -> Result<f64, String> {
        const CUT_OFF: &str = "the file ends here; it is cut off";
        match self {
            Self::Text(words) => {
                let word = words.next().ok_or(CUT_OFF)?;
                word.parse().map_err(|_| format!("`{word}` is not a number"))
            }
            Self::Binary { bytes, order } => Ok(scalar.decode(bytes.split_off(..scalar.size).ok_or(CUT_OFF)?, *order)),
        }
    }

    /// Each property's numbers.
    pub fn item(&mut self, element: &Element, values: &mut [Vec<f64>]) -> Result<(), String> {
        for (property, values) in element.properties.iter().zip(values) {
            values.clear();
            let length = property.length.map_or(Ok(1.0), |length| self.number(length))?;
            for _ in 0..whole(length).ok_or_else(|| format!("`{length}` is not the length of a list"))? {
                values.push(self.number(property.kind)?);
            }
        }
        Ok(())
    }

    pub fn has_more(self) -> bool {
        match self {
            Self::Text(mut words) => words.next().is_some(),
            Self::Binary { bytes, .. } => !bytes.trim_ascii().is_empty(),
        }
    }
}
