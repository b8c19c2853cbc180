//! Decides which of a character's joints become bones, and fits a capsule to each.

use nalgebra::Matrix4;

use super::flesh::{Flesh, Patch};
use super::humanoid::{Humanoid, Role};
use crate::error::{Checked, Fault};
use crate::geometry::{Vector, Winding, rotation};
use crate::import::gltf::{Gltf, Piece};

/// As shares of the character's size: a limb that reaches less far than the first rides along, and
/// no bone is shorter than the second.
const SMALL: (f64, f64) = (0.07, 0.025);

/// A joint with less than this share of the surface only has stray weights.
const STRAY: f64 = 5e-4;

/// A skeleton is a figure of its own if it has this many joints, and this share of the mean skeleton's surface.
const FEWEST_JOINTS: usize = 6;
const SMALLEST_FIGURE: f64 = 0.4;

/// No bone has less than this share of the mass, since a light one takes many substeps.
const LIGHTEST: f64 = 0.005;

/// The volume is sampled on a grid, which is turned by these degrees so that flat sides do not lie along it.
const ASKEW: [f64; 3] = [11.0, 23.0, 7.0];

/// A mesh's volume is believed if it is within these multiples of its capsules'.
const PLAUSIBLE_VOLUME: std::ops::Range<f64> = 0.3..1.5;

/// A bone ends at a child's joint unless its flesh is this many times as far from that line as from its own best.
const MISFIT: f64 = 1.3;

/// A bone's end that is within this many radii of the ground, or the second for a foot's, just touches it.
const GROUNDED: (f64, f64) = (1.5, 2.5);

/// No radius shrinks below this share of what it was, or of the shortest bone.
const THINNEST: f64 = 0.2;

/// A heel is this share of the foot's length behind the ankle.
const HEEL: f64 = 0.5;

/// A character as it stands in its bind pose.
pub struct Anatomy<'a> {
    pub gltf: &'a Gltf,
    pub flesh: Flesh,
    /// Of each node: where it is, in m, and the area of all that it moves, in m².
    pub places: Vec<Vector>,
    pub areas: Vec<f64>,
    /// Those that move any flesh, themselves or through others. Parents come first.
    pub joints: Vec<usize>,
    /// Of the joints that have flesh and none above them, the one that moves the most.
    pub root: usize,
    /// Whether it is seen in a mirror, so that what is named left is on its right.
    pub mirrored: bool,
}

/// A joint that becomes a bone.
pub struct Capsule {
    pub node: usize,
    /// An earlier capsule.
    pub parent: Option<usize>,
    pub role: Option<Role>,
    /// The joint at which it ends, if it does at one.
    pub end_node: Option<usize>,
    /// In m.
    pub ends: [Vector; 2],
    pub radii: [f64; 2],
    /// For a foot: a point behind the ankle that it stands on, as thick as its toe.
    pub heel: Option<Vector>,
    /// In m³.
    pub volume: f64,
}

impl<'a> Anatomy<'a> {
    pub fn new(gltf: &'a Gltf, pieces: &[&Piece], globals: &[Matrix4<f64>]) -> Checked<Self> {
        let flesh = Flesh::of(gltf, pieces, globals);
        let mut areas: Vec<f64> = flesh.patches.iter().map(Patch::area).collect();
        for &node in gltf.hierarchy.order.iter().rev() {
            gltf.hierarchy.nodes[node].parent.into_iter().for_each(|parent| areas[parent] += areas[node]);
        }
        let joints = gltf
            .hierarchy
            .order
            .iter()
            .copied()
            .filter(|&node| gltf.hierarchy.nodes[node].is_joint && areas[node] > 0.0)
            .collect();
        let places = globals.iter().map(|global| global.column(3).xyz()).collect();
        let mut anatomy = Self { gltf, flesh, places, areas, joints, root: 0, mirrored: false };
        let root = anatomy.fleshed().max_by(|&a, &b| anatomy.areas[a].total_cmp(&anatomy.areas[b]));
        let sound = anatomy.flesh.bounds.size().max() < 1e9 && anatomy.places.iter().all(|place| place.amax() < 1e9);
        anatomy.root =
            root.filter(|_| sound).ok_or_else(|| Fault::new("", "its skin has no area, or is over 1e9 m across"))?;
        anatomy.mirrored = globals[anatomy.root].determinant() < 0.0;
        anatomy.check_is_one()?;
        Ok(anatomy)
    }

