//! Whether rigid links make one rigid body of their nodes, and whether pins can hold such a body still.

use nalgebra::Matrix3;

use crate::engine::{Acts, Link, Node, Vector};
use crate::geometry::Incidence;

/// Pins are a hinge if they are off one line by less than the first share of its length, and the second of the body's shortest link.
const HINGE_WIDTH: f64 = 1e-3;
const HINGE_WIDTH_IN_LINKS: f64 = 0.5;

/// What holds a body's nodes in their places.
#[derive(Clone, Copy, Default)]
pub enum Bracing {
    #[default]
    Links,
    /// With [shape matching](super::shape_match), which stiffens links that are nearly in a plane.
    Matched,
}

impl Bracing {
    /// Three links hold a node if the square of the volume that their directions span is over this. With matching, that need only be
    /// more than rounding leaves of links that are in a plane.
    fn least_span(self) -> f64 {
        match self {
            Self::Links => 1e-3,
            Self::Matched => 1e-13,
        }
    }
}

/// If they are all on one line, the body can swing about that. Its `shortest_link` is in m.
pub fn pins_span_a_plane<'a>(nodes: impl Iterator<Item = &'a Node> + Clone, shortest_link: f64) -> bool {
    let pins = || nodes.clone().filter(|node| node.pinned).map(|node| node.position);
    let Some(first) = pins().next() else { return false };
    let arms = || pins().map(|pin| pin - first);
    let longest = arms().max_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared())).unwrap_or_default();
    let width = (HINGE_WIDTH * longest.norm()).min(HINGE_WIDTH_IN_LINKS * shortest_link);
    arms().any(|arm| arm.cross(&longest).norm() > width * longest.norm())
}

/// The least of their lengths that is not zero, in m.
pub fn shortest<'a>(links: impl Iterator<Item = &'a Link>) -> f64 {
    links.map(|link| link.rest_length).filter(|&length| length > 0.0).fold(f64::INFINITY, f64::min)
}

/// Whether a link always keeps its length.
fn is_rod(link: &Link) -> bool {
    link.is_rigid() && !link.beam && link.acts == Acts::BothWays && link.strength.is_infinite()
}

/// That is so of a braced lattice or a space truss, if none of its rigid links can break.
pub fn is_one_rigid_body(nodes: &[Node], links: &[Link], bracing: Bracing) -> bool {
    let has_enough = nodes.len() >= 4 && links.iter().filter(|link| is_rod(link)).count() + 6 >= 3 * nodes.len();
    let can_break = links.iter().any(|link| link.strength.is_finite());
    has_enough && !can_break && rigid_part(nodes, links, bracing).is_some_and(|part| !part.contains(&false))
}

/// Whether each node is of one rigid body with the first. That is grown from a triangle, by each node that three links which are
/// not in a plane hold to it (Henneberg 1911). This misses some rigid frames, but never takes in a node that is loose.
/// `None` if there is no triangle to start from.
pub fn rigid_part(nodes: &[Node], links: &[Link], bracing: Bracing) -> Option<Vec<bool>> {
    let least_span = bracing.least_span();
    let rods = || links.iter().filter(|link| is_rod(link));
    let neighbours = Incidence::neighbours(nodes.len(), rods().map(|link| link.ends));
    let position = |node: u32| nodes[node as usize].position;
    let direction = |from: u32, to: u32| (position(to) - position(from)).try_normalize(0.0).unwrap_or_default();
    let is_a_triangle = |&[a, b, c]: &[u32; 3]| {
        neighbours.at(b as usize).contains(&c) && direction(a, b).cross(&direction(a, c)).norm_squared() > least_span
    };
    let firsts @ &[second, ..] = neighbours.at(0) else { return None };
    let seed = firsts.iter().map(|&third| [0, second, third]).find(is_a_triangle)?;

    // For each node outside the body, the sum of d dᵀ over its links to that.
    let mut holds = vec![Some(Matrix3::zeros()); nodes.len()];
    seed.iter().for_each(|&node| holds[node as usize] = None);
    let mut joined = seed.to_vec();
    while let Some(node) = joined.pop() {
        for &other in neighbours.at(node as usize) {
            let along: Vector = direction(node, other);
            let is_held = |hold: &mut Matrix3<f64>| {
                *hold += along * along.transpose();
                hold.determinant() > least_span
            };
            joined.extend(holds[other as usize].take_if(is_held).map(|_| other));
        }
    }
    Some(holds.iter().map(Option::is_none).collect())
}
