//! Woven triangles side by side in vector lanes.
//!
//! Each has three strains. Its *load* in one is the derivative of its energy by that: a stress times its area, in J.

use super::Weave;
use super::threads::{Face, Shape};
use crate::engine::Vector;
use crate::engine::constraints::Site;
use crate::engine::simd::{Column, Lanes, MAX_WIDTH, Triple, prefetch};

/// The places of a triangle's strains.
pub const WARP: usize = 0;
pub const WEFT: usize = 1;
pub const SHEAR: usize = 2;
pub const THREADS: [usize; 2] = [WARP, WEFT];

/// A thread that is crushed to less than this share of its length has ever less of a direction, and its force fades with that.
pub const CRUSHED: f32 = 0.5;

/// The stiffness in a shear `s`, which is the sine of an angle, is divided by `(1 − HARDENING s²)^¾`. The moment is then within a
/// tenth of being as the angle up to 80°, and fades smoothly where the threads pass each other.
pub const HARDENING: f32 = 0.965;

/// A thread that runs nearly from pin to pin gives its free node little leverage. It is projected as if it had at least this share
/// of the mobility that it would have with no pins, lest that node be thrown.
const LEAST_MOBILITY: f64 = 0.1;

/// Stands for the time scale of what has no stiffness, in s.
const SLOWEST: f64 = 1e3;

/// One triangle, on its way into a block.
pub struct Element {
    /// Among the faces of all the weaves.
    face: u32,
    pub places: [u32; 3],
    pub colour: usize,
    pub shape: Shape,
    firmness: f64,
    /// As in a [`Block`].
    mobilities: [f64; 3],
    /// For each strain, a bound on the angular frequency of its modes, in 1/s. Infinite if it is always to be projected.
    pub frequencies: [f64; 3],
}

impl Element {
    /// `valences` has the number of faces at each node. `None` if it has no area, or cannot move.
    pub fn new(face: &Face, index: u32, weave: &Weave, valences: &[u32], site: &Site) -> Option<Self> {
        let shape = Shape::new(face, site.nodes)?;
        let inverse_masses = Vector::from(face.nodes.map(|node| site.nodes[node as usize].inverse_mass()));
        if inverse_masses.max() == 0.0 {
            return None;
        }
        let gradients = shape.weights().map(|[first, second]| Vector::new(-first - second, first, second));
        let [warp, weft] = gradients.map(|gradient| {
            let least = LEAST_MOBILITY * gradient.norm_squared() * inverse_masses.max();
            gradient.component_mul(&gradient).dot(&inverse_masses).max(least)
        });
        let coupling = gradients[WARP].component_mul(&gradients[WEFT]).dot(&inverse_masses);

        // With each node's mass split among its faces (Tonge et al. 2012), no mode is faster than one face alone.
        let valences = Vector::from(face.nodes.map(|node| f64::from(valences[node as usize])));
        let split = inverse_masses.component_mul(&valences);
        let bounds = gradients.map(|gradient| shape.area * gradient.component_mul(&gradient).dot(&split));
        let in_shear = weave.shear * (bounds[WARP] + bounds[WEFT]);
        let along = |thread: usize| match weave.stretch[thread] {
            stretch @ (0.0 | f64::INFINITY) => stretch,
            stretch => stretch * bounds[thread] + in_shear,
        };
        Some(Self {
            face: index,
            places: face.nodes.map(|node| site.number[node as usize]),
            colour: 0,
            shape,
            firmness: face.firmness,
            mobilities: [warp, weft, coupling],
            frequencies: [along(WARP), along(WEFT), in_shear].map(|square| (square * face.firmness).sqrt()),
        })
    }
}

