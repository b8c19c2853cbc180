//! Where the rows of a grid, which run along X, pass through a mesh.

use std::collections::BTreeMap;

use super::Vector;

/// Rows are cast this far off the grid, in cells, so that they miss the edges of an aligned mesh.
pub const ROW_OFFSET: Vector = Vector::new(0.0, 3.1e-7, 7.3e-7);

#[derive(Clone, Copy)]
pub struct Crossing {
    /// In cells.
    pub x: f64,
    /// 1 if it goes in at a triangle's front, and −1 if at its back.
    pub entry: i32,
}

impl Crossing {
    /// In order along each row that has any, by its Y and Z in the grid that starts at `corner`.
    pub fn of_rows(
        triangles: impl Iterator<Item = [Vector; 3]>,
        corner: Vector,
        spacing: Vector,
    ) -> BTreeMap<[i32; 2], Vec<Self>> {
        let mut rows = BTreeMap::<[i32; 2], Vec<Self>>::new();
        for corners in triangles {
            let [a, b, c] = corners.map(|vertex| (vertex - corner).component_div(&spacing) - ROW_OFFSET);
            let (low, high) = (a.inf(&b).inf(&c), a.sup(&b).sup(&c));
            for y in low.y.ceil() as i32..=high.y.floor() as i32 {
                for z in low.z.ceil() as i32..=high.z.floor() as i32 {
                    let row = Vector::new(0.0, y.into(), z.into());
                    let weights = Vector::from([(b, c), (c, a), (a, b)].map(|(p, q)| (p - row).cross(&(q - row)).x));
                    if weights.min() > 0.0 || weights.max() < 0.0 {
                        let x = weights.dot(&Vector::new(a.x, b.x, c.x)) / weights.sum();
                        rows.entry([y, z]).or_default().push(Self { x, entry: -weights.x.signum() as i32 });
                    }
                }
            }
        }
        rows.values_mut().for_each(|row| row.sort_by(|a, b| a.x.total_cmp(&b.x)));
        rows
    }
}
