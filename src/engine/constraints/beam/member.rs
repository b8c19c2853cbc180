//! One beam's whole law, and what has happened to it.

use serde::{Deserialize, Serialize};

use super::Beam;
use super::shock::Elastic;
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

    /// The least and the most stretch, in m, between which the kernel knows its whole law. `softening` multiplies its stiffness.
    pub fn plain_range(&self, softening: f64) -> [f64; 2] {
        let Beam { yield_force, strength, shock, .. } = self.law;
        if self.advance != 0.0 || shock.is_some_and(|shock| shock.is_curved()) {
            return [f64::INFINITY, f64::NEG_INFINITY];
        }
        let elastic = yield_force / (self.link.stiffness * softening);
        let [shorter, longer] = shock.map_or([elastic; 2], |shock| shock.travel.map(|travel| travel.min(elastic)));
        let unless_slack = |stretch: f64| if self.is_slack(stretch) { stretch * f64::INFINITY } else { stretch };
        let breaks = strength.length - self.rest_length() - self.attempt.flowed;
        [unless_slack(-shorter), unless_slack(longer).min(breaks)]
    }

    /// While it lengthens, in N·s/m.
    pub fn rebound_damping(&self) -> f64 {
        self.law.shock.map_or(self.link.damping, |shock| shock.rebound_damping)
    }

    /// A plain spring with the most stiffness and damping that it has anywhere.
    pub fn hardest(&self) -> Link {
        let Some(shock) = &self.law.shock else { return self.link };
        let (stiffness, damping) = (shock.most_stiffness(self.link.stiffness), shock.most_damping(self.link.damping));
        Link { stiffness, damping, ..self.link }
    }

    fn elastic(&self, stretch: f64) -> Elastic {
        match &self.law.shock {
            Some(shock) => shock.elastic(self.link.stiffness, stretch),
            None => Elastic::linear(self.link.stiffness, stretch),
        }
    }

    /// The magnitude at which a tension of this sign makes it flow, in N.
    pub fn yield_force(&self, tension: f64) -> f64 {
        if !self.law.hardens {
            return self.law.yield_force;
        }
        let drawn = 1.0 + (self.set + self.attempt.flowed) / self.link.rest_length;
        let ratio = if tension > 0.0 { drawn } else { drawn.recip() };
        self.law.yield_force * ratio.max(1.0)
    }

    pub fn is_slack(&self, stretch: f64) -> bool {
        stretch * f64::from(self.link.acts.sign()) < 0.0
    }

    /// In J.
    pub fn energy(&self, stretch: f64) -> f64 {
        if self.is_slack(stretch) || self.link.is_rigid() {
            return 0.0;
        }
        self.elastic(stretch).energy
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
        let spring = self.elastic(stretch);
        let mut elastic = softening * spring.tension;
        let limit = self.yield_force(elastic);
        let excess = elastic - elastic.clamp(-limit, limit);
        if excess != 0.0 {
            let slope = softening * spring.slope.max(self.link.stiffness);
            elastic -= slope * self.flow(excess / slope, elastic - excess, moment);
        }
        self.attempt.work -= elastic * extended;
        let viscous = match &self.law.shock {
            Some(shock) => shock.viscous(self.link.damping, stretch, rate),
            None => self.link.damping * rate,
        };
        let tension = elastic + softening.sqrt() * viscous;
        let tension = if self.is_slack(tension) { 0.0 } else { tension };
        if self.bears(tension, length, moment) { tension } else { 0.0 }
    }
}
