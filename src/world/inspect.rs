//! Reading a running world.

use std::borrow::Cow;

use nalgebra::{Point3, Vector3};

use super::{BodyId, NodeId, World, check};
use crate::engine::constraints::distance::Strain;
use crate::error::Result;
use crate::shapes::{self, Address};

/// One of a world's bodies.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    pub(super) world: &'a World,
    pub(super) index: u32,
}

/// A point mass, as it is now.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    world: &'a World,
    address: Address,
}

/// How the last step went. A component is a body, or several that are linked together.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// The solver's error: the RMS strain of rigid links, stiff sheets and solids, beyond what their material gives.
    pub strain_rms: f64,
    /// The largest magnitude of that. Each solid counts by its own RMS.
    pub strain_max: f64,
    /// The components that were stepped, and not asleep.
    pub awake_islands: usize,
    /// Those of them that a GPU stepped.
    pub islands_on_gpu: usize,
    /// The substeps of all, added up.
    pub substeps: u64,
    /// The further substeps of attempts that were not good enough, and were redone.
    pub redone_substeps: u64,
    /// What the governor took out of the nodes' velocities because the solver had gained it, in J. If this is a noticeable share
    /// of the energy, the motion is damped for no physical reason; a lower tolerance reduces it.
    pub governed_energy: f64,
    /// The links that have broken, in it and before it.
    pub broken_links: usize,
}

impl World {
    /// The bodies: the rig's in its order, and then those that were added.
    pub fn bodies(&self) -> impl ExactSizeIterator<Item = Body<'_>> {
        (0..self.scene.bodies.len() as u32).map(|index| self.body_at(index))
    }

    /// The body that a handle stands for.
    pub fn body(&self, id: BodyId) -> Result<Body<'_>> {
        Ok(self.body_at(self.scene.body_index(id)? as u32))
    }

    pub(super) fn body_at(&self, index: u32) -> Body<'_> {
        Body { world: self, index }
    }

    /// Every node, body by body.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.bodies().flat_map(Body::nodes)
    }

    /// The node that a handle stands for.
    pub fn node(&self, id: NodeId) -> Result<Node<'_>> {
        Ok(Node { world: self, address: self.scene.node_address(id)? })
    }

    /// The kinetic, gravitational and elastic energy of the unpinned nodes, in J. Height is
    /// measured from the origin.
    pub fn energy(&self) -> f64 {
        self.simulation.components.iter().fold(0.0, |sum, component| sum + component.energy(self.gravity))
    }

    /// How the last step went.
    pub fn stats(&self) -> Stats {
        let (mut stats, mut all) = (Stats::default(), Strain::default());
        for component in &self.simulation.components {
            for strain in component.strains() {
                all.links += strain.links;
                all.sum_of_squares += strain.sum_of_squares;
                stats.strain_max = stats.strain_max.max(strain.peak);
            }
            stats.awake_islands += usize::from(component.report.substeps > 0);
            stats.islands_on_gpu += usize::from(component.report.is_accelerated);
            stats.governed_energy += component.report.governed_energy;
            stats.substeps += u64::from(component.report.substeps);
            stats.redone_substeps += u64::from(component.report.substeps_tried - component.report.substeps);
        }
        Stats { strain_rms: all.rms(), broken_links: self.plan.broken_links, ..stats }
    }

    /// A 64-bit FNV-1a hash of every node's position and velocity and every particle's position, for
    /// telling whether two runs agree to the last bit.
    pub fn state_hash(&self) -> u64 {
        let numbers =
            self.nodes().flat_map(|node| [node.position().coords.data.0[0], node.velocity().data.0[0]]).flatten();
        let numbers = numbers.chain(self.particles().flat_map(|particle| particle.position.coords.data.0[0]));
        let bytes = numbers.flat_map(|number| (number + 0.0).to_le_bytes());
        bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
    }
}

impl PartialEq for Body<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.world, other.world) && self.index == other.index
    }
}

impl Eq for Body<'_> {}

