//! A file's materials, textures, UVs and colours reach the exports, which the `gltf` crate reads back.

use approx::assert_abs_diff_eq;
use serde_json::{Value, json};

use crate::Desk;
use crate::shapes::{Cube, TETRAHEDRON, data_url, picture, png};

const RED: [u8; 3] = [255, 0, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// A primitive, as its reader sees it.
struct Part {
    color: [f32; 4],
    picture: Option<Vec<u8>>,
    positions: Vec<[f32; 3]>,
    uv_sets: Vec<Vec<[f32; 2]>>,
    colors: Vec<[f32; 4]>,
}

/// Of what `sinew run` writes with these arguments: its JSON, and its parts.
fn exported(desk: &Desk, arguments: &str) -> (Value, Vec<Part>) {
    desk.succeed(&format!("run {arguments} --frames 1 --out out.glb"));
    let bytes = std::fs::read(desk.path("out.glb")).unwrap();
    std::fs::remove_file(desk.path("out.glb")).unwrap();
    let file = gltf::Gltf::from_slice(&bytes).unwrap();
    let blob = file.blob.as_deref().unwrap();
    let part = |primitive: gltf::Primitive| {
        let (reader, surface) = (primitive.reader(|_| Some(blob)), primitive.material().pbr_metallic_roughness());
        let picture = surface.base_color_texture().map(|info| match info.texture().source().source() {
            gltf::image::Source::View { view, .. } => blob[view.offset()..][..view.length()].to_vec(),
            gltf::image::Source::Uri { uri, .. } => panic!("{uri} is outside it"),
        });
        Part {
            color: surface.base_color_factor(),
            picture,
            positions: reader.read_positions().unwrap().collect(),
            uv_sets: (0..).map_while(|set| Some(reader.read_tex_coords(set)?.into_f32().collect())).collect(),
            colors: reader.read_colors(0).map(|colors| colors.into_rgba_f32().collect()).unwrap_or_default(),
        }
    };
    let parts = file.meshes().flat_map(|mesh| mesh.primitives()).map(part).collect();
    (serde_json::from_slice(&gltf::Glb::from_slice(&bytes).unwrap().json).unwrap(), parts)
}

/// Two cubes side by side, one red and one blue by its picture.
pub fn two_textures() -> Cube {
    let mut cube = Cube::new();
    cube.json["images"] = json!([RED, BLUE].map(|color| json!({ "uri": data_url(&png(&[color])) })));
    cube.json["textures"] = json!([{ "source": 0 }, { "source": 1 }]);
    let material = |index| json!({ "name": "paint", "pbrMetallicRoughness": { "baseColorTexture": { "index": index }, "metallicFactor": 0 } });
    cube.json["materials"] = json!([0, 1].map(material));
    let primitive = cube.primitive().clone();
    let mesh =
        |index: usize| json!({ "primitives": [crate::common::with(primitive.clone(), json!({ "material": index }))] });
    cube.json["meshes"] = json!([0, 1].map(mesh));
    cube.json["nodes"] =
        json!([{ "mesh": 0, "name": "left" }, { "mesh": 1, "name": "right", "translation": [2, 0, 0] }]);
    cube.json["scenes"][0]["nodes"] = json!([0, 1]);
    cube
}

/// A tetrahedron whose vertices are all red but the last, with UVs by face.
pub const PAINTED_PLY: &str = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
    property uchar red\nproperty uchar green\nproperty uchar blue\n\
    element face 4\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n\
    0 0 0 255 0 0\n1 0 0 255 0 0\n0 1 0 255 0 0\n0 0 1 188 0 0\n\
    3 0 2 1 6 0 0 0 1 1 0\n3 0 1 3 6 0 0 1 0 0 0.25\n3 0 3 2 6 0 0 0 0.25 0 1\n3 1 2 3 6 1 0 0 1 0 0.75\n";

#[test]
fn each_part_keeps_its_own_picture_through_a_snapshot_too() {
    let desk = Desk::new();
    desk.write("m.gltf", two_textures().text());
    desk.succeed("run m.gltf --frames 0 --save start");
    for arguments in ["m.gltf", "m.gltf --resume start", "m.gltf --set bodies.0.solid=false"] {
        let (_, parts) = exported(&desk, arguments);
        assert_eq!(Vec::from_iter(parts.iter().map(|part| part.picture.clone().unwrap())), [png(&[RED]), png(&[BLUE])]);
        assert!(parts[0].positions.iter().all(|at| at[0] < 1.5) && parts[1].positions.iter().all(|at| at[0] > 1.5));
    }
}

#[test]
fn a_material_is_kept_whole_with_its_sets_of_uvs() {
    let (desk, mut cube) = (Desk::new(), Cube::new().with_picture(&data_url(&png(&[RED]))));
    let counts = Cube::corners().flat_map(|[x, _, z]| [x, z]).flat_map(|part| (4095 * part as u16).to_le_bytes());
    cube.primitive()["attributes"]["TEXCOORD_1"] = cube.accessor("VEC2", 5123, 8, &Vec::from_iter(counts)).into();
    let transform = json!({ "KHR_texture_transform": { "scale": [0.000244, 0.000244] } });
    let material = json!({
        "name": "paint", "alphaMode": "MASK", "emissiveFactor": [0, 0.5, 0],
        "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 0.75], "roughnessFactor": 0.25 },
        "normalTexture": { "index": 0, "texCoord": 1, "scale": 2, "extensions": transform },
        "extensions": { "KHR_materials_clearcoat": { "clearcoatFactor": 1, "clearcoatTexture": { "index": 0 } } },
    });
    cube.json["materials"][0] = material.clone();
    (cube.json["samplers"], cube.json["textures"][0]["sampler"]) = (json!([{ "wrapS": 33071 }]), 0.into());
    desk.write("m.gltf", cube.text());
    let (json, parts) = exported(&desk, "m.gltf");
    assert_eq!((&json["materials"], &json["samplers"]), (&json!([material]), &cube.json["samplers"]));
    assert_eq!(json["extensionsUsed"], json!(["KHR_materials_clearcoat", "KHR_texture_transform"]));
    assert_eq!(parts[0].uv_sets[0], Vec::from_iter(Cube::corners().map(|[x, y, _]| [x, y])));
    assert_eq!(parts[0].uv_sets[1], Vec::from_iter(Cube::corners().map(|[x, _, z]| [4095.0 * x, 4095.0 * z])));
    assert_eq!(exported(&desk, "m.gltf --set bodies.0.color=[0,0,1]").1[0].color, [0.0, 0.0, 1.0, 0.75]);
}

#[test]
fn an_objs_materials_reach_both_formats() {
    let desk = Desk::new();
    let faces = "vt 0 0\nvt 1 0\nvt 0 1\nusemtl old oak\nf 1/1 3/2 2/3\nf 1/1 2/2 4/3\nusemtl jade\nf 1 4 3\nf 2 3 4\n";
    desk.write("m.obj", format!("mtllib my looks.mtl\n{}{faces}", &TETRAHEDRON[..TETRAHEDRON.find('f').unwrap()]));
    desk.write(
        "my looks.mtl",
        "newmtl old oak\r\nillum 2\r\nmap_Kd -s 2 2 1 Maps\\oak grain.bmp\r\nnewmtl jade\r\nKd 0 0.5 0.25\r\n",
    );
    desk.write("maps/oak grain.bmp", picture(&[RED, BLUE], image::ImageFormat::Bmp));
    desk.succeed("run m.obj --frames 0 --out copy.obj");
    assert!(desk.read("copy_materials.mtl").starts_with("newmtl old oak\nillum 2\nmap_Kd -s 2 2 1 copy_texture_"));
    for file in ["m.obj", "copy_00000.obj"] {
        let (json, parts) = exported(&desk, file);
        assert_eq!(
            *image::load_from_memory(parts[0].picture.as_ref().unwrap()).unwrap().into_rgb8(),
            [RED, BLUE].concat()
        );
        assert_eq!((parts[1].color, &parts[1].picture), ([0.0, 0.5, 0.25, 1.0], &None));
        let texture = &json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"];
        assert_eq!(texture["extensions"]["KHR_texture_transform"]["scale"], json!([2.0, 2.0]));
    }
}

#[test]
fn a_gltfs_pictures_go_through_an_obj_unchanged() {
    let desk = Desk::new();
    desk.write("m.gltf", two_textures().text());
    desk.succeed("run m.gltf --frames 0 --out a#b.obj");
    let (_, parts) = exported(&desk, "a#b_00000.obj");
    assert_eq!(Vec::from_iter(parts.iter().map(|part| part.picture.clone().unwrap())), [png(&[RED]), png(&[BLUE])]);
}

#[test]
fn a_plys_colours_and_uvs_by_face_are_kept() {
    let desk = Desk::new();
    desk.write("m.ply", PAINTED_PLY);
    desk.succeed("run m.ply --frames 0 --out copy.obj");
    for file in ["m.ply", "copy_00000.obj"] {
        let part = &exported(&desk, file).1[0];
        // The last vertex has two UVs, and so is there twice. An sRGB of 188 is half as bright as 255.
        assert_eq!(part.uv_sets[0], [[0.0, 1.0], [1.0, 1.0], [0.0, 0.0], [0.0, 0.75], [0.0, 0.25]]);
        assert_abs_diff_eq!(
            Vec::from_iter(part.colors.iter().map(|color| color[0]))[..],
            [1.0, 1.0, 1.0, 0.5, 0.5][..],
            epsilon = 0.004
        );
        assert_eq!(part.color, [1.0; 4]);
    }
}
