//! Torque between a ring of nodes and the chassis.
//!
//! It acts along the gradient of one angle: the ring's turn about the axle, less the arm's. The axle's nodes take the rest of that
//! gradient, so it changes neither linear nor angular momentum.

use crate::engine::constraints::Site;
use crate::engine::{SolverState, Substep, Vector};

/// A brake that holds takes back this share of its slip in a substep.
const BAUMGARTE: f64 = 0.2;

/// An arm or a ring is taken to be no nearer to its axle than this, in m.
const LEAST_RADIUS: f64 = 0.01;

/// A ring of nodes that a torque turns about an axle, against an arm.
#[derive(Clone, Debug)]
pub struct Wheel {
    pub axle: [u32; 2],
    pub arm: u32,
    pub ring: Vec<u32>,
    /// Past which its own motor does not drive it, in radians a second.
    pub top_speed: f64,
}

impl Wheel {
    /// The axle's two, the arm, and then the ring's.
    pub fn nodes(&self) -> impl Iterator<Item = u32> {
        self.axle.iter().chain([&self.arm]).chain(&self.ring).copied()
    }
}

#[derive(Clone)]
pub struct Rotor {
    /// In the order of [`Wheel::nodes`].
    points: Vec<Point>,
    /// In radians a second.
    top_speed: f64,
    /// Whether a drivetrain turns it.
    pub(super) is_geared: bool,
    /// For the coming frame, in N·m.
    pub drive: f64,
    pub brake: f64,
    /// In this kick; and of its ring, in 1/(kg·m²).
    pub(super) spin: Spin,
    inverse_inertia: f64,
    /// How far it has turned while the brake held, in radians: at the start of the frame, and by the last kick.
    pub(super) slip: f32,
    tried_slip: f64,
    /// That slip, less the turn since the start of the frame.
    datum: f64,
}

#[derive(Clone, Copy)]
struct Point {
    node: usize,
    /// In kg.
    mass: f64,
    /// In 1/kg. With mass splitting (Tonge et al. 2012): a node that is in n wheels counts as 1/n of its mass in each.
    mobility: f64,
    /// Of the angle, in 1/m. That of a node of the ring is times the ring's inertia.
    gradient: Vector,
}

/// A wheel's angle, as one coordinate.
#[derive(Clone, Copy, Default)]
pub(super) struct Spin {
    /// Since the start of the frame, in radians.
    turned: f64,
    /// In radians a second, with the effect of `impulse`.
    pub rate: f64,
    /// In 1/(kg·m²).
    pub mobility: f64,
    /// What its nodes are yet to be given, in N·m·s.
    impulse: f64,
}

impl Spin {
    #[inline(always)]
    fn include(&mut self, point: &Point, state: &SolverState) {
        self.turned += point.gradient.dot(&state.displacement_of(point.node));
        self.rate += point.gradient.dot(&state.velocity_of(point.node));
        self.mobility += point.gradient.norm_squared() * point.mobility;
    }

    /// In N·m·s.
    pub fn add_impulse(&mut self, impulse: f64) {
        self.impulse += impulse;
        self.rate += impulse * self.mobility;
    }
}

impl Rotor {
    /// `sharing` has the number of wheels that each of the site's nodes is in.
    pub fn new(wheel: &Wheel, sharing: &[f64], site: &Site) -> Self {
        let point = |node: usize| Point {
            node: site.number[node] as usize,
            mass: site.nodes[node].mass,
            mobility: site.nodes[node].inverse_mass() * sharing[node],
            gradient: Vector::zeros(),
        };
        Self {
            points: wheel.nodes().map(|node| point(node as usize)).collect(),
            top_speed: wheel.top_speed,
            is_geared: false,
            drive: 0.0,
            brake: 0.0,
            spin: Spin::default(),
            inverse_inertia: 0.0,
            slip: 0.0,
            tried_slip: 0.0,
            datum: 0.0,
        }
    }

    pub(super) fn cost(&self) -> usize {
        3 * self.points.len()
    }

    pub(super) fn prepare(&mut self) {
        self.datum = self.slip.into();
        self.tried_slip = 0.0;
    }

    pub(super) fn commit(&mut self) {
        self.slip = self.tried_slip as f32;
    }

    /// Finds its `spin`, which has no mobility if nothing is to act on it.
    pub(super) fn measure(&mut self, positions: &[Vector], state: &SolverState) {
        self.spin = Spin::default();
        if !self.is_geared && self.drive == 0.0 && self.brake == 0.0 {
            return;
        }
        let [first, second, arm, ring @ ..] = &mut self.points[..] else { return };
        let at = |point: &Point| positions[point.node] + state.displacement_of(point.node);
        let (origin, axle) = (at(first), at(second) - at(first));
        let inverse_length = 1.0 / axle.norm().max(1e-9);
        let axis = axle * inverse_length;
        let squared_radius = |tangent: Vector| tangent.norm_squared().max(LEAST_RADIUS * LEAST_RADIUS);

        // Until the ring's inertia is known, its gradients are those of its angular momentum.
        let (mut inertia, mut sum, mut moment) = (0.0, Vector::zeros(), Vector::zeros());
        let mut of_ring = Spin::default();
        for point in ring {
            let offset = at(point) - origin;
            let tangent = axis.cross(&offset);
            point.gradient = tangent * point.mass;
            inertia += point.mass * squared_radius(tangent);
            sum += point.gradient;
            moment += point.gradient * axis.dot(&offset);
            of_ring.include(point, state);
        }
        let share = inertia.recip();
        self.inverse_inertia = share;
        self.spin.turned = of_ring.turned * share;
        self.spin.rate = of_ring.rate * share;
        self.spin.mobility = of_ring.mobility * share * share;

        let offset = at(arm) - origin;
        let tangent = axis.cross(&offset);
        arm.gradient = tangent / -squared_radius(tangent);
        second.gradient = (moment * share + arm.gradient * axis.dot(&offset)) * -inverse_length;
        first.gradient = -(sum * share + arm.gradient + second.gradient);
        [first, second, arm].into_iter().for_each(|point| self.spin.include(point, state));
    }

    /// Adds its own drive and its brake, after the forces that a brake must hold, and gives its nodes the whole impulse. Returns
    /// that drive's work, in J.
    pub(super) fn turn(&mut self, state: &mut SolverState, substep: Substep) -> f64 {
        let spin = &mut self.spin;
        if spin.mobility == 0.0 {
            return 0.0;
        }
        let (time, sense) = (f64::from(substep.kick_time()), self.drive.signum());
        let drive = sense * ((self.top_speed - sense * spin.rate) / spin.mobility).clamp(0.0, self.drive.abs() * time);
        spin.add_impulse(drive);

        // Friction from the ground comes after this, so a brake that only stopped the turning would creep.
        let recovery = BAUMGARTE * (self.datum + spin.turned) * f64::from(substep.kick / substep.duration);
        let wanted = -(spin.rate + recovery) / spin.mobility;
        let brake = wanted.clamp(-self.brake * time, self.brake * time);
        spin.add_impulse(brake);
        if brake != wanted {
            self.datum = -spin.turned;
        }
        self.tried_slip = self.datum + spin.turned;
        let (chassis, ring) = self.points.split_at(3);
        chassis.iter().for_each(|point| state.push(point.node, point.gradient * spin.impulse));
        ring.iter().for_each(|point| state.push(point.node, point.gradient * (spin.impulse * self.inverse_inertia)));
        (drive * spin.rate).max(0.0)
    }
}
