//! A sheet of any triangles: a mesh's, or a hollow ball's.

use super::assembly::Assembly;
use super::fabric::Fabric;
use super::size::{Size, resolution};
use crate::error::Checked;
use crate::geometry::{Mesh, Vector, area_normal};
use crate::rig::Body;

/// No node has less than this share of the mean mass, since uneven masses take more substeps.
const LIGHTEST: f64 = 0.2;

/// A triangle that is lower than this share of its edge is a sliver, which gives no lever to bend it by.
const SLIVER: f64 = 0.02;

/// Each of the mesh's vertices becomes a node. It is in m, and scaled.
pub fn of_mesh(body: &Body, mesh: Mesh) -> Checked<Assembly> {
    let (area, count) = (mesh.area(), mesh.vertices.len());
    Size::of_sheet(count as f64).checked("")?.affordable("")?;
    let (fabric, mut sheet) = (Fabric::of(body, area, (area / count as f64).sqrt())?, Assembly::new(body, 0.0));
    let mut shares = vec![0.0; count];
    for (triangle, area) in mesh.triangles.iter().zip(mesh.areas()) {
        triangle.iter().for_each(|&corner| shares[corner as usize] += area / 3.0);
    }
    shares.iter_mut().for_each(|share| *share = share.max(LIGHTEST * area / count as f64));
    let mass_per_share = fabric.mass_per_area * area / shares.iter().sum::<f64>();
    mesh.vertices.iter().zip(shares).for_each(|(&vertex, share)| _ = sheet.node(vertex, share * mass_per_share));

    for (ends @ [a, b], wings) in mesh.edges() {
        let [from, to] = ends.map(|end| mesh.vertices[end as usize]);
        let (length, level) = ((to - from).norm(), (to - from).x / (to - from).norm());
        let heights: Vec<f64> =
            wings.iter().map(|&wing| area_normal([from, to, mesh.vertices[wing as usize]]).norm() / length).collect();
        let width = (0.5 * heights.iter().sum::<f64>()).max(SLIVER * length);
        // The weft is along X, and the warp across that.
        let stretch = ((1.0 - level * level) / fabric.stretch[0] + level * level / fabric.stretch[1]).recip();
        sheet.links.push(fabric.thread(ends, stretch, [length, width], body));
        if let [c, d] = wings[..]
            && heights.iter().all(|&height| height > SLIVER * length)
        {
            sheet.bend(&[a, b, c, d], fabric.bending * length / width);
        }
    }
    sheet.faces = mesh.triangles;
    Ok(sheet)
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
    let mut ball = of_mesh(body, mesh.repaired().mesh)?;
    for (side, sign) in [("bottom", -1.0), ("top", 1.0)] {
        let height = |&node: &u32| sign * ball.nodes[node as usize].position.y;
        let node = (0..ball.nodes.len() as u32).max_by(|a, b| height(a).total_cmp(&height(b)));
        ball.name(node.unwrap_or(0), side);
    }
    Ok(ball)
}
