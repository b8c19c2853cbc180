//! The panel at the side of the window, and the timeline along its foot.

use kiss3d::egui::{self, Align2, Color32, ComboBox, RichText, Slider, Ui};

use super::driver::Driver;
use super::hand::Tool;
use super::look::View;
use super::playback::SPEEDS;
use super::session::{Request, Session};
use super::workbench;
use crate::{Device, Rig};

/// In points.
pub const WIDTH: f32 = 236.0;
const MARGIN: f32 = 6.0;

pub const VIEWS: [(View, &str); 4] =
    [(View::Shaded, "Shaded"), (View::Links, "Links"), (View::Strain, "Strain"), (View::Force, "Force")];
const TOOLS: [(Tool, &str); 4] = [(Tool::Drag, "Drag"), (Tool::Pin, "Pin"), (Tool::Cut, "Cut"), (Tool::Throw, "Throw")];

const KEYS: &str = "Space pause    S step    , . back and on    R reset    - = speed    V view    D drag    P pin    C cut    T throw    \
    Esc quit    drag to orbit, right-drag to pan";

/// `own` is the name of the file that the window was opened on, and `followed` that of the body which the camera follows.
pub fn draw(
    context: &egui::Context,
    session: &mut Session,
    own: Option<&str>,
    followed: Option<&str>,
) -> Option<Request> {
    let (screen, mut request) = (context.content_rect().size(), None);
    let side = egui::Window::new("Sinew").anchor(Align2::LEFT_TOP, [MARGIN; 2]).resizable(false);
    side.fixed_size([WIDTH - 4.0 * MARGIN, (screen.y - 60.0).min(660.0)]).vscroll(true).show(context, |ui| {
        ui.spacing_mut().slider_width = 80.0;
        request = pick_model(ui, &session.title, own).or(choose_look(ui, session, followed));
        ui.separator();
        tune(ui, session);
        ui.separator();
        session.playback.plots.draw(ui, session.playback.world.frame());
        ui.separator();
        ui.horizontal(|ui| {
            TOOLS.into_iter().for_each(|(tool, name)| _ = ui.selectable_value(&mut session.tool, tool, name))
        });
        match session.selection.and_then(|selection| selection.describe(&session.playback.world)) {
            Some(lines) => _ = (ui.strong(&lines[0]), ui.label(lines[1..].join("\n"))),
            None => _ = ui.weak("Click a node or a link to read it."),
        }
        workbench::tune_material(ui, session);
        ui.separator();
        workbench::offer_export(ui, session);
    });
    let width = (screen.x - WIDTH - 4.0 * MARGIN).max(200.0);
    let foot =
        egui::Window::new("Timeline").title_bar(false).anchor(Align2::RIGHT_BOTTOM, [-MARGIN; 2]).resizable(false);
    foot.show(context, |ui| {
        ui.set_width(width);
        draw_alerts(ui, session);
        if let Some(dashboard) = Driver::dashboard(&session.playback.world, followed) {
            ui.label(RichText::new(dashboard).monospace().strong());
        }
        let driving = Driver::legend(&session.playback.world);
        ui.label(if driving.is_empty() { KEYS.to_owned() } else { format!("{driving}\n{KEYS}") });
        ui.horizontal(|ui| draw_timeline(ui, session));
    });
    request
}

fn pick_model(ui: &mut Ui, title: &str, own: Option<&str>) -> Option<Request> {
    let mut request = None;
    ComboBox::from_label("Rig").selected_text(title).truncate().height(500.0).show_ui(ui, |ui| {
        let choices = own.map(|name| (name, None)).into_iter().chain(Rig::model_names().map(|name| (name, Some(name))));
        for (name, model) in choices {
            if ui.selectable_label(name == title, name).clicked() {
                request = Some(Request::Open(model));
            }
        }
    });
    request
}

