//! Warnings about the lines of a file. Those that say the same are merged.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// A line of a file, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line<'a> {
    pub file: &'a str,
    pub number: usize,
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.number)
    }
}

/// No more than this many of the words that one warning is about are quoted.
const MOST_WORDS: usize = 8;

/// By file and message: the lines, and the words that it is about.
#[derive(Default)]
pub struct Notes(BTreeMap<(String, String), (BTreeSet<usize>, BTreeSet<String>)>);

impl Notes {
    pub fn add(&mut self, line: Line, message: impl Into<String>) {
        self.0.entry((line.file.into(), message.into())).or_default().0.insert(line.number);
    }

    /// The same, of a word on that line.
    pub fn about(&mut self, line: Line, word: &str, message: impl Into<String>) {
        let (lines, words) = self.0.entry((line.file.into(), message.into())).or_default();
        lines.insert(line.number);
        words.insert(word.into());
    }

    pub fn absorb(&mut self, other: Self) {
        for (key, (lines, words)) in other.0 {
            let own = self.0.entry(key).or_default();
            own.0.extend(lines);
            own.1.extend(words);
        }
    }

    /// In order of file and of first line.
    pub fn into_warnings(self) -> Vec<String> {
        let mut all: Vec<_> = self.0.into_iter().collect();
        all.sort_by(|a, b| (&a.0.0, a.1.0.first()).cmp(&(&b.0.0, b.1.0.first())));
        let warning = |((file, message), (lines, words)): ((String, String), (BTreeSet<usize>, BTreeSet<String>))| {
            let mut quoted: Vec<String> = words.iter().take(MOST_WORDS).map(|word| format!("`{word}`")).collect();
            quoted.extend((words.len() > MOST_WORDS).then(|| format!("and {} more", words.len() - MOST_WORDS)));
            let quoted = if quoted.is_empty() { String::new() } else { format!(" ({})", quoted.join(", ")) };
            format!("{file}, {}: {message}{quoted}", listed(&Vec::from_iter(lines)))
        };
        all.into_iter().map(warning).collect()
    }
}

fn listed(lines: &[usize]) -> String {
    let run = |run: &[usize]| match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run[0].to_string(),
    };
    let runs = lines.chunk_by(|a, b| a + 1 == *b).map(run).collect::<Vec<_>>().join(", ");
    if lines.len() == 1 { format!("line {runs}") } else { format!("lines {runs} ({} in all)", lines.len()) }
}
