//! Sorts the rows that bear light points into layers, from the bottom up.

use std::ops::Range;

use super::base::Base;
use super::corner::nearest;
use super::prop::{Footing, Prop, Source};
use crate::engine::Vector;
use crate::engine::contact::points::Points;
use crate::engine::contact::row::Row;

/// A point is outweighed by one that is this many times as heavy.
const OUTWEIGHED: f64 = 8.0;

/// A footing bears a push that is within this angle of its normal: cos 45°.
const SQUARELY: f64 = 0.7;

/// A row that is within this many of its tolerances of pushing bears a load too. Otherwise a layer would be a footing only by fits.
const CLOSE: f64 = 10.0;

/// Of two bodies with layers between them, the lower one is the base. This is added to the way up, so that one of them is the lower
/// even when they are side by side or have no gravity. Either would do, so long as all the layers agree.
const TILT: Vector = Vector::new(0.3, 0.1, 0.17);

#[derive(Default)]
pub struct Stack {
    /// From the bottom up.
    pub props: Vec<Prop>,
    /// Places among those. The first is of supports.
    pub layers: Vec<Range<usize>>,
    /// Of each point.
    pub footings: Vec<Option<Footing>>,
    /// The rows that are in no layer yet.
    loose: Vec<usize>,
}

/// A row in which the points of one feature outweigh the other's.
struct Mismatch {
    /// The sign of the heavy one's weights.
    heavy_side: f64,
    /// Its usual mass, in kg.
    heavy_mass: f64,
    /// The other's.
    light_mass: f64,
}

impl Stack {
    /// Returns whether anything was outweighed. If not, it has no props.
    pub fn sort(&mut self, rows: &[Row], points: &Points, gravity: Vector) -> bool {
        self.props.clear();
        self.layers.clear();
        let Some(light) = most_light_mass(rows.iter().filter_map(|row| pressing_mismatch(row, points))) else {
            return false;
        };
        let is_close = |row: &Row| row.lift > 0.0 || row.residual(&points.steps) > -CLOSE * row.tolerance;
        self.footings.clear();
        self.footings.resize(points.all.len(), None);
        self.loose.clear();
        self.loose.extend((0..rows.len()).filter(|&row| is_close(&rows[row])));
        for (index, support) in points.supports.iter().enumerate() {
            let is_light = points.all[support.row.points[0] as usize].usual_mass <= light;
            if is_light && support.row.most_lift.is_infinite() && is_close(&support.row) {
                self.props.push(Prop::new(support.row.anew(), Source::Support(index), 1.0, false));
            }
        }
        self.build_up(rows, points, light);
        self.stack_on_bodies(rows, points, TILT - gravity.try_normalize(0.0).unwrap_or_default());
        true
    }

    /// What one of the points under a prop stands on, unless that point is at the bottom.
    pub fn footing_under(&self, prop: &Prop, point: usize) -> Option<Footing> {
        self.footings[point].filter(|_| !prop.is_on_base)
    }

    /// Adds the layers that lie on a heavy body, if any is under another.
    fn stack_on_bodies(&mut self, rows: &[Row], points: &Points, up: Vector) {
        let is_heavy_above = |row: &Row, mismatch: &Mismatch| row.normal.dot(&up) * mismatch.heavy_side > 0.0;
        let weights = self.loose.iter().map(|&row| &rows[row]);
        let weights = weights.filter_map(|row| pressing_mismatch(row, points).filter(|own| is_heavy_above(row, own)));
        let Some(light) = light_under_all(weights) else { return };

        let (prop_count, layer_count) = (self.props.len(), self.layers.len());
        self.loose.retain(|&index| {
            let row = &rows[index];
            let Some(below) = mismatch(row, points).filter(|own| !is_heavy_above(row, own)) else { return true };
            let Some(prop) = prop_of(row, index, -below.heavy_side, points, light).filter(|prop| !prop.is_topmost)
            else {
                return true;
            };
            self.props.push(Prop { is_on_base: true, ..prop.over(Some(Base::new(prop.bearers(), points))) });
            false
        });
        self.build_up(rows, points, light);
        if !self.props[prop_count..].iter().any(|prop| prop.is_topmost) {
            self.props.truncate(prop_count);
            self.layers.truncate(layer_count);
            self.footings.iter_mut().for_each(|own| *own = own.filter(|footing| footing.prop < prop_count));
        }
    }

