//! Reading a world. Each array is a copy, with a row for each node or link in the CSV's order.

use std::collections::HashMap;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PySlice};
use sinew::{BodyId, Event, NodeId, Reaction, Thing};

use super::World;
use crate::arguments::Key;
use crate::arrays::{Column, Table, column, matrix, record, table, triangles, vector, vectors};
use crate::error::Raise;

type Object<'py> = Bound<'py, PyAny>;

/// The row of each body's first node.
struct Rows(HashMap<BodyId, usize>);

impl Rows {
    fn of(world: &sinew::World) -> Self {
        let first = |next: &mut usize, body: sinew::Body| {
            Some((body.id(), std::mem::replace(next, *next + body.nodes().len())))
        };
        Self(world.bodies().scan(0, first).collect())
    }

    fn row(&self, node: NodeId) -> Option<usize> {
        Some(self.0.get(&node.body())? + node.index())
    }
}

impl World {
    fn view(&self, body: &Key) -> PyResult<sinew::Body<'_>> {
        self.0.body(body.body(&self.0)?).raise()
    }

    /// A body's name, or a collider's name or else its index.
    fn thing<'py>(&self, py: Python<'py>, thing: Thing) -> PyResult<Object<'py>> {
        match thing {
            Thing::Body(body) => body.name().into_bound_py_any(py),
            Thing::Collider(collider) => match collider.name() {
                Some(name) => name.into_bound_py_any(py),
                None => self.0.colliders().position(|own| own == collider).into_bound_py_any(py),
            },
            _ => Ok(py.None().into_bound(py)),
        }
    }

    fn contacts_of<'a, 'py>(
        &self,
        py: Python<'py>,
        all: impl Iterator<Item = sinew::Contact<'a>>,
    ) -> PyResult<Vec<Object<'py>>> {
        let contact = |own: sinew::Contact| {
            let [point, normal, force] = [own.point.coords, *own.normal, own.force].map(|own| vector(py, own));
            record(py, "Contact", (own.body.name(), self.thing(py, own.other)?, point, normal, force, own.began))
        };
        all.map(contact).collect()
    }
}

