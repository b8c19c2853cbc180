//! Reads a rig's JSON, and puts the parser's complaints into a user's words.

use serde::Deserialize;
use serde_json::error::Category;

use super::{Document, Text, VERSION};
use crate::error::{Checked, Fault, suggestion};

impl Document {
    pub fn parse(text: &Text) -> Checked<Self> {
        let json = text.0.as_bytes();
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        // Serde would take a list as the values of the keys in order.
        if json.trim_ascii_start().starts_with(b"[") {
            return Err(Fault::new("", "a rig is an object, such as {\"bodies\": [...]}, but this is a list"));
        }
        let mut parser = serde_json::Deserializer::from_slice(json);
        let document: Self = match serde_path_to_error::deserialize(&mut parser) {
            Ok(document) => document,
            Err(error) => {
                // A newer rig is likely to have keys that are unknown here. The version is the news.
                check_version(stated_version(json))?;
                return Err(explain(error.inner(), &error.path().to_string()));
            }
        };
        parser.end().map_err(|error| explain(&error, ""))?;
        check_version(document.version)?;
        document.validate()?;
        Ok(document)
    }
}

fn stated_version(json: &[u8]) -> u32 {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    serde_json::from_slice(json).map_or(VERSION, |rig: Versioned| rig.version)
}

fn check_version(version: u32) -> Checked {
    match version {
        0 => Err(Fault::new("version", "must be 1 or more")),
        1..=VERSION => Ok(()),
        _ => Err(Fault::new(
            "version",
            format!("this rig is version {version}, and this Sinew reads up to version {VERSION}; update Sinew"),
        )),
    }
}

fn explain(error: &serde_json::Error, path: &str) -> Fault {
    let line = format!("line {}, column {}", error.line(), error.column());
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    match error.classify() {
        Category::Eof => {
            Fault::new(line, "the file ends before the rig does; it is empty, cut off or lacks a closing bracket")
        }
        Category::Data if is_list_for_object(path) => Fault::new(
            format!("{line} ({path})"),
            "this is a list, and must be an object with keys, such as {\"nodes\": [0, 1]} for a link or {\"position\": [0, 1, 0]} for a node",
        ),
        Category::Data if path.len() > 1 => Fault::new(format!("{line} ({path})"), reword(message)),
        Category::Data => Fault::new(line, reword(message)),
        Category::Syntax | Category::Io if message == "trailing characters" && path.len() > 1 => {
            Fault::new(format!("{line} ({path})"), "the list has too many items")
        }
        Category::Syntax | Category::Io => Fault::new(line, format!("not valid JSON: {message}")),
    }
}

/// Serde takes a list as the values of an object's keys in order, and then complains of those.
fn is_list_for_object(path: &str) -> bool {
    let last = path.rsplit('.').next().unwrap_or_default();
    let of_objects = [
        "bodies[",
        "colliders[",
        "nodes[",
        "links[",
        "limits[",
        "bones[",
        "bends[",
        "wheels[",
        "slides[",
        "emitters[",
        "keyframes[",
    ];
    last.matches('[').count() == 2 && of_objects.iter().any(|key| last.starts_with(key))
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
        ("duplicate field", "repeated key"),
        ("invalid type: ", "found "),
        ("invalid value: ", "found "),
        ("invalid length ", "found a list of "),
        ("an array of length", "a list of"),
        ("found sequence", "found a list"),
        ("found map", "found an object"),
        ("found floating point", "found the number"),
        ("expected a sequence", "expected a list"),
        ("expected f64", "expected a number"),
        ("expected u32", "expected a whole number from 0"),
        ("expected a boolean", "expected true or false"),
    ]
    .into_iter()
    .fold(message.to_owned(), |message, (serde_words, plain)| message.replacen(serde_words, plain, 1))
}
