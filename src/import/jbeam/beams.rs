//! The rows of `beams` and of `hydros`.

use super::table::{Reader, Row};
use crate::import::vehicle::{ductile, spring};
use crate::rig::{Actuator, Link, LinkKind, OneOrMany, Shock};

/// Of one beam. A modifier's are copied to each.
const MOST_BREAK_GROUPS: usize = 32;

impl Reader<'_> {
    fn break_groups(&mut self, row: &Row) -> Vec<String> {
        let Some(given) = row.get("breakGroup") else { return Vec::new() };
        if given.1.items().len() > MOST_BREAK_GROUPS {
            let message = format!("a key keeps its default, since it has more than {MOST_BREAK_GROUPS} names");
            self.notes.about(row.line, "breakGroup", message);
            return Vec::new();
        }
        self.names("breakGroup", given)
    }

    /// `distance` is between its nodes, in m.
    pub fn beam(&mut self, row: &Row, distance: f64) -> Link {
        let range = self.number(row, "precompressionRange").map(|metres| distance + metres);
        let length = range.unwrap_or_else(|| distance * self.number(row, "beamPrecompression").unwrap_or(1.0));
        let [stiffness, damping, yields, breaks] =
            [("beamSpring", 4.3e6), ("beamDamp", 580.0), ("beamDeform", 2.2e5), ("beamStrength", f64::INFINITY)]
                .map(|(key, default)| self.scaled(row, key, default));
        let mut link = ductile(spring(stiffness, damping), length, [yields, breaks]);
        link.length = Some(length).filter(|&length| length != distance);
        link.name = self.text(row, "name").map(Into::into);
        link.break_groups = self.break_groups(row).into();
        link.breaks_alone = !link.break_groups.is_empty() && self.number(row, "breakGroupType") == Some(1.0);
        if link.yield_force.is_some() {
            let mut limit = |key| self.number(row, key).filter(|share| (share * length).abs() < 1e6);
            link.yield_min_length = limit("deformLimit").map(|share| (share.clamp(0.0, 1.0) * length) as f32);
            link.yield_max_length = limit("deformLimitExpansion").map(|share| (share.max(1.0) * length) as f32);
            // Its force rises again at that limit, and so reaches its strength.
            link.break_length = link.break_length.filter(|_| link.yield_max_length.is_none());
        }

        let mut bound = |share, range| {
            self.number(row, range).unwrap_or_else(|| length * self.number(row, share).unwrap_or(1.0)).clamp(0.0, 1e6)
        };
        let travel = [bound("beamShortBound", "shortBoundRange"), bound("beamLongBound", "longBoundRange")];
        let pair = |values: [f64; 2]| Some(OneOrMany::Many(values.into()));
        match self.text(row, "beamType").as_deref().unwrap_or("NORMAL").trim_start_matches('|') {
            "NORMAL" | "HYDRO" => {}
            "SUPPORT" => (link.kind, link.break_length) = (LinkKind::Strut, Some((length + travel[1]) as f32)),
            "BOUNDED" => {
                let [stop_stiffness, stop_damping] = [("beamLimitSpring", stiffness), ("beamLimitDamp", damping)]
                    .map(|(key, own)| Some(OneOrMany::One(self.scaled(row, key, own))));
                let rebound_damping = self.number(row, "beamDampRebound");
                link.shock = Some(Shock { travel: pair(travel), stop_stiffness, stop_damping, rebound_damping }.into());
                link.break_length = link.break_length.map(|length| length + travel[1] as f32);
            }
            "ANISOTROPIC" => {
                let [stop_stiffness, stop_damping] = [("springExpansion", stiffness), ("dampExpansion", damping)]
                    .map(|(key, own)| pair([own, self.scaled(row, key, own)]));
                link.shock = Some(
                    Shock { travel: pair([1e6, 0.0]), stop_stiffness, stop_damping, rebound_damping: None }.into(),
                );
                link.break_length = None;
            }
            kind => self.notes.about(row.line, kind, "a beam of a type that Sinew lacks is kept as a normal one"),
        }
        link
    }

    pub fn hydro(&mut self, row: &Row, distance: f64) -> Link {
        let link = self.beam(row, distance);
        let [least, most] = ["inLimit", "outLimit"].map(|key| self.number(row, key));
        let limits = least.or(most).map(|_| [least, most].map(|limit| limit.unwrap_or(1.0)));
        let Some(shares) = self.number(row, "factor").map(|factor| [1.0 - factor, 1.0 + factor]).or(limits) else {
            return link;
        };
        let lengths = shares.map(|share| share.max(0.0) * link.length.unwrap_or(distance));
        let source = self.text(row, "inputSource").filter(|source| !source.starts_with("steering"));
        let control = source.map_or("steer".into(), |source| source.replace('.', "_"));
        let actuator = Actuator { control, reverse: None, lengths, speed: None, holds: false };
        Link { actuator: Some(actuator.into()), break_length: None, ..link }
    }
}
