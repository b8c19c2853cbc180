//! What controls move: hydros, animators, commands and rotators.

use super::Truck;
use super::rows::{Row, numeric_prefix};
use crate::import::vehicle::pair;
use crate::rig::{Actuator, BRAKE, Input, LOCK, Link, LinkKind, PARKING_BRAKE, STEER, Servo, THROTTLE, TorsionSpring};

pub const AILERON: &str = "aileron";
pub const ELEVATOR: &str = "elevator";
pub const RUDDER: &str = "rudder";
pub const FLAPS: &str = "flaps";

/// The force on each node of a rotator's plates, for each m from its axis and each radian that it is out, in N.
const ROTATOR_FORCE: f64 = 1e7;

/// The control for one of the game's numbered keys.
pub fn command(key: f64) -> String {
    format!("command{}", key as u32)
}

/// The controls that an option of a hydro adds, each with its sign.
fn of_hydro(option: char) -> &'static [(&'static str, f64)] {
    match option {
        'n' | 's' => &[(STEER, 1.0)],
        'a' => &[(AILERON, 1.0)],
        'r' => &[(RUDDER, 1.0)],
        'e' => &[(ELEVATOR, 1.0)],
        'u' => &[(AILERON, 1.0), (ELEVATOR, 1.0)],
        'v' => &[(AILERON, -1.0), (ELEVATOR, 1.0)],
        'x' => &[(AILERON, 1.0), (RUDDER, 1.0)],
        'y' => &[(AILERON, -1.0), (RUDDER, 1.0)],
        'g' => &[(ELEVATOR, 1.0), (RUDDER, 1.0)],
        'h' => &[(ELEVATOR, -1.0), (RUDDER, 1.0)],
        _ => &[],
    }
}

/// `None` if there are none.
fn mean(terms: &[(&str, f64)]) -> Option<Input> {
    (!terms.is_empty()).then(|| Input::mix(terms.iter().map(|&(name, weight)| (name, weight / terms.len() as f64))))
}

impl Truck {
    pub(super) fn hydro(&mut self, row: &Row, length: f64) -> Link {
        let ([factor], options) = (row.numbers(2, &mut self.vehicle.notes), row.text(3));
        // As in the game, one that is first said to be invisible steers too.
        let steers = !options.starts_with(char::is_alphabetic) || options.starts_with('i');
        let letters = steers.then_some('n').into_iter().chain(options.chars());
        let mut terms = Vec::from_iter(letters.flat_map(of_hydro).copied());
        terms.sort_by(|a, b| a.0.cmp(b.0).then(a.1.total_cmp(&b.1)));
        terms.dedup();
        let lengths = [1.0 + factor, 1.0 - factor].map(|share| share.max(0.0) * length);
        Link {
            actuator: mean(&terms).map(|input| Actuator::new(input, lengths).into()),
            ..row.defaults.scaled().brittle()
        }
    }

    /// What lengthens an animator that has this word, and its weight.
    fn source_of_animator(&self, word: &str) -> Option<(&'static str, f64)> {
        const KNOT: f64 = 1852.0 / 3600.0;
        const FOOT_A_MINUTE: f64 = 0.3048 / 60.0;
        Some(match word.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
            "brakes" => (BRAKE, 1.0),
            "parking" => (PARKING_BRAKE, 1.0),
            "accel" | "throttle" => (THROTTLE, 1.0),
            "throttleboat" => (THROTTLE, -1.0),
            "rudderboat" => (STEER, -1.0),
            "difflock" => (LOCK, -1.0),
            "flap" => (FLAPS, 1.0),
            "airbrake" => ("airbrake", 1.0),
            "speedo" => ("gauge.speed", 3.0 / 140.0),
            "airspeed" => ("gauge.speed", 1.0 / (100.0 * KNOT)),
            "vvi" => ("gauge.climb", 1.0 / (6000.0 * FOOT_A_MINUTE)),
            "tacho" => ("gauge.rpm", self.top_rpm.filter(|&rpm| rpm > 0.0)?.recip()),
            _ => return None,
        })
    }

    pub(super) fn animator(&mut self, row: &Row, length: f64) -> Link {
        let [factor] = row.numbers(2, &mut self.vehicle.notes);
        let (mut terms, mut limits) = (Vec::new(), [1.0, f64::INFINITY]);
        let mut words = row.fields[3..].iter().copied();
        while let Some(word) = words.next() {
            match (word, self.source_of_animator(word)) {
                ("vis" | "inv", _) => {}
                ("shortlimit", _) => limits[0] = words.next().and_then(numeric_prefix).unwrap_or(limits[0]),
                ("longlimit", _) => limits[1] = words.next().and_then(numeric_prefix).unwrap_or(limits[1]),
                (_, Some(term)) => terms.push(term),
                (_, None) => self.vehicle.notes.unused(row.line, word, "inputs of `animators`"),
            }
        }
        let lengths = [-factor, factor].map(|change| (1.0 + change.max(-limits[0]).min(limits[1])).max(0.0) * length);
        Link {
            actuator: mean(&terms).map(|input| Actuator::new(input, lengths).into()),
            ..row.defaults.scaled().brittle()
        }
    }

    pub(super) fn command(&mut self, row: &Row, length: f64) -> Link {
        let (notes, last_rate) = (&mut self.vehicle.notes, if row.section == "commands" { 2 } else { 3 });
        let speeds = [2, last_rate].map(|index| row.optional(index, notes).unwrap_or(0.0).abs());
        let ([least, most, shorten, lengthen], options) = (row.numbers(last_rate + 1, notes), row.text(last_rate + 5));
        let centers = options.contains('c');
        let actuator = Actuator {
            reverse: Some(command(shorten)),
            center: centers.then(|| 0.5 * (least + most).max(0.0) * length),
            speed: pair(speeds),
            holds: !centers,
            ..Actuator::new(Input::Control(command(lengthen)), [least.clamp(0.0, 1.0) * length, most.max(1.0) * length])
        };
        let kind = if options.contains('r') { LinkKind::Rope } else { LinkKind::Rod };
        Link { kind, actuator: Some(actuator.into()), ..row.defaults.scaled().brittle() }
    }

    /// Each node of its turning plate is held to one of its base.
    pub(super) fn add_rotator(&mut self, row: &Row) {
        let Some([top, foot, plates @ ..]) = self.nodes::<10>(row, 0) else { return };
        let vehicle = &mut self.vehicle;
        let [rate, left, right] = row.numbers(10, &mut vehicle.notes);
        let force = if row.section == "rotators2" { row.optional(13, &mut vehicle.notes) } else { None };
        let control = Input::mix([(command(left), -rate.signum()), (command(right), rate.signum())]);
        let servo = Servo { control, angles: None, center: 0.0, speed: rate.abs().to_degrees() };
        let [origin, end] = [foot, top].map(|node| vehicle.position(node));
        for (&base, &turning) in plates[..4].iter().zip(&plates[4..]) {
            let radii =
                [base, turning].map(|node| (end - origin).normalize().cross(&(vehicle.position(node) - origin)).norm());
            let stiffness = force.unwrap_or(ROTATOR_FORCE) * radii[0] * radii[1];
            let spring = TorsionSpring::plain(vec![base, foot, top, turning], stiffness);
            vehicle.add_torsion_spring(
                "a rotator's arm",
                &TorsionSpring { servo: Some(servo.clone()), ..spring },
                row.line,
            );
        }
    }
}
