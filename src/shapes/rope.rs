//! Lines of nodes: a rope along +X or in a loop, ropes along a mesh's lines, and hair that grows from a surface or along curves.

use std::f64::consts::TAU;

use super::assembly::{Assembly, Link, Spring};
use super::mesh;
use super::size::{STRANDS, Size, resolution};
use crate::error::{Checked, Fault};
use crate::geometry::{Pose, Rng, Vector, area_normal, axes_toward, cube, turn_about};
use crate::import::{Location, Model};
use crate::rig::{Body, GRAVITY, Rod};

/// In kg/m. A strand of hair stands for a wisp of about a hundred.
const ROPE: f64 = 0.1;
const WISP: f64 = 1e-3;

/// In m.
const ROPE_RADIUS: f64 = 0.01;

/// By default, hair and curled rope droop over this length, in m.
const BENDING_LENGTH: f64 = 0.05;

/// A round rod's stiffness against bending over that against twisting, at a Poisson's ratio of 0.3.
const BENDING_OVER_TWISTING: f64 = 1.3;

/// A strand's root is sought this many times before its region is taken to miss the surface.
const TRIES: u32 = 10_000;

/// What every strand of a body has in common.
struct Strand<'a> {
    body: &'a Body,
    /// From the root along +X, in m.
    points: Vec<Vector>,
    /// Between nodes, in m, and of each, in kg.
    spacing: f64,
    node_mass: f64,
    /// In N·m².
    bending: f64,
}

impl<'a> Strand<'a> {
    /// By default it has this length in m, and this mass in kg/m. There are `strands` of them.
    fn new(body: &'a Body, length: f64, mass_per_length: f64, strands: u32, stiff: bool) -> Checked<Self> {
        let ([count], length) = (resolution(body)?, body.length.unwrap_or(length));
        if body.is_loop && count < 3 {
            return Err(Fault::new("resolution", "must be at least 3 for a loop"));
        }
        let spacing = length * body.scale() / f64::from(if body.is_loop { count } else { count - 1 });
        let point = |index: u32| {
            if body.is_loop {
                let radius = 0.5 * spacing / libm::sin(0.5 * TAU / f64::from(count));
                let (sin, cos) = libm::sincos(TAU * f64::from(index) / f64::from(count));
                return Vector::new(cos, 0.0, sin) * radius;
            }
            let along = length * body.scale() * f64::from(index) / f64::from(count - 1);
            let Some(curl) = body.curl else { return Vector::x() * along };
            let turns = along / body.scale() / libm::hypot(TAU * curl.radius, curl.pitch);
            let (sin, cos) = libm::sincos(TAU * turns);
            Vector::new(curl.pitch.abs() * turns, curl.radius * (cos - 1.0), curl.radius * sin * curl.pitch.signum())
                * body.scale()
        };
        if let Some(curl) =
            body.curl.filter(|curl| length / f64::from(count - 1) > 0.25 * libm::hypot(TAU * curl.radius, curl.pitch))
        {
            let needed = 1.0 + (4.0 * length / libm::hypot(TAU * curl.radius, curl.pitch)).ceil();
            return Err(Fault::new(
                "resolution",
                format!("is too low for the curl, which takes 4 nodes a turn; raise it to {needed}"),
            ));
        }
        let mass = body.mass.map_or(mass_per_length * length, |mass| mass / f64::from(strands));
        let usual = if stiff || body.curl.is_some() {
            mass / (length * body.scale()) * GRAVITY * cube(BENDING_LENGTH)
        } else {
            0.0
        };
        let usual = usual.max(BENDING_OVER_TWISTING * body.twisting.unwrap_or(0.0));
        let node_mass = mass / f64::from(count);
        Ok(Self {
            body,
            points: (0..count).map(point).collect(),
            spacing,
            node_mass,
            bending: body.bending.unwrap_or(usual),
        })
    }

