//! The constraints that a body has just as they are written: wheels, slides, weaves, anchors and stitches. Each is resolved here, written back, and
//! described to the engine.

use super::assembly::{Assembly, Link, Node, Spring};
use super::names::{Names, distinct};
use super::wheels::radius;
use crate::engine::constraints::{Descriptions, slider, stitch, wheel};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::ring_point;
use crate::rig::{self, Anchor, BRAKE, NodeRef, PARKING_BRAKE, Slide, Stitch, THROTTLE, Tyre, Weave, Wheel};

#[derive(Clone, Debug, Default)]
pub struct Gear {
    pub slides: Vec<Slide<u32>>,
    /// Each has its `nodes`, and no `tyre`.
    pub wheels: Vec<Wheel<u32>>,
    pub weaves: Vec<Weave<u32>>,
    /// In order of node, with one for each at most.
    pub anchors: Vec<Anchor<u32>>,
    pub stitches: Vec<Stitch<u32>>,
}

impl Gear {
    /// Writes it into a body, with these references to its nodes. Snapshots depend on this.
    pub fn spell_out(&self, body: &mut rig::Body, refer: &impl Fn(&u32) -> NodeRef) {
        let Self { slides, wheels, weaves, anchors, stitches } = self;
        body.anchors = anchors.iter().map(|anchor| anchor.on(refer(&anchor.node))).collect();
        body.stitches = stitches.iter().map(|stitch| stitch.map(refer)).collect();
        body.weaves = weaves.iter().map(|weave| weave.spelled_out(refer)).collect();
        body.slides = slides.iter().map(|slide| slide.map(refer)).collect();
        body.wheels = wheels.iter().map(|wheel| wheel.map(refer)).collect();
    }

    /// Those that its wheels heed.
    pub fn controls(&self) -> impl Iterator<Item = &'static str> {
        let pedals = [THROTTLE, BRAKE].into_iter().filter(|_| !self.wheels.is_empty());
        pedals.chain(self.wheels.iter().any(|wheel| wheel.parking_brake > 0.0).then_some(PARKING_BRAKE))
    }

    /// Puts the anchors in order, and makes one of those that a node has. A later one's limits hold, and the firmer spring.
    pub fn merge_anchors(&mut self) {
        self.anchors.sort_by_key(|anchor| anchor.node);
        self.anchors.dedup_by(|later, kept| {
            if later.node == kept.node {
                kept.frequency = kept.frequency.max(later.frequency);
                kept.distance = later.distance.or(kept.distance);
                kept.backstop = later.backstop.or(kept.backstop);
            }
            later.node == kept.node
        });
    }

    /// Follows a sheet whose `moved` faces, as they were, are leaving node `old` for `new`, which is its last.
    pub fn split(&mut self, moved: &[[u32; 3]], old: u32, new: u32) {
        self.weaves.iter_mut().for_each(|weave| weave.split(moved, old, new));
        let anchor = self.anchors.binary_search_by_key(&old, |anchor| anchor.node).map(|own| self.anchors[own].on(new));
        self.anchors.extend(anchor);
    }

    /// Adds it to a component in which its body's `nodes` start at `first_node`, and its error counts toward `group`.
    pub fn describe(
        &self,
        component: &mut Descriptions,
        body: &rig::Body,
        nodes: &[Node],
        first_node: u32,
        group: u32,
    ) {
        let Self { slides, wheels, weaves, stitches, .. } = self;
        weaves.iter().for_each(|weave| weave.describe(component, body, first_node, group));
        let place = |node: &u32| first_node + node;
        for Stitch { node, edge, along } in stitches.iter().map(|stitch| stitch.map(place)) {
            component.stitches.push(stitch::Stitch { nodes: [node, edge[0], edge[1]], along });
        }
        for Slide { node, rail, stiffness, play, strength } in slides.iter().map(|slide| slide.map(place)) {
            let [stiffness, strength] = [stiffness, strength].map(|value| value.unwrap_or(f64::INFINITY));
            component.sliders.push((slider::Slide { node, rail, stiffness, strength, play }, group));
        }
        for wheel in wheels {
            let Wheel { axle, arm, nodes: ring, top_speed, .. } = wheel.map(place);
            let top_speed = top_speed.unwrap_or(rig::TOP_SPEED) / radius(wheel, nodes);
            component.wheels.wheels.push(wheel::Wheel { axle, arm, ring, top_speed });
        }
    }
}

