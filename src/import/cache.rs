//! Point caches: `.pc2` and `.mdd` files, which hold the vertices of one mesh in each frame.

use super::Location;
use super::files::read_file;
use crate::error::{Checked, Fault, Result};
use crate::geometry::Vector;

const PC2_SIGNATURE: &[u8] = b"POINTCACHE2\0";

pub struct PointCache {
    pub frames: Vec<Vec<Vector>>,
    /// In frames a second, if the file says.
    pub frame_rate: Option<f64>,
    /// How many of its author's frames lie between two of its own.
    pub sampling: f64,
}

impl PointCache {
    pub fn open(location: &Location) -> Result<Self> {
        let parse = match location.path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("pc2") => Self::of_pc2,
            Some("mdd") => Self::of_mdd,
            _ => return Err(Fault::new("", "a point cache is a .pc2 or .mdd file").in_file(location)),
        };
        parse(&read_file(location)?).map_err(|fault| fault.in_file(location))
    }

    /// After its signature come little-endian words: the version, the count of points, the first frame, the sampling and the count
    /// of frames.
    fn of_pc2(bytes: &[u8]) -> Checked<Self> {
        let body =
            bytes.strip_prefix(PC2_SIGNATURE).ok_or_else(|| Fault::new("", "does not start as a .pc2 file does"))?;
        let [_, points, _, sampling, frames, numbers @ ..] = body.as_chunks().0 else { return Err(cut_short()) };
        let frames =
            read_frames(numbers, [frames, points].map(|&count| u32::from_le_bytes(count)), f32::from_le_bytes)?;
        let sampling = Some(f32::from_le_bytes(*sampling)).filter(|sampling| *sampling > 0.0 && sampling.is_finite());
        let sampling = sampling.ok_or_else(|| Fault::new("", "its sampling is not a positive number"))?;
        Ok(Self { frames, frame_rate: None, sampling: sampling.into() })
    }

    /// Big-endian words: the counts of frames and of points, and each frame's time in s.
    fn of_mdd(bytes: &[u8]) -> Checked<Self> {
        let [frames, points, rest @ ..] = bytes.as_chunks().0 else { return Err(cut_short()) };
        let counts = [frames, points].map(|&count| u32::from_be_bytes(count));
        let (times, numbers) = rest.split_at_checked(counts[0] as usize).ok_or_else(cut_short)?;
        let frames = read_frames(numbers, counts, f32::from_be_bytes)?;
        let seconds = f64::from(f32::from_be_bytes(times[times.len() - 1]) - f32::from_be_bytes(times[0]));
        let frame_rate = (seconds > 0.0 && seconds.is_finite()).then(|| (times.len() - 1) as f64 / seconds);
        Ok(Self { frames, frame_rate, sampling: 1.0 })
    }
}

fn cut_short() -> Fault {
    Fault::new("", "is cut short")
}

fn read_frames(words: &[[u8; 4]], [frames, points]: [u32; 2], number: fn([u8; 4]) -> f32) -> Checked<Vec<Vec<Vector>>> {
    if frames == 0 || points == 0 {
        return Err(Fault::new("", "has no frames, or no points"));
    }
    let count = (frames as usize).saturating_mul(points as usize);
    let all = words.as_chunks::<3>().0.get(..count).ok_or_else(cut_short)?;
    let point = |words: &[[u8; 4]; 3]| Vector::from(words.map(|word| f64::from(number(word))));
    Ok(all.chunks(points as usize).map(|frame| frame.iter().map(point).collect()).collect())
}
