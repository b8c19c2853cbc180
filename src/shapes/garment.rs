//! Binds clothing to the joints of its wearer.

use std::sync::Arc;

use arrayvec::ArrayVec;
use nalgebra::{Matrix4, Rotation3};

use super::Body;
use super::character::Skin;
use crate::error::{Checked, Fault, try_each};
use crate::geometry::{Mesh, NearestTriangle, Turn, Vector, area_normal, closest, nearest_rotation};

/// A node's place on the wearer follows up to this many joints.
const JOINTS: usize = 4;

/// On a wearer that has no skin, it follows this many bones.
const BONES: usize = 3;

/// Weights that are taken from the skin are averaged with their neighbours' this many times, where the garment stands off it.
const SMOOTHING_ROUNDS: usize = 30;

/// A node that is this far from the skin keeps half of what that gave it in each round, in m.
const CLINGING: f64 = 0.01;

/// As shares of its wearer's size: a garment is astray if all of it is this far from the skin, and a node is buried this far inside.
const ASTRAY: f64 = 0.15;
const BURIED: f64 = 0.012;

/// Of a garment's nodes, before there is a warning.
const MOST_BURIED_SHARE: f64 = 0.05;

/// Joints, each with a weight.
type Weights = ArrayVec<(usize, f64), JOINTS>;

#[derive(Clone, Debug)]
pub struct Garment {
    pub body: usize,
    pub wearer: usize,
    /// Of each of the body's nodes.
    pub binds: Arc<[Bind]>,
    /// The triangles of its wearer's skin that it meets. With none, it meets the bones.
    pub skin: Option<Arc<[[u32; 3]]>>,
    /// A warning about where it starts.
    pub misfit: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub struct Bind {
    /// They add up to 1.
    weights: Weights,
    /// As it starts, in m.
    place: Vector,
    /// Away from the wearer.
    normal: Vector,
    /// Its backstop if it states none, in m: how far it starts from the bones' flesh, unless there is a skin to stop it.
    pub gap: f64,
}

impl Bind {
    /// Its place, when each joint has made its move from the start.
    pub fn place(&self, moves: &[Matrix4<f64>]) -> Vector {
        self.weights.iter().map(|&(joint, weight)| (moves[joint] * self.place.push(1.0)).xyz() * weight).sum()
    }

    /// How it has turned since it started; `None` if its joints disagree too much to tell.
    pub fn turn(&self, moves: &[Matrix4<f64>]) -> Option<Turn> {
        let each = self.weights.iter().map(|&(joint, weight)| moves[joint].fixed_view::<3, 3>(0, 0) * weight);
        nearest_rotation(each.sum()).map(|matrix| Rotation3::from_matrix_unchecked(matrix).into())
    }

