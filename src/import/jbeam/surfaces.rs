//! Faces, the gas that they hold, and the rails that nodes slide on.

use std::collections::{BTreeMap, HashMap};

use super::builder::Builder;
use super::table::{Given, Row};
use crate::error::Checked;
use crate::import::notes::Line;
use crate::import::vehicle::reachable;
use crate::rig::{Chamber, Slide};

/// Of a slide node, unless the file says otherwise, in N/m.
const SPRING: f64 = 4.3e6;

impl<'a> Builder<'a> {
    pub(super) fn add_faces(&mut self) {
        // By `pressureGroup`, each with its first line.
        let mut chambers = BTreeMap::<String, (Line, Chamber<u32>)>::new();
        for row in [self.rows("triangles"), self.rows("quads")].concat() {
            let faces = match row.section {
                "quads" => {
                    self.nodes(&row, ["id1", "id2", "id3", "id4"]).map(|[a, b, c, d]| vec![[a, b, c], [a, c, d]])
                }
                _ => self.nodes(&row, ["id1", "id2", "id3"]).map(|face| vec![face]),
            };
            let (Some(faces), reader) = (faces, &mut self.reader) else { continue };
            if reader.text(&row, "triangleType").is_none_or(|kind| kind.trim_start_matches('|') != "NONCOLLIDABLE") {
                faces.iter().for_each(|&face| reader.vehicle.add_face(face, row.line));
            }
            if let Some(group) = reader.text(&row, "pressureGroup") {
                let (_, chamber) =
                    chambers.entry(group).or_insert((row.line, Chamber { faces: Vec::new(), pressure: 0.0 }));
                chamber.faces.extend(faces);
                chamber.pressure = reader.pressure(&row).unwrap_or(chamber.pressure);
            }
        }
        chambers.values().for_each(|(line, chamber)| self.reader.vehicle.add_chamber(chamber, *line));
    }

    pub(super) fn add_slides(&mut self) -> Checked {
        let rails = self.parts.iter().filter_map(|part| Given::of(part).get("rails"));
        let rails: HashMap<&str, Given> = rails.flat_map(Given::entries).collect();
        for row in self.rows("slidenodes") {
            let name = self.reader.text(&row, "railName").unwrap_or_default();
            let Some(&rail) = rails.get(&*name) else {
                let message = "a slide node is skipped, since it names a rail that there is not";
                self.reader.vehicle.notes.about(row.line, &name, message);
                continue;
            };
            let rail = self.rail(&row, rail)?;
            let (Some([node]), Some(rail)) = (self.nodes(&row, ["id"]), rail) else { continue };
            let reader = &mut self.reader;
            if reader.truth(&row, "attached") == Some(false) {
                reader.vehicle.notes.add(row.line, "a slide node that starts off its rail is left off it");
                continue;
            }
            let slide = Slide {
                node,
                rail,
                stiffness: Some(reader.number_or(&row, "spring", SPRING)),
                play: reader.number(&row, "tolerance").unwrap_or(0.0),
                strength: reader.number(&row, "strength").and_then(reachable).map(f64::from),
            };
            reader.vehicle.add_slide(slide, row.line);
        }
        Ok(())
    }

    /// The nodes of the one that a slide node's row names.
    fn rail(&mut self, row: &Row, rail: Given) -> Checked<Option<Vec<u32>>> {
        let (links, reader) = (rail.get("links:"), &mut self.reader);
        reader.vehicle.count_rail(links.map_or(0, |links| links.item.items().len()), row.line)?;
        let mut names = links.map_or(Vec::new(), |links| reader.names("links:", links));
        let [looped, capped] =
            ["looped", "capped"].map(|key| rail.get(key).and_then(|given| reader.truth_of(key, given)));
        if looped == Some(true) {
            names.extend(names.first().cloned());
        } else if capped == Some(false) {
            reader.vehicle.notes.add(rail.line(), "a rail's ends stop its slide nodes, though it is not `capped`");
        }
        Ok(names.iter().map(|name| self.node(row, name)).collect())
    }
}
