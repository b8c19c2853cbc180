//! Jets, screws and propellers: a force on a node, along a line of its body.

use std::f64::consts::PI;

use super::{Constraint, Kick, Site};
use crate::engine::Vector;
use crate::geometry::turn_about;

/// The share of a propeller's power that goes into its slipstream: its figure of merit.
const PROPELLER_EFFICIENCY: f64 = 0.8;

/// Enough for five figures, from the first guess below.
const NEWTON_STEPS: usize = 6;

#[derive(Clone, Copy, Debug)]
pub struct Thruster {
    pub kind: Kind,
    pub node: u32,
    /// It pushes the way from the first to the second, turned about the like line of its `rudder`.
    pub axis: [u32; 2],
    pub rudder: Option<[u32; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Jet,
    /// Only under water.
    Screw,
    Propeller {
        /// In m.
        radius: f64,
    },
}

/// For the coming frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setting {
    /// A propeller's power in W, or another's thrust in N. It is negative to push backward.
    pub effort: f64,
    /// In radians.
    pub rudder: f64,
}

#[derive(Clone)]
pub struct Thrusters {
    thrusters: Vec<Thruster>,
    /// Of each.
    pub settings: Vec<Setting>,
}

/// By momentum theory (Rankine 1865, Froude 1889), in N. The air passes the disc at u, where T = 2 ρ A u (u − v) and P = T u.
///
/// `power` is in W, `airspeed` is along the thrust in m/s, and `mass_per_length` is ρ A in kg/m.
fn propeller_thrust(power: f64, airspeed: f64, mass_per_length: f64) -> f64 {
    let (useful, airspeed) = (PROPELLER_EFFICIENCY * power, airspeed.max(0.0));
    let cubed = useful / (2.0 * mass_per_length);
    // This is too high, so Newton's method falls steadily to the root of u² (u − v) = P / 2ρA.
    let mut through = airspeed + libm::cbrt(cubed);
    for _ in 0..NEWTON_STEPS {
        through -= (through * through * (through - airspeed) - cubed) / (through * (3.0 * through - 2.0 * airspeed));
    }
    useful / through
}

impl Thruster {
    /// In N.
    fn force(&self, Setting { effort, rudder }: Setting, kick: &Kick) -> Option<Vector> {
        let (nodes, medium, node) = (&*kick.nodes, kick.context.medium, self.node as usize);
        let way =
            |[from, to]: [u32; 2]| (nodes.position(to as usize) - nodes.position(from as usize)).try_normalize(1e-9);
        let ahead = way(self.axis)? * effort.signum();
        let heading = self.rudder.and_then(way).map_or(ahead, |pivot| turn_about(pivot * rudder.to_degrees()) * ahead);
        let is_under_water = medium.water.is_some_and(|water| nodes.position(node).y < water.level);
        let thrust = match self.kind {
            Kind::Jet => effort.abs(),
            Kind::Screw if is_under_water => effort.abs(),
            Kind::Propeller { radius } if !is_under_water && medium.air_density > 0.0 => {
                let airspeed = (nodes.velocity(node) - kick.wind).dot(&heading);
                propeller_thrust(effort.abs(), airspeed, medium.air_density * PI * radius * radius)
            }
            Kind::Screw | Kind::Propeller { .. } => return None,
        };
        Some(heading * thrust)
    }
}

impl Constraint for Thrusters {
    type Description = Vec<Thruster>;

    fn build(thrusters: Vec<Thruster>, site: &Site) -> Self {
        let place = |node: u32| site.number[node as usize];
        let placed = |own: &Thruster| Thruster {
            kind: own.kind,
            node: place(own.node),
            axis: own.axis.map(place),
            rudder: own.rudder.map(|line| line.map(place)),
        };
        Self { thrusters: thrusters.iter().map(placed).collect(), settings: vec![Setting::default(); thrusters.len()] }
    }

    fn is_empty(&self) -> bool {
        self.thrusters.is_empty()
    }

    fn cost(&self) -> usize {
        20 * self.thrusters.len()
    }

    fn is_powered(&self) -> bool {
        self.settings.iter().any(|setting| setting.effort != 0.0)
    }

    fn feels_wind(&self) -> bool {
        self.is_powered()
    }

    fn apply_forces(&mut self, kick: &mut Kick) {
        for (thruster, &setting) in self.thrusters.iter().zip(&self.settings).filter(|(_, own)| own.effort != 0.0) {
            let Some(force) = thruster.force(setting, kick) else { continue };
            let (node, impulse) = (thruster.node as usize, force * f64::from(kick.substep.kick_time()));
            kick.nodes.state.push(node, impulse);
            // The velocity after the push makes this a bound on the work.
            kick.outcome.work += impulse.dot(&kick.nodes.velocity(node)).max(0.0) * f64::from(kick.substep.counted);
        }
    }
}
