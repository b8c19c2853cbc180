//! Reads the numbers that an accessor describes.

use super::schema::{Accessor, LARGEST, Root, item};
use crate::error::{Checked, Fault};

/// The most items in an accessor that has no data of its own to bound it.
pub const MOST_ZEROS: usize = 5_000_000;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub root: &'a Root,
    pub bin: &'a [u8],
}

/// A component's size in bytes, its value, and the value that stands for 1 when it is normalised.
type Component = (usize, fn(&[u8]) -> f64, f64);

fn component(code: u32) -> Checked<Component> {
    macro_rules! of {
        ($type:ty, $unit:expr) => {
            (size_of::<$type>(), |bytes| <$type>::from_le_bytes(*bytes.first_chunk().unwrap_or(&[0; _])).into(), $unit)
        };
    }
    Ok(match code {
        5120 => of!(i8, 127.0),
        5121 => of!(u8, 255.0),
        5122 => of!(i16, 32767.0),
        5123 => of!(u16, 65535.0),
        5125 => of!(u32, 1.0),
        5126 => of!(f32, 1.0),
        _ => return Err(Fault::new("componentType", format!("{code} is not a type of number"))),
    })
}

impl<'a> Reader<'a> {
    pub fn view(self, index: usize) -> Checked<&'a [u8]> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        Ok(&self.bin[view.byte_offset..][..view.byte_length])
    }

    /// The items of an accessor, each of which must have `WIDTH` numbers.
    pub fn read<const WIDTH: usize>(self, index: usize) -> Checked<Vec<[f64; WIDTH]>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        self.decode(accessor).map_err(|fault| Fault::new("", format!("accessor {index} {}", fault.cause)))
    }

    fn decode<const WIDTH: usize>(self, accessor: &Accessor) -> Checked<Vec<[f64; WIDTH]>> {
        let wanted = match WIDTH {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{WIDTH}"),
        };
        if accessor.kind != wanted {
            return Err(Fault::new("", format!("is of type {}, and must be {wanted}", accessor.kind)));
        }
        let kind @ (_, _, unit) = component(accessor.component_type)?;
        let mut items = match accessor.buffer_view {
            Some(view) => self.run(view, accessor.byte_offset, accessor.count, kind)?,
            None if accessor.count <= MOST_ZEROS => vec![[0.0; WIDTH]; accessor.count],
            None => return Err(Fault::new("", format!("has no data for its {} items", accessor.count))),
        };
        if let Some(sparse) = &accessor.sparse {
            let index_kind = component(sparse.indices.component_type.unwrap_or_default())?;
            let places =
                self.run::<1>(sparse.indices.buffer_view, sparse.indices.byte_offset, sparse.count, index_kind)?;
            let values = self.run(sparse.values.buffer_view, sparse.values.byte_offset, sparse.count, kind)?;
            for ([place], value) in places.into_iter().zip(values) {
                *items.get_mut(place as usize).ok_or_else(|| Fault::new("", "has a sparse index past its end"))? =
                    value;
            }
        }
        if !items.as_flattened().iter().all(|number| number.abs() <= LARGEST) {
            return Err(Fault::new("", "holds a number that is not finite, or is beyond ±1e9"));
        }
        if accessor.normalized && unit > 1.0 {
            items.as_flattened_mut().iter_mut().for_each(|number| *number = (*number / unit).max(-1.0));
        }
        Ok(items)
    }

    fn run<const WIDTH: usize>(
        self,
        view: usize,
        offset: usize,
        count: usize,
        (size, value, _): Component,
    ) -> Checked<Vec<[f64; WIDTH]>> {
        let bytes = self.view(view)?.get(offset..).unwrap_or_default();
        let stride = self.root.buffer_views[view].byte_stride.unwrap_or(WIDTH * size);
        let needed = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(WIDTH * size));
        if needed > bytes.len() || stride < WIDTH * size {
            return Err(Fault::new("", "does not fit its buffer view"));
        }
        Ok((0..count).map(|item| std::array::from_fn(|part| value(&bytes[item * stride + part * size..]))).collect())
    }
}
