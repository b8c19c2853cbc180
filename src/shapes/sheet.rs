//! A sheet of any triangles: a mesh's, or a hollow ball's.

use std::collections::HashMap;
use std::f64::consts::PI;
use std::ops::Range;

use nalgebra::Vector2;

use super::assembly::{Assembly, Spring};
use super::fabric::Fabric;
use super::size::{Size, resolution};
use crate::error::Checked;
use crate::geometry::{Mesh, Moments, Vector, area_normal};
use crate::import::Model;
use crate::rig::range::STIFFNESS;
use crate::rig::{Body, Weave};

/// No link stands for a strip that is narrower than this share of its length.
const SLIVER: f64 = 0.02;

/// A thread that is pushed reaches Euler's load for the length between its nodes once it is shorter by a share in this range.
const BUCKLING_STRAINS: Range<f64> = 0.04..0.1;

/// Within that range, its stiffness is as near as it can be to the shear's times this, past which the faces would lock. However limp
/// the sheet, it is at least the shear's over this, below which they would shrink in place of folding.
const NEAR_SHEAR: f64 = 3.0;

/// A face is level if its normal has more than this share of its length along Y: within 30°.
const LEVEL: f64 = 0.866;

/// Each of the mesh's vertices becomes a node. It is in m, and scaled. `wefts` has the way that the weft runs in each face for which
/// that is known, and may be empty.
pub fn of_mesh(body: &Body, mesh: Mesh, wefts: &[Option<Vector>]) -> Checked<Assembly> {
    let (area, count) = (mesh.area(), mesh.vertices.len());
    Size::of_sheet(count as f64).checked("")?.affordable("")?;
    let (fabric, mut sheet) = (Fabric::of(body, area, (area / count as f64).sqrt())?, Assembly::new(body, 0.0));
    let mut shares = vec![0.0; count];
    for (triangle, area) in mesh.triangles.iter().zip(mesh.areas()) {
        triangle.iter().for_each(|&corner| shares[corner as usize] += area / 3.0);
    }
    Moments::of_points(mesh.vertices.iter().copied().zip(shares.clone())).fit(&mesh.vertices, &mut shares);
    let mass_per_share = fabric.mass_per_area * area / shares.iter().sum::<f64>();
    mesh.vertices.iter().zip(shares).for_each(|(&vertex, share)| _ = sheet.node(vertex, share * mass_per_share));

    let is_woven = is_woven(body, &fabric);
    for (ends, wings) in mesh.edges() {
        let [from, to] = ends.map(|end| mesh.vertices[end as usize]);
        let (length, level) = ((to - from).norm(), (to - from).x / (to - from).norm());
        let heights = wings.iter().map(|&wing| area_normal([from, to, mesh.vertices[wing as usize]]).norm() / length);
        let width = (0.5 * heights.sum::<f64>()).max(SLIVER * length);
        // The weft is along X, and the warp across that.
        let stretch = ((1.0 - level * level) / fabric.stretch[0] + level * level / fabric.stretch[1]).recip();
        let mut link = fabric.thread(ends, stretch, [length, width], body);
        if is_woven {
            // It is then only where the sheet is measured, cut and torn.
            link.spring = Spring { stiffness: 0.0, damping: body.damping.unwrap_or(0.0) };
        }
        sheet.links.push(link);
    }

    let mut weave = Weave { bending: fabric.bending, ..Fabric::bare_weave(mesh.triangles.clone(), body) };
    if is_woven {
        let wefts = wefts.iter().copied().chain(std::iter::repeat(None));
        weave.grain = mesh.corners().zip(wefts).map(|(corners, weft)| grain(corners, weft)).collect();
        weave.stretch = Some(fabric.stretch).filter(|stretch| stretch[0].is_finite());
        weave.shear = fabric.shear;
        weave.compression = Some(compression(&fabric, area / count as f64));
    }
    sheet.gear.weaves.push(weave);
    sheet.faces = mesh.triangles;
    Ok(sheet)
}

/// If not, its edges are what keeps its size: where it cannot shear, where its links are what is stated, and where it is the
/// casing of a gas that states no shear.
fn is_woven(body: &Body, fabric: &Fabric) -> bool {
    let is_casing = body.pressure.is_some() && body.material.is_none() && body.shear.is_none();
    fabric.shear.is_finite() && body.stiffness.is_none() && !body.beams && !is_casing
}

