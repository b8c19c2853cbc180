//! Mesh files.

use approx::assert_relative_eq;
use serde_json::json;

use crate::Desk;
use crate::characters::skin_of;
use crate::common;

pub const CUBE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 1\nv 1 0 1\nv 1 1 1\nv 0 1 1\n\
    f 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";

#[test]
fn a_mesh_starts_half_its_height_up_and_lands_in_shape() {
    let desk = Desk::new();
    desk.write("cube.obj", CUBE);
    let mut world = sinew::World::new(&sinew::Rig::open(desk.path("cube.obj")).unwrap()).unwrap();
    assert_eq!(common::lowest(&world), 0.5);
    common::run(&mut world, 4.0);
    let [low, high] = [0, 6].map(|vertex| skin_of(&world)[vertex]);
    assert!(low.y.abs() < 1e-3, "{low}");
    assert_relative_eq!((high - low).norm(), 3_f64.sqrt(), max_relative = 0.03);
}

#[test]
fn a_mesh_that_is_rescaled_starts_half_its_new_height_up_unless_it_is_placed() {
    let desk = Desk::new();
    desk.write("cube.obj", CUBE);
    let height =
        |settings: &str| desk.json(&format!("check cube.obj {settings}"))["center_of_mass"][1].as_f64().unwrap();
    assert_relative_eq!(height("--set bodies[0].scale=0.01"), 0.01, max_relative = 1e-6);
    assert_relative_eq!(height("--set bodies.0.position[1]=2 --set bodies.0.units=cm"), 2.005, max_relative = 1e-6);
}

#[test]
fn a_mesh_is_found_beside_its_rig_and_takes_a_density() {
    let desk = Desk::new();
    desk.write("scene/parts/cube.obj", CUBE);
    desk.write(
        "scene/rig.json",
        r#"{"bodies": [{"type": "mesh", "file": "parts/cube.obj", "scale": 2, "density": 10}]}"#,
    );
    assert_relative_eq!(desk.json("check scene/rig.json")["mass"].as_f64().unwrap(), 80.0, max_relative = 1e-9);
}

#[test]
fn every_way_of_writing_a_mesh_gives_the_same_body() {
    let desk = Desk::new();
    let hash = |text: &str| {
        desk.write("cube.OBJ", text);
        desk.json("run cube.OBJ --frames 30")["state_hash"].clone()
    };
    let expected = hash(CUBE);
    for variant in [
        format!("\u{feff}{}", CUBE.replace('\n', "\r\n")),
        CUBE.replace('\n', "\r"),
        CUBE.replace(' ', " \t").replace('\n', " # note\n\n"),
        CUBE.replace("f 5 6 7 8", "vt 0 0\ng top\nf -4/1 -3/1/1 \\\n -2//1 -1"),
        CUBE.replace("v 1 1 1", "v 1e0 +1. 1.0 0.5 0.5 0.5"),
    ] {
        assert_eq!(hash(&variant), expected, "{variant}");
    }
}

#[test]
fn repairs_are_reported() {
    let desk = Desk::new();
    desk.write("seam.obj", CUBE.replace("f 4 1 5 8", "v 0 1 0\nf 9 1 5 8\nf 1 2 6"));
    desk.write("open.obj", CUBE.replace("f 4 1 5 8", ""));
    let warnings = |file: &str| desk.json(&format!("check {file}"))["warnings"].to_string();
    assert!(["1 vertices were merged", "1 repeated"].iter().all(|words| warnings("seam.obj").contains(words)));
    desk.write("uv.obj", CUBE.replace("f 4 1 5 8", "vt 0,1 0\nf 4/1 1/9 5/1 8/1"));
    desk.write("more.ply", [&cube_files()[2].1[..], b"3 0 1 2"].concat());
    assert!(warnings("uv.obj").contains("2 UVs") && warnings("more.ply").contains("more data"));
    assert!(warnings("open.obj").contains("4 edges are open"));
}