/// Adds a body's weaves, slides, wheels, anchors and stitches. The nodes of tyres follow all others.
pub fn add_written(assembly: &mut Assembly, body: &rig::Body, names: &mut Names) -> Checked {
    assembly.gear.weaves.extend(super::weave::written(body, names)?);
    try_each("wheels", &body.wheels, |wheel| {
        let find = |reference: &NodeRef| names.node(reference);
        distinct("axle", &wheel.axle, find).and(distinct("nodes", &wheel.nodes, find))?;
        find(&wheel.arm).map_err(|fault| fault.under("arm"))?;
        let mut wheel = wheel.map(|reference| find(reference).unwrap_or_default());
        let [a, b, arm] = [wheel.axle[0], wheel.axle[1], wheel.arm].map(|node| assembly.nodes[node as usize].position);
        let axis = (b - a)
            .try_normalize(1e-9)
            .ok_or_else(|| Fault::new("axle", "has no length; its nodes set the wheel's width"))?;
        if axis.cross(&(arm - a)).norm() < 1e-6 {
            return Err(Fault::new(
                "arm",
                "is in line with the axle, where it cannot take a torque; choose another node",
            ));
        }
        if let Some(tyre) = wheel.tyre.take() {
            add_tyre(assembly, &mut wheel, Tyre { radius: tyre.radius * body.scale(), ..tyre });
            wheel.nodes.iter().for_each(|&node| assembly.nodes[node as usize].name = names.add_unnamed());
        }
        assembly.gear.wheels.push(wheel);
        Ok(())
    })?;
    let find = |reference: &NodeRef| names.node(reference);
    assembly.gear.anchors.extend(try_each("anchors", &body.anchors, |anchor| {
        find(&anchor.node).map(|node| anchor.on(node)).map_err(|fault| fault.under("node"))
    })?);
    assembly.gear.stitches.extend(try_each("stitches", &body.stitches, |stitch| {
        let (node, edge) =
            (find(&stitch.node).map_err(|fault| fault.under("node"))?, try_each("edge", &stitch.edge, find)?);
        if edge.contains(&node) {
            return Err(Fault::new("edge", "holds the node that is to be sewn to it; give another edge"));
        }
        Ok(Stitch { node, edge: [edge[0], edge[1]], along: stitch.along })
    })?);
    try_each("slides", &body.slides, |slide| {
        let (node, rail) =
            (find(&slide.node).map_err(|fault| fault.under("node"))?, try_each("rail", &slide.rail, find)?);
        if rail.contains(&node) {
            return Err(Fault::new("rail", "holds the node that is to slide on it; leave that out"));
        }
        assembly.gear.slides.push(Slide { node, rail, play: slide.play * body.scale(), ..slide.map(|_| 0) });
        Ok(())
    })
    .map(drop)
}

/// The nodes zigzag from side to side, and each has a spoke to both ends of the axle.
fn add_tyre(assembly: &mut Assembly, wheel: &mut Wheel<u32>, tyre: Tyre) {
    let (sides, count) = (wheel.axle.map(|node| assembly.nodes[node as usize].position), 2 * tyre.rays);
    let point = |step: u32| {
        ring_point(sides[step as usize % 2], (sides[1] - sides[0]).normalize(), tyre.radius, tyre.rays, step)
    };
    wheel.nodes = (0..count).map(|step| assembly.node(point(step), tyre.mass / f64::from(count))).collect();
    let spring = Spring { stiffness: tyre.stiffness, damping: tyre.damping };
    for (index, &node) in wheel.nodes.iter().enumerate() {
        let ahead = [1, 2].map(|steps| wheel.nodes[(index + steps) % wheel.nodes.len()]);
        let beams = wheel
            .axle
            .into_iter()
            .chain(ahead)
            .map(|other| Link { collides: false, ..Link::rod([node, other], spring) });
        assembly.links.extend(beams);
    }
}
