//! Times Sinew beside Jolt, Bullet, Rapier, salva and SPlisHSPlasH, each at its cheapest setting for an accuracy.
//!
//! Takes the names of scenes, or runs them all. The table goes to stdout, each trial to stderr,
//! and the plot to `target/performance.svg`.

mod clothing;
mod contact;
mod engines;
mod liquids;
mod plot;
mod ragdolls;
#[cfg(feature = "rapier")]
mod rapier;
mod rods;
#[path = "../../scenes/mod.rs"]
mod scenes;
mod search;
mod trial;
#[path = "../../../tests/common/winding.rs"]
mod winding;

use std::io;
use std::path::PathBuf;

use engines::{DEFAULT_TOLERANCE_EFFORT, Setup};
use scenes::Scene;
use search::Search;
use trial::Trial;

const ACCURACIES: [f64; 2] = [0.01, 0.001];

/// A peer is not followed past frames of this many ms, nor past this multiple of the best peer's.
const SLOWEST_MS: f64 = 400.0;
const SLOWEST_MULTIPLE: f64 = 6.0;

fn main() -> io::Result<()> {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let mut scenes = vec![
        Scene::curtain(64),
        Scene::curtain(256),
        Scene::ragged(64),
        Scene::corners(64),
        Scene::drape(64),
        Scene::chain(),
        Scene::lattice(16),
        Scene::bending(64),
        Scene::hair(1000),
    ];
    let corpus = std::env::var_os("SINEW_CORPUS").map(PathBuf::from);
    if let Some(corpus) = &corpus {
        scenes.push(Scene::solid("spot", &corpus.join("mesh/spot.obj")).map_err(io::Error::other)?);
    }
    let mut touching = vec![Scene::folding(64), Scene::pile(100)];
    let known = |name: &str| {
        [ragdolls::NAME, rods::NAME, liquids::NAME].contains(&name)
            || name == clothing::NAME && corpus.is_some()
            || scenes.iter().chain(&touching).any(|scene| scene.name == name)
    };
    if let Some(unknown) = wanted.iter().find(|name| !known(name)) {
        return Err(io::Error::other(format!("there is no scene named {unknown}")));
    }
    for list in [&mut scenes, &mut touching] {
        list.retain(|scene| wanted.is_empty() || wanted.contains(&scene.name));
    }
    if !scenes.is_empty() {
        compare_at_equal_strain(scenes)?;
    }
    if wanted.is_empty() || wanted.iter().any(|name| name == ragdolls::NAME) {
        ragdolls::compare()?;
    }
    if wanted.is_empty() || wanted.iter().any(|name| name == rods::NAME) {
        rods::compare()?;
    }
    if wanted.is_empty() || wanted.iter().any(|name| name == liquids::NAME) {
        liquids::compare()?;
    }
    if let Some(corpus) = corpus.filter(|_| wanted.is_empty() || wanted.iter().any(|name| name == clothing::NAME)) {
        clothing::compare(&corpus)?;
    }
    if touching.is_empty() { Ok(()) } else { contact::compare(&touching) }
}

fn compare_at_equal_strain(scenes: Vec<Scene>) -> io::Result<()> {
    engines::build_drivers()?;
    println!(
        "| Scene | Strain | Sinew | Sinew by tolerance | Jolt | Bullet | Rapier | Ratio | By tolerance |\n|---|---|---|---|---|---|---|---|---|"
    );
    let (mut plotted, mut by_default) = (Vec::new(), Vec::new());
    for scene in scenes {
        // Only Jolt's driver takes bends and cells.
        let able = |peer: &Setup| matches!(peer, Setup::Jolt { .. }) || scene.bends.len() + scene.cells.len() == 0;
        let peers = Setup::PEERS.iter().copied().filter(able);
        let setups = [Setup::SinewFixed, Setup::SinewTolerance].into_iter().chain(peers);
        let mut searches: Vec<Search> = setups.map(Search::new).collect();
        for strain in ACCURACIES {
            println!(
                "| `{}` | {}% | {} |",
                scene.name,
                100.0 * strain,
                compare(&scene, strain, &mut searches)?.join(" | ")
            );
        }
        by_default.push(at_default_settings(&scene, &mut searches[2..])?);
        plotted.push((scene.name, searches.into_iter().flat_map(|search| search.trials.into_values()).collect()));
    }
    println!("\n| Scene | Sinew | Its strain | Fastest peer to 1% | Ratio |\n|---|---|---|---|---|");
    println!("{}", by_default.join("\n"));
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/target/performance.svg"), plot::svg(&plotted))
}

