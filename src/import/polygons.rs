//! What the formats that list polygons share: reading their numbers, and cutting them into triangles.

use crate::geometry::{Vector, area_normal, axes_toward};

/// The largest coordinate, as in a rig.
pub const FARTHEST: f64 = 1e9;

/// Of a polygon. Cutting a concave one into triangles takes up to the square of this.
const MOST_CORNERS: usize = 10_000;

#[derive(Default)]
pub struct Triangulation {
    triangles: Vec<Triangle>,
    /// How many polygons were concave, and how many had too few corners to make a triangle.
    concave: usize,
    flat: usize,
}

struct Triangle {
    polygon: usize,
    /// Of its corners, in the polygon.
    places: [usize; 3],
}

pub fn triangulate(polygons: &[Vec<u32>], vertices: &[Vector]) -> Triangulation {
    let mut made = Triangulation::default();
    for (polygon, corners) in polygons.iter().enumerate() {
        let points: Vec<Vector> = corners.iter().map(|&corner| vertices[corner as usize]).collect();
        let ears = ears(&points);
        made.concave += usize::from(ears.is_some());
        made.flat += usize::from(points.len() < 3);
        let fan = || (2..points.len()).map(|last| [0, last - 1, last]).collect();
        made.triangles.extend(ears.unwrap_or_else(fan).into_iter().map(|places| Triangle { polygon, places }));
    }
    made
}

impl Triangulation {
    /// Something of each triangle's corners, from its polygon and the corner's place in that.
    pub fn of_corners<T>(&self, value: impl Fn(usize, usize) -> T) -> Vec<[T; 3]> {
        self.triangles.iter().map(|own| own.places.map(|place| value(own.polygon, place))).collect()
    }

    /// Something of each triangle, from its polygon.
    pub fn of_polygons<T>(&self, value: impl Fn(usize) -> T) -> Vec<T> {
        self.triangles.iter().map(|own| value(own.polygon)).collect()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let counts = [
            (self.concave, "concave polygons were cut into triangles"),
            (self.flat, "faces have fewer than three corners, and are left out"),
        ];
        counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| format!("{count} {what}"))
    }
}

/// The triangles of a polygon, unless a fan from its first corner will do.
fn ears(points: &[Vector]) -> Option<Vec<[usize; 3]>> {
    let fan = || {
        points.get(1..).unwrap_or_default().windows(2).map(|edge| (edge[0] - points[0]).cross(&(edge[1] - points[0])))
    };
    let normal: Vector = fan().sum();
    fan().any(|own| own.dot(&normal) < 0.0).then_some(())?;
    if points.len() == 4 {
        return Some(vec![[1, 2, 3], [1, 3, 0]]);
    }
    let flatten = axes_toward(normal, Vector::zeros()).inverse();
    let flat = points.iter().map(|point| flatten * (point - points[0])).map(|point| [point.y, point.z]);
    let mut corners = Vec::<usize>::new();
    earcut::Earcut::new().earcut(flat, &[], &mut corners);
    let wound = |&[a, b, c]: &[usize; 3]| {
        if (points[b] - points[a]).cross(&(points[c] - points[a])).dot(&normal) < 0.0 { [a, c, b] } else { [a, b, c] }
    };
    let ears: Vec<[usize; 3]> = corners.as_chunks().0.iter().map(wound).collect();
    // An outline that crosses itself when it is flattened loses triangles, which would leave a hole.
    let covered: f64 = ears.iter().map(|ear| area_normal(ear.map(|corner| points[corner])).dot(&normal)).sum();
    (ears.len() + 2 == points.len() || (covered / normal.norm_squared() - 1.0).abs() < 1e-6).then_some(ears)
}

/// Every other triangle of a strip is wound the other way. One that repeats a corner only joins two strips.
pub fn strip_triangles(strip: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    let wound = |(place, run): (usize, &[u32])| [run[0], run[1 + place % 2], run[2 - place % 2]];
    strip.windows(3).enumerate().map(wound).filter(|&[a, b, c]| a != b && b != c && c != a)
}

pub fn check_corners(count: usize) -> Result<(), String> {
    if count > MOST_CORNERS {
        return Err(format!("a face has more than {MOST_CORNERS} vertices; export it as triangles"));
    }
    Ok(())
}

/// One number of a text file.
pub fn coordinate(word: Option<&str>) -> Result<f64, String> {
    let word = word.ok_or("a vertex needs three numbers")?;
    let number = word.parse().ok().filter(|number: &f64| number.abs() <= FARTHEST);
    number.ok_or_else(|| format!("`{word}` is not a coordinate; write a number such as -1.25, within ±1e9"))
}

/// Each with its number from 1.
pub fn lines(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.split('\n').zip(1..)
}
