//! Telling a body's muscles what to do.

use std::collections::BTreeMap;

use nalgebra::{Point3, UnitQuaternion};

use super::{Actor, EASING, Reflex};
use crate::error::{Error, Result};
use crate::rig::Pose;
use crate::rig::range::FRACTION;
use crate::shapes::{self, Intent, Routine};
use crate::world::arguments::{check, checked_rotation, checked_vector};
use crate::world::{BodyId, World};

/// The motors in one body's joints. What they are told holds from the next step on.
///
/// A body whose rig gives it no `muscles` is limp until it is given some tone.
///
/// ```
/// # use sinew::nalgebra::Point3;
/// let mut world = sinew::World::new(&sinew::Rig::from_json(r#"{
///     "colliders": [{ "type": "plane" }], "bodies": [{ "name": "hero", "type": "ragdoll" }]
/// }"#)?)?;
/// let cup = Point3::new(0.2, 1.3, 0.4);
/// let hero = world.find_body("hero")?;
/// world.muscles(hero)?.set_tone("all", 1.0)?.set_tone("right_arm", 0.0)?.reach("left_hand", Some(cup))?;
/// for _ in 0..120 {
///     world.step()?;
/// }
/// assert!((world.node(world.find("hero.left_hand")?)?.position() - cup).norm() < 0.02);
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Debug)]
pub struct Muscles<'a> {
    pub(super) body: &'a shapes::Body,
    /// What the rig gave it.
    written: &'a Intent,
    actors: &'a mut BTreeMap<u32, Actor>,
    serial: u32,
    /// Since the body started, in s.
    time: f64,
}

impl World {
    /// The muscles of a body, which must have bones.
    pub fn muscles(&mut self, id: BodyId) -> Result<Muscles<'_>> {
        let body = &self.scene.bodies[self.scene.body_index(id)?];
        let time = self.time() - self.origins.get(&id.0).map_or(0.0, |origin| origin.since);
        let written =
            body.intent.as_ref().ok_or_else(|| Error::Argument(format!("body `{}` has no bones", body.name)))?;
        Ok(Muscles { body, written, actors: &mut self.actors, serial: id.0, time })
    }
}

impl Muscles<'_> {
    /// For once the arguments have passed, since a refused call must leave no trace.
    pub(super) fn actor(&mut self) -> &mut Actor {
        self.actors.entry(self.serial).or_insert_with(|| Actor::new(self.written.clone()))
    }

    /// Sets the strength of a limb, from 0 (limp) to 1 (full). The limb is `"all"`, `"left_arm"`,
    /// `"right_leg"` and so on, or any bone with all that is beyond it.
    pub fn set_tone(&mut self, limb: &str, tone: f64) -> Result<&mut Self> {
        check(FRACTION.check("the tone", tone))?;
        let bones = check(self.body.skeleton.limb(limb))?;
        bones.into_iter().for_each(|bone| self.actor().intent.tones[bone] = tone);
        Ok(self)
    }

    /// Pulls toward one of the human's named poses, such as `"crouch"`.
    pub fn hold(&mut self, pose: &str) -> Result<&mut Self> {
        Ok(self.hold_turns(check(self.body.skeleton.turns(&Pose::Named(pose.into())))?))
    }

    /// A body that was on its way holds them where it has got to.
    fn hold_turns(&mut self, turns: Vec<UnitQuaternion<f64>>) -> &mut Self {
        let actor = self.actor();
        let earlier = std::mem::replace(&mut actor.intent.routine, Routine::holding(turns));
        if earlier.clip.is_some() || earlier.keys.len() > 1 {
            actor.change = Some(EASING);
        }
        self
    }

    /// Pulls one bone toward a turn from rest, relative to its parent, along the body's own axes.
    /// The others hold what they are aiming for now.
    pub fn turn(&mut self, bone: &str, turn: UnitQuaternion<f64>) -> Result<&mut Self> {
        let (bone, turn) = (check(self.body.skeleton.find(bone))?, checked_rotation(turn)?);
        let time = self.time;
        let mut turns: Vec<_> = self.actor().intent.routine.at(time).collect();
        turns[bone] = turn;
        Ok(self.hold_turns(turns))
    }

    /// Follows one of a character's animations from its start, once or again and again, and from where the body has got to.
    pub fn follow(&mut self, clip: &str, repeat: bool) -> Result<&mut Self> {
        let keys = check(self.body.skeleton.clip(clip, &self.body.assembly))?;
        let costume = self.body.assembly.costume.as_ref().filter(|costume| costume.fitting.placement.is_some());
        let clip = costume.and_then(|costume| costume.gltf.find_clip(clip).ok());
        self.actor().intent.routine = Routine { keys, repeat, epoch: self.time, clip };
        self.actor().change = Some(EASING);
        Ok(self)
    }

    /// Has the end of a bone, such as `"left_hand"`, reach for a point in m; or with `None`, stop.
    /// Its limb moves, up to where that branches from the rest of the body.
    pub fn reach(&mut self, bone: &str, point: Option<Point3<f64>>) -> Result<&mut Self> {
        let point = point.map(|point| checked_vector("the point", point.coords)).transpose()?;
        let bone = check(self.body.skeleton.find(bone))?;
        self.actor().intent.goals[bone] = point;
        Ok(self)
    }

    /// Sets whether a human that topples puts its arms out, and relaxes once it is down. Either
    /// way, one that has relaxed gets its tone back.
    pub fn set_reflexes(&mut self, reflexes: bool) -> Result<&mut Self> {
        if reflexes {
            check(self.body.skeleton.check_human("reflexes"))?;
        }
        let actor = self.actor();
        (actor.intent.reflexes, actor.reflex) = (reflexes, Reflex::default());
        Ok(self)
    }

    /// Sets the force from outside that holds the body up, and on the path of its clip or keyframes, from 0 (none) to 1.
    pub fn set_assist(&mut self, assist: f64) -> Result<&mut Self> {
        check(FRACTION.check("the assist", assist))?;
        let (is_kinematic, actor) = (self.body.is_kinematic(), self.actor());
        // Its path has gone on without it.
        if actor.intent.assist == 0.0 && assist > 0.0 && !is_kinematic {
            actor.change.get_or_insert(EASING);
        }
        actor.intent.assist = assist;
        Ok(self)
    }
}