/// A row that has Sinew as a user finds it, beside the fastest of the `peers` that meet its default tolerance.
fn at_default_settings(scene: &Scene, peers: &mut [Search]) -> io::Result<String> {
    let trials = peers.iter_mut().flat_map(|search| search.trials.values_mut());
    let rival = fastest(trials.filter(|trial| trial.meets(ACCURACIES[0])));
    let engine = rival.as_ref().map_or("", |rival| rival.setup.engine());
    let mut own = Trial::run(scene, Setup::SinewTolerance, DEFAULT_TOLERANCE_EFFORT, f64::INFINITY)?;
    let rival_ms = race(scene, std::slice::from_mut(&mut own), rival)?;
    let beside = rival_ms
        .map_or("– | –".to_owned(), |ms| format!("{} ({engine}) | **{:.1}×**", figure(ms), ms / own.mean_ms));
    let times = [own.mean_ms, own.worst_ms].map(figure).join(" / ");
    Ok(format!("| `{}` | {times} | {:.2}% | {beside} |", scene.name, 100.0 * own.strain))
}

/// Times them again, turn about, and keeps the best of each. Returns the rival's mean, in ms.
fn race(scene: &Scene, own: &mut [Trial], mut rival: Option<&mut Trial>) -> io::Result<Option<f64>> {
    let rounds = rival.as_ref().map_or(1, |rival| (30.0 / rival.mean_ms).clamp(1.0, 4.0) as usize + 1);
    for _ in 0..rounds {
        for trial in own.iter_mut().chain(rival.as_deref_mut()) {
            let again = Trial::run(scene, trial.setup, trial.effort, f64::INFINITY)?;
            (trial.mean_ms, trial.worst_ms) = (trial.mean_ms.min(again.mean_ms), trial.worst_ms.min(again.worst_ms));
        }
    }
    Ok(rival.map(|rival| rival.mean_ms))
}

fn fastest<'a>(trials: impl IntoIterator<Item = &'a mut Trial>) -> Option<&'a mut Trial> {
    trials.into_iter().min_by(|a, b| a.mean_ms.total_cmp(&b.mean_ms))
}

/// The cells of one row. The first two searches are Sinew's.
fn compare(scene: &Scene, strain: f64, searches: &mut [Search]) -> io::Result<Vec<String>> {
    let (mut own, mut peers) = (Vec::new(), Vec::new());
    for search in &mut searches[..2] {
        own.extend(search.cheapest(scene, strain, SLOWEST_MS)?);
    }
    for search in &mut searches[2..] {
        let slowest_ms =
            fastest(&mut peers).map_or(SLOWEST_MS, |best| (SLOWEST_MULTIPLE * best.mean_ms).min(SLOWEST_MS));
        peers.extend(search.cheapest(scene, strain, slowest_ms)?);
    }

    let rival_ms = race(scene, &mut own, fastest(&mut peers))?;

    let mut all = [own, peers].concat();
    let best = ["Sinew", "Sinew by tolerance", "Jolt", "Bullet", "Rapier"]
        .map(|engine| fastest(all.iter_mut().filter(|trial| trial.setup.engine() == engine)).copied());
    let cell = |trial: Trial| {
        format!("{} / {} ({})", figure(trial.mean_ms), figure(trial.worst_ms), trial.setup.describe(trial.effort))
    };
    let ratio = |trial: &Option<Trial>| Some(format!("**{:.1}×**", rival_ms? / trial.as_ref()?.mean_ms));
    let cells = best.iter().map(|trial| trial.map(cell)).chain(best[..2].iter().map(ratio));
    Ok(cells.map(|cell| cell.unwrap_or_else(|| "–".to_owned())).collect())
}

/// To two figures, or to the unit.
fn figure(ms: f64) -> String {
    format!("{ms:.*}", (1.0 - ms.log10().floor()).max(0.0) as usize)
}
