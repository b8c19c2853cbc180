//! The order in which a component's links are solved, from which the order of its nodes follows.

use super::packing::{self, Layout};
use super::strands;
use crate::engine::{Link, Node};

/// Beams, gauges, and links between two pins, are left out.
pub struct Strands {
    pub(super) rigid: Coloured,
    pub(super) springs: Coloured,
}

pub(super) struct Coloured {
    pub links: Vec<u32>,
    pub colours: Vec<Vec<Layout>>,
}

impl Strands {
    pub fn new(nodes: &[Node], links: &[Link]) -> Self {
        let is_solved =
            |link: &Link| !link.beam && !link.gauge && link.ends.iter().any(|&end| !nodes[end as usize].pinned);
        let solved = (0..links.len() as u32).filter(|&link| is_solved(&links[link as usize]));
        let (rigid, springs) = solved.partition(|&link| links[link as usize].is_rigid());
        let colour = |chosen: Vec<u32>| {
            let colours = strands::coloured_strands(nodes, links, &chosen);
            Coloured { colours: packing::pack(colours, links, nodes.len()), links: chosen }
        };
        Self { rigid: colour(rigid), springs: colour(springs) }
    }

    /// A place for each of `count` nodes, in the order that strands first visit them. That keeps neighbouring lanes close in memory.
    pub fn number_nodes(&self, count: usize) -> Vec<u32> {
        let layouts = [&self.rigid, &self.springs].into_iter().flat_map(|own| own.colours.iter().rev().flatten());
        let (mut number, mut next) = (vec![u32::MAX; count], 0);
        for node in layouts.flat_map(|layout| &layout.slots).filter_map(|slot| slot.node).chain(0..count as u32) {
            if number[node as usize] == u32::MAX {
                number[node as usize] = next;
                next += 1;
            }
        }
        number
    }
}
