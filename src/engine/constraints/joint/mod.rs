//! The bones of a component, and the joints between them.
//!
//! All the joints are solved at once, side by side in vector lanes, by Jacobi's method with mass splitting (Tonge, Benevolenski and
//! Voroshilov 2012): a node that is in n joints counts as about 1/n of its mass in each, so that together they do not overshoot.

mod bones;
mod joints;
mod resident;

use bones::{Attitude, Attitudes, Records, Triangles, mobility};
pub use joints::MUSCLE_LAG;
use joints::{Bearing, Joints, Pass};
use resident::{ArticulateResident, Wiring};

use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::nodes::{Nodes, widen};
use crate::engine::simd::quad::add_scaled;
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH, Quad, Triple, prefetch};
use crate::engine::step_control::Loading;
use crate::engine::{Node, Round, SolverState, StepContext};
use crate::geometry::Turn;

/// A node in `n` joints is taken to be lighter by `n` times this. At 1, they could never overshoot.
const MASS_SPLITTING: f64 = 0.7;

/// A pin is taken to give way this much as readily as if it were free, so that no joint is singular.
const PIN_MOBILITY: f64 = 1e-3;

/// A joint may be this many times the tolerance past its limits, in radians. They are soft in life too.
const RESTING_LEEWAY: f64 = 2.7;
const MOVING_LEEWAY: f64 = 6.5;

/// A joint whose range is less than the first angle either way, in radians, gets less leeway,
/// down to that of the second.
const NARROW: f64 = 0.55;
const NARROWEST: f64 = 0.175;

/// An RMS speed that counts as moving, in m/s.
const MOVING: f64 = 0.2;

/// A limp body tumbles while its centre of mass is faster than this, in m/s. The twitch that a change of substep gives it is slower.
const TUMBLING: f64 = 0.25;

/// Friction in joints and on the ground can leave a node with a velocity that takes it no further than this in a second, in m.
const TREMOR: f64 = 1e-4;

/// With fewer substeps a second than this over the root of the tolerance, a limp body rings as it settles.
const SETTLING_RATE: f64 = 48.0;
const MOST_SETTLING_RATE: f64 = 480.0;

/// Three nodes that links keep rigid. Its X axis is from the first to the second, and its Y toward the third.
#[derive(Clone, Copy, Debug)]
pub struct Bone {
    pub nodes: [u32; 3],
    pub joint: Option<Joint>,
}

/// What turns, and stops, a bone relative to its parent.
#[derive(Clone, Copy, Debug)]
pub struct Joint {
    pub parent: u32,
    /// The joint's axes along the parent's, and along the child's. They agree in mid-range.
    pub axes: [Turn; 2],
    /// The most swing either way about the joint's Y and Z, in radians; `None` for a hinge.
    pub cone: Option<[f64; 2]>,
    /// The most turn either way about its X, in radians.
    pub twist: f64,
    /// In N·m·s per radian.
    pub damping: f64,
    /// In N·m.
    pub friction: f64,
    /// The most torque that its muscle gives, in N·m.
    pub strength: f64,
}

#[derive(Clone, Default)]
pub struct Skeleton {
    triangles: Vec<Triangles>,
    joints: Vec<Joints>,
    /// Of each block, between frames.
    bearings: Vec<Bearing>,
    /// Of each bone.
    groups: Vec<u32>,
    strictness: Vec<f64>,
    toned: bool,
    /// A quicker way to solve them, if they allow it.
    wiring: Option<Wiring>,
    /// Working space: the bones in blocks and one by one, and the angular impulses on each, from its own joint and in all.
    attitudes: Vec<Attitudes>,
    records: Records,
    impulses: [Vec<Quad>; 2],
}

impl Skeleton {
    /// The group of each bone.
    pub fn groups(&self) -> &[u32] {
        &self.groups
    }

    /// Sets the muscle that turns a bone: its target along the joint's axes, and its tone from 0 to 1.
    pub fn aim(&mut self, bone: usize, target: Turn, tone: f64) {
        self.joints[bone / MAX_WIDTH].aim(bone % MAX_WIDTH, target, tone);
    }

