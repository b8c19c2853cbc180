//! Drifts the nodes, and puts them out of the solid colliders. Each component keeps its own list of those, and its own origin.

use bytemuck::{Pod, Zeroable};

use crate::engine::collision::nodes::{self, NARROWEST_WEDGE};
use crate::engine::collision::{Carrier, SLOWEST_BOUNCE, Solid, TOUCHING};
use crate::engine::gpu::{Attempt, Shader, Submission, Table, Vec3, constants};

/// Of one component, since each has a bit in a ball of `obstacles.wgsl`.
pub const MOST_OBSTACLES: usize = 32;

pub const OBSTACLES: &str = include_str!("obstacles.wgsl");

static SHADER: Shader = Shader {
    name: "drift",
    sources: &[OBSTACLES, include_str!("drift.wgsl")],
    constants: constants![NARROWEST_WEDGE, SLOWEST_BOUNCE, TOUCHING],
    has_nodes: true,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Obstacle {
    axes: [[f32; 4]; 3],
    low: Vec3,
    shape: u32,
    high: Vec3,
    moves: u32,
    center: Vec3,
    radius: f32,
    velocity: Vec3,
    root_friction: f32,
    spin: Vec3,
    restitution: f32,
}

#[derive(Default)]
pub struct DriftOnGpu {
    /// A `Ball` of `obstacles.wgsl` for each node; empty if there are no obstacles.
    pub balls: Table<[f32; 12]>,
    /// Those of each component in turn, for each kick.
    pub obstacles: Table<Obstacle>,
    /// An `Account` for each node with each of its component's obstacles.
    pub accounts: Table<[f32; 8]>,
}

impl Obstacle {
    // As in `obstacles.wgsl`.
    const PLANE: u32 = 0;
    const CAPSULE: u32 = 1;
    const BOX: u32 = 2;

    fn of(own: &nodes::Obstacle) -> Self {
        let moving = Self {
            moves: own.moves.into(),
            center: own.center.into(),
            velocity: own.velocity.into(),
            root_friction: own.root_friction,
            spin: own.spin.unwrap_or_default().into(),
            restitution: own.restitution,
            ..Self::zeroed()
        };
        let along = |axis: nalgebra::Vector3<f32>| [axis.push(0.0).into(); 3];
        match own.solid {
            Solid::Plane { normal, offset } => {
                Self { shape: Self::PLANE, axes: along(normal), high: [offset; 3], ..moving }
            }
            Solid::Sphere { radius, .. } => Self { shape: Self::CAPSULE, radius, ..moving },
            Solid::Capsule { axis, half_length, radius, .. } => {
                Self { shape: Self::CAPSULE, axes: along(axis), high: [half_length; 3], radius, ..moving }
            }
            Solid::Box(slabs) => Self {
                shape: Self::BOX,
                axes: slabs.map(|(axis, _)| axis.push(0.0).into()),
                low: slabs.map(|(_, [low, _])| low),
                high: slabs.map(|(_, [_, high])| high),
                ..moving
            },
        }
    }
}

impl DriftOnGpu {
    pub fn load(&mut self, components: &mut [impl Carrier], attempt: &Attempt, submission: &mut Submission) {
        let has_obstacles = components.iter().any(|own| !own.nearby().colliders.is_empty());
        let node_count: usize = components.iter().map(|own| own.nodes().count).sum();
        let account_count: usize = components.iter().map(|own| own.nodes().count * own.nearby().colliders.len()).sum();
        let mut obstacles = Vec::new();
        for now in attempt.moments().filter(|_| has_obstacles) {
            for nearby in components.iter_mut().map(Carrier::nearby_mut) {
                nearby.place_obstacles(
                    (now.substep, now.time + attempt.duration()),
                    &attempt.observer,
                    attempt.context,
                );
                obstacles.extend(nearby.obstacles.iter().map(Obstacle::of));
            }
        }
        submission.reserve(&mut self.balls, if has_obstacles { node_count } else { 0 });
        submission.write(&mut self.obstacles, &obstacles);
        submission.clear(&mut self.accounts, account_count as u32);
    }

    pub fn obstacles_in_a_kick(&self, attempt: &Attempt) -> u32 {
        self.obstacles.count() / (attempt.substeps + 1)
    }

    pub fn drift(&self, node_count: u32, attempt: &Attempt, submission: &mut Submission) {
        let program = submission.bind(&SHADER, &[&self.balls, &self.obstacles, &self.accounts]);
        submission.run(program, "drift", 0..node_count, self.obstacles_in_a_kick(attempt));
    }
}
