//! A rig as the public API holds it: the description, and where it came from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::include::Gathering;
use super::{BodyDef, ColliderDef, LinkDef};
use crate::error::{Error, Fault, Result, suggestion};
use crate::import::{self, Files, Location};
use crate::paths::has_extension;
use crate::rig::{Air, BodyKind, Document, Solver, Text, Water};
use crate::shapes::{self, Scene, Wardrobe};

macro_rules! models {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../models/", $name, ".json")))),*]
    };
}

const MODELS: &[(&str, &str)] = &models![
    "balloon", "bridge", "buggy", "burst", "cable", "cape", "chain", "crash", "curtain", "dam", "dancer", "drape",
    "flag", "fountain", "hair", "heap", "jelly", "pendulum", "pile", "raft", "ragdoll", "shove", "showcase", "smoke",
    "stack", "stairs", "tear", "twirl", "washing"
];

/// Of each model that names a file: its name, that file's, and the bytes.
const MODEL_FILES: &[(&str, &str, &[u8])] = &[("dancer", "dancer.glb", include_bytes!("../../models/dancer.glb"))];

/// The description of a scene: bodies, colliders and solver settings. A [`World`](crate::World)
/// simulates one.
///
/// ```
/// let rig = sinew::Rig::from_json(r#"{"bodies": [{"type": "rope", "pins": ["start"]}]}"#)?;
/// assert_eq!(rig.solver().rate, 60.0);
///
/// // The same in code, with a ground.
/// use sinew::{BodyDef, ColliderDef, Rig};
/// let rig = Rig::new().with_body(BodyDef::rope().pin("start")).with_collider(ColliderDef::ground());
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rig {
    pub(super) document: Document,
    /// What messages call it.
    pub(super) label: String,
    /// What its files are relative to.
    pub(super) folder: Location,
    /// What it was read from, for showing the line of a fault.
    text: Option<Arc<Text>>,
    /// Whether it was made to drop a mesh or a character, from a height that has not been set since.
    drops: bool,
}

impl Default for Rig {
    fn default() -> Self {
        Self {
            document: Document::default(),
            label: "rig".to_owned(),
            folder: Location::default(),
            text: None,
            drops: false,
        }
    }
}

impl Rig {
    /// An empty one, with the Earth's gravity and no air or ground. What is added to it is checked by [`World::new`](crate::World::new).
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn was_read(&self) -> bool {
        self.text.is_some()
    }

    fn with(mut self, change: impl FnOnce(&mut Document)) -> Self {
        change(&mut self.document);
        Self { text: None, ..self }
    }

    /// Adds a body.
    #[must_use]
    pub fn with_body(self, body: BodyDef) -> Self {
        self.with(|rig| rig.bodies.push(body.0))
    }

    /// Adds a collider.
    #[must_use]
    pub fn with_collider(self, collider: ColliderDef) -> Self {
        self.with(|rig| rig.colliders.push(collider.0))
    }

    /// Adds a link between bodies, whose nodes are written `"body.node"`, or `"body.3"` by index.
    #[must_use]
    pub fn with_link(self, a: &str, b: &str, link: LinkDef) -> Self {
        self.with(|rig| rig.links.push(link.between(a, b)))
    }

    /// In m/s².
    #[must_use]
    pub fn with_gravity(self, gravity: impl Into<[f64; 3]>) -> Self {
        self.with(|rig| rig.gravity = gravity.into())
    }

    /// Fills it with air, which has this mean velocity in m/s.
    #[must_use]
    pub fn with_wind(self, wind: impl Into<[f64; 3]>) -> Self {
        self.with(|rig| rig.air = Some(Air { wind: wind.into(), ..rig.air.unwrap_or_default() }))
    }

    /// Fills it with water up to this height, in m.
    #[must_use]
    pub fn with_water(self, level: f64) -> Self {
        self.with(|rig| rig.water = Some(Water { level, ..rig.water.unwrap_or_default() }))
    }

    /// Replaces the solver's settings. Start from those of [`Rig::solver`].
    #[must_use]
    pub fn with_solver(self, solver: Solver) -> Self {
        self.with(|rig| rig.solver = solver)
    }

