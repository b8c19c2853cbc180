//! A body, as contact knows it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::cache::{CachedContact, SUNK};
use super::mesh::CollisionMesh;
use super::star::is_star_shaped;
use crate::engine::{Filter, Liquid, Party, Surface, Vector};
use crate::geometry::LazyTree;

#[derive(Clone, Debug)]
pub struct Body {
    /// Its place among all the world's.
    pub id: u32,
    /// Among its component's.
    pub nodes: Range<usize>,
    pub surface: Surface,
    pub filter: Filter,
    pub self_collision: bool,
    /// Whether it is filled with finite elements.
    pub is_solid: bool,
    /// Whether the coming frame is tried without self-collision, since it [is star-shaped](Self::is_star_shaped).
    pub is_clear_of_itself: bool,
    /// `None` if nothing but a plane could ever touch it.
    pub mesh: Option<Arc<CollisionMesh>>,
    /// Whether it has faces that bend.
    pub is_sheet: bool,
    /// Whether closed faces have nothing inside them.
    pub is_hollow: bool,
    /// What a skeleton's flesh takes up, in m³.
    pub flesh: Option<f64>,
    /// What that adds to its bones' radii, in m, once a liquid has asked.
    pub padding: OnceLock<f64>,
    /// What its nodes are particles of. A liquid has no collision mesh.
    pub liquid: Option<Liquid>,
    /// What it started inside, and passes through until it is out.
    pub ignored: Vec<Party>,
    /// In order of key: after the last frame, and after the one being tried.
    pub cached_contacts: Vec<CachedContact>,
    pub next_cached_contacts: Vec<CachedContact>,
    /// Over all its nodes, links and faces, for rays and overlaps.
    pub parts: LazyTree,
}

impl Body {
    /// One that touches nothing yet.
    pub fn new(id: u32, nodes: Range<usize>, surface: Surface, filter: Filter) -> Self {
        let (ignored, cached_contacts, next_cached_contacts) = Default::default();
        Self {
            id,
            nodes,
            surface,
            filter,
            self_collision: false,
            is_solid: false,
            is_clear_of_itself: false,
            mesh: None,
            is_sheet: false,
            is_hollow: false,
            flesh: None,
            padding: OnceLock::new(),
            liquid: None,
            ignored,
            cached_contacts,
            next_cached_contacts,
            parts: LazyTree::default(),
        }
    }

    /// Whether it is a solid that collides with itself, and that is [star-shaped](super::star) at these `positions` of its
    /// component's nodes. `number` gives the place of each among those.
    pub fn is_star_shaped(&self, positions: &[Vector], number: &[u32]) -> bool {
        let position = |node: u32| positions[number[self.nodes.start + node as usize] as usize];
        let mesh = self.mesh.as_deref().filter(|_| self.self_collision && self.is_solid);
        mesh.is_some_and(|mesh| is_star_shaped(mesh, position))
    }

    /// In the coming frame.
    pub fn may_touch_itself(&self) -> bool {
        self.self_collision && !self.is_clear_of_itself
    }

    /// Whether any of its nodes has been crushed into a collider.
    pub fn is_sunk(&self) -> bool {
        self.cached_contacts.iter().any(|cached| cached.0.kinds == SUNK)
    }

    /// Whether it may touch something with this filter. Of two bodies, the first is to be asked.
    pub fn admits(&self, other: Party, filter: Filter) -> bool {
        if other == Party::Body(self.id) {
            return self.may_touch_itself();
        }
        self.filter.admits(filter) && !self.ignored.contains(&other)
    }
}
