//! Springy beams, side by side in vector lanes.
//!
//! The kernel knows only Hooke's law, a damper for each way, and going slack. A beam that is outside the range where that is its
//! whole law is handed to its [`Member`].

use super::junctions::Junctions;
use super::member::{Member, Moment};
use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH, Places, Quad, Triple, set_lane};
use crate::engine::{SolverState, Substep, Vector};

/// Lanes that hold no beam have no stiffness. Lengths are in m, and forces in N.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub struct Block {
    /// At the start of the frame.
    edge: [Column; 3],
    length: Column,
    /// That length less the present rest length.
    stretch: Column,
    /// How much longer it had grown by the last kick.
    grown: Column,
    /// How fast its damper then took it to be growing, in m/s.
    rate: Column,
    stiffness: Column,
    damping: Column,
    /// See [`Member::plain_range`].
    plain: [Column; 2],
    strength: Column,
    /// In the frame being tried: the impulse in N·s, and the tension of the largest magnitude.
    pub impulse: Column,
    pub peak: Column,
    ends: [Places; 2],
    /// At the start of the frame.
    rest_lengths: [f64; MAX_WIDTH],
    /// These two are read only if it is lopsided. The sign is 1 for a rope, −1 for a strut, and otherwise 0.
    rebound_damping: Column,
    sign: Column,
    /// Whether any member acts otherwise one way than the other.
    is_lopsided: bool,
    /// Whether its members may have changed since it was loaded.
    pub stale: bool,
}

impl Block {
    /// `ends` are each member's, by their final places and either way round.
    pub fn new(members: &[Member], ends: &[[u32; 2]]) -> Self {
        let ends = [0, 1].map(|end| Places::new(|lane| ends.get(lane).map_or(0, |own| own[end])));
        let mut block = Self { ends, stale: true, ..Self::default() };
        for (lane, member) in members.iter().enumerate() {
            block.sign[lane] = member.link.acts.sign();
            block.is_lopsided |= block.sign[lane] != 0.0 || member.rebound_damping() != member.link.damping;
        }
        block
    }

    /// Takes its members' laws, with their stiffness times `softening`.
    pub fn load(&mut self, members: &[Member], softening: f64) {
        for (lane, member) in members.iter().enumerate() {
            self.stiffness[lane] = (member.link.stiffness * softening) as f32;
            self.damping[lane] = (member.link.damping * softening.sqrt()) as f32;
            self.rebound_damping[lane] = (member.rebound_damping() * softening.sqrt()) as f32;
            (self.strength[lane], self.rest_lengths[lane]) = (member.law.strength.force as f32, member.rest_length());
            [self.plain[0][lane], self.plain[1][lane]] = member.plain_range(softening).map(|bound| bound as f32);
        }
        self.stale = false;
    }

    /// Starts an attempt at a frame from these positions.
    pub fn open(&mut self, positions: &[Vector]) {
        for lane in 0..MAX_WIDTH {
            let edge = positions[self.ends[1].node(lane) as usize] - positions[self.ends[0].node(lane) as usize];
            let length = edge.norm();
            set_lane(&mut self.edge, lane, edge);
            (self.length[lane], self.stretch[lane]) = (length as f32, (length - self.rest_lengths[lane]) as f32);
        }
        (self.impulse, self.peak) = Default::default();
    }

    /// At the last kick, in J.
    pub fn energy(&self, members: &[Member], softening: f64) -> f64 {
        let stretch = |lane: usize| f64::from(self.stretch[lane] + self.grown[lane]);
        if self.stale {
            let whole = members.iter().enumerate().filter(|(_, member)| member.attempt.broke.is_none());
            return softening * whole.map(|(lane, member)| member.energy(stretch(lane))).sum::<f64>();
        }
        let taut = (0..MAX_WIDTH).filter(|&lane| stretch(lane) * f64::from(self.sign[lane]) >= 0.0);
        0.5 * taut.map(|lane| f64::from(self.stiffness[lane]) * stretch(lane) * stretch(lane)).sum::<f64>()
    }

    /// Of the lanes from `lane` on, by their stretch in m and its rate in m/s.
    #[inline(always)]
    fn tension<L: Lanes>(&self, cpu: L::Cpu, lane: usize, stretch: L, rate: L) -> L {
        let elastic = stretch * L::load(cpu, &self.stiffness[lane..]);
        let damping = L::load(cpu, &self.damping[lane..]);
        if !self.is_lopsided {
            return elastic + rate * damping;
        }
        let (zero, sign) = (L::splat(cpu, 0.0), L::load(cpu, &self.sign[lane..]));
        let tension = elastic + rate * L::select(zero.less(rate), L::load(cpu, &self.rebound_damping[lane..]), damping);
        let is_slack = (stretch * sign).smaller(tension * sign).less(zero);
        L::select(is_slack, zero, tension)
    }

