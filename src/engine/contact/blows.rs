//! Gives [blows](crate::engine::blow) to rigid bodies that hit each other, a lone node, or a collider between their nodes.

use super::ContactSolver;
use super::row::{FIXED, Row};
use crate::engine::Vector;
use crate::engine::blow::{self, Blow, Recoil, Solution};
use crate::engine::collision::{Carrier, Hit, Now};
use crate::engine::rigid::RigidBody;

/// Nodes this near to a solid collider, in m, may be driven into it by a blow from elsewhere.
const MARGIN: f32 = 1e-3;

/// Working space.
#[derive(Default)]
pub struct Blows {
    pub blows: Vec<Blow>,
    /// Of each in turn: the rows, and then the hits.
    pub rows: Vec<usize>,
    hits: Vec<Hit>,
    /// The components that they are on, in order; and each as it moves before them, and after.
    components: Vec<usize>,
    starts: Vec<RigidBody>,
    pub bodies: Vec<RigidBody>,
}

impl ContactSolver {
    /// Before the rows are solved. Returns whether it changed any velocity, so that they must be made again.
    pub(super) fn strike_rigid_bodies(&mut self, components: &mut [impl Carrier], now: Now) -> bool {
        let is_a_blow = |row: &Row| {
            self.is_fast(row, components, now)
                && self.can_pass_a_blow(row, components)
                && self.components_of(row).into_iter().flatten().any(|own| components[own].recoil().is_braced())
        };
        let is_any_braced = components.iter().any(|component| component.recoil().is_braced());
        if now.substep.closes() || !is_any_braced || !self.rows.iter().any(is_a_blow) {
            return false;
        }
        let mut own = std::mem::take(&mut self.blows);
        self.list_blows(&mut own, |row| self.can_pass_a_blow(row, components), components, now);
        let is_struck = blow::resolve(&mut own.blows, &mut own.bodies, now.duration, now.context.gravity);
        if is_struck {
            self.give_blows(&own, components, now);
            let members = self.finder.shapes.members.iter();
            for member in members.filter(|member| own.components.binary_search(&member.component).is_ok()) {
                self.jolted[member.first_point..][..member.places.len()].fill(true);
            }
        }
        self.blows = own;
        is_struck
    }

    /// Those of a row's first feature and of its second; `None` for a collider.
    pub(super) fn components_of(&self, row: &Row) -> [Option<usize>; 2] {
        let component = |point: usize| self.finder.shapes.members[self.points.all[point].member as usize].component;
        [1.0, -1.0].map(|sign| row.side(sign).find(|&point| point != FIXED as usize).map(component))
    }

    /// The same, with `None` for what is anchored too.
    fn free_components_of(&self, row: &Row, components: &[impl Carrier]) -> [Option<usize>; 2] {
        self.components_of(row).map(|component| component.filter(|&own| !is_anchored(&components[own])))
    }

    /// What an anchored one adds to the velocity of the first feature relative to the second, at this place, in m/s.
    fn anchored_velocity(&self, row: &Row, place: Vector, components: &[impl Carrier]) -> Vector {
        let [first, second] = self.components_of(row).map(|component| {
            let anchored = component.map(|own| &components[own]).filter(|&own| is_anchored(own));
            anchored.map_or(Vector::zeros(), |own| own.nodes().pins_as_rigid_body().velocity_at(place))
        });
        first - second
    }

    fn can_pass_a_blow(&self, row: &Row, components: &[impl Carrier]) -> bool {
        let [first, second] = self.free_components_of(row, components);
        first != second && [first, second].into_iter().flatten().all(|own| components[own].recoil() != Recoil::Local)
    }

    pub(super) fn list_blows(
        &self,
        own: &mut Blows,
        is_wanted: impl Fn(&Row) -> bool,
        components: &[impl Carrier],
        now: Now,
    ) {
        own.rows.clear();
        own.rows.extend((0..self.origins.len()).filter(|&row| is_wanted(&self.rows[row])));
        own.components.clear();
        own.components
            .extend(own.rows.iter().flat_map(|&row| self.free_components_of(&self.rows[row], components)).flatten());
        own.components.sort_unstable();
        own.components.dedup();

        own.blows.clear();
        for (row, origin) in own.rows.iter().map(|&row| (&self.rows[row], &self.origins[row])) {
            let manifold = &self.manifolds.all[self.contacts.all[origin.contact as usize].manifold as usize];
            own.blows.push(Blow {
                bodies: self
                    .free_components_of(row, components)
                    .map(|component| own.components.binary_search(&component?).ok()),
                position: origin.place,
                normal: row.normal,
                offset: row.offset / now.duration + self.anchored_velocity(row, origin.place, components),
                gap: -origin.overlap,
                friction: row.friction,
                restitution: manifold.surface.restitution,
                solution: Solution::default(),
            });
        }
        // What they stand on must bear the blow too. Each has its own observer, so all is taken into the world.
        own.hits.clear();
        own.starts.clear();
        for (body, component) in own.components.iter().map(|&component| &components[component]).enumerate() {
            let (nodes, observer) = (component.nodes(), component.nodes().observer_velocity());
            let mut start = nodes.as_rigid_body();
            start.velocity += observer;
            own.starts.push(start);
            for hit in component.nearby().hits(&nodes.state, now.substep, MARGIN, now.context.executor.vectors) {
                let blow = Blow::of(&hit, nodes.position(hit.node), body);
                own.blows.push(Blow { offset: blow.offset - observer, ..blow });
                own.hits.push(hit);
            }
        }
        own.bodies.clone_from(&own.starts);
    }

    pub(super) fn give_blows(&mut self, own: &Blows, components: &mut [impl Carrier], now: Now) {
        for ((&component, start), body) in own.components.iter().zip(&own.starts).zip(&own.bodies) {
            components[component].nodes_mut().follow(start, body);
        }
        let (of_rows, of_hits) = own.blows.split_at(own.rows.len());
        for (row, impulse) in own.rows.iter().zip(of_rows).filter_map(|(&row, blow)| Some((row, blow.impulse()?))) {
            let origin = &self.origins[row];
            for (component, impulse) in self.components_of(&self.rows[row]).into_iter().zip([impulse, -impulse]) {
                if let Some(anchored) = component.filter(|&own| is_anchored(&components[own])) {
                    components[anchored].nodes_mut().load_pins_rigidly(origin.place, impulse);
                }
            }
            let contact = &self.contacts.all[origin.contact as usize];
            let manifold = &mut self.manifolds.all[contact.manifold as usize];
            contact.count(impulse * now.duration, origin, manifold, now.substep);
            self.summary.note_push(self.finder.shapes.collider(manifold.shapes[1]), now.context);
        }
        for (hit, blow) in own.hits.iter().zip(of_hits) {
            if let ([Some(body), _], Some(impulse)) = (blow.bodies, blow.impulse()) {
                let component = &mut components[own.components[body]];
                let mass = component.nodes().masses[hit.node];
                component.nearby_mut().credit(hit, impulse * (f64::from(now.substep.counted) / mass));
                self.summary.touched = true;
                self.summary.driven |= hit.moves;
            }
        }
    }
}

fn is_anchored(component: &impl Carrier) -> bool {
    component.recoil() == Recoil::Anchored
}
