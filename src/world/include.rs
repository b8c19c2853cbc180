//! Opens the rigs that a rig includes, and puts them all into one.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Rig;
use crate::error::{Checked, Fault, Result, try_each};
use crate::import;
use crate::import::Location;
use crate::rig::{Document, Include};
use crate::shapes::{Scene, Size};

const DEEPEST: usize = 16;

/// In all: the times that a rig is opened; the bodies, colliders, links, emitters and cues that copies bring; and
/// the bytes that they would take as JSON.
const MOST_OPENED: usize = 2000;
const MOST_PARTS: f64 = 2e5;
const MOST_BYTES: f64 = 2.5e8;

#[derive(Default)]
pub struct Gathering {
    /// From the outermost to the one being gathered.
    within: Vec<PathBuf>,
    /// Each that was opened, and each that it was tried to open.
    pub rigs: Vec<Rig>,
    pub files: Vec<Location>,
    parts: f64,
    bytes: f64,
}

impl Gathering {
    /// The rig with all that it includes, whose files are relative to its own folder.
    pub fn whole<'a>(&mut self, rig: &'a Rig) -> Result<Cow<'a, Document>> {
        if rig.document.include.is_empty() {
            return Ok(Cow::Borrowed(&rig.document));
        }
        let mut whole = Document { include: Vec::new(), ..rig.document.clone() };
        let mut names = HashSet::new();
        let added = try_each("include", &rig.document.include, |include| {
            let name = name_of(include);
            if !names.insert((name.clone(), include.count.is_some())) {
                return Err(Fault::new("", format!("an earlier one is also called `{name}`; give this one a `name`")));
            }
            self.add(include, &name, &rig.folder, &mut whole)
        });
        added.map(|_| Cow::Owned(whole)).map_err(|fault| rig.refuse(fault))
    }

    fn add(&mut self, include: &Include, name: &str, folder: &Location, whole: &mut Document) -> Checked {
        let refuse = |cause: String| Fault::new("file", cause);
        let path = import::beside(folder, &include.file);
        let is_model = !path.is_file() && Rig::model_names().any(|name| name == include.file);
        let identity = path.identity();
        self.files.push(path.clone());
        if self.within.contains(&identity) {
            return Err(refuse(format!("{} includes itself", include.file)));
        } else if self.within.len() >= DEEPEST {
            return Err(refuse(format!("rigs may be included {DEEPEST} deep, and this one is deeper")));
        } else if self.files.len() > MOST_OPENED {
            return Err(refuse(format!("rigs may be included {MOST_OPENED} times in all; repeat one with `count`")));
        }
        let rig = if is_model { Rig::model(&include.file) } else { Rig::open_file(&path) };
        let rig = rig.map_err(|error| refuse(error.to_string()))?;
        if let Some(file) = rig.document.all_bodies().find_map(|body| body.file.as_ref()).filter(|_| is_model) {
            return Err(refuse(format!(
                "this model has a file of its own; copy it and {file} from Sinew's models folder"
            )));
        }
        self.within.push(identity);
        let mut part = self.whole(&rig).map_err(|error| refuse(error.to_string()))?.into_owned();
        self.within.pop();
        for file in part.files_mut() {
            let path = import::beside(&rig.folder, file).path;
            *file = path.strip_prefix(&folder.path).unwrap_or(&path).to_string_lossy().into_owned();
        }
        self.rigs.push(rig);
        self.make_room(&part, folder, include.count.unwrap_or(1))?;
        include.copy(&part, name, whole);
        whole.preroll = whole.preroll.max(part.preroll);
        Ok(())
    }

    fn make_room(&mut self, part: &Document, folder: &Location, count: u32) -> Checked {
        let size =
            part.all_bodies().try_fold(Size::default(), Size::and).map_err(|fault| Fault::new("file", fault.cause))?;
        size.times(count).checked("count")?.affordable("count")?;
        // The size of what is from a file is known only once it is made. Any fault is found again with the whole.
        if count > 1
            && part.all_bodies().any(|body| body.file.is_some())
            && let Ok(scene) = Scene::expand(part, folder)
        {
            scene.size().times(count).checked("count")?.affordable("count")?;
        }
        let parts = part.all_bodies().count() + part.all_colliders().count() + part.links.len() + part.emitters.len();
        self.parts += (parts + part.script.len()).max(1) as f64 * f64::from(count);
        self.bytes += part.to_json().len() as f64 * f64::from(count);
        if self.parts > MOST_PARTS || self.bytes > MOST_BYTES {
            let most = format!("{MOST_PARTS} bodies, colliders, links and cues, in {} MB of JSON", MOST_BYTES / 1e6);
            return Err(Fault::new("count", format!("included rigs may bring {most}, and these bring more; lower it")));
        }
        Ok(())
    }
}

fn name_of(include: &Include) -> String {
    let stem = || {
        Path::new(&include.file.replace('\\', "/")).file_stem().unwrap_or_default().to_string_lossy().replace('.', "_")
    };
    include.name.clone().unwrap_or_else(stem)
}
