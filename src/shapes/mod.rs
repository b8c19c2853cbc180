//! Expands a rig's bodies into plain nodes, links, limits and faces.

mod armature;
mod assembly;
mod beam;
mod body;
mod cast;
mod census;
mod character;
mod cloth;
mod collider;
mod controls;
mod cover;
mod cue;
mod deformation;
mod detail;
mod drivetrain;
mod emitter;
mod equipment;
pub mod extremities;
mod fabric;
mod filling;
mod garment;
mod gear;
mod groups;
mod lattice;
mod liquid;
mod material;
mod mesh;
mod names;
mod openings;
mod paint;
mod pins;
mod rods;
mod rope;
mod seams;
mod sheet;
mod size;
mod skeleton;
mod tear;
mod tetrahedra;
mod vehicle;
mod weave;
pub mod wheels;
mod written;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use armature::{Armature, SpringBone};
pub use assembly::{Assembly, Element, Link, Node};
pub use beam::{Extras, LinkModel};
pub use body::Body;
pub use cast::Roster;
pub use census::Census;
pub use character::{Costume, Fitting, Mount, Palette, Wardrobe};
pub use collider::Collider;
use controls::Control;
pub use cover::{Cover, Seats};
pub use cue::Cue;
pub use emitter::Emitter;
#[cfg(feature = "viewer")]
pub use fabric::Fabric;
pub use garment::Garment;
use groups::Groups;
use names::Names;
pub use rods::describe_rods;
pub use size::Size;
pub use skeleton::human::SIDES;
pub use skeleton::{Intent, Routine, Skeleton};

use crate::error::{Checked, Fault, try_each};
use crate::geometry::SHORTEST;
use crate::import::Location;
use crate::rig::{self, Document, NodeRef};

/// What a particle takes, in a list that has just doubled.
const PARTICLE_BYTES: f64 = 150.0;

/// What a cell of smoke's air takes.
const SMOKE_CELL_BYTES: f64 = 100.0;

/// The index of a body, and of a node in it.
pub type Address = (u32, u32);

/// A rig with every body expanded and every reference resolved.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The rig, [emptied](Document::emptied).
    pub setting: Document,
    /// Shared, so that a scene is cheap to copy when one of them changes.
    pub bodies: Vec<Arc<Body>>,
    /// By serial number, each that has changed, as it started.
    pub originals: BTreeMap<u32, Arc<Body>>,
    pub colliders: Vec<Arc<Collider>>,
    /// The links between bodies.
    pub ties: Vec<Link<Address>>,
    pub roster: Roster,
    body_names: Names,
    collider_names: Names,
    groups: Groups,
    /// Of each body, and of each collider.
    pub body_groups: Vec<groups::Bits>,
    pub collider_groups: Vec<groups::Bits>,
    pub controls: Vec<Control>,
    pub garments: Vec<Garment>,
    pub emitters: Vec<Emitter>,
    /// In order of time.
    pub script: Arc<Vec<Cue>>,
}

impl Scene {
    /// Of a rig that includes no other. `folder` is what its files are relative to.
    pub fn expand(rig: &Document, folder: &Location) -> Checked<Self> {
        let (mut scene, mut wardrobe) = (Self { setting: rig.emptied(), ..Self::default() }, Wardrobe::of(rig));
        let gravity = rig.gravity.into();
        let (mut foreseen, mut made) = (Size::default(), Size::default());
        let mut foresee =
            |bodies: &[rig::Body]| try_each("bodies", bodies, |body| foreseen.and(body).map(|size| foreseen = size));
        foresee(&rig.bodies).and_then(|_| try_each("script", &rig.script, |cue| foresee(&cue.bodies)))?;
        foreseen.affordable("")?;
        try_each("bodies", &rig.bodies, |body| {
            let name = body.name.clone().unwrap_or(format!("body{}", scene.bodies.len()));
            let body = Body::expand(body, name, gravity, folder, &mut wardrobe)?;
            made = (made + Size::of(&body.assembly)).checked("")?;
            // The size of what is from a file is known only now.
            if body.assembly.cover.is_some() || body.assembly.costume.is_some() {
                made.affordable("")?;
            }
            scene.list_body(body.into())
        })?;
        try_each("colliders", &rig.colliders, |collider| {
            scene.add_collider(Collider::expand(collider, folder)?.into())
        })?;
        let particles: f64 = rig.emitters.iter().map(rig::Emitter::most_alive).sum();
        crate::memory::check(particles * PARTICLE_BYTES)
            .map_err(|cause| Fault::new("emitters", format!("a world of {particles:.0} particles {cause}")))?;
        scene.emitters = try_each("emitters", &rig.emitters, |emitter| Emitter::expand(emitter, folder))?;
        let cells: usize = scene.emitters.iter().filter_map(Emitter::smoke).map(|smoke| smoke.grid.cell_count()).sum();
        crate::memory::check(cells as f64 * SMOKE_CELL_BYTES).map_err(|cause| {
            Fault::new("emitters", format!("smoke of {cells} cells {cause}; lower its `resolution`"))
        })?;
        scene.bind_garments()?;
        try_each("links", &rig.links, |link| {
            let ends = scene.ends_of(link)?;
            scene.add_tie(link, ends, ends.map(|end| scene.node(end).position))
        })?;
        let cues = Vec::from_iter(rig.script.iter().enumerate());
        let mut script =
            try_each("script", &cues, |&(index, cue)| Cue::expand(cue, index, gravity, folder, &mut wardrobe))?;
        script.sort_by(|a, b| a.written.time.total_cmp(&b.written.time));
        scene.script = script.into();
        scene.list_controls();
        Ok(scene)
    }

