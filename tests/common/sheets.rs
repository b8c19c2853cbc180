//! Meshes of triangles, and Cusick's test of drape.

use std::collections::HashSet;
use std::f64::consts::{PI, TAU};
use std::fmt::Write;

use serde_json::{Value, json};
use sinew::nalgebra::{Vector2, Vector3};
use sinew::{Files, Node, Rig, World};

use super::{G, faces, run, with};

#[derive(Clone, Default)]
pub struct Sheet {
    /// In m.
    pub points: Vec<Vector3<f64>>,
    pub triangles: Vec<[usize; 3]>,
    /// Of each point, or empty.
    pub uvs: Vec<[f64; 2]>,
}

impl Sheet {
    /// A level rectangle from the origin along X and Z, of square cells with this side. Their diagonals are random, and their
    /// corners are moved at random by up to a quarter of that, but not off the rim or the second row.
    pub fn irregular([across, along]: [usize; 2], side: f64) -> Self {
        let (mut sheet, mut random) = (Self::default(), fastrand::Rng::with_seed(1));
        for (i, k) in (0..=along).flat_map(|k| (0..=across).map(move |i| (i, k))) {
            let mut place = |index: usize, is_moved: bool| {
                side * (index as f64 + if is_moved { 0.5 * (random.f64() - 0.5) } else { 0.0 })
            };
            sheet.points.push(Vector3::new(place(i, i > 0 && i < across), 0.0, place(k, k > 1 && k < along)));
            if i > 0 && k > 0 {
                let here = sheet.points.len() - 1;
                let mut cell = [here - across - 2, here - 1, here, here - across - 1];
                cell.rotate_left(random.usize(..2));
                sheet.triangles.extend([[cell[0], cell[1], cell[2]], [cell[0], cell[2], cell[3]]]);
            }
        }
        sheet
    }

    /// A level disc of evenly spaced rings, each of which has `growth` more points than the last. Those are moved along it at random
    /// by up to the share `jitter` of their spacing.
    pub fn disc(radius: f64, rings: usize, growth: usize, jitter: f64) -> Self {
        let (mut sheet, mut random) = (Self::default(), fastrand::Rng::with_seed(2));
        sheet.points.push(Vector3::zeros());
        // Each point of a ring with its angle, ending with the first again.
        let mut inner = vec![(0, 0.0)];
        for ring in 1..=rings {
            let (count, mut outer) = (growth * ring, Vec::new());
            for step in 0..count {
                let angle = TAU * (step as f64 + jitter * (2.0 * random.f64() - 1.0)) / count as f64;
                outer.push((sheet.points.len(), angle));
                sheet.points.push(Vector3::new(angle.cos(), 0.0, angle.sin()) * (radius * ring as f64 / rings as f64));
            }
            outer.push((outer[0].0, outer[0].1 + TAU));
            let (mut i, mut o) = (0, 0);
            while i + 1 < inner.len() || o < count {
                // Take the shorter diagonal.
                if o == count || i + 1 < inner.len() && inner[i + 1].1 + inner[i].1 < outer[o + 1].1 + outer[o].1 {
                    sheet.triangles.push([inner[i].0, inner[i + 1].0, outer[o].0]);
                    i += 1;
                } else {
                    sheet.triangles.push([inner[i].0, outer[o + 1].0, outer[o].0]);
                    o += 1;
                }
            }
            inner = outer;
        }
        sheet
    }

    /// A closed surface of revolution about Y, of this many sides. Each ring is a radius and a height, from the bottom up.
    pub fn turned(rings: &[[f64; 2]], sides: usize) -> Self {
        let around = |&[radius, height]: &[f64; 2]| {
            let angles = (0..sides).map(move |side| TAU * side as f64 / sides as f64);
            angles.map(move |angle| Vector3::new(radius * angle.cos(), height, radius * angle.sin()))
        };
        let mut sheet = Self { points: rings.iter().flat_map(around).collect(), ..Self::default() };
        let (bottom, top, last_ring) = (sheet.points.len(), sheet.points.len() + 1, sides * (rings.len() - 1));
        sheet.points.extend([rings[0], rings[rings.len() - 1]].map(|[_, height]| Vector3::y() * height));
        for (side, next) in (0..sides).map(|side| (side, (side + 1) % sides)) {
            sheet.triangles.extend([[bottom, side, next], [top, last_ring + next, last_ring + side]]);
            for (low, high) in (0..last_ring).step_by(sides).map(|ring| (ring, ring + sides)) {
                sheet.triangles.extend([[low + side, high + side, high + next], [low + side, high + next, low + next]]);
            }
        }
        sheet
    }

