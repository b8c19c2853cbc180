//! What Gmsh's and VTK's files share: points and cells of every shape, of which those of the highest dimension are the mesh.

use std::collections::BTreeMap;

use super::model::Model;
use super::polygons::check_corners;
use super::tetrahedra;
use crate::error::{Checked, Fault};
use crate::geometry::in_order;

/// Of a cell. One of a higher order lists its corners first, and then its other nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Point,
    Line,
    Triangle,
    Quadrangle,
    Tetrahedron,
    /// A solid that is left out, by its name in the plural.
    Other(&'static str),
}

impl Shape {
    pub const HEXAHEDRON: Self = Self::Other("hexahedra");
    pub const PRISM: Self = Self::Other("prisms");
    pub const PYRAMID: Self = Self::Other("pyramids");

    pub fn dimension(self) -> usize {
        match self {
            Self::Point => 0,
            Self::Line => 1,
            Self::Triangle | Self::Quadrangle => 2,
            Self::Tetrahedron | Self::Other(_) => 3,
        }
    }

    /// How many of its nodes are used.
    pub fn corner_count(self) -> usize {
        match self {
            Self::Other(_) => 0,
            Self::Point => 1,
            Self::Line => 2,
            Self::Triangle => 3,
            Self::Quadrangle | Self::Tetrahedron => 4,
        }
    }
}

#[derive(Default)]
pub struct Grid {
    /// Readers add their vertices and groups to it.
    pub model: Model,
    polygons: Vec<Vec<u32>>,
    /// How many cells had more nodes than corners, by dimension.
    higher_order: [usize; 4],
    /// How many there are of each solid that is left out.
    left_out: BTreeMap<&'static str, usize>,
}

impl Grid {
    /// `nodes` must be among its vertices, and at least as many as the shape's corners.
    pub fn add(&mut self, shape: Shape, nodes: &[u32]) {
        match shape {
            Shape::Point => return,
            Shape::Other(name) => return *self.left_out.entry(name).or_default() += 1,
            Shape::Line => self.model.lines.push([nodes[0], nodes[1]]),
            Shape::Triangle | Shape::Quadrangle => self.polygons.push(nodes[..shape.corner_count()].to_vec()),
            Shape::Tetrahedron => self.model.tetrahedra.push([nodes[0], nodes[1], nodes[2], nodes[3]]),
        }
        self.higher_order[shape.dimension()] += usize::from(nodes.len() > shape.corner_count());
    }

    pub fn add_polygon(&mut self, corners: &[u32]) -> Result<(), String> {
        check_corners(corners.len())?;
        self.polygons.push(corners.to_vec());
        Ok(())
    }

    pub fn finish(mut self) -> Checked<Model> {
        let dimension = match (self.model.tetrahedra.is_empty(), self.polygons.is_empty()) {
            (false, _) => 3,
            (true, false) => 2,
            (true, true) => 1,
        };
        self.report_left_out(dimension)?;
        match dimension {
            3 => self.make_solid()?,
            2 => self.make_surface(),
            _ if self.model.lines.is_empty() => {
                return Err(Fault::new("", "has no tetrahedra, faces or lines; mesh it before saving it"));
            }
            _ => {}
        }
        for group in &mut self.model.groups {
            group.vertices = in_order(std::mem::take(&mut group.vertices));
        }
        Ok(self.model)
    }

    /// `dimension` is that of the cells that are kept.
    fn report_left_out(&mut self, dimension: usize) -> Checked {
        let counts: Vec<String> = self.left_out.iter().map(|(name, count)| format!("{count} {name}")).collect();
        if !counts.is_empty() {
            let solids = counts.join(", ");
            let only = "the only solid cells that Sinew reads are tetrahedra";
            if dimension < 2 {
                return Err(Fault::new("", format!("has {solids}, and {only}; mesh it with those")));
            }
            self.model.warnings.push(format!("{solids} are left out; {only}"));
        }
        let count = self.higher_order[dimension];
        if count > 0 {
            self.model.warnings.push(format!("{count} cells are of a higher order, and only their corners are used"));
        }
        Ok(())
    }

    fn make_solid(&mut self) -> Checked {
        let model = &mut self.model;
        let welded = tetrahedra::weld(model);
        tetrahedra::repair(model)?;
        // Faces and lines on the solid's own vertices only mark its sides and edges, so nothing is lost with them.
        let is_used = used(model.tetrahedra.as_flattened(), welded.len());
        let is_apart = |corners: &&[u32]| corners.iter().any(|&corner| !is_used[welded[corner as usize] as usize]);
        let lines = std::mem::take(&mut model.lines);
        let cells = self.polygons.iter().map(Vec::as_slice).chain(lines.iter().map(|line| &line[..]));
        let apart = cells.filter(is_apart).count();
        if apart > 0 {
            model.warnings.push(format!("{apart} faces and lines are not on the tetrahedra, and are left out"));
        }
        Ok(())
    }

    fn make_surface(&mut self) {
        let model = &mut self.model;
        model.set_polygons(&self.polygons);
        // As for a solid: a mesher also saves the curves that bound the faces.
        let is_used = used(model.mesh.triangles.as_flattened(), model.mesh.vertices.len());
        model.lines.retain(|line| line.iter().any(|&end| !is_used[end as usize]));
    }
}

/// For each of `count` vertices, whether it is among the corners.
fn used(corners: &[u32], count: usize) -> Vec<bool> {
    let mut is_used = vec![false; count];
    corners.iter().for_each(|&corner| is_used[corner as usize] = true);
    is_used
}
