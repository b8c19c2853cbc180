//! Questions about a path that ask nothing of the disk.

use std::path::Path;

pub fn has_extension(path: &Path, any: &[&str]) -> bool {
    path.extension().is_some_and(|extension| any.iter().any(|other| extension.eq_ignore_ascii_case(other)))
}

/// One that can be listed, even for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    or_current(path.parent().unwrap_or(Path::new("")))
}

/// An empty path is that of the current folder, which the disk knows only as ".".
pub fn or_current(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}
