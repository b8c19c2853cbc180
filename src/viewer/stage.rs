//! A world as a kiss3d scene.

use kiss3d::prelude::*;
use nalgebra::{Isometry3, Point3};

use super::figure::{Figure, Parts};
use super::finish::{Finish, Textures};
use super::framing::{Bounds, FIELD_OF_VIEW, Space, points};
use super::liquid::Liquid;
use super::scenery::{self, Prop};
use super::spray::Spray;
use super::surface::{linear, opaque};
use crate::world::Make;
use crate::{Body, Collider, ColliderId, Node, World};

/// For bodies that have no colour of their own.
const PALETTE: [[f64; 3]; 6] =
    [[0.9, 0.4, 0.2], [0.2, 0.5, 0.85], [0.3, 0.72, 0.35], [0.95, 0.72, 0.2], [0.62, 0.4, 0.8], [0.2, 0.72, 0.72]];

/// For beams, and for links between bodies.
const STEEL: [f64; 3] = [0.3; 3];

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
    liquids: Vec<Liquid>,
    textures: Textures,
    /// What holds the figures, and what they were made for.
    cast: (SceneNode3d, Option<Make>),
    props: Vec<Prop>,
    /// The same of the props.
    set: (SceneNode3d, Vec<ColliderId>),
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
        let set = (scene.add_group(), Vec::new());
        let (cast, spray) = ((scene.add_group(), None), Spray::new(&mut scene));
        let water = world.water_level().map(|_| scenery::add_water(&mut scene));
        let (positions, followed, firsts, figures, liquids, textures, props) = Default::default();
        let mut stage = Self {
            scene,
            camera,
            space,
            positions,
            followed,
            firsts,
            figures,
            liquids,
            textures,
            cast,
            props,
            set,
            water,
            spray,
        };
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
        if self.cast.1 != Some(world.make()) {
            self.recast(world);
        }
        if let Some(body) = world.bodies().find(|body| Some(body.name()) == self.followed.as_deref()) {
            let (first, count) = self.firsts[body.index()];
            let middle = self.positions[first..first + count].iter().sum::<Vec3>() / count as f32;
            self.positions.iter_mut().for_each(|position| *position -= middle);
            self.space.origin = self.space.to_world(middle);
        }
        for (prop, collider) in self.props.iter_mut().zip(world.colliders()).filter(|own| own.1.deforms()) {
            prop.reshape(collider, self.space, &mut self.set.0);
        }
        self.props.iter_mut().zip(poses).for_each(|(prop, pose)| prop.pose(pose, self.space));
        if let Some((water, level)) = self.water.as_mut().zip(world.water_level()) {
            water.set_position(Vec3::Y * self.space.to_stage(Point3::new(0.0, level, 0.0)).y);
        }
        if self.cast.0.is_visible() {
            self.figures.iter_mut().for_each(|figure| figure.pose(&self.positions));
        }
        for (liquid, body) in self.liquids.iter_mut().zip(world.bodies().filter(|body| body.spacing().is_some())) {
            let (first, _) = self.firsts[body.index()];
            liquid.pose(body, &self.positions[first..][..body.poured().len()], self.space, &mut self.cast.0);
        }
        self.spray.pose(world, ago, self.space, &self.camera);
    }

    /// Follows what has torn, broken, or been added or removed.
    fn recast(&mut self, world: &World) {
        if !world.colliders().map(Collider::id).eq(self.set.1.iter().copied()) {
            self.set.0.remove();
            self.set = (self.scene.add_group(), world.colliders().map(Collider::id).collect());
            self.props = world.colliders().map(|collider| Prop::new(collider, self.space, &mut self.set.0)).collect();
        }
        let mut counted = 0;
        let span = |body: Body| {
            let span = (counted, body.nodes().len());
            counted += span.1;
            span
        };
        self.firsts = world.bodies().map(span).collect();
        self.cast.0.remove();
        self.cast = (self.scene.add_group(), Some(world.make()));
        self.figures =
            figures(world, &self.positions, &self.firsts, self.space.scale, &mut self.textures, &mut self.cast.0);
        let liquid = |body: Body| body.spacing().map(|_| Liquid::new(body.color()));
        self.liquids = world.bodies().filter_map(liquid).collect();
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

/// `positions` are those of the world's [`points`], `firsts` is as in [`Stage`], and `scale` is in stage units per metre.
fn figures(
    world: &World,
    positions: &[Vec3],
    firsts: &[(usize, usize)],
    scale: f64,
    textures: &mut Textures,
    scene: &mut SceneNode3d,
) -> Vec<Figure> {
    let mut counted = firsts.last().map_or(0, |(first, count)| first + count);
    let index = |node: Node| firsts[node.body().index()].0 + node.id().index();
    let (mut links, mut figures) = (world.links().peekable(), Vec::new());
    for body in world.bodies().filter(|body| body.spacing().is_none()) {
        // By its handle, so that it keeps its colour when another is removed.
        let color = PALETTE[body.id().0 as usize % PALETTE.len()];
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
            for patch in
                skin.appearance.patches(skin.triangles.len()).iter().filter(|patch| !patch.triangles.is_empty())
            {
                let finish = Finish::new(skin.appearance, patch);
                let own = finish.color().or(skin.color).map(opaque);
                let color = body.color().map(linear).or(own).unwrap_or(linear(color));
                let face = |&triangle: &usize| skin.triangles[triangle].map(|vertex| counted as u32 + vertex);
                let faces = Vec::from_iter(patch.triangles.iter().map(face));
                figures.push(Figure::of_patch(&faces, &finish, positions, color, textures, scene));
            }
            counted += skin.vertices.len();
        }
    }
    let ties = Parts { nodes: Vec::new(), links: links.collect(), faces: Vec::new(), boned: false };
    figures.push(Figure::new(&ties, positions, index, scale, linear(STEEL), scene));
    figures
}