    /// Refuses the masks and controls of the rig that it is from, if they name nothing. Once a world has changed, they may.
    pub fn check_names(&self, rig: &Document) -> Checked {
        let bodies = rig.all_bodies().map(|body| [&body.groups, &body.mask]);
        let check = groups::mask_check(bodies.chain(rig.all_colliders().map(|own| [&own.groups, &own.mask])));
        try_each("bodies", &self.bodies, |body| check(body.groups()))?;
        try_each("colliders", &self.colliders, |collider| check(collider.groups()))?;
        let adds = rig.script.iter().any(|cue| cue.kind == rig::CueKind::Add);
        let mut controls = rig.controls.keys().filter(|_| !adds);
        controls.try_for_each(|name| self.find_controls(name).map(drop)).map_err(|fault| fault.under("controls"))
    }

    /// For a change that a reset undoes.
    pub fn body_mut(&mut self, index: usize) -> &mut Body {
        self.originals.entry(self.roster.bodies[index]).or_insert_with(|| self.bodies[index].clone());
        let body = Arc::make_mut(&mut self.bodies[index]);
        body.census.take();
        body
    }

    /// Its bodies, their originals, and those that its script adds.
    pub fn all_bodies(&self) -> impl Iterator<Item = &Arc<Body>> {
        self.bodies.iter().chain(self.originals.values()).chain(self.script.iter().flat_map(|cue| &cue.bodies))
    }

    pub fn all_bodies_mut(&mut self) -> impl Iterator<Item = &mut Body> {
        let cued = Arc::make_mut(&mut self.script).iter_mut().flat_map(|cue| &mut cue.bodies);
        self.bodies.iter_mut().chain(self.originals.values_mut()).chain(cued).map(Arc::make_mut)
    }

    pub fn find_collider(&self, name: &str) -> Checked<u32> {
        let missing =
            || Fault::new("", format!("no collider is named `{name}`{}", self.collider_names.suggest(name, &[])));
        self.collider_names.named(name).ok_or_else(missing)
    }

    /// "body.node", as [`Scene::find`] takes it.
    pub fn path(&self, (body, node): Address) -> String {
        format!("{}.{}", self.bodies[body as usize].name, self.bodies[body as usize].label(node))
    }

    pub fn node(&self, (body, node): Address) -> &Node {
        &self.bodies[body as usize].assembly.nodes[node as usize]
    }

    pub fn find_body(&self, name: &str) -> Checked<u32> {
        let missing = || Fault::new("", format!("no body is named `{name}`{}", self.body_names.suggest(name, &[])));
        self.body_names.named(name).ok_or_else(missing)
    }

    /// Finds "body.node" or "body.3". Either name may itself hold dots.
    pub fn find(&self, path: &str) -> Checked<Address> {
        let mut missing = None;
        for (dot, _) in path.match_indices('.') {
            let Some(body) = self.body_names.named(&path[..dot]) else { continue };
            match self.bodies[body as usize].node_names.labelled(&path[dot + 1..]) {
                Ok(node) => return Ok((body, node)),
                Err(fault) => missing = Some(fault),
            }
        }
        let fault = missing.or_else(|| self.find_body(path.split_once('.')?.0).err());
        Err(fault.unwrap_or_else(|| Fault::new("", format!("say which body `{path}` is in: write \"body.{path}\""))))
    }

    /// A rig of nothing but nodes and links that expands to this scene exactly.
    pub fn spelled_out(&self) -> Document {
        let colliders = self.colliders.iter().map(|collider| collider.written.clone()).collect();
        let emitters = self.emitters.iter().map(|emitter| emitter.written.clone()).collect();
        let bodies = self.bodies.iter().map(|body| body.spelled_out()).collect();
        let links = self.ties.iter().map(|tie| self.spelled_out_tie(tie)).collect();
        let script = self.script.iter().map(Cue::spelled_out).collect();
        Document { colliders, emitters, bodies, links, script, ..self.setting.clone() }
    }

    fn spelled_out_tie(&self, tie: &Link<Address>) -> rig::Link {
        tie.spelled_out(tie.ends.map(|end| NodeRef::Name(self.path(end))))
    }

    /// What was assumed or repaired.
    pub fn warnings(&self) -> Vec<String> {
        let repairs = self.colliders.iter().enumerate().flat_map(|(index, collider)| {
            collider.warnings.iter().map(move |warning| format!("collider {index}: {warning}"))
        });
        let repairs = repairs.chain(self.emitters.iter().enumerate().flat_map(|(index, emitter)| {
            emitter.warnings.iter().map(move |warning| format!("emitter {index}: {warning}"))
        }));
        let own = self.bodies.iter().flat_map(|body| &body.assembly.links).map(|link| (link.spring, link.rest_length));
        let links = own.chain(self.ties.iter().map(|tie| (tie.spring, tie.rest_length)));
        let short = links.filter(|&(spring, length)| spring.stiffness.is_infinite() && length < SHORTEST).count();
        let welds = (short > 0).then(|| {
            format!("rigid links of no length ({short} here) take very many substeps; use one node for both ends, or a spring")
        });
        let misfit =
            |garment: &Garment| Some(format!("body `{}`: {}", self.bodies[garment.body].name, garment.misfit?));
        let has_air = self.setting.air.is_some_and(|air| air.density > 0.0);
        let idle = self.bodies.iter().flat_map(|body| {
            let parts = body.assembly.equipment.idle_parts(has_air, self.setting.water.is_some());
            parts.map(|warning| format!("body `{}`: {warning}", body.name))
        });
        let misfits = self.garments.iter().filter_map(misfit);
        self.bodies
            .iter()
            .flat_map(|body| body.warnings())
            .chain(idle)
            .chain(misfits)
            .chain(repairs)
            .chain(welds)
            .collect()
    }
}