    /// Makes a layer of the latest props, and adds all that lie on that. Points are light up to this usual mass, in kg.
    fn build_up(&mut self, rows: &[Row], points: &Points, light: f64) {
        let is_fixed = |point: usize| points.all[point].inverse_mass == 0.0;
        loop {
            let layer = self.layers.last().map_or(0, |below| below.end)..self.props.len();
            for (prop, place) in self.props[layer.clone()].iter().zip(layer.clone()) {
                let footing = Footing { normal: prop.row.normal * prop.upper, prop: place, slack: f64::INFINITY };
                for point in prop.row.side(prop.upper) {
                    if points.all[point].usual_mass <= light && !is_fixed(point) {
                        self.footings[point].get_or_insert(footing);
                    }
                }
            }
            self.loose.retain(|&index| {
                let row = &rows[index];
                let is_footed = |point: usize, upper: f64| {
                    let bears = |footing: Footing| footing.normal.dot(&row.normal) * upper > SQUARELY;
                    is_fixed(point) || self.footings[point].is_some_and(bears)
                };
                let is_upper = |&upper: &f64| row.side(-upper).all(|point| is_footed(point, upper));
                let Some(upper) = [1.0, -1.0].into_iter().find(is_upper) else { return true };
                if let Some(prop) = prop_of(row, index, upper, points, light) {
                    let footing = nearest(prop.lower_corners()).and_then(|point| self.footings[point]);
                    self.props.push(prop.over(footing.and_then(|footing| self.props[footing.prop].base)));
                }
                false
            });
            let is_top = self.props.len() == layer.end;
            self.layers.push(layer);
            if is_top {
                return;
            }
        }
    }
}

/// Of the row at a place, in which the upper feature's weights have this sign. `None` if that cannot move.
fn prop_of(row: &Row, place: usize, upper: f64, points: &Points, light: f64) -> Option<Prop> {
    let mut inverse_masses = points.inverse_masses(row.points);
    (0..4).for_each(|index| inverse_masses[index] *= f64::from(row.weights[index] * upper > 0.0));
    let is_topmost = row.side(upper).all(|point| points.all[point].usual_mass > light);
    Some(Prop::new(row.anew().with_inverse_masses(inverse_masses)?, Source::Row(place), upper, is_topmost))
}

#[inline(always)]
fn mismatch(row: &Row, points: &Points) -> Option<Mismatch> {
    // The first point is always of the first feature, and the last of the second.
    let [first, last] = [row.points[0], row.points[3]].map(|point| points.all[point as usize].usual_mass);
    let (heavy_side, heavy_mass, light_mass) = if first > last { (1.0, first, last) } else { (-1.0, last, first) };
    (light_mass > 0.0 && heavy_mass > OUTWEIGHED * light_mass).then_some(Mismatch {
        heavy_side,
        heavy_mass,
        light_mass,
    })
}

/// The same, only if the row pushes.
#[inline(always)]
fn pressing_mismatch(row: &Row, points: &Points) -> Option<Mismatch> {
    if row.lift > 0.0 { mismatch(row, points) } else { None }
}

/// The usual mass, in kg, up to which points are outweighed by the heaviest of these.
fn most_light_mass(mismatches: impl Iterator<Item = Mismatch>) -> Option<f64> {
    mismatches.map(|own| own.heavy_mass / OUTWEIGHED).reduce(f64::max)
}

/// The same by the lightest of them that nothing outweighs, so that each of those tops a stack. Otherwise a heavy table would hide
/// a weight on it, since it counts as one itself on a side where its cloth hangs.
fn light_under_all(mismatches: impl Iterator<Item = Mismatch> + Clone) -> Option<f64> {
    let outweighed = mismatches.clone().map(|own| own.light_mass).reduce(f64::max)?;
    let weights = mismatches.map(|own| own.heavy_mass).filter(|&mass| mass > outweighed);
    weights.reduce(f64::min).map(|lightest| (lightest / OUTWEIGHED).max(outweighed))
}
