//! Coulomb friction between the layers of a stack, each of which has all the weight that is above it.
//!
//! Gauss–Seidel would pass friction through a light layer as slowly as it does weight. So each prop that pushes is followed down to
//! the ground, by the nearest point of each layer, and makes a *column*. Every two tiers of that are braked against each other in turn,
//! by an impulse that those between pass on without moving, as far as each has grip to spare. So whichever has the least is the one
//! that slides. Moments are impulses times the substep, in kg·m.

use std::ops::Range;

use super::pressure::Pressures;
use super::prop::{Corner, Footing, Prop};
use crate::engine::Vector;
use crate::engine::contact::points::Points;
use crate::engine::contact::row::{across, within_grip};

/// Over all the columns, which share their points. One that is alone takes two.
const ITERATIONS: usize = 4;

#[derive(Default)]
pub struct Columns {
    all: Vec<Column>,
    tiers: Vec<Tier>,
    pressures: Pressures,
}

struct Column {
    /// From the top down.
    tiers: Range<usize>,
    /// The member that is on top, if that is heavy.
    weight: Option<u32>,
    /// Of what is at the bottom: its step in m, and its normal.
    ground: Vector,
    normal: Vector,
}

/// The feature on top, or a light point under it; and its friction on the next below.
#[derive(Clone, Copy, Default)]
struct Tier {
    /// `None` for the first, which is its prop's upper feature.
    point: Option<usize>,
    /// What it stands on: a place among the props.
    prop: usize,
    /// The most that friction can give it from below, and what that has given.
    grip: f64,
    traction: Vector,
    /// What that is to take back of its earlier sliding, in m.
    slip: Vector,
    /// In 1/kg.
    inverse_mass: f64,
    /// In the present iteration: its step in m, and what it has been given.
    step: Vector,
    given: Vector,
}

/// A light point in a column.
pub struct Pinch {
    pub point: usize,
    /// What friction has given it, from above and below together.
    pub moment: Vector,
    /// The member that weighs on it.
    pub weight: u32,
}

impl Columns {
    pub fn clear(&mut self) {
        self.all.clear();
        self.tiers.clear();
    }

    /// Once the props have been solved along their normals.
    pub fn solve(&mut self, props: &mut [Prop], footings: &[Option<Footing>], points: &mut Points) {
        self.pressures.measure(props, &points.steps);
        for (top, prop) in props.iter().enumerate() {
            let pressure = self.pressures.on(prop, &points.steps);
            if pressure > 0.0 {
                self.add(top, pressure, props, footings, points);
            }
        }
        for _ in 0..ITERATIONS {
            for column in &self.all {
                let tiers = &mut self.tiers[column.tiers.clone()];
                tiers.iter_mut().for_each(|tier| tier.read(props, points));
                column.brake(tiers);
                tiers.iter().for_each(|tier| tier.write(props, points));
            }
        }
        for column in &self.all {
            credit(&self.tiers[column.tiers.clone()], props, points);
        }
    }

    /// Once they have been solved.
    pub fn pinches(&self) -> impl Iterator<Item = Pinch> {
        self.all.iter().flat_map(|column| {
            let tiers = &self.tiers[column.tiers.clone()];
            tiers.iter().zip(&tiers[1..]).filter_map(|(above, own)| {
                Some(Pinch { point: own.point?, moment: own.traction - above.traction, weight: column.weight? })
            })
        })
    }

    /// The one under the prop at `top`.
    fn add(&mut self, top: usize, pressure: f64, props: &[Prop], footings: &[Option<Footing>], points: &Points) {
        let (first, mut point, mut place) = (self.tiers.len(), None, top);
        loop {
            let prop = &props[place];
            self.tiers.push(Tier {
                point,
                prop: place,
                grip: prop.friction * pressure,
                slip: prop.row.slip * prop.upper,
                inverse_mass: point.map_or(1.0 / prop.row.mass, |point| points.all[point].inverse_mass),
                ..Tier::default()
            });
            point = nearest(prop.lower_corners());
            let Some(footing) = point.and_then(|point| footings[point]) else { break };
            place = footing.prop;
        }
        let (top, bottom) = (&props[top], &props[place]);
        self.all.push(Column {
            tiers: first..self.tiers.len(),
            weight: nearest(top.upper_corners()).filter(|_| top.is_topmost).map(|point| points.all[point].member),
            ground: step_of(bottom.lower_corners(), points) - bottom.row.offset * bottom.upper,
            normal: bottom.row.normal,
        });
    }
}

impl Column {
    /// The ground comes last for each tier, so that what it can hold does not move at all.
    fn brake(&self, tiers: &mut [Tier]) {
        let bottom = tiers.len() - 1;
        for upper in 0..=bottom {
            let mut slip = Vector::zeros();
            for lower in upper + 1..=bottom {
                slip += tiers[lower - 1].slip;
                let slide = tiers[upper].step - tiers[lower].step + slip;
                let mass = 1.0 / (tiers[upper].inverse_mass + tiers[lower].inverse_mass);
                let moment = pass_through(&mut tiers[upper..lower], across(self.normal, slide) * -mass);
                tiers[upper].give(moment);
                tiers[lower].give(-moment);
            }
            // Columns disagree on the slips between their layers, and would spend a weight's grip on pulling it different ways.
            let slip = if upper == bottom { tiers[bottom].slip } else { Vector::zeros() };
            let slide = tiers[upper].step - self.ground + slip;
            let mass = 1.0 / tiers[upper].inverse_mass;
            let moment = pass_through(&mut tiers[upper..], across(self.normal, slide) * -mass);
            tiers[upper].give(moment);
        }
    }
}

impl Tier {
    fn read(&mut self, props: &[Prop], points: &Points) {
        self.step = match self.point {
            Some(point) => points.steps[point],
            None => step_of(props[self.prop].upper_corners(), points),
        };
        self.given = Vector::zeros();
    }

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

    fn give(&mut self, moment: Vector) {
        self.step += moment * self.inverse_mass;
        self.given += moment;
    }

    fn write(&self, props: &[Prop], points: &mut Points) {
        match self.point {
            Some(point) => points.push(point, self.given),
            None => props[self.prop].upper_corners().for_each(|own| points.push(own.point, self.given * own.weight)),
        }
    }
}

/// The point that has the most part in a feature.
fn nearest(corners: impl Iterator<Item = Corner>) -> Option<usize> {
    corners.max_by(|a, b| a.weight.total_cmp(&b.weight)).map(|corner| corner.point)
}

/// Of a feature, in m.
fn step_of(corners: impl Iterator<Item = Corner>, points: &Points) -> Vector {
    corners.map(|corner| points.steps[corner.point] * corner.weight).sum()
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

/// Tells the props of a column what their friction did, and any pin at the bottom what it bore.
fn credit(tiers: &[Tier], props: &mut [Prop], points: &mut Points) {
    for tier in tiers {
        props[tier.prop].traction += tier.traction;
        props[tier.prop].grip += tier.grip;
    }
    let bottom = tiers[tiers.len() - 1];
    nearest(props[bottom.prop].lower_corners()).into_iter().for_each(|pin| points.push(pin, -bottom.traction));
}