/// What each strain bore in a frame.
#[derive(Clone, Copy, Default)]
pub struct Loads {
    /// In the latest kick, in J.
    pub latest: [Column; 3],
    /// Over all of them, in J·s.
    pub impulses: [Column; 3],
    /// What that kick's projection added to the strain, over the square of the substep, in 1/s².
    pub shifts: [Column; 3],
    /// The part of each thread's error that was [set](crate::engine::Hysteresis) in that kick.
    pub sets: [Column; 2],
}

/// Those of one triangle, but for its sets.
pub type LaneLoads = [[f32; 3]; 3];

impl Loads {
    /// What the next frame starts with.
    pub fn carried_over(&self) -> Self {
        Self { shifts: self.shifts, ..Self::default() }
    }

    pub fn in_lane(&self, lane: usize) -> LaneLoads {
        [&self.latest, &self.impulses, &self.shifts].map(|columns| columns.each_ref().map(|column| column[lane]))
    }

    pub fn set_lane(&mut self, lane: usize, numbers: LaneLoads) {
        let columns = self.latest.iter_mut().chain(&mut self.impulses).chain(&mut self.shifts);
        columns.zip(numbers.as_flattened()).for_each(|(column, &number)| column[lane] = number);
    }
}

/// Triangles that share no node. Its other lanes repeat a spare node, and have no stiffness.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Block {
    /// See [`Shape::weights`].
    pub weights: [[Column; 2]; 2],
    /// A unit length of each thread, at the start of the frame.
    pub threads: [[Column; 3]; 2],
    /// Load per strain, in J; and the same of a thread that is pushed.
    pub stiffnesses: [Column; 3],
    pub pushed_stiffnesses: [Column; 2],
    /// The inverse of [`Element::frequencies`], in s.
    pub time_scales: [Column; 3],
    /// In the latest kick.
    pub strains: [Column; 3],
    pub attempt: Loads,
    /// The greatest error of each thread in the frame so far, if it is taking a set.
    pub peaks: [Column; 2],
    /// The change in a thread's rate for an impulse on it, in 1/(kg·m²); and then that for one on the other thread.
    pub mobilities: [Column; 3],
    /// At the start of the frame.
    pub start_strains: [Column; 3],
    pub committed: Loads,
    /// In m².
    pub areas: Column,
    pub faces: [u32; MAX_WIDTH],
    pub count: usize,
    /// The least of each strain's time scales.
    pub shortest_times: [f32; 3],
    /// Whether any triangle's is ever a plain force.
    pub has_forces: [bool; 3],
    pub has_threads: bool,
    /// As in a [`Weave`].
    pub damping: f32,
}

