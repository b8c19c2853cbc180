//! The one store of a component's nodes.
//!
//! Between frames they are in `f64`. Within a frame the solver works in `f32`, with what has changed since its start as an observer
//! in free fall sees it. Free nodes then need no gravity, and their numbers stay small.

use super::simd::{Quad, Triple, prefetch};
use super::{Executor, NODES_IN_A_RUN, Node, Substep, Vector, runs, runs_mut};
use crate::geometry::Bounds;

/// Arrays are in the order that the distance constraints chose, and are padded with massless spares.
#[derive(Clone)]
pub struct Nodes {
    /// How many are not padding.
    pub count: usize,
    /// Where each of the blueprint's nodes went.
    pub number: Vec<u32>,
    /// In kg; zero for a pin, whose motion is not the component's.
    pub masses: Vec<f64>,
    /// The sum of those.
    pub mass: f64,
    /// See [`inertias`](Self::inertias); empty while those are the masses.
    scaled_masses: Vec<f64>,
    /// The one that the observer starts with: a pin, or else the heaviest; or a liquid's slowest.
    pub anchor: usize,

    pub now: Motion,
    /// The end of the frame being tried.
    pub next: Motion,

    pub state: SolverState,
    /// The state's velocities before the latest kick, if that opened or closed the frame or may be followed by a bounce.
    pub earlier: Vec<Quad>,
    /// Of each, if the component has a solid; otherwise empty.
    pub bearings: Vec<Bearing>,
    pub observer: FreeFall,
    /// How far the observer has moved before the coming drift, in m, and how fast it moves during it, in m/s.
    fallen: Vector,
    falling: Vector,
    /// Of each run of `next`, as the last attempt left it.
    run_sums: Vec<Sums>,
}

/// What some nodes add up to.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    /// In J.
    pub kinetic_energy: f64,
    /// Of mass × position, in kg·m.
    pub moment: Vector,
    /// Of the fastest, in m²/s².
    pub top_speed_squared: f64,
}

impl Sums {
    fn of(positions: &[Vector], velocities: &[Vector], masses: &[f64]) -> Self {
        let (mut squares, mut moment, mut top_speed_squared) = (Vector::zeros(), Vector::zeros(), 0.0);
        for ((position, velocity), &mass) in positions.iter().zip(velocities).zip(masses) {
            let square = velocity.component_mul(velocity);
            squares += square * mass;
            moment += position * mass;
            if square.sum() > top_speed_squared {
                top_speed_squared = square.sum();
            }
        }
        Self { kinetic_energy: 0.5 * squares.sum(), moment, top_speed_squared }
    }

    fn and(self, other: Self) -> Self {
        Self {
            kinetic_energy: self.kinetic_energy + other.kinetic_energy,
            moment: self.moment + other.moment,
            top_speed_squared: self.top_speed_squared.max(other.top_speed_squared),
        }
    }
}

/// Where the nodes are and how they move, at one instant between frames.
#[derive(Clone)]
pub struct Motion {
    /// In m.
    pub positions: Vec<Vector>,
    /// In m/s.
    pub velocities: Vec<Vector>,
}

