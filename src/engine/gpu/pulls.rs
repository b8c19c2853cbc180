//! Forces without colours: each element writes its pull on each of its corners, and each node then adds up its own in a fixed order.

use super::{Shader, Submission, Table};

static SHADER: Shader =
    Shader { name: "pulls", sources: &[include_str!("pulls.wgsl")], constants: &[], has_nodes: true };

/// A list of indices for each node, as compressed rows. Its first entries say where in the table each node's list starts, and where
/// the last one's ends.
pub struct Incidence {
    pub table: Table<u32>,
    pub node_count: u32,
}

impl Incidence {
    /// Each of the `uses` is a node, and an index for its list.
    pub fn new(mut uses: Vec<[u32; 2]>, submission: &mut Submission) -> Self {
        uses.sort_unstable();
        let node_count = uses.last().map_or(0, |[node, _]| node + 1);
        let starts = (0..=node_count).map(|node| node_count + 1 + uses.partition_point(|used| used[0] < node) as u32);
        Self { table: submission.table(&Vec::from_iter(starts.chain(uses.iter().map(|used| used[1])))), node_count }
    }
}

pub struct Pulls {
    /// On each corner of each element in turn, in N·s.
    pub table: Table<[f32; 4]>,
    incidence: Incidence,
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
        Self { table, incidence: Incidence::new(uses, submission) }
    }

    /// Gives them to the nodes. A pin's are dropped unless it `bears` them here, since some kinds work out their own reactions.
    pub fn gather(&self, bears: bool, submission: &mut Submission) {
        let program = submission.bind(&SHADER, &[&self.table, &self.incidence.table]);
        submission.run(program, "gather", 0..self.incidence.node_count, u32::from(bears));
    }
}
