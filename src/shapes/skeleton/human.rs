//! The human: its segments, their ranges of motion, and its named poses.
//!
//! Masses, and the lengths of the limbs and the lower trunk, are de Leva's for men (J. Biomech. 29,
//! 1996). Ranges are the normal ones of clinical tables, with the spine's shared between two
//! joints. Radii, widths and the muscles' torques are estimates.

use super::segment::Segment;
use crate::geometry::Vector;
use crate::rig::{Cone, Joint, Triple};

/// Of the figure that the tables describe, in m and kg.
pub const HEIGHT: f64 = 1.8;
pub const MASS: f64 = 70.0;

/// A segment. Those of the limbs are for the left side, and are mirrored.
pub struct Part {
    pub name: &'static str,
    parent: &'static str,
    node_names: [&'static str; 2],
    /// In m; by default, its parent's end.
    from: Option<Triple>,
    direction: Triple,
    /// As shares of the height and of the mass.
    length: f64,
    mass: f64,
    /// In m.
    radii: [f64; 2],
    motion: Motion,
    /// In N·m.
    torque: f64,
}

/// In degrees, as in a [`Joint`] whose axis is X. A positive bend takes a hanging limb back, and
/// the trunk forward.
#[derive(Clone, Copy)]
enum Motion {
    Hinge([f64; 2]),
    /// Bend, sideways swing and twist.
    Ball([[f64; 2]; 3]),
}

use Motion::{Ball, Hinge};

const UP: Triple = [0.0, 1.0, 0.0];

#[rustfmt::skip]
pub const TRUNK: [Part; 4] = [
    Part { name: "pelvis", parent: "", node_names: ["pelvis", ""], from: Some([0.0, 0.95, -0.05]), direction: [0.0, 1.0, 0.35],
        length: 0.0837, mass: 0.1117, radii: [0.085, 0.105], motion: Hinge([0.0; 2]), torque: 0.0 },
    Part { name: "abdomen", parent: "pelvis", node_names: ["waist", ""], from: None, direction: UP,
        length: 0.1238, mass: 0.1633, radii: [0.105, 0.118], motion: Ball([[-18.0, 45.0], [-20.0, 20.0], [-15.0, 15.0]]), torque: 300.0 },
    Part { name: "chest", parent: "abdomen", node_names: ["chest", ""], from: None, direction: [0.0, 1.0, -0.08],
        length: 0.1140, mass: 0.1596, radii: [0.118, 0.055], motion: Ball([[-12.0, 30.0], [-15.0, 15.0], [-25.0, 25.0]]), torque: 250.0 },
    Part { name: "head", parent: "chest", node_names: ["neck", "head"], from: None, direction: [0.0, 1.0, 0.12],
        length: 0.1000, mass: 0.0694, radii: [0.055, 0.1], motion: Ball([[-55.0, 60.0], [-35.0, 35.0], [-70.0, 70.0]]), torque: 40.0 },
];

#[rustfmt::skip]
pub const ARM: [Part; 3] = [
    Part { name: "upper_arm", parent: "chest", node_names: ["shoulder", ""], from: Some([0.185, 1.445, -0.01]), direction: [0.14, -1.0, -0.03],
        length: 0.1618, mass: 0.0271, radii: [0.058, 0.042], motion: Ball([[-170.0, 60.0], [-40.0, 160.0], [-130.0, 80.0]]), torque: 80.0 },
    Part { name: "forearm", parent: "upper_arm", node_names: ["elbow", ""], from: None, direction: [0.14, -1.0, 0.11],
        length: 0.1545, mass: 0.0162, radii: [0.042, 0.03], motion: Hinge([-140.0, 0.0]), torque: 70.0 },
    Part { name: "hand", parent: "forearm", node_names: ["wrist", "hand"], from: None, direction: [0.14, -1.0, 0.11],
        length: 0.0700, mass: 0.0061, radii: [0.03, 0.036], motion: Ball([[-20.0, 30.0], [-80.0, 70.0], [-80.0, 80.0]]), torque: 12.0 },
];

#[rustfmt::skip]
pub const LEG: [Part; 3] = [
    Part { name: "thigh", parent: "pelvis", node_names: ["hip", ""], from: Some([0.09, 0.94, 0.0]), direction: [0.02, -1.0, -0.015],
        length: 0.2425, mass: 0.1416, radii: [0.088, 0.058], motion: Ball([[-120.0, 30.0], [-25.0, 45.0], [-45.0, 40.0]]), torque: 250.0 },
    Part { name: "shin", parent: "thigh", node_names: ["knee", ""], from: None, direction: [0.02, -1.0, -0.08],
        length: 0.2493, mass: 0.0433, radii: [0.058, 0.05], motion: Hinge([0.0, 135.0]), torque: 250.0 },
    Part { name: "foot", parent: "shin", node_names: ["ankle", "toe"], from: None, direction: [0.08, -0.1, 1.0],
        length: 0.1020, mass: 0.0137, radii: [0.05, 0.032], motion: Ball([[-25.0, 50.0], [-15.0, 15.0], [-30.0, 20.0]]), torque: 160.0 },
];

/// What the names of the limbs' bones and nodes start with, and the sign of X on that side.
pub const SIDES: [(&str, f64); 2] = [("left_", 1.0), ("right_", -1.0)];

/// The turns of the left side's bones, and then of the right's as if they were the left's.
type Stance = [&'static [(&'static str, Triple)]; 2];

