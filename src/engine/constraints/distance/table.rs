//! Rows of numbers, stored so that one field of all of a row's lanes loads as a vector.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::engine::simd::{Lanes, MAX_WIDTH, Triple, prefetch};

/// Memory takes about as long to come as a pass does over this many rows.
const ROWS_AHEAD: usize = 4;

/// A vector that straddles two cache lines takes twice as long to load.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; MAX_WIDTH]);

/// Each row holds `FIELDS` fields, and each field one number for each of `width` lanes. The width
/// is a power of two.
#[derive(Clone, Default)]
pub struct Table<const FIELDS: usize> {
    lines: Vec<CacheLine>,
    width: usize,
}

impl<const FIELDS: usize> Table<FIELDS> {
    pub fn zeros(rows: usize, width: usize) -> Self {
        Self { lines: vec![CacheLine::zeroed(); (rows * FIELDS * width).div_ceil(MAX_WIDTH)], width }
    }

    #[cfg(feature = "gpu")]
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(&self.lines[..]);
    }

    /// All but the first row, which in a batch holds no link.
    #[inline(always)]
    pub fn prefetch_links(&self) {
        self.lines.get(FIELDS * self.width / MAX_WIDTH..).into_iter().for_each(prefetch);
    }

    fn index(&self, slot: usize, field: usize) -> usize {
        let lane = slot & (self.width - 1);
        (slot - lane) * FIELDS + field * self.width + lane
    }

    /// One number; slots count along the rows.
    pub fn get(&self, slot: usize, field: usize) -> f32 {
        bytemuck::cast_slice(&self.lines)[self.index(slot, field)]
    }

    pub fn set(&mut self, slot: usize, field: usize, value: f32) {
        let index = self.index(slot, field);
        bytemuck::cast_slice_mut(&mut self.lines)[index] = value;
    }

    /// Zeroes one field.
    pub fn clear(&mut self, field: usize) {
        let fields = bytemuck::cast_slice_mut::<_, f32>(&mut self.lines).chunks_exact_mut(self.width);
        fields.skip(field).step_by(FIELDS).for_each(|lanes| lanes.fill(0.0));
    }

    /// The first four fields of consecutive rows, of a table that has one lane.
    #[inline(always)]
    pub fn gather<L: Lanes>(&self, cpu: L::Cpu, first_row: usize) -> [L; 4] {
        let rows: &[f32] = &bytemuck::cast_slice(&self.lines)[first_row * FIELDS..][..L::WIDTH * FIELDS];
        L::gather(
            cpu,
            #[inline(always)]
            |lane| [0, 1, 2, 3].map(|field| rows[lane * FIELDS + field]),
        )
    }

    /// The table's memory as separate lists of this length.
    #[inline(always)]
    pub fn columns<const COUNT: usize>(&mut self, length: usize) -> [&mut [f32]; COUNT] {
        // `array::from_fn` is not inlined, and would be a tenth of the time of a short rope's pass.
        let mut rest = &mut bytemuck::cast_slice_mut(&mut self.lines)[..COUNT * length];
        let mut columns = [(); COUNT].map(|()| <&mut [f32]>::default());
        for column in &mut columns {
            (*column, rest) = rest.split_at_mut(length);
        }
        columns
    }

    /// The table as rows of vectors.
    #[inline(always)]
    pub fn rows<L: Lanes>(&mut self) -> Rows<'_, L, FIELDS> {
        Rows(bytemuck::cast_slice_mut(&mut self.lines), PhantomData)
    }
}

pub struct Rows<'a, L, const FIELDS: usize>(&'a mut [f32], PhantomData<L>);

impl<L: Lanes, const FIELDS: usize> Rows<'_, L, FIELDS> {
    /// Asks for the row that a pass will soon come to, when it is at this one.
    #[inline(always)]
    pub fn prefetch_beyond(&self, row: usize) {
        let length = FIELDS * L::WIDTH;
        let start = (row + ROWS_AHEAD) * length;
        self.0.get(start..start + length).into_iter().for_each(prefetch);
    }

    #[inline(always)]
    pub fn at(&mut self, row: usize) -> Row<'_, L> {
        let length = FIELDS * L::WIDTH;
        Row(&mut self.0[row * length..row * length + length], PhantomData)
    }
}

pub struct Row<'a, L>(&'a mut [f32], PhantomData<L>);

impl<L: Lanes> Row<'_, L> {
    #[inline(always)]
    pub fn get(&self, cpu: L::Cpu, field: usize) -> L {
        L::load(cpu, &self.0[field * L::WIDTH..])
    }

    #[inline(always)]
    pub fn set(&mut self, field: usize, value: L) {
        value.store(&mut self.0[field * L::WIDTH..]);
    }

    #[inline(always)]
    pub fn add(&mut self, cpu: L::Cpu, field: usize, value: L) {
        self.set(field, self.get(cpu, field) + value);
    }

    /// Three fields in a row.
    #[inline(always)]
    pub fn triple(&self, cpu: L::Cpu, field: usize) -> Triple<L> {
        Triple(self.get(cpu, field), self.get(cpu, field + 1), self.get(cpu, field + 2))
    }

    #[inline(always)]
    pub fn set_triple(&mut self, field: usize, value: Triple<L>) {
        self.set(field, value.0);
        self.set(field + 1, value.1);
        self.set(field + 2, value.2);
    }
}
