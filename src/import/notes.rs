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

/// No more than this many of the words that one warning is about are quoted; or that many, if it is a list of them.
const MOST_WORDS: usize = 8;
const MOST_LISTED: usize = 200;

#[derive(Default)]
pub struct Notes {
    /// By file and message.
    by_file: BTreeMap<(String, String), Note>,
    /// By message, whichever files they are of.
    lists: BTreeMap<(Rank, String), List>,
}

#[derive(Default)]
struct Note {
    lines: BTreeSet<usize>,
    words: BTreeSet<String>,
}

/// Where a list goes among the warnings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    First,
    Last,
}

struct List {
    /// Of the first word that was added.
    file: String,
    line: usize,
    has_other_places: bool,
    words: BTreeSet<String>,
}

impl Notes {
    pub fn add(&mut self, line: Line, message: impl Into<String>) {
        self.note(line, message.into());
    }

    /// The same, of a word on that line.
    pub fn about(&mut self, line: Line, word: &str, message: impl Into<String>) {
        self.note(line, message.into()).words.insert(word.into());
    }

    fn note(&mut self, line: Line, message: String) -> &mut Note {
        let note = self.by_file.entry((line.file.into(), message)).or_default();
        note.lines.insert(line.number);
        note
    }

    /// For a warning whose words matter more than their lines.
    pub fn list(&mut self, rank: Rank, line: Line, word: &str, message: impl Into<String>) {
        let new =
            || List { file: line.file.into(), line: line.number, has_other_places: false, words: BTreeSet::new() };
        let list = self.lists.entry((rank, message.into())).or_insert_with(new);
        list.has_other_places |= (&*list.file, list.line) != (line.file, line.number);
        list.words.insert(word.into());
    }

    /// Names something of the file's that would change how the vehicle moves. `what` is the kind of thing, in the plural.
    pub fn unused(&mut self, line: Line, word: &str, what: &str) {
        self.list(Rank::Last, line, word, format!("these {what} may affect motion, and Sinew does not use them"));
    }

    /// The lists that come first.
    pub fn foremost(&self) -> impl Iterator<Item = String> {
        self.lists_of(Rank::First)
    }

    fn lists_of(&self, rank: Rank) -> impl Iterator<Item = String> {
        self.lists.iter().filter(move |((own, _), _)| *own == rank).map(|((_, message), list)| {
            let elsewhere = if list.has_other_places { " and elsewhere" } else { "" };
            format!("{}, line {}{elsewhere}: {message}{}", list.file, list.line, quoted(&list.words, MOST_LISTED))
        })
    }

    /// Between the lists, they are in order of file and of first line.
    pub fn warnings(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(&self.by_file);
        notes.sort_by_key(|((file, _), note)| (file, note.lines.first()));
        let notes = notes.into_iter().map(|((file, message), Note { lines, words })| {
            let lines = listed(&Vec::from_iter(lines.iter().copied()));
            format!("{file}, {lines}: {message}{}", quoted(words, MOST_WORDS))
        });
        self.foremost().chain(notes).chain(self.lists_of(Rank::Last)).collect()
    }
}

fn quoted(words: &BTreeSet<String>, most: usize) -> String {
    let mut quoted: Vec<String> = words.iter().take(most).map(|word| format!("`{word}`")).collect();
    quoted.extend((words.len() > most).then(|| format!("and {} more", words.len() - most)));
    if quoted.is_empty() { String::new() } else { format!(" ({})", quoted.join(", ")) }
}

fn listed(lines: &[usize]) -> String {
    let run = |run: &[usize]| match run {
        [first, .., last] => format!("{first}–{last}"),
        _ => run[0].to_string(),
    };
    let runs = lines.chunk_by(|a, b| a + 1 == *b).map(run).collect::<Vec<_>>().join(", ");
    if lines.len() == 1 { format!("line {runs}") } else { format!("lines {runs} ({} in all)", lines.len()) }
}
