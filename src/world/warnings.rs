//! What a world has had to warn of.

use std::collections::BTreeSet;

/// A world that has this many warnings gets no more while it runs, so that a long run's memory stays flat.
const MOST_WARNINGS: usize = 200;

pub const NO_BODIES: &str = "the rig has no bodies";

#[derive(Clone, Default)]
pub struct Warnings {
    all: Vec<String>,
    /// The serial number of the first body of each component that has had its warning of a shortfall.
    fallen_short: BTreeSet<u32>,
    /// That of each body that has been named as left to the CPU.
    hindered: BTreeSet<u32>,
}

impl Warnings {
    /// Those of loading, which are all kept.
    pub fn new(all: Vec<String>) -> Self {
        Self { all, ..Self::default() }
    }

    pub fn all(&self) -> &[String] {
        &self.all
    }

    pub fn add(&mut self, warning: String) {
        if self.all.len() < MOST_WARNINGS {
            self.all.push(warning);
        }
    }

    /// Takes back one that has stopped being true.
    pub fn withdraw(&mut self, warning: &str) {
        self.all.retain(|own| own != warning);
    }

    /// Notes a shortfall in the component that starts with this body. Returns whether it is its first.
    pub fn note_shortfall(&mut self, serial: u32) -> bool {
        self.fallen_short.insert(serial)
    }

    /// Notes that a body was left to the CPU. Returns whether that is the first time.
    pub fn note_hindrance(&mut self, serial: u32) -> bool {
        self.hindered.insert(serial)
    }

    /// Forgets the bodies that have gone.
    pub fn retain_bodies(&mut self, stays: impl Fn(&u32) -> bool) {
        self.fallen_short.retain(&stays);
        self.hindered.retain(stays);
    }
}
