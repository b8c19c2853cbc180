//! Changes of what leads a body: its muscles or its poses, and a script's cues for them.

use crate::engine::Arrival;
use crate::error::{Error, Result};
use crate::geometry::Vector;
use crate::rig::range::POSITIVE;
use crate::rig::{self, Cue};
use crate::shapes::Routine;
use crate::world::arguments::check;
use crate::world::{BodyId, World};

/// How long a kinematic body takes by default to go from the posture that it is in to those that it is given, in s.
pub const EASING: f64 = 0.3;

impl World {
    /// Has a body that has bones go exactly through its clip or its poses, from where it has got to, which it fades into over this
    /// many `seconds`. Or with `false`, hands it at once to its muscles and to physics, at the speed that it has and with no pins.
    pub fn set_kinematic(&mut self, body: BodyId, kinematic: bool, seconds: f64) -> Result<()> {
        check(POSITIVE.check("the time to fade", seconds))?;
        self.muscles(body)?.actor();
        let index = self.scene.body_index(body)?;
        if self.scene.bodies[index].is_kinematic() == kinematic {
            return Ok(());
        }
        let crate::shapes::Body { name, settings, .. } = &*self.scene.bodies[index];
        if settings.motion.is_some() || settings.worn.is_some() {
            return Err(Error::Argument(format!("body `{name}` has pins that follow its `motion` or its wearer")));
        }
        let mut scene = (*self.scene).clone();
        let own = scene.body_mut(index);
        own.settings.muscles.get_or_insert_default().kinematic = kinematic;
        own.assembly.nodes.iter_mut().for_each(|node| (node.pinned, node.velocity) = (kinematic, Vector::zeros()));
        self.commands.pins.retain(|command| command.0.body() != body);
        self.adopt(scene, &[]);

        let (berth, body_now) = (self.plan.berths[index], &self.scene.bodies[index]);
        let component = &mut self.simulation.components[berth.component];
        if kinematic {
            self.actors.entry(body.0).and_modify(|actor| actor.change = Some(seconds));
        } else {
            self.animators.entry(body.0).and_modify(|animator| animator.hand_over_to_bones(body_now));
            // A clip moves joints that are no bones, and so bends the bones that they are in.
            component.arrive(Arrival::New);
        }
        Ok(())
    }

    /// Does what a cue of muscles does at once.
    pub(in crate::world) fn start_muscles_cue(&mut self, cue: &Cue) -> Result<()> {
        let (body, seconds) =
            (self.find_body(cue.body.as_deref().unwrap_or_default())?, cue.duration.unwrap_or(EASING));
        let mut muscles = self.muscles(body)?;
        let (skeleton, pose) = (&muscles.body.skeleton, |pose: &rig::Pose| check(muscles.body.skeleton.turns(pose)));
        let turns = cue.pose.as_ref().map(pose).transpose()?;
        cue.tone.iter().try_for_each(|tone| check(skeleton.tones(tone)).map(drop))?;
        if let Some(reflexes) = cue.reflexes {
            muscles.set_reflexes(reflexes)?;
        }
        if let Some(clip) = &cue.clip {
            muscles.follow(clip, cue.repeat.unwrap_or(true))?;
        }
        if let Some(turns) = turns {
            muscles.actor().intent.routine = Routine::holding(turns);
        }
        if cue.clip.is_some() || cue.pose.is_some() {
            muscles.actor().change = Some(seconds);
        }
        cue.kinematic.map_or(Ok(()), |kinematic| self.set_kinematic(body, kinematic, seconds))
    }

    /// Takes the tone and the assist this `share` of the way that they have left to a cue's.
    pub(in crate::world) fn sustain_muscles_cue(&mut self, cue: &Cue, share: f64) -> Result<()> {
        let mut muscles = self.muscles(self.find_body(cue.body.as_deref().unwrap_or_default())?)?;
        let stated = check(cue.tone.as_ref().map(|tone| muscles.body.skeleton.tones(tone)).transpose())?;
        let mut goals = muscles.actor().intent.tones.clone();
        stated.into_iter().flatten().for_each(|(bone, tone)| goals[bone] = tone);
        let intent = &mut muscles.actor().intent;
        intent.tones.iter_mut().zip(goals).for_each(|(tone, goal)| *tone += (goal - *tone) * share);
        let assist = cue.assist.map(|goal| intent.assist + (goal - intent.assist) * share);
        assist.map_or(Ok(()), |assist| muscles.set_assist(assist.clamp(0.0, 1.0)).map(drop))
    }
}
