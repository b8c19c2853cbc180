//! Elements side by side in vector lanes, and the kernels that follow them and apply their stress.

use nalgebra::Matrix3;

use super::element::{Attitude, Element, MODES};
use super::law::{self, contract};
use super::rates::Rates;
use super::stress::{Modes, Response, Strained, Stress};
use crate::engine::Vector;
use crate::engine::colouring::RunNodes;
use crate::engine::simd::{Axes, Column, Kernel, Lanes, MAX_WIDTH, Places, Quad, Triple, in_lane, set_lane};

/// Steps toward an element's rotation at the start of a frame. After that, one in each substep keeps up.
pub const ROTATION_STEPS: usize = 4;

/// The strain up to which an element's present shape is trusted, as a share of the square of the slack.
const TRUSTED: f32 = 0.2;

/// A 3×3 matrix for each element, by columns.
type Matrices = [[Column; 3]; 3];

/// How each element lies: its axes, and the cofactor of its deformation gradient.
#[derive(Clone, Copy, Default)]
struct Attitudes {
    axes: Matrices,
    cofactor: Matrices,
}

/// Lanes that hold no element have no volume.
#[derive(Clone, Default)]
#[repr(C, align(64))]
pub struct Block {
    /// In each mode, of each corner less the first.
    weights: [[Column; MODES]; 7],
    inverse_masses: [Column; 8],
    inverse_halves: [Column; 3],
    /// In m³.
    volume: Column,
    /// As in [`Rates`].
    pub shear_rate: Column,
    pub bulk_rate: Column,
    /// At the start of the frame; and at the last kick, along their own axes.
    start: [[Column; 3]; MODES],
    modes: [[Column; 3]; MODES],
    /// At the last kick; in the shape that the filter's matrix is of; and that their stress acts along.
    present: Attitudes,
    linearised: Attitudes,
    aim: Attitudes,
    /// In each mode, so far in this frame: in N·m·s for the gradient, and in N·s for the rest.
    pub impulses: [[Column; 3]; MODES],
}

/// What some elements add up to. Each pass fills in its own.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// Those of [`Stress`], times the volume.
    pub energy: f64,
    pub strain: f64,
    pub excess_strain: f64,
    /// Of the volume times the present cofactor times the transpose of the linearised one.
    pub alignment: Matrix3<f64>,
    /// Of how far each has turned from the linearised shape, squared: the sum times the volume, and the worst times its trust.
    pub turns: f64,
    pub worst_turn: f64,
}

impl Totals {
    pub fn and(self, other: Self) -> Self {
        Self {
            energy: self.energy + other.energy,
            strain: self.strain + other.strain,
            excess_strain: self.excess_strain + other.excess_strain,
            alignment: self.alignment + other.alignment,
            turns: self.turns + other.turns,
            worst_turn: self.worst_turn.max(other.worst_turn),
        }
    }
}

/// Each lane's totals, which are kept apart so that they are added in the same order at any width.
#[derive(Default)]
struct LaneTotals {
    of_stress: [Column; 3],
    alignment: Matrices,
    turns: Column,
    worst_turn: Column,
}

impl LaneTotals {
    #[inline(always)]
    fn add_stress<L: Lanes>(&mut self, cpu: L::Cpu, block: &Block, stress: &Stress<L>, lane: usize) {
        let parts = Triple(stress.energy, stress.strain, stress.excess_strain);
        (Triple::load(cpu, &self.of_stress, lane) + parts * L::load(cpu, &block.volume[lane..]))
            .store(&mut self.of_stress, lane);
    }

    #[inline(always)]
    fn add_alignment<L: Lanes>(&mut self, cpu: L::Cpu, block: &Block, lane: usize) {
        let ([a, b, c], [p, q, r]) =
            (load::<L>(cpu, &block.present.cofactor, lane), load::<L>(cpu, &block.linearised.cofactor, lane));
        let product = [a * p.0 + b * q.0 + c * r.0, a * p.1 + b * q.1 + c * r.1, a * p.2 + b * q.2 + c * r.2];
        for (sum, column) in self.alignment.iter_mut().zip(product) {
            (Triple::load(cpu, sum, lane) + column * L::load(cpu, &block.volume[lane..])).store(sum, lane);
        }
    }

