//! A rig as the public API holds it: the description, and where it came from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, Fault, Result, suggestion};
use crate::import;
use crate::rig::{Document, Solver, Text};
use crate::shapes::Scene;

macro_rules! models {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../models/", $name, ".json")))),*]
    };
}

const MODELS: &[(&str, &str)] = &models![
    "balloon", "bridge", "buggy", "cape", "chain", "crash", "curtain", "drape", "flag", "fountain", "hair", "heap",
    "jelly", "pendulum", "pile", "raft", "ragdoll", "shove", "showcase", "stack", "stairs", "tear", "twirl", "washing"
];

/// The description of a scene: bodies, colliders and solver settings. A [`World`](crate::World)
/// simulates one.
///
/// ```
/// let rig = sinew::Rig::from_json(r#"{"bodies": [{"type": "rope", "pins": ["start"]}]}"#)?;
/// assert_eq!(rig.solver().rate, 60.0);
/// # Ok::<(), sinew::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rig {
    pub(super) document: Document,
    /// What messages call it.
    pub(super) label: String,
    /// What its files are relative to.
    folder: PathBuf,
    /// What it was read from, for showing the line of a fault.
    text: Option<Arc<Text>>,
}

impl Rig {
    /// Reads a rig, or makes one that puts a mesh, a glTF character or a vehicle on the ground. If there
    /// is no such file, opens the built-in model of that name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let label = path.display().to_string();
        let bare_word = path.extension().is_none() && path.components().count() == 1;
        if bare_word && !path.is_file() {
            return Self::model(&label).map_err(|_| unknown_model(&label, "file or built-in model"));
        }
        let rig = match import::rig_for(path)? {
            Some(document) => Self { document, label, folder: PathBuf::new(), text: None },
            None => Self::read(Text::decode(import::read_file(path)?).map_err(|fault| fault.in_file(&label))?, &label)?,
        };
        Ok(Self { folder: path.parent().map(Into::into).unwrap_or_default(), ..rig })
    }

    /// Parses a rig. Any files that it names are relative to the current directory.
    pub fn from_json(json: &str) -> Result<Self> {
        Self::parse(json, "rig")
    }

    /// The built-in model of this name.
    pub fn model(name: &str) -> Result<Self> {
        let (_, json) =
            MODELS.iter().find(|model| model.0 == name).ok_or_else(|| unknown_model(name, "built-in model"))?;
        Self::parse(json, name)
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
        Ok(())
    }

    /// The meshes, characters and vehicles that it names.
    pub fn files(&self) -> Vec<PathBuf> {
        let Document { bodies, colliders, emitters, .. } = &self.document;
        let named = bodies.iter().map(|body| &body.file).chain(colliders.iter().map(|collider| &collider.file));
        let emitted = emitters.iter().filter_map(|emitter| Some(&emitter.shape.as_ref()?.file));
        named.chain(emitted).flatten().map(|file| import::beside(&self.folder, file)).collect()
    }

    /// The rig as JSON.
    pub fn to_json(&self) -> String {
        self.document.to_json()
    }

    /// The same rig with every body spelled out as nodes and links. It simulates to the same bits.
    /// Also returns the warnings about what was assumed or repaired on the way.
    pub fn spelled_out(&self) -> Result<(Self, Vec<String>)> {
        let scene = self.expand()?;
        let characters =
            scene.bodies.iter().filter(|body| body.assembly.costume.is_some() || body.assembly.cover.is_some());
        let bared = characters
            .map(|body| format!("body `{}`: spelled out, it has its nodes but not its own mesh and UVs", body.name));
        let rig = Self { document: scene.spelled_out(), label: self.label.clone(), folder: PathBuf::new(), text: None };
        Ok((rig, scene.warnings().into_iter().chain(bared).collect()))
    }

    pub(super) fn parse(json: &str, label: &str) -> Result<Self> {
        Self::read(Text::new(json), label)
    }

    fn read(text: Text, label: &str) -> Result<Self> {
        let document = Document::parse(&text).map_err(|fault| fault.in_file(label))?;
        Ok(Self { document, label: label.to_owned(), folder: PathBuf::new(), text: Some(text.into()) })
    }

    pub(super) fn expand(&self) -> Result<Scene> {
        Scene::expand(&self.document, &self.folder).map_err(|fault| self.refuse(fault))
    }

    fn refuse(&self, fault: Fault) -> Error {
        self.text.iter().fold(fault, |fault, text| text.show(fault)).in_file(&self.label)
    }
}

fn unknown_model(name: &str, what: &str) -> Error {
    Fault::new("", format!("there is no such {what}{}", suggestion(name, Rig::model_names()))).in_file(name)
}
