//! Lists of [`Block`]s. They come and go by the thousand, so their parts are kept in pools, and a warm step allocates none.

use arrayvec::ArrayVec;

use super::candidate_block::Block;
use super::feature_lanes::LeafSet;
use crate::engine::simd::prefetch;

const BLOCKS_IN_A_PAGE: usize = 8;

pub type List = Option<Box<Page>>;

/// Part of a list. All the lists are too large for the cache, so it says which of its blocks are due without reading them.
#[derive(Default)]
pub struct Page {
    pub blocks: ArrayVec<Box<Block>, BLOCKS_IN_A_PAGE>,
    /// Of each, as in a [`Measurement`](super::candidate_block::Measurement).
    pub dues: [f32; BLOCKS_IN_A_PAGE],
    pub next: List,
    /// On the first page: those of each patch when the list was made.
    pub creases: [LeafSet; 2],
}

impl Page {
    /// Asks for its blocks that are due by this travel, in m, and for the next page.
    #[inline(always)]
    pub fn prefetch(&self, horizon: f32) {
        let due_blocks = self.blocks.iter().zip(self.dues).filter(|(_, due)| *due <= horizon);
        due_blocks.for_each(|(block, _)| prefetch(&**block));
        self.next.as_deref().into_iter().for_each(prefetch);
    }
}

#[derive(Default)]
pub struct Pool {
    pages: Spares<Page>,
    blocks: Spares<Block>,
}

impl Pool {
    /// Has a block filled, and puts it at the end of a list, where it is due at once. Returns the new end.
    #[inline(always)]
    pub fn append<'a>(&mut self, fill: impl FnOnce(&mut Block), end: &'a mut List) -> &'a mut List {
        let mut boxed = self.blocks.take(Block::default);
        fill(&mut boxed);
        let page = end.get_or_insert_with(|| self.pages.take(Page::default));
        page.dues[page.blocks.len()] = f32::MIN;
        page.blocks.push(boxed);
        if page.blocks.is_full() { &mut end.get_or_insert_default().next } else { end }
    }

    #[inline]
    pub fn take_back(&mut self, list: &mut List) {
        while let Some(mut page) = list.take() {
            *list = page.next.take();
            self.blocks.all.extend(page.blocks.drain(..));
            self.pages.all.push(page);
        }
    }

    /// Evens out two threads' pools, if one is running low.
    pub fn share_with(&mut self, other: &mut Self) {
        self.pages.share_with(&mut other.pages);
        self.blocks.share_with(&mut other.blocks);
    }
}

/// Those that are in no list.
struct Spares<T> {
    all: Vec<Box<T>>,
    /// How many it has made.
    made: usize,
}

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self { all: Vec::new(), made: 0 }
    }
}

impl<T> Spares<T> {
    #[inline]
    fn take(&mut self, make: impl Fn() -> T) -> Box<T> {
        if self.all.is_empty() {
            self.grow(make);
        }
        self.all.pop().expect("it has just grown")
    }

    #[cold]
    fn grow(&mut self, make: impl Fn() -> T) {
        let count = (self.made / 2).max(16);
        self.made += count;
        self.all.reserve(self.made);
        self.all.extend((0..count).map(|_| Box::new(make())));
    }

    fn share_with(&mut self, other: &mut Self) {
        let (rich, poor) = if self.all.len() > other.all.len() { (self, other) } else { (other, self) };
        if rich.all.len() > 4 * poor.all.len() {
            let kept = rich.all.len() / 2;
            poor.all.extend(rich.all.drain(kept..));
        }
    }
}
