//! Expands a rig's bodies into plain nodes, links, limits and faces.

mod assembly;
mod beam;
mod body;
mod character;
mod cloth;
mod collider;
mod controls;
mod cover;
mod emitter;
mod fabric;
mod filling;
mod garment;
mod groups;
mod lattice;
mod material;
mod mesh;
mod names;
mod pins;
mod rope;
mod sheet;
mod skeleton;
mod tear;

use std::path::Path;
use std::sync::Arc;

pub use assembly::{Assembly, Link, Node};
pub use beam::Extras;
pub use body::Body;
use character::Wardrobe;
pub use character::{Costume, Fitting};
pub use collider::Collider;
use controls::Control;
pub use controls::{BRAKE, THROTTLE};
pub use cover::Cover;
use emitter::Emitter;
use garment::Garment;
use names::{Names, distinct};
pub use skeleton::human::SIDES;
pub use skeleton::{Intent, Routine, Skeleton};

use crate::error::{Checked, Fault, try_each};
use crate::rig::{Document, NodeRef, Worn};

/// A link that is shorter than this has no length, in m.
const SHORT_LINK: f64 = 1e-6;

/// The index of a body, and of a node in it.
pub type Address = (u32, u32);

/// A rig with every body expanded and every reference resolved.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The rig, without its bodies, colliders and emitters.
    pub setting: Document,
    /// Shared, so that a scene is cheap to copy when one of them changes.
    pub bodies: Vec<Arc<Body>>,
    body_names: Names,
    pub colliders: Vec<Collider>,
    /// Of each body, and of each collider.
    pub body_groups: Vec<groups::Bits>,
    pub collider_groups: Vec<groups::Bits>,
    /// The links between bodies.
    pub ties: Vec<Link<Address>>,
    pub controls: Vec<Control>,
    pub garments: Vec<Garment>,
    pub emitters: Vec<Emitter>,
}

impl Scene {
    /// `folder` is what the rig's files are relative to.
    pub fn expand(rig: &Document, folder: &Path) -> Checked<Self> {
        let mut body_names = Names::default();
        let (mut indices, mut wardrobe) = (0.., Wardrobe::default());
        let bodies = try_each("bodies", &rig.bodies, |body| {
            let unnamed = format!("body{}", indices.next().unwrap_or_default());
            let name = body.name.clone().unwrap_or(unnamed);
            body_names.add(Some(&name))?;
            Body::expand(body, name, folder, &mut wardrobe).map(Arc::new)
        })?;
        let colliders = try_each("colliders", &rig.colliders, |collider| Collider::expand(collider, folder))?;
        let emitters = try_each("emitters", &rig.emitters, |emitter| Emitter::expand(emitter, folder))?;
        let ([body_groups, collider_groups], ties, garments) = (groups::resolve(rig)?, Vec::new(), Vec::new());
        let mut scene = Self {
            setting: rig.emptied(),
            bodies,
            body_names,
            colliders,
            body_groups,
            collider_groups,
            ties,
            controls: Vec::new(),
            garments,
            emitters,
        };
        scene.bind_garments()?;
        scene.ties = try_each("links", &rig.links, |link| {
            let ends = distinct("nodes", &link.nodes, |reference| match reference {
                NodeRef::Name(path) => scene.find(path),
                NodeRef::Index(index) => {
                    Err(Fault::new("", format!("say which body node {index} is in: write \"body.{index}\"")))
                }
            })?;
            let mut tie = Link::written(link, [ends[0], ends[1]], 1.0);
            tie.measure(tie.ends.map(|end| scene.node(end).position));
            Ok(tie)
        })?;
        scene.list_controls()?;
        Ok(scene)
    }

    /// Binds each node of each body that is `worn`.
    pub fn bind_garments(&mut self) -> Checked {
        let mut indices = 0..;
        let garments = try_each("bodies", &self.bodies, |body| {
            let index = indices.next().unwrap_or_default();
            let bind = |worn: &Worn| Garment::new(index, self.find_body(&worn.by)? as usize, &self.bodies);
            body.settings.worn.as_ref().map(bind).transpose().map_err(|fault| fault.under("worn.by"))
        })?;
        self.garments = garments.into_iter().flatten().collect();
        Ok(())
    }

