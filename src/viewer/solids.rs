//! Draws what collides, as wires over the stage: balls, capsules, faces and characters' skins.

use std::f32::consts::TAU;

use kiss3d::prelude::*;

use super::stage::Stage;
use crate::World;

const SOLID: Color = Color::new(0.95, 0.75, 0.0, 1.0);
const SKIN: Color = Color::new(0.0, 0.7, 0.75, 1.0);

/// A wire is drawn this share of the way to the camera, so that it is not lost in the surface that it lies on.
const LIFT: f32 = 0.002;

/// Of a ring.
const SIDES: u8 = 16;

/// A body with more balls and capsules than this has them drawn as points and lines.
const MANY: usize = 1000;

struct Pen<'a> {
    window: &'a mut Window,
    eye: Vec3,
}

impl Pen<'_> {
    fn line(&mut self, ends: [Vec3; 2], color: Color) {
        let [from, to] = ends.map(|end| end.lerp(self.eye, LIFT));
        self.window.draw_line(from, to, color, 1.0, false);
    }

    fn triangle(&mut self, [a, b, c]: [Vec3; 3], color: Color) {
        [[a, b], [b, c], [c, a]].into_iter().for_each(|side| self.line(side, color));
    }

    /// By its outline, as the camera sees it. It shows through whatever it is in.
    fn capsule(&mut self, ends: [Vec3; 2], radius: f32) {
        let (sight, eye) = ((ends[0] - self.eye).normalize_or(Vec3::Z), self.eye);
        let mut draw =
            |from: Vec3, to: Vec3| self.window.draw_line(eye.lerp(from, 0.2), eye.lerp(to, 0.2), SOLID, 1.5, false);
        let across = sight.cross(ends[1] - ends[0]).normalize_or(sight.any_orthonormal_vector()) * radius;
        let along = across.cross(sight);
        // Half a ring round each end.
        let point = |side: u8| {
            let (end, turns) =
                (usize::from(side <= SIDES / 2), f32::from(side - u8::from(side > SIDES / 2)) / f32::from(SIDES));
            ends[end] + across * (TAU * turns).cos() + along * (TAU * turns).sin()
        };
        (0..SIDES + 2).for_each(|side| draw(point(side), point((side + 1) % (SIDES + 2))));
    }
}

pub fn draw(window: &mut Window, stage: &Stage, world: &World) {
    let mut pen = Pen { window, eye: stage.camera.eye() };
    let to_stage = |radius: f64| (radius * stage.space.scale) as f32;
    for body in world.bodies() {
        let places: Vec<Vec3> = body.nodes().map(|node| stage.place(node)).collect();
        body.faces().iter().for_each(|face| pen.triangle(face.map(|node| places[node as usize]), SOLID));
        let capsules = body.capsules();
        for &(ends, radius) in &capsules {
            let ends = ends.map(|node| places[node as usize]);
            if capsules.len() > MANY { pen.line(ends, SOLID) } else { pen.capsule(ends, to_stage(radius)) }
        }
        for corners in body.tangible_skin().iter().flat_map(|skin| skin.corners()) {
            pen.triangle(corners.map(|corner| stage.space.to_stage(corner.into())), SKIN);
        }
    }
}
