//! What reading glTF and writing it share.

use serde_json::{Value, json};

/// Types of number.
pub const FLOAT: u32 = 5126;
pub const UNSIGNED_INT: u32 = 5125;

/// What a view's numbers are for.
pub const VERTICES: u32 = 34962;
pub const INDICES: u32 = 34963;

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

/// Any object in it may have lists too.
impl Lists for Value {
    fn json(&mut self) -> &mut Value {
        self
    }
}
