//! A component's nodes, constraints and bodies.

use super::Payload;
use super::swept_bounds::SweptBounds;
use crate::engine::blow::Recoil;
use crate::engine::collision::Nearby;
use crate::engine::constraints::distance::Strands;
use crate::engine::constraints::{Constraint, Constraints, Descriptions, Outcome, Site};
use crate::engine::energy::Energy;
use crate::engine::nodes::Nodes;
use crate::engine::simd::MAX_WIDTH;
use crate::engine::{Body, Executor, Link, Method, Node, SetReading, Vector};

/// What a component is made from. Links and constraints refer to nodes by their place here.
#[derive(Default)]
pub struct Blueprint {
    pub nodes: Vec<Node>,
    pub bodies: Vec<Body>,
    pub links: Vec<Link>,
    /// The group of each link, and how many there are. The tolerance holds for each group on its own.
    pub link_groups: Vec<u32>,
    pub group_count: usize,
    pub constraints: Descriptions,
}

#[derive(Clone)]
pub struct System {
    /// Its clones have the same, and one that is built anew has another.
    #[cfg(feature = "gpu")]
    pub identity: std::sync::Arc<()>,
    pub nodes: Nodes,
    pub constraints: Constraints,
    /// Of a substep, where a link's is 1.
    pub cost: usize,

    pub bodies: Vec<Body>,
    pub payload: Payload,
    pub swept: SweptBounds,
    pub nearby: Nearby,

    /// Of the latest attempt at a frame.
    pub method: Method,
    pub stable_share: f64,
    pub outcome: Outcome,
    /// For each group, the larger of its RMS strain and its worst overshoot of a limit.
    pub errors: Vec<f64>,
}

impl System {
    /// `width` is that of the vectors.
    pub fn new(blueprint: Blueprint, width: usize) -> Self {
        let Blueprint { nodes, mut bodies, links, link_groups, group_count, constraints } = blueprint;
        let strands = Strands::new(&nodes, &links);
        let number = strands.number_nodes(nodes.len());
        let has_sheet = bodies.iter().any(|body| body.is_sheet);
        let site = Site {
            nodes: &nodes,
            number: &number,
            links: &links,
            link_groups: &link_groups,
            group_count,
            strands: &strands,
            has_sheet,
            has_bones: !constraints.joints.is_empty(),
            width,
        };
        let mut constraints = Constraints::new(constraints, &site);
        if !(constraints.bends.is_empty() && constraints.rods.is_empty() && constraints.angles.is_empty()) {
            constraints.links.keep_true_masses();
        }
        // A rigid body cannot come to touch itself, and searching one that spins is dear.
        if constraints.restitution.recoil() == Recoil::Rigid {
            bodies.iter_mut().for_each(|body| body.self_collision = false);
        }
        // A large sheet's would otherwise add to the peak of memory.
        drop((strands, links));
        let (mut length, mut cost) = (nodes.len() + 1, nodes.len());
        constraints.each(|kind| (length, cost) = (length.max(kind.reach()), cost + kind.cost()));
        let length = length.next_multiple_of(MAX_WIDTH);
        Self {
            #[cfg(feature = "gpu")]
            identity: Default::default(),
            nearby: Nearby::new(&nodes, &bodies, &number, length),
            nodes: Nodes::new(&nodes, number, length),
            constraints,
            cost,
            payload: Payload::new(&nodes, &bodies, has_sheet),
            bodies,
            swept: SweptBounds::default(),
            method: Method::default(),
            stable_share: 0.0,
            outcome: Outcome::default(),
            errors: vec![0.0; group_count],
        }
    }

    /// Measures the constraints as they are now, which the next substeps then start from.
    pub fn measure(&mut self, executor: Executor) {
        self.constraints.each_mut(|kind| kind.measure(&self.nodes.now.positions, 0.0, executor));
    }

    /// After the nodes' present positions have changed.
    pub fn note_move(&mut self) {
        self.bodies.iter_mut().for_each(|body| body.parts.forget_boxes());
    }

    /// Has the coming frame tried without it for each body that is now star-shaped.
    pub fn spare_self_collision(&mut self) {
        for body in &mut self.bodies {
            body.is_clear_of_itself = body.is_star_shaped(&self.nodes.now.positions, &self.nodes.number);
        }
    }

    /// Takes that back for each that the attempt has left otherwise. Returns whether there were any.
    pub fn restore_self_collision(&mut self) -> bool {
        let mut has_folded = false;
        for body in self.bodies.iter_mut().filter(|body| body.is_clear_of_itself) {
            body.is_clear_of_itself = body.is_star_shaped(&self.nodes.next.positions, &self.nodes.number);
            has_folded |= !body.is_clear_of_itself;
        }
        has_folded
    }

    /// Now, if that is when it was last measured.
    pub fn energy(&self, gravity: Vector) -> Energy {
        let elastic = self.sum(|kind| kind.elastic_energy(&self.nodes.now.positions));
        Energy::of(self.nodes.present_sums(), gravity, elastic)
    }

    /// At these positions, in J.
    pub fn reserve_energy(&self, positions: &[Vector]) -> f64 {
        self.sum(|kind| kind.reserve_energy(positions))
    }

    /// The fewest substeps in a frame of `seconds` at which nothing acts softer than it should.
    pub fn stable_substeps(&self, seconds: f64) -> f64 {
        let mut most = 0.0_f64;
        self.constraints.each(|kind| most = most.max(kind.stable_substeps(seconds)));
        most
    }

    /// `None` if nothing in it takes a set.
    pub fn read_set(&self) -> Option<SetReading> {
        let mut all = None;
        self.constraints.each(|kind| all = SetReading::and(all, kind.read_set()));
        all
    }

    pub fn is_powered(&self) -> bool {
        self.any(|kind| kind.is_powered())
    }

    pub fn feels_wind(&self) -> bool {
        self.any(|kind| kind.feels_wind())
    }

    pub fn has_pins(&self) -> bool {
        !self.constraints.pins.is_empty()
    }

    #[inline(always)]
    fn sum<T: Default + std::ops::AddAssign>(&self, part: impl Fn(&dyn Constraint) -> T) -> T {
        let mut sum = T::default();
        self.constraints.each(|kind| sum += part(kind));
        sum
    }

    #[inline(always)]
    fn any(&self, test: impl Fn(&dyn Constraint) -> bool) -> bool {
        self.sum(|kind| usize::from(test(kind))) > 0
    }
}
