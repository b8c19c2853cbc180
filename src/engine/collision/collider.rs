//! Obstacles, which go where they are told to.

use std::sync::Arc;

use nalgebra::Point3;

use super::mesh::{CollisionMesh, EDGE, FACE};
use super::outline::Outline;
use super::solid::Solid;
use super::swept_bvh::{Posed, SweptBvh};
use crate::engine::simd::Triple;
use crate::engine::{Filter, Surface, Vector};
use crate::geometry::{Bounds, Mesh, Pose, Ray, Shape, area_normal, closest, rotation_vector, turn_about};

/// To links and faces, a box's edges are rounded to this radius, in m.
const BOX_ROUNDING: f64 = 2e-3;

/// A round collider that can come between a body's nodes by less than this, in m, and less than
/// this share of its radius, is left to the nodes alone.
const BLUNT_DEPTH: f64 = 1e-3;
const BLUNT_SHARE: f64 = 5e-3;

/// A collider that gives way is expected to stray from its path by up to the length of that, and this many m.
const STRAYING: f64 = 5e-3;

/// What of a solid collider is left to the nodes' own pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Solidity {
    /// Nothing, since it is a mesh or a body.
    Hollow,
    /// The body's corners and balls.
    Sharp,
    /// Everything, since it cannot come between the body's nodes.
    Blunt,
}

#[derive(Clone, Debug)]
pub struct Collider {
    pub shape: Shape,
    pub surface: Surface,
    pub filter: Filter,
    /// In kg, if it gives way within a frame.
    pub mass: Option<f64>,
    /// At the start of the coming frame, and at its end.
    pub pose: Pose,
    pub target: Pose,
    /// How it turns from one to the other, in radians, if that may not be the short way round.
    pub long_turn: Option<Vector>,
    /// The point in its own frame that goes straight from one to the other, in m, if that is not its origin.
    pub pivot: Option<Vector>,
    /// If it is a mesh that deforms: that at the start of the coming frame, and at its end. They are one while it holds still.
    forms: Option<[Arc<Mesh>; 2]>,
    /// The mean of its origin's during the frame, in m/s; and in rad/s.
    pub velocity: Vector,
    pub spin: Vector,
    /// What its pivot's velocity has over that, in m/s.
    pivot_offset_velocity: Vector,
    /// Of its fastest point, in m/s.
    speed: f64,
    /// A plane has none.
    mesh: Option<Arc<CollisionMesh>>,
    bvh: Arc<SweptBvh>,
    /// What the sweep was fitted to.
    planned: Option<[Pose; 2]>,
    stays_still: bool,
}

impl Collider {
    pub fn new(shape: Shape, pose: Pose, surface: Surface, filter: Filter, mass: Option<f64>) -> Self {
        Self::of(shape, None, pose, surface, filter, mass)
    }

    /// One whose vertices can be [moved](Self::deform).
    pub fn deformable(mesh: Arc<Mesh>, pose: Pose, surface: Surface, filter: Filter, mass: Option<f64>) -> Self {
        Self::of(Shape::Mesh(mesh.clone()), Some([mesh.clone(), mesh]), pose, surface, filter, mass)
    }

    fn of(
        shape: Shape,
        forms: Option<[Arc<Mesh>; 2]>,
        pose: Pose,
        surface: Surface,
        filter: Filter,
        mass: Option<f64>,
    ) -> Self {
        let outline = outline(&shape).map(|outline| Outline { deforms: forms.is_some(), ..outline });
        let mesh = outline.map(|outline| Arc::new(CollisionMesh::new(&outline)));
        let (velocity, spin, pivot_offset_velocity, bvh) = Default::default();
        let mut collider = Self {
            shape,
            surface,
            filter,
            mass,
            pose,
            target: pose,
            long_turn: None,
            pivot: None,
            forms,
            velocity,
            spin,
            pivot_offset_velocity,
            speed: 0.0,
            mesh,
            bvh,
            planned: None,
            stays_still: true,
        };
        collider.plan(1.0);
        collider
    }

