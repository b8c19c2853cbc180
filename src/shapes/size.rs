//! How large a body will be, worked out before it is made.

use super::Assembly;
use super::liquid::Division;
use crate::engine::constraints::solid::MOST_ENTRIES;
use crate::error::{Checked, Fault};
use crate::memory;
use crate::rig::{Body, BodyKind, OneOrMany};

/// In a world.
const MOST_NODES: f64 = 5e6;
const MOST_LINKS: f64 = 2e7;

/// About the most that making a world takes for each, in bytes. Measured on cloth, rope, hair, lattices and ragdolls.
const NODE_BYTES: f64 = 900.0;
const LINK_BYTES: f64 = 200.0;
const ELEMENT_BYTES: f64 = 2000.0;
const MATRIX_ENTRY_BYTES: f64 = 32.0;
const SELF_COLLISION_BYTES: f64 = 700.0;
const ROD_NODE_BYTES: f64 = 400.0;
const LIQUID_NODE_BYTES: f64 = 1000.0;
const BODY_BYTES: f64 = 10_000.0;
const SKELETON_BYTES: f64 = 40_000.0;

/// From this Young's modulus, in Pa, a solid is likely to need a matrix.
const STIFF: f64 = 1e7;

/// Of hair that states no `count`.
pub const STRANDS: u32 = 200;

/// Counts are `f64`, so that no product of them overflows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    nodes: f64,
    links: f64,
    /// The memory that it takes apart from those, in bytes.
    overhead: f64,
}

/// The nodes along each axis that the body asks for.
pub fn resolution<const AXES: usize>(body: &Body) -> Checked<[u32; AXES]> {
    let usual = match body.kind {
        BodyKind::Cloth => 32,
        BodyKind::Box if !body.states_stiffness() => 2,
        BodyKind::Box => 6,
        BodyKind::Ball if body.sheet_key().is_some() => 6,
        BodyKind::Ball => 7,
        _ => 20,
    };
    OneOrMany::per_axis(body.resolution.as_ref(), "resolution", usual)
}

/// The nodes along each axis of a box. By default, a soft one's cells are as near to cubes as two across its thinnest side allow.
pub fn box_resolution(body: &Body) -> Checked<[u32; 3]> {
    let mut counts = resolution(body)?;
    if body.resolution.is_none() && body.youngs_modulus.is_some() {
        let sides: [f64; 3] = OneOrMany::per_axis(body.size.as_ref(), "size", 1.0)?;
        let (mut axes, mut cells) = ([0, 1, 2], counts.iter().map(|&count| f64::from(count - 1)).product::<f64>());
        axes.sort_by(|&a, &b| sides[a].total_cmp(&sides[b]));
        for (done, &axis) in axes.iter().enumerate() {
            let room: f64 = axes[done..].iter().map(|&axis| sides[axis]).product();
            let along = (sides[axis] * libm::pow(cells / room, ((3 - done) as f64).recip())).round().max(2.0);
            counts[axis] = along as u32 + 1;
            cells /= along;
        }
    }
    Ok(counts)
}

/// What to do with the key that is to blame for a size.
fn advice(key: &str) -> &'static str {
    match key {
        "" => "",
        "spacing" => "; raise it",
        _ => "; lower it",
    }
}

impl Size {
    const HUMAN: Self = Self { nodes: 32.0, links: 53.0, overhead: SKELETON_BYTES };

    pub fn of(assembly: &Assembly) -> Self {
        Self { nodes: assembly.nodes.len() as f64, links: assembly.links.len() as f64, overhead: BODY_BYTES }
    }

    /// Of a sheet of triangles with this many nodes.
    pub fn of_sheet(nodes: f64) -> Self {
        Self { nodes, links: 3.0 * nodes, overhead: 0.0 }
    }

    /// Of a braced lattice with this many nodes along each axis.
    pub fn of_lattice(counts: [f64; 3]) -> Self {
        let ([x, y, z], nodes) = (counts, counts.iter().product::<f64>());
        Self {
            nodes,
            links: 9.0 * nodes - 5.0 * (x * y + y * z + z * x) + 2.0 * (x + y + z),
            overhead: nodes * ELEMENT_BYTES,
        }
    }

    /// The same, of this body's material.
    fn of_solid(body: &Body, counts: [f64; 3]) -> Self {
        let lattice = Self::of_lattice(counts);
        let slice = lattice.nodes / counts.into_iter().fold(1.0, f64::max);
        let entries = 9.0 * lattice.nodes * slice;
        let has_matrix = body.youngs_modulus >= Some(STIFF) && entries <= MOST_ENTRIES as f64;
        let is_elastic = body.stiffness.is_none() && (body.kind != BodyKind::Box || body.youngs_modulus.is_some());
        let matrix = if has_matrix { entries * MATRIX_ENTRY_BYTES } else { 0.0 };
        Self { overhead: if is_elastic { lattice.overhead + matrix } else { 0.0 }, ..lattice }
    }

