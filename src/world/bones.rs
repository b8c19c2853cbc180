//! Reading a body's bones, and the skin that they carry.

use std::borrow::Cow;

use nalgebra::{Affine3, Point3};

use super::{Body, Posture};
use crate::appearance::{Appearance, BASE_COLOR, Material};
use crate::geometry::{Pose, Vector};
use crate::import::Object;
use crate::import::gltf::Piece;
use crate::shapes::{self, Costume};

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
    /// Linear red, green and blue, each from 0 to 1, if all of it has one colour of its own.
    pub color: Option<[f64; 3]>,
    /// The file of the picture that multiplies the colour, if all of it has the same one.
    pub texture: Option<&'a [u8]>,
    /// All its materials, of which the fields above give only what every triangle shares.
    pub(crate) appearance: &'a Appearance,
}

impl<'a> Skin<'a> {
    fn new(vertices: Vec<Vector>, triangles: &'a [[u32; 3]], appearance: &'a Appearance) -> Self {
        let picture =
            |material: &Material| Some(appearance.library.textures[material.texture(BASE_COLOR)?.texture].picture);
        let texture = appearance.shared(picture).map(|picture| appearance.library.pictures[picture].bytes());
        Self {
            vertices: vertices.into_iter().map(Point3::from).collect(),
            triangles,
            uvs: appearance.base_uvs(),
            color: appearance.shared(|material| Some(material.color())).or(texture.map(|_| [1.0; 3])),
            texture,
            appearance,
        }
    }
}

impl<'a> Body<'a> {
    /// Its bones, each after its parent. A character has every joint of its file, with those that
    /// only ride along.
    pub fn bones(self) -> Vec<Bone<'a>> {
        let Some((costume, posture)) = self.dressed() else {
            let bones = self.part().skeleton.bones.iter().enumerate();
            let transform = |index| Affine3::from_matrix_unchecked(self.bone_pose(index).to_homogeneous());
            return bones
                .map(|(index, bone)| Bone { name: &bone.name, parent: bone.parent, transform: transform(index) })
                .collect();
        };
        let gltf = &*costume.gltf;
        let joints: Vec<usize> =
            gltf.hierarchy.order.iter().copied().filter(|&node| gltf.hierarchy.nodes[node].is_joint).collect();
        let bone = |&node: &usize| Bone {
            name: &gltf.hierarchy.nodes[node].name,
            parent: gltf
                .hierarchy
                .lineage(node)
                .skip(1)
                .find_map(|above| joints.iter().position(|&joint| joint == above)),
            transform: Affine3::from_matrix_unchecked(posture.joints[node]),
        };
        joints.iter().map(bone).collect()
    }

    /// The surface of the file that it was made from. A body that has no file, or whose file has no faces, has none.
    pub fn skins(self) -> Vec<Skin<'a>> {
        if let Some(cover) = &self.part().assembly.cover {
            let skin = || Skin::new(cover.vertices(&self.positions()), &cover.triangles, &cover.appearance);
            return Vec::from_iter((!cover.triangles.is_empty()).then(skin));
        }
        let Some((costume, posture)) = self.dressed() else { return Vec::new() };
        let skin = |piece: &'a Piece| {
            let skin = Skin::new(posture.vertices_of(piece), &piece.mesh.triangles, &piece.appearance);
            Skin { color: skin.color.or(Some([1.0; 3])), ..skin }
        };
        costume.pieces().map(skin).collect()
    }

    /// Whether it has any [`Body::skins`].
    pub(crate) fn has_skin(self) -> bool {
        let shapes::Assembly { cover, costume, .. } = &self.part().assembly;
        cover.as_ref().is_some_and(|cover| !cover.triangles.is_empty())
            || costume.as_ref().is_some_and(|costume| costume.pieces().next().is_some())
    }

    pub(crate) fn is_from_a_file(self) -> bool {
        self.part().assembly.cover.is_some() || self.part().assembly.costume.is_some()
    }

    /// Its file's vertices, in that one's units and axes; or else its nodes.
    pub(crate) fn vertices_in_file_space(self) -> Vec<Vector> {
        if let Some((costume, posture)) = self.dressed() {
            return costume.carried().flat_map(|piece| posture.vertices_of(piece)).collect();
        }
        let Some(cover) = &self.part().assembly.cover else { return self.positions() };
        cover.vertices(&self.positions()).into_iter().map(|vertex| cover.in_file_space(vertex)).collect()
    }

    /// What Blender makes of those. Empty if it takes them as they are.
    pub(crate) fn objects(self) -> Vec<Object> {
        let shapes::Assembly { cover, costume, .. } = &self.part().assembly;
        let of_character = || costume.as_ref().map(|costume| costume.gltf.objects(costume.carried()));
        cover.as_ref().map(|cover| cover.objects.to_vec()).or_else(of_character).unwrap_or_default()
    }

    fn positions(self) -> Vec<Vector> {
        self.nodes().map(|node| node.position().coords).collect()
    }

    /// If it is a character: that, and its posture.
    pub(crate) fn dressed(self) -> Option<(&'a Costume, &'a Posture)> {
        Some((self.part().assembly.costume.as_ref()?, self.world.animators[&self.id().0].posture()))
    }

    fn bone_pose(self, bone: usize) -> Pose {
        self.part().skeleton.bones[bone].pose(|node| self.node(node).position().coords)
    }
}
