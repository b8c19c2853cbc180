//! A woven sheet in the XZ plane: threads that do not stretch, in cells that shear easily.

use super::assembly::{Assembly, Spring, resolution};
use crate::error::Checked;
use crate::geometry::Vector;
use crate::rig::{Body, OneOrMany};

/// In kg/m².
pub const MASS_PER_AREA: f64 = 0.2;

/// The speed of a shear wave, in m/s. As a speed, it gives the same drape at any mass.
const SHEAR_WAVE_SPEED: f64 = 3.0;

/// The stiffness of the springs that skip a node, relative to shear. They smooth out creases.
const FOLD_STIFFNESS: f64 = 2.0;

pub fn generate(body: &Body) -> Checked<Assembly> {
    let [across, along] = resolution(body, 32)?;
    let [width, depth] = OneOrMany::per_axis(body.size.as_ref(), "size", 1.0)?;
    let mass = body.mass.unwrap_or(MASS_PER_AREA * width * depth);
    let (width, depth) = (width * body.scale(), depth * body.scale());
    let node_mass = mass / f64::from(across * along);
    let thread = Spring::stated(node_mass, body);
    let shear_stiffness = mass / (width * depth) * SHEAR_WAVE_SPEED * SHEAR_WAVE_SPEED;
    let shear = Spring::damped(shear_stiffness.min(thread.stiffness), node_mass, body);
    let fold = Spring::damped(shear.stiffness * FOLD_STIFFNESS, node_mass, body);

    let mut cloth = Assembly::new(body, 0.005);
    let at = |i: u32, k: u32| k * across + i;
    let centred = |index: u32, count: u32| f64::from(index) / f64::from(count - 1) - 0.5;
    for (i, k) in (0..along).flat_map(|k| (0..across).map(move |i| (i, k))) {
        let position = Vector::new(width * centred(i, across), 0.0, depth * centred(k, along));
        let here = cloth.node(position, node_mass);
        if i > 0 {
            cloth.link(at(i - 1, k), here, thread);
        }
        if k > 0 {
            cloth.link(at(i, k - 1), here, thread);
        }
        if i > 1 {
            cloth.link(at(i - 2, k), here, fold);
        }
        if k > 1 {
            cloth.link(at(i, k - 2), here, fold);
        }
        if i > 0 && k > 0 {
            let mut cell = [at(i - 1, k - 1), at(i - 1, k), here, at(i, k - 1)];
            cloth.link(cell[0], cell[2], shear);
            cloth.link(cell[1], cell[3], shear);
            // Alternate the diagonals, so that shading favours neither.
            cell.rotate_left((i + k) as usize % 2);
            cloth.quad(cell);
        }
    }
    for (side, i) in [("left", 0), ("right", across - 1)] {
        cloth.sides.push((side, (0..along).map(|k| at(i, k)).collect()));
        cloth.name(at(i, 0), &format!("back_{side}"));
        cloth.name(at(i, along - 1), &format!("front_{side}"));
    }
    for (side, k) in [("back", 0), ("front", along - 1)] {
        cloth.sides.push((side, (0..across).map(|i| at(i, k)).collect()));
    }
    Ok(cloth)
}
