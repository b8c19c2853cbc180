//! Wings and their airfoil files; jets, propellers and screws.

use std::collections::HashMap;

use super::Truck;
use super::hydraulics::{AILERON, ELEVATOR, FLAPS, RUDDER};
use super::rows::{self, Row};
use crate::error::{Checked, Fault};
use crate::import::Location;
use crate::import::files::{MIB, companion, read_text};
use crate::import::notes::Notes;
use crate::import::vehicle::by_index;
use crate::rig::{Flap, Input, Rudder, STEER, Thruster, ThrusterKind, Wing};

/// Each has its own copy of its airfoil's table.
const MOST_WINGS: usize = 200;

/// Of an airfoil's file, in bytes. One with a row for every tenth of a degree is half of this.
const LARGEST_AIRFOIL: u64 = MIB / 4;

/// The field of a wing's row that names its airfoil.
const AIRFOIL: usize = 20;

/// A screw's, in degrees.
const RUDDER_ANGLE: f64 = 45.0;

/// The files that a truck's wings name.
pub fn airfoils(text: &str, folder: &Location) -> Vec<Location> {
    let (rows, _) = rows::read(text, "", None, &mut Notes::default());
    let wings = rows.iter().filter(|row| row.section == "wings" && row.fields.len() > AIRFOIL).take(MOST_WINGS);
    wings.map(|row| companion(folder, row.text(AIRFOIL))).collect()
}

/// X-Plane's format: after a line that starts with "alpha", each has an angle and the coefficients of lift, drag and moment.
fn polar(location: &Location) -> Option<Vec<[f64; 4]>> {
    let text = location.is_file().then(|| read_text(location, LARGEST_AIRFOIL).ok())??;
    let lines = text.lines().skip_while(|line| !line.trim_start().starts_with("alpha")).skip(1);
    let row =
        |line: &str| line.split_whitespace().map(|own| own.parse().ok()).collect::<Option<Vec<f64>>>()?.try_into().ok();
    let mut polar: Vec<[f64; 4]> = lines.filter(|line| !line.trim().is_empty()).map_while(row).collect();
    // A file may go on with tables for other Reynolds numbers.
    let rising = polar.windows(2).take_while(|pair| pair[0][0] < pair[1][0]).count();
    polar.truncate(rising + 1);
    (rising > 0).then_some(polar)
}

/// What moves a wing of this type.
fn controls(kind: &str) -> Option<&'static [(&'static str, f64)]> {
    Some(match kind {
        "" | "n" => &[],
        "a" => &[(AILERON, 1.0)],
        "b" => &[(AILERON, -1.0)],
        "r" => &[(RUDDER, 1.0)],
        "e" | "S" | "T" => &[(ELEVATOR, 1.0)],
        "f" => &[(FLAPS, -1.0)],
        "c" | "V" => &[(AILERON, 0.5), (ELEVATOR, 0.5)],
        "d" | "U" => &[(AILERON, -0.5), (ELEVATOR, 0.5)],
        "g" => &[(AILERON, 0.5), (FLAPS, -0.5)],
        "h" => &[(AILERON, -0.5), (FLAPS, -0.5)],
        "i" => &[(ELEVATOR, -0.5), (RUDDER, 0.5)],
        "j" => &[(ELEVATOR, 0.5), (RUDDER, 0.5)],
        _ => return None,
    })
}

impl Truck {
    /// `folder` is where their airfoils are sought.
    pub(super) fn add_wings(&mut self, rows: &[&Row], folder: &Location) -> Checked {
        if let Some(row) = rows.get(MOST_WINGS) {
            let cause = format!("a vehicle may have up to {MOST_WINGS} wings");
            return Err(Fault::new(format!("line {}", row.line.number), cause));
        }
        let mut polars = HashMap::new();
        for row in rows {
            // The file has the front edge first, and of each edge the lower side.
            let Some(nodes) = self.nodes::<8>(row, 0) else { continue };
            let nodes = [0, 1, 4, 5, 2, 3, 6, 7].map(|corner| nodes[corner]).into();
            let (name, flap) = (row.text(AIRFOIL), self.flap(row));
            let polar = polars.entry(name).or_insert_with(|| polar(&companion(folder, name))).clone();
            let notes = &mut self.vehicle.notes;
            if polar.is_none() {
                notes.about(
                    row.line,
                    name,
                    "a wing gets a thin airfoil, since its own file is not here or cannot be read",
                );
            }
            let factor = row.optional(AIRFOIL + 1, notes);
            let wing = Wing { nodes, polar: polar.unwrap_or_default(), aspect_ratio: None, factor, flap };
            if self.vehicle.accepts("a wing", wing.validate(), row.line) {
                self.vehicle.body.wings.push(wing.map(by_index));
            }
        }
        Ok(())
    }

    fn flap(&mut self, row: &Row) -> Option<Flap> {
        let (kind, notes) = (row.text(16), &mut self.vehicle.notes);
        let Some(terms) = controls(kind) else {
            notes.unused(row.line, kind, "types of wing");
            return None;
        };
        let [hinge, least, most] = row.numbers(17, notes);
        let hinge = if kind.starts_with(char::is_uppercase) { 0.0 } else { hinge };
        // The game's angles raise the back edge.
        (!terms.is_empty()).then(|| Flap { control: Input::mix(terms.iter().copied()), angles: [-least, -most], hinge })
    }

    pub(super) fn add_thruster(&mut self, row: &Row) {
        let Some([first, second, third]) = self.nodes(row, 0) else { return };
        let radius = self.vehicle.distance([first, third]);
        let mut field = |index: usize| row.optional(index, &mut self.vehicle.notes).unwrap_or(0.0);
        let thruster = match row.section {
            "screwprops" => Thruster {
                thrust: Some(field(3)),
                rudder: Some(Rudder { axis: [first, third], angle: RUDDER_ANGLE, control: STEER.into() }),
                ..Thruster::new(ThrusterKind::Screw, first, [first, second])
            },
            "turbojets" => Thruster {
                reverses: Some(field(3) != 0.0),
                thrust: Some(1e3 * field(4)),
                afterburner: Some(1e3 * field(5)).filter(|&thrust| thrust > 0.0),
                ..Thruster::new(ThrusterKind::Jet, second, [second, first])
            },
            section => Thruster {
                power: Some(1e3 * field(if section == "turboprops" { 6 } else { 7 })),
                radius: Some(radius),
                ..Thruster::new(ThrusterKind::Propeller, first, [second, first])
            },
        };
        self.vehicle.add_thruster(&thruster, row.line);
    }
}
