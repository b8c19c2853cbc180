//! How a body is drawn: faces as a skin, and nodes and links as balls and limbs.

use kiss3d::prelude::*;

use super::finish::{Finish, Textures};
use super::surface::{Shell, Skin};
use crate::geometry::unordered;
use crate::{Link, Node};

/// The radius, in stage units, at which a link with no thickness is drawn.
const WIRE: f32 = 0.004;

/// From this many balls and limbs on, a figure is drawn more simply.
const MANY: usize = 200;

/// A node, by its index in the whole world, and the radius that it is drawn at.
type Ball = (usize, f32);

pub struct Figure {
    skin: Skin,
    balls: Vec<Ball>,
    limbs: Vec<[Ball; 2]>,
    /// Reused, to save allocating it for every frame.
    shell: Shell,
    node: Option<SceneNode3d>,
}

/// What a figure is made from.
pub struct Parts<'a> {
    pub nodes: Vec<Node<'a>>,
    pub links: Vec<Link<'a>>,
    /// By index in the whole world.
    pub faces: Vec<[u32; 3]>,
    /// Whether its links are bones, and so are flesh whatever their ends.
    pub boned: bool,
}

impl Figure {
    /// `positions` are of every node in the world, `index` finds one there, and `scale` is in
    /// stage units per metre.
    pub fn new(
        parts: &Parts,
        positions: &[Vec3],
        index: impl Fn(Node) -> usize,
        scale: f64,
        color: Color,
        scene: &mut SceneNode3d,
    ) -> Self {
        let skin = Skin::new(&parts.faces, &[], positions);
        let mut in_skin = parts.faces.as_flattened().to_vec();
        in_skin.sort_unstable();
        // A closed skin hides the nodes inside it as well.
        let closed = is_closed(&parts.faces);
        let hidden =
            |node: Node| closed && node.radius() == 0.0 || in_skin.binary_search(&(index(node) as u32)).is_ok();
        // Among nodes with a radius, one without is scaffolding, such as a hinge's axis.
        let fleshed = parts.boned && parts.nodes.iter().any(|node| node.radius() > 0.0)
            || 2 * parts.nodes.iter().filter(|node| node.radius() > 0.0).count() > parts.nodes.len();
        let scaffold = |node: Node| fleshed && node.radius() == 0.0 && !node.is_pinned();
        let ball = |node: Node, least: f32| (index(node), ((node.radius() * scale) as f32).max(least));

        // A frame of beams is shown whole, and without balls for nodes of no size.
        let framed = parts.links.iter().any(|link| link.beam.is_some());
        let limb = |link: &Link| {
            let [a, b] = link.ends.map(|end| ball(end, WIRE));
            // Ends of like size make a limb. A bob on a thin pivot, or a spring, hangs on a string.
            let thinner = a.1.min(b.1);
            if a.1.max(b.1) > 2.5 * thinner && !parts.boned || link.body.is_none() {
                [(a.0, WIRE), (b.0, WIRE)]
            } else {
                [a, b]
            }
        };
        let shown = |link: &&Link| {
            link.body.is_none() || framed || !link.ends.into_iter().all(hidden) && !link.ends.into_iter().any(scaffold)
        };
        // A spring that does not collide is bracing; and hair is drawn without its many nodes.
        let hairy = !parts.links.is_empty() && parts.links.iter().all(|link| link.radius.is_none());
        let balls = parts.nodes.iter().filter(|&&node| {
            !(hidden(node) || scaffold(node) || hairy && parts.nodes.len() > MANY || framed && node.radius() == 0.0)
        });
        let mut figure = Self {
            skin,
            balls: balls.map(|&node| ball(node, if node.radius() > 0.0 { WIRE } else { 3.0 * WIRE })).collect(),
            limbs: parts
                .links
                .iter()
                .filter(|link| {
                    !link.broken && (link.body.is_none() || framed || link.radius.is_some() || link.stiffness.is_none())
                })
                .filter(shown)
                .map(limb)
                .collect(),
            shell: Shell::default(),
            node: None,
        };
        figure.shape(positions);
        figure.node = (!figure.shell.triangles.is_empty()).then(|| figure.shell.add_to(scene, color));
        figure
    }

    /// A part of a file's own surface, whose `faces` are of `positions`.
    pub fn of_patch(
        faces: &[[u32; 3]],
        finish: &Finish,
        positions: &[Vec3],
        color: Color,
        textures: &mut Textures,
        scene: &mut SceneNode3d,
    ) -> Self {
        let skin = Skin::new(faces, &finish.uvs, positions);
        let uvs = skin.uvs();
        let mut figure =
            Self { skin, balls: Vec::new(), limbs: Vec::new(), shell: Shell { uvs, ..Shell::default() }, node: None };
        figure.shape(positions);
        let mut node = figure.shell.add_to(scene, color);
        finish.apply(&mut node, color, textures);
        Self { node: Some(node), ..figure }
    }

    pub fn pose(&mut self, positions: &[Vec3]) {
        self.shape(positions);
        if let Some(node) = &mut self.node {
            self.shell.upload(node);
        }
    }

    fn shape(&mut self, positions: &[Vec3]) {
        let sides = match self.balls.len() + self.limbs.len() {
            0..MANY => 20,
            MANY..5000 => 8,
            _ => 4,
        };
        self.shell.clear();
        self.skin.shape(positions, &mut self.shell);
        for &(node, radius) in &self.balls {
            self.shell.add_ball(positions[node], radius, sides);
        }
        for limb in &self.limbs {
            self.shell.add_limb(limb.map(|(node, radius)| (positions[node], radius)), sides);
        }
    }
}

/// Whether there are faces, and each of their edges is shared.
fn is_closed(faces: &[[u32; 3]]) -> bool {
    let mut edges: Vec<[u32; 2]> =
        faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).map(unordered).collect();
    edges.sort_unstable();
    !edges.is_empty() && edges.chunk_by(|a, b| a == b).all(|same| same.len() > 1)
}
