//! Works a skeleton's muscles: before each frame, turns its intent into a target for every joint.

mod assist;
mod change;
mod handle;
mod reach;
mod reflex;

use assist::{Course, Support};
pub use change::EASING;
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
    /// How far its path has been moved, in m, so as to go on from where it had got to.
    pub detour: Vector,
    /// If it has been given a new path since the last step: how long a kinematic body takes to join that, in s.
    pub change: Option<f64>,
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
        let (reflex, aims, detour, change, next_aims, poses) = Default::default();
        Self { intent, reflex, aims, detour, change, next_aims, poses }
    }

    pub fn detour(&self) -> Pose {
        self.detour.into()
    }

    /// Where its first bone belongs at its body's `time`, in s, having been `moved` by teleports. A clip's path is where its
    /// file has it, and any other starts where the body does.
    pub fn path(&self, body: &shapes::Body, moved: Pose, time: f64) -> Pose {
        let routine = &self.intent.routine;
        let placement = body.assembly.costume.as_ref().and_then(|costume| costume.fitting.placement);
        let base =
            placement.filter(|_| routine.clip.is_some()).map(|placement| placement.isometry).unwrap_or_else(|| {
                let home = body.skeleton.bones[0].pose(|node| body.assembly.nodes[node as usize].position);
                home * routine.root_at(0.0).inverse()
            });
        self.detour() * moved * base * routine.root_at(time)
    }

    /// Moves its path along the ground, to where its first bone is at its body's `time`: here, in m.
    fn resume_from(&mut self, place: Vector, (body, moved, time): (&shapes::Body, Pose, f64), gravity: Vector) {
        let (up, lag) =
            (gravity.try_normalize(0.0).unwrap_or_default(), place - self.path(body, moved, time).translation.vector);
        self.detour += lag - up * lag.dot(&up);
    }

    /// At the start of a step of its body's time, from `start` to `end`, in s.
    fn course(&self, body: &shapes::Body, moved: Pose, [start, end]: [f64; 2]) -> Course {
        let [pose, next] = [start, end].map(|time| self.path(body, moved, time));
        let velocity = (next.translation.vector - pose.translation.vector) / (end - start);
        Course { pose, velocity: (self.intent.routine.keys.len() > 1).then_some(velocity) }
    }

    /// Whether it could be of this body.
    pub fn fits(&self, body: &shapes::Body) -> bool {
        let clips = body.assembly.costume.as_ref().map_or(0, |costume| costume.gltf.clips.len());
        let Intent { tones, routine, goals, .. } = &self.intent;
        let mut counts = routine.keys.iter().map(|key| key.1.len()).chain([tones.len(), goals.len()]);
        !routine.keys.is_empty()
            && !tones.is_empty()
            && counts.all(|count| count == body.skeleton.bones.len())
            && routine.clip.is_none_or(|clip| clip < clips)
    }

    /// Takes along what it reaches for, and the way that it is falling.
    pub fn teleport(&mut self, movement: Pose) {
        self.detour = movement * self.detour;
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
        let course = (self.intent.assist > 0.0).then(|| self.course(body, moved, [start, end]));
        let Self { intent, reflex, aims, next_aims, poses, .. } = self;
        let (skeleton, first_node) = (&body.skeleton, berth.first_node);
        let (time, kinematic) = (0.5 * (start + end), body.is_kinematic());
        poses.clear();
        poses
            .extend(skeleton.bones.iter().map(|bone| bone.pose(|node| component.position(first_node + node as usize))));
        let figure = Figure { body, skeleton, poses, component, first_node };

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
            return std::mem::swap(aims, next_aims);
        }
        if intent.reflexes {
            reflex.act(figure, time, gravity, next_aims);
        }
        let support = course.map(|course| Support::new(figure, course, gravity, intent.assist));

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
            let Ok(index) = self.scene.roster.bodies.binary_search(serial) else { continue };
            let (body, berth) = (&*self.scene.bodies[index], self.plan.berths[index]);
            let origin = self.origins.get(serial).copied().unwrap_or_default();
            let (component, time) = (&mut self.simulation.components[berth.component], span.start - origin.since);
            if let Some(seconds) = actor.change.take() {
                let place = component.position(berth.first_node + body.skeleton.bones[0].nodes[0] as usize);
                actor.resume_from(place, (body, origin.moved, time), self.gravity);
                if let Some(animator) = self.animators.get_mut(serial).filter(|_| body.is_kinematic()) {
                    animator.fade_in(body, actor, origin.moved, time, seconds);
                }
            }
            actor.act((body, berth), component, origin, span, self.gravity);
        }
    }

    /// Has a body that has just started, if it is kinematic, take this many `seconds` from its own `time` to come to its poses.
    pub(super) fn fade_in(&mut self, index: usize, time: f64, seconds: f64) {
        let (serial, body) = (self.scene.roster.bodies[index], &self.scene.bodies[index]);
        if let Some((actor, animator)) = self.actors.get(&serial).zip(self.animators.get_mut(&serial))
            && body.is_kinematic()
        {
            animator.fade_in(body, actor, Pose::identity(), time, seconds);
        }
    }
}
