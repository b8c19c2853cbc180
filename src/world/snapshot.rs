//! Saves a world whole, and resumes it to the bit.
//!
//! A snapshot is [`MAGIC`], a version, a [`Contents`] in postcard's encoding, and a CRC-32 of all
//! of those; the version and checksum are little-endian `u32`s. It holds the rig spelled out, so it
//! depends on no other file and on no generator. The records here are the format: changing one
//! takes a new version, and a migration from this one.

use serde::{Deserialize, Serialize};

use super::{Rig, World};
use crate::engine::{Budget, Memory, Pace, Rest, Vector};
use crate::error::{Checked, Fault, Result};
use crate::rig::{Document, Triple};

const MAGIC: &[u8; 8] = b"SINEWSNP";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Contents {
    /// At frame 0, spelled out, with the solver's settings as they are now.
    rig: String,
    fingerprint: u32,
    frame: u64,
    epoch: (u64, f64),
    /// The position and velocity of each.
    colliders: Vec<[Triple; 2]>,
    islands: Vec<IslandRecord>,
}

/// As [`Memory`].
#[derive(Serialize, Deserialize)]
struct IslandRecord {
    positions: Vec<Triple>,
    velocities: Vec<Triple>,
    forces: Vec<Triple>,
    pin_targets: Vec<(usize, Triple)>,
    grab: Option<(usize, Triple)>,
    impulses: Vec<f64>,
    #[serde(with = "PaceRecord")]
    pace: Pace,
    /// The ceiling, the energy in play and the present energy.
    budget: Option<[f64; 3]>,
    #[serde(with = "RestRecord")]
    rest: Rest,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Pace")]
struct PaceRecord {
    substeps: f64,
    last_duration: f64,
    caution: u8,
    cautious_frames: u32,
    idle_frames: u32,
    extra_wait: f64,
    dropped: bool,
    load: f32,
    excused: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rest")]
struct RestRecord {
    top_speed: f64,
    calm_time: f64,
}

fn vectors<A: Into<B>, B>(from: Vec<A>) -> Vec<B> {
    from.into_iter().map(Into::into).collect()
}

fn target<A: Into<B>, B>((node, target): (usize, A)) -> (usize, B) {
    (node, target.into())
}

/// Converts between [`Memory`] and [`IslandRecord`], either way.
macro_rules! transcribe {
    ($from:expr => $to:ident, $budget:expr) => {{
        let from = $from;
        $to {
            positions: vectors(from.positions),
            velocities: vectors(from.velocities),
            forces: vectors(from.forces),
            pin_targets: from.pin_targets.into_iter().map(target).collect(),
            grab: from.grab.map(target),
            impulses: from.impulses,
            pace: from.pace,
            budget: from.budget.map($budget),
            rest: from.rest,
        }
    }};
}

impl From<Memory> for IslandRecord {
    fn from(memory: Memory) -> Self {
        transcribe!(memory => Self, |budget| [budget.ceiling, budget.in_play, budget.present])
    }
}

impl From<IslandRecord> for Memory {
    fn from(record: IslandRecord) -> Self {
        transcribe!(record => Self, |[ceiling, in_play, present]| Budget { ceiling, in_play, present })
    }
}

impl World {
    /// Everything about the world, as bytes that [`World::from_snapshot`] resumes to the bit.
    pub fn snapshot(&self) -> Vec<u8> {
        let contents = Contents {
            rig: Document { solver: self.solver, ..self.scene.spelled_out() }.to_json(),
            fingerprint: self.fingerprint,
            frame: self.frame,
            epoch: self.epoch,
            colliders: self
                .colliders
                .iter()
                .map(|collider| [collider.position.into(), collider.velocity.into()])
                .collect(),
            islands: self.islands.iter().map(|island| island.memory().into()).collect(),
        };
        let header = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        let mut bytes = postcard::to_extend(&contents, header).expect("writing to memory does not fail");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Resumes a [`World::snapshot`], on the caller's thread. A damaged one is refused.
    pub fn from_snapshot(bytes: &[u8]) -> Result<Self> {
        const LABEL: &str = "snapshot";
        let contents = decode(bytes).map_err(|fault| fault.in_file(LABEL))?;
        let mut world = Self::new(&Rig::parse(&contents.rig, LABEL)?)?;
        world.recall(contents).ok_or_else(|| Fault::new("", "its state does not fit its rig").in_file(LABEL))?;
        Ok(world)
    }

    /// Whether the world, or the one that it is a snapshot of, was made from this rig. The rig's
    /// description and solver settings may differ.
    pub fn is_from(&self, rig: &Rig) -> bool {
        self.fingerprint == fingerprint(rig)
    }

    fn recall(&mut self, contents: Contents) -> Option<()> {
        let fits = contents.islands.len() == self.islands.len() && contents.colliders.len() == self.colliders.len();
        (fits && contents.epoch.0 <= contents.frame && contents.frame < u64::MAX / 2).then_some(())?;
        (self.fingerprint, self.frame, self.epoch) = (contents.fingerprint, contents.frame, contents.epoch);
        for (collider, record) in self.colliders.iter_mut().zip(contents.colliders) {
            [collider.position, collider.velocity] = record.map(Vector::from);
        }
        let crew = self.crew(1);
        self.islands
            .iter_mut()
            .zip(contents.islands)
            .try_for_each(|(island, record)| island.recall(record.into(), crew))
    }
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
    let Document { gravity, colliders, bodies, links, .. } = &rig.document;
    let mut checksum = Checksum(crc32fast::Hasher::new());
    serde_json::to_writer(&mut checksum, &(gravity, colliders, bodies, links)).expect("a checksum takes any bytes");
    checksum.0.finalize()
}