impl Block {
    /// Asks for what a kick reads.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(&self.weights);
        prefetch(&self.threads);
        prefetch(&self.stiffnesses);
        prefetch(&self.time_scales);
        prefetch(&self.strains);
        prefetch(&self.attempt.latest);
        prefetch(&self.attempt.impulses);
        prefetch(&self.attempt.shifts);
        prefetch(&self.pushed_stiffnesses);
        prefetch(&self.mobilities);
        prefetch(&self.shortest_times);
    }

    pub fn new(elements: &[Element], weave: &Weave) -> Self {
        let column = |part: &dyn Fn(&Element) -> f64| -> Column {
            std::array::from_fn(|lane| elements.get(lane).map_or(0.0, |element| part(element) as f32))
        };
        let over_area = |modulus: f64| column(&|element| modulus * element.firmness * element.shape.area);
        let time_scales: [Column; 3] = std::array::from_fn(|part| {
            let frequency = |lane: usize| elements.get(lane).map_or(0.0, |element| element.frequencies[part]);
            std::array::from_fn(|lane| frequency(lane).recip().min(SLOWEST) as f32)
        });
        Self {
            weights: THREADS.map(|thread| [0, 1].map(|edge| column(&|element| element.shape.weights()[thread][edge]))),
            threads: Default::default(),
            stiffnesses: [weave.stretch[WARP], weave.stretch[WEFT], weave.shear].map(over_area),
            pushed_stiffnesses: weave.stretch.map(|stretch| over_area(stretch.min(weave.compression))),
            time_scales,
            strains: Default::default(),
            attempt: Loads::default(),
            peaks: Default::default(),
            mobilities: std::array::from_fn(|part| column(&|element| element.mobilities[part])),
            start_strains: Default::default(),
            committed: Loads::default(),
            areas: column(&|element| element.shape.area),
            faces: std::array::from_fn(|lane| elements.get(lane).map_or(0, |element| element.face)),
            count: elements.len(),
            shortest_times: time_scales.map(|times| times.into_iter().fold(f32::INFINITY, f32::min)),
            has_forces: time_scales.map(|times| times[..elements.len()].iter().any(|&time| time > 0.0)),
            has_threads: weave.stretch != [0.0; 2],
            damping: weave.damping as f32,
        }
    }

    /// From a vector for each of two edges, to that for a unit length of each thread.
    #[inline(always)]
    pub fn along_threads<L: Lanes>(&self, cpu: L::Cpu, [first, second]: [Triple<L>; 2], lane: usize) -> [Triple<L>; 2] {
        let [[a, b], [c, d]] = &self.weights;
        [
            first * L::load(cpu, &a[lane..]) + second * L::load(cpu, &b[lane..]),
            first * L::load(cpu, &c[lane..]) + second * L::load(cpu, &d[lane..]),
        ]
    }

    /// The transpose of that: from a pull along each thread, to the impulse on each node.
    #[inline(always)]
    pub fn on_nodes<L: Lanes>(&self, cpu: L::Cpu, [warp, weft]: [Triple<L>; 2], lane: usize) -> [Triple<L>; 3] {
        let [[a, b], [c, d]] = &self.weights;
        let first = warp * L::load(cpu, &a[lane..]) + weft * L::load(cpu, &c[lane..]);
        let second = warp * L::load(cpu, &b[lane..]) + weft * L::load(cpu, &d[lane..]);
        [first + second, Triple::zero(cpu) - first, Triple::zero(cpu) - second]
    }

    /// At the start of the frame.
    #[inline(always)]
    pub fn start_threads<L: Lanes>(&self, cpu: L::Cpu, lane: usize) -> [Triple<L>; 2] {
        [Triple::load(cpu, &self.threads[WARP], lane), Triple::load(cpu, &self.threads[WEFT], lane)]
    }

    /// Load over strain, at this strain, in J. Of a thread's, only the sign matters.
    #[inline(always)]
    pub fn stiffness<L: Lanes>(&self, cpu: L::Cpu, part: usize, strain: L, lane: usize) -> L {
        let stiffness = L::load(cpu, &self.stiffnesses[part][lane..]);
        if part == SHEAR {
            let root = softness(cpu, strain);
            return stiffness / (root * root.sqrt());
        }
        L::select(strain.less(L::splat(cpu, 0.0)), L::load(cpu, &self.pushed_stiffnesses[part][lane..]), stiffness)
    }

    /// At this strain, in J.
    #[inline(always)]
    pub fn energy<L: Lanes>(&self, cpu: L::Cpu, part: usize, strain: L, lane: usize) -> L {
        let modulus = if part == SHEAR {
            let (root, one) = (softness(cpu, strain), L::splat(cpu, 1.0));
            L::load(cpu, &self.stiffnesses[SHEAR][lane..]) * L::splat(cpu, 2.0) / ((one + root) * (one + root.sqrt()))
        } else {
            self.stiffness(cpu, part, strain, lane) * L::splat(cpu, 0.5)
        };
        modulus * strain * strain
    }

    /// The strain that the material gives under this load. `start_strains` must be those that go with it.
    #[inline(always)]
    pub fn given<L: Lanes>(&self, cpu: L::Cpu, part: usize, load: L, lane: usize) -> L {
        let strain = if part == SHEAR { L::load(cpu, &self.start_strains[SHEAR][lane..]) } else { load };
        load / self.stiffness(cpu, part, strain, lane).larger(L::splat(cpu, f32::MIN_POSITIVE))
    }

    /// The part of the strain at the start of the frame that is beyond that. A slack thread has none.
    #[inline(always)]
    pub fn error<L: Lanes>(&self, cpu: L::Cpu, part: usize, load: L, lane: usize) -> L {
        let (strain, zero) = (L::load(cpu, &self.start_strains[part][lane..]), L::splat(cpu, 0.0));
        if part == SHEAR {
            return strain - self.given(cpu, part, load, lane);
        }
        (strain - self.given(cpu, part, load.larger(zero), lane)).larger(zero)
    }

    /// The same, under the load that the last frame ended with.
    #[inline(always)]
    pub fn start_error<L: Lanes>(&self, cpu: L::Cpu, part: usize, lane: usize) -> L {
        self.error(cpu, part, L::load(cpu, &self.committed.latest[part][lane..]), lane)
    }

    /// What one triangle gave each of its nodes in the last frame, in N·s.
    pub fn reactions(&self, lane: usize) -> [Vector; 3] {
        let strain = Strain::<f32>::of((), self.start_threads((), lane));
        let [_, impulses, _] = self.committed.in_lane(lane);
        let shear = strain.shear_gradients(());
        let pulls =
            THREADS.map(|thread| strain.directions[thread] * impulses[thread] + shear[thread] * impulses[SHEAR]);
        self.on_nodes((), pulls, lane).map(Triple::widened)
    }
}

