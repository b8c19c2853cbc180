//! Measuring woven triangles, and solving them.
//!
//! A strain `ε` that has stiffness `k` and mobility `w` would change by `Δε` in the coming drift, of `h` seconds. As a plain
//! force its load is `k ε`. Projected, it is that which the material would bear at the drift's end: `(ε + Δε) / (1/k + h² w)`.
//!
//! The triangles that come after it then undo some of that, which acts as a further compliance of about `h² w / 2`. They do much the
//! same in every substep, so `ε` is *shifted* by what they did in the last, as in Powell's method of multipliers (1969). That has the
//! effect of a warm start, without a pass of its own. But it makes the load lag, so a stiff triangle keeps only a share of its shift.

use super::STABLE;
use super::block::{Block, SHEAR, Strain, WARP, WEFT, stretch};
use crate::engine::colouring::{BlockNodes, RunNodes};
use crate::engine::hysteresis::Stretching;
use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH, Places, Quad, Triple};
use crate::engine::{Hysteresis, Round, Substep, Sweep, Vector};

/// The most damping that a substep can follow, as viscosity × substep × frequency².
pub const MOST_DAMPING: f32 = 0.6;

/// The share of its shift that a rigid strain keeps. Projection damps by looking a substep ahead, and a share `s` lags by `s / (1 − s)` of one.
pub const KEPT_SHIFT: f32 = 0.4;

/// A thread that changes by more than this share of its length in a drift is corrected along its direction at the end.
pub const SHARP_TURN: f32 = 0.3;

/// Takes the threads and strains that a frame starts from.
pub struct Measure<'a> {
    pub blocks: &'a mut [Block],
    pub nodes: &'a [[Places; 3]],
    pub positions: &'a [Vector],
}

impl Kernel for Measure<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        for (block, [a, b, c]) in self.blocks.iter_mut().zip(self.nodes) {
            for lane in (0..block.count).step_by(L::WIDTH) {
                let edges = [b.edges::<L>(cpu, a, self.positions, lane), c.edges(cpu, a, self.positions, lane)];
                let threads = block.along_threads(cpu, edges, lane);
                let [warp, weft, shear] = Strain::of(cpu, threads).parts;
                threads[WARP].store(&mut block.threads[WARP], lane);
                threads[WEFT].store(&mut block.threads[WEFT], lane);
                warp.store(&mut block.start_strains[WARP][lane..]);
                weft.store(&mut block.start_strains[WEFT][lane..]);
                shear.store(&mut block.start_strains[SHEAR][lane..]);
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// In J.
    pub energy: f64,
    /// The sum of area × error² of what is always projected, in m². The warp and the weft count half each.
    pub squared_error: f64,
    /// The largest magnitude of that error.
    pub peak_error: f64,
    /// As `squared_error`, of the part of that which is set.
    pub squared_set: f64,
}

/// Adds up blocks that have been measured.
pub struct Tally<'a> {
    pub blocks: &'a [Block],
    /// Whether that was at the end of an attempt, and not at the start of a frame.
    pub is_attempt: bool,
}

impl Kernel for Tally<'_> {
    type Output = Totals;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> Totals {
        let zero = L::splat(cpu, 0.0);
        // Each lane's are kept apart, so that they are added up in the same order at any width.
        let (mut energies, mut squares) = (Column::default(), Column::default());
        let (mut squared_sets, mut peak) = (Column::default(), zero);
        for block in self.blocks {
            let loads = if self.is_attempt { &block.attempt } else { &block.committed };
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let (mut energy, mut square) = (L::load(cpu, &energies[lane..]), L::load(cpu, &squares[lane..]));
                for part in if block.has_threads { WARP } else { SHEAR }..=SHEAR {
                    let mut own = block.energy(cpu, part, L::load(cpu, &block.start_strains[part][lane..]), lane);
                    if block.shortest_times[part] == 0.0 {
                        // A stiff strain is mostly error, which stores nothing.
                        let is_followed = zero.less(L::load(cpu, &block.time_scales[part][lane..]));
                        let load = L::load(cpu, &loads.latest[part][lane..]);
                        own =
                            L::select(is_followed, own, load * block.given(cpu, part, load, lane) * L::splat(cpu, 0.5));

                        let error = L::select(is_followed, zero, block.error(cpu, part, load, lane));
                        peak = error.abs().larger(peak);
                        let share = L::splat(cpu, if part == SHEAR { 1.0 } else { 0.5 });
                        square = square + error * error * share * L::load(cpu, &block.areas[lane..]);
                    }
                    energy = energy + own;
                }
                let [warp, weft] = [L::load(cpu, &loads.sets[WARP][lane..]), L::load(cpu, &loads.sets[WEFT][lane..])];
                let of_sets = (warp * warp + weft * weft) * L::splat(cpu, 0.5) * L::load(cpu, &block.areas[lane..]);
                (L::load(cpu, &squared_sets[lane..]) + of_sets).store(&mut squared_sets[lane..]);
                energy.store(&mut energies[lane..]);
                square.store(&mut squares[lane..]);
            }
        }
        let sum = |lanes: Column| lanes.into_iter().map(f64::from).sum();
        Totals {
            energy: sum(energies),
            squared_error: sum(squares),
            peak_error: peak.peak().into(),
            squared_set: sum(squared_sets),
        }
    }
}

