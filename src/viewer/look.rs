//! The ways to look at a world, and the lines and words that they draw over the stage.

use kiss3d::egui::{self, Align2, Color32, FontId, Pos2, Rect, pos2, vec2};
use kiss3d::prelude::*;

use super::stage::Stage;
use super::surface::linear;
use crate::{Body, Link, World};

pub const INK: Color = Color::new(0.02, 0.02, 0.03, 1.0);
pub const MARK: Color = Color::new(0.9, 0.02, 0.6, 1.0);
const CONTACT: Color = Color::new(0.0, 0.45, 0.05, 1.0);
const RANGE: Color = Color::new(0.0, 0.25, 0.9, 1.0);

/// The length of a rod's ticks, on the stage.
const TICK: f64 = 0.04;

/// In sRGB: for the most compression, for none, and for the most tension.
const SCALE: [[f64; 3]; 3] = [[0.0, 0.35, 1.0], [0.25, 0.25, 0.27], [1.0, 0.15, 0.0]];

/// The share of the scale's end that a drawing keeps, once nothing reaches it.
const FADING: f64 = 0.98;

/// No more are tried.
const MOST_LABELS: usize = 1000;

/// How bodies are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// Lit surfaces, balls and limbs.
    #[default]
    Shaded,
    /// Every node and link.
    Links,
    /// Links coloured by their strain, with a legend.
    Strain,
    /// Links coloured by their tension, with a legend.
    Force,
}

#[derive(Clone, Copy, Default)]
pub struct Look {
    pub view: View,
    pub solids: bool,
    pub contacts: bool,
    pub limits: bool,
    pub labels: bool,
    /// The largest magnitude that was lately drawn, and the view that it is of.
    peak: (f64, View),
}

/// The least of 1, 2, 5, 10, 20 and so on, or of their tenths, that is as large.
fn round_up(value: f64) -> f64 {
    let decade = 10_f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * decade).find(|&round| round >= value).unwrap_or(10.0 * decade)
}

/// `share` is from −1 to 1. Its root is taken, so that a few extreme links do not leave the rest grey.
fn shade(share: f64) -> [f64; 3] {
    let end = SCALE[if share < 0.0 { 0 } else { 2 }];
    [0, 1, 2].map(|part| SCALE[1][part] + (end[part] - SCALE[1][part]) * share.abs().min(1.0).sqrt())
}

/// To three figures.
pub fn figure(value: f64) -> String {
    match value.abs() {
        size if size < 1e7 && size.fract() == 0.0 => format!("{:.0}", value + 0.0),
        size if (1e-3..1e7).contains(&size) => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.2e}"),
    }
}

impl Look {
    pub fn of(view: View) -> Self {
        Self { view, ..Self::default() }
    }

    /// Draws over a stage that has been posed for this world.
    pub fn draw(&mut self, window: &mut Window, stage: &mut Stage, world: &World) {
        stage.show_figures(self.view == View::Shaded);
        if self.view != View::Shaded {
            self.draw_links(window, stage, world);
        }
        if self.solids {
            super::solids::draw(window, stage, world);
        }
        if self.contacts {
            let most = world.contacts().map(|contact| contact.force.norm()).fold(f64::MIN_POSITIVE, f64::max);
            for contact in world.contacts() {
                let foot = stage.space.to_stage(contact.point);
                let tip = stage.space.to_stage(contact.point + contact.force * (0.4 / (most * stage.space.scale)));
                window.draw_point(foot, CONTACT, 9.0);
                window.draw_line(foot, tip, CONTACT, 3.0, false);
            }
        }
        for range in self.limits.then(|| world.ranges()).into_iter().flatten() {
            let at = |way: &nalgebra::Vector3<f64>| stage.in_front(stage.space.to_stage((range.apex + way).into()));
            let apex = at(&nalgebra::Vector3::zeros());
            let outline: Vec<Vec3> = [apex].into_iter().chain(range.rim.iter().map(at)).chain([apex]).collect();
            outline.windows(2).for_each(|ends| window.draw_line(ends[0], ends[1], RANGE, 1.5, false));
            window.draw_line(apex, at(&range.needle), MARK, 3.0, false);
        }
        let size = window.size().as_vec2();
        window.draw_ui(|context| {
            let painter = context.layer_painter(egui::LayerId::background());
            if matches!(self.view, View::Strain | View::Force) {
                self.draw_legend(&painter, pos2(size.x, 0.0) / context.pixels_per_point());
            }
            if self.labels {
                draw_labels(&painter, world, |index| {
                    Some(stage.project(stage.positions[index], size)? / context.pixels_per_point())
                });
            }
        });
    }

