//! BeamNG's JBeam files.

mod beams;
mod expression;
mod library;
mod parts;
mod syntax;
mod table;

use std::collections::HashMap;

use library::Library;
pub use library::siblings;
use parts::Part;
use table::{Reader, Row};

use super::notes::{Line, Notes};
use super::vehicle::{Vehicle, friction, reachable};
use crate::error::{Checked, Fault};
use crate::geometry::Vector;
use crate::import::Location;
use crate::rig::{Node, Slide};

/// Sections that bear load, and that are not read.
const LEFT_OUT: [&str; 8] =
    ["pressureWheels", "hubWheels", "wheels", "rotators", "torsionbars", "torsionHydros", "thrusters", "ropes"];

/// In kg, unless the file says otherwise.
const NODE_WEIGHT: f64 = 25.0;

struct Builder<'a> {
    parts: &'a [Part<'a>],
    reader: Reader<'a>,
    vehicle: Vehicle,
    names: HashMap<String, u32>,
}

/// `file` is what warnings call the one at `location`, and `variant` is the part to load.
pub fn parse(text: &str, location: &Location, file: &str, variant: Option<&str>) -> Checked<Vehicle> {
    let ((own, surplus), mut notes) = (syntax::parse(text)?, Notes::default());
    surplus
        .into_iter()
        .for_each(|number| notes.add(Line { file, number }, "what follows the last closing bracket is skipped"));
    let library = Library::new(location, file, own);
    let parts = parts::gather(&library, variant, &mut notes)?;
    let keys = parts.iter().flat_map(|part| part.item.entries().iter().map(|(key, item)| (&**key, (part.file, item))));
    let scales = keys.clone().filter(|(key, _)| key.starts_with("scale")).collect();
    for (key, (file, item)) in keys.filter(|(key, (_, item))| {
        LEFT_OUT.contains(key) && item.items().iter().filter(|row| !row.items().is_empty()).count() > 1
    }) {
        notes.about(
            Line { file, number: item.line },
            key,
            "a section that bears load is left out, since Sinew does not read it",
        );
    }
    let reader = Reader { variables: HashMap::new(), scales, notes };
    let mut builder = Builder { parts: &parts, reader, vehicle: Vehicle::default(), names: HashMap::new() };
    builder.declare_variables();
    builder.add_nodes()?;
    if builder.names.is_empty() {
        return Err(Fault::new(
            "",
            format!("part `{}` has no nodes, and nor has any that its slots lead to", parts[0].name),
        ));
    }
    builder.add_beams();
    builder.add_faces();
    builder.add_slides()?;
    builder.vehicle.notes.absorb(builder.reader.notes);
    Ok(builder.vehicle)
}

