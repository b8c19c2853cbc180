//! Lays the strands of one colour side by side, and end to end, to fill vector lanes.

use std::collections::{BTreeMap, VecDeque};

use super::strands::Strand;
use crate::engine::{Acts, Link, resident};

/// The widths on offer, each with the relative time that one of its rows takes. They are the
/// same on every processor, so that the order of work is too.
const WIDTHS: [(usize, usize); 4] = [(1, 10), (4, 16), (8, 21), (16, 32)];

/// Short strands are queued up to this many rows, to spread the cost of starting a batch.
const PREFERRED_ROWS: usize = 32;

/// With fewer than this in a colour, on average, a whole row would be mostly padding.
const FEWEST_RESIDENT_STRANDS: usize = 4;

/// One place in a lane: a node, and the link that joins it to the node in the row before.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slot {
    /// `None` pads a lane that ends early.
    pub node: Option<u32>,
    /// `None` where a strand starts.
    pub link: Option<u32>,
    /// See [`Strand::anchored`].
    pub anchored: bool,
}

/// Strands that share no node, stored row by row.
pub struct Layout {
    pub width: usize,
    pub slots: Vec<Slot>,
    /// Whether it can be solved by the shorter kernel.
    pub plain_rods: bool,
    /// Whether any has a strength. Like `plain_rods`, it is the same at every vector width.
    pub breakable: bool,
    /// Whether each strand is one link.
    pub lone_links: bool,
}

impl Layout {
    /// The same lanes, in layouts no wider than `width`, but for those that would be empty.
    pub fn split(&self, width: usize) -> impl Iterator<Item = Self> {
        let width = width.min(self.width);
        let part =
            move |first| self.slots.chunks(self.width).flat_map(|row| &row[first..first + width]).copied().collect();
        (0..self.width).step_by(width).filter(|&first| self.slots[first].node.is_some()).map(move |first| Self {
            width,
            slots: part(first),
            ..*self
        })
    }

    /// The group that all its links are in, if there is one.
    pub fn common_group(&self, groups: &[u32]) -> Option<u32> {
        let mut found = self.slots.iter().filter_map(|slot| slot.link).map(|link| groups[link as usize]);
        found.next().filter(|&first| found.all(|group| group == first))
    }
}

/// The layouts of each colour, in a component that has `node_count` nodes.
pub fn pack(colours: Vec<Vec<Strand>>, links: &[Link], node_count: usize) -> Vec<Vec<Layout>> {
    // Whole rows let a small lattice or truss stay in registers.
    let strand_count: usize = colours.iter().map(Vec::len).sum();
    let is_resident = resident::fits(node_count) && strand_count >= FEWEST_RESIDENT_STRANDS * colours.len();
    let widths = if is_resident { &WIDTHS[WIDTHS.len() - 1..] } else { &WIDTHS };
    colours.into_iter().map(|strands| pack_colour(strands, links, widths)).collect()
}

fn pack_colour(strands: Vec<Strand>, links: &[Link], widths: &[(usize, usize)]) -> Vec<Layout> {
    let mut waiting_nodes: usize = strands.iter().map(|strand| strand.nodes.len()).sum();
    let mut by_length: BTreeMap<usize, VecDeque<Strand>> = BTreeMap::new();
    for strand in strands {
        by_length.entry(strand.nodes.len()).or_default().push_back(strand);
    }
    let mut layouts = Vec::new();
    while let Some((&longest, _)) = by_length.last_key_value() {
        let rows_at = |width: usize| waiting_nodes.div_ceil(width).next_multiple_of(longest);
        let (width, _) = widths.iter().copied().min_by_key(|&(width, time)| rows_at(width) * time).unwrap_or(WIDTHS[0]);
        let rows = rows_at(width).min(longest.max(PREFERRED_ROWS)).next_multiple_of(longest);
        let mut slots = vec![Slot::default(); rows * width];
        let mut used_rows = 0;
        for lane in 0..width {
            let mut row = 0;
            while let Some(strand) = take_longest(&mut by_length, rows - row) {
                let links = [None].into_iter().chain(strand.links.into_iter().map(Some));
                for (node, link) in strand.nodes.into_iter().zip(links) {
                    slots[row * width + lane] = Slot { node: Some(node), link, anchored: strand.anchored };
                    row += 1;
                }
            }
            waiting_nodes -= row;
            used_rows = used_rows.max(row);
        }
        slots.truncate(used_rows * width);
        let breakable = slots.iter().filter_map(|slot| slot.link).any(|link| links[link as usize].strength.is_finite());
        layouts.push(Layout {
            width,
            plain_rods: are_plain_rods(&slots, links),
            breakable,
            lone_links: longest == 2,
            slots,
        });
    }
    layouts
}

/// Removes the longest strand that has no more than `room` nodes.
fn take_longest(by_length: &mut BTreeMap<usize, VecDeque<Strand>>, room: usize) -> Option<Strand> {
    let (&length, queue) = by_length.range_mut(..=room).next_back()?;
    let strand = queue.pop_front();
    if queue.is_empty() {
        by_length.remove(&length);
    }
    strand
}

/// Whether every link is a rigid rod of some length that cannot break, in a strand that has a free end.
fn are_plain_rods(slots: &[Slot], links: &[Link]) -> bool {
    let plain = |link: &Link| {
        link.is_rigid() && link.acts == Acts::BothWays && link.rest_length > 0.0 && link.strength.is_infinite()
    };
    slots.iter().all(|slot| !slot.anchored && slot.link.is_none_or(|link| plain(&links[link as usize])))
}
