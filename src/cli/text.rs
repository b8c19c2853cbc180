//! Numbers, names and lists as they are printed.

use std::fmt::{self, Display};

/// How many of a list are printed.
pub const MOST_LISTED: usize = 10;

/// A number to four significant figures, or to the unit if it has more before the point.
pub struct Rounded(pub f64);

impl Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = format!("{:.*}", (3.0 - self.0.abs().log10().floor()).clamp(0.0, 9.0) as usize, self.0);
        f.write_str(if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { &text })
    }
}

/// The user's names must not be able to steer the terminal.
pub fn printable(line: &str) -> String {
    line.replace(char::is_control, "\u{fffd}")
}

/// Writes nothing if there are none.
pub fn write_list(f: &mut fmt::Formatter, title: &str, items: impl ExactSizeIterator<Item: Display>) -> fmt::Result {
    let count = items.len();
    if count > 0 {
        writeln!(f, "\n{title} ({count})")?;
    }
    items.take(MOST_LISTED).try_for_each(|item| writeln!(f, "  {}", printable(&item.to_string())))?;
    if count > MOST_LISTED {
        writeln!(f, "  and {} more, which --json lists", count - MOST_LISTED)?;
    }
    Ok(())
}
