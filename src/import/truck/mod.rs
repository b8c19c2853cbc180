//! Rigs of Rods' truck files. One syntax serves `.truck`, `.car`, `.load` and the rest.

mod couplers;
mod defaults;
mod drivetrain;
mod flight;
mod hydraulics;
mod keywords;
mod links;
mod masses;
mod rows;
mod shocks;
mod slides;
mod triggers;
mod wheels;

use std::collections::HashMap;

pub use flight::airfoils;
use masses::Weighing;
use rows::{Row, numeric_prefix};

use super::Location;
use super::vehicle::{Vehicle, friction};
use crate::error::{Checked, Fault, suggestion};
use crate::geometry::Vector;
use crate::rig::{Coupler, Link, Node};

#[derive(Default)]
struct Truck {
    vehicle: Vehicle,
    /// The index of each node, by its name; a numbered one's is its number.
    names: HashMap<String, u32>,
    /// The same by the game's count, which runs over named and generated nodes too.
    numbers: HashMap<usize, u32>,
    /// Of each node.
    weighings: Vec<Weighing>,
    /// Of each node that has the option `h`: its hook, and the number of its line.
    hooks: Vec<(Coupler<u32>, usize)>,
    /// The rpm at which its engine shifts up, which a tachometer is scaled to.
    top_rpm: Option<f64>,
}

/// `variant` is the module to choose.
pub fn parse(text: &str, location: &Location, variant: Option<&str>) -> Checked<Vehicle> {
    let (mut truck, file) = (Truck::default(), location.name());
    let (mut rows, modules) = rows::read(text, &file, variant, &mut truck.vehicle.notes);
    if let Some(variant) = variant.filter(|variant| !modules.contains(variant)) {
        return Err(Fault::new(
            "",
            format!("it has no section `{variant}`{}", suggestion(variant, modules.iter().copied())),
        ));
    }
    rows.retain(|row| {
        let Some(fewest) = keywords::fewest_fields(row.section) else { return false };
        // Many files head their engine's row with the names of its fields.
        if row.section == "engine" && row.fields.iter().all(|field| numeric_prefix(field).is_none()) {
            return false;
        }
        let whole = row.fields.len() >= fewest;
        if !whole && row.chosen {
            truck
                .vehicle
                .notes
                .add(row.line, format!("a row of `{}` is skipped, since it needs {fewest} fields", row.section));
        }
        whole
    });
    let rows = numbered(rows);
    super::wheels::check_count(
        rows.iter().filter_map(|(row, _)| Some((row.line, wheels::Kind::of(row.section)?.rays(row)))),
    )?;
    let of = |sections: &'static [&str]| rows.iter().filter(|(row, _)| sections.contains(&row.section));

    let all = |sections: &'static [&str]| Vec::from_iter(of(sections).map(|(row, _)| row));

    // Nodes come first, since a row may name one that is further down.
    of(&["nodes", "nodes2"]).try_for_each(|(row, number)| truck.add_listed_node(row, *number))?;
    if truck.weighings.is_empty() {
        return Err(Fault::new(
            "",
            "it has no nodes; a truck file has a title, and then a line `nodes` with a row for each",
        ));
    }
    let mut wheels = Vec::new();
    for (row, number) in &rows {
        match row.section {
            "cinecam" => truck.add_camera(row, *number)?,
            section if wheels::Kind::of(section).is_some() => wheels.extend(truck.add_wheel(row, *number)?),
            _ => {}
        }
    }
    truck.top_rpm = all(&["engine"]).pop().and_then(|row| numeric_prefix(row.text(1)));
    let rails = slides::Rails::new(of(&["railgroups"]).map(|(row, _)| row));
    for (row, number) in &rows {
        match row.section {
            "cinecam" => truck.add_camera_beams(row, *number),
            "fixes" => truck
                .nodes::<1>(row, 0)
                .into_iter()
                .for_each(|[node]| truck.vehicle.body.nodes[node as usize].pinned = true),
            "cab" => truck.nodes(row, 0).into_iter().for_each(|face| truck.vehicle.add_face(face, row.line)),
            "slidenodes" => truck.add_slide(row, &rails)?,
            "rotators" | "rotators2" => truck.add_rotator(row),
            "ties" => truck.add_tie(row),
            "screwprops" | "turbojets" | "turboprops" | "turboprops2" | "pistonprops" => truck.add_thruster(row),
            _ => truck.add_link_row(row),
        }
    }
    truck.add_hooks(&all(&["hooks"]), &file);
    truck.add_hitches(&all(&["ropables", "lockgroups"]), rows.iter().any(|(row, _)| row.defaults.shuns_hooks));
    truck.add_triggers(&all(&["triggers"]))?;
    truck.add_wings(&all(&["wings"]), &location.folder())?;
    truck.weigh(all(&["globals"]).pop(), all(&["minimass"]).pop());
    truck.power(wheels, &all(&["engine", "engoption", "torquecurve", "brakes", "axles", "interaxles"]));
    Ok(truck.vehicle)
}

