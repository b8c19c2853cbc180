//! How a loaded body's error falls with work. Run with `--nocapture` to see the tables.
//!
//! At rest, each substep `h` lets gravity add an error of order `g h²`, and each pass of projection
//! leaves the share `r` of all the error. The two balance at `g h² rᵏ / (1 − rᵏ)` for `k` passes.
//! So the error falls as 1/substeps², and with iterations as 1/k while `r` is near 1, and faster after.

mod common;

use common::sheets::{Sheet, drape_coefficient};
use common::{G, angle, chain, lowest, rms_strain, run, triangulated_sheet, with, world};
use serde_json::{Value, json};
use sinew::World;

struct Case {
    name: &'static str,
    rig: Value,
    /// The fewest at which it is stable.
    substeps: u32,
    error: fn(&World) -> f64,
}

impl Case {
    fn settled_error(&self, substeps: u32, iterations: u32) -> f64 {
        let solver = json!({ "solver": { "substeps": substeps, "iterations": iterations, "sleep": false } });
        let mut world = world(&with(self.rig.clone(), solver));
        run(&mut world, 4.0);
        (self.error)(&world)
    }

    /// Prints the errors as the work doubles, and returns the order of each doubling.
    fn orders(&self, varied: &str, settings: impl Fn(u32) -> (u32, u32)) -> Vec<f64> {
        let rows = [1, 2, 4, 8]
            .map(settings)
            .map(|(substeps, iterations)| (substeps, iterations, self.settled_error(substeps, iterations)));
        let orders: Vec<f64> = rows.windows(2).map(|pair| (pair[0].2 / pair[1].2).log2()).collect();
        let mut table = format!("\n{}, by {varied}\nsubsteps  iterations      error  order\n", self.name);
        for (index, (substeps, iterations, error)) in rows.into_iter().enumerate() {
            let order = index.checked_sub(1).map_or(String::new(), |index| format!("{:.2}", orders[index]));
            table += &format!("{substeps:8}  {iterations:10}  {error:9.3e}  {order:>5}\n");
        }
        print!("{table}");
        orders
    }

    fn check(&self) {
        let by_substeps = self.orders("substeps", |factor| (self.substeps * factor, 1));
        let by_iterations = self.orders("iterations", |factor| (self.substeps, factor));
        assert!(by_substeps.iter().all(|order| (order - 2.0).abs() < 0.1), "by substeps: {by_substeps:?}");
        assert!(by_iterations.iter().all(|&order| order > 0.9), "by iterations: {by_iterations:?}");
    }
}

#[test]
fn chain_converges() {
    let body = with(chain(100, [0.0, -0.02, 0.0], 0.01, 10.0, "rod"), json!({ "drag": 8 }));
    let rig = json!({ "bodies": [body] });
    Case {
        name: "strain of a chain with a heavy end",
        rig,
        substeps: 24,
        error: |world| rms_strain(world, Some("chain")),
    }
    .check();
}

#[test]
fn cloth_converges() {
    // Held level along one edge and pulled sideways, every thread and diagonal bears load.
    let rig = json!({ "gravity": [6, 0, 8], "bodies": [with(triangulated_sheet(16), json!({ "drag": 8 }))] });
    Case { name: "strain of a cloth", rig, substeps: 8, error: |world| rms_strain(world, Some("sheet")) }.check();
}

#[test]
fn lattice_converges() {
    let beam = json!({ "name": "beam", "type": "box", "size": [1, 0.3, 0.3], "resolution": [11, 4, 4], "pins": ["left"], "drag": 8 });
    let rig = json!({ "bodies": [with(beam, json!({ "keeps_shape": false }))] });
    Case { name: "strain of a lattice beam", rig, substeps: 8, error: |world| rms_strain(world, Some("beam")) }.check();
}

#[test]
fn limited_joint_converges() {
    // A level arm of five links, clamped at one end, each joint limited to 5° from straight.
    let mut arm = with(chain(6, [0.2, 0.0, 0.0], 1.0, 1.0, "rod"), json!({ "drag": 8, "pins": [1] }));
    arm["limits"] =
        (0..5).map(|index| json!({ "type": "angle", "nodes": [index, index + 1, index + 2], "min": 175 })).collect();
    let error = |world: &World| 175.0 - angle(world, ["chain.0", "chain.1", "chain.2"]);
    Case { name: "overshoot of a limited joint, in degrees", rig: json!({ "bodies": [arm] }), substeps: 16, error }
        .check();
}

/// Cusick's drape of a preset, with nodes 10, 7.5 and 6 mm apart in each of two triangulations.
fn check_drape(material: &str, usual: std::ops::Range<f64>) {
    let mut table = format!("\ndrape coefficient of {material}, in %\nrings  regular  irregular\n");
    let mut all = Vec::new();
    for rings in [15, 20, 25] {
        let discs = [Sheet::disc(0.15, rings, 6, 0.0), Sheet::disc(0.15, rings, 7, 0.25)];
        let [regular, irregular] = discs.map(|disc| drape_coefficient(&disc, material));
        table += &format!("{rings:5}  {regular:7.1}  {irregular:9.1}\n");
        all.extend([regular, irregular]);
    }
    print!("{table}");
    all.sort_by(f64::total_cmp);
    assert!(all[5] - all[0] < 5.0 && all.iter().all(|coefficient| usual.contains(coefficient)), "{all:?}");
}

#[test]
fn drape_of_silk_converges() {
    check_drape("silk", 20.0..40.0);
}

#[test]
fn drape_of_cotton_converges() {
    check_drape("cotton", 60.0..76.0);
}

#[test]
fn drape_of_denim_converges() {
    check_drape("denim", 70.0..90.0);
}

#[test]
fn a_cantilevers_sag_converges_with_resolution() {
    // Timoshenko's beam, which with no Poisson's ratio is not stiffened by its clamp.
    let (length, depth, modulus) = (0.2_f64, 0.04, 1e7);
    let exact = 1000.0 * G * length * length / modulus * (1.5 * (length / depth).powi(2) + 1.2);
    println!("\ncells across    error in sag");
    let errors = [1, 2, 4].map(|across| {
        let bar = json!({ "type": "box", "size": [length, depth, depth], "resolution": [5 * across + 1, across + 1, across + 1],
            "youngs_modulus": modulus, "poissons_ratio": 0, "density": 1000, "pins": ["left"], "drag": 40 });
        let mut world = world(&json!({ "bodies": [bar] }));
        run(&mut world, 0.5);
        let error = (-0.5 * depth - lowest(&world)) / exact - 1.0;
        println!("{across:12}    {:+.2}%", 100.0 * error);
        error.abs()
    });
    assert!(errors[0] < 0.05 && errors[2] < 0.01, "{errors:?}");
}
