//! JBeam's tables: a header, rows, and the scope modifiers between them.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::parts::Part;
use super::syntax::{Item, Scalar, Value};
use crate::import::notes::{Line, Notes};

/// A value, with the file that it is in and the part whose variables it sees.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub file: &'a str,
    pub part: &'a Part<'a>,
    pub item: &'a Item,
}

pub type Keys<'a> = BTreeMap<&'a str, Given<'a>>;

/// What the rows of one section share.
#[derive(Default)]
struct Scope<'a> {
    /// For each key, what modifiers set it to, each after the number of rows that come before.
    modifiers: BTreeMap<&'a str, Vec<(usize, Given<'a>)>>,
    /// The keys of the parts themselves, which are every row's defaults.
    defaults: Rc<Keys<'a>>,
}

#[derive(Clone)]
pub struct Row<'a> {
    pub line: Line<'a>,
    /// The name of its section.
    pub section: &'a str,
    part: &'a Part<'a>,
    /// Its columns, and its own dictionary's keys.
    own: Keys<'a>,
    /// Keys such as `$+torque`, which change a number that is given before them.
    pub adjustments: Vec<(&'a str, Given<'a>)>,
    /// Among its section's rows.
    index: usize,
    scope: Rc<Scope<'a>>,
}

/// A key without the marks that say what it refers to: "id1:" and "[group]:" are "id1" and "group".
pub fn bare(key: &str) -> &str {
    key.split(':').next().unwrap_or_default().trim_matches(['[', ']'])
}

impl<'a> Given<'a> {
    pub fn of(part: &'a Part<'a>) -> Self {
        Self { file: part.file, part, item: part.item }
    }

    pub fn line(self) -> Line<'a> {
        Line { file: self.file, number: self.item.line }
    }

    /// Something else in the same place.
    pub fn with(self, item: &'a Item) -> Self {
        Self { item, ..self }
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.item.get(key).map(|item| self.with(item))
    }

    /// Of a dictionary.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        self.item.entries().iter().map(move |(key, item)| (bare(key), self.with(item)))
    }

    /// Of a list, or else itself.
    pub fn one_or_many(self) -> impl Iterator<Item = Self> + Clone {
        self.item.one_or_many().iter().map(move |item| self.with(item))
    }
}

/// The keys of the parts themselves that are not sections. A later part's hold.
pub fn defaults<'a>(parts: &'a [Part<'a>]) -> Keys<'a> {
    let keys = parts.iter().flat_map(|part| Given::of(part).entries());
    keys.filter(|(key, given)| matches!(given.item.value, Value::Scalar(_)) && !["name", "slotType"].contains(key))
        .collect()
}

/// The rows of a section, in all the parts. A modifier that one leaves set holds in the next, but a slot's holds only in its part.
pub fn rows<'a>(parts: &'a [Part<'a>], section: &'a str, defaults: &Rc<Keys<'a>>, notes: &mut Notes) -> Vec<Row<'a>> {
    let mut table =
        Table { section, rows: Vec::new(), scope: Scope { defaults: defaults.clone(), ..Scope::default() } };
    for part in parts {
        let Some(given) = Given::of(part).get(section) else { continue };
        let options = part.options.iter().map(|(key, &(file, item))| (bare(key), Given { file, part, item }));
        table.modify(options.clone());
        table.read(given, notes);
        table.modify(options.map(|(key, given)| (key, given.with(Item::NIL))));
    }
    table.finish()
}

/// The rows of a table that is the value of a key, such as an engine's `torque`.
pub fn inner_rows<'a>(key: &'a str, given: Given<'a>, notes: &mut Notes) -> Vec<Row<'a>> {
    let mut table = Table { section: key, rows: Vec::new(), scope: Scope::default() };
    table.read(given, notes);
    table.finish()
}

struct Table<'a> {
    section: &'a str,
    rows: Vec<(Given<'a>, Keys<'a>)>,
    scope: Scope<'a>,
}

impl<'a> Table<'a> {
    fn modify(&mut self, keys: impl Iterator<Item = (&'a str, Given<'a>)>) {
        keys.for_each(|(key, given)| self.scope.modifiers.entry(key).or_default().push((self.rows.len(), given)));
    }

    fn read(&mut self, table: Given<'a>, notes: &mut Notes) {
        let section = self.section;
        if !matches!(table.item.value, Value::List(_)) {
            return notes.add(table.line(), format!("`{section}` is skipped, since it is not a list"));
        }
        let mut header: Option<Vec<&str>> = None;
        for row in table.one_or_many() {
            match (&row.item.value, &header) {
                (Value::Map(_), _) => self.modify(row.entries()),
                (Value::List(cells), None) => {
                    header = Some(cells.iter().map(|cell| bare(cell.text().unwrap_or_default())).collect());
                }
                (Value::List(cells), Some(header)) => {
                    let columns = header.iter().copied().zip(row.one_or_many());
                    let columns = columns.filter(|(_, cell)| !matches!(cell.item.value, Value::Map(_)));
                    self.rows.push((row, columns.chain(row.one_or_many().flat_map(Given::entries)).collect()));
                    let is_number = |cell: &Item| matches!(cell.value, Value::Scalar(Scalar::Number(_)));
                    if section == "nodes" && cells.iter().skip(header.len()).any(is_number) {
                        notes.add(
                            row.line(),
                            "a node has more numbers than there are columns; look for a decimal comma",
                        );
                    }
                }
                (Value::Scalar(_), _) => notes.add(row.line(), format!("what is not a row of `{section}` is skipped")),
            }
        }
    }

    fn finish(self) -> Vec<Row<'a>> {
        let scope = Rc::new(self.scope);
        let row = |(index, (given, own)): (usize, (Given<'a>, Keys<'a>))| Row {
            line: given.line(),
            section: self.section,
            part: given.part,
            own,
            adjustments: Vec::new(),
            index,
            scope: scope.clone(),
        };
        self.rows.into_iter().enumerate().map(row).collect()
    }
}

