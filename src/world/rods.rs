//! Turning the ends of rods, and reading their frames.

use nalgebra::Isometry3;

use super::clock::Span;
use super::{Body, NodeId, World};
use crate::error::{Error, Result};
use crate::rig::TWIST;

impl World {
    /// Turns the pin at an end of a rope that has `twisting`, at once, by any number of degrees. A positive angle is right-handed
    /// about the way from its start to its end. The torque is in the [`pin_reaction`](World::pin_reaction).
    ///
    /// ```
    /// use sinew::{BodyDef, Rig, World};
    ///
    /// let shaft = BodyDef::rope().name("shaft").length(2.0).twisting(0.5).pin("start").pin("end");
    /// let mut world = World::new(&Rig::new().with_body(shaft))?;
    /// world.set_gravity([0.0; 3])?;
    /// let end = world.find("shaft.end")?;
    /// world.twist_pin(end, 90.0)?;
    /// world.step()?;
    /// let torque = world.pin_reaction(end)?.angular_impulse.x * 60.0;
    /// assert!((torque + 0.5 * 90_f64.to_radians() / 2.0).abs() < 1e-3);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn twist_pin(&mut self, node: NodeId, degrees: f64) -> Result<()> {
        TWIST.check("", degrees).map_err(|fault| Error::Argument(format!("the angle {}", fault.cause)))?;
        let (component, place) = self.node(node)?.place();
        if self.simulation.components[component].spin_rod_pin(place, degrees.to_radians()) {
            return Ok(());
        }
        let path = self.node(node)?.path();
        Err(Error::Argument(format!("node `{path}` is not a pin at the end of a rope that has `twisting`")))
    }

    /// Has the pins at the ends of rods turn with their bodies' `motion`.
    pub(super) fn turn_rod_pins(&mut self, Span { start, end, .. }: Span) {
        for &(body, _) in self.plan.driven_pins.iter().filter(|own| !self.scene.bodies[own.0].assembly.rods.is_empty())
        {
            let [before, after] = [start, end].map(|time| self.movement_of_pins(body, time).rotation);
            let (berth, count) = (self.plan.berths[body], self.scene.bodies[body].assembly.nodes.len());
            let is_own = |pin: usize| before != after && (berth.first_node..berth.first_node + count).contains(&pin);
            self.simulation.components[berth.component]
                .turn_rod_pins(|pin| is_own(pin).then(|| after * before.inverse()));
        }
    }
}

impl Body<'_> {
    /// The material frame at the middle of each link of its rods, in order. X is along the link, and Y and Z twist with it.
    /// Only rope and hair that have `twisting`, and `rods`, have any.
    pub fn rod_frames(self) -> impl Iterator<Item = Isometry3<f64>> {
        let (component, first) = self.node(0).place();
        self.world.simulation.components[component].rod_frames(first..first + self.nodes().len())
    }
}
