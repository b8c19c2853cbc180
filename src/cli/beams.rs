//! The links that a run loaded most, yielded and broke.

use std::collections::HashMap;
use std::fmt::{self, Display};

use serde::Serialize;
use sinew::{Event, Link, LinkId, Node, World};

use super::text::{MOST_LISTED, Rounded, write_list};

/// How a person finds a link.
#[derive(Serialize)]
pub struct Label {
    /// Its own, or else its nodes' with a dash between.
    name: String,
    nodes: [String; 2],
    /// The file and line, if it was imported.
    source: Option<String>,
}

impl Label {
    pub fn of(link: &Link) -> Self {
        let (nodes, [_, b]) = (link.ends.map(Node::path), link.ends);
        let second = if link.body.is_some() { b.label() } else { b.path().into() };
        let name = link.name.map_or_else(|| format!("{}–{second}", nodes[0]), Into::into);
        Self { name, nodes, source: link.source.map(Into::into) }
    }
}

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.name)?;
        self.source.iter().try_for_each(|source| write!(f, " ({source})"))
    }
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    label: Label,
    /// In N: a beam's of the largest magnitude, or that which broke any other link, or else its last.
    tension: f64,
    /// That, over what it yields or breaks at.
    load: Option<f64>,
    /// What yielding has added to its rest length, in m.
    set: f64,
    /// When it broke or else first yielded, in s, if that was in this run.
    time: Option<f64>,
}

impl Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.label)?;
        // One that was cut, or that broke with its group, bore nothing then.
        if self.tension != 0.0 {
            let way = if self.tension < 0.0 { "compression" } else { "tension" };
            write!(f, ": up to {} N in {way}", Rounded(self.tension.abs()))?;
            self.load.iter().try_for_each(|load| write!(f, ", {:.0}% of its elastic limit", 100.0 * load))?;
        }
        if self.set != 0.0 {
            write!(
                f,
                ", left {} mm {}",
                Rounded(1e3 * self.set.abs()),
                if self.set < 0.0 { "shorter" } else { "longer" }
            )?;
        }
        self.time.iter().try_for_each(|&time| write!(f, ", at {} s", Rounded(time)))
    }
}

/// The time in s and the tension in N of each link's latest event;
/// the nodes that left their rails, and those of broken torsion springs; and how many times faces parted.
#[derive(Default)]
pub struct Log {
    links: HashMap<LinkId, (f64, f64)>,
    derailed: Vec<String>,
    twisted_off: Vec<String>,
    tears: usize,
}

impl Log {
    pub fn add(&mut self, world: &World) {
        for &event in world.events() {
            match event {
                Event::Yielded { link, time, tension, .. } | Event::Broke { link, time, tension, .. } => {
                    _ = self.links.insert(link, (time, tension))
                }
                Event::Derailed { node, .. } => self.derailed.extend(world.node(node).map(Node::path)),
                Event::TwistedOff { node, .. } => self.twisted_off.extend(world.node(node).map(Node::path)),
                Event::Tore { .. } => self.tears += 1,
                _ => {}
            }
        }
    }
}

#[derive(Serialize)]
pub struct Damage {
    /// Among beams, and links that have a name or a strength.
    most_loaded: Vec<Entry>,
    /// The most changed first.
    yielded: Vec<Entry>,
    /// The earliest first.
    broken: Vec<Entry>,
    derailed: Vec<String>,
    /// The second node of each torsion spring that broke.
    twisted_off: Vec<String>,
    /// How many times faces parted.
    tears: usize,
}

impl Damage {
    pub fn of(world: &World, log: &Log) -> Self {
        let watched =
            |link: &Link| link.beam.is_some() || link.name.is_some() || link.strength.is_some() || link.broken;
        let mut links: Vec<Link> = world.links().filter(watched).collect();
        let load = |link: &Link| {
            let last = log.links.get(&link.id).filter(|_| link.broken).map_or(link.tension, |event| event.1);
            let tension = link.beam.map_or(last, |beam| beam.peak_tension);
            let limit = link.beam.and_then(|beam| beam.yield_force).into_iter().chain(link.strength).reduce(f64::min);
            (tension, limit.filter(|&limit| limit > 0.0).map(|limit| tension.abs() / limit))
        };
        let entry = |link: &Link| {
            let ((tension, load), set) = (load(link), link.beam.map_or(0.0, |beam| beam.set));
            // A reset mends a link, but leaves its event in the log.
            let event = log.links.get(&link.id).filter(|_| link.broken || set != 0.0);
            Entry { label: Label::of(link), tension, load, set, time: event.map(|event| event.0) }
        };
        let mut yielded: Vec<Entry> =
            links.iter().filter(|link| link.beam.is_some_and(|beam| beam.set != 0.0)).map(entry).collect();
        yielded.sort_by(|a, b| b.set.abs().total_cmp(&a.set.abs()));
        let mut broken: Vec<Entry> = links.iter().filter(|link| link.broken).map(entry).collect();
        broken.sort_by(|a, b| a.time.unwrap_or(0.0).total_cmp(&b.time.unwrap_or(0.0)));
        links.sort_by(|a, b| {
            let ((a_tension, a_load), (b_tension, b_load)) = (load(a), load(b));
            b_load.unwrap_or(0.0).total_cmp(&a_load.unwrap_or(0.0)).then(b_tension.abs().total_cmp(&a_tension.abs()))
        });
        let most_loaded = links.iter().filter(|link| load(link).0 != 0.0).take(MOST_LISTED).map(entry).collect();
        let (derailed, twisted_off) = (log.derailed.clone(), log.twisted_off.clone());
        Self { most_loaded, yielded, broken, derailed, twisted_off, tears: log.tears }
    }

    pub fn yielded_count(&self) -> usize {
        self.yielded.len()
    }
}

impl Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_list(f, "most loaded", self.most_loaded.iter())?;
        write_list(f, "yielded", self.yielded.iter())?;
        write_list(f, "broken", self.broken.iter())?;
        if self.tears > 0 {
            writeln!(f, "\nfaces tore in {} places", self.tears)?;
        }
        write_list(f, "torsion springs that broke", self.twisted_off.iter())?;
        write_list(f, "pulled off their rails", self.derailed.iter())
    }
}
