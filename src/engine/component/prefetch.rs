//! Asks for a component's memory before a pass comes to it.
//!
//! A small component is some forty short lists. A thousand such do not fit in the cache, and the processor cannot guess where the next
//! one's are, so each pass over them would mostly wait.

use super::{Component, System};
use crate::engine::constraints::Constraint;
use crate::engine::simd::{MANY_COMPONENTS, prefetch};

/// What a pass over the components does with each.
#[derive(Clone, Copy)]
pub enum Pass {
    /// Finding the space that it expects to use.
    SweptBounds,
    /// All of an attempt at a frame, or its start or end.
    Frame,
    Kick,
    Drift,
}

/// Stays ahead of one pass. It does nothing if there are few components.
#[derive(Clone, Copy)]
pub struct Lookahead(Option<Pass>);

impl Lookahead {
    pub fn new(pass: Pass, component_count: usize) -> Self {
        Self((component_count >= MANY_COMPONENTS).then_some(pass))
    }

    /// Visits the components in order.
    #[inline(always)]
    pub fn visit(self, mut components: &mut [Box<Component>], mut visit: impl FnMut(&mut Component)) {
        while let Some(component) = components.split_off_first_mut() {
            self.fetch(components);
            visit(component);
        }
    }

    /// Given those that come after the present one. A component's fields say where its lists are, so they are asked for a turn earlier.
    #[inline(always)]
    pub fn fetch(self, coming: &[Box<Component>]) {
        let Some(pass) = self.0 else { return };
        if let Some(later) = coming.get(1) {
            later.prefetch_fields(pass);
        }
        if let Some(next) = coming.first().filter(|next| !next.dormant) {
            next.prefetch_lists(pass);
        }
    }
}

impl Component {
    fn prefetch_fields(&self, pass: Pass) {
        match pass {
            Pass::SweptBounds => {
                prefetch(&self.system.nodes);
                prefetch(&self.system.bodies);
                prefetch(&self.system.swept);
                prefetch(&self.system.nearby.node_radius);
                prefetch(&self.system.constraints.pins);
                prefetch(&self.warm_start.rest);
                prefetch(&self.dormant);
            }
            _ => prefetch(self),
        }
    }

    fn prefetch_lists(&self, pass: Pass) {
        let System { nodes, constraints, bodies, nearby, errors, .. } = &self.system;
        match pass {
            Pass::SweptBounds => {
                nodes.now.prefetch();
                prefetch(&bodies[..]);
                constraints.pins.prefetch();
            }
            Pass::Frame => {
                nodes.prefetch();
                nearby.prefetch();
                constraints.each(|kind| kind.prefetch());
                prefetch(&bodies[..]);
                prefetch(&errors[..]);
                prefetch(&self.tallies[..]);
                for warm_start in [&self.warm_start, &self.next_warm_start] {
                    prefetch(&warm_start.excused[..]);
                    prefetch(&warm_start.touches[..]);
                }
            }
            Pass::Kick => {
                nodes.state.prefetch();
                constraints.each(|kind| kind.prefetch());
            }
            Pass::Drift => {
                nodes.state.prefetch();
                nearby.prefetch();
            }
        }
    }
}
