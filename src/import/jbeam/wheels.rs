//! The rows of `pressureWheels`, each of which makes a hub, a tyre and a cap; and those of `rotators`, whose nodes are the file's.

use std::collections::HashMap;

use super::builder::Builder;
use super::syntax::Item;
use super::table::Row;
use crate::error::Checked;
use crate::geometry::{Vector, in_order, ring_point};
use crate::import::vehicle::SHORTEST_AXIS;
use crate::import::wheels::{RAYS, Unmounted, check_count};
use crate::rig::{Chamber, Wheel};

/// A node of a wheel. A ring's go round it in a zigzag, two to a ray, and are counted on from the ray in hand.
#[derive(Clone, Copy)]
enum At {
    Axle(usize),
    Hub(u32),
    Tyre(u32),
}

use At::{Axle, Hub, Tyre};

/// Beams that are made alike.
struct Family {
    /// Its keys are each of these, and then "Beam" and a property. The first that is given holds, and then the row's own "beam".
    prefixes: &'static [&'static str],
    /// The key that turns it on, if it needs one.
    switch: Option<&'static str>,
    kind: &'static str,
    /// For each ray.
    beams: &'static [[At; 2]],
}

impl Family {
    const fn of(prefixes: &'static [&'static str], beams: &'static [[At; 2]]) -> Self {
        Self { prefixes, switch: None, kind: "NORMAL", beams }
    }

    const fn by(self, switch: &'static str) -> Self {
        Self { switch: Some(switch), ..self }
    }

    const fn anisotropic(self) -> Self {
        Self { kind: "ANISOTROPIC", ..self }
    }
}

const HUB: [Family; 4] = [
    Family::of(&["hubTread", "hub"], &[[Hub(0), Hub(1)], [Hub(1), Hub(2)]]),
    Family::of(&["hubPeriphery", "hub"], &[[Hub(0), Hub(2)], [Hub(1), Hub(3)]]),
    Family::of(&["hubSide", "hub"], &[[Hub(0), Axle(1)], [Hub(1), Axle(0)]]),
    Family::of(&["hubReinf", "hubSide", "hub"], &[[Hub(0), Axle(0)], [Hub(1), Axle(1)]]),
];

#[rustfmt::skip]
const TYRE: [Family; 7] = [
    Family::of(&["wheelTread"], &[[Tyre(0), Tyre(1)], [Tyre(1), Tyre(2)]]),
    Family::of(&["wheelTreadReinf", "wheelTread"], &[[Tyre(0), Tyre(3)], [Tyre(1), Tyre(4)]]).by("enableTreadReinfBeams"),
    Family::of(&["wheelPeriphery", "wheelTread"], &[[Tyre(0), Tyre(2)], [Tyre(1), Tyre(3)]]),
    Family::of(&["wheelPeripheryReinf", "wheelPeriphery", "wheelTread"], &[[Tyre(0), Tyre(4)], [Tyre(1), Tyre(5)]])
        .by("enableTirePeripheryReinfBeams"),
    Family::of(&["wheelSide"], &[[Hub(0), Tyre(1)], [Tyre(1), Hub(2)], [Hub(1), Tyre(0)], [Hub(1), Tyre(2)]]).anisotropic(),
    Family::of(&["wheelSideReinf", "wheelSide"], &[[Hub(0), Tyre(3)], [Tyre(1), Hub(4)], [Tyre(0), Hub(3)], [Hub(1), Tyre(4)]])
        .anisotropic().by("enableTireSideReinfBeams"),
    Family::of(&["wheelReinf"], &[[Tyre(0), Hub(0)], [Hub(1), Tyre(1)]]).by("enableTireReinfBeams"),
];

/// In place of the last of those: each ray's two L-beams, with their corners in the middle.
const L_BEAMS: [[At; 3]; 2] = [[Tyre(0), Hub(1), Hub(0)], [Hub(1), Hub(0), Tyre(1)]];

/// Each ray's part of the faces that hold the air: the rim, the tread and the two walls.
#[rustfmt::skip]
const AIR: [[At; 3]; 8] = [
    [Hub(1), Hub(2), Hub(0)], [Hub(1), Hub(3), Hub(2)], [Tyre(0), Tyre(1), Tyre(2)], [Tyre(2), Tyre(1), Tyre(3)],
    [Tyre(1), Hub(0), Hub(2)], [Tyre(1), Hub(2), Tyre(3)], [Hub(1), Tyre(0), Tyre(2)], [Hub(3), Hub(1), Tyre(2)],
];

