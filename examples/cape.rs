//! A cape on a figure that the game moves, at whatever frame rate it runs.

use sinew::nalgebra::{Isometry3, Point3};
use sinew::{BodyDef, ColliderDef, Material, Rig, World};

/// The game's own animation: the figure speeds up to 4 m/s along +Z, and bobs as it runs.
fn figure_at(time: f64) -> Isometry3<f64> {
    let distance = if time < 1.0 { 2.0 * time * time } else { 4.0 * time - 2.0 };
    Isometry3::translation(0.0, 0.03 * (16.0 * time).sin(), distance)
}

fn main() -> sinew::Result<()> {
    let mut world = World::new(&Rig::new().with_wind([0.0; 3]).with_collider(ColliderDef::ground()))?;
    let torso = world.add_collider(ColliderDef::capsule([0.0, 0.9, 0.0], [0.0, 1.4, 0.0], 0.15))?;
    let sheet = BodyDef::cloth().material(Material::Cotton).size([0.5, 0.9]).resolution([10, 18]);
    let cape = world.add_body(sheet.rotation([90.0, 0.0, 0.0]).position([0.0, 1.05, -0.17]).pin("back"))?;

    // Where the torso and each pin are on the figure.
    let torso_pose = world.collider(torso)?.pose();
    let pins = world.body(cape)?.nodes().filter(|node| node.is_pinned());
    let pins: Vec<_> = pins.map(|pin| (pin.id(), pin.position())).collect();

    let mut clock = 0.0;
    for (frame, elapsed) in [0.007, 0.016, 0.033].into_iter().cycle().take(180).enumerate() {
        clock += elapsed;
        let figure = figure_at(clock);
        world.move_collider(torso, figure * torso_pose)?;
        pins.iter().try_for_each(|&(pin, place)| world.move_pin(pin, figure * place))?;

        let drawing = world.advance(elapsed)?;
        // A game would upload `positions()`, `normals()` and `indices()` here.
        let mesh = &drawing.meshes()[0];
        if frame % 20 == 0 {
            let hem = Point3::from(mesh.positions()[mesh.positions().len() - 5]).cast();
            let hem = figure_at(drawing.time()).inverse_transform_point(&hem);
            println!("{clock:.2} s: the hem is {:.2} m up, and {:.2} m behind", hem.y, -hem.z);
        }
    }
    Ok(())
}
