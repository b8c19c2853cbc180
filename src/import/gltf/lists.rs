//! What reading glTF and writing it share.

use serde_json::{Value, json};

/// A glTF's JSON, whose top level is lists.
pub trait Lists {
    fn json(&mut self) -> &mut Value;

    /// The one under this key, which is started if there is none.
    fn list(&mut self, key: &str) -> &mut Vec<Value> {
        let list = &mut self.json()[key];
        if !list.is_array() {
            *list = json!([]);
        }
        list.as_array_mut().expect("it was just made a list")
    }

    /// Returns the item's index.
    fn add(&mut self, key: &str, item: Value) -> usize {
        self.list(key).push(item);
        self.list(key).len() - 1
    }
}

/// Of a picture's file, from how it starts.
pub fn media_type(picture: &[u8]) -> Option<&'static str> {
    let kinds: [(&[u8], &str); 4] = [
        (b"\x89PNG", "image/png"),
        (b"\xff\xd8\xff", "image/jpeg"),
        (b"RIFF", "image/webp"),
        (b"\xabKTX", "image/ktx2"),
    ];
    kinds.into_iter().find(|kind| picture.starts_with(kind.0)).map(|kind| kind.1)
}
