//! A picture's file, in a format that glTF can hold.

use std::sync::Arc;

use imagesize::{Compression, ImageType};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Picture(Arc<[u8]>);

/// A format of picture.
#[derive(Clone, Copy)]
pub struct Format {
    pub media_type: &'static str,
    /// Of a file's name.
    pub ending: &'static str,
    /// The extension that glTF needs for it.
    pub extension: Option<&'static str>,
}

/// One of a picture's four, from 0 for red.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Channel(usize);

/// Where glTF looks for each.
impl Channel {
    pub const OCCLUSION: Self = Self(0);
    pub const ROUGHNESS: Self = Self(1);
    pub const METALNESS: Self = Self(2);
    pub const OPACITY: Self = Self(3);
}

impl Picture {
    /// `None` unless glTF can hold it.
    pub fn new(file: &[u8]) -> Option<Self> {
        format_of(file).map(|_| Self(file.into()))
    }

    /// One that every reader of glTF takes: any but a PNG or a JPEG becomes a PNG. The error is why it cannot.
    pub fn portable(file: &[u8]) -> Result<Self, String> {
        match format_of(file) {
            Some(Format { extension: None, .. }) => Ok(Self(file.into())),
            _ => codecs::to_png(file).map(|png| Self(png.into())),
        }
    }

    /// With one of its channels taken from a map in shades of grey. `None` is all white.
    pub fn with_channel(own: Option<&Self>, channel: Channel, map: &Self) -> Result<Self, String> {
        codecs::with_channel(own.map(Self::bytes), channel, map.bytes()).map(|png| Self(png.into()))
    }

    /// One of its channels, as a map in shades of grey.
    pub fn channel(&self, channel: Channel) -> Result<Self, String> {
        codecs::channel(self.bytes(), channel).map(|png| Self(png.into()))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// `None` only for one from a snapshot that is not as Sinew wrote it.
    pub fn format(&self) -> Option<Format> {
        format_of(&self.0)
    }
}

fn format_of(file: &[u8]) -> Option<Format> {
    let (media_type, ending, extension) = match imagesize::image_type(file).ok()? {
        ImageType::Png => ("image/png", "png", None),
        ImageType::Jpeg => ("image/jpeg", "jpg", None),
        ImageType::Webp => ("image/webp", "webp", Some("EXT_texture_webp")),
        ImageType::Ktx2 => ("image/ktx2", "ktx2", Some("KHR_texture_basisu")),
        ImageType::Heif(Compression::Av1) => ("image/avif", "avif", Some("EXT_texture_avif")),
        _ => return None,
    };
    Some(Format { media_type, ending, extension })
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Picture({} bytes)", self.0.len())
    }
}

#[cfg(feature = "codecs")]
mod codecs {
    use std::io::Cursor;

    use image::imageops::FilterType;
    use image::{DynamicImage, GrayImage, ImageFormat, ImageReader, Luma, RgbaImage};

    use super::Channel;

    fn decode(file: &[u8]) -> Result<DynamicImage, String> {
        // TGA is the one format with no mark to know it by.
        let reader = ImageReader::with_format(Cursor::new(file), image::guess_format(file).unwrap_or(ImageFormat::Tga));
        reader.decode().map_err(|_| "it is damaged, or is not a PNG, JPEG, BMP, TGA, TIFF or WebP picture".to_owned())
    }

    fn encode(picture: DynamicImage) -> Result<Vec<u8>, String> {
        let mut file = Cursor::new(Vec::new());
        picture.write_to(&mut file, ImageFormat::Png).map_err(|error| error.to_string())?;
        Ok(file.into_inner())
    }

    pub fn to_png(file: &[u8]) -> Result<Vec<u8>, String> {
        encode(decode(file)?.into_rgba8().into())
    }

    pub fn channel(file: &[u8], channel: Channel) -> Result<Vec<u8>, String> {
        let whole = decode(file)?.into_rgba8();
        encode(GrayImage::from_fn(whole.width(), whole.height(), |x, y| Luma([whole[(x, y)][channel.0]])).into())
    }

    pub fn with_channel(own: Option<&[u8]>, channel: Channel, map: &[u8]) -> Result<Vec<u8>, String> {
        let map = decode(map)?;
        let mut own = match own {
            Some(own) => decode(own)?.into_rgba8(),
            None => RgbaImage::from_pixel(map.width(), map.height(), [u8::MAX; 4].into()),
        };
        let map = map.resize_exact(own.width(), own.height(), FilterType::Triangle).into_luma_alpha8();
        // A mask may be in the map's own opacity.
        let is_cut_out = channel == Channel::OPACITY && map.pixels().any(|pixel| pixel[1] < u8::MAX);
        own.pixels_mut().zip(map.pixels()).for_each(|(pixel, grey)| pixel[channel.0] = grey[usize::from(is_cut_out)]);
        encode(own.into())
    }
}

#[cfg(not(feature = "codecs"))]
mod codecs {
    const MISSING: &str = "it has to be converted, and Sinew was built without its `codecs` feature";

    pub fn to_png(_: &[u8]) -> Result<Vec<u8>, String> {
        Err(MISSING.to_owned())
    }

    pub fn channel(_: &[u8], _: super::Channel) -> Result<Vec<u8>, String> {
        Err(MISSING.to_owned())
    }

    pub fn with_channel(_: Option<&[u8]>, _: super::Channel, _: &[u8]) -> Result<Vec<u8>, String> {
        Err(MISSING.to_owned())
    }
}