    fn sum(&self) -> Totals {
        let sum = |lanes: &Column| lanes.iter().copied().map(f64::from).sum::<f64>();
        let [energy, strain, excess_strain] = self.of_stress.each_ref().map(sum);
        Totals {
            energy,
            strain,
            excess_strain,
            alignment: Matrix3::from_fn(|row, column| sum(&self.alignment[column][row])),
            turns: sum(&self.turns),
            worst_turn: self.worst_turn.into_iter().fold(0.0, f32::max).into(),
        }
    }
}

#[inline(always)]
fn load<L: Lanes>(cpu: L::Cpu, [a, b, c]: &Matrices, lane: usize) -> [Triple<L>; 3] {
    [Triple::load(cpu, a, lane), Triple::load(cpu, b, lane), Triple::load(cpu, c, lane)]
}

#[inline(always)]
fn load_axes<L: Lanes>(cpu: L::Cpu, axes: &Matrices, lane: usize) -> Axes<L> {
    let [x, y, z] = load(cpu, axes, lane);
    Axes { x, y, z }
}

#[inline(always)]
fn store<L: Lanes, const N: usize>(vectors: [Triple<L>; N], columns: &mut [[Column; 3]; N], lane: usize) {
    for (vector, column) in vectors.into_iter().zip(columns) {
        vector.store(column, lane);
    }
}

#[inline(always)]
fn resolve<L: Lanes>(axes: Axes<L>, mut modes: Modes<L>) -> Modes<L> {
    for mode in &mut modes {
        *mode = axes.resolve(*mode);
    }
    modes
}

impl Block {
    pub fn set(&mut self, lane: usize, element: &Element, rates: Rates, inverse_masses: [f64; 8]) {
        for (corner, inverse_mass) in inverse_masses.into_iter().enumerate() {
            self.inverse_masses[corner][lane] = inverse_mass as f32;
            for mode in (0..MODES).filter(|_| corner > 0) {
                self.weights[corner - 1][mode][lane] = element.weight(corner, mode) as f32;
            }
        }
        set_lane(&mut self.inverse_halves, lane, element.inverse_halves);
        self.volume[lane] = element.volume as f32;
        self.shear_rate[lane] = rates.shear as f32;
        self.bulk_rate[lane] = rates.bulk as f32;
    }

    pub fn linearise_at_rest(&mut self, elements: &[Element]) {
        for (lane, element) in elements.iter().enumerate() {
            (0..3).for_each(|axis| set_lane(&mut self.linearised.axes[axis], lane, element.axes.column(axis).into()));
        }
        self.linearised.cofactor = self.linearised.axes;
    }

    /// At the last kick.
    pub fn attitude(&self, lane: usize) -> Attitude {
        let matrix = |own: &Matrices| Matrix3::from_columns(&own.each_ref().map(|column| in_lane(column, lane)));
        Attitude {
            axes: matrix(&self.present.axes),
            cofactor: matrix(&self.present.cofactor),
            strain: self.strain::<f32>((), lane).into(),
        }
    }

    /// Its magnitude, at the last kick.
    #[inline(always)]
    fn strain<L: Lanes>(&self, cpu: L::Cpu, lane: usize) -> L {
        let [a, b, c, ..] = &self.modes;
        let strain =
            law::strain(cpu, [Triple::load(cpu, a, lane), Triple::load(cpu, b, lane), Triple::load(cpu, c, lane)]);
        contract::<L>(strain, strain).sqrt()
    }

    pub fn linearise_here(&mut self) {
        self.linearised = self.present;
    }

    /// Adds a corner's part to the modes, given its vector less the first corner's.
    #[inline(always)]
    fn weigh<L: Lanes>(&self, cpu: L::Cpu, modes: &mut Modes<L>, corner: usize, arm: Triple<L>, lane: usize) {
        for (mode, weights) in modes.iter_mut().zip(&self.weights[corner - 1]) {
            *mode = *mode + arm * L::load(cpu, &weights[lane..]);
        }
    }

    #[inline(always)]
    fn modes_of<L: Lanes>(&self, cpu: L::Cpu, nodes: &[Places; 8], quads: &[Quad], lane: usize) -> Modes<L> {
        let mut modes = [Triple::zero(cpu); MODES];
        for corner in 1..8 {
            self.weigh(cpu, &mut modes, corner, nodes[corner].less(cpu, &nodes[0], quads, lane), lane);
        }
        modes
    }

