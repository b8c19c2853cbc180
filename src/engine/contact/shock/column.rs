//! Coulomb friction between the layers of a stack, each of which has all the weight that is above it.
//!
//! Gauss–Seidel would pass friction through a light layer as slowly as it does weight. So each prop that pushes is followed down to
//! the ground, by the nearest point of each layer, and makes a *column* of [tiers](super::tier). Moments are impulses times the substep, in kg·m.

use std::ops::Range;

use super::corner::{mean, nearest, push};
use super::pressure::Pressures;
use super::prop::Prop;
use super::stack::Stack;
use super::tier::{Slider, Tier, brake};
use crate::engine::Vector;
use crate::engine::contact::points::Points;

/// Over all the columns, which share their points. One that is alone takes two.
const ITERATIONS: usize = 4;

#[derive(Default)]
pub struct Columns {
    all: Vec<Column>,
    tiers: Vec<Tier>,
    pressures: Pressures,
    /// Of each member.
    slips: Vec<SlipSum>,
}

/// Over all of a weight's columns: of each one's slip times its pressure, and of those pressures.
#[derive(Clone, Copy, Default)]
struct SlipSum {
    weighted: Vector,
    pressure: f64,
}

struct Column {
    /// From the top down.
    tiers: Range<usize>,
    /// The place of the last one's prop.
    bottom: usize,
    /// The member that is on top, if that is heavy.
    weight: Option<u32>,
    /// What that presses with, and how far it has slipped over the ground, in m.
    pressure: f64,
    slip: Vector,
    /// If it stands on a base, that one's step when it was made, in m.
    base_step: Vector,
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

    /// Once the props have been solved along their normals. `turn_under` gives how far one's collider is about to turn, in radians.
    pub fn solve(&mut self, stack: &mut Stack, points: &mut Points, turn_under: impl Fn(&Prop, &Points) -> Vector) {
        // Which props push varies far more than how many there are, so these would otherwise grow at any time.
        self.all.reserve(stack.props.capacity());
        self.tiers.reserve(stack.props.capacity() * stack.layers.capacity());

        self.find(stack, points, turn_under);
        self.average_slips();
        for _ in 0..ITERATIONS {
            for column in &self.all {
                column.iterate(&mut self.tiers[column.tiers.clone()], &stack.props, points);
            }
        }
        for column in &self.all {
            column.credit(&self.tiers[column.tiers.clone()], &mut stack.props, points);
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

    fn find(&mut self, stack: &Stack, points: &Points, turn_under: impl Fn(&Prop, &Points) -> Vector) {
        self.pressures.measure(&stack.props, &points.steps);
        for (top, prop) in stack.props.iter().enumerate() {
            let pressure = self.pressures.on(prop, &points.steps);
            if pressure > 0.0 {
                let first = self.tiers.len();
                let bottom = self.descend(top, pressure, stack, points);
                let ground = &stack.props[bottom];
                stand_on(ground, turn_under(ground, points), &mut self.tiers[first..], &stack.props, points);
                let weight = nearest(prop.upper_corners()).filter(|_| prop.is_topmost);
                self.all.push(Column {
                    tiers: first..self.tiers.len(),
                    bottom,
                    weight: weight.map(|point| points.all[point].member),
                    pressure,
                    slip: Vector::zeros(),
                    base_step: base_step(ground, points),
                });
            }
        }
    }

    /// Adds the tiers from the prop at `top` down, and returns the place of the last one's.
    fn descend(&mut self, top: usize, pressure: f64, stack: &Stack, points: &Points) -> usize {
        let (mut point, mut place) = (None, top);
        loop {
            let prop = &stack.props[place];
            let inverse_mass = point.map_or(prop.inverse_mass, |point: usize| points.all[point].inverse_mass);
            self.tiers.push(Tier {
                point,
                prop: place,
                grip: prop.friction * pressure,
                slip: prop.row.slip * prop.upper,
                slider: Slider { inverse_mass, ..Slider::default() },
                ..Tier::default()
            });
            point = nearest(prop.lower_corners());
            let Some(footing) = point.and_then(|point| stack.footing_under(prop, point)) else { return place };
            place = footing.prop;
        }
    }

    /// A weight's columns disagree on how far it has slipped. Each taking back its own, they would spend its grip on pulling it apart.
    fn average_slips(&mut self) {
        for column in &self.all {
            let Some(member) = column.weight.map(|member| member as usize) else { continue };
            self.slips.resize(self.slips.len().max(member + 1), SlipSum::default());
            let slip: Vector = self.tiers[column.tiers.clone()].iter().map(|tier| tier.slip).sum();
            self.slips[member].weighted += slip * column.pressure;
            self.slips[member].pressure += column.pressure;
        }
        for column in &mut self.all {
            let Some(sum) = column.weight.map(|member| self.slips[member as usize]) else { continue };
            column.slip = sum.weighted / sum.pressure;
        }
    }
}

impl Column {
    fn iterate(&self, tiers: &mut [Tier], props: &[Prop], points: &mut Points) {
        let bottom = &props[self.bottom];
        let mut ground = Slider {
            inverse_mass: bottom.base.map_or(0.0, |base| base.inverse_mass),
            step: base_step(bottom, points) - self.base_step,
            given: Vector::zeros(),
        };
        for tier in tiers.iter_mut() {
            tier.slider.step = mean_of(tier, props, |point| points.steps[point]) - tier.carried;
            tier.slider.given = Vector::zeros();
        }
        brake(tiers, &mut ground, bottom.row.normal, self.slip);
        for tier in &*tiers {
            match tier.point {
                Some(point) => points.push(point, tier.slider.given),
                None => push(props[tier.prop].upper_corners(), tier.slider.given, points),
            }
        }
        bottom.base.iter().for_each(|base| push(base.corners(), ground.given, points));
    }

    /// Tells its props what their friction did, and any pin that it stands on what that bore.
    fn credit(&self, tiers: &[Tier], props: &mut [Prop], points: &mut Points) {
        for tier in tiers {
            props[tier.prop].traction += tier.traction;
            props[tier.prop].grip += tier.grip;
        }
        let bottom = &props[self.bottom];
        if let Some(pin) = nearest(bottom.lower_corners()).filter(|_| bottom.base.is_none()) {
            points.push(pin, -tiers[tiers.len() - 1].traction);
        }
    }
}

/// Of something that each of a tier's points has.
#[inline(always)]
fn mean_of(tier: &Tier, props: &[Prop], of: impl Fn(usize) -> Vector) -> Vector {
    tier.point.map_or_else(|| mean(props[tier.prop].upper_corners(), &of), &of)
}

/// Zero if the prop has none.
fn base_step(prop: &Prop, points: &Points) -> Vector {
    prop.base.map_or(Vector::zeros(), |base| mean(base.corners(), |point| points.steps[point]))
}

/// Finds the step that what is under the `bottom` prop, which is about to `turn` by so many radians, would give each tier. They
/// are not in a line, so it differs.
fn stand_on(bottom: &Prop, turn: Vector, tiers: &mut [Tier], props: &[Prop], points: &Points) {
    let step = bottom.lower_step(&points.steps);
    tiers.iter_mut().for_each(|tier| tier.carried = step);
    if turn != Vector::zeros() {
        let position = |point: usize| points.all[point].position;
        let foot = mean(bottom.upper_corners(), position);
        tiers.iter_mut().for_each(|tier| tier.carried += turn.cross(&(mean_of(tier, props, position) - foot)));
    }
}
