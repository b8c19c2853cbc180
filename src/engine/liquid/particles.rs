//! The particles of all an island's liquids, copied for one substep in the order of a grid's cells.

use super::spline::{LATTICE_SUM, SMOOTHING, SUPPORT};
use crate::engine::collision::Carrier;
use crate::engine::nodes::{narrow, widen};
use crate::engine::simd::{MAX_WIDTH, Quad};
use crate::engine::{Executor, Filter, Liquid, NODES_IN_A_RUN, Vector, runs, runs_mut};
use crate::geometry::cube;

/// A key is a cell's X, Z and Y in this many bits each, and then its particle's index.
pub const AXIS_BITS: u32 = 13;
const INDEX_BITS: u32 = u64::BITS - 3 * AXIS_BITS;

/// The key of a particle that takes no part, since it has yet to be poured.
const ABSENT: u64 = u64::MAX;

/// One liquid body. All is in SI units.
#[derive(Clone, Copy)]
pub struct Pool {
    pub component: usize,
    /// Its place in the component, and among all the world's bodies.
    pub body: usize,
    pub id: u32,
    pub filter: Filter,
    pub spacing: f32,
    /// Of a particle.
    pub volume: f32,
    pub mass: f32,
    /// As it acts, with that of eddies.
    pub viscosity: f32,
    pub surface_tension: f32,
}

impl Pool {
    pub fn density(&self) -> f32 {
        self.mass / self.volume
    }
}

/// Which pool a particle is of, and its node's place in that one's component.
#[derive(Clone, Copy, Default)]
pub struct Address {
    pub pool: u32,
    node: u32,
}

/// The particles of a cell run from its first to that of the next.
#[derive(Clone, Copy)]
pub struct Cell {
    pub key: u64,
    pub first: u32,
}

#[derive(Default)]
pub struct Particles {
    pub pools: Vec<Pool>,
    /// The kernel's length, which suits the largest of their spacings, in m.
    pub smoothing: f32,
    /// Of all, in the pools' order.
    all: Vec<Address>,
    keys: Vec<u64>,

    /// What positions and velocities are measured from, in m and m/s.
    pub origin: Vector,
    pub base_velocity: Vector,
    /// How many take part. The lists below are in their cells' order, and end with spares that have no volume.
    pub count: usize,
    pub addresses: Vec<Address>,
    /// In smoothing lengths. The fourth number is the volume, in the same.
    pub positions: Vec<Quad>,
    /// The same, an axis at a time.
    pub coordinates: [Vec<f32>; 3],
    /// In m/s. The fourth number is the viscosity, in Pa·s.
    pub velocities: Vec<Quad>,
    /// Those that have any, in order, and then some that are past all.
    pub cells: Vec<Cell>,
}

impl Particles {
    /// Starts an attempt at a frame, in substeps of `duration` seconds.
    pub fn open(&mut self, components: &[impl Carrier], duration: f64) {
        self.pools.clear();
        self.all.clear();
        for (component, carrier) in components.iter().enumerate() {
            for (place, body) in carrier.bodies().iter().enumerate() {
                let Some(liquid) = body.liquid else { continue };
                let (pool, nodes) = (self.pools.len() as u32, &carrier.nodes().number[body.nodes.clone()]);
                self.all.extend(nodes.iter().map(|&node| Address { pool, node }));
                let Liquid { spacing, density, .. } = liquid;
                // What the substep is too long to follow acts as the most that it can.
                let thinning = (duration * liquid.viscous_rate()).max(1.0);
                let slackening = (duration * liquid.capillary_rate()).max(1.0).powi(2);
                self.pools.push(Pool {
                    component,
                    body: place,
                    id: body.id,
                    filter: body.filter,
                    spacing: spacing as f32,
                    volume: cube(spacing) as f32,
                    mass: (density * cube(spacing)) as f32,
                    viscosity: (liquid.acting_viscosity() / thinning) as f32,
                    surface_tension: (liquid.surface_tension / slackening) as f32,
                });
            }
        }
        self.smoothing = SMOOTHING * self.pools.iter().map(|pool| pool.spacing).fold(0.0, f32::max);
        let length = self.all.len().next_multiple_of(MAX_WIDTH) + MAX_WIDTH;
        self.keys.resize(self.all.len(), 0);
        self.addresses.resize(length, Address::default());
        self.coordinates.iter_mut().for_each(|axis| axis.resize(length, 0.0));
        self.positions.resize(length, Quad::default());
        self.velocities.resize(length, Quad::default());
        self.cells.clear();
        self.cells.reserve(length);
    }

