//! Draws time against strain as SVG, with a panel for each scene.

use crate::trial::{Ending, Trial};

const SERIES: [(&str, &str); 5] = [
    ("Sinew", "#d6372b"),
    ("Sinew by tolerance", "#f29e4c"),
    ("Jolt", "#2667c9"),
    ("Bullet", "#2e9e5b"),
    ("Rapier", "#8850bf"),
];

/// Of a panel's axes, and of the room that it takes, in pixels.
const AXES: [f64; 2] = [230.0, 190.0];
const PITCH: [f64; 2] = [300.0, 260.0];

/// The powers of ten that the axes span: strain in percent, and time in ms.
const DECADES: [[i32; 2]; 2] = [[-2, 1], [-2, 3]];

pub fn svg(scenes: &[(String, Vec<Trial>)]) -> String {
    let (width, height) = (3.0 * PITCH[0] + 20.0, scenes.len().div_ceil(3) as f64 * PITCH[1] + 50.0);
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
    ];
    parts.push(r#"<text x="570" y="22">Time of a frame in ms, against mean strain</text>"#.to_owned());
    for ((name, colour), x) in SERIES.into_iter().zip([70, 150, 310, 380, 460]) {
        parts.push(format!(
            r#"<circle cx="{x}" cy="18" r="4" fill="{colour}"/><text x="{}" y="22">{name}</text>"#,
            x + 10
        ));
    }
    for (index, (name, trials)) in scenes.iter().enumerate() {
        let (x, y) = (70.0 + (index % 3) as f64 * PITCH[0], 60.0 + (index / 3) as f64 * PITCH[1]);
        parts.push(format!(r#"<g transform="translate({x} {y})">"#));
        parts.push(format!(r#"<text y="-8" font-weight="bold">{name}</text>"#));
        panel(trials, &mut parts);
        parts.push("</g>".to_owned());
    }
    parts.join("\n") + "\n</svg>\n"
}

fn panel(trials: &[Trial], parts: &mut Vec<String>) {
    let share = |axis: usize, value: f64| {
        (value.log10() - f64::from(DECADES[axis][0])) / f64::from(DECADES[axis][1] - DECADES[axis][0])
    };
    let (x_of, y_of) = (|percent| AXES[0] * share(0, percent), |ms| AXES[1] * (1.0 - share(1, ms)));
    let ticks = |axis: usize| (DECADES[axis][0]..=DECADES[axis][1]).map(|power| 10_f64.powi(power));
    for (percent, x) in ticks(0).map(|percent| (percent, x_of(percent))) {
        let bottom = AXES[1];
        parts.push(format!(r##"<path d="M{x:.0} 0V{bottom}" stroke="#ddd"/><text x="{x:.0}" y="{}" text-anchor="middle">{percent}%</text>"##, bottom + 16.0));
    }
    for (ms, y) in ticks(1).map(|ms| (ms, y_of(ms))) {
        parts.push(format!(
            r##"<path d="M0 {y:.0}H{}" stroke="#ddd"/><text x="-6" y="{:.0}" text-anchor="end">{ms}</text>"##,
            AXES[0],
            y + 4.0
        ));
    }
    for (name, colour) in SERIES {
        let own = trials.iter().filter(|trial| trial.ending == Ending::Sound && trial.setup.engine() == name);
        let points = own.map(|trial| (x_of(100.0 * trial.strain), y_of(trial.mean_ms))).filter(|&(x, _)| x >= 0.0);
        parts.extend(
            points.map(|(x, y)| format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3" fill="{colour}" opacity="0.8"/>"#)),
        );
    }
}
