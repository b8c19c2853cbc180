//! Links that yield, meet stops or change their length.
//!
//! Springy ones are plain forces, damping included, so a structure at rest carries its load exactly
//! as statics says. Rigid ones are projected one at a time.
//!
//! In a vehicle it is the dampers that bound the substep, by a mode that turns round in each. So where they would be unstable, their
//! rates go through a low-pass filter, which makes each a Maxwell element that relaxes in one substep. Slower motion is damped as before.

mod bar;
mod block;
mod junctions;
mod member;
mod shock;

use bar::Bar;
use block::{Block, Pass, Push};
use junctions::Junctions;
use member::{Attempt, Member};
pub use member::{History, Moment};
pub use shock::Shock;

use super::distance::{Strain, add_pull};
use super::failure::{Failure, Strength, keep_peak};
use super::{Constraint, Demands, Kick, Outcome, Site, stability};
use crate::engine::nodes::Nodes;
use crate::engine::simd::{MAX_WIDTH, Quad};
use crate::engine::{Link, Round, StepContext, Sweep, Vector};

/// The share of the energy lost in yielding that a component must be seen to lose. Without any, a
/// mode that is unstable could hide its gain in bent beams.
const COUNTED_LOSS: f64 = 0.5;

/// The share of its last rate that a filtered damper keeps, and the gain that this leaves it for that mode.
const SMOOTHING: f64 = 0.5;
const FILTERED_GAIN: f64 = (1.0 - SMOOTHING) / (1.0 + SMOOTHING);

/// Being eased into place is no load, so its impulses count as spread over this long, in s.
const AN_AGE: f64 = 1e100;

/// What a link does beyond Hooke's law. Forces are in N and lengths in m; each may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct Beam {
    /// Past this, its rest length flows.
    pub yield_force: f64,
    /// The least and the most that that can flow to.
    pub yield_lengths: [f64; 2],
    /// Whether the yield force rises by the ratio of its rest lengths, in the way that it has flowed.
    pub hardens: bool,
    pub strength: Strength,
    pub shock: Option<Shock>,
}

/// A beam is known by its place among the component's links.
#[derive(Clone, Default)]
pub struct Beams {
    /// The springy ones, in the order of the blocks' lanes, and then those of the bars.
    members: Vec<Member>,
    /// Each one's place among the links and among the members, in order.
    slots: Vec<(usize, usize)>,
    blocks: Vec<Block>,
    junctions: Junctions,
    /// Working space, for each of the blocks' lanes, and then one that stays zero.
    pulls: Vec<Quad>,
    /// Each with its group.
    bars: Vec<(Bar, u32)>,
    /// Of each member: its impulse over the last frame in N·s, and its peak tension ever in N.
    impulses: Vec<f32>,
    peaks: Vec<f32>,
    /// That is stable with the dampers filtered, and without, in s.
    longest_substep: f64,
    longest_plain_substep: f64,
    /// The angular frequency of the fastest of them alone, in 1/s. Damping is only of first order, so its
    /// rate counts four times.
    rate: f64,
    /// Multiplies their stiffness, if the substep is too long for all of it.
    softening: f64,
    /// Of the last frame, until they are taken.
    events: Vec<Failure>,
}

impl Beams {
    pub fn count(&self) -> usize {
        self.members.len()
    }

    fn springy_count(&self) -> usize {
        self.members.len() - self.bars.len()
    }

    /// Those that may have left the linear part of their law.
    fn changeable(&self) -> impl Iterator<Item = &Member> {
        let (springy, rigid) = self.members.split_at(self.springy_count());
        let stale = self.blocks.iter().zip(springy.chunks(MAX_WIDTH)).filter(|(block, _)| block.stale);
        stale.flat_map(|(_, members)| members).chain(rigid)
    }

