//! The one store of a component's nodes.
//!
//! Between frames they are in `f64`. Within a frame the solver works in `f32`, with what has changed since its start as an observer
//! in free fall sees it. Free nodes then need no gravity, and their numbers stay small.

use super::simd::Quad;
use super::{Node, Substep, Vector};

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
    /// The one that the observer starts with: a pin, or else the heaviest.
    pub anchor: usize,

    pub now: Motion,
    /// The end of the frame being tried.
    pub next: Motion,

    pub state: SolverState,
    /// The state's velocities before the latest kick, if that opened or closed the frame or may be followed by a bounce.
    pub earlier: Vec<Quad>,
    pub observer: FreeFall,
    /// How far the observer has moved before the coming drift, in m, and how fast it moves during it, in m/s.
    fallen: Vector,
    falling: Vector,
}

/// Where the nodes are and how they move, at one instant between frames.
#[derive(Clone)]
pub struct Motion {
    /// In m.
    pub positions: Vec<Vector>,
    /// In m/s.
    pub velocities: Vec<Vector>,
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
            anchor: (0..nodes.len()).min_by(|&a, &b| velocity[a][3].total_cmp(&velocity[b][3])).unwrap_or(0),
            next: now.clone(),
            now,
            earlier: velocity.clone(),
            state: SolverState { displacement: vec![Quad::default(); length], velocity, pin_loads, counted: 1.0 },
            observer: FreeFall::default(),
            fallen: Vector::zeros(),
            falling: Vector::zeros(),
        }
    }

    /// Starts an attempt at a frame.
    pub fn open(&mut self, observer: FreeFall) {
        self.observer = observer;
        self.fallen = Vector::zeros();
        self.falling = observer.start_velocity;
        self.state.displacement.fill(Quad::default());
        self.state.pin_loads.iter_mut().for_each(|load| load.impulse = Vector::zeros());
        for (relative, velocity) in self.state.velocity.iter_mut().zip(&self.now.velocities) {
            *relative = narrow(velocity - observer.start_velocity, relative[3]);
        }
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
    pub fn read_positions(&self, positions: &mut [Vector]) {
        positions.iter_mut().enumerate().for_each(|(node, position)| *position = self.position(node));
    }

    /// Before the closing kick of a frame of `seconds`.
    pub fn store_positions(&mut self, seconds: f64) {
        let fall = self.observer.displacement(seconds);
        let moves = self.now.positions.iter().zip(&self.state.displacement);
        for (next, (now, &displacement)) in self.next.positions[..self.count].iter_mut().zip(moves) {
            *next = now + (fall + widen(displacement));
        }
    }

    /// After it.
    pub fn store_velocities(&mut self, seconds: f64) {
        let fall = self.observer.velocity(seconds);
        let across_kick = self.earlier.iter().zip(&self.state.velocity);
        for (next, (&before, &after)) in self.next.velocities[..self.count].iter_mut().zip(across_kick) {
            *next = fall + (widen(before) + widen(after)) * 0.5;
        }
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

/// What a pin has borne so far in the frame.
#[derive(Clone, Copy)]
pub struct PinLoad {
    pub node: usize,
    /// In N·s.
    pub impulse: Vector,
}

impl SolverState {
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

    /// Gives a node an impulse, in N·s. A pin bears it, and it becomes part of that pin's reaction.
    #[inline(always)]
    pub fn push(&mut self, node: usize, impulse: Vector) {
        match self.inverse_mass_of(node) {
            0.0 => self.load_pin(node, impulse),
            inverse_mass => self.set_velocity(node, self.velocity_of(node) + impulse * inverse_mass),
        }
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
