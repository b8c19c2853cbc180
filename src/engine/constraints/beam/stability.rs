//! The longest substep at which beams can be plain forces.
//!
//! With stiffness K, damping C and mass M, Verlet's method is stable while h²K + 2hC < 4M. A bound
//! from each node alone would ask for twice the substeps that a vehicle needs, so the mode that
//! goes unstable first is found by power iteration.

use super::member::Member;
use crate::engine::{Node, Vector};
use crate::geometry::Rng;

/// In place of the 4: for what the iteration leaves out, and for shapes that change.
const LIMIT: f64 = 3.5;

const ITERATIONS: usize = 40;

/// In s; infinite if nothing can move.
pub fn longest_substep(members: &[Member], nodes: &[Node]) -> f64 {
    let spring = |member: &Member| {
        let [a, b] = member.link.ends.map(|end| end as usize);
        ([a, b], (nodes[b].position - nodes[a].position).try_normalize(1e-9), member.hardest())
    };
    let springs: Vec<_> = members.iter().map(spring).collect();
    let mut rng = Rng::new(0, 0);
    let mut mode: Vec<Vector> = nodes.iter().map(|node| rng.direction(-1.0) * node.inverse_mass().sqrt()).collect();
    let (mut forces, mut longest) = (vec![[Vector::zeros(); 2]; nodes.len()], f64::INFINITY);
    for _ in 0..ITERATIONS {
        forces.fill([Vector::zeros(); 2]);
        for &([a, b], direction, constants) in &springs {
            // A beam of no length acts in every direction.
            let change = direction.map_or(mode[b] - mode[a], |along| along * along.dot(&(mode[b] - mode[a])));
            for (kind, constant) in constants.into_iter().enumerate() {
                (forces[a][kind], forces[b][kind]) =
                    (forces[a][kind] - change * constant, forces[b][kind] + change * constant);
            }
        }
        let mass: f64 = mode.iter().zip(nodes).map(|(part, node)| node.mass * part.norm_squared()).sum();
        let [k, c] =
            [0, 1].map(|kind| mode.iter().zip(&forces).map(|(part, force)| part.dot(&force[kind])).sum::<f64>() / mass);
        let h = LIMIT / (c + (c * c + LIMIT * k).sqrt());
        if !h.is_finite() {
            break;
        }
        longest = longest.min(h);
        for ((part, [spring, damper]), node) in mode.iter_mut().zip(&forces).zip(nodes) {
            *part = (spring * h + damper * 2.0) * (h * node.inverse_mass() / mass.sqrt());
        }
    }
    longest
}
