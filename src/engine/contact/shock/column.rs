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
    /// Of each member.
    slips: Vec<MeanSlip>,
}

/// Of a weight over the ground, through all its columns.
#[derive(Clone, Copy, Default)]
struct MeanSlip {
    /// Of each one's slip times its pressure, and of those pressures.
    sum: Vector,
    pressure: f64,
}

struct Column {
    /// From the top down.
    tiers: Range<usize>,
    /// The member that is on top, if that is heavy.
    weight: Option<u32>,
    /// What that presses with.
    pressure: f64,
    /// Of the ground.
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
    /// The step that the ground would give it, in m.
    ground: Vector,
    /// In the present iteration: its step beyond that, and what it has been given.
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
        self.slips.clear();
    }

    /// For as many as there can be. Which props push varies far more than how many there are, so these would grow at any time.
    pub fn make_room(&mut self, props: usize, layers: usize) {
        self.all.reserve(props);
        self.tiers.reserve(props * layers);
    }

    /// Once the props have been solved along their normals. `turn_under` gives how far one's collider is about to turn, in radians.
    pub fn solve(
        &mut self,
        props: &mut [Prop],
        footings: &[Option<Footing>],
        points: &mut Points,
        turn_under: impl Fn(&Prop, &Points) -> Vector,
    ) {
        self.pressures.measure(props, &points.steps);
        for (top, prop) in props.iter().enumerate() {
            let pressure = self.pressures.on(prop, &points.steps);
            if pressure > 0.0 {
                let first = self.tiers.len();
                let bottom = &props[self.descend(top, pressure, props, footings, points)];
                stand_on(bottom, turn_under(bottom, points), &mut self.tiers[first..], props, points);
                let weight =
                    nearest(prop.upper_corners()).filter(|_| prop.is_topmost).map(|point| points.all[point].member);
                self.all.push(Column { tiers: first..self.tiers.len(), weight, pressure, normal: bottom.row.normal });
            }
        }
        self.average_slips();
        for _ in 0..ITERATIONS {
            for column in &self.all {
                let slip = column.weight.map_or(Vector::zeros(), |member| self.slips[member as usize].mean());
                let tiers = &mut self.tiers[column.tiers.clone()];
                tiers.iter_mut().for_each(|tier| tier.read(props, points));
                column.brake(tiers, slip);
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

    /// A weight's columns disagree on how far it has slipped. Each taking back its own, they would spend its grip on pulling it apart.
    fn average_slips(&mut self) {
        for column in &self.all {
            let Some(member) = column.weight.map(|member| member as usize) else { continue };
            self.slips.resize(self.slips.len().max(member + 1), MeanSlip::default());
            let slip: Vector = self.tiers[column.tiers.clone()].iter().map(|tier| tier.slip).sum();
            self.slips[member].sum += slip * column.pressure;
            self.slips[member].pressure += column.pressure;
        }
    }

    /// Adds the tiers from the prop at `top` down, and returns the place of the last one's.
    fn descend(
        &mut self,
        top: usize,
        pressure: f64,
        props: &[Prop],
        footings: &[Option<Footing>],
        points: &Points,
    ) -> usize {
        let (mut point, mut place) = (None, top);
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
            let Some(footing) = point.and_then(|point| footings[point]) else { return place };
            place = footing.prop;
        }
    }
}

impl MeanSlip {
    /// In m.
    fn mean(self) -> Vector {
        self.sum / self.pressure
    }
}

impl Column {
    /// The ground comes last for each tier, so that what it can hold does not move at all. `top_slip` is the first's over that, in m.
    fn brake(&self, tiers: &mut [Tier], top_slip: Vector) {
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
            let slip = match upper {
                _ if upper == bottom => tiers[bottom].slip,
                0 => top_slip,
                _ => Vector::zeros(),
            };
            let slide = tiers[upper].step + slip;
            let mass = 1.0 / tiers[upper].inverse_mass;
            let moment = pass_through(&mut tiers[upper..], across(self.normal, slide) * -mass);
            tiers[upper].give(moment);
        }
    }
}

impl Tier {
    /// Of something that each of its points has.
    #[inline(always)]
    fn mean(&self, props: &[Prop], of: impl Fn(usize) -> Vector) -> Vector {
        self.point.map_or_else(|| mean(props[self.prop].upper_corners(), &of), &of)
    }

    fn read(&mut self, props: &[Prop], points: &Points) {
        self.step = self.mean(props, |point| points.steps[point]) - self.ground;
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

/// Of something that each of a feature's points has.
#[inline(always)]
fn mean(corners: impl Iterator<Item = Corner>, of: impl Fn(usize) -> Vector) -> Vector {
    corners.map(|corner| of(corner.point) * corner.weight).sum()
}

/// Finds the step that what is under the `bottom` prop, which is about to `turn` by so many radians, would give each tier. They
/// are not in a line, so it differs.
fn stand_on(bottom: &Prop, turn: Vector, tiers: &mut [Tier], props: &[Prop], points: &Points) {
    let step = mean(bottom.lower_corners(), |point| points.steps[point]) - bottom.row.offset * bottom.upper;
    tiers.iter_mut().for_each(|tier| tier.ground = step);
    if turn != Vector::zeros() {
        let position = |point: usize| points.all[point].position;
        let foot = mean(bottom.upper_corners(), position);
        tiers.iter_mut().for_each(|tier| tier.ground += turn.cross(&(tier.mean(props, position) - foot)));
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

/// Tells the props of a column what their friction did, and any pin at the bottom what it bore.
fn credit(tiers: &[Tier], props: &mut [Prop], points: &mut Points) {
    for tier in tiers {
        props[tier.prop].traction += tier.traction;
        props[tier.prop].grip += tier.grip;
    }
    let bottom = tiers[tiers.len() - 1];
    nearest(props[bottom.prop].lower_corners()).into_iter().for_each(|pin| points.push(pin, -bottom.traction));
}
