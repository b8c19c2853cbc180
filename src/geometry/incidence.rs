/// A list for each node, such as of the faces that meet there, as compressed rows.
#[derive(Clone, Debug)]
pub struct Incidence<T> {
    /// Of each node in turn.
    pub items: Vec<T>,
    /// Where each node's start, and the last's end.
    pub starts: Vec<u32>,
}

impl<T: Copy + Default> Incidence<T> {
    /// Each of the `uses` is a node, and an item for its list. A counting sort keeps them in their order.
    pub fn new(node_count: usize, uses: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; node_count + 1];
        uses.clone().for_each(|(node, _)| starts[node as usize + 1] += 1);
        (0..node_count).for_each(|node| starts[node + 1] += starts[node]);

        let mut items = vec![T::default(); starts[node_count] as usize];
        let mut next = starts.clone();
        uses.for_each(|(node, item)| {
            items[next[node as usize] as usize] = item;
            next[node as usize] += 1;
        });
        Self { items, starts }
    }

    #[inline]
    pub fn at(&self, node: usize) -> &[T] {
        &self.items[self.starts[node] as usize..self.starts[node + 1] as usize]
    }

    /// Each node's list in turn.
    pub fn lists(&self) -> impl Iterator<Item = &[T]> {
        (0..self.starts.len() - 1).map(|node| self.at(node))
    }
}

impl Incidence<u32> {
    /// The nodes that these edges join to each.
    pub fn neighbours(node_count: usize, edges: impl Iterator<Item = [u32; 2]> + Clone) -> Self {
        Self::new(node_count, edges.flat_map(|[a, b]| [(a, b), (b, a)]))
    }
}

impl<T: Ord> Incidence<T> {
    /// With each list in ascending order.
    pub fn sorted(mut self) -> Self {
        for ends in self.starts.windows(2) {
            self.items[ends[0] as usize..ends[1] as usize].sort_unstable();
        }
        self
    }
}
