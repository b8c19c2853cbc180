//! Where a ray meets simple shapes. Each answer is a multiple of its direction, from 0 up.

use super::{Bounds, Vector, area_normal};

#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: Vector,
    pub direction: Vector,
}

impl Ray {
    pub fn at(self, along: f64) -> Vector {
        self.origin + self.direction * along
    }

    /// From either side.
    pub fn to_plane(self, point: Vector, normal: Vector) -> Option<f64> {
        Some((point - self.origin).dot(&normal) / self.direction.dot(&normal))
            .filter(|&along| along >= 0.0 && along.is_finite())
    }

    /// From either side. A ray through an edge meets both of its triangles.
    pub fn to_triangle(self, corners: [Vector; 3]) -> Option<f64> {
        let [a, b, c] = corners.map(|corner| corner - self.origin);
        let sides = Vector::from([a.cross(&b), b.cross(&c), c.cross(&a)].map(|side| side.dot(&self.direction)));
        (sides.min() >= 0.0 || sides.max() <= 0.0).then(|| self.to_plane(corners[0], area_normal(corners)))?
    }

    /// Zero from inside.
    pub fn to_box(self, bounds: &Bounds) -> Option<f64> {
        let (mut enters, mut leaves) = (0.0, f64::INFINITY);
        for axis in 0..3 {
            let [low, high] = [bounds.low[axis], bounds.high[axis]].map(|side| side - self.origin[axis]);
            if self.direction[axis] != 0.0 {
                let [a, b] = [low, high].map(|side| side / self.direction[axis]);
                (enters, leaves) = (a.min(b).max(enters), a.max(b).min(leaves));
            } else if low > 0.0 || high < 0.0 {
                return None;
            }
        }
        (enters <= leaves).then_some(enters)
    }

    /// Zero from inside.
    pub fn to_ball(self, center: Vector, radius: f64) -> Option<f64> {
        let (arm, speed_squared) = (center - self.origin, self.direction.norm_squared());
        if arm.norm_squared() < radius * radius {
            return Some(0.0);
        }
        let nearest = arm.dot(&self.direction) / speed_squared;
        let half_chord = ((radius * radius - (arm - self.direction * nearest).norm_squared()) / speed_squared).sqrt();
        Some(nearest - half_chord).filter(|&along| along >= 0.0)
    }

    /// Zero from inside.
    pub fn to_capsule(self, [a, b]: [Vector; 2], radius: f64) -> Option<f64> {
        let side = (b - a).try_normalize(0.0).and_then(|axis| {
            let across = |vector: Vector| vector - axis * vector.dot(&axis);
            let flattened = Self { origin: across(self.origin - a), direction: across(self.direction) };
            let along = flattened.to_ball(Vector::zeros(), radius)?;
            (0.0..=(b - a).norm()).contains(&(self.at(along) - a).dot(&axis)).then_some(along)
        });
        [side, self.to_ball(a, radius), self.to_ball(b, radius)].into_iter().flatten().reduce(f64::min)
    }
}
