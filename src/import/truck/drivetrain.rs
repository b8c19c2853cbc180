//! The engine, the differentials and the brakes.

use super::Truck;
use super::rows::{Row, numeric_prefix};
use super::wheels::Unpowered;
use crate::rig::{Differential, Drivetrain, RPM, Torque};

/// The game's defaults: each wheel's brake in N·m, and its parking brake over that.
const BRAKE: f64 = 30_000.0;
const PARKING: f64 = 2.0;

/// In N·m for each rpm a second; rpm; and s.
const INERTIA: f64 = 10.0;
const IDLE: f64 = 800.0;
const SHIFT_TIME: f64 = 0.5;

/// The redline over the speed of shifting up, and the engine's drag at that speed over its torque.
const OVERRUN: f64 = 1.25;
const ENGINE_BRAKING: f64 = 0.2;

/// Of a viscous differential, in N·m for each m/s between the treads.
const VISCOSITY: f64 = 10_000.0;

/// The file has neither. Rolling resistance would slow the whole vehicle at the first, and wheels that are driven with no engine
/// would speed it at the second, in m/s².
const RESISTANCE: f64 = 0.15;
const ACCELERATION: f64 = 2.5;

/// The fields of `engoption`.
mod engoption {
    pub const INERTIA: usize = 0;
    pub const KIND: usize = 1;
    pub const SHIFT_TIME: usize = 3;
    pub const IDLE: usize = 7;
    pub const BRAKING: usize = 10;

    /// Those that are not used, since the clutch here works by itself and the engine never stalls.
    pub const UNUSED: [(usize, &str); 4] =
        [(2, "clutch force"), (4, "clutch time"), (5, "post-shift time"), (6, "stall rpm")];
}

/// A wheel that the engine turns.
#[derive(Clone, Copy)]
struct Driven {
    /// Among the body's.
    place: u32,
    axle: [u32; 2],
    /// In m.
    radius: f64,
    /// 1, or −1 if it is turned backward.
    sense: f64,
}

/// By the game's letter: locked, viscous, or else open. Its split one also shares the torque equally.
fn differential(kind: char, sides: [&[Driven]; 2]) -> Differential {
    Differential {
        sides: sides.map(|side| side.iter().map(|wheel| wheel.place).collect()),
        locked: kind == 'l',
        damping: if kind == 'v' { VISCOSITY * sides[0][0].radius } else { 0.0 },
        ..Differential::default()
    }
}

/// What a row has in brackets after this word, such as "1 2" of "w1(1 2)".
fn bracketed(row: &Row, word: &str) -> Option<String> {
    Some(row.fields.join(" ").split_once(&format!("{word}("))?.1.split_once(')')?.0.to_owned())
}

/// Of the modes that a row lists for its differential, the one that it starts in.
fn first_mode(row: &Row) -> Option<char> {
    bracketed(row, "d")?.trim().chars().next()
}

impl Truck {
    /// `rows` are those of the sections about the engine, the axles and the brakes.
    pub(super) fn power(&mut self, mut wheels: Vec<Unpowered>, rows: &[&Row]) {
        let of = |section: &'static str| rows.iter().copied().filter(move |row| row.section == section);
        let notes = &mut self.vehicle.notes;
        let [brake, parking] =
            [0, 1].map(|field| of("brakes").next_back()?.optional(field, notes).filter(|&own| own >= 0.0));
        let (brake, engine) = (brake.unwrap_or(BRAKE), of("engine").next_back());
        let mass: f64 = self.vehicle.body.nodes.iter().map(|node| node.mass).sum();
        let (count, driven) = (wheels.len() as f64, wheels.iter().filter(|own| own.sense != 0.0).count().max(1) as f64);
        for Unpowered { unmounted, sense, braking } in &mut wheels {
            let (wheel, radius) = (&mut unmounted.wheel, unmounted.radius);
            let torque = |force: f64| (force * radius).round().min(1e9);
            wheel.friction = torque(RESISTANCE * mass / count);
            wheel.drive = if engine.is_none() { *sense * torque(ACCELERATION * mass / driven) } else { 0.0 };
            wheel.brake = if *braking == 0.0 { 0.0 } else { brake };
            // The last kind has only the foot brake.
            wheel.parking_brake = if [0.0, 4.0].contains(braking) { 0.0 } else { parking.unwrap_or(PARKING * brake) };
            if [2.0, 3.0].contains(braking) {
                self.vehicle.notes.add(unmounted.line, "a wheel that steers by its brake has only an ordinary one");
            }
        }

        let (unmounted, senses): (Vec<_>, Vec<_>) = wheels.into_iter().map(|own| (own.unmounted, own.sense)).unzip();
        let places = self.vehicle.mount(&unmounted);
        let driven = unmounted.iter().zip(places).zip(senses).filter_map(|((own, place), sense)| {
            Some(Driven { place: place.filter(|_| sense != 0.0)?, axle: own.wheel.axle, radius: own.radius, sense })
        });
        let driven = Vec::from_iter(driven);
        let Some(engine) = engine else { return };
        if driven.is_empty() {
            return self.vehicle.notes.add(engine.line, "an engine is joined to no wheel");
        }
        let [axles, between, curve] = ["axles", "interaxles", "torquecurve"].map(|section| Vec::from_iter(of(section)));
        // The game doubles the torque of a vehicle that has `axles`.
        let gain = if axles.is_empty() { 1.0 } else { 2.0 };
        let drivetrain = Drivetrain {
            wheels: driven.iter().map(|wheel| wheel.place).collect(),
            shares: driven.iter().map(|wheel| wheel.sense / driven.len() as f64).collect(),
            differentials: self.differentials(&driven, &axles, &between),
            ..self.engine(engine, of("engoption").next_back(), &curve, gain)
        };
        self.vehicle.set_drivetrain(drivetrain, engine.line);
    }

