//! A file's materials and vertex colours, as kiss3d draws them.

use std::sync::Arc;

use image::imageops::sample_bilinear;
use image::{Rgba, RgbaImage};
use kiss3d::prelude::*;
use kiss3d::resource::Texture;
use kiss3d::scene::AlphaMode;

use crate::appearance::{
    self, Appearance, BASE_COLOR, Library, METALLIC_ROUGHNESS, Material, Patch, Picture, TextureUse, Uv, WHITE, srgb,
};

/// Any adapter takes a texture of this many pixels a side.
const LARGEST_TEXTURE: u32 = 2048;

/// A triangle that has both vertex colours and a picture gets at most this many pixels a side.
const LARGEST_TILE: u32 = 256;

/// The stage has no surroundings to reflect, so a whole metal would be drawn black.
const MOST_METALNESS: f64 = 0.4;

/// glTF's numbers for how a texture is sampled.
const CLAMP_TO_EDGE: u64 = 33071;
const MIRRORED_REPEAT: u64 = 33648;
const NEAREST: u64 = 9728;

/// How the triangles of one patch look.
pub struct Finish<'a> {
    appearance: &'a Appearance,
    material: Option<&'a Material>,
    /// Of each triangle's corners, or empty. kiss3d has one set for all a mesh's maps.
    pub uvs: Vec<[Uv; 3]>,
    /// What those are of: the texture of the base colour, or else of the first other map.
    leading: Option<TextureUse>,
    /// Vertex colours, which kiss3d lacks, as a picture in place of every map.
    atlas: Option<RgbaImage>,
}

impl<'a> Finish<'a> {
    pub fn new(appearance: &'a Appearance, patch: &Patch<'a>) -> Self {
        let material = patch.material;
        let base = material.and_then(|material| material.texture(BASE_COLOR));
        let leading = base.or_else(|| material?.texture_uses().first().copied());
        let leading = leading.filter(|used| used.mapping.set < appearance.uv_sets.len());
        let mapped = |used: TextureUse| {
            let set = &appearance.uv_sets[used.mapping.set];
            patch.triangles.iter().map(|&triangle| set[triangle].map(|uv| used.mapping.apply(uv))).collect()
        };
        let mut finish =
            Self { appearance, material, uvs: leading.map(mapped).unwrap_or_default(), leading, atlas: None };

        let colors =
            Vec::from_iter(patch.triangles.iter().filter_map(|&triangle| appearance.colors.get(triangle).copied()));
        if colors.as_flattened().iter().any(|&color| color != WHITE) {
            let picture = base.and(leading).and_then(|used| decode(appearance.library.picture_of(&used)));
            let atlas = Atlas::new(colors.len(), picture.is_some());
            finish.atlas = Some(atlas.paint(&colors, &finish.uvs, picture.as_ref()));
            finish.uvs = (0..colors.len()).map(|triangle| atlas.uvs(triangle)).collect();
        }
        finish
    }

    /// Its own linear colour, if it has one.
    pub fn color(&self) -> Option<[f64; 3]> {
        self.material.map(Material::color).or(self.atlas.as_ref().map(|_| [1.0; 3]))
    }

    /// `color` is what it is drawn in.
    pub fn apply(&self, node: &mut SceneNode3d, color: Color, textures: &mut Textures) {
        if let Some(atlas) = &self.atlas {
            let sampling =
                Sampling { is_color: true, wrap: wgpu::AddressMode::ClampToEdge, filter: wgpu::FilterMode::Linear };
            node.set_texture(sampling.upload(atlas, false));
        }
        let Some(material) = self.material else { return };
        let mut map = |pointer: &str, is_color: bool| {
            let fits =
                |used: &TextureUse| self.atlas.is_none() && self.leading.is_some_and(|own| own.mapping == used.mapping);
            textures.get(&self.appearance.library, material.texture(pointer).filter(fits)?, is_color)
        };
        map(BASE_COLOR, true).map(|texture| node.set_texture(texture));
        map("/normalTexture", false).map(|texture| node.set_normal_map(texture));
        map("/occlusionTexture", false).map(|texture| node.set_ao_map(texture));
        let glow = map("/emissiveTexture", true).map(|texture| node.set_emissive_map(texture));
        // Without its map, it would glow all over.
        if glow.is_some() || material.texture("/emissiveTexture").is_none() {
            let [red, green, blue] = material.emission().map(|part| part as f32);
            node.set_emissive(Color::new(red, green, blue, 1.0));
        }
        // Nor do these factors mean anything without theirs.
        let grain = map(METALLIC_ROUGHNESS, false).map(|texture| node.set_metallic_roughness_map(texture));
        if grain.is_some() || material.texture(METALLIC_ROUGHNESS).is_none() {
            node.set_roughness(material.roughness() as f32)
                .set_metallic(material.metalness().min(MOST_METALNESS) as f32);
        }
        // kiss3d blends only where the colour itself is clear, so a picture that is clear in places is cut out.
        let is_clear = material.blends() && material.opacity() < 1.0;
        let cutoff =
            material.cutoff().or(material.blends().then_some(0.5)).map(|cutoff| AlphaMode::Mask(cutoff as f32));
        node.set_alpha_mode(if is_clear { AlphaMode::Blend } else { cutoff.unwrap_or(AlphaMode::Opaque) });
        if is_clear {
            node.set_color(Color { a: material.opacity() as f32, ..color });
        }
    }
}

