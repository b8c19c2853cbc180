//! One beam's whole law, and what has happened to it.

use serde::{Deserialize, Serialize};

use super::Beam;
use crate::engine::Link;
use crate::engine::constraints::failure::Overload;

/// What a beam, or a link that is winched or can snap, carries from frame to frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// What yielding has added to its rest length, and what its actuator or a winch has, in m.
    pub set: f64,
    pub extension: f64,
    /// The tension of the largest magnitude that it has borne, in N.
    pub peak: f32,
}

/// An instant of a frame.
#[derive(Clone, Copy)]
pub struct Moment {
    /// From its start, and its whole length, in s.
    pub time: f64,
    pub seconds: f64,
}

impl Moment {
    pub fn progress(self) -> f64 {
        self.time / self.seconds
    }
}

/// What has happened in the frame being tried.
#[derive(Clone, Copy, Default)]
pub struct Attempt {
    /// What yielding and the actuator have added to the rest length, in m.
    pub flowed: f64,
    pub extended: f64,
    /// Done by the actuator, and lost in yielding, in J.
    pub work: f64,
    pub loss: f64,
    pub yielded: Option<Overload>,
    pub broke: Option<Overload>,
}

#[derive(Clone)]
pub struct Member {
    pub index: usize,
    pub link: Link,
    pub law: Beam,
    pub set: f64,
    pub extension: f64,
    /// What the actuator is to add in the coming frame, in m.
    pub advance: f64,
    pub attempt: Attempt,
}

impl Member {
    /// At the start of the frame, in m.
    pub fn rest_length(&self) -> f64 {
        self.link.rest_length + self.set + self.extension
    }

    /// The least and the most stretch, in m, between which it is a plain spring and damper.
    /// `softening` multiplies its stiffness.
    pub fn plain_range(&self, softening: f64) -> [f64; 2] {
        let Beam { yield_force, strength, shock, .. } = self.law;
        let (elastic, sign) = (yield_force / (self.link.stiffness * softening), self.link.acts.sign());
        // A rope's or a strut's damper could reverse its force at any stretch.
        let lopsided = sign != 0.0 && self.link.damping > 0.0
            || shock.is_some_and(|shock| shock.rebound_damping != self.link.damping);
        if lopsided || self.advance != 0.0 {
            return [f64::INFINITY, f64::NEG_INFINITY];
        }
        let [shorter, longer] = shock.map_or([elastic; 2], |shock| shock.travel.map(|travel| travel.min(elastic)));
        let breaks = strength.length - self.rest_length() - self.attempt.flowed;
        [if sign > 0.0 { 0.0 } else { -shorter }, breaks.min(if sign < 0.0 { 0.0 } else { longer })]
    }

    /// A plain spring with the most stiffness and damping that it has anywhere.
    pub fn hardest(&self) -> Link {
        let Some(shock) = self.law.shock else { return self.link };
        let most = |values: [f64; 2], own: f64| values.into_iter().fold(own, f64::max);
        Link {
            stiffness: most(shock.stop_stiffness, self.link.stiffness),
            damping: most(shock.stop_damping, self.link.damping.max(shock.rebound_damping)),
            ..self.link
        }
    }

    /// At this stretch: how far that is past its travel, in m, with the stiffness and damping of that stop.
    fn stop(&self, stretch: f64) -> Option<[f64; 3]> {
        let (shock, side) = (self.law.shock?, usize::from(stretch > 0.0));
        let past = stretch.abs() - shock.travel[side];
        (past > 0.0).then(|| [past.copysign(stretch), shock.stop_stiffness[side], shock.stop_damping[side]])
    }

    pub fn is_slack(&self, stretch: f64) -> bool {
        stretch * f64::from(self.link.acts.sign()) < 0.0
    }

    /// In J.
    pub fn energy(&self, stretch: f64) -> f64 {
        if self.is_slack(stretch) || self.link.is_rigid() {
            return 0.0;
        }
        let [past, stiffness, _] = self.stop(stretch).unwrap_or_default();
        0.5 * (self.link.stiffness * (stretch * stretch - past * past) + stiffness * past * past)
    }

    /// As much of this change in the rest length, in m, as it may yet flow by.
    pub fn room_to_flow(&self, wanted: f64) -> f64 {
        let [least, most] =
            self.law.yield_lengths.map(|length| length - self.link.rest_length - self.set - self.attempt.flowed);
        wanted.clamp(least.min(0.0), most.max(0.0))
    }

    /// Lets the rest length flow by up to this many m under this tension, and returns how far it did.
    pub fn flow(&mut self, wanted: f64, tension: f64, moment: Moment) -> f64 {
        let flow = self.room_to_flow(wanted);
        if flow != 0.0 {
            (self.attempt.flowed, self.attempt.loss) = (self.attempt.flowed + flow, self.attempt.loss + flow * tension);
            let first = Overload { link: self.index, time: moment.time, tension };
            self.attempt.yielded = self.attempt.yielded.or((self.set == 0.0).then_some(first));
        }
        flow
    }

    /// Breaks it, if this tension at this length is too much. Returns whether it is whole.
    pub fn bears(&mut self, tension: f64, length: f64, moment: Moment) -> bool {
        if self.attempt.broke.is_none() && !self.law.strength.bears(tension, || length) {
            self.snap(tension, moment);
        }
        self.attempt.broke.is_none()
    }

    pub fn snap(&mut self, tension: f64, moment: Moment) {
        self.attempt.broke = Some(Overload { link: self.index, time: moment.time, tension });
    }

    /// A spring's tension in N, as it yields and breaks. `stretch` is from the rest length that it
    /// last had, in m, and `rate` is in m/s. `softening` multiplies its stiffness.
    pub fn respond(&mut self, mut stretch: f64, rate: f64, softening: f64, moment: Moment) -> f64 {
        if self.attempt.broke.is_some() {
            return 0.0;
        }
        let length = self.rest_length() + self.attempt.flowed + self.attempt.extended + stretch;
        let extended = self.advance * moment.progress() - self.attempt.extended;
        (stretch, self.attempt.extended) = (stretch - extended, self.attempt.extended + extended);
        if self.is_slack(stretch) {
            self.bears(0.0, length, moment);
            return 0.0;
        }
        let free_damping =
            self.law.shock.filter(|_| rate > 0.0).map_or(self.link.damping, |shock| shock.rebound_damping);
        let [past, stop_stiffness, damping] = self.stop(stretch).unwrap_or([0.0, 0.0, free_damping]);
        let mut elastic = softening * (self.link.stiffness * (stretch - past) + stop_stiffness * past);
        let excess = elastic - elastic.clamp(-self.law.yield_force, self.law.yield_force);
        if excess != 0.0 {
            let slope =
                softening * if past == 0.0 { self.link.stiffness } else { stop_stiffness.max(self.link.stiffness) };
            elastic -= slope * self.flow(excess / slope, elastic - excess, moment);
        }
        self.attempt.work -= elastic * extended;
        let tension = elastic + softening.sqrt() * damping * rate;
        let tension = if self.is_slack(tension) { 0.0 } else { tension };
        if self.bears(tension, length, moment) { tension } else { 0.0 }
    }
}
