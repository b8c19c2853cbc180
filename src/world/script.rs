//! Carries out a rig's script. A cue starts in the step whose start is nearest to its time.

use super::arguments::check;
use super::clock::Span;
use super::{LinkId, Target, World};
use crate::error::{Checked, Fault, Result};
use crate::geometry::{Pose, Vector, orientation};
use crate::rig::{self, CueKind, LinkRef};
use crate::shapes::Cue;

impl World {
    /// Does what the cues that are due do at once.
    pub(super) fn start_cues(&mut self, span: Span) {
        let script = self.scene.script.clone();
        while let Some(cue) =
            script.get(self.cues_started).filter(|cue| cue.written.time <= span.start + 0.5 * span.seconds)
        {
            self.cues_started += 1;
            if let Err(error) = self.start_cue(cue) {
                self.warnings.add(format!("script[{}], frame {}: skipped, since {error}", cue.index, self.frame()));
            }
        }
    }

    /// Has those that last go on through the coming step. The ones from `fresh` on have only just started.
    pub(super) fn sustain_cues(&mut self, fresh: usize, span: Span) {
        for (place, cue) in self.scene.script.clone()[..self.cues_started].iter().enumerate() {
            let steps =
                cue.written.duration.map_or(0.0, |duration| (cue.written.time + duration - span.start) / span.seconds);
            if (place >= fresh || steps > 0.5)
                && let Err(error) = self.sustain_cue(&cue.written, if steps > 1.5 { steps.recip() } else { 1.0 })
                && place >= fresh
            {
                self.warnings.add(format!("script[{}], frame {}: skipped, since {error}", cue.index, self.frame()));
            }
        }
    }

    /// Goes through the script on a copy, without taking a step, to find any cue that cannot be done.
    pub(super) fn rehearse(&self) -> Checked {
        if self.scene.script.is_empty() {
            return Ok(());
        }
        let mut world = self.clone();
        self.scene.script.iter().try_for_each(|cue| {
            let done = world.start_cue(cue).and_then(|()| world.sustain_cue(&cue.written, 1.0));
            done.map_err(|error| Fault::new(format!("script[{}]", cue.index), error.to_string()))
        })
    }

    fn start_cue(&mut self, whole @ Cue { written: cue, bodies, colliders, .. }: &Cue) -> Result<()> {
        let (node, collider) = (named(&cue.node), named(&cue.collider));
        match cue.kind {
            CueKind::Force | CueKind::Move | CueKind::Winch => Ok(()),
            CueKind::Impulse => self.add_impulse(self.target_of(cue)?, vector(cue.impulse)),
            CueKind::Grab => self.grab(self.find(node)?, vector(cue.to)),
            CueKind::Drop => self.drop_grab(self.find(node)?),
            CueKind::Pin | CueKind::Release => self.set_pinned(self.find(node)?, cue.kind == CueKind::Pin),
            CueKind::Cut => self.cut(&[self.link_of(cue)?]),
            CueKind::Control => self.set_control(named(&cue.control), cue.value.unwrap_or_default()),
            CueKind::Muscles => self.start_muscles_cue(cue),
            CueKind::Set => {
                cue.gravity.map_or(Ok(()), |gravity| self.set_gravity(gravity))?;
                cue.wind.map_or(Ok(()), |wind| self.set_wind(wind))
            }
            CueKind::Teleport if cue.body.is_some() => {
                let body = self.body(self.find_body(named(&cue.body))?)?;
                self.teleport_by(body.id(), movement(cue, body.center_of_mass().coords))
            }
            CueKind::Teleport => {
                let collider = self.collider(self.find_collider(collider)?)?;
                self.teleport_collider_by(collider.id(), movement(cue, collider.pose().translation.vector))
            }
            CueKind::Reset => self.reset(self.find_body(named(&cue.body))?),
            CueKind::Add => {
                // It adds all or none.
                let before = (bodies.len() + colliders.len() + cue.links.len() > 1).then(|| self.clone());
                self.enter_all(whole).inspect_err(|_| before.into_iter().for_each(|before| *self = before))
            }
            CueKind::Remove if cue.body.is_some() => self.remove_body(self.find_body(named(&cue.body))?),
            CueKind::Remove if cue.link.is_some() => self.remove_link(self.link_of(cue)?),
            CueKind::Remove => self.remove_collider(self.find_collider(collider)?),
        }
    }

    fn enter_all(&mut self, Cue { written, bodies, colliders, .. }: &Cue) -> Result<()> {
        bodies.iter().try_for_each(|body| self.enter_body(body.clone()).map(drop))?;
        colliders.iter().try_for_each(|collider| self.enter_collider(collider.clone()).map(drop))?;
        written.links.iter().try_for_each(|link| self.enter_tie(link, check(self.scene.ends_of(link))?).map(drop))
    }

    /// What travels goes this `share` of the way that it has left.
    fn sustain_cue(&mut self, cue: &rig::Cue, share: f64) -> Result<()> {
        match cue.kind {
            CueKind::Force => self.push(self.target_of(cue)?, vector(cue.force)),
            CueKind::Move if cue.node.is_some() => self.send_pin(self.find(named(&cue.node))?, vector(cue.to), share),
            CueKind::Move => {
                let collider = self.collider(self.find_collider(named(&cue.collider))?)?;
                self.send_collider(
                    collider.id(),
                    Pose::from_parts(vector(cue.to).into(), collider.pose().rotation),
                    share,
                )
            }
            CueKind::Winch => self.wind_link(self.link_of(cue)?, cue.length.unwrap_or_default(), share),
            CueKind::Muscles => self.sustain_muscles_cue(cue, share),
            _ => Ok(()),
        }
    }

    fn target_of(&self, cue: &rig::Cue) -> Result<Target> {
        Ok(match &cue.node {
            Some(node) => self.find(node)?.into(),
            None => self.find_body(named(&cue.body))?.into(),
        })
    }

    fn link_of(&self, cue: &rig::Cue) -> Result<LinkId> {
        match &cue.link {
            Some(LinkRef::Nodes([a, b])) => self.link_between(self.find(a)?, self.find(b)?),
            Some(LinkRef::Name(name)) => self.find_link(name),
            None => self.find_link(""),
        }
    }
}

/// Of a key that its cue has been checked to have, as is the next.
fn named(name: &Option<String>) -> &str {
    name.as_deref().unwrap_or_default()
}

fn vector(triple: Option<rig::Triple>) -> Vector {
    triple.unwrap_or_default().into()
}

/// Of a teleport, for something whose centre is here.
fn movement(cue: &rig::Cue, center: Vector) -> Pose {
    Pose::from(vector(cue.offset)) * Pose::rotation_wrt_point(orientation(vector(cue.rotation).into()), center.into())
}
