//! Gmsh's and VTK's files of tetrahedra.

use approx::assert_relative_eq;
use base64::prelude::{BASE64_STANDARD, Engine};
use miniz_oxide::deflate::compress_to_vec_zlib;
use serde_json::json;
use sinew::{Rig, World};

use crate::Desk;
use crate::characters::skin_of;

/// A brick of 2 × 1 × 0.75 m.
const CORNERS: [[f64; 3]; 8] = [
    [0.0, 0.0, 0.0],
    [2.0, 0.0, 0.0],
    [0.0, 1.0, 0.0],
    [2.0, 1.0, 0.0],
    [0.0, 0.0, 0.75],
    [2.0, 0.0, 0.75],
    [0.0, 1.0, 0.75],
    [2.0, 1.0, 0.75],
];
/// In m³.
const VOLUME: f64 = 1.5;
/// Around its diagonal, with three wound each way.
const TETRAHEDRA: [[usize; 4]; 6] =
    [[0, 1, 3, 7], [0, 1, 5, 7], [0, 2, 3, 7], [0, 2, 6, 7], [0, 4, 5, 7], [0, 4, 6, 7]];
/// Its end at x = 0.
const END: [[usize; 3]; 2] = [[0, 2, 6], [0, 4, 6]];

#[derive(Clone, Copy, PartialEq)]
enum Numbers {
    Text,
    LittleEndian,
    BigEndian,
}

/// A file that is being written.
struct File {
    bytes: Vec<u8>,
    numbers: Numbers,
}

impl File {
    fn new(numbers: Numbers) -> Self {
        Self { bytes: Vec::new(), numbers }
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.bytes.extend(text.bytes());
        self
    }

    fn row<T: Copy + ToString, const N: usize>(&mut self, row: &[T], little_endian: fn(T) -> [u8; N]) -> &mut Self {
        match self.numbers {
            Numbers::Text => return self.text(&(Vec::from_iter(row.iter().map(T::to_string)).join(" ") + "\n")),
            Numbers::LittleEndian => self.bytes.extend(row.iter().flat_map(|&own| little_endian(own))),
            Numbers::BigEndian => self.bytes.extend(row.iter().flat_map(|&own| little_endian(own).into_iter().rev())),
        }
        self
    }

    fn ints(&mut self, row: &[usize]) -> &mut Self {
        self.row(row, |own| (own as i32).to_le_bytes())
    }

    fn longs(&mut self, row: &[usize]) -> &mut Self {
        self.row(row, |own| (own as u64).to_le_bytes())
    }

    fn doubles(&mut self, row: &[f64]) -> &mut Self {
        self.row(row, f64::to_le_bytes)
    }

    fn floats(&mut self, row: &[f64]) -> &mut Self {
        self.row(row, |own| (own as f32).to_le_bytes())
    }
}

/// Gmsh's tags need be neither in order nor without gaps.
fn tag(corner: usize) -> usize {
    80 - 10 * corner
}

/// Its groups of each dimension have the same tag.
fn msh_start(version: &str, numbers: Numbers) -> File {
    let mut file = File::new(numbers);
    file.text(&format!("$MeshFormat\n{version} {} 8\n", u8::from(numbers != Numbers::Text)));
    if numbers != Numbers::Text {
        file.ints(&[1]).text("\n");
    }
    file.text("$EndMeshFormat\n$Comments\nno $Nodes here\n$EndComments\n");
    file.text("$PhysicalNames\n2\n2 1 \"fixed end\"\n3 1 \"rubber\"\n$EndPhysicalNames\n");
    file
}

fn msh_2(numbers: Numbers) -> Vec<u8> {
    let mut file = msh_start("2.2", numbers);
    file.text("$Nodes\n8\n");
    for (corner, position) in CORNERS.iter().enumerate() {
        file.ints(&[tag(corner)]).doubles(position);
    }
    file.text("\n$EndNodes\n$Elements\n14\n");
    let mut element = |kind: usize, group: usize, tags: &[usize]| {
        let start: &[usize] = if numbers == Numbers::Text { &[9, kind, 2] } else { &[kind, 1, 2, 9] };
        file.ints(&[start, &[group, 5], tags].concat());
    };
    END.iter().for_each(|face| element(2, 1, &face.map(tag)));
    // Each is written once for each of its groups.
    TETRAHEDRA.iter().for_each(|own| (1..=2).for_each(|group| element(4, group, &own.map(tag))));
    file.text("\n$EndElements\n");
    file.bytes
}

