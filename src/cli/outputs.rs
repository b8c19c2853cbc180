//! Checks the paths that a command will write, before it does any work.

use std::path::{Path, PathBuf};

use sinew::Rig;

use super::Failure;

/// The endings that stand for a file for each frame, each with the ending of those.
const SEQUENCES: [(&str, &str); 3] = [("obj", "obj"), ("vtu", "vtu"), ("pvd", "vtu")];

/// Whether writing `output` may write `other`.
fn writes(output: &Path, other: &Path) -> bool {
    let [own, others] = [output, other].map(|path| path.extension().unwrap_or_default().to_ascii_lowercase());
    let frames_ending = |ending| SEQUENCES.into_iter().find(|kind| ending == kind.0).map(|kind| kind.1);
    let Some(ending) = frames_ending(own) else { return output == other };
    let [stem, others_stem] = [output, other].map(|path| path.file_stem().unwrap_or_default().to_string_lossy());
    let number = others_stem.strip_prefix(&*stem).and_then(|rest| rest.strip_prefix('_'));
    let is_a_frame =
        number.is_some_and(|number| number.len() >= 5 && number.bytes().all(|digit| digit.is_ascii_digit()));
    output.parent() == other.parent() && frames_ending(others) == Some(ending) && (is_a_frame || stem == others_stem)
}

/// Refuses an output whose folder is missing, or that would replace an input or another output.
pub fn check<'a>(input: &Path, rig: &Rig, outputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Failure> {
    let inputs = [(input.to_owned(), "the input")]
        .into_iter()
        .chain(rig.files().into_iter().map(|file| (file, "a file that the rig names")));
    let mut taken: Vec<(PathBuf, &str)> =
        inputs.filter_map(|(path, role)| Some((path.canonicalize().ok()?, role))).collect();
    for output in outputs {
        let refuse = |cause: &str| Failure::input(format!("cannot write {}: {cause}", output.display()));
        let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = folder.canonicalize().map_err(|_| refuse("its folder does not exist"))?;
        let path = output.canonicalize().unwrap_or_else(|_| folder.join(output.file_name().unwrap_or_default()));
        if let Some((_, role)) = taken.iter().find(|other| writes(&path, &other.0)) {
            return Err(refuse(&format!("it is also {role}; give it another name")));
        }
        taken.push((path, "another output"));
    }
    Ok(())
}
