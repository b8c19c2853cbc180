//! Reading a component and acting on it, between frames.

use std::sync::Arc;

use super::Component;
use crate::engine::constraints::beam::History;
use crate::engine::constraints::distance::Strain;
use crate::engine::constraints::failure::Failure;
use crate::engine::constraints::grab::Grab;
use crate::engine::constraints::liquid::JetClock;
use crate::engine::constraints::pin::Swing;
use crate::engine::constraints::skin::SkinConstraint;
use crate::engine::constraints::torsion::Torsion;
use crate::engine::constraints::wheel::{Driveline, Rotor};
use crate::engine::constraints::{Constraints, thruster};
use crate::engine::{Body, CollisionMesh, Touch, Vector};
use crate::geometry::Turn;

/// Each is in the blueprint's order.
pub struct Machines<'a> {
    pub rotors: &'a mut [Rotor],
    pub drivelines: &'a mut [Driveline],
    pub torsion_springs: &'a mut [Torsion],
    pub thrusters: &'a mut [thruster::Setting],
    /// Of each wing, in radians.
    pub flaps: &'a mut [f64],
}

impl Component {
    /// What its bodies touched in the last frame that was stepped. Of two bodies, the first has it.
    pub fn touches(&self) -> &[Touch] {
        &self.warm_start.touches
    }

    /// Those of the frame before that the last one did not have. It must not have been changed since.
    pub fn ended_touches(&self) -> impl Iterator<Item = &Touch> {
        let before = if self.report.substeps > 0 { &self.next_warm_start.touches[..] } else { &[] };
        let key = |touch: &Touch| (touch.body, touch.other);
        before.iter().filter(move |touch| self.touches().binary_search_by_key(&key(touch), key).is_err())
    }

    /// The body whose nodes start at this one.
    pub fn body_from(&self, first_node: usize) -> &Body {
        let bodies = &self.system.bodies;
        &bodies[bodies.partition_point(|body| body.nodes.start < first_node)]
    }

    /// In m.
    pub fn position(&self, node: usize) -> Vector {
        self.system.nodes.now.positions[self.place(node)]
    }

    /// In m/s.
    pub fn velocity(&self, node: usize) -> Vector {
        self.system.nodes.now.velocities[self.place(node)]
    }

    /// Kinetic, gravitational and elastic, in J.
    pub fn energy(&self, gravity: Vector) -> f64 {
        self.system.energy(gravity).total() + self.system.reserve_energy(&self.system.nodes.now.positions)
    }

    /// Of each group's rigid links and stiff springs, and then of the rigid beams, the stiff weaves, the solids and the liquids.
    pub fn strains(&self) -> impl Iterator<Item = Strain> {
        let constraints = &self.system.constraints;
        let others = [
            constraints.beams.strain(&self.system.nodes.now.positions),
            constraints.weaves.strain(),
            constraints.solids.strain(),
        ];
        let of_links = constraints.links.strains.iter().chain(&constraints.links.excess.strains).copied();
        of_links.chain(others).chain(constraints.liquids.strains())
    }