fn msh_4(numbers: Numbers) -> Vec<u8> {
    let mut file = msh_start("4.1", numbers);
    file.text("$Entities\n").longs(&[0, 0, 1, 1]);
    file.ints(&[5]).doubles(&[0.0; 6]).longs(&[1]).ints(&[1]).longs(&[0]);
    file.ints(&[5]).doubles(&[0.0; 6]).longs(&[2]).ints(&[1, 2]).longs(&[1]).ints(&[5]);
    file.text("\n$EndEntities\n$Nodes\n").longs(&[2, 8, 10, 80]);
    file.ints(&[2, 5, 1]).longs(&[1]).longs(&[tag(0)]).doubles(&CORNERS[0]).doubles(&[0.5, 0.5]);
    file.ints(&[3, 5, 0]).longs(&[7]).longs(&Vec::from_iter((1..8).map(tag))).doubles(CORNERS[1..].as_flattened());
    file.text("\n$EndNodes\n$Elements\n").longs(&[2, 8, 1, 8]).ints(&[2, 5, 2]).longs(&[2]);
    for (face, number) in END.iter().zip(1..) {
        file.longs(&[number]).longs(&face.map(tag));
    }
    file.ints(&[3, 5, 4]).longs(&[6]);
    for (tetrahedron, number) in TETRAHEDRA.iter().zip(3..) {
        file.longs(&[number]).longs(&tetrahedron.map(tag));
    }
    file.text("\n$EndElements\n");
    file.bytes
}

fn msh_1() -> Vec<u8> {
    let mut file = File::new(Numbers::Text);
    file.text("$NOD\n8\n");
    for (corner, position) in CORNERS.iter().enumerate() {
        file.ints(&[tag(corner)]).doubles(position);
    }
    file.text("$ENDNOD\n$ELM\n6\n");
    for (tetrahedron, number) in TETRAHEDRA.iter().zip(1..) {
        file.ints(&[number, 4, 1, 1, 4]).ints(&tetrahedron.map(tag));
    }
    file.text("$ENDELM\n");
    file.bytes
}

fn vtk_start(version: &str, numbers: Numbers) -> File {
    let mut file = File::new(numbers);
    let format = if numbers == Numbers::Text { "ASCII" } else { "BINARY" };
    file.text(&format!("# vtk DataFile Version {version}\n\n{format}\nDATASET UNSTRUCTURED_GRID\n"));
    file.text("FIELD FieldData 1\nTIME 1 1 double\n").doubles(&[2.5]);
    file.text("\nPOINTS 8 float\n").floats(CORNERS.as_flattened()).text("\nMETADATA\nINFORMATION 0\n\n");
    file
}

/// On the brick's corners. Each cell is its type and its points.
fn vtk_of(numbers: Numbers, cells: &[(usize, &[usize])]) -> Vec<u8> {
    let mut file = vtk_start("2.0", numbers);
    let size: usize = cells.iter().map(|(_, points)| 1 + points.len()).sum();
    file.text(&format!("CELLS {} {size}\n", cells.len()));
    for (_, points) in cells {
        file.ints(&[&[points.len()], *points].concat());
    }
    file.text(&format!("\nCELL_TYPES {}\n", cells.len())).ints(&Vec::from_iter(cells.iter().map(|&(kind, _)| kind)));
    file.text("\nPOINT_DATA 8\nSCALARS heat float\nLOOKUP_TABLE default\n").floats(&[1.0; 8]);
    file.bytes
}

/// The brick, and then these cells.
fn vtk_with(numbers: Numbers, others: &[(usize, &[usize])]) -> Vec<u8> {
    let brick = TETRAHEDRA.iter().map(|own| (10, &own[..]));
    vtk_of(numbers, &Vec::from_iter(brick.chain(others.iter().copied())))
}

