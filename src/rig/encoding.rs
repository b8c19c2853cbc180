//! Turns the bytes of any text file into text whose lines end in `\n`.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::error::{Checked, Fault};

/// By its byte-order mark; or else as UTF-8, if it is that; or else in the encoding that `chardetng` finds likeliest.
pub fn decode(bytes: &[u8]) -> Checked<String> {
    let unmarked = if str::from_utf8(bytes).is_ok() { UTF_8 } else { legacy_encoding(bytes) };
    let (text, encoding, damaged) = unmarked.decode(bytes);
    if text.chars().take(2).any(|letter| letter == '\0') {
        return Err(Fault::new("", "it is not text, or is in UTF-32, or in UTF-16 with no mark; save it as UTF-8"));
    }
    if damaged {
        return Err(Fault::new("", format!("it is in {}, but is cut off or damaged; save it again", encoding.name())));
    }
    Ok(plain(&text))
}

fn legacy_encoding(bytes: &[u8]) -> &'static Encoding {
    // A file may have only a letter or two to go by. A western domain has those read as Windows-1252.
    const WESTERN: &[u8] = b"fr";
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(Some(WESTERN), Utf8Detection::Deny)
}

pub fn has_mark(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some()
}

/// Without a byte-order mark, and with `\n` for every line's ending. A file that was converted twice has `\r\r\n`.
pub fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}
