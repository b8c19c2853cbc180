//! Finds the elements of a `.vtu` file that describe its mesh.

use std::collections::HashMap;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::error::{Checked, Fault};
use crate::import::scalar::natural;
use crate::import::scanner::{line_at, parse_number, quoted};

/// What the array of a piece's points is kept under, since its own name may be anything.
pub const POINTS: &str = "Points";

/// Of elements within elements. A file needs 7.
const DEEPEST: usize = 64;

pub struct Element<'a> {
    tag: BytesStart<'a>,
    /// Where it starts in the file, in bytes.
    pub offset: usize,
    /// Its own, without that of the elements inside it.
    pub text: Vec<u8>,
}

pub struct Piece<'a> {
    pub element: Element<'a>,
    /// Those of its points and cells, by name.
    pub arrays: HashMap<String, Element<'a>>,
}

/// The bytes that arrays with an `offset` are in.
pub struct Appended<'a> {
    /// To the end of the file.
    pub data: &'a [u8],
    pub is_raw: bool,
}

#[derive(Default)]
pub struct Outline<'a> {
    /// The `VTKFile`.
    pub root: Option<Element<'a>>,
    pub pieces: Vec<Piece<'a>>,
    pub appended: Option<Appended<'a>>,
    /// The elements that have started and not ended, from the outermost.
    open: Vec<Element<'a>>,
    /// Of the piece that is open.
    arrays: HashMap<String, Element<'a>>,
}

/// `offset` is in bytes.
pub fn fault_at(file: &[u8], offset: usize, cause: impl Into<String>) -> Fault {
    Fault::new(format!("line {}", line_at(file, offset)), cause)
}

fn not_xml(error: impl std::fmt::Display) -> String {
    format!("it is not valid XML: {error}")
}

impl Element<'_> {
    fn is(&self, name: &str) -> bool {
        self.tag.name().as_ref() == name.as_bytes()
    }

    pub fn attribute(&self, name: &str) -> Result<Option<String>, String> {
        let found = self.tag.try_get_attribute(name).map_err(not_xml)?;
        Ok(found.map(|attribute| String::from_utf8_lossy(attribute.value.trim_ascii()).into_owned()))
    }

    pub fn required(&self, name: &str) -> Result<String, String> {
        self.attribute(name)?.ok_or_else(|| format!("{} has no `{name}`", quoted(self.tag.name().as_ref())))
    }

    pub fn count(&self, name: &str) -> Result<usize, String> {
        let number = parse_number(self.required(name)?.as_bytes());
        number.and_then(|number| natural(number, "a count")).map_err(|cause| format!("in `{name}`, {cause}"))
    }
}

impl<'a> Outline<'a> {
    pub fn of(file: &'a [u8]) -> Checked<Self> {
        let mut reader = Reader::from_reader(file);
        reader.config_mut().expand_empty_elements = true;
        let mut outline = Self::default();
        // Appended bytes need not be XML, so reading stops at them.
        while outline.appended.is_none() {
            let offset = reader.buffer_position() as usize;
            let fault = |cause: String| fault_at(file, offset, cause);
            match reader.read_event().map_err(not_xml).map_err(fault)? {
                Event::Start(tag) => {
                    let rest = file.get(reader.buffer_position() as usize..).unwrap_or_default();
                    outline.start(Element { tag, offset, text: Vec::new() }, rest).map_err(fault)?;
                }
                Event::Text(text) => outline.add_text(&text),
                Event::CData(text) => outline.add_text(&text),
                Event::End(_) => outline.end(file)?,
                Event::Eof if outline.open.is_empty() => break,
                Event::Eof => return Err(fault("the file ends before `</VTKFile>`; it is cut off".into())),
                _ => {}
            }
        }
        while !outline.open.is_empty() {
            outline.end(file)?;
        }
        Ok(outline)
    }

    /// `rest` is what follows its tag in the file.
    fn start(&mut self, element: Element<'a>, rest: &'a [u8]) -> Result<(), String> {
        if self.open.len() == DEEPEST {
            return Err(format!("its elements are more than {DEEPEST} deep"));
        }
        if element.is("AppendedData") {
            let is_raw = element.required("encoding")? == "raw";
            // With no underscore there is no data, which is a fault only of an array that looks for some.
            let data = rest.trim_ascii_start().strip_prefix(b"_").unwrap_or_default();
            self.appended = Some(Appended { data, is_raw });
        }
        self.open.push(element);
        Ok(())
    }

    fn add_text(&mut self, text: &[u8]) {
        if let [.., parent, element] = &mut self.open[..]
            && (parent.is(POINTS) || parent.is("Cells"))
        {
            element.text.extend(text);
        }
    }

    fn end(&mut self, file: &[u8]) -> Checked {
        let Some(element) = self.open.pop() else { return Ok(()) };
        let is_array_of =
            |name: &str| element.is("DataArray") && self.open.last().is_some_and(|parent| parent.is(name));
        if is_array_of(POINTS) {
            self.arrays.entry(POINTS.to_owned()).or_insert(element);
        } else if is_array_of("Cells") {
            let name = element.required("Name").map_err(|cause| fault_at(file, element.offset, cause))?;
            self.arrays.entry(name).or_insert(element);
        } else if element.is("Piece") {
            self.pieces.push(Piece { element, arrays: std::mem::take(&mut self.arrays) });
        } else if element.is("VTKFile") {
            self.root = Some(element);
        }
        Ok(())
    }
}
