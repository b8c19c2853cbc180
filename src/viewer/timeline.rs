//! The past of a run, in bounded memory. When that is full, every other frame is dropped.

use crate::World;
use crate::world::Bookmark;

const MOST_BYTES: usize = 256 << 20;
const MOST_MARKS: usize = 2048;

pub struct Timeline {
    /// In order of frame. The first is the start.
    marks: Vec<Bookmark>,
    bytes: usize,
    most_bytes: usize,
    /// The frames from one to the next.
    stride: u64,
}

impl Timeline {
    pub fn new(world: &World) -> Self {
        let start = world.bookmark();
        Self { bytes: start.size_after(None), marks: vec![start], most_bytes: MOST_BYTES, stride: 1 }
    }

    /// The first frame and the last that it has.
    pub fn span(&self) -> [u64; 2] {
        [self.marks[0].frame, self.marks[self.marks.len() - 1].frame]
    }

    /// Notes a frame that has just been stepped. Any that it had from then on are of another future.
    pub fn note(&mut self, world: &World) {
        if self.span()[1] >= world.frame() {
            self.keep(|frame| frame < world.frame());
            if self.marks.len() == 1 {
                self.stride = 1;
            }
        }
        let start = self.span()[0];
        if (world.frame() - start).is_multiple_of(self.stride) {
            let mark = world.bookmark();
            self.bytes += mark.size_after(self.marks.last());
            self.marks.push(mark);
        }
        while self.marks.len() > 2 && (self.bytes > self.most_bytes || self.marks.len() > MOST_MARKS) {
            self.stride *= 2;
            let stride = self.stride;
            self.keep(|frame| (frame - start).is_multiple_of(stride));
        }
    }

    fn keep(&mut self, wanted: impl Fn(u64) -> bool) {
        self.marks.retain(|mark| wanted(mark.frame));
        self.bytes = self.marks[0].size_after(None)
            + self.marks.windows(2).map(|pair| pair[1].size_after(Some(&pair[0]))).sum::<usize>();
    }

    pub fn marks(&self) -> &[Bookmark] {
        &self.marks
    }

    /// The latest that is not after this frame, or else the start.
    pub fn before(&self, frame: u64) -> &Bookmark {
        &self.marks[self.marks.partition_point(|mark| mark.frame <= frame).saturating_sub(1)]
    }

    /// The earliest that is not before this frame, or else the last.
    pub fn after(&self, frame: u64) -> &Bookmark {
        &self.marks[self.marks.partition_point(|mark| mark.frame < frame).min(self.marks.len() - 1)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_thins_to_stay_in_its_memory_and_any_frame_that_it_keeps_goes_on_to_the_same_bits() {
        let mut world = World::new(&crate::Rig::model("bridge").unwrap()).unwrap();
        let (mut timeline, mut hashes) =
            (Timeline { most_bytes: 1 << 20, ..Timeline::new(&world) }, vec![world.state_hash()]);
        for _ in 0..260 {
            world.step().unwrap();
            timeline.note(&world);
            hashes.push(world.state_hash());
            assert!(timeline.bytes <= 1 << 20);
        }
        assert!(timeline.stride > 2 && timeline.marks.len() > 8 && world.stats().broken_links > 0);
        for frame in [230, 100, 0] {
            world.return_to(timeline.before(frame));
            assert!(frame - world.frame() < timeline.stride);
            (0..20).for_each(|_| world.step().unwrap());
            assert_eq!(world.state_hash(), hashes[world.frame() as usize]);
        }
        timeline.note(&world);
        assert!(timeline.span()[1] <= 20);
    }
}
