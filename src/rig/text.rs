//! A rig's text, as it was typed, and faults that show their line of it.

use super::encoding;
use super::locate::locate;
use super::tidy::Slip;
use super::token::Tokens;
use crate::error::{Checked, Fault};

/// How many characters of a long line are shown before a place, and from it on.
const BEFORE: usize = 40;
const AFTER: usize = 60;

/// Its lines end in `\n`.
#[derive(Debug)]
pub struct Text(pub(super) String);

impl Text {
    pub fn new(text: &str) -> Self {
        Self(encoding::plain(text))
    }

    /// From a file's bytes.
    pub fn decode(bytes: &[u8]) -> Checked<Self> {
        encoding::decode(bytes).map(Self)
    }

    /// Whether it starts as an object, and has a key that a rig would.
    pub fn looks_like_a_rig(&self) -> bool {
        let has_key = ["bodies", "colliders", "emitters", "include"].iter().any(|key| self.0.contains(key));
        has_key && self.0[Tokens::new(&self.0, 0).take().start..].starts_with('{')
    }

    /// Gives a fault at a JSON path its line. Any other is left as it is.
    pub fn show(&self, fault: Fault) -> Fault {
        match locate(&self.0, &fault.place) {
            Some(spot) => self.quote(Slip { at: spot.at, fault }),
            None => fault,
        }
    }

    pub(super) fn quote(&self, Slip { at, fault }: Slip) -> Fault {
        // The end of the file is shown as the end of its last line that has anything on it.
        let (before, after) = self.0.split_at(at.min(self.0.trim_end().len()));
        let line = 1 + before.matches('\n').count();
        let (before, after) =
            (before.rsplit('\n').next().unwrap_or_default(), after.lines().next().unwrap_or_default());
        let path = if fault.place.is_empty() { String::new() } else { format!(" ({})", fault.place) };
        let place = format!("line {line}, column {}{path}", 1 + before.chars().count());
        Fault { place, cause: fault.cause + &excerpt(line, before.trim_start(), after.trim_end()) }
    }
}

/// Two lines to follow a cause: the text round a place, and a mark under that place.
fn excerpt(line: usize, before: &str, after: &str) -> String {
    if before.is_empty() && after.is_empty() {
        return String::new();
    }
    let before = before.char_indices().nth_back(BEFORE).map_or(before.into(), |(at, _)| format!("…{}", &before[at..]));
    let after = after.char_indices().nth(AFTER).map_or(after.into(), |(at, _)| format!("{}…", &after[..at]));
    let (number, shown) = (line.to_string(), format!("{before}{after}").replace(char::is_control, " "));
    format!("\n  {number} | {shown}\n  {} | {}^", " ".repeat(number.len()), " ".repeat(before.chars().count()))
}