    /// Readies it for a frame of `seconds`.
    pub fn plan(&mut self, seconds: f64) {
        let moves = self.moves();
        self.stays_still = !moves && self.mass.is_none();
        if self.planned.replace([self.pose, self.target]) == Some([self.pose; 2])
            && !moves
            && self.spin == Vector::zeros()
        {
            return;
        }
        let turn = self.turn();
        let (angle, pivot) = (turn.norm(), self.pivot.unwrap_or_default());
        self.velocity = (self.target.translation.vector - self.pose.translation.vector) / seconds;
        self.spin = turn / seconds;
        self.pivot_offset_velocity = (self.target.rotation * pivot - self.pose.rotation * pivot) / seconds;
        if let Some(mesh) = &self.mesh {
            let bvh = Arc::make_mut(&mut self.bvh);
            // Points go round arcs, and their paths are the chords.
            let locals = |point: usize| local_path(mesh, self.forms.as_ref(), point);
            let arms = (0..mesh.rest.len()).map(|point| locals(point)[1].coords - pivot);
            let reach = arms.map(|arm| arm.norm_squared()).fold(0.0, f64::max).sqrt();
            let straying = self.mass.map_or(0.0, |_| self.velocity.norm() * seconds + STRAYING);
            let ends = |point: usize| {
                let [start, end] = locals(point);
                [(self.pose * start).coords, (self.target * end).coords]
            };
            let bulge = reach * (0.2 * angle * angle).min(2.0);
            self.speed = bvh.fit(mesh, bulge + straying, ends) / seconds;
            self.speed = self.speed.max(self.long_turn.map_or(0.0, |_| reach * angle / seconds));
        }
    }

    /// Puts it in a pose at once, at rest.
    pub fn place(&mut self, pose: Pose) {
        (self.pose, self.target, self.long_turn) = (pose, pose, None);
        if let Some([start, end]) = &mut self.forms {
            *end = start.clone();
        }
        self.plan(1.0);
    }

    /// Has its vertices go straight from those of one mesh to those of another in the coming frame.
    pub fn deform(&mut self, start: Mesh, end: Mesh) {
        let start = Arc::new(start);
        let end = if end.vertices == start.vertices { start.clone() } else { Arc::new(end) };
        (self.shape, self.forms, self.planned) = (Shape::Mesh(start.clone()), Some([start, end]), None);
    }

    /// Leaves it as it is at the end of the frame.
    pub fn commit(&mut self) {
        (self.pose, self.long_turn) = (self.target, None);
        if let Some([start, end]) = &mut self.forms {
            (*start, self.shape) = (end.clone(), Shape::Mesh(end.clone()));
        }
    }

    pub fn forms(&self) -> Option<&[Arc<Mesh>; 2]> {
        self.forms.as_ref()
    }

    /// Has it travel at this velocity throughout a frame of `seconds`.
    pub fn deflect(&mut self, velocity: Vector, seconds: f64) {
        self.target.translation.vector += (velocity - std::mem::replace(&mut self.velocity, velocity)) * seconds;
    }

    /// Of a point that it carries when it is in this pose, in m/s.
    #[inline]
    pub fn velocity_at(&self, pose: &Pose, point: Vector) -> Vector {
        let pivot = pose.translation.vector + self.pivot.map_or(Vector::zeros(), |pivot| pose.rotation * pivot);
        self.velocity + self.pivot_offset_velocity + self.spin.cross(&(point - pivot))
    }

    /// Of its origin, in m/s. `progress` is from 0 to 1 through the frame.
    #[inline(always)]
    pub fn velocity_of_origin(&self, progress: f64) -> Vector {
        if self.pivot.is_none() {
            return self.velocity;
        }
        let pose = self.pose_at(progress);
        self.velocity_at(&pose, pose.translation.vector)
    }

    pub fn moves(&self) -> bool {
        self.pose != self.target || self.turns() || self.deforms()
    }

    /// Through the frame that it was last planned for. One that has a mass may be pushed off at any time.
    #[inline(always)]
    pub fn stays_still(&self) -> bool {
        self.stays_still
    }

    /// In the coming frame.
    pub fn deforms(&self) -> bool {
        self.forms.as_ref().is_some_and(|[start, end]| !Arc::ptr_eq(start, end))
    }

    fn turns(&self) -> bool {
        self.pose.rotation != self.target.rotation || self.long_turn.is_some()
    }

    /// From the pose to the target, in radians.
    fn turn(&self) -> Vector {
        self.long_turn.unwrap_or_else(|| rotation_vector(self.pose.rotation, self.target.rotation))
    }

    /// `progress` is from 0 to 1 through the frame.
    #[inline(always)]
    pub fn pose_at(&self, progress: f64) -> Pose {
        let mut pose = self.pose;
        pose.translation.vector += (self.target.translation.vector - self.pose.translation.vector) * progress;
        if self.turns() {
            pose.rotation = turn_about((self.turn() * progress).map(f64::to_degrees)) * pose.rotation;
            if let Some(pivot) = self.pivot {
                let straight = (self.pose.rotation * pivot).lerp(&(self.target.rotation * pivot), progress);
                pose.translation.vector += straight - pose.rotation * pivot;
            }
        }
        pose
    }

    pub fn mesh(&self) -> Option<&Arc<CollisionMesh>> {
        self.mesh.as_ref()
    }