/// `(1 − HARDENING s²)^½`.
#[inline(always)]
fn softness<L: Lanes>(cpu: L::Cpu, shear: L) -> L {
    (L::splat(cpu, 1.0) - shear * shear * L::splat(cpu, HARDENING)).sqrt()
}

/// The strain of a unit length of thread that is now this vector, and the inverse of its length, which is bounded.
#[inline(always)]
pub fn stretch<L: Lanes>(cpu: L::Cpu, thread: Triple<L>) -> (L, L) {
    let (length, crushed, one) = (thread.norm(), L::splat(cpu, CRUSHED), L::splat(cpu, 1.0));
    // The parabola whose gradient is `thread / CRUSHED`.
    let faded = (length * length + crushed * crushed) * L::splat(cpu, 0.5 / CRUSHED);
    (L::select(length.less(crushed), faded, length) - one, one / length.larger(crushed))
}

/// A triangle's strains, and what their gradients are made of.
pub struct Strain<L> {
    pub parts: [L; 3],
    /// Of each thread.
    pub directions: [Triple<L>; 2],
    pub inverse_lengths: [L; 2],
}

impl<L: Lanes> Strain<L> {
    #[inline(always)]
    pub fn of(cpu: L::Cpu, [warp, weft]: [Triple<L>; 2]) -> Self {
        let (warp_strain, warp_scale) = stretch(cpu, warp);
        let (weft_strain, weft_scale) = stretch(cpu, weft);
        let directions = [warp * warp_scale, weft * weft_scale];
        let shear = directions[WARP].dot(directions[WEFT]);
        Self { parts: [warp_strain, weft_strain, shear], directions, inverse_lengths: [warp_scale, weft_scale] }
    }

    /// By each thread.
    #[inline(always)]
    pub fn shear_gradients(&self, cpu: L::Cpu) -> [Triple<L>; 2] {
        [self.shear_gradient(cpu, WARP), self.shear_gradient(cpu, WEFT)]
    }

    #[inline(always)]
    fn shear_gradient(&self, cpu: L::Cpu, thread: usize) -> Triple<L> {
        let is_crushed = self.parts[thread].less(L::splat(cpu, CRUSHED - 1.0));
        let along = L::select(is_crushed, L::splat(cpu, 0.0), self.parts[SHEAR]);
        (self.directions[1 - thread] - self.directions[thread] * along) * self.inverse_lengths[thread]
    }
}
