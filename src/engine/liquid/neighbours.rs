//! Finds the particles that are within the kernel's reach of each other.
//!
//! They are listed for a block of particles at a time, in rows that have one neighbour of each. So a sum over neighbours is a loop
//! over rows, with a particle in each lane, and it adds in the same order at any width.

use std::ops::Range;

use super::particles::{AXIS_BITS, Particles};
use super::spline::SUPPORT;
use crate::engine::NODES_IN_A_RUN;
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH, Places, Triple};

/// Room is kept for this many rows for each block. A particle has about 30 neighbours.
const USUAL_ROWS: usize = 48;

/// A stretch of consecutive particles is tested at once, and a word has the results of this many.
const STRETCHES_IN_A_WORD: usize = u64::BITS as usize / MAX_WIDTH;

/// Those of a run of particles.
pub struct Neighbours {
    /// Where a particle has no more, its lane has a spare.
    pub rows: Vec<Places>,
    /// The rows of each block.
    pub spans: Vec<Range<usize>>,
    /// Working space: the candidates of a cell, and the rows of a block.
    words: Vec<Word>,
    lists: Vec<[u32; MAX_WIDTH]>,
}

impl Default for Neighbours {
    fn default() -> Self {
        let blocks = NODES_IN_A_RUN / MAX_WIDTH;
        Self {
            rows: Vec::with_capacity(USUAL_ROWS * blocks),
            spans: Vec::with_capacity(blocks),
            words: Vec::with_capacity(MAX_WIDTH),
            lists: vec![[0; MAX_WIDTH]; USUAL_ROWS + 2 * u64::BITS as usize],
        }
    }
}

/// Up to 64 candidates.
#[derive(Clone, Copy, Default)]
struct Word {
    /// The first of each stretch.
    starts: [u32; STRETCHES_IN_A_WORD],
    /// A bit for each that is in a neighbouring cell.
    valid: u64,
}

/// Fills in the neighbours of one run.
pub struct Search<'a> {
    pub particles: &'a Particles,
    pub run: usize,
    pub neighbours: &'a mut Neighbours,
}

/// The key of the lowest cell in each of the nine columns of three around a cell.
#[inline(always)]
fn column_bases(key: u64) -> [u64; 9] {
    let corner = key - (1 << (2 * AXIS_BITS)) - (1 << AXIS_BITS) - 1;
    std::array::from_fn(|column| corner + ((column as u64 / 3) << (2 * AXIS_BITS)) + ((column as u64 % 3) << AXIS_BITS))
}

impl Neighbours {
    /// Lists the particles around a cell. `cursors` has the cell that each column started at for the last one.
    #[inline(always)]
    fn list_candidates(&mut self, particles: &Particles, cell: usize, cursors: &mut [usize; 9]) {
        let (cells, mut stretches) = (&particles.cells, 0);
        self.words.clear();
        for (cursor, base) in cursors.iter_mut().zip(column_bases(cells[cell].key)) {
            while cells[*cursor].key < base {
                *cursor += 1;
            }
            let column = &cells[*cursor..][..4];
            let height = column[..3].iter().filter(|cell| cell.key < base + 3).count();
            let end = column[height].first;
            for start in (column[0].first..end).step_by(MAX_WIDTH) {
                let (word, place) = (stretches / STRETCHES_IN_A_WORD, stretches % STRETCHES_IN_A_WORD);
                if place == 0 {
                    self.words.push(Word::default());
                }
                let length = (end - start).min(MAX_WIDTH as u32);
                self.words[word].starts[place] = start;
                self.words[word].valid |= ((1 << length) - 1) << (place * MAX_WIDTH);
                stretches += 1;
            }
        }
    }

