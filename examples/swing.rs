//! Swings a rope without a window, and prints where its end goes and how hard it pulls.

use sinew::{Rig, World};

fn main() -> sinew::Result<()> {
    let rig = Rig::from_json(r#"{"bodies": [{"name": "rope", "type": "rope", "length": 2, "pins": ["start"]}]}"#)?;
    let mut world = World::new(&rig)?;
    let end = world.find("rope.end")?;
    while world.time() < 1.0 {
        world.step()?;
        let (position, tension) = (world.node(end)?.position(), world.links().next().map_or(0.0, |link| link.tension));
        println!(
            "{:.3} s: the end is at ({:.3}, {:.3}) m, and the pin bears {tension:.2} N",
            world.time(),
            position.x,
            position.y
        );
    }
    Ok(())
}
