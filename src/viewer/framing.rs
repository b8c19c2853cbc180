//! What is worth seeing of a world, and a camera that holds it.

use kiss3d::prelude::*;
use nalgebra::{Point3, Vector3};

use crate::{Body, Node, Shape, World};

/// The camera's angle of view from top to bottom, in radians.
pub const FIELD_OF_VIEW: f32 = 0.6;

/// A framing stops growing at this many times the size that it began with, or at this size in m if that
/// is more, so as not to follow a body that falls for ever.
const WIDEST: (f64, f64) = (4.0, 3.0);

/// Stage units, in which the scene is about 2 across and centred on zero. So `f32` draws a scene
/// of any size, anywhere, with the same light and fog.
#[derive(Clone, Copy)]
pub struct Space {
    pub origin: Point3<f64>,
    /// Stage units per metre.
    pub scale: f64,
}

impl Space {
    pub fn to_stage(self, point: Point3<f64>) -> Vec3 {
        Vec3::from_array(((point - self.origin) * self.scale).cast::<f32>().into())
    }

    pub fn to_world(self, point: Vec3) -> Point3<f64> {
        self.origin + Vector3::from(point.to_array()).cast::<f64>() / self.scale
    }
}

/// A box around what is worth seeing, in m.
#[derive(Clone, Copy)]
pub struct Bounds {
    low: Point3<f64>,
    high: Point3<f64>,
    /// The size past which it is not widened.
    limit: f64,
}

impl Bounds {
    /// Around the nodes, and the colliders that are near them.
    pub fn of(world: &World) -> Self {
        let around = Self::around;
        let balls = world.nodes().map(|node| around(node.position(), node.radius()));
        let nodes = balls
            .chain(
                points(world)
                    .chain(world.particles().map(|particle| particle.position))
                    .map(|point| around(point, 0.0)),
            )
            .reduce(Self::union);
        let nodes = nodes.unwrap_or(around(Point3::origin(), 1.0));
        let props = world.colliders().filter_map(|collider| {
            let (points, radius) = match collider.shape() {
                Shape::Plane { .. } => return None,
                Shape::Sphere { radius } => (vec![Point3::origin()], radius),
                Shape::Capsule { ends, radius } => (ends.to_vec(), radius),
                Shape::Mesh { vertices, .. } => (vertices.iter().map(|&vertex| vertex.into()).collect(), 0.0),
                Shape::Box { size } => {
                    let corner = |signs: Vec3| size.component_mul(&Vector3::from(signs.to_array()).cast()).into();
                    (corners(Vec3::splat(0.5)).map(corner).collect(), 0.0)
                }
            };
            Some(points.into_iter().map(|point| around(collider.pose() * point, radius)).fold(nodes, Self::union))
        });
        let all = props.filter(|both| both.size() < 3.0 * nodes.size()).fold(nodes, Self::union);
        Self { limit: (WIDEST.0 * all.size()).max(WIDEST.1), ..all }
    }

    /// With room for it to turn and stretch.
    pub fn of_body(body: Body) -> Self {
        let own = body.nodes().map(|node| Self::around(node.position(), node.radius())).reduce(Self::union);
        own.map_or(Self::around(Point3::origin(), 1.0), |own| {
            Self::around(nalgebra::center(&own.low, &own.high), 0.35 * own.size())
        })
    }

    fn around(center: Point3<f64>, radius: f64) -> Self {
        Self { low: center - Vector3::repeat(radius), high: center + Vector3::repeat(radius), limit: f64::INFINITY }
    }

    fn union(self, other: Self) -> Self {
        Self { low: self.low.inf(&other.low), high: self.high.sup(&other.high), ..self }
    }

    /// To hold the other too, unless it is already at its limit.
    pub fn widened(self, other: Self) -> Self {
        if self.size() < self.limit { self.union(other) } else { self }
    }

    pub fn space(self) -> Space {
        Space { origin: nalgebra::center(&self.low, &self.high), scale: 2.0 / self.size() }
    }

    /// The diagonal; 1 m for a lone point.
    pub fn size(self) -> f64 {
        Some((self.high - self.low).norm()).filter(|&size| size > 0.0).unwrap_or(1.0)
    }
}

/// Where a camera is. Angles are in degrees: round from +Z toward +X, and above level.
#[derive(Clone, Copy)]
pub struct Viewpoint {
    pub azimuth: f64,
    pub elevation: f64,
    pub zoom: f64,
}

impl Default for Viewpoint {
    fn default() -> Self {
        Self { azimuth: 22.0, elevation: 17.5, zoom: 1.0 }
    }
}

impl Viewpoint {
    /// At a zoom of 1, it just holds the bounds in a picture of this width over height.
    pub fn camera(self, bounds: Bounds, aspect: f32) -> OrbitCamera3d {
        let [(across, ahead), (up, level)] = [self.azimuth % 360.0, self.elevation.clamp(-89.0, 89.0)]
            .map(|angle| (angle.to_radians() as f32).sin_cos());
        let back = Vec3::new(across * level, up, ahead * level);
        let (right, slope) = (Vec3::Y.cross(back).normalize(), (0.5 * FIELD_OF_VIEW).tan() / 1.08);
        let distance = corners(bounds.space().to_stage(bounds.high)).map(|point| {
            point.dot(back) + (point.dot(right).abs() / aspect).max(point.dot(back.cross(right)).abs()) / slope
        });
        OrbitCamera3d::new_with_frustum(
            FIELD_OF_VIEW,
            0.05,
            200.0,
            back * (distance.fold(1.5, f32::max) / self.zoom as f32),
            Vec3::ZERO,
        )
    }
}

/// Every node, and then every vertex of the bodies' skins.
pub fn points(world: &World) -> impl Iterator<Item = Point3<f64>> {
    world.nodes().map(Node::position).chain(world.bodies().flat_map(Body::skins).flat_map(|skin| skin.vertices))
}

/// The corners of the box from `−half` to `half`, with X changing fastest.
pub fn corners(half: Vec3) -> impl Iterator<Item = Vec3> {
    (0..8).map(move |signs: u32| {
        half * Vec3::from_array([0, 1, 2].map(|axis| if signs >> axis & 1 == 0 { -1.0 } else { 1.0 }))
    })
}
