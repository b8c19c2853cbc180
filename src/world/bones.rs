//! Reading a body's bones, and the skin that they carry.

use std::borrow::Cow;

use nalgebra::{Affine3, Matrix4, Point3};

use super::Body;
use crate::geometry::Pose;
use crate::import::gltf::Piece;
use crate::shapes::Costume;

/// A bone, as it is now.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Bone<'a> {
    /// The rig's name for it, or for a character the file's.
    pub name: &'a str,
    /// The place of its parent among the body's bones, which is an earlier one.
    pub parent: Option<usize>,
    /// From its own space to the world, in m. For a character, that space is the joint's in the
    /// file. Otherwise it is at the bone's start, with the axes that the body has at rest.
    pub transform: Affine3<f64>,
}

/// A mesh's or a character's own surface, or a part of it, as it is now. Its vertices are the
/// file's, in the file's order, and then any that tearing has made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Skin<'a> {
    /// In m.
    pub vertices: Vec<Point3<f64>>,
    /// As indices of vertices.
    pub triangles: &'a [[u32; 3]],
    /// Of each triangle's corners, from the texture's top left; or empty.
    pub uvs: Cow<'a, [[[f32; 2]; 3]]>,
    /// Linear red, green and blue, each from 0 to 1, if it has a colour of its own.
    pub color: Option<[f64; 3]>,
    /// The file of the picture that multiplies the colour.
    pub texture: Option<&'a [u8]>,
}

impl<'a> Body<'a> {
    /// Its bones, each after its parent. A character has every joint of its file, with those that
    /// only ride along.
    pub fn bones(self) -> Vec<Bone<'a>> {
        let Some((costume, globals)) = self.dressed() else {
            let bones = self.part().skeleton.bones.iter().enumerate();
            let transform = |index| Affine3::from_matrix_unchecked(self.bone_pose(index).to_homogeneous());
            return bones
                .map(|(index, bone)| Bone { name: &bone.name, parent: bone.parent, transform: transform(index) })
                .collect();
        };
        let gltf = &*costume.gltf;
        let joints: Vec<usize> = gltf.order.iter().copied().filter(|&node| gltf.nodes[node].is_joint).collect();
        let bone = |&node: &usize| Bone {
            name: &gltf.nodes[node].name,
            parent: gltf.lineage(node).skip(1).find_map(|above| joints.iter().position(|&joint| joint == above)),
            transform: Affine3::from_matrix_unchecked(globals[node]),
        };
        joints.iter().map(bone).collect()
    }

    /// The surface of the file that it was made from. A body that has no file has none.
    pub fn skins(self) -> Vec<Skin<'a>> {
        if let Some(cover) = &self.part().assembly.cover {
            let nodes: Vec<_> = self.nodes().map(|node| node.position().coords).collect();
            let (vertices, texture) =
                (cover.vertices(&nodes).into_iter().map(Point3::from).collect(), cover.texture.as_deref());
            return vec![Skin {
                vertices,
                triangles: &cover.triangles,
                uvs: Cow::Borrowed(&cover.uvs),
                color: texture.map(|_| [1.0; 3]),
                texture,
            }];
        }
        let Some((costume, globals)) = self.dressed() else { return Vec::new() };
        let skin = |piece: &'a Piece| Skin {
            vertices: piece.vertices(&globals).into_iter().map(Point3::from).collect(),
            triangles: &piece.mesh.triangles,
            uvs: Cow::Borrowed(&piece.uvs),
            color: Some(piece.color),
            texture: piece.texture.clone().map(|bytes| &costume.gltf.package.bin[bytes]),
        };
        costume.gltf.worn().map(skin).collect()
    }

    /// If it is from a mesh: its vertices as another program would have them from that file, in its units and axes.
    pub(crate) fn vertices_as_imported(self) -> Option<Vec<Point3<f64>>> {
        let (cover, all) = (self.part().assembly.cover.as_ref()?, self.skins().pop()?.vertices);
        let kept = if cover.distinct.is_empty() {
            all
        } else {
            cover.distinct.iter().map(|&vertex| all[vertex as usize]).collect()
        };
        let turned = |point: Point3<f64>| if cover.z_up { Point3::new(point.x, -point.z, point.y) } else { point };
        Some(kept.into_iter().map(|point| turned(point) / cover.unit).collect())
    }

    /// If it is a character: that, and where each of its nodes is.
    pub(crate) fn dressed(self) -> Option<(&'a Costume, Vec<Matrix4<f64>>)> {
        let costume = self.part().assembly.costume.as_ref()?;
        Some((costume, costume.globals(|bone| self.bone_pose(bone))))
    }

    fn bone_pose(self, bone: usize) -> Pose {
        self.part().skeleton.bones[bone].pose(|node| self.node(node).position().coords)
    }
}
