//! Each node's share of the faces and links around it, as a tensor of areas.

use super::Wetted;
use super::flow::{Block, CROSS_FLOW, PLATE, SKIN, of_closed_face};
use crate::engine::simd::quad::add;
use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH, Places, Quad, Symmetric, Triple};
use crate::engine::{BLOCKS_IN_A_RUN, Chunks, Executor, NODES_IN_A_RUN, Vector, runs_mut};
use crate::geometry::Incidence;

/// Keeps a division finite where an element has no size.
const VANISHED: f32 = 1e-18;

#[derive(Clone, Copy)]
pub enum Element {
    /// With its coefficient of drag.
    Face {
        corners: [u32; 3],
        drag: f64,
    },
    Rod {
        ends: [u32; 2],
        radius: f64,
    },
}

impl Element {
    pub fn nodes(&self) -> &[u32] {
        match self {
            Self::Face { corners, .. } => corners,
            Self::Rod { ends, .. } => ends,
        }
    }

    /// It gives each of its nodes `along × n nᵀ + all_round × I` of its size, where `n` is its axis. A face's size is twice its area,
    /// and a rod's is its length.
    fn coefficients(self) -> Coefficients {
        match self {
            Self::Face { drag, .. } => Coefficients { along: drag / 6.0, all_round: SKIN / 6.0 },
            Self::Rod { radius, .. } => Coefficients { along: -CROSS_FLOW * radius, all_round: CROSS_FLOW * radius },
        }
    }
}

struct Coefficients {
    along: f64,
    all_round: f64,
}

/// Elements side by side in vector lanes.
#[derive(Clone, Default)]
struct ElementBlock {
    /// Their [`Coefficients`]. Only a rod's `along` is negative.
    along: Column,
    all_round: Column,
    /// A rod's third is not used.
    nodes: [Places; 3],
}

impl ElementBlock {
    fn new(elements: &[Element]) -> Self {
        let mut block = Self::default();
        for (lane, Coefficients { along, all_round }) in elements.iter().map(|own| own.coefficients()).enumerate() {
            (block.along[lane], block.all_round[lane]) = (along as f32, all_round as f32);
        }
        let node = |lane: usize, corner: usize| elements.get(lane)?.nodes().iter().copied().cycle().nth(corner);
        Self { nodes: [0, 1, 2].map(|corner| Places::new(|lane| node(lane, corner).unwrap_or(0))), ..block }
    }
}

/// Each node gathers from its own elements, so that threads can share the nodes out.
#[derive(Clone)]
pub struct Areas {
    pub elements: Vec<Element>,
    blocks: Vec<ElementBlock>,
    /// What each element gives each of its nodes, in m²: the diagonal, with a rod's broadside area after it; and the rest.
    diagonals: Vec<Quad>,
    offs: Vec<Quad>,
    /// A tip has its rod twice.
    pub elements_at: Incidence<u32>,
}