    /// Adds one that needs no file and is in the default group, and names it.
    #[cfg(feature = "viewer")]
    pub fn add_body(&mut self, body: &crate::rig::Body) -> Checked {
        body.validate()?;
        let names = (self.bodies.len()..).map(|index| format!("body{index}"));
        let name = names.into_iter().find(|name| self.body_names.named(name).is_none()).unwrap_or_default();
        self.body_names.add(Some(&name))?;
        self.bodies.push(Body::expand(body, name, Path::new(""), &mut Wardrobe::default())?.into());
        self.body_groups.push([1, u64::MAX]);
        Ok(())
    }

    pub fn body_mut(&mut self, index: usize) -> &mut Body {
        Arc::make_mut(&mut self.bodies[index])
    }

    /// A link's body, or `None` for one between bodies, and its place among the links of that.
    pub fn link_at(&self, mut place: usize) -> Option<(Option<usize>, usize)> {
        for (index, body) in self.bodies.iter().enumerate() {
            match place.checked_sub(body.assembly.links.len()) {
                Some(later) => place = later,
                None => return Some((Some(index), place)),
            }
        }
        (place < self.ties.len()).then_some((None, place))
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
        let mut fault = Fault::new("", format!("say which body `{path}` is in: write \"body.{path}\""));
        if let Some((body, _)) = path.split_once('.') {
            fault = self.find_body(body).err().unwrap_or(fault);
        }
        for (dot, _) in path.match_indices('.') {
            let Some(body) = self.body_names.named(&path[..dot]) else { continue };
            match self.bodies[body as usize].node_names.node(&NodeRef::Name(path[dot + 1..].to_owned())) {
                Ok(node) => return Ok((body, node)),
                Err(missing) => fault = missing,
            }
        }
        Err(fault)
    }

    /// A rig of nothing but nodes and links that expands to this scene exactly.
    pub fn spelled_out(&self) -> Document {
        let colliders = self.colliders.iter().map(|collider| collider.written.clone()).collect();
        let emitters = self.emitters.iter().map(|emitter| emitter.written.clone()).collect();
        let mut rig = Document {
            colliders,
            emitters,
            bodies: self.bodies.iter().map(|body| body.spelled_out()).collect(),
            ..self.setting.clone()
        };
        rig.links.iter_mut().zip(&self.ties).for_each(|(link, tie)| link.broken = tie.broken);
        rig
    }

    /// What was assumed or repaired.
    pub fn warnings(&self) -> Vec<String> {
        let of_body = |body: &Arc<Body>| {
            body.assembly.warnings.iter().map(|warning| format!("body `{}`: {warning}", body.name)).collect::<Vec<_>>()
        };
        let empty = (self.bodies.is_empty() && self.emitters.is_empty()).then(|| "the rig has no bodies".to_owned());
        let repairs = self.colliders.iter().enumerate().flat_map(|(index, collider)| {
            collider.warnings.iter().map(move |warning| format!("collider {index}: {warning}"))
        });
        let repairs = repairs.chain(self.emitters.iter().enumerate().flat_map(|(index, emitter)| {
            emitter.warnings.iter().map(move |warning| format!("emitter {index}: {warning}"))
        }));
        let own = self.bodies.iter().flat_map(|body| &body.assembly.links).map(|link| (link.spring, link.rest_length));
        let links = own.chain(self.ties.iter().map(|tie| (tie.spring, tie.rest_length)));
        let short = links.filter(|&(spring, length)| spring.stiffness.is_infinite() && length < SHORT_LINK).count();
        let welds = (short > 0).then(|| {
            format!("rigid links of no length ({short} here) take very many substeps; use one node for both ends, or a spring")
        });
        self.bodies.iter().flat_map(of_body).chain(repairs).chain(welds).chain(empty).collect()
    }
}