    pub fn of_tetrahedra(nodes: f64, tetrahedra: f64) -> Self {
        Self { nodes, links: nodes + tetrahedra, overhead: tetrahedra * ELEMENT_BYTES }
    }

    /// Without what a file or a skeleton brings, which is known only once it is made.
    fn foreseen(body: &Body) -> Checked<Self> {
        let each = |nodes: f64, links: f64| Self { nodes, links: nodes * links, overhead: 0.0 };
        let along = || resolution(body).map(|[count]| f64::from(count));
        let strand = if body.curl.is_some() { 3.0 } else { 1.0 };
        let generated = match body.kind {
            BodyKind::Rope => each(along()?, strand),
            BodyKind::Hair => each(along()? * f64::from(body.count.unwrap_or(STRANDS)), strand),
            BodyKind::Cloth => each(resolution::<2>(body)?.map(f64::from).iter().product(), 4.0),
            BodyKind::Box => Self::of_solid(body, box_resolution(body)?.map(f64::from)),
            BodyKind::Ball if body.sheet_key().is_some() => Self::of_sheet(10.0 * (along()? - 1.0).powi(2) + 2.0),
            BodyKind::Ball => Self::of_solid(body, [along()?; 3]),
            BodyKind::Liquid => {
                let nodes = Division::of(body)?.count;
                Self { nodes, links: 0.0, overhead: (nodes + body.nodes.len() as f64) * LIQUID_NODE_BYTES }
            }
            BodyKind::Ragdoll if body.file.is_none() => Self::HUMAN,
            BodyKind::Nodes | BodyKind::Ragdoll | BodyKind::Mesh | BodyKind::Vehicle => Self::default(),
        };
        let surface =
            if super::body::collides_with_itself(body) && body.kind == BodyKind::Cloth { generated.nodes } else { 0.0 };
        let generated = Self { overhead: generated.overhead + surface * SELF_COLLISION_BYTES, ..generated };
        let written: usize = body.rods.iter().map(|rod| rod.nodes.len()).sum();
        let of_rods = ROD_NODE_BYTES * if body.is_rod() { generated.nodes } else { written as f64 };
        let rays: f64 = body.wheels.iter().filter_map(|wheel| wheel.tyre).map(|tyre| f64::from(tyre.rays)).sum();
        Ok(generated
            + each(2.0 * rays, 4.0)
            + Self { nodes: body.nodes.len() as f64, links: body.links.len() as f64, overhead: BODY_BYTES + of_rods })
    }

    /// Returns it, unless a world cannot be this large. `key` is what to blame.
    pub fn checked(self, key: &str) -> Checked<Self> {
        for (count, most, what) in [(self.nodes, MOST_NODES, "nodes"), (self.links, MOST_LINKS, "links")] {
            if count > most {
                return Err(Fault::new(
                    key,
                    format!("brings the {what} to {count:.0}, and a world may have {most}{}", advice(key)),
                ));
            }
        }
        Ok(self)
    }

    /// Returns it, unless the memory that is available is too little to make this much more. `key` is what to blame.
    pub fn affordable(self, key: &str) -> Checked<Self> {
        let bytes = self.nodes * NODE_BYTES + self.links * LINK_BYTES + self.overhead;
        let refuse = |cause| {
            let advice = advice(key);
            Fault::new(key, format!("a world of {:.0} nodes and {:.0} links {cause}{advice}", self.nodes, self.links))
        };
        memory::check(bytes).map(|()| self).map_err(refuse)
    }

    /// With one more body, if there is room for it.
    pub fn and(self, body: &Body) -> Checked<Self> {
        let key = match body.kind {
            BodyKind::Liquid => "spacing",
            _ if body.resolution.is_some() => "resolution",
            _ => "",
        };
        let own = Self::foreseen(body)?;
        let total = (self + own).checked(key)?;
        own.affordable(key).map(|_| total)
    }

    pub fn times(self, count: u32) -> Self {
        let count = f64::from(count);
        Self { nodes: self.nodes * count, links: self.links * count, overhead: self.overhead * count }
    }
}

impl std::ops::Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            nodes: self.nodes + other.nodes,
            links: self.links + other.links,
            overhead: self.overhead + other.overhead,
        }
    }
}