    /// Its torque and its inertia are times `gain`.
    fn engine(&mut self, row: &Row, options: Option<&Row>, curve: &[&Row], gain: f64) -> Drivetrain {
        let notes = &mut self.vehicle.notes;
        // The ratio after the reverse one is of neutral.
        let [shift_down, shift_up, torque, final_drive, reverse] = row.numbers(0, notes).map(f64::abs);
        let ratios = (6..row.fields.len()).map_while(|field| row.optional(field, notes).filter(|&ratio| ratio > 0.0));
        let mut gears = Vec::from_iter(ratios);
        gears.sort_by(|a, b| b.total_cmp(a));
        gears.dedup();

        let mut points = Vec::new();
        for row in curve {
            match row.fields[..] {
                ["default"] => {}
                [name] => {
                    notes.about(row.line, name, "the engine's torque is flat, since a curve of the game's is not here")
                }
                _ => points.push(row.numbers::<2>(0, notes)),
            }
        }
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        points.dedup_by_key(|point| point[0]);
        let curve = Vec::from_iter(points.iter().map(|&[rpm, share]| [rpm, share * gain * torque]));

        let option = |field: usize| numeric_prefix(options?.text(field)).filter(|&own| own > 0.0);
        let is_electric = options.is_some_and(|row| row.text(engoption::KIND) == "e");
        for (row, (field, name)) in options.into_iter().flat_map(|row| engoption::UNUSED.map(|unused| (row, unused))) {
            if option(field).is_some() {
                notes.unused(row.line, name, "fields of `engoption`");
            }
        }
        Drivetrain {
            torque: if curve.is_empty() { Torque::Flat(gain * torque) } else { Torque::Curve(curve) },
            idle: if is_electric { 0.0 } else { option(engoption::IDLE).unwrap_or(IDLE.min(shift_down)) },
            redline: OVERRUN * shift_up,
            inertia: gain * option(engoption::INERTIA).unwrap_or(INERTIA) / RPM,
            engine_braking: Some(gain * OVERRUN * option(engoption::BRAKING).unwrap_or(ENGINE_BRAKING * torque)),
            gears,
            reverse: Some(reverse).filter(|&ratio| ratio > 0.0),
            final_drive,
            shift_up: Some(shift_up),
            shift_down: Some(shift_down.min(shift_up)),
            shift_time: option(engoption::SHIFT_TIME).unwrap_or(SHIFT_TIME),
            ..Drivetrain::default()
        }
    }

    /// Without `axles`, each pair of wheels is an axle, and every differential is viscous.
    fn differentials(&mut self, driven: &[Driven], axles: &[&Row], between: &[&Row]) -> Vec<Differential> {
        let mut pairs: Vec<(char, [Driven; 2])> = Vec::new();
        for row in axles.iter().take(driven.len()) {
            let wheel = |word: &str| {
                let nodes = bracketed(row, word)?
                    .split_whitespace()
                    .map(|name| self.find(name))
                    .collect::<Option<Vec<u32>>>()?;
                driven.iter().copied().find(|wheel| wheel.axle.iter().all(|end| nodes.contains(end)))
            };
            let is_free = |wheel: &Driven| pairs.iter().flat_map(|pair| pair.1).all(|other| other.place != wheel.place);
            match ["w1", "w2"].map(|word| wheel(word).filter(is_free)) {
                [Some(first), Some(second)] if first.place != second.place => {
                    pairs.push((first_mode(row).unwrap_or('o'), [first, second]));
                }
                _ => {
                    self.vehicle.notes.add(row.line, "an axle is skipped, since it needs two driven wheels of its own")
                }
            }
        }
        if axles.is_empty() {
            pairs.extend(driven.as_chunks().0.iter().map(|&pair| ('v', pair)));
        }
        let mut all =
            Vec::from_iter(pairs.iter().map(|&(kind, [first, second])| differential(kind, [&[first], &[second]])));
        for row in between.iter().take(pairs.len()) {
            let axle = |field: usize| pairs.get((numeric_prefix(row.text(field))? as usize).checked_sub(1)?);
            match axle(0).zip(axle(1)).filter(|(first, second)| !std::ptr::eq(*first, *second)) {
                Some((first, second)) => all.push(differential(first_mode(row).unwrap_or('l'), [&first.1, &second.1])),
                None => self.vehicle.notes.add(row.line, "a row of `interaxles` is skipped, since it needs two axles"),
            }
        }
        if between.is_empty() {
            let kind = if axles.is_empty() { 'v' } else { 'l' };
            all.extend(pairs.windows(2).map(|two| differential(kind, [&two[0].1, &two[1].1])));
        }
        all
    }
}
