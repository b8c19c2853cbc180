//! Questions about a path that ask nothing of the disk.

use std::path::Path;

pub fn has_extension(path: &Path, any: &[&str]) -> bool {
    path.extension().is_some_and(|extension| any.iter().any(|other| extension.eq_ignore_ascii_case(other)))
}

/// One that can be listed, even for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