    /// Reads a rig, or makes one that puts a mesh, a glTF character or a vehicle on the ground. A vehicle may be a folder or a `.zip`.
    /// If there is no such file, opens the built-in model of that name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_at(&Location::new(path.as_ref(), None))
    }

    /// As [`Rig::open`], but among these files and not on the disk.
    pub fn open_in(files: &Files, path: impl AsRef<Path>) -> Result<Self> {
        Self::open_at(&Location::new(path.as_ref(), Some(files.clone()))).map(|rig| rig.with_files(files))
    }

    /// Has it read whatever it names from these files, and nothing from the disk. So do the bodies and colliders that are added
    /// to a world of it. [`Rig::files`] lists those that it needs, as far as those that it has can tell.
    #[must_use]
    pub fn with_files(self, files: &Files) -> Self {
        Self { folder: Location::new(self.folder.path, Some(files.clone())), ..self }
    }

    fn open_at(file: &Location) -> Result<Self> {
        let label = file.to_string();
        let bare_word = file.path.extension().is_none() && file.path.components().count() == 1;
        let is_model = Self::model_names().any(|name| name == label);
        if bare_word && !file.is_file() && (is_model || !file.is_folder()) {
            return Self::model(&label).map_err(|_| unknown_model(&label, "file or built-in model"));
        }
        Self::open_file(file)
    }

    pub(super) fn open_file(file: &Location) -> Result<Self> {
        let label = file.to_string();
        let rig = match import::rig_for(file)? {
            Some(document) => {
                Self { drops: document.bodies[0].kind != BodyKind::Vehicle, document, label, ..Self::default() }
            }
            None => Self::read_file(file)?,
        };
        Ok(Self { folder: file.folder(), ..rig })
    }

    /// A rig may have any name. So it is only when it cannot be read that a name says what else the file is.
    fn read_file(file: &Location) -> Result<Self> {
        let label = file.to_string();
        let may_be_foreign = file.path.extension().is_some() && !has_extension(&file.path, &["json", "json5", "jsonc"]);
        match Text::decode(&import::read_file(file)?) {
            Ok(text) if may_be_foreign && !text.looks_like_a_rig() => {
                Self::read(text, &label).map_err(|_| import::foreign(file))
            }
            Ok(text) => Self::read(text, &label),
            Err(_) if may_be_foreign => Err(import::foreign(file)),
            Err(fault) => Err(fault.in_file(label)),
        }
    }

    /// Parses a rig. Any files that it names are relative to the current directory.
    pub fn from_json(json: &str) -> Result<Self> {
        Self::parse(json, "rig")
    }

    /// The built-in model of this name.
    pub fn model(name: &str) -> Result<Self> {
        let (_, json) =
            MODELS.iter().find(|model| model.0 == name).ok_or_else(|| unknown_model(name, "built-in model"))?;
        let (rig, mut files) = (Self::parse(json, name)?, Files::new());
        let Some(&(_, path, bytes)) = MODEL_FILES.iter().find(|file| file.0 == name) else { return Ok(rig) };
        files.insert(path, bytes);
        Ok(rig.with_files(&files))
    }

    /// The names of the built-in models.
    pub fn model_names() -> impl Iterator<Item = &'static str> + Clone {
        MODELS.iter().map(|model| model.0)
    }

    /// The JSON Schema of a rig.
    pub fn schema() -> String {
        format!("{:#}", schemars::schema_for!(Document).as_value())
    }

    /// The note that the rig carries for its readers.
    pub fn description(&self) -> Option<&str> {
        self.document.description.as_deref()
    }

    /// The solver's settings.
    pub fn solver(&self) -> Solver {
        self.document.solver
    }

    /// Changes one value. The path's steps are keys, and for the items of a list names or indices. The
    /// value is JSON, or else is taken as text, and `null` removes the key.
    ///
    /// ```
    /// let mut rig = sinew::Rig::model("flag")?;
    /// rig.set("bodies.flag.mass", "2")?;
    /// rig.set("air.wind.0", "12.5")?;
    /// assert_eq!(sinew::World::new(&rig)?.wind().x, 12.5);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn set(&mut self, path: &str, value: &str) -> Result<()> {
        let refuse = |fault: Fault| Fault::new(format!("setting {path}"), fault.cause).in_file(&self.label);
        self.document = self.document.with(path, value).map_err(refuse)?;
        self.text = None;
        let sets = |keys: &[&str]| path.split(['.', '[', ']']).any(|step| keys.contains(&step));
        self.drops &= !sets(&["position"]);
        if self.drops && sets(&["scale", "height", "units", "up", "rotation"]) {
            self.lift_again();
        }
        Ok(())
    }

    /// Has its first body drop from half its present height. One that cannot be made is left for a world to refuse.
    fn lift_again(&mut self) {
        let gravity = self.document.gravity.into();
        let Some(body) = self.document.bodies.first_mut().filter(|body| body.validate().is_ok()) else { return };
        if let Ok(made) = shapes::Body::expand(body, String::new(), gravity, &self.folder, &mut Wardrobe::default()) {
            body.position[1] += import::lift(made.assembly.surface().bounds());
        }
    }

    /// The rigs, meshes, characters and vehicles that it names, and that those rigs name; and the files that each of those draws on,
    /// such as buffers, materials, textures and parts. One that is named is listed even if it is missing.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut gathering = Gathering::default();
        // One that cannot be gathered still names those that were met on the way.
        _ = gathering.whole(self);
        let named = [self].into_iter().chain(&gathering.rigs).flat_map(|rig| {
            let bodies = rig.document.all_bodies().flat_map(crate::rig::Body::files);
            let shapes = rig.document.emitters.iter().filter_map(|emitter| emitter.shape.as_ref());
            let colliders = rig.document.all_colliders().chain(shapes).flat_map(|collider| collider.files());
            bodies.chain(colliders).map(|file| import::beside(&rig.folder, file))
        });
        let mut seen = HashSet::new();
        let mut files: Vec<Location> = named.chain(gathering.files.iter().cloned()).collect();
        files.retain(|file| seen.insert(file.path.clone()));
        let companions: Vec<Location> = files.iter().flat_map(import::companions).collect();
        files.extend(companions.into_iter().filter(|file| seen.insert(file.path.clone())));
        files.into_iter().map(|file| file.path).collect()
    }

    /// The rig as JSON.
    pub fn to_json(&self) -> String {
        self.document.to_json()
    }

    /// The same rig with every body spelled out as nodes and links, and what it includes written in. It simulates to the same bits,
    /// unless it has a character, which keeps only its bones.
    /// Also returns the warnings about what was assumed or repaired on the way.
    pub fn spelled_out(&self) -> Result<(Self, Vec<String>)> {
        let scene = self.expand()?;
        let characters =
            scene.all_bodies().filter(|body| body.assembly.costume.is_some() || body.assembly.cover.is_some());
        let bared = characters.map(|body| {
            let also = body
                .skin()
                .map_or("", |_| "; as a character, it has only its bones, which may not keep its clothes on");
            format!("body `{}`: spelled out, it has its nodes but not its own mesh and UVs{also}", body.name)
        });
        let rig = Self {
            document: scene.spelled_out(),
            label: self.label.clone(),
            folder: self.folder.at(""),
            ..Self::default()
        };
        // A cue may name a clip or a joint that only a character's file has.
        if !scene.script.is_empty() && scene.all_bodies().any(|body| body.skin().is_some()) {
            let refuse =
                |error| Fault::new("script", format!("it needs a character's file, which is not spelled out: {error}"));
            super::World::new(&rig).map_err(|error| refuse(error).in_file(&self.label))?;
        }
        Ok((rig, scene.warnings().into_iter().chain(bared).collect()))
    }

    pub(super) fn parse(json: &str, label: &str) -> Result<Self> {
        Self::read(Text::new(json), label)
    }

    fn read(text: Text, label: &str) -> Result<Self> {
        let document = Document::parse(&text).map_err(|fault| fault.in_file(label))?;
        Ok(Self { document, label: label.to_owned(), text: Some(text.into()), ..Self::default() })
    }

    pub(super) fn expand(&self) -> Result<Scene> {
        self.document.validate().map_err(|fault| self.refuse(fault))?;
        let mut gathering = Gathering::default();
        let whole = gathering.whole(self)?;
        // Values that are each in range can be placed out of it.
        let placed = if gathering.rigs.is_empty() { Ok(()) } else { whole.validate() };
        let scene = placed.and_then(|()| Scene::expand(&whole, &self.folder));
        scene.and_then(|scene| scene.check_names(&whole).map(|()| scene)).map_err(|fault| {
            // A fault of an included rig is best told in its own words.
            let own =
                |rig: &Self| Scene::expand(&rig.document, &rig.folder).err().filter(|own| own.cause == fault.cause);
            let theirs = gathering.rigs.iter().find_map(|rig| Some(rig.refuse(own(rig)?)));
            theirs.unwrap_or_else(|| self.refuse(fault))
        })
    }

    pub(super) fn refuse(&self, fault: Fault) -> Error {
        self.text.iter().fold(fault, |fault, text| text.show(fault)).in_file(&self.label)
    }
}

fn unknown_model(name: &str, what: &str) -> Error {
    Fault::new("", format!("there is no such {what}{}", suggestion(name, Rig::model_names()))).in_file(name)
}
