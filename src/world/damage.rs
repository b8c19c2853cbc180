//! After a frame: breaks and tears what was overloaded in it, and reports that.

use std::collections::HashSet;
use std::sync::Arc;

use super::plan::{LinkAddress, Plan};
use super::{NodeId, World, build};
use crate::engine::Mishap;
use crate::shapes::{Link, Scene};

/// Something that gave way during a step. Times are the world's, in s, and forces are in N.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A link yielded for the first time.
    #[non_exhaustive]
    Yielded {
        /// Its place in [`World::links`].
        link: usize,
        /// When.
        time: f64,
        /// Positive if it was pulled.
        tension: f64,
    },
    /// A link broke.
    #[non_exhaustive]
    Broke {
        /// Its place in [`World::links`].
        link: usize,
        /// When.
        time: f64,
        /// Positive if it was pulled; zero if it only broke with its group.
        tension: f64,
    },
    /// Faces parted at one end of a link, which stays whole.
    #[non_exhaustive]
    Tore {
        /// Its place in [`World::links`].
        link: usize,
        /// When.
        time: f64,
        /// Its mean over the step.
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
}

/// An [`Event`] as it is kept, since tearing moves links' places.
#[derive(Clone, Copy, Debug)]
pub enum Harm {
    /// With the world's time.
    Link(LinkAddress, Mishap),
    /// With its tension.
    Rip(LinkAddress, f64),
    Slide(NodeId),
}

impl World {
    /// What yielded, broke and tore in the last step, in order of time.
    pub fn events(&self) -> impl ExactSizeIterator<Item = Event> {
        let place = |(body, own): LinkAddress| {
            let before = &self.scene.bodies[..body.unwrap_or(self.scene.bodies.len())];
            own + before.iter().map(|body| body.assembly.links.len()).sum::<usize>()
        };
        self.harms.iter().map(move |harm| match *harm {
            Harm::Link(link, Mishap { broke: true, time, tension, .. }) => {
                Event::Broke { link: place(link), time, tension }
            }
            Harm::Link(link, Mishap { time, tension, .. }) => Event::Yielded { link: place(link), time, tension },
            Harm::Rip(link, tension) => Event::Tore { link: place(link), time: self.time(), tension },
            Harm::Slide(node) => Event::Derailed { node, time: self.time() },
        })
    }

    /// `start` is when the frame began, in s.
    pub(super) fn take_damage(&mut self, start: f64) {
        self.harms.clear();
        for (island, strengths) in &self.plan.clone().fragile {
            let (island, first, mut overloaded) = (*island, self.harms.len(), Vec::new());
            let mishaps = self.simulation.islands[island].take_mishaps();
            self.harms.extend(mishaps.map(|mishap| {
                Harm::Link(self.plan.locate(island, mishap.link), Mishap { time: start + mishap.time, ..mishap })
            }));
            if !strengths.is_empty() {
                self.simulation.islands[island].visit_impulses(|link, impulse| {
                    let tension = impulse * self.solver.rate;
                    overloaded.extend((tension.abs() > f64::from(strengths[link])).then_some((link, tension)));
                });
            }
            let load = |&(link, tension): &(usize, f64)| tension.abs() / f64::from(strengths[link]);
            overloaded.sort_by(|a, b| load(b).total_cmp(&load(a)).then(a.0.cmp(&b.0)));
            let snapped = self.harms[first..].iter().any(|harm| matches!(harm, Harm::Link(_, mishap) if mishap.broke));
            if snapped || !overloaded.is_empty() || self.simulation.islands[island].overloaded_slides().next().is_some()
            {
                self.give_way(island, &overloaded, first, false);
            }
        }
        if self.harms.len() > 1 {
            let time = |harm: &Harm| if let Harm::Link(_, mishap) = harm { mishap.time } else { f64::INFINITY };
            self.harms.sort_by(|a, b| time(a).total_cmp(&time(b)));
        }
    }

