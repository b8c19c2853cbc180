//! Aims a throw in gusty wind, by trying each candidate on a clone of the world.

use sinew::nalgebra::{Point3, Vector3};
use sinew::{BodyDef, Rig, World};

const TARGET: Point3<f64> = Point3::new(12.0, 0.0, 0.0);

/// Throws a light ball at this velocity, and returns where it comes down to the target's height.
fn landing(world: &mut World, velocity: Vector3<f64>) -> sinew::Result<Point3<f64>> {
    let ball = world.add_body(BodyDef::sphere(0.1).drag(0.4).position([0.0, 1.8, 0.0]).velocity(velocity))?;
    let mut above = world.body(ball)?.center_of_mass();
    loop {
        world.step()?;
        let now = world.body(ball)?.center_of_mass();
        if now.y <= TARGET.y {
            world.remove_body(ball)?;
            return Ok(above.lerp(&now, (above.y - TARGET.y) / (above.y - now.y)));
        }
        above = now;
    }
}

fn main() -> sinew::Result<()> {
    let mut world = World::new(&Rig::from_json(r#"{ "air": { "wind": [-2, 0, 5], "gusts": 2 } }"#)?)?;
    let mut velocity = Vector3::new(8.0, 6.0, 0.0);
    for candidate in 1..=6 {
        // The clone meets the very gusts that the world is about to.
        let miss = TARGET - landing(&mut world.clone(), velocity)?;
        println!("candidate {candidate} misses by {:.3} m", miss.norm());
        velocity += miss * 0.8;
    }
    let miss = TARGET - landing(&mut world, velocity)?;
    println!("the throw itself misses by {:.3} m", miss.norm());
    assert!(miss.norm() < 0.01);
    Ok(())
}