#[test]
fn a_bad_mesh_is_refused_with_its_line() {
    let desk = Desk::new();
    for (text, words) in [
        ("", "no faces"),
        ("v 0 0 0\nv 1,5 0 0", "line 2: `1,5`"),
        ("v 0 0", "line 1: a vertex needs three"),
        ("v nan 0 0", "line 1: `nan`"),
        ("v 0 0 0\nf 1 2 3", "line 2: the face uses vertex 3"),
        ("v 0 0 0\nf 1 0 -2", "line 2: `0`"),
        ("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3", "no face with any area"),
    ] {
        desk.write("bad.obj", text);
        desk.run("check bad.obj").assert_fails(1, &["bad.obj", words]);
    }
}

/// The cube's faces, each with its own four corners.
fn sides() -> Vec<Vec<[f32; 3]>> {
    let numbers = |tag: char| {
        let lines = CUBE.lines().filter(move |line| line.starts_with(tag));
        lines.map(|line| line[2..].split(' ').map(|word| word.parse().unwrap()).collect::<Vec<f32>>())
    };
    let vertices: Vec<[f32; 3]> = numbers('v').map(|vertex| vertex.try_into().unwrap()).collect();
    numbers('f').map(|face| face.iter().map(|&corner| vertices[corner as usize - 1]).collect()).collect()
}

/// The cube with 24 vertices, whose top ones are red, as a PLY file.
fn ply(format: &str, number: impl Fn(f32) -> Vec<u8>, byte: impl Fn(u8) -> Vec<u8>) -> Vec<u8> {
    let header = format!(
        "ply\nformat {format} 1.0\nelement vertex 24\nproperty float x\nproperty float y\nproperty float z\n\
        property uchar red\nproperty uchar green\nproperty uchar blue\n\
        element face 6\nproperty list uchar uchar vertex_indices\nend_header\n"
    );
    let mut file = header.into_bytes();
    for vertex in sides().concat() {
        file.extend(
            vertex.into_iter().flat_map(&number).chain([255 * vertex[1] as u8, 0, 0].into_iter().flat_map(&byte)),
        );
    }
    file.extend((0..6).flat_map(|face| [4, 4 * face, 4 * face + 1, 4 * face + 2, 4 * face + 3]).flat_map(byte));
    file
}