    /// With each point moved so.
    pub fn mapped(&self, map: impl Fn(Vector3<f64>) -> Vector3<f64>) -> Self {
        Self { points: self.points.iter().copied().map(map).collect(), ..self.clone() }
    }

    /// The indices of the points that pass a test.
    pub fn select(&self, test: impl Fn(Vector3<f64>) -> bool) -> Vec<usize> {
        (0..self.points.len()).filter(|&index| test(self.points[index])).collect()
    }

    /// A world whose first body is this, with these keys. `rig` has the rig's other keys, and any other bodies.
    pub fn world(&self, keys: Value, mut rig: Value) -> World {
        let mut text = String::new();
        self.points.iter().for_each(|point| writeln!(text, "v {} {} {}", point.x, point.y, point.z).unwrap());
        self.uvs.iter().for_each(|[u, v]| writeln!(text, "vt {u} {v}").unwrap());
        let corner =
            |index: usize| if self.uvs.is_empty() { format!("{}", index + 1) } else { format!("{0}/{0}", index + 1) };
        self.triangles.iter().for_each(|triangle| writeln!(text, "f {}", triangle.map(corner).join(" ")).unwrap());
        let mut files = Files::new();
        files.insert("sheet.obj", text);
        let body = with(json!({ "name": "sheet", "type": "mesh", "file": "sheet.obj", "solid": false }), keys);
        let others = rig["bodies"].as_array().cloned().unwrap_or_default();
        rig["bodies"] = [vec![body], others].concat().into();
        files.insert("rig.json", rig.to_string());
        super::on_test_device(World::new(&Rig::open_in(&files, "rig.json").unwrap()).unwrap())
    }
}

/// A disc of 30 cm is held over its middle 18 cm. Returns the share of the rest's shadow that is left once it hangs, in %.
pub fn drape_coefficient(disc: &Sheet, material: &str) -> f64 {
    const PIXEL: f64 = 1e-3;
    let pins = disc.select(|point| point.norm() < 0.09 + 1e-9);
    let mut world =
        disc.world(json!({ "material": material, "pins": pins, "drag": 12, "self_collision": false }), json!({}));
    // It can rest in several numbers of folds, and each one more adds about 2 points. So every disc is started in six.
    for _ in 0..15 {
        let wave =
            |(node, point): (Node, &Vector3<f64>)| (node.id(), node.mass() * G * (6.0 * point.z.atan2(point.x)).cos());
        let lifts: Vec<_> = world.nodes().zip(&disc.points).filter(|(node, _)| !node.is_pinned()).map(wave).collect();
        lifts.into_iter().for_each(|(node, lift)| world.add_force(node, [0.0, lift, 0.0]).unwrap());
        world.step().unwrap();
    }
    run(&mut world, 0.75);

    let mut shadow = HashSet::new();
    for (_, corners) in faces(&world) {
        let [a, b, c] = corners.map(|corner| corner.xz().coords / PIXEL);
        let (low, high) = (a.inf(&b).inf(&c), a.sup(&b).sup(&c));
        for x in low.x as i32 - 1..=high.x as i32 {
            for z in low.y as i32 - 1..=high.y as i32 {
                let centre = Vector2::new(f64::from(x) + 0.5, f64::from(z) + 0.5);
                let sides = [[a, b], [b, c], [c, a]].map(|[from, to]| (to - from).perp(&(centre - from)));
                if sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0) {
                    shadow.insert([x, z]);
                }
            }
        }
    }
    let [held, whole] = [0.09, 0.15].map(|radius| PI * radius * radius);
    100.0 * (shadow.len() as f64 * PIXEL * PIXEL - held) / (whole - held)
}
