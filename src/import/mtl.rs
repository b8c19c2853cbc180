//! An OBJ file's materials. Each keeps its own statements, for an OBJ export, and becomes the glTF material that is most like it.
//! Where programs differ on what a statement means, this follows Blender.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::files::{LARGEST_FILE, Shelf, companion, meanings, read_text};
use crate::appearance::{Channel, Json, Library, Material, Picture, Statement};
use crate::import::Location;
use crate::rig::encoding;

/// Each option of a map, with the most words that it takes.
const OPTIONS: [(&str, usize); 13] = [
    ("-blendu", 1),
    ("-blendv", 1),
    ("-bm", 1),
    ("-boost", 1),
    ("-cc", 1),
    ("-clamp", 1),
    ("-imfchan", 1),
    ("-mm", 2),
    ("-o", 3),
    ("-s", 3),
    ("-t", 3),
    ("-texres", 1),
    ("-type", 1),
];

/// glTF's number for a texture that does not repeat.
const CLAMP_TO_EDGE: u32 = 33071;

/// A `#` starts one only at the start of a word.
pub fn without_comment(line: &str) -> &str {
    let starts_word = |&(at, _): &(usize, _)| line[..at].chars().next_back().is_none_or(char::is_whitespace);
    line.match_indices('#').find(starts_word).map_or(line, |(at, _)| &line[..at]).trim_end()
}

struct Line<'a> {
    /// In lower case.
    keyword: String,
    /// As it is written, but for a map's file.
    words: &'a str,
    /// What follows the keyword and any options.
    rest: &'a str,
}

fn statements(text: &str) -> impl Iterator<Item = Line<'_>> {
    text.lines().map(|line| without_comment(line).trim_start()).filter(|line| !line.is_empty()).map(Line::new)
}

/// The first word, and the rest.
fn split(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

impl<'a> Line<'a> {
    fn new(text: &'a str) -> Self {
        let (keyword, rest) = split(text);
        let mut line = Self { keyword: keyword.to_ascii_lowercase(), words: text, rest };
        if !line.is_map() {
            return line;
        }
        while let Some((_, most)) = OPTIONS.into_iter().find(|option| option.0 == split(line.rest).0) {
            line.rest = split(split(line.rest).1).1;
            for _ in 1..most {
                let (word, after) = split(line.rest);
                line.rest = if word.parse::<f64>().is_ok() { after } else { line.rest };
            }
        }
        Self { words: text[..text.len() - line.rest.len()].trim_end(), rest: line.rest.trim_matches('"'), ..line }
    }

    fn is_map(&self) -> bool {
        self.keyword.starts_with("map_") || ["bump", "decal", "disp", "norm", "refl"].contains(&&*self.keyword)
    }
}

/// The pictures that the file names.
pub fn companions(location: &Location) -> Vec<Location> {
    let text = location.is_file().then(|| read_text(location, LARGEST_FILE).ok()).flatten().unwrap_or_default();
    statements(&text).filter(Line::is_map).flat_map(|map| meanings(&location.folder(), map.rest)).collect()
}

/// Reads the materials that are `used`, which are numbered from 0. Also returns the place in the library of each of those.
pub fn read(
    paths: &[Location],
    used: &HashMap<String, u32>,
    warnings: &mut Vec<String>,
) -> (Library, Vec<Option<u32>>) {
    let mut reader = Reader { library: Library::default(), shelf: Shelf::new(), pictures: HashMap::new(), warnings };
    let (mut places, mut all_read) = (vec![None; used.len()], true);
    for location in paths {
        let text = reader.shelf.read(location).and_then(|bytes| encoding::decode(&bytes).map_err(|fault| fault.cause));
        let text = text.unwrap_or_else(|cause| {
            reader.warnings.push(format!("its materials are left out: {cause}"));
            all_read = false;
            String::new()
        });
        let lines: Vec<Line> = statements(&text).collect();
        for block in lines.chunk_by(|_, next| next.keyword != "newmtl").filter(|block| block[0].keyword == "newmtl") {
            if let Some(&number) = used.get(block[0].rest) {
                let material = reader.material(block[0].rest, &block[1..], &location.folder());
                places[number as usize] = Some(reader.library.materials.len() as u32);
                reader.library.materials.push(material);
            }
        }
    }
    let missing = used.iter().filter(|&(_, &number)| places[number as usize].is_none()).map(|(name, _)| name);
    if let Some(name) = missing.min().filter(|_| all_read && !paths.is_empty()) {
        reader.warnings.push(format!("material `{name}` is in none of its `mtllib` files"));
    }
    (reader.library, places)
}

struct Reader<'a> {
    library: Library,
    shelf: Shelf,
    /// The place in the library of each file that was tried.
    pictures: HashMap<PathBuf, Option<usize>>,
    warnings: &'a mut Vec<String>,
}

