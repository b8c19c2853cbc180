//! The coefficients of a wing's section, at any angle of attack.
//!
//! Without a table they are those of thin-airfoil theory (Glauert 1926), which give way to a flat plate's past the stall. A flap
//! follows the same theory.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

/// Of a thin airfoil: where its flow starts to separate and where it has all done so, in radians.
const STALL: [f64; 2] = [15.0 * PI / 180.0, 25.0 * PI / 180.0];

/// Its drag at no lift, and a long flat plate's broadside on.
const SKIN_DRAG: f64 = 0.01;
const BROADSIDE: f64 = 2.0;

/// The moment is about the quarter chord, and raises the front edge.
#[derive(Clone, Copy, Debug)]
pub struct Coefficients {
    pub lift: f64,
    pub drag: f64,
    pub moment: f64,
}

#[derive(Clone, Debug)]
pub struct Airfoil {
    /// By angle of attack in radians, in order. Outside its range the airfoil is a thin one.
    pub polar: Arc<[(f64, Coefficients)]>,
    /// Infinite for no induced drag.
    pub aspect_ratio: f64,
    /// The flap's place along the chord, from 0 to 1.
    pub hinge: f64,
}

/// The share of a thin airfoil's flow that is attached.
fn attachment(attack: f64) -> f64 {
    ((STALL[1] - attack.abs()) / (STALL[1] - STALL[0])).clamp(0.0, 1.0)
}

fn thin(attack: f64) -> Coefficients {
    let (sin, cos) = libm::sincos(attack);
    let attached = attachment(attack);
    let plate = (1.0 - attached) * BROADSIDE * sin;
    // A plate's force is normal to it, and acts at its middle.
    Coefficients { lift: attached * TAU * sin + plate * cos, drag: SKIN_DRAG + plate * sin, moment: -0.25 * plate }
}

impl Airfoil {
    fn section(&self, attack: f64) -> Coefficients {
        let (before, after) = self.polar.split_at(self.polar.partition_point(|&(angle, _)| angle <= attack));
        let Some((&(from, low), &(to, high))) = before.last().zip(after.first()) else { return thin(attack) };
        let between = |low: f64, high: f64| low + (high - low) * (attack - from) / (to - from);
        Coefficients {
            lift: between(low.lift, high.lift),
            drag: between(low.drag, high.drag),
            moment: between(low.moment, high.moment),
        }
    }

    /// Both angles are in radians, and the flap's lowers the back edge.
    pub fn coefficients(&self, attack: f64, flap: f64) -> Coefficients {
        let is_all_moving = self.hinge == 0.0;
        let mut own = self.section(if is_all_moving { libm::remainder(attack + flap, TAU) } else { attack });
        if flap != 0.0 && !is_all_moving {
            // Glauert's angle runs from 0 at the front edge to π at the back.
            let at_hinge = libm::acos(1.0 - 2.0 * self.hinge);
            let (sin, cos) = libm::sincos(at_hinge);
            // The sine levels off at large deflections, as a real flap's effect does.
            let deflection = 0.5 * libm::sin(2.0 * flap) * attachment(attack);
            own.lift += 2.0 * (PI - at_hinge + sin) * deflection;
            own.moment -= 0.5 * sin * (1.0 - cos) * deflection;
            own.drag += (1.0 - self.hinge) * libm::sin(flap).powi(2);
        }
        own.drag += own.lift * own.lift / (PI * self.aspect_ratio);
        own
    }
}
