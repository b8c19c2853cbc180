//! Changes one value of a rig, which is named by a path such as `bodies.flag.mass`.

use serde_json::{Value, json};

use super::Document;
use super::tidy::{DEEPEST, Strict};
use crate::error::{Checked, Fault, suggestion};

/// The vectors that a rig leaves out when they have these values.
const VECTORS: [(&[&str], [f64; 3]); 2] = [
    (&["position", "rotation", "velocity", "wind", "center", "offset"], [0.0; 3]),
    (&["normal", "direction"], [0.0, 1.0, 0.0]),
];

impl Document {
    /// `value` is JSON as a rig may have it, or else is taken as text. `null` removes the key or item.
    pub fn with(&self, path: &str, value: &str) -> Checked<Self> {
        if path.split('.').count() > DEEPEST {
            return Err(Fault::new("", format!("the path has more than {DEEPEST} steps")));
        }
        let changed = match Strict::of(value, path.rsplit('.').next().unwrap_or_default()) {
            Ok(strict) => (strict.check_commas(|json| self.with_json(path, json).is_ok()).map_err(|slip| slip.fault))
                .and_then(|()| self.with_json(path, &strict.json)),
            // What starts as JSON does, and is no use as text, was meant as JSON.
            Err(slip) => (self.with_value(path, value.into()))
                .map_err(|fault| if value.starts_with(['[', '{']) { slip.fault } else { fault }),
        };
        changed.map_err(|fault| match fault.place.is_empty() {
            true => fault,
            false => Fault::new("", format!("{}: {}", fault.place, fault.cause)),
        })
    }

    fn with_json(&self, path: &str, json: &str) -> Checked<Self> {
        self.with_value(path, serde_json::from_str(json).map_err(|_| Fault::new("", "a number is out of range"))?)
    }

    fn with_value(&self, path: &str, value: Value) -> Checked<Self> {
        let mut rig = json!(self);
        set(&mut rig, path, value).map_err(|cause| Fault::new("", cause))?;
        // This gives a value that is text the letter case that its key needs.
        let strict = Strict::of(&rig.to_string(), "").map_err(|slip| slip.fault)?;
        Self::from_strict(&strict.json, &strict.json)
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
        Value::Null => {
            *within = json!({});
            return set(within, path, value);
        }
        // Messages write places as `bodies[0]`.
        Value::Object(_) if step.ends_with(']') && step.contains('[') => {
            return set(within, &path.replacen('[', ".", 1).replacen(']', "", 1), value);
        }
        Value::Object(keys) if rest.is_empty() && value.is_null() => {
            keys.shift_remove(step).ok_or_else(|| format!("there is no key `{step}` to remove"))?;
        }
        Value::Object(keys) if !keys.contains_key(step) && ["0", "1", "2"].contains(&rest) && step != "controls" => {
            let default = VECTORS.into_iter().find(|vector| vector.0.contains(&step));
            let (_, default) = default.ok_or_else(|| format!("the rig has no list `{step}` here; set all of it"))?;
            return set(keys.entry(step).or_insert(json!(default)), rest, value);
        }
        // A control's name may have a dot in it.
        Value::Object(keys) if step == "controls" && !rest.is_empty() => {
            let controls = keys.entry(step).or_insert(json!({}));
            if !value.is_null() {
                controls[rest] = value;
            } else if controls.as_object_mut().and_then(|controls| controls.shift_remove(rest)).is_none() {
                return Err(format!("there is no control `{rest}` to remove"));
            }
        }
        Value::Object(keys) => return set(keys.entry(step).or_insert(Value::Null), rest, value),
        Value::Array(items) => {
            let names = || items.iter().enumerate().filter_map(|(index, item)| Some((index, item["name"].as_str()?)));
            let named =
                names().filter_map(|(index, name)| Some((index, after(path, name)?))).min_by_key(|found| found.1.len());
            // A body that has no name is called `body` and its index.
            let counted =
                step.strip_prefix("body").unwrap_or(step).parse().ok().filter(|&index: &usize| index < items.len());
            let (index, rest) = named.or(counted.map(|index| (index, rest))).ok_or_else(|| {
                format!(
                    "the list has no item `{step}` among its {}{}",
                    items.len(),
                    suggestion(step, names().map(|own| own.1))
                )
            })?;
            if rest.is_empty() && value.is_null() {
                items.remove(index);
                return Ok(());
            }
            return set(&mut items[index], rest, value);
        }
        _ => return Err(format!("`{step}` is asked of {within}, which is no object or list")),
    }
    Ok(())
}
