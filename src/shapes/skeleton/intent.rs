//! What a skeleton's muscles are asked to do.

use serde::{Deserialize, Serialize};

use super::Skeleton;
use crate::error::{Checked, try_each};
use crate::geometry::{self, Turn, Vector, blend};
use crate::rig::{self, Muscles, OneOrMany, Pose, PoseKeyframe, Tone};
use crate::shapes::assembly::Assembly;

/// A clip that ends this near to where it starts, as a share of its first bone's distance from the file's origin, is meant to loop there.
const ON_THE_SPOT: f64 = 0.05;

/// This is part of the snapshot format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Intent {
    /// Of each bone's muscle, from 0 to 1.
    pub tones: Vec<f64>,
    pub routine: Routine,
    /// For each bone, the point that its end reaches for, in m.
    pub goals: Vec<Option<Vector>>,
    pub reflexes: bool,
    /// From 0 to 1.
    pub assist: f64,
}

/// A time in s, every bone's turn, and where the first has moved to, in m.
pub type Key = (f64, Vec<Turn>, Vector);

/// Poses to move through.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Routine {
    /// At least one.
    pub keys: Vec<Key>,
    pub repeat: bool,
    /// Its body's time at which its own is 0, in s.
    pub epoch: f64,
    /// The animation of its character that the keys are of.
    pub clip: Option<usize>,
}

impl Routine {
    pub fn holding(turns: Vec<Turn>) -> Self {
        Self { keys: vec![(0.0, turns, Vector::zeros())], repeat: false, epoch: 0.0, clip: None }
    }

    /// How far through it is at its body's `time`, in s, and the laps before that. Before its body's start, it waits.
    pub fn progress(&self, time: f64) -> (f64, f64) {
        let (time, last) = (time.max(0.0) - self.epoch, self.keys[self.keys.len() - 1].0);
        let laps = if self.repeat && last > 0.0 { (time / last).floor() } else { 0.0 };
        (time - laps * last, laps)
    }

    /// The keys on each side of its body's `time`, in s; how far it is between them; and the laps before it.
    fn around(&self, time: f64) -> (&Key, &Key, f64, f64) {
        let (time, laps) = self.progress(time);
        let passed = self.keys.partition_point(|key| key.0 <= time);
        let (from, to) = (&self.keys[passed.saturating_sub(1)], &self.keys[passed.min(self.keys.len() - 1)]);
        (from, to, if to.0 > from.0 { (time - from.0) / (to.0 - from.0) } else { 0.0 }, laps)
    }

    /// How far a lap takes the first bone, in m.
    pub fn stride(&self) -> Vector {
        let stride = self.keys[self.keys.len() - 1].2 - self.keys[0].2;
        let is_on_the_spot = self.clip.is_some() && stride.norm() < ON_THE_SPOT * self.keys[0].2.norm();
        if is_on_the_spot { Vector::zeros() } else { stride }
    }

    /// Each bone's turn at its body's `time`, in s.
    pub fn at(&self, time: f64) -> impl Iterator<Item = Turn> {
        let (from, to, share, _) = self.around(time);
        from.1.iter().zip(&to.1).map(move |(&from, &to)| blend(from, to, share))
    }

    /// The first bone's offset and turn. Each lap goes on from where the last one ended.
    pub fn root_at(&self, time: f64) -> geometry::Pose {
        let (from, to, share, laps) = self.around(time);
        geometry::Pose::from_parts(
            (from.2.lerp(&to.2, share) + self.stride() * laps).into(),
            blend(from.1[0], to.1[0], share),
        )
    }
}

impl Intent {
    /// With no `muscles`, it is limp. The assembly is as it starts.
    pub fn new(muscles: Option<&Muscles>, skeleton: &Skeleton, assembly: &Assembly) -> Checked<Self> {
        let turn = |bone: usize| skeleton.bones[bone].pose(|node| assembly.nodes[node as usize].position).rotation;
        let relative = |bone: usize| {
            skeleton.bones[bone].parent.map_or(Turn::identity(), |parent| turn(parent).inverse() * turn(bone))
        };
        let count = skeleton.bones.len();
        let routine = Routine::holding((0..count).map(relative).collect());
        let mut intent =
            Self { tones: vec![0.0; count], routine, goals: vec![None; count], reflexes: false, assist: 0.0 };
        muscles.map_or(Ok(()), |muscles| intent.take_up(muscles, skeleton)).map_err(|fault| fault.under("muscles"))?;
        // One that hangs from pins cannot topple.
        intent.reflexes &=
            muscles.is_some_and(|muscles| muscles.reflexes.is_some()) || assembly.nodes.iter().all(|node| !node.pinned);
        Ok(intent)
    }

