//! A dam break in a closed tank.

use serde_json::json;
use sinew::World;

/// In m.
pub const SPACING: f64 = 0.02;
pub const TANK: [f64; 3] = [2.0, 1.2, 0.6];
pub const BLOCK: [f64; 3] = [0.5, 0.8, 0.6];

/// Of 30,000 particles times `breadth`, which is what the tank's depth is multiplied by.
pub fn world(breadth: f64) -> World {
    let [long, high, deep] = [TANK[0], TANK[1], TANK[2] * breadth];
    let walls = [([1, 0, 0], long), ([0, 1, 0], high), ([0, 0, 1], deep)].map(|(normal, side)| {
        let far = json!({ "type": "plane", "normal": normal.map(|part: i32| -part), "offset": -side });
        [json!({ "type": "plane", "normal": normal }), far]
    });
    let size = [BLOCK[0], BLOCK[1], deep];
    let water = json!({ "type": "liquid", "spacing": SPACING, "size": size, "position": size.map(|side| 0.5 * side) });
    super::world(&json!({ "colliders": walls.as_flattened(), "bodies": [water] }))
}
