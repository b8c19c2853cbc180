//! The types that binary files store numbers in.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

/// A type of number.
#[derive(Clone, Copy)]
pub struct Scalar {
    pub class: Class,
    /// In bytes: 1, 2, 4 or 8, and for a float 4 or 8.
    pub size: usize,
}

impl Scalar {
    pub const INT: Self = Self { class: Class::Signed, size: 4 };
    pub const DOUBLE: Self = Self { class: Class::Float, size: 8 };

    /// `bytes` are as many as its size.
    pub fn decode(self, bytes: &[u8], order: ByteOrder) -> f64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = match order {
            ByteOrder::Big => bytes.iter().fold(0, append),
            ByteOrder::Little => bytes.iter().rfold(0, append),
        };
        let spare = 64 - 8 * self.size;
        match self.class {
            Class::Float if self.size == 4 => f32::from_bits(bits as u32).into(),
            Class::Float => f64::from_bits(bits),
            Class::Signed => ((bits << spare) as i64 >> spare) as f64,
            Class::Unsigned => bits as f64,
        }
    }
}

/// The number as a count or an index. `what` it should be is for the error.
pub fn natural(number: f64, what: &str) -> Result<usize, String> {
    /// Below this, an `f64` tells each whole number from the next.
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let whole = number as usize;
    if whole as f64 == number && number < EXACT { Ok(whole) } else { Err(format!("`{number}` is not {what}")) }
}
