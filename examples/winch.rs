//! A winch hooks a crate, lifts it on a rope and drops it, and the game reads the load on its crane.

use sinew::{BodyDef, ColliderDef, LinkDef, Rig, World};

fn main() -> sinew::Result<()> {
    let rope = BodyDef::rope().name("rope").length(3.0).resolution([7]).mass(3.0).pin("start");
    let rig = Rig::new()
        .with_collider(ColliderDef::ground())
        .with_body(rope.position([0.0, 4.0, 0.0]).rotation([0.0, 0.0, -90.0]))
        .with_body(BodyDef::cuboid().name("crate").size([0.6; 3]).mass(40.0).position([0.0, 0.3, 0.0]));
    let mut world = World::new(&rig)?;
    let (drum, hook, cargo) = (world.find("rope.start")?, world.find("rope.end")?, world.find_body("crate")?);
    let links: Vec<_> = world.body(drum.body())?.links().map(|link| link.id).collect();

    let corners = world.body(cargo)?.nodes().filter(|corner| corner.position().y > 0.5);
    let corners: Vec<_> = corners.map(|corner| corner.id()).collect();
    let mut slings = Vec::new();
    for corner in corners {
        slings.push(world.add_link(hook, corner, LinkDef::rope())?);
    }

    let dt = 1.0 / world.solver().rate;
    while world.time() < 5.0 {
        // It takes in 1.5 m over 3 s, starting and stopping gently.
        let progress = (world.time() / 3.0).min(1.0);
        let length = 3.0 - 1.5 * progress * progress * (3.0 - 2.0 * progress);
        links.iter().try_for_each(|&link| world.set_length(link, length / links.len() as f64))?;
        if world.time() >= 4.0 {
            slings.drain(..).try_for_each(|sling| world.remove_link(sling))?;
        }
        world.step()?;
        if world.frame() % 30 == 0 {
            let (height, load) = (world.body(cargo)?.center_of_mass().y, -world.pin_reaction(drum)?.impulse.y / dt);
            println!("{:.1} s: the crate is at {height:.2} m, and the crane bears {load:.0} N", world.time());
        }
    }
    Ok(())
}
