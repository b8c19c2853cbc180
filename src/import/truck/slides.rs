//! Slide nodes and their rails.

use std::collections::HashMap;

use super::Truck;
use super::defaults::BUILT_IN;
use super::rows::{Row, number, numeric_prefix};
use crate::error::Checked;
use crate::import::vehicle::reachable;
use crate::rig::Slide;

/// The rows of `railgroups`, by the bits of their numbers.
pub struct Rails<'a>(HashMap<u64, &'a Row<'a>>);

impl<'a> Rails<'a> {
    /// Of two that have the same number, the first is kept.
    pub fn new(rows: impl DoubleEndedIterator<Item = &'a Row<'a>>) -> Self {
        Self(rows.rev().filter_map(|row| Some((numeric_prefix(row.text(0))?.to_bits(), row))).collect())
    }
}

impl Truck {
    pub(super) fn add_slide(&mut self, row: &Row, rails: &Rails) -> Checked {
        let Some([node]) = self.nodes(row, 0) else { return Ok(()) };
        let mut slide = Slide { node, rail: Vec::new(), stiffness: Some(BUILT_IN.spring), play: 0.0, strength: None };
        let mut group = None;
        for (index, field) in row.fields.iter().enumerate().skip(1) {
            let option = field.split_at_checked(1).filter(|&(letter, rest)| {
                let constrains = letter.eq_ignore_ascii_case("c") && ["a", "f", "s", "n"].contains(&rest);
                self.find(field).is_none() && (constrains || numeric_prefix(rest).is_some())
            });
            let mut value = |text| number(text, row.line, &mut self.vehicle.notes).abs();
            match option {
                Some(("S" | "s", rest)) => slide.stiffness = Some(value(rest)),
                Some(("B" | "b", rest)) => slide.strength = reachable(value(rest)).map(f64::from),
                Some(("T" | "t", rest)) => slide.play = value(rest),
                Some(("G" | "g", rest)) => group = Some(value(rest)),
                // These are for joining other rails.
                Some(("R" | "r" | "D" | "d" | "C" | "c", _)) => {}
                _ => match self.node(row, index) {
                    Some(node) => slide.rail.push(node),
                    None => return Ok(()),
                },
            }
        }
        if let Some(rail) = group.and_then(|group| rails.0.get(&group.to_bits())) {
            self.vehicle.count_rail(rail.fields.len() - 1, row.line)?;
            let Some(nodes) = (1..rail.fields.len()).map(|index| self.node(rail, index)).collect() else {
                return Ok(());
            };
            slide.rail = nodes;
        }
        self.vehicle.add_slide(slide, row.line);
        Ok(())
    }
}
