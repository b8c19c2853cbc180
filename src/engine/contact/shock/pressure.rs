//! Shares a weight's pressure among all that it touches, for their friction.
//!
//! Which of its many contacts bears it turns on microns, and changes in each substep. A node that lost its grip each time would be
//! drawn out from under it. So each of the weight's points spreads what it presses with over its own footprint.

use super::corner::Corner;
use super::prop::Prop;
use crate::engine::Vector;

#[derive(Default)]
pub struct Pressures {
    /// Of each point.
    burdens: Vec<Burden>,
}

#[derive(Clone, Copy, Default)]
struct Burden {
    /// On all its props: an impulse times the substep, in kg·m.
    pressure: f64,
    /// The sum of its parts in those, each times its [firmness].
    footprint: f64,
}

impl Pressures {
    /// Once the props have been solved, which left the points with these `steps`.
    pub fn measure(&mut self, props: &[Prop], steps: &[Vector]) {
        self.burdens.clear();
        self.burdens.resize(steps.len(), Burden::default());
        for prop in props.iter().filter(|prop| prop.is_topmost) {
            let firmness = firmness(prop, steps);
            for Corner { point, weight } in prop.upper_corners() {
                self.burdens[point].pressure += weight * prop.row.lift * prop.row.mass;
                self.burdens[point].footprint += weight * firmness;
            }
        }
    }

    /// What a prop's upper feature presses on it with, leaving out what lies on that, in kg·m.
    pub fn on(&self, prop: &Prop, steps: &[Vector]) -> f64 {
        if !prop.is_topmost {
            return prop.row.lift * prop.row.mass;
        }
        let share = |Corner { point, weight }| {
            let Burden { pressure, footprint } = self.burdens[point];
            if footprint > 0.0 { pressure * weight / footprint } else { 0.0 }
        };
        firmness(prop, steps) * prop.upper_corners().map(share).sum::<f64>()
    }
}

/// One for a prop that touches, and falling to zero as its gap opens to its row's tolerance.
fn firmness(prop: &Prop, steps: &[Vector]) -> f64 {
    let gap = prop.gap(steps);
    if prop.row.lift > 0.0 || gap == 0.0 { 1.0 } else { (1.0 - gap / prop.row.tolerance).max(0.0) }
}
