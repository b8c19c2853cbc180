//! A body as plain nodes, links, limits and faces, known by index.

use arrayvec::ArrayVec;

use super::beam::Extras;
use super::character::Costume;
use super::cover::Cover;
use super::equipment::Equipment;
use super::gear::Gear;
use super::material::Elasticity;
use super::paint::Paint;
use super::skeleton::Bone;
use crate::geometry::{Cell, Mesh, Vector, unordered};
use crate::rig::{self, Limit, LinkKind};

#[derive(Clone, Debug)]
pub struct Node {
    pub name: Option<Box<str>>,
    /// In m.
    pub position: Vector,
    /// In m/s.
    pub velocity: Vector,
    /// In kg.
    pub mass: f64,
    /// In m.
    pub radius: f64,
    /// NaN for the body's own.
    pub friction: f32,
    /// NaN if it has none.
    pub uv: [f32; 2],
    pub collides: bool,
    pub pinned: bool,
}

/// What a link is made of.
#[derive(Clone, Copy, Debug)]
pub struct Spring {
    /// In N/m; infinite for a rigid link.
    pub stiffness: f64,
    /// In N·s/m.
    pub damping: f64,
}

impl Spring {
    pub const RIGID: Self = Self { stiffness: f64::INFINITY, damping: 0.0 };

    /// The damping ratio of a generated spring between its own two nodes. A whole body's slower
    /// motions are damped much less.
    const DAMPING_RATIO: f64 = 0.25;

    /// A spring between nodes of `node_mass` kg, damped as the body says or else moderately.
    pub fn damped(stiffness: f64, node_mass: f64, body: &rig::Body) -> Self {
        if stiffness.is_infinite() {
            return Self::RIGID;
        }
        let critical = (2.0 * stiffness * node_mass).sqrt();
        Self { stiffness, damping: body.damping.unwrap_or(Self::DAMPING_RATIO * critical) }
    }

    /// Rigid, unless the body gives a stiffness.
    pub fn stated(node_mass: f64, body: &rig::Body) -> Self {
        body.stiffness.map_or(Self::RIGID, |stiffness| Self::damped(stiffness, node_mass, body))
    }
}

#[derive(Clone, Debug)]
pub struct Link<N = u32> {
    pub ends: [N; 2],
    pub kind: LinkKind,
    /// In m. NaN until the body is placed, for a link that is as long as it is placed.
    pub rest_length: f64,
    pub spring: Spring,
    /// In m; NaN for the body's own. An option would make each link a fifth larger.
    pub radius: f32,
    /// In N; infinite if it cannot break.
    pub strength: f32,
    pub collides: bool,
    pub brace: bool,
    pub broken: bool,
    pub extras: Option<Box<Extras>>,
}

impl<N> Link<N> {
    /// As long as it is placed, and as thick as its body.
    pub fn rod(ends: [N; 2], spring: Spring) -> Self {
        Self {
            ends,
            kind: LinkKind::Rod,
            rest_length: f64::NAN,
            spring,
            radius: f32::NAN,
            strength: f32::INFINITY,
            collides: true,
            brace: false,
            broken: false,
            extras: None,
        }
    }

    /// `scale` multiplies a stated length and radius.
    pub fn written(link: &rig::Link, ends: [N; 2], scale: f64) -> Self {
        let spring = Spring { stiffness: link.stiffness.unwrap_or(f64::INFINITY), damping: link.damping };
        let rest_length = link.length.map_or(f64::NAN, |length| length * scale);
        let (radius, collides) =
            (link.radius.map_or(f32::NAN, |radius| radius * scale as f32), link.collides != Some(false));
        let strength = link.strength.unwrap_or(f32::INFINITY);
        let mut own = Self {
            ends,
            kind: link.kind,
            rest_length,
            spring,
            radius,
            strength,
            collides,
            brace: link.brace,
            broken: false,
            extras: Extras::of(link, scale),
        };
        link.broken.then(|| own.snap());
        own
    }

    /// Takes the length between these ends, unless one was stated.
    pub fn measure(&mut self, [a, b]: [Vector; 2]) {
        if self.rest_length.is_nan() {
            self.rest_length = (b - a).norm();
        }
    }

