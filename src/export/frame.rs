//! What is to be written of a world, as the surfaces that the mesh formats share.

use std::borrow::Cow;
use std::io;

use crate::appearance::{Appearance, Material, Rgba, srgb};
use crate::geometry::{Mesh, Vector};
use crate::{Body, Collider, Link, LiquidSurface, Node, Particle, Skin, World};

/// The linear colour of what has none.
const GREY: [f64; 3] = [0.6; 3];

/// A plane is written as a square of this side, in m.
const PLANE_SIDE: f64 = 100.0;

#[derive(Default)]
pub struct Choice {
    /// The name of the one body, or `None` for all.
    pub only: Option<String>,
    pub colliders: bool,
    pub particles: bool,
}

impl Choice {
    pub fn of<'a>(&'a self, world: &'a World) -> Frame<'a> {
        Frame { world, choice: self }
    }
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub world: &'a World,
    pub choice: &'a Choice,
}

impl<'a> Frame<'a> {
    pub fn bodies(self) -> impl Iterator<Item = Body<'a>> {
        self.world.bodies().filter(move |body| self.choice.only.as_ref().is_none_or(|name| name == body.name()))
    }

    pub fn links(self) -> impl Iterator<Item = Link<'a>> {
        let only = self.choice.only.as_deref();
        self.world.links().filter(move |link| only.is_none() || link.body.map(Body::name) == only)
    }

    /// Of each body: its whole links as indices of its nodes, if it has no surface.
    pub fn lines(self) -> Vec<Vec<[u32; 2]>> {
        let is_bare = |body: Body| body.faces().is_empty() && !body.has_skin();
        let mut links = self.bodies().any(is_bare).then(|| self.links()).into_iter().flatten().peekable();
        let of_body = |body: Body<'a>| {
            let is_bare = is_bare(body);
            let own = std::iter::from_fn(|| links.next_if(|link| link.body == Some(body)));
            own.filter(|link| is_bare && !link.broken)
                .map(|link| link.ends.map(|end| end.id().index() as u32))
                .collect()
        };
        self.bodies().map(of_body).collect()
    }

    pub fn colliders(self) -> impl Iterator<Item = Collider<'a>> {
        self.world.colliders().filter(move |_| self.choice.colliders)
    }

    pub fn particles(self) -> impl Iterator<Item = Particle> {
        self.choice.particles.then(|| self.world.particles()).into_iter().flatten()
    }

    /// Whether it has nothing to write now, and can have no particles later.
    pub fn is_empty(self) -> bool {
        self.bodies().next().is_none() && self.colliders().next().is_none() && !self.choice.particles
    }
}

/// For a format whose vertices and faces are fixed.
pub fn refuse_tearing(body: Body) -> io::Result<()> {
    if !body.can_tear() {
        return Ok(());
    }
    let advice = "write .obj or .vtu, which follow a rip, or remove its `tear`";
    Err(io::Error::other(format!("body `{}` can tear, and this format's mesh is fixed; {advice}", body.name())))
}

pub fn another_world() -> io::Error {
    io::Error::other(
        "this format's mesh is fixed, and a body has since been added, removed or parted; write .obj or .vtu, or choose one that stays with --body",
    )
}

pub struct Surface<'a> {
    /// In m.
    pub vertices: Vec<Vector>,
    pub triangles: Cow<'a, [[u32; 3]]>,
    pub appearance: Cow<'a, Appearance>,
    /// The linear colour that the rig gives it, in place of its materials'.
    pub tint: Option<[f64; 3]>,
    /// The linear colour of triangles that have no material.
    bare: [f64; 3],
}

impl<'a> Surface<'a> {
    /// Its file's own, or else its nodes and faces.
    pub fn of_body(body: Body<'a>) -> Vec<Self> {
        let tint = body.color().map(|color| color.map(srgb::to_linear));
        let of_skin = |skin: Skin<'a>| Self {
            vertices: skin.vertices.into_iter().map(|vertex| vertex.coords).collect(),
            triangles: skin.triangles.into(),
            appearance: Cow::Borrowed(skin.appearance),
            tint,
            bare: skin.color.unwrap_or(if skin.appearance.colors.is_empty() { GREY } else { [1.0; 3] }),
        };
        let skins = body.skins();
        if !skins.is_empty() {
            return skins.into_iter().map(of_skin).collect();
        }
        let node_uvs = Vec::from_iter(body.nodes().map(Node::uv));
        let mapped = if node_uvs.iter().any(Option::is_some) { body.faces() } else { &[] };
        let uvs = mapped.iter().map(|face| face.map(|node| node_uvs[node as usize].unwrap_or_default())).collect();
        vec![Self {
            vertices: body.nodes().map(|node| node.position().coords).collect(),
            triangles: body.faces().into(),
            appearance: Cow::Owned(Appearance::of_uvs(uvs)),
            tint,
            bare: GREY,
        }]
    }

    pub fn of_liquid(LiquidSurface { vertices, triangles, .. }: LiquidSurface) -> Self {
        let vertices = vertices.into_iter().map(|vertex| vertex.coords).collect();
        Self { vertices, triangles: triangles.into(), appearance: Cow::default(), tint: None, bare: GREY }
    }

    /// Before it is put in its pose.
    pub fn of_collider(collider: Collider) -> Self {
        let Mesh { vertices, triangles } = collider.form().to_mesh(PLANE_SIDE);
        Self { vertices, triangles: triangles.into(), appearance: Cow::default(), tint: None, bare: GREY }
    }

    /// In its pose.
    pub fn of_placed_collider(collider: Collider) -> Self {
        let (mut surface, pose) = (Self::of_collider(collider), collider.pose());
        surface.vertices.iter_mut().for_each(|vertex| *vertex = pose.transform_point(&(*vertex).into()).coords);
        surface
    }

    /// What triangles that have this material, or none, are written with.
    pub fn material(&self, own: Option<&Material>) -> Material {
        let material = own.cloned().unwrap_or_else(|| Material::plain(self.bare));
        self.tint.into_iter().fold(material, Material::recolored)
    }

    /// Of each vertex, or empty. Where its corners differ, it has the last one's.
    pub fn vertex_colors(&self) -> Vec<Rgba> {
        let corner_colors = self.appearance.colors.as_flattened();
        let mut colors = vec![crate::appearance::WHITE; if corner_colors.is_empty() { 0 } else { self.vertices.len() }];
        for (&vertex, &color) in self.triangles.as_flattened().iter().zip(corner_colors) {
            colors[vertex as usize] = color;
        }
        colors
    }
}

/// Its own, or else one made from its handle.
pub fn name_of(collider: Collider) -> String {
    collider.name().map_or_else(|| format!("collider{}", collider.id().0), str::to_owned)
}
