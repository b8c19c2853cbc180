//! Turns a rig as it was typed into strict JSON, or says what is ambiguous in it.

use std::borrow::Cow;

use super::numeral::{self, DECIMAL_COMMA, Numeral, UNIT, is_digits};
use super::token::{Kind, Token, Tokens};
use crate::error::Fault;

/// Far deeper than any rig's brackets, and far less than the stack holds.
pub const DEEPEST: usize = 64;

/// The keys whose text is one of the format's own words, which are in lower case.
const WORD_KEYS: [&str; 7] = ["type", "kind", "material", "units", "up", "from", "device"];

const PATH_KEYS: [&str; 2] = ["file", "$schema"];

/// A fault at a JSON path, and where in the text it is, in bytes.
pub struct Slip {
    pub at: usize,
    pub fault: Fault,
}

impl Slip {
    fn new(at: usize, cause: impl Into<String>) -> Self {
        Self { at, fault: Fault::new("", cause) }
    }

    fn under(self, key: &str) -> Self {
        Self { fault: self.fault.under(key), ..self }
    }
}

type Tidied<T = ()> = Result<T, Slip>;

#[derive(Default)]
pub struct Strict {
    pub json: String,
    /// The commas in lists that are spaced like `[0, 1,5]`: where each is in the text, and in the JSON.
    doubtful: Vec<(usize, usize)>,
}

impl Strict {
    /// `key` is what the text is the value of, if anything.
    pub fn of(text: &str, key: &str) -> Tidied<Self> {
        let mut tidier = Tidier { tokens: Tokens::new(text, 0), strict: Self::default(), keys: Vec::new() };
        let first = tidier.tokens.take();
        tidier.value(first, key, 0)?;
        match tidier.tokens.take() {
            Token { kind: Kind::End, .. } => Ok(tidier.strict),
            more => Err(unexpected(more, "nothing after the last closing bracket")),
        }
    }

    /// Refuses a list that `makes_sense` if its commas are decimal ones, whatever it means if they are not.
    pub fn check_commas(&self, makes_sense: impl FnOnce(&str) -> bool) -> Tidied {
        let Some(&(first, _)) = self.doubtful.first() else { return Ok(()) };
        let mut json = self.json.clone();
        self.doubtful.iter().for_each(|&(_, at)| json.replace_range(at..=at, "."));
        let cause = format!("this comma may be within a number; {DECIMAL_COMMA}, or else put a space after it");
        if makes_sense(&json) { Err(Slip::new(first, cause)) } else { Ok(()) }
    }
}

struct Tidier<'a> {
    tokens: Tokens<'a>,
    strict: Strict,
    /// Those of the objects that are open, each with where it is.
    keys: Vec<(Cow<'a, str>, usize)>,
}

impl<'a> Tidier<'a> {
    fn value(&mut self, first: Token<'a>, key: &str, depth: usize) -> Tidied {
        match first.kind {
            Kind::Mark(b'{' | b'[') if depth >= DEEPEST => {
                Err(Slip::new(first.start, format!("brackets are nested more than {DEEPEST} deep")))
            }
            Kind::Mark(b'{') => self.object(depth + 1),
            Kind::Mark(b'[') => self.list(depth + 1),
            Kind::Quoted => self.quoted(first, key).map(drop),
            Kind::Word => self.word(first),
            _ => Err(unexpected(first, "a value")),
        }
    }