    fn stretches<'a>(members: &'a [Member], positions: &'a [Vector]) -> impl Iterator<Item = (&'a Member, f64)> {
        members.iter().map(|member| {
            let [a, b] = member.link.ends.map(|end| positions[end as usize]);
            (member, (b - a).norm() - member.rest_length())
        })
    }

    /// Of the rigid ones, at these positions.
    pub fn strain(&self, positions: &[Vector]) -> Strain {
        Self::stretches(&self.members[self.springy_count()..], positions).fold(
            Strain::default(),
            |all, (member, stretch)| {
                let strain = if member.is_slack(stretch) {
                    0.0
                } else {
                    stretch / member.rest_length().max(Link::SHORTEST_GAUGE)
                };
                Strain {
                    links: all.links + 1,
                    sum_of_squares: all.sum_of_squares + strain * strain,
                    peak: all.peak.max(strain.abs()),
                }
            },
        )
    }

    /// Visits each one with its impulse over the last frame, in N·s, and its history.
    pub fn visit(&self, mut visit: impl FnMut(usize, f64, History)) {
        for ((&Member { index, set, extension, .. }, &impulse), &peak) in
            self.members.iter().zip(&self.impulses).zip(&self.peaks)
        {
            visit(index, impulse.into(), History { set, extension, peak });
        }
    }

    fn slot_of(&self, link: usize) -> Option<usize> {
        Some(self.slots[self.slots.binary_search_by_key(&link, |slot| slot.0).ok()?].1)
    }

    pub fn has(&self, link: usize) -> bool {
        self.slot_of(link).is_some()
    }

    /// What yielding has added to a link's rest length, in m.
    pub fn set_of(&self, link: usize) -> f64 {
        self.slot_of(link).map_or(0.0, |slot| self.members[slot].set)
    }

    /// The inverse of [`Beams::visit`].
    pub fn recall(&mut self, recalled: impl Fn(usize) -> (f64, History)) {
        for ((member, own_impulse), own_peak) in self.members.iter_mut().zip(&mut self.impulses).zip(&mut self.peaks) {
            let (impulse, History { set, extension, peak }) = recalled(member.index);
            (member.set, member.extension, *own_impulse, *own_peak) = (set, extension, impulse as f32, peak);
        }
        self.blocks.iter_mut().for_each(|block| block.stale = true);
    }

    /// Takes a beam's extension, in m, to what `choose` makes of it, during the coming
    /// frame. Returns whether it is to move.
    pub fn extend(&mut self, link: usize, choose: impl FnOnce(f64) -> f64) -> bool {
        let (Some(slot), count) = (self.slot_of(link), self.springy_count()) else { return false };
        let member = &mut self.members[slot];
        let advance =
            Some(choose(member.extension) - member.extension).filter(|advance| advance.abs() > 1e-12).unwrap_or(0.0);
        if std::mem::replace(&mut member.advance, advance) != advance && slot < count {
            self.blocks[slot / MAX_WIDTH].stale = true;
        }
        advance != 0.0
    }
}

impl Constraint for Beams {
    /// Each with its place among the links.
    type Description = Vec<(usize, Beam)>;

