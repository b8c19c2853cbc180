//! VTK's lists of cells, and its numbers for their types.

use std::ops::Range;

use crate::error::{Checked, Fault};
use crate::import::grid::{Grid, Shape};
use crate::import::polygons::strip_triangles;

pub const POLY_VERTEX: usize = 2;
pub const POLY_LINE: usize = 4;
pub const TRIANGLE_STRIP: usize = 6;
pub const POLYGON: usize = 7;
/// A rectangle whose corners are in rows, and not in a ring.
const PIXEL: usize = 8;

#[derive(Default)]
pub struct Cells {
    /// The points of each cell in turn.
    pub connectivity: Vec<usize>,
    /// Where each cell's points end in that.
    pub ends: Vec<usize>,
}

impl Cells {
    /// `types` has one for each. `points` are the grid's vertices that they count among.
    pub fn add_to(&self, grid: &mut Grid, types: &[usize], points: Range<usize>) -> Checked {
        if types.len() != self.ends.len() {
            return Err(Fault::new("", format!("it has {} cells, and types for {}", self.ends.len(), types.len())));
        }
        let mut start = 0;
        for (index, (&end, &kind)) in self.ends.iter().zip(types).enumerate() {
            let fault = |cause: String| Fault::new(format!("cell {index}"), cause);
            let listed = self.connectivity.get(start..end).ok_or_else(|| {
                let length = self.connectivity.len();
                fault(format!("its offsets run from {start} to {end}, in a connectivity of {length} numbers"))
            })?;
            add_cell(grid, kind, listed, &points).map_err(fault)?;
            start = end;
        }
        Ok(())
    }
}

fn add_cell(grid: &mut Grid, kind: usize, listed: &[usize], points: &Range<usize>) -> Result<(), String> {
    let vertex = |&point: &usize| match points.len() {
        count if point < count => Ok((points.start + point) as u32),
        count => Err(format!("it uses point {point}, but there are {count}, counted from 0")),
    };
    let vertices = || listed.iter().map(vertex).collect::<Result<Vec<u32>, String>>();
    match kind {
        POLY_LINE => vertices()?.windows(2).for_each(|ends| grid.add(Shape::Line, ends)),
        TRIANGLE_STRIP => strip_triangles(&vertices()?).for_each(|corners| grid.add(Shape::Triangle, &corners)),
        POLYGON => grid.add_polygon(&vertices()?)?,
        _ => match shape(kind, listed.len())? {
            // A polyhedron's list has counts among its points.
            shape @ (Shape::Point | Shape::Other(_)) => grid.add(shape, &[]),
            shape if kind == PIXEL => {
                let rows = vertices()?;
                grid.add(shape, &[rows[0], rows[1], rows[3], rows[2]]);
            }
            shape => grid.add(shape, &vertices()?),
        },
    }
    Ok(())
}

/// Of a cell that has `count` points. In each row the linear types come first, then those of higher orders.
fn shape(kind: usize, count: usize) -> Result<Shape, String> {
    let shape = match kind {
        0 | 1 | POLY_VERTEX => return Ok(Shape::Point),
        3 | 21 | 35 | 68 | 75 => Shape::Line,
        5 | 22 | 34 | 69 | 76 => Shape::Triangle,
        PIXEL | 9 | 23 | 28 | 30 | 70 | 77 => Shape::Quadrangle,
        10 | 24 | 71 | 78 => Shape::Tetrahedron,
        11 | 12 | 25 | 29 | 33 | 72 | 79 => Shape::HEXAHEDRON,
        13 | 15 | 16 | 26 | 31 | 32 | 73 | 80 => Shape::PRISM,
        14 | 27 | 37 | 74 | 81 => Shape::PYRAMID,
        41 | 42 => Shape::Other("polyhedra"),
        _ => return Err(format!("Sinew does not know cells of type {kind}; mesh it with tetrahedra")),
    };
    let corners = shape.corner_count();
    let is_linear = matches!(kind, 3 | 5 | PIXEL | 9 | 10);
    if count < corners || is_linear && count > corners {
        return Err(format!("a cell of type {kind} has {corners} corners, and this has {count} points"));
    }
    Ok(shape)
}