/// One sweep of a run, by the Gauss–Seidel method.
pub struct Solve<'a> {
    pub blocks: &'a mut [Block],
    pub nodes: RunNodes<'a, 3>,
    pub substep: Substep,
    pub round: Round,
    pub sweep: Sweep,
    /// See [`Method::lead`](crate::engine::Method::lead).
    pub lead: f32,
    /// As it is [until](Hysteresis::until) the end of this substep.
    pub hysteresis: Option<Hysteresis>,
    /// Whether the component's are too many for the cache, so that each block is to be asked for ahead.
    pub are_many: bool,
}

impl Kernel for Solve<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { blocks, nodes, substep, round, sweep, lead, hysteresis, are_many } = self;
        let opens = substep.opens();
        let followed = substep.duration / (1.001 * STABLE.radians as f32);
        for (visit, index) in sweep.colours(blocks.len()).enumerate() {
            let round = if visit > index && round == Round::First { Round::Later } else { round };
            let next = if visit > index { index.wrapping_sub(1) } else { index + 1 };
            if are_many && let Some(next) = blocks.get(next) {
                next.prefetch();
            }
            let (block, own) = (&mut blocks[index], nodes.block(index));
            let [warp, weft, shear] = block.shortest_times;
            let is_projected = [warp < followed, weft < followed, shear < followed];
            if round != Round::First && is_projected == [false; 3] {
                continue;
            }
            for lane in (0..block.count).step_by(L::WIDTH) {
                let triangles = Triangles {
                    block: &mut *block,
                    lane,
                    substep,
                    round,
                    lead,
                    hysteresis,
                    followed,
                    is_projected,
                    opens,
                };
                triangles.solve::<L>(cpu, &own, nodes.displacement());
            }
        }
    }
}

/// The lanes of a block from `lane` on, in one pass.
struct Triangles<'a> {
    block: &'a mut Block,
    lane: usize,
    substep: Substep,
    round: Round,
    lead: f32,
    hysteresis: Option<Hysteresis>,
    /// The shortest time scale that the substep can follow, in s; and for each strain, whether the block has a shorter.
    followed: f32,
    is_projected: [bool; 3],
    /// Whether it is the frame's first kick, which has none before it to compare with.
    opens: bool,
}

/// How a strain would change in the coming drift, and its mobility in 1/(kg·m²).
#[derive(Clone, Copy)]
struct Forecast<L> {
    growth: L,
    mobility: L,
}

