//! Saves a world whole, and resumes it to the bit.
//!
//! A snapshot is [`MAGIC`], a version, a [`Contents`] in postcard's encoding, and a CRC-32 of all
//! of those; the version and checksum are little-endian `u32`s. It holds the rig spelled out, so it
//! depends on no other file and on no generator.
//!
//! [`Contents`] and all that it holds are the format: changing any of it takes a new
//! version, and a migration from this one. What the solver has learnt is not: it is kept as a blob,
//! and a solver of another revision goes on without it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Actor, Lever, Rig, Spray, World};
use crate::engine::{Habits, Memory, Party, Tangle};
use crate::error::{Checked, Fault, Result};
use crate::geometry::Pose;
use crate::import::gltf::Gltf;
use crate::rig::Document;
use crate::shapes::{Costume, Cover, Fitting, Scene};

const MAGIC: &[u8; 8] = b"SINEWSNP";
const VERSION: u32 = 1;

/// Raise this whenever anything in [`Learnt`] changes its form or meaning.
const SOLVER_REVISION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Contents {
    /// At frame 0, spelled out, with the solver's settings as they are now.
    rig: String,
    fingerprint: u32,
    characters: Vec<Character>,
    /// Of each body.
    covers: Vec<Option<Cover>>,
    state: State,
}

/// A `.glb` file, and each body that wears it.
type Character = (Vec<u8>, Vec<(usize, Fitting)>);

#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    frame: u64,
    epoch: (u64, f64),
    /// The pose and the target of each.
    colliders: Vec<[Pose; 2]>,
    islands: Vec<Memory>,
    actors: BTreeMap<u32, Actor>,
    sprays: Vec<Spray>,
    levers: Vec<Lever>,
    /// The solver's revision, and its encoded [`Learnt`].
    learnt: (u32, Vec<u8>),
}

/// Of each island; and the tangles, after the first step.
type Learnt = (Vec<Habits>, Option<Vec<Tangle>>);

const IN_MEMORY: &str = "writing to memory does not fail";