    /// Refuses a file that has several figures, each on a skeleton of its own.
    fn check_is_one(&self) -> Checked {
        let hierarchy = &self.gltf.hierarchy;
        let tops =
            Vec::from_iter(self.joints.iter().copied().filter(|&joint| hierarchy.top_joint(joint) == Some(joint)));
        let total: f64 = tops.iter().map(|&top| self.areas[top]).sum();
        let is_figure = |&&top: &&usize| {
            let joints = hierarchy.subtree(top).filter(|&node| self.areas[node] > 0.0).count();
            joints >= FEWEST_JOINTS && self.areas[top] > SMALLEST_FIGURE * total / tops.len() as f64
        };
        let names =
            Vec::from_iter(tops.iter().filter(is_figure).map(|&top| format!("`{}`", hierarchy.nodes[top].name)));
        if names.len() > 1 {
            let (count, names) = (names.len(), names.join(", "));
            let cause = format!(
                "it holds {count} characters, whose top joints are {names}; make a body of each, with one of those as its `part`"
            );
            return Err(Fault::new("", cause));
        }
        Ok(())
    }

    /// The height of its lowest point along a direction, in m.
    pub fn floor(&self, up: Vector) -> f64 {
        self.flesh.bounds.center().dot(&up) - 0.5 * self.flesh.bounds.size().dot(&up.abs())
    }

    /// The joints that have flesh of their own. Parents come first.
    fn fleshed(&self) -> impl Iterator<Item = usize> {
        let total: f64 = self.flesh.patches.iter().map(Patch::area).sum();
        self.joints.iter().copied().filter(move |&node| self.flesh.patches[node].area() > STRAY * total)
    }

    /// In m.
    pub fn shortest_bone(&self) -> f64 {
        SMALL.1 * self.flesh.bounds.size().max()
    }

    /// Whether a node is the other, or is carried by it.
    pub fn is_under(&self, node: usize, above: usize) -> bool {
        self.gltf.hierarchy.lineage(node).any(|other| other == above)
    }

    /// All the flesh that a joint moves.
    pub fn patch_under(&self, above: usize) -> Patch {
        let mut patch = Patch::default();
        self.joints
            .iter()
            .filter(|&&node| self.is_under(node, above))
            .for_each(|&node| patch.absorb(&self.flesh.patches[node]));
        patch
    }

    /// The joints that become bones, with the root first and each after its parent.
    fn choose(&self, roles: &[Role], riding: &[usize]) -> Vec<usize> {
        let (fleshed, mut chosen) = (self.fleshed().collect::<Vec<_>>(), vec![self.root]);
        for &node in self.joints.iter().filter(|&&node| node != self.root) {
            let parent = self.carrier(node, &chosen).map_or(self.root, |index| chosen[index]);
            // Among a human's bones, only what hangs from its trunk, such as a tail, is another.
            let in_human = roles.iter().any(|role| {
                self.is_under(role.node, node)
                    || role.node == parent && (!role.side.0.is_empty() || role.part.name == "head")
            });
            let large = || {
                let reach = self.patch_under(node).reach(|point| (point - self.places[node]).norm());
                reach > SMALL.0 * self.flesh.bounds.size().max()
            };
            let continues =
                (self.places[node] - self.places[parent]).norm() < self.shortest_bone() && parent != self.root;
            if roles.iter().any(|role| role.node == node)
                || fleshed.contains(&node) && !riding.contains(&node) && !in_human && !continues && large()
            {
                chosen.push(node);
            }
        }
        chosen
    }

    /// The place among the `chosen` of the nearest that is, or carries, a node.
    fn carrier(&self, node: usize, chosen: &[usize]) -> Option<usize> {
        self.gltf.hierarchy.lineage(node).find_map(|above| chosen.iter().position(|&other| other == above))
    }