    /// Mends the tension of each of these lanes that is not plain.
    #[inline(never)]
    fn refer(&mut self, pass: &mut Pass, first: usize, lanes: std::ops::Range<usize>, tensions: &mut Column) {
        for lane in lanes {
            let stretch = self.stretch[lane] + self.grown[lane];
            if stretch < self.plain[0][lane]
                || self.plain[1][lane] < stretch
                || self.strength[lane] < tensions[lane].abs()
            {
                let member = &mut pass.members[first + lane];
                let before = member.attempt.flowed + member.attempt.extended;
                tensions[lane] =
                    member.respond(stretch.into(), self.rate[lane].into(), pass.softening, pass.moment) as f32;
                let change = member.attempt.flowed + member.attempt.extended - before;
                if member.attempt.broke.is_some() {
                    // No stretch is plain from now on, so its member has every say.
                    self.plain[0][lane] = f32::INFINITY;
                } else if change != 0.0 {
                    self.stretch[lane] -= change as f32;
                    self.plain[1][lane] = member.plain_range(pass.softening)[1] as f32;
                }
                self.stale = true;
            }
        }
    }
}

/// What a kick is given, besides the blocks and the nodes.
pub struct Pass<'a> {
    pub members: &'a mut [Member],
    pub substep: Substep,
    pub moment: Moment,
    pub softening: f64,
    /// The share of its last rate that a damper keeps.
    pub smoothing: f32,
}

/// Applies the beams as forces.
pub struct Push<'a> {
    pub blocks: &'a mut [Block],
    pub junctions: &'a Junctions,
    /// Working space: each beam's on its first end, in N·s.
    pub pulls: &'a mut [Quad],
    pub state: &'a mut SolverState,
    /// The velocities as the frame opens, before any force.
    pub earlier: &'a [Quad],
    pub pass: Pass<'a>,
}

impl Kernel for Push<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { blocks, junctions, pulls, state, earlier, mut pass } = self;
        let (substep, tiny) = (pass.substep, L::splat(cpu, 1e-12));
        let (time, frequency) = (L::splat(cpu, substep.kick_time()), L::splat(cpu, substep.duration.recip()));
        let smoothing = L::splat(cpu, pass.smoothing);
        let (displacement, mut tensions) = (&state.displacement[..], Column::default());
        for (index, block) in blocks.iter_mut().enumerate() {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let (start, moved) = (
                    Triple::<L>::load(cpu, &block.edge, lane),
                    block.ends[1].less(cpu, &block.ends[0], displacement, lane),
                );
                let edge = start + moved;
                let length = edge.norm() + tiny;
                // One division serves for both the direction and the change in length, which has a form that does not cancel.
                let both_lengths = length + L::load(cpu, &block.length[lane..]);
                let reciprocal = L::splat(cpu, 1.0) / (length * both_lengths);
                let heading = edge * (reciprocal * both_lengths);
                let grown = moved.dot(start + edge) * (reciprocal * length);
                // Taken from positions, a rate sees neither spin nor the other forces of this kick.
                let rate = if substep.opens() {
                    block.ends[1].less::<L>(cpu, &block.ends[0], earlier, lane).dot(heading)
                } else {
                    let latest = (grown - L::load(cpu, &block.grown[lane..])) * frequency;
                    latest + (L::load(cpu, &block.rate[lane..]) - latest) * smoothing
                };
                rate.store(&mut block.rate[lane..]);
                grown.store(&mut block.grown[lane..]);
                let stretch = L::load(cpu, &block.stretch[lane..]) + grown;
                let mut tension = block.tension(cpu, lane, stretch, rate);

                let outside = (L::load(cpu, &block.plain[0][lane..]) - stretch)
                    .larger(stretch - L::load(cpu, &block.plain[1][lane..]));
                if L::any(
                    L::splat(cpu, 0.0).less(outside.larger(tension.abs() - L::load(cpu, &block.strength[lane..]))),
                ) {
                    tension.store(&mut tensions[lane..]);
                    block.refer(&mut pass, index * MAX_WIDTH, lane..lane + L::WIDTH, &mut tensions);
                    tension = L::load(cpu, &tensions[lane..]);
                }

                let impulse = tension * time;
                (L::load(cpu, &block.impulse[lane..]) + impulse * L::splat(cpu, substep.counted))
                    .store(&mut block.impulse[lane..]);
                let peak = L::load(cpu, &block.peak[lane..]);
                L::select(peak.abs().less(tension.abs()), tension, peak).store(&mut block.peak[lane..]);
                (heading * impulse).unzip(cpu, &mut pulls[index * MAX_WIDTH + lane..]);
            }
        }
        junctions.push::<L>(cpu, pulls, state);
    }
}
