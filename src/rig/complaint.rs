//! Puts serde's complaints about a rig into a user's words.

use serde_json::Value;

use super::Document;
use super::locate::locate;
use super::numeral::{self, DECIMAL_COMMA};
use super::token::{Kind, Token, Tokens};
use crate::error::{Fault, suggestion};

/// `typed` is the text that was parsed, as the user has it.
pub fn explain(error: &serde_path_to_error::Error<serde_json::Error>, typed: &str) -> Fault {
    let mut path = if error.path().iter().len() == 0 { String::new() } else { error.path().to_string() };
    let message = error.inner().to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    if is_list_for_object(&path) {
        return Fault::new(
            path,
            "this is a list, and must be an object with keys, such as {\"nodes\": [0, 1]} for a link or {\"position\": [0, 1, 0]} for a node",
        );
    }
    // Within an object whose keys depend on its `type`, serde's path stops at the object.
    if let Some((key, _)) = message.strip_prefix("unknown field `").and_then(|rest| rest.split_once('`'))
        && path.ends_with(']')
    {
        path = format!("{path}.{key}");
    }
    let cause = if message == "trailing characters" { "the list has too many items".into() } else { reword(message) };
    let advice = advice(&cause, typed, &path).map_or(String::new(), |advice| format!("; {advice}"));
    Fault::new(path, cause + &advice)
}

/// For a value that has a number in quotes, or that has more items than it should.
fn advice(cause: &str, typed: &str, path: &str) -> Option<&'static str> {
    if let Some(found) = cause.strip_prefix("found the text \"") {
        return numeral::advice(found.split('"').next()?).filter(|_| cause.contains("number"));
    }
    let first = locate(typed, path)?.value;
    let mut tokens = Tokens::new(typed, first.end());
    let inside = std::iter::repeat_with(|| tokens.take()).take_while(|token| !token.is(b']') && !token.is(b'}'));
    let mut own = std::iter::once(first).chain(inside.take_while(|_| matches!(first.kind, Kind::Mark(_))));
    if cause.contains("too many") {
        let is_tight = |comma: Token| {
            matches!(typed.as_bytes().get(comma.start - 1..=comma.end()), Some([b'0'..=b'9', b',', b'0'..=b'9']))
        };
        return own.any(|token| token.is(b',') && is_tight(token)).then_some(DECIMAL_COMMA);
    }
    // Where a value may take several forms, serde does not say what it found.
    let mut quoted = own.filter(|token| token.kind == Kind::Quoted && cause.starts_with("expected"));
    quoted.find_map(|token| numeral::advice(token.text.trim_matches('"')))
}

/// Serde takes a list as the values of an object's keys in order, and then complains of those.
fn is_list_for_object(path: &str) -> bool {
    let last = path.rsplit('.').next().unwrap_or_default();
    let Some((key, _)) = last.split_once('[').filter(|_| last.matches('[').count() == 2) else { return false };
    let schema = schemars::schema_for!(Document).to_value();
    let is_object = |kind: &Value| kind["properties"].is_object() || kind["oneOf"][0]["properties"].is_object();
    let kinds = schema["$defs"].as_object().into_iter().flat_map(|kinds| kinds.values()).chain([&schema]);
    let items = kinds.filter_map(|kind| kind["properties"][key]["items"]["$ref"].as_str());
    items.filter_map(|item| schema.pointer(item.trim_start_matches('#'))).any(is_object)
}

fn reword(message: &str) -> String {
    for (opening, noun) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((word, expected)) = message.strip_prefix(opening).and_then(|rest| rest.rsplit_once("`, expected "))
        {
            return format!("unknown {noun} `{word}`{}", suggestion(word, expected.split('`').skip(1).step_by(2)));
        }
    }
    [
        ("missing field", "missing key"),
        ("invalid type: ", "found "),
        ("invalid value: ", "found "),
        ("invalid length ", "found a list of "),
        ("an array of length", "a list of"),
        ("found string", "found the text"),
        ("found sequence", "found a list"),
        ("found map", "found an object"),
        ("found floating point", "found the number"),
        ("expected a sequence", "expected a list"),
        ("expected f64", "expected a number"),
        ("expected f32", "expected a number"),
        ("expected u64", "expected a whole number from 0"),
        ("expected u32", "expected a whole number from 0"),
        ("expected a boolean", "expected true or false"),
    ]
    .into_iter()
    .fold(message.to_owned(), |message, (serde_words, plain)| message.replacen(serde_words, plain, 1))
}
