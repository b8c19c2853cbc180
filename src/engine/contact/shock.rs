//! Shock propagation (Guendelman et al. 2003), for light layers under something heavy.
//!
//! Gauss–Seidel passes a load through a light point only at the ratio of the masses, so a crate would sink through two sheets on a
//! table long before the table stopped it. After the usual iterations, the rows are therefore sorted into layers from the table up,
//! and each is solved again with the light points below it held still. What those bear is then passed back down.

use super::iteration::iterate;
use super::points::{FIXED, Points};
use super::row::{Row, SLIGHT_WEIGHT};
use crate::engine::Vector;

/// A point is outweighed by one that is this many times as heavy.
const OUTWEIGHED: f64 = 8.0;

/// A footing bears a push that is within this angle of its normal: cos 45°.
const SQUARELY: f64 = 0.7;

/// A row that is within this many of its tolerances of pushing bears a load too. Otherwise a layer would be a footing only by fits.
const CLOSE: f64 = 10.0;

/// Of each layer's rows.
const ITERATIONS: usize = 4;

/// What a light point lies on.
#[derive(Clone, Copy)]
struct Footing {
    /// The direction in which that pushes it.
    normal: Vector,
    /// A place among the props.
    prop: u32,
}

#[derive(Clone, Copy)]
pub enum Source {
    Row(usize),
    Support(usize),
}

/// A row that is solved again with its lower feature held still.
#[derive(Clone, Copy)]
pub struct Prop {
    pub row: Row,
    pub source: Source,
    /// The sign of the upper feature's weights.
    upper: f64,
    is_topmost: bool,
    /// What has been passed down to the upper feature: an impulse times the substep, in kg·m.
    load: Vector,
}

impl Prop {
    fn new(row: Row, source: Source, upper: f64, is_topmost: bool) -> Self {
        Self { row, source, upper, is_topmost, load: Vector::zeros() }
    }

    /// The row that it is of, if its upper feature is heavy.
    pub fn under_weight(&self) -> Option<usize> {
        match self.source {
            Source::Row(row) if self.is_topmost => Some(row),
            _ => None,
        }
    }

    /// All that it has given its row's first feature, for itself and for what is above: an impulse times the substep, in kg·m.
    pub fn moment(&self) -> Vector {
        self.row.moment() - self.load * self.upper
    }
}

#[derive(Default)]
pub struct Shock {
    /// From the bottom up.
    pub props: Vec<Prop>,
    /// Where each layer of them ends.
    layers: Vec<usize>,
    /// Of each point.
    footings: Vec<Option<Footing>>,
    /// The rows that are in no layer yet.
    loose: Vec<usize>,
}

impl Shock {
    /// Returns whether anything was outweighed.
    pub fn propagate(&mut self, rows: &mut [Row], points: &mut Points, kick: f64) -> bool {
        self.props.clear();
        let Some(light) = most_light_mass(rows, points) else { return false };
        self.stack(rows, points, light);
        // Dragged along by something heavy, a light point would offer it no friction. So that is left to the props.
        let mut any_dragged = false;
        for row in self.props.iter().filter_map(Prop::under_weight) {
            any_dragged |= rows[row].braking != Vector::zeros();
            rows[row].friction = 0.0;
        }
        if any_dragged {
            iterate(rows, points, kick);
        }
        for prop in &mut self.props {
            prop.row.borne = prop.under_weight().map_or(0.0, |row| rows[row].lift * rows[row].mass / prop.row.mass);
        }
        self.solve(points);
        self.pass_down(points);
        true
    }