/// The rows of the chosen module, each with the game's number for the first node that it makes.
fn numbered(rows: Vec<Row>) -> Vec<(Row, usize)> {
    let mut count = 0;
    let numbered = rows.into_iter().map(|row| {
        let first = count;
        count += match row.section {
            "nodes" | "nodes2" | "cinecam" => 1,
            section => wheels::Kind::of(section).map_or(0, |kind| kind.node_count(&row)),
        };
        (row, first)
    });
    numbered.filter(|(row, _)| row.chosen).collect()
}

/// The number that a field refers to, whatever its sign.
fn referred_number(field: &str) -> Option<usize> {
    numeric_prefix(field).map(|number| number.abs() as usize)
}

impl Truck {
    /// Adds one that is weighed later. A generated node is named by its number.
    fn add_node(
        &mut self,
        row: &Row,
        (name, number): (Option<String>, usize),
        position: Vector,
        weighing: Weighing,
    ) -> Checked<u32> {
        let (listed, mut name) = (name.is_some(), name.unwrap_or(number.to_string()));
        if listed && self.names.contains_key(&name) {
            self.vehicle.notes.about(row.line, &name, "a node is listed again; rows that name it get the first");
        }
        if self.names.contains_key(&name) {
            // No field has a colon.
            name = format!("{name}:{number}");
        }
        let node = Node { friction: friction(row.defaults.friction), ..Node::at(name.clone(), position.into(), 1.0) };
        let index = self.vehicle.add_node(node, row.line)?;
        self.names.insert(name, index);
        self.numbers.insert(number, index);
        self.weighings.push(weighing);
        Ok(index)
    }

    fn add_listed_node(&mut self, row: &Row, number: usize) -> Checked {
        let notes = &mut self.vehicle.notes;
        let written = referred_number(row.text(0));
        let name = match written {
            _ if row.section == "nodes2" => row.text(0).to_owned(),
            Some(written) => written.to_string(),
            None => {
                notes.about(row.line, row.text(0), "a row of `nodes` that starts with no number is skipped");
                return Ok(());
            }
        };
        if row.section == "nodes" && written != Some(number) {
            notes.add(row.line, "nodes are not numbered in order from 0; each keeps the number that it has");
        }
        let (position, options) = (Vector::from(row.numbers::<3>(1, notes)), row.text(4));
        if options.parse::<u32>().is_ok() {
            notes.about(row.line, options, "a node has a number in place of its options; look for a decimal comma");
        }
        let loaded = row.defaults.node_has('l', options);
        let own_load = row.fields.get(5).filter(|_| options.contains('l')).and_then(|field| numeric_prefix(field));
        let load = own_load.or(row.defaults.load);
        let hooked = row.defaults.node_has('h', options);
        let weighing = Weighing {
            load,
            shares_load: loaded && load.is_none(),
            minimass: row.defaults.minimass,
            hooked,
            ..Weighing::default()
        };
        let node = self.add_node(row, (Some(name), number), position, weighing)?;
        self.vehicle.body.nodes[node as usize].collides = row.defaults.node_has('c', options).then_some(false);
        self.hooks.extend(hooked.then(|| (couplers::hook(row, node), row.line.number)));
        Ok(())
    }

    fn find(&self, field: &str) -> Option<u32> {
        let numbered = |number: usize| {
            self.names.get(&number.to_string()).or(self.numbers.get(&number).filter(|&&node| self.is_named(node)))
        };
        self.names.get(field).or_else(|| referred_number(field).and_then(numbered)).copied()
    }

    /// Whether a node has a name that is not a number. One that has a number is known only by that.
    fn is_named(&self, node: u32) -> bool {
        self.vehicle.body.nodes[node as usize].name.as_ref().is_some_and(|name| name.parse::<usize>().is_err())
    }

    /// Warns that the row is skipped if there is no such node.
    fn node(&mut self, row: &Row, index: usize) -> Option<u32> {
        let node = self.find(row.text(index));
        if node.is_none() {
            let message = format!("a row of `{}` is skipped, since it names a node that there is not", row.section);
            self.vehicle.notes.about(row.line, row.text(index), message);
        }
        node
    }

    /// From the field at `first` on.
    fn nodes<const COUNT: usize>(&mut self, row: &Row, first: usize) -> Option<[u32; COUNT]> {
        (first..first + COUNT).map(|index| self.node(row, index)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Adds one in the row's detacher group. Unless it is `weightless`, its ends get their share of the dry mass.
    fn add_link(&mut self, row: &Row, ends: [u32; 2], link: Link, weightless: bool) {
        let (group, length) = (row.defaults.detacher_group, link.length.unwrap_or(self.vehicle.distance(ends)));
        let break_groups = (group != 0).then(|| format!("detacher {}", group.unsigned_abs())).into_iter().collect();
        if self.vehicle.add_link(ends, Link { break_groups, breaks_alone: group < 0, ..link }, row.line) && !weightless
        {
            ends.into_iter().for_each(|end| self.weighings[end as usize].length += length);
        }
    }
}