    pub fn posed(&self) -> Option<Posed<'_>> {
        self.mesh.as_deref().map(|mesh| Posed { mesh, bvh: &self.bvh })
    }

    /// In this pose, measured from `origin`. A mesh is not solid.
    #[inline(always)]
    pub(in crate::engine) fn solid(&self, pose: &Pose, origin: Vector) -> Option<Solid> {
        let center = pose.translation.vector - origin;
        Some(match self.shape {
            Shape::Plane { normal } => {
                let normal = pose.rotation * normal;
                Solid::Plane { normal: normal.cast(), offset: normal.dot(&center) as f32 }
            }
            Shape::Sphere { radius } => Solid::Sphere { center: center.cast(), radius: radius as f32 },
            Shape::Capsule { tip, radius } => Solid::Capsule {
                center: center.cast(),
                axis: (pose.rotation * tip).try_normalize(0.0).unwrap_or_default().cast(),
                half_length: tip.norm() as f32,
                radius: radius as f32,
            },
            Shape::Box { size } => Solid::Box([0, 1, 2].map(|index| {
                let axis = pose.rotation * Vector::ith(index, 1.0);
                (axis.cast(), [-0.5, 0.5].map(|side| (axis.dot(&center) + side * size[index]) as f32))
            })),
            Shape::Mesh(_) => return None,
        })
    }

    pub fn is_solid(&self) -> bool {
        !matches!(self.shape, Shape::Mesh(_))
    }

    /// The signed distance of a point from a solid collider in this pose, in m, and the outward normal.
    pub fn distance(&self, pose: &Pose, point: Vector) -> Option<(f64, Vector)> {
        let (distance, normal) = self.solid(pose, point)?.distance::<f32>((), Triple::zero(()));
        Some((distance.into(), normal.widened()))
    }

    /// The same of any collider, if that is less than `reach`. A mesh has the form that it starts the frame with, and no inside.
    pub fn distance_within(&self, pose: &Pose, point: Vector, reach: f64) -> Option<(f64, Vector)> {
        if self.is_solid() {
            return self.distance(pose, point).filter(|&(distance, _)| distance < reach);
        }
        let since_start = pose * self.pose.inverse();
        let point = since_start.inverse_transform_point(&point.into()).coords;
        let mut shortest = Vector::repeat(f64::INFINITY);
        self.faces_where(&|bounds| bounds.distance_to(point) < reach, |corners| {
            let arm = point - closest::blend(corners, closest::on_triangle(point, corners));
            if arm.norm_squared() < shortest.norm_squared() {
                shortest = arm;
            }
        });
        let distance = shortest.norm();
        (distance > 0.0 && distance < reach).then(|| (distance, since_start.rotation * (shortest / distance)))
    }

    /// Around its path through the last frame, and wherever that has pushed it. `None` for a plane.
    pub fn last_path(&self) -> Option<Bounds> {
        let [_, planned_end] = self.planned?;
        let deflection = (self.pose.translation.vector - planned_end.translation.vector).norm();
        Some(self.posed()?.bvh.bounds().padded(deflection))
    }

    /// Whether it may come into the box during the frame.
    pub fn may_enter(&self, bounds: &Bounds) -> bool {
        let Some(posed) = self.posed() else {
            // The centre of all of space is not a number.
            if *bounds == Bounds::EVERYTHING {
                return true;
            }
            let within = |(distance, normal): (f64, Vector)| distance <= 0.5 * normal.abs().dot(&bounds.size()) + 1e-3;
            return [self.pose, self.target].iter().filter_map(|pose| self.distance(pose, bounds.center())).any(within);
        };
        let mut enters = false;
        posed.tree().leaves(&|part| part.overlaps(bounds), &mut |_| enters = true);
        enters
    }

    /// Whether a node at this speed, in m/s, could get so far in within `seconds` that it would be
    /// put out on another side.
    pub fn can_be_pierced(&self, speed: f64, seconds: f64) -> bool {
        !self.is_solid() || seconds > self.time_to_pierce(speed)
    }

    /// How long that would take, in s.
    pub fn time_to_pierce(&self, speed: f64) -> f64 {
        let depth = match self.shape {
            Shape::Plane { .. } => f64::INFINITY,
            Shape::Sphere { radius } | Shape::Capsule { radius, .. } => radius,
            Shape::Box { size } => 0.5 * size.min(),
            Shape::Mesh(_) => return 0.0,
        };
        depth / (speed + self.speed)
    }

    /// What of its contact with a body is left to the nodes' own pass.
    pub fn solidity(&self, mesh: &CollisionMesh) -> Solidity {
        let is_sharp = match self.shape {
            // The height of the cap that a triangle cuts off.
            Shape::Sphere { radius } | Shape::Capsule { radius, .. } => {
                mesh.longest_edge * mesh.longest_edge / (6.0 * radius) > BLUNT_DEPTH.min(BLUNT_SHARE * radius)
            }
            Shape::Box { .. } => mesh.longest_edge > 0.0,
            Shape::Plane { .. } => false,
            Shape::Mesh(_) => return Solidity::Hollow,
        };
        if is_sharp { Solidity::Sharp } else { Solidity::Blunt }
    }

    /// Whether it is a solid that could come between the nodes of a collision mesh that is within these bounds.
    pub fn can_come_between(&self, mesh: &CollisionMesh, bounds: &Bounds) -> bool {
        let has_edge_within = |posed: Posed| {
            posed.mesh.features[EDGE].iter().any(|edge| posed.bounds_of(edge).overlaps(&(*bounds).into()))
        };
        self.solidity(mesh) == Solidity::Sharp && self.posed().is_some_and(has_edge_within)
    }

    /// Where a ray of unit direction first meets it within `reach`, in m, and the normal there. Zero from inside.
    pub fn cast_within(&self, ray: Ray, reach: f64) -> Option<(f64, Vector)> {
        let origin = self.pose.inverse_transform_point(&ray.origin.into()).coords;
        let local = Ray { origin, direction: self.pose.inverse_transform_vector(&ray.direction) };
        let distance = match self.shape {
            Shape::Plane { normal } if origin.dot(&normal) < 0.0 => 0.0,
            Shape::Plane { normal } => local.to_plane(Vector::zeros(), normal)?,
            Shape::Sphere { radius } => local.to_ball(Vector::zeros(), radius)?,
            Shape::Capsule { tip, radius } => local.to_capsule([-tip, tip], radius)?,
            Shape::Box { size } => local.to_box(&Bounds { low: size * -0.5, high: size * 0.5 })?,
            Shape::Mesh(_) => {
                let mut nearest: Option<(f64, Vector)> = None;
                self.faces_where(&|bounds| ray.to_box(bounds).is_some_and(|distance| distance <= reach), |corners| {
                    let hit = ray.to_triangle(corners).filter(|&hit| hit <= nearest.map_or(reach, |nearest| nearest.0));
                    nearest = hit.map(|distance| (distance, area_normal(corners).normalize())).or(nearest);
                });
                return nearest.map(|(distance, normal)| (distance, normal * -normal.dot(&ray.direction).signum()));
            }
        };
        (distance <= reach).then_some(())?;
        Some((distance, self.distance(&self.pose, ray.at(distance))?.1))
    }

    /// Visits the triangles in the wanted boxes, as they are in its pose.
    pub fn faces_where(&self, wanted: &impl Fn(&Bounds) -> bool, mut visit: impl FnMut([Vector; 3])) {
        let Some(posed) = self.posed() else { return };
        let place = |point: u32| (self.pose * local_path(posed.mesh, self.forms(), point as usize)[0]).coords;
        // The last sweep ended at the pose, so its boxes hold it.
        posed.tree().leaves(wanted, &mut |leaf| {
            posed.mesh.in_leaf(leaf, FACE).for_each(|(_, face)| visit(face.points.map(place)));
        });
    }
}

