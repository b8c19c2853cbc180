//! How a mesh collider changes shape: by a glTF animation, by a point cache, or by frames that the rig writes out.

use crate::error::{Checked, Fault};
use crate::geometry::{Mesh, Vector};
use crate::import::gltf::Gltf;
use crate::import::{self, Location, Model, PointCache};
use crate::{memory, rig};

/// In frames a second: how often a clip is sampled, and the rate of frames that state none.
const FRAME_RATE: f64 = 60.0;

/// It loops if no vertex ends further than this from where it starts, in m.
const SEAMLESS: f64 = 0.01;

/// In bytes, for each vertex in each frame, with the rig's copy and a snapshot's.
const MEMORY_PER_POINT: f64 = 200.0;

#[derive(Clone, Debug)]
pub struct Deformation {
    /// At least one, each with every vertex.
    pub frames: Vec<Vec<Vector>>,
    pub triangles: Vec<[u32; 3]>,
    /// In frames a second.
    pub frame_rate: f64,
    pub repeats: bool,
}

impl Deformation {
    /// Of a collider that [deforms](rig::Collider::deforms), in its file's units.
    pub fn read(collider: &rig::Collider, model: &Model, folder: &Location) -> Checked<Self> {
        let in_file = |key: &'static str| move |error: crate::Error| Fault::new(key, error.to_string());
        let (frames, frame_rate) = if let Some((file, clip)) = collider.file.as_ref().zip(collider.clip.as_ref()) {
            let location = import::beside(folder, file);
            if !import::is_gltf(&location) {
                return Err(Fault::new("clip", "needs a glTF `file`; for any other, give a `cache`"));
            }
            sample(&Gltf::open(&location).map_err(in_file("file"))?, clip).map_err(|fault| fault.under("clip"))?
        } else if let Some(file) = &collider.cache {
            let cache = PointCache::open(&import::beside(folder, file)).map_err(in_file("cache"))?;
            let rate = collider.frame_rate.or(cache.frame_rate).unwrap_or(FRAME_RATE) / cache.sampling;
            (in_space_of(model, cache.frames).map_err(|fault| fault.under("cache"))?, rate)
        } else {
            let frame = |frame: &Vec<rig::Triple>| frame.iter().map(|&vertex| vertex.into()).collect();
            (collider.frames.iter().flatten().map(frame).collect(), collider.frame_rate.unwrap_or(FRAME_RATE))
        };
        let repeats = collider.repeat.unwrap_or(collider.clip.is_some());
        Ok(Self { frames, triangles: model.mesh.triangles.clone(), frame_rate, repeats })
    }

    /// Has a collider state it in full, so that it needs no file.
    pub fn spell_out(&self, written: &mut rig::Collider) {
        let triples = |frame: &Vec<Vector>| frame.iter().map(|&vertex| vertex.into()).collect();
        (written.vertices, written.faces) = (Some(triples(&self.frames[0])), Some(self.triangles.clone()));
        written.frames = Some(self.frames.iter().map(triples).collect());
        (written.frame_rate, written.repeat) = (Some(self.frame_rate), Some(self.repeats));
        (written.file, written.clip, written.cache) = (None, None, None);
    }

    /// Whether it starts again between these times, in s, in another shape than it ended in.
    pub fn jumps_between(&self, start: f64, end: f64) -> bool {
        let (first, last) = (&self.frames[0], &self.frames[self.frames.len() - 1]);
        let lap = |time: f64| (time.max(0.0) * self.frame_rate / (self.frames.len() - 1).max(1) as f64).floor();
        let is_seamless = || first.iter().zip(last).all(|(first, last)| (first - last).norm() < SEAMLESS);
        self.repeats && lap(start) != lap(end) && !is_seamless()
    }

    /// The mesh this many s after it starts. Vertices go straight from one frame to the next.
    pub fn at(&self, time: f64) -> Mesh {
        let (last, place) = (self.frames.len() - 1, time.max(0.0) * self.frame_rate);
        let place = if self.repeats && last > 0 { place % last as f64 } else { place.min(last as f64) };
        let (before, after) = (&self.frames[place as usize], &self.frames[(place as usize + 1).min(last)]);
        let vertices = before.iter().zip(after).map(|(before, after)| before + (after - before) * place.fract());
        Mesh { vertices: vertices.collect(), triangles: self.triangles.clone() }
    }
}

/// The whole scene's vertices throughout a clip, and how many frames of them there are to a second.
fn sample(gltf: &Gltf, clip: &str) -> Checked<(Vec<Vec<Vector>>, f64)> {
    let (clip, pieces) = (gltf.clip(clip)?, gltf.all_pieces());
    let steps = (clip.duration * FRAME_RATE).round();
    let points = pieces.iter().map(|piece| piece.mesh.vertices.len() as f64).sum::<f64>() * (steps + 1.0);
    memory::check(MEMORY_PER_POINT * points).map_err(|cause| Fault::new("", cause))?;
    let frame_rate = if steps > 0.0 { steps / clip.duration } else { FRAME_RATE };
    let frame = |step: u64| {
        let (time, mut weights) = (step as f64 / frame_rate, gltf.morph_weights());
        let globals = gltf.hierarchy.globals(&clip.pose(time, time, gltf.hierarchy.locals()), |_| None);
        clip.weigh(time, &mut weights);
        pieces.iter().flat_map(|piece| piece.morphed_vertices(&globals, &weights)).collect()
    };
    Ok(((0..=steps as u64).map(frame).collect(), frame_rate))
}

/// A cache of a file that Blender imports as one object has that object's vertices, in its order and space.
fn in_space_of(model: &Model, frames: Vec<Vec<Vector>>) -> Checked<Vec<Vec<Vector>>> {
    let (found, wanted) = (frames[0].len(), model.mesh.vertices.len());
    memory::check(MEMORY_PER_POINT * (frames.len() * wanted) as f64).map_err(|cause| Fault::new("", cause))?;
    match &model.objects[..] {
        [object] if object.vertices.len() == found => {
            let to_file = object.to_local.try_inverse().unwrap_or_default();
            let frame = |points: &Vec<Vector>| {
                let mut vertices = model.mesh.vertices.clone();
                for (&vertex, &point) in object.vertices.iter().zip(points) {
                    vertices[vertex as usize] = to_file.transform_point(&point.into()).coords;
                }
                vertices
            };
            Ok(frames.iter().map(frame).collect())
        }
        _ if found == wanted => Ok(frames),
        _ => Err(Fault::new("", format!("has {found} points in a frame, but the mesh has {wanted} vertices"))),
    }
}
