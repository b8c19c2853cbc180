//! Cuts a truck file into rows, each with its section and the defaults that govern it.

use std::collections::HashSet;

use super::defaults::Defaults;
use super::keywords::{self, Keyword};
use crate::import::notes::{Line, Notes};

pub struct Row<'a> {
    pub line: Line<'a>,
    pub section: &'static str,
    pub fields: Vec<&'a str>,
    pub defaults: Defaults,
    /// False in a module that is not the chosen one.
    pub chosen: bool,
}

impl<'a> Row<'a> {
    /// Empty if there is none.
    pub fn text(&self, index: usize) -> &'a str {
        self.fields.get(index).copied().unwrap_or_default()
    }

    /// `None` if there is no such field.
    pub fn optional(&self, index: usize, notes: &mut Notes) -> Option<f64> {
        self.fields.get(index).map(|field| number(field, self.line, notes))
    }

    /// From the field at `first` on.
    pub fn numbers<const COUNT: usize>(&self, first: usize, notes: &mut Notes) -> [f64; COUNT] {
        std::array::from_fn(|index| self.optional(first + index, notes).unwrap_or(0.0))
    }
}

/// The longest start of a field that is a number.
pub fn numeric_prefix(field: &str) -> Option<f64> {
    /// No number that matters has more characters.
    const LONGEST: usize = 64;
    let length = field.bytes().take(LONGEST).take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
    (1..=length).rev().find_map(|end| field[..end].parse().ok())
}

/// Reads a field as leniently as the game does, but says when that took a guess.
pub fn number(field: &str, line: Line, notes: &mut Notes) -> f64 {
    let prefix = numeric_prefix(field);
    if prefix.is_none() {
        notes.about(line, field, "what is not a number is read as 0");
    } else if field.parse::<f64>().is_err() {
        notes.about(line, field, "only the start of a number is read");
    }
    prefix.unwrap_or(0.0)
}

fn fields(line: &str) -> Vec<&str> {
    let line = line.split(';').next().unwrap_or_default().split("//").next().unwrap_or_default().trim_start();
    let separates = |letter: char| letter.is_whitespace() || letter.is_control() || ",:|".contains(letter);
    line.split(separates).filter(|field| !field.is_empty() && !line.starts_with('/')).collect()
}

/// Also returns the names of the modules. `variant` is the one to choose, and by default the first.
pub fn read<'a>(
    text: &'a str,
    file: &'a str,
    variant: Option<&'a str>,
    notes: &mut Notes,
) -> (Vec<Row<'a>>, Vec<&'a str>) {
    let lines = text.split('\n').zip(1..).map(|(text, number)| (Line { file, number }, fields(text)));
    // The first is the title.
    let lines: Vec<_> = lines.filter(|(_, fields)| !fields.is_empty()).skip(1).collect();
    let is_numeric = |field: &str| numeric_prefix(field).is_some();
    let node_rows = lines.iter().filter(|(_, fields)| fields.len() >= 4 && is_numeric(fields[1]));
    let node_names: HashSet<&str> = node_rows.map(|(_, fields)| fields[0]).collect();
    // Text that is not closed before more is opened runs only to the next section.
    let end_of_text = |start: usize| {
        let bounds_text = |fields: &[&str]| {
            keywords::ends_text(fields[0]) || keywords::find(fields[0], fields.len() == 1) == Some(Keyword::Text)
        };
        (start + 1..lines.len())
            .find(|&index| bounds_text(&lines[index].1))
            .filter(|&end| keywords::ends_text(lines[end].1[0]))
    };

    let (mut rows, mut modules, mut defaults) = (Vec::new(), Vec::new(), Defaults::default());
    let (mut section, mut chosen, mut resume) = (None, true, 0);
    for (index, (line, fields)) in lines.iter().enumerate() {
        let (line, word) = (*line, fields[0]);
        if index < resume {
            continue;
        }
        // A keyword with words after it, and then a row of numbers, was meant to open its section.
        let heads_rows = fields.get(1).is_some_and(|next| !is_numeric(next))
            && !node_names.contains(word)
            && lines.get(index + 1).is_some_and(|(_, next)| is_numeric(next[0]));
        let is_a_name = section.is_some_and(keywords::takes_words)
            && (word.contains(['.', '/']) || lines[index - 1].1[0].eq_ignore_ascii_case(section.unwrap_or_default()));
        match keywords::find(word, fields.len() == 1 || heads_rows) {
            Some(Keyword::Section(name)) => section = Some(name),
            Some(Keyword::Directive(name)) => {
                keywords::audit_directive(name, line, notes);
                defaults.heed(name, &fields[1..], line, notes);
            }
            Some(Keyword::Closes) => section = None,
            Some(Keyword::Text) => {
                resume = end_of_text(index).map_or(0, |end| end + 1);
                section = (resume == 0).then_some(keywords::UNREAD);
            }
            Some(keyword @ (Keyword::Module | Keyword::Config)) => {
                let names = fields.get(2..).unwrap_or_default();
                modules.extend(names.iter().take(if keyword == Keyword::Config { 1 } else { names.len() }));
                if keyword == Keyword::Module {
                    chosen = variant.or(modules.first().copied()).is_some_and(|wanted| names.contains(&wanted));
                    names
                        .iter()
                        .filter(|_| !chosen)
                        .for_each(|name| notes.about(line, name, "a section is left out; choose it with `variant`"));
                }
                section = None;
            }
            Some(Keyword::EndModule) => (section, chosen) = (None, true),
            None if fields.len() == 1
                && word.starts_with(char::is_alphabetic)
                && !node_names.contains(word)
                && !is_a_name =>
            {
                notes.about(line, word, "a section that is unknown or obsolete is skipped");
                section = Some(keywords::UNREAD);
            }
            None => match section {
                Some(name) => {
                    if chosen {
                        keywords::audit_row(name, fields, is_numeric(word) || node_names.contains(word), line, notes);
                    }
                    rows.push(Row { line, section: name, fields: fields.clone(), defaults, chosen });
                    section = section.filter(|&name| name != "minimass");
                }
                None => notes.add(line, "a row that is in no section is skipped"),
            },
        }
    }
    (rows, modules)
}