/// A wheel's nodes.
struct Rings {
    axle: [u32; 2],
    hub: Vec<u32>,
    /// Empty if it has none.
    tyre: Vec<u32>,
}

impl Rings {
    fn rays(&self) -> u32 {
        self.hub.len() as u32 / 2
    }

    fn node(&self, at: At, ray: u32) -> u32 {
        let on = |ring: &[u32], step: u32| ring[(2 * ray + step) as usize % ring.len()];
        match at {
            Axle(side) => self.axle[side],
            Hub(step) => on(&self.hub, step),
            Tyre(step) => on(&self.tyre, step),
        }
    }
}

/// Where a wheel is, in m.
struct Frame {
    center: Vector,
    /// From its first node to its second, and of length 1.
    axis: Vector,
    rays: u32,
}

impl Frame {
    /// `along` is from the centre, and `steps` are half rays round.
    fn point(&self, along: f64, radius: f64, steps: u32) -> Vector {
        ring_point(self.center + self.axis * along, self.axis, radius, self.rays, steps)
    }
}

/// The row as one of `beams` would be, for a family of these prefixes.
fn as_beam<'a>(row: &Row<'a>, prefixes: &[&str]) -> Row<'a> {
    let first_of =
        |prefixes: &[&str], ending: &str| prefixes.iter().find_map(|prefix| row.get(&format!("{prefix}{ending}")));
    let inherited = |key: &'a str, ending: &str| (key, first_of(prefixes, ending).or_else(|| row.get(key)));
    let own = |key: &'a str, ending: &str| (key, first_of(&prefixes[..1], ending));
    // A wall or its reinforcement has no stiffness that the row does not give it by name.
    let is_wall = prefixes[0].starts_with("wheelSide") || prefixes[0] == "wheelReinf";
    let elastic = |key: &'a str, ending: &str| match is_wall {
        true => (key, own(key, ending).1.or(Some(row.constant(Item::ZERO)))),
        false => inherited(key, ending),
    };
    row.with([
        elastic("beamSpring", "BeamSpring"),
        elastic("beamDamp", "BeamDamp"),
        inherited("beamDeform", "BeamDeform"),
        inherited("beamStrength", "BeamStrength"),
        inherited("springExpansion", "BeamSpringExpansion"),
        inherited("dampExpansion", "BeamDampExpansion"),
        inherited("transitionZone", "TransitionZone"),
        own("beamPrecompression", "BeamPrecompression"),
        ("name", None),
    ])
}

/// The row as one of `nodes` would be, for the part that has this prefix. All the nodes of a wheel collide.
fn as_node<'a>(row: &Row<'a>, prefix: &str) -> Row<'a> {
    let inherited = |key: &'a str, ending: &str| (key, row.get(&format!("{prefix}{ending}")).or_else(|| row.get(key)));
    let collision = ("collision", row.get(&format!("{prefix}Collision")));
    row.with([inherited("nodeWeight", "NodeWeight"), inherited("frictionCoef", "FrictionCoef"), collision])
}

impl<'a> Builder<'a> {
    /// Returns each one's place among the body's wheels, by its name.
    pub(super) fn add_wheels(&mut self) -> Checked<HashMap<String, u32>> {
        let rows = [self.rows("pressureWheels"), self.rows("rotators")].concat();
        let rays = Vec::from_iter(rows.iter().map(|row| self.reader.number(row, "numRays").unwrap_or(10.0)));
        let usable = |rays: &f64| if RAYS.contains(rays) { *rays as u32 } else { 0 };
        check_count(rows.iter().map(|row| row.line).zip(rays.iter().map(usable)))?;

        let (mut names, mut wheels) = (Vec::new(), Vec::new());
        // A file does away with a wheel by giving it no rays.
        for (row, rays) in rows.iter().zip(&rays).filter(|(_, rays)| **rays > 0.0) {
            let Some(axle) = self.nodes(row, ["node1", "node2"]) else { continue };
            if usable(rays) == 0 || self.reader.vehicle.distance(axle) < SHORTEST_AXIS {
                let message = "a wheel is skipped: it needs 3 to 1000 rays, and axle nodes that are apart";
                self.reader.vehicle.notes.add(row.line, message);
                continue;
            }
            let (name, first) = (self.reader.text(row, "name").unwrap_or_default(), self.names.len() as u32);
            let ring = match row.section {
                "rotators" => self.rotator_nodes(row, axle),
                _ => self.add_pressure_wheel(row, &name, axle, usable(rays))?,
            };
            if ring.is_empty() {
                self.reader.vehicle.notes.add(row.line, "a rotator is skipped, since its group has no nodes");
                continue;
            }
            wheels.push(self.unmounted(row, axle, ring, first));
            names.push(name);
        }
        let places = self.reader.vehicle.mount(&wheels);
        Ok(names.into_iter().zip(places).filter_map(|(name, place)| Some((name, place?))).collect())
    }

