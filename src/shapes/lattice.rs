//! Boxes and balls: cubic lattices, braced across every face of every cell.

use std::f64::consts::PI;

use super::assembly::{Assembly, Spring};
use super::material::Material;
use super::size::resolution;
use crate::error::Checked;
use crate::geometry::Vector;
use crate::rig::{Body, OneOrMany};

/// The steps from a node to half of its neighbours: along edges, then along face diagonals.
const NEIGHBOURS: [[i32; 3]; 9] =
    [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, -1, 0], [0, 1, 1], [0, 1, -1], [1, 0, 1], [-1, 0, 1]];

const SIDES: [[&str; 2]; 3] = [["left", "right"], ["bottom", "top"], ["back", "front"]];

pub fn generate_box(body: &Body) -> Checked<Assembly> {
    let rigid = !body.states_stiffness();
    let size = Vector::from(OneOrMany::per_axis::<3>(body.size.as_ref(), "size", 1.0)?) * body.scale();
    let lattice = Lattice { counts: resolution(body)?, rounded: false };
    let mut assembly = lattice.build(body, size.product(), rigid, |point| point.component_mul(&size) * 0.5);
    for (axis, names) in SIDES.into_iter().enumerate() {
        for (name, layer) in names.into_iter().zip([0, lattice.counts[axis] - 1]) {
            let nodes = lattice.places().filter(|place| place[axis] == layer).map(|place| lattice.index(place));
            assembly.sides.push((name.into(), nodes.collect()));
        }
    }
    Ok(assembly)
}

pub fn generate_ball(body: &Body) -> Checked<Assembly> {
    let [count] = resolution(body)?;
    let radius = body.radius.unwrap_or(0.5) * body.scale();
    let volume = 4.0 / 3.0 * PI * radius * radius * radius;
    Ok(Lattice { counts: [count; 3], rounded: true }.build(body, volume, false, |point| {
        // Takes the cube's surface to the sphere's, and spreads the nodes fairly evenly.
        let squares = point.component_mul(&point);
        let pull_in = |p: f64, q: f64| (1.0 - 0.5 * (p + q) + p * q / 3.0).sqrt();
        let factors = Vector::from_fn(|axis, _| pull_in(squares[(axis + 1) % 3], squares[(axis + 2) % 3]));
        point.component_mul(&factors) * radius
    }))
}

struct Lattice {
    /// The nodes along each axis.
    counts: [u32; 3],
    /// Whether its edges and corners are pressed into a smooth surface.
    rounded: bool,
}

type Place = [u32; 3];

impl Lattice {
    fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let [across, up, along] = self.counts;
        (0..along).flat_map(move |k| (0..up).flat_map(move |j| (0..across).map(move |i| [i, j, k])))
    }

    fn index(&self, [i, j, k]: Place) -> u32 {
        (k * self.counts[1] + j) * self.counts[0] + i
    }

    fn neighbour(&self, place: Place, step: [i32; 3]) -> Option<Place> {
        let along = |axis: usize| place[axis].checked_add_signed(step[axis]).filter(|&index| index < self.counts[axis]);
        Some([along(0)?, along(1)?, along(2)?])
    }

    /// The share of the cells around a link (or, with no step, a node) that are inside the body.
    fn share(&self, place: Place, step: [i32; 3]) -> f64 {
        let on_surface = |&axis: &usize| step[axis] == 0 && (place[axis] == 0 || place[axis] == self.counts[axis] - 1);
        (0..3).filter(on_surface).take(if self.rounded { 1 } else { 3 }).map(|_| 0.5).product()
    }

    /// `shape` takes a point of the cube from −1 to 1 to its place in the body.
    fn build(&self, body: &Body, volume: f64, rigid: bool, shape: impl Fn(Vector) -> Vector) -> Assembly {
        let cells = Vector::from(self.counts.map(|count| f64::from(count - 1)));
        let (material, spacing) = (Material::new(body, volume), libm::cbrt(volume / cells.product()));
        let shares: f64 = self.places().map(|place| self.share(place, [0; 3])).sum();
        let mut assembly = Assembly::new(body, 0.0);
        assembly.volume = self.rounded.then_some(volume);
        for place in self.places() {
            let point = (Vector::from(place.map(f64::from)) * 2.0 - cells).component_div(&cells);
            let mass = material.mass / shares * self.share(place, [0; 3]);
            let node = assembly.node(shape(point), mass);
            for step in NEIGHBOURS {
                if let Some(other) = self.neighbour(place, step) {
                    let spring = if rigid { Spring::RIGID } else { material.spring(spacing, self.share(place, step)) };
                    assembly.link(node, self.index(other), spring);
                }
            }
            self.add_faces(place, &mut assembly);
            if !rigid && material.incompressible && self.neighbour(place, [1; 3]).is_some() {
                let corner = |bits: usize| self.index([0, 1, 2].map(|axis| place[axis] + (bits >> axis & 1) as u32));
                assembly.cells.push(std::array::from_fn(corner));
            }
        }
        assembly
    }

    /// The squares of the surface that have their lowest corner here.
    fn add_faces(&self, place: Place, assembly: &mut Assembly) {
        for axis in (0..3).filter(|&axis| place[axis] == 0 || place[axis] == self.counts[axis] - 1) {
            let corner = |(first, second)| {
                let mut step = [0, first, second];
                step.rotate_right(axis);
                self.neighbour(place, step).map(|corner| self.index(corner))
            };
            if let [Some(a), Some(b), Some(c), Some(d)] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(corner) {
                assembly.quad(if place[axis] == 0 { [a, d, c, b] } else { [a, b, c, d] });
            }
        }
    }
}
