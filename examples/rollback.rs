//! Rollback, as in a networked game: a player's input arrives late, so the world goes back and is played again with it.

use std::collections::VecDeque;

use sinew::{Rig, World};

/// In frames.
const DELAY: u64 = 6;

/// What the other player does in a frame: a kick, in N·s.
fn input(frame: u64) -> Option<[f64; 3]> {
    (frame % 25 == 10).then_some([0.0, 60.0, 40.0])
}

fn play(world: &mut World, kick: Option<[f64; 3]>) -> sinew::Result<()> {
    if let Some(kick) = kick {
        world.add_impulse(world.find_body("dummy")?, kick)?;
    }
    world.step()
}

fn main() -> sinew::Result<()> {
    let mut world = World::new(&Rig::model("showcase")?)?;
    // The other player's copy, which has each input on time.
    let mut theirs = world.clone();
    let mut past = VecDeque::new();
    for frame in 0..80 {
        play(&mut theirs, input(frame))?;
        // With no news, the guess is that the player does nothing.
        past.push_back(world.clone());
        play(&mut world, None)?;

        let Some(heard_of) = frame.checked_sub(DELAY) else { continue };
        if let (Some(then), Some(kick)) = (past.pop_front(), input(heard_of)) {
            world = then;
            play(&mut world, Some(kick))?;
            for remembered in &mut past {
                *remembered = world.clone();
                play(&mut world, None)?;
            }
            println!("frame {frame}: went back to frame {heard_of}; now {:016x}", world.state_hash());
            assert_eq!(world.state_hash(), theirs.state_hash());
        }
    }
    Ok(())
}
