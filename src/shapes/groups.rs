//! Turns the names of collision groups into bits.

use crate::error::{Checked, Fault, suggestion, try_each};
use crate::rig::Document;

const DEFAULT: &str = "default";

/// The groups that something is in, and those that it collides with.
pub type Bits = [u64; 2];

type Names = Option<Vec<String>>;

/// Of each body, and of each collider.
pub fn resolve(rig: &Document) -> Checked<[Vec<Bits>; 2]> {
    let bodies: Vec<[&Names; 2]> = rig.bodies.iter().map(|body| [&body.groups, &body.mask]).collect();
    let colliders: Vec<[&Names; 2]> = rig.colliders.iter().map(|collider| [&collider.groups, &collider.mask]).collect();
    let mut known = vec![DEFAULT];
    for name in bodies.iter().chain(&colliders).flat_map(|[groups, _]| groups.iter().flatten()) {
        if !known.contains(&name.as_str()) {
            known.push(name);
        }
        if known.len() > u64::BITS as usize {
            return Err(Fault::new("", format!("a rig may have {} groups, and `{name}` is one too many", u64::BITS)));
        }
    }
    let bits = |key: &str, names: &Names, otherwise: u64| {
        let Some(names) = names else { return Ok(otherwise) };
        let bit = |name: &String| {
            let unknown =
                || Fault::new("", format!("nothing is in a group named `{name}`{}", suggestion(name, known.clone())));
            known.iter().position(|known| known == name).map(|index| 1 << index).ok_or_else(unknown)
        };
        Ok(try_each(key, names, bit)?.into_iter().fold(0, |bits, bit: u64| bits | bit))
    };
    let both = |[groups, mask]: &[&Names; 2]| Ok([bits("groups", groups, 1)?, bits("mask", mask, u64::MAX)?]);
    Ok([try_each("bodies", &bodies, both)?, try_each("colliders", &colliders, both)?])
}