    /// Raises each group's error to that of its joints at the last kick. `speed` is the component's RMS, in m/s.
    pub fn add_errors(&self, errors: &mut [f64], speed: f64) {
        let leeway = RESTING_LEEWAY + (MOVING_LEEWAY - RESTING_LEEWAY) * (speed / MOVING).min(1.0);
        let overshoots = self.joints.iter().flat_map(|joints| &joints.overshoot);
        for ((&group, strictness), &overshoot) in self.groups.iter().zip(&self.strictness).zip(overshoots) {
            errors[group as usize] = errors[group as usize].max(f64::from(overshoot) * strictness / leeway);
        }
    }
}

impl Constraint for Skeleton {
    /// Each bone with its group.
    type Description = Vec<(Bone, u32)>;

    fn build(bones: Self::Description, site @ &Site { nodes, number, .. }: &Site) -> Self {
        let (blocks, bone) = (bones.len().div_ceil(MAX_WIDTH), |index: usize| &bones[index.min(bones.len() - 1)].0);
        let jointed = || (0..bones.len()).filter_map(|index| Some((index, bone(index).joint.as_ref()?)));
        let mut uses = vec![0.0; if bones.is_empty() { 0 } else { nodes.len() }];
        for (child, joint) in jointed() {
            let corners = bone(child).nodes.into_iter().chain(bone(joint.parent as usize).nodes);
            corners.for_each(|node| uses[node as usize] += MASS_SPLITTING);
        }
        let mobility_of = |index: usize| {
            let corners = bone(index).nodes.map(|node| (&nodes[node as usize], uses[node as usize]));
            let eased = |(node, uses): (&Node, f64)| if node.pinned { PIN_MOBILITY } else { uses.max(1.0) } / node.mass;
            mobility(corners.map(|(node, _)| node.position), corners.map(eased))
        };

        let (mut triangles, mut joints) = (vec![Triangles::default(); blocks], vec![Joints::idle(); blocks]);
        for index in 0..blocks * MAX_WIDTH {
            for (column, node) in triangles[index / MAX_WIDTH].nodes.iter_mut().zip(bone(index).nodes) {
                column.set(index % MAX_WIDTH, number[node as usize]);
            }
        }
        for (child, joint) in jointed() {
            joints[child / MAX_WIDTH].set(child % MAX_WIDTH, joint, [joint.parent as usize, child].map(mobility_of));
        }
        Self {
            triangles,
            joints,
            bearings: vec![Bearing::default(); blocks],
            groups: bones.iter().map(|&(_, group)| group).collect(),
            strictness: bones.iter().map(|(bone, _)| bone.joint.map_or(1.0, strictness)).collect(),
            toned: false,
            wiring: Wiring::new(bones.iter().map(|(bone, _)| bone), site),
            attitudes: vec![Attitudes::default(); blocks],
            records: std::array::from_fn(|_| vec![Quad::default(); blocks * MAX_WIDTH]),
            impulses: std::array::from_fn(|_| vec![Quad::default(); blocks * MAX_WIDTH]),
        }
    }

    fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    fn cost(&self) -> usize {
        4 * self.groups.len()
    }

    fn prefetch(&self) {
        prefetch(&self.triangles[..]);
        prefetch(&self.joints[..]);
        prefetch(&self.bearings[..]);
    }

    /// Enough to let it settle, and give its muscles their stiffness.
    fn demand(&self, nodes: &Nodes, usual: &StepContext, demands: &mut Demands) {
        let muscle_rate = self.joints.iter().map(Joints::muscle_rate).fold(0.0, f64::max);
        if muscle_rate == 0.0 && nodes.momentum(&nodes.now).norm() > TUMBLING * nodes.mass {
            demands.expect(Loading::Passing);
        }
        let settling = (SETTLING_RATE / usual.settings.tolerance.sqrt()).min(MOST_SETTLING_RATE);
        // Rounding must not make a whole number into the next.
        demands.at_least((usual.settings.seconds - 1e-12) * muscle_rate.max(settling));
    }

    fn prepare(&mut self, nodes: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        self.triangles.iter_mut().for_each(|triangles| triangles.measure(&nodes.now.positions));
        self.joints.iter_mut().zip(&self.bearings).for_each(|(joints, bearing)| joints.open(bearing));
        self.toned = self.joints.iter().any(|joints| joints.muscle_rate() > 0.0);
    }