    /// `first` is the first of the nodes that were made for it.
    fn unmounted(&mut self, row: &Row<'a>, axle @ [from, to]: [u32; 2], ring: Vec<u32>, first: u32) -> Unmounted<'a> {
        let (arm, reader) = (self.any_node(row, "nodeArm").unwrap_or(from), &mut self.reader);
        let [origin, end, rim] = [from, to, ring[0]].map(|node| reader.vehicle.position(node));
        let axle = if reader.number(row, "wheelDir").is_some_and(|way| way < 0.0) { [to, from] } else { axle };
        let wheel = Wheel {
            brake: reader.number(row, "brakeTorque").unwrap_or(0.0),
            parking_brake: reader.number(row, "parkingTorque").unwrap_or(0.0),
            ..Wheel::free(axle, arm, ring)
        };
        let radius = (end - origin).normalize().cross(&(rim - origin)).norm();
        Unmounted { line: row.line, wheel, radius, nodes: first..self.names.len() as u32 }
    }

    fn rotator_nodes(&mut self, row: &Row, axle: [u32; 2]) -> Vec<u32> {
        let each = ["group", "rotatorGroup"].map(|key| {
            let names = self.reader.groups(row, key);
            self.members(key, names)
        });
        in_order(each.concat()).into_iter().filter(|node| !axle.contains(node)).collect()
    }

    /// Returns the nodes of its hub.
    fn add_pressure_wheel(&mut self, row: &Row<'a>, name: &str, axle: [u32; 2], rays: u32) -> Checked<Vec<u32>> {
        let reader = &mut self.reader;
        let [first, second] = axle.map(|node| reader.vehicle.position(node));
        let axis = (second - first).normalize();
        let center = first.lerp(&second, 0.5) + axis * reader.number(row, "wheelOffset").unwrap_or(0.0);
        let frame = Frame { center, axis, rays };
        let (radius, pressure) = (reader.number(row, "radius"), reader.pressure(row));
        let wants_a_tyre = reader.truth(row, "hasTire") != Some(false);
        let tyre = radius.zip(pressure).filter(|_| wants_a_tyre);
        if wants_a_tyre && tyre.is_none() {
            reader.vehicle.notes.about(
                row.line,
                name,
                "a wheel has no tyre, since it needs a `radius` and a `pressurePSI`",
            );
        }
        let tyre_width = reader.number(row, "tireWidth").unwrap_or((second - first).norm());
        let hub_radius = reader.number(row, "hubRadius").unwrap_or(0.65 * radius.unwrap_or(0.5));
        let hub_width = reader.number(row, "hubWidth").unwrap_or(tyre_width);

        let mut add_ring = |row: &Row, part: &str, radius: f64, first_side: f64| {
            let side = |step: u32| if step.is_multiple_of(2) { first_side } else { -first_side };
            let add = |step| {
                self.add_generated_node(row, &format!("{name}_{part}{step}"), frame.point(side(step), radius, step))
            };
            (0..2 * rays).map(add).collect::<Checked<Vec<u32>>>()
        };
        let tread = tyre.map(|(radius, _)| add_ring(&as_node(row, "tyre"), "tyre", radius, -0.5 * tyre_width));
        let tread = tread.transpose()?.unwrap_or_default();
        let rings =
            Rings { axle, tyre: tread, hub: add_ring(&as_node(row, "hub"), "hub", hub_radius, 0.5 * hub_width)? };

        HUB.iter().for_each(|family| self.add_family(row, family, &rings));
        if let Some(stabiliser) = self.any_node(row, "nodeStabilizer").or_else(|| self.any_node(row, "nodeS")) {
            let beam = as_beam(row, &["hubStabilizer", "hubSide", "hub"]);
            (0..rays).for_each(|ray| self.add_beam(&beam, [rings.node(Hub(0), ray), stabiliser], "NORMAL"));
        }
        if let Some((_, pressure)) = tyre {
            self.add_tyre(row, &rings, pressure);
        }
        if self.reader.has(row, "enableHubcaps") && rays.is_multiple_of(2) {
            self.add_hubcap(
                row,
                name,
                &rings,
                &Frame { center: center - axis * (0.5 * hub_width), ..frame },
                hub_radius,
            )?;
        }
        Ok(rings.hub)
    }

    fn add_family(&mut self, row: &Row, family: &Family, rings: &Rings) {
        if family.switch.is_none_or(|key| self.reader.has(row, key)) {
            let beam = as_beam(row, family.prefixes);
            for (ray, ends) in (0..rings.rays()).flat_map(|ray| family.beams.iter().map(move |ends| (ray, ends))) {
                self.add_beam(&beam, ends.map(|at| rings.node(at, ray)), family.kind);
            }
        }
    }

    /// `pressure` is above the atmosphere's, in Pa.
    fn add_tyre(&mut self, row: &Row, rings: &Rings, pressure: f64) {
        TYRE.iter().for_each(|family| self.add_family(row, family, rings));
        let each = |shapes: &'static [[At; 3]]| {
            (0..rings.rays()).flat_map(move |ray| shapes.iter().map(move |shape| shape.map(|at| rings.node(at, ray))))
        };
        if self.reader.has(row, "enableTireLbeams") && !self.reader.has(row, "enableTireReinfBeams") {
            let beam = as_beam(row, &["wheelReinf"]);
            each(&L_BEAMS).for_each(|[first, corner, second]| self.add_l_beam(&beam, [first, second], corner));
        }
        self.reader.vehicle.add_chamber(&Chamber { faces: each(&AIR).collect(), pressure }, row.line);
    }

