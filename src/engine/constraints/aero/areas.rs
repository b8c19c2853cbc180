//! Each node's share of the faces and links around it, as a tensor of areas.

use nalgebra::Matrix3;

use super::Wetted;

use crate::engine::{Executor, NODES_IN_A_RUN, Vector, runs, runs_mut};
use crate::geometry::{Incidence, area_normal};

/// Coefficients of drag: a flat plate's; a closed surface's, which give a sphere its 0.47; that of
/// friction along a face; and a cylinder's.
pub const PLATE: f64 = 1.2;
pub const HULL: f64 = 0.35;
pub const SKIN: f64 = 0.02;
pub const CYLINDER: f64 = 1.2;

#[derive(Clone, Copy)]
pub enum Element {
    Face { corners: [u32; 3], closed: bool },
    Rod { ends: [u32; 2], radius: f64 },
}

/// What an element gives each of its nodes: `along × axis axisᵀ + all_round × I`, in m².
#[derive(Clone, Copy, Default)]
struct Share {
    axis: Vector,
    along: f64,
    all_round: f64,
}

impl Element {
    pub fn nodes(&self) -> &[u32] {
        match self {
            Self::Face { corners, .. } => corners,
            Self::Rod { ends, .. } => ends,
        }
    }

    #[inline]
    fn share(self, positions: &[Vector]) -> Share {
        match self {
            Self::Face { corners, closed } => {
                let normal = area_normal(corners.map(|node| positions[node as usize]));
                let twice_area = normal.norm() + f64::MIN_POSITIVE;
                let coefficient = if closed { HULL } else { PLATE };
                Share { axis: normal, along: coefficient / (6.0 * twice_area), all_round: SKIN * twice_area / 6.0 }
            }
            Self::Rod { ends, radius } => {
                let span = positions[ends[1] as usize] - positions[ends[0] as usize];
                let length = span.norm() + f64::MIN_POSITIVE.sqrt();
                Share { axis: span, along: -CYLINDER * radius / length, all_round: CYLINDER * radius * length }
            }
        }
    }
}

/// Each node gathers from its own elements, so that threads can share the nodes out.
#[derive(Clone)]
pub struct Areas {
    pub elements: Vec<Element>,
    shares: Vec<Share>,
    elements_at: Incidence<u32>,
    /// Of each node, in m².
    pub tensors: Vec<Matrix3<f64>>,
}

impl Areas {
    pub fn new<'a>(bodies: impl Iterator<Item = &'a Wetted>, node_count: usize) -> Self {
        let mut elements = Vec::new();
        for body in bodies {
            elements.extend(body.faces.iter().map(|&corners| Element::Face { corners, closed: body.closed }));
            elements.extend(body.rods.iter().map(|&(ends, radius)| Element::Rod { ends, radius }));
        }
        // Their shares are then read in about the order that they lie in.
        elements.sort_by_key(|element| element.nodes().iter().copied().min());
        let uses = elements.iter().zip(0..).flat_map(|(own, index)| own.nodes().iter().map(move |&node| (node, index)));
        Self {
            shares: vec![Share::default(); elements.len()],
            elements_at: Incidence::new(node_count, uses),
            elements,
            tensors: vec![Matrix3::zeros(); node_count],
        }
    }

    pub fn is_bare(&self) -> bool {
        self.elements.is_empty()
    }

    pub fn refresh(&mut self, positions: &[Vector], executor: Executor) {
        executor.for_each((runs_mut(&mut self.shares), runs(&self.elements)), |(shares, elements)| {
            shares.iter_mut().zip(elements).for_each(|(share, element)| *share = element.share(positions));
        });
        executor.for_each((0.., runs_mut(&mut self.tensors)), |(run, tensors)| {
            for (tensor, node) in tensors.iter_mut().zip(run * NODES_IN_A_RUN..) {
                let (mut directed, mut all_round) = (Matrix3::zeros(), 0.0);
                for &element in self.elements_at.at(node) {
                    let share = &self.shares[element as usize];
                    directed += share.axis * (share.axis * share.along).transpose();
                    all_round += share.all_round;
                }
                *tensor = directed + Matrix3::from_diagonal_element(all_round);
            }
        });
    }
}
