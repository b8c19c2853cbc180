//! Saves a world whole, and resumes it to the bit.
//!
//! A snapshot is [`MAGIC`], a version, a [`Setup`] and a [`State`](super::state::State) in postcard's encoding, and a CRC-32 of all of those;
//! the version and checksum are little-endian `u32`s. It holds the rig spelled out, so it depends on no other file and on
//! no generator.
//!
//! Those two types and all that they hold are the format: changing any of it takes a new version, once this one is
//! frozen as `version_1.rs` is.

mod version_1;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use version_1::Thaw;

use super::state::IN_MEMORY;
use super::{Rig, World, build};
use crate::engine::{MAX_WIDTH, Simulation, Vectors};
use crate::error::{Checked, Error, Fault, Result};
use crate::import::Location;
use crate::import::gltf::Gltf;
use crate::rig::{self, Document};
use crate::shapes::{Body, Costume, Cover, Fitting, Roster, Scene, Wardrobe};

const MAGIC: &[u8; 8] = b"SINEWSNP";
const VERSION: u32 = 2;
const LABEL: &str = "snapshot";

/// What a world is made of. Bodies are counted as [`Scene::all_bodies`] gives them.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// Spelled out.
    rig: String,
    fingerprint: u32,
    roster: Roster,
    /// The serial number of each body that has changed, and a rig of those as they started.
    originals: (Vec<u32>, String),
    characters: Vec<Character>,
    /// Of each body.
    covers: Vec<Option<Cover>>,
}

/// A `.glb` file, and each body that wears it.
type Character = (Vec<u8>, Vec<(usize, Fitting)>);

/// What depends only on a world's scene, and is made when a snapshot first needs it.
#[derive(Default)]
pub struct Mould {
    /// A snapshot up to its state, and the checksum of that.
    head: OnceLock<(Vec<u8>, u32)>,
    /// As it is newly built.
    simulation: OnceLock<Simulation>,
}

fn refuse(cause: impl Into<String>) -> Error {
    Fault::new("", cause).in_file(LABEL)
}

fn damaged() -> Error {
    refuse("it is damaged or cut off; save it again")
}

fn misfit() -> Error {
    refuse("its state does not fit its rig")
}

impl World {
    /// Everything about the world, as bytes that [`World::restore`] and [`World::from_snapshot`] resume to the bit, and
    /// that later releases open too.
    pub fn snapshot(&self) -> Vec<u8> {
        let (head, checksum) = self.mould.head.get_or_init(|| {
            let start = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
            let head = postcard::to_extend(&Setup::of(&self.scene, self.fingerprint), start).expect(IN_MEMORY);
            let checksum = crc32fast::hash(&head);
            (head, checksum)
        });
        let state = postcard::to_stdvec(&self.state()).expect(IN_MEMORY);
        [head, &state, &checksum_after(*checksum, &state)[..]].concat()
    }

    /// Resumes a [`World::snapshot`], on the caller's thread. A damaged one is refused.
    pub fn from_snapshot(bytes: &[u8]) -> Result<Self> {
        Self::read(bytes, Vectors::detect(MAX_WIDTH))
    }

    /// Goes back to a [`World::snapshot`], keeping its threads, its GPU and its warnings. That costs less than a step if nothing has been
    /// added, removed, pinned or broken since; otherwise it costs as much as loading. Handles that were made since must be dropped.
    /// Events, new contacts and reactions are then those of the last step before the snapshot, and not of a whole advance.
    ///
    /// ```
    /// let mut world = sinew::World::new(&sinew::Rig::model("drape")?)?;
    /// let saved = world.snapshot();
    /// world.step()?;
    /// let first_try = world.state_hash();
    /// world.restore(&saved)?;
    /// world.step()?;
    /// assert_eq!(world.state_hash(), first_try);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn restore(&mut self, bytes: &[u8]) -> Result<()> {
        let own = self.mould.head.get().and_then(|(head, checksum)| Some((bytes.strip_prefix(&head[..])?, *checksum)));
        let Some((rest, checksum)) = own else {
            let restored = Self::read(bytes, self.vectors)?;
            let (pool, warnings) = (self.pool.take(), std::mem::take(&mut self.warnings));
            let (folder, gpu) = (std::mem::take(&mut self.folder), std::mem::take(&mut self.gpu));
            *self = Self { pool, warnings, folder, gpu, ..restored };
            return Ok(());
        };
        let (state, _) = rest
            .split_last_chunk()
            .filter(|(state, own)| checksum_after(checksum, state) == **own)
            .ok_or_else(damaged)?;
        let state = postcard::from_bytes(state).map_err(|_| damaged())?;
        let blank =
            self.mould.simulation.get_or_init(|| build::simulation(&self.scene, &self.plan, self.executor())).clone();
        let present = std::mem::replace(&mut self.simulation, blank);
        self.recall(state).ok_or_else(misfit).inspect_err(|_| self.simulation = present)
    }

    /// Whether the world, or the one that it is a snapshot of, was made from this rig. The rig's
    /// description and solver settings may differ.
    pub fn is_from(&self, rig: &Rig) -> bool {
        self.fingerprint == fingerprint(rig)
    }

    fn read(bytes: &[u8], vectors: Vectors) -> Result<Self> {
        let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| refuse("this is not a Sinew snapshot"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let (payload, checksum) = rest.split_last_chunk::<4>().ok_or_else(damaged)?;
        if checksum_after(0, &bytes[..bytes.len() - checksum.len()]) != *checksum {
            return Err(damaged());
        }
        let version = u32::from_le_bytes(*version);
        let ((setup, state), state_length) = match version {
            1 => decode::<version_1::Setup, version_1::State>(payload)?.thaw(),
            VERSION => decode(payload)?,
            _ => {
                let cause =
                    format!("it is version {version}, and this Sinew reads up to version {VERSION}; update Sinew");
                return Err(refuse(cause));
            }
        };
        let head = &bytes[..bytes.len() - checksum.len() - state_length];
        let fingerprint = setup.fingerprint;
        let mut world = Self::of(setup.into_scene()?, fingerprint, vectors);
        world.recall(state).ok_or_else(misfit)?;
        if version == VERSION {
            world.mould.head.get_or_init(|| (head.to_vec(), crc32fast::hash(head)));
        }
        Ok(world)
    }
}

