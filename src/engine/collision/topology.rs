//! Which of a collision mesh's leaves and points lie next to each other on its faces.
//!
//! Most features that are near each other on a surface are only an edge apart, and cannot touch unless it is sharply creased there.
//! Leaving those out makes a list of candidates several times shorter.

use std::collections::BTreeMap;

use super::mesh::{CollisionMesh, FACE, LEAF_SIZE};
use crate::geometry::{Incidence, in_order};

#[derive(Debug, Default)]
pub struct Neighbourhood {
    /// The faces around each of the leaf's points: a leaf times [`LEAF_SIZE`], plus a place in that.
    fans: Vec<u32>,
    fan_ends: Vec<u32>,
    /// The leaves that those are in.
    pub leaves: Vec<u32>,
    /// For itself and each later leaf that has any: each place of a point here and of one there that an edge joins.
    edges: Vec<(u32, Vec<[u8; 2]>)>,
}

impl Neighbourhood {
    pub fn of_each_leaf(mesh: &CollisionMesh) -> Vec<Self> {
        let (mut faces_at, mut leaves_at) = (Vec::new(), Vec::new());
        for (leaf, index) in mesh.leaves.iter().zip(0..) {
            for (face, place) in mesh.features_of(leaf, FACE).iter().zip(index * LEAF_SIZE as u32..) {
                faces_at.extend(face.points.map(|point| (point, (place, face.points))));
            }
            leaves_at.extend(leaf.points.iter().zip(0..).map(|(&point, place)| (point, (index, place))));
        }
        let faces_at = Incidence::new(mesh.nodes.len(), faces_at.iter().copied());
        let leaves_at = Incidence::new(mesh.nodes.len(), leaves_at.iter().copied());
        let neighbourhoods = mesh.leaves.iter().zip(0..).map(|(leaf, index)| {
            let (mut own, mut edges) = (Self::default(), BTreeMap::<u32, Vec<[u8; 2]>>::new());
            for (&point, place) in leaf.points.iter().zip(0..) {
                let faces = faces_at.at(point as usize).iter();
                own.fans.extend(faces.clone().map(|face| face.0));
                own.fan_ends.push(own.fans.len() as u32);
                let ring = in_order(faces.flat_map(|face| face.1).filter(|&other| other != point).collect());
                for &(other, their_place) in
                    ring.into_iter().flat_map(|other| leaves_at.at(other as usize)).filter(|other| other.0 >= index)
                {
                    edges.entry(other).or_default().push([place, their_place]);
                }
            }
            own.leaves = in_order(own.fans.iter().map(|face| face / LEAF_SIZE as u32).collect());
            Self { edges: edges.into_iter().collect(), ..own }
        });
        neighbourhoods.collect()
    }

    #[inline]
    pub fn fans(&self) -> impl Iterator<Item = &[u32]> {
        let mut start = 0;
        self.fan_ends.iter().map(move |&end| &self.fans[std::mem::replace(&mut start, end as usize)..end as usize])
    }

    #[inline]
    pub fn edges_to(&self, leaf: u32) -> &[[u8; 2]] {
        self.edges.iter().find(|other| other.0 == leaf).map_or(&[], |other| &other.1)
    }
}
