//! The rows of `beams`, of every type.

use super::builder::Builder;
use super::reader::Reader;
use super::table::Row;
use crate::import::vehicle::{ductile, pair, reachable, spring};
use crate::rig::{ATMOSPHERE, Actuator, Link, LinkKind, OneOrMany, Shock, TorsionSpring};

/// In Pa.
pub const PSI: f64 = 6894.757;

/// A travel that is never used up, in m.
const ENDLESS: f64 = 1e6;

/// In N/m, N·s/m, N and N.
struct Steel {
    stiffness: f64,
    damping: f64,
    yields: f64,
    breaks: f64,
}

impl Reader {
    fn steel(&mut self, row: &Row) -> Steel {
        Steel {
            stiffness: self.number_or(row, "beamSpring", 4.3e6),
            damping: self.number_or(row, "beamDamp", 580.0),
            yields: self.number_or(row, "beamDeform", 2.2e5),
            breaks: self.number_or(row, "beamStrength", f64::INFINITY),
        }
    }

    /// `distance` is between its nodes, in m.
    fn unloaded_length(&mut self, row: &Row, distance: f64) -> f64 {
        let range = self.number(row, "precompressionRange").map(|metres| (distance + metres).max(0.0));
        range.unwrap_or_else(|| distance * self.number(row, "beamPrecompression").unwrap_or(1.0))
    }

    /// Above the atmosphere's, in Pa.
    pub fn pressure(&mut self, row: &Row) -> Option<f64> {
        let absolute = self.number(row, "pressure").map(|pressure| pressure - ATMOSPHERE);
        absolute.or_else(|| self.number(row, "pressurePSI").map(|psi| psi * PSI))
    }

    /// Of this `beamType`, between nodes that are `distance` apart, in m.
    pub fn beam(&mut self, row: &Row, kind: &str, distance: f64) -> Link {
        let (steel, length) = (self.steel(row), self.unloaded_length(row, distance));
        let mut link = ductile(spring(steel.stiffness, steel.damping), length, [steel.yields, steel.breaks]);
        link.length = Some(length).filter(|&length| length != distance);
        if let Some(seconds) = self.number(row, "beamPrecompressionTime").filter(|&seconds| seconds > 0.0) {
            let drawn = |length: f64| Actuator::toward(length, (length - distance).abs() / seconds).into();
            link.actuator = link.length.take().map(drawn);
            link.break_length = link.break_length.map(|own| own + (distance - length).max(0.0) as f32);
        }
        link.name = self.text(row, "name").map(Into::into);
        link.break_groups = self.groups(row, "breakGroup").into();
        link.breaks_alone = !link.break_groups.is_empty() && self.number(row, "breakGroupType") == Some(1.0);
        if link.yield_force.is_some() {
            let mut limit = |key| self.number(row, key).filter(|share| (share * length).abs() < ENDLESS);
            link.yield_min_length = limit("deformLimit").map(|share| (share.clamp(0.0, 1.0) * length) as f32);
            link.yield_max_length = limit("deformLimitExpansion").map(|share| (share.max(1.0) * length) as f32);
            // Its force rises again at that limit, and so reaches its strength.
            link.break_length = link.break_length.filter(|_| link.yield_max_length.is_none());
        }
        match kind {
            "NORMAL" | "HYDRO" => {}
            "SUPPORT" => {
                link.kind = LinkKind::Strut;
                link.break_length = Some((length + self.travel(row, length)[1]) as f32);
            }
            "BOUNDED" => {
                let travel = self.travel(row, length);
                link.shock = Some(self.bounded(row, &steel, travel).into());
                link.break_length = link.break_length.map(|length| length + travel[1] as f32);
            }
            "ANISOTROPIC" => {
                link.shock = Some(self.anisotropic(row, &steel, length).into());
                link.break_length = None;
            }
            "PRESSURED" => self.pressurise(row, &mut link, length),
            "BROKEN" => link.broken = true,
            _ => self.vehicle.notes.about(row.line, kind, "a beam of a type that Sinew lacks is kept as a normal one"),
        }
        link
    }

    /// From this length to each bound, in m.
    fn travel(&mut self, row: &Row, length: f64) -> [f64; 2] {
        let shorter = self.number(row, "shortBoundRange");
        let longer = self.number(row, "longBoundRange").or_else(|| self.number(row, "beamLongExtent"));
        [(shorter, "beamShortBound"), (longer, "beamLongBound")].map(|(range, share)| {
            range.unwrap_or_else(|| length * self.number(row, share).unwrap_or(1.0)).clamp(0.0, ENDLESS)
        })
    }

