//! What can go wrong, in words that say where and what to do.

use std::path::PathBuf;

/// Anything that Sinew refuses or fails to do.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A rig, mesh or snapshot is not valid.
    #[error("{file}: {place}{}{cause}", if place.is_empty() { "" } else { ": " })]
    #[non_exhaustive]
    Input {
        /// The file's path, or the name of the built-in model.
        file: String,
        /// A line, a JSON path, both or neither.
        place: String,
        /// What is wrong, and how to put it right. For a rig, further lines show the place in its text.
        cause: String,
    },
    /// A file could not be read or written.
    #[error("cannot {action} {}: {source}", path.display())]
    #[non_exhaustive]
    File {
        /// `read` or `write`.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The operating system's reason.
        source: std::io::Error,
    },
    /// A call was given something that it cannot use. Nothing was changed.
    #[error("{0}")]
    Argument(String),
    /// A call was given a handle that stands for nothing. Nothing was changed.
    #[error("the {what} has been removed, or is of another world")]
    #[non_exhaustive]
    Stale {
        /// `body`, `node`, `link` or `collider`.
        what: &'static str,
    },
    /// A step gave no finite result, and was not taken. [`World::step`](crate::World::step) says what that leaves.
    #[error("body `{body}` diverged in frame {frame}: look for extreme forces, speeds or stiffnesses")]
    #[non_exhaustive]
    Diverged {
        /// The body's name.
        body: String,
        /// The frame that could not be reached.
        frame: u64,
    },
    /// There is no display or no graphics adapter to draw with.
    #[error("{0}")]
    Graphics(String),
    /// A step could not be taken on the GPU. It is undone, as one that [diverged](Self::Diverged) is, and can be taken on the CPU.
    #[error("cannot step on the GPU: {0}")]
    Gpu(String),
}

/// The result of anything in Sinew that can fail.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn reading(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File { action: "read", path: path.into(), source }
    }

    pub(crate) fn writing(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File { action: "write", path: path.into(), source }
    }
}

/// Bad input, on its way out to the code that knows which file it came from.
#[derive(Debug)]
pub(crate) struct Fault {
    pub place: String,
    pub cause: String,
}

pub(crate) type Checked<T = ()> = std::result::Result<T, Fault>;

impl Fault {
    pub fn new(place: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { place: place.into(), cause: shortened(cause.into()) }
    }

    /// Puts a key in front of the JSON path.
    pub fn under(self, key: &str) -> Self {
        let dot = if self.place.is_empty() || self.place.starts_with('[') { "" } else { "." };
        Self { place: format!("{key}{dot}{}", self.place), ..self }
    }

    pub fn in_file(self, file: impl ToString) -> Error {
        Error::Input { file: file.to_string(), place: shortened(self.place), cause: self.cause }
    }
}

/// Without its middle, if it quotes a word that would fill the screen.
fn shortened(message: String) -> String {
    /// In bytes, at each end.
    const KEPT: usize = 1000;
    if message.len() <= 3 * KEPT {
        return message;
    }
    let (head, tail) = (message.floor_char_boundary(KEPT), message.floor_char_boundary(message.len() - KEPT));
    format!("{}…{}", &message[..head], &message[tail..])
}

/// Visits each item of the list under `key`, and adds its place to any fault.
pub(crate) fn try_each<T, U>(key: &str, items: &[T], mut visit: impl FnMut(&T) -> Checked<U>) -> Checked<Vec<U>> {
    items
        .iter()
        .enumerate()
        .map(|(index, item)| visit(item).map_err(|fault| fault.under(&format!("{key}[{index}]"))))
        .collect()
}

/// The choice that `word` is most likely a misspelling of.
fn nearest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// Comparing two words takes the product of their lengths. In bytes.
    const LONGEST: usize = 256;
    let word = word.to_lowercase();
    let choices = choices.into_iter().filter(|choice| choice.len().max(word.len()) <= LONGEST);
    let distances = choices.map(|choice| (strsim::osa_distance(&word, &choice.to_lowercase()), choice));
    let near = distances.filter(|&(distance, _)| distance <= (word.chars().count() + 1) / 3);
    near.min_by_key(|&(distance, _)| distance).map(|(_, choice)| choice)
}

/// ", did you mean `x`?", or else the choices, to follow a complaint about `word`.
pub(crate) fn suggestion<'a>(word: &str, choices: impl IntoIterator<Item = &'a str> + Clone) -> String {
    const MOST_LISTED: usize = 32;
    if let Some(choice) = nearest(word, choices.clone()) {
        return format!(", did you mean `{choice}`?");
    }
    let listed: Vec<String> = choices.into_iter().take(MOST_LISTED + 1).map(|choice| format!("`{choice}`")).collect();
    match listed.len() {
        1..=MOST_LISTED => format!("; use one of {}", listed.join(", ")),
        _ => String::new(),
    }
}

/// The same, for names that are hard to look up, since they are in a binary file: it lists them as well as guessing.
pub(crate) fn inventory<'a>(word: &str, choices: impl IntoIterator<Item = &'a str> + Clone) -> String {
    const MOST_LISTED: usize = 300;
    let listed: Vec<String> =
        choices.clone().into_iter().take(MOST_LISTED).map(|choice| format!("`{choice}`")).collect();
    let more = if choices.clone().into_iter().nth(MOST_LISTED).is_some() { " and more" } else { "" };
    let lead = nearest(word, choices).map_or("; it".into(), |choice| format!(", did you mean `{choice}`? It"));
    if listed.is_empty() { "; it has none".into() } else { format!("{lead} has {}{more}", listed.join(", ")) }
}
