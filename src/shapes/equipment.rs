//! What a vehicle has besides its beams and wheels. Each is resolved here, written back, and described to the engine.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::assembly::{Assembly, Node};
use super::drivetrain;
use super::names::{Names, distinct};
use crate::engine::constraints::{Descriptions, pressure, thruster, torsion, wing};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::{SHORTEST, has_an_angle, wound_outward};
use crate::rig::{self, Chamber, Coupler, Drivetrain, LOCK, NodeRef, THROTTLE, Thruster, ThrusterKind};
use crate::rig::{ATMOSPHERE, TorsionSpring, Trigger, Wing};

#[derive(Clone, Debug, Default)]
pub struct Equipment {
    /// With its wheels, shares and differentials listed.
    pub drivetrain: Option<Box<Drivetrain>>,
    pub torsion_springs: Vec<TorsionSpring<u32>>,
    /// Their faces wind anticlockwise from outside.
    pub chambers: Vec<Chamber<u32>>,
    pub thrusters: Vec<Thruster<u32>>,
    pub wings: Vec<Wing<u32>>,
    pub triggers: Vec<Trigger<u32>>,
    pub couplers: Vec<Coupler<u32>>,
    /// Each list is in order.
    pub hitches: BTreeMap<String, Vec<u32>>,
}

impl Equipment {
    /// Writes it into a body, with these references to its nodes. Snapshots depend on this.
    pub fn spell_out(&self, body: &mut rig::Body, refer: &impl Fn(&u32) -> NodeRef) {
        let Self { drivetrain, torsion_springs, chambers, thrusters, wings, triggers, couplers, hitches } = self;
        body.drivetrain.clone_from(drivetrain);
        body.torsion_springs = torsion_springs.iter().map(|spring| spring.map(refer)).collect();
        body.chambers = chambers.iter().map(|chamber| chamber.map(refer)).collect();
        body.thrusters = thrusters.iter().map(|thruster| thruster.map(refer)).collect();
        body.wings = wings.iter().map(|wing| wing.map(refer)).collect();
        body.triggers = triggers.iter().map(|trigger| trigger.map(refer)).collect();
        body.couplers = couplers.iter().map(|coupler| coupler.map(refer)).collect();
        body.hitches = hitches.iter().map(|(tag, nodes)| (tag.clone(), nodes.iter().map(refer).collect())).collect();
    }

    /// Whether it has nothing that moves or acts.
    pub fn is_empty(&self) -> bool {
        let counts = [self.torsion_springs.len(), self.thrusters.len(), self.wings.len(), self.couplers.len()];
        self.drivetrain.is_none() && counts == [0; 4]
    }

    /// Those that it heeds or sets. Some may come twice.
    pub fn controls(&self) -> impl Iterator<Item = &str> {
        let servos = self.torsion_springs.iter().flat_map(|spring| &spring.servo).map(|servo| &servo.control);
        let throttles = self.thrusters.iter().map(|thruster| &thruster.control);
        let rudders = self.thrusters.iter().flat_map(|thruster| &thruster.rudder).map(|rudder| &rudder.control);
        let flaps = self.wings.iter().flat_map(|wing| &wing.flap).map(|flap| &flap.control);
        let couplers = self.couplers.iter().map(|coupler| &coupler.control);
        let inputs = servos.chain(throttles).chain(rudders).chain(flaps).chain(couplers);
        let can_lock = self.drivetrain.as_ref().is_some_and(|own| !own.differentials.is_empty());
        (inputs.flat_map(rig::Input::controls))
            .chain(self.triggers.iter().map(|trigger| &*trigger.control))
            .chain(self.drivetrain.as_ref().map(|_| THROTTLE))
            .chain(can_lock.then_some(LOCK))
    }

    /// Lets the gas out of any chamber that has this edge.
    pub fn puncture(&mut self, ends: [u32; 2]) {
        self.chambers.retain(|chamber| !chamber.faces.iter().any(|face| ends.iter().all(|end| face.contains(end))));
    }

    /// Adds it to a component in which its body's nodes and wheels start at these places.
    pub fn describe(&self, component: &mut Descriptions, first_node: u32, first_wheel: usize) {
        let place = |node: &u32| first_node + node;
        let gearing = self.drivetrain.as_deref().map(|own| drivetrain::describe(own, first_wheel));
        component.wheels.drivetrains.extend(gearing);
        component.torsion_springs.extend(self.torsion_springs.iter().map(|own| describe_spring(&own.map(place))));
        for Chamber { faces, pressure } in self.chambers.iter().map(|chamber| chamber.map(place)) {
            component.pressure.push(pressure::Chamber { faces, pressure: pressure + ATMOSPHERE, outside: ATMOSPHERE });
        }
        component.thrusters.extend(self.thrusters.iter().map(|own| describe_thruster(&own.map(place))));
        component.wings.extend(self.wings.iter().map(|own| describe_wing(own.map(place))));
    }

    /// What does nothing in a world that lacks air or water.
    pub fn idle_parts(&self, has_air: bool, has_water: bool) -> impl Iterator<Item = &'static str> {
        let has = |kind: ThrusterKind| self.thrusters.iter().any(|thruster| thruster.kind == kind);
        let parts = [
            (!self.wings.is_empty() && !has_air && !has_water, "its wings do nothing, since the rig has no `air`"),
            (has(ThrusterKind::Propeller) && !has_air, "its propellers do nothing, since the rig has no `air`"),
            (has(ThrusterKind::Screw) && !has_water, "its screws do nothing, since the rig has no `water`"),
        ];
        parts.into_iter().filter_map(|(is_idle, warning)| is_idle.then_some(warning))
    }
}

