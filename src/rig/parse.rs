//! Reads a rig from its text.

use serde::Deserialize;

use super::complaint::explain;
use super::tidy::{Slip, Strict};
use super::token::Tokens;
use super::{Document, Text, VERSION};
use crate::error::{Checked, Fault};

impl Document {
    /// A fault shows its line of the text.
    pub fn parse(text: &Text) -> Checked<Self> {
        let strict = Strict::of(&text.0, "").map_err(|slip| text.quote(slip))?;
        strict.check_commas(|json| Self::from_strict(json, json).is_ok()).map_err(|slip| text.quote(slip))?;
        Self::from_strict(&strict.json, &text.0).map_err(|fault| match fault.place.is_empty() {
            true => text.quote(Slip { at: Tokens::new(&text.0, 0).take().start, fault }),
            false => text.show(fault),
        })
    }

    /// `typed` is the text that the JSON was made from. A fault's place is a JSON path.
    pub(super) fn from_strict(json: &str, typed: &str) -> Checked<Self> {
        // Serde would take a list as the values of the keys in order.
        if json.starts_with('[') {
            return Err(Fault::new("", "a rig is an object, such as {\"bodies\": [...]}, but this is a list"));
        }
        let document: Self = match serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)) {
            Ok(document) => document,
            Err(error) => {
                // A newer rig is likely to have keys that are unknown here. The version is the news.
                check_version(stated_version(json))?;
                return Err(explain(&error, typed));
            }
        };
        check_version(document.version)?;
        document.validate()?;
        Ok(document)
    }
}

fn stated_version(json: &str) -> u32 {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    serde_json::from_str(json).map_or(VERSION, |rig: Versioned| rig.version)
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