    fn build(beams: Self::Description, &Site { nodes, number, links, link_groups: groups, .. }: &Site) -> Self {
        let mut order: Vec<usize> = (0..beams.len()).collect();
        // Beams of like laws share blocks, so that most blocks take the kernel's shortest path.
        order.sort_by_key(|&beam| {
            let (link, law) = (&links[beams[beam].0], &beams[beam].1);
            (link.is_rigid(), law.shock.map(|shock| shock.is_curved()), link.acts.sign() != 0.0)
        });
        let member = |&beam: &usize| {
            let (index, law) = beams[beam];
            Member {
                index,
                link: links[index],
                law,
                set: 0.0,
                extension: 0.0,
                advance: 0.0,
                attempt: Attempt::default(),
            }
        };
        let mut members: Vec<Member> = order.iter().map(member).collect();
        let mut slots: Vec<(usize, usize)> = members.iter().map(|member| member.index).zip(0..).collect();
        slots.sort_unstable();
        let (springy, rigid) = members.split_at(members.partition_point(|member| !member.link.is_rigid()));
        let rate = |member: &Member| {
            let mobility: f64 = member.link.ends.iter().map(|&end| nodes[end as usize].inverse_mass()).sum();
            let Link { stiffness, damping, .. } = member.hardest();
            (stiffness * mobility).sqrt().max(4.0 * damping * mobility)
        };
        let bar = |member: &Member| {
            (Bar::new(member.link.ends.map(|end| number[end as usize] as usize)), groups[member.index])
        };
        let mut ends = Vec::from_iter(springy.iter().map(|member| member.link.ends.map(|end| number[end as usize])));
        junctions::balance(&mut ends, nodes.len());
        let lanes = ends.len().next_multiple_of(MAX_WIDTH);
        let blocks = springy.chunks(MAX_WIDTH).zip(ends.chunks(MAX_WIDTH));
        let filtered =
            springy.iter().map(Member::hardest).map(|link| Link { damping: FILTERED_GAIN * link.damping, ..link });
        let beams = Self {
            blocks: blocks.map(|(members, ends)| Block::new(members, ends)).collect(),
            junctions: Junctions::new(&ends, nodes.len(), lanes as u32),
            pulls: vec![Quad::default(); lanes + 1],
            bars: rigid.iter().map(bar).collect(),
            longest_substep: stability::longest_substep(nodes, filtered),
            longest_plain_substep: stability::longest_substep(nodes, springy.iter().map(Member::hardest)),
            rate: springy.iter().map(rate).fold(0.0, f64::max),
            impulses: vec![0.0; slots.len()],
            peaks: vec![0.0; slots.len()],
            events: Vec::with_capacity(2 * slots.len()),
            softening: 1.0,
            slots,
            members: Vec::new(),
        };
        members.iter_mut().for_each(|member| member.link.ends = member.link.ends.map(|end| number[end as usize]));
        Self { members, ..beams }
    }

    fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    fn cost(&self) -> usize {
        self.springy_count() + 8 * self.bars.len()
    }

    fn is_powered(&self) -> bool {
        self.changeable().any(|member| member.advance != 0.0)
    }

    fn stable_substeps(&self, seconds: f64) -> f64 {
        seconds / self.longest_substep
    }

    fn demand(&self, _: &Nodes, usual: &StepContext, demands: &mut Demands) {
        demands.at_least(self.stable_substeps(usual.settings.seconds));
        demands.at_least(stability::substeps_to_watch(self.rate, usual.settings.seconds));
        demands.sequential += self.bars.len();
    }

    fn prepare(&mut self, nodes: &mut Nodes, duration: f64, _: &StepContext, _: &mut Outcome) {
        let softening = (self.longest_substep / duration).min(1.0).powi(2);
        let changed = std::mem::replace(&mut self.softening, softening) != softening;
        let count = self.springy_count();
        let (springy, rigid) = self.members.split_at_mut(count);
        for (block, members) in self.blocks.iter_mut().zip(springy.chunks_mut(MAX_WIDTH)) {
            if block.stale || changed {
                members.iter_mut().for_each(|member| member.attempt = Attempt::default());
                block.load(members, softening);
            }
            block.open(&nodes.now.positions);
        }
        for ((bar, _), member) in self.bars.iter_mut().zip(rigid) {
            (*bar, member.attempt) = (Bar::new(bar.ends), Attempt::default());
        }
    }

    /// The springy ones.
    fn apply_forces(&mut self, kick: &mut Kick) {
        if !self.blocks.is_empty() {
            let pass = Pass {
                members: &mut self.members,
                substep: kick.substep,
                moment: moment_of(kick),
                softening: self.softening,
                smoothing: if f64::from(kick.substep.duration) > self.longest_plain_substep {
                    SMOOTHING as f32
                } else {
                    0.0
                },
            };
            let Nodes { state, earlier, .. } = kick.nodes;
            let (blocks, junctions, pulls) = (&mut self.blocks[..], &self.junctions, &mut self.pulls[..]);
            kick.context.executor.vectors.run(MAX_WIDTH, Push { blocks, junctions, pulls, state, earlier, pass });
        }
    }

