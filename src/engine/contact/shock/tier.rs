//! The tiers of one [column](super::column), and the friction between them.
//!
//! Every two are braked against each other in turn, by an impulse that those between pass on without moving, as far as each has grip to
//! spare. So whichever has the least is the one that slides. Moments are impulses times the substep, in kg·m.

use crate::engine::Vector;
use crate::engine::friction::{tangential, within_grip};

/// The feature on top, or a light point under it; and its friction on the next below.
#[derive(Clone, Copy, Default)]
pub struct Tier {
    /// `None` for the first, which is its prop's upper feature.
    pub point: Option<usize>,
    /// What it stands on: a place among the props.
    pub prop: usize,
    /// The most that friction can give it from below, and what that has given.
    pub grip: f64,
    pub traction: Vector,
    /// What that is to take back of its earlier sliding, in m.
    pub slip: Vector,
    /// The step that the ground would have given it when the column was made, in m.
    pub carried: Vector,
    pub slider: Slider,
}

/// A tier or the ground, in one iteration.
#[derive(Clone, Copy, Default)]
pub struct Slider {
    /// In 1/kg.
    pub inverse_mass: f64,
    /// Beyond what it is [carried](Tier::carried) by, in m.
    pub step: Vector,
    pub given: Vector,
}

impl Slider {
    fn give(&mut self, moment: Vector) {
        self.step += moment * self.inverse_mass;
        self.given += moment;
    }

    /// The moment that would stop it sliding over another, and take back a `slip` in m.
    #[inline(always)]
    fn stopping(&self, lower: &Self, slip: Vector, normal: Vector) -> Vector {
        let mass = 1.0 / (self.inverse_mass + lower.inverse_mass);
        tangential(self.step - lower.step + slip, normal) * -mass
    }
}

impl Tier {
    /// On top of its traction.
    fn can_bear(&self, moment: Vector) -> bool {
        (self.traction + moment).norm_squared() <= self.grip * self.grip
    }

    /// As much of a moment as it can, from 0 to 1.
    fn bearable_share(&self, moment: Vector) -> f64 {
        let square = moment.norm_squared();
        if square == 0.0 || self.can_bear(moment) {
            return 1.0;
        }
        // The greater root of |traction + share × moment|² = grip².
        let along = self.traction.dot(&moment);
        let room = (self.grip * self.grip - self.traction.norm_squared()).max(0.0);
        (((along * along + square * room).sqrt() - along) / square).min(1.0)
    }
}

/// One iteration over tiers from the top down. The ground comes last for each, so that what it can hold does not move over it at
/// all. `top_slip` is the first's over that, in m.
pub fn brake(tiers: &mut [Tier], ground: &mut Slider, normal: Vector, top_slip: Vector) {
    let bottom = tiers.len() - 1;
    for upper in 0..=bottom {
        let mut slip = Vector::zeros();
        for lower in upper + 1..=bottom {
            slip += tiers[lower - 1].slip;
            let wanted = tiers[upper].slider.stopping(&tiers[lower].slider, slip, normal);
            let moment = pass_through(&mut tiers[upper..lower], wanted);
            tiers[upper].slider.give(moment);
            tiers[lower].slider.give(-moment);
        }
        let slip = match upper {
            _ if upper == bottom => tiers[bottom].slip,
            0 => top_slip,
            _ => Vector::zeros(),
        };
        let wanted = tiers[upper].slider.stopping(ground, slip, normal);
        let moment = pass_through(&mut tiers[upper..], wanted);
        tiers[upper].slider.give(moment);
        ground.give(-moment);
    }
}

/// Adds to the traction of all these tiers as much of a moment as they have grip for, and returns that.
#[inline(always)]
fn pass_through(tiers: &mut [Tier], wanted: Vector) -> Vector {
    let mut moment = wanted;
    if !tiers.iter().all(|tier| tier.can_bear(wanted)) {
        for tier in &*tiers {
            moment = within_grip(tier.traction + moment, tier.grip) - tier.traction;
        }
        // What one has turned, to stay within its own grip, may be past that of an earlier one.
        for tier in &tiers[..tiers.len() - 1] {
            moment *= tier.bearable_share(moment);
        }
    }
    tiers.iter_mut().for_each(|tier| tier.traction += moment);
    moment
}
