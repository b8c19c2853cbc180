//! Pouring liquids, and reading them.

use nalgebra::{Point3, Vector3};

use super::clock::Span;
use super::{Body, Node, Origin, World};
use crate::engine::Filter;
use crate::engine::constraints::liquid::JetClock;
use crate::geometry::{Vector, isosurface, vertex_normals};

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

    fn filter(self) -> Filter {
        let (component, first_node) = self.engine_place();
        component.body_from(first_node).filter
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
        self.surface_around(&Vec::from_iter(self.poured().map(|node| node.position().coords)))
    }

    /// The same, with its particles at these places in m.
    pub(crate) fn surface_around(self, particles: &[Vector]) -> Option<LiquidSurface> {
        // What is solid hides the surface that is in it, but through a thin wall that would look like a leak.
        let (spacing, filter) = (self.spacing()?, self.filter());
        let meshes = self.world.simulation.colliders.iter().filter(|own| !own.is_solid() && filter.admits(own.filter));
        let is_wall = |other: &Body| !other.faces().is_empty() && filter.admits(other.filter());
        let (meshes, sheets) = (Vec::from_iter(meshes), Vec::from_iter(self.world.bodies().filter(is_wall)));
        let mesh = isosurface(particles, spacing, |ray, reach| {
            let hits = meshes.iter().filter_map(|mesh| mesh.cast_within(ray, reach));
            let hits = hits.chain(sheets.iter().filter_map(|sheet| sheet.cast_within(ray, reach)));
            hits.map(|(distance, _)| distance).reduce(f64::min)
        });
        let vertices = mesh.vertices.iter().map(|&vertex| vertex.into()).collect();
        Some(LiquidSurface {
            vertices,
            normals: vertex_normals(&mesh.triangles, &mesh.vertices),
            triangles: mesh.triangles,
        })
    }
}
