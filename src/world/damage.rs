//! After a frame: breaks and tears what was overloaded in it, and reports that.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::clock::Span;
use super::plan::{LinkAddress, Plan};
use super::{LinkId, NodeId, World, build};
use crate::engine::Source;
use crate::engine::constraints::failure::{Failure, Overload};
use crate::rig;
use crate::shapes::{Assembly, Body, Link, LinkModel, Scene};

/// Something that gave way during a step. Times are the world's, in s, and forces are in N.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Event {
    /// A link yielded for the first time.
    #[non_exhaustive]
    Yielded {
        /// Which.
        link: LinkId,
        /// When.
        time: f64,
        /// Positive if it was pulled.
        tension: f64,
    },
    /// A link broke.
    #[non_exhaustive]
    Broke {
        /// Which.
        link: LinkId,
        /// When.
        time: f64,
        /// Positive if it was pulled; zero if it only broke with its group.
        tension: f64,
    },
    /// Faces parted at one end of a link, which stays whole.
    #[non_exhaustive]
    Tore {
        /// Which.
        link: LinkId,
        /// When.
        time: f64,
        /// A rigid link's strength, or a spring's mean over the step.
        tension: f64,
    },
    /// A node was pulled off its rail.
    #[non_exhaustive]
    Derailed {
        /// The one that slid.
        node: NodeId,
        /// When.
        time: f64,
    },
    /// A torsion spring broke.
    #[non_exhaustive]
    TwistedOff {
        /// Its second.
        node: NodeId,
        /// The end of the step.
        time: f64,
    },
}

impl Event {
    fn time(&self) -> f64 {
        let (Self::Yielded { time, .. }
        | Self::Broke { time, .. }
        | Self::Tore { time, .. }
        | Self::Derailed { time, .. }
        | Self::TwistedOff { time, .. }) = self;
        *time
    }

    fn order(&self, other: &Self) -> Ordering {
        let link = |event: &Self| if let Self::Broke { link, .. } = *event { Some(link) } else { None };
        self.time().total_cmp(&other.time()).then(link(self).cmp(&link(other)))
    }
}

/// A way to part the faces at a link, which returns the node that it split.
type Parting = fn(&mut Assembly, usize) -> Option<u32>;

/// What is to give way in one component. Links and slides are known by their places in it.
#[derive(Default)]
pub(super) struct Damage {
    /// Rigid links of a body that tears, which gave and broke within the frame. Their times are the world's.
    pub given: Vec<Overload>,
    /// Plain springs, or any links that are cut, the worst first, each with its tension in N.
    pub overloaded: Vec<(usize, f64)>,
    /// If they are cut, all give way, and any sheet parts.
    pub cut: bool,
    /// In order.
    pub derailed: Vec<usize>,
    /// Where the component's events start. They have the links that the engine broke.
    pub first_event: usize,
}

impl World {
    /// What yielded, broke and tore in the last [`World::step`], or in all the steps of the last [`World::advance`], in
    /// order of time. What was [cut](World::cut) is not among them.
    pub fn events(&self) -> &[Event] {
        self.event_buffer.read(&self.event_buffer.events)
    }

    pub(super) fn take_damage(&mut self, span: Span) {
        for &(component, weakest) in &self.plan.clone().fragile {
            let events = &mut self.event_buffer.events.items;
            let mut damage = Damage { first_event: events.len(), ..Damage::default() };
            let link_id = |link: usize| self.scene.link_id(self.plan.locate(component, link));
            let rips = |link: usize| {
                let (Some(body), own) = self.plan.locate(component, link) else { return false };
                let Body { settings, assembly, .. } = &*self.scene.bodies[body];
                settings.tears && assembly.links[own].model(Some(settings)) == LinkModel::Plain && assembly.is_edge(own)
            };
            self.simulation.components[component].take_failures(|failure| match failure {
                Failure::Broke(own) if rips(own.link) => {
                    damage.given.push(Overload { time: span.start + own.time, ..own })
                }
                Failure::Yielded(Overload { link, time, tension }) => {
                    events.push(Event::Yielded { link: link_id(link), time: span.start + time, tension });
                }
                Failure::Broke(Overload { link, time, tension }) => {
                    events.push(Event::Broke { link: link_id(link), time: span.start + time, tension });
                }
                Failure::Derailed { slide } => damage.derailed.push(slide),
            });
            let snapped = events[damage.first_event..].iter().any(|event| matches!(event, Event::Broke { .. }));
            // The engine tells of them in an order that depends on the vectors' width.
            events[damage.first_event..].sort_by(Event::order);
            damage.given.sort_by(|a, b| a.time.total_cmp(&b.time).then(a.link.cmp(&b.link)));
            if weakest.is_finite() {
                damage.overloaded = self.overloaded(component, weakest.into());
            }
            if snapped || !damage.given.is_empty() || !damage.overloaded.is_empty() || !damage.derailed.is_empty() {
                self.give_way(component, damage);
            }
        }
        self.event_buffer.events.last_step_mut().sort_by(|a, b| a.time().total_cmp(&b.time()));
    }

