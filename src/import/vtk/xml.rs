//! `.vtu` files: makes one grid of the points and cells of all their pieces.

use super::array::{Decoder, Stream, scalar_named, text_numbers};
use super::cells::Cells;
use super::outline::{Appended, Element, Outline, POINTS, Piece, fault_at};
use crate::error::{Checked, Fault};
use crate::geometry::Vector;
use crate::import::grid::Grid;
use crate::import::model::Model;
use crate::import::scalar::{ByteOrder, natural};
use crate::import::scanner::{check_coordinate, quoted};

/// What it takes to read a file's arrays.
struct Arrays<'a> {
    file: &'a [u8],
    decoder: Decoder,
    appended: Option<Appended<'a>>,
}

pub fn parse(file: &[u8]) -> Checked<Model> {
    let Outline { root, pieces, appended, .. } = Outline::of(file)?;
    let root = root.ok_or_else(|| Fault::new("", "it has no `<VTKFile>`; it is XML of some other kind"))?;
    let decoder = decoder(&root).map_err(|cause| fault_at(file, root.offset, cause))?;
    let mut arrays = Arrays { file, decoder, appended };
    let mut grid = Grid::default();
    for (index, piece) in pieces.iter().enumerate() {
        arrays.add_piece(piece, &mut grid).map_err(|fault| match pieces.len() {
            1 => fault,
            _ => Fault { place: format!("piece {index}, {}", fault.place), ..fault },
        })?;
    }
    grid.finish()
}

fn decoder(root: &Element) -> Result<Decoder, String> {
    let kind = root.required("type")?;
    if kind != "UnstructuredGrid" {
        return Err(format!("Sinew reads an `UnstructuredGrid`, not {}; save it as that", quoted(kind.as_bytes())));
    }
    let is_big = root.attribute("byte_order")?.is_some_and(|order| order == "BigEndian");
    let header = scalar_named(root.attribute("header_type")?.as_deref().unwrap_or("UInt32"))?;
    let compressor = root.attribute("compressor")?.filter(|name| !name.is_empty());
    Ok(Decoder::new(if is_big { ByteOrder::Big } else { ByteOrder::Little }, header, compressor))
}

impl Arrays<'_> {
    fn add_piece(&mut self, piece: &Piece, grid: &mut Grid) -> Checked {
        let count = |name| piece.element.count(name).map_err(|cause| fault_at(self.file, piece.element.offset, cause));
        let point_count = count("NumberOfPoints")?;
        let cell_count = count("NumberOfCells")?;

        let vertices = &mut grid.model.mesh.vertices;
        let first = vertices.len();
        let coordinates = self.read(piece, POINTS, point_count.saturating_mul(3), check_coordinate)?;
        vertices.extend(coordinates.chunks_exact(3).map(Vector::from_column_slice));

        let ends = self.read(piece, "offsets", cell_count, |number| natural(number, "an offset"))?;
        let size = ends.last().copied().unwrap_or(0);
        let connectivity = self.read(piece, "connectivity", size, |number| natural(number, "the index of a point"))?;
        let types = self.read(piece, "types", cell_count, |number| natural(number, "a type of cell"))?;
        Cells { connectivity, ends }.add_to(grid, &types, first..first + point_count)
    }

    /// The piece's array of this name, which should have `count` numbers that each pass `convert`.
    fn read<T>(
        &mut self,
        piece: &Piece,
        name: &str,
        count: usize,
        convert: impl Fn(f64) -> Result<T, String>,
    ) -> Checked<Vec<T>> {
        let file = self.file;
        let array = match piece.arrays.get(name) {
            _ if count == 0 => return Ok(Vec::new()),
            Some(array) => array,
            None => return Err(fault_at(file, piece.element.offset, format!("the piece has no array `{name}`"))),
        };
        let fault = |cause: String| fault_at(file, array.offset, format!("array `{name}`: {cause}"));
        let numbers = self.numbers(array).map_err(fault)?;
        if numbers.len() != count {
            return Err(fault(format!("it has {} numbers, and should have {count}", numbers.len())));
        }
        numbers.into_iter().map(convert).collect::<Result<_, _>>().map_err(fault)
    }

    fn numbers(&mut self, array: &Element) -> Result<Vec<f64>, String> {
        let stream = match array.attribute("format")?.as_deref() {
            Some("ascii") | None => return text_numbers(&array.text),
            Some("binary") => Stream::base64(&array.text),
            Some("appended") => {
                let appended = self.appended.as_ref().ok_or("the file has no `<AppendedData>`")?;
                let data = appended.data.get(array.count("offset")?..);
                let data = data.ok_or("its `offset` is past the end of the file, which may be cut off")?;
                if appended.is_raw { Stream::Raw(data) } else { Stream::base64(data) }
            }
            Some(other) => return Err(format!("{} is not `ascii`, `binary` or `appended`", quoted(other.as_bytes()))),
        };
        self.decoder.numbers(stream, scalar_named(&array.required("type")?)?)
    }
}
