//! Turns the bytes of any text file into text whose lines end in `\n`.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::{Checked, Fault};

/// From UTF-8 or UTF-16, with or without a mark, or else from Windows-1252, which holds Latin-1.
pub fn decode(bytes: impl Into<Vec<u8>>) -> Checked<String> {
    let mut bytes = bytes.into();
    if bytes.starts_with(b"\xff\xfe\0\0") || bytes.starts_with(b"\0\0\xfe\xff") {
        return Err(Fault::new("", "it is in UTF-32; save it as UTF-8"));
    }
    if let Some(order) = wide(&bytes) {
        let text = order.decode_without_bom_handling_and_without_replacement(&bytes);
        let text = text.ok_or_else(|| Fault::new("", "it is in UTF-16, but is cut off or damaged; save it again"))?;
        return Ok(plain(text.into_owned()));
    }
    bytes.drain(..Encoding::for_bom(&bytes).map_or(0, |(_, mark)| mark));
    let legacy = |bytes: &[u8]| WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned();
    Ok(plain(String::from_utf8(bytes).unwrap_or_else(|error| legacy(error.as_bytes()))))
}

pub fn is_wide(bytes: &[u8]) -> bool {
    wide(bytes).is_some()
}

/// Which UTF-16 it is in, if any.
fn wide(bytes: &[u8]) -> Option<&'static Encoding> {
    if let Some((marked, _)) = Encoding::for_bom(bytes) {
        return Some(marked).filter(|&marked| marked != UTF_8);
    }
    // These formats are mostly ASCII, of which each letter has one zero byte.
    let units = bytes[..bytes.len().min(4096)].as_chunks::<2>().0;
    let zeros = |side: usize| units.iter().filter(|unit| unit[side] == 0).count();
    let (order, side) = if zeros(0) > zeros(1) { (UTF_16BE, 0) } else { (UTF_16LE, 1) };
    (4 * zeros(side) > units.len() && !units.contains(&[0, 0])).then_some(order)
}

/// Without a byte-order mark, and with `\n` for every line's ending.
pub fn plain(mut text: String) -> String {
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    if !text.contains('\r') {
        return text;
    }
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        // A file that was converted twice has "\r\r\n".
        let (line, ending) = line.strip_suffix('\n').map_or((line, ""), |line| (line.trim_end_matches('\r'), "\n"));
        plain.extend([&line.replace('\r', "\n"), ending]);
    }
    plain
}