    fn object(&mut self, depth: usize) -> Tidied {
        self.strict.json.push('{');
        let (outer, mut next) = (self.keys.len(), self.tokens.take());
        while !next.is(b'}') {
            if next.kind != Kind::Quoted {
                return Err(unexpected(next, "a key in double quotes"));
            }
            let (key, start) = (self.quoted(next, "")?, next.start);
            next = self.member(&key, depth).map_err(|slip| slip.under(&key))?;
            self.keys.push((key, start));
        }
        self.strict.json.push('}');
        // Lengths are quicker to compare than letters.
        self.keys[outer..].sort_unstable_by(|a, b| a.0.len().cmp(&b.0.len()).then_with(|| a.cmp(b)));
        if let Some([(key, first), (_, again)]) = self.keys[outer..].windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let line = 1 + self.tokens.text[..*first].matches('\n').count();
            let cause = format!("repeated key `{key}`, which is first given on line {line}; keep one of them");
            return Err(Slip::new(*again, cause).under(key));
        }
        self.keys.truncate(outer);
        Ok(())
    }

    /// Takes what follows a key. Returns the next key, or the closing bracket.
    fn member(&mut self, key: &str, depth: usize) -> Tidied<Token<'a>> {
        let colon = self.tokens.take();
        if !colon.is(b':') {
            return Err(unexpected(colon, "`:` after the key"));
        }
        self.strict.json.push(':');
        let value = self.tokens.take();
        self.value(value, key, depth)?;
        let next = self.next_item(value, b'}')?;
        if is_number(value) && next.start == value.end() + 1 && is_number(next) {
            return Err(comma_in_number(value.end()));
        }
        Ok(next)
    }

    fn list(&mut self, depth: usize) -> Tidied {
        self.strict.json.push('[');
        let (mut item, mut index, mut spacing) = (self.tokens.take(), 0, Spacing::default());
        while !item.is(b']') {
            let next = self.value(item, "", depth).and_then(|()| self.next_item(item, b']'));
            let next = next.map_err(|slip| slip.under(&format!("[{index}]")))?;
            spacing.note(item, next, self.strict.json.len() - 1);
            (item, index) = (next, index + 1);
        }
        self.strict.json.push(']');
        self.strict.doubtful.extend(spacing.doubtful());
        Ok(())
    }

    /// Takes the comma after the value that starts with `last`. Returns the next item, or the `closing` bracket.
    fn next_item(&mut self, last: Token, closing: u8) -> Tidied<Token<'a>> {
        let after = self.tokens.take();
        if after.is(b',') {
            let next = self.tokens.take();
            self.strict.json.extend((!next.is(closing)).then_some(','));
            return Ok(next);
        } else if after.is(closing) {
            return Ok(after);
        }
        let is_unit = |letter: char| letter.is_alphabetic() || "°%".contains(letter);
        if is_number(last)
            && after.text.starts_with(is_unit)
            && !self.tokens.text[last.end()..after.start].contains('\n')
        {
            return Err(Slip::new(last.start, format!("`{} {}` has a unit; {UNIT}", last.text, after.text)));
        }
        Err(unexpected(after, &format!("a comma or `{}`", char::from(closing))))
    }

    /// Returns the text that it stands for, as the value of `key`.
    fn quoted(&mut self, token: Token<'a>, key: &str) -> Tidied<Cow<'a, str>> {
        let inside = &token.text[1..token.text.len() - 1];
        let is_word = WORD_KEYS.contains(&key);
        if !is_word && !inside.bytes().any(|byte| byte == b'\\' || byte < b' ') {
            self.strict.json.push_str(token.text);
            return Ok(inside.into());
        }
        let mut text = if PATH_KEYS.contains(&key) && has_lone_backslash(inside) {
            inside.to_owned()
        } else {
            unescaped(token.text).ok_or_else(|| {
                let cause =
                    "not valid JSON: this text has a control character or a lone backslash; write a backslash as \\\\";
                Slip::new(token.start, cause)
            })?
        };
        if is_word {
            text.make_ascii_lowercase();
        }
        self.strict.json.push_str(&serde_json::Value::from(&*text).to_string());
        Ok(text.into())
    }

    fn word(&mut self, token: Token) -> Tidied {
        let Token { start, text, .. } = token;
        match Numeral::starting(text).filter(|numeral| numeral.rest.is_empty()) {
            Some(numeral) if numeral.is_padded() => {
                return Err(match self.tokens.text.as_bytes()[..start] {
                    [.., b'0'..=b'9', b','] => comma_in_number(start - 1),
                    _ => Slip::new(
                        start,
                        format!("`{text}` starts with a zero; leave that out, or put a point after it"),
                    ),
                });
            }
            Some(numeral) => numeral.write(&mut self.strict.json),
            None if ["true", "false", "null"].contains(&text) => self.strict.json.push_str(text),
            None if text.starts_with(QUOTES) || text.starts_with('#') || text.contains(char::is_control) => {
                return Err(unexpected(token, "a value"));
            }
            None => return Err(Slip::new(start, bare_word(text))),
        }
        Ok(())
    }
}

/// How the commas of one list are spaced.
#[derive(Default)]
struct Spacing {
    /// Those that could be decimal: where each is in the text, and in the JSON.
    tight: Vec<(usize, usize)>,
    some_spaced: bool,
    last_tight: bool,
    /// Whether something shows that the list has no decimal commas.
    clear: bool,
}