    /// The links that bore more than their strength in the last frame, as [`Damage::overloaded`].
    /// None has less strength than `weakest`, in N.
    fn overloaded(&self, component: usize, weakest: f64) -> Vec<(usize, f64)> {
        let strength = |link: usize| match self.plan.locate(component, link) {
            (Some(body), own) => {
                plain_strength(&self.scene.bodies[body].assembly.links[own], Some(&self.scene.bodies[body].settings))
            }
            (None, tie) => plain_strength(&self.scene.ties[tie], None),
        };
        let mut overloaded = Vec::new();
        self.simulation.components[component].visit_tensions(|link, tension| {
            overloaded.extend((tension.abs() > weakest && tension.abs() > strength(link)).then_some((link, tension)));
        });
        let load = |&(link, tension): &(usize, f64)| tension.abs() / strength(link);
        overloaded.sort_by(|a, b| load(b).total_cmp(&load(a)).then(a.0.cmp(&b.0)));
        overloaded
    }

    /// Changes the scene, and builds the component again.
    pub(super) fn give_way(
        &mut self,
        component: usize,
        Damage { given, overloaded, cut, derailed, first_event }: Damage,
    ) {
        let time = self.time();
        let (scene, old, events) = (Arc::make_mut(&mut self.scene), &*self.plan, &mut self.event_buffer.events.items);
        self.mould = Arc::default();
        let members = &old.members[component];
        // For each member, the node that each of its nodes was, or was split from.
        let mut sources: Vec<Vec<usize>> = members
            .iter()
            .map(|&body| (old.berths[body].first_node..).take(scene.bodies[body].assembly.nodes.len()).collect())
            .collect();
        let node_counts: Vec<usize> = sources.iter().map(Vec::len).collect();
        let link_counts: Vec<usize> = members.iter().map(|&body| scene.bodies[body].assembly.links.len()).collect();

        let mut rip = |scene: &mut Scene, index: usize, own: usize, part: Parting, time: f64, tension: f64| {
            let (body, sources) =
                (scene.body_mut(index), &mut sources[members.partition_point(|&member| member < index)]);
            let node = part(&mut body.assembly, own)?;
            sources.push(sources[node as usize]);
            body.assembly.nodes[sources.len() - 1].name = body.node_names.add_unnamed();
            // A balloon that rips lets its gas out.
            body.settings.pressure = None;
            Some(Event::Tore { link: scene.link_id((Some(index), own)), time, tension })
        };
        for &Overload { link, time, tension } in &given {
            let (Some(index), own) = old.locate(component, link) else { continue };
            // One that has gone with a new node hangs free already.
            let is_old = |&end: &u32| (end as usize) < node_counts[members.partition_point(|&member| member < index)];
            if scene.bodies[index].assembly.links[own].ends.iter().all(is_old) {
                events.extend(rip(scene, index, own, Assembly::rip_anyway, time, tension));
            }
        }

        // What gives way unloads its neighbours, so they get another frame.
        let mut relieved = HashSet::new();
        for (link, tension) in overloaded {
            let address @ (body, own) = old.locate(component, link);
            let link = scene.link_id(address);
            if let Some(index) = body {
                let body = scene.body_mut(index);
                let ends = body.assembly.links[own].ends.map(|end| (index, end));
                let is_a_frame = || body.settings.beams || body.census().may_fail && !body.settings.tears;
                let parts = if cut { !is_a_frame() && body.assembly.cells.is_empty() } else { body.settings.tears };
                let parts = parts && body.assembly.is_edge(own);
                if (parts || !cut) && ends.iter().any(|end| relieved.contains(end)) || body.assembly.links[own].broken {
                    relieved.extend(ends.into_iter().filter(|_| body.assembly.faces.is_empty()));
                    continue;
                }
                relieved.extend(ends.into_iter().filter(|_| parts || !cut));
                if parts {
                    events.extend(rip(scene, index, own, Assembly::rip, time, tension));
                    continue;
                }
            }
            events.push(Event::Broke { link, time, tension });
        }
        let snapped = snap(scene, events, first_event);
        for &slide in derailed.iter().rev() {
            let body = members[members.partition_point(|&body| old.berths[body].first_slide <= slide) - 1];
            let slide = scene.body_mut(body).assembly.gear.slides.remove(slide - old.berths[body].first_slide);
            events.push(Event::Derailed { node: scene.node_id((body as u32, slide.node)), time });
        }
        let torn = events[first_event..].iter().any(|event| matches!(event, Event::Tore { .. }));
        if given.is_empty() && !torn && !snapped && derailed.is_empty() {
            return;
        }

        let own_links = members.iter().zip(link_counts).flat_map(|(&body, count)| {
            (0..scene.bodies[body].assembly.links.len())
                .map(move |link| (link < count).then_some(old.berths[body].first_link + link))
        });
        let links = own_links.chain(old.ties[component].iter().map(|&tie| Some(old.tie_links[tie])));
        let links: Vec<Source> = links.map(|link| Some((0, link?))).collect();
        let nodes: Vec<Source> = sources.into_iter().flatten().map(|node| Some((0, node))).collect();
        members.iter().for_each(|&body| scene.rebind(body));
        self.plan = Arc::new(Plan::new(scene));
        if !given.is_empty() {
            self.simulation.expect_relief(component);
        }
        let mut rebuilt = build::component(&self.scene, &self.plan, component, self.executor());
        rebuilt.inherit(&[&self.simulation.components[component]], &nodes, &links, self.executor());
        if !given.is_empty() {
            rebuilt.shrink_back(&build::settings(self.solver, self.clock.last_seconds), self.executor());
        }
        *self.simulation.components[component] = rebuilt;
        self.remind_machines();
    }
}

