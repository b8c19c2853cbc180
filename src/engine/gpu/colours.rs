//! Elements in an order in which those of one dispatch share no node, so that each can write its nodes' velocities.

use std::ops::Range;

use crate::engine::colouring::Palette;

pub struct Colours {
    pub ranges: Vec<Range<u32>>,
    /// Where each element went.
    pub places: Vec<u32>,
}

impl Colours {
    /// Puts the elements, whose nodes are among `node_count`, in order of colour.
    pub fn sort<T, const CORNERS: usize>(
        elements: &mut Vec<T>,
        nodes: impl Fn(&T) -> [u32; CORNERS],
        node_count: usize,
    ) -> Self {
        let mut palette = Palette::new(if elements.is_empty() { 0 } else { node_count });
        let colour =
            |(index, own): (usize, T)| (palette.colour(nodes(&own).into_iter().map(|node| node as usize)), index, own);
        let mut coloured = Vec::from_iter(elements.drain(..).enumerate().map(colour));
        coloured.sort_by_key(|&(colour, ..)| colour);
        let (mut ranges, mut places) = (Vec::<Range<u32>>::new(), vec![0; coloured.len()]);
        for colour in coloured.chunk_by(|a, b| a.0 == b.0) {
            let start = ranges.last().map_or(0, |last| last.end);
            ranges.push(start..start + colour.len() as u32);
        }
        for (_, index, own) in coloured {
            places[index] = elements.len() as u32;
            elements.push(own);
        }
        Self { ranges, places }
    }
}
