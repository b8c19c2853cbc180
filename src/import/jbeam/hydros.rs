//! What the game's inputs work: hydros, torsion hydros and thrusters. Torsion bars are torsion hydros with no input.

use super::builder::{Builder, control};
use super::reader::Reader;
use super::table::Row;
use crate::import::vehicle::{pair, reachable};
use crate::rig::{Actuator, Input, Link, STEER, Servo, Thruster, ThrusterKind, TorsionSpring};

/// Unless the file says otherwise: in its own lengths a second, or in radians a second.
const RATE: f64 = 2.0;

/// A hydro's length over its own, or a torsion hydro's angle in radians.
struct Travel {
    control: Input,
    /// At an input of −1 and of 1, and of 0.
    ends: [f64; 2],
    center: f64,
    /// Inward and outward, in a second.
    rates: [f64; 2],
}

impl Reader {
    /// `neutral` is where it is with no input, and an extent is `unit` times a limit.
    fn travel_of_hydro(&mut self, row: &Row, neutral: f64, unit: f64) -> Travel {
        let mut of_either =
            |extent, limit| self.number(row, extent).map(|own| own / unit).or_else(|| self.number(row, limit));
        let factor = of_either("extentFactor", "factor");
        let inner = of_either("inExtent", "inLimit").unwrap_or(neutral - 1.0);
        let outer = of_either("outExtent", "outLimit").unwrap_or(neutral + 1.0);
        let [inner, outer] = factor.map_or([inner, outer], |factor| [neutral - factor.abs(), neutral + factor.abs()]);
        let sense = factor.or_else(|| self.number(row, "inputFactor")).map_or(1.0, f64::signum);

        // The input's own range is laid over that, in two straight pieces that meet at its centre.
        let [first, second, middle] = [("inputInLimit", -1.0), ("inputOutLimit", 1.0), ("inputCenter", 0.0)]
            .map(|(key, usual)| sense * self.number(row, key).unwrap_or(usual));
        let (least, most) = (first.min(second), first.max(second));
        let towards = |from: f64, share: f64| {
            let share = if share.is_finite() { share } else { 0.0 };
            from + share.abs() * (if share > 0.0 { outer } else { inner } - from)
        };
        let at_middle = towards(neutral, (2.0 * middle - least - most) / (most - least));
        let at = |input: f64| {
            let offset = (sense * input).max(least).min(most) - middle;
            towards(at_middle, offset / if offset > 0.0 { most - middle } else { middle - least })
        };
        let inward = self.number_or(row, "inRate", RATE);
        Travel {
            control: Input::Control(self.text(row, "inputSource").map_or(STEER.into(), |source| control(&source))),
            ends: [at(-1.0), at(1.0)],
            center: at(0.0),
            rates: [inward, self.number(row, "outRate").unwrap_or(inward)],
        }
    }

    fn torsion_bar(&mut self, row: &Row, nodes: [u32; 4]) -> TorsionSpring<u32> {
        let mut bar = TorsionSpring {
            damping: self.number(row, "damp").unwrap_or(0.0),
            preload: self.number(row, "precompressionAngle").unwrap_or(0.0).to_degrees(),
            yield_torque: self.number(row, "deform").and_then(reachable).map(f64::from),
            strength: self.number(row, "strength").and_then(reachable).map(f64::from),
            ..TorsionSpring::plain(nodes.into(), self.number(row, "spring").unwrap_or(0.0))
        };
        if row.section == "torsionHydros" {
            let Travel { control, ends, center, rates } = self.travel_of_hydro(row, 0.0, 1.0);
            let (angles, speed) = (Some(ends.map(f64::to_degrees)), rates[0].max(rates[1]).to_degrees());
            bar.servo = Some(Servo { control, angles, center: center.to_degrees(), speed });
        } else if let Some(seconds) = self.number(row, "precompressionTime").filter(|&seconds| seconds > 0.0) {
            let angle = std::mem::take(&mut bar.preload);
            let speed = angle.abs() / seconds;
            bar.servo = Some(Servo { control: Input::NONE, angles: Some([angle; 2]), center: angle, speed });
        }
        bar
    }
}

impl Builder<'_> {
    pub(super) fn add_hydros(&mut self) {
        for row in self.rows("hydros") {
            let Some(ends) = self.nodes(&row, ["id1", "id2"]) else { continue };
            let (distance, reader) = (self.reader.vehicle.distance(ends), &mut self.reader);
            let link = reader.beam(&row, "HYDRO", distance);
            let (length, travel) = (link.length.unwrap_or(distance), reader.travel_of_hydro(&row, 1.0, distance));
            let actuator = Actuator {
                center: Some(travel.center.max(0.0) * length).filter(|_| travel.center != 1.0),
                speed: pair(travel.rates.map(|rate| rate * length)),
                ..Actuator::new(travel.control, travel.ends.map(|share| share.max(0.0) * length))
            };
            reader.vehicle.add_link(
                ends,
                Link { actuator: Some(actuator.into()), break_length: None, ..link },
                row.line,
            );
        }
    }

    pub(super) fn add_torsion_bars(&mut self) {
        for row in [self.rows("torsionbars"), self.rows("torsionHydros")].concat() {
            let Some(nodes) = self.nodes(&row, ["id1", "id2", "id3", "id4"]) else { continue };
            let bar = self.reader.torsion_bar(&row, nodes);
            self.reader.vehicle.add_torsion_spring("a torsion bar", &bar, row.line);
        }
    }

    /// Each pushes its second node toward its first.
    pub(super) fn add_thrusters(&mut self) {
        for row in self.rows("thrusters") {
            let Some([toward, node]) = self.nodes(&row, ["id1", "id2"]) else { continue };
            let reader = &mut self.reader;
            let Some(source) = reader.text(&row, "control").filter(|source| source != "auto") else {
                reader.vehicle.notes.add(row.line, "a thruster that has no control, or works by itself, is left out");
                continue;
            };
            let factor = reader.number_or(&row, "factor", 1.0);
            let thrust = factor.abs().min(reader.number_or(&row, "thrustLimit", f64::INFINITY));
            let thruster = Thruster {
                thrust: Some(thrust),
                reverses: Some(true),
                control: Input::mix([(control(&source), if thrust > 0.0 { factor / thrust } else { 1.0 })]),
                ..Thruster::new(ThrusterKind::Jet, node, [node, toward])
            };
            reader.vehicle.add_thruster(&thruster, row.line);
        }
    }
}
