//! An island's [shapes](Shapes) on a GPU, with one numbering of all their points and one of all their features.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use nalgebra::Matrix3;

use crate::engine::collision::collider::{Solidity, local_path};
use crate::engine::collision::feature_pair::{CLOSING_SHARE, CORNER_FIRST, EDGES, EMBEDDED_SHARE};
use crate::engine::collision::mesh::{CORNER, EDGE};
use crate::engine::collision::{Carrier, CollisionMesh, FACE, FACE_FIRST, Features, Leaves, Shapes, TOUCHING_KINDS};
use crate::engine::gpu::{Attempt, ENDLESS, Moment, NONE, Placed, Submission, Table, Vec3, narrow};
use crate::engine::{Collider, Party, Vector};

/// The order of the kinds of feature.
const KINDS: [usize; 3] = [FACE, EDGE, CORNER];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Feature {
    points: [u32; 3],
    radius: f32,
    shape: u32,
    is_loose: u32,
    spacing: f32,
    padding: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Traits {
    spin: Vec3,
    root_friction: f32,
    component: u32,
    is_solid: u32,
    thinning: f32,
    radius: f32,
    is_worn: u32,
    padding: [u32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Source {
    start: Vec3,
    carrier: u32,
    end: Vec3,
    is_tangled: u32,
    rest: Vec3,
    pin_response: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pose {
    rotation: [[f32; 4]; 3],
    turn: [[f32; 4]; 3],
    translation: [f32; 4],
    travel: [f32; 4],
}

pub struct ShapesOnGpu {
    /// Each with its mesh: the bodies in the world's order, and then the colliders.
    order: Vec<(u32, Arc<CollisionMesh>)>,
    body_count: usize,
    /// For each of the [`KINDS`] in turn, the number of each shape's first.
    firsts: Vec<u32>,
    /// The same of the points.
    first_points: Vec<u32>,
    /// How far any point may stray from where a search expects it, in m. Features that it did not find are a share of their radii
    /// apart, so this cannot take them through each other, and overlaps them by no more than a contact may.
    pub leeway: f32,
    pub features: Table<Feature>,
    pub traits: Table<Traits>,
    pub admissions: Table<u32>,
    pub sources: Table<Source>,
    /// Each is a `Point` of `features.wgsl`, which only the card reads.
    pub points: Table<[f32; 28]>,
    /// Of each collider, for each kick.
    pub poses: Table<Pose>,
}

/// Whether a member's features may touch another shape's, in the coming frame.
fn may_touch(member: u32, other: u32, shapes: &Shapes, components: &[impl Carrier], colliders: &[Collider]) -> bool {
    let body = |shape: u32| shapes.members[shape as usize].of(components);
    let Some(index) = shapes.collider(other) else {
        let [first, second] = if body(member).id < body(other).id { [member, other] } else { [other, member] };
        return body(first).admits(Party::Body(body(second).id), body(second).filter);
    };
    let collider = &colliders[index];
    collider.solidity(shapes.mesh(member)) != Solidity::Blunt
        && body(member).admits(Party::Collider(index as u32), collider.filter)
}

impl ShapesOnGpu {
    /// The shapes that may touch any, in the order that they are to have.
    pub fn wanted(shapes: &Shapes, components: &[impl Carrier], colliders: &[Collider]) -> Vec<u32> {
        let members = 0..shapes.members.len() as u32;
        let of_colliders = (0..colliders.len()).filter(|&index| colliders[index].mesh().is_some());
        let all = Vec::from_iter(members.clone().chain(of_colliders.map(|index| shapes.of_collider(index))));
        let touches = |member: u32, other: u32| may_touch(member, other, shapes, components, colliders);
        let is_wanted = |&shape: &u32| match shapes.collider(shape) {
            None => all.iter().any(|&other| touches(shape, other)),
            Some(_) => members.clone().any(|member| touches(member, shape)),
        };
        let mut wanted = Vec::from_iter(all.iter().copied().filter(is_wanted));
        wanted.sort_by_key(|&shape| shapes.party(shape));
        wanted
    }

    pub fn new(wanted: &[u32], shapes: &Shapes, submission: &mut Submission) -> Self {
        let order = Vec::from_iter(wanted.iter().map(|&shape| (shape, shapes.mesh(shape).clone())));
        let (mut features, mut firsts) = (Vec::new(), Vec::new());
        let sizes = order.iter().map(|(_, mesh)| mesh.nodes.len() as u32);
        let first_points =
            Vec::from_iter(sizes.scan(0, |before, size| Some(std::mem::replace(before, *before + size))));
        for kind in KINDS {
            for (((_, mesh), first_point), shape) in order.iter().zip(&first_points).zip(0..) {
                firsts.push(features.len() as u32);
                features.extend(mesh.features[kind].iter().map(|own| Feature {
                    points: own.points.map(|point| first_point + point),
                    radius: own.radius,
                    shape,
                    is_loose: own.loose.into(),
                    spacing: mesh.spacing as f32,
                    padding: 0,
                }));
            }
        }
        let (traits, admissions, sources, points, poses) = Default::default();
        let body_count = wanted.partition_point(|&shape| shapes.collider(shape).is_none());
        let radii = order[..body_count]
            .iter()
            .flat_map(|(_, mesh)| mesh.surfaces().map(|own| own.radius - 0.5 * mesh.thinning));
        Self {
            leeway: (CLOSING_SHARE * EMBEDDED_SHARE) as f32 * radii.fold(ENDLESS, f32::min),
            order,
            body_count,
            firsts,
            first_points,
            features: submission.table(&features),
            traits,
            admissions,
            sources,
            points,
            poses,
        }
    }

    pub fn is_of(&self, wanted: &[u32], shapes: &Shapes) -> bool {
        let own = self.order.iter().map(|(shape, mesh)| (*shape, Arc::as_ptr(mesh)));
        own.eq(wanted.iter().map(|&shape| (shape, Arc::as_ptr(shapes.mesh(shape)))))
    }

    pub fn first_collider_face(&self) -> u32 {
        self.firsts[self.body_count]
    }

    pub fn first_edge(&self) -> u32 {
        self.firsts[self.order.len()]
    }

    pub fn first_corner(&self) -> u32 {
        self.firsts[2 * self.order.len()]
    }

    pub fn collider_count(&self) -> u32 {
        (self.order.len() - self.body_count) as u32
    }

    /// In m. Only a mesh with itself is thinned.
    pub fn least_thinning(&self) -> f32 {
        if let [(_, mesh)] = &self.order[..] { mesh.thinning } else { 0.0 }
    }

    /// The shapes that are bodies, in the world's order.
    pub fn members(&self) -> impl Iterator<Item = u32> {
        self.order[..self.body_count].iter().map(|own| own.0)
    }

    /// Of a point of one of those.
    pub fn number_of_point(&self, (shape, point): (u32, u32)) -> u32 {
        self.first_points[self.members().position(|own| own == shape).expect("it is here")] + point
    }

    /// The shape of a face, and its points in that.
    pub fn face_of(&self, number: u32) -> [(u32, u32); 3] {
        let place = self.firsts.partition_point(|&first| first <= number) - 1;
        let (shape, mesh) = &self.order[place];
        mesh.features[FACE][(number - self.firsts[place]) as usize].points.map(|point| (*shape, point))
    }

    /// The numbers of two features, with a corner before a face. `None` if either shape is not here.
    pub fn numbers(&self, Features { leaves, kinds, indices }: Features, shapes: &Shapes) -> Option<[u32; 2]> {
        let number = |side: usize| {
            let party = shapes.party(leaves.shapes[side]);
            let place = self.order.binary_search_by_key(&party, |own| shapes.party(own.0)).ok()?;
            let kind = KINDS.iter().position(|&kind| kind == TOUCHING_KINDS[usize::from(kinds)][side])?;
            Some(self.firsts[kind * self.order.len() + place] + indices[side])
        };
        Some(if kinds == FACE_FIRST { [number(1)?, number(0)?] } else { [number(0)?, number(1)?] })
    }

    /// The inverse of that.
    pub fn features_of(&self, numbers: [u32; 2]) -> Features {
        let mut both = numbers.map(|number| {
            let run = self.firsts.partition_point(|&first| first <= number) - 1;
            let (kind, place, index) =
                (KINDS[run / self.order.len()], run % self.order.len(), number - self.firsts[run]);
            let leaf = self.order[place].1.leaf_of(kind, index).expect("it is of that mesh");
            ((place, leaf), index)
        });
        let is_face_first = both[1].0 < both[0].0;
        let kinds = match numbers[1] < self.first_edge() {
            true if is_face_first => FACE_FIRST,
            true => CORNER_FIRST,
            false => EDGES,
        };
        both.rotate_left(is_face_first.into());
        let leaves = Leaves { shapes: both.map(|own| self.order[own.0.0].0), leaves: both.map(|own| own.0.1) };
        Features { leaves, kinds, indices: both.map(|own| own.1) }
    }

    /// `first_nodes` has the place of each component's first node among all. The points that are `tangled` are in order of number.
    pub fn load(
        &mut self,
        shapes: &Shapes,
        (components, first_nodes): (&[impl Carrier], &[u32]),
        tangled: &[u32],
        attempt: &Attempt,
        submission: &mut Submission,
    ) {
        let colliders = attempt.context.colliders;
        let traits = self.order.iter().map(|(shape, mesh)| {
            let of_mesh = Traits { thinning: mesh.thinning, radius: mesh.radius as f32, ..Traits::zeroed() };
            if let Some(collider) = shapes.collider(*shape).map(|index| &colliders[index]) {
                let (spin, is_solid) = (narrow(collider.spin), collider.is_solid().into());
                let root_friction = collider.surface.friction.sqrt() as f32;
                return Traits { spin, root_friction, component: NONE, is_solid, ..of_mesh };
            }
            let member = &shapes.members[*shape as usize];
            let root_friction = member.of(components).surface.friction.sqrt() as f32;
            let is_worn = components[member.component].is_worn().into();
            Traits { root_friction, component: member.component as u32, is_worn, ..of_mesh }
        });
        submission.write(&mut self.traits, &Vec::from_iter(traits));

        // Only differences of these count.
        let rest_origin = self.order[0].1.rest[0];
        let places = Vec::from_iter(self.first_points.iter().zip(0..).map(|(&first, own)| Placed { first, own }));
        let point_count = self.order.iter().map(|(_, mesh)| mesh.nodes.len()).sum();
        submission.reserve(&mut self.points, point_count);
        submission.fill(&mut self.sources, point_count, |number| {
            let (&place, point): (&usize, _) = Placed::find(&places, number);
            let (shape, mesh) = &self.order[place];
            let source = Source { rest: narrow(mesh.rest[point] - rest_origin), ..Source::zeroed() };
            if let Some(collider) = shapes.collider(*shape).map(|index| &colliders[index]) {
                let [start, end] = local_path(mesh, collider.forms(), point).map(|local| narrow(local.coords));
                return Source { start, end, carrier: (place - self.body_count) as u32, ..source };
            }
            let member = &shapes.members[*shape as usize];
            Source {
                start: narrow(member.insets[point]),
                carrier: first_nodes[member.component] + member.places[point],
                is_tangled: tangled.binary_search(&(number as u32)).is_ok().into(),
                pin_response: components[member.component].nodes().mass.max(1.0).recip() as f32,
                ..source
            }
        });
        let admissions = self.admit(shapes, components, colliders);
        submission.write(&mut self.admissions, &admissions);

        let moving = || self.order.iter().filter_map(|own| shapes.collider(own.0)).map(|index| &colliders[index]);
        let poses = attempt.moments().flat_map(|now| moving().map(move |collider| Pose::of(collider, attempt, now)));
        let poses = Vec::from_iter(poses);
        submission.write(&mut self.poses, &poses);
    }

    fn admit(&self, shapes: &Shapes, components: &[impl Carrier], colliders: &[Collider]) -> Vec<u32> {
        let count = self.order.len();
        let mut bits = vec![0; (count * count).div_ceil(32)];
        for (first, second) in (0..self.body_count).flat_map(|first| (first..count).map(move |second| (first, second)))
        {
            if may_touch(self.order[first].0, self.order[second].0, shapes, components, colliders) {
                [first * count + second, second * count + first]
                    .into_iter()
                    .for_each(|bit| bits[bit / 32] |= 1 << (bit % 32));
            }
        }
        bits
    }
}

impl Pose {
    fn of(collider: &Collider, attempt: &Attempt, now: Moment) -> Self {
        let times = [now.time, now.time + attempt.duration()];
        let poses = times.map(|time| collider.pose_at(time / attempt.context.settings.seconds));
        let [start, end] =
            [0, 1].map(|at| poses[at].translation.vector - attempt.origin - attempt.observer.displacement(times[at]));
        let [before, after] = poses.map(|pose| pose.rotation.to_rotation_matrix().into_inner());
        let padded = |vector: Vector| vector.cast::<f32>().push(0.0).into();
        let columns = |matrix: Matrix3<f64>| [0, 1, 2].map(|axis| padded(matrix.column(axis).into()));
        Self {
            rotation: columns(before),
            turn: columns(after - before),
            translation: padded(start),
            travel: padded(end - start),
        }
    }
}