    fn draw_links(&mut self, window: &mut Window, stage: &Stage, world: &World) {
        let value = |link: &Link| if self.view == View::Force { link.tension } else { link.strain() };
        let whole = world.links().filter(|link| !link.broken);
        let lines: Vec<([Vec3; 2], f64)> =
            whole.map(|link| (link.ends.map(|end| stage.place(end)), value(&link))).collect();
        let kept = if self.peak.1 == self.view { FADING * self.peak.0 } else { 0.0 };
        self.peak = (lines.iter().map(|line| line.1.abs()).fold(kept.max(1e-6), f64::max), self.view);
        let (end, width) = (round_up(self.peak.0), if lines.len() < 5000 { 2.5 } else { 1.0 });
        for ([a, b], value) in lines {
            window.draw_line(
                a,
                b,
                linear(shade(if self.view == View::Links { 0.0 } else { value / end })),
                width,
                false,
            );
        }
        // A tick across each link of a rod shows how it is twisted.
        for frame in world.bodies().filter(|_| self.view == View::Links).flat_map(Body::rod_frames) {
            let [foot, tip] = [0.0, TICK / stage.space.scale].map(|out| frame * nalgebra::Point3::new(0.0, out, 0.0));
            window.draw_line(stage.space.to_stage(foot), stage.space.to_stage(tip), RANGE, width, false);
        }
        for node in world.nodes().filter(|node| {
            self.view == View::Links || node.is_pinned() || node.radius() > 0.0 && node.body().nodes().len() == 1
        }) {
            window.draw_point(
                stage.place(node),
                if node.is_pinned() { MARK } else { INK },
                if node.is_pinned() { 8.0 } else { 2.5 * width },
            );
        }
    }

    /// `corner` is the top right of the picture.
    fn draw_legend(&self, painter: &egui::Painter, corner: Pos2) {
        let bar = Rect::from_min_size(corner + vec2(-236.0, 34.0), vec2(200.0, 12.0));
        painter.rect_filled(bar.expand2(vec2(28.0, 24.0)), 4.0, Color32::from_white_alpha(215));
        for step in 0..50_u8 {
            let [red, green, blue] = shade(f64::from(step) / 24.5 - 1.0).map(|part| (255.0 * part) as u8);
            let slice = Rect::from_min_size(bar.min + vec2(4.0 * f32::from(step), 0.0), vec2(4.5, bar.height()));
            painter.rect_filled(slice, 0.0, Color32::from_rgb(red, green, blue));
        }
        let (title, end) = if self.view == View::Force {
            ("Tension, N", round_up(self.peak.0))
        } else {
            ("Strain, %", 100.0 * round_up(self.peak.0))
        };
        let write = |at: Pos2, align: Align2, text: String| {
            painter.text(at, align, text, FontId::proportional(13.0), Color32::BLACK)
        };
        write(bar.center_top() - vec2(0.0, 3.0), Align2::CENTER_BOTTOM, title.into());
        for (at, value) in [(bar.left_bottom(), -end), (bar.center_bottom(), 0.0), (bar.right_bottom(), end)] {
            write(at + vec2(0.0, 3.0), Align2::CENTER_TOP, figure(value));
        }
    }
}

/// The names of bodies and nodes, but for any that would cover another. `place` finds a node on the screen, by its index in the world.
fn draw_labels(painter: &egui::Painter, world: &World, place: impl Fn(usize) -> Option<Vec2>) {
    let named = world
        .nodes()
        .enumerate()
        .filter(|(_, node)| node.id().index() == 0 || node.label() != node.id().index().to_string());
    let mut taken = Vec::<Rect>::new();
    for (index, node) in named.take(MOST_LABELS) {
        let Some(at) = place(index) else { continue };
        let text = match (node.id().index(), &*node.label()) {
            (0, "0") => node.body().name().to_owned(),
            (0, _) => node.path(),
            (_, label) => label.to_owned(),
        };
        let label = painter.layout_no_wrap(text, FontId::proportional(12.0), Color32::BLACK);
        let fits = at.x + 5.0 + label.size().x < painter.clip_rect().max.x;
        let (side, gap) = if fits { (Align2::LEFT_CENTER, 5.0) } else { (Align2::RIGHT_CENTER, -5.0) };
        let area = side.anchor_size(pos2(at.x + gap, at.y), label.size());
        if !taken.iter().any(|other| other.intersects(area)) {
            painter.rect_filled(area, 2.0, Color32::from_white_alpha(150));
            painter.circle_filled(pos2(at.x, at.y), 2.0, Color32::BLACK);
            painter.galley(area.min, label, Color32::BLACK);
            taken.push(area);
        }
    }
}