    /// The rigid ones.
    fn project(&mut self, kick: &mut Kick, round: Round) {
        let (substep, moment, sweep) = (kick.substep, moment_of(kick), kick.method.sweep);
        let (positions, state, errors) = (&kick.nodes.now.positions, &mut kick.nodes.state, &mut *kick.errors);
        let count = self.springy_count();
        let rigid = &mut self.members[count..];
        for ((bar, group), member) in self.bars.iter_mut().zip(rigid.iter_mut()) {
            if round != Round::Later {
                bar.begin(member, positions, state, moment);
            }
            errors[*group as usize] = errors[*group as usize].max(bar.strain);
        }
        let time = if round == Round::Relaxing { AN_AGE } else { substep.kick_time().into() };
        let back = (0..rigid.len()).rev().skip(1).filter(|_| sweep == Sweep::Symmetric);
        for index in (0..rigid.len()).chain(back) {
            self.bars[index].0.project(&mut rigid[index], positions, state, substep, (moment, time));
        }
    }

    fn conclude(&self, _: &Nodes, outcome: &mut Outcome, _: &mut [f64]) {
        let blocks = self.blocks.iter().zip(self.members[..self.springy_count()].chunks(MAX_WIDTH));
        outcome.energy.elastic += blocks.map(|(block, members)| block.energy(members, self.softening)).sum::<f64>();
        outcome.work +=
            self.changeable().map(|member| member.attempt.work - COUNTED_LOSS * member.attempt.loss).sum::<f64>();
    }

    fn commit(&mut self, _: &Nodes) {
        let Self { members, blocks, bars, impulses, peaks, events, .. } = self;
        let count = members.len() - bars.len();
        let mut settle = |slot: usize, impulse: f32, peak: f32, changed: bool| {
            let mut note = |tension: f32| keep_peak(&mut peaks[slot], tension);
            impulses[slot] = impulse;
            note(peak);
            if changed {
                let member = &mut members[slot];
                let Attempt { flowed, yielded, broke, .. } = std::mem::take(&mut member.attempt);
                (member.set, member.extension) =
                    (member.set + flowed, member.extension + std::mem::take(&mut member.advance));
                note(broke.map_or(0.0, |broke| broke.tension as f32));
                events.extend(yielded.map(Failure::Yielded).into_iter().chain(broke.map(Failure::Broke)));
            }
        };
        for (slot, (block, lane)) in (0..count).map(|slot| (&blocks[slot / MAX_WIDTH], slot % MAX_WIDTH)).enumerate() {
            settle(slot, block.impulse[lane], block.peak[lane], block.stale);
        }
        bars.iter().zip(count..).for_each(|((bar, _), slot)| settle(slot, bar.impulse as f32, bar.peak as f32, true));
    }

    fn take_failures(&mut self, tell: &mut dyn FnMut(Failure)) {
        self.events.drain(..).for_each(tell);
    }

    fn elastic_energy(&self, positions: &[Vector]) -> f64 {
        Self::stretches(&self.members, positions).map(|(member, stretch)| member.energy(stretch)).sum()
    }

    /// Of the springy ones, since the rigid ones push.
    fn add_reactions(&self, nodes: &Nodes, seconds: f64, impulses: &mut [Vector]) {
        for (member, &impulse) in self.members[..self.springy_count()].iter().zip(&self.impulses) {
            add_pull(member.link.ends.map(|end| end as usize), impulse.into(), nodes, seconds, impulses);
        }
    }
}

fn moment_of(kick: &Kick) -> Moment {
    Moment { time: kick.time, seconds: kick.context.settings.seconds }
}