/// `None` if it cannot be decoded, so that the part is drawn in its plain colour.
fn decode(picture: &Picture) -> Option<RgbaImage> {
    let picture = image::load_from_memory(picture.bytes()).ok()?;
    let side = picture.width().max(picture.height()).min(LARGEST_TEXTURE);
    Some(picture.thumbnail(side, side).into_rgba8())
}

#[derive(Clone, Copy, PartialEq)]
struct Sampling {
    /// Whether it is in sRGB.
    is_color: bool,
    wrap: wgpu::AddressMode,
    filter: wgpu::FilterMode,
}

impl Sampling {
    fn upload(self, picture: &RgbaImage, with_mipmaps: bool) -> Arc<Texture> {
        let format = if self.is_color { wgpu::TextureFormat::Rgba8UnormSrgb } else { wgpu::TextureFormat::Rgba8Unorm };
        Texture::new(picture.width(), picture.height(), picture, format, self.wrap, self.filter, with_mipmaps, 1)
    }
}

/// Those that are on the card, so that a rip does not decode them again.
#[derive(Default)]
pub struct Textures(Vec<(Picture, Sampling, Option<Arc<Texture>>)>);

impl Textures {
    fn get(&mut self, library: &Library, used: TextureUse, is_color: bool) -> Option<Arc<Texture>> {
        let (picture, sampler) = (library.picture_of(&used), &library.textures[used.texture].sampler.0);
        // kiss3d wraps both axes alike.
        let wraps = ["wrapS", "wrapT"].map(|axis| sampler[axis].as_u64());
        let wrap = match wraps {
            [Some(CLAMP_TO_EDGE), Some(CLAMP_TO_EDGE)] => wgpu::AddressMode::ClampToEdge,
            _ if wraps.contains(&Some(MIRRORED_REPEAT)) => wgpu::AddressMode::MirrorRepeat,
            _ => wgpu::AddressMode::Repeat,
        };
        let filter = if sampler["magFilter"] == NEAREST { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
        let sampling = Sampling { is_color, wrap, filter };
        if let Some((_, _, texture)) = self.0.iter().find(|(other, way, _)| *way == sampling && other == picture) {
            return texture.clone();
        }
        let texture = decode(picture).map(|picture| sampling.upload(&picture, false));
        self.0.push((picture.clone(), sampling, texture.clone()));
        texture
    }
}

/// A picture with a square tile for each triangle, whose corners are at the middles of three of the tile's corner pixels.
struct Atlas {
    /// In tiles.
    columns: u32,
    /// In pixels a side.
    tile: u32,
}

impl Atlas {
    fn new(triangles: usize, has_picture: bool) -> Self {
        let columns = (triangles as f64).sqrt().ceil() as u32;
        // Two pixels a side blend three colours exactly.
        Self { columns, tile: if has_picture { (LARGEST_TEXTURE / columns).clamp(2, LARGEST_TILE) } else { 2 } }
    }

    fn uvs(&self, triangle: usize) -> [Uv; 3] {
        let origin = [triangle as u32 % self.columns, triangle as u32 / self.columns].map(|place| place * self.tile);
        let uv = |pixel: [u32; 2]| {
            [0, 1].map(|axis| ((origin[axis] + pixel[axis]) as f32 + 0.5) / (self.columns * self.tile) as f32)
        };
        [[0, 0], [self.tile - 1, 0], [0, self.tile - 1]].map(uv)
    }

    /// `uvs` are where each triangle is in the `picture`, if there is one.
    fn paint(&self, colors: &[[appearance::Rgba; 3]], uvs: &[[Uv; 3]], picture: Option<&RgbaImage>) -> RgbaImage {
        let side = self.columns * self.tile;
        RgbaImage::from_fn(side, side, |x, y| {
            let triangle = (y / self.tile * self.columns + x / self.tile) as usize;
            let Some(corners) = colors.get(triangle) else { return Rgba([u8::MAX; 4]) };
            let weights = [x, y].map(|place| (place % self.tile) as f32 / (self.tile - 1) as f32);
            let under = picture.and_then(|picture| {
                let [u, v] = blend(&uvs[triangle], weights).map(|part| part.rem_euclid(1.0));
                sample_bilinear(picture, u, v)
            });
            let under = under.map_or(WHITE, |pixel| srgb::to_rgba(pixel.0.map(|part| f64::from(part) / 255.0)));
            let own = blend(corners, weights);
            let color: appearance::Rgba = std::array::from_fn(|part| own[part].clamp(0.0, 1.0) * under[part]);
            let [red, green, blue] = srgb::from_rgba(color);
            Rgba([red, green, blue, color[3].into()].map(|part| (255.0 * part).round() as u8))
        })
    }
}

/// With these weights on the second corner and the third.
fn blend<const SIZE: usize>([a, b, c]: &[[f32; SIZE]; 3], [to_b, to_c]: [f32; 2]) -> [f32; SIZE] {
    std::array::from_fn(|part| a[part] + to_b * (b[part] - a[part]) + to_c * (c[part] - a[part]))
}
