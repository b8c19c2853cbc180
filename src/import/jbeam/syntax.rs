//! JBeam's JSON: it has comments, and every comma is optional.

use crate::error::{Checked, Fault};

/// Far deeper than any real file, and far less than the stack holds.
const DEEPEST: usize = 64;

#[derive(Debug)]
pub struct Item {
    /// Where it starts, from 1.
    pub line: usize,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Scalar {
    Nil,
    Truth(bool),
    Number(f64),
    Text(String),
}

#[derive(Debug)]
pub enum Value {
    Scalar(Scalar),
    List(Vec<Item>),
    Map(Box<Map>),
}

#[derive(Debug)]
pub struct Map {
    entries: Vec<(String, Item)>,
    /// The place of the last entry with each key, in order of key.
    by_key: Vec<usize>,
}

impl Map {
    fn new(entries: Vec<(String, Item)>) -> Self {
        let mut by_key: Vec<usize> = (0..entries.len()).rev().collect();
        by_key.sort_by_key(|&place| &entries[place].0);
        by_key.dedup_by_key(|place| &entries[*place].0);
        Self { entries, by_key }
    }
}

impl Item {
    /// What stands for a key that is not given.
    pub const NIL: &Self = &Self { line: 0, value: Value::Scalar(Scalar::Nil) };
    pub const ZERO: &Self = &Self { line: 0, value: Value::Scalar(Scalar::Number(0.0)) };

    /// Whether it takes back what a modifier set.
    pub fn is_blank(&self) -> bool {
        matches!(self.value, Value::Scalar(Scalar::Nil)) || self.text() == Some("")
    }

    /// Empty unless it is a dictionary.
    pub fn entries(&self) -> &[(String, Self)] {
        if let Value::Map(map) = &self.value { &map.entries } else { &[] }
    }

    /// Empty unless it is a list.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// Its items if it is a list, or else itself.
    pub fn one_or_many(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { std::slice::from_ref(self) }
    }

    /// The last, if the key is repeated.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Value::Map(map) = &self.value else { return None };
        let found = map.by_key.binary_search_by_key(&key, |&place| &map.entries[place].0).ok()?;
        Some(&map.entries[map.by_key[found]].1)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Scalar(Scalar::Text(text)) = &self.value { Some(text) } else { None }
    }
}

struct Parser<'a> {
    rest: &'a str,
    line: usize,
}

/// Also returns the line of anything that follows the outermost dictionary.
pub fn parse(text: &str) -> Checked<(Item, Option<usize>)> {
    let mut parser = Parser { rest: text, line: 1 };
    if parser.peek()? != '{' {
        return Err(parser.fault("JBeam starts with `{`, and then its parts"));
    }
    Ok((parser.item(0)?, parser.peek().is_ok().then_some(parser.line)))
}

impl<'a> Parser<'a> {
    fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::new(format!("line {}", self.line), cause)
    }

    fn cut_off(&self) -> Fault {
        self.fault("the file ends before its parts do; it is empty, cut off or lacks a closing bracket")
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        (self.rest, self.line) = (rest, self.line + taken.matches('\n').count());
        taken
    }

    /// The next character that is no space, comma or comment.
    fn peek(&mut self) -> Checked<char> {
        loop {
            self.take(
                self.rest.find(|letter: char| !letter.is_whitespace() && letter != ',').unwrap_or(self.rest.len()),
            );
            let length = match self.rest.get(..2) {
                Some("//") => self.rest.find('\n').unwrap_or(self.rest.len()),
                Some("/*") => self.rest[2..].find("*/").ok_or_else(|| self.cut_off())? + 4,
                _ => return self.rest.chars().next().ok_or_else(|| self.cut_off()),
            };
            self.take(length);
        }
    }

    /// Takes the next character if it is this one.
    fn eat(&mut self, letter: char) -> Checked<bool> {
        Ok(self.peek()? == letter && !self.take(1).is_empty())
    }

    fn item(&mut self, depth: usize) -> Checked<Item> {
        let (first, line) = (self.peek()?, self.line);
        let value = if depth > DEEPEST {
            return Err(self.fault(format!("brackets are nested more than {DEEPEST} deep")));
        } else if self.eat('[')? {
            let mut items = Vec::new();
            while !self.eat(']')? {
                items.push(self.item(depth + 1)?);
            }
            Value::List(items)
        } else if self.eat('{')? {
            let mut entries = Vec::new();
            while !self.eat('}')? {
                let key = self.string()?;
                if !self.eat(':')? {
                    return Err(self.fault(format!("expected `:` after the key `{key}`")));
                }
                entries.push((key, self.item(depth + 1)?));
            }
            Value::Map(Map::new(entries).into())
        } else {
            Value::Scalar(if first == '"' { Scalar::Text(self.string()?) } else { self.word(first)? })
        };
        Ok(Item { line, value })
    }

    fn string(&mut self) -> Checked<String> {
        let first = self.peek()?;
        if first != '"' {
            return Err(self.fault(format!("expected a key in quotes or `}}`, but found `{first}`")));
        }
        let mut escaped = false;
        let closes = |letter: char| {
            let closes = letter == '"' && !escaped;
            escaped = letter == '\\' && !escaped;
            closes
        };
        let length = self.rest[1..].find(closes).ok_or_else(|| self.cut_off())?;
        let quoted = self.take(length + 2);
        // Paths are often written with lone backslashes.
        Ok(serde_json::from_str(quoted).unwrap_or_else(|_| quoted[1..=length].to_owned()))
    }

    fn word(&mut self, first: char) -> Checked<Scalar> {
        let length = self.rest.find(|letter: char| !letter.is_alphanumeric() && !"+-._".contains(letter));
        match self.take(length.ok_or_else(|| self.cut_off())?) {
            "null" => Ok(Scalar::Nil),
            "true" => Ok(Scalar::Truth(true)),
            "false" => Ok(Scalar::Truth(false)),
            "" => {
                Err(self
                    .fault(format!("expected a value, but found `{first}`; look for a bracket that does not match")))
            }
            word => (word.parse().ok().filter(|number: &f64| !number.is_nan()).map(Scalar::Number))
                .ok_or_else(|| self.fault(format!("`{word}` is no number; if it is text, put it in quotes"))),
        }
    }
}
