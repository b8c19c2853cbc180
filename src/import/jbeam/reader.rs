//! Works out what JBeam's values stand for, and notes those that it cannot.

use std::rc::Rc;

use super::expression::{Variables, evaluate, text_value};
use super::parts::Part;
use super::syntax::{Item, Scalar, Value};
use super::table::{Given, Row};
use crate::error::{Checked, Fault};
use crate::import::vehicle::Vehicle;

/// Of those that reach a part from its slots. Each slot that adds one has its own copy of the rest.
const MOST_SLOT_VARIABLES: usize = 128;

#[derive(Default)]
pub struct Reader {
    /// Those of the whole vehicle.
    variables: Variables,
    pub vehicle: Vehicle,
}

impl Reader {
    /// Declares a row of `variables`. `tuning` is a configuration's `vars`.
    pub fn declare(&mut self, row: &Row, tuning: Option<&Item>) {
        let Some(name) = row.get("name").and_then(|name| name.item.text()) else { return };
        let tuned = tuning.and_then(|tuning| match tuning.get(name)?.value {
            Value::Scalar(Scalar::Number(number)) => Some(number),
            _ => {
                self.vehicle.notes.about(
                    row.line,
                    name,
                    "a variable keeps its default, since the configuration's value is no number",
                );
                None
            }
        });
        let value = match tuned {
            Some(number) => {
                let [first, second] = ["min", "max"].map(|key| self.number(row, key));
                let within =
                    first.zip(second).map(|(first, second)| number.clamp(first.min(second), first.max(second)));
                if within.is_some_and(|within| within != number) {
                    self.vehicle.notes.about(
                        row.line,
                        name,
                        "a configuration's value is brought into its variable's range",
                    );
                }
                Some(Scalar::Number(within.unwrap_or(number)))
            }
            None => row.get("default").and_then(|given| self.scalar("default", given)),
        };
        self.variables.extend(value.map(|value| (name.to_owned(), value)));
    }

    /// Gives each part the variables of the slots that it is in, once those of the whole vehicle are declared.
    pub fn scope_variables<'a>(&mut self, parts: &'a [Part<'a>]) -> Checked {
        for part in parts {
            let parent = part.parent.map(|parent| &parts[parent]);
            let mut own = parent.and_then(|parent| parent.variables.get().cloned()).unwrap_or_default();
            if let Some((parent, (file, item))) = parent.zip(part.declared) {
                let declared = Given { file, part: parent, item };
                if own.len() + item.entries().len() > MOST_SLOT_VARIABLES {
                    let cause = format!("slots hand down more than {MOST_SLOT_VARIABLES} variables to one part");
                    return Err(Fault::new(declared.line().to_string(), cause));
                }
                let values =
                    declared.entries().filter_map(|(name, given)| Some((name.into(), self.scalar(name, given)?)));
                Rc::make_mut(&mut own).extend(values);
            }
            part.variables.get_or_init(|| own);
        }
        Ok(())
    }

    /// `key` is what a warning calls it.
    pub fn scalar(&mut self, key: &str, given: Given) -> Option<Scalar> {
        let outcome = match &given.item.value {
            Value::Scalar(Scalar::Text(text)) if text.starts_with('$') => {
                let nearer = given.part.variables.get().map_or(&self.variables, |own| own);
                evaluate(text.strip_prefix("$=").unwrap_or(text), [nearer, &self.variables])
            }
            Value::Scalar(Scalar::Text(text)) => text_value(text),
            Value::Scalar(scalar) => Ok(scalar.clone()),
            _ => Err("it is a list or a dictionary".to_owned()),
        };
        let note =
            |cause| self.vehicle.notes.about(given.line(), key, format!("a key keeps its default, since {cause}"));
        outcome.map_err(note).ok().filter(|scalar| *scalar != Scalar::Nil && *scalar != Scalar::Text(String::new()))
    }

    pub fn numeric(&mut self, key: &str, given: Given) -> Option<f64> {
        let number = match self.scalar(key, given)? {
            // Files clear a number with this too.
            Scalar::Truth(false) => return None,
            Scalar::Number(number) => Some(number),
            Scalar::Text(text) if text == "FLT_MAX" => Some(f64::INFINITY),
            Scalar::Text(text) => text.trim().parse().ok(),
            _ => None,
        };
        let number = number.filter(|number| !number.is_nan());
        if number.is_none() {
            self.vehicle.notes.about(given.line(), key, "a key keeps its default, since it is no number");
        }
        number
    }

    /// With any adjustments, and times any `scale` for it.
    pub fn number(&mut self, row: &Row, key: &str) -> Option<f64> {
        let mut number = self.numeric(key, row.get(key)?)?;
        for &(adjusting, given) in row.adjustments.iter().filter(|(adjusting, _)| adjusting.get(2..) == Some(key)) {
            number = match (adjusting.get(..2), self.numeric(adjusting, given)) {
                (Some("$+"), Some(other)) => number + other,
                (Some("$*"), Some(other)) => number * other,
                (Some("$<"), Some(other)) => number.min(other),
                (Some("$>"), Some(other)) => number.max(other),
                _ => number,
            };
        }
        Some(number * self.scale(row, key)).filter(|number| !number.is_nan())
    }

    /// The same, with a default that is scaled too.
    pub fn number_or(&mut self, row: &Row, key: &str, default: f64) -> f64 {
        self.number(row, key).unwrap_or_else(|| default * self.scale(row, key))
    }

    fn scale(&mut self, row: &Row, key: &str) -> f64 {
        if !row.may_have("scale") {
            return 1.0;
        }
        let scale_key = format!("scale{key}");
        row.get(&scale_key).and_then(|given| self.numeric(&scale_key, given)).unwrap_or(1.0)
    }

    /// Of a key that has one or a list.
    pub fn numbers(&mut self, row: &Row, key: &str) -> Vec<f64> {
        row.get(key).into_iter().flat_map(Given::one_or_many).filter_map(|given| self.numeric(key, given)).collect()
    }

    pub fn truth_of(&mut self, key: &str, given: Given) -> Option<bool> {
        self.scalar(key, given).map(|value| {
            !matches!(value, Scalar::Truth(false) | Scalar::Number(0.0)) && value != Scalar::Text("false".into())
        })
    }

    pub fn truth(&mut self, row: &Row, key: &str) -> Option<bool> {
        self.truth_of(key, row.get(key)?)
    }

    /// Whether it is given, and is true.
    pub fn has(&mut self, row: &Row, key: &str) -> bool {
        self.truth(row, key) == Some(true)
    }

    /// A number serves as a name too.
    pub fn name(&mut self, key: &str, given: Given) -> Option<String> {
        match self.scalar(key, given)? {
            Scalar::Text(text) => Some(text),
            Scalar::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    pub fn text(&mut self, row: &Row, key: &str) -> Option<String> {
        self.name(key, row.get(key)?)
    }

    /// Of a key that has one or a list.
    pub fn names(&mut self, key: &str, given: Given) -> Vec<String> {
        given.one_or_many().filter_map(|given| self.name(key, given)).collect()
    }

    /// The same, of a row's groups. A modifier's are copied to each row, so they are kept to a few.
    pub fn groups(&mut self, row: &Row, key: &str) -> Vec<String> {
        const MOST_GROUPS: usize = 32;
        let Some(given) = row.get(key) else { return Vec::new() };
        if given.item.items().len() > MOST_GROUPS {
            let message = format!("a key keeps its default, since it has more than {MOST_GROUPS} names");
            self.vehicle.notes.about(row.line, key, message);
            return Vec::new();
        }
        self.names(key, given)
    }
}