/// A picture, with the options that a statement gives it.
#[derive(Clone, Copy)]
struct Map<'a> {
    picture: usize,
    words: &'a str,
}

impl Map<'_> {
    fn option<const COUNT: usize>(self, name: &str, usual: [f64; COUNT]) -> [f64; COUNT] {
        let mut given = numbers(self.words.split_whitespace().skip_while(|&word| word != name).skip(1));
        usual.map(|usual| given.next().unwrap_or(usual))
    }
}

fn numbers<'a>(words: impl Iterator<Item = &'a str>) -> impl Iterator<Item = f64> {
    words.map_while(|word| word.parse().ok().filter(|number: &f64| number.is_finite())).fuse()
}

/// One material's statements.
struct Block<'a>(&'a [Statement]);

impl<'a> Block<'a> {
    /// The last that has the first of these keywords that any has.
    fn find(&self, keywords: &[&str]) -> Option<&'a Statement> {
        keywords.iter().find_map(|keyword| self.0.iter().rfind(|own| split(&own.words).0.eq_ignore_ascii_case(keyword)))
    }

    fn number(&self, keyword: &str) -> Option<f64> {
        numbers(self.find(&[keyword])?.words.split_whitespace().skip(1)).next()
    }

    /// One number stands for a grey.
    fn color(&self, keyword: &str) -> Option<[f64; 3]> {
        let given: Vec<f64> = numbers(self.find(&[keyword])?.words.split_whitespace().skip(1)).collect();
        let first = given.first()?;
        Some(std::array::from_fn(|part| given.get(part).unwrap_or(first).clamp(0.0, 1.0)))
    }

    fn map(&self, keywords: &[&str]) -> Option<Map<'a>> {
        self.find(keywords).and_then(|own| Some(Map { picture: own.picture?, words: &own.words }))
    }
}

