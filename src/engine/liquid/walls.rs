//! What passes between particles and their walls: pressure, drag, and contact as a last resort.

use super::block::Block;
use super::boundary::Found;
use super::particles::Particles;
use super::points::{Points, Seat};
use super::probe::{CLEARANCE, Wall};
use super::spline::WallShare;
use crate::engine::collision::{Carrier, Now, Shapes, Tally};
use crate::engine::simd::{MAX_WIDTH, in_lane, set_lane};
use crate::engine::{Party, Vector};

/// The shear stress of a turbulent boundary layer, over density × speed². It is Nikuradse's law, (0.41 / ln(30 y / k))², at half a
/// spacing from a wall that is as rough as the particles.
pub const SKIN_FRICTION: f64 = 0.023;

/// Walls that meet hide some of each other, but none hides more than this share of the rest.
pub const MOST_HIDDEN: f64 = 0.5;

/// A particle that is too near a wall is eased out at no more than this speed, in m/s.
pub const EASING_SPEED: f64 = 0.1;

/// Of Gauss–Seidel, over the contacts.
pub const SWEEPS: usize = 3;

/// A wall, as it is being solved.
struct Row {
    wall: Wall,
    seat: Option<Seat>,
    /// How fast it compresses its particle as they close, in 1/m.
    slope: f64,
    /// What it has given its particle in the kick, in N·s.
    impulse: Vector,
}

impl Row {
    fn particle(&self) -> usize {
        self.wall.particle as usize
    }

    /// Its particle's block, and its lane in that.
    fn place(&self) -> (usize, usize) {
        (self.particle() / MAX_WIDTH, self.particle() % MAX_WIDTH)
    }

    /// The force on it for each Pa of its particle's pressure, in m².
    fn area(&self, particles: &Particles) -> f64 {
        self.slope * f64::from(particles.pool_of(self.particle()).volume)
    }

    /// In m/s.
    fn velocity(&self, points: &Points) -> Vector {
        self.wall.carried + self.seat.as_ref().map_or(Vector::zeros(), |seat| points.velocity(seat))
    }

    /// Its particle's less its own, in m/s.
    fn slip(&self, particles: &Particles, points: &Points) -> Vector {
        particles.velocity(self.particle()) - self.velocity(points)
    }

    /// Of the two together along a direction, in 1/kg.
    fn mobility(&self, direction: Vector, particles: &Particles, points: &Points) -> f64 {
        let own = self.seat.as_ref().map_or(0.0, |seat| points.mobility(seat, direction));
        own + f64::from(particles.pool_of(self.particle()).mass).recip()
    }

    /// Has it bear the reaction to an impulse on its particle, in N·s.
    fn bear(&mut self, impulse: Vector, points: &mut Points) {
        self.impulse += impulse;
        self.seat.iter().for_each(|seat| points.push(seat, -impulse));
    }

    /// How much faster they would have to part to be clear of each other after a drift of `duration` seconds, in m/s.
    fn shortfall(&self, particles: &Particles, points: &Points, duration: f64) -> f64 {
        let depth = CLEARANCE * f64::from(particles.pool_of(self.particle()).spacing) - self.wall.gap;
        (depth / duration).min(EASING_SPEED) - self.slip(particles, points).dot(&self.wall.normal)
    }
}

#[derive(Default)]
pub struct Walls {
    /// In their particles' order.
    rows: Vec<Row>,
    points: Points,
    /// Whether any has a seat.
    any_gives: bool,
}

impl Walls {
    /// Starts a kick with the walls that were found.
    pub fn start(&mut self, found: &[Found], shapes: &Shapes, components: &[impl Carrier], now: Now) {
        self.points.clear(shapes, now);
        self.rows.clear();
        self.rows.reserve(found.iter().map(|found| found.walls.capacity()).sum());
        for wall in found.iter().flat_map(|found| &found.walls) {
            let seat = self.points.seat(wall, shapes, components, now);
            self.rows.push(Row { wall: *wall, seat, slope: 0.0, impulse: Vector::zeros() });
        }
        self.any_gives = self.rows.iter().any(|row| row.seat.is_some());
    }

    /// The fastest that any particle is about to strike one, in m/s.
    pub fn top_approach(&self, particles: &Particles, now: Now) -> f64 {
        let striking = self.rows.iter().filter(|row| row.shortfall(particles, &self.points, now.duration) > 0.0);
        striking.map(|row| -row.slip(particles, &self.points).dot(&row.wall.normal)).fold(0.0, f64::max)
    }

    /// Adds them to their particles' sums.
    pub fn compress(&mut self, particles: &Particles, blocks: &mut [Block]) {
        for rows in self.rows.chunk_by_mut(|a, b| a.wall.particle == b.wall.particle) {
            let spacing = f64::from(particles.pool_of(rows[0].particle()).spacing);
            let share_of = |row: &Row| WallShare::at((row.wall.gap / spacing) as f32);
            let filled_by = |row: &Row| row.wall.exposure * f64::from(share_of(row).value);
            let shown_by = |row: &Row| 1.0 - filled_by(row).min(MOST_HIDDEN);
            // In a corner, the spaces behind the walls overlap.
            let shown: f64 = rows.iter().map(shown_by).product();
            let (block, lane) = rows[0].place();
            let (mut filled, mut gradient) = (1.0 - shown, in_lane(&blocks[block].gradient, lane));
            for row in rows {
                filled += (filled_by(row) - MOST_HIDDEN).max(0.0);
                row.slope = row.wall.exposure * f64::from(share_of(row).slope) / spacing * shown / shown_by(row);
                gradient -= row.wall.normal * row.slope;
                row.seat.iter().for_each(|seat| self.points.wet(seat, row.area(particles)));
            }
            blocks[block].compression[lane] += filled as f32;
            set_lane(&mut blocks[block].gradient, lane, gradient);
        }
        for row in &self.rows {
            let (block, lane) = row.place();
            let compliance = row.seat.as_ref().map_or(0.0, |seat| self.points.compliance(seat, row.wall.normal));
            blocks[block].wall_compliance[lane] += (row.slope * compliance) as f32;
        }
    }