    /// `overloaded` has links that are not beams by their place in the island, the worst first, each
    /// with its tension. The island's harms start at `first`. If they are `cut`, all give way, and any sheet parts.
    pub(super) fn give_way(&mut self, island: usize, overloaded: &[(usize, f64)], first: usize, cut: bool) {
        let time = self.time();
        let (scene, old, harms) = (Arc::make_mut(&mut self.scene), &*self.plan, &mut self.harms);
        let members = &old.members[island];
        // For each member, the node that each of its nodes was, or was split from.
        let mut sources: Vec<Vec<usize>> = members
            .iter()
            .map(|&body| (old.berths[body].first_node..).take(scene.bodies[body].assembly.nodes.len()).collect())
            .collect();
        let link_counts: Vec<usize> = members.iter().map(|&body| scene.bodies[body].assembly.links.len()).collect();

        // What gives way unloads its neighbours, so they get another frame.
        let (mut relieved, mut torn) = (HashSet::new(), false);
        for &(link, tension) in overloaded {
            let address @ (body, own) = old.locate(island, link);
            if let Some(index) = body {
                let body = scene.body_mut(index);
                let ends = body.assembly.links[own].ends.map(|end| (index, end));
                let parts =
                    if cut { !body.settings.beams && body.assembly.cells.is_empty() } else { body.settings.tears };
                let parts = parts && body.assembly.is_edge(own);
                if (parts || !cut) && ends.iter().any(|end| relieved.contains(end)) || body.assembly.links[own].broken {
                    relieved.extend(ends.into_iter().filter(|_| body.assembly.faces.is_empty()));
                    continue;
                }
                relieved.extend(ends.into_iter().filter(|_| parts || !cut));
                if parts {
                    let sources = &mut sources[members.partition_point(|&member| member < index)];
                    if let Some(node) = body.assembly.rip(own) {
                        sources.push(sources[node as usize]);
                        harms.push(Harm::Rip(address, tension));
                        // A balloon that rips lets its gas out.
                        (body.settings.pressure, torn) = (None, true);
                    }
                    continue;
                }
            }
            harms.push(Harm::Link(address, Mishap { link, broke: true, time, tension }));
        }
        let snapped = snap(scene, harms, first);
        let derailed: Vec<usize> = self.simulation.islands[island].overloaded_slides().collect();
        for &slide in derailed.iter().rev() {
            let body = members[members.partition_point(|&body| old.berths[body].first_slide <= slide) - 1];
            let slide = scene.body_mut(body).assembly.slides.remove(slide - old.berths[body].first_slide);
            harms.push(Harm::Slide(NodeId((body as u32, slide.node))));
        }
        if !torn && !snapped && derailed.is_empty() {
            return;
        }

        let own_links = members.iter().zip(link_counts).flat_map(|(&body, count)| {
            (0..scene.bodies[body].assembly.links.len())
                .map(move |link| (link < count).then_some(old.berths[body].first_link + link))
        });
        let link_sources: Vec<Option<usize>> =
            own_links.chain(old.ties[island].iter().map(|&tie| Some(old.tie_links[tie]))).collect();
        scene.bind_garments().expect("they were bound before, to the same bodies");
        self.plan = Arc::new(Plan::new(scene));
        self.rebuild(island, &sources.concat(), &link_sources);
    }

    /// Each node and link goes on from the state of its source in the island as it was.
    pub(super) fn rebuild(&mut self, island: usize, node_sources: &[usize], link_sources: &[Option<usize>]) {
        let mut rebuilt = build::island(&self.scene, &self.plan, island, self.crew(1));
        rebuilt.inherit(&self.simulation.islands[island], node_sources, link_sources, self.crew(1));
        *self.simulation.islands[island] = rebuilt;
    }
}

/// Marks the links that broke in the harms from `first` on, and then adds the rest of their groups.
/// Returns whether there were any.
fn snap(scene: &mut Scene, harms: &mut Vec<Harm>, first: usize) -> bool {
    let broken = |harm: &Harm| {
        if let &Harm::Link(address, mishap) = harm { mishap.broke.then_some((address, mishap)) } else { None }
    };
    let mut leaders: Vec<_> = harms[first..].iter().filter_map(broken).collect();
    leaders.sort_by(|a, b| a.1.time.total_cmp(&b.1.time));
    let snap = |scene: &mut Scene, (body, own): LinkAddress| match body {
        Some(body) => scene.body_mut(body).assembly.snap(own),
        None => scene.ties[own].snap(),
    };
    leaders.iter().for_each(|leader| snap(scene, leader.0));
    for &((body, own), mishap) in &leaders {
        let followers = match body {
            Some(body) => followers(&scene.bodies[body].assembly.links, own),
            None => Vec::new(),
        };
        for follower in followers {
            snap(scene, (body, follower));
            harms.push(Harm::Link((body, follower), Mishap { tension: 0.0, ..mishap }));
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
