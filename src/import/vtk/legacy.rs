//! Legacy `.vtk` files, as text or binary: unstructured grids, and the polygonal data that surfaces are saved as.

use super::cells::{Cells, POLY_LINE, POLY_VERTEX, POLYGON, TRIANGLE_STRIP};
use crate::error::Checked;
use crate::import::grid::Grid;
use crate::import::model::Model;
use crate::import::scalar::{ByteOrder, Class, Scalar};
use crate::import::scanner::{Scanner, quoted};

/// The words that may follow data which is skipped.
const KEYWORDS: [&str; 10] = [
    "POINTS",
    "CELLS",
    "CONNECTIVITY",
    "CELL_TYPES",
    "VERTICES",
    "LINES",
    "POLYGONS",
    "TRIANGLE_STRIPS",
    "POINT_DATA",
    "CELL_DATA",
];

pub fn parse(file: &[u8]) -> Checked<Model> {
    let scanner = &mut Scanner::new(file);
    header(scanner)?;
    let mut grid = Grid::default();
    let mut cells = Cells::default();
    let mut types = Vec::new();
    while let Some(word) = next_keyword(scanner) {
        match &word.to_ascii_uppercase()[..] {
            b"POINTS" => points(scanner, &mut grid)?,
            b"CELLS" => cells = cell_list(scanner)?,
            b"CELL_TYPES" => {
                let count = scanner.text_count("a count of cells")?;
                types = naturals(scanner, count, Scalar::INT, "a type of cell")?;
            }
            b"VERTICES" => cells_of_type(scanner, POLY_VERTEX, &mut grid)?,
            b"LINES" => cells_of_type(scanner, POLY_LINE, &mut grid)?,
            b"POLYGONS" => cells_of_type(scanner, POLYGON, &mut grid)?,
            b"TRIANGLE_STRIPS" => cells_of_type(scanner, TRIANGLE_STRIP, &mut grid)?,
            b"POINT_DATA" | b"CELL_DATA" => break,
            _ => {
                let cause =
                    format!("{} is where a word such as `CELLS` should be; a count may be too low", quoted(word));
                return Err(scanner.fault(cause));
            }
        }
    }
    let points = 0..grid.model.mesh.vertices.len();
    cells.add_to(&mut grid, &types, points)?;
    grid.finish()
}

/// Also sets how the scanner reads numbers from here on.
fn header(scanner: &mut Scanner) -> Checked {
    scanner.word();
    // The version says nothing that the keywords do not.
    let _version = scanner.line();
    let _title = scanner.line();
    let word = scanner.required_word("`ASCII` or `BINARY`")?;
    let binary = match &word.to_ascii_uppercase()[..] {
        b"ASCII" => None,
        b"BINARY" => Some(ByteOrder::Big),
        _ => return Err(scanner.fault(format!("{} is where `ASCII` or `BINARY` should be", quoted(word)))),
    };
    expect(scanner, "DATASET")?;
    let word = scanner.required_word("a type of dataset")?;
    if !matches!(&word.to_ascii_uppercase()[..], b"UNSTRUCTURED_GRID" | b"POLYDATA") {
        let cause = format!("Sinew reads `UNSTRUCTURED_GRID` and `POLYDATA`, not {}; tetrahedralize it", quoted(word));
        return Err(scanner.fault(cause));
    }
    scanner.binary = binary;
    Ok(())
}

/// Passes over field data and an array's metadata, which say nothing of the mesh.
fn next_keyword<'a>(scanner: &mut Scanner<'a>) -> Option<&'a [u8]> {
    let word = scanner.word()?;
    if !word.eq_ignore_ascii_case(b"FIELD") && !word.eq_ignore_ascii_case(b"METADATA") {
        return Some(word);
    }
    // A binary string may have a keyword in it, but hardly at the start of a line.
    loop {
        scanner.line();
        let word = scanner.word()?;
        if KEYWORDS.iter().any(|keyword| keyword.as_bytes() == word) {
            return Some(word);
        }
    }
}