fn choose_look(ui: &mut Ui, session: &mut Session, followed: Option<&str>) -> Option<Request> {
    let (look, mut request) = (&mut session.look, None);
    ComboBox::from_label("Follow").selected_text(followed.unwrap_or("nothing")).truncate().show_ui(ui, |ui| {
        for name in [None].into_iter().chain(session.playback.world.bodies().map(|body| Some(body.name()))) {
            if ui.selectable_label(name == followed, name.unwrap_or("nothing")).clicked() {
                request = Some(Request::Follow(name.map(Into::into)));
            }
        }
    });
    ui.horizontal(|ui| VIEWS.into_iter().for_each(|(view, name)| _ = ui.selectable_value(&mut look.view, view, name)));
    ui.horizontal_wrapped(|ui| {
        ui.checkbox(&mut look.solids, "Solids");
        ui.checkbox(&mut look.contacts, "Contacts");
        ui.checkbox(&mut look.limits, "Limits");
        ui.checkbox(&mut look.labels, "Labels");
    });
    request
}

fn tune(ui: &mut Ui, session: &mut Session) {
    let world = &session.playback.world;
    let (mut gravity, mut wind, mut solver) = (world.gravity(), world.wind(), world.solver());
    // A rig's own value may be past the end of a slider, and is left there.
    let mut slide =
        |slider: Slider, text: &str| ui.add(slider.clamping(egui::SliderClamping::Never).text(text)).changed();
    if slide(Slider::new(&mut gravity.y, -20.0..=5.0), "Gravity Y") {
        session.edit(|world| world.set_gravity(gravity));
    }
    if slide(Slider::new(&mut wind.x, -20.0..=20.0), "Wind X") | slide(Slider::new(&mut wind.z, -20.0..=20.0), "Wind Z")
    {
        session.edit(|world| world.set_wind(wind));
    }
    if slide(Slider::new(&mut solver.tolerance, 1e-4..=0.1).logarithmic(true), "Tolerance") {
        solver.substeps = None;
        session.edit(|world| world.set_solver(solver));
    }
    let mut is_on_gpu = solver.device == Device::Gpu;
    if cfg!(feature = "gpu") && ui.checkbox(&mut is_on_gpu, "Step on the GPU").changed() {
        solver.device = if is_on_gpu { Device::Gpu } else { Device::Cpu };
        session.edit(|world| world.set_solver(solver));
    }
}

fn draw_alerts(ui: &mut Ui, session: &Session) {
    let bad_save = session.bad_save.as_ref().map(|error| format!("Not reloaded: {error}"));
    for error in
        [bad_save, session.stopped.as_ref().map(ToString::to_string), session.refusal.clone()].into_iter().flatten()
    {
        ui.label(RichText::new(error).color(Color32::LIGHT_RED));
    }
    for warning in session.playback.world.warnings().iter().rev().take(3) {
        ui.add(egui::Label::new(RichText::new(warning).color(Color32::KHAKI).small()).truncate());
    }
}

fn draw_timeline(ui: &mut Ui, session: &mut Session) {
    let paused = session.playback.paused;
    session.playback.paused ^=
        ui.add_sized([48.0, 18.0], egui::Button::new(if paused { "Play" } else { "Pause" })).clicked();
    if ui.button("Step").clicked() {
        session.run(|playback| playback.single_step());
    }
    if ui.button("Reset").clicked() {
        session.go_to(0);
    }
    ComboBox::from_id_salt("Speed").width(56.0).selected_text(format!("{}×", session.playback.speed)).show_ui(
        ui,
        |ui| {
            SPEEDS
                .into_iter()
                .for_each(|speed| _ = ui.selectable_value(&mut session.playback.speed, speed, format!("{speed}×")));
        },
    );
    let ([first, last], mut frame) = (session.playback.span(), session.playback.world.frame());
    ui.spacing_mut().slider_width = (ui.available_width() - 80.0).max(50.0);
    let slider = ui.add(Slider::new(&mut frame, first..=last).show_value(false).smart_aim(false));
    session.playback.paused |= slider.is_pointer_button_down_on();
    if slider.changed() {
        session.playback.paused = true;
        session.go_to(frame);
    }
    ui.monospace(format!("{:7.2} s", session.playback.world.time()));
}
