//! A few points, of which each lane picks one by its place.

use super::{Column, Lanes, MAX_WIDTH, PERMUTED, Quad, Triple};

#[repr(C, align(64))]
pub struct Lookup {
    /// Any byte is a place here, so that reading needs no check.
    quads: [Quad; 256],
    /// The same again, if `is_in_columns`. One instruction then picks a coordinate for every lane.
    columns: [[Column; 3]; 2],
    is_in_columns: bool,
}

impl Default for Lookup {
    fn default() -> Self {
        Self { quads: [[0.0; 4]; 256], columns: Default::default(), is_in_columns: false }
    }
}

impl Lookup {
    /// It must then be read with the same lanes.
    #[inline(always)]
    pub fn fill<L: Lanes>(&mut self, cpu: L::Cpu, points: impl ExactSizeIterator<Item = Quad>) {
        self.is_in_columns = L::PERMUTES && points.len() <= PERMUTED;
        self.quads.iter_mut().zip(points).for_each(|(own, point)| *own = point);
        if L::PERMUTES && self.is_in_columns {
            for (columns, quads) in self.columns.iter_mut().zip(self.quads.chunks(MAX_WIDTH)) {
                Triple::<L>::zip(cpu, quads).0.store(columns, 0);
            }
        }
    }

    /// The points at the first `L::WIDTH` places.
    #[inline(always)]
    pub fn get<L: Lanes>(&self, cpu: L::Cpu, places: &[u8]) -> Triple<L> {
        let places = &places[..L::WIDTH];
        if L::PERMUTES && self.is_in_columns {
            let both = [Triple::load(cpu, &self.columns[0], 0), Triple::load(cpu, &self.columns[1], 0)];
            return Triple::permute(cpu, both, places);
        }
        let quads = L::gather(
            cpu,
            #[inline(always)]
            |lane| self.quads[usize::from(places[lane])],
        );
        Triple::split(quads).0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::simd::{Kernel, Vectors};

    struct Pick {
        count: u8,
    }

    impl Kernel for Pick {
        type Output = ();

        #[inline(always)]
        fn run<L: Lanes>(self, cpu: L::Cpu) {
            let point = |place: u8| [1.0, 100.0, -1.0, 0.0].map(|factor| factor * f32::from(place));
            let mut lookup = Lookup::default();
            lookup.fill::<L>(cpu, (0..self.count).map(point));
            let places: [u8; MAX_WIDTH] = std::array::from_fn(|lane| self.count - 1 - 7 * lane as u8 % self.count);
            let mut found = [Quad::default(); MAX_WIDTH];
            lookup.get::<L>(cpu, &places).unzip(cpu, &mut found);
            assert_eq!(found[..L::WIDTH], places.map(point)[..L::WIDTH], "of {} in {} lanes", self.count, L::WIDTH);
        }
    }

    #[test]
    fn each_lane_gets_its_point_at_any_width() {
        for width in [1, 4, 8, 16] {
            (1..=96).for_each(|count| Vectors::detect(width).run(width, Pick { count }));
        }
    }
}