    /// Brings their modes and axes up to this `displacement` of the nodes.
    #[inline(always)]
    fn follow<L: Lanes>(&mut self, cpu: L::Cpu, nodes: &[Places; 8], displacement: &[Quad], lane: usize) {
        let mut modes = self.modes_of::<L>(cpu, nodes, displacement, lane);
        for (mode, start) in modes.iter_mut().zip(&self.start) {
            *mode = *mode + Triple::load(cpu, start, lane);
        }
        let axes = law::follow(cpu, load_axes(cpu, &self.present.axes, lane), [modes[0], modes[1], modes[2]]);
        self.keep(modes, axes, lane);
    }

    /// Takes these as their present modes and axes.
    #[inline(always)]
    fn keep<L: Lanes>(&mut self, modes: Modes<L>, axes: Axes<L>, lane: usize) {
        store(resolve(axes, modes), &mut self.modes, lane);
        store([axes.x, axes.y, axes.z], &mut self.present.axes, lane);
        store(law::cofactor([modes[0], modes[1], modes[2]]), &mut self.present.cofactor, lane);
    }

    /// `rates` are of the modes, along their own axes.
    #[inline(always)]
    fn strained<L: Lanes>(&self, cpu: L::Cpu, rates: Modes<L>, lane: usize) -> Strained<L> {
        let mut modes = rates;
        for (mode, kept) in modes.iter_mut().zip(&self.modes) {
            *mode = Triple::load(cpu, kept, lane);
        }
        Strained {
            modes,
            rates,
            inverse_halves: Triple::load(cpu, &self.inverse_halves, lane),
            shear_rate: L::load(cpu, &self.shear_rate[lane..]),
            bulk_rate: L::load(cpu, &self.bulk_rate[lane..]),
        }
    }
}

/// Measures the elements at these positions, which the next substeps then start from.
pub struct Measure<'a> {
    pub blocks: &'a mut [Block],
    pub nodes: &'a [[Places; 8]],
    pub positions: &'a [Vector],
    pub response: Response,
}

impl Kernel for Measure<'_> {
    type Output = Totals;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> Totals {
        let (Self { blocks, nodes, positions, response }, mut totals) = (self, LaneTotals::default());
        let still = [Triple::<L>::zero(cpu); MODES];
        for (block, nodes) in blocks.iter_mut().zip(nodes) {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let mut modes = still;
                for corner in 1..8 {
                    block.weigh(cpu, &mut modes, corner, nodes[corner].edges(cpu, &nodes[0], positions, lane), lane);
                }
                store(modes, &mut block.start, lane);
                store(still, &mut block.impulses, lane);
                let mut axes = law::orthonormal(cpu, modes[0], modes[1]);
                for _ in 0..ROTATION_STEPS {
                    axes = law::follow(cpu, axes, [modes[0], modes[1], modes[2]]);
                }
                block.keep(modes, axes, lane);
                totals.add_stress(cpu, block, &block.strained(cpu, still, lane).stress(cpu, response), lane);
                totals.add_alignment::<L>(cpu, block, lane);
            }
        }
        totals.sum()
    }
}

/// Finds how the elements of a filtered solid lie as a substep starts. Any other's are followed as they are [pushed](Push), while they are in the cache.
pub struct Follow<'a> {
    pub blocks: &'a mut [Block],
    pub nodes: &'a [[Places; 8]],
    pub displacement: &'a [Quad],
}

impl Kernel for Follow<'_> {
    type Output = Totals;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> Totals {
        let mut totals = LaneTotals::default();
        for (block, nodes) in self.blocks.iter_mut().zip(self.nodes) {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                block.follow::<L>(cpu, nodes, self.displacement, lane);
                totals.add_alignment::<L>(cpu, block, lane);
            }
        }
        totals.sum()
    }
}

/// Compares them with the linearised shape, once that has been given a `turn`, and aims their stress.
///
/// Contact and links move nodes after the filter has acted, and can leave a stiff element with a strain whose stress is far beyond
/// any real one. The filter cancels that only if it acts along the linearised shape. So the present shape is trusted only up to a strain
/// whose stress cannot buckle the solid within a substep.
pub struct Compare<'a> {
    pub blocks: &'a mut [Block],
    pub turn: Matrix3<f32>,
    pub slack: f32,
}