    /// The liquid does not slip at a wall, so the layer of particles that is next to one is sheared.
    pub fn drag(&mut self, particles: &mut Particles, now: Now) {
        for row in self.rows.iter_mut().filter(|row| row.slope > 0.0) {
            let (pool, slip) = (particles.pool_of(row.particle()), row.slip(particles, &self.points));
            let Some(direction) = (slip - row.wall.normal * slip.dot(&row.wall.normal)).try_normalize(0.0) else {
                continue;
            };
            let (speed, spacing) = (slip.dot(&direction), f64::from(pool.spacing));
            let laminar = f64::from(pool.viscosity) / (0.5 * spacing);
            let turbulent = SKIN_FRICTION * f64::from(pool.density()) * speed;
            let area = row.area(particles).min(spacing * spacing);
            // By the backward Euler method.
            let damping = (laminar + turbulent) * area * f64::from(now.substep.kick_time());
            let loss = speed * damping / (1.0 + damping * row.mobility(direction, particles, &self.points));
            particles.push(row.particle(), direction * -loss);
            row.bear(direction * -loss, &mut self.points);
        }
    }

    /// Tells the particles how fast their walls close on them, if this is the first iteration or that may have changed.
    pub fn close_in(&self, particles: &Particles, blocks: &mut [Block], iteration: u32) {
        let rows = if iteration == 0 || self.any_gives { &self.rows[..] } else { &[] };
        for rows in rows.chunk_by(|a, b| a.wall.particle == b.wall.particle) {
            let rate =
                |row: &Row| (row.velocity(&self.points) - particles.base_velocity).dot(&row.wall.normal) * row.slope;
            let (block, lane) = rows[0].place();
            blocks[block].wall_rate[lane] = rows.iter().map(rate).sum::<f64>() as f32;
        }
    }

    /// Pushes those that give way by the last change in their particles' pressures.
    pub fn give_way(&mut self, particles: &Particles, blocks: &[Block]) {
        for row in self.rows.iter().take_while(|_| self.any_gives) {
            let (Some(seat), (block, lane)) = (&row.seat, row.place()) else { continue };
            self.points.push(seat, row.wall.normal * (-row.area(particles) * f64::from(blocks[block].step[lane])));
        }
    }

    /// Once the pressures are found: stops any particle that they would let come too near, and gives the nodes all that they bore.
    pub fn finish(&mut self, particles: &mut Particles, blocks: &[Block], components: &mut [impl Carrier], now: Now) {
        for row in &mut self.rows {
            let (block, lane) = row.place();
            row.impulse += row.wall.normal * (row.area(particles) * f64::from(blocks[block].pressure[lane]));
        }
        self.sweep(particles, now, |row, shortfall, particles, points| {
            let impulse = row.wall.normal * (shortfall / row.mobility(row.wall.normal, particles, points));
            particles.push(row.particle(), impulse);
            row.bear(impulse, points);
        });
        self.points.write(components);
    }

    /// Contact between bodies may have kept a wall from giving way. Something else then backs it, so the particle alone is stopped.
    pub fn hold(&mut self, particles: &mut Particles, components: &mut [impl Carrier], now: Now) {
        if !self.any_gives {
            return;
        }
        self.points.read(components, now);
        self.sweep(particles, now, |row, shortfall, particles, _| {
            let impulse = row.wall.normal * (shortfall * f64::from(particles.pool_of(row.particle()).mass));
            particles.push(row.particle(), impulse);
            particles.write_one(row.particle(), components);
            row.impulse += impulse;
        });
    }

    /// Has `part` deal with each that would come too near its particle, given its [shortfall](Row::shortfall).
    fn sweep(
        &mut self,
        particles: &mut Particles,
        now: Now,
        mut part: impl FnMut(&mut Row, f64, &mut Particles, &mut Points),
    ) {
        for _ in 0..SWEEPS {
            let mut are_clear = true;
            for row in &mut self.rows {
                let shortfall = row.shortfall(particles, &self.points, now.duration);
                if shortfall > 0.0 {
                    part(row, shortfall, particles, &mut self.points);
                    are_clear = false;
                }
            }
            if are_clear {
                return;
            }
        }
    }

    /// Adds what they did in the kick to the tally of each pool with each shape. Of two bodies, the first has it.
    pub fn tally(&self, particles: &Particles, shapes: &Shapes, tallies: &mut [(usize, Tally)], now: Now) {
        let shape_count = tallies.len() / particles.pools.len();
        for row in self.rows.iter().filter(|row| row.impulse != Vector::zeros()) {
            let pool = particles.addresses[row.particle()].pool as usize;
            let (_, tally) = &mut tallies[pool * shape_count + row.wall.shape as usize];
            let side = if shapes.party(row.wall.shape) == Party::Body(tally.body) { -1.0 } else { 1.0 };
            let impulse = row.impulse * (side * f64::from(now.substep.counted));
            let point = particles.position(row.particle()) - row.wall.normal * row.wall.gap;
            tally.add(impulse, impulse.norm(), point, row.wall.normal * side);
        }
    }
}
