//! One rig inside another: placed, and with a prefix on its names.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::node::check_name;
use super::range::{Range, SIGNED};
use super::{Body, Collider, ColliderKind, Cue, CueKind, Document, Emitter, Link, LinkRef, Motion, NodeRef};
use super::{Triple, is_default};
use crate::error::Checked;
use crate::geometry::{Vector, angles, rotation};

/// Another rig's bodies, links, colliders, emitters, controls and script. Its planes, gravity, air, water and
/// solver are left out.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"file\": \"lamp.json\", \"position\": [1, 0, 0]}")]
pub struct Include {
    /// A rig, relative to this one; any other file that Sinew opens; or the name of a built-in model.
    pub file: String,
    /// Goes before each of its names, as in "lamp/bulb", or with a `count` "lamp0/bulb". By default, the file's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Where its origin goes, in m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub position: Triple,
    /// In degrees about the fixed X, Y and Z axes through its origin, in that order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rotation: Triple,
    /// How many copies there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// From each copy to the next, in m.
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: Triple,
}

impl Include {
    pub fn validate(&self) -> Checked {
        check_name(self.name.as_deref())?;
        Range(1.0, 1e5).check("count", self.count.map(f64::from))?;
        let vectors = [("position", self.position), ("rotation", self.rotation), ("step", self.step)];
        vectors.into_iter().try_for_each(|(key, vector)| SIGNED.check_all(key, &vector))
    }

    /// Adds each copy of `part`, which includes nothing, to `whole`. `name` is its own, or else its file's.
    pub fn copy(&self, part: &Document, name: &str, whole: &mut Document) {
        let planes = part.all_colliders().filter(|collider| collider.kind == ColliderKind::Plane);
        let planes = Vec::from_iter(planes.filter_map(|plane| plane.name.as_ref()));
        let cues = part.script.iter().filter(|cue| cue.collider.as_ref().is_none_or(|name| !planes.contains(&name)));
        for index in 0..self.count.unwrap_or(1) {
            let number = self.count.map_or(String::new(), |_| index.to_string());
            let copy = Copy {
                prefix: format!("{name}{number}/"),
                rotation: self.rotation,
                origin: Vector::from(self.position) + Vector::from(self.step) * f64::from(index),
            };
            let body = |(index, body): (usize, &Body)| {
                copy.body(Body { name: Some(body.name.clone().unwrap_or(format!("body{index}"))), ..body.clone() })
            };
            whole.bodies.extend(part.bodies.iter().enumerate().map(body));
            whole.colliders.extend(part.colliders.iter().cloned().filter_map(|collider| copy.collider(collider)));
            whole.links.extend(part.links.iter().cloned().map(|link| copy.tie(link)));
            whole.emitters.extend(part.emitters.iter().cloned().map(|emitter| copy.emitter(emitter)));
            whole.script.extend(cues.clone().cloned().filter_map(|cue| copy.cue(cue)));
            for (name, script) in &part.controls {
                whole.controls.entry(copy.name(name)).or_insert_with(|| script.clone());
            }
        }
    }
}

struct Copy {
    prefix: String,
    /// In degrees, and in m.
    rotation: Triple,
    origin: Vector,
}

