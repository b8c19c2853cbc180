//! Cholesky's factor `L Lᵀ` of a sparse matrix, in skyline storage (Jennings 1966): each row is kept from its first entry on.
//!
//! It is worked out in `f64`, and kept in `f32`. Rounding the factor costs a soft mode only the square of what rounding the matrix would.

use std::ops::Range;

use crate::engine::simd::{Kernel, Lanes};

/// Rows start and end on multiples of this, and sums are taken this many side by side, whatever the vectors' width.
const CHUNK: usize = 8;

/// Entries and unknowns far below this are dropped.
const NEGLIGIBLE: f32 = 1e-8;

type Chunk<T> = [T; CHUNK];

/// Where each row's entries are.
#[derive(Clone, Default)]
pub struct Skyline {
    /// Where each row starts, and where the last ends, in chunks.
    starts: Vec<usize>,
}

impl Skyline {
    /// From the first column that has an entry, in each row.
    pub fn new(first_columns: impl Iterator<Item = usize>) -> Self {
        let mut starts = vec![0];
        for (row, first) in first_columns.enumerate() {
            starts.push(starts[row] + row / CHUNK + 1 - first / CHUNK);
        }
        Self { starts }
    }

    fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn entries(&self) -> usize {
        CHUNK * self.starts[self.rows()]
    }

    /// The multiplications that factoring takes.
    pub fn work_to_factor(&self) -> f64 {
        (0..self.rows()).map(|row| 0.5 * ((CHUNK * self.stored(row).len()) as f64).powi(2)).sum()
    }

    #[inline(always)]
    fn stored(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts[row + 1]
    }

    /// The chunks of columns that a row has.
    #[inline(always)]
    fn columns(&self, row: usize) -> Range<usize> {
        row / CHUNK + 1 - self.stored(row).len()..row / CHUNK + 1
    }

    /// Of an entry on or before the diagonal.
    #[inline(always)]
    pub fn place(&self, row: usize, column: usize) -> usize {
        CHUNK * (self.starts[row + 1] - 1 - row / CHUNK) + column
    }

    /// The length of a right-hand side, with its padding.
    pub fn padded_rows(&self) -> usize {
        self.rows().next_multiple_of(CHUNK)
    }
}

#[derive(Clone, Default)]
pub struct Factor {
    /// Those before the diagonal; the rest are zero.
    entries: Vec<f32>,
    inverse_diagonal: Vec<f32>,
}

impl Factor {
    /// With room for a matrix of this shape.
    pub fn new(skyline: &Skyline) -> Self {
        Self { entries: vec![0.0; skyline.entries()], inverse_diagonal: vec![0.0; skyline.rows()] }
    }
}

#[inline(always)]
fn dot<T>(first: &[Chunk<T>], second: &[Chunk<T>]) -> T
where
    T: Copy + Default + std::ops::Add<Output = T> + std::ops::Mul<Output = T>,
{
    let mut sums = Chunk::<T>::default();
    for (first, second) in first.iter().zip(second) {
        for lane in 0..CHUNK {
            sums[lane] = sums[lane] + first[lane] * second[lane];
        }
    }
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}

/// Factors a matrix that is the identity plus a positive semidefinite one, and spoils it.
pub struct Factorise<'a> {
    pub skyline: &'a Skyline,
    pub matrix: &'a mut [f64],
    pub factor: &'a mut Factor,
}

