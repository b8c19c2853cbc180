//! Gmsh's numbers for the types of element.

use crate::error::Checked;
use crate::import::grid::Shape;
use crate::import::scalar::Scalar;
use crate::import::scanner::Scanner;

#[derive(Clone, Copy)]
pub struct ElementType {
    pub shape: Shape,
    pub node_count: usize,
}

impl ElementType {
    pub fn read(scanner: &mut Scanner) -> Checked<Self> {
        let number = scanner.natural(Scalar::INT, "a type of element")?;
        Self::numbered(number).ok_or_else(|| {
            scanner.fault(format!("Sinew does not know elements of type {number}; mesh it with tetrahedra of order 1"))
        })
    }

    /// Up to order 5, with and without inner nodes. Even those that are left out are needed, to know how much to skip.
    fn numbered(number: usize) -> Option<Self> {
        /// Each type's number, and its count of nodes.
        type Types = &'static [(usize, usize)];
        const SHAPES: [(Shape, Types); 8] = [
            (Shape::Tetrahedron, &[(4, 4), (11, 10), (29, 20), (30, 35), (31, 56), (137, 16), (32, 22), (33, 28)]),
            (Shape::Triangle, &[(2, 3), (9, 6), (21, 10), (23, 15), (25, 21), (20, 9), (22, 12), (24, 15)]),
            (
                Shape::Quadrangle,
                &[(3, 4), (10, 9), (36, 16), (37, 25), (38, 36), (16, 8), (39, 12), (40, 16), (41, 20)],
            ),
            (Shape::Line, &[(1, 2), (8, 3), (26, 4), (27, 5), (28, 6)]),
            (Shape::Point, &[(15, 1)]),
            (
                Shape::HEXAHEDRON,
                &[(5, 8), (12, 27), (92, 64), (93, 125), (94, 216), (17, 20), (99, 32), (100, 44), (101, 56)],
            ),
            (
                Shape::PRISM,
                &[(6, 6), (13, 18), (90, 40), (91, 75), (106, 126), (18, 15), (111, 24), (112, 33), (113, 42)],
            ),
            (
                Shape::PYRAMID,
                &[(7, 5), (14, 14), (118, 30), (119, 55), (120, 91), (19, 13), (125, 21), (126, 29), (127, 37)],
            ),
        ];
        SHAPES.iter().find_map(|&(shape, types)| {
            types.iter().find(|&&(own, _)| own == number).map(|&(_, node_count)| Self { shape, node_count })
        })
    }
}
