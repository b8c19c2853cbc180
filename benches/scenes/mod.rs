//! The scenes that Sinew is timed on. Nothing sleeps, and links are rigid and undamped unless stated.

pub mod dam;

use serde_json::{Value, json};
use sinew::nalgebra::{Rotation3, Vector3};

/// The radius of every node, in m.
pub const NODE_RADIUS: f64 = 0.01;

/// The sphere that a scene may have: the height of its centre, and its radius, in m.
pub const SPHERE: f64 = 0.5;

#[derive(Clone, Default)]
pub struct Scene {
    pub name: String,
    /// In m.
    pub positions: Vec<[f64; 3]>,
    /// In kg.
    pub masses: Vec<f64>,
    /// The first this many nodes are pinned.
    pub pins: usize,
    pub links: Vec<[usize; 2]>,
    /// The surface, for engines that collide by it.
    pub faces: Vec<[usize; 3]>,
    /// Three nodes along a line, or an edge's two and its wings; and the stiffness of each, in N·m per radian.
    pub bends: Vec<Vec<usize>>,
    pub bending: f64,
    /// Boxes that keep their volume.
    pub cells: Vec<[usize; 8]>,
    /// How many like bodies the nodes are shared among, each with all the links and faces. 0 is one.
    pub copies: usize,
    /// Of each link between its two nodes: the frequency in Hz, and the damping ratio.
    pub spring: Option<[f64; 2]>,
    pub self_collision: bool,
    pub ground: bool,
    pub sphere: bool,
    pub frames: usize,
    /// Roughly where the centre of mass would come to rest, in m.
    pub resting_height: f64,
}

impl Scene {
    /// A level sheet, 2 m square, pinned along one edge.
    pub fn curtain(side: usize) -> Self {
        Self { name: format!("curtain-{side}"), pins: side, resting_height: 2.0, ..Self::sheet(side, 3.0, None) }
    }

    /// The curtain, hung from the two ends of that edge.
    pub fn corners(side: usize) -> Self {
        let mut scene = Self { name: format!("corners-{side}"), pins: 2, ..Self::curtain(side) };
        // Pins come first.
        scene.positions.swap(1, side - 1);
        for node in scene.links.as_flattened_mut().iter_mut().chain(scene.faces.as_flattened_mut()) {
            if [1, side - 1].contains(node) {
                *node = side - *node;
            }
        }
        scene
    }

