//! The rows of `nodes`, and what else makes nodes or adds to them: cameras, fuel and couplers.

use super::builder::{Builder, control};
use super::table::{Given, Row, inner_rows};
use crate::error::{Checked, Fault};
use crate::geometry::{Vector, rotation};
use crate::import::vehicle::{friction, reachable};
use crate::rig::{Coupler, Input, Node};

/// Unless the file says otherwise: in kg, kg a litre, m, N and m/s.
const NODE_WEIGHT: f64 = 25.0;
const FUEL_DENSITY: f64 = 0.74;
const COUPLER_RADIUS: f64 = 0.2;
const COUPLER_STRENGTH: f64 = 1e6;
const LATCH_SPEED: f64 = 0.3;

/// The last three, of a door's latch.
const DOOR_RADIUS: f64 = 0.01;
const DOOR_STRENGTH: f64 = 40_000.0;
const DOOR_SPEED: f64 = 0.2;

/// What may follow the keys that move a node, in the order that they act.
const STAGES: [&str; 10] = ["", "1", "2", "3", "4", "5", "6", "7", "8", "9"];

impl<'a> Builder<'a> {
    /// Of a dictionary, under these keys.
    fn vector(&mut self, name: &str, given: Given, keys: [&str; 3]) -> Vector {
        keys.map(|key| given.get(key).and_then(|part| self.reader.numeric(name, part)).unwrap_or(0.0)).into()
    }

    /// From the numbers under these keys, in Sinew's axes, in m.
    fn position(&mut self, row: &Row, keys: [&str; 3]) -> Vector {
        const AXES: [&str; 3] = ["x", "y", "z"];
        let mut position = Vector::from(keys.map(|key| self.reader.number(row, key).unwrap_or(0.0)));
        let is_moved = ["nodeRotate", "nodeOffset", "nodeMove"].iter().any(|key| row.may_have(key));
        for stage in STAGES.iter().filter(|_| is_moved) {
            let [turn, offset, shift] = ["nodeRotate", "nodeOffset", "nodeMove"].map(|key| format!("{key}{stage}"));
            if let Some(given) = row.get(&turn) {
                let pivot = self.vector(&turn, given, ["px", "py", "pz"]);
                position = pivot + rotation(self.vector(&turn, given, AXES).into()) * (position - pivot);
            }
            if let Some(given) = row.get(&offset) {
                let side = if position.x == 0.0 { 0.0 } else { position.x.signum() };
                position += self.vector(&offset, given, AXES).component_mul(&Vector::new(side, 1.0, 1.0));
            }
            if let Some(given) = row.get(&shift) {
                position += self.vector(&shift, given, AXES);
            }
        }
        position.yzx()
    }

    /// Adds one that is as the row says, and that no row can name.
    fn add_node(&mut self, row: &Row, name: String, position: Vector) -> Checked<u32> {
        let reader = &mut self.reader;
        let mut mass = reader.number_or(row, "nodeWeight", NODE_WEIGHT);
        if mass <= 0.0 {
            reader.vehicle.notes.about(row.line, "nodeWeight", "a key keeps its default, since it must be more than 0");
            mass = NODE_WEIGHT;
        }
        let is_ghost = ["collision", "staticCollision"].iter().any(|key| reader.truth(row, key) == Some(false));
        let node = Node {
            friction: friction(reader.number_or(row, "frictionCoef", 1.0)),
            collides: is_ghost.then_some(false),
            pinned: reader.has(row, "fixed"),
            ..Node::at(name, position.into(), mass)
        };
        reader.vehicle.add_node(node, row.line).map_err(|fault| Fault::new(row.line.to_string(), fault.cause))
    }

    /// The same, with this name or else one like it that is free.
    pub(super) fn add_generated_node(&mut self, row: &Row, name: &str, position: Vector) -> Checked<u32> {
        let mut name = name.to_owned();
        while self.names.contains_key(&name) {
            name = format!("{name}_{}", self.names.len());
        }
        let node = self.add_node(row, name.clone(), position)?;
        self.names.insert(name, node);
        Ok(node)
    }

    pub(super) fn add_nodes(&mut self) -> Checked {
        const PLACE: [&str; 3] = ["posX", "posY", "posZ"];
        // The row of each node.
        let mut rows = Vec::new();
        for row in self.rows("nodes") {
            let Some(name) = self.reader.text(&row, "id").filter(|_| PLACE.iter().all(|key| row.get(key).is_some()))
            else {
                self.reader
                    .vehicle
                    .notes
                    .add(row.line, "a node is skipped, since it needs an id and three coordinates");
                continue;
            };
            let position = self.position(&row, PLACE);
            let index = self.add_node(&row, name.clone(), position)?;
            let first = *self.names.entry(name.clone()).or_insert(index);
            if first != index {
                self.reader.vehicle.notes.about(row.line, &name, "a node replaces an earlier one of the same name");
            }
            rows.push(row);
            if first != index {
                self.reader.vehicle.body.nodes.swap_remove(first as usize);
                rows.swap_remove(first as usize);
            }
        }
        for (row, node) in rows.iter().zip(0..) {
            for key in ["group", "rotatorGroup", "engineGroup"] {
                for name in self.reader.groups(row, key) {
                    self.groups.entry((key, name)).or_default().push(node);
                }
            }
            self.add_coupler(row, node);
        }
        Ok(())
    }