/// In N; infinite for a link that the engine judges. `body` is as for [`Link::model`].
fn plain_strength<N>(link: &Link<N>, body: Option<&rig::Body>) -> f64 {
    if link.model(body) == LinkModel::Plain && link.spring.stiffness.is_finite() {
        link.strength.into()
    } else {
        f64::INFINITY
    }
}

/// Marks the links that broke in the events from `first` on, and then adds the rest of their groups.
/// Returns whether there were any.
fn snap(scene: &mut Scene, events: &mut Vec<Event>, first: usize) -> bool {
    let broken = |event: &Event| match *event {
        Event::Broke { link, time, .. } => Some((scene.link_address(link).ok()?, time)),
        _ => None,
    };
    let mut leaders: Vec<(LinkAddress, f64)> = events[first..].iter().filter_map(broken).collect();
    leaders.sort_by(|a, b| a.1.total_cmp(&b.1));
    for &((body, own), _) in &leaders {
        match body {
            Some(body) => scene.body_mut(body).assembly.snap(own),
            None => scene.ties[own].snap(),
        }
    }
    for (body, own, time) in leaders.iter().filter_map(|&((body, own), time)| Some((body?, own, time))) {
        for follower in followers(&scene.bodies[body].assembly.links, own) {
            scene.body_mut(body).assembly.snap(follower);
            events.push(Event::Broke { link: scene.link_id((Some(body), follower)), time, tension: 0.0 });
        }
    }
    !leaders.is_empty()
}

/// The whole links that break with this one.
fn followers(links: &[Link], leader: usize) -> Vec<usize> {
    let Some(extras) = links[leader].extras.as_ref().filter(|extras| !extras.breaks_alone) else { return Vec::new() };
    let follows =
        |link: &Link| !link.broken && link.break_groups().iter().any(|group| extras.break_groups.contains(group));
    (0..links.len()).filter(|&link| follows(&links[link])).collect()
}
