//! The three kinds of shock absorber.

use super::Truck;
use super::defaults::Steel;
use super::rows::Row;
use crate::import::vehicle::pair;
use crate::rig::{Link, OneOrMany};

impl Truck {
    /// `distance` is between its nodes, in m.
    pub(super) fn shock(&mut self, row: &Row, distance: f64) -> Link {
        let (notes, default) = (&mut self.vehicle.notes, row.defaults.unscaled());
        // The first field of its bounds, and that of its stiffness while it lengthens.
        let (bounds, outward) = match row.section {
            "shocks" => (4, 2),
            "shocks2" => (10, 6),
            _ => (12, 7),
        };
        let ([short, long, precompression], options) = (row.numbers(bounds, notes), row.text(bounds + 3));
        let length = precompression * distance;
        let travel = match (options.contains('m'), options.contains('M') && row.section != "shocks") {
            (_, true) => [distance - short, long - distance].map(|metres| metres * precompression),
            (true, _) => [short, long].map(|metres| metres * precompression),
            _ => [short, long].map(|share| share * length),
        };
        let ([stiffness_in, damping], [stiffness_out, rebound]) = (row.numbers(2, notes), row.numbers(outward, notes));
        if stiffness_in != stiffness_out {
            notes.add(row.line, "a shock whose spring is not the same both ways gets the mean of the two");
        }
        let spring = 0.5 * (stiffness_in + stiffness_out);
        let steel = Steel { spring, damp: damping, strength: 4.0 * default.strength, ..default };
        let mut link = Link { length: Some(length), ..steel.bounded(travel.map(|own| own.max(0.0)), default.spring) };
        let shock = link.shock.get_or_insert_default();
        let unless_zero = |values: [f64; 2]| pair(values).filter(|_| values != [0.0; 2]);
        if row.section == "shocks2" {
            let ([spring_in, damper_in], [spring_out, damper_out]) = (row.numbers(4, notes), row.numbers(8, notes));
            shock.stop_stiffness = Some(OneOrMany::One(default.spring));
            shock.stop_damping = Some(OneOrMany::One(default.damp));
            shock.rebound_damping = Some(rebound);
            shock.progression = unless_zero([spring_in, spring_out]);
            shock.damping_progression = unless_zero([damper_in, damper_out]);
        } else if row.section == "shocks3" {
            let ([slow_in, split_in, fast_in], [slow_out, split_out, fast_out]) =
                (row.numbers(4, notes), row.numbers(9, notes));
            link.damping = damping * slow_in;
            shock.rebound_damping = Some(rebound * slow_out);
            shock.fast_speed = pair([split_in, split_out]);
            shock.fast_damping = pair([damping * fast_in, rebound * fast_out]);
        }
        link
    }
}