    /// Fills one particle's lane of the lists with the candidates that are in reach. Returns how many those are.
    #[inline(always)]
    fn list<L: Lanes>(&mut self, cpu: L::Cpu, particles: &Particles, particle: usize, spare: u32) -> usize {
        let ([xs, ys, zs], [x, y, z, _]) = (&particles.coordinates, particles.positions[particle]);
        let (ys, zs) = (&ys[..xs.len()], &zs[..xs.len()]);
        let own = Triple(L::splat(cpu, x), L::splat(cpu, y), L::splat(cpu, z));
        let (zero, reach) = (L::splat(cpu, 0.0), L::splat(cpu, SUPPORT));
        let (lane, mut count) = (particle % MAX_WIDTH, 0);
        for word in &self.words {
            let mut near = 0;
            for (place, &start) in word.starts.iter().enumerate() {
                let stretch = start as usize..start as usize + MAX_WIDTH;
                let (xs, ys, zs) = (&xs[stretch.clone()], &ys[stretch.clone()], &zs[stretch]);
                for at in (0..MAX_WIDTH).step_by(L::WIDTH) {
                    let arm = Triple(L::load(cpu, &xs[at..]), L::load(cpu, &ys[at..]), L::load(cpu, &zs[at..])) - own;
                    // It is no neighbour of its own.
                    let is_near = L::both(zero.less(arm.dot(arm)), arm.dot(arm).less(reach * reach));
                    near |= L::bits(is_near) << (place * MAX_WIDTH + at);
                }
            }
            near &= word.valid;
            if self.lists.len() <= count + u64::BITS as usize {
                self.lists.resize(2 * (count + u64::BITS as usize), [spare; MAX_WIDTH]);
            }
            let found = near.count_ones() as usize;
            for list in &mut self.lists[count..count + found] {
                let bit = near.trailing_zeros() as usize % u64::BITS as usize;
                list[lane] = word.starts[bit / MAX_WIDTH] + (bit % MAX_WIDTH) as u32;
                near &= near - 1;
            }
            count += found;
        }
        count
    }

    /// Takes from a particle's list those of liquids that its own passes through.
    #[cold]
    fn drop_strangers(&mut self, particles: &Particles, particle: usize, count: usize, spare: u32) {
        let own = particles.pool_of(particle);
        for entry in self.lists[..count].iter_mut().map(|row| &mut row[particle % MAX_WIDTH]) {
            let other = particles.pool_of(*entry as usize);
            if other.id != own.id && !other.filter.admits(own.filter) {
                *entry = spare;
            }
        }
    }

    /// Makes this many of the lists the rows of the next block.
    #[inline(always)]
    fn end_block(&mut self, longest: usize, spare: u32) {
        self.spans.push(self.rows.len()..self.rows.len() + longest);
        for list in &mut self.lists[..longest] {
            self.rows.push(Places::of(std::mem::replace(list, [spare; MAX_WIDTH])));
        }
    }
}

impl Kernel for Search<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { particles, run, neighbours } = self;
        let Particles { cells, pools, count, .. } = particles;
        let (own, spare) = (run * NODES_IN_A_RUN..((run + 1) * NODES_IN_A_RUN).min(*count), *count as u32);
        let all_meet = pools.iter().all(|a| pools.iter().all(|b| a.id == b.id || a.filter.admits(b.filter)));
        neighbours.rows.clear();
        neighbours.spans.clear();
        neighbours.lists.fill([spare; MAX_WIDTH]);

        let mut cell = cells.partition_point(|cell| cell.first as usize <= own.start) - 1;
        let mut cursors = column_bases(cells[cell].key).map(|base| cells.partition_point(|cell| cell.key < base));
        neighbours.list_candidates(particles, cell, &mut cursors);
        let mut longest = 0;
        for particle in own.clone() {
            if particle == cells[cell + 1].first as usize {
                cell += 1;
                neighbours.list_candidates(particles, cell, &mut cursors);
            }
            let count = neighbours.list::<L>(cpu, particles, particle, spare);
            if !all_meet {
                neighbours.drop_strangers(particles, particle, count, spare);
            }
            longest = longest.max(count);
            if (particle + 1).is_multiple_of(MAX_WIDTH) || particle + 1 == own.end {
                neighbours.end_block(std::mem::take(&mut longest), spare);
            }
        }
    }
}
