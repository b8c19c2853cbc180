//! The directives that govern the rows after them.

use super::rows::{number, numeric_prefix};
use crate::import::notes::{Line, Notes};

/// In N/m, N·s/m, N and N.
#[derive(Clone, Copy)]
pub struct Steel {
    pub spring: f64,
    pub damp: f64,
    pub deform: f64,
    pub strength: f64,
}

pub const BUILT_IN: Steel = Steel { spring: 9e6, damp: 12e3, deform: 4e5, strength: 1e6 };

/// The least that `deform` can be once deformation is advanced, until a `plastic` is given, in N.
const ADVANCED_FLOOR: f64 = 1e5;

#[derive(Clone, Copy)]
pub struct Defaults {
    stated: Steel,
    scale: [f64; 4],
    /// Whether advanced deformation is on, and whether it was by the last `set_beam_defaults`.
    advanced: [bool; 2],
    plastic_given: bool,
    /// In kg.
    pub load: Option<f64>,
    pub minimass: Option<f64>,
    pub friction: f64,
    /// The options `l`, `c` and `h`.
    node_options: [bool; 3],
    pub detacher_group: i64,
    /// Whether hooks leave its nodes alone, unless they are in a lock group.
    pub shuns_hooks: bool,
}

impl Default for Defaults {
    fn default() -> Self {
        Self {
            stated: BUILT_IN,
            scale: [1.0; 4],
            advanced: [false; 2],
            plastic_given: false,
            load: None,
            minimass: None,
            friction: 1.0,
            node_options: [false; 3],
            detacher_group: 0,
            shuns_hooks: false,
        }
    }
}

const NODE_OPTIONS: [char; 3] = ['l', 'c', 'h'];

impl Defaults {
    pub fn heed(&mut self, directive: &str, fields: &[&str], line: Line, notes: &mut Notes) {
        let mut value = |index: usize| fields.get(index).map(|field| number(field, line, notes));
        let given = |value: Option<f64>| value.filter(|&value| value >= 0.0);
        match (directive, fields.len()) {
            ("enable_advanced_deformation", _) => self.advanced[0] = true,
            ("lockgroup_default_nolock", _) => self.shuns_hooks = true,
            ("set_beam_defaults", 1..) => {
                let Steel { spring, damp, deform, strength } = &mut self.stated;
                let built_in = [BUILT_IN.spring, BUILT_IN.damp, BUILT_IN.deform, BUILT_IN.strength];
                for (index, own) in [spring, damp, deform, strength].into_iter().enumerate() {
                    *own = value(index).map_or(*own, |stated| if stated < 0.0 { built_in[index] } else { stated });
                }
                self.advanced[1] = self.advanced[0];
                self.plastic_given |= given(value(6)).is_some();
            }
            ("set_beam_defaults_scale", 4..) => self.scale = [0, 1, 2, 3].map(|index| value(index).unwrap_or(1.0)),
            ("set_node_defaults", 1..) => {
                (self.load, self.friction) = (given(value(0)), given(value(1)).unwrap_or(1.0));
                if fields.get(4).is_some_and(|options| options.contains('b')) {
                    notes.unused(line, "b", "options of `nodes`");
                }
                self.node_options = fields
                    .get(4)
                    .map_or(self.node_options, |options| NODE_OPTIONS.map(|letter| options.contains(letter)));
            }
            ("set_default_minimass", 1..) => self.minimass = given(value(0)),
            ("detacher_group", 1..) => self.detacher_group = numeric_prefix(fields[0]).unwrap_or(0.0) as i64,
            (
                "set_beam_defaults"
                | "set_beam_defaults_scale"
                | "set_node_defaults"
                | "set_default_minimass"
                | "detacher_group",
                _,
            ) => {
                notes.about(line, directive, "a directive that has too few numbers is skipped");
            }
            _ => {}
        }
    }

    /// Whether a node has this option, by these defaults or among its `own`.
    pub fn node_has(&self, letter: char, own: &str) -> bool {
        own.contains(letter) || NODE_OPTIONS.into_iter().zip(self.node_options).any(|option| option == (letter, true))
    }

    /// What an ordinary beam is made of.
    pub fn scaled(&self) -> Steel {
        let (Steel { spring, damp, strength, .. }, [a, b, _, d]) = (self.stated, self.scale);
        Steel { spring: spring * a, damp: damp * b, strength: strength * d, ..self.unscaled() }
    }

    /// The same, with only `deform` scaled.
    pub fn unscaled(&self) -> Steel {
        let floor = match (self.advanced[1], self.plastic_given) {
            (false, _) => BUILT_IN.deform,
            (true, false) => ADVANCED_FLOOR,
            (true, true) => 0.0,
        };
        Steel { deform: self.stated.deform.max(floor) * self.scale[2], ..self.stated }
    }
}
