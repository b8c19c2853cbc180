//! What can be touched in an island: its bodies that have collision meshes, and the colliders.

use std::sync::Arc;

use super::Now;
use super::body::Body;
use super::collider::local_path;
use super::collider_tree::ColliderMeshes;
use super::mesh::{CollisionMesh, FACE};
use super::nearby::Nearby;
use crate::engine::blow::Recoil;
use crate::engine::nodes::{Nodes, Pull};
use crate::engine::{Collider, Party, StepContext, Vector};
use crate::geometry::{Bounds, Pose};

/// A component during a frame.
pub trait Carrier: Sync {
    fn bodies(&self) -> &[Body];
    fn bodies_mut(&mut self) -> &mut [Body];
    fn nodes(&self) -> &Nodes;
    fn nodes_mut(&mut self) -> &mut Nodes;
    fn nearby(&self) -> &Nearby;
    fn nearby_mut(&mut self) -> &mut Nearby;
    /// The space that it expects to use.
    fn swept_bounds(&self) -> &Bounds;
    fn recoil(&self) -> Recoil;
    /// Whether it is one free solid that would hardly sag under this `mass`, in kg, though its nodes would be dented.
    fn stands_rigidly(&self, mass: f64) -> bool;
    /// Whether it is a few nodes and rigid links, which does not bounce; and one more pass of projection for the present kick.
    fn is_small_and_rigid(&self) -> bool;
    fn project_again(&mut self, now: Now);
    /// Tells it of one on a sheet's node.
    fn note_pull(&mut self, pull: Pull, now: Now);
    /// Whether it is new, or has been changed from outside since the last frame.
    fn is_disturbed(&self) -> bool;
    /// Whether it is clothing on a skin.
    #[cfg(feature = "gpu")]
    fn is_worn(&self) -> bool;
}

/// A body that has a collision mesh.
#[derive(Clone)]
pub struct Member {
    pub component: usize,
    /// Its place in the component, and among all the world's bodies.
    pub body: usize,
    pub id: u32,
    pub mesh: Arc<CollisionMesh>,
    /// In this frame.
    pub may_touch_itself: bool,
    /// Whether a solid collider that is near it may move in this frame.
    pub is_near_a_mover: bool,
    /// The mean of its points, in kg.
    pub usual_mass: f64,
    /// How many points and patches the members before it have.
    pub first_point: usize,
    pub first_patch: usize,
    /// Of each point: its node's place in the component's store, and the way from that node to it in this frame, in m.
    pub places: Vec<u32>,
    pub insets: Vec<Vector>,
}

impl Member {
    /// Whether it has faces that may touch each other.
    #[inline]
    pub fn is_surface(&self) -> bool {
        self.may_touch_itself && !self.mesh.features[FACE].is_empty()
    }

    /// Of one of its points, before the coming drift, in m.
    #[inline]
    pub fn position(&self, point: u32, components: &[impl Carrier]) -> Vector {
        components[self.component].nodes().position(self.places[point as usize] as usize) + self.insets[point as usize]
    }

    pub fn of<'a>(&self, components: &'a [impl Carrier]) -> &'a Body {
        &components[self.component].bodies()[self.body]
    }
}

/// A *shape* is a number for either: the members come first.
#[derive(Clone, Default)]
pub struct Shapes {
    pub members: Vec<Member>,
    /// Each one's body and shape, in order of body.
    by_id: Vec<(u32, u32)>,
    collider_meshes: ColliderMeshes,
    /// Of any member's point at the start of the frame, in m/s.
    pub top_speed: f64,
    /// The colliders that move near the members, in order.
    movers: Vec<Mover>,
    /// How far through the frame the coming drift starts and ends, from 0 to 1.
    progress: [f64; 2],
}

#[derive(Clone)]
struct Mover {
    collider: usize,
    /// Before the coming drift, and after it.
    poses: [Pose; 2],
}

