//! Reads files that mix lines of text with runs of numbers, which may be text or binary.

use std::borrow::Cow;

use super::polygons::FARTHEST;
use super::scalar::{ByteOrder, Scalar, natural};
use crate::error::{Checked, Fault};
use crate::geometry::Vector;
use crate::rig::encoding;

/// A text file as UTF-8 whose lines end in `\n`, or a binary file as it is. Binary counts and indices always have zero bytes.
pub fn normalised(bytes: &[u8]) -> Checked<Cow<'_, [u8]>> {
    let is_text = encoding::has_mark(bytes) || !bytes.contains(&0);
    Ok(if is_text { encoding::decode(bytes)?.into_bytes().into() } else { bytes.into() })
}

/// The number, from 1, of the line that has this byte.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}

/// A word of a file, to be quoted in a message.
pub fn quoted(word: &[u8]) -> String {
    /// In bytes. Binary data may run on for long without a space.
    const LONGEST: usize = 40;
    let shown = String::from_utf8_lossy(&word[..word.len().min(LONGEST)]).replace(char::is_control, "\u{fffd}");
    format!("`{shown}{}`", if word.len() > LONGEST { "…" } else { "" })
}

pub fn parse_number(word: &[u8]) -> Result<f64, String> {
    let number = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
    number.ok_or_else(|| format!("{} is not a number", quoted(word)))
}

pub fn check_coordinate(number: f64) -> Result<f64, String> {
    if number.abs() <= FARTHEST { Ok(number) } else { Err(format!("`{number:e}` is not a coordinate within ±1e9")) }
}

#[derive(Clone)]
pub struct Scanner<'a> {
    file: &'a [u8],
    rest: &'a [u8],
    /// Where what was last read starts, in bytes. Faults are placed there.
    mark: usize,
    /// That of its numbers, or `None` while they are text.
    pub binary: Option<ByteOrder>,
}

impl<'a> Scanner<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        Self { file, rest: file, mark: 0, binary: None }
    }

    pub fn fault(&self, cause: impl Into<String>) -> Fault {
        let place = match self.binary {
            Some(_) => format!("byte {}", self.mark),
            None => format!("line {}", line_at(self.file, self.mark)),
        };
        Fault::new(place, cause)
    }

    fn cut_off(&self, what: &str) -> Fault {
        self.fault(format!("the file ends where {what} should be; it is cut off, or a count is too high"))
    }

    /// `None` if it has fewer left.
    pub fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.mark = self.file.len() - self.rest.len();
        self.rest.split_off(..count)
    }

    /// `None` at the end of the file.
    pub fn word(&mut self) -> Option<&'a [u8]> {
        self.rest = self.rest.trim_ascii_start();
        let length = self.rest.iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
        if length == 0 { None } else { self.bytes(length) }
    }

    /// `what` it should be is for the error, here and below.
    pub fn required_word(&mut self, what: &str) -> Checked<&'a [u8]> {
        self.word().ok_or_else(|| self.cut_off(what))
    }

    /// The rest of the line, trimmed.
    pub fn line(&mut self) -> &'a [u8] {
        let length = self.rest.iter().position(|&byte| byte == b'\n').map_or(self.rest.len(), |end| end + 1);
        self.bytes(length).unwrap_or_default().trim_ascii()
    }

    /// Ends a line that heads some numbers. Binary ones start on the next line, and text may start on the same one.
    pub fn start_data(&mut self) {
        if self.binary.is_some() {
            self.line();
        }
    }

    /// A count that is text even in a binary file.
    pub fn text_count(&mut self, what: &str) -> Checked<usize> {
        let number = self.text_number(what)?;
        natural(number, what).map_err(|cause| self.fault(cause))
    }

    fn text_number(&mut self, what: &str) -> Checked<f64> {
        let word = self.required_word(what)?;
        parse_number(word).map_err(|_| self.fault(format!("{} is not {what}", quoted(word))))
    }

    /// `scalar` is its type if the file is binary.
    pub fn number(&mut self, scalar: Scalar, what: &str) -> Checked<f64> {
        let Some(order) = self.binary else { return self.text_number(what) };
        let bytes = self.bytes(scalar.size).ok_or_else(|| self.cut_off(what))?;
        Ok(scalar.decode(bytes, order))
    }

    /// A count, an index or a tag.
    pub fn natural(&mut self, scalar: Scalar, what: &str) -> Checked<usize> {
        let number = self.number(scalar, what)?;
        natural(number, what).map_err(|cause| self.fault(cause))
    }

    pub fn point(&mut self, scalar: Scalar) -> Checked<Vector> {
        let mut coordinate = || {
            let number = self.number(scalar, "a coordinate")?;
            check_coordinate(number).map_err(|cause| self.fault(cause))
        };
        Ok(Vector::new(coordinate()?, coordinate()?, coordinate()?))
    }

    pub fn skip_numbers(&mut self, count: usize, scalar: Scalar, what: &str) -> Checked {
        (0..count).try_for_each(|_| self.number(scalar, what).map(drop))
    }
}