impl Copy {
    fn name(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    fn vector(&self, vector: Triple) -> Triple {
        (rotation(self.rotation) * Vector::from(vector)).into()
    }

    fn point(&self, point: Triple) -> Triple {
        (Vector::from(self.vector(point)) + self.origin).into()
    }

    /// Where only one of the two turns, its angles are kept to the bit.
    fn turned(&self, own: Triple) -> Triple {
        match [self.rotation, own] {
            [[0.0, 0.0, 0.0], only] | [only, [0.0, 0.0, 0.0]] => only,
            [outer, inner] => angles(rotation(outer) * rotation(inner)),
        }
    }

    fn motion(&self, motion: &mut Motion) {
        (motion.pivot, motion.axes) = (motion.pivot.map(|pivot| self.point(pivot)), self.turned(motion.axes));
    }

    fn body(&self, mut body: Body) -> Body {
        body.name = body.name.map(|name| self.name(&name));
        if !body.is_cut_from_its_wearer() {
            (body.position, body.velocity) = (self.point(body.position), self.vector(body.velocity));
            body.rotation = self.turned(body.rotation);
        }
        body.motion.iter_mut().for_each(|motion| self.motion(motion));
        body.worn.iter_mut().for_each(|worn| worn.by = self.name(&worn.by));
        body.links.iter_mut().flat_map(|link| &mut link.name).for_each(|name| *name = self.name(name).into());
        let goals = body.muscles.iter_mut().flat_map(|muscles| muscles.reach.values_mut());
        goals.for_each(|goal| *goal = self.point(*goal));
        body
    }

    /// A plane is the ground of its own rig, and not a part of it.
    fn collider(&self, mut collider: Collider) -> Option<Collider> {
        use ColliderKind::{Box, Capsule, Heightfield, Mesh, Plane, Sphere};
        let placed = |point: Option<Triple>| Some(self.point(point.unwrap_or_default()));
        match collider.kind {
            Plane => return None,
            Sphere | Box => collider.center = placed(collider.center),
            Capsule => (collider.from, collider.to) = (placed(collider.from), placed(collider.to)),
            Mesh | Heightfield => collider.position = placed(collider.position),
        }
        if matches!(collider.kind, Box | Mesh | Heightfield) {
            collider.rotation = Some(self.turned(collider.rotation.unwrap_or_default()));
        }
        collider.name = collider.name.map(|name| self.name(&name));
        collider.motion.iter_mut().for_each(|motion| self.motion(motion));
        Some(collider)
    }

    fn tie(&self, mut link: Link) -> Link {
        link.name = link.name.map(|name| self.name(&name).into());
        let paths =
            link.nodes.iter_mut().filter_map(|node| if let NodeRef::Name(path) = node { Some(path) } else { None });
        paths.for_each(|name| *name = self.name(name));
        if let Some(actuator) = &mut link.actuator {
            actuator.control = actuator.control.renamed(|name| self.name(name));
            actuator.reverse = actuator.reverse.as_deref().map(|name| self.name(name));
        }
        link
    }

    fn emitter(&self, mut emitter: Emitter) -> Emitter {
        let upward = (emitter.from == super::Origin::Volume).then_some([0.0, 1.0, 0.0]);
        emitter.direction = emitter.direction.or(upward).map(|direction| self.vector(direction));
        emitter.position = self.point(emitter.position);
        let turn = Self { prefix: String::new(), rotation: self.rotation, origin: Vector::zeros() };
        emitter.shape = emitter.shape.and_then(|shape| turn.collider(shape));
        if let Some(smoke) = &mut emitter.smoke {
            // Its box follows the world's axes, so it becomes the one that holds it.
            let sides =
                [0, 1, 2].map(|axis| Vector::from(self.vector(Vector::ith(axis, smoke.size[axis]).into())).abs());
            (smoke.center, smoke.size) = (Some(self.vector(smoke.center())), sides.iter().sum::<Vector>().into());
        }
        emitter
    }

    /// Gravity and wind are the whole rig's to set.
    fn cue(&self, mut cue: Cue) -> Option<Cue> {
        let link: &mut [String] = match &mut cue.link {
            Some(LinkRef::Name(name)) => std::slice::from_mut(name),
            Some(LinkRef::Nodes(nodes)) => nodes,
            None => &mut [],
        };
        let names = [&mut cue.body, &mut cue.node, &mut cue.collider, &mut cue.control].into_iter().flatten();
        names.chain(link).for_each(|name| *name = self.name(name));
        for vector in [&mut cue.force, &mut cue.impulse, &mut cue.offset].into_iter().flatten() {
            *vector = self.vector(*vector);
        }
        cue.to = cue.to.map(|to| self.point(to));
        let axes = rotation(self.rotation);
        cue.rotation = cue.rotation.map(|own| angles(axes * rotation(own) * axes.transpose()));
        cue.bodies = cue.bodies.into_iter().map(|body| self.body(body)).collect();
        cue.colliders = cue.colliders.into_iter().filter_map(|collider| self.collider(collider)).collect();
        cue.links = cue.links.into_iter().map(|link| self.tie(link)).collect();
        let adds_nothing = cue.bodies.len() + cue.colliders.len() + cue.links.len() == 0;
        (cue.kind != CueKind::Set && !(cue.kind == CueKind::Add && adds_nothing)).then_some(cue)
    }
}