    pub fn normal(&self, moves: &[Matrix4<f64>]) -> Vector {
        let each = self.weights.iter().map(|&(joint, weight)| (moves[joint] * self.normal.push(0.0)).xyz() * weight);
        each.sum::<Vector>().try_normalize(0.0).unwrap_or_default()
    }
}

impl Garment {
    pub fn new(body: usize, wearer: usize, bodies: &[Arc<Body>]) -> Checked<Self> {
        let (own, other) = (&*bodies[body], &*bodies[wearer]);
        if other.skeleton.bones.is_empty() || body == wearer {
            return Err(Fault::new("by", "must be another body that has bones, such as a ragdoll"));
        }
        // A character from a snapshot that does not say how its file was placed was dressed on its bones.
        let is_placed = other.assembly.costume.as_ref().is_some_and(|costume| costume.fitting.placement.is_some());
        let skin =
            other.skin().filter(|_| is_placed).map(|skin| Ok((skin, triangles_met(own, other, skin)?))).transpose()?;
        let Some((skin, triangles)) = skin.filter(|(_, triangles)| !triangles.is_empty()) else {
            let binds = own.assembly.nodes.iter().map(|node| bind_to_bones(node.position, other)).collect();
            return Ok(Self { body, wearer, binds, skin: None, misfit: None });
        };
        let surface = Mesh { vertices: skin.vertices(&other.armature().start), triangles };
        let (binds, heights) = bind_to_skin(own, other, skin, &surface);
        let misfit = misfit(own, &heights, &surface);
        Ok(Self { body, wearer, binds: binds.into(), skin: Some(surface.triangles.into()), misfit })
    }
}

/// Those of the wearer's that are not of bones which the garment ignores, or which touch nothing.
fn triangles_met(garment: &Body, wearer: &Body, skin: &Skin) -> Checked<Vec<[u32; 3]>> {
    let (skeleton, carriers) = (&wearer.skeleton, wearer.armature().carriers());
    let ignored = match garment.settings.worn.as_ref().and_then(|worn| worn.ignores.as_ref()) {
        Some(names) => try_each("ignores", names, |name| skeleton.limb(name))?.concat(),
        None => ["left_hand", "right_hand"].iter().filter_map(|name| skeleton.limb(name).ok()).flatten().collect(),
    };
    let is_met = |&vertex: &u32| {
        carriers[skin.main_joint(vertex as usize)]
            .is_none_or(|bone| wearer.is_tangible(bone) && !ignored.contains(&bone))
    };
    Ok(skin.mesh.triangles.iter().copied().filter(|triangle| triangle.iter().any(is_met)).collect())
}

/// Each node has its file's own weights, or else those of the nearest point of the skin, whose `surface` is as it starts. Also
/// returns how far each is outside that, in m.
fn bind_to_skin(garment: &Body, wearer: &Body, skin: &Skin, surface: &Mesh) -> (Vec<Bind>, Vec<f64>) {
    let search = NearestTriangle::in_mesh(surface);
    let (mut binds, mut heights) = (Vec::new(), Vec::new());
    for node in &garment.assembly.nodes {
        let nearest = search.to(node.position);
        let corners = surface.triangles[nearest.triangle];
        let shares = corners.iter().zip(nearest.weights).flat_map(|(&corner, share)| {
            skin.weights(corner as usize).map(move |(joint, weight)| (joint, weight * share))
        });
        let (way, facing) =
            (node.position - nearest.point, area_normal(corners.map(|own| surface.vertices[own as usize])));
        let normal = if way.dot(&facing) > 0.0 { way } else { facing }.normalize();
        binds.push(Bind { weights: strongest(shares), place: node.position, normal, gap: f64::INFINITY });
        heights.push(way.norm().copysign(way.dot(&facing)));
    }
    smooth(&mut binds, &Vec::from_iter(heights.iter().map(|height| height.abs())), garment);
    for (bind, own) in binds.iter_mut().zip(own_weights(garment, wearer)) {
        bind.weights = if own.is_empty() { bind.weights.clone() } else { own };
    }
    (binds, heights)
}

/// What seems wrong with where a garment starts. `heights` are its nodes' above the skin, in m.
fn misfit(garment: &Body, heights: &[f64], skin: &Mesh) -> Option<&'static str> {
    let size = skin.bounds().size().max();
    let free = heights.iter().zip(&garment.assembly.nodes).filter(|(_, node)| !node.pinned);
    let buried = free.filter(|&(&height, _)| height < -BURIED * size).count();
    if heights.iter().all(|height| height.abs() > ASTRAY * size) {
        Some(
            "it starts nowhere near its wearer; give it that one's `position` and `rotation`, and check its `up` and `units`",
        )
    } else if buried as f64 > MOST_BURIED_SHARE * heights.len() as f64 {
        Some(
            "much of it starts deep inside its wearer; fit it to the pose that the wearer starts in, and put any `clip` under `muscles` alone",
        )
    } else {
        None
    }
}

