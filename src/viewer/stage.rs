//! A world as a kiss3d scene.

use kiss3d::prelude::*;
use nalgebra::{Isometry3, Point3, Vector3};

use super::figure::{Figure, Parts};
use super::scenery::{self, Prop};
use super::spray::Spray;
use crate::{Body, Collider, Node, Shape, World};

/// For bodies that have no colour of their own.
const PALETTE: [[f64; 3]; 6] =
    [[0.9, 0.4, 0.2], [0.2, 0.5, 0.85], [0.3, 0.72, 0.35], [0.95, 0.72, 0.2], [0.62, 0.4, 0.8], [0.2, 0.72, 0.72]];

/// For beams, and for links between bodies.
const STEEL: [f64; 3] = [0.3; 3];

/// sRGB to this power is about linear.
const GAMMA: f64 = 2.2;

/// The camera's angle of view from top to bottom, in radians.
const FIELD_OF_VIEW: f32 = 0.6;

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
                    (scenery::corners(Vec3::splat(0.5)).map(corner).collect(), 0.0)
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

pub struct Stage {
    pub scene: SceneNode3d,
    pub camera: OrbitCamera3d,
    pub space: Space,
    /// Where each of the world's [`points`] is drawn.
    pub positions: Vec<Vec3>,
    /// The body that is kept in the middle, by moving the stage along with it.
    pub followed: Option<String>,
    /// The first of each body's nodes among those, and their count.
    firsts: Vec<(usize, usize)>,
    figures: Vec<Figure>,
    /// What holds the figures, and the count of nodes and of broken links that they were made for.
    cast: (SceneNode3d, [usize; 2]),
    props: Vec<Prop>,
    water: Option<SceneNode3d>,
    spray: Spray,
}

impl Stage {
    pub fn new(window: &mut Window, world: &World, bounds: Bounds, camera: OrbitCamera3d) -> Self {
        Self::within(bounds.space(), window, world, camera)
    }

    /// For another world, seen from the same place.
    pub fn restage(&mut self, window: &mut Window, world: &World) {
        *self = Self { followed: self.followed.take(), ..Self::within(self.space, window, world, self.camera) };
    }

    fn within(space: Space, window: &mut Window, world: &World, camera: OrbitCamera3d) -> Self {
        let mut scene = SceneNode3d::empty();
        scenery::light(window, &mut scene);
        let props = world.colliders().map(|collider| Prop::new(collider, space, &mut scene)).collect();
        let (cast, spray) = ((scene.add_group(), [usize::MAX; 2]), Spray::new(&mut scene));
        let water = world.water_level().map(|_| scenery::add_water(&mut scene));
        let (positions, followed, firsts, figures) = Default::default();
        let mut stage = Self { scene, camera, space, positions, followed, firsts, figures, cast, props, water, spray };
        stage.pose(world, points(world), world.colliders().map(Collider::pose), 0.0);
        stage
    }

    /// Takes the world's [`points`] and the pose of every collider, as they were `ago` seconds before its frame.
    pub fn pose(
        &mut self,
        world: &World,
        points: impl Iterator<Item = Point3<f64>>,
        poses: impl Iterator<Item = Isometry3<f64>>,
        ago: f64,
    ) {
        self.positions.clear();
        self.positions.extend(points.map(|point| self.space.to_stage(point)));
        if self.cast.1 != census(world) {
            self.recast(world);
        }
        if let Some(body) = world.bodies().find(|body| Some(body.name()) == self.followed.as_deref()) {
            let (first, count) = self.firsts[body.index()];
            let middle = self.positions[first..first + count].iter().sum::<Vec3>() / count as f32;
            self.positions.iter_mut().for_each(|position| *position -= middle);
            self.space.origin = self.space.to_world(middle);
        }
        self.props.iter_mut().zip(poses).for_each(|(prop, pose)| prop.pose(pose, self.space));
        if let Some((water, level)) = self.water.as_mut().zip(world.water_level()) {
            water.set_position(Vec3::Y * self.space.to_stage(Point3::new(0.0, level, 0.0)).y);
        }
        if self.cast.0.is_visible() {
            self.figures.iter_mut().for_each(|figure| figure.pose(&self.positions));
        }
        self.spray.pose(world, ago, self.space, &self.camera);
    }

