//! Air on a GPU. Water is left to the CPU.

use bytemuck::{Pod, Zeroable};

use super::flow::{CROSS_FLOW, LINK_FRICTION, SKIN};
use super::{Exposure, areas, take_refresh};
use crate::engine::gpu::{IncidenceTable, Moment, NONE, Placed, Shader, Submission, Table, constants};

static SHADER: Shader = Shader {
    name: "air",
    sources: &[include_str!("air.wgsl")],
    constants: constants![SKIN, CROSS_FLOW, LINK_FRICTION],
    has_nodes: true,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Element {
    nodes: [u32; 3],
    size: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Terms {
    density: f32,
    refreshes: u32,
}

pub struct AirOnGpu {
    elements: Table<Element>,
    incidence: IncidenceTable,
    tensors: Table<[f32; 16]>,
    /// When those were last worked out, in s from the start of the frame.
    refreshed: f64,
}

impl AirOnGpu {
    pub fn new(components: &[Placed<&Exposure>], submission: &mut Submission) -> Self {
        let (mut elements, mut uses, mut tensors) = (Vec::new(), Vec::new(), Table::default());
        for &Placed { first, own } in components {
            for (node, used) in (first..).zip(own.areas.elements_at.lists()) {
                uses.extend(used.iter().map(|element| [node, elements.len() as u32 + element]));
            }
            for element in &own.areas.elements {
                let size = match *element {
                    areas::Element::Face { drag, .. } => drag,
                    areas::Element::Rod { radius, .. } => radius,
                };
                let nodes = std::array::from_fn(|corner| element.nodes().get(corner).map_or(NONE, |node| first + node));
                elements.push(Element { nodes, size: size as f32 });
            }
        }
        let incidence = IncidenceTable::new(&uses, submission);
        submission.reserve(&mut tensors, incidence.node_count as usize);
        Self { elements: submission.table(&elements), incidence, tensors, refreshed: 0.0 }
    }

    /// `density` is in kg/m³.
    pub fn apply_forces(&mut self, now: Moment, density: f64, submission: &mut Submission) {
        let refreshes = take_refresh(&mut self.refreshed, now.substep, now.time).into();
        let program = submission.bind(&SHADER, &[&self.elements, &self.incidence.table, &self.tensors]);
        submission.run(program, "apply_forces", self.tensors.all(), Terms { density: density as f32, refreshes });
    }
}