    /// Returns its first node.
    fn grow(&self, root: Pose, collides: bool, assembly: &mut Assembly) -> u32 {
        let &Self { body, spacing, node_mass, bending, .. } = self;
        let first = assembly.nodes.len() as u32;
        // Unless it is a rod, bends keep only how sharply it curves. Springs that skip two nodes keep a curl from
        // kinking, and springs from turn to turn give it the stiffness of a coil.
        let braces = body.curl.filter(|_| !body.is_rod()).map(|curl| {
            let (radius, turn) =
                (curl.radius * body.scale(), libm::hypot(TAU * curl.radius, curl.pitch) * body.scale());
            let nodes_a_turn = (turn / spacing).round();
            [
                (3, 4.0 * bending / cube(spacing)),
                (nodes_a_turn as u32, bending / (radius * radius * turn * nodes_a_turn)),
            ]
        });
        let strength = body.strength.map_or(f32::INFINITY, |strength| strength as f32);
        let link = |ends| Link { collides, strength, ..Link::rod(ends, Spring::stated(node_mass, body)) };
        for (index, &point) in self.points.iter().enumerate() {
            let here = assembly.node(root.transform_point(&point.into()).coords, node_mass);
            assembly.links.extend((index > 0).then(|| link([here - 1, here])));
            if index > 1 && !body.is_rod() {
                assembly.bend(&[here - 2, here - 1, here], bending / spacing);
            }
            for (reach, stiffness) in braces.into_iter().flatten().filter(|brace| index as u32 >= brace.0) {
                let spring = Spring::damped(stiffness, node_mass, body);
                assembly.links.push(Link { collides: false, brace: true, ..Link::rod([here - reach, here], spring) });
            }
        }
        let nodes = first..assembly.nodes.len() as u32;
        assembly.links.extend(body.is_loop.then(|| link([nodes.end - 1, first])));
        if body.is_rod() {
            let [twisting, twist] = [body.twisting, body.twist].map(Option::unwrap_or_default);
            assembly.rods.push(Rod { nodes: nodes.collect(), bending, twisting, is_loop: body.is_loop, twist });
        }
        first
    }
}

pub fn generate(body: &Body) -> Checked<Assembly> {
    let mut rope = Assembly::new(body, ROPE_RADIUS);
    Strand::new(body, 1.0, ROPE, 1, false)?.grow(Pose::identity(), true, &mut rope);
    rope.name(0, "start");
    rope.name(rope.nodes.len() as u32 - 1, "end");
    Ok(rope)
}

/// A link for each line, between nodes at these points, which are in m and scaled.
pub fn along(body: &Body, points: &[Vector], lines: &[[u32; 2]]) -> Assembly {
    let (mut ropes, mut masses) = (Assembly::new(body, ROPE_RADIUS), vec![0.0; points.len()]);
    for line in lines {
        let [a, b] = line.map(|end| end as usize);
        let mass = ROPE * (points[b] - points[a]).norm() / body.scale();
        masses[a] += 0.5 * mass;
        masses[b] += 0.5 * mass;
    }
    let mean_mass = body.mass.unwrap_or(masses.iter().sum()) / points.len() as f64;
    points.iter().zip(masses).for_each(|(&point, mass)| _ = ropes.node(point, mass));
    lines.iter().for_each(|&[a, b]| ropes.link(a, b, Spring::stated(mean_mass, body)));
    ropes
}

