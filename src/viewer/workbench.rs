//! The panel's sliders for the chosen body's material, and its button that exports.

use std::path::{Path, PathBuf};

use kiss3d::egui::{self, Slider, Ui};

use super::look::figure;
use super::session::Session;
use crate::world::Dial;
use crate::{BodyId, Result, Rig, World};

#[derive(Default)]
pub struct Workbench {
    /// What the world was made from, with what the sliders have set.
    pub rig: Option<Rig>,
    /// The chosen body's.
    dials: Option<(BodyId, Vec<Dial>)>,
    /// What the last export did.
    report: Option<String>,
}

impl Workbench {
    pub fn of(rig: Option<Rig>) -> Self {
        Self { rig, ..Self::default() }
    }
}

/// A material is part of how a body is made, so a slider that is let go starts the run again.
pub fn tune_material(ui: &mut Ui, session: &mut Session) {
    let Session { workbench: Workbench { rig: Some(rig), dials, .. }, playback, selection, .. } = session else {
        return;
    };
    let Some(body) = selection.and_then(|selection| selection.body(&playback.world)) else { return };
    if dials.as_ref().is_none_or(|(known, _)| *known != body.id()) {
        *dials = Some((body.id(), rig.dials(body)));
    }
    let mut chosen = None;
    for dial in dials.iter_mut().flat_map(|(_, dials)| dials) {
        let [least, most] = dial.range;
        let slider = Slider::new(&mut dial.value, least..=most).logarithmic(least > 0.0).text(dial.key);
        let slider = slider.custom_formatter(|value, _| figure(value)).update_while_editing(false);
        let response = ui.add(slider.clamping(egui::SliderClamping::Never));
        if response.drag_stopped() || response.changed() && !response.dragged() {
            chosen = Some(dial.clone());
        }
    }
    if let Some(dial) = chosen {
        session.refusal = start_again_with(session, &dial).err().map(|error| error.to_string());
    }
}

/// Keeps the choice of body, and what was tuned.
fn start_again_with(session: &mut Session, dial: &Dial) -> Result<()> {
    let Some(mut rig) = session.workbench.rig.clone() else { return Ok(()) };
    session.workbench.dials = None;
    rig.set(&dial.path, &dial.value.to_string())?;
    let old = &session.playback.world;
    let mut world = World::with_threads(&rig, old.threads())?;
    world.set_solver(old.solver())?;
    (old.gravity() != world.gravity()).then(|| world.set_gravity(old.gravity())).transpose()?;
    (old.wind() != world.wind()).then(|| world.set_wind(old.wind())).transpose()?;
    let (selection, title) = (session.selection, session.title.clone());
    session.replace(world, &title, Some(rig));
    session.selection = selection;
    Ok(())
}

pub fn offer_export(ui: &mut Ui, session: &mut Session) {
    if ui.button("Export .glb").on_hover_text("Writes the frames on the timeline to a new file.").clicked() {
        let path = free_name(Path::new(&session.title));
        match session.playback.export(&path) {
            Ok(warnings) => {
                session.workbench.report =
                    Some([vec![format!("Wrote {}", path.display())], warnings].concat().join("\n"))
            }
            Err(error) => (session.workbench.report, session.refusal) = (None, Some(error.to_string())),
        }
    }
    session.workbench.report.iter().for_each(|report| _ = ui.weak(report));
}

/// Beside the rig, and that of no other file.
fn free_name(rig: &Path) -> PathBuf {
    let numbered = |number: u64| {
        let mut name = rig.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}.glb"));
        rig.with_file_name(name)
    };
    (1..).map(numbered).find(|path| path.symlink_metadata().is_err()).expect("a folder holds only so many files")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_export_has_the_whole_timeline_and_takes_no_name_that_is_taken() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("flag-1.glb"), "mine").unwrap();
        let mut session = Session::new(World::new(&Rig::model("flag").unwrap()).unwrap(), "flag", None);
        (0..6).for_each(|_| session.run(|playback| playback.single_step()));
        session.go_to(2);
        let path = free_name(&folder.path().join("flag.json"));
        session.playback.export(&path).unwrap();

        assert_eq!(path, folder.path().join("flag-2.glb"));
        let written = crate::import::gltf::Gltf::from_glb(&std::fs::read(path).unwrap()).unwrap();
        assert!((written.clips[0].duration - 0.1).abs() < 1e-6);
        assert_eq!(session.playback.world.frame(), 2);
    }

    #[test]
    fn a_slider_starts_the_run_again_as_the_rig_with_that_key_would() {
        let mut rig = Rig::model("flag").unwrap();
        let mut session = Session::new(World::with_threads(&rig, 3).unwrap(), "flag", Some(rig.clone()));
        let dials = rig.dials(session.playback.world.bodies().find(|body| body.name() == "flag").unwrap());
        let dial = Dial { value: 0.01, ..dials.into_iter().find(|dial| dial.key == "bending").unwrap() };
        session.run(|playback| playback.single_step());
        start_again_with(&mut session, &dial).unwrap();
        assert_eq!(session.playback.world.threads(), 3);

        rig.set("bodies.flag.bending", "0.01").unwrap();
        let mut world = World::new(&rig).unwrap();
        for _ in 0..3 {
            session.run(|playback| playback.single_step());
            world.step().unwrap();
        }
        assert_eq!(session.playback.world.state_hash(), world.state_hash());
    }
}
