//! How short a substep must be for a force to be stable, and to show its stated stiffness.
//!
//! With stiffness K, damping C and mass M, Verlet's method is stable while h²K + 2hC < 4M. So a substep h may cover 2 radians
//! of an undamped mode. Each kind finds the angular frequency of its own fastest mode, and the margins are all kept here.

use nalgebra::Matrix3;

use crate::engine::{Link, Node, Vector};
use crate::geometry::Rng;

/// How far a mode may turn in a substep.
#[derive(Clone, Copy, Debug)]
pub struct Resolution {
    pub radians: f64,
}

impl Resolution {
    /// Under the √2 that is stable beside dampers.
    pub const STABLE: Self = Self { radians: 1.4 };
    /// For a force whose stiffness adds to that of springs.
    pub const STABLE_BESIDE_SPRINGS: Self = Self { radians: 1.2 };
    /// For an element of a solid, whose frequency is a generous bound. It leaves a quarter of the limit to damping.
    pub const ELEMENT: Self = Self { radians: 1.7 };
    /// A period is right to 2%.
    pub const ROUGH: Self = Self { radians: 0.7 };
    /// For a curled rod, whose frequency is only an estimate. Coils of several shapes were found to be stable up to 0.6 or more.
    pub const CURL: Self = Self { radians: 0.5 };
    /// For a force that ends abruptly, as buoyancy does at the surface.
    pub const ABRUPT: Self = Self { radians: 0.3 };
    /// The energy wobbles by a quarter of a percent.
    const FINE: Self = Self { radians: 0.1 };

    /// The fewest substeps in `seconds`, for a mode of this angular frequency in 1/s.
    pub fn substeps(self, frequency: f64, seconds: f64) -> f64 {
        seconds * frequency / self.radians
    }
}

/// The most substeps that are spent on fineness. A spring that would need more swings within a
/// frame, where nobody can watch it.
const MOST_FINE_SUBSTEPS: f64 = 24.0;

/// The same for damping, which is only of first order.
const MOST_DAMPED_SUBSTEPS: f64 = 4.0;

/// A spring with a damping ratio above this has stopped before a wobble in its energy matters.
const LIGHT_DAMPING: f64 = 0.05;

/// In place of the 4: for what power iteration leaves out, and for shapes that change.
const ITERATED_LIMIT: f64 = 3.5;
/// The same for springs that are bounded node by node, and that leave room for bends.
const DAMPED_LIMIT: f64 = 2.5;
const POWER_ITERATIONS: usize = 40;

/// The fewest substeps in `seconds` that keep the energy of a spring that rings at this angular frequency, in 1/s.
pub fn substeps_to_watch(frequency: f64, seconds: f64) -> f64 {
    Resolution::FINE.substeps(frequency, seconds).min(MOST_FINE_SUBSTEPS)
}

/// The fastest motions of a set of springs whose damping is implicit. Rates are in 1/s. They are bounded from each node alone,
/// by Gershgorin's theorem, which takes one pass over however many there are.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpringRates {
    /// A bound on the angular frequency of any mode.
    mode: f64,
    /// The angular frequency or the damping rate of any one link.
    link: f64,
    /// The angular frequency of any one lightly damped link.
    ringing: f64,
    /// The most damping over stiffness of any one link, in s.
    viscosity: f64,
}

impl SpringRates {
    pub fn new<'a>(nodes: &[Node], springs: impl Iterator<Item = &'a Link>) -> Self {
        let mut rates = Self::default();
        let mut tensors = Vec::new();
        for link in springs {
            let [a, b] = link.ends.map(|end| &nodes[end as usize]);
            let inverse_mass = a.inverse_mass() + b.inverse_mass();
            let (frequency, decay) = ((link.stiffness * inverse_mass).sqrt(), link.damping * inverse_mass);
            rates.link = rates.link.max(frequency).max(decay);
            rates.viscosity = rates.viscosity.max(link.damping / link.stiffness);
            if decay < 2.0 * LIGHT_DAMPING * frequency {
                rates.ringing = rates.ringing.max(frequency);
            }
            // Since (p − q)² ≤ 2p² + 2q², no mode is faster than one node alone on doubled links.
            let stiffness = link.stiffness * if a.pinned || b.pinned { 1.0 } else { 2.0 };
            let tensor =
                (b.position - a.position).try_normalize(0.0).map_or(Matrix3::identity(), |n| n * n.transpose());
            tensors.resize(nodes.len(), Matrix3::zeros());
            for end in link.ends.map(|end| end as usize) {
                tensors[end] += tensor * (stiffness * nodes[end].inverse_mass());
            }
        }
        let largest_eigenvalue = |tensor: &Matrix3<f64>| tensor.abs().row_sum().max().min(tensor.trace());
        rates.mode = tensors.iter().map(largest_eigenvalue).fold(0.0, f64::max).sqrt();
        rates
    }

    /// The fewest substeps in a frame of `seconds` at which the springs can be plain forces.
    pub fn substeps_to_follow(&self, seconds: f64) -> f64 {
        Resolution::STABLE.substeps(self.mode, seconds)
    }

    /// Whether their dampers can be plain forces too, in a substep of `h` seconds.
    pub fn can_follow_dampers(&self, h: f64) -> bool {
        self.mode * self.mode * h * (h + 2.0 * self.viscosity) < DAMPED_LIMIT
    }

    /// The fewest at which they are also accurate.
    pub fn substeps_to_show(&self, seconds: f64) -> f64 {
        let rough = Resolution::ROUGH.substeps(self.link, seconds);
        let fine = substeps_to_watch(self.ringing, seconds);
        let damped = Resolution::FINE.substeps(2.0 * self.link, seconds).min(MOST_DAMPED_SUBSTEPS);
        self.substeps_to_follow(seconds).max(rough).max(fine).max(damped)
    }
}