impl<'a> Body<'a> {
    pub(super) fn part(self) -> &'a shapes::Body {
        &self.world.scene.bodies[self.index as usize]
    }

    /// Its component, and the place of its first node in that.
    pub(super) fn engine_place(self) -> (&'a crate::engine::Component, usize) {
        let berth = self.world.plan.berths[self.index as usize];
        (&self.world.simulation.components[berth.component], berth.first_node)
    }

    pub(super) fn node(self, node: u32) -> Node<'a> {
        Node { world: self.world, address: (self.index, node) }
    }

    #[cfg(feature = "viewer")]
    pub(crate) fn index(self) -> usize {
        self.index as usize
    }

    /// What to keep, to refer to it after the world has changed.
    pub fn id(self) -> BodyId {
        self.world.scene.body_id(self.index as usize)
    }

    /// Finds one of its nodes by name, or by index as in `"3"`.
    pub fn find(self, node: &str) -> Result<NodeId> {
        Ok(self.node(check(self.part().node_names.labelled(node))?).id())
    }

    /// Of all its nodes, in kg.
    pub fn mass(self) -> f64 {
        self.nodes().map(Node::mass).sum()
    }

    /// In m.
    pub fn center_of_mass(self) -> Point3<f64> {
        (self.nodes().map(|node| node.position().coords * node.mass()).sum::<Vector3<f64>>() / self.mass()).into()
    }

    /// Of its centre of mass, in m/s.
    pub fn velocity(self) -> Vector3<f64> {
        self.nodes().map(|node| node.velocity() * node.mass()).sum::<Vector3<f64>>() / self.mass()
    }

    /// The name that it was given, or else "body" and a number, which in a rig is its index.
    pub fn name(self) -> &'a str {
        &self.part().name
    }

    /// Its nodes, in the rig's order, and then those that tearing has made.
    pub fn nodes(self) -> impl ExactSizeIterator<Item = Node<'a>> {
        (0..self.part().assembly.nodes.len() as u32).map(move |node| self.node(node))
    }

    /// Its triangles, as indices into its nodes.
    pub fn faces(self) -> &'a [[u32; 3]] {
        &self.part().assembly.faces
    }

    /// Whether its faces part where they are overloaded, which gives it more nodes.
    pub fn can_tear(self) -> bool {
        self.part().settings.tears
    }

    /// Each node that slides, and the nodes of its rail in order, as indices into its nodes.
    pub fn slides(self) -> impl ExactSizeIterator<Item = (u32, &'a [u32])> {
        self.part().assembly.gear.slides.iter().map(|slide| (slide.node, &slide.rail[..]))
    }

    /// The red, green and blue that the rig gives it, each from 0 to 1.
    pub fn color(self) -> Option<[f64; 3]> {
        self.part().settings.color
    }
}

impl<'a> Node<'a> {
    fn part(self) -> &'a shapes::Node {
        self.world.scene.node(self.address)
    }

    /// Its component, and its place in that.
    pub(super) fn place(self) -> (usize, usize) {
        let berth = self.world.plan.berths[self.address.0 as usize];
        (berth.component, berth.first_node + self.address.1 as usize)
    }

    /// What to keep, to refer to it after the world has changed.
    pub fn id(self) -> NodeId {
        self.world.scene.node_id(self.address)
    }

    /// The body that it is part of.
    pub fn body(self) -> Body<'a> {
        Body { world: self.world, index: self.address.0 }
    }

    /// Its name, or else its index.
    pub fn label(self) -> Cow<'a, str> {
        self.body().part().label(self.address.1)
    }

    /// Its body's name, a dot and its label, as [`World::find`] takes them.
    pub fn path(self) -> String {
        self.world.scene.path(self.address)
    }

    /// In m.
    pub fn position(self) -> Point3<f64> {
        let (component, node) = self.place();
        self.world.simulation.components[component].position(node).into()
    }

    /// In m/s, at the same instant as the position.
    pub fn velocity(self) -> Vector3<f64> {
        let (component, node) = self.place();
        self.world.simulation.components[component].velocity(node)
    }

    /// In kg.
    pub fn mass(self) -> f64 {
        self.part().mass
    }

    /// In m.
    pub fn radius(self) -> f64 {
        self.part().radius
    }

    /// Its place in a texture, from the top left, if it is of a generated cloth or was given one. A file's are in its
    /// [skins](Body::skins).
    pub fn uv(self) -> Option<[f32; 2]> {
        Some(self.part().uv).filter(|uv| !uv[0].is_nan())
    }

    /// Whether it stays where it is put.
    pub fn is_pinned(self) -> bool {
        self.part().pinned
    }
}
