//! What a human does when it topples: it puts its arms out, gives at the knees, and relaxes once it is down.

use serde::{Deserialize, Serialize};

use super::{Aim, Figure, reach};
use crate::geometry::{Vector, turn_about};
use crate::shapes::SIDES;

/// It is steady if the point where it would have to step to stop is within the first of these
/// shares of its height from its feet, and toppling beyond the second.
const STEADY_STEP: f64 = 0.1;
const TOPPLING_STEP: f64 = 0.2;

/// It is down when it has slowed to this share of the speed of a fall from its height.
const STOPPED: f64 = 0.08;

/// The longest that a fall lasts, and how long it then takes to relax, in s.
const LONGEST_FALL: f64 = 4.0;
const RELAXING: f64 = 1.0;

/// For each bone: its bend in degrees when falling forward, and backward, and its share of its tone.
const GUARD: [(&str, [f64; 2], f64); 9] = [
    ("abdomen", [5.0, 30.0], 0.5),
    ("chest", [0.0, 20.0], 0.5),
    ("head", [-30.0, 35.0], 1.0),
    ("left_thigh", [-35.0, -65.0], 0.3),
    ("right_thigh", [-20.0, -50.0], 0.3),
    ("left_shin", [45.0, 55.0], 0.15),
    ("right_shin", [35.0, 40.0], 0.15),
    ("left_foot", [0.0, 0.0], 0.1),
    ("right_foot", [0.0, 0.0], 0.1),
];

/// For each side: the bones of its arm, and of its leg, from the end.
const ARMS: [[&str; 3]; 2] =
    [["left_hand", "left_forearm", "left_upper_arm"], ["right_hand", "right_forearm", "right_upper_arm"]];
const LEGS: [[&str; 3]; 2] = [["left_foot", "left_shin", "left_thigh"], ["right_foot", "right_shin", "right_thigh"]];

/// Times are in s.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub enum Reflex {
    /// It has not yet stood.
    #[default]
    Waiting,
    Standing,
    /// Toward this level direction.
    Falling {
        since: f64,
        way: Vector,
    },
    Down {
        since: f64,
        way: Vector,
    },
}

impl Reflex {
    pub(super) fn act(&mut self, figure: Figure, time: f64, gravity: Vector, aims: &mut [Aim]) {
        let Some(up) = (-gravity).try_normalize(0.0) else { return };
        *self = self.next(figure, time, up, gravity.norm());
        match *self {
            Self::Waiting | Self::Standing => {}
            Self::Falling { way, .. } => guard(figure, way, up, aims),
            Self::Down { since, way } => {
                guard(figure, way, up, aims);
                let left = (1.0 - (time - since) / RELAXING).max(0.0);
                aims.iter_mut().for_each(|aim| aim.tone *= left * left);
            }
        }
    }

    /// `gravity` is in m/s².
    fn next(self, figure: Figure, time: f64, up: Vector, gravity: f64) -> Self {
        let ((_, center, velocity), level) = (figure.whole(), |vector: Vector| vector - up * vector.dot(&up));
        let (mut feet, mut feet_velocity) = (Vector::zeros(), Vector::zeros());
        for foot in LEGS.iter().filter_map(|leg| last_of(figure, leg)) {
            for (position, velocity) in [figure.end(foot, 0), figure.end(foot, 1)] {
                (feet, feet_velocity) = (feet + position / 4.0, feet_velocity + velocity / 4.0);
            }
        }
        // An inverted pendulum stops over the point that it would reach in its own time constant.
        let (lean, height) = (center - feet, (center - feet).norm());
        let step = level(lean + (velocity - feet_velocity) * (height / gravity).sqrt());
        let steady = step.norm() < STEADY_STEP * height && lean.dot(&up) > 0.9 * height;
        let stopped = velocity.norm() < STOPPED * (2.0 * gravity * height).sqrt() && lean.dot(&up) < 0.7 * height;
        match self {
            Self::Waiting if steady => Self::Standing,
            Self::Standing if step.norm() > TOPPLING_STEP * height => {
                Self::Falling { since: time, way: step.normalize() }
            }
            Self::Falling { since, way } if stopped || time > since + LONGEST_FALL => Self::Down { since: time, way },
            // Until it leans well over, it may yet go another way.
            Self::Falling { since, way } => Self::Falling {
                since,
                way: (way * (TOPPLING_STEP * height) + level(lean)).try_normalize(0.0).unwrap_or(way),
            },
            unchanged => unchanged,
        }
    }
}

/// The first of these bones that it has.
fn last_of(figure: Figure, names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| figure.skeleton.named(name))
}

/// Aims the muscles for a fall toward `way`.
fn guard(figure: Figure, way: Vector, up: Vector, aims: &mut [Aim]) {
    let trunk = figure.poses[last_of(figure, &["chest"]).unwrap_or(0)].rotation;
    // Where the chest is heading: level at first, and down as it tips over.
    let spine = trunk * Vector::y();
    let ahead = (way * spine.dot(&up).max(0.0) - up * spine.dot(&way).abs()).try_normalize(0.0).unwrap_or(way);
    let forward = 0.5 + 0.5 * ahead.dot(&(trunk * Vector::z()));
    for (name, [prone, supine], tone) in GUARD {
        if let Some(bone) = figure.skeleton.named(name) {
            aims[bone] = Aim {
                turn: turn_about(Vector::x() * (supine + (prone - supine) * forward)),
                tone: aims[bone].tone * tone,
            };
        }
    }
    for (arm, (_, sign)) in ARMS.iter().zip(SIDES) {
        let bones = || arm.iter().filter_map(|name| figure.skeleton.named(name));
        let Some((hand, upper)) = bones().next().zip(bones().next_back()) else { continue };
        let length: f64 = bones().map(|bone| (figure.end(bone, 1).0 - figure.end(bone, 0).0).norm()).sum();
        let toward = (ahead - up * 0.5 + trunk * Vector::x() * (0.3 * sign)).normalize();
        // With the elbow a little bent, the arm gives and does not jar.
        reach::aim(figure, hand, figure.end(upper, 0).0 + toward * (0.93 * length), aims);
    }
}