/// As in a [`Weave`], where each node stands for this area in m².
fn compression(fabric: &Fabric, node_area: f64) -> f64 {
    let buckling_load = PI * PI * fabric.bending / node_area;
    let stiffness =
        (NEAR_SHEAR * fabric.shear).clamp(buckling_load / BUCKLING_STRAINS.end, buckling_load / BUCKLING_STRAINS.start);
    stiffness.max(fabric.shear / NEAR_SHEAR).min(STIFFNESS.1)
}

/// As in a [`Weave`]. Where the weft is not known, it is along X in a level face, and level in any other, so that the warp hangs.
fn grain(corners @ [a, b, _]: [Vector; 3], weft: Option<Vector>) -> f64 {
    let normal = area_normal(corners).normalize();
    let weft = weft.unwrap_or_else(|| if normal.y.abs() > LEVEL { Vector::x() } else { Vector::y().cross(&normal) });
    libm::atan2(weft.dot(&normal.cross(&(b - a))), weft.dot(&(b - a))).to_degrees()
}

/// For each face of `mesh`, the way that U grows in the model's face that it came from, if that has UVs. `vertex_of` is what each of
/// the model's vertices became.
pub fn wefts(model: &Model, mesh: &Mesh, vertex_of: &[Option<u32>]) -> Vec<Option<Vector>> {
    let Some(uvs) = model.appearance.uv_sets.first() else { return Vec::new() };
    let in_order = |mut corners: [Option<u32>; 3]| {
        corners.sort_unstable();
        corners
    };
    let mut wefts = HashMap::new();
    for ((triangle, [a, b, c]), uvs) in model.mesh.triangles.iter().zip(model.mesh.corners()).zip(uvs) {
        let [start, second, third] = uvs.map(|uv| Vector2::from(uv).cast::<f64>());
        let (first, second) = (second - start, third - start);
        let weft = ((b - a) * second.y - (c - a) * first.y) / first.perp(&second);
        if weft.sum().is_finite() {
            wefts.insert(in_order(triangle.map(|vertex| vertex_of[vertex as usize])), weft);
        }
    }
    mesh.triangles.iter().map(|face| wefts.get(&in_order(face.map(Some))).copied()).collect()
}

/// A ball that holds gas: an icosahedron whose edges are each divided into `resolution` nodes.
pub fn generate_ball(body: &Body) -> Checked<Assembly> {
    let [count] = resolution(body)?;
    let golden = 0.5 + 1.25_f64.sqrt();
    let signs = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];
    let corners: Vec<Vector> = signs
        .iter()
        .flat_map(|&[a, b]| [[0.0, a, b * golden], [a, b * golden, 0.0], [b * golden, 0.0, a]])
        .map(Vector::from)
        .collect();
    let triples = (0..12).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
    let faces = triples
        .map(|triple| triple.map(|corner| corners[corner]))
        .filter(|[a, b, c]| [a - b, b - c, c - a].iter().all(|edge| edge.norm() < 2.1));
    let (mut mesh, steps, radius) = (Mesh::default(), count - 1, body.radius.unwrap_or(0.5) * body.scale());
    for [a, b, c] in faces {
        let point = |[i, j]: [u32; 2]| {
            (a * f64::from(steps - i - j) + b * f64::from(i) + c * f64::from(j)).normalize() * radius
        };
        for (i, j) in (0..steps).flat_map(|i| (0..steps - i).map(move |j| (i, j))) {
            let inverted = (i + j + 1 < steps).then_some([[i + 1, j], [i + 1, j + 1], [i, j + 1]]);
            for triangle in [[[i, j], [i + 1, j], [i, j + 1]]].into_iter().chain(inverted) {
                mesh.triangles.push([0, 1, 2].map(|corner| mesh.vertices.len() as u32 + corner));
                mesh.vertices.extend(triangle.map(point));
            }
        }
    }
    let mut ball = of_mesh(body, mesh.repaired().mesh, &[])?;
    for (side, sign) in [("bottom", -1.0), ("top", 1.0)] {
        let height = |&node: &u32| sign * ball.nodes[node as usize].position.y;
        let node = (0..ball.nodes.len() as u32).max_by(|a, b| height(a).total_cmp(&height(b)));
        ball.name(node.unwrap_or(0), side);
    }
    Ok(ball)
}
