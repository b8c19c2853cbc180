//! Bodies that start or are put inside something, and are eased out of it.
//!
//! Contact would lock them together, or fire them apart. So they pass through each other for as
//! long as they overlap, while their components are steered apart at a walking pace.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::broad_phase::BroadPhase;
use super::displacement::displace;
use crate::engine::collision::{Posed, SHALLOW_DEPTH, Still, are_interpenetrating, way_out};
use crate::engine::component::RELAXATION_ROUNDS;
use crate::engine::{Arrival, Body, Collider, Component, Party, StepContext, Vector};
use crate::geometry::Shape;

/// The speed of parting at first and at most, in m/s, and the factor by which a frame raises it.
const FIRST_SPEED: f64 = 0.15;
const TOP_SPEED: f64 = 0.5;
const QUICKENING: f64 = 1.2;

/// A component, and a body's place in it.
type Address = (usize, usize);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Other {
    Body(Address),
    Collider(usize),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct InitialOverlap {
    /// Of two bodies, the earlier.
    body: Address,
    other: Other,
    /// The direction in which the body leaves the other, and its latest speed in m/s.
    way: Vector,
    speed: f64,
}

/// Readies the components that have just arrived, and adds the overlaps that they are in.
pub fn begin(overlaps: &mut Vec<InitialOverlap>, components: &mut [Box<Component>], context: &StepContext) {
    let has_arrived = |component: &Component| component.arrival != Arrival::Settled;
    if !components.iter().any(|component| has_arrived(component)) {
        return;
    }
    displace(components, context);
    let mut candidates = Vec::new();
    for (index, component) in components.iter_mut().enumerate() {
        if !has_arrived(component) {
            if !component.dormant {
                component.system.sweep_bounds(context);
            }
            continue;
        }
        lift_out_of_planes(component, context);
        component.system.note_move();
        component.system.sweep_bounds(context);
        let colliders = context
            .colliders
            .iter()
            .enumerate()
            .filter(|(_, collider)| collider.may_enter(&component.system.swept.bounds));
        for (place, collider) in colliders {
            let bodies = component
                .system
                .bodies
                .iter()
                .enumerate()
                .filter(|(_, body)| may_interpenetrate(component, body, collider));
            candidates.extend(bodies.map(|(body, _)| ((index, body), Other::Collider(place))));
        }
    }
    let bodies_of = |component: u32| {
        (0..components[component as usize].system.bodies.len()).map(move |body| (component as usize, body))
    };
    BroadPhase::default().overlaps(components, |a, b| {
        if !has_arrived(&components[a as usize]) && !has_arrived(&components[b as usize]) {
            return;
        }
        for mut both in bodies_of(a).flat_map(|first| bodies_of(b).map(move |second| [first, second])) {
            both.sort_by_key(|&address| body(components, address).id);
            candidates.push((both[0], Other::Body(both[1])));
        }
    });
    let deep = candidates.into_iter().filter_map(|(body, other)| {
        let overlap = InitialOverlap { body, other, way: Vector::zeros(), speed: 0.0 };
        // The one that will move the more had better go up, as there may be a floor below it.
        let [(_, mine), (_, theirs)] = overlap.motions(components, context);
        let up = context.gravity.try_normalize(0.0).unwrap_or_default()
            * ((theirs - mine) / (mine + theirs).max(f64::MIN_POSITIVE));
        overlap.is_admitted(components, context).then_some(())?;
        Some(InitialOverlap {
            way: overlap.if_interpenetrating(components, context, |meshes| way_out(meshes, up))?,
            ..overlap
        })
    });
    let mut found: Vec<InitialOverlap> = deep.collect();
    found.sort_by_key(|overlap| (overlap.body, overlap.party(components)));
    found.iter().for_each(|overlap| _ = overlap.restore(components, context.colliders.len()));
    overlaps.extend(found);
    for component in components {
        if std::mem::replace(&mut component.arrival, Arrival::Settled) == Arrival::New {
            component.system.find_colliders(context);
            component.system.relax(RELAXATION_ROUNDS, context);
        }
    }
}

/// Steers the parties of each overlap apart for the coming frame, or ends it.
pub fn ease(overlaps: &mut Vec<InitialOverlap>, components: &mut [Box<Component>], context: &StepContext) {
    overlaps.retain_mut(|overlap| {
        if overlap.if_interpenetrating(components, context, |_| ()).is_some() {
            // It must outrun what gravity does in a frame.
            let least = FIRST_SPEED.max(0.9 * context.gravity.norm() * context.settings.seconds);
            overlap.speed = (overlap.speed * QUICKENING).min(TOP_SPEED).max(least);
            overlap.steer(components, context, |parting| parting.max(overlap.speed));
            return true;
        }
        overlap.steer(components, context, |parting| parting - parting.min(overlap.speed).max(0.0));
        let party = overlap.party(components);
        components[overlap.body.0].system.bodies[overlap.body.1].ignored.retain(|&other| other != party);
        false
    });
}

/// In a component that has pins, contact puts a body out of a collider node by node. But it would crush a closed one onto
/// a collider that is among its nodes, so that is eased out too, unless it is pinned itself and has a node to be put out.
fn may_interpenetrate(component: &Component, body: &Body, collider: &Collider) -> bool {
    let is_closed = body.mesh.as_ref().is_some_and(|mesh| mesh.closed);
    !component.system.has_pins()
        || is_closed
            && (is_free(component, body) || deepest(component, body.nodes.clone(), collider).0 <= SHALLOW_DEPTH)
}

fn is_free(component: &Component, body: &Body) -> bool {
    body.nodes.clone().all(|node| component.system.nodes.masses[component.place(node)] > 0.0)
}

/// Moves a free component out whole, since node by node a soft one would be crushed and then spring.
fn lift_out_of_planes(component: &mut Component, context: &StepContext) {
    let planes = context.colliders.iter().filter(|collider| matches!(collider.shape, Shape::Plane { .. }));
    for plane in planes
        .filter(|_| !component.system.has_pins() && component.system.constraints.links.count() > 0)
        .collect::<Vec<_>>()
    {
        let admitted = component.system.bodies.iter().filter(|body| body.filter.admits(plane.filter));
        let (depth, normal) = deepest(component, admitted.flat_map(|body| body.nodes.clone()), plane);
        component.system.nodes.now.positions[..component.system.nodes.count]
            .iter_mut()
            .for_each(|position| *position += normal * depth);
    }
}

/// How deep any of these nodes is in a solid collider, in m, and the way out for that one.
fn deepest(component: &Component, nodes: impl Iterator<Item = usize>, collider: &Collider) -> (f64, Vector) {
    let depths = nodes.filter_map(|node| {
        let (distance, normal) = collider.distance(&collider.pose, component.position(node))?;
        Some((component.system.nearby.radius(component.place(node)) - distance, normal))
    });
    depths.fold((0.0, Vector::zeros()), |deepest, depth| if depth.0 > deepest.0 { depth } else { deepest })
}

fn body(components: &[Box<Component>], (component, body): Address) -> &Body {
    &components[component].system.bodies[body]
}

fn still(components: &[Box<Component>], address: Address) -> Option<Still<'_>> {
    let body = body(components, address);
    Some(Still::new(body.mesh.as_deref()?, |node| components[address.0].position(body.nodes.start + node)))
}

