//! Numbers as people write them.

use std::fmt::Write;

pub const DECIMAL_COMMA: &str = "write a decimal comma as a point, as in 1.5, and put nothing between thousands";

pub const UNIT: &str = "write the number alone, in SI units (m, kg, s, N, Pa) or in degrees";

/// The number that a word starts with, in pieces.
pub struct Numeral<'a> {
    negative: bool,
    whole: &'a str,
    fraction: &'a str,
    /// With its sign, if it has one.
    exponent: &'a str,
    /// What follows the number.
    pub rest: &'a str,
}

/// Splits off the leading digits, which may be none.
fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && digits(text).1.is_empty()
}

impl<'a> Numeral<'a> {
    pub fn starting(word: &'a str) -> Option<Self> {
        let (whole, rest) = digits(word.strip_prefix(['-', '+']).unwrap_or(word));
        let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), digits);
        let exponent = rest.strip_prefix(['e', 'E']).and_then(|signed| {
            let (power, rest) = digits(signed.strip_prefix(['-', '+']).unwrap_or(signed));
            (!power.is_empty()).then(|| signed.split_at(signed.len() - rest.len()))
        });
        let (exponent, rest) = exponent.unwrap_or(("", rest));
        (whole.len() + fraction.len() > 0).then_some(Self {
            negative: word.starts_with('-'),
            whole,
            fraction,
            exponent,
            rest,
        })
    }

    /// As in `05`, which may be octal, or what follows a decimal comma.
    pub fn is_padded(&self) -> bool {
        self.whole.len() > 1 && self.whole.starts_with('0')
    }

    /// Worked out from the digits, since a float would round a large seed.
    fn as_count(&self) -> Option<u64> {
        let fraction = self.fraction.trim_end_matches('0');
        let exponent: i32 = if self.exponent.is_empty() { 0 } else { self.exponent.parse().ok()? };
        let power = i64::from(exponent) - fraction.len() as i64;
        if self.negative || power < 0 && !fraction.is_empty() {
            return None;
        }
        let mut digits = self.whole.bytes().chain(fraction.bytes());
        let value = digits.try_fold(0_u64, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))?;
        let scale = 10_u64.checked_pow(power.unsigned_abs().try_into().ok()?)?;
        if power < 0 { (value % scale == 0).then_some(value / scale) } else { value.checked_mul(scale) }
    }

    /// Writes the same value as JSON: as a whole number if it is one, so that it can serve as a count.
    pub fn write(&self, json: &mut String) {
        let is_plain = self.fraction.is_empty() && self.exponent.is_empty();
        if !is_plain && let Some(count) = self.as_count() {
            // Writing to a string cannot fail.
            let _ = write!(json, "{count}");
            return;
        }
        json.extend([if self.negative { "-" } else { "" }, if self.whole.is_empty() { "0" } else { self.whole }]);
        for (sign, part) in [(".", self.fraction), ("e", self.exponent)] {
            if !part.is_empty() {
                json.extend([sign, part]);
            }
        }
    }
}

/// How to put right what was meant as a number, if it looks as if it was.
pub fn advice(text: &str) -> Option<&'static str> {
    let text = text.trim();
    if text.strip_prefix(['−', '–', '—']).and_then(Numeral::starting).is_some() {
        return Some("write its sign as a plain hyphen, -");
    }
    let rest = Numeral::starting(text)?.rest.trim_start();
    Some(match rest.chars().next() {
        None => "write it without quotes",
        Some(',' | '.' | '_' | '\'' | '0'..='9') => DECIMAL_COMMA,
        Some('/' | '*' | '+' | '-' | '^') => "work it out, and write the result",
        Some(_) => UNIT,
    })
}