/// Where a point is in its collider's own space, at the start of the frame and at its end.
#[inline(always)]
pub fn local_path(mesh: &CollisionMesh, forms: Option<&[Arc<Mesh>; 2]>, point: usize) -> [Point3<f64>; 2] {
    match forms {
        Some(forms) => forms.each_ref().map(|form| form.vertices[mesh.nodes[point] as usize].into()),
        None => [mesh.rest[point].into(); 2],
    }
}

fn outline(shape: &Shape) -> Option<Outline> {
    let mut outline = Outline { rigid: true, ..Outline::default() };
    match *shape {
        Shape::Plane { .. } => return None,
        Shape::Sphere { radius } => (outline.positions, outline.radii) = (vec![Vector::zeros()], vec![radius]),
        Shape::Capsule { tip, radius } => {
            (outline.positions, outline.links) = (vec![-tip, tip], vec![([0, 1], Some(radius as f32))]);
        }
        Shape::Box { size } => {
            outline.face_radius = BOX_ROUNDING.min(0.25 * size.min());
            let core = Mesh::cuboid(size.add_scalar(-2.0 * outline.face_radius));
            (outline.positions, outline.faces) = (core.vertices, core.triangles);
        }
        Shape::Mesh(ref mesh) => (outline.positions, outline.faces) = (mesh.vertices.clone(), mesh.triangles.clone()),
    }
    outline.radii.resize(outline.positions.len(), 0.0);
    Some(outline)
}
