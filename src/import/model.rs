//! A mesh as its file has it.

use super::gltf::Gltf;
use crate::error::{Checked, Fault};
use crate::geometry::{Mesh, Vector, area_normal, axes_toward};

/// The largest coordinate, as in a rig.
const FARTHEST: f64 = 1e9;

/// Of a polygon. Cutting a concave one into triangles takes up to the square of this.
const MOST_CORNERS: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub mesh: Mesh,
    /// Of each triangle's corners, from a picture's top left; or empty.
    pub uvs: Vec<[[f32; 2]; 3]>,
    /// The red, green and blue of each vertex, from 0 to 1; or empty.
    pub colors: Vec<[f64; 3]>,
    /// The vertices of each object or group that has a name.
    pub groups: Vec<(String, Vec<u32>)>,
    /// The file of the picture that colours all of it.
    pub texture: Option<Vec<u8>>,
    /// What was left out or split.
    pub warnings: Vec<String>,
}

impl Model {
    /// Every mesh of the scene, where its node puts it.
    pub fn of_scene(gltf: &Gltf) -> Self {
        let (mut model, globals) =
            (Self { warnings: gltf.warnings.clone(), ..Self::default() }, gltf.globals(&gltf.locals(), |_| None));
        for piece in &gltf.pieces {
            let (first, count) = (model.mesh.vertices.len() as u32, piece.mesh.vertices.len());
            model.mesh.vertices.extend(piece.vertices(&globals));
            model
                .mesh
                .triangles
                .extend(piece.mesh.triangles.iter().map(|triangle| triangle.map(|corner| first + corner)));
            model.uvs.extend(&piece.uvs);
            model.uvs.resize(model.mesh.triangles.len(), Default::default());
            model.colors.extend(&piece.colors);
            model.colors.resize(model.mesh.vertices.len(), [1.0; 3]);
            model.groups.push((piece.name.clone(), (first..first + count as u32).collect()));
        }
        model.uvs.truncate(if gltf.pieces.iter().all(|piece| piece.uvs.is_empty()) { 0 } else { usize::MAX });
        model.colors.truncate(if gltf.pieces.iter().all(|piece| piece.colors.is_empty()) { 0 } else { usize::MAX });
        let shared = gltf.pieces.first().and_then(|first| {
            first.texture.clone().filter(|_| gltf.pieces.iter().all(|piece| piece.texture == first.texture))
        });
        Self { texture: shared.map(|bytes| gltf.package.bin[bytes].to_vec()), ..model }
    }

    /// Adds polygons, whose corners must exist, as triangles. Returns each triangle's polygon, and its corners' places in that.
    pub fn add_polygons(&mut self, polygons: &[Vec<u32>]) -> Vec<(usize, [usize; 3])> {
        let (mut sources, mut concave) = (Vec::new(), 0);
        for (index, polygon) in polygons.iter().enumerate() {
            let points: Vec<Vector> = polygon.iter().map(|&corner| self.mesh.vertices[corner as usize]).collect();
            let ears = ears(&points);
            concave += usize::from(ears.is_some());
            let fan = || (2..points.len()).map(|last| [0, last - 1, last]).collect();
            sources.extend(ears.unwrap_or_else(fan).into_iter().map(|places| (index, places)));
        }
        self.mesh
            .triangles
            .extend(sources.iter().map(|&(polygon, places)| places.map(|place| polygons[polygon][place])));
        self.warnings.extend((concave > 0).then(|| format!("{concave} concave polygons were cut into triangles")));
        sources
    }

    pub fn checked(self) -> Checked<Self> {
        if !self.mesh.vertices.iter().flatten().all(|part| part.abs() <= FARTHEST) {
            return Err(Fault::new("", "has a coordinate that is not a number, or is beyond ±1e9"));
        }
        match (self.mesh.triangles.len(), self.mesh.area()) {
            (0, _) => Err(Fault::new("", "has no faces; export it as a polygon mesh")),
            (_, 0.0) => Err(Fault::new("", "has no face with any area")),
            _ => Ok(self),
        }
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

pub fn check_corners(count: usize) -> Result<(), String> {
    match count {
        ..3 => Err("a face needs at least three vertices".into()),
        3..=MOST_CORNERS => Ok(()),
        _ => Err(format!("a face has more than {MOST_CORNERS} vertices; export it as triangles")),
    }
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