pub fn cube_files() -> [(&'static str, Vec<u8>); 5] {
    let triangles: Vec<_> =
        sides().iter().flat_map(|side| [1, 2].map(|at| [side[0], side[at], side[at + 1]])).collect();
    let facet = |corners: &[[f32; 3]; 3]| {
        let corners = corners.map(|[x, y, z]| format!("vertex {x} {y} {z}\n")).concat();
        format!("facet normal 0 0 0\nouter loop\n{corners}endloop\nendfacet\n")
    };
    let text = format!("solid cube\n{}endsolid cube\n", triangles.iter().map(facet).collect::<String>());
    let mut binary = [format!("{:80}", "solid, but binary").as_bytes(), &12_u32.to_le_bytes()].concat();
    for corners in triangles {
        binary.extend([0.0; 3].iter().chain(corners.as_flattened()).flat_map(|part| part.to_le_bytes()).chain([0; 2]));
    }
    [
        ("text.stl", text.into()),
        ("binary.stl", binary),
        ("text.ply", ply("ascii", |part| format!("{part} ").into(), |byte| format!("{byte}\n").into())),
        ("little.ply", ply("binary_little_endian", |part| part.to_le_bytes().into(), |byte| vec![byte])),
        ("big.ply", ply("binary_big_endian", |part| part.to_be_bytes().into(), |byte| vec![byte])),
    ]
}

#[test]
fn every_format_gives_the_cube_and_is_refused_when_cut_off() {
    let desk = Desk::new();
    for (name, file) in cube_files() {
        desk.write(name, &file);
        let body = json!({ "type": "mesh", "file": desk.path(name), "units": "ft", "density": 1000, "resolution": 3 });
        assert_relative_eq!(
            common::mass(&common::world(&json!({ "bodies": [body] }))),
            28.316_846_592,
            max_relative = 1e-9
        );
        for length in [0, 3, file.len() / 2, file.len() - 20] {
            desk.write(name, &file[..length]);
            desk.run(&format!("check {name}")).assert_fails(1, &[name]);
        }
    }
}

#[test]
fn an_inflated_cube_keeps_its_seams_shut_and_its_own_vertices() {
    let desk = Desk::new();
    desk.write("cube.ply", &cube_files()[2].1);
    let body = json!({ "type": "mesh", "file": "cube.ply", "pressure": 500, "stretch": 300 });
    desk.write("rig.json", json!({ "gravity": [0, 0, 0], "bodies": [body] }).to_string());
    assert_eq!(desk.json("run rig.json --frames 30 --out cube.obj")["nodes"], 8);
    let exported = desk.read("cube_00030.obj");
    let (vertices, original): (Vec<_>, _) =
        (exported.lines().filter(|line| line.starts_with("v ")).collect(), sides().concat());
    assert_eq!(vertices.len(), 24);
    assert!((0..24).all(|a| (0..24).all(|b| (vertices[a] == vertices[b]) == (original[a] == original[b]))));
}

#[test]
fn pins_are_found_by_colour_group_and_region() {
    let desk = Desk::new();
    desk.write("cube.ply", &cube_files()[2].1);
    desk.write("cube.obj", CUBE.replace("f 3 4 8 7", "g lid\nf 3 4 8 7\ng rest"));
    for (file, up, pin) in [
        ("cube.ply", "y", json!({ "color": [1, 0, 0] })),
        ("cube.obj", "y", json!("lid")),
        ("cube.obj", "z", json!({ "min": [0, 1, -1], "max": [1, 1, 0] })),
    ] {
        let body = json!({ "type": "mesh", "file": desk.path(file), "up": up, "material": "silk", "pins": [pin] });
        let world = common::world(&json!({ "bodies": [body] }));
        assert!(world.nodes().all(|node| node.is_pinned() == (node.position().y == 1.0)), "{pin}");
    }
}

#[test]
fn a_mesh_that_cannot_be_what_is_asked_says_the_way_out() {
    let desk = Desk::new();
    desk.write("open.obj", CUBE.replace("f 4 1 5 8", ""));
    desk.write("flat.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4");
    for (keys, words) in [
        (json!({ "solid": true, "file": "flat.obj" }), ["4 edges are open", "remove the key"]),
        (json!({ "pressure": 10 }), ["pressure", "Close them"]),
        (json!({ "material": "tweed" }), ["tweed", "denim"]),
    ] {
        let body = common::with(json!({ "type": "mesh", "file": "open.obj" }), keys);
        desk.write("rig.json", json!({ "bodies": [body] }).to_string());
        desk.run("check rig.json").assert_fails(1, &words);
    }
}

#[test]
fn pieces_that_overlap_touch_or_nest_have_the_mass_of_what_they_fill() {
    let desk = Desk::new();
    // A mirrored cube is wound inward.
    for (scale, offset, volume) in
        [(1.0, [0.25, 0.25, 0.0], 2.0 - 0.5625), (1.0, [1.0, 0.0, 0.0], 2.0), (-0.5, [0.75; 3], 0.875)]
    {
        let mut text = CUBE.to_owned();
        for side in sides() {
            for corner in side {
                let [x, y, z] = [0, 1, 2].map(|axis| scale * corner[axis] + offset[axis]);
                text += &format!("v {x} {y} {z}\n");
            }
            text += "f -4 -3 -2 -1\n";
        }
        desk.write("two.obj", text);
        let body = json!({ "type": "mesh", "file": desk.path("two.obj"), "density": 1, "resolution": 11 });
        assert_relative_eq!(common::mass(&common::world(&json!({ "bodies": [body] }))), volume, max_relative = 0.01);
    }
}
