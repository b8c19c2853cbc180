//! Changing a running world. What is added is written with a rig's keys.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use sinew::nalgebra::{Isometry3, Point3};
use sinew::{BodyDef, ColliderDef, LinkDef, NodeId};

use super::World;
use crate::arguments::{self, Key, json, node_count, pose, staged};
use crate::arrays::{Numbers, rows_of};
use crate::error::Raise;

fn or_empty<'py>(py: Python<'py>, keys: Option<Bound<'py, PyDict>>) -> Bound<'py, PyAny> {
    keys.unwrap_or_else(|| PyDict::new(py)).into_any()
}

#[pymethods]
impl World {
    /// Adds a body that has these keys, and returns its name. A `mesh` may have arrays of `vertices` and `faces` for a file.
    #[pyo3(signature = (**keys))]
    fn add_body<'py>(&mut self, py: Python<'py>, keys: Option<Bound<'py, PyDict>>) -> PyResult<String> {
        let add = |json: &str| py.detach(|| self.0.add_body(BodyDef::from_json(json)?)).raise();
        let id = staged("body", &or_empty(py, keys), add)?;
        Ok(self.0.body(id).raise()?.name().to_owned())
    }

    /// And the links that tie it to others. The nodes after it move up.
    fn remove_body(&mut self, body: Key) -> PyResult<()> {
        self.0.remove_body(body.body(&self.0)?).raise()
    }

    /// Adds a collider that has these keys, and returns its index.
    #[pyo3(signature = (**keys))]
    fn add_collider<'py>(&mut self, py: Python<'py>, keys: Option<Bound<'py, PyDict>>) -> PyResult<usize> {
        let add = |json: &str| py.detach(|| self.0.add_collider(ColliderDef::from_json(json)?)).raise();
        staged("collider", &or_empty(py, keys), add)?;
        Ok(self.0.colliders().len() - 1)
    }

    fn remove_collider(&mut self, collider: Key) -> PyResult<()> {
        self.0.remove_collider(collider.collider(&self.0)?).raise()
    }

    /// Ties two nodes with a link that has these keys, and returns its row.
    #[pyo3(signature = (a, b, /, **keys))]
    fn add_link(&mut self, a: Key, b: Key, keys: Option<Bound<PyDict>>) -> PyResult<usize> {
        let (a, b) = (a.node(&self.0)?, b.node(&self.0)?);
        let link = keys.map_or(Ok(LinkDef::rod()), |keys| LinkDef::from_json(&json(&keys)?).raise())?;
        self.0.add_link(a, b, link).raise()?;
        Ok(self.0.links().count() - 1)
    }

    /// One that ties two bodies. A body's own can only be cut.
    fn remove_link(&mut self, link: Key) -> PyResult<()> {
        self.0.remove_link(link.link(&self.0)?).raise()
    }

    /// A sheet parts at these links, and any other breaks.
    fn cut(&mut self, links: &Bound<PyAny>) -> PyResult<()> {
        let all = Vec::from_iter(self.0.links().map(|link| link.id));
        let links = arguments::keys(links, all.len())?;
        let find = |link: &Key| link.among(&all).map_or_else(|| link.link(&self.0), Ok);
        self.0.cut(&links.iter().map(find).collect::<PyResult<Vec<_>>>()?).raise()
    }

    /// Winches a link to this length in the coming step, in m.
    fn set_length(&mut self, link: Key, length: f64) -> PyResult<()> {
        self.0.set_length(link.link(&self.0)?, length).raise()
    }

    /// On a node or a whole body, for the coming frame, in N.
    fn add_force(&mut self, target: Key, force: [f64; 3]) -> PyResult<()> {
        self.0.add_force(target.target(&self.0)?, force).raise()
    }

    /// On each node, for the coming frame, in N.
    fn add_forces(&mut self, forces: Numbers) -> PyResult<()> {
        let forces = rows_of(&forces, node_count(&self.0), "forces")?;
        let pushed = Vec::from_iter(
            self.0.nodes().zip(forces).filter(|(_, force)| *force != [0.0; 3]).map(|(node, force)| (node.id(), force)),
        );
        pushed.into_iter().try_for_each(|(node, force)| self.0.add_force(node, force)).raise()
    }

    /// To a node or a whole body, at once, in N·s.
    fn add_impulse(&mut self, target: Key, impulse: [f64; 3]) -> PyResult<()> {
        self.0.add_impulse(target.target(&self.0)?, impulse).raise()
    }

    /// Holds a node where it is, or frees it.
    #[pyo3(signature = (node, pinned = true))]
    fn set_pinned(&mut self, node: Key, pinned: bool) -> PyResult<()> {
        self.0.set_pinned(node.node(&self.0)?, pinned).raise()
    }

    /// Takes a pin there during the coming frame, in m.
    fn move_pin(&mut self, node: Key, position: [f64; 3]) -> PyResult<()> {
        self.0.move_pin(node.node(&self.0)?, position).raise()
    }

    /// The same of several.
    fn move_pins(&mut self, nodes: &Bound<PyAny>, positions: Numbers) -> PyResult<()> {
        let all = Vec::from_iter(self.0.nodes().map(sinew::Node::id));
        let nodes = arguments::keys(nodes, all.len())?;
        let positions = rows_of(&positions, nodes.len(), "positions")?;
        let find = |node: &Key| node.among(&all).map_or_else(|| node.node(&self.0), Ok);
        let pins: Vec<NodeId> = nodes.iter().map(find).collect::<PyResult<_>>()?;
        pins.into_iter().zip(positions).try_for_each(|(pin, position)| self.0.move_pin(pin, position)).raise()
    }

    /// Turns the pin at an end of a rope that has `twisting`, at once.
    fn twist_pin(&mut self, node: Key, degrees: f64) -> PyResult<()> {
        self.0.twist_pin(node.node(&self.0)?, degrees).raise()
    }

    /// Pulls a node toward a point, in m, until `drop_grab`.
    fn grab(&mut self, node: Key, target: [f64; 3]) -> PyResult<()> {
        self.0.grab(node.node(&self.0)?, target).raise()
    }

    fn drop_grab(&mut self, node: Key) -> PyResult<()> {
        self.0.drop_grab(node.node(&self.0)?).raise()
    }

    /// Takes a collider there during the coming frame, in m. Without a `rotation` in degrees, it keeps its own.
    #[pyo3(signature = (collider, position, rotation = None))]
    fn move_collider(&mut self, collider: Key, position: [f64; 3], rotation: Option<[f64; 3]>) -> PyResult<()> {
        let id = collider.collider(&self.0)?;
        let unturned = Isometry3::from_parts(position.into(), self.0.collider(id).raise()?.pose().rotation);
        self.0.move_collider(id, rotation.map_or(unturned, |rotation| pose(position, rotation))).raise()
    }

    /// At once, with all that is tied to it: turns it about the origin by `rotation` in degrees, and moves it by `offset` in m.
    #[pyo3(signature = (body, offset, rotation = [0.0; 3]))]
    fn teleport_by(&mut self, body: Key, offset: [f64; 3], rotation: [f64; 3]) -> PyResult<()> {
        self.0.teleport_by(body.body(&self.0)?, pose(offset, rotation)).raise()
    }

    /// The same of a collider, which pushes nothing on its way.
    #[pyo3(signature = (collider, offset, rotation = [0.0; 3]))]
    fn teleport_collider_by(&mut self, collider: Key, offset: [f64; 3], rotation: [f64; 3]) -> PyResult<()> {
        self.0.teleport_collider_by(collider.collider(&self.0)?, pose(offset, rotation)).raise()
    }

    /// Puts a body back as it started, and mends it.
    fn reset(&mut self, body: Key) -> PyResult<()> {
        self.0.reset(body.body(&self.0)?).raise()
    }

    /// Has a body that has bones follow its pose or clip exactly, which it fades into over these seconds; or lets it go.
    #[pyo3(signature = (body, kinematic, seconds = 0.3))]
    fn set_kinematic(&mut self, body: Key, kinematic: bool, seconds: f64) -> PyResult<()> {
        self.0.set_kinematic(body.body(&self.0)?, kinematic, seconds).raise()
    }

    /// Sets those of a body's muscles that are given: each limb's `tone`, a `pose` to hold or a `clip` to follow, bones to `turn`
    /// from that in degrees, and points for bones to `reach`.
    #[pyo3(signature = (body, *, tone = None, pose = None, clip = None, repeat = true, turn = None, reach = None, reflexes = None, assist = None))]
    #[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn set_muscles(
        &mut self,
        body: Key,
        tone: Option<Bound<PyDict>>,
        pose: Option<&str>,
        clip: Option<&str>,
        repeat: bool,
        turn: Option<BTreeMap<String, [f64; 3]>>,
        reach: Option<BTreeMap<String, Option<[f64; 3]>>>,
        reflexes: Option<bool>,
        assist: Option<f64>,
    ) -> PyResult<()> {
        let mut muscles = self.0.muscles(body.body(&self.0)?).raise()?;
        // A later limb may be part of an earlier one, so these keep their order.
        for (limb, tone) in tone.iter().flatten() {
            muscles.set_tone(&limb.extract::<String>()?, tone.extract()?).raise()?;
        }
        pose.iter().try_for_each(|pose| muscles.hold(pose).map(drop)).raise()?;
        clip.iter().try_for_each(|clip| muscles.follow(clip, repeat).map(drop)).raise()?;
        for (bone, angles) in turn.into_iter().flatten() {
            muscles.turn(&bone, self::pose([0.0; 3], angles).rotation).raise()?;
        }
        for (bone, point) in reach.into_iter().flatten() {
            muscles.reach(&bone, point.map(Point3::from)).raise()?;
        }
        reflexes.iter().try_for_each(|&reflexes| muscles.set_reflexes(reflexes).map(drop)).raise()?;
        assist.iter().try_for_each(|&assist| muscles.set_assist(assist).map(drop)).raise()
    }
}