fn vtk_5(numbers: Numbers) -> Vec<u8> {
    let mut file = vtk_start("5.1", numbers);
    file.text("CELLS 7 24\nOFFSETS vtktypeint64\n").longs(&[0, 4, 8, 12, 16, 20, 24]);
    file.text("\nCONNECTIVITY vtktypeint32\n").ints(TETRAHEDRA.as_flattened());
    file.text("\nCELL_TYPES 6\n").ints(&[10; 6]);
    file.bytes
}

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Ascii,
    Inline,
    AppendedRaw,
    AppendedBase64,
}

/// An array's header, and its data.
fn packed(data: Vec<u8>, numbers: Numbers, is_compressed: bool) -> [Vec<u8>; 2] {
    /// In bytes. Some arrays end in a whole block, and some in part of one.
    const BLOCK: usize = 64;
    let mut header = File::new(numbers);
    if !is_compressed {
        header.ints(&[data.len()]);
        return [header.bytes, data];
    }
    let blocks = Vec::from_iter(data.chunks(BLOCK).map(|block| compress_to_vec_zlib(block, 6)));
    header.longs(&[blocks.len(), BLOCK, data.len() % BLOCK]).longs(&Vec::from_iter(blocks.iter().map(Vec::len)));
    [header.bytes, blocks.concat()]
}