    /// Sorts the rows into layers. Points are light up to this usual mass, in kg.
    fn stack(&mut self, rows: &[Row], points: &Points, light: f64) {
        let is_light = |point: usize| points.all[point].usual_mass <= light;
        let is_close = |row: &Row| row.lift > 0.0 || row.residual(&points.steps) > -CLOSE * row.tolerance;
        self.footings.clear();
        self.footings.resize(points.all.len(), None);
        self.layers.clear();
        for (index, support) in points.supports.iter().enumerate() {
            if is_close(&support.row) && support.row.most_lift.is_infinite() && is_light(support.row.points[0] as usize)
            {
                self.props.push(Prop::new(support.row.anew(), Source::Support(index), 1.0, false));
            }
        }
        self.loose.clear();
        self.loose.extend((0..rows.len()).filter(|&row| is_close(&rows[row])));
        loop {
            let first = self.layers.last().copied().unwrap_or(0);
            for (prop, place) in self.props[first..].iter().zip(first as u32..) {
                for point in prop.row.side(prop.upper).filter(|&point| is_light(point)) {
                    self.footings[point].get_or_insert(Footing { normal: prop.row.normal * prop.upper, prop: place });
                }
            }
            let count = self.props.len();
            self.layers.push(count);
            self.loose.retain(|&index| {
                let row = &rows[index];
                let is_footed = |point: usize, upper: f64| {
                    let bears = |footing: Footing| footing.normal.dot(&row.normal) * upper > SQUARELY;
                    points.all[point].inverse_mass == 0.0 || self.footings[point].is_some_and(bears)
                };
                let upper =
                    [1.0, -1.0].into_iter().find(|&upper| row.side(-upper).all(|point| is_footed(point, upper)));
                let Some(upper) = upper else { return true };
                let mut inverse_masses = points.inverse_masses(row.points);
                (0..4).for_each(|index| inverse_masses[index] *= f64::from(row.weights[index] * upper > 0.0));
                let fresh = row.anew().with_inverse_masses(inverse_masses);
                self.props.extend(
                    fresh.map(|fresh| Prop::new(fresh, Source::Row(index), upper, !row.side(upper).any(is_light))),
                );
                false
            });
            if self.props.len() == count {
                return;
            }
        }
    }

    fn solve(&mut self, points: &mut Points) {
        // The first layer is of supports, which the usual iterations ended with.
        let mut first = self.layers[0];
        for &end in &self.layers[1..] {
            for _ in 0..ITERATIONS {
                self.props[first..end].iter_mut().for_each(|prop| _ = prop.row.solve(&mut points.steps));
            }
            first = end;
        }
    }

    /// Passes what each prop has pushed on its lower feature down to that one's footings. Its own push is given to the upper
    /// feature's points.
    fn pass_down(&mut self, points: &mut Points) {
        for place in (0..self.props.len()).rev() {
            let prop @ Prop { row, upper, .. } = self.props[place];
            if matches!(prop.source, Source::Support(_)) {
                continue;
            }
            let share: f64 =
                row.weights.iter().map(|weight| -weight * upper).filter(|&weight| weight > SLIGHT_WEIGHT).sum();
            for (point, weight) in row.points.into_iter().map(|point| point as usize).zip(row.weights) {
                if weight * upper > 0.0 {
                    points.all[point].moment += row.moment() * weight;
                } else if weight.abs() > SLIGHT_WEIGHT && point != FIXED as usize {
                    let moment = prop.moment() * (weight / share);
                    match self.footings[point] {
                        Some(footing) => self.props[footing.prop as usize].load += moment,
                        None => points.all[point].moment += moment,
                    }
                }
            }
        }
    }
}

/// The mass, in kg, up to which a body's points are outweighed by the heaviest that push on any such.
fn most_light_mass(rows: &[Row], points: &Points) -> Option<f64> {
    let mut most = 0.0_f64;
    for row in rows.iter().filter(|row| row.lift > 0.0) {
        // The first point is always of the first feature, and the last of the second.
        let [first, last] = [row.points[0], row.points[3]].map(|point| points.all[point as usize].usual_mass);
        let (heavy, light) = if first > last { (first, last) } else { (last, first) };
        if light > 0.0 && heavy > OUTWEIGHED * light {
            most = most.max(heavy / OUTWEIGHED);
        }
    }
    (most > 0.0).then_some(most)
}