/// Each strand's first two nodes are pinned, so that it leaves the surface upright. `folder` is
/// what the body's file is relative to.
pub fn generate_hair(body: &Body, folder: &Location) -> Checked<Assembly> {
    let (count, mut hair) = (body.count.unwrap_or(STRANDS), Assembly::new(body, 0.002));
    let model = body.file.is_some().then(|| mesh::read(body, folder, &mut hair.warnings)).transpose()?;
    if let Some(model) = model.as_ref().filter(|model| model.is_lines()) {
        return grow_along(body, model, hair);
    }
    let strand = Strand::new(body, 0.3, WISP, count, true)?;
    let scalp = model.map(|model| mesh::surface(body, &model, &mut hair.warnings)).transpose()?;
    let areas: Vec<f64> = scalp.iter().flat_map(|scalp| scalp.running_areas()).collect();
    for index in 0..count {
        let mut rng = Rng::new(body.seed.unwrap_or(0), index.into());
        let mut spot = || match &scalp {
            Some(scalp) => {
                let corners = scalp.triangles[rng.pick(&areas)].map(|corner| scalp.vertices[corner as usize]);
                (rng.in_triangle(corners), area_normal(corners))
            }
            None => {
                let normal = rng.direction(if body.region.is_some() { -1.0 } else { 0.0 }).yxz();
                (normal * (body.radius.unwrap_or(0.1) * body.scale()), normal)
            }
        };
        let mut spots = std::iter::repeat_with(&mut spot).take(TRIES as usize);
        let found =
            spots.find(|(point, _)| body.region.is_none_or(|region| region.holds((point / body.scale()).into())));
        let (point, normal) =
            found.ok_or_else(|| Fault::new("region", "holds too little of the surface to grow hair from"))?;
        let axes = axes_toward(normal, Vector::y()) * turn_about(Vector::x() * (360.0 * rng.share()));
        let first = strand.grow(Pose::from_parts(point.into(), axes), false, &mut hair) as usize;
        hair.nodes[first..first + 2].iter_mut().for_each(|node| node.pinned = true);
    }
    Ok(hair)
}

/// A strand for each run of the model's lines that go on one from another, with its root at the first.
fn grow_along(body: &Body, model: &Model, mut hair: Assembly) -> Checked<Assembly> {
    let keys = [
        ("count", body.count.is_some()),
        ("length", body.length.is_some()),
        ("curl", body.curl.is_some()),
        ("region", body.region.is_some()),
        ("seed", body.seed.is_some()),
    ];
    if let Some((key, _)) = keys.into_iter().find(|key| key.1) {
        return Err(Fault::new(key, "means nothing for hair along a file's curves, which are its strands; remove it"));
    }
    let runs = model.lines.chunk_by(|first, second| first[1] == second[0]);
    let points = |run: &[[u32; 2]]| {
        let vertices = [run[0][0]].into_iter().chain(run.iter().map(|line| line[1]));
        Vec::from_iter(vertices.map(|vertex| model.mesh.vertices[vertex as usize]))
    };
    let curves = Vec::from_iter(runs.map(points).filter(|curve| length_of(curve) > 0.0));
    if curves.is_empty() {
        return Err(Fault::new("file", "it has no faces, and no line of any length"));
    }
    let [count] = resolution(body)?;
    Size::default().and(&Body { count: Some(curves.len() as u32), ..body.clone() })?.affordable("file")?;
    for curve in &curves {
        let mut strand = Strand::new(body, length_of(curve) / body.scale(), WISP, curves.len() as u32, true)?;
        strand.points = resampled(curve, count);
        let first = strand.grow(Pose::identity(), false, &mut hair) as usize;
        hair.nodes[first..first + 2].iter_mut().for_each(|node| node.pinned = true);
    }
    Ok(hair)
}

/// In m.
fn length_of(curve: &[Vector]) -> f64 {
    curve.windows(2).map(|ends| (ends[1] - ends[0]).norm()).sum()
}

/// This many points, evenly spaced along it from end to end.
fn resampled(curve: &[Vector], count: u32) -> Vec<Vector> {
    let spacing = length_of(curve) / f64::from(count - 1);
    let (mut points, mut passed) = (vec![curve[0]], 0.0);
    for ends in curve.windows(2) {
        let length = (ends[1] - ends[0]).norm();
        while points.len() + 1 < count as usize && points.len() as f64 * spacing < passed + length {
            points.push(ends[0].lerp(&ends[1], (points.len() as f64 * spacing - passed) / length));
        }
        passed += length;
    }
    points.push(curve[curve.len() - 1]);
    points
}