impl Kernel for Factorise<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, _: L::Cpu) {
        let Self { skyline, matrix, factor } = self;
        for row in 0..skyline.rows() {
            let (done, rest) = matrix.as_chunks_mut::<CHUNK>().0.split_at_mut(skyline.starts[row]);
            let (own, first) = (&mut rest[..skyline.stored(row).len()], skyline.columns(row).start);
            let mut pivot = own[own.len() - 1][row % CHUNK];
            for column in CHUNK * first..row {
                // A finished row has the inverse of its diagonal there, and nothing after that.
                let other = &done[skyline.stored(column)];
                let (chunk, lane) = (column / CHUNK - first, column % CHUNK);
                let entry = std::mem::take(&mut own[chunk][lane]);
                let shared = other.len().min(chunk + 1);
                let known = dot(&own[chunk + 1 - shared..], &other[other.len() - shared..]);
                own[chunk][lane] = (entry - known) * other[other.len() - 1][lane];
                pivot -= own[chunk][lane] * own[chunk][lane];
            }
            // No pivot is truly under 1.
            let inverse_diagonal = pivot.max(1.0).sqrt().recip();
            own[own.len() - 1][row % CHUNK] = inverse_diagonal;
            factor.inverse_diagonal[row] = inverse_diagonal as f32;
        }
        for (narrow, &wide) in factor.entries.iter_mut().zip(&*matrix) {
            *narrow = (wide as f32).flushed(NEGLIGIBLE);
        }
        (0..skyline.rows()).for_each(|row| factor.entries[skyline.place(row, row)] = 0.0);
    }
}

/// Replaces a right-hand side with the solution.
pub struct Solve<'a> {
    pub skyline: &'a Skyline,
    pub factor: &'a Factor,
    pub unknowns: &'a mut [f32],
}

impl Kernel for Solve<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, _: L::Cpu) {
        let Self { skyline, factor, unknowns } = self;
        let (entries, unknowns) = (factor.entries.as_chunks::<CHUNK>().0, unknowns.as_chunks_mut::<CHUNK>().0);
        for (row, &inverse_diagonal) in factor.inverse_diagonal.iter().enumerate() {
            let known = dot(&entries[skyline.stored(row)], &unknowns[skyline.columns(row)]);
            let own = &mut unknowns[row / CHUNK][row % CHUNK];
            *own = ((*own - known) * inverse_diagonal).flushed(NEGLIGIBLE);
        }
        for (row, &inverse_diagonal) in factor.inverse_diagonal.iter().enumerate().rev() {
            let own = (unknowns[row / CHUNK][row % CHUNK] * inverse_diagonal).flushed(NEGLIGIBLE);
            for (entries, others) in entries[skyline.stored(row)].iter().zip(&mut unknowns[skyline.columns(row)]) {
                *others = std::array::from_fn(|lane| others[lane] - entries[lane] * own);
            }
            unknowns[row / CHUNK][row % CHUNK] = own;
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::engine::Vectors;

    #[test]
    fn it_solves_as_a_dense_factor_does() {
        let (mut random, size) = (fastrand::Rng::with_seed(1), 53);
        let mut dense = DMatrix::<f64>::identity(size, size);
        for _ in 0..60 {
            let (mut spring, first) = (DVector::zeros(size), random.usize(..size));
            (0..3).for_each(|_| spring[(first + random.usize(..20)).min(size - 1)] = 10.0 * random.f64() - 5.0);
            dense += &spring * spring.transpose();
        }
        let first_in = |row: usize| (0..=row).find(|&column| dense[(row, column)] != 0.0).unwrap();
        let skyline = &Skyline::new((0..size).map(first_in));
        let mut matrix = vec![0.0; skyline.entries()];
        for row in 0..size {
            (first_in(row)..=row).for_each(|column| matrix[skyline.place(row, column)] = dense[(row, column)]);
        }
        let load = DVector::from_fn(size, |_, _| random.f64());
        let mut unknowns: Vec<f32> = load.iter().map(|&part| part as f32).collect();
        unknowns.resize(skyline.padded_rows(), 0.0);

        let (vectors, mut factor) = (Vectors::detect(8), Factor::new(skyline));
        vectors.run(8, Factorise { skyline, matrix: &mut matrix, factor: &mut factor });
        vectors.run(8, Solve { skyline, factor: &factor, unknowns: &mut unknowns });
        for (&own, exact) in unknowns.iter().zip(&dense.cholesky().unwrap().solve(&load)) {
            approx::assert_abs_diff_eq!(f64::from(own), exact, epsilon = 1e-5);
        }
    }
}
