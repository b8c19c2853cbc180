//! Forces without colours: each element writes its pull on each of its corners, and each node then adds up its own in a fixed order.

use super::{Shader, Submission, Table};
use crate::geometry::Incidence;

static SHADER: Shader =
    Shader { name: "pulls", sources: &[include_str!("pulls.wgsl")], constants: &[], has_nodes: true };

/// An [`Incidence`] of indices, in one table. Its first entries say where in that each node's list starts, and where the last one's ends.
pub struct IncidenceTable {
    pub table: Table<u32>,
    pub node_count: u32,
}

impl IncidenceTable {
    /// Each of the `uses` is a node, and an index for its list.
    pub fn new(uses: &[[u32; 2]], submission: &mut Submission) -> Self {
        let node_count = uses.iter().map(|[node, _]| node + 1).max().unwrap_or(0);
        let Incidence { items, starts } = Incidence::new(node_count as usize, uses.iter().map(|&used| used.into()));
        let starts = starts.into_iter().map(|start| node_count + 1 + start);
        Self { table: submission.table(&Vec::from_iter(starts.chain(items))), node_count }
    }
}

pub struct Pulls {
    /// On each corner of each element in turn, in N·s.
    pub table: Table<[f32; 4]>,
    incidence: IncidenceTable,
}

impl Pulls {
    /// Takes each element's nodes. One that repeats the first is a spare, which has no pull.
    pub fn new<const CORNERS: usize>(
        elements: impl ExactSizeIterator<Item = [u32; CORNERS]>,
        submission: &mut Submission,
    ) -> Self {
        let (mut table, mut uses) = (Table::default(), Vec::new());
        submission.reserve(&mut table, elements.len() * CORNERS);
        for (element, nodes) in elements.enumerate() {
            let corners = (0..CORNERS).filter(|&corner| corner == 0 || nodes[corner] != nodes[0]);
            uses.extend(corners.map(|corner| [nodes[corner], (element * CORNERS + corner) as u32]));
        }
        Self { table, incidence: IncidenceTable::new(&uses, submission) }
    }

    /// Gives them to the nodes. A pin's are dropped unless it `bears` them here, since some kinds work out their own reactions.
    pub fn gather(&self, bears: bool, submission: &mut Submission) {
        let program = submission.bind(&SHADER, &[&self.table, &self.incidence.table]);
        submission.run(program, "gather", 0..self.incidence.node_count, u32::from(bears));
    }
}
