//! Boxes and balls: cubic lattices, braced across every face of every cell.

use std::f64::consts::PI;

use super::assembly::{Assembly, Element, Spring};
use super::material::Material;
use super::size::{box_resolution, resolution};
use crate::error::Checked;
use crate::geometry::{Moments, Vector};
use crate::rig::{Body, BodyKind, OneOrMany};

/// The steps from a node to half of its neighbours: along edges, then along face diagonals.
const NEIGHBOURS: [[i32; 3]; 9] =
    [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, -1, 0], [0, 1, 1], [0, 1, -1], [1, 0, 1], [-1, 0, 1]];

const SIDES: [[&str; 2]; 3] = [["left", "right"], ["bottom", "top"], ["back", "front"]];

/// A box that is thinner than this share of its length can warp by millimetres within its links' tolerance.
const THIN: f64 = 1.0 / 3.0;

/// In m.
fn box_size(body: &Body) -> Checked<Vector> {
    Ok(Vector::from(OneOrMany::per_axis::<3>(body.size.as_ref(), "size", 1.0)?) * body.scale())
}

pub fn is_thin_rigid_box(body: &Body) -> Checked<bool> {
    if body.kind != BodyKind::Box || body.states_stiffness() {
        return Ok(false);
    }
    box_size(body).map(|size| size.min() < THIN * size.max())
}

pub fn generate_box(body: &Body) -> Checked<Assembly> {
    let rigid = !body.states_stiffness();
    let size = box_size(body)?;
    let lattice = Lattice { counts: box_resolution(body)? };
    let moments = Moments::centred(size.product(), size.component_mul(&size) / 12.0);
    let mut assembly = lattice.build(body, moments, rigid, |point| point.component_mul(&size) * 0.5);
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
    let moments = Moments::centred(volume, Vector::repeat(radius * radius / 5.0));
    let ball = Lattice { counts: [count; 3] }.build(body, moments, false, |point| into_ball(point) * radius);
    Ok(Assembly { volume: Some(volume), ..ball })
}

/// Takes each shell of the cube from −1 to 1 to a sphere, so that all layers of cells are equally thick. The thinnest sets the substeps.
fn into_ball(point: Vector) -> Vector {
    let shell = point.amax();
    if shell == 0.0 {
        return point;
    }
    // This spreads the nodes fairly evenly over it.
    let squares = (point / shell).map(|part| part * part);
    let pull_in = |p: f64, q: f64| (1.0 - 0.5 * (p + q) + p * q / 3.0).sqrt();
    let factors = Vector::from_fn(|axis, _| pull_in(squares[(axis + 1) % 3], squares[(axis + 2) % 3]));
    point.component_mul(&factors)
}

struct Lattice {
    /// The nodes along each axis.
    counts: [u32; 3],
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

    /// `shape` takes a point of the cube from −1 to 1 to its place in the body, which has these `moments`.
    fn build(&self, body: &Body, moments: Moments, rigid: bool, shape: impl Fn(Vector) -> Vector) -> Assembly {
        let counts = Vector::from(self.counts.map(|count| f64::from(count - 1)));
        let material = Material::new(body, moments, libm::cbrt(moments.volume / counts.product()));
        let spring = if rigid { Spring::RIGID } else { material.spring() };
        let (mut assembly, mut cells) = (Assembly::new(body, 0.0), Vec::new());
        for place in self.places() {
            let point = (Vector::from(place.map(f64::from)) * 2.0 - counts).component_div(&counts);
            let node = assembly.node(shape(point), 0.0);
            for other in NEIGHBOURS.into_iter().filter_map(|step| self.neighbour(place, step)) {
                assembly.link(node, self.index(other), spring);
            }
            self.add_faces(place, &mut assembly);
            let corner = |bits: usize| self.index([0, 1, 2].map(|axis| place[axis] + (bits >> axis & 1) as u32));
            cells.extend(self.neighbour(place, [1; 3]).map(|_| Element::whole((0..8).map(corner))));
        }
        if rigid {
            material.weigh(&mut assembly, &cells)
        } else {
            material.fill(&mut assembly, cells)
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