fn describe_spring(spring: &TorsionSpring<u32>) -> torsion::Spring {
    let (arms, axis) = match spring.nodes[..] {
        [a, b, c, d] => ([[b, a], [c, d]], Some([b, c])),
        ref three => ([[three[1], three[0]], [three[1], three[2]]], None),
    };
    torsion::Spring {
        arms,
        axis,
        stiffness: spring.stiffness,
        damping: spring.damping,
        preload: spring.preload.to_radians(),
        yield_torque: spring.yield_torque.unwrap_or(f64::INFINITY),
        strength: spring.strength.unwrap_or(f64::INFINITY),
    }
}

fn describe_thruster(written: &Thruster<u32>) -> thruster::Thruster {
    let kind = match written.kind {
        ThrusterKind::Jet => thruster::Kind::Jet,
        ThrusterKind::Screw => thruster::Kind::Screw,
        ThrusterKind::Propeller => thruster::Kind::Propeller { radius: written.radius.unwrap_or_default() },
    };
    let rudder = written.rudder.as_ref().map(|rudder| rudder.axis);
    thruster::Thruster { kind, node: written.node, axis: written.axis, rudder }
}

fn describe_wing(Wing { nodes, polar, aspect_ratio, factor, flap }: Wing<u32>) -> wing::Wing {
    let point = |[angle, lift, drag, moment]: [f64; 4]| (angle.to_radians(), wing::Coefficients { lift, drag, moment });
    let airfoil = wing::Airfoil {
        polar: polar.into_iter().map(point).collect(),
        aspect_ratio: aspect_ratio.unwrap_or(f64::INFINITY),
        hinge: flap.map_or(1.0, |flap| flap.hinge),
    };
    wing::Wing { nodes, airfoil, factor: factor.unwrap_or(1.0) }
}

/// Has `convert` find each node that something refers to. The error is of the first that is not there.
fn resolved<T>(names: &Names, convert: impl FnOnce(&dyn Fn(&NodeRef) -> u32) -> T) -> Checked<T> {
    let missing = Cell::new(None);
    let find = |reference: &NodeRef| {
        names.node(reference).unwrap_or_else(|fault| {
            missing.set(missing.take().or(Some(fault)));
            0
        })
    };
    let converted = convert(&find);
    missing.take().map_or(Ok(converted), Err)
}

/// Adds what a body writes out, after its wheels.
pub fn add_written(assembly: &mut Assembly, body: &rig::Body, names: &Names) -> Checked {
    let (nodes, own, scale) = (&assembly.nodes, &mut assembly.equipment, body.scale());
    if let Some(written) = &body.drivetrain {
        let listed = drivetrain::listed(written, assembly.gear.wheels.len());
        own.drivetrain = Some(listed.map_err(|fault| fault.under("drivetrain"))?.into());
    }
    own.torsion_springs.extend(try_each("torsion_springs", &body.torsion_springs, |spring| {
        let found = distinct("nodes", &spring.nodes, |reference| names.node(reference))?;
        if !has_an_angle(&Vec::from_iter(found.iter().map(|&node| nodes[node as usize].position))) {
            return Err(Fault::new("nodes", "have no angle: two are in one place, or an arm is in line with the axis"));
        }
        resolved(names, |find| spring.map(find))
    })?);
    own.chambers.extend(try_each("chambers", &body.chambers, |chamber| {
        let Chamber { faces, pressure } = resolved(names, |find| chamber.map(find))?;
        let faces = wound_outward(&faces, |node| nodes[node as usize].position);
        let faces = faces.ok_or_else(|| Fault::new("faces", "must enclose a volume, with no holes"))?;
        Ok(Chamber { faces, pressure })
    })?);
    own.thrusters.extend(try_each("thrusters", &body.thrusters, |written| {
        let thruster = resolved(names, |find| written.map(find))?;
        check_line("axis", thruster.axis, nodes)?;
        thruster.rudder.iter().try_for_each(|rudder| check_line("rudder.axis", rudder.axis, nodes))?;
        Ok(Thruster { radius: thruster.radius.map(|radius| radius * scale), ..thruster })
    })?);
    own.wings.extend(try_each("wings", &body.wings, |wing| resolved(names, |find| wing.map(find)))?);
    own.triggers.extend(try_each("triggers", &body.triggers, |written| {
        let mut trigger = resolved(names, |find| written.map(find))?;
        let bounds = trigger.when.iter_mut().flat_map(|condition| [&mut condition.min, &mut condition.max]);
        bounds.flatten().for_each(|length| *length *= scale);
        Ok(trigger)
    })?);
    own.couplers.extend(try_each("couplers", &body.couplers, |written| {
        let mut coupler = resolved(names, |find| written.map(find))?;
        let lengths = [&mut coupler.reach, &mut coupler.length].into_iter().chain(&mut coupler.start_reach);
        lengths.for_each(|length| *length *= scale);
        Ok(coupler)
    })?);
    for (tag, references) in &body.hitches {
        let hitches = own.hitches.entry(tag.clone()).or_default();
        hitches.extend(try_each(&format!("hitches.{tag}"), references, |reference| names.node(reference))?);
        hitches.sort_unstable();
        hitches.dedup();
    }
    Ok(())
}

fn check_line(key: &str, ends: [u32; 2], nodes: &[Node]) -> Checked {
    let [from, to] = ends.map(|end| nodes[end as usize].position);
    if (to - from).norm() < SHORTEST {
        return Err(Fault::new(key, "has no direction, since its nodes are in one place"));
    }
    Ok(())
}