fn reaction(py: Python<'_>, own: Reaction) -> PyResult<Object<'_>> {
    record(py, "Reaction", (vector(py, own.impulse), vector(py, own.angular_impulse), vector(py, own.point.coords)))
}

#[pymethods]
impl World {
    #[getter]
    fn frame(&self) -> u64 {
        self.0.frame()
    }

    /// In s.
    #[getter]
    fn time(&self) -> f64 {
        self.0.time()
    }

    /// As in `sinew run --json`: two runs that have the same agree to the last bit.
    #[getter]
    fn state_hash(&self) -> String {
        format!("{:016x}", self.0.state_hash())
    }

    /// What was assumed, repaired or not met, so far.
    #[getter]
    fn warnings(&self) -> Vec<String> {
        self.0.warnings().to_vec()
    }

    /// Kinetic, gravitational and elastic, in J.
    #[getter]
    fn energy(&self) -> f64 {
        self.0.energy()
    }

    /// How the last step went.
    #[getter]
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let (own, whole) = (self.0.stats(), self.0.whole_strain());
        let (strain_rms, strain_max, governed) = (own.strain_rms, own.strain_max, own.governed_energy);
        let (substeps, redone, awake) = (own.substeps, own.redone_substeps, own.awake_islands);
        record(
            py,
            "Stats",
            (strain_rms, strain_max, whole.rms, whole.max, awake, substeps, redone, governed, own.broken_links),
        )
    }

    /// In m.
    #[getter]
    fn positions<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        vectors(py, self.0.nodes().map(|node| node.position().coords))
    }

    /// In m/s.
    #[getter]
    fn velocities<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        vectors(py, self.0.nodes().map(sinew::Node::velocity))
    }

    /// In kg.
    #[getter]
    fn masses<'py>(&self, py: Python<'py>) -> Column<'py> {
        column(py, self.0.nodes().map(sinew::Node::mass))
    }

    /// In m.
    #[getter]
    fn radii<'py>(&self, py: Python<'py>) -> Column<'py> {
        column(py, self.0.nodes().map(sinew::Node::radius))
    }

    #[getter]
    fn pinned<'py>(&self, py: Python<'py>) -> Column<'py, bool> {
        column(py, self.0.nodes().map(sinew::Node::is_pinned))
    }

    /// Of each node: "body.node", or "body.3".
    #[getter]
    fn node_names(&self) -> Vec<String> {
        self.0.nodes().map(sinew::Node::path).collect()
    }

    /// The row of a node that is written "body.node", or "body.3".
    fn find(&self, node: Key) -> PyResult<Option<usize>> {
        Ok(Rows::of(&self.0).row(node.node(&self.0)?))
    }

    /// The rows of the corners of all the bodies' triangles.
    #[getter]
    fn faces<'py>(&self, py: Python<'py>) -> PyResult<Table<'py, i64>> {
        let rows = Rows::of(&self.0);
        let firsts = self.0.bodies().map(|body| (rows.0[&body.id()] as i64, body.faces()));
        table(
            py,
            firsts.flat_map(|(first, faces)| faces.iter().map(move |face| face.map(|node| first + i64::from(node)))),
        )
    }

    /// The rows of each link's ends.
    #[getter]
    fn links<'py>(&self, py: Python<'py>) -> PyResult<Table<'py, i64>> {
        let rows = Rows::of(&self.0);
        table(py, self.0.links().map(|link| link.ends.map(|end| rows.row(end.id()).map_or(-1, |row| row as i64))))
    }

    /// Of each link: its mean over the last step, in N. It is negative in compression.
    #[getter]
    fn tensions<'py>(&self, py: Python<'py>) -> Column<'py> {
        column(py, self.0.links().map(|link| link.tension))
    }

    #[getter]
    fn strains<'py>(&self, py: Python<'py>) -> Column<'py> {
        column(py, self.0.links().map(|link| link.strain()))
    }

    /// In m.
    #[getter]
    fn rest_lengths<'py>(&self, py: Python<'py>) -> Column<'py> {
        column(py, self.0.links().map(|link| link.rest_length))
    }

    #[getter]
    fn broken<'py>(&self, py: Python<'py>) -> Column<'py, bool> {
        column(py, self.0.links().map(|link| link.broken))
    }

    /// The row of the link between two nodes.
    fn link_between(&self, a: Key, b: Key) -> PyResult<Option<usize>> {
        let id = self.0.link_between(a.node(&self.0)?, b.node(&self.0)?).raise()?;
        Ok(self.0.links().position(|link| link.id == id))
    }

    /// Their names, in order.
    #[getter]
    fn bodies(&self) -> Vec<&str> {
        self.0.bodies().map(sinew::Body::name).collect()
    }

    /// Their names, in order, or `None` for each that has none.
    #[getter]
    fn colliders(&self) -> Vec<Option<&str>> {
        self.0.colliders().map(sinew::Collider::name).collect()
    }

    /// One of them, as it is now.
    fn body<'py>(&self, py: Python<'py>, body: Key) -> PyResult<Object<'py>> {
        let own = self.view(&body)?;
        let first = Rows::of(&self.0).0[&own.id()];
        let rows = PySlice::new(py, first as isize, (first + own.nodes().len()) as isize, 1);
        let gauges = own.gauges().map(|own| record(py, "Gauges", (own.speed, own.gear, own.rpm))).transpose()?;
        let [center, velocity] = [own.center_of_mass().coords, own.velocity()].map(|own| vector(py, own));
        record(py, "Body", (own.name(), rows, own.mass(), center, velocity, gauges))
    }

    /// What is drawn of a body: its file's own vertices and triangles, a liquid's surface, or else its nodes and faces.
    fn surface<'py>(&self, py: Python<'py>, body: Key) -> PyResult<Object<'py>> {
        let (own, mut vertices, mut faces) = (self.view(&body)?, Vec::new(), Vec::new());
        for skin in own.skins() {
            faces.extend(skin.triangles.iter().map(|face| face.map(|corner| corner + vertices.len() as u32)));
            vertices.extend(skin.vertices);
        }
        if let Some(liquid) = own.liquid_surface() {
            (vertices, faces) = (liquid.vertices, liquid.triangles);
        } else if vertices.is_empty() {
            (vertices, faces) = (own.nodes().map(sinew::Node::position).collect(), own.faces().to_vec());
        }
        record(py, "Surface", (vectors(py, vertices.iter().map(|vertex| vertex.coords))?, triangles(py, &faces)?))
    }

    /// Each bone's name, and its 4×4 matrix in the world.
    fn bones<'py>(&self, py: Python<'py>, body: Key) -> PyResult<Bound<'py, PyDict>> {
        let bones = PyDict::new(py);
        for bone in self.view(&body)?.bones() {
            bones.set_item(bone.name, matrix(py, bone.transform.to_homogeneous())?)?;
        }
        Ok(bones)
    }

    /// The 4×4 matrix at the middle of each link of a body's rods.
    fn rod_frames<'py>(&self, py: Python<'py>, body: Key) -> PyResult<Object<'py>> {
        let rows = self.view(&body)?.rod_frames().flat_map(|frame| frame.to_homogeneous().transpose().data.0);
        table(py, rows)?.call_method1("reshape", (-1, 4, 4))
    }

    /// Its 4×4 matrix in the world.
    fn collider_pose<'py>(&self, py: Python<'py>, collider: Key) -> PyResult<Table<'py>> {
        matrix(py, self.0.collider(collider.collider(&self.0)?).raise()?.pose().to_homogeneous())
    }

    /// Those of all the emitters.
    #[getter]
    fn particles<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let all = || self.0.particles();
        let (positions, velocities) =
            (vectors(py, all().map(|own| own.position.coords))?, vectors(py, all().map(|own| own.velocity))?);
        let (ages, sizes) = (column(py, all().map(|own| own.age)), column(py, all().map(|own| own.size)));
        let (colors, emitters) =
            (table(py, all().map(|own| own.color))?, column(py, all().map(|own| own.emitter as i64)));
        record(py, "Particles", (positions, velocities, ages, sizes, colors, emitters))
    }

    /// What touched in the last step.
    #[getter]
    fn contacts<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        self.contacts_of(py, self.0.contacts())
    }

    /// Those that began in the last step, or in any of the last `advance`.
    #[getter]
    fn new_contacts<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        self.contacts_of(py, self.0.new_contacts())
    }

    /// Those that ended then.
    #[getter]
    fn ended_contacts<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        self.contacts_of(py, self.0.ended_contacts())
    }

    /// What yielded, broke or tore then.
    #[getter]
    fn events<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        let all = self.0.events();
        let links = self.0.links().take(if all.is_empty() { 0 } else { usize::MAX });
        let (links, nodes) = (HashMap::<_, usize>::from_iter(links.map(|link| link.id).zip(0..)), Rows::of(&self.0));
        let of_link = |kind: &str, time: f64, link, tension: f64| {
            record(py, "Event", (kind, time, links.get(&link), py.None(), tension))
        };
        let of_node =
            |kind: &str, time: f64, node| record(py, "Event", (kind, time, py.None(), nodes.row(node), py.None()));
        let event = |event: &Event| match *event {
            Event::Yielded { link, time, tension, .. } => Some(of_link("yielded", time, link, tension)),
            Event::Broke { link, time, tension, .. } => Some(of_link("broke", time, link, tension)),
            Event::Tore { link, time, tension, .. } => Some(of_link("tore", time, link, tension)),
            Event::Derailed { node, time, .. } => Some(of_node("derailed", time, node)),
            Event::TwistedOff { node, time, .. } => Some(of_node("twisted_off", time, node)),
            _ => None,
        };
        all.iter().filter_map(event).collect()
    }

    /// What a pin, or all of a body's, bore in the last step.
    fn pin_reaction<'py>(&self, py: Python<'py>, pins: Key) -> PyResult<Object<'py>> {
        reaction(py, self.0.pin_reaction(pins.target(&self.0)?).raise()?)
    }

    /// What a collider bore.
    fn collider_reaction<'py>(&self, py: Python<'py>, collider: Key) -> PyResult<Object<'py>> {
        reaction(py, self.0.collider_reaction(collider.collider(&self.0)?).raise()?)
    }

    /// All that a ray meets, the nearest first.
    fn cast_ray<'py>(&self, py: Python<'py>, origin: [f64; 3], direction: [f64; 3]) -> PyResult<Vec<Object<'py>>> {
        let hit = |own: sinew::Hit| {
            record(
                py,
                "Hit",
                (self.thing(py, own.thing)?, own.distance, vector(py, own.point.coords), vector(py, *own.normal)),
            )
        };
        self.0.cast_ray(origin, direction).raise()?.into_iter().map(hit).collect()
    }

    /// All that is within a sphere, in m.
    fn overlap_sphere<'py>(&self, py: Python<'py>, center: [f64; 3], radius: f64) -> PyResult<Vec<Object<'py>>> {
        self.0.overlap_sphere(center, radius).raise()?.into_iter().map(|thing| self.thing(py, thing)).collect()
    }

    /// Its row, or `None` if there are no nodes.
    fn nearest_node(&self, point: [f64; 3]) -> PyResult<Option<usize>> {
        Ok(self.0.nearest_node(point).raise()?.and_then(|node| Rows::of(&self.0).row(node.id())))
    }
}