fn vtu(storage: Storage, numbers: Numbers, is_compressed: bool) -> Vec<u8> {
    let mut appended = Vec::new();
    let mut array = |kind: &str, name: &str, file: &mut File| {
        let start = format!(r#"<DataArray type="{kind}" Name="{name}""#);
        if storage == Storage::Ascii {
            return format!("{start} format=\"ascii\">\n{}</DataArray>\n", String::from_utf8_lossy(&file.bytes));
        }
        let parts = packed(file.bytes.clone(), numbers, is_compressed);
        let apart = parts.each_ref().map(|part| BASE64_STANDARD.encode(part)).concat();
        if storage == Storage::Inline {
            let text = if is_compressed { apart } else { BASE64_STANDARD.encode(parts.concat()) };
            return format!("{start} format=\"binary\">\n  {text}\n<InformationKey>7</InformationKey></DataArray>\n");
        }
        let offset = appended.len();
        appended.extend(if storage == Storage::AppendedRaw { parts.concat() } else { apart.into_bytes() });
        format!("{start} format=\"appended\" offset=\"{offset}\"/>\n")
    };
    let points = array("Float64", "xyz", File::new(numbers).doubles(CORNERS.as_flattened()));
    let cells = [
        array("Int64", "connectivity", File::new(numbers).longs(TETRAHEDRA.as_flattened())),
        array("Int32", "offsets", File::new(numbers).ints(&[4, 8, 12, 16, 20, 24])),
        array("UInt8", "types", File::new(numbers).row(&[10_u8; 6], u8::to_le_bytes)),
    ];
    let order = if numbers == Numbers::BigEndian { "BigEndian" } else { "LittleEndian" };
    let compressor = if is_compressed { r#" header_type="UInt64" compressor="vtkZLibDataCompressor""# } else { "" };
    let mut file = File::new(numbers);
    file.text(&format!(
        "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" byte_order=\"{order}\"{compressor}>\n"
    ));
    file.text("<UnstructuredGrid>\n<Piece NumberOfPoints=\"8\" NumberOfCells=\"6\">\n");
    file.text(&format!("<Points>\n{points}</Points>\n<Cells>\n{}</Cells>\n", cells.concat()));
    file.text("</Piece>\n</UnstructuredGrid>\n");
    if !appended.is_empty() {
        let encoding = if storage == Storage::AppendedRaw { "raw" } else { "base64" };
        file.text(&format!("<AppendedData encoding=\"{encoding}\">\n _")).bytes.extend(appended);
        file.text("\n</AppendedData>\n");
    }
    file.text("</VTKFile>\n");
    file.bytes
}

fn text_vtu() -> Vec<u8> {
    vtu(Storage::Ascii, Numbers::Text, false)
}

pub fn brick_files() -> Vec<(&'static str, Vec<u8>)> {
    let mut files = vec![("1.msh", msh_1()), ("text.vtu", text_vtu())];
    for numbers in [Numbers::Text, Numbers::LittleEndian, Numbers::BigEndian] {
        files.extend([("2.msh", msh_2(numbers)), ("4.msh", msh_4(numbers))]);
    }
    for numbers in [Numbers::Text, Numbers::BigEndian] {
        files.extend([("2.vtk", vtk_with(numbers, &[])), ("5.vtk", vtk_5(numbers))]);
    }
    for storage in [Storage::Inline, Storage::AppendedRaw, Storage::AppendedBase64] {
        files.push(("plain.vtu", vtu(storage, Numbers::LittleEndian, false)));
        files.push(("zlib.vtu", vtu(storage, Numbers::LittleEndian, true)));
    }
    files.push(("big.vtu", vtu(Storage::AppendedRaw, Numbers::BigEndian, true)));
    files
}

/// With the first `from` replaced.
#[track_caller]
fn edited(file: &[u8], from: impl AsRef<[u8]>, to: impl AsRef<[u8]>) -> Vec<u8> {
    let from = from.as_ref();
    let start = file.windows(from.len()).position(|window| window == from).unwrap();
    [&file[..start], to.as_ref(), &file[start + from.len()..]].concat()
}

/// Checks that the file is the brick, and returns its warnings.
#[track_caller]
fn warnings_of_brick(name: &str, file: &[u8]) -> String {
    let desk = Desk::new();
    desk.write(name, file);
    let summary = desk.json(&format!("check {name} --set bodies.0.density=100"));
    assert_relative_eq!(summary["mass"].as_f64().unwrap(), 100.0 * VOLUME, max_relative = 1e-9);
    summary["warnings"].to_string()
}

/// Of a rig that has the file where it is, with these pins.
fn world_of(name: &str, file: &[u8], pins: &[&str]) -> World {
    let desk = Desk::new();
    desk.write(name, file);
    desk.write("rig.json", json!({ "bodies": [{ "type": "mesh", "file": name, "pins": pins }] }).to_string());
    World::new(&Rig::open(desk.path("rig.json")).unwrap()).unwrap()
}

#[test]
fn every_format_gives_the_brick_with_its_vertices_in_order() {
    for (name, file) in brick_files() {
        assert_eq!(warnings_of_brick(name, &file), "[]", "{name}");
        let skin = skin_of(&world_of(name, &file, &[]));
        assert_eq!(skin.len(), CORNERS.len());
        skin.iter().zip(CORNERS).for_each(|(own, corner)| assert_relative_eq!(*own, corner.into(), epsilon = 1e-5));
    }
}

#[test]
fn text_is_read_however_it_was_saved_and_named() {
    for (name, file) in [("b.MSH", msh_4(Numbers::Text)), ("b.vtu", vtk_5(Numbers::Text)), ("b.vtk", text_vtu())] {
        let text = String::from_utf8(file).unwrap();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf_16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for variant in [windows.into_bytes(), utf_16, text.replace('\n', " \r").into_bytes()] {
            assert_eq!(warnings_of_brick(name, &variant), "[]");
        }
    }
}

#[test]
fn physical_groups_can_be_pinned() {
    for file in [msh_2(Numbers::Text), msh_4(Numbers::Text), msh_4(Numbers::LittleEndian)] {
        let pinned = |group: &str| {
            let world = world_of("b.msh", &file, &[group]);
            Vec::from_iter(world.nodes().filter(|node| node.is_pinned()).map(|node| node.position().x))
        };
        let end = pinned("fixed end");
        assert!(end.len() == 4 && end.iter().all(|x| x.abs() < 0.2), "{end:?}");
        assert_eq!([pinned("rubber").len(), pinned("volume 2").len()], [8, 8]);
    }
}

#[test]
fn what_is_left_out_or_repaired_is_reported() {
    let with = |cell| vtk_with(Numbers::Text, &[cell]);
    let second_order = edited(&msh_4(Numbers::Text), "3 5 4\n6\n3\n", "3 5 11\n1\n3\n");
    let second_order = edited(&second_order, "\n4\n", " 10 20 30 40 50 60\n3 5 4\n5\n4\n");
    for (name, file, words) in [
        ("b.vtk", with((12, &[0, 1, 3, 2, 4, 5, 7, 6])), "1 hexahedra are left out"),
        ("b.vtk", with((14, &[0, 1, 3, 2, 7])), "1 pyramids are left out"),
        ("b.vtk", with((10, &[7, 3, 1, 0])), "1 repeated tetrahedra"),
        ("b.vtk", with((10, &[0, 1, 2, 3])), "1 degenerate tetrahedra"),
        ("b.msh", edited(&second_order, "2 8 1 8", "3 8 1 8"), "1 cells are of a higher order"),
    ] {
        let warnings = warnings_of_brick(name, &file);
        assert!(warnings.contains(words), "{warnings}");
    }
}

#[test]
fn the_pieces_of_a_file_are_joined() {
    let text = String::from_utf8(text_vtu()).unwrap();
    let piece = &text[text.find("<Piece").unwrap()..text.find("</UnstructuredGrid>").unwrap()];
    let half = |tetrahedra: &[[usize; 4]]| {
        let row =
            |own: &[[usize; 4]]| String::from_utf8(File::new(Numbers::Text).ints(own.as_flattened()).bytes.clone());
        let piece = piece.replace(&row(&TETRAHEDRA).unwrap(), &row(tetrahedra).unwrap());
        piece.replace("Cells=\"6", "Cells=\"3").replace(" 16 20 24", "").replace("10 10 10 10", "10")
    };
    let file = text.replace(piece, &(half(&TETRAHEDRA[..3]) + &half(&TETRAHEDRA[3..])));
    assert!(warnings_of_brick("b.vtu", file.as_bytes()).contains("vertices were merged"));
}

#[test]
fn a_file_of_faces_is_an_ordinary_surface() {
    let sides: [(usize, &[usize]); 7] = [
        (9, &[0, 4, 6, 2]),
        (8, &[1, 3, 5, 7]),
        (7, &[0, 1, 5, 4]),
        (6, &[2, 6, 3, 7]),
        (9, &[0, 2, 3, 1]),
        (9, &[4, 5, 7, 6]),
        (3, &[0, 1]),
    ];
    assert_eq!(warnings_of_brick("b.vtk", &vtk_of(Numbers::BigEndian, &sides)), "[]");
    let desk = Desk::new();
    let square = "# vtk DataFile Version 3.0\nA square\nASCII\nDATASET POLYDATA\n\
        POINTS 4 float 0 0 0 1 0 0 1 0 1 0 0 1\nPOLYGONS 1 5\n4 0 1 2 3\n";
    desk.write("square.vtk", square);
    assert!(desk.json("check square.vtk")["warnings"].to_string().contains("simulated as a sheet"));
}

#[track_caller]
fn assert_refused(name: &str, cases: &[(Vec<u8>, &str)]) {
    let desk = Desk::new();
    for (file, words) in cases {
        desk.write(name, file);
        desk.run(&format!("check {name}")).assert_fails(1, &[name, words]);
    }
}

#[test]
fn a_bad_gmsh_file_is_refused_with_its_place() {
    let (text, binary) = (msh_2(Numbers::Text), msh_2(Numbers::LittleEndian));
    let cases = [
        (Vec::new(), "does not start with `$MeshFormat`"),
        (edited(&text, "2.2 0", "4 0"), "line 2: Sinew reads versions 1, 2 and 4.1, not `4`"),
        (edited(&text, "2.2 0", "2.2 1"), "a binary file has a binary 1"),
        (edited(&text, "2 0 0\n", "2,5 0 0\n"), "line 17: `2,5` is not a coordinate"),
        (edited(&text, "2 0 0\n", "nan 0 0\n"), "line 17: `NaN` is not a coordinate"),
        (edited(&text, "\n70\n", "\n80\n"), "line 16: there are two nodes with the tag 80"),
        (edited(&text, "\n70\n", "\n71\n"), "an element uses node 70"),
        (edited(&text, "\n8\n", "\n7\n"), "`10` is where `$EndNodes` should be"),
        (edited(&text, "\n8\n", "\n4000000000000\n"), "`$EndNodes` is not a node's tag"),
        (edited(&text, "9 4 2", "9 999 2"), "elements of type 999"),
        (edited(&text, "$EndComments", ""), "the file ends where `$EndComments` should be"),
        (binary[..binary.len() - 20].into(), "it is cut off"),
        (edited(&binary, "\n14\n", "\n0\n"), "byte "),
    ];
    assert_refused("bad.msh", &cases);
}

#[test]
fn a_bad_legacy_file_is_refused_with_its_place() {
    let text = vtk_5(Numbers::Text);
    let cases = [
        (Vec::new(), "it is empty"),
        (edited(&text, "UNSTRUCTURED_GRID", "STRUCTURED_POINTS"), "line 4: Sinew reads `UNSTRUCTURED_GRID`"),
        (edited(&text, "POINTS 8", "POINTS 7"), "a count may be too low"),
        (edited(&vtk_5(Numbers::BigEndian), "CELLS 7", "CELLS 4000000000000"), "byte "),
        (edited(&text, "0 4 8 12", "0 4 2 12"), "cell 1: its offsets run from 4 to 2"),
        (edited(&text, "6\n10 ", "5\n"), "it has 6 cells, and types for 5"),
        (vtk_with(Numbers::Text, &[(10, &[0, 1, 2, 8])]), "cell 6: it uses point 8, but there are 8"),
        (vtk_with(Numbers::Text, &[(10, &[0, 1, 2])]), "cell 6: a cell of type 10 has 4 corners"),
        (vtk_of(Numbers::Text, &[(12, &[0, 1, 3, 2, 4, 5, 7, 6]), (3, &[0, 1])]), "has 1 hexahedra"),
        (vtk_of(Numbers::Text, &[(10, &[0, 1, 2, 3])]), "no tetrahedron with any volume"),
        (vtk_of(Numbers::Text, &[]), "has no tetrahedra, faces or lines"),
    ];
    assert_refused("bad.vtk", &cases);
}

#[test]
fn a_bad_xml_file_is_refused_with_its_place() {
    let (text, zlib) = (text_vtu(), vtu(Storage::AppendedRaw, Numbers::LittleEndian, true));
    let with_block_size = |size: u64| edited(&zlib, 64_u64.to_le_bytes(), size.to_le_bytes());
    let cases = [
        ("<html/>".into(), "it has no `<VTKFile>`"),
        (edited(&text, "\"UnstructuredGrid", "\"ImageData"), "line 2: Sinew reads an `UnstructuredGrid`"),
        (edited(&text, "</Points>", "</Cells>"), "line 9: it is not valid XML"),
        (edited(&text, "</VTKFile>", ""), "it is cut off"),
        (edited(&text, "Points=\"8", "Points=\"4000000000000"), "line 6: array `Points`: it has 24 numbers"),
        (edited(&text, "\"types", "\"kinds"), "line 4: the piece has no array `types`"),
        (edited(&text, "0 1 3 7", "0 -1 3 7"), "array `connectivity`: `-1` is not the index of a point"),
        (edited(&zlib, "ZLib", "LZ4"), "`vtkLZ4DataCompressor`; save it with zlib"),
        (with_block_size(1 << 40), "more than 1024 MiB"),
        (with_block_size(8), "block 0 of its compressed data is damaged"),
        (zlib[..zlib.len() - 35].into(), "array `types`: its data ends too soon"),
    ];
    assert_refused("bad.vtu", &cases);
}

#[test]
fn an_export_can_be_read_and_never_replaces_an_input() {
    let desk = Desk::new();
    desk.write("brick.vtu", text_vtu());
    desk.run("run brick.vtu --frames 1 --out brick.vtu").assert_fails(1, &["also the input"]);
    desk.succeed("run brick.vtu --frames 1 --out brick.pvd");
    assert_eq!(desk.read("brick.vtu").into_bytes(), text_vtu());

    // A frame has Sinew's own seal, so only its being an input protects it.
    let frame = desk.read("brick_00001.vtu");
    desk.succeed("check brick_00001.vtu");
    desk.write("rig.json", r#"{"bodies": [{"type": "mesh", "file": "brick_00001.vtu"}]}"#);
    for arguments in ["brick_00001.vtu --out brick.pvd", "rig.json --out brick.vtu"] {
        desk.run(&format!("run {arguments} --frames 0")).assert_fails(1, &["would replace brick_00001.vtu"]);
    }
    assert_eq!(desk.read("brick_00001.vtu"), frame);
}
