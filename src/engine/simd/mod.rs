//! Numbers that are 1, 4, 8 or 16 lanes wide, so that each formula is written once.
//!
//! Only operations that IEEE 754 rounds exactly are offered: no fused multiply-add and no
//! reciprocal estimates. That is why every width gives the same bits.

mod column;
mod dispatch;
mod lookup;
mod phase;
mod places;
mod prefetch;
pub mod quad;
mod tensor;
mod triple;
mod wide;

use std::ops::{Add, Div, Mul, Neg, Sub};

pub use column::{Column, in_lane, set_lane};
pub use dispatch::{Kernel, Vectors};
pub use lookup::Lookup;
pub use phase::Phase;
pub use places::{Places, read_alone};
pub use prefetch::{MANY_COMPONENTS, MANY_FACES, MANY_NODES, prefetch};
pub use quad::Quad;
pub use tensor::{Axes, Symmetric};
pub use triple::Triple;

/// The most lanes that any vector has.
pub const MAX_WIDTH: usize = 16;

/// The most numbers that [`Lanes::permute`] picks from.
pub const PERMUTED: usize = 2 * MAX_WIDTH;

/// An `f32`, or a vector of them that are computed side by side.
pub trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    /// Proof that the processor has the instructions.
    type Cpu: Copy;
    type Mask: Copy;
    /// The widest that fit in a [`Quad`], to work along the numbers of one. Left to itself, the compiler shuffles those at great cost.
    type InQuad: Lanes<Cpu = Self::Cpu>;
    const WIDTH: usize;
    /// Whether [`Lanes::permute`] is one instruction.
    const PERMUTES: bool = false;

    fn splat(cpu: Self::Cpu, value: f32) -> Self;
    /// Reads the first `WIDTH` numbers.
    fn load(cpu: Self::Cpu, from: &[f32]) -> Self;
    /// Writes the first `WIDTH` numbers.
    fn store(self, to: &mut [f32]);
    /// Reads one quad per lane, and returns one vector per component.
    fn gather(cpu: Self::Cpu, quad: impl Fn(usize) -> Quad) -> [Self; 4];
    /// The same, of the first of two quads less the second.
    fn gather_less<'a>(cpu: Self::Cpu, quads: impl Fn(usize) -> [&'a Quad; 2]) -> [Self; 4];
    /// The inverse of [`Lanes::gather`].
    fn scatter(components: [Self; 4], write: impl FnMut(usize, Quad));

    /// Gathers `WIDTH` quads that are in a row.
    #[inline(always)]
    fn zip(cpu: Self::Cpu, quads: &[Quad]) -> [Self; 4] {
        Self::gather(
            cpu,
            #[inline(always)]
            |lane| quads[lane],
        )
    }

    /// The inverse of that.
    #[inline(always)]
    fn unzip(components: [Self; 4], quads: &mut [Quad]) {
        Self::scatter(
            components,
            #[inline(always)]
            |lane, quad| quads[lane] = quad,
        );
    }

    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn less(self, other: Self) -> Self::Mask;
    fn both(a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn any(mask: Self::Mask) -> bool;
    /// A bit for each lane, from the lowest.
    fn bits(mask: Self::Mask) -> u64;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;

    /// Gives each lane the number that is at its place in the two vectors, taken end to end.
    #[inline(always)]
    fn permute(cpu: Self::Cpu, [low, high]: [Self; 2], places: &[u8]) -> Self {
        let mut numbers = [0.0; PERMUTED];
        low.store(&mut numbers);
        high.store(&mut numbers[Self::WIDTH..]);
        let picked: Column = std::array::from_fn(|lane| numbers[usize::from(places[lane % Self::WIDTH])]);
        Self::load(cpu, &picked)
    }

    /// Defined by a comparison, since processors disagree on the maximum of zeros and NaNs.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        Self::select(other.less(self), self, other)
    }

    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        Self::select(self.less(other), self, other)
    }

    /// Rounds to the precision of `unit`, which makes anything below 1e-8 of it zero. Left alone,
    /// such numbers decay into subnormal ones, which take a hundred times longer to multiply.
    #[inline(always)]
    fn flushed(self, unit: Self) -> Self {
        (self + unit) - unit
    }

    /// The largest lane, or zero if none is positive.
    fn peak(self) -> f32;
    /// The least lane that is a number, or else [`f32::MAX`].
    fn least(self) -> f32;
}

impl Lanes for f32 {
    type Cpu = ();
    type Mask = bool;
    type InQuad = f32;
    const WIDTH: usize = 1;

    #[inline(always)]
    fn splat((): (), value: f32) -> f32 {
        value
    }
    #[inline(always)]
    fn load((): (), from: &[f32]) -> f32 {
        from[0]
    }
    #[inline(always)]
    fn store(self, to: &mut [f32]) {
        to[0] = self;
    }
    #[inline(always)]
    fn gather((): (), quad: impl Fn(usize) -> Quad) -> Quad {
        quad(0)
    }
    #[inline(always)]
    fn gather_less<'a>((): (), quads: impl Fn(usize) -> [&'a Quad; 2]) -> Quad {
        let [a, b] = quads(0);
        quad::each(*a, *b, |a, b| a - b)
    }
    #[inline(always)]
    fn scatter(components: Quad, mut write: impl FnMut(usize, Quad)) {
        write(0, components);
    }
    #[inline(always)]
    fn sqrt(self) -> f32 {
        f32::sqrt(self)
    }
    #[inline(always)]
    fn abs(self) -> f32 {
        f32::abs(self)
    }
    #[inline(always)]
    fn less(self, other: f32) -> bool {
        self < other
    }
    #[inline(always)]
    fn both(a: bool, b: bool) -> bool {
        a & b
    }
    #[inline(always)]
    fn any(mask: bool) -> bool {
        mask
    }
    #[inline(always)]
    fn bits(mask: bool) -> u64 {
        mask.into()
    }
    #[inline(always)]
    fn select(mask: bool, yes: f32, no: f32) -> f32 {
        if mask { yes } else { no }
    }
    #[inline(always)]
    fn peak(self) -> f32 {
        self.larger(0.0)
    }
    #[inline(always)]
    fn least(self) -> f32 {
        self.smaller(f32::MAX)
    }
}

/// The places of the bits that are set, from the lowest.
#[inline(always)]
pub fn ones(mut bits: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