    /// The curtain, with about the rigidity of denim across every inner edge.
    pub fn bending(side: usize) -> Self {
        let (curtain, mut wings) = (Self::curtain(side), std::collections::BTreeMap::new());
        let edges = curtain.faces.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]);
        let bends = edges.filter_map(|[a, b, c]| Some(vec![a, b, c, wings.insert([a.min(b), a.max(b)], c)?])).collect();
        Self { name: format!("bending-{side}"), bends, bending: 2e-4, ..curtain }
    }

    /// Strands of 20 nodes, 0.4 m long and 0.4 g, let go level from a ring.
    pub fn hair(count: usize) -> Self {
        let position = |node: usize| {
            let (sin, cos) = (std::f64::consts::TAU * (node % count) as f64 / count as f64).sin_cos();
            let radius = 0.5 + 0.4 * (node / count) as f64 / 19.0;
            [radius * cos, 3.0, radius * sin]
        };
        Self {
            name: format!("hair-{count}"),
            positions: (0..20 * count).map(position).collect(),
            masses: vec![2e-5; 20 * count],
            pins: count,
            links: (0..19 * count).map(|node| [node, node + count]).collect(),
            bends: (0..18 * count).map(|node| vec![node, node + count, node + 2 * count]).collect(),
            bending: 6e-5,
            frames: 120,
            resting_height: 2.8,
            ..Self::default()
        }
    }

    /// The lattice that Sinew fills a closed mesh with, made rigid and dropped 0.5 m.
    pub fn solid(name: &str, file: &std::path::Path) -> sinew::Result<Self> {
        let rig = json!({ "bodies": [{ "type": "mesh", "file": file, "solid": true, "resolution": 12, "stiffness": 1, "incompressible": true }] });
        let (rig, _) = sinew::Rig::from_json(&rig.to_string())?.spelled_out()?;
        let (world, written) =
            (sinew::World::new(&rig)?, serde_json::from_str::<Value>(&rig.to_json()).expect("it is JSON"));
        let lift = 0.5 - world.nodes().map(|node| node.position().y).fold(f64::MAX, f64::min);
        let masses: Vec<f64> = world.nodes().map(|node| node.mass()).collect();
        let centre =
            world.nodes().map(|node| node.position().y * node.mass()).sum::<f64>() / masses.iter().sum::<f64>();
        Ok(Self {
            name: name.to_owned(),
            positions: world.nodes().map(|node| (node.position() + Vector3::y() * lift).into()).collect(),
            masses,
            links: world.links().map(|link| link.ends.map(|end| end.id().index())).collect(),
            faces: world.bodies().flat_map(|body| body.faces()).map(|face| face.map(|node| node as usize)).collect(),
            cells: serde_json::from_value(written["bodies"][0]["cells"].clone()).expect("a solid has cells"),
            ground: true,
            frames: 120,
            resting_height: centre + lift - 0.5,
            ..Self::default()
        })
    }

    /// The curtain, of irregular triangles.
    pub fn ragged(side: usize) -> Self {
        let sheet = Self::sheet(side, 3.0, Some(fastrand::Rng::with_seed(1)));
        Self { name: format!("ragged-{side}"), pins: side, resting_height: 2.0, ..sheet }
    }

    /// The same sheet, free, dropped on a sphere.
    pub fn drape(side: usize) -> Self {
        Self {
            name: format!("drape-{side}"),
            ground: true,
            sphere: true,
            resting_height: 0.5,
            ..Self::sheet(side, 1.2, None)
        }
    }

    /// The drape, colliding with itself.
    pub fn folding(side: usize) -> Self {
        Self { name: format!("folding-{side}"), self_collision: true, ..Self::drape(side) }
    }

    /// Soft 0.5 m cubes of 27 nodes and 25 kg, turned at random, dropped in four layers.
    pub fn pile(count: usize) -> Self {
        let (cube, mut random) = (Self::lattice(3), fastrand::Rng::with_seed(1));
        let side = (count as f64 / 4.0).sqrt().ceil() as usize;
        let mut positions = Vec::new();
        for index in 0..count {
            let [x, y, z] = [(); 3].map(|()| std::f64::consts::TAU * random.f64());
            let place = Vector3::new(index % side, index / side / side, index / side % side);
            let center = place.map(|step| 0.95 * step as f64 + 0.05 * random.f64()) + Vector3::y() * 0.5;
            let turned =
                |&point: &[f64; 3]| Rotation3::from_euler_angles(x, y, z) * (Vector3::from(point) - Vector3::y());
            positions.extend(cube.positions.iter().map(|point| <[f64; 3]>::from(center + turned(point) * 0.5)));
        }
        let (name, masses) = (format!("pile-{count}"), vec![25.0 / 27.0; positions.len()]);
        Self {
            name,
            positions,
            masses,
            copies: count,
            spring: Some([30.0, 0.25]),
            frames: 180,
            resting_height: 0.6,
            ..cube
        }
    }

    /// The nodes of each body.
    pub fn bodies(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let size = self.positions.len() / self.copies.max(1);
        (0..self.copies.max(1)).map(move |copy| copy * size..(copy + 1) * size)
    }

    /// A level chain of a hundred 10 g nodes, with 10 kg on its end.
    pub fn chain() -> Self {
        Self {
            name: "chain".to_owned(),
            positions: (0..=100).map(|index| [0.02 * f64::from(index), 3.0, 0.0]).collect(),
            masses: (0..=100).map(|index| if index == 100 { 10.0 } else { 0.01 }).collect(),
            pins: 1,
            links: (0..100).map(|index| [index, index + 1]).collect(),
            frames: 180,
            resting_height: 1.09,
            ..Self::default()
        }
    }

    /// A braced 1 m cube of 100 kg, dropped 0.5 m.
    pub fn lattice(side: usize) -> Self {
        let count = side * side * side;
        let (masses, strides) = (vec![100.0 / count as f64; count], [1, side, side * side]);
        let mut scene = Self {
            name: format!("lattice-{side}"),
            masses,
            ground: true,
            frames: 120,
            resting_height: 0.51,
            ..Self::default()
        };
        for node in 0..count {
            let place = strides.map(|stride| node / stride % side);
            let [x, y, z] = place.map(|index| index as f64 / (side - 1) as f64);
            scene.positions.push([x - 0.5, y + 0.5, z - 0.5]);
            // In this order, Bullet is stable at the fewest substeps.
            let axes = (0..3).filter(|&axis| place[axis] + 1 < side);
            scene.links.extend(axes.clone().map(|axis| [node, node + strides[axis]]));
            for axis in axes {
                let (other, normal) = ((axis + 1) % 3, (axis + 2) % 3);
                let [a, b, c, d] =
                    [0, strides[axis], strides[axis] + strides[other], strides[other]].map(|step| node + step);
                if place[other] + 1 < side {
                    scene.links.extend([[a, c], [b, d]]);
                    scene.faces.extend([[a, b, c], [a, c, d]].into_iter().filter(|_| place[normal] + 1 == side));
                    scene.faces.extend([[a, c, b], [a, d, c]].into_iter().filter(|_| place[normal] == 0));
                }
            }
        }
        scene
    }

    fn sheet(side: usize, height: f64, mut random: Option<fastrand::Rng>) -> Self {
        let mut scene = Self { masses: vec![0.8 / (side * side) as f64; side * side], frames: 120, ..Self::default() };
        for node in 0..side * side {
            let (column, row) = (node % side, node / side);
            let [x, z] = [column, row].map(|index| {
                let jitter = random.as_mut().filter(|_| row > 0).map_or(0.0, |random| 0.5 * random.f64() - 0.25);
                2.0 * (index as f64 + jitter) / (side - 1) as f64 - 1.0
            });
            scene.positions.push([x, height, z]);
            let (right, below) = (column + 1 < side, row + 1 < side);
            scene.links.extend(
                [(right, 1), (below, side)].into_iter().filter(|link| link.0).map(|link| [node, node + link.1]),
            );
            if right && below {
                let mut cell = [node, node + side, node + side + 1, node + 1];
                cell.rotate_left(random.as_mut().map_or(0, |random| random.usize(..2)));
                scene.links.push([cell[0], cell[2]]);
                scene.faces.extend([[cell[0], cell[1], cell[2]], [cell[0], cell[2], cell[3]]]);
            }
        }
        scene
    }

    /// The scene in Sinew, with these solver settings.
    pub fn world(&self, mut solver: Value) -> sinew::World {
        let link = |ends: &[usize; 2]| match self.spring {
            None => json!({ "nodes": ends }),
            Some([hertz, ratio]) => {
                let (mass, rate) = (0.5 * self.masses[0], std::f64::consts::TAU * hertz);
                json!({ "nodes": ends, "stiffness": mass * rate * rate, "damping": 2.0 * ratio * mass * rate })
            }
        };
        let node = |index: usize| json!({ "position": self.positions[index], "mass": self.masses[index], "pinned": index < self.pins });
        let bends: Value =
            self.bends.iter().map(|nodes| json!({ "nodes": nodes, "stiffness": self.bending })).collect();
        let body = |nodes: std::ops::Range<usize>| {
            let (nodes, links): (Value, Value) = (nodes.map(node).collect(), self.links.iter().map(link).collect());
            json!({ "node_radius": NODE_RADIUS, "self_collision": self.self_collision, "nodes": nodes, "links": links,
                "faces": self.faces, "bends": bends, "cells": self.cells })
        };
        let ground = self.ground.then(|| json!({ "type": "plane" }));
        let sphere = self.sphere.then(|| json!({ "type": "sphere", "center": [0, SPHERE, 0], "radius": SPHERE }));
        solver["sleep"] = json!(false);
        world(&json!({
            "solver": solver,
            "colliders": ground.into_iter().chain(sphere).collect::<Vec<_>>(),
            "bodies": self.bodies().map(body).collect::<Value>(),
        }))
    }
}

pub fn world(rig: &Value) -> sinew::World {
    sinew::Rig::from_json(&rig.to_string()).and_then(|rig| sinew::World::new(&rig)).expect("the scenes are valid rigs")
}