impl World {
    /// Everything about the world, as bytes that [`World::from_snapshot`] resumes to the bit.
    pub fn snapshot(&self) -> Vec<u8> {
        let rig = Document { solver: self.solver, ..self.scene.spelled_out() }.to_json();
        let covers = self.scene.bodies.iter().map(|body| body.assembly.cover.clone()).collect();
        let contents = Contents {
            rig,
            fingerprint: self.fingerprint,
            characters: characters(&self.scene),
            covers,
            state: self.state(),
        };
        let mut bytes = postcard::to_extend(&contents, [&MAGIC[..], &VERSION.to_le_bytes()].concat()).expect(IN_MEMORY);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Resumes a [`World::snapshot`], on the caller's thread. A damaged one is refused.
    pub fn from_snapshot(bytes: &[u8]) -> Result<Self> {
        const LABEL: &str = "snapshot";
        let contents = decode(bytes).map_err(|fault| fault.in_file(LABEL))?;
        let misfit = || Fault::new("", "its state does not fit its rig").in_file(LABEL);
        let mut scene = Rig::parse(&contents.rig, LABEL)?.expand()?;
        dress(&mut scene, contents.characters).ok_or_else(misfit)?;
        for (body, cover) in scene.bodies.iter_mut().zip(contents.covers) {
            cover
                .as_ref()
                .is_none_or(|cover| cover.fits(body.assembly.nodes.len()))
                .then_some(())
                .ok_or_else(misfit)?;
            Arc::make_mut(body).assembly.cover = cover;
        }
        let mut world = Self::of(scene, contents.fingerprint);
        world.recall(contents.state).ok_or_else(misfit)?;
        Ok(world)
    }

    /// Whether the world, or the one that it is a snapshot of, was made from this rig. The rig's
    /// description and solver settings may differ.
    pub fn is_from(&self, rig: &Rig) -> bool {
        self.fingerprint == fingerprint(rig)
    }

    pub(super) fn state(&self) -> State {
        let simulation = &self.simulation;
        let learnt: Learnt =
            (simulation.islands.iter().map(|island| island.habits()).collect(), simulation.tangles().map(Vec::from));
        State {
            frame: self.frame,
            epoch: self.epoch,
            colliders: simulation.colliders.iter().map(|collider| [collider.pose, collider.target]).collect(),
            islands: simulation.islands.iter().map(|island| island.memory()).collect(),
            actors: self.actors.clone(),
            sprays: self.sprays.clone(),
            levers: self.levers.clone(),
            learnt: (SOLVER_REVISION, postcard::to_stdvec(&learnt).expect(IN_MEMORY)),
        }
    }

    /// The simulation must be newly built. Returns `None` if the state is not of this scene.
    pub(super) fn recall(&mut self, state: State) -> Option<()> {
        let (crew, simulation) = (self.crew(1), &mut self.simulation);
        let (body_count, collider_count) = (self.scene.bodies.len(), simulation.colliders.len());
        let fits = state.islands.len() == simulation.islands.len() && state.colliders.len() == collider_count;
        (fits && state.epoch.0 <= state.frame && state.frame < u64::MAX / 2).then_some(())?;
        let acts = |(&body, actor): (&u32, &Actor)| {
            self.scene.bodies.get(body as usize).is_some_and(|body| actor.fits(&body.skeleton))
        };
        (state.actors.iter().all(acts) && state.sprays.len() == self.sprays.len()).then_some(())?;
        (state.levers.len() == self.levers.len()).then(|| self.levers = state.levers)?;
        (self.frame, self.epoch, self.actors, self.sprays) = (state.frame, state.epoch, state.actors, state.sprays);
        for (collider, [pose, target]) in simulation.colliders.iter_mut().zip(state.colliders) {
            (collider.pose, collider.target) = (pose, target);
            collider.plan(1.0 / self.solver.rate);
        }
        simulation
            .islands
            .iter_mut()
            .zip(state.islands)
            .try_for_each(|(island, memory)| island.recall(memory, crew))?;

        let (habits, tangles): Learnt = match state.learnt {
            (SOLVER_REVISION, bytes) => postcard::from_bytes(&bytes).ok()?,
            _ => (Vec::new(), (state.frame > 0).then(Vec::new)),
        };
        let exists = |party| match party {
            Party::Body(index) => (index as usize) < body_count,
            Party::Collider(index) => (index as usize) < collider_count,
        };
        simulation.islands.iter_mut().zip(habits).try_for_each(|(island, habits)| island.adopt(habits, exists))?;
        tangles.map_or(Some(()), |tangles| simulation.resume(tangles))
    }
}

fn characters(scene: &Scene) -> Vec<Character> {
    let mut worn = Vec::<(&Arc<Gltf>, Vec<_>)>::new();
    for (index, body) in scene.bodies.iter().enumerate() {
        let Some(Costume { gltf, fitting }) = &body.assembly.costume else { continue };
        match worn.iter_mut().find(|other| Arc::ptr_eq(other.0, gltf)) {
            Some((_, wearers)) => wearers.push((index, fitting.clone())),
            None => worn.push((gltf, vec![(index, fitting.clone())])),
        }
    }
    worn.into_iter().filter_map(|(gltf, wearers)| Some((gltf.package.to_glb()?, wearers))).collect()
}

/// Returns `None` if the characters are not of this scene.
fn dress(scene: &mut Scene, characters: Vec<Character>) -> Option<()> {
    for (glb, wearers) in characters {
        let gltf = Arc::new(Gltf::parse(&glb, None).ok()?);
        for (body, fitting) in wearers {
            let body = Arc::make_mut(scene.bodies.get_mut(body)?);
            body.dress(Costume::new(gltf.clone(), fitting, body.skeleton.bones.len())?);
        }
    }
    Some(())
}

fn decode(bytes: &[u8]) -> Checked<Contents> {
    let damaged = || Fault::new("", "it is damaged or cut off; save it again");
    let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| Fault::new("", "this is not a Sinew snapshot"))?;
    let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
    let (payload, checksum) = rest.split_last_chunk::<4>().ok_or_else(damaged)?;
    if crc32fast::hash(&bytes[..bytes.len() - checksum.len()]).to_le_bytes() != *checksum {
        return Err(damaged());
    }
    match u32::from_le_bytes(*version) {
        VERSION => postcard::from_bytes(payload).map_err(|_| damaged()),
        version => Err(Fault::new(
            "",
            format!("it is version {version}, and this Sinew reads version {VERSION}; update Sinew"),
        )),
    }
}

/// A checksum of what the rig simulates. Keys that it leaves out do not count, so adding a key to
/// the format does not change it.
pub fn fingerprint(rig: &Rig) -> u32 {
    struct Checksum(crc32fast::Hasher);
    impl std::io::Write for Checksum {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.update(bytes);
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let Document { gravity, colliders, bodies, links, air, water, emitters, controls, .. } = &rig.document;
    let mut checksum = Checksum(crc32fast::Hasher::new());
    serde_json::to_writer(&mut checksum, &(gravity, colliders, bodies, links, air, water, emitters, controls))
        .expect("a checksum takes any bytes");
    checksum.0.finalize()
}