    /// The `riding` joints become no bones, unless they are a human's or the root.
    pub fn capsules(&self, humanoid: Option<&Humanoid>, riding: &[usize]) -> Vec<Capsule> {
        let roles = humanoid.map_or(&[][..], |humanoid| &humanoid.roles);
        let chosen = self.choose(roles, riding);
        let parent_of = |node: usize| {
            self.gltf.hierarchy.nodes[node].parent.and_then(|above| self.carrier(above, &chosen)).unwrap_or(0)
        };
        let mut patches = vec![Patch::default(); chosen.len()];
        self.joints
            .iter()
            .for_each(|&node| patches[self.carrier(node, &chosen).unwrap_or(0)].absorb(&self.flesh.patches[node]));

        let mut capsules = Vec::<Capsule>::new();
        for (index, (&node, patch)) in chosen.iter().zip(&patches).enumerate() {
            let (start, role) = (self.places[node], roles.iter().copied().find(|role| role.node == node));
            let free_end = patch.free_end(start, Vector::y() * self.shortest_bone());
            let apart = |&child: &usize| (self.places[child] - start).norm() > self.shortest_bone();
            let misfit = |child: usize| patch.distance_from([start, self.places[child]]);
            let children = chosen[1..].iter().copied().filter(|&child| parent_of(child) == index).filter(apart);
            let nearest = children.min_by(|&a, &b| misfit(a).total_cmp(&misfit(b)));
            let fitting = nearest.filter(|&child| misfit(child) < MISFIT * patch.distance_from([start, free_end]));
            let end_node = role.map_or(fitting, |role| role.end.filter(apart));
            let ends = [start, end_node.map_or(free_end, |child| self.places[child])];
            let radii = patch.radii(ends).map(|radius| radius.max(THINNEST * self.shortest_bone()));
            let (parent, volume) = ((index > 0).then(|| parent_of(node)), 0.25 * patch.area() * (radii[0] + radii[1]));
            capsules.push(Capsule { node, parent, role, end_node, ends, radii, heel: None, volume });
        }
        self.trim(&mut capsules, humanoid.map_or(Vector::y(), |humanoid| humanoid.facing * Vector::y()));
        capsules
    }

    /// Keeps the capsules within the character, and gives them its volume.
    fn trim(&self, capsules: &mut [Capsule], up: Vector) {
        let floor = self.floor(up);
        let estimate: f64 = capsules.iter().map(|capsule| capsule.volume).sum();
        // Its pieces may overlap, and may have holes.
        let mut askew = self.flesh.surface.clone();
        askew.vertices.iter_mut().for_each(|vertex| *vertex = rotation(ASKEW) * *vertex);
        let whole = Some(Winding::of(&askew).volume())
            .filter(|volume| PLAUSIBLE_VOLUME.contains(&(volume / estimate)))
            .unwrap_or(estimate);
        let total: f64 = capsules.iter().map(|capsule| capsule.volume.max(LIGHTEST * estimate)).sum();
        for index in 0..capsules.len() {
            // A joint is no thicker than what it is on, as a neck is not as thick as its head.
            let widest = capsules[index]
                .parent
                .map_or(f64::MAX, |parent| capsules[parent].radii[0].max(capsules[parent].radii[1]));
            let Capsule { ends, radii, heel, volume, role, .. } = &mut capsules[index];
            radii[0] = radii[0].min(widest);
            *volume = volume.max(LIGHTEST * estimate) * whole / total;
            let is_foot = role.is_some_and(|role| role.part.name == "foot");
            let stretch = if is_foot { GROUNDED.1 } else { GROUNDED.0 };
            for (radius, height) in radii.iter_mut().zip(ends.map(|end| end.dot(&up) - floor)) {
                *radius = if height < stretch * *radius { height.max(THINNEST * *radius) } else { *radius };
            }
            let span = ends[1] - ends[0];
            *heel = is_foot.then(|| ends[1] - (span - up * span.dot(&up)) * (1.0 + HEEL));
        }
    }
}
