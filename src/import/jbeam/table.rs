//! JBeam's tables: a header, rows, and the scope modifiers between them.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::expression::{Variables, evaluate, text_value};
use super::parts::Part;
use super::syntax::{Item, Scalar, Value};
use crate::import::notes::{Line, Notes};

/// A value, with the file that it is in.
type Given<'a> = (&'a str, &'a Item);

type Keys<'a> = BTreeMap<&'a str, Given<'a>>;

/// For each key, what a section's modifiers set it to, each after the number of rows that come before.
type Modifiers<'a> = BTreeMap<&'a str, Vec<(usize, Given<'a>)>>;

pub struct Row<'a> {
    pub line: Line<'a>,
    pub part: &'a Part<'a>,
    /// Its columns without their colons, and its own dictionary's keys.
    own: Keys<'a>,
    /// Among its section's rows.
    index: usize,
    modifiers: Rc<Modifiers<'a>>,
}

/// The rows of a section, in all the parts. A modifier that one leaves set holds in the next.
pub fn rows<'a>(parts: &'a [Part<'a>], section: &str, notes: &mut Notes) -> Vec<Row<'a>> {
    let (mut rows, mut modifiers) = (Vec::new(), Modifiers::new());
    for part in parts {
        let Some(table) = part.item.get(section) else { continue };
        let line = |item: &Item| Line { file: part.file, number: item.line };
        let keys = |item: &'a Item| item.entries().iter().map(|(key, value)| (&**key, (part.file, value)));
        if !matches!(table.value, Value::List(_)) {
            notes.add(line(table), format!("`{section}` is skipped, since it is not a list"));
        }
        let mut header: Option<Vec<&str>> = None;
        for item in table.items() {
            match (&item.value, &header) {
                (Value::Map(_), _) => {
                    keys(item).for_each(|(key, given)| modifiers.entry(key).or_default().push((rows.len(), given)))
                }
                (Value::List(cells), None) => {
                    header = Some(
                        cells
                            .iter()
                            .map(|cell| cell.text().unwrap_or_default().split(':').next().unwrap_or_default())
                            .collect(),
                    );
                }
                (Value::List(cells), Some(header)) => {
                    let columns = header.iter().zip(cells).filter(|(_, cell)| cell.entries().is_empty());
                    let own = columns
                        .map(|(&name, cell)| (name, (part.file, cell)))
                        .chain(cells.iter().flat_map(keys))
                        .collect();
                    let is_number = |cell: &Item| matches!(cell.value, Value::Scalar(Scalar::Number(_)));
                    if section == "nodes" && cells.iter().skip(header.len()).any(is_number) {
                        notes.add(
                            line(item),
                            "a node has more numbers than there are columns; look for a decimal comma",
                        );
                    }
                    rows.push((line(item), part, own));
                }
                (Value::Scalar(_), _) => notes.add(line(item), format!("what is not a row of `{section}` is skipped")),
            }
        }
    }
    let modifiers = Rc::new(modifiers);
    let row = |(index, (line, part, own))| Row { line, part, own, index, modifiers: modifiers.clone() };
    rows.into_iter().enumerate().map(row).collect()
}

impl<'a> Row<'a> {
    /// Its own, or else the last modifier's.
    fn stated(&self, key: &str) -> Option<Given<'a>> {
        self.own.get(key).copied().or_else(|| {
            let all = self.modifiers.get(key)?;
            Some(all[..all.partition_point(|modifier| modifier.0 <= self.index)].last()?.1)
        })
    }

    /// `None` if it is not given, or has been cleared.
    pub fn get(&self, key: &str) -> Option<(&'a str, &'a Item)> {
        let handed_down = || self.part.handed_down.iter().rev().find_map(|&(file, keys)| Some((file, keys.get(key)?)));
        let found = self.stated(key).or_else(handed_down);
        found.filter(|(_, item)| item.text() != Some(""))
    }

    /// The dictionaries under this key: its own, and that of each slot which its part is in.
    pub fn stacked(&self, key: &str) -> impl Iterator<Item = (&'a str, &'a Item)> {
        let handed_down = self.part.handed_down.iter().filter_map(move |&(file, keys)| Some((file, keys.get(key)?)));
        handed_down.chain(self.stated(key))
    }
}

/// Works out what values stand for, and notes those that it cannot.
pub struct Reader<'a> {
    pub variables: Variables,
    /// The keys `scaleX` of the parts themselves.
    pub scales: Keys<'a>,
    pub notes: Notes,
}

impl Reader<'_> {
    /// `key` is what a warning calls it.
    pub fn scalar(&mut self, key: &str, (file, item): (&str, &Item)) -> Option<Scalar> {
        let outcome = match &item.value {
            Value::Scalar(Scalar::Text(text)) if text.starts_with('$') => {
                evaluate(text.strip_prefix("$=").unwrap_or(text), &self.variables)
            }
            Value::Scalar(Scalar::Text(text)) => text_value(text),
            Value::Scalar(scalar) => Ok(scalar.clone()),
            _ => Err("it is a list or a dictionary".to_owned()),
        };
        let note = |cause| {
            self.notes.about(Line { file, number: item.line }, key, format!("a key keeps its default, since {cause}"))
        };
        outcome.map_err(note).ok().filter(|scalar| *scalar != Scalar::Nil && *scalar != Scalar::Text(String::new()))
    }

    pub fn numeric(&mut self, key: &str, given @ (file, item): (&str, &Item)) -> Option<f64> {
        let number = match self.scalar(key, given)? {
            Scalar::Number(number) => Some(number),
            Scalar::Text(text) if text == "FLT_MAX" => Some(f64::INFINITY),
            Scalar::Text(text) => text.trim().parse().ok(),
            _ => None,
        };
        let number = number.filter(|number| !number.is_nan());
        if number.is_none() {
            self.notes.about(Line { file, number: item.line }, key, "a key keeps its default, since it is no number");
        }
        number
    }

    pub fn number(&mut self, row: &Row, key: &str) -> Option<f64> {
        self.numeric(key, row.get(key)?)
    }

    /// With a default, and times any `scale` for it.
    pub fn scaled(&mut self, row: &Row, key: &str, default: f64) -> f64 {
        let scale_key = format!("scale{key}");
        let scale = row
            .get(&scale_key)
            .or(self.scales.get(&*scale_key).copied())
            .and_then(|given| self.numeric(&scale_key, given));
        self.number(row, key).unwrap_or(default) * scale.unwrap_or(1.0)
    }

    pub fn truth(&mut self, row: &Row, key: &str) -> Option<bool> {
        self.scalar(key, row.get(key)?).map(|value| {
            !matches!(value, Scalar::Truth(false) | Scalar::Number(0.0)) && value != Scalar::Text("false".into())
        })
    }

    /// A number serves as a name too.
    pub fn name(&mut self, key: &str, given: (&str, &Item)) -> Option<String> {
        match self.scalar(key, given)? {
            Scalar::Text(text) => Some(text),
            Scalar::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    pub fn text(&mut self, row: &Row, key: &str) -> Option<String> {
        self.name(key, row.get(key)?)
    }

    pub fn names(&mut self, key: &str, (file, item): Given) -> Vec<String> {
        item.one_or_many().iter().filter_map(|item| self.name(key, (file, item))).collect()
    }
}
