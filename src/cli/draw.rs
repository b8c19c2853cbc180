//! The commands that need the `viewer` feature.

use sinew::viewer::{self, Film, Renderer, Shot, View};
use sinew::{Error, Rig};

use super::arguments::{Overrides, Render, Source, Style};
use super::outputs::Claims;
use super::{Failure, interrupt, run, warn};

pub use viewer::show;

pub fn view(source: &Source, overrides: &Overrides) -> Result<(), Failure> {
    let prepare = |rig: &mut Rig| {
        source.change(rig)?;
        let world = overrides.start(rig)?;
        world.warnings().iter().for_each(|warning| warn(warning));
        Ok(world)
    };
    Ok(viewer::watch(&source.file, prepare)?)
}

pub fn render(render: &Render) -> Result<(), Failure> {
    let Render { source, out, length, driving, overrides, .. } = render;
    let ending = out.extension().unwrap_or_default().to_ascii_lowercase();
    if !["png", "gif", "mp4"].iter().any(|known| ending == *known) {
        return Err(
            Error::Argument(format!("cannot draw to {}: end its name in .png, .gif or .mp4", out.display())).into()
        );
    }
    let rig = source.open()?;
    Claims::of(&source.file, &rig).check(out)?;
    let mut world = overrides.start(&rig)?;
    let (mut renderer, frames) = (Renderer::of(shot(render, ending == "gif"))?, length.frames(world.solver().rate));
    if ending == "png" {
        run::simulate(&mut world, frames, driving, |_| Ok(())).1?;
        return Ok(sinew::write_whole(out, &renderer.png(&world)?)?);
    }
    interrupt::defer();
    let (mut film, mut rehearsal) = (Film::create(out, renderer)?, world.clone());
    driving.check(&world)?;
    for _ in (0..frames).take_while(|_| render.follow.is_none()) {
        film.cover(&rehearsal);
        driving.apply(&mut rehearsal).and_then(|()| rehearsal.step())?;
        interrupt::check()?;
    }
    run::simulate(&mut world, frames, driving, |world| film.record(world)).1?;
    Ok(film.finish()?)
}

fn shot(render: &Render, is_gif: bool) -> Shot {
    let mut shot = Shot::default();
    shot.size = render.size.unwrap_or(if is_gif { [640, 360] } else { shot.size });
    [shot.azimuth, shot.elevation] = render.camera.unwrap_or([shot.azimuth, shot.elevation]);
    (shot.zoom, shot.follow) = (render.zoom, render.follow.clone());
    for style in &render.view {
        match style {
            Style::Shaded => shot.view = View::Shaded,
            Style::Links => shot.view = View::Links,
            Style::Strain => shot.view = View::Strain,
            Style::Force => shot.view = View::Force,
            Style::Contacts => shot.contacts = true,
            Style::Solids => shot.solids = true,
            Style::Limits => shot.limits = true,
            Style::Labels => shot.labels = true,
        }
    }
    shot
}
