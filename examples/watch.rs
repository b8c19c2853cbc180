//! Drops a ragdoll in a window.

use sinew::{Rig, World};

const RIG: &str = r#"{
    "colliders": [{ "type": "plane" }],
    "bodies": [{ "type": "ragdoll", "position": [0, 1, 0], "rotation": [30, 0, 10] }]
}"#;

fn main() -> sinew::Result<()> {
    sinew::viewer::show(World::new(&Rig::from_json(RIG)?)?, "ragdoll")
}
