//! The commands that need the `viewer` feature.

use std::path::Path;

use sinew::{Error, Rig, World};

use super::arguments::{Driving, Length, Overrides};
use super::summary::Summary;
use super::{Failure, report, run, warn};

/// Bare `sinew`: the showcase in a window, or without one if there can be none.
pub fn showcase() -> Result<(), Failure> {
    let mut world = load(Path::new("showcase"), &Overrides::default())?;
    match graphics::show(world.clone(), "showcase") {
        Err(Error::Graphics(why)) => warn(&format!("{why}\nRunning the showcase without a window instead.")),
        other => return Ok(other?),
    }
    let (energy_start, frames) = (world.energy(), Length::default().frames(world.solver().rate));
    let (tally, ending) = run::simulate(&mut world, frames, &Driving::default(), |_| Ok(()));
    ending?;
    report(&Summary::of(&world, &tally, energy_start), false)
}

pub fn view(file: &Path, overrides: &Overrides) -> Result<(), Failure> {
    let world = load(file, overrides)?;
    world.warnings().iter().for_each(|warning| warn(warning));
    Ok(graphics::show(world, &file.display().to_string())?)
}

pub fn render(
    file: &Path,
    out: &Path,
    length: &Length,
    driving: &Driving,
    overrides: &Overrides,
) -> Result<(), Failure> {
    if !out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        return Err(Error::Argument(format!("cannot draw to {}: end its name in .png", out.display())).into());
    }
    let mut world = load(file, overrides)?;
    let mut renderer = graphics::Renderer::new()?;
    let frames = length.frames(world.solver().rate);
    run::simulate(&mut world, frames, driving, |_| Ok(())).1?;
    Ok(sinew::write_whole(out, &renderer.png(&world)?)?)
}

fn load(file: &Path, overrides: &Overrides) -> sinew::Result<World> {
    let mut world = World::new(&Rig::open(file)?)?;
    overrides.apply(&mut world)?;
    Ok(world)
}

#[cfg(feature = "viewer")]
use sinew::viewer as graphics;

#[cfg(not(feature = "viewer"))]
mod graphics {
    use sinew::{Error, Result, World};

    fn left_out() -> Error {
        Error::Graphics("this Sinew was built without graphics; build it with `--features viewer`".to_owned())
    }

    pub fn show(_: World, _: &str) -> Result<()> {
        Err(left_out())
    }

    pub enum Renderer {}

    impl Renderer {
        pub fn new() -> Result<Self> {
            Err(left_out())
        }

        pub fn png(&mut self, _: &World) -> Result<Vec<u8>> {
            match *self {}
        }
    }
}
