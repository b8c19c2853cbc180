/// Numbers from 0, in sets that can be joined.
#[derive(Clone, Debug, Default)]
pub struct DisjointSets {
    /// For each number, one that is no larger in the same set.
    earlier: Vec<u32>,
}

impl DisjointSets {
    /// Puts each of `count` numbers in a set of its own.
    pub fn reset(&mut self, count: usize) {
        self.earlier.clear();
        self.earlier.extend(0..count as u32);
    }

    /// The least number in this one's set.
    pub fn first(&mut self, mut number: u32) -> u32 {
        while self.earlier[number as usize] != number {
            self.earlier[number as usize] = self.earlier[self.earlier[number as usize] as usize];
            number = self.earlier[number as usize];
        }
        number
    }

    /// Returns whether they were in different sets.
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.first(a), self.first(b));
        self.earlier[a.max(b) as usize] = a.min(b);
        a != b
    }
}
