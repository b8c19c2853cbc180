//! The five kinds of wheel: their nodes and their beams.

use super::Truck;
use super::defaults::{BUILT_IN, Steel};
use super::masses::Weighing;
use super::rows::{Row, numeric_prefix};
use crate::error::Checked;
use crate::geometry::ring_point;
use crate::import::vehicle::friction;
use crate::import::wheels::{RAYS, Unmounted};
use crate::rig::Wheel;

/// In place of a rigidity node.
const NO_NODE: f64 = 9999.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Mesh,
    Mesh2,
    /// Those with a rim and a tyre.
    Double,
    Flexible,
}

/// What some of a wheel's beams are made of.
#[derive(Clone, Copy)]
enum Part {
    /// The row's first spring and damper, and its second.
    First,
    Second,
    /// The first, at half its stiffness.
    Half,
    /// The defaults'.
    Default,
    /// A spoke with stops.
    Bounded,
}

// A ray's beams, as pairs of ends. `A` and `B` are the axle's nodes, `a` and `b` their rings, and
// `c` and `e` the outer rings. A `+` takes the second end from the next ray, and a `-` from the last.
const TWO_RINGS: &str = "Ba Ab ab aa+ bb+ ba+";
const DOUBLE_RIM: &str = "Aa Aa Bb Ba Ab ab aa+ bb+ ab+ ba+";
const DOUBLE_TYRE: &str = "cc+ ce+ ec+ ee+ ca ca+ eb eb+ cb cb+ ea ea+ Ac Be";

impl Kind {
    pub fn of(section: &str) -> Option<Self> {
        let kinds = [
            ("wheels", Self::Plain),
            ("meshwheels", Self::Mesh),
            ("meshwheels2", Self::Mesh2),
            ("wheels2", Self::Double),
            ("flexbodywheels", Self::Flexible),
        ];
        kinds.into_iter().find(|kind| kind.0 == section).map(|kind| kind.1)
    }

    /// The place of the field `rays`, which the others follow.
    fn rays_field(self) -> usize {
        if self == Self::Plain { 2 } else { 3 }
    }

    /// 0 if the row's number is not usable.
    pub fn rays(self, row: &Row) -> u32 {
        numeric_prefix(row.text(self.rays_field())).filter(|rays| (1.0..=*RAYS.end()).contains(rays)).unwrap_or(0.0)
            as u32
    }

    pub fn node_count(self, row: &Row) -> usize {
        self.turns().len() * self.rays(row) as usize
    }

    /// How many half rays each of its rings is turned by.
    fn turns(self) -> &'static [u32] {
        match self {
            Self::Plain | Self::Mesh | Self::Mesh2 => &[0, 1],
            Self::Double => &[0, 0, 1, 1],
            Self::Flexible => &[0, 1, 1, 2],
        }
    }

    fn beams(self) -> &'static [(Part, &'static str)] {
        match self {
            Self::Plain | Self::Mesh => &[(Part::Bounded, "Aa Bb"), (Part::First, TWO_RINGS)],
            Self::Mesh2 => &[(Part::Bounded, "Aa Bb"), (Part::First, "Ba Ab"), (Part::Default, "ab aa+ bb+ ba+")],
            Self::Double => &[(Part::First, DOUBLE_RIM), (Part::Second, DOUBLE_TYRE)],
            Self::Flexible => &[
                (Part::Second, "Aa Bb"),
                (Part::Second, TWO_RINGS),
                (Part::Half, "ac ae- ac- bc be be-"),
                (Part::Default, "ce cc+ ee+ ec+"),
                (Part::Bounded, "Ac Be"),
            ],
        }
    }
}

/// A wheel whose torques wait for the vehicle's mass and its engine.
pub struct Unpowered<'a> {
    pub unmounted: Unmounted<'a>,
    /// 1 if it is driven, −1 if that is backward, and otherwise 0.
    pub sense: f64,
    /// The file's number for its kind of brake; 0 if it has none.
    pub braking: f64,
}

/// A wheel's nodes.
struct Rings {
    axle: [u32; 2],
    first: u32,
    rays: u32,
}

impl Rings {
    fn node(&self, letter: u8, ray: u32) -> u32 {
        let on_ring = |ring: u32| self.first + ring / 2 * 2 * self.rays + 2 * (ray % self.rays) + ring % 2;
        match letter {
            b'A' => self.axle[0],
            b'B' => self.axle[1],
            b'a' => on_ring(0),
            b'b' => on_ring(1),
            b'c' => on_ring(2),
            _ => on_ring(3),
        }
    }

    fn ends(&self, pair: &str, ray: u32) -> [u32; 2] {
        let step = if pair.ends_with('-') { self.rays - 1 } else { pair.ends_with('+').into() };
        [self.node(pair.as_bytes()[0], ray), self.node(pair.as_bytes()[1], ray + step)]
    }
}