    fn project(&mut self, kick: &mut Kick, round: Round) {
        let pass = Pass { substep: kick.substep, resists: round == Round::First, toned: self.toned };
        let (vectors, state) = (kick.context.executor.vectors, &mut kick.nodes.state);
        if let Some(wiring) = &self.wiring {
            let (triangles, joints) = (&self.triangles[0], &mut self.joints[0]);
            vectors.run(MAX_WIDTH, ArticulateResident { wiring, triangles, joints, state, pass });
        } else {
            vectors.run(self.groups.len().next_power_of_two(), Articulate { skeleton: self, state, pass });
        }
    }

    fn conclude(&self, nodes: &Nodes, outcome: &mut Outcome, errors: &mut [f64]) {
        if self.toned {
            outcome.work += self.joints.iter().map(Joints::work).sum::<f64>();
        }
        outcome.tremor = outcome.tremor.max(TREMOR);
        self.add_errors(errors, (2.0 * outcome.energy.kinetic / nodes.mass).sqrt());
    }

    fn commit(&mut self, _: &Nodes) {
        self.bearings.iter_mut().zip(&self.joints).for_each(|(bearing, joints)| *bearing = joints.bearing);
    }

    fn warm_start(&self) -> Vec<f32> {
        bytemuck::cast_slice(&self.bearings).to_vec()
    }

    fn set_warm_start(&mut self, torques: &[f32]) {
        let own: &mut [f32] = bytemuck::cast_slice_mut(&mut self.bearings);
        own.iter_mut().zip(torques).for_each(|(own, &torque)| *own = torque);
    }
}

/// What a joint's leeway is divided by.
fn strictness(joint: Joint) -> f64 {
    let narrowness = NARROW / joint.cone.map_or(joint.twist, |[y, z]| y.max(z)).clamp(NARROWEST, NARROW);
    narrowness * narrowness.sqrt()
}

struct Articulate<'a> {
    skeleton: &'a mut Skeleton,
    state: &'a mut SolverState,
    pass: Pass,
}

impl Kernel for Articulate<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Skeleton { triangles, joints, attitudes, records, impulses: [own, totals], groups, .. } = self.skeleton;
        let state = self.state;
        let rows = (0..groups.len()).step_by(L::WIDTH).map(|first| (first, first / MAX_WIDTH, first % MAX_WIDTH));
        for (first, block, lane) in rows.clone() {
            let attitude = triangles[block].attitude::<L>(cpu, lane, state);
            attitude.store(&mut attitudes[block], lane);
            attitude.write(records, first);
        }
        for (first, block, lane) in rows {
            let parent = Attitude::<L>::read(cpu, records, &joints[block].parents, lane);
            let child = Attitude::load(cpu, &attitudes[block], lane);
            let impulse = joints[block].solve(cpu, lane, [parent, child], self.pass);
            impulse.unzip(cpu, &mut own[first..]);
            impulse.unzip(cpu, &mut totals[first..]);
        }
        for (bone, &impulse) in own[..groups.len()].iter().enumerate() {
            let parent = joints[bone / MAX_WIDTH].parents.node(bone % MAX_WIDTH);
            add_scaled(&mut totals[parent as usize], impulse, -1.0);
        }
        for (block, first) in (0..groups.len()).step_by(MAX_WIDTH).enumerate() {
            let (count, mut pushes) = (MAX_WIDTH.min(groups.len() - first), [[Quad::default(); MAX_WIDTH]; 3]);
            for lane in (0..count).step_by(L::WIDTH) {
                let (impulse, _) = Triple::<L>::zip(cpu, &totals[first + lane..]);
                let shares = Attitude::load(cpu, &attitudes[block], lane).share_out(cpu, impulse);
                for (share, pushes) in shares.into_iter().zip(&mut pushes) {
                    share.unzip(cpu, &mut pushes[lane..]);
                }
            }
            // A whole block at a time, so that a shared node's pushes add up in the same order at any width.
            for (nodes, pushes) in triangles[block].nodes.iter().zip(&pushes) {
                for (lane, &push) in pushes[..count].iter().enumerate() {
                    let node = nodes.node(lane) as usize;
                    match state.velocity[node][3] {
                        0.0 => state.load_pin(node, widen(push)),
                        inverse_mass => add_scaled(&mut state.velocity[node], push, inverse_mass),
                    }
                }
            }
        }
    }
}