    /// Copies them as a kick has left them.
    pub fn read(&mut self, components: &[impl Carrier], executor: Executor) {
        let nodes = components[self.pools[0].component].nodes();
        self.origin = nodes.position(nodes.anchor).map(f64::round);
        self.base_velocity = nodes.observer_velocity();
        self.sort(components, executor);
        self.list_cells();

        let Self { pools, all, keys, origin, base_velocity, count, smoothing, .. } = self;
        let per_metre = f64::from(*smoothing).recip();
        let [xs, ys, zs] = self.coordinates.each_mut().map(|axis| runs_mut(axis));
        let copies = (runs_mut(&mut self.addresses), runs_mut(&mut self.positions), runs_mut(&mut self.velocities));
        executor.for_each((runs(&keys[..*count]), copies, (xs, ys, zs)), |(keys, copies, (xs, ys, zs))| {
            let (addresses, positions, velocities) = copies;
            for (at, key) in keys.iter().enumerate() {
                let address = all[(key % (1 << INDEX_BITS)) as usize];
                let (pool, node) = (&pools[address.pool as usize], address.node as usize);
                let (nodes, width) = (components[pool.component].nodes(), pool.spacing / *smoothing);
                addresses[at] = address;
                positions[at] =
                    narrow((nodes.position(node) - *origin) * per_metre, width * width * width / LATTICE_SUM);
                velocities[at] = narrow(nodes.velocity(node) - *base_velocity, pool.viscosity);
                [xs[at], ys[at], zs[at], _] = positions[at];
            }
        });
        let spares = self.count..self.count.next_multiple_of(MAX_WIDTH) + MAX_WIDTH;
        self.addresses[spares.clone()].fill(Address::default());
        self.positions[spares.clone()].fill(Quad::default());
        self.velocities[spares].fill([0.0, 0.0, 0.0, 1.0]);
    }

    /// The order depends only on where they are now, so a snapshot need not keep it.
    fn sort(&mut self, components: &[impl Carrier], executor: Executor) {
        let Self { pools, all, keys, origin, .. } = self;
        let cells_per_metre = f64::from(SUPPORT * self.smoothing).recip();
        // Strays beyond the grid share its outer cells, which still keeps neighbours within a cell of each other.
        let side = f64::from(1 << AXIS_BITS);
        let cell = |offset: f64| (offset * cells_per_metre + 0.5 * side).clamp(1.0, side - 3.0) as u64;
        executor.for_each((0.., runs_mut(keys), runs(all)), |(run, keys, addresses)| {
            for ((key, address), index) in keys.iter_mut().zip(addresses).zip(run * NODES_IN_A_RUN..) {
                let (nodes, node) = (components[pools[address.pool as usize].component].nodes(), address.node as usize);
                let offset = nodes.position(node) - *origin;
                let takes_part = nodes.state.inverse_mass_of(node) > 0.0 && offset.sum().is_finite();
                let cell = (cell(offset.x) << AXIS_BITS | cell(offset.z)) << AXIS_BITS | cell(offset.y);
                *key = if takes_part { cell << INDEX_BITS | index as u64 } else { ABSENT };
            }
        });
        keys.sort_unstable();
        self.count = keys.partition_point(|&key| key != ABSENT);
    }

    fn list_cells(&mut self) {
        self.cells.clear();
        let mut first = 0;
        for keys in self.keys[..self.count].chunk_by(|a, b| a >> INDEX_BITS == b >> INDEX_BITS) {
            self.cells.push(Cell { key: keys[0] >> INDEX_BITS, first });
            first += keys.len() as u32;
        }
        self.cells.extend([Cell { key: ABSENT, first }; 4]);
    }

    /// Gives the nodes their particles' velocities.
    pub fn write(&self, components: &mut [impl Carrier]) {
        (0..self.count).for_each(|particle| self.write_one(particle, components));
    }

    #[inline(always)]
    pub fn write_one(&self, particle: usize, components: &mut [impl Carrier]) {
        let nodes = components[self.pool_of(particle).component].nodes_mut();
        let velocity = widen(self.velocities[particle]) + (self.base_velocity - nodes.observer_velocity());
        nodes.state.set_velocity(self.addresses[particle].node as usize, velocity);
    }

    #[inline(always)]
    pub fn pool_of(&self, particle: usize) -> &Pool {
        &self.pools[self.addresses[particle].pool as usize]
    }

    /// In the world, in m.
    #[inline(always)]
    pub fn position(&self, particle: usize) -> Vector {
        self.origin + widen(self.positions[particle]) * f64::from(self.smoothing)
    }

    /// In the world, in m/s.
    #[inline(always)]
    pub fn velocity(&self, particle: usize) -> Vector {
        self.base_velocity + widen(self.velocities[particle])
    }

    /// Gives one an impulse, in N·s.
    #[inline(always)]
    pub fn push(&mut self, particle: usize, impulse: Vector) {
        let velocity = widen(self.velocities[particle]) + impulse / f64::from(self.pool_of(particle).mass);
        self.velocities[particle] = narrow(velocity, self.velocities[particle][3]);
    }
}