    fn add_coupler(&mut self, row: &Row, node: u32) {
        let reader = &mut self.reader;
        if let Some(tag) = reader.text(row, "tag") {
            reader.vehicle.add_hitch(&tag, node);
        }
        let Some(tag) = reader.text(row, "couplerTag") else { return };
        let start_reach = reader.number(row, "couplerStartRadius");
        let mut coupler = Coupler {
            tag: Some(tag),
            reach: reader.number_or(row, "couplerRadius", COUPLER_RADIUS),
            start_reach,
            own_body: start_reach.is_some(),
            speed: reader.number_or(row, "couplerLatchSpeed", LATCH_SPEED),
            strength: reachable(reader.number_or(row, "couplerStrength", COUPLER_STRENGTH)).map(f64::from),
            ..Coupler::at(node)
        };
        if reader.has(row, "couplerWeld") {
            coupler.control = Input::NONE;
        }
        reader.vehicle.add_coupler(&coupler, row.line);
    }

    /// Those of doors and lids, which a controller keeps. Each has a control of that one's name.
    pub(super) fn add_latches(&mut self) {
        for row in self.rows("controller") {
            let is_latch = self.reader.text(&row, "fileName").is_some_and(|file| file == "advancedCouplerControl");
            let Some(name) = self.reader.text(&row, "name").filter(|_| is_latch) else { continue };
            let Some(table) = row.merged(self.parts, &name).get("couplerNodes") else { continue };
            for row in inner_rows("couplerNodes", table, &mut self.reader.vehicle.notes) {
                let Some([node]) = self.nodes(&row, ["cid1"]) else { continue };
                // It lists the catch of each part that it may close on, and not all of those are loaded.
                let (reader, tag) = (&mut self.reader, format!("latch {node}"));
                let catches = reader.groups(&row, "cid2").into_iter().filter_map(|name| self.names.get(&name));
                catches.for_each(|&catch| reader.vehicle.add_hitch(&tag, catch));
                let latch = Coupler {
                    tag: Some(tag),
                    reach: reader.number_or(&row, "autoCouplingRadius", DOOR_RADIUS),
                    start_reach: reader.number(&row, "couplingStartRadius"),
                    automatic: true,
                    own_body: true,
                    control: Input::Control(control(&name)),
                    speed: reader.number_or(&row, "autoCouplingSpeed", DOOR_SPEED),
                    strength: reachable(reader.number_or(&row, "autoCouplingStrength", DOOR_STRENGTH)).map(f64::from),
                    ..Coupler::at(node)
                };
                reader.vehicle.add_coupler(&latch, row.line);
            }
        }
    }

    /// Each is a node that hangs on beams.
    pub(super) fn add_cameras(&mut self) -> Checked {
        const PLACE: [&str; 3] = ["x", "y", "z"];
        for row in self.rows("camerasInternal") {
            let keys = ["id1", "id2", "id3", "id4", "id5", "id6", "id7", "id8"];
            let names = Vec::from_iter(keys.iter().filter_map(|key| self.reader.text(&row, key)));
            let Some(anchors) = names.iter().map(|name| self.node(&row, name)).collect::<Option<Vec<u32>>>() else {
                continue;
            };
            if anchors.is_empty() || PLACE.iter().any(|key| row.get(key).is_none()) {
                continue;
            }
            let name = format!("camera_{}", self.reader.text(&row, "type").unwrap_or_default());
            let position = self.position(&row, PLACE);
            let camera = self.add_generated_node(&row, &name, position)?;
            anchors.into_iter().for_each(|anchor| self.add_beam(&row, [camera, anchor], "NORMAL"));
        }
        Ok(())
    }

    /// Its weight stays, since none is burnt.
    pub(super) fn add_fuel(&mut self) {
        for row in self.rows("energyStorage") {
            let Some(name) = self.reader.text(&row, "name") else { continue };
            let (row, reader) = (row.merged(self.parts, &name), &mut self.reader);
            let groups = row.get("fuel").and_then(|fuel| fuel.entries().find(|(key, _)| *key == "engineGroup"));
            let Some((key, groups)) = groups else { continue };
            let litres = reader.number(&row, "startingFuelCapacity").or_else(|| reader.number(&row, "fuelCapacity"));
            let mass = litres.unwrap_or(0.0) * reader.number_or(&row, "fuelLiquidDensity", FUEL_DENSITY);
            let groups = reader.names(key, groups);
            let tank = self.members("engineGroup", groups);
            if !(0.0..1e9).contains(&mass) {
                self.reader.vehicle.notes.about(
                    row.line,
                    &name,
                    "a tank is left empty, since its fuel is out of range",
                );
                continue;
            }
            tank.iter()
                .for_each(|&node| self.reader.vehicle.body.nodes[node as usize].mass += mass / tank.len() as f64);
        }
    }
}
