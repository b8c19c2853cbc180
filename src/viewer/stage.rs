//! A world as a kiss3d scene.

use std::collections::HashMap;
use std::ops::Range;

use kiss3d::prelude::*;
use nalgebra::{Isometry3, Point3, Vector3};

use super::figure::{Figure, Parts};
use super::scenery::{self, Prop};
use super::spray::Spray;
use crate::{Body, Node, Shape, World};

/// For bodies that have no colour of their own.
const PALETTE: [[f64; 3]; 6] =
    [[0.9, 0.4, 0.2], [0.2, 0.5, 0.85], [0.3, 0.72, 0.35], [0.95, 0.72, 0.2], [0.62, 0.4, 0.8], [0.2, 0.72, 0.72]];

/// For beams, and for links between bodies.
const STEEL: [f64; 3] = [0.3; 3];

/// sRGB to this power is about linear.
const GAMMA: f64 = 2.2;

/// The camera's angle of view from top to bottom, in radians.
const FIELD_OF_VIEW: f32 = 0.6;

/// From what the camera looks at toward the camera.
const VIEWPOINT: Vec3 = Vec3::new(0.4, 0.34, 1.0);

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
}

impl Bounds {
    /// Around the nodes, and the colliders that are near them.
    pub fn of(world: &World) -> Self {
        let around = |center: Point3<f64>, radius: f64| Self {
            low: center - Vector3::repeat(radius),
            high: center + Vector3::repeat(radius),
        };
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
        props.filter(|both| both.size() < 3.0 * nodes.size()).fold(nodes, Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.inf(&other.low), high: self.high.sup(&other.high) }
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
    figures: Vec<Figure>,
    /// What holds the figures, and the count of nodes and of broken links that they were made for.
    cast: (SceneNode3d, [usize; 2]),
    props: Vec<Prop>,
    spray: Spray,
    /// The points of the first body that has wheels, and where their middle was, in m.
    chased: Option<(Range<usize>, Point3<f64>)>,
}

impl Stage {
    pub fn new(window: &mut Window, world: &World, bounds: Bounds) -> Self {
        let space = Space { origin: nalgebra::center(&bounds.low, &bounds.high), scale: 2.0 / bounds.size() };
        let positions: Vec<Vec3> = points(world).map(|point| space.to_stage(point)).collect();
        let mut scene = SceneNode3d::empty();
        scenery::light(window, &mut scene);
        let props = world.colliders().map(|collider| Prop::new(collider, space, &mut scene)).collect();

        let mut cast = (scene.add_group(), census(world));
        let (figures, mut spray) = (figures(world, &positions, space.scale, &mut cast.0), Spray::new(&mut scene));
        world.water_level().into_iter().for_each(|level| scenery::add_water(level, space, &mut scene));
        let camera = framing(space.to_stage(bounds.high), window.width() as f32 / window.height().max(1) as f32);
        spray.pose(world, 0.0, space, &camera);
        let chased = driven_nodes(world).map(|nodes| (nodes.clone(), middle(points(world), &nodes)));
        Self { scene, camera, space, positions, figures, cast, props, spray, chased }
    }

    /// Keeps a vehicle in view, by moving the stage along under it. Takes the world's [`points`].
    pub fn chase(&mut self, positions: impl Iterator<Item = Point3<f64>>) {
        if let Some((nodes, last)) = self.chased.as_mut() {
            let now = middle(positions, nodes);
            let moved = now - std::mem::replace(last, now);
            self.space.origin += Vector3::new(moved.x, 0.0, moved.z);
        }
    }

    /// Follows what has torn or broken, and shows the particles as they were this many s ago.
    pub fn follow(&mut self, world: &World, ago: f64) {
        if self.cast.1 != census(world) {
            self.cast.0.remove();
            self.cast = (self.scene.add_group(), census(world));
            self.positions = points(world).map(|point| self.space.to_stage(point)).collect();
            self.figures = figures(world, &self.positions, self.space.scale, &mut self.cast.0);
        }
        self.spray.pose(world, ago, self.space, &self.camera);
    }

    /// Takes the world's [`points`], and the pose of every collider.
    pub fn pose(&mut self, positions: impl Iterator<Item = Point3<f64>>, poses: impl Iterator<Item = Isometry3<f64>>) {
        self.props.iter_mut().zip(poses).for_each(|(prop, pose)| prop.pose(pose, self.space));
        self.positions.clear();
        self.positions.extend(positions.map(|position| self.space.to_stage(position)));
        self.figures.iter_mut().for_each(|figure| figure.pose(&self.positions));
    }
}

/// The nodes of the first body that has wheels, among all the world's.
fn driven_nodes(world: &World) -> Option<Range<usize>> {
    let name = world.controls().find_map(|(path, _)| path.strip_suffix(".throttle"))?;
    let first = world.bodies().take_while(|body| body.name() != name).map(|body| body.nodes().len()).sum();
    Some(first..first + world.bodies().find(|body| body.name() == name)?.nodes().len())
}

fn middle(points: impl Iterator<Item = Point3<f64>>, among: &Range<usize>) -> Point3<f64> {
    (points.skip(among.start).take(among.len()).map(|point| point.coords).sum::<Vector3<f64>>() / among.len() as f64)
        .into()
}

fn census(world: &World) -> [usize; 2] {
    [world.bodies().map(|body| body.nodes().len()).sum(), world.stats().broken_links]
}

/// Every node, and then every vertex of the bodies' skins.
pub fn points(world: &World) -> impl Iterator<Item = Point3<f64>> {
    world.nodes().map(Node::position).chain(world.bodies().flat_map(Body::skins).flat_map(|skin| skin.vertices))
}

/// `positions` are those of the world's [`points`], and `scale` is in stage units per metre.
fn figures(world: &World, positions: &[Vec3], scale: f64, scene: &mut SceneNode3d) -> Vec<Figure> {
    let (mut counted, mut firsts) = (0, HashMap::new());
    for body in world.bodies() {
        firsts.insert(body.name(), counted);
        counted += body.nodes().len();
    }
    let index = |node: Node| firsts[node.body().name()] + node.id().index();
    let (mut links, mut figures) = (world.links().peekable(), Vec::new());
    for (body, color) in world.bodies().zip(PALETTE.into_iter().cycle()) {
        let mut parts = Parts {
            nodes: body.nodes().collect(),
            links: std::iter::from_fn(|| links.next_if(|link| link.body == Some(body))).collect(),
            faces: body.faces().iter().map(|face| face.map(|node| node + firsts[body.name()] as u32)).collect(),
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

/// A camera that just holds the box from `−corner` to `corner`.
fn framing(corner: Vec3, aspect: f32) -> OrbitCamera3d {
    let back = VIEWPOINT.normalize();
    let right = Vec3::Y.cross(back).normalize();
    let slope = (0.5 * FIELD_OF_VIEW).tan() / 1.08;
    let distance = scenery::corners(corner).map(|point| {
        point.dot(back) + (point.dot(right).abs() / aspect).max(point.dot(back.cross(right)).abs()) / slope
    });
    OrbitCamera3d::new_with_frustum(FIELD_OF_VIEW, 0.05, 200.0, back * distance.fold(1.5, f32::max), Vec3::ZERO)
}

/// From the sRGB that people write to the linear light that is rendered.
pub fn linear(color: [f64; 3]) -> Color {
    let [red, green, blue] = color.map(|part| part.powf(GAMMA) as f32);
    Color::new(red, green, blue, 1.0)
}
