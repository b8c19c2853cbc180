//! Drifts the nodes, and puts them out of the solid colliders. Each component keeps its own list of those, and its own origin.

use bytemuck::{Pod, Zeroable};

use crate::engine::collision::nodes::{self, NARROWEST_WEDGE};
use crate::engine::collision::{Nearby, SLOWEST_BOUNCE, Solid, TOUCHING};
use crate::engine::constraints::Outcome;
use crate::engine::gpu::{Attempt, Results, Shader, Submission, Table, Vec3, constants, widen};
use crate::engine::simd::{MAX_WIDTH, set_lane};

/// Of one component, since each has a bit in a [`Ball`].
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
pub struct Ball {
    start: Vec3,
    radius: f32,
    root_friction: f32,
    restitution: f32,
    admitted: u32,
    first_obstacle: u32,
    obstacle_count: u32,
    first_account: u32,
    padding: [u32; 2],
}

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

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Account {
    given: Vec3,
    depth: f32,
    arm: Vec3,
    was_outrun: u32,
}

#[derive(Default)]
pub struct DriftOnGpu {
    /// Of each node; empty if there are no obstacles.
    pub balls: Table<Ball>,
    /// Those of each component in turn, for each kick.
    pub obstacles: Table<Obstacle>,
    pub accounts: Table<Account>,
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
    /// Takes what is near each component, and how many nodes that has.
    pub fn load(&mut self, components: &mut [(&mut Nearby, usize)], attempt: &Attempt, submission: &mut Submission) {
        let (mut balls, mut first_obstacle, mut first_account) = (Vec::new(), 0, 0);
        let has_obstacles = components.iter().any(|(nearby, _)| !nearby.colliders.is_empty());
        for (nearby, node_count) in components.iter().filter(|_| has_obstacles) {
            let count = nearby.colliders.len();
            balls.extend((0..*node_count).map(|node| {
                let (block, lane) = (&nearby.blocks[node / MAX_WIDTH], node % MAX_WIDTH);
                let accounts = nearby.accounts[node / MAX_WIDTH * count..][..count].iter().rev();
                Ball {
                    start: block.start.map(|column| column[lane]),
                    radius: block.radius[lane],
                    root_friction: block.root_friction[lane],
                    restitution: block.restitution[lane],
                    admitted: accounts.fold(0, |bits, account| bits << 1 | u32::from(account.admitted[lane] > 0.0)),
                    first_obstacle,
                    obstacle_count: count as u32,
                    first_account: first_account + (node * count) as u32,
                    padding: [0; 2],
                }
            }));
            first_obstacle += count as u32;
            first_account += (node_count * count) as u32;
        }
        let mut obstacles = Vec::new();
        for now in attempt.moments().filter(|_| has_obstacles) {
            for (nearby, _) in components.iter_mut() {
                nearby.place_obstacles(
                    (now.substep, now.time + attempt.duration()),
                    &attempt.observer,
                    attempt.context,
                );
                obstacles.extend(nearby.obstacles.iter().map(Obstacle::of));
            }
        }
        submission.write(&mut self.balls, &balls);
        submission.write(&mut self.obstacles, &obstacles);
        submission.clear(&mut self.accounts, first_account);
        submission.fetch(&mut self.accounts);
    }

    pub fn obstacles_in_a_kick(&self, attempt: &Attempt) -> u32 {
        self.obstacles.count() / (attempt.substeps + 1)
    }

    pub fn drift(&self, node_count: u32, attempt: &Attempt, submission: &mut Submission) {
        let program = submission.bind(&SHADER, &[&self.balls, &self.obstacles, &self.accounts]);
        submission.run(program, "drift", 0..node_count, self.obstacles_in_a_kick(attempt));
    }

    /// Whether any node took so long a step near an obstacle that it may have gone through.
    pub fn was_outrun(&self, results: &Results) -> bool {
        results.of(&self.accounts).iter().any(|own| own.was_outrun != 0)
    }

    /// Fills in their accounts, and returns whether any collider acted.
    pub fn unload(&self, components: &mut [(&mut Nearby, usize)], results: &Results) -> Outcome {
        let (mut accounts, mut outcome) = (results.of(&self.accounts).iter(), Outcome::default());
        for (nearby, node_count) in components {
            let count = nearby.colliders.len();
            let places = (0..*node_count).flat_map(|node| (0..count).map(move |obstacle| (node, obstacle)));
            for ((node, obstacle), own) in places.zip(&mut accounts).filter(|(_, own)| own.depth > 0.0) {
                let account = &mut nearby.accounts[node / MAX_WIDTH * count + obstacle];
                set_lane(&mut account.given, node % MAX_WIDTH, widen(own.given));
                set_lane(&mut account.arm, node % MAX_WIDTH, widen(own.arm));
                outcome.held = true;
                outcome.pushed |= nearby.obstacles[obstacle].moves;
            }
        }
        Outcome { driven: outcome.pushed, ..outcome }
    }
}
