//! Bodies that start or are put inside something, and are eased out of it.
//!
//! Contact would lock them together, or fire them apart. So they pass through each other for as
//! long as they overlap, while their islands are steered apart at a walking pace.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::grouping::Grouping;
use crate::engine::collide::{Posed, SHALLOW, Still, are_tangled, way_out};
use crate::engine::{Arrival, Body, Collider, Island, Party, Surroundings, Vector};
use crate::geometry::Shape;

/// The speed of parting at first and at most, in m/s, and the factor by which a frame raises it.
const FIRST_SPEED: f64 = 0.15;
const TOP_SPEED: f64 = 0.5;
const QUICKENING: f64 = 1.2;

/// An island, and a body's place in it.
type Address = (usize, usize);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Other {
    Body(Address),
    Collider(usize),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tangle {
    /// Of two bodies, the earlier.
    body: Address,
    other: Other,
    /// The direction in which the body leaves the other, and its latest speed in m/s.
    way: Vector,
    speed: f64,
}

/// Readies the islands that have just arrived, and adds the tangles that they are in.
pub fn begin(tangles: &mut Vec<Tangle>, islands: &mut [Box<Island>], around: &Surroundings) {
    let has_arrived = |island: &Island| island.arrival != Arrival::Settled;
    if !islands.iter().any(|island| has_arrived(island)) {
        return;
    }
    let mut suspects = Vec::new();
    for (index, island) in islands.iter_mut().enumerate() {
        if !has_arrived(island) {
            if !island.dormant {
                island.system.stake_claim(around);
            }
            continue;
        }
        lift_out_of_planes(island, around);
        island.system.stake_claim(around);
        let colliders =
            around.colliders.iter().enumerate().filter(|(_, collider)| collider.may_enter(&island.system.claim.bounds));
        for (place, collider) in colliders {
            let bodies = island.system.bodies.iter().enumerate().filter(|(_, body)| may_tangle(island, body, collider));
            suspects.extend(bodies.map(|(body, _)| ((index, body), Other::Collider(place))));
        }
    }
    let bodies_of =
        |island: u32| (0..islands[island as usize].system.bodies.len()).map(move |body| (island as usize, body));
    Grouping::default().overlaps(islands, |a, b| {
        if !has_arrived(&islands[a as usize]) && !has_arrived(&islands[b as usize]) {
            return;
        }
        for mut both in bodies_of(a).flat_map(|first| bodies_of(b).map(move |second| [first, second])) {
            both.sort_by_key(|&address| body(islands, address).id);
            suspects.push((both[0], Other::Body(both[1])));
        }
    });
    let tangled = suspects.into_iter().filter_map(|(body, other)| {
        let tangle = Tangle { body, other, way: Vector::zeros(), speed: 0.0 };
        // The one that will move the more had better go up, as there may be a floor below it.
        let [(_, mine), (_, theirs)] = tangle.motions(islands, around);
        let up = around.gravity.try_normalize(0.0).unwrap_or_default()
            * ((theirs - mine) / (mine + theirs).max(f64::MIN_POSITIVE));
        tangle.is_admitted(islands, around).then_some(())?;
        Some(Tangle { way: tangle.if_tangled(islands, around, |hulls| way_out(hulls, up))?, ..tangle })
    });
    let mut found: Vec<Tangle> = tangled.collect();
    found.sort_by_key(|tangle| (tangle.body, tangle.party(islands)));
    found.iter().for_each(|tangle| _ = tangle.restore(islands, around.colliders.len()));
    tangles.extend(found);
    for island in islands {
        if std::mem::replace(&mut island.arrival, Arrival::Settled) == Arrival::New {
            island.system.scout(around);
            island.system.relax(around);
        }
    }
}

/// Steers each tangle apart for the coming frame, or ends it.
pub fn ease(tangles: &mut Vec<Tangle>, islands: &mut [Box<Island>], around: &Surroundings) {
    tangles.retain_mut(|tangle| {
        if tangle.if_tangled(islands, around, |_| ()).is_some() {
            // It must outrun what gravity does in a frame.
            let least = FIRST_SPEED.max(0.9 * around.gravity.norm() * around.settings.seconds);
            tangle.speed = (tangle.speed * QUICKENING).min(TOP_SPEED).max(least);
            tangle.steer(islands, around, |parting| parting.max(tangle.speed));
            return true;
        }
        tangle.steer(islands, around, |parting| parting - parting.min(tangle.speed).max(0.0));
        let party = tangle.party(islands);
        islands[tangle.body.0].system.bodies[tangle.body.1].ignored.retain(|&other| other != party);
        false
    });
}

/// In an island that has pins, contact puts a body out of a collider node by node. But it would crush a closed one onto
/// a collider that is among its nodes, so that is eased out too, unless it is pinned itself and has a node to be put out.
fn may_tangle(island: &Island, body: &Body, collider: &Collider) -> bool {
    let is_closed = body.hull.as_ref().is_some_and(|hull| hull.closed);
    island.system.pins.is_empty()
        || is_closed && (is_free(island, body) || deepest(island, body.nodes.clone(), collider).0 <= SHALLOW.1)
}

fn is_free(island: &Island, body: &Body) -> bool {
    body.nodes.clone().all(|node| island.system.masses[island.place(node)] > 0.0)
}

/// Moves a free island out whole, since node by node a soft one would be crushed and then spring.
fn lift_out_of_planes(island: &mut Island, around: &Surroundings) {
    let planes = around.colliders.iter().filter(|collider| matches!(collider.shape, Shape::Plane { .. }));
    for plane in planes.filter(|_| island.system.pins.is_empty() && island.system.links.count() > 0).collect::<Vec<_>>()
    {
        let admitted = island.system.bodies.iter().filter(|body| body.filter.admits(plane.filter));
        let (depth, normal) = deepest(island, admitted.flat_map(|body| body.nodes.clone()), plane);
        island.system.now.positions[..island.system.count].iter_mut().for_each(|position| *position += normal * depth);
    }
}

/// How deep any of these nodes is in a solid collider, in m, and the way out for that one.
fn deepest(island: &Island, nodes: impl Iterator<Item = usize>, collider: &Collider) -> (f64, Vector) {
    let depths = nodes.filter_map(|node| {
        let (distance, normal) = collider.distance(&collider.pose, island.position(node))?;
        Some((island.system.nearby.radius(island.place(node)) - distance, normal))
    });
    depths.fold((0.0, Vector::zeros()), |deepest, depth| if depth.0 > deepest.0 { depth } else { deepest })
}

fn body(islands: &[Box<Island>], (island, body): Address) -> &Body {
    &islands[island].system.bodies[body]
}

fn still(islands: &[Box<Island>], address: Address) -> Option<Still<'_>> {
    let body = body(islands, address);
    Some(Still::new(body.hull.as_deref()?, |node| islands[address.0].position(body.nodes.start + node)))
}