impl Triangles<'_> {
    #[inline(always)]
    fn solve<L: Lanes>(mut self, cpu: L::Cpu, nodes: &BlockNodes<3>, displacement: &[Quad]) {
        let (lane, h, [a, b, c]) = (self.lane, L::splat(cpu, self.substep.duration), nodes.places());
        let (origin, _) = a.read::<L>(cpu, displacement, lane);
        let moves = [b.read(cpu, displacement, lane).0 - origin, c.read(cpu, displacement, lane).0 - origin];
        let (start, change) = (self.block.start_threads(cpu, lane), self.block.along_threads(cpu, moves, lane));
        let threads = [start[WARP] + change[WARP], start[WEFT] + change[WEFT]];
        let strain = Strain::of(cpu, threads);

        let (first, first_weight) = nodes.velocity::<L>(cpu, 0, lane);
        let (second, second_weight) = nodes.velocity(cpu, 1, lane);
        let (third, third_weight) = nodes.velocity(cpu, 2, lane);
        let rates = self.block.along_threads(cpu, [second - first, third - first], lane);
        let steps = [rates[WARP] * h, rates[WEFT] * h];

        // The threads have the last word. They cross nearly at right angles, so neither need wait for the other.
        let mut pulls = self.shear(cpu, threads, &strain, steps);
        if self.block.has_threads {
            let warp = self.thread(cpu, WARP, threads, &strain, steps, pulls);
            let weft = self.thread(cpu, WEFT, threads, &strain, steps, pulls);
            pulls = [pulls[WARP] + warp, pulls[WEFT] + weft];
        }
        let impulses = self.block.on_nodes(cpu, pulls, lane);
        nodes.set_velocity(0, lane, first + impulses[0] * first_weight, first_weight);
        nodes.set_velocity(1, lane, second + impulses[1] * second_weight, second_weight);
        nodes.set_velocity(2, lane, third + impulses[2] * third_weight, third_weight);
    }

    /// Returns its pull along each thread, in J·s. `steps` are how the threads would change in the drift.
    #[inline(always)]
    fn shear<L: Lanes>(
        &mut self,
        cpu: L::Cpu,
        threads: [Triple<L>; 2],
        strain: &Strain<L>,
        steps: [Triple<L>; 2],
    ) -> [Triple<L>; 2] {
        let [warp, weft] = strain.shear_gradients(cpu);
        let mut forecast = None;
        if self.is_projected[SHEAR] {
            let at_end = Strain::of(cpu, [threads[WARP] + steps[WARP], threads[WEFT] + steps[WEFT]]);
            let own = warp.dot(warp) * self.mobility(cpu, WARP) + weft.dot(weft) * self.mobility(cpu, WEFT);
            let coupled = warp.dot(weft) * self.mobility(cpu, SHEAR);
            forecast =
                Some(Forecast { growth: at_end.parts[SHEAR] - strain.parts[SHEAR], mobility: own + coupled + coupled });
        }
        let impulse = self.bear(cpu, SHEAR, strain.parts[SHEAR], forecast);
        [warp * impulse, weft * impulse]
    }

    /// Returns what it adds to its own of the `pulls` so far.
    #[inline(always)]
    fn thread<L: Lanes>(
        &mut self,
        cpu: L::Cpu,
        thread: usize,
        threads: [Triple<L>; 2],
        strain: &Strain<L>,
        steps: [Triple<L>; 2],
        pulls: [Triple<L>; 2],
    ) -> Triple<L> {
        let (mut direction, mut forecast) = (strain.directions[thread], None);
        if self.is_projected[thread] {
            let mobility = self.mobility(cpu, thread);
            let slowing = pulls[thread] * mobility + pulls[1 - thread] * self.mobility(cpu, SHEAR);
            let step = steps[thread] - slowing * L::splat(cpu, self.substep.duration);
            let at_end = threads[thread] + step;
            let (end_strain, end_scale) = stretch(cpu, at_end);

            let is_sharp = L::splat(cpu, SHARP_TURN * SHARP_TURN).less(step.dot(step));
            let lead = L::select(is_sharp, L::splat(cpu, 1.0), L::splat(cpu, self.lead));
            let led = direction + (at_end * end_scale - direction) * lead;
            direction = Triple::select(self.is_stiff::<L>(cpu, thread), led, direction);
            forecast = Some(Forecast { growth: end_strain - strain.parts[thread], mobility });
        }
        direction * self.bear(cpu, thread, strain.parts[thread], forecast)
    }

    /// Finds a strain's load in this kick, and returns the impulse that is still to be applied, in J·s. There is a forecast if any
    /// lane is projected.
    #[inline(always)]
    fn bear<L: Lanes>(&mut self, cpu: L::Cpu, part: usize, strain: L, forecast: Option<Forecast<L>>) -> L {
        let (lane, zero) = (self.lane, L::splat(cpu, 0.0));
        let so_far =
            if self.round == Round::Later { L::load(cpu, &self.block.attempt.latest[part][lane..]) } else { zero };
        let is_forced = self.round == Round::First && self.block.has_forces[part];
        let mut load = if is_forced { self.force(cpu, part, strain) } else { so_far };
        if let Some(forecast) = forecast {
            let projected = self.project(cpu, part, strain, forecast, so_far);
            load = L::select(self.is_stiff::<L>(cpu, part), projected, load);
        } else if self.opens {
            zero.store(&mut self.block.attempt.shifts[part][lane..]);
        }
        let impulse = (load - so_far) * L::splat(cpu, self.substep.kick_time());
        let loads = &mut self.block.attempt;
        load.store(&mut loads.latest[part][lane..]);
        let total = L::load(cpu, &loads.impulses[part][lane..]) + impulse * L::splat(cpu, self.substep.counted);
        total.store(&mut loads.impulses[part][lane..]);
        impulse
    }

    /// The load of a spring and a damper. That damps the change in strain since the last kick, so it never slows a turn.
    #[inline(always)]
    fn force<L: Lanes>(&mut self, cpu: L::Cpu, part: usize, strain: L) -> L {
        let (lane, block) = (self.lane, &mut *self.block);
        let before = if self.opens { strain } else { L::load(cpu, &block.strains[part][lane..]) };
        strain.store(&mut block.strains[part][lane..]);
        // Both of these are in substeps.
        let time_scale = L::load(cpu, &block.time_scales[part][lane..]) * L::splat(cpu, self.substep.duration.recip());
        let viscosity =
            time_scale * L::splat(cpu, 2.0 * block.damping).smaller(time_scale * L::splat(cpu, MOST_DAMPING));
        block.stiffness(cpu, part, strain, lane) * (strain + (strain - before) * viscosity)
    }

    /// The load of a projection, of which earlier passes have applied `so_far`.
    #[inline(always)]
    fn project<L: Lanes>(&mut self, cpu: L::Cpu, part: usize, strain: L, forecast: Forecast<L>, so_far: L) -> L {
        let Self { lane, substep, .. } = *self;
        let owed = match self.hysteresis.filter(|_| part != SHEAR) {
            Some(hysteresis) => strain - self.take_set(cpu, part, strain, hysteresis),
            None if substep.forgiven > 0.0 => {
                strain - self.block.start_error::<L>(cpu, part, self.lane) * L::splat(cpu, substep.forgiven)
            }
            None => strain,
        };
        let yielding = forecast.mobility * L::splat(cpu, substep.duration * substep.duration);
        let shift = self.update_shift(cpu, part, strain, owed, yielding);
        let unloaded = owed + shift + forecast.growth * L::splat(cpu, substep.kick.recip()) + yielding * so_far;
        let stiffness = self.block.stiffness(cpu, part, if part == SHEAR { strain } else { unloaded }, lane);
        unloaded / (L::splat(cpu, 1.0) / stiffness + yielding)
    }

    /// Returns a thread's set in this kick.
    #[inline(always)]
    fn take_set<L: Lanes>(&mut self, cpu: L::Cpu, thread: usize, strain: L, hysteresis: Hysteresis) -> L {
        let (lane, zero) = (self.lane, L::splat(cpu, 0.0));
        if self.round == Round::First {
            let (start, block) = (self.block.start_error(cpu, thread, lane), &mut *self.block);
            let load = L::load(cpu, &block.attempt.latest[thread][lane..]);
            let error = strain - block.given(cpu, thread, load.larger(zero), lane);
            let peak = if self.opens { start } else { error.larger(L::load(cpu, &block.peaks[thread][lane..])) };
            peak.store(&mut block.peaks[thread][lane..]);

            let start_set = L::load(cpu, &block.committed.sets[thread][lane..]);
            let set = hysteresis.set(cpu, Stretching { start, start_set, peak });
            // The tolerance does not bound the error of one that enough substeps could follow.
            let can_be_followed = zero.less(L::load(cpu, &block.time_scales[thread][lane..]));
            L::select(can_be_followed, zero, set).store(&mut block.attempt.sets[thread][lane..]);
        }
        L::load(cpu, &self.block.attempt.sets[thread][lane..])
    }

    /// Of a strain of which so much is `owed`, and which yields by so much for each J of load. It grows by what the last drift left over.
    #[inline(always)]
    fn update_shift<L: Lanes>(&mut self, cpu: L::Cpu, part: usize, strain: L, owed: L, yielding: L) -> L {
        let (lane, squared_time) = (self.lane, self.substep.duration * self.substep.duration);
        let (zero, one, tiny) = (L::splat(cpu, 0.0), L::splat(cpu, 1.0), L::splat(cpu, f32::MIN_POSITIVE));
        let last = L::load(cpu, &self.block.attempt.shifts[part][lane..]) * L::splat(cpu, squared_time);
        if self.round != Round::First || self.opens {
            return last;
        }
        let load = L::load(cpu, &self.block.attempt.latest[part][lane..]);
        let stiffness = self.block.stiffness(cpu, part, if part == SHEAR { strain } else { load }, lane);
        let residual = owed - load / stiffness.larger(tiny);

        // The material's own compliance over the further one. The more that is, the more is kept for the same lag.
        let firmest = if part == SHEAR { stiffness } else { L::load(cpu, &self.block.stiffnesses[part][lane..]) };
        let compliance_ratio = L::splat(cpu, 2.0) / (firmest * yielding).larger(tiny);
        let share = ((one + compliance_ratio) * L::splat(cpu, KEPT_SHIFT)).smaller(one);
        // Nothing takes up the slack of a thread that cannot push, so that would be added for ever.
        let bears = L::both(self.is_stiff::<L>(cpu, part), zero.less(load.abs()));
        let shift = L::select(bears, (last + residual) * share, zero);
        (shift * L::splat(cpu, squared_time.recip())).store(&mut self.block.attempt.shifts[part][lane..]);
        shift
    }

    /// Whether the substep is too long to follow a strain.
    #[inline(always)]
    fn is_stiff<L: Lanes>(&self, cpu: L::Cpu, part: usize) -> L::Mask {
        L::load(cpu, &self.block.time_scales[part][self.lane..]).less(L::splat(cpu, self.followed))
    }

    #[inline(always)]
    fn mobility<L: Lanes>(&self, cpu: L::Cpu, part: usize) -> L {
        L::load(cpu, &self.block.mobilities[part][self.lane..])
    }
}
