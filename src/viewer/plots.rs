//! The last few seconds of a run's figures, as small graphs.

use std::collections::VecDeque;
use std::time::Duration;

use kiss3d::egui::{self, Align2, FontId, Sense, Shape, pos2, vec2};

use super::look::figure;
use crate::World;

const FRAMES: usize = 300;

const TITLES: [(&str, &str); 4] = [("Energy", " J"), ("Strain", "%"), ("Substeps", ""), ("Step time", " ms")];

/// Each frame, with its figures.
#[derive(Default)]
pub struct Plots(VecDeque<(u64, [f64; 4])>);

impl Plots {
    /// Notes a frame that took this long to step.
    pub fn note(&mut self, world: &World, time: Duration) {
        self.0.retain(|sample| sample.0 < world.frame() && world.frame() - sample.0 < FRAMES as u64);
        let stats = world.stats();
        self.0.push_back((
            world.frame(),
            [world.energy(), 100.0 * stats.strain_rms, stats.substeps as f64, 1e3 * time.as_secs_f64()],
        ));
    }

    /// Up to this frame.
    pub fn draw(&self, ui: &mut egui::Ui, frame: u64) {
        for (index, (title, unit)) in TITLES.into_iter().enumerate() {
            let values: Vec<f64> =
                self.0.iter().filter(|sample| sample.0 <= frame).map(|sample| sample.1[index]).collect();
            let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), 38.0), Sense::hover());
            let (area, font, visuals) = (response.rect.shrink(2.0), FontId::proportional(11.0), ui.visuals());
            painter.rect_filled(response.rect, 2.0, visuals.extreme_bg_color);
            let Some(&last) = values.last() else { continue };
            // Only energy has no natural zero.
            let least = values.iter().copied().fold(if index == 0 { last } else { 0.0 }, f64::min);
            let most = values.iter().copied().fold(last, f64::max);
            let point = |(step, value): (usize, &f64)| {
                let height = ((value - least) / (most - least).max(f64::MIN_POSITIVE)) as f32;
                pos2(
                    area.left() + area.width() * step as f32 / FRAMES as f32,
                    area.bottom() - (area.height() - 13.0) * height,
                )
            };
            painter.add(Shape::line(values.iter().enumerate().map(point).collect(), (1.0, visuals.hyperlink_color)));
            painter.text(
                area.left_top(),
                Align2::LEFT_TOP,
                format!("{title} {}{unit}", figure(last)),
                font.clone(),
                visuals.strong_text_color(),
            );
            painter.text(
                area.right_top(),
                Align2::RIGHT_TOP,
                format!("{} to {}", figure(least), figure(most)),
                font,
                visuals.text_color(),
            );
        }
    }
}