impl Shapes {
    /// Starts an attempt at a frame. Returns whether the shapes are those of the last.
    pub fn open(&mut self, components: &[impl Carrier], context: &StepContext) -> bool {
        let bodies = || {
            components.iter().enumerate().flat_map(|(component, carrier)| {
                let bodies = carrier.bodies().iter().enumerate();
                bodies.filter_map(move |(place, body)| Some((component, place, body, body.mesh.as_ref()?)))
            })
        };
        let known = self.members.iter().map(|own| (own.component, own.body, own.id, Arc::as_ptr(&own.mesh)));
        let same = known
            .eq(bodies().map(|(component, place, body, mesh)| (component, place, body.id, Arc::as_ptr(mesh))))
            && Arc::ptr_eq(&self.collider_meshes, &context.collider_tree.meshes);
        if !same {
            self.collider_meshes = context.collider_tree.meshes.clone();
            self.members.clear();
            let (mut first_point, mut first_patch) = (0, 0);
            for (component, place, body, mesh) in bodies() {
                let number = &components[component].nodes().number[body.nodes.clone()];
                self.members.push(Member {
                    component,
                    body: place,
                    id: body.id,
                    mesh: mesh.clone(),
                    may_touch_itself: false,
                    is_near_a_mover: false,
                    usual_mass: 0.0,
                    first_point,
                    first_patch,
                    places: mesh.nodes.iter().map(|&node| number[node as usize]).collect(),
                    insets: Vec::new(),
                });
                first_point += mesh.nodes.len();
                first_patch += mesh.leaves.len();
            }
            self.by_id = self.members.iter().map(|member| member.id).zip(0..).collect();
            self.by_id.sort_unstable();
        }
        let is_near = |&collider: &usize| {
            components.iter().any(|component| context.colliders[collider].may_enter(component.swept_bounds()))
        };
        let movers = context.collider_tree.movers.iter().map(|&index| index as usize).filter(is_near);
        self.movers.clear();
        self.movers.extend(movers.map(|collider| Mover { collider, poses: [Pose::identity(); 2] }));
        let mut top_square = 0.0_f64;
        for member in &mut self.members {
            let mut near = components[member.component].nearby().colliders.iter();
            member.is_near_a_mover = near.any(|&index| !context.colliders[index as usize].stays_still());
            member.may_touch_itself = member.of(components).may_touch_itself();

            let Member { component, mesh, places, insets, usual_mass, .. } = member;
            let Nodes { now, masses, .. } = components[*component].nodes();
            top_square =
                places.iter().map(|&place| now.velocities[place as usize].norm_squared()).fold(top_square, f64::max);
            *usual_mass = places.iter().map(|&place| masses[place as usize]).sum::<f64>() / places.len().max(1) as f64;
            mesh.insets(|point| now.positions[places[point] as usize], insets);
        }
        self.top_speed = top_square.sqrt();
        same
    }

    /// Moves the colliders on to a substep.
    pub fn pose_colliders(&mut self, now: Now) {
        let progress = [now.start, now.end()].map(|time| time / now.context.settings.seconds);
        self.progress = progress;
        for Mover { collider, poses } in &mut self.movers {
            *poses = progress.map(|share| now.context.colliders[*collider].pose_at(share));
        }
    }

    /// Where a point of a collider's shape is before the coming drift, and what that adds, in m.
    #[inline(always)]
    pub fn collider_motion(&self, shape: u32, point: u32, now: Now) -> [Vector; 2] {
        let collider = self.as_collider(shape, now.context);
        let [first, last] = local_path(self.mesh(shape), collider.forms(), point as usize);
        if collider.stays_still() {
            // Terrain is seldom turned, and a turn takes longer than the rest of a contact's corners.
            let is_turned = collider.pose.rotation.imag() != Vector::zeros();
            let turned = if is_turned { collider.pose.rotation * first.coords } else { first.coords };
            return [turned + collider.pose.translation.vector, Vector::zeros()];
        }
        let [before, after] = self.poses_of(shape, now);
        let [start, end] = self.progress.map(|progress| first + (last - first) * progress);
        [(before * start).coords, after * end - before * start]
    }

    /// Of a collider's shape, before the coming drift and after it.
    #[inline]
    pub fn poses_of(&self, shape: u32, now: Now) -> [Pose; 2] {
        let collider = shape as usize - self.members.len();
        match self.movers.binary_search_by_key(&collider, |mover| mover.collider) {
            Ok(place) => self.movers[place].poses,
            Err(_) => self.progress.map(|share| now.context.colliders[collider].pose_at(share)),
        }
    }

    pub fn point_count(&self) -> usize {
        self.members.last().map_or(0, |last| last.first_point + last.places.len())
    }

    pub fn of_collider(&self, collider: usize) -> u32 {
        (self.members.len() + collider) as u32
    }

    /// The collider that a shape is, if it is one.
    #[inline]
    pub fn collider(&self, shape: u32) -> Option<usize> {
        (shape as usize).checked_sub(self.members.len())
    }

    /// Of a shape that is one.
    #[inline(always)]
    pub fn as_collider<'a>(&self, shape: u32, context: &StepContext<'a>) -> &'a Collider {
        &context.colliders[shape as usize - self.members.len()]
    }

    pub fn party(&self, shape: u32) -> Party {
        self.collider(shape)
            .map_or_else(|| Party::Body(self.members[shape as usize].id), |index| Party::Collider(index as u32))
    }

    /// The shape of a party that has a collision mesh here.
    pub fn find(&self, party: Party) -> Option<u32> {
        match party {
            Party::Collider(index) => {
                self.collider_meshes.get(index as usize)?.as_ref().map(|_| self.of_collider(index as usize))
            }
            Party::Body(id) => self.by_id.binary_search_by_key(&id, |own| own.0).ok().map(|place| self.by_id[place].1),
        }
    }

    #[inline]
    pub fn mesh(&self, shape: u32) -> &Arc<CollisionMesh> {
        match self.collider(shape) {
            None => &self.members[shape as usize].mesh,
            Some(collider) => self.collider_meshes[collider].as_ref().expect("a plane is in no pair"),
        }
    }

    /// Whether both are in one component.
    pub fn are_joined(&self, shapes: [u32; 2]) -> bool {
        let [first, second] = shapes.map(|shape| self.members.get(shape as usize).map(|member| member.component));
        first == second
    }
}
