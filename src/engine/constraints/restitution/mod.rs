//! Has a whole body, and not only the nodes that touch, rebound from solid colliders as its restitution says, and come to rest on them.

mod impact;
mod rebound;
mod settling;

use impact::Impacts;
use rebound::Rebound;
use settling::Settling;

use super::rigidity::{self, Bracing};
use super::{Constraint, Demands, Kick, Outcome, Site};
use crate::engine::blow::Recoil;
use crate::engine::collision::Nearby;
use crate::engine::nodes::Nodes;
use crate::engine::{StepContext, Substep};
use crate::geometry::DisjointSets;

/// A body of no more nodes than this carries its weight straight to its feet, and hardly rocks. Settling would only slow it.
const CORNERS: usize = 8;

/// What is known of a component's one body, apart from its links.
#[derive(Clone, Copy, Default)]
pub struct Bouncing {
    /// Whether it is a solid that a blow crosses within a substep.
    pub is_stiff: bool,
    /// Whether it is a solid that states a restitution.
    pub is_stated: bool,
    pub bracing: Bracing,
}

#[derive(Clone)]
pub enum Restitution {
    /// Each node bounces by itself from solid colliders, though the body may still take blows from other bodies.
    ByNode(Recoil),
    /// A stiff solid needs no settling, since its filter damps it.
    Rigid {
        impacts: Impacts,
        settling: Option<Settling>,
    },
    Soft(Rebound),
}

impl Restitution {
    pub fn recoil(&self) -> Recoil {
        match self {
            Self::ByNode(recoil) => *recoil,
            Self::Rigid { .. } => Recoil::Rigid,
            Self::Soft(_) => Recoil::Local,
        }
    }

    pub fn settling(&self) -> Option<&Settling> {
        if let Self::Rigid { settling, .. } = self { settling.as_ref() } else { None }
    }
}

impl Constraint for Restitution {
    /// `None` for several bodies.
    type Description = Option<Bouncing>;

    fn build(bouncing: Option<Bouncing>, site: &Site) -> Self {
        let Site { nodes, links, .. } = *site;
        let Some(Bouncing { is_stiff, is_stated, bracing }) = bouncing else {
            return Self::ByNode(Recoil::Local);
        };
        let is_in_one_piece = || {
            let mut joined = DisjointSets::default();
            joined.reset(nodes.len());
            links.iter().filter(|link| joined.join(link.ends[0], link.ends[1])).count() + 1 == nodes.len()
        };
        if site.has_pins() {
            let is_rigid = || is_stiff && is_in_one_piece() || rigidity::is_one_rigid_body(nodes, links, bracing);
            let is_anchored = rigidity::pins_span_a_plane(nodes.iter(), rigidity::shortest(links.iter())) && is_rigid();
            Self::ByNode(if is_anchored { Recoil::Anchored } else { Recoil::Local })
        } else if nodes.len() == 1 {
            Self::ByNode(Recoil::Particle)
        } else if is_stiff && is_in_one_piece() {
            Self::Rigid { impacts: Impacts::new(nodes.len()), settling: None }
        } else if rigidity::is_one_rigid_body(nodes, links, bracing) {
            let settling = (nodes.len() > CORNERS).then(|| Settling::new(nodes, links.len()));
            Self::Rigid { impacts: Impacts::new(nodes.len()), settling }
        } else if is_stated && is_in_one_piece() {
            Self::Soft(Rebound::default())
        } else {
            Self::ByNode(Recoil::Local)
        }
    }

    fn is_empty(&self) -> bool {
        matches!(self, Self::ByNode(_))
    }

    fn cost(&self) -> usize {
        0
    }

    fn demand(&self, nodes: &Nodes, usual: &StepContext, demands: &mut Demands) {
        demands.at_least(self.settling().map_or(0.0, |own| own.fewest_substeps(nodes, usual.settings.tolerance)));
    }

    fn prepare(&mut self, _: &mut Nodes, _: f64, _: &StepContext, _: &mut Outcome) {
        if let Self::Soft(rebound) = self {
            rebound.prepare();
        }
    }

    fn damp(&mut self, kick: &mut Kick) {
        if let Self::Rigid { settling: Some(settling), .. } = self {
            settling.note_motion(kick);
        }
        // The closing kick looks past the end of the frame, so it must not make an impact early.
        match self {
            _ if kick.substep.closes() => {}
            Self::Rigid { impacts, .. } => impacts.resolve(kick),
            Self::Soft(rebound) => rebound.before_kick(kick),
            Self::ByNode(_) => {}
        }
    }

    fn begin_drift(&mut self, nodes: &Nodes, nearby: &Nearby, substep: Substep, context: &StepContext) {
        if let Self::Rigid { settling: Some(settling), .. } = self {
            settling.before_drift(nodes, nearby, substep, context.executor.vectors);
        }
    }

    fn end_drift(&mut self, nodes: &mut Nodes, nearby: &mut Nearby, substep: Substep, _: f64, _: &StepContext) {
        match self {
            Self::Rigid { settling: Some(settling), .. } => settling.after_drift(nodes, nearby, substep),
            Self::Soft(rebound) if !substep.closes() => rebound.after_drift(nodes, nearby),
            _ => {}
        }
    }

    fn commit(&mut self, _: &Nodes) {
        if let Self::Soft(rebound) = self {
            rebound.commit();
        }
    }

    fn warm_start(&self) -> Vec<f32> {
        if let Self::Soft(rebound) = self { rebound.save() } else { Vec::new() }
    }

    fn set_warm_start(&mut self, numbers: &[f32]) {
        if let Self::Soft(rebound) = self {
            rebound.recall(numbers);
        }
    }
}
