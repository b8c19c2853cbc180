//! An array on the card.

use std::marker::PhantomData;

/// A [`Submission`](super::Submission) fills it. Its buffers are kept for the next, and grow as needed.
pub struct Table<T> {
    pub(super) buffer: Option<wgpu::Buffer>,
    /// What it is copied from, which stays mapped between submissions; and what it is copied to for the host to read.
    pub(super) inbox: Option<wgpu::Buffer>,
    pub(super) outbox: Option<wgpu::Buffer>,
    pub(super) count: u32,
    rows: PhantomData<T>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { buffer: None, inbox: None, outbox: None, count: 0, rows: PhantomData }
    }
}

impl<T> Table<T> {
    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn all(&self) -> std::ops::Range<u32> {
        0..self.count
    }

    pub(super) fn bytes(&self) -> u64 {
        u64::from(self.count) * size_of::<T>() as u64
    }
}

/// A table of any rows.
pub trait Bound {
    /// `None` if it could not be made.
    fn buffer(&self) -> Option<&wgpu::Buffer>;
}

impl<T> Bound for Table<T> {
    fn buffer(&self) -> Option<&wgpu::Buffer> {
        self.buffer.as_ref()
    }
}