impl<'a> Row<'a> {
    /// The dictionaries that the parts have under this name, as one row; `None` if there are none.
    pub fn of_dictionaries(parts: &'a [Part<'a>], section: &'a str) -> Option<Self> {
        let first = parts.iter().find_map(|part| Given::of(part).get(section))?;
        let (own, adjustments, scope) = Default::default();
        Some(
            Self { line: first.line(), section, part: first.part, own, adjustments, index: 0, scope }
                .merged(parts, section),
        )
    }

    /// With the keys of the dictionaries that the parts have under this name, in order.
    pub fn merged(mut self, parts: &'a [Part<'a>], name: &str) -> Self {
        for (key, given) in parts.iter().filter_map(|part| Given::of(part).get(name)).flat_map(Given::entries) {
            if key.starts_with('$') {
                self.adjustments.push((key, given));
            } else {
                self.adjustments.retain(|(other, _)| other.get(2..) != Some(key));
                self.own.insert(key, given);
            }
        }
        self
    }

    /// With these keys in place of its own. `None` takes one away.
    pub fn with(&self, keys: impl IntoIterator<Item = (&'a str, Option<Given<'a>>)>) -> Self {
        let mut row = self.clone();
        row.own.extend(keys.into_iter().map(|(key, given)| (key, given.unwrap_or(self.constant(Item::NIL)))));
        row
    }

    /// A value that is not of the file.
    pub fn constant(&self, item: &'a Item) -> Given<'a> {
        Given::of(self.part).with(item)
    }

    /// Its own, or the last modifier's, or a part's. `None` if it is not given, or has been cleared.
    pub fn get(&self, key: &str) -> Option<Given<'a>> {
        let modified = || {
            let all = self.scope.modifiers.get(key)?;
            Some(all[..all.partition_point(|&(before, _)| before <= self.index)].last()?.1)
        };
        let is_set = |given: &Given| !given.item.is_blank();
        let stated = self.own.get(key).copied().or_else(modified).filter(is_set);
        stated.or_else(|| self.scope.defaults.get(key).copied().filter(is_set))
    }

    /// Its own keys that start so, in order.
    pub fn keys_from(&self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.own.range(prefix..).map(|(&key, _)| key).take_while(move |key| key.starts_with(prefix))
    }

    /// Whether any key that starts so may hold for it.
    pub fn may_have(&self, prefix: &'a str) -> bool {
        fn has<T>(keys: &BTreeMap<&str, T>, prefix: &str) -> bool {
            keys.range::<str, _>((std::ops::Bound::Included(prefix), std::ops::Bound::Unbounded))
                .next()
                .is_some_and(|(key, _)| key.starts_with(prefix))
        }
        has(&self.own, prefix) || has(&self.scope.modifiers, prefix) || has(&self.scope.defaults, prefix)
    }
}