impl Tangle {
    /// Has the body ignore the other. Returns `None` if either does not exist.
    pub(super) fn restore(&self, islands: &mut [Box<Island>], colliders: usize) -> Option<()> {
        let exists =
            |(island, body): Address| islands.get(island).is_some_and(|island| body < island.system.bodies.len());
        let other_exists = match self.other {
            Other::Body(address) => exists(address),
            Other::Collider(index) => index < colliders,
        };
        let party = (exists(self.body) && other_exists).then(|| self.party(islands))?;
        islands[self.body.0].system.bodies[self.body.1].ignored.push(party);
        Some(())
    }

    fn party(&self, islands: &[Box<Island>]) -> Party {
        match self.other {
            Other::Body(address) => Party::Body(body(islands, address).id),
            Other::Collider(index) => Party::Collider(index as u32),
        }
    }

    pub(super) fn parties(&self, islands: &[Box<Island>]) -> [Party; 2] {
        [Party::Body(body(islands, self.body).id), self.party(islands)]
    }

    /// The same tangle, where its parties are now. `None` if they have been tied together.
    pub(super) fn between(&self, [first, second]: [Party; 2], islands: &[Box<Island>]) -> Option<Self> {
        let find = |party: Party| {
            let place = |island: &Island| island.system.bodies.iter().position(|body| Party::Body(body.id) == party);
            islands.iter().enumerate().find_map(|(index, island)| Some((index, place(island)?)))
        };
        let body = find(first)?;
        let other = match second {
            Party::Collider(index) => Other::Collider(index as usize),
            Party::Body(_) => Other::Body(find(second).filter(|other| other.0 != body.0)?),
        };
        Some(Self { body, other, ..*self })
    }

