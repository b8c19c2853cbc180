//! Turns the names of collision groups into bits.

use crate::error::{Checked, Fault, suggestion, try_each};

const DEFAULT: &str = "default";

/// The groups that something is in, and those that it collides with.
pub type Bits = [u64; 2];

/// The same, as they are written.
pub type Written<'a> = [&'a Option<Vec<String>>; 2];

/// The name of each bit.
#[derive(Clone, Debug)]
pub struct Groups(Vec<String>);

impl Default for Groups {
    fn default() -> Self {
        Self(vec![DEFAULT.to_owned()])
    }
}

impl Groups {
    /// A new name gets a bit of its own, which may be that of one that nothing `present` names.
    pub fn bits<'a>(&mut self, own: Written<'a>, present: impl Iterator<Item = Written<'a>> + Clone) -> Checked<Bits> {
        let mut bit = |name: &String| {
            if !self.0.contains(name) && self.0.len() < u64::BITS as usize {
                self.0.push(name.clone());
            }
            let all = || present.clone().chain([own]).flatten().flatten().flatten();
            let unused = || (1..self.0.len()).find(|&bit| all().all(|name| *name != self.0[bit]));
            let crowded =
                || Fault::new("", format!("a world may have {} groups, and `{name}` is one too many", u64::BITS));
            let bit = self.0.iter().position(|known| known == name).or_else(unused).ok_or_else(crowded)?;
            self.0[bit].clone_from(name);
            Ok(1_u64 << bit)
        };
        let mut bits = |key: &str, names: &Option<Vec<String>>, otherwise: u64| match names {
            Some(names) => Ok(try_each(key, names, &mut bit)?.into_iter().fold(0, |bits, bit| bits | bit)),
            None => Ok(otherwise),
        };
        Ok([bits("groups", own[0], 1)?, bits("mask", own[1], u64::MAX)?])
    }
}

/// Returns a check that a mask names only groups that one of these is in, since any other is likely a misspelling.
pub fn mask_check<'a>(all: impl Iterator<Item = Written<'a>>) -> impl Fn(Written) -> Checked {
    let mut known: Vec<&str> = all.flat_map(|[groups, _]| groups.iter().flatten().map(String::as_str)).collect();
    known.push(DEFAULT);
    known.sort_unstable();
    known.dedup();
    move |[_, mask]| {
        let check = |name: &String| match known.binary_search(&name.as_str()) {
            Ok(_) => Ok(()),
            Err(_) => {
                Err(Fault::new("", format!("nothing is in a group named `{name}`{}", suggestion(name, known.clone()))))
            }
        };
        try_each("mask", mask.as_deref().unwrap_or_default(), check).map(drop)
    }
}