impl InitialOverlap {
    /// Has the body ignore the other. Returns `None` if either does not exist.
    pub(super) fn restore(&self, components: &mut [Box<Component>], colliders: usize) -> Option<()> {
        let exists = |(component, body): Address| {
            components.get(component).is_some_and(|component| body < component.system.bodies.len())
        };
        let other_exists = match self.other {
            Other::Body(address) => exists(address),
            Other::Collider(index) => index < colliders,
        };
        let party = (exists(self.body) && other_exists).then(|| self.party(components))?;
        components[self.body.0].system.bodies[self.body.1].ignored.push(party);
        Some(())
    }

    fn party(&self, components: &[Box<Component>]) -> Party {
        match self.other {
            Other::Body(address) => Party::Body(body(components, address).id),
            Other::Collider(index) => Party::Collider(index as u32),
        }
    }

    pub(super) fn parties(&self, components: &[Box<Component>]) -> [Party; 2] {
        [Party::Body(body(components, self.body).id), self.party(components)]
    }

    /// The same overlap, where its parties are now. `None` if they have been tied together.
    pub(super) fn between(&self, [first, second]: [Party; 2], components: &[Box<Component>]) -> Option<Self> {
        let find = |party: Party| {
            let place =
                |component: &Component| component.system.bodies.iter().position(|body| Party::Body(body.id) == party);
            components.iter().enumerate().find_map(|(index, component)| Some((index, place(component)?)))
        };
        let body = find(first)?;
        let other = match second {
            Party::Collider(index) => Other::Collider(index as usize),
            Party::Body(_) => Other::Body(find(second).filter(|other| other.0 != body.0)?),
        };
        Some(Self { body, other, ..*self })
    }