    /// Follows what has torn, broken or been added.
    fn recast(&mut self, world: &World) {
        let mut counted = 0;
        let span = |body: Body| {
            let span = (counted, body.nodes().len());
            counted += span.1;
            span
        };
        self.firsts = world.bodies().map(span).collect();
        self.cast.0.remove();
        self.cast = (self.scene.add_group(), census(world));
        self.figures = figures(world, &self.positions, &self.firsts, self.space.scale, &mut self.cast.0);
    }

    pub fn show_figures(&mut self, shown: bool) {
        if shown && !self.cast.0.is_visible() {
            self.figures.iter_mut().for_each(|figure| figure.pose(&self.positions));
        }
        self.cast.0.set_visible(shown);
    }

    /// Where a node is drawn.
    pub fn place(&self, node: Node) -> Vec3 {
        self.positions[self.firsts[node.body().index()].0 + node.id().index()]
    }

    /// A point on the same line of sight that shows through whatever it is in.
    pub fn in_front(&self, point: Vec3) -> Vec3 {
        self.camera.eye().lerp(point, 0.2)
    }

    /// Where a point is in a picture of this size, in pixels from its top left; `None` if it is behind the camera.
    pub fn project(&self, point: Vec3, size: Vec2) -> Option<Vec2> {
        let back = (self.camera.eye() - self.camera.at()).normalize();
        let (right, offset) = (Vec3::Y.cross(back).normalize_or(Vec3::X), point - self.camera.eye());
        let reach = -offset.dot(back) * (0.5 * FIELD_OF_VIEW).tan();
        (reach > 0.0)
            .then(|| 0.5 * (size + Vec2::new(offset.dot(right), -offset.dot(back.cross(right))) * (size.y / reach)))
    }
}

fn census(world: &World) -> [usize; 2] {
    [world.bodies().map(|body| body.nodes().len()).sum(), world.stats().broken_links]
}

/// Every node, and then every vertex of the bodies' skins.
pub fn points(world: &World) -> impl Iterator<Item = Point3<f64>> {
    world.nodes().map(Node::position).chain(world.bodies().flat_map(Body::skins).flat_map(|skin| skin.vertices))
}

/// `positions` are those of the world's [`points`], `firsts` is as in [`Stage`], and `scale` is in stage units per metre.
fn figures(
    world: &World,
    positions: &[Vec3],
    firsts: &[(usize, usize)],
    scale: f64,
    scene: &mut SceneNode3d,
) -> Vec<Figure> {
    let mut counted = firsts.last().map_or(0, |(first, count)| first + count);
    let index = |node: Node| firsts[node.body().index()].0 + node.id().index();
    let (mut links, mut figures) = (world.links().peekable(), Vec::new());
    for (body, color) in world.bodies().zip(PALETTE.into_iter().cycle()) {
        let mut parts = Parts {
            nodes: body.nodes().collect(),
            links: std::iter::from_fn(|| links.next_if(|link| link.body == Some(body))).collect(),
            faces: body.faces().iter().map(|face| face.map(|node| node + firsts[body.index()].0 as u32)).collect(),
            boned: !body.bones().is_empty(),
        };
        let skins = body.skins();
        // Beams would not show against faces of their own colour.
        if !parts.faces.is_empty() && parts.links.iter().any(|link| link.beam.is_some()) {
            let (nodes, links) = (std::mem::take(&mut parts.nodes), std::mem::take(&mut parts.links));
            let frame = Parts { nodes, links, faces: Vec::new(), boned: false };
            figures.push(Figure::new(&frame, positions, index, scale, linear(STEEL), scene));
        }
        if skins.is_empty() {
            figures.push(Figure::new(&parts, positions, index, scale, linear(body.color().unwrap_or(color)), scene));
        }
        for skin in skins {
            let own = skin.color.map(|own| own.map(|part| part.powf(GAMMA.recip())));
            figures.push(Figure::of_skin(
                &skin,
                counted,
                positions,
                linear(body.color().or(own).unwrap_or(color)),
                scene,
            ));
            counted += skin.vertices.len();
        }
    }
    let ties = Parts { nodes: Vec::new(), links: links.collect(), faces: Vec::new(), boned: false };
    figures.push(Figure::new(&ties, positions, index, scale, linear(STEEL), scene));
    figures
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
        let distance = scenery::corners(bounds.space().to_stage(bounds.high)).map(|point| {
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

/// From the sRGB that people write to the linear light that is rendered.
pub fn linear(color: [f64; 3]) -> Color {
    let [red, green, blue] = color.map(|part| part.powf(GAMMA) as f32);
    Color::new(red, green, blue, 1.0)
}
