//! Whether other bodies bear so hard on one of an island's sheets that it is to take a [set](crate::engine::Hysteresis).

use crate::engine::component::{Payload, System};
use crate::engine::{Component, EARTH_GRAVITY, Party, Vector};

/// The mean force on a body from one other thing, in N.
struct Push {
    body: u32,
    other: Party,
    force: Vector,
}

/// A weight that is tied on counts too.
pub fn in_last_frame(island: &[Box<Component>]) -> bool {
    let touches = island.iter().flat_map(|component| component.touches());
    island.iter().any(|component| component.system.payload == Payload::OnSheets)
        || is_any_pressed(
            island,
            touches.map(|touch| Push { body: touch.body, other: touch.other, force: touch.force }),
        )
}

/// Once that has been concluded, in a frame of `seconds`.
pub fn in_attempt(island: &[Box<Component>], seconds: f64) -> bool {
    let tallies = island.iter().flat_map(|component| &component.tallies);
    is_any_pressed(island, tallies.map(|own| Push { body: own.body, other: own.other, force: own.impulse / seconds }))
}

/// By more than its own weight on Earth.
fn is_any_pressed(island: &[Box<Component>], pushes: impl Iterator<Item = Push> + Clone) -> bool {
    let is_pressed = |system: &System| {
        let owns = |id: u32| system.bodies.iter().any(|body| body.id == id);
        let is_from_outside = |push: &Push| matches!(push.other, Party::Body(other) if owns(push.body) != owns(other));
        let force: f64 = pushes.clone().filter(is_from_outside).map(|push| push.force.norm()).sum();
        force > system.nodes.mass * EARTH_GRAVITY
    };
    let mut systems = island.iter().map(|component| &component.system);
    island.len() > 1 && systems.any(|system| system.read_set().is_some() && is_pressed(system))
}
