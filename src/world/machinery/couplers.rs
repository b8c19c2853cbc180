//! Couplers, which make and remove links between bodies. A coupler's only state is whether its link is there.

use crate::rig::{self, Actuator, Coupler, NO_HITCH, NodeRef};
use crate::shapes::{Address, Body};
use crate::world::World;

/// By default a link rings at this angular frequency between its two nodes, in 1/s, with this damping ratio. That is well within
/// what the substeps of a vehicle follow.
const FREQUENCY: f64 = 1000.0;
const DAMPING_RATIO: f64 = 0.25;

/// What a link's name has between its coupler's body and that coupler's index.
const MARK: &str = ".coupler";

/// A coupler, and where it is.
#[derive(Clone, Copy)]
struct Placed<'a> {
    body: u32,
    index: usize,
    coupler: &'a Coupler<u32>,
}

fn couplers(body: &Body, place: u32) -> impl Iterator<Item = Placed<'_>> {
    body.assembly.equipment.couplers.iter().enumerate().map(move |(index, coupler)| Placed {
        body: place,
        index,
        coupler,
    })
}

/// The nodes of a body that a coupler of this tag takes.
fn hitches<'a>(body: &'a Body, tag: Option<&str>) -> impl Iterator<Item = u32> + 'a {
    let listed = body.assembly.equipment.hitches.get(tag.unwrap_or(NO_HITCH)).map_or(&[][..], Vec::as_slice);
    let (wanted, searched) = if tag.is_some() { (listed, 0) } else { (&[][..], body.assembly.nodes.len() as u32) };
    let unlisted = (0..searched).filter(move |node| listed.binary_search(node).is_err());
    wanted.iter().copied().chain(unlisted)
}

impl World {
    /// Couples what starts in reach, where either body is one that `is_new`.
    pub(in crate::world) fn couple_at_start(&mut self, is_new: impl Fn(usize) -> bool) {
        let scene = self.scene.clone();
        for own in scene.bodies.iter().zip(0..).flat_map(|(body, place)| couplers(body, place)) {
            // A node that was tied before, or that another coupler has taken, is left as it is.
            let node = (own.body, own.coupler.node);
            let was_tied = scene.ties.iter().any(|tie| tie.ends.contains(&node));
            if !was_tied && self.scene.ties.iter().all(|tie| tie.ends[1] != node) {
                let reach = own.coupler.start_reach.unwrap_or(own.coupler.reach);
                self.couple(own, reach, |other| is_new(own.body as usize) || is_new(other));
            }
        }
    }

    /// Has a body's couplers heed their controls. A link that has broken stays until its coupler lets go of it.
    pub(super) fn work_couplers(&mut self, body: usize) {
        let part = self.scene.bodies[body].clone();
        for own in couplers(&part, body as u32) {
            let setting = self.setting(Some(own.body), &own.coupler.control);
            match self.tie_of(own) {
                Some(tie) if setting < 0.0 => {
                    let removed = self.remove_link(self.scene.link_id((None, tie)));
                    removed.expect("a link between bodies can be removed");
                }
                None if setting > 0.0 || setting == 0.0 && own.coupler.automatic => {
                    self.couple(own, own.coupler.reach, |_| true);
                }
                _ => {}
            }
        }
    }

    /// Its place among the scene's ties.
    fn tie_of(&self, own: Placed) -> Option<usize> {
        let index_in = |name: &str| name.rsplit_once(MARK)?.1.parse().ok();
        let node = (own.body, own.coupler.node);
        self.scene.ties.iter().position(|tie| tie.ends[0] == node && tie.name().and_then(index_in) == Some(own.index))
    }

    /// Links it to the nearest hitch within `reach`, in m, among the bodies that it `may_take`.
    fn couple(&mut self, own: Placed, reach: f64, may_take: impl Fn(usize) -> bool) {
        let (coupler, from) = (own.coupler, (own.body, own.coupler.node));
        let position = |(body, node): Address| self.body_at(body).node(node).position();
        let bodies = self.scene.bodies.iter().zip(0..);
        let bodies = bodies.filter(|&(_, other)| may_take(other as usize) && (coupler.own_body || other != own.body));
        let candidates =
            bodies.flat_map(|(body, other)| hitches(body, coupler.tag.as_deref()).map(move |node| (other, node)));
        let distances = candidates.filter(|&to| to != from).map(|to| (to, (position(to) - position(from)).norm()));
        let nearest = distances.filter(|&(_, distance)| distance < reach).min_by(|a, b| a.1.total_cmp(&b.1));
        let Some((to, _)) = nearest else { return };

        let [first, second] = [from, to].map(|node| self.scene.node(node).mass);
        let reduced_mass = first * second / (first + second);
        let stiffness = coupler.stiffness.unwrap_or(reduced_mass * FREQUENCY * FREQUENCY);
        let name = format!("{}{MARK}{}", self.scene.bodies[own.body as usize].name, own.index);
        let link = rig::Link {
            name: Some(name.as_str().into()),
            kind: coupler.kind,
            stiffness: Some(stiffness),
            damping: coupler.damping.unwrap_or(2.0 * DAMPING_RATIO * (stiffness * reduced_mass).sqrt()),
            strength: coupler.strength.map(|strength| strength as f32),
            actuator: Some(Actuator { force: coupler.force, ..Actuator::toward(coupler.length, coupler.speed) }.into()),
            ..rig::Link::between([0, 1].map(NodeRef::Index))
        };
        if let Err(error) = self.enter_tie(&link, [from, to]) {
            self.warnings.add(format!("`{name}`, frame {}: it cannot couple, since {error}", self.frame()));
        }
    }
}
