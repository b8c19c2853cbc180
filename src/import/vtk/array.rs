//! The numbers of a `.vtu` file's arrays: text, base64 or raw bytes, of which the last two may be compressed.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use crate::import::MEMORY_PER_BYTE;
use crate::import::files::{LARGEST_FILE, MIB};
use crate::import::scalar::{ByteOrder, Class, Scalar, natural};
use crate::import::scanner::{parse_number, quoted};
use crate::memory;

const CUT_OFF: &str = "its data ends too soon; it is cut off or damaged";

pub fn scalar_named(name: &str) -> Result<Scalar, String> {
    let (class, size) = match name {
        "Int8" => (Class::Signed, 1),
        "UInt8" => (Class::Unsigned, 1),
        "Int16" => (Class::Signed, 2),
        "UInt16" => (Class::Unsigned, 2),
        "Int32" => (Class::Signed, 4),
        "UInt32" => (Class::Unsigned, 4),
        "Int64" => (Class::Signed, 8),
        "UInt64" => (Class::Unsigned, 8),
        "Float32" => (Class::Float, 4),
        "Float64" => (Class::Float, 8),
        _ => return Err(format!("{} is not a type of number, such as `Float32`", quoted(name.as_bytes()))),
    };
    Ok(Scalar { class, size })
}

pub fn text_numbers(text: &[u8]) -> Result<Vec<f64>, String> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(parse_number).collect()
}

/// Bytes that start with an array's, and may run on past them.
pub enum Stream<'a> {
    Raw(&'a [u8]),
    Base64 {
        text: &'a [u8],
        /// Decoded, and not yet asked for.
        spare: Vec<u8>,
    },
}

impl<'a> Stream<'a> {
    pub fn base64(text: &'a [u8]) -> Self {
        Self::Base64 { text, spare: Vec::new() }
    }

    /// How much of the file is left to it, in bytes.
    fn left(&self) -> usize {
        let (Self::Raw(rest) | Self::Base64 { text: rest, .. }) = self;
        rest.len()
    }

    /// Some programs encode a header and its data as one, and some pad each apart. Decoding no more than is asked for reads both.
    fn take(&mut self, count: usize) -> Result<Cow<'a, [u8]>, String> {
        match self {
            Self::Raw(bytes) => Ok(bytes.split_off(..count).ok_or(CUT_OFF)?.into()),
            Self::Base64 { text, spare } => {
                let letter_count = count.saturating_sub(spare.len()).div_ceil(3).saturating_mul(4);
                let mut rest = text.iter();
                let letters: Vec<u8> =
                    rest.by_ref().copied().filter(|letter| !letter.is_ascii_whitespace()).take(letter_count).collect();
                *text = rest.as_slice();
                if letters.len() < letter_count {
                    return Err(CUT_OFF.into());
                }
                let mut bytes = std::mem::take(spare);
                BASE64_STANDARD.decode_vec(letters, &mut bytes).map_err(|_| "its data is not base64; it is damaged")?;
                *spare = bytes.get(count..).ok_or(CUT_OFF)?.to_vec();
                bytes.truncate(count);
                Ok(bytes.into())
            }
        }
    }
}

/// Reads the binary arrays of one file.
pub struct Decoder {
    order: ByteOrder,
    /// The type of the sizes that come before an array's data.
    header: Scalar,
    /// VTK's name for it, if there is one.
    compressor: Option<String>,
    /// In bytes, of all arrays so far. Compression, and arrays that share their data, can make this far more than the file.
    spent: usize,
    /// What that was when the memory was last checked.
    checked: usize,
}

impl Decoder {
    pub fn new(order: ByteOrder, header: Scalar, compressor: Option<String>) -> Self {
        Self { order, header, compressor, spent: 0, checked: 0 }
    }

    pub fn numbers(&mut self, mut stream: Stream, scalar: Scalar) -> Result<Vec<f64>, String> {
        let before = stream.left();
        let bytes = match self.compressor.as_deref() {
            None => {
                let size = self.size(&mut stream)?;
                stream.take(size)?
            }
            Some("vtkZLibDataCompressor") => self.inflate(&mut stream)?.into(),
            Some(other) => {
                let name = quoted(other.as_bytes());
                return Err(format!("it is compressed by {name}; save it with zlib, or with no compression"));
            }
        };
        self.spend(before - stream.left())?;
        Ok(bytes.chunks_exact(scalar.size).map(|own| scalar.decode(own, self.order)).collect())
    }

    fn size(&self, stream: &mut Stream) -> Result<usize, String> {
        natural(self.header.decode(&stream.take(self.header.size)?, self.order), "a size in bytes")
    }

    /// The header is the count of blocks, the size of each, that of the last if it is shorter, and each one's compressed size.
    fn inflate(&mut self, stream: &mut Stream) -> Result<Vec<u8>, String> {
        let block_count = self.size(stream)?;
        let full_size = self.size(stream)?;
        let last_size = self.size(stream)?;
        let packed_sizes: Vec<usize> = (0..block_count).map(|_| self.size(stream)).collect::<Result<_, _>>()?;
        let size_of = |block: usize| if block + 1 == block_count && last_size > 0 { last_size } else { full_size };
        self.spend((0..block_count).map(size_of).fold(0, usize::saturating_add))?;

        let mut bytes = Vec::new();
        for (block, packed_size) in packed_sizes.into_iter().enumerate() {
            let inflated = decompress_to_vec_zlib_with_limit(&stream.take(packed_size)?, size_of(block));
            bytes.extend(inflated.map_err(|_| format!("block {block} of its compressed data is damaged"))?);
        }
        Ok(bytes)
    }

    /// `size` is in bytes.
    fn spend(&mut self, size: usize) -> Result<(), String> {
        self.spent = self.spent.saturating_add(size);
        if self.spent as u64 > LARGEST_FILE {
            return Err(format!("with this, the file's arrays come to more than {} MiB", LARGEST_FILE / MIB));
        }
        // Asking is too slow to do for each of many small arrays.
        if self.spent > self.checked + self.checked / 4 {
            self.checked = self.spent;
            memory::check(MEMORY_PER_BYTE * self.spent as f64)?;
        }
        Ok(())
    }
}
