//! All that the window shows and changes, apart from the window itself.

use super::driver::Driver;
use super::hand::{Hand, Tool};
use super::look::Look;
use super::playback::Playback;
use super::selection::Selection;
use super::workbench::Workbench;
use crate::{Error, Result, Rig, World};

/// What the panel asks of the window.
pub enum Request {
    /// A built-in model, or with `None` the file that the window was opened on.
    Open(Option<&'static str>),
    Follow(Option<String>),
}

pub struct Session {
    pub title: String,
    pub playback: Playback,
    pub driver: Driver,
    pub look: Look,
    pub tool: Tool,
    pub hand: Option<Hand>,
    pub selection: Option<Selection>,
    pub workbench: Workbench,
    /// The error that stopped the simulation, until it is taken back to an earlier frame.
    pub stopped: Option<Error>,
    /// Why the last save was not loaded, and why the last action was refused.
    pub bad_save: Option<String>,
    pub refusal: Option<String>,
}

impl Session {
    /// `rig` is what the world was made from, if that is known.
    pub fn new(world: World, title: &str, rig: Option<Rig>) -> Self {
        Self {
            title: title.into(),
            driver: Driver::default(),
            playback: Playback::new(world),
            look: Look::default(),
            tool: Tool::default(),
            hand: None,
            selection: None,
            workbench: Workbench::of(rig),
            stopped: None,
            bad_save: None,
            refusal: None,
        }
    }

    /// Starts another world, at the same pace and with the same look.
    pub fn replace(&mut self, world: World, title: &str, rig: Option<Rig>) {
        let mut next = Self { look: self.look, tool: self.tool, ..Self::new(world, title, rig) };
        (next.playback.paused, next.playback.speed) = (self.playback.paused, self.playback.speed);
        *self = next;
    }

    /// Steps, unless the simulation has stopped.
    pub fn run(&mut self, action: impl FnOnce(&mut Playback) -> Result<()>) {
        if self.stopped.is_none() {
            self.stopped = action(&mut self.playback).err();
        }
    }

    /// Changes the world between steps.
    pub fn edit(&mut self, change: impl FnOnce(&mut World) -> Result<()>) {
        self.refusal = self.playback.edit(change).err().map(|error| error.to_string());
    }

    /// Goes to the nearest frame that is remembered, in the direction of travel.
    pub fn go_to(&mut self, frame: u64) {
        self.playback.go_to(frame);
        (self.hand, self.stopped) = (None, None);
    }

    /// For the window's title. A running frame count would rename it sixty times a second.
    pub fn status(&self) -> Vec<String> {
        let world = &self.playback.world;
        let held = self
            .hand
            .as_ref()
            .and_then(|hand| world.node(hand.node).ok())
            .map(|node| format!("holding {}", node.path()));
        let trouble = self.bad_save.as_ref().map(|_| "not reloaded".to_owned());
        let paused = self.playback.paused.then(|| format!("paused at frame {}", world.frame()));
        [trouble, held, paused].into_iter().flatten().collect()
    }
}
