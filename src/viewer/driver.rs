//! Sets a world's controls from the keyboard.

use kiss3d::prelude::*;

use crate::{Result, World};

/// Those for the controls `command1` and on, and those for any others, in order.
const COMMANDS: [Key; 12] =
    [Key::F1, Key::F2, Key::F3, Key::F4, Key::F5, Key::F6, Key::F7, Key::F8, Key::F9, Key::F10, Key::F11, Key::F12];
const DIGITS: [Key; 10] =
    [Key::Key1, Key::Key2, Key::Key3, Key::Key4, Key::Key5, Key::Key6, Key::Key7, Key::Key8, Key::Key9, Key::Key0];

/// The keys that set a control, in every body that has it, to 1 and to −1.
struct Binding {
    name: String,
    keys: (Key, Option<Key>),
    label: String,
    /// Whether a press switches it on or off, and it then stays.
    toggles: bool,
}

/// Of the world as it is, since a script may add a vehicle.
fn bindings(world: &World) -> Vec<Binding> {
    let mut names: Vec<&str> = world.controls().filter_map(|(path, _)| path.rsplit('.').next()).collect();
    names.sort_unstable();
    names.dedup();
    let mut digits = DIGITS.chunks(2).zip((1..).step_by(2));
    let bind = |name: &str| {
        let command = name.strip_prefix("command").and_then(|number| number.parse::<usize>().ok());
        let (keys, label) = match (name, command) {
            ("throttle", _) => ((Key::Up, Some(Key::Down)), "Up/Down".to_owned()),
            ("steer", _) => ((Key::Right, Some(Key::Left)), "Left/Right".to_owned()),
            ("brake", _) => ((Key::B, None), "B".to_owned()),
            ("parking_brake", _) => ((Key::H, None), "H".to_owned()),
            ("lock", _) => ((Key::X, None), "X".to_owned()),
            ("couple", _) => ((Key::L, Some(Key::K)), "L/K".to_owned()),
            ("tie", _) => ((Key::O, Some(Key::I)), "O/I".to_owned()),
            (_, Some(number @ 1..=12)) => ((COMMANDS[number - 1], None), format!("F{number}")),
            _ => digits
                .next()
                .map(|(keys, digit)| ((keys[1], Some(keys[0])), format!("{digit}/{}", (digit + 1) % 10)))?,
        };
        let label = if COMMANDS.contains(&keys.0) { label } else { format!("{label} {name}") };
        Some(Binding { name: name.to_owned(), keys, label, toggles: matches!(name, "parking_brake" | "lock") })
    };
    names.into_iter().filter_map(bind).collect()
}

#[derive(Default)]
pub struct Driver {
    /// The bound keys that are down.
    down: Vec<Key>,
}

impl Driver {
    /// What to show of the keys; empty if the world has no controls.
    pub fn legend(world: &World) -> String {
        bindings(world).iter().map(|binding| &*binding.label).collect::<Vec<_>>().join("    ")
    }

    /// Speed, gear and revolutions: of the body that is `followed` if it has them, or else of the first that has.
    pub fn dashboard(world: &World, followed: Option<&str>) -> Option<String> {
        let driven = world.bodies().filter_map(|body| Some((body.name(), body.gauges()?)));
        let (name, gauges) = driven.min_by_key(|&(name, _)| Some(name) != followed)?;
        Some(format!("{name}: {gauges}"))
    }

    /// A control follows the rig's `controls` until one of its keys is first pressed.
    pub fn heed(&mut self, key: Key, action: Action, world: &mut World) -> Result<()> {
        let has = |binding: &Binding| binding.keys.0 == key || binding.keys.1 == Some(key);
        let Some(Binding { name, keys: (more, less), toggles, .. }) = bindings(world).into_iter().find(has) else {
            return Ok(());
        };
        let is_fresh = action == Action::Press && !self.down.contains(&key);
        self.down.retain(|&other| other != key);
        self.down.extend((action == Action::Press).then_some(key));
        if toggles {
            let is_on = world.controls().any(|(path, value)| path.rsplit('.').next() == Some(&name) && value > 0.0);
            return if is_fresh { world.set_control(&name, f64::from(!is_on)) } else { Ok(()) };
        }
        let held = |key: Option<Key>| f64::from(key.is_some_and(|key| self.down.contains(&key)));
        world.set_control(&name, held(Some(more)) - held(less))
    }
}
