//! Changes one value of a rig, which is named by a path such as `bodies.flag.mass`.

use serde_json::{Value, json};

use super::Document;
use crate::error::{Checked, Fault, suggestion};

impl Document {
    /// `value` is JSON, or else is taken as text. `null` removes the key.
    pub fn with(&self, path: &str, value: &str) -> Checked<Self> {
        let mut rig = json!(self);
        let value = serde_json::from_str(value).unwrap_or_else(|_| Value::from(value));
        set(&mut rig, path, value).map_err(|cause| Fault::new("", cause))?;
        // A line of this text would mean nothing to anyone.
        Self::parse(rig.to_string().as_bytes()).map_err(|fault| {
            Fault::new(
                "",
                match fault.place.starts_with("line ") {
                    true => fault.cause,
                    false => format!("{}: {}", fault.place, fault.cause),
                },
            )
        })
    }
}

/// What follows `step` and a dot at the start of a path; empty if that is all of it.
fn after<'a>(path: &'a str, step: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(step)?;
    rest.strip_prefix('.').or(rest.is_empty().then_some(""))
}

fn set(within: &mut Value, path: &str, value: Value) -> Result<(), String> {
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    match within {
        _ if path.is_empty() => *within = value,
        // A vector that is zero is left out.
        Value::Null => {
            *within = if ["0", "1", "2"].contains(&path) { json!([0, 0, 0]) } else { json!({}) };
            return set(within, path, value);
        }
        Value::Object(keys) if rest.is_empty() && value.is_null() => _ = keys.shift_remove(step),
        // A control's name may have a dot in it.
        Value::Object(keys) if step == "controls" && !rest.is_empty() => {
            keys.entry(step).or_insert(json!({}))[rest] = value
        }
        Value::Object(keys) => return set(keys.entry(step).or_insert(Value::Null), rest, value),
        Value::Array(items) => {
            let names = || items.iter().enumerate().filter_map(|(index, item)| Some((index, item["name"].as_str()?)));
            let named =
                names().filter_map(|(index, name)| Some((index, after(path, name)?))).min_by_key(|found| found.1.len());
            let counted =
                step.strip_prefix("body").unwrap_or(step).parse().ok().filter(|&index: &usize| index < items.len());
            let (index, rest) = named.or(counted.map(|index| (index, rest))).ok_or_else(|| {
                format!(
                    "the list has no item `{step}` among its {}{}",
                    items.len(),
                    suggestion(step, names().map(|own| own.1))
                )
            })?;
            return set(&mut items[index], rest, value);
        }
        _ => return Err(format!("`{step}` is asked of {within}, which is no object or list")),
    }
    Ok(())
}
