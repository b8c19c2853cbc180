//! Works a skeleton's muscles: before each frame, turns its intent into a target for every joint.

mod assist;
mod handle;
mod puppet;
mod reach;
mod reflex;

pub use handle::Muscles;
pub use reflex::Reflex;
use serde::{Deserialize, Serialize};

use super::clock::Span;
use super::plan::Berth;
use super::{Origin, World};
use crate::engine::Component;
use crate::engine::constraints::joint::MUSCLE_LAG;
use crate::geometry::{Pose, Turn, Vector};
use crate::shapes::{self, Intent, Skeleton};

/// A body whose muscles have been given something to do. This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Actor {
    pub intent: Intent,
    pub reflex: Reflex,
    /// What each bone's muscle was last given.
    pub aims: Vec<Aim>,
    /// Working space.
    #[serde(skip)]
    pub next_aims: Vec<Aim>,
    #[serde(skip)]
    pub poses: Vec<Pose>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aim {
    /// From rest, relative to the bone's parent.
    pub turn: Turn,
    /// From 0 to 1.
    pub tone: f64,
}

/// A body as it is now.
#[derive(Clone, Copy)]
struct Figure<'a> {
    body: &'a shapes::Body,
    skeleton: &'a Skeleton,
    /// Of each bone: its start, and its turn from rest.
    poses: &'a [Pose],
    component: &'a Component,
    first_node: usize,
    /// Its teleports since it started.
    moved: Pose,
}

impl Figure<'_> {
    /// The position and the velocity of one of a bone's ends, in m and m/s.
    fn end(&self, bone: usize, end: usize) -> (Vector, Vector) {
        let node = self.first_node + self.skeleton.bones[bone].nodes[end] as usize;
        (self.component.position(node), self.component.velocity(node))
    }

    /// The mass, position and velocity of each node.
    fn nodes(&self) -> impl Iterator<Item = (f64, Vector, Vector)> {
        let nodes = self.body.assembly.nodes.iter().zip(self.first_node..);
        nodes.map(|(node, place)| (node.mass, self.component.position(place), self.component.velocity(place)))
    }

    /// Its mass, and the position and the velocity of the centre of that.
    fn whole(&self) -> (f64, Vector, Vector) {
        let sums = self.nodes().map(|(mass, position, velocity)| (mass, position * mass, velocity * mass));
        let (mass, moment, momentum) = sums.reduce(|a, b| (a.0 + b.0, a.1 + b.1, a.2 + b.2)).unwrap_or_default();
        (mass, moment / mass, momentum / mass)
    }
}

impl Actor {
    pub fn new(intent: Intent) -> Self {
        Self { intent, reflex: Reflex::default(), aims: Vec::new(), next_aims: Vec::new(), poses: Vec::new() }
    }

    /// Whether it could be of this skeleton.
    pub fn fits(&self, skeleton: &Skeleton) -> bool {
        let Intent { tones, routine, goals, .. } = &self.intent;
        let mut counts = routine.keys.iter().map(|key| key.1.len()).chain([tones.len(), goals.len()]);
        !routine.keys.is_empty() && !tones.is_empty() && counts.all(|count| count == skeleton.bones.len())
    }

    /// Takes along what it reaches for, and the way that it is falling.
    pub fn teleport(&mut self, movement: Pose) {
        if let Reflex::Falling { way, .. } | Reflex::Down { way, .. } = &mut self.reflex {
            *way = movement * *way;
        }
        self.intent
            .goals
            .iter_mut()
            .flatten()
            .for_each(|goal| *goal = movement.transform_point(&(*goal).into()).coords);
    }

    /// Readies a frame. Its own times are from when its body started.
    fn act(
        &mut self,
        (body, berth): (&shapes::Body, Berth),
        component: &mut Component,
        origin: Origin,
        span: Span,
        gravity: Vector,
    ) {
        let (start, end, moved) = (span.start - origin.since, span.end - origin.since, origin.moved);
        let Self { intent, reflex, aims, next_aims, poses } = self;
        let (skeleton, first_node) = (&body.skeleton, berth.first_node);
        let (time, kinematic) = (0.5 * (start + end), body.is_kinematic());
        poses.clear();
        poses
            .extend(skeleton.bones.iter().map(|bone| bone.pose(|node| component.position(first_node + node as usize))));
        let figure = Figure { body, skeleton, poses, component, first_node, moved };

        // A muscle's damping makes it lag, so it is aimed that far ahead.
        next_aims.clear();
        next_aims.extend(
            intent
                .routine
                .at(if kinematic { end } else { time + MUSCLE_LAG })
                .zip(&intent.tones)
                .map(|(turn, &tone)| Aim { turn, tone }),
        );
        for (bone, goal) in intent.goals.iter().enumerate() {
            goal.iter().for_each(|&goal| reach::aim(figure, bone, goal, next_aims));
        }
        if kinematic {
            return puppet::pose(body, &intent.routine, next_aims, (component, first_node), (end, moved), poses);
        }
        if intent.reflexes {
            reflex.act(figure, time, gravity, next_aims);
        }
        let support = (intent.assist > 0.0).then(|| assist::Support::new(figure, gravity, intent.assist));

        for (bone, aim) in next_aims.iter().enumerate() {
            if let Some(range) = skeleton.range(bone) {
                component.aim_muscle(berth.first_bone + bone, range.along_joint(range.clamp(aim.turn)), aim.tone);
            }
        }
        if next_aims.iter().zip(&*aims).any(|(new, old)| new != old && new.tone + old.tone > 0.0) || aims.is_empty() {
            component.wake();
        }
        std::mem::swap(aims, next_aims);
        for (node, place) in body.assembly.nodes.iter().zip(first_node..) {
            support.iter().for_each(|support| {
                component.add_force(place, support.acceleration(component.position(place)) * node.mass)
            });
        }
    }
}

impl World {
    pub(super) fn work_muscles(&mut self, span: Span) {
        for (serial, actor) in &mut self.actors {
            let Ok(body) = self.scene.roster.bodies.binary_search(serial) else { continue };
            let (berth, origin) = (self.plan.berths[body], self.origins.get(serial).copied().unwrap_or_default());
            actor.act(
                (&self.scene.bodies[body], berth),
                &mut self.simulation.components[berth.component],
                origin,
                span,
                self.gravity,
            );
        }
    }
}