impl<'a> Builder<'a> {
    fn rows(&mut self, section: &str) -> Vec<Row<'a>> {
        table::rows(self.parts, section, &mut self.reader.notes)
    }

    fn declare_variables(&mut self) {
        for row in self.rows("variables") {
            let name = row.get("name").and_then(|(_, name)| name.text());
            if let Some((name, value)) =
                name.zip(row.get("default").and_then(|given| self.reader.scalar("default", given)))
            {
                self.reader.variables.insert(name.to_owned(), value);
            }
        }
    }

    /// In the file's axes, in m.
    fn position(&mut self, row: &Row) -> Vector {
        let mut position =
            Vector::from(["posX", "posY", "posZ"].map(|key| self.reader.number(row, key).unwrap_or(0.0)));
        let side = if position.x == 0.0 { 0.0 } else { position.x.signum() };
        for (key, side) in [("nodeOffset", side), ("nodeMove", 1.0)] {
            for (file, shift) in row.stacked(key) {
                let [x, y, z] = ["x", "y", "z"]
                    .map(|axis| shift.get(axis).and_then(|part| self.reader.numeric(key, (file, part))).unwrap_or(0.0));
                position += Vector::new(x * side, y, z);
            }
        }
        position
    }

    fn add_nodes(&mut self) -> Checked {
        for row in self.rows("nodes") {
            let name = self
                .reader
                .text(&row, "id")
                .filter(|_| ["posX", "posY", "posZ"].iter().all(|key| row.get(key).is_some()));
            let Some(name) = name else {
                self.vehicle.notes.add(row.line, "a node is skipped, since it needs an id and three coordinates");
                continue;
            };
            let (position, reader) = (self.position(&row), &mut self.reader);
            let mut mass = reader.scaled(&row, "nodeWeight", NODE_WEIGHT);
            if mass <= 0.0 {
                reader.notes.about(row.line, "nodeWeight", "a key keeps its default, since it must be more than 0");
                mass = NODE_WEIGHT;
            }
            let node = Node {
                friction: friction(reader.scaled(&row, "frictionCoef", 1.0)),
                collides: reader.truth(&row, "collision").filter(|collides| !collides),
                pinned: reader.truth(&row, "fixed") == Some(true),
                ..Node::at(name.clone(), position.yzx().into(), mass)
            };
            let index =
                self.vehicle.add_node(node, row.line).map_err(|fault| Fault::new(row.line.to_string(), fault.cause))?;
            let first = *self.names.entry(name.clone()).or_insert(index);
            if first != index {
                self.vehicle.body.nodes.swap_remove(first as usize);
                self.vehicle.notes.about(row.line, &name, "a node replaces an earlier one of the same name");
            }
        }
        Ok(())
    }

    /// Warns that `what` is skipped if there is no such node.
    fn node(&mut self, name: &str, what: &str, line: Line) -> Option<u32> {
        let node = self.names.get(name).copied();
        if node.is_none() {
            self.vehicle.notes.about(line, name, format!("{what} is skipped, since it names a node that there is not"));
        }
        node
    }

    fn nodes<const COUNT: usize>(&mut self, row: &Row, keys: [&str; COUNT], what: &str) -> Option<[u32; COUNT]> {
        let names = keys.map(|key| self.reader.text(row, key).unwrap_or_default());
        names.iter().map(|name| self.node(name, what, row.line)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    fn add_beams(&mut self) {
        for section in ["beams", "hydros"] {
            for row in self.rows(section) {
                let Some(ends) = self.nodes(&row, ["id1", "id2"], "a beam") else { continue };
                let make = if section == "beams" { Reader::beam } else { Reader::hydro };
                let link = make(&mut self.reader, &row, self.vehicle.distance(ends));
                self.vehicle.add_link(ends, link, row.line);
            }
        }
    }

    fn add_faces(&mut self) {
        for row in self.rows("triangles") {
            let Some(face) = self.nodes(&row, ["id1", "id2", "id3"], "a face") else { continue };
            self.vehicle.add_face(face, row.line);
        }
        for row in self.rows("quads") {
            let Some([a, b, c, d]) = self.nodes(&row, ["id1", "id2", "id3", "id4"], "a face") else { continue };
            [[a, b, c], [a, c, d]].into_iter().for_each(|face| self.vehicle.add_face(face, row.line));
        }
    }

    fn add_slides(&mut self) -> Checked {
        let rails = self.parts.iter().filter_map(|part| Some((part.file, part.item.get("rails")?)));
        let rails: HashMap<_, _> =
            rails.flat_map(|(file, own)| own.entries().iter().map(move |(name, rail)| (name, (file, rail)))).collect();
        for row in self.rows("slidenodes") {
            let name = self.reader.text(&row, "railName").unwrap_or_default();
            let Some(&(file, rail)) = rails.get(&name) else {
                self.vehicle.notes.about(
                    row.line,
                    &name,
                    "a slide node is skipped, since it names a rail that there is not",
                );
                continue;
            };
            let links = rail.get("links:");
            self.vehicle.count_rail(links.map_or(0, |links| links.items().len()), row.line)?;
            let mut names = links.map_or(Vec::new(), |links| self.reader.names("links:", (file, links)));
            if rail.get("looped").and_then(|looped| self.reader.scalar("looped", (file, looped)))
                == Some(syntax::Scalar::Truth(true))
            {
                names.extend(names.first().cloned());
            }
            let rail: Option<Vec<u32>> = names.iter().map(|name| self.node(name, "a slide node", row.line)).collect();
            let (Some([node]), Some(rail)) = (self.nodes(&row, ["id"], "a slide node"), rail) else { continue };
            let [stiffness, play, strength] =
                ["spring", "tolerance", "strength"].map(|key| self.reader.number(&row, key));
            let strength = strength.and_then(reachable).map(f64::from);
            self.vehicle.add_slide(
                Slide { node, rail, stiffness: stiffness.or(Some(4.3e6)), play: play.unwrap_or(0.0), strength },
                row.line,
            );
        }
        Ok(())
    }
}
