//! Fills in what a drivetrain leaves out, and describes it to the engine.

use std::collections::HashMap;

use crate::engine::constraints::wheel::{self, Share};
use crate::error::{Checked, Fault, try_each};
use crate::rig::{Differential, Drivetrain, RPM};

/// The defaults, as shares of the peak torque.
const ENGINE_BRAKING: f64 = 0.15;
const CLUTCH: f64 = 2.0;

/// With its wheels, shares and differentials listed, in a body of `count` wheels.
pub fn listed(written: &Drivetrain, count: usize) -> Checked<Drivetrain> {
    let mut own = written.clone();
    if count == 0 {
        return Err(Fault::new("", "has nothing to turn; give its body `wheels`"));
    }
    if own.wheels.is_empty() {
        own.wheels = (0..count as u32).collect();
    }
    let mut is_driven = vec![false; count];
    try_each("wheels", &own.wheels, |&wheel| match is_driven.get_mut(wheel as usize) {
        None => Err(Fault::new("", format!("there is no wheel {wheel}: the body has {count}, counted from 0"))),
        Some(true) => Err(Fault::new("", format!("wheel {wheel} is listed already"))),
        Some(is_driven) => {
            *is_driven = true;
            Ok(())
        }
    })?;
    if own.shares.is_empty() {
        own.shares = vec![1.0 / own.wheels.len() as f64; own.wheels.len()];
    } else if own.shares.len() != own.wheels.len() || own.shares.contains(&0.0) {
        return Err(Fault::new("shares", format!("needs one for each of its {} wheels, and none 0", own.wheels.len())));
    }
    try_each("differentials", &own.differentials, |differential| {
        let mut is_free = is_driven.clone();
        let take = |&wheel: &u32| is_free.get_mut(wheel as usize).is_some_and(std::mem::take);
        if !differential.sides.iter().flatten().all(take) {
            return Err(Fault::new("sides", "must be of the wheels that the drivetrain turns, with none twice"));
        }
        Ok(())
    })?;
    if own.differentials.is_empty() {
        add_open_differentials(&own.wheels, &mut own.differentials);
    }
    Ok(own)
}

/// Wheels that are listed side by side are taken to share an axle.
fn add_open_differentials(wheels: &[u32], differentials: &mut Vec<Differential>) {
    let middle = match wheels.len() {
        0 | 1 => return,
        2 => 1,
        count => (count / 2).next_multiple_of(2),
    };
    let sides: [&[u32]; 2] = wheels.split_at(middle).into();
    differentials.push(Differential { sides: sides.map(Vec::from), ..Differential::default() });
    sides.into_iter().for_each(|side| add_open_differentials(side, differentials));
}

/// Of one that is [`listed`], in a component where its body's wheels start at `first_wheel`.
pub fn describe(own: &Drivetrain, first_wheel: usize) -> wheel::Drivetrain {
    let curve = own.curve();
    let peak = curve.iter().map(|&[_, torque]| torque).fold(0.0, f64::max);
    let engine = wheel::Engine {
        curve: curve.iter().map(|&[rpm, torque]| [rpm * RPM, torque]).collect(),
        idle: own.idle * RPM,
        redline: own.redline * RPM,
        inertia: own.inertia,
        braking: own.engine_braking.unwrap_or(ENGINE_BRAKING * peak),
        clutch: own.clutch.unwrap_or(CLUTCH * peak),
    };
    let shares: HashMap<u32, f64> = own.wheels.iter().copied().zip(own.shares.iter().copied()).collect();
    let total = |wheels: &[u32]| wheels.iter().map(|wheel| shares[wheel].abs()).sum::<f64>();
    let shaft = |wheels: &[u32], factor: f64| {
        let share = |wheel: &u32| Share { wheel: first_wheel + *wheel as usize, weight: shares[wheel] * factor };
        Vec::from_iter(wheels.iter().map(share))
    };
    let differential = |written: &Differential| {
        let [first, second] = &written.sides;
        wheel::Differential {
            slip: [shaft(first, total(first).recip()), shaft(second, -total(second).recip())].concat(),
            preload: if written.locked { f64::INFINITY } else { written.preload },
            locking: written.locking * (total(first) + total(second)),
            damping: written.damping,
        }
    };
    let differentials = own.differentials.iter().map(differential).collect();
    wheel::Drivetrain { engine, shaft: shaft(&own.wheels, 1.0), differentials }
}
