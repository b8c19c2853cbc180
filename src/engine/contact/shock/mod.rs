//! Shock propagation (Guendelman et al. 2003), for light layers under something heavy.
//!
//! Gauss–Seidel passes a load through a light point only at the ratio of the masses, so a crate would sink through two sheets on a
//! table long before the table stopped it. After the usual iterations, the rows are therefore [sorted](stack) into layers from the table
//! up, and each is solved again with the light points below it held still. What those bear is then passed back down, and
//! gives each layer its [friction](column). A table that is itself a body is the stack's [base].

mod base;
mod column;
mod corner;
mod pressure;
mod prop;
mod stack;
mod tier;

use base::Deflections;
use column::Columns;
pub use column::Pinch;
use corner::Corner;
use prop::Prop;
pub use prop::Source;
use stack::Stack;

use super::points::Points;
use super::row::Row;
use crate::engine::Vector;
use crate::engine::collision::Now;

/// Of each layer's rows.
const ITERATIONS: usize = 4;

/// Light layers lift what is on them no faster than this, in m/s. It keeps that speed, and so hops by half a millimetre.
const LIFTING_SPEED: f64 = 0.1;

#[derive(Default)]
pub struct Shock {
    stack: Stack,
    deflections: Deflections,
    columns: Columns,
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
        self.columns.clear();
        if !self.stack.sort(rows, points, now.context.gravity) {
            return false;
        }
        self.solve(points, LIFTING_SPEED * now.duration * f64::from(now.substep.kick));
        self.pass_down(points);
        let turn_under = |prop: &Prop, points: &Points| {
            let spin = match prop.source {
                Source::Row(row) => spin_of(row),
                Source::Support(index) => now.context.colliders[points.supports[index].collider as usize].spin,
            };
            spin * now.duration
        };
        self.columns.solve(&mut self.stack, points, turn_under);
        true
    }

    /// As the last propagation left them.
    pub fn props(&self) -> &[Prop] {
        &self.stack.props
    }

    pub fn pinches(&self) -> impl Iterator<Item = Pinch> {
        self.columns.pinches()
    }

    /// Nothing is lifted off the ground of its stack by more than `most_rise`, in m.
    fn solve(&mut self, points: &mut Points, most_rise: f64) {
        let Stack { props, layers, footings, .. } = &mut self.stack;
        for (height, layer) in layers.iter().enumerate() {
            let (below, layer) = props[..layer.end].split_at_mut(layer.start);
            layer.iter_mut().for_each(|prop| prop.find_ground(below, footings, &points.steps));
            // The usual iterations ended with the supports.
            if height > 0 {
                for prop in layer.iter_mut().filter(|prop| !prop.is_on_base) {
                    // A light point that is lifted, or on its way up, would otherwise throw a weight as if it were heavier still.
                    let slack_under = |Corner { point, weight }| footings[point].map_or(0.0, |own| own.slack * weight);
                    prop.row.least_parting -= prop.bearers().map(slack_under).sum::<f64>();
                    prop.limit_rise(most_rise, &points.steps);
                }
                if layer.iter().any(|prop| prop.base.is_some()) {
                    self.deflections.clear(points);
                }
                for _ in 0..ITERATIONS {
                    layer.iter_mut().for_each(|prop| prop.solve(points, &mut self.deflections));
                }
            }
            for prop in &*layer {
                let gap = prop.gap(&points.steps);
                for point in prop.row.side(prop.upper) {
                    footings[point].iter_mut().for_each(|footing| footing.slack = footing.slack.min(gap));
                }
            }
        }
    }

    /// Passes what each prop has pushed on its lower feature down to that one's footings. Its own push is given to the upper
    /// feature's points.
    fn pass_down(&mut self, points: &mut Points) {
        for place in (0..self.stack.props.len()).rev() {
            let prop = self.stack.props[place];
            let own_push = prop.row.moment() * prop.upper;
            prop.upper_corners().for_each(|corner| points.all[corner.point].moment += own_push * corner.weight);
            for Corner { point, weight } in prop.bearers() {
                let moment = (prop.load - own_push) * weight;
                match self.stack.footing_under(&prop, point) {
                    Some(footing) => self.stack.props[footing.prop].load += moment,
                    None => points.push(point, moment),
                }
            }
        }
    }
}
