//! Checks the paths that a command will write, before it does any work.

use std::path::{Path, PathBuf};

use super::Failure;

/// Refuses an output whose folder is missing, or that would replace the input or another output.
pub fn check<'a>(input: &Path, outputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Failure> {
    let mut taken: Vec<(PathBuf, &str)> = input.canonicalize().map(|input| (input, "the input")).into_iter().collect();
    for output in outputs {
        let refuse = |cause: &str| Failure::input(format!("cannot write {}: {cause}", output.display()));
        let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = folder.canonicalize().map_err(|_| refuse("its folder does not exist"))?;
        let path = output.canonicalize().unwrap_or_else(|_| folder.join(output.file_name().unwrap_or_default()));
        if let Some((_, role)) = taken.iter().find(|other| other.0 == path) {
            return Err(refuse(&format!("it is also {role}; give it another name")));
        }
        taken.push((path, "another output"));
    }
    Ok(())
}
