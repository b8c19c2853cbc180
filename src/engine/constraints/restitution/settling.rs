//! A free body of rigid links that stands or slides on solid colliders.
//!
//! Links take up a load by being strained a little. If that gave the nodes speed, the body would rock on them as on springs, and
//! shake itself down a slope. So a drift strains them as ever, but the nodes leave it with the velocities of a rigid body.

use crate::engine::blow::{self, Blow};
use crate::engine::collision::{Hit, Nearby, TOUCHING};
use crate::engine::constraints::{Kick, Outcome};
use crate::engine::nodes::Nodes;
use crate::engine::rigid::{Point, RigidBody};
use crate::engine::{Node, StepContext, Substep, Vector, Vectors};
use crate::geometry::{Moments, across};

/// Its links have taken up their load once no node is faster than this, in m/s.
const STILL: f64 = 2e-4;

/// On each collider, the body stands on the feet that are furthest each way along these directions. The rest would add only work.
const COMPASS: [[f64; 2]; 4] = [[1.0, 1.0], [1.0, -1.0], [1.0, 0.0], [0.0, 1.0]];

/// At rest, it starts and stops settling by turns. That leaves its feet trembling at about the speed of a fall this long, in s.
const TREMOR_TIME: f64 = 2e-5;

/// One that is slower than this, in m/s, is standing, and will soon sleep.
const STANDING_SPEED: f64 = 0.1;
/// Its lean falls as 1/substeps², and the tolerance alone would allow millimetres. So it takes this many substeps...
const UPRIGHT_SUBSTEPS: f64 = 12.0;
/// ...as long as they come to no more than this many substeps of a link, which is about 0.1 ms...
const UPRIGHT_WORK: f64 = 20_000.0;
/// ...and fewer at a tolerance that is looser than this.
const UPRIGHT_TOLERANCE: f64 = 0.01;

#[derive(Clone)]
pub struct Settling {
    link_count: usize,
    /// The harmonic mean of its nodes' variances along its principal axes, which the least of those rules, in m².
    thinness: f64,
    /// Whether it was moving before the present kick; false in a drift that follows none.
    is_moving: bool,
    /// Of each node in the middle of the drift, which is where its velocity belongs, in m.
    positions: Vec<Vector>,
    /// Of the coming drift, by collider.
    feet: Vec<Foot>,
    blows: Vec<Blow>,
    /// As it would then move if it were rigid; `None` if it is to be left as it is.
    supported: Option<RigidBody>,
}

/// A node that touches a collider, before the drift.
#[derive(Clone)]
struct Foot {
    hit: Hit,
    /// In m, and in m/s.
    displacement: Vector,
    velocity: Vector,
    /// Its place among the blows, if the body stands on it.
    blow: Option<usize>,
}

impl Settling {
    /// With room for all the nodes to touch a collider at once.
    pub fn new(nodes: &[Node], link_count: usize) -> Self {
        let spread = Moments::of_points(nodes.iter().map(|node| (node.position - nodes[0].position, 1.0))).spread();
        Self {
            link_count,
            thinness: spread.try_inverse().map_or(f64::INFINITY, |inverse| 3.0 / inverse.trace()),
            is_moving: false,
            positions: vec![Vector::zeros(); nodes.len()],
            feet: Vec::with_capacity(nodes.len()),
            blows: Vec::with_capacity(nodes.len()),
            supported: None,
        }
    }

    pub fn fewest_substeps(&self, nodes: &Nodes, tolerance: f64) -> f64 {
        let is_standing = nodes.now.velocities[nodes.anchor].norm() < STANDING_SPEED;
        let strictness = (UPRIGHT_TOLERANCE / tolerance).min(1.0);
        if is_standing { strictness * (UPRIGHT_WORK / self.link_count as f64).min(UPRIGHT_SUBSTEPS) } else { 0.0 }
    }

    /// After an attempt that left its worst link with this strain.
    pub fn conclude(&self, nodes: &Nodes, peak_strain: f64, context: &StepContext, outcome: &mut Outcome) {
        let slenderness = self.slenderness(nodes, context.gravity).max(1.0);
        // This is about its weight over what would buckle it (Greenhill 1881), beyond a cube's, for which the tolerance is enough.
        let sway = peak_strain * (slenderness - 1.0);
        outcome.hazard = outcome.hazard.max(sway / context.settings.tolerance);
        // Its height is a lever.
        outcome.tremor = outcome.tremor.max(TREMOR_TIME * context.gravity.norm() * slenderness.sqrt());
    }