/// The forces on a node that is displaced by a mode, and that moves at that in a second, in N.
#[derive(Clone, Copy, Default)]
struct Response {
    spring: Vector,
    damper: Vector,
}

/// The longest stable substep of springs whose damping is a plain force too, in s; infinite if nothing can move.
///
/// A bound from each node alone would ask for twice the substeps that a vehicle needs, so the mode that goes unstable first
/// is found by power iteration.
pub fn longest_substep(nodes: &[Node], springs: impl Iterator<Item = Link>) -> f64 {
    let with_direction = |link: Link| {
        let [a, b] = link.ends.map(|end| nodes[end as usize].position);
        (link, (b - a).try_normalize(1e-9))
    };
    let springs: Vec<_> = springs.map(with_direction).collect();
    if springs.is_empty() {
        return f64::INFINITY;
    }
    let mut rng = Rng::new(0, 0);
    let mut mode: Vec<Vector> = nodes.iter().map(|node| rng.direction(-1.0) * node.inverse_mass().sqrt()).collect();
    let mut responses = vec![Response::default(); nodes.len()];
    let mut longest = f64::INFINITY;
    for _ in 0..POWER_ITERATIONS {
        responses.fill(Response::default());
        for (link, direction) in &springs {
            let [a, b] = link.ends.map(|end| end as usize);
            let apart = mode[b] - mode[a];
            // A spring of no length acts in every direction.
            let stretch = direction.map_or(apart, |along| along * along.dot(&apart));
            responses[a].spring -= stretch * link.stiffness;
            responses[b].spring += stretch * link.stiffness;
            responses[a].damper -= stretch * link.damping;
            responses[b].damper += stretch * link.damping;
        }

        // Rayleigh's quotients are the mode's K/M and C/M.
        let mass: f64 = mode.iter().zip(nodes).map(|(part, node)| node.mass * part.norm_squared()).sum();
        let each = || mode.iter().zip(&responses);
        let k = each().map(|(part, response)| part.dot(&response.spring)).sum::<f64>() / mass;
        let c = each().map(|(part, response)| part.dot(&response.damper)).sum::<f64>() / mass;
        let h = ITERATED_LIMIT / (c + (c * c + ITERATED_LIMIT * k).sqrt());
        if !h.is_finite() {
            break;
        }
        longest = longest.min(h);

        for ((part, response), node) in mode.iter_mut().zip(&responses).zip(nodes) {
            *part = (response.spring * h + response.damper * 2.0) * (h * node.inverse_mass() / mass.sqrt());
        }
    }
    longest
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;
    use crate::engine::Acts;

    const MASS: f64 = 2.0;
    const STIFFNESS: f64 = 5000.0;

    /// A straight row of like nodes, free at both ends.
    fn chain(count: u32, damping: f64) -> (Vec<Node>, Vec<Link>) {
        let node = |index: u32| Node {
            position: Vector::x() * f64::from(index),
            velocity: Vector::zeros(),
            mass: MASS,
            radius: 0.0,
            drag: 0.0,
            friction: 0.0,
            collides: false,
            pinned: false,
        };
        let link = |index: u32| Link {
            ends: [index - 1, index],
            acts: Acts::BothWays,
            rest_length: 1.0,
            stiffness: STIFFNESS,
            damping,
            strength: f32::INFINITY,
            lone: false,
            beam: false,
            gauge: false,
        };
        ((0..count).map(node).collect(), (1..count).map(link).collect())
    }

    /// The largest eigenvalue of such a row's Laplacian.
    fn eigenvalue(count: u32) -> f64 {
        2.0 + 2.0 * (PI / f64::from(count)).cos()
    }

    #[test]
    fn the_bound_is_above_a_chains_fastest_mode_and_near_it() {
        for count in [2, 5, 40] {
            let (nodes, links) = chain(count, 0.0);
            let exact = (eigenvalue(count) * STIFFNESS / MASS).sqrt();
            let ratio = SpringRates::new(&nodes, links.iter()).mode / exact;
            assert!((1.0 - 1e-12..1.1).contains(&ratio), "{count} nodes: {ratio}");
        }
    }

    #[test]
    fn power_iteration_stays_under_a_chains_limit_and_near_it() {
        for (count, damping) in [(2, 0.0), (5, 20.0), (40, 0.0), (40, 500.0)] {
            let (nodes, links) = chain(count, damping);
            let [k, c] = [STIFFNESS, damping].map(|constant| eigenvalue(count) * constant / MASS);
            let exact = ((c * c + 4.0 * k).sqrt() - c) / k;
            let ratio = longest_substep(&nodes, links.into_iter()) / exact;
            assert!((0.85..1.0).contains(&ratio), "{count} nodes at {damping} N·s/m: {ratio}");
        }
    }
}
