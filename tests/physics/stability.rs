//! Seeded random rigs: none may gain energy, and none may miss its tolerance in silence.

use fastrand::Rng;
use serde_json::{Value, json};
use sinew::Error;

use crate::common::*;

fn log_uniform(random: &mut Rng, low: f64, high: f64) -> f64 {
    low * (high / low).powf(random.f64())
}

/// A chain, an irregular sheet or a tangle, with its links shuffled.
fn random_rig(seed: u64) -> Value {
    let random = &mut Rng::with_seed(seed);
    let (size, mass_ratio) = (log_uniform(random, 0.01, 100.0), [1.0, 100.0, 1e6][random.usize(..3)]);
    let (count, side, form) = (random.usize(4..40), random.usize(3..7), seed % 3);
    let mut links: Vec<[usize; 2]> = Vec::new();
    let mut nodes = Vec::new();
    for index in 0..count {
        let mut jitter = |amount: f64| amount * (random.f64() - 0.5);
        let (column, row) = ((index % side) as f64, (index / side) as f64);
        let position = match form {
            0 => [index as f64 + jitter(0.5), jitter(0.5), jitter(0.5)].map(|part| part / count as f64),
            1 => [column + jitter(0.5), jitter(0.1), row + jitter(0.5)].map(|part| part / side as f64),
            _ => [jitter(1.0), jitter(1.0), jitter(1.0)],
        };
        let backs = match form {
            0 => vec![1],
            1 if index % side == 0 => vec![side],
            1 => vec![1, side, side + 1],
            _ => (0..random.usize(1..4)).map(|_| random.usize(1..=index.max(1))).collect(),
        };
        links.extend(backs.into_iter().filter(|&back| back <= index).map(|back| [index - back, index]));
        nodes.push(json!({ "position": position, "mass": log_uniform(random, 1.0, mass_ratio), "pinned": index == 0 && !seed.is_multiple_of(4) }));
    }
    random.shuffle(&mut links);
    let (springy, one_sided) = (random.usize(..3) == 0, random.usize(..3) == 0);
    let mut link = |ends: &[usize; 2]| {
        let stiffness = (springy && random.bool()).then(|| log_uniform(random, 1e2, 1e6) * mass_ratio.sqrt());
        json!({ "nodes": ends, "stiffness": stiffness, "kind": if one_sided { ["rod", "rope", "strut"][random.usize(..3)] } else { "rod" } })
    };
    let links: Vec<Value> = links.iter().map(&mut link).collect();
    let mut solver = json!({ "tolerance": log_uniform(random, 3e-4, 0.3), "max_substeps": 256 });
    if random.usize(..4) == 0 {
        solver["substeps"] = json!(random.usize(1..20));
    }
    let ground = json!([{ "type": "plane", "offset": -0.6 * size }]);
    json!({ "solver": solver, "colliders": ground, "bodies": [{ "name": "b", "scale": size, "nodes": nodes, "links": links }] })
}

#[test]
fn random_rigs_gain_no_energy_and_meet_their_tolerance_or_say_so() {
    let mut failures = Vec::new();
    for seed in 0..300 {
        let mut world = world(&random_rig(seed));
        let mut missed = false;
        let Audit { gain, .. } = audit_energy(&mut world, 3.0, |world| {
            missed |= rms_strain(world, Some("b")) > 1.001 * world.solver().tolerance
        });
        if gain > 0.02 || missed && world.warnings().is_empty() {
            failures.push(format!("seed {seed}: gain {gain:.3}, missed {missed}, {:?}", world.warnings()));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn the_order_of_links_does_not_matter_to_a_resting_body() {
    for seed in 0..6 {
        let mut sheet = with(triangulated_sheet(12), json!({ "rotation": [90, 0, 20], "drag": 3 }));
        Rng::with_seed(seed).shuffle(sheet["links"].as_array_mut().unwrap());
        let mut world = world(&json!({ "solver": { "sleep": false }, "bodies": [sheet] }));
        assert!(energy_gain(&mut world, 10.0, |_| {}) < 0.02);
        assert!(top_speed(&world) < 0.01, "seed {seed}: {} m/s", top_speed(&world));
    }
}

#[test]
fn divergence_names_the_body_and_frame_and_keeps_the_last_good_state() {
    let rope = |name: &str| json!({ "name": name, "type": "rope", "pins": ["start"] });
    let mut world = world(
        &json!({ "solver": { "max_substeps": 16 }, "bodies": [rope("calm"), with(rope("doomed"), json!({ "mass": 1e-10 }))] }),
    );
    run(&mut world, 0.1);
    let good = world.state_hash();
    world.add_force(world.find("doomed.end").unwrap(), [1e9; 3]).unwrap();
    let error = world.step().unwrap_err();
    assert!(matches!(&error, Error::Diverged { body, frame: 7, .. } if body == "doomed"), "{error}");
    assert_eq!((world.frame(), world.state_hash()), (6, good));
}

#[test]
fn nothing_feeds_a_damped_body_while_it_settles() {
    let swinging = with(chain(40, [0.03, 0.0, 0.0], 0.01, 5.0, "rod"), json!({ "drag": 2.5 }));
    for mut world in [model("curtain"), model("drape"), world(&json!({ "bodies": [swinging] }))] {
        let (start, mut least) = (world.energy(), f64::INFINITY);
        watch(&mut world, 8.0, |world| {
            least = least.min(world.energy());
            // Links that are strained within the tolerance hand a little back.
            assert!(
                world.energy() - least <= 0.05 * (start - least) + 1e-6,
                "{world:?}: {} after {least}",
                world.energy()
            );
        });
        assert!(kinetic_energy(&world) < 1e-4 * (start - least), "{world:?}: {} J", kinetic_energy(&world));
    }
}
