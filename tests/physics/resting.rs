//! That a stiff solid comes to rest on whatever it lands on, and is not dented by that.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::json;

use crate::common::*;

#[test]
fn a_stiff_block_that_tumbles_onto_a_plane_or_a_mesh_lies_flat_and_sleeps() {
    let mut random = fastrand::Rng::with_seed(4);
    for ground in [json!({ "type": "plane" }), level_mesh()] {
        for _ in 0..8 {
            let size = random.choice([[0.1; 3], [0.3; 3], [0.5, 0.08, 0.3]]).unwrap();
            let block = json!({ "type": "box", "size": size, "resolution": random.u32(3..=4), "position": [0, 0.4, 0],
                "youngs_modulus": random.choice([1e9, 1e10, 2e11]), "density": random.choice([200, 1000]),
                "rotation": ([(); 3].map(|()| random.i32(-20..=20))) });
            let mut world = world(&json!({ "colliders": [ground], "bodies": [block] }));
            run(&mut world, 3.0);
            assert_eq!(world.stats().awake_islands, 0, "{block} on {}", ground["type"]);
            assert_abs_diff_eq!(centre_of_mass(&world).y, 0.5 * size[1], epsilon = 1e-4);
        }
    }
}

#[test]
fn stiff_blocks_stand_on_each_other_undented_with_their_weight_on_the_ground() {
    let block = |level: u32| {
        json!({ "type": "box", "size": 0.2, "resolution": 3, "youngs_modulus": 1e10, "density": 700,
            "rotation": [0, 25 * level, 0], "position": [0.01 * f64::from(level), 0.1 + 0.202 * f64::from(level), 0] })
    };
    for ground in [json!({ "type": "plane" }), level_mesh()] {
        let mut world = world(&json!({ "colliders": [ground], "bodies": [block(0), block(1), block(2)] }));
        run(&mut world, 0.5);
        let on_ground = world.contacts().filter(|contact| contact.point.y < 0.01);
        assert_relative_eq!(on_ground.map(|own| own.force.y).sum::<f64>(), mass(&world) * G, max_relative = 0.02);
        run(&mut world, 2.0);
        assert_eq!(world.stats().awake_islands, 0);
        assert_abs_diff_eq!(centre_of_mass(&world).y, 0.3, epsilon = 3e-4);
    }
}

#[test]
fn a_block_of_steel_does_not_walk_on_one_that_is_forty_times_lighter() {
    let light = json!({ "type": "box", "size": 0.2, "resolution": 5, "youngs_modulus": 2e9, "position": [0, 0.1, 0] });
    let steel = with(light.clone(), json!({ "youngs_modulus": 2e11, "density": 7800, "position": [0.02, 0.3, 0.01] }));
    let mut world = world(&json!({ "colliders": [{ "type": "plane" }], "bodies": [light, steel] }));
    let start = centre_of_mass(&world);
    run(&mut world, 2.0);
    assert_abs_diff_eq!(centre_of_mass(&world), start, epsilon = 2e-4);
    assert_eq!(world.stats().awake_islands, 0);
}

#[test]
fn a_stiff_plank_on_trestles_still_bends_under_a_block_of_steel() {
    let (span, depth, width, youngs_modulus, mass) = (0.5_f64, 0.02_f64, 0.1, 2e9, 30.0);
    let plank = json!({ "type": "box", "size": [0.6, depth, width], "resolution": [25, 3, 3], "youngs_modulus": youngs_modulus,
        "poissons_ratio": 0, "density": 600, "friction": 0.1 });
    let block = json!({ "name": "block", "type": "box", "size": 0.05, "resolution": 3, "youngs_modulus": 2e11, "mass": mass,
        "drag": 30, "position": [0, 0.035, 0] });
    let trestles =
        [-0.5, 0.5].map(|side| json!({ "type": "box", "size": [0.002, 0.1, 0.3], "center": [side * span, -0.06, 0] }));
    let mut world = world(&json!({ "colliders": trestles, "bodies": [plank, block] }));
    run(&mut world, 0.7);
    let sag = mass * G * span.powi(3) / (4.0 * youngs_modulus * width * depth.powi(3));
    assert_relative_eq!(0.035 - body(&world, "block").center_of_mass().y, sag, max_relative = 0.25);
}

#[test]
fn on_a_mesh_a_stiff_block_holds_or_slides_as_coulomb_says() {
    let (sin, cos) = 20_f64.to_radians().sin_cos();
    for friction in [0.25_f64, 0.38] {
        let block = json!({ "type": "box", "size": 0.2, "resolution": 4, "youngs_modulus": 3e9, "friction": friction,
            "position": [-1, 0.1, 0] });
        let ground = with(level_mesh(), json!({ "friction": friction }));
        let mut world = world(&json!({ "gravity": [G * sin, -G * cos, 0], "colliders": [ground], "bodies": [block] }));
        run(&mut world, 1.0);
        let slid = 0.5 * G * (sin - friction * cos).max(0.0);
        assert_relative_eq!(centre_of_mass(&world).x + 1.0, slid, epsilon = 2e-4, max_relative = 0.02);
    }
}