fn expect(scanner: &mut Scanner, keyword: &str) -> Checked {
    match next_keyword(scanner) {
        Some(word) if word.eq_ignore_ascii_case(keyword.as_bytes()) => Ok(()),
        Some(word) => Err(scanner.fault(format!("{} is where `{keyword}` should be", quoted(word)))),
        None => Err(scanner.fault(format!("the file ends where `{keyword}` should be; it is cut off"))),
    }
}

fn scalar(scanner: &mut Scanner) -> Checked<Scalar> {
    let word = scanner.required_word("a type of number")?;
    let (class, size) = match &word.to_ascii_lowercase()[..] {
        b"char" | b"signed_char" | b"vtktypeint8" => (Class::Signed, 1),
        b"unsigned_char" | b"vtktypeuint8" => (Class::Unsigned, 1),
        b"short" | b"vtktypeint16" => (Class::Signed, 2),
        b"unsigned_short" | b"vtktypeuint16" => (Class::Unsigned, 2),
        b"int" | b"vtkidtype" | b"vtktypeint32" => (Class::Signed, 4),
        b"unsigned_int" | b"vtktypeuint32" => (Class::Unsigned, 4),
        b"long" | b"vtktypeint64" => (Class::Signed, 8),
        b"unsigned_long" | b"vtktypeuint64" => (Class::Unsigned, 8),
        b"float" | b"vtktypefloat32" => (Class::Float, 4),
        b"double" | b"vtktypefloat64" => (Class::Float, 8),
        _ => return Err(scanner.fault(format!("{} is not a type of number, such as `float`", quoted(word)))),
    };
    Ok(Scalar { class, size })
}

fn naturals(scanner: &mut Scanner, count: usize, scalar: Scalar, what: &str) -> Checked<Vec<usize>> {
    scanner.start_data();
    (0..count).map(|_| scanner.natural(scalar, what)).collect()
}

fn points(scanner: &mut Scanner, grid: &mut Grid) -> Checked {
    let count = scanner.text_count("a count of points")?;
    let scalar = scalar(scanner)?;
    scanner.start_data();
    for _ in 0..count {
        grid.model.mesh.vertices.push(scanner.point(scalar)?);
    }
    Ok(())
}

/// Polygonal data has a list for each type.
fn cells_of_type(scanner: &mut Scanner, kind: usize, grid: &mut Grid) -> Checked {
    let cells = cell_list(scanner)?;
    cells.add_to(grid, &vec![kind; cells.ends.len()], 0..grid.model.mesh.vertices.len())
}

fn cell_list(scanner: &mut Scanner) -> Checked<Cells> {
    let count = scanner.text_count("a count of cells")?;
    let size = scanner.text_count("the size of the list of cells")?;
    let mut ahead = scanner.clone();
    if ahead.word().is_some_and(|word| word.eq_ignore_ascii_case(b"OFFSETS")) {
        *scanner = ahead;
        return offsets_and_connectivity(scanner, count, size);
    }
    // Before version 5, each cell is its count of points and then those. Scripts often get `size` wrong, and it is not needed.
    scanner.start_data();
    let mut cells = Cells::default();
    for _ in 0..count {
        for _ in 0..scanner.natural(Scalar::INT, "a cell's count of points")? {
            cells.connectivity.push(scanner.natural(Scalar::INT, "the index of a point")?);
        }
        cells.ends.push(cells.connectivity.len());
    }
    Ok(cells)
}

/// The layout of version 5.1, whose offsets are one more than its cells.
fn offsets_and_connectivity(scanner: &mut Scanner, offset_count: usize, size: usize) -> Checked<Cells> {
    let offset_type = scalar(scanner)?;
    let offsets = naturals(scanner, offset_count, offset_type, "an offset")?;
    if offsets.first().is_some_and(|&first| first != 0) || offsets.last().is_some_and(|&last| last != size) {
        return Err(scanner.fault(format!("the offsets should run from 0 to {size}, the size of the connectivity")));
    }
    expect(scanner, "CONNECTIVITY")?;
    let index_type = scalar(scanner)?;
    let connectivity = naturals(scanner, size, index_type, "the index of a point")?;
    Ok(Cells { connectivity, ends: offsets.into_iter().skip(1).collect() })
}