impl Spacing {
    /// `comma` is where the one between them is in the JSON.
    fn note(&mut self, item: Token, next: Token, comma: usize) {
        self.clear |= !is_digits(item.text.strip_prefix('-').unwrap_or(item.text));
        if self.clear || next.is(b']') {
            return;
        }
        let tight = next.start == item.end() + 1;
        self.clear = tight && (self.last_tight || !is_digits(next.text));
        self.tight.extend(tight.then_some((item.end(), comma)));
        (self.some_spaced, self.last_tight) = (self.some_spaced || !tight, tight);
    }

    fn doubtful(self) -> Vec<(usize, usize)> {
        if self.some_spaced && !self.clear { self.tight } else { Vec::new() }
    }
}

/// What word processors and other languages have in place of `"`.
const QUOTES: [char; 10] = ['\'', '`', '‘', '’', '‚', '“', '”', '„', '«', '»'];

fn is_number(token: Token) -> bool {
    token.kind == Kind::Word && Numeral::starting(token.text).is_some()
}

fn comma_in_number(at: usize) -> Slip {
    Slip::new(at, format!("a number has a comma in it; {DECIMAL_COMMA}"))
}

pub fn unescaped(quoted: &str) -> Option<String> {
    serde_json::from_str(&quoted.replace('\t', "\\t")).ok()
}

/// Whether a path has a backslash that no program would write: `\t` in one is no tab.
fn has_lone_backslash(mut path: &str) -> bool {
    while let Some((_, escape)) = path.split_once('\\') {
        match escape.as_bytes() {
            [b'\\' | b'/' | b'"', ..] => {}
            [b'u', code @ ..] if code.get(..4).is_some_and(|code| code.iter().all(u8::is_ascii_hexdigit)) => {}
            _ => return true,
        }
        path = &escape[1..];
    }
    false
}

/// What is wrong with a value that is no number and has no quotes.
fn bare_word(word: &str) -> String {
    let advice =
        numeral::advice(word).unwrap_or_else(|| match word.trim_start_matches(['-', '+']).to_lowercase().as_str() {
            "true" | "false" | "null" | "none" => "write true, false or null, in lower case",
            "nan" | "inf" | "infinity" => "write a finite number",
            _ => "if it is text, put it in double quotes",
        });
    format!("`{word}` is not a number; {advice}")
}

fn unexpected(token: Token, wanted: &str) -> Slip {
    let cause = match token.kind {
        Kind::End => "the file ends before the rig does; it is empty, cut off or lacks a closing bracket".into(),
        Kind::OpenComment => "this comment is never closed; end it with */".into(),
        Kind::OpenQuote => {
            "this text is not closed on its line; end it with a straight double quote, \", or the file is cut off"
                .into()
        }
        _ if token.text.starts_with("```") => "this is a Markdown fence; remove it, and the one at the end".into(),
        _ if token.text.starts_with(['\'', '`']) => "these are single quotes; use straight double quotes, \"".into(),
        _ if token.text.starts_with(QUOTES) => "these are smart quotes; use straight double quotes, \"".into(),
        _ if token.text.starts_with('#') => "a comment starts with //, not #".into(),
        _ if token.text.contains(char::is_control) => "this is not text; a rig is a JSON file".into(),
        _ => format!("not valid JSON: expected {wanted}, but found `{}`", token.text),
    };
    Slip::new(token.start, cause)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    #[test]
    fn every_key_that_takes_one_of_a_few_words_is_listed() {
        let schema = schemars::schema_for!(crate::rig::Document).to_value();
        let is_word = |kind: &Value| kind["enum"].is_array() || kind["oneOf"][0]["const"].is_string();
        let kinds = schema["$defs"].as_object().unwrap().values().chain([&schema]);
        let forms = kinds.flat_map(|kind| kind["oneOf"].as_array().into_iter().flatten().chain([kind]));
        let keys = forms.filter_map(|form| form["properties"].as_object()).flatten().filter(|(_, value)| {
            let named = value["$ref"].as_str().or(value["anyOf"][0]["$ref"].as_str());
            named.is_some_and(|name| is_word(schema.pointer(&name[1..]).unwrap()))
        });
        let keys: std::collections::BTreeSet<&str> = keys.map(|(key, _)| &**key).collect();
        assert_eq!(keys, super::WORD_KEYS.into());
    }
}
