//! Between the sRGB that people and pictures state, and the linear light that is rendered (IEC 61966-2-1).

pub fn to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::pow((encoded + 0.055) / 1.055, 2.4) }
}

pub fn from_linear(linear: f64) -> f64 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055 }
}

/// From sRGB with an opacity, each of which is held between 0 and 1.
pub fn to_rgba(color: [f64; 4]) -> super::Rgba {
    let [red, green, blue, opacity] = color.map(|part| if part.is_nan() { 1.0 } else { part.clamp(0.0, 1.0) });
    [to_linear(red), to_linear(green), to_linear(blue), opacity].map(|part| part as f32)
}

/// Without its opacity.
pub fn from_rgba([red, green, blue, _]: super::Rgba) -> [f64; 3] {
    [red, green, blue].map(|part| from_linear(part.into()))
}
