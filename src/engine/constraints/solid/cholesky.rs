//! Cholesky's factor `L Lᵀ` of a sparse matrix, in skyline storage (Jennings 1966): each row is kept from its first entry on.
//!
//! Entries are in square tiles of a vector's width, and a tile on the diagonal is kept as its inverse. So factoring and solving are
//! all products of tiles, in which no lane waits for another.
//!
//! It is worked out in `f64`, and kept in `f32`. Rounding the factor costs a soft mode only the square of what rounding the matrix would.

use std::ops::Range;

use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH};

/// The rows and the columns of a tile.
const SIDE: usize = MAX_WIDTH;

/// A product keeps this many sums going, so that none waits for its last addition.
const SUMS: usize = 4;

/// Entries and unknowns far below this are dropped.
const NEGLIGIBLE: f32 = 1e-8;

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Tile<T> {
    columns: [[T; SIDE]; SIDE],
}

/// Where each tile is. Its rows and columns are of tiles, unless they are said to be of entries.
#[derive(Clone, Default)]
pub struct Skyline {
    /// Where each row starts, and where the last ends.
    starts: Vec<usize>,
    /// Of each column, the last row that has a tile in it.
    last_rows: Vec<usize>,
}

impl Skyline {
    /// From the first column that has an entry, in each row of entries.
    pub fn new(first_columns: &[usize]) -> Self {
        let (mut starts, mut last_rows) = (vec![0], Vec::new());
        for (row, firsts) in first_columns.chunks(SIDE).enumerate() {
            let first = firsts.iter().fold(row, |least, first| least.min(first / SIDE));
            starts.push(starts[row] + row + 1 - first);
            last_rows.push(row);
            last_rows[first..].fill(row);
        }
        Self { starts, last_rows }
    }

    pub fn rows(&self) -> usize {
        self.last_rows.len()
    }

    pub fn tiles(&self) -> usize {
        self.starts[self.rows()]
    }

    pub fn entries(&self) -> usize {
        SIDE * SIDE * self.tiles()
    }

    /// The multiplications that factoring takes.
    pub fn work_to_factor(&self) -> f64 {
        let products = |row: usize| (1..=self.starts[row + 1] - self.starts[row]).sum::<usize>();
        (0..self.rows()).map(|row| (products(row) * SIDE.pow(3)) as f64).sum()
    }

    /// The entry that is in this row and column of entries, on or before the diagonal.
    #[inline(always)]
    pub fn entry<'a>(&self, matrix: &'a mut [Tile<f64>], row: usize, column: usize) -> &'a mut f64 {
        &mut matrix[self.place(row / SIDE, column / SIDE)].columns[column % SIDE][row % SIDE]
    }

    /// The columns in which a row has a tile before the diagonal.
    #[inline(always)]
    fn columns(&self, row: usize) -> Range<usize> {
        row + 1 - (self.starts[row + 1] - self.starts[row])..row
    }

    /// The rows in which a column has one below it.
    #[inline(always)]
    fn rows_below(&self, column: usize) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (column + 1..self.last_rows[column] + 1).filter(move |&row| self.columns(row).start <= column)
    }

    #[inline(always)]
    fn place(&self, row: usize, column: usize) -> usize {
        self.starts[row + 1] - 1 - (row - column)
    }
}

#[derive(Clone, Default)]
pub struct Factor {
    /// The tiles of `L`, and the transpose of each. A product with `Lᵀ` would otherwise have to add across lanes.
    lower: Vec<Tile<f32>>,
    upper: Vec<Tile<f32>>,
}

impl Factor {
    /// With room for a matrix of this shape.
    pub fn new(skyline: &Skyline) -> Self {
        let tiles = vec![Tile::default(); skyline.tiles()];
        Self { lower: tiles.clone(), upper: tiles }
    }
}

/// Factors a matrix that is the identity plus a positive semidefinite one, and spoils it.
pub struct Factorise<'a> {
    pub skyline: &'a Skyline,
    pub matrix: &'a mut [Tile<f64>],
    pub factor: &'a mut Factor,
}

impl Kernel for Factorise<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, _: L::Cpu) {
        let Self { skyline, matrix, factor } = self;
        for row in 0..skyline.rows() {
            for column in skyline.columns(row).start..row + 1 {
                let mut tile = matrix[skyline.place(row, column)];
                for shared in skyline.columns(row).start.max(skyline.columns(column).start)..column {
                    tile.add_product(-1.0, &matrix[skyline.place(row, shared)], &matrix[skyline.place(column, shared)]);
                }
                let mut factored = Tile::default();
                if column < row {
                    factored.add_product(1.0, &tile, &matrix[skyline.place(column, column)]);
                } else {
                    factored = tile.inverse_factor();
                }
                matrix[skyline.place(row, column)] = factored;
            }
        }
        for ((lower, upper), wide) in factor.lower.iter_mut().zip(&mut factor.upper).zip(&*matrix) {
            lower.columns = wide.columns.map(|column| column.map(|entry| (entry as f32).flushed(NEGLIGIBLE)));
            upper.columns = std::array::from_fn(|row| std::array::from_fn(|column| lower.columns[column][row]));
        }
    }
}

impl Tile<f64> {
    /// Adds `sign × left × rightᵀ`.
    #[inline(always)]
    fn add_product(&mut self, sign: f64, left: &Self, right: &Self) {
        for (own, place) in self.columns.iter_mut().zip(0..SIDE) {
            let mut sum = [0.0; SIDE];
            for (column, factors) in left.columns.iter().zip(&right.columns) {
                add_scaled(&mut sum, column, factors[place]);
            }
            add_scaled(own, &sum, sign);
        }
    }

