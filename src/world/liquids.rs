//! Pouring liquids, and reading them.

use nalgebra::{Point3, Vector3};

use super::clock::Span;
use super::{Body, Node, Origin, World};
use crate::engine::constraints::liquid::JetClock;
use crate::geometry::{isosurface, vertex_normals};

/// The surface of a liquid at one instant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LiquidSurface {
    /// In m.
    pub vertices: Vec<Point3<f64>>,
    /// Of each vertex: outward, and of unit length.
    pub normals: Vec<Vector3<f64>>,
    /// Anticlockwise from outside.
    pub triangles: Vec<[u32; 3]>,
}

impl World {
    /// Tells each jet how far it has got.
    pub(super) fn pour(&mut self, Span { start, end, .. }: Span) {
        for &body in &self.plan.poured {
            let Origin { since, moved } =
                self.origins.get(&self.scene.roster.bodies[body]).copied().unwrap_or_default();
            let component = self.plan.berths[body].component;
            let place = self.plan.members[component].partition_point(|&member| member < body);
            self.simulation.components[component]
                .time_jet(place, JetClock { start: start - since, end: end - since, moved });
        }
    }
}

impl<'a> Body<'a> {
    /// If it is a liquid, the side of the cube that each of its particles fills, in m.
    pub fn spacing(self) -> Option<f64> {
        self.part().settings.spacing
    }

    /// Its nodes, but for any particles that are still waiting at the mouth of its `emitter`, which come last.
    pub fn poured(self) -> impl ExactSizeIterator<Item = Node<'a>> {
        let since = self.world.origins.get(&self.id().0).map_or(0.0, |origin| origin.since);
        let poured = self.part().pouring().map(|pouring| pouring.particles_in(pouring.due(self.world.time() - since)));
        self.nodes().take(poured.unwrap_or(usize::MAX))
    }

    /// If it is a liquid, a closed surface around it, which is made anew on each call.
    ///
    /// ```
    /// use sinew::{BodyDef, ColliderDef, Rig, World};
    ///
    /// let honey = BodyDef::liquid([0.1; 3]).spacing(0.01).viscosity(5.0).position([0.0, 0.1, 0.0]);
    /// let mut world = World::new(&Rig::new().with_collider(ColliderDef::ground()).with_body(honey))?;
    /// world.step()?;
    /// let surface = world.bodies().find_map(|body| body.liquid_surface()).unwrap();
    /// assert!(surface.vertices.iter().all(|vertex| (0.04..0.16).contains(&vertex.y)));
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn liquid_surface(self) -> Option<LiquidSurface> {
        let spacing = self.spacing()?;
        let mesh = isosurface(&Vec::from_iter(self.poured().map(|node| node.position().coords)), spacing);
        let vertices = mesh.vertices.iter().map(|&vertex| vertex.into()).collect();
        Some(LiquidSurface {
            vertices,
            normals: vertex_normals(&mesh.triangles, &mesh.vertices),
            triangles: mesh.triangles,
        })
    }
}