    fn is_admitted(&self, components: &[Box<Component>], context: &StepContext) -> bool {
        let filter = match self.other {
            Other::Body(address) => body(components, address).filter,
            Other::Collider(index) => context.colliders[index].filter,
        };
        body(components, self.body).admits(self.party(components), filter)
    }

    /// Looks at both collision meshes, if they are interpenetrating.
    fn if_interpenetrating<T>(
        &self,
        components: &[Box<Component>],
        context: &StepContext,
        look: impl FnOnce([Posed; 2]) -> T,
    ) -> Option<T> {
        let mine = still(components, self.body)?;
        let other_body;
        let (theirs, inside) = match self.other {
            Other::Body(address) => {
                other_body = still(components, address)?;
                (other_body.posed(), false)
            }
            Other::Collider(index) => {
                let (component, collider) = (&components[self.body.0], &context.colliders[index]);
                // Loose nodes are each put out of a solid by their own pass.
                (component.system.constraints.links.count() > 0 || !collider.is_solid()).then_some(())?;
                (
                    collider.posed()?,
                    deepest(component, body(components, self.body).nodes.clone(), collider).0 > SHALLOW_DEPTH,
                )
            }
        };
        (inside || are_interpenetrating([mine.posed(), theirs])).then(|| look([mine.posed(), theirs]))
    }

    /// The nodes that are steered for one of its bodies: its component's or, to leave a collider, at least its own. None if they are pinned.
    fn steered(&self, components: &[Box<Component>], address: Address) -> Range<usize> {
        let (component, body) = (&components[address.0], body(components, address));
        match self.other {
            _ if !component.system.has_pins() => 0..component.system.nodes.count,
            Other::Collider(_) if is_free(component, body) => body.nodes.clone(),
            _ => 0..0,
        }
    }

    /// The mean velocity of each, in m/s, and how readily it moves, in 1/kg.
    fn motions(&self, components: &[Box<Component>], context: &StepContext) -> [(Vector, f64); 2] {
        let motion = |address: Address| {
            let (component, nodes) = (&components[address.0], self.steered(components, address));
            let mass_of = |node: usize| component.system.nodes.masses[component.place(node)];
            let mass: f64 = nodes.clone().map(mass_of).sum();
            let momentum: Vector = nodes.map(|node| component.velocity(node) * mass_of(node)).sum();
            if mass > 0.0 { (momentum / mass, 1.0 / mass) } else { Default::default() }
        };
        match self.other {
            Other::Body(address) => [motion(self.body), motion(address)],
            Other::Collider(index) => [motion(self.body), (context.colliders[index].velocity, 0.0)],
        }
    }

    /// Changes the speed at which they part, keeping their momentum.
    fn steer(&self, components: &mut [Box<Component>], context: &StepContext, change: impl Fn(f64) -> f64) {
        let [mine, theirs] = self.motions(components, context);
        let their_address = if let Other::Body(address) = self.other { address } else { self.body };
        let parting = (mine.0 - theirs.0).dot(&self.way);
        for (address, share) in [(self.body, mine.1), (their_address, -theirs.1)] {
            if share != 0.0 {
                let gain = self.way * ((change(parting) - parting) * share / (mine.1 + theirs.1));
                self.steered(components, address).for_each(|node| components[address.0].add_velocity(node, gain));
            }
        }
    }
}