/// Between the legs of a skirt, the nearest skin jumps from one to the other. `distances` are the nodes' from the skin, in m.
fn smooth(binds: &mut [Bind], distances: &[f64], garment: &Body) {
    let mut neighbours = vec![Vec::new(); binds.len()];
    for [a, b] in garment.assembly.links.iter().map(|link| link.ends.map(|end| end as usize)) {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let found = Vec::from_iter(binds.iter().map(|bind| bind.weights.clone()));
    for node in (0..SMOOTHING_ROUNDS).flat_map(|_| 0..found.len()).filter(|&node| !neighbours[node].is_empty()) {
        let standing_off = distances[node] / CLINGING;
        let kept = 1.0 / (1.0 + standing_off * standing_off);
        let of_each = (1.0 - kept) / neighbours[node].len() as f64;
        let theirs = neighbours[node].iter().flat_map(|&other| &binds[other].weights);
        let own = found[node].iter().map(|&(joint, weight)| (joint, weight * kept));
        binds[node].weights = strongest(theirs.map(|&(joint, weight)| (joint, weight * of_each)).chain(own));
    }
}

/// Of the nodes from the first, by the wearer's joints of the same names. A node that has none is given none.
fn own_weights(garment: &Body, wearer: &Body) -> Vec<Weights> {
    let skinning = garment.assembly.cover.as_ref().and_then(|cover| cover.skinning.as_ref());
    let Some((skinning, costume)) = skinning.zip(wearer.assembly.costume.as_ref()) else { return Vec::new() };
    let (nodes, carriers) = (&costume.gltf.hierarchy.nodes, wearer.armature().carriers());
    let namesake = |(own, name): (usize, &String)| {
        let is_alike =
            |&joint: &usize| nodes.get(joint).is_some_and(|node| node.name == *name && carriers[joint].is_some());
        std::iter::once(own).chain(0..nodes.len()).find(is_alike)
    };
    let joints = Vec::from_iter(skinning.joints.iter().enumerate().map(namesake));
    let weights = |shares: &Vec<(u32, f32)>| {
        strongest(shares.iter().filter_map(|&(joint, weight)| Some(((*joints.get(joint as usize)?)?, weight.into()))))
    };
    skinning.shares.iter().map(weights).collect()
}

/// The joints that have the most of these weights, scaled to add up to 1.
fn strongest(shares: impl Iterator<Item = (usize, f64)>) -> Weights {
    let mut sums = ArrayVec::<(usize, f64), { 8 * JOINTS }>::new();
    for (joint, weight) in shares.filter(|share| share.1 > 0.0) {
        match sums.iter_mut().find(|sum| sum.0 == joint) {
            Some(sum) => sum.1 += weight,
            None => _ = sums.try_push((joint, weight)),
        }
    }
    sums.sort_by(|a, b| b.1.total_cmp(&a.1));
    sums.truncate(JOINTS);
    let total: f64 = sums.iter().map(|sum| sum.1).sum();
    sums.into_iter().map(|(joint, weight)| (joint, weight / total)).collect()
}

/// A place follows the nearest bones.
fn bind_to_bones(place: Vector, wearer: &Body) -> Bind {
    struct Near {
        joint: usize,
        /// From the bone's line, and how far that leaves the place from its flesh, in m.
        way: Vector,
        gap: f64,
    }
    let from_bone = |(bone, &joint): (&super::skeleton::Bone, &usize)| {
        let [start, end] = [0, 1].map(|end| &wearer.assembly.nodes[bone.nodes[end] as usize]);
        let along = closest::on_segment(place, [start.position, end.position]);
        let way = place - start.position.lerp(&end.position, along);
        Near { joint, way, gap: way.norm() - start.radius - (end.radius - start.radius) * along }
    };
    let mut near = Vec::from_iter(wearer.skeleton.bones.iter().zip(&wearer.armature().of_bones).map(from_bone));
    near.sort_by(|a, b| a.way.norm().total_cmp(&b.way.norm()));
    // The weights fall to nothing at the next bone out, so they change smoothly from node to node.
    let closeness = |bone: &Near| libm::pow(bone.way.norm() + 1e-9, -4.0);
    let weight = |bone: &Near| closeness(bone) - 0.999 * near.get(BONES).map_or(0.0, closeness);
    let normal = near.iter().take(BONES).map(|bone| bone.way.try_normalize(0.0).unwrap_or_default() * weight(bone));
    Bind {
        weights: strongest(near.iter().take(BONES).map(|bone| (bone.joint, weight(bone)))),
        place,
        normal: normal.sum(),
        gap: near.iter().map(|bone| bone.gap).fold(f64::MAX, f64::min).max(0.0),
    }
}
