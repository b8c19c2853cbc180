//! A rig's text, as it was typed.

use crate::error::{Checked, Fault};

#[derive(Debug)]
pub struct Text(pub(super) String);

impl Text {
    pub fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// From a file's bytes.
    pub fn decode(bytes: Vec<u8>) -> Checked<Self> {
        String::from_utf8(bytes).map(Self).map_err(|_| Fault::new("", "it is not UTF-8"))
    }

    /// Says more of where a fault at a JSON path is.
    pub fn show(&self, fault: Fault) -> Fault {
        if self.0.is_empty() { Fault::new("", fault.cause) } else { fault }
    }
}