impl Reader<'_> {
    fn material(&mut self, name: &str, lines: &[Line], folder: &Location) -> Material {
        let statement = |line: &Line| {
            let picture = if line.is_map() { Some(self.picture(companion(folder, line.rest))?) } else { None };
            Some(Statement { words: line.words.to_owned(), picture })
        };
        let statements: Vec<Statement> = lines.iter().filter_map(statement).collect();
        let mut json = self.as_gltf(&Block(&statements));
        json["name"] = name.into();
        if Block(&statements).find(&["disp", "map_disp", "decal"]).is_some() {
            self.warnings.push(format!("material `{name}`: only an .obj export keeps its displacement or decal"));
        }
        Material { json: Json(json), statements }
    }

    fn picture(&mut self, file: Location) -> Option<usize> {
        let read = || Some(self.library.add_picture(self.shelf.picture(&file, self.warnings)?));
        *self.pictures.entry(file.path.clone()).or_insert_with(read)
    }

    fn as_gltf(&mut self, block: &Block) -> Value {
        let (diffuse, mask) = (block.map(&["map_Kd"]), block.map(&["map_d"]));
        let (rough, metal) = (block.map(&["map_Pr", "map_Ns"]), block.map(&["map_Pm", "map_refl"]));
        // A map takes the place of its number or its colour.
        let [red, green, blue] = if diffuse.is_some() { [1.0; 3] } else { block.color("Kd").unwrap_or([0.8; 3]) };
        let opacity = if mask.is_some() { 1.0 } else { block.number("d").unwrap_or(1.0) };
        let from_exponent = block.number("Ns").map(|exponent| 1.0 - (exponent.clamp(0.0, 1000.0) / 1000.0).sqrt());
        let roughness = if rough.is_some() { 1.0 } else { block.number("Pr").or(from_exponent).unwrap_or(1.0) };
        let metalness = if metal.is_some() { 1.0 } else { block.number("Pm").unwrap_or(0.0) };
        let surface = json!({
            "baseColorFactor": [red, green, blue, opacity.clamp(0.0, 1.0)],
            "metallicFactor": metalness.clamp(0.0, 1.0),
            "roughnessFactor": roughness.clamp(0.0, 1.0),
        });
        let mut json = json!({ "pbrMetallicRoughness": surface, "doubleSided": true });
        if opacity < 1.0 || mask.is_some() {
            json["alphaMode"] = "BLEND".into();
        }

        // A mask that is the diffuse map itself means that one's own opacity.
        let mask = mask.filter(|mask| diffuse.is_none_or(|diffuse| diffuse.picture != mask.picture));
        if let Some(base) = self.pack(diffuse, Channel::OPACITY, mask) {
            json["pbrMetallicRoughness"]["baseColorTexture"] = self.texture(base);
        }
        let rough = self.pack(None, Channel::ROUGHNESS, rough);
        if let Some(finish) = self.pack(rough, Channel::METALNESS, metal) {
            json["pbrMetallicRoughness"]["metallicRoughnessTexture"] = self.texture(finish);
        }
        if let Some(normal) = block.map(&["norm", "map_bump", "bump"]) {
            json["normalTexture"] = self.texture(normal);
            json["normalTexture"]["scale"] = normal.option("-bm", [1.0])[0].into();
        }
        if let Some(ambient) =
            block.map(&["map_Ka"]).filter(|own| diffuse.is_some_and(|other| other.picture != own.picture))
        {
            json["occlusionTexture"] = self.texture(ambient);
        }
        if let Some(glow) = block.map(&["map_Ke"]) {
            json["emissiveTexture"] = self.texture(glow);
            json["emissiveFactor"] = json!([1, 1, 1]);
        } else if let Some(glow) = block.color("Ke") {
            json["emissiveFactor"] = json!(glow);
        }
        if let Some(specular) = block.map(&["map_Ks"]) {
            json["extensions"]["KHR_materials_specular"]["specularColorTexture"] = self.texture(specular);
        }
        json
    }

    /// Puts a map in shades of grey into one channel of another, or of a white one.
    fn pack<'a>(&mut self, into: Option<Map<'a>>, channel: Channel, grey: Option<Map<'a>>) -> Option<Map<'a>> {
        let Some(grey) = grey else { return into };
        let pictures = &self.library.pictures;
        match Picture::with_channel(into.map(|map| &pictures[map.picture]), channel, &pictures[grey.picture]) {
            Ok(packed) => Some(Map { picture: self.library.add_picture(packed), ..into.unwrap_or(grey) }),
            Err(cause) => {
                self.warnings.push(format!("a `{}` is left out: {cause}", split(grey.words).0));
                into
            }
        }
    }

    /// Returns glTF's `textureInfo`.
    fn texture(&mut self, map: Map) -> Value {
        let words: Vec<&str> = map.words.split_whitespace().collect();
        let is_clamped = words.windows(2).any(|pair| pair == ["-clamp", "on"]);
        let sampler = is_clamped.then(|| json!({ "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE }));
        let mut info = json!({ "index": self.library.add_texture(map.picture, Json(sampler.into())) });
        let (scale, [right, up]) = (map.option("-s", [1.0; 2]), map.option("-o", [0.0; 2]));
        if scale != [1.0; 2] || [right, up] != [0.0; 2] {
            // An OBJ's V runs up from a picture's bottom, and glTF's down from its top.
            let down = 1.0 - scale[1] - up;
            info["extensions"]["KHR_texture_transform"] = json!({ "offset": [right, down], "scale": scale });
        }
        info
    }
}