    /// The group that is furthest from meeting its constraints, and its error.
    pub fn worst_group(&self) -> (usize, f64) {
        self.system.errors.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, 0.0))
    }

    /// Each link's mean over the last frame that was stepped, in N; zero between two pins.
    pub fn tensions(&self) -> Vec<f64> {
        let mut tensions: Vec<f64> = self.impulses().into_iter().map(|impulse| impulse / self.seconds).collect();
        self.system.constraints.weaves.visit_tensions(self.seconds, |link, tension| tensions[link] += tension);
        tensions
    }

    pub(super) fn impulses(&self) -> Vec<f64> {
        let mut impulses = vec![0.0; self.system.constraints.links.count()];
        self.system.constraints.links.visit_impulses(|link, impulse| impulses[link] = impulse);
        self.system.constraints.beams.visit(|link, impulse, _| impulses[link] = impulse);
        impulses
    }

    /// Of each link; empty if none is a beam, can snap or has been winched.
    pub fn histories(&self) -> Vec<History> {
        let (links, beams) = (&self.system.constraints.links, &self.system.constraints.beams);
        let any = beams.count() > 0 || links.extensions().next().is_some() || links.peaks().next().is_some();
        let mut histories = vec![History::default(); if any { links.count() } else { 0 }];
        beams.visit(|link, _, history| histories[link] = history);
        links.extensions().for_each(|(link, extension)| histories[link].extension = extension);
        links.peaks().for_each(|(link, peak)| histories[link].peak = peak);
        histories
    }

    /// Tells of what gave way within the last frame. Ask once.
    pub fn take_failures(&mut self, mut tell: impl FnMut(Failure)) {
        self.system.constraints.each_mut(|kind| kind.take_failures(&mut tell));
    }

    /// What yielding has added to a link's rest length, in m.
    pub fn set_of(&self, link: usize) -> f64 {
        self.system.constraints.beams.set_of(link)
    }

    /// Takes what is added to a link's rest length, in m, to what `choose` makes of it, during the coming frame.
    pub fn extend(&mut self, link: usize, choose: impl FnOnce(f64) -> f64) {
        let (links, beams) = (&mut self.system.constraints.links, &mut self.system.constraints.beams);
        if if beams.has(link) { beams.extend(link, choose) } else { links.extend(link, choose) } {
            self.wake();
        }
    }

    /// Changes a node's velocity at once, by this many m/s.
    pub fn add_velocity(&mut self, node: usize, change: Vector) {
        let place = self.place(node);
        self.system.nodes.now.velocities[place] += change;
        self.disturb();
    }

    /// Lets the body at this place in it touch more than planes, if it could not.
    pub fn fit_collision_mesh(&mut self, body: usize, mesh: impl FnOnce() -> Option<Arc<CollisionMesh>>) {
        let own = &mut self.system.bodies[body].mesh;
        *own = own.take().or_else(mesh);
        // Its swept box must be found again.
        self.dormant = false;
    }

    /// For setting what its wheels, servos, thrusters and flaps are to do in the coming frame, and reading what they did.
    pub fn machines(&mut self) -> Machines<'_> {
        let Constraints { wheels, torsion_springs, thrusters, wings, .. } = &mut self.system.constraints;
        Machines {
            rotors: &mut wheels.rotors,
            drivelines: &mut wheels.drivelines,
            torsion_springs: &mut torsion_springs.0,
            thrusters: &mut thrusters.settings,
            flaps: &mut wings.flaps,
        }
    }

    /// Of the body at this place in it.
    pub fn time_jet(&mut self, body: usize, clock: JetClock) {
        if let Some(jet) = self.system.constraints.liquids.of_body(body).and_then(|liquid| liquid.jet.as_mut()) {
            jet.clock = clock;
        }
    }

    /// Adds a force, in N, for the coming frame.
    pub fn add_force(&mut self, node: usize, force: Vector) {
        let node = self.place(node);
        self.system.constraints.applied.add(node, force, self.system.nodes.count);
        self.wake();
    }

    /// Has a pin travel straight to `target` during the coming frame.
    pub fn move_pin(&mut self, node: usize, target: Vector) {
        self.aim_pin(node, target, Swing::default());
    }

    /// The same along an arc: by a rotation vector, in radians, about a `pivot` that starts here and itself goes straight.
    pub fn swing_pin(&mut self, node: usize, target: Vector, turn: Vector, pivot: Vector) {
        self.aim_pin(node, target, Swing::new(turn, self.position(node) - pivot));
    }

    fn aim_pin(&mut self, node: usize, target: Vector, swing: Swing) {
        let node = self.place(node);
        if self.system.constraints.pins.aim(node, target, swing) {
            self.wake();
        }
    }

    pub fn clear_skin_constraints(&mut self) {
        self.system.constraints.skin.0.clear();
    }

    /// Adds one for the coming frame.
    pub fn add_skin_constraint(&mut self, constraint: SkinConstraint) {
        self.system
            .constraints
            .skin
            .0
            .push(SkinConstraint { node: self.system.nodes.number[constraint.node as usize], ..constraint });
        if constraint.places[0] != constraint.places[1] {
            self.wake();
        }
    }

    /// Has the skin that the body at this place in it wears, which is that of the world's body `wearer`, go from the first of these
    /// vertices to the second during the coming frame.
    pub fn move_skin(&mut self, body: usize, wearer: u32, vertices: [&[Vector]; 2]) {
        if self.system.constraints.skin_contacts.plan(body, wearer, vertices) {
            self.wake();
        }
    }

    /// Where a pin will be after a frame of `seconds`, or where any other node is heading, in m.
    pub fn heading_for(&self, node: usize, seconds: f64) -> Vector {
        let target = self.system.constraints.pins.target(self.place(node));
        target.unwrap_or_else(|| self.position(node) + self.velocity(node) * seconds)
    }

    /// Visits each link that can move and is no beam with its [tension](Self::tensions).
    pub fn visit_tensions(&self, mut visit: impl FnMut(usize, f64)) {
        let rate = self.seconds.recip();
        self.system.constraints.links.visit_impulses(|link, impulse| visit(link, impulse * rate));
        self.system.constraints.weaves.visit_tensions(self.seconds, visit);
    }

    /// Sets the muscle that turns a bone: its target along the joint's axes, and its tone from 0 to 1.
    pub fn aim_muscle(&mut self, bone: usize, target: Turn, tone: f64) {
        self.system.constraints.joints.aim(bone, target, tone);
    }

    /// Pulls a node toward a point from now on.
    pub fn grab(&mut self, node: usize, target: Vector) {
        self.drop_grab(node);
        let node = self.place(node);
        self.system.constraints.grabs.0.push(Grab { node, target });
        self.wake();
    }

    pub fn drop_grab(&mut self, node: usize) {
        let node = self.place(node);
        self.system.constraints.grabs.0.retain(|grab| grab.node != node);
    }
}
