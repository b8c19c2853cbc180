//! Spreads an impact through a small rigid body within its substep, where what it hits is not rigid and so takes no [blow](super::blows).
//!
//! A contact stops only the nodes that it is on. The body's links would then be strained by the rest, and spring back. So links and
//! contacts take turns until the whole body has felt the blow.

use super::ContactSolver;
use super::law::Contact;
use super::points::{Point, Points, Support};
use super::row::{FIXED, Row};
use crate::engine::collision::{Carrier, Now};

/// An impact is faster than the first of these, and takes at least the second away in a substep. Both are in m/s.
const IMPACT_SPEED: f64 = 0.3;
const LEAST_BLOW: f64 = 0.1;

/// Turns are taken until no contact takes more than this speed in one, in m/s, or until there have been this many.
const SPENT_SPEED: f64 = 0.01;
const MOST_TURNS: usize = 32;

impl ContactSolver {
    /// After the rows have been solved once.
    pub(super) fn spread_impacts(&mut self, components: &mut [impl Carrier], now: Now) {
        let mut struck = std::mem::take(&mut self.struck);
        self.find_struck(components, now, &mut struck);
        let is_struck = |shape: &u32| struck.binary_search(shape).is_ok();
        for _ in (0..MOST_TURNS).take_while(|_| !struck.is_empty()) {
            for member in struck.iter().map(|&shape| &self.finder.shapes.members[shape as usize]) {
                components[member.component].project_again(now);
                self.jolted[member.first_point..][..member.places.len()].fill(true);
            }
            // Shock propagation needs all the layers below.
            let is_whole = self.is_stacked;
            self.make_rows(
                components,
                |contact: &Contact| is_whole || contact.features.leaves.shapes.iter().any(is_struck),
                now,
            );

            // What the body stands on must take its turn too.
            struck.iter().for_each(|&shape| self.points.add_member(shape, &self.finder.shapes, components, now));
            let Points { all, supports, .. } = &mut self.points;
            let is_under_struck = |support: &&mut Support| is_struck(&all[support.row.points[0] as usize].member);
            supports.iter_mut().filter(is_under_struck).for_each(Support::take_over);

            self.solve_rows(components, now);
            let mut rows = self.rows.iter().chain(self.shock.props().iter().map(|prop| &prop.row));
            if rows.all(|row| row.lift < SPENT_SPEED * now.duration) {
                break;
            }
        }
        self.struck = struck;
    }

    /// Within a frame, the velocities of a loaded body are mostly its links' corrections. So those of its start are asked.
    #[inline]
    pub(super) fn is_fast(&self, row: &Row, components: &[impl Carrier], now: Now) -> bool {
        // No two points close faster than twice the fastest one's speed, which spares most rows at rest the rest of this.
        if -row.offset.dot(&row.normal) < (IMPACT_SPEED - 2.0 * self.finder.shapes.top_speed) * now.duration {
            return false;
        }
        let mut velocity = row.offset / now.duration;
        for (&point, weight) in row.points.iter().zip(row.weights).filter(|(point, _)| **point != FIXED) {
            let Point { member, node, .. } = self.points.all[point as usize];
            let nodes = components[self.finder.shapes.members[member as usize].component].nodes();
            velocity += nodes.now.velocities[node as usize] * weight;
        }
        -velocity.dot(&row.normal) > IMPACT_SPEED
    }

    /// Lists, in order, the small rigid bodies that have just had an impact.
    fn find_struck(&self, components: &[impl Carrier], now: Now, struck: &mut Vec<u32>) {
        let is_small_and_rigid = |&shape: &u32| {
            let member = self.finder.shapes.members.get(shape as usize);
            member.is_some_and(|member| member.mesh.closed && components[member.component].is_small_and_rigid())
        };
        let pushing = self
            .rows
            .iter()
            .zip(&self.origins)
            .filter(|(row, _)| row.lift > LEAST_BLOW * now.duration && self.is_fast(row, components, now));
        let impacts = pushing
            .map(|(_, origin)| &self.contacts.all[origin.contact as usize])
            .filter(|contact| !contact.rebounds());
        struck.clear();
        struck.extend(impacts.flat_map(|contact| contact.features.leaves.shapes).filter(is_small_and_rigid));
        struck.sort_unstable();
        struck.dedup();
    }
}