    /// `face` is that of the hub on its first side. The cap has a node for every other ray, and one in its middle.
    fn add_hubcap(&mut self, row: &Row<'a>, name: &str, rings: &Rings, face: &Frame, hub_radius: f64) -> Checked {
        let radius = self.reader.number(row, "hubcapRadius").unwrap_or(hub_radius);
        let [offset, depth] = ["hubcapOffset", "hubcapWidth"].map(|key| self.reader.number(row, key).unwrap_or(0.0));
        let node = as_node(row, "hubcap");
        let add = |index| {
            self.add_generated_node(&node, &format!("{name}_cap{index}"), face.point(-offset, radius, 4 * index))
        };
        let rim = (0..face.rays / 2).map(add).collect::<Checked<Vec<u32>>>()?;
        let node = node.with([("nodeWeight", row.get("hubcapCenterNodeWeight"))]);
        let middle = self.add_generated_node(&node, &format!("{name}_cap"), face.point(depth, 0.0, 0))?;

        let (shell, groups) =
            (as_beam(row, &["hubcap"]), row.get("hubcapBreakGroup").or_else(|| row.get("breakGroup")));
        let clip = as_beam(row, &["hubcapAttach"]).with([("breakGroup", groups)]);
        let rest = as_beam(row, &["hubcapSupport", "hubcapAttach"]).with([("breakGroup", None)]);
        for (index, &own) in rim.iter().enumerate() {
            let others = [rim[(index + 1) % rim.len()], rim[(index + 2) % rim.len()], middle];
            others
                .into_iter()
                .filter(|&other| other != own)
                .for_each(|other| self.add_beam(&shell, [own, other], "NORMAL"));
            let under = [0, 1, 2 * face.rays - 1].map(|step| rings.node(Hub(step), 2 * index as u32));
            under.into_iter().for_each(|hub| self.add_beam(&clip, [own, hub], "NORMAL"));
            self.add_beam(&rest, [own, under[0]], "SUPPORT");
        }
        if self.reader.has(row, "enableExtraHubcapBeams") {
            rings.axle.into_iter().for_each(|end| self.add_beam(&clip, [middle, end], "NORMAL"));
        }
        Ok(())
    }
}