    /// The inverse of its own Cholesky factor. The elimination that finds the factor is done to the identity too.
    #[inline(always)]
    fn inverse_factor(mut self) -> Self {
        let mut inverse = Self::default();
        for pivot in 0..SIDE {
            // No pivot is truly under 1.
            let inverse_diagonal = self.columns[pivot][pivot].max(1.0).sqrt().recip();
            let mut below = [0.0; SIDE];
            add_scaled(&mut below, &self.columns[pivot], inverse_diagonal);
            below[..=pivot].fill(0.0);
            for later in pivot + 1..SIDE {
                add_scaled(&mut self.columns[later], &below, -below[later]);
            }
            inverse.columns[pivot][pivot] = 1.0;
            for column in &mut inverse.columns[..=pivot] {
                let solved = column[pivot] * inverse_diagonal;
                add_scaled(column, &below, -solved);
                column[pivot] = solved;
            }
        }
        inverse
    }
}

#[inline(always)]
fn add_scaled(sum: &mut [f64; SIDE], term: &[f64; SIDE], factor: f64) {
    for (sum, term) in sum.iter_mut().zip(term) {
        *sum += term * factor;
    }
}

/// Replaces a right-hand side with the solution. It has a [`Column`] for each row of tiles.
pub struct Solve<'a> {
    pub skyline: &'a Skyline,
    pub factor: &'a Factor,
    pub unknowns: &'a mut [Column],
}

impl Kernel for Solve<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { skyline, factor: Factor { lower, upper }, unknowns } = self;
        for row in 0..skyline.rows() {
            let known = skyline.columns(row).map(|column| (&lower[skyline.place(row, column)], &unknowns[column]));
            unknowns[row] = substitute::<L>(cpu, &unknowns[row], known, &lower[skyline.place(row, row)]);
        }
        for column in (0..skyline.rows()).rev() {
            let known =
                skyline.rows_below(column).rev().map(|row| (&upper[skyline.place(row, column)], &unknowns[row]));
            unknowns[column] = substitute::<L>(cpu, &unknowns[column], known, &upper[skyline.place(column, column)]);
        }
    }
}

/// Solves one row of tiles, whose other unknowns are `known` already.
#[inline(always)]
fn substitute<'a, L: Lanes>(
    cpu: L::Cpu,
    right_side: &Column,
    known: impl Iterator<Item = (&'a Tile<f32>, &'a Column)> + Clone,
    inverse_diagonal: &Tile<f32>,
) -> Column {
    let mut rest = product::<L>(cpu, known);
    for lane in (0..SIDE).step_by(L::WIDTH) {
        let own = L::load(cpu, &right_side[lane..]) - L::load(cpu, &rest[lane..]);
        own.flushed(L::splat(cpu, NEGLIGIBLE)).store(&mut rest[lane..]);
    }
    product::<L>(cpu, std::iter::once((inverse_diagonal, &rest)))
}

/// The sum of each tile times its vector.
#[inline(always)]
fn product<'a, L: Lanes>(cpu: L::Cpu, terms: impl Iterator<Item = (&'a Tile<f32>, &'a Column)> + Clone) -> Column {
    let mut total = Column::default();
    for lane in (0..SIDE).step_by(L::WIDTH) {
        let mut sums = [L::splat(cpu, 0.0); SUMS];
        for (tile, vector) in terms.clone() {
            for place in 0..SIDE {
                let term = L::load(cpu, &tile.columns[place][lane..]) * L::splat(cpu, vector[place]);
                sums[place % SUMS] = sums[place % SUMS] + term;
            }
        }
        let [a, b, c, d] = sums;
        ((a + b) + (c + d)).store(&mut total[lane..]);
    }
    total
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::engine::Vectors;

    #[test]
    fn it_solves_as_a_dense_factor_does() {
        let (mut random, size) = (fastrand::Rng::with_seed(1), 117);
        let mut dense = DMatrix::<f64>::identity(size, size);
        for index in 0..130 {
            let (mut spring, first) = (DVector::zeros(size), random.usize(..size));
            // A few are long, so that some rows reach further back than those after them.
            let reach = if index % 40 == 0 { size } else { 20 };
            (0..3).for_each(|_| spring[(first + random.usize(..reach)).min(size - 1)] = 10.0 * random.f64() - 5.0);
            dense += &spring * spring.transpose();
        }
        let first_in = |row: usize| (0..=row).find(|&column| dense[(row, column)] != 0.0).unwrap();
        let skyline = &Skyline::new(&Vec::from_iter((0..size).map(first_in)));
        let mut matrix = vec![Tile::default(); skyline.tiles()];
        for row in 0..size {
            (first_in(row)..=row).for_each(|column| *skyline.entry(&mut matrix, row, column) = dense[(row, column)]);
        }
        let load = DVector::from_fn(size, |_, _| random.f64());
        let mut unknowns: Vec<f32> = load.iter().map(|&part| part as f32).collect();
        unknowns.resize(SIDE * skyline.rows(), 0.0);

        let (vectors, mut factor) = (Vectors::detect(8), Factor::new(skyline));
        vectors.run(8, Factorise { skyline, matrix: &mut matrix, factor: &mut factor });
        vectors.run(8, Solve { skyline, factor: &factor, unknowns: unknowns.as_chunks_mut().0 });
        for (&own, exact) in unknowns.iter().zip(&dense.cholesky().unwrap().solve(&load)) {
            approx::assert_abs_diff_eq!(f64::from(own), exact, epsilon = 1e-5);
        }
    }
}
