//! Every text format, as Windows and editors save it.

use serde_json::json;
use sinew::Rig;

use crate::{Desk, figure, jbeam, meshes, trucks, typed};

/// The text must hold only ASCII, `é` and `€`.
fn every_way(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (windows, marked) = (text.replace('\n', "\r\n"), format!("\u{feff}{text}"));
    let wide = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    vec![
        ("a mark", marked.clone().into()),
        ("CRLF", windows.clone().into()),
        ("CRCRLF", text.replace('\n', "\r\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("UTF-16LE", wide(&marked, u16::to_le_bytes)),
        ("UTF-16BE", wide(&marked, u16::to_be_bytes)),
        ("Windows-1252", windows.chars().map(|letter| if letter == '€' { 0x80 } else { letter as u8 }).collect()),
    ]
}

#[test]
fn encodings_and_line_endings_change_nothing() {
    let desk = Desk::new();
    let [stl, _, ply, ..] = meshes::cube_files().map(|file| String::from_utf8_lossy(&file.1).into_owned());
    let character = format!("{:#}", figure::character(figure::MIXAMO, json!({})));
    for (name, text) in [
        ("a rig.JSON", typed::UNTIDY.to_owned()),
        ("t.Truck", trucks::samples()[0].replace("tip", "tipé€")),
        ("v.JBeam", jbeam::SAMPLE.replace("\"d\"", "\"dé€\"")),
        ("m.OBJ", format!("{}# é€\n", meshes::CUBE.replace("f 5 6", "f 5 \\\n6"))),
        ("m.STL", stl.replace("cube", "é€")),
        ("m.PLY", ply.replace("element vertex", "comment é€ before end_header\nelement vertex")),
        ("m.GLTF", character.replace("Hand", "Handé€")),
    ] {
        let open = |file: &[u8]| {
            desk.write(name, file);
            let spelled_out = Rig::open(desk.path(name)).and_then(|rig| rig.spelled_out());
            spelled_out.map(|(rig, warnings)| (rig.to_json(), warnings)).map_err(|error| error.to_string())
        };
        let clean = open(text.as_bytes()).unwrap();
        for (way, file) in every_way(&text) {
            assert_eq!(open(&file).as_ref(), Ok(&clean), "{name} with {way}");
        }
    }
}

#[test]
fn a_gltf_index_may_have_a_point_and_its_files_another_case() {
    let desk = Desk::new();
    desk.write("Data/Mesh.BIN", [0_f32, 0., 0., 1., 0., 0., 0., 1., 0.].map(f32::to_le_bytes).concat());
    desk.write(
        "m.gltf",
        r#"{"asset": {"version": "2.0"}, "nodes": [{"mesh": 0.0}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0e0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126.0, "count": 3.0, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 3.6e1}], "buffers": [{"byteLength": 36, "uri": "data\\mesh.bin"}]}"#,
    );
    assert_eq!(desk.json("check m.gltf")["nodes"], 3);
}

#[test]
fn binary_data_is_not_taken_for_utf_16() {
    let header = "ply\nformat binary_little_endian 1.0\nelement vertex 201\nproperty short x\nproperty short y\nproperty short z\n\
        element face 1\nproperty list uchar uchar vertex_indices\nend_header\n";
    let vertices = [2_i16, 1, 1, 1, 2, 1, 1, 1, 2].map(i16::to_le_bytes).concat().repeat(67);
    let desk = Desk::new();
    desk.write("m.ply", [header.as_bytes(), &vertices, &[3, 1, 2, 3]].concat());
    assert_eq!(desk.json("check m.ply")["nodes"], 3);
}

#[test]
fn what_cannot_be_decoded_says_so() {
    let desk = Desk::new();
    for (file, words) in [
        (&b"\xff\xfe{\0}"[..], "UTF-16"),
        (b"{\0}\0", "UTF-16 with no mark"),
        (b"\xff\xfe\0\0{\0\0\0", "UTF-32"),
        (b"\0\0\0\x01", "not text"),
    ] {
        desk.write("rig.json", file);
        desk.run("check rig.json").assert_fails(1, &["rig.json", words]);
    }
}

#[test]
fn a_file_is_found_as_windows_would_find_it() {
    let desk = Desk::new();
    desk.write("my meshes/tree é.obj", meshes::CUBE);
    let nodes = |file: &str| {
        desk.write("rig.json", format!(r#"{{"bodies": [{{"type": "mesh", "solid": false, "file": "{file}"}}]}}"#));
        Rig::open(desk.path("rig.json")).and_then(|rig| sinew::World::new(&rig)).map(|world| world.nodes().count())
    };
    for file in [
        "my meshes/tree é.obj",
        r"my meshes\\tree \u00e9.obj",
        r"my meshes\/tree é.obj",
        r"my meshes\tree é.obj",
        r".\My Meshes\..\my meshes\TREE É.OBJ",
    ] {
        assert_eq!(nodes(file).unwrap(), 8, "{file}");
    }
    desk.write("my meshes/Tree é.obj", "");
    // Some file systems cannot hold both.
    if !desk.read("my meshes/tree é.obj").is_empty() {
        assert!(nodes("my meshes/TREE é.obj").unwrap_err().to_string().contains("cannot read"));
        assert_eq!(nodes(r"MY MESHES\tree é.obj").unwrap(), 8);
    }
}
