//! Shock propagation (Guendelman et al. 2003), for light layers under something heavy.
//!
//! Gauss–Seidel passes a load through a light point only at the ratio of the masses, so a crate would sink through two sheets on a
//! table long before the table stopped it. After the usual iterations, the rows are therefore sorted into layers from the table up,
//! and each is solved again with the light points below it held still. What those bear is then passed back down, and
//! gives each layer its [friction](column).

mod column;
mod pressure;
mod prop;

use std::ops::Range;

use column::Columns;
pub use column::Pinch;
pub use prop::Source;
use prop::{Corner, Footing, Prop};

use super::points::Points;
use super::row::Row;
use crate::engine::Vector;
use crate::engine::collision::Now;

/// A point is outweighed by one that is this many times as heavy.
const OUTWEIGHED: f64 = 8.0;

/// A footing bears a push that is within this angle of its normal: cos 45°.
const SQUARELY: f64 = 0.7;

/// A row that is within this many of its tolerances of pushing bears a load too. Otherwise a layer would be a footing only by fits.
const CLOSE: f64 = 10.0;

/// Of each layer's rows.
const ITERATIONS: usize = 4;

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
    pub columns: Columns,
}

impl Shock {
    /// `spin_of` gives that of the collider in the row at a place, in rad/s. Returns whether anything was outweighed.
    pub fn propagate(
        &mut self,
        rows: &[Row],
        points: &mut Points,
        spin_of: impl Fn(usize) -> Vector,
        now: Now,
    ) -> bool {
        self.props.clear();
        self.columns.clear();
        let Some(light) = most_light_mass(rows, points) else { return false };
        self.stack(rows, points, light);
        self.solve(points);
        self.pass_down(points);
        let turn_under = |prop: &Prop, points: &Points| {
            let spin = match prop.source {
                Source::Row(row) => spin_of(row),
                Source::Support(index) => now.context.colliders[points.supports[index].collider as usize].spin,
            };
            spin * now.duration
        };
        self.columns.make_room(self.props.capacity(), self.layers.capacity());
        self.columns.solve(&mut self.props, &self.footings, points, turn_under);
        true
    }

    /// Sorts the rows into layers. Points are light up to this usual mass, in kg.
    fn stack(&mut self, rows: &[Row], points: &Points, light: f64) {
        let is_light = |point: usize| points.all[point].usual_mass <= light;
        let is_fixed = |point: usize| points.all[point].inverse_mass == 0.0;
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
            for (prop, place) in self.props[first..].iter().zip(first..) {
                for point in prop.row.side(prop.upper).filter(|&point| is_light(point) && !is_fixed(point)) {
                    self.footings[point].get_or_insert(Footing {
                        normal: prop.row.normal * prop.upper,
                        prop: place,
                        slack: f64::INFINITY,
                    });
                }
            }
            let count = self.props.len();
            self.layers.push(count);
            self.loose.retain(|&index| {
                let row = &rows[index];
                let is_footed = |point: usize, upper: f64| {
                    let bears = |footing: Footing| footing.normal.dot(&row.normal) * upper > SQUARELY;
                    is_fixed(point) || self.footings[point].is_some_and(bears)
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
        self.measure_slack(0..self.layers[0], points);
        for layer in 1..self.layers.len() {
            let places = self.layers[layer - 1]..self.layers[layer];
            for prop in &mut self.props[places.clone()] {
                // A light point that is lifted, or on its way up, would otherwise throw a weight as if it were heavier still.
                let slack_under = |Corner { point, weight }| self.footings[point].map_or(0.0, |own| own.slack * weight);
                prop.row.least_parting -= prop.bearers().map(slack_under).sum::<f64>();
            }
            for _ in 0..ITERATIONS {
                self.props[places.clone()].iter_mut().for_each(|prop| _ = prop.row.solve(&mut points.steps));
            }
            self.measure_slack(places, points);
        }
    }

    /// Of the footings of the points that lie on these props.
    fn measure_slack(&mut self, places: Range<usize>, points: &Points) {
        for prop in &self.props[places] {
            let gap = (-prop.row.residual(&points.steps)).max(0.0);
            for point in prop.row.side(prop.upper) {
                self.footings[point].iter_mut().for_each(|footing| footing.slack = footing.slack.min(gap));
            }
        }
    }

    /// Passes what each prop has pushed on its lower feature down to that one's footings. Its own push is given to the upper
    /// feature's points.
    fn pass_down(&mut self, points: &mut Points) {
        for place in (0..self.props.len()).rev() {
            let prop = self.props[place];
            let own_push = prop.row.moment() * prop.upper;
            prop.upper_corners().for_each(|corner| points.all[corner.point].moment += own_push * corner.weight);
            for Corner { point, weight } in prop.bearers() {
                let moment = (prop.load - own_push) * weight;
                match self.footings[point] {
                    Some(footing) => self.props[footing.prop].load += moment,
                    None => points.all[point].moment += moment,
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