    fn take_up(&mut self, muscles: &Muscles, skeleton: &Skeleton) -> Checked {
        self.tones.fill(1.0);
        let stated = muscles.tone.as_ref().map(|tone| skeleton.tones(tone)).transpose()?;
        stated.into_iter().flatten().for_each(|(bone, tone)| self.tones[bone] = tone);
        let turns = |pose: &Pose| skeleton.turns(pose).map_err(|fault| fault.under("pose"));
        if let Some(pose) = &muscles.pose {
            self.routine = Routine::holding(turns(pose)?);
        } else if !muscles.keyframes.is_empty() {
            let keys =
                try_each("keyframes", &muscles.keyframes, |key| Ok((key.time, turns(&key.pose)?, key.offset.into())))?;
            self.routine = Routine {
                keys,
                repeat: muscles.repeat.unwrap_or(true),
                epoch: -muscles.start.unwrap_or(0.0),
                clip: None,
            };
        }
        for (name, &point) in &muscles.reach {
            self.goals[skeleton.find(name).map_err(|fault| fault.under("reach"))?] = Some(point.into());
        }
        if muscles.reflexes == Some(true) {
            skeleton.check_human("reflexes").map_err(|fault| fault.under("reflexes"))?;
        }
        let idle = muscles.pose.is_none() && muscles.keyframes.is_empty() && muscles.assist == 0.0;
        (self.reflexes, self.assist) = (muscles.reflexes.unwrap_or(idle && skeleton.is_human()), muscles.assist);
        Ok(())
    }
}

impl Skeleton {
    /// Each bone that a `tone` names, with its own. Where one comes twice, the later holds.
    pub fn tones(&self, tone: &Tone) -> Checked<Vec<(usize, f64)>> {
        let limbs = match tone {
            Tone::All(tone) => return Ok((0..self.bones.len()).map(|bone| (bone, *tone)).collect()),
            Tone::Limbs(limbs) => limbs.iter().map(|(name, &tone)| Ok((self.limb(name)?, tone))),
        };
        let mut limbs = limbs.collect::<Checked<Vec<_>>>().map_err(|fault| fault.under("tone"))?;
        // A part of a limb has the last word.
        limbs.sort_by_key(|(bones, _)| std::cmp::Reverse(bones.len()));
        Ok(limbs.into_iter().flat_map(|(bones, tone)| bones.into_iter().map(move |bone| (bone, tone))).collect())
    }
}

/// The body's muscles as they would be written with no file: with keyframes for a clip, and with
/// the bones' own names.
pub fn self_contained(body: &rig::Body, skeleton: &Skeleton, assembly: &Assembly) -> Checked<Option<Box<Muscles>>> {
    let Some(mut muscles) = body.muscles.clone() else { return Ok(None) };
    if let Some(name) = muscles.clip.take() {
        let clip = skeleton.clip(&name, assembly).map_err(|fault| fault.under("muscles.clip"))?;
        let keyframe = |(time, turns, offset): Key| {
            let turns = skeleton.bones.iter().zip(turns);
            let turns = turns.map(|(bone, turn)| (bone.name.clone(), OneOrMany::Many(turn.coords.as_slice().into())));
            PoseKeyframe { time, pose: Pose::Turns(turns.collect()), offset: offset.into() }
        };
        muscles.keyframes = clip.into_iter().map(keyframe).collect();
        muscles.start = muscles.start.or(body.clip_time.filter(|_| body.clip == Some(name)));
    }
    fn rename<T>(named: &mut std::collections::BTreeMap<String, T>, skeleton: &Skeleton) {
        let own = |name: String| skeleton.named(&name).map_or(name, |bone| skeleton.bones[bone].name.clone());
        *named = std::mem::take(named).into_iter().map(|(name, value)| (own(name), value)).collect();
    }
    for pose in muscles.pose.iter_mut().chain(muscles.keyframes.iter_mut().map(|key| &mut key.pose)) {
        if let Pose::Turns(turns) = pose {
            rename(turns, skeleton);
        }
    }
    if let Some(Tone::Limbs(limbs)) = &mut muscles.tone {
        rename(limbs, skeleton);
    }
    rename(&mut muscles.reach, skeleton);
    Ok(Some(muscles))
}