impl Areas {
    pub fn new<'a>(bodies: impl Iterator<Item = &'a Wetted>, node_count: usize) -> Self {
        let (mut elements, mut is_tip) = (Vec::new(), vec![false; node_count]);
        for body in bodies {
            body.tips.iter().for_each(|&tip| is_tip[tip as usize] = true);
            let drag = if body.closed { of_closed_face(body.roundness) } else { PLATE };
            elements.extend(body.faces.iter().map(|&corners| Element::Face { corners, drag }));
            elements.extend(body.rods.iter().map(|&(ends, radius)| Element::Rod { ends, radius }));
        }
        // Their shares are then read in about the order that they lie in.
        elements.sort_by_key(|element| element.nodes().iter().copied().min());
        let uses = elements.iter().zip(0..).flat_map(|(own, index)| own.nodes().iter().map(move |&node| (node, index)));
        let is_rod = |index: u32| matches!(elements[index as usize], Element::Rod { .. });
        let uses = uses.clone().chain(uses.filter(|&(node, index)| is_tip[node as usize] && is_rod(index)));
        let shares = vec![Quad::default(); elements.len().next_multiple_of(MAX_WIDTH)];
        Self {
            blocks: elements.chunks(MAX_WIDTH).map(ElementBlock::new).collect(),
            diagonals: shares.clone(),
            offs: shares,
            elements_at: Incidence::new(node_count.next_multiple_of(MAX_WIDTH), uses),
            elements,
        }
    }

    pub fn is_bare(&self) -> bool {
        self.elements.is_empty()
    }

    /// Gives the nodes the tensors that they have at these positions.
    pub fn refresh(&mut self, positions: &[Vector], nodes: &mut [Block], executor: Executor) {
        let elements =
            (Chunks(&self.blocks[..], BLOCKS_IN_A_RUN), runs_mut(&mut self.diagonals), runs_mut(&mut self.offs));
        executor.for_each(elements, |(blocks, diagonals, offs)| {
            executor.vectors.run(MAX_WIDTH, Share { blocks, positions, diagonals, offs });
        });
        executor.for_each((0.., Chunks(nodes, BLOCKS_IN_A_RUN)), |(run, blocks)| {
            executor.vectors.run(MAX_WIDTH, Collect { areas: self, first: run * NODES_IN_A_RUN, blocks });
        });
    }
}

/// Finds the shares of a run of elements.
struct Share<'a> {
    blocks: &'a [ElementBlock],
    positions: &'a [Vector],
    diagonals: &'a mut [Quad],
    offs: &'a mut [Quad],
}

impl Kernel for Share<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        for (block, first) in self.blocks.iter().zip((0..).step_by(MAX_WIDTH)) {
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let ([a, b, c], along) = (&block.nodes, L::load(cpu, &block.along[lane..]));
                let span = b.edges::<L>(cpu, a, self.positions, lane);
                let normal = span.cross(c.edges(cpu, a, self.positions, lane));
                let is_rod = along.less(L::splat(cpu, 0.0));
                let axis = Triple::select(is_rod, span, normal);
                let size = axis.norm().larger(L::splat(cpu, VANISHED));

                let directed = Symmetric::square_of(axis).scaled(along / size);
                let all_round = L::load(cpu, &block.all_round[lane..]) * size;
                let share = directed.raised(all_round);
                let broadside = L::select(is_rod, all_round, L::splat(cpu, 0.0));
                share.diagonal.unzip_with(broadside, &mut self.diagonals[first + lane..]);
                share.off.unzip(cpu, &mut self.offs[first + lane..]);
            }
        }
    }
}

/// Adds those up at a run of nodes, from the `first` on.
struct Collect<'a> {
    areas: &'a Areas,
    first: usize,
    blocks: &'a mut [Block],
}

impl Kernel for Collect<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Areas { diagonals, offs, elements_at, .. } = self.areas;
        for (block, first) in self.blocks.iter_mut().zip((self.first..).step_by(MAX_WIDTH)) {
            let (mut diagonal, mut off) = ([Quad::default(); MAX_WIDTH], [Quad::default(); MAX_WIDTH]);
            for lane in 0..MAX_WIDTH {
                let elements = elements_at.at(first + lane).iter().map(|&element| element as usize);
                (diagonal[lane], off[lane]) = elements.fold(Default::default(), |(diagonal, off), element| {
                    (add(diagonal, diagonals[element]), add(off, offs[element]))
                });
            }
            for lane in (0..MAX_WIDTH).step_by(L::WIDTH) {
                let (diagonal, broadside) = Triple::<L>::zip(cpu, &diagonal[lane..]);
                let (off, _) = Triple::zip(cpu, &off[lane..]);
                Symmetric { diagonal, off }.store(&mut block.areas, lane);
                broadside.store(&mut block.broadside[lane..]);
            }
        }
    }
}
