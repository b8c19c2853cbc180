//! A line of nodes along +X.

use super::assembly::{Assembly, Spring, resolution};
use crate::error::Checked;
use crate::geometry::Vector;
use crate::rig::Body;

/// In kg/m.
const MASS_PER_LENGTH: f64 = 0.1;

pub fn generate(body: &Body) -> Checked<Assembly> {
    let [count] = resolution(body, 20)?;
    let length = body.length.unwrap_or(1.0);
    let node_mass = body.mass.unwrap_or(MASS_PER_LENGTH * length) / f64::from(count);
    let mut rope = Assembly::new(body, 0.01);
    for index in 0..count {
        let along = length * body.scale() * f64::from(index) / f64::from(count - 1);
        rope.node(Vector::x() * along, node_mass);
    }
    for index in 1..count {
        rope.link(index - 1, index, Spring::stated(node_mass, body));
    }
    rope.name(0, "start");
    rope.name(count - 1, "end");
    Ok(rope)
}