    fn bounded(&mut self, row: &Row, steel: &Steel, travel: [f64; 2]) -> Shock {
        let rebound_damping = self.number(row, "beamDampRebound");
        let stop_damping = self.number(row, "beamLimitDamp").unwrap_or(steel.damping);
        let stop_rebound = self.number(row, "beamLimitDampRebound");
        let mut shock = Shock {
            travel: pair(travel),
            stop_stiffness: Some(OneOrMany::One(self.number(row, "beamLimitSpring").unwrap_or(steel.stiffness))),
            stop_damping: stop_rebound.map_or(Some(OneOrMany::One(stop_damping)), |own| pair([stop_damping, own])),
            stop_zone: self.number(row, "boundZone"),
            rebound_damping,
            ..Shock::default()
        };
        if let Some(split) = self.number(row, "beamDampVelocitySplit").filter(|&split| split < ENDLESS) {
            shock.fast_speed = pair([split, self.number(row, "beamDampVelocitySplitRebound").unwrap_or(split)]);
            shock.fast_damping = pair([
                self.number(row, "beamDampFast").unwrap_or(steel.damping),
                self.number(row, "beamDampReboundFast").or(rebound_damping).unwrap_or(steel.damping),
            ]);
        }
        shock
    }

    /// One that is otherwise once it is longer than this, in m.
    fn anisotropic(&mut self, row: &Row, steel: &Steel, length: f64) -> Shock {
        let [stop_stiffness, stop_damping] = [("springExpansion", steel.stiffness), ("dampExpansion", steel.damping)]
            .map(|(key, own)| pair([own, self.number(row, key).unwrap_or(own)]));
        let stop_zone = self.number(row, "transitionZone").filter(|&share| share > 0.0).map(|share| share * length);
        Shock { travel: pair([ENDLESS, 0.0]), stop_stiffness, stop_damping, stop_zone, ..Shock::default() }
    }

    /// Adds a gas spring, by its force and its stiffness at this length, in m.
    fn pressurise(&mut self, row: &Row, link: &mut Link, length: f64) {
        let (pressure, area) = (self.pressure(row).unwrap_or(30.0 * PSI), self.number_or(row, "surface", 1.0));
        let of_gas = (pressure + ATMOSPHERE) * area * self.number_or(row, "volumeCoef", 1.0) / length;
        let stiffness = link.stiffness.unwrap_or(0.0) + of_gas;
        (link.stiffness, link.length) = (Some(stiffness), Some(length + pressure * area / stiffness));
        link.break_length = None;
        self.vehicle
            .notes
            .add(row.line, "a pressured beam is made linear, with the force and stiffness that it starts with");
    }
}

impl Builder<'_> {
    pub(super) fn add_beams(&mut self) {
        for row in self.rows("beams") {
            let Some(ends) = self.nodes(&row, ["id1", "id2"]) else { continue };
            let kind = self.reader.text(&row, "beamType").unwrap_or_else(|| "NORMAL".into());
            match kind.trim_start_matches('|') {
                "LBEAM" if row.get("id3").is_some() => {
                    self.nodes(&row, ["id3"]).into_iter().for_each(|[corner]| self.add_l_beam(&row, ends, corner));
                }
                kind => self.add_beam(&row, ends, kind),
            }
        }
    }

    /// Of this `beamType`.
    pub(super) fn add_beam(&mut self, row: &Row, ends: [u32; 2], kind: &str) {
        let link = self.reader.beam(row, kind, self.reader.vehicle.distance(ends));
        self.reader.vehicle.add_link(ends, link, row.line);
    }

    /// It feels only the change in its length that comes of a change in the angle at its corner.
    pub(super) fn add_l_beam(&mut self, row: &Row, ends @ [first, second]: [u32; 2], corner: u32) {
        let reader = &mut self.reader;
        let [a, b, distance] = [[corner, first], [corner, second], ends].map(|ends| reader.vehicle.distance(ends));
        // By the law of cosines.
        let angle = |length: f64| libm::acos(((a * a + b * b - length * length) / (2.0 * a * b)).clamp(-1.0, 1.0));
        let lever = a * b * libm::sin(angle(distance)) / distance;
        let steel = reader.steel(row);
        let spring = TorsionSpring {
            damping: steel.damping * lever * lever,
            preload: (angle(reader.unloaded_length(row, distance)) - angle(distance)).to_degrees(),
            yield_torque: reachable(steel.yields * lever).map(f64::from),
            strength: reachable(steel.breaks * lever).map(f64::from),
            ..TorsionSpring::plain(vec![first, corner, second], steel.stiffness * lever * lever)
        };
        reader.vehicle.add_torsion_spring("an L-beam", &spring, row.line);
    }
}