    /// As it would be written, with these references to its ends.
    pub fn spelled_out(&self, nodes: [rig::NodeRef; 2]) -> rig::Link {
        let Spring { stiffness, damping } = self.spring;
        let stiffness = Some(stiffness).filter(|stiffness| stiffness.is_finite());
        let (radius, collides) =
            (Some(self.radius).filter(|radius| !radius.is_nan()), (!self.collides).then_some(false));
        let (strength, broken) = (Some(self.strength).filter(|strength| strength.is_finite()), self.broken);
        let plain = rig::Link {
            length: Some(self.rest_length),
            kind: self.kind,
            stiffness,
            damping,
            strength,
            broken,
            brace: self.brace,
            radius,
            collides,
            ..rig::Link::between(nodes)
        };
        self.extras.as_deref().cloned().unwrap_or_default().spelled_out(plain)
    }
}

/// As [`rig::Bend`].
#[derive(Clone, Debug)]
pub struct Bend {
    pub nodes: ArrayVec<u32, 4>,
    /// In N·m per radian.
    pub stiffness: f64,
}

/// As [`rig::Element`].
#[derive(Clone, Debug)]
pub struct Element {
    pub nodes: ArrayVec<u32, 8>,
    pub fill: f64,
}

impl Element {
    pub fn whole(nodes: impl IntoIterator<Item = u32>) -> Self {
        Self { nodes: nodes.into_iter().collect(), fill: 1.0 }
    }

    /// Each with its lower node first.
    pub fn edges(&self) -> impl Iterator<Item = [u32; 2]> {
        Cell::edges(self.nodes.len()).map(|ends| ends.map(|end| self.nodes[end])).map(unordered)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Assembly {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    pub limits: Vec<Limit<u32>>,
    pub gear: Gear,
    pub equipment: Equipment,
    pub faces: Vec<[u32; 3]>,
    pub bends: Vec<Bend>,
    pub rods: Vec<rig::Rod<u32>>,
    pub cells: Vec<[u32; 8]>,
    pub elements: Vec<Element>,
    /// Of those, if they were generated.
    pub elasticity: Option<Elasticity>,
    /// Of a solid whose faces only come near its true shape, in m³.
    pub volume: Option<f64>,
    /// The mesh that rides on it.
    pub cover: Option<Cover>,
    pub bones: Vec<Bone>,
    /// The character that the bones carry.
    pub costume: Option<Costume>,
    /// Of its faces, and of the nodes and links that state none, in m.
    pub radius: f64,
    /// Named sets of nodes that can be pinned together.
    pub sides: Vec<(String, Vec<u32>)>,
    pub paint: Paint,
    /// What was assumed or repaired.
    pub warnings: Vec<String>,
}

impl Assembly {
    /// An empty one, with the body's radius or else this one, in m before scaling.
    pub fn new(body: &rig::Body, radius: f64) -> Self {
        Self { radius: body.node_radius.unwrap_or(radius) * body.scale(), ..Self::default() }
    }

    /// Whether any of its faces are fabric that has a weave.
    pub fn is_woven(&self) -> bool {
        !self.gear.weaves.is_empty()
    }

    /// Adds a free node at rest, and returns its index.
    pub fn node(&mut self, position: Vector, mass: f64) -> u32 {
        let radius = self.radius;
        self.nodes.push(Node {
            name: None,
            position,
            velocity: Vector::zeros(),
            mass,
            radius,
            friction: f32::NAN,
            uv: [f32::NAN; 2],
            collides: true,
            pinned: false,
        });
        self.nodes.len() as u32 - 1
    }

    pub fn name(&mut self, node: u32, name: &str) {
        self.nodes[node as usize].name = Some(name.into());
    }

    /// Adds a rod that is as long as it is placed.
    pub fn link(&mut self, a: u32, b: u32, spring: Spring) {
        self.links.push(Link::rod([a, b], spring));
    }

    /// Adds a bend of this stiffness in N·m per radian, if it has any.
    pub fn bend(&mut self, nodes: &[u32], stiffness: f64) {
        self.bends.extend((stiffness > 0.0).then(|| Bend { nodes: nodes.iter().copied().collect(), stiffness }));
    }

    /// Its faces, where its nodes start.
    pub fn surface(&self) -> Mesh {
        Mesh { vertices: self.nodes.iter().map(|node| node.position).collect(), triangles: self.faces.clone() }
    }

    /// Adds two triangles. The corners go anticlockwise, seen from the front.
    pub fn quad(&mut self, [a, b, c, d]: [u32; 4]) {
        self.faces.extend([[a, b, c], [a, c, d]]);
    }
}