impl Kernel for Compare<'_> {
    type Output = Totals;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> Totals {
        let (Self { blocks, turn, slack }, mut totals) = (self, LaneTotals::default());
        let [x, y, z] = [0, 1, 2].map(|axis| turn.column(axis).into());
        let turn = Axes { x: Triple::<L>::splat(cpu, x), y: Triple::splat(cpu, y), z: Triple::splat(cpu, z) };
        for block in blocks {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let strain = block.strain::<L>(cpu, lane) + L::splat(cpu, 1e-12);
                let trust = (L::splat(cpu, TRUSTED * slack * slack) / strain).smaller(L::splat(cpu, 1.0));

                let (mut misfit, Block { present, linearised, aim, .. }) = (L::splat(cpu, 0.0), &mut *block);
                for axis in 0..3 {
                    let then = turn.compose(Triple::load(cpu, &linearised.axes[axis], lane));
                    let change = Triple::load(cpu, &present.axes[axis], lane) - then;
                    (then + change * trust).store(&mut aim.axes[axis], lane);

                    let then = turn.compose(Triple::load(cpu, &linearised.cofactor[axis], lane));
                    let change = Triple::load(cpu, &present.cofactor[axis], lane) - then;
                    (then + change * trust).store(&mut aim.cofactor[axis], lane);
                    // A turn by θ moves two columns by θ each.
                    misfit = misfit + change.dot(change) * L::splat(cpu, 0.5);
                }
                let turns = L::load(cpu, &totals.turns[lane..]) + misfit * L::load(cpu, &block.volume[lane..]);
                turns.store(&mut totals.turns[lane..]);
                (misfit * trust).larger(L::load(cpu, &totals.worst_turn[lane..])).store(&mut totals.worst_turn[lane..]);
            }
        }
        totals.sum()
    }
}

/// Applies their stress.
pub struct Push<'a> {
    pub blocks: &'a mut [Block],
    pub nodes: RunNodes<'a, 8>,
    /// Those that damping acts against.
    pub velocities: &'a [Quad],
    pub response: Response,
    /// For how long it acts on the nodes, and for how long it counts in `impulses`, in s.
    pub time: f32,
    pub counted_time: f32,
}

impl Kernel for Push<'_> {
    type Output = Totals;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> Totals {
        let (Self { blocks, nodes, velocities, response, time, counted_time }, mut totals) =
            (self, LaneTotals::default());
        let mut impulses = [[Quad::default(); MAX_WIDTH]; 8];
        let displacement = nodes.displacement();
        for (block, nodes) in blocks.iter_mut().zip(nodes.blocks()) {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                if !response.is_filtered {
                    block.follow::<L>(cpu, nodes.places(), displacement, lane);
                }
                let rates = block.modes_of::<L>(cpu, nodes.places(), velocities, lane);
                let rates = resolve(load_axes(cpu, &block.present.axes, lane), rates);
                let stress = block.strained(cpu, rates, lane).stress(cpu, response);
                totals.add_stress(cpu, block, &stress, lane);

                let aim = if response.is_filtered { &block.aim } else { &block.present };
                let (axes, mut forces) = (load_axes(cpu, &aim.axes, lane), stress.of_shape);
                for force in &mut forces {
                    *force = axes.compose(*force);
                }
                for (force, face) in forces.iter_mut().zip(load(cpu, &aim.cofactor, lane)) {
                    *force = *force + face * stress.tension;
                }
                let volume = L::load(cpu, &block.volume[lane..]);
                for (force, so_far) in forces.iter_mut().zip(&mut block.impulses) {
                    if counted_time != 0.0 {
                        (Triple::load(cpu, so_far, lane) - *force * (volume * L::splat(cpu, counted_time)))
                            .store(so_far, lane);
                    }
                    *force = *force * (volume * L::splat(cpu, -time));
                }

                let mut on_first = Triple::zero(cpu);
                for (weights, on_corner) in block.weights.iter().zip(&mut impulses[1..]) {
                    let mut impulse = Triple::zero(cpu);
                    for (&force, weights) in forces.iter().zip(weights) {
                        impulse = impulse + force * L::load(cpu, &weights[lane..]);
                    }
                    impulse.unzip(cpu, &mut on_corner[lane..]);
                    on_first = on_first - impulse;
                }
                on_first.unzip(cpu, &mut impulses[0][lane..]);
            }
            for (corner, inverse_masses) in block.inverse_masses.iter().enumerate() {
                nodes.add_velocity(corner, &impulses[corner], inverse_masses);
            }
        }
        totals.sum()
    }
}
