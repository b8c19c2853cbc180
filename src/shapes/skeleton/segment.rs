//! A skeleton as capsules at rest, before it has nodes.

use std::f64::consts::PI;

use crate::error::{Checked, Fault};
use crate::geometry::{Turn, Vector};
use crate::rig::{self, GRAVITY, Joint, OneOrMany};
use crate::shapes::names::Names;

/// Of flesh, in kg/m³.
pub const DENSITY: f64 = 1000.0;

/// By default, a joint's friction is this share of the torque that would hold its limb level...
const FRICTION: f64 = 0.04;
/// ...its damping is this share of what would just stop the limb from swinging...
const DAMPING_RATIO: f64 = 0.12;
/// ...and its muscle can hold the limb level this many times over, or the whole body at its bone's end.
const STRENGTH: (f64, f64) = (3.0, 0.6);

#[derive(Clone, Debug)]
pub struct Segment {
    pub name: String,
    /// An earlier one.
    pub parent: Option<usize>,
    /// Its start and its end, in m.
    pub ends: [Vector; 2],
    /// For the nodes there. Where a child starts at its parent's end, the child names the node.
    pub node_names: [String; 2],
    /// At each end, in m.
    pub radii: [f64; 2],
    /// Another point that is as thick as its end, in m.
    pub heel: Option<Vector>,
    /// In kg.
    pub mass: f64,
    pub joint: Joint,
}

impl Segment {
    /// The names that a bone of this name gives its nodes, if it has no better.
    pub fn plain_names(name: &str) -> [String; 2] {
        [name.to_owned(), format!("{name}_end")]
    }

    pub fn span(&self) -> Vector {
        self.ends[1] - self.ends[0]
    }

    /// Widens its joint, if need be, to allow this turn.
    pub fn allow(&mut self, turn: Turn) {
        let direction = self.span().normalize();
        super::range::widen(&mut self.joint, direction, turn);
    }

    /// From a bone that has a `length`. `names` are those of the `earlier` ones.
    pub fn described(bone: &rig::Bone, earlier: &[Self], names: &Names, scale: f64) -> Checked<Self> {
        let length =
            bone.length.ok_or_else(|| Fault::new("", "has `nodes`, so list it after those with a `length`"))?;
        let parent = super::parent_of(bone, names)?;
        let above = parent.map(|parent| &earlier[parent]);
        let start = bone.from.map(|from| Vector::from(from) * scale).or(above.map(|above| above.ends[1]));
        let direction = bone.direction.map(Vector::from).or(above.map(Self::span)).unwrap_or(Vector::y());
        let radii = OneOrMany::per_axis(bone.radius.as_ref(), "radius", length / 6.0)?;
        let (start, radius) = (start.unwrap_or_default(), 0.5 * (radii[0] + radii[1]));
        Ok(Self {
            name: bone.name.clone(),
            parent,
            ends: [start, start + direction.normalize() * (length * scale)],
            node_names: Self::plain_names(&bone.name),
            radii: radii.map(|radius| radius * scale),
            heel: None,
            mass: bone.mass.unwrap_or(DENSITY * PI * radius * radius * (length + 4.0 / 3.0 * radius)),
            joint: bone.joint.clone().unwrap_or_default(),
        })
    }
}

/// Scales the masses to add up to `mass`, in kg, and gives each joint the torques that it does not state.
pub fn weigh(segments: &mut [Segment], mass: Option<f64>) {
    let total: f64 = segments.iter().map(|segment| segment.mass).sum();
    segments.iter_mut().for_each(|segment| segment.mass *= mass.map_or(1.0, |mass| mass / total));

    // Of each limb held out straight, about its joint: its mass, its moment and its inertia.
    let mut limbs = vec![[0.0; 3]; segments.len()];
    for index in (0..segments.len()).rev() {
        let (own, length) = (segments[index].mass, segments[index].span().norm());
        let [limb, moment, inertia] = &mut limbs[index];
        (*limb, *moment, *inertia) =
            (*limb + own, *moment + 0.5 * own * length, *inertia + 0.5 * own * length * length);
        let [limb, moment, inertia] = limbs[index];

        let (load, joint) = (moment * GRAVITY, &mut segments[index].joint);
        joint.friction.get_or_insert(FRICTION * load);
        joint.damping.get_or_insert(2.0 * DAMPING_RATIO * (load * inertia).sqrt());
        joint.torque.get_or_insert((STRENGTH.0 * load).max(STRENGTH.1 * mass.unwrap_or(total) * GRAVITY * length));
        if let Some(parent) = segments[index].parent {
            let arm = (segments[index].ends[0] - segments[parent].ends[0]).norm();
            let carried = [limb, moment + limb * arm, inertia + arm * (2.0 * moment + limb * arm)];
            limbs[parent].iter_mut().zip(carried).for_each(|(sum, part)| *sum += part);
        }
    }
}
