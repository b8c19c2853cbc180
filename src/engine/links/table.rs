//! Rows of numbers, stored so that one field of neighbouring lanes loads as a vector.

use bytemuck::{Pod, Zeroable};

use crate::engine::lanes::{Lanes, MAX_WIDTH, Triple};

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
        let mut table = Self::default();
        table.reshape(rows, width);
        table
    }

    /// Makes room for a table of this shape, leaving its numbers unspecified. Never shrinks.
    #[inline(always)]
    pub fn reshape(&mut self, rows: usize, width: usize) {
        let lines = (rows * FIELDS * width).div_ceil(MAX_WIDTH);
        if self.lines.len() < lines {
            self.lines.resize(lines, CacheLine::zeroed());
        }
        self.width = width;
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
    pub fn clear(&mut self, rows: usize, field: usize) {
        let fields = bytemuck::cast_slice_mut::<_, f32>(&mut self.lines).chunks_exact_mut(self.width);
        fields.skip(field).step_by(FIELDS).take(rows).for_each(|lanes| lanes.fill(0.0));
    }

    /// The part of every row that starts at `lane`.
    #[inline(always)]
    pub fn column(&mut self, lane: usize) -> Column<'_, FIELDS> {
        Column { numbers: bytemuck::cast_slice_mut(&mut self.lines), width: self.width, lane }
    }
}

pub struct Column<'a, const FIELDS: usize> {
    numbers: &'a mut [f32],
    width: usize,
    lane: usize,
}

impl<const FIELDS: usize> Column<'_, FIELDS> {
    #[inline(always)]
    pub fn row(&mut self, row: usize) -> Row<'_> {
        let length = FIELDS * self.width;
        Row { numbers: &mut self.numbers[row * length..][..length], width: self.width, lane: self.lane }
    }
}

pub struct Row<'a> {
    numbers: &'a mut [f32],
    width: usize,
    lane: usize,
}

impl Row<'_> {
    #[inline(always)]
    pub fn get<L: Lanes>(&self, cpu: L::Cpu, field: usize) -> L {
        L::load(cpu, &self.numbers[field * self.width + self.lane..])
    }

    #[inline(always)]
    pub fn set<L: Lanes>(&mut self, field: usize, value: L) {
        value.store(&mut self.numbers[field * self.width + self.lane..]);
    }

    #[inline(always)]
    pub fn add<L: Lanes>(&mut self, cpu: L::Cpu, field: usize, value: L) {
        self.set(field, self.get::<L>(cpu, field) + value);
    }

    /// Three fields in a row.
    #[inline(always)]
    pub fn triple<L: Lanes>(&self, cpu: L::Cpu, field: usize) -> Triple<L> {
        Triple(self.get(cpu, field), self.get(cpu, field + 1), self.get(cpu, field + 2))
    }

    #[inline(always)]
    pub fn set_triple<L: Lanes>(&mut self, field: usize, value: Triple<L>) {
        self.set(field, value.0);
        self.set(field + 1, value.1);
        self.set(field + 2, value.2);
    }
}