impl Motion {
    pub fn prefetch(&self) {
        prefetch(&self.positions[..]);
        prefetch(&self.velocities[..]);
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FreeFall {
    /// At the start of the frame, in m/s.
    pub start_velocity: Vector,
    /// In m/s².
    pub gravity: Vector,
}

impl FreeFall {
    pub fn velocity(&self, time: f64) -> Vector {
        self.start_velocity + self.gravity * time
    }

    pub fn displacement(&self, time: f64) -> Vector {
        self.velocity(0.5 * time) * time
    }
}

impl Nodes {
    /// `number` gives each one's final place, in arrays of this `length`.
    pub fn new(nodes: &[Node], number: Vec<u32>, length: usize) -> Self {
        let mut now = Motion { positions: vec![Vector::zeros(); length], velocities: vec![Vector::zeros(); length] };
        let (mut masses, mut velocity) = (vec![0.0; length], vec![Quad::default(); length]);
        for (node, place) in nodes.iter().zip(number.iter().map(|&place| place as usize)) {
            now.positions[place] = node.position;
            now.velocities[place] = node.velocity;
            masses[place] = if node.pinned { 0.0 } else { node.mass };
            velocity[place] = narrow(Vector::zeros(), node.inverse_mass() as f32);
        }
        let pins = (0..nodes.len()).filter(|&node| masses[node] == 0.0);
        let pin_loads = pins.map(|node| PinLoad { node, impulse: Vector::zeros() }).collect();
        Self {
            count: nodes.len(),
            number,
            mass: masses.iter().sum(),
            masses,
            scaled_masses: Vec::new(),
            anchor: (0..nodes.len()).min_by(|&a, &b| velocity[a][3].total_cmp(&velocity[b][3])).unwrap_or(0),
            next: now.clone(),
            now,
            earlier: velocity.clone(),
            state: SolverState { displacement: vec![Quad::default(); length], velocity, pin_loads, counted: 1.0 },
            bearings: Vec::new(),
            observer: FreeFall::default(),
            fallen: Vector::zeros(),
            falling: Vector::zeros(),
            run_sums: vec![Sums::default(); length.div_ceil(NODES_IN_A_RUN)],
        }
    }

    /// All that an attempt at a frame uses.
    pub fn prefetch(&self) {
        self.now.prefetch();
        self.next.prefetch();
        self.state.prefetch();
        prefetch(&self.masses[..]);
        prefetch(&self.earlier[..]);
        prefetch(&self.run_sums[..]);
    }

    /// Starts an attempt at a frame.
    pub fn open(&mut self, observer: FreeFall, executor: Executor) {
        self.observer = observer;
        self.fallen = Vector::zeros();
        self.falling = observer.start_velocity;
        self.state.pin_loads.iter_mut().for_each(|load| load.impulse = Vector::zeros());
        let nodes =
            (runs_mut(&mut self.state.displacement), runs_mut(&mut self.state.velocity), runs(&self.now.velocities));
        executor.for_each(nodes, |(displacement, relative, velocities)| {
            displacement.fill(Quad::default());
            for (relative, velocity) in relative.iter_mut().zip(velocities) {
                *relative = narrow(velocity - observer.start_velocity, relative[3]);
            }
        });
    }

    /// The masses that the solver takes them to have, in kg. Only those of a taut thread, or of a sheet under a weight, are ever more than the true ones.
    pub fn inertias(&self) -> &[f64] {
        if self.scaled_masses.is_empty() { &self.masses } else { &self.scaled_masses }
    }

    /// Of a free node, in kg.
    pub fn set_inertia(&mut self, node: usize, mass: f64) {
        if self.scaled_masses.is_empty() {
            self.scaled_masses.clone_from(&self.masses);
        }
        (self.scaled_masses[node], self.state.velocity[node][3]) = (mass, mass.recip() as f32);
    }

    /// As contact takes it to be, in 1/kg.
    #[inline(always)]
    pub fn inverse_mass_in_contact(&self, node: usize) -> f64 {
        let own = self.state.inverse_mass_of(node);
        self.bearings.get(node).map_or(own, |bearing| own / bearing.mass_ratio)
    }

    /// Gives a node a contact's impulse, in N·s.
    #[inline(always)]
    pub fn push_in_contact(&mut self, node: usize, impulse: Vector) {
        let Some(bearing) = self.bearings.get_mut(node) else { return self.state.push(node, impulse) };
        bearing.impulse += impulse;
        self.state.push(node, impulse / bearing.mass_ratio);
    }

    /// A point near them to measure from in `f32`, in m. On a coarse grid, it and with it the rounding of a resting node stay the same.
    pub fn origin(&self) -> Vector {
        self.now.positions[self.anchor].map(f64::round)
    }

    /// Makes `earlier` the present velocities.
    pub fn keep_velocities(&mut self, executor: Executor) {
        let both = (runs_mut(&mut self.earlier), runs(&self.state.velocity));
        executor.for_each(both, |(earlier, present)| earlier.copy_from_slice(present));
    }

    /// Moves the observer on to the kick at `time`, in s from the start of the frame.
    pub fn begin_kick(&mut self, substep: Substep, time: f64) {
        self.fallen = self.observer.displacement(time);
        self.falling = self.observer.velocity(time + 0.5 * f64::from(substep.duration));
        self.state.counted = substep.counted.into();
    }

    /// What the state's velocities are relative to once the present kick is over, in m/s.
    pub fn observer_velocity(&self) -> Vector {
        self.falling
    }

    /// What the state's displacements are relative to before the coming drift, in m.
    pub fn observer_displacement(&self) -> Vector {
        self.fallen
    }

    /// Before the coming drift, in m.
    #[inline(always)]
    pub fn position(&self, node: usize) -> Vector {
        self.now.positions[node] + self.fallen + self.state.displacement_of(node)
    }

    /// During the coming drift, in m/s.
    #[inline(always)]
    pub fn velocity(&self, node: usize) -> Vector {
        self.state.velocity_of(node) + self.falling
    }

    /// Fills a list with the [position](Self::position) of each.
    pub fn read_positions(&self, positions: &mut [Vector], executor: Executor) {
        executor.for_each((0.., runs_mut(positions)), |(run, positions)| {
            positions
                .iter_mut()
                .zip(run * NODES_IN_A_RUN..)
                .for_each(|(position, node)| *position = self.position(node));
        });
    }

    /// Before the closing kick of a frame of `seconds`.
    pub fn store_positions(&mut self, seconds: f64, executor: Executor) {
        let fall = self.observer.displacement(seconds);
        let next = runs_mut(&mut self.next.positions[..self.count]);
        executor.for_each(
            (next, runs(&self.now.positions), runs(&self.state.displacement)),
            |(next, now, displacement)| {
                for (next, (now, &displacement)) in next.iter_mut().zip(now.iter().zip(displacement)) {
                    *next = now + (fall + widen(displacement));
                }
            },
        );
    }

    /// After it.
    pub fn store_velocities(&mut self, seconds: f64, executor: Executor) {
        let fall = self.observer.velocity(seconds);
        let next = runs_mut(&mut self.next.velocities[..self.count]);
        executor.for_each((next, runs(&self.earlier), runs(&self.state.velocity)), |(next, before, after)| {
            for (next, (&before, &after)) in next.iter_mut().zip(before.iter().zip(after)) {
                *next = fall + (widen(before) + widen(after)) * 0.5;
            }
        });
    }

    /// Adds up `next`.
    pub fn sum_next(&mut self, executor: Executor) {
        let nodes =
            (&mut self.run_sums[..], runs(&self.next.positions), runs(&self.next.velocities), runs(&self.masses));
        executor.for_each(nodes, |(sums, positions, velocities, masses)| {
            *sums = Sums::of(positions, velocities, masses);
        });
    }

    /// As [`sum_next`](Self::sum_next) last found them.
    pub fn next_sums(&self) -> Sums {
        self.run_sums.iter().copied().fold(Sums::default(), Sums::and)
    }

    pub fn present_sums(&self) -> Sums {
        let Motion { positions, velocities } = &self.now;
        let nodes = positions.chunks(NODES_IN_A_RUN).zip(velocities.chunks(NODES_IN_A_RUN));
        let each = nodes.zip(self.masses.chunks(NODES_IN_A_RUN));
        each.map(|((positions, velocities), masses)| Sums::of(positions, velocities, masses))
            .fold(Sums::default(), Sums::and)
    }

    /// Now.
    pub fn slowest(&self) -> usize {
        let square = |node: &usize| self.now.velocities[*node].norm_squared();
        (0..self.count).min_by(|a, b| square(a).total_cmp(&square(b))).unwrap_or(0)
    }

    /// The furthest that any is from now to `next`, in m.
    pub fn longest_step(&self) -> f64 {
        let steps = self.now.positions[..self.count].iter().zip(&self.next.positions).map(|(now, next)| next - now);
        steps.map(|step| step.norm_squared()).fold(0.0, f64::max).sqrt()
    }

    /// The box around a vector of each.
    pub fn bounds(&self, vectors: &[Vector], executor: Executor) -> Bounds {
        let around = |run: &[Vector]| Bounds::around(run.iter().copied());
        executor.reduce(runs(&vectors[..self.count]), Bounds::EMPTY, around, Bounds::union)
    }

    /// In kg·m/s.
    pub fn momentum(&self, motion: &Motion) -> Vector {
        motion.velocities.iter().zip(&self.masses).map(|(velocity, &mass)| velocity * mass).sum()
    }
}

/// The nodes during a frame, relative to its [`FreeFall`].
#[derive(Clone)]
pub struct SolverState {
    /// Since the start of the frame, in m. The fourth number is zero.
    pub displacement: Vec<Quad>,
    /// In m/s. The fourth number is the inverse mass, in 1/kg.
    pub velocity: Vec<Quad>,
    /// In order of node.
    pub pin_loads: Vec<PinLoad>,
    /// The present kick's [`Substep::counted`].
    counted: f64,
}

/// A node as a kernel sees it.
#[derive(Clone, Copy)]
pub struct NodeLanes<L> {
    /// Displacement since the start of the frame, in m.
    pub displacement: Triple<L>,
    /// In m/s.
    pub velocity: Triple<L>,
    /// In 1/kg.
    pub inverse_mass: L,
}

/// How a node meets contact in one kick. A stiff solid's has the mass of more than itself, and that solid then shares its impulse out.
#[derive(Clone, Copy)]
pub struct Bearing {
    /// Of the mass that contact takes it to have, over its own.
    pub mass_ratio: f64,
    /// That contact has given it, in N·s.
    pub impulse: Vector,
}

impl Default for Bearing {
    fn default() -> Self {
        Self { mass_ratio: 1.0, impulse: Vector::zeros() }
    }
}

/// What a pin has borne so far in the frame.
#[derive(Clone, Copy)]
pub struct PinLoad {
    pub node: usize,
    /// In N·s.
    pub impulse: Vector,
}

/// What friction holds a node against, while a weight lies on that.
pub struct Pull {
    /// In the store.
    pub node: usize,
    /// In N.
    pub force: Vector,
    /// The weight's, in kg.
    pub mass_above: f64,
}

impl SolverState {
    pub fn prefetch(&self) {
        prefetch(&self.displacement[..]);
        prefetch(&self.velocity[..]);
        prefetch(&self.pin_loads[..]);
    }

    #[inline(always)]
    pub fn displacement_of(&self, node: usize) -> Vector {
        widen(self.displacement[node])
    }

    #[inline(always)]
    pub fn velocity_of(&self, node: usize) -> Vector {
        widen(self.velocity[node])
    }

    #[inline(always)]
    pub fn inverse_mass_of(&self, node: usize) -> f64 {
        self.velocity[node][3].into()
    }

    #[inline(always)]
    pub fn set_velocity(&mut self, node: usize, velocity: Vector) {
        self.velocity[node] = narrow(velocity, self.velocity[node][3]);
    }

    pub fn set_displacement(&mut self, node: usize, displacement: Vector) {
        self.displacement[node] = narrow(displacement, 0.0);
    }

    /// Gives a node an impulse, in N·s. A pin bears it, and it becomes part of that pin's reaction.
    #[inline(always)]
    pub fn push(&mut self, node: usize, impulse: Vector) {
        match self.inverse_mass_of(node) {
            0.0 => self.load_pin(node, impulse),
            inverse_mass => self.set_velocity(node, self.velocity_of(node) + impulse * inverse_mass),
        }
    }

    /// Adds an impulse, in N·s, to the load of each pin, given its place and its velocity.
    pub fn load_pins(&mut self, executor: Executor, impulse: impl Fn(usize, Vector) -> Vector + Sync) {
        executor.for_each(runs_mut(&mut self.pin_loads), |loads| {
            for load in loads {
                load.impulse += impulse(load.node, widen(self.velocity[load.node])) * self.counted;
            }
        });
    }

    #[cold]
    pub fn load_pin(&mut self, node: usize, impulse: Vector) {
        if let Ok(pin) = self.pin_loads.binary_search_by_key(&node, |load| load.node) {
            self.pin_loads[pin].impulse += impulse * self.counted;
        }
    }
}

#[inline(always)]
pub fn widen([x, y, z, _]: Quad) -> Vector {
    Vector::new(x.into(), y.into(), z.into())
}

#[inline(always)]
pub fn narrow(vector: Vector, fourth: f32) -> Quad {
    let [[x, y, z]] = vector.data.0;
    [x as f32, y as f32, z as f32, fourth]
}