    /// About the square of its height over its thickness at the end of the frame; 1 for a cube.
    fn slenderness(&self, nodes: &Nodes, gravity: Vector) -> f64 {
        let (down, positions) = (gravity.try_normalize(0.0).unwrap_or_default(), &nodes.next.positions[..nodes.count]);
        let depths = || positions.iter().map(|position| (position - positions[0]).dot(&down));
        let mean = depths().sum::<f64>() / nodes.count as f64;
        let variance = depths().map(|depth| (depth - mean) * (depth - mean)).sum::<f64>() / nodes.count as f64;
        variance / self.thinness
    }

    /// Before any force acts in a kick.
    pub fn note_motion(&mut self, kick: &Kick) {
        let (nodes, observer) = (&kick.nodes, kick.earlier_observer_velocity());
        let is_moving = |node| (nodes.state.velocity_of(node) + observer).norm_squared() > STILL * STILL;
        self.is_moving = kick.nearby.count() > 0 && (0..nodes.count).any(is_moving);
    }

    pub fn before_drift(&mut self, nodes: &Nodes, nearby: &Nearby, substep: Substep, vectors: Vectors) {
        if !std::mem::take(&mut self.is_moving) || !nearby.are_all_firm() {
            return;
        }
        let (state, h) = (&nodes.state, f64::from(substep.duration));
        self.feet.clear();
        nearby.hits(state, substep, TOUCHING as f32, vectors).for_each(|hit| {
            let (displacement, velocity) = (state.displacement_of(hit.node), state.velocity_of(hit.node));
            self.feet.push(Foot { hit, displacement, velocity, blow: None });
        });
        if self.feet.is_empty() {
            return;
        }
        let positions = &mut self.positions;
        for (node, position) in positions.iter_mut().enumerate() {
            *position = nodes.position(node) + state.velocity_of(node) * (0.5 * h);
        }
        self.blows.clear();
        for feet in self.feet.chunk_by_mut(|a, b| a.hit.obstacle == b.hit.obstacle) {
            stand_on_outermost(feet, positions, &mut self.blows);
        }

        let point =
            |node| Point { mass: nodes.masses[node], position: positions[node], velocity: state.velocity_of(node) };
        let mut bodies = [RigidBody::of((0..nodes.count).map(point))];
        self.supported = blow::support(&mut self.blows, &mut bodies, h, nodes.observer.gravity).then_some(bodies[0]);
    }

    pub fn after_drift(&mut self, nodes: &mut Nodes, nearby: &mut Nearby, substep: Substep) {
        let Some(body) = self.supported.take() else { return };
        let state = &mut nodes.state;
        for Foot { hit, displacement, velocity, blow } in &self.feet {
            // The blow takes the place of what the collider gave the node alone.
            let due = blow.and_then(|blow| self.blows[blow].impulse()).unwrap_or_default() / nodes.masses[hit.node];
            let given = state.velocity_of(hit.node) - velocity;
            nearby.credit(hit, (due - given) * f64::from(substep.counted));
            // So that it is taken back once, if the node is on two.
            state.set_velocity(hit.node, *velocity);

            // A foot slides only as the body does, however little of the load it has yet taken.
            let rigidly = displacement + body.velocity_at(self.positions[hit.node]) * f64::from(substep.duration);
            let lift = (state.displacement_of(hit.node) - rigidly).dot(&hit.normal);
            state.set_displacement(hit.node, rigidly + hit.normal * lift);
        }
        for (node, &position) in self.positions.iter().enumerate() {
            state.set_velocity(node, body.velocity_at(position));
        }
    }
}

/// Adds the blows of some of the feet that are on one collider.
fn stand_on_outermost(feet: &mut [Foot], positions: &[Vector], blows: &mut Vec<Blow>) {
    let [east, north] = across(feet[0].hit.normal);
    for direction in COMPASS.map(|[x, y]| east * x + north * y).into_iter().flat_map(|way| [way, -way]) {
        let reach = |foot: &Foot| positions[foot.hit.node].dot(&direction);
        let outermost = feet.iter_mut().max_by(|a, b| reach(a).total_cmp(&reach(b)));
        if let Some(Foot { hit, blow: blow @ None, .. }) = outermost {
            *blow = Some(blows.len());
            blows.push(Blow::of(hit, positions[hit.node], 0));
        }
    }
}
