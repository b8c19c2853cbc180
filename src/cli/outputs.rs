//! Checks the paths that a command will write, before it does any work.

use std::path::{Path, PathBuf};

use sinew::{Recorder, Rig};

use super::Failure;

/// The files that a command needs or writes, which no further output may replace.
pub struct Claims(Vec<Claim>);

struct Claim {
    /// In a folder that has no links in its path. A link has a claim, and so has what it leads to.
    path: PathBuf,
    role: &'static str,
}

/// `None` if its folder does not exist.
fn in_real_folder(path: &Path) -> Option<PathBuf> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    Some(folder.canonicalize().ok()?.join(path.file_name().unwrap_or_default()))
}

impl Claims {
    /// Of `rig`, which was opened from `input`.
    pub fn of(input: &Path, rig: &Rig) -> Self {
        let mut claims = Self(Vec::new());
        if input.is_file() {
            claims.add(input, "the input");
        }
        for file in rig.files() {
            claims.add(&file, "a file that the rig names or its models need");
        }
        claims
    }

    pub fn add(&mut self, path: &Path, role: &'static str) {
        let paths = [in_real_folder(path), path.canonicalize().ok()].into_iter().flatten();
        self.0.extend(paths.map(|path| Claim { path, role }));
    }

    /// Refuses an output whose folder is missing, or that would replace what is claimed.
    pub fn check(&self, output: &Path) -> Result<(), Failure> {
        let refuse = |cause: &str| Failure::input(format!("cannot write {}: {cause}", output.display()));
        let path = in_real_folder(output).ok_or_else(|| refuse("its folder does not exist"))?;
        // Asking what a pipe is the same as would open it.
        let is_same =
            |other: &Path| path.is_file() && other.is_file() && same_file::is_same_file(&path, other).unwrap_or(false);
        match self.0.iter().find(|claim| claim.path == path || is_same(&claim.path)) {
            Some(claim) => Err(refuse(&format!("it is also {}; give it another name", claim.role))),
            None => Ok(()),
        }
    }

    /// The same for the files of a sequence that is named after `output`.
    pub fn check_sequence(&self, output: &Path, recorder: &Recorder) -> Result<(), Failure> {
        let named = in_real_folder(output).unwrap_or_default();
        let is_owned =
            |path: &Path| path.parent() == named.parent() && path.file_name().is_some_and(|name| recorder.owns(name));
        match self.0.iter().find(|claim| claim.path != named && is_owned(&claim.path)) {
            Some(Claim { path, role }) => Err(Failure::input(format!(
                "cannot write {}: it would replace {}, which is {role}; give it another name",
                output.display(),
                path.file_name().unwrap_or_default().display()
            ))),
            None => Ok(()),
        }
    }
}