const fn both(turns: &'static [(&'static str, Triple)]) -> Stance {
    [turns; 2]
}

const fn bend(degrees: f64) -> Triple {
    [degrees, 0.0, 0.0]
}

#[rustfmt::skip]
pub const POSES: [(&str, Stance); 7] = [
    ("stand", both(&[])),
    ("t_pose", both(&[("upper_arm", [0.0, 0.0, 82.0])])),
    ("reach_up", both(&[("upper_arm", [-145.0, 0.0, -8.0])])),
    ("sit", both(&[("thigh", bend(-88.0)), ("shin", bend(88.0)), ("upper_arm", bend(-15.0)), ("forearm", bend(-50.0))])),
    ("crouch", both(&[("pelvis", bend(25.0)), ("abdomen", bend(12.0)), ("head", bend(-25.0)), ("thigh", bend(-82.0)), ("shin", bend(79.0)),
        ("foot", bend(-22.0)), ("upper_arm", bend(-70.0)), ("forearm", bend(-45.0))])),
    ("kneel", both(&[("shin", bend(105.0)), ("foot", bend(48.0))])),
    ("run", [
        &[("pelvis", bend(8.0)), ("thigh", bend(-55.0)), ("shin", bend(50.0)), ("upper_arm", bend(30.0)), ("forearm", bend(-75.0))],
        &[("thigh", bend(15.0)), ("shin", bend(35.0)), ("foot", bend(20.0)), ("upper_arm", bend(-40.0)), ("forearm", bend(-85.0))],
    ]),
];

impl Part {
    /// At rest, on the side where X has this sign.
    pub fn direction(&self, sign: f64) -> Vector {
        mirrored(self.direction, sign).normalize()
    }

    /// `torque_scale` multiplies the muscle's torque.
    pub fn joint(&self, sign: f64, torque_scale: f64) -> Joint {
        let mirrored = |[min, max]: [f64; 2]| if sign < 0.0 { [-max, -min] } else { [min, max] };
        let plain = Joint { torque: Some(self.torque * torque_scale), ..Joint::default() };
        match self.motion {
            Hinge(range) => Joint { hinge: Some(range), ..plain },
            Ball([bend, aside, twist]) => {
                Joint { cone: Some(Cone::Oval([bend, mirrored(aside)])), twist: Some(mirrored(twist)), ..plain }
            }
        }
    }

    /// Its name and those of its nodes. `side` is empty for the trunk.
    pub fn names(&self, side: &str) -> (String, [String; 2]) {
        let name = format!("{side}{}", self.name);
        let end =
            if self.node_names[1].is_empty() { format!("{name}_end") } else { format!("{side}{}", self.node_names[1]) };
        (name, [format!("{side}{}", self.node_names[0]), end])
    }
}

fn mirrored([x, y, z]: Triple, sign: f64) -> Vector {
    Vector::new(sign * x, y, z)
}

/// How the torques of a figure of this height and mass compare with the tables'.
pub fn torque_scale(height: f64, mass: f64) -> f64 {
    height / HEIGHT * mass / MASS
}

/// Standing on the origin. The height is in m and the mass in kg.
pub fn segments(height: f64, mass: f64) -> Vec<Segment> {
    let limbs = SIDES.into_iter().flat_map(|side| ARM.iter().chain(&LEG).map(move |part| (part, side)));
    let (mut segments, size) = (Vec::<Segment>::new(), height / HEIGHT);
    for (part, (side, sign)) in TRUNK.iter().map(|part| (part, ("", 1.0))).chain(limbs) {
        let parent = segments.iter().rposition(|segment| segment.name.ends_with(part.parent));
        let from = part.from.map(|from| mirrored(from, sign) * size).or(parent.map(|parent| segments[parent].ends[1]));
        let (from, (name, node_names)) = (from.unwrap_or_default(), part.names(side));
        let ends = [from, from + part.direction(sign) * (part.length * height)];
        let mut radii = part.radii.map(|radius| radius * size);
        // The crown is at the full height, and heel and toe both on the ground.
        match part.name {
            "head" => radii[1] = height - ends[1].y,
            "foot" => radii = ends.map(|end| end.y),
            _ => {}
        }
        let joint = part.joint(sign, torque_scale(height, mass));
        segments.push(Segment { name, parent, ends, node_names, radii, heel: None, mass: part.mass * mass, joint });
    }
    segments
}