/// Of these bytes, after others whose checksum is given.
fn checksum_after(earlier: u32, bytes: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new_with_initial(earlier);
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

/// A setup and a state, and how many bytes the state took.
fn decode<Setup: DeserializeOwned, State: DeserializeOwned>(payload: &[u8]) -> Result<((Setup, State), usize)> {
    let (setup, rest) = postcard::take_from_bytes(payload).map_err(|_| damaged())?;
    Ok(((setup, postcard::from_bytes(rest).map_err(|_| damaged())?), rest.len()))
}

impl Setup {
    fn of(scene: &Scene, fingerprint: u32) -> Self {
        let originals = Document {
            bodies: scene.originals.values().map(|body| body.spelled_out()).collect(),
            ..Document::default()
        };
        Self {
            rig: scene.spelled_out().to_json(),
            fingerprint,
            roster: scene.roster.clone(),
            originals: (scene.originals.keys().copied().collect(), originals.to_json()),
            characters: characters(scene),
            covers: scene.all_bodies().map(|body| body.assembly.cover.clone()).collect(),
        }
    }

    fn into_scene(self) -> Result<Scene> {
        let [mut rig, mut originals] =
            [Rig::parse(&self.rig, LABEL)?, Rig::parse(&self.originals.1, LABEL)?].map(|rig| rig.document);
        // A snapshot stands alone, and must not be able to have a file read.
        if rig.files_mut().chain(originals.files_mut()).next().is_some() || !rig.include.is_empty() {
            return Err(damaged());
        }
        let expand = || -> Checked<Scene> {
            let mut scene = Scene::expand(&rig, &Location::default())?;
            for (&serial, body) in self.originals.0.iter().zip(&originals.bodies) {
                scene.size().and(body)?;
                let name = body.name.clone().unwrap_or_default();
                let body =
                    Body::expand(body, name, rig.gravity.into(), &Location::default(), &mut Wardrobe::default())?;
                scene.originals.insert(serial, body.into());
            }
            Ok(scene)
        };
        let mut scene = expand().map_err(|fault| fault.in_file(LABEL))?;
        self.roster.fits(&scene.roster).then(|| scene.roster = self.roster).ok_or_else(misfit)?;
        let is_original = |(serial, original): (&u32, &Arc<Body>)| {
            scene.roster.bodies.binary_search(serial).is_ok_and(|body| {
                let body = &scene.bodies[body];
                body.name == original.name && body.skeleton.bones.len() == original.skeleton.bones.len()
            })
        };
        scene.originals.iter().all(is_original).then_some(()).ok_or_else(misfit)?;
        dress(&mut scene, self.characters, self.covers).ok_or_else(misfit)?;
        scene.bind_garments().map_err(|_| misfit())?;
        Ok(scene)
    }
}

fn characters(scene: &Scene) -> Vec<Character> {
    let mut worn = Vec::<(&Arc<Gltf>, Vec<_>)>::new();
    for (index, body) in scene.all_bodies().enumerate() {
        let Some(Costume { gltf, fitting }) = &body.assembly.costume else { continue };
        match worn.iter_mut().find(|other| Arc::ptr_eq(other.0, gltf)) {
            Some((_, wearers)) => wearers.push((index, fitting.clone())),
            None => worn.push((gltf, vec![(index, fitting.clone())])),
        }
    }
    worn.into_iter().filter_map(|(gltf, wearers)| Some((gltf.package.to_glb()?, wearers))).collect()
}

/// Returns `None` if the characters or the covers are not of this scene.
fn dress(scene: &mut Scene, characters: Vec<Character>, covers: Vec<Option<Cover>>) -> Option<()> {
    let mut bodies: Vec<&mut Body> = scene.all_bodies_mut().collect();
    for (glb, wearers) in characters {
        let gltf = Arc::new(Gltf::from_glb(&glb).ok()?);
        for (body, fitting) in wearers {
            let body = bodies.get_mut(body)?;
            body.dress(Costume::new(gltf.clone(), fitting, body.skeleton.bones.len())?);
        }
    }
    bodies.into_iter().zip(covers).try_for_each(|(body, cover)| {
        cover.as_ref().is_none_or(|cover| cover.fits(body.assembly.nodes.len())).then(|| body.assembly.cover = cover)
    })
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
    let Document {
        gravity, colliders, bodies, links, air, water, emitters, controls, include, script, preroll, ..
    } = &rig.document;
    // A restitution of zero counts as none, as in the fingerprints of saved snapshots.
    let counted = |body| match body {
        &rig::Body { restitution: Some(0.0), .. } => Cow::Owned(rig::Body { restitution: None, ..body.clone() }),
        _ => Cow::Borrowed(body),
    };
    let bodies: Vec<Cow<rig::Body>> = bodies.iter().map(counted).collect();
    let mut checksum = Checksum(crc32fast::Hasher::new());
    serde_json::to_writer(
        &mut checksum,
        &(gravity, colliders, bodies, links, air, water, emitters, controls, include, script),
    )
    .expect("a checksum takes any bytes");
    if *preroll > 0.0 {
        checksum.0.update(&preroll.to_le_bytes());
    }
    checksum.0.finalize()
}