impl Truck {
    /// `number` is the game's for its first node.
    pub(super) fn add_wheel<'a>(&mut self, row: &'a Row<'a>, number: usize) -> Checked<Option<Unpowered<'a>>> {
        let Some(kind) = Kind::of(row.section) else { return Ok(None) };
        let (at, rays) = (kind.rays_field(), kind.rays(row));
        let Some(mut axle) = self.nodes::<2>(row, at + 1) else { return Ok(None) };
        let notes = &mut self.vehicle.notes;
        let ([first, second], [braking, drive], [mass]) =
            (row.numbers(0, notes), row.numbers(at + 4, notes), row.numbers(at + 7, notes));
        let [rim, radius] = if kind == Kind::Double { [first, second] } else { [second, first] };
        if !RAYS.contains(&rays.into()) || radius <= 0.0 || mass <= 0.0 || self.vehicle.distance(axle) < 1e-6 {
            self.vehicle.notes.add(
                row.line,
                "a wheel is skipped: it needs 3 to 1000 rays, a radius, a mass, and axle nodes that are apart",
            );
            return Ok(None);
        }
        if self.vehicle.position(axle[1]).z < self.vehicle.position(axle[0]).z {
            axle.reverse();
        }
        let rings = Rings { axle, first: self.weighings.len() as u32, rays };
        self.add_rings(row, kind, &rings, number, [rim, radius, mass])?;
        self.add_wheel_beams(row, kind, &rings, rim / radius);

        let arm = self.find(row.text(at + 6)).unwrap_or(axle[0]);
        let nodes = (self.weighings.len() as u32 - 2 * rays..self.weighings.len() as u32).collect();
        let wheel = Wheel::free(axle, arm, nodes);
        let unmounted = Unmounted { line: row.line, wheel, radius, nodes: rings.first..self.weighings.len() as u32 };
        Ok(Some(Unpowered { unmounted, sense: if drive == 2.0 { -1.0 } else { f64::from(drive != 0.0) }, braking }))
    }

    /// The radii are in m, and the mass is in kg.
    fn add_rings(
        &mut self,
        row: &Row,
        kind: Kind,
        rings: &Rings,
        mut number: usize,
        [rim, radius, mass]: [f64; 3],
    ) -> Checked {
        let (sides, layers) = (rings.axle.map(|node| self.vehicle.position(node)), kind.turns().len() / 2);
        let shares = match kind {
            Kind::Double => [0.67, 0.33],
            Kind::Flexible => [0.5; 2],
            _ => [1.0; 2],
        };
        for (layer, turns) in kind.turns().chunks(2).enumerate() {
            let is_tyre = layer + 1 == layers;
            for (ray, side) in (0..rings.rays).flat_map(|ray| [(ray, 0), (ray, 1)]) {
                let (axis, steps) = ((sides[1] - sides[0]).normalize(), 2 * ray + turns[side]);
                let position = ring_point(sides[side], axis, if is_tyre { radius } else { rim }, rings.rays, steps);
                let tyre = is_tyre.then(|| shares[side] * mass / f64::from(2 * rings.rays));
                let node = self.add_node(
                    row,
                    (None, number),
                    position,
                    Weighing { tyre, load: row.defaults.load, ..Weighing::default() },
                )?;
                if is_tyre && kind == Kind::Double {
                    self.vehicle.body.nodes[node as usize].friction = friction(2.0);
                }
                number += 1;
            }
        }
        Ok(())
    }

    /// `rim_share` is the rim's radius over the tyre's.
    fn add_wheel_beams(&mut self, row: &Row, kind: Kind, rings: &Rings, rim_share: f64) {
        let (at, default) = (kind.rays_field(), row.defaults.unscaled());
        let mut stated = |at: usize| {
            let [spring, damp] = row.numbers(at, &mut self.vehicle.notes);
            Steel { spring, damp, ..default }
        };
        let (first, has_rim) = (stated(at + 8), kind.turns().len() > 2);
        let (second, half) =
            (if has_rim { stated(at + 10) } else { first }, Steel { spring: 0.5 * first.spring, ..first });
        let (spoke, travel) = match kind {
            Kind::Flexible => (half, [(1.0 - 0.95 * rim_share).max(0.0), 0.0]),
            Kind::Mesh2 => (first, [0.66, 0.15]),
            _ => (first, [0.66, 0.0]),
        };
        for ray in 0..rings.rays {
            for (part, pair) in
                kind.beams().iter().flat_map(|&(part, pairs)| pairs.split(' ').map(move |pair| (part, pair)))
            {
                let ends = rings.ends(pair, ray);
                let length = self.vehicle.distance(ends);
                let link = match part {
                    Part::First => first.beam(length),
                    Part::Second => second.beam(length),
                    Part::Half => half.beam(length),
                    Part::Default => default.beam(length),
                    Part::Bounded => spoke.bounded(travel.map(|share| share * length), BUILT_IN.spring),
                };
                self.add_link(row, ends, link, false);
            }
        }

        let field = row.text(at + 3);
        if numeric_prefix(field).is_some_and(|number| number.abs() == NO_NODE) {
            return;
        }
        let Some(anchor) = self.find(field) else {
            return self.vehicle.notes.about(
                row.line,
                field,
                "a wheel's rigidity beams are skipped, since their node is not there",
            );
        };
        let side = usize::from(
            self.vehicle.distance([anchor, rings.axle[1]]) <= self.vehicle.distance([anchor, rings.axle[0]]),
        );
        for ray in 0..rings.rays {
            let ring = if kind == Kind::Flexible { b"ce"[if ray == 0 { side } else { 1 }] } else { b"ab"[side] };
            self.add_link(row, [anchor, rings.node(ring, ray)], first.brittle(), true);
        }
    }
}