    fn is_admitted(&self, islands: &[Box<Island>], around: &Surroundings) -> bool {
        let filter = match self.other {
            Other::Body(address) => body(islands, address).filter,
            Other::Collider(index) => around.colliders[index].filter,
        };
        body(islands, self.body).admits(self.party(islands), filter)
    }

    /// Looks at both hulls, if they are tangled.
    fn if_tangled<T>(
        &self,
        islands: &[Box<Island>],
        around: &Surroundings,
        look: impl FnOnce([Posed; 2]) -> T,
    ) -> Option<T> {
        let mine = still(islands, self.body)?;
        let other_body;
        let (theirs, inside) = match self.other {
            Other::Body(address) => {
                other_body = still(islands, address)?;
                (other_body.posed(), false)
            }
            Other::Collider(index) => {
                let (island, collider) = (&islands[self.body.0], &around.colliders[index]);
                // Loose nodes are each put out of a solid by their own pass.
                (island.system.links.count() > 0 || !collider.is_solid()).then_some(())?;
                (collider.posed()?, deepest(island, body(islands, self.body).nodes.clone(), collider).0 > SHALLOW.1)
            }
        };
        (inside || are_tangled([mine.posed(), theirs])).then(|| look([mine.posed(), theirs]))
    }

    /// The nodes that are steered for one of its bodies: its island's or, to leave a collider, at least its own. None if they are pinned.
    fn steered(&self, islands: &[Box<Island>], address: Address) -> Range<usize> {
        let (island, body) = (&islands[address.0], body(islands, address));
        match self.other {
            _ if island.system.pins.is_empty() => 0..island.system.count,
            Other::Collider(_) if is_free(island, body) => body.nodes.clone(),
            _ => 0..0,
        }
    }

    /// The mean velocity of each, in m/s, and how readily it moves, in 1/kg.
    fn motions(&self, islands: &[Box<Island>], around: &Surroundings) -> [(Vector, f64); 2] {
        let motion = |address: Address| {
            let (island, nodes) = (&islands[address.0], self.steered(islands, address));
            let mass_of = |node: usize| island.system.masses[island.place(node)];
            let mass: f64 = nodes.clone().map(mass_of).sum();
            let momentum: Vector = nodes.map(|node| island.velocity(node) * mass_of(node)).sum();
            if mass > 0.0 { (momentum / mass, 1.0 / mass) } else { Default::default() }
        };
        match self.other {
            Other::Body(address) => [motion(self.body), motion(address)],
            Other::Collider(index) => [motion(self.body), (around.colliders[index].velocity, 0.0)],
        }
    }

    /// Changes the speed at which they part, keeping their momentum.
    fn steer(&self, islands: &mut [Box<Island>], around: &Surroundings, change: impl Fn(f64) -> f64) {
        let [mine, theirs] = self.motions(islands, around);
        let their_address = if let Other::Body(address) = self.other { address } else { self.body };
        let parting = (mine.0 - theirs.0).dot(&self.way);
        for (address, share) in [(self.body, mine.1), (their_address, -theirs.1)] {
            if share != 0.0 {
                let gain = self.way * ((change(parting) - parting) * share / (mine.1 + theirs.1));
                self.steered(islands, address).for_each(|node| islands[address.0].add_velocity(node, gain));
            }
        }
    }
}
