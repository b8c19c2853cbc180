//! A woven sheet in the XZ plane: threads along X and Z, in cells that shear.

use super::assembly::{Assembly, Link, Spring};
use super::fabric::Fabric;
use super::size::resolution;
use crate::error::Checked;
use crate::geometry::Vector;
use crate::rig::{Body, OneOrMany, Weave};

pub fn generate(body: &Body) -> Checked<Assembly> {
    let [across, along] = resolution(body)?;
    let [width, depth] = OneOrMany::per_axis(body.size.as_ref(), "size", 1.0)?.map(|size| size * body.scale());
    let (dx, dz) = (width / f64::from(across - 1), depth / f64::from(along - 1));
    let fabric = Fabric::of(body, width * depth, dx.min(dz))?;
    // Springs along the diagonals resist shear most cheaply, but they would add to the stiffness of threads that stretch.
    let is_woven = body.stiffness.is_none() && fabric.stretch.iter().any(|stretch| stretch.is_finite());
    let diagonal = if is_woven {
        body.damping.map(|damping| Spring { stiffness: 0.0, damping })
    } else {
        let stiffness = fabric.shear * (dx * dx + dz * dz) / (2.0 * dx * dz);
        Some(Spring::damped(
            stiffness.min(body.stiffness.unwrap_or(f64::INFINITY)),
            fabric.mass_per_area * dx * dz,
            body,
        ))
    };
    let mut corners = Vec::new();

    let mut cloth = Assembly::new(body, 0.005);
    let at = |i: u32, k: u32| k * across + i;
    let centred = |index: u32, count: u32| f64::from(index) / f64::from(count - 1) - 0.5;
    // A node or a thread on an edge stands for half as much.
    let share = |index: u32, count: u32| if index == 0 || index == count - 1 { 0.5 } else { 1.0 };
    for (i, k) in (0..along).flat_map(|k| (0..across).map(move |i| (i, k))) {
        let (position, wide, deep) = (
            Vector::new(width * centred(i, across), 0.0, depth * centred(k, along)),
            dx * share(i, across),
            dz * share(k, along),
        );
        let here = cloth.node(position, fabric.mass_per_area * wide * deep);
        cloth.nodes[here as usize].uv = [centred(i, across), centred(k, along)].map(|part| (part + 0.5) as f32);
        for (index, step, stretch, strip) in
            [(i, 1, fabric.stretch[1], [dx, deep]), (k, across, fabric.stretch[0], [dz, wide])]
        {
            cloth.links.extend((index > 0).then(|| fabric.thread([here - step, here], stretch, strip, body)));
            if index > 1 {
                cloth.bend(&[here - 2 * step, here - step, here], fabric.bending * strip[1] / strip[0]);
            }
        }
        if i > 0 && k > 0 {
            let mut cell = [at(i - 1, k - 1), at(i - 1, k), here, at(i, k - 1)];
            // Alternate the diagonals, so that shading favours neither.
            cell.rotate_left((i + k) as usize % 2);
            if let Some(spring) = diagonal {
                // A rigid diagonal bears load as a thread does, and so must tear as one does.
                let strength = if spring.stiffness.is_finite() {
                    f64::INFINITY
                } else {
                    fabric.tear * dx * dz / libm::hypot(dx, dz)
                };
                cloth.links.push(Link { strength: strength as f32, ..Link::rod([cell[0], cell[2]], spring) });
                // Two that were rigid would keep the cell from folding.
                if spring.stiffness.is_finite() {
                    cloth.link(cell[1], cell[3], spring);
                }
            }
            if is_woven {
                // Each starts along a thread.
                corners.extend([[cell[0], cell[1], cell[2]], [cell[2], cell[3], cell[0]]]);
            }
            // Without stiffness in twist, it would bend twice as easily on the bias. A hinge's angle is the twist times the diagonal.
            if body.bending.is_some() || body.material.is_some() {
                let stiffness = 2.0 * fabric.bending * dx * dz / (dx * dx + dz * dz);
                cloth.bend(&[cell[0], cell[2], cell[1], cell[3]], stiffness);
            }
            cloth.quad(cell);
        }
    }
    cloth.gear.weaves.extend(is_woven.then(|| Weave { shear: fabric.shear, ..Fabric::bare_weave(corners, body) }));
    for (side, i) in [("left", 0), ("right", across - 1)] {
        cloth.sides.push((side.into(), (0..along).map(|k| at(i, k)).collect()));
        cloth.name(at(i, 0), &format!("back_{side}"));
        cloth.name(at(i, along - 1), &format!("front_{side}"));
    }
    for (side, k) in [("back", 0), ("front", along - 1)] {
        cloth.sides.push((side.into(), (0..across).map(|i| at(i, k)).collect()));
    }
    Ok(cloth)
}
