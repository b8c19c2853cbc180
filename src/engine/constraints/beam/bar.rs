//! A rigid beam: projected as other rigid links are, but with no more force than it yields or breaks at.

use super::member::{Member, Moment};
use crate::engine::constraints::failure::MOST_GIVE;
use crate::engine::{Link, SolverState, Substep, Vector};

#[derive(Clone, Default)]
pub struct Bar {
    /// By their final places.
    pub ends: [usize; 2],
    /// In N·s: over the frame being tried, and in this kick.
    pub impulse: f64,
    applied: f64,
    /// In N: the tension of the largest magnitude in that frame, and that at which the last kick let it flow.
    pub peak: f64,
    flowing: f64,
    /// Whether the last kick held it at its strength.
    is_giving: bool,
    /// Its magnitude, at the last kick.
    pub strain: f64,
}

impl Bar {
    pub fn new(ends: [usize; 2]) -> Self {
        Self { ends, ..Self::default() }
    }

    /// Before the coming drift, in m.
    fn edge(&self, positions: &[Vector], state: &SolverState) -> Vector {
        let [a, b] = self.ends;
        positions[b] - positions[a] + (state.displacement_of(b) - state.displacement_of(a))
    }

    fn stretch(member: &Member, length: f64) -> f64 {
        length - member.rest_length() - member.attempt.flowed - member.attempt.extended
    }

    /// Starts a kick: the rest length follows the last drift.
    pub fn begin(&mut self, member: &mut Member, positions: &[Vector], state: &SolverState, moment: Moment) {
        let length = self.edge(positions, state).norm();
        member.attempt.extended = member.advance * moment.progress();
        if member.attempt.broke.is_none() && Self::stretch(member, length) * self.flowing > 0.0 {
            member.flow(Self::stretch(member, length), self.flowing, moment);
        }
        (self.applied, self.flowing) = (0.0, 0.0);
        let stretch = Self::stretch(member, length);
        let counts = member.bears(0.0, length, moment) && !member.is_slack(stretch) && !self.is_giving;
        self.strain = if counts { stretch.abs() / member.rest_length().max(Link::SHORTEST_GAUGE) } else { 0.0 };
    }

    /// Changes velocities so that the drift ends at the rest length. An impulse over `time`, in s, is its force.
    pub fn project(
        &mut self,
        member: &mut Member,
        positions: &[Vector],
        state: &mut SolverState,
        substep: Substep,
        (moment, time): (Moment, f64),
    ) {
        let ([a, b], edge) = (self.ends, self.edge(positions, state));
        let (length, mobility) = (edge.norm(), state.inverse_mass_of(a) + state.inverse_mass_of(b));
        if length == 0.0 || mobility == 0.0 || member.attempt.broke.is_some() {
            return;
        }
        let (h, seconds, along) = (f64::from(substep.duration), moment.seconds, edge / length);
        let (stretch, velocity) = (Self::stretch(member, length), state.velocity_of(b) - state.velocity_of(a));
        let rate = ((edge + velocity * h).norm() - length) / h - member.advance / seconds;
        let closing = if member.is_slack(stretch) { stretch / h } else { stretch * f64::from(substep.kick) / h };
        let wanted = self.applied + (rate + closing) / mobility;
        let wanted = if member.is_slack(wanted) { 0.0 } else { wanted };
        let most = if member.room_to_flow(wanted.signum()).abs() > 1e-12 {
            member.yield_force(wanted) * time
        } else {
            f64::INFINITY
        };
        let strongest = member.law.strength.force * time;
        let mut impulse = wanted.clamp(-most.min(strongest), most.min(strongest));
        self.flowing = if impulse.abs() == most { impulse / time } else { 0.0 };
        self.is_giving = impulse.abs() == strongest;
        if self.is_giving && stretch * impulse.signum() > MOST_GIVE * member.rest_length() {
            member.snap(impulse / time, moment);
        }
        if !member.bears(0.0, length, moment) {
            (impulse, self.flowing) = (0.0, 0.0);
        }
        let change = impulse - std::mem::replace(&mut self.applied, impulse);
        state.push(a, along * change);
        state.push(b, along * -change);
        self.impulse += change * f64::from(substep.counted);
        member.attempt.work -= change * f64::from(substep.counted) * member.advance / seconds;
        self.peak = if (impulse / time).abs() > self.peak.abs() { impulse / time } else { self.peak };
    }
}
