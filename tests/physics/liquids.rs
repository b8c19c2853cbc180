//! Liquids, against hydrostatics, experiment and closed forms.

use std::f64::consts::PI;

use approx::assert_relative_eq;
use serde_json::{Value, json};
use sinew::nalgebra::{Point3, Vector3};
use sinew::{BodyDef, ColliderDef, LinkDef, Rig, Thing, World};

use crate::common::*;

/// The ground, and four walls around the origin that are this far apart along X and Z, in m.
fn tank([long, deep]: [f64; 2]) -> Value {
    let wall = |normal: [i32; 3], width: f64| json!({ "type": "plane", "normal": normal, "offset": -0.5 * width });
    json!([{ "type": "plane" }, wall([1, 0, 0], long), wall([-1, 0, 0], long), wall([0, 0, 1], deep), wall([0, 0, -1], deep)])
}

fn water(size: [f64; 3], position: [f64; 3]) -> Value {
    json!({ "name": "water", "type": "liquid", "size": size, "position": position })
}

fn particles(world: &World) -> Vec<Point3<f64>> {
    body(world, "water").poured().map(|node| node.position()).collect()
}

/// Of one that lies level on the ground, in m.
fn depth(world: &World) -> f64 {
    2.0 * body(world, "water").center_of_mass().y
}

fn rms_speed(world: &World) -> f64 {
    (2.0 * kinetic_energy(world) / mass(world)).sqrt()
}

/// What colliders give all the bodies, upward, in N.
fn support(world: &World) -> f64 {
    world.contacts().filter(|contact| matches!(contact.other, Thing::Collider(_))).map(|contact| contact.force.y).sum()
}

#[test]
fn a_block_has_its_mass_and_starts_half_a_spacing_inside_itself() {
    let block = with(water([0.1, 0.2, 0.3], [1.0, 2.0, 3.0]), json!({ "density": 800 }));
    let even = world(&json!({ "bodies": [block] }));
    assert_eq!(even.nodes().count(), 5 * 10 * 15);
    assert_relative_eq!(mass(&even), 800.0 * 0.006, max_relative = 1e-12);
    assert_relative_eq!(lowest(&even), 1.91, epsilon = 1e-12);

    let ball = json!({ "type": "liquid", "radius": 0.07, "scale": 2 });
    for (shape, volume) in
        [(water([0.11, 0.05, 0.07], [0.0; 3]), 0.11 * 0.05 * 0.07), (ball, 4.0 / 3.0 * PI * 0.14_f64.powi(3))]
    {
        let uneven = world(&json!({ "bodies": [shape] }));
        assert_relative_eq!(mass(&uneven), 1000.0 * volume, max_relative = 1e-12);
        assert!(centre_of_mass(&uneven).coords.norm() < 1e-3);
    }
}

#[test]
fn a_tank_comes_to_rest_at_its_depth_and_its_floor_bears_the_weight() {
    // One starts at rest, and the others fall in from a side, on lattices that their sizes do not fit.
    let starts = [([0.24, 0.2, 0.16], [0.0, 0.1, 0.0]), ([0.13, 0.25, 0.15], [-0.05, 0.2, 0.0])];
    for (size, position) in starts {
        let mut world = world(&json!({ "colliders": tank([0.24, 0.16]), "bodies": [water(size, position)] }));
        let volume: f64 = size.iter().product();
        let gain = energy_gain(&mut world, 10.0, |_| {});
        assert!(gain < 0.02 && world.warnings().is_empty(), "{gain}, {:?}", world.warnings());
        assert_relative_eq!(depth(&world), volume / (0.24 * 0.16), max_relative = 0.02);
        assert_relative_eq!(support(&world), 1000.0 * volume * G, max_relative = 0.005);
        assert!(rms_speed(&world) < 0.005 && top_speed(&world) < 0.03, "{} m/s", top_speed(&world));
    }
}

#[test]
fn compression_keeps_to_the_tolerance() {
    let sunk = |tolerance: f64| {
        let column = water([0.1, 0.8, 0.1], [0.0, 0.4, 0.0]);
        let mut world =
            world(&json!({ "solver": { "tolerance": tolerance }, "colliders": tank([0.1, 0.1]), "bodies": [column] }));
        watch(&mut world, 1.0, |world| assert!(world.stats().strain_rms <= tolerance));
        1.0 - depth(&world) / 0.8
    };
    let (loose, tight) = (sunk(0.02), sunk(0.002));
    assert!(loose < 0.02 && tight.abs() < 0.005 && tight < loose, "{loose} and {tight}");
}

#[test]
fn a_dam_break_follows_martin_and_moyce() {
    // For a column that is twice as high as it is wide: t √(2g/a), and the front's x/a (Martin and Moyce 1952).
    const FRONTS: [(f64, f64); 6] = [(1.19, 1.44), (1.63, 1.89), (1.98, 2.33), (2.51, 3.0), (2.98, 3.67), (3.33, 4.11)];
    for (width, spacing) in [(0.3, 0.02), (0.1, 0.005)] {
        let deep = 6.0 * spacing;
        let column =
            with(water([width, 2.0 * width, deep], [0.5 * width - 1.0, width, 0.0]), json!({ "spacing": spacing }));
        let mut world = world(&json!({ "colliders": tank([2.0, deep]), "bodies": [column] }));
        for (time, front) in FRONTS {
            let time = time / (2.0 * G / width).sqrt();
            while world.time() < time - 1e-6 {
                world.step_by((time - world.time()).min(1.0 / 60.0)).unwrap();
            }
            let reached = particles(&world).iter().map(|particle| particle.x + 1.0).fold(0.0, f64::max) / width;
            assert!((reached / front - 1.0).abs() < 0.15, "{reached} for {front}, {width} m wide");
        }
    }
}

#[test]
fn a_block_floats_as_archimedes_says_whether_it_is_dropped_or_starts_inside() {
    for (density, start) in [(500.0, 0.22), (500.0, 0.12), (750.0, 0.22)] {
        let block = json!({ "name": "block", "type": "box", "size": [0.2, 0.1, 0.2], "density": density, "position": [0, start, 0] });
        let pool = water([0.36, 0.16, 0.36], [0.0, 0.08, 0.0]);
        let mut world = world(&json!({ "colliders": tank([0.36, 0.36]), "bodies": [pool, block] }));
        run(&mut world, 2.0);
        let middle = mean_over(&mut world, 1.0, |world| body(world, "block").center_of_mass().y);
        // The level rises by what is under it.
        let under = (0.16 + 0.05 - middle) / (1.0 - 0.2 * 0.2 / (0.36 * 0.36)) / 0.1;
        assert_relative_eq!(under, density / 1000.0, max_relative = 0.1);
        let lift = world.contacts().find(|contact| contact.other == Thing::Body(body(&world, "block"))).unwrap();
        assert_relative_eq!(-lift.force.y, density * 0.004 * G, max_relative = 0.1);
    }
}

#[test]
fn a_collider_is_borne_up_by_what_it_displaces() {
    let mut colliders = tank([0.3, 0.3]);
    colliders.as_array_mut().unwrap().push(json!({ "type": "sphere", "center": [0, 0.12, 0], "radius": 0.08 }));
    let mut world = world(&json!({ "colliders": colliders, "bodies": [water([0.3, 0.26, 0.3], [0.0, 0.13, 0.0])] }));
    run(&mut world, 1.5);
    let lift = |world: &World| {
        let ball = Thing::Collider(world.colliders().last().unwrap());
        -world.contacts().find(|contact| contact.other == ball).unwrap().force.y
    };
    assert_relative_eq!(
        mean_over(&mut world, 0.5, lift),
        1000.0 * G * 4.0 / 3.0 * PI * 0.08_f64.powi(3),
        max_relative = 0.1
    );
}

#[test]
fn ten_litres_stay_in_a_hanging_cloth_of_any_cells_and_its_pins_bear_them() {
    for resolution in [5, 24] {
        let tap = json!({ "name": "water", "type": "liquid", "emitter": { "radius": 0.06, "volume": 0.01 },
            "position": [0, 0.2, 0], "velocity": [0, -1, 0] });
        let sheet = json!({ "type": "cloth", "resolution": resolution, "stretch": 400, "shear": 40, "drag": 20,
            "pins": ["left", "right", "back", "front"] });
        let mut world = world(&json!({ "bodies": [tap, sheet] }));
        run(&mut world, 2.5);
        let load = |world: &World| {
            let pins = || world.nodes().filter(|node| node.is_pinned());
            let own: f64 = pins().map(|pin| pin.mass() * G).sum();
            own - pins().map(|pin| world.pin_reaction(pin.id()).unwrap().impulse.y * 60.0).sum::<f64>()
        };
        assert_relative_eq!(mean_over(&mut world, 2.0, load), mass(&world) * G, max_relative = 0.03);
        // The first splash may throw a drop over the rim, but none falls from under the sheet.
        let fallen = Vec::from_iter(world.nodes().map(|node| node.position()).filter(|position| position.y < -0.6));
        assert!(fallen.len() <= 2 && fallen.iter().all(|drop| drop.x.abs().max(drop.z.abs()) > 0.5), "{fallen:?}");
        assert!(world.warnings().is_empty(), "{:?}", world.warnings());
    }
}

#[test]
fn a_fast_jet_gets_through_no_thin_wall() {
    let plate = json!({ "type": "box", "size": [4, 0.001, 4] });
    let triangle = json!({ "type": "mesh", "vertices": [[-9, 0, -9], [9, 0, -9], [0, 0, 9]], "faces": [[0, 1, 2]] });
    let cloth =
        json!({ "type": "cloth", "size": 4, "resolution": 3, "pins": ["left", "right", "back", "front"], "mass": 50 });
    let jet = with(water([0.06, 0.2, 0.06], [0.2, 0.5, 0.1]), json!({ "velocity": [0, -30, 0] }));
    for rig in [
        json!({ "colliders": [plate], "bodies": [jet] }),
        json!({ "colliders": [triangle], "bodies": [jet] }),
        json!({ "bodies": [jet, cloth] }),
    ] {
        let mut world = world(&rig);
        run(&mut world, 0.05);
        assert!(particles(&world).iter().all(|particle| particle.y > -0.05), "{rig}");
    }
}

#[test]
fn two_blobs_collide_with_their_momentum_and_gain_no_energy() {
    let first = with(water([0.2; 3], [-0.2, 0.0, 0.0]), json!({ "velocity": [1, 0, 0] }));
    let second = json!({ "type": "liquid", "radius": 0.09, "density": 1400, "position": [0.2, 0.05, 0], "velocity": [-1, 0, 0] });
    let mut world = world(&json!({ "bodies": [first, second] }));
    let (before, spin, kinetic) = (momentum(&world), angular_momentum(&world), kinetic_energy(&world));
    let start = energy(&world);
    watch(&mut world, 1.0, |world| {
        let fallen = Vector3::y() * (mass(world) * G * world.time());
        assert!((momentum(world) + fallen - before).norm() < 1e-4 * before.norm());
        assert!((angular_momentum(world) - spin).norm() < 0.01 * spin.norm());
        // Surface tension rounds the first one's corners.
        assert!(energy(world) - start < 1e-3 * kinetic && world.stats().governed_energy < 1e-4 * kinetic);
    });
    assert!(body(&world, "water").velocity().x < 0.7, "they missed");
}

#[test]
fn liquids_that_do_not_collide_pass_through_each_other() {
    let ghost =
        json!({ "type": "liquid", "size": 0.1, "position": [0.15, 0, 0], "velocity": [-1, 0, 0], "mask": ["other"] });
    let far = json!({ "type": "rope", "length": 0.5, "groups": ["default", "other"], "position": [-0.2, 0.07, 0] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [water([0.1; 3], [0.0; 3]), ghost, far] }));
    run(&mut world, 0.3);
    assert!(body(&world, "water").velocity().norm() < 0.01);
}

#[test]
fn a_viscous_liquid_runs_down_a_slot_at_poiseuilles_speed() {
    // Its mean speed is ρ g H² / 12μ. Its free edges are left out.
    let (viscosity, height, along) = (20.0, 0.16, 1.0);
    let slab = with(water([0.8, height, 0.6], [0.0, 0.5 * height, 0.0]), json!({ "viscosity": viscosity }));
    let walls = json!([{ "type": "plane" }, { "type": "plane", "normal": [0, -1, 0], "offset": -height }]);
    let mut world = world(&json!({ "gravity": [along, 0, 0], "colliders": walls, "bodies": [slab] }));
    run(&mut world, 0.6);
    let middle = Vec::from_iter(world.nodes().filter(|node| node.position().xz().coords.norm() < 0.15));
    let speed = middle.iter().map(|node| node.velocity().x).sum::<f64>() / middle.len() as f64;
    assert_relative_eq!(speed, 1000.0 * along * height * height / (12.0 * viscosity), max_relative = 0.2);
}

#[test]
fn a_long_drop_is_round_after_a_quarter_of_rayleighs_period() {
    // That is 2π √(ρR³ / 8σ), for a drop of the same volume.
    let size = [0.017, 0.013, 0.013];
    let cubed_radius = size.iter().product::<f64>() * 0.75 / PI;
    for tension in [0.072, 0.02] {
        let drop = with(water(size, [0.0; 3]), json!({ "spacing": 0.001, "surface_tension": tension }));
        let mut world = world(&json!({ "gravity": [0, 0, 0], "solver": { "rate": 600 }, "bodies": [drop] }));
        let period = 2.0 * PI * (1000.0 * cubed_radius / (8.0 * tension)).sqrt();
        while world.time() < period
            && particles(&world).iter().map(|own| own.x * own.x - own.y * own.y).sum::<f64>() > 0.0
        {
            world.step().unwrap();
        }
        assert_relative_eq!(world.time(), 0.25 * period, max_relative = 0.2);
        run(&mut world, period);
        assert!(particles(&world).iter().all(|own| own.coords.norm() < 1.3 * cubed_radius.cbrt()), "it fell apart");
    }
}

#[test]
fn a_ragdoll_displaces_about_its_own_weight() {
    let pool = with(water([2.1, 0.7, 1.4], [0.0, 0.35, 0.0]), json!({ "spacing": 0.07 }));
    let doll = json!({ "name": "doll", "type": "ragdoll", "rotation": [0, 0, 90], "position": [0.85, 0.4, 0] });
    let mut world = world(&json!({ "colliders": tank([2.1, 1.4]), "bodies": [pool, doll] }));
    run(&mut world, 1.5);
    assert!(body(&world, "doll").center_of_mass().y > 0.33, "{}", body(&world, "doll").center_of_mass().y);
}

#[test]
fn one_that_is_left_no_room_says_so() {
    let mut colliders = tank([0.1, 0.1]);
    let motion = json!({ "keyframes": [{ "time": 0.3, "offset": [0, -0.05, 0] }] });
    colliders
        .as_array_mut()
        .unwrap()
        .push(json!({ "type": "box", "size": 0.4, "center": [0, 0.3, 0], "motion": motion }));
    let mut world = world(&json!({ "colliders": colliders, "bodies": [water([0.1; 3], [0.0, 0.05, 0.0])] }));
    run(&mut world, 0.3);
    assert!(matches!(world.warnings(), [warning] if warning.contains("too little room")), "{:?}", world.warnings());
}

#[test]
fn oil_rises_through_water() {
    let oil = json!({ "name": "oil", "type": "liquid", "size": [0.2, 0.1, 0.12], "density": 600, "position": [0, 0.05, 0], "velocity": [0.1, 0, 0] });
    let mut world =
        world(&json!({ "colliders": tank([0.2, 0.12]), "bodies": [water([0.2, 0.1, 0.12], [0.0, 0.15, 0.0]), oil] }));
    run(&mut world, 10.0);
    assert!(body(&world, "oil").center_of_mass().y > body(&world, "water").center_of_mass().y + 0.03);
}

#[test]
fn an_emitter_pours_its_flow_from_its_start_and_again_after_a_reset() {
    let (radius, speed) = (0.05, 2.0);
    let tap = json!({ "name": "water", "type": "liquid", "emitter": { "radius": radius, "volume": 0.01, "start": 0.2 }, "velocity": [speed, 0, 0] });
    let mut world = world(&json!({ "gravity": [0, 0, 0], "bodies": [tap] }));
    for _ in 0..2 {
        run(&mut world, 0.15);
        assert!(particles(&world).is_empty() && world.nodes().all(|node| node.position().x.abs() < 1e-6));
        run(&mut world, 0.55);
        assert_relative_eq!(
            particles(&world).len() as f64 * 8e-6,
            PI * radius * radius * speed * 0.5,
            max_relative = 0.03
        );
        assert_relative_eq!(
            particles(&world).iter().map(|particle| particle.x).sum::<f64>() / particles(&world).len() as f64,
            0.5 * speed * 0.5,
            max_relative = 0.02
        );
        world.reset(body(&world, "water").id()).unwrap();
    }
}

#[test]
fn a_body_that_is_added_in_a_liquid_displaces_it_without_a_splash() {
    let mut world =
        world(&json!({ "colliders": tank([0.24, 0.24]), "bodies": [water([0.24, 0.2, 0.24], [0.0, 0.1, 0.0])] }));
    run(&mut world, 0.5);
    world.add_body(BodyDef::cuboid().size([0.1; 3]).density(1000.0).position([0.0, 0.1, 0.0])).unwrap();
    watch(&mut world, 0.5, |world| assert!(top_speed(world) < 1.5));
    let center = world.bodies().last().unwrap().center_of_mass();
    assert!(particles(&world).iter().all(|particle| (particle - center).norm() > 0.05));
}

#[test]
fn its_surface_is_closed_and_holds_its_volume() {
    let mut world =
        world(&json!({ "colliders": tank([0.3, 0.3]), "bodies": [water([0.2, 0.4, 0.3], [0.05, 0.2, 0.0])] }));
    for seconds in [0.0, 0.4, 2.0] {
        run(&mut world, seconds);
        let surface = body(&world, "water").liquid_surface().unwrap();
        let mut sides = Vec::from_iter(surface.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]));
        sides.sort_unstable();
        assert!(sides.iter().all(|&[a, b]| sides.binary_search(&[b, a]).is_ok()));
        let corners = surface.triangles.iter().map(|face| face.map(|corner| surface.vertices[corner as usize].coords));
        assert_relative_eq!(corners.map(|[a, b, c]| a.dot(&b.cross(&c)) / 6.0).sum::<f64>(), 0.024, max_relative = 0.1);
    }
}

#[test]
fn its_surface_does_not_show_through_a_thin_wall() {
    let corners = [[0.0, 0.0, 0.0], [-0.2, 0.2, -0.2], [0.2, 0.2, -0.2], [0.2, 0.2, 0.2], [-0.2, 0.2, 0.2]];
    let faces = [[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 1]];
    let liquid = water([0.1; 3], [0.0, 0.15, 0.0]);
    let pins = corners.map(|corner| json!({ "position": corner, "pinned": true }));
    for rig in [
        json!({ "colliders": [{ "type": "mesh", "vertices": corners, "faces": faces }], "bodies": [liquid] }),
        json!({ "bodies": [liquid, { "nodes": pins, "faces": faces }] }),
    ] {
        let mut world = world(&rig);
        run(&mut world, 1.0);
        let surface = body(&world, "water").liquid_surface().unwrap();
        let inside = surface.vertices.iter().map(|vertex| vertex.y - vertex.x.abs().max(vertex.z.abs()));
        assert!((0.0..0.005).contains(&inside.fold(f64::INFINITY, f64::min)));
    }
}

#[test]
fn the_balloon_holds_its_water_until_it_bursts() {
    let mut world = World::new(&Rig::model("burst").unwrap()).unwrap();
    let spread = |world: &World| {
        let center = body(world, "water").center_of_mass();
        particles(world).iter().map(|particle| (particle - center).norm()).fold(0.0, f64::max)
    };
    let whole = body(&world, "balloon").nodes().count();
    run(&mut world, 0.4);
    assert!(spread(&world) < 0.1 && body(&world, "balloon").nodes().count() == whole);
    run(&mut world, 0.6);
    assert!(spread(&world) > 0.4, "{}", spread(&world));
    assert!(body(&world, "balloon").nodes().count() > whole, "a tear parts its nodes");
}

#[test]
fn a_pool_that_its_spacing_does_not_fit_starts_where_it_is_put_and_stays_when_a_collider_is_added() {
    let pool = water([0.3, 0.05, 0.2], [0.0, 0.025, 0.0]);
    let mut world = world(&json!({ "colliders": tank([0.3, 0.2]), "bodies": [pool] }));
    watch(&mut world, 0.2, |world| assert!(depth(world) < 0.055));
    world.remove_collider(world.colliders().last().unwrap().id()).unwrap();
    run(&mut world, 2.0);
    let before = depth(&world);
    world.add_collider(ColliderDef::sphere([0.0, 0.1, 0.0], 0.05)).unwrap();
    watch(&mut world, 0.1, |world| assert!(depth(world) < 1.05 * before));
}

#[test]
fn what_was_poured_makes_room_too_and_none_is_put_over_a_lid() {
    let tap = json!({ "name": "water", "type": "liquid", "emitter": { "radius": 0.05, "volume": 0.004 }, "position": [0, 0.2, 0], "velocity": [0, -1, 0] });
    let lid = json!({ "type": "box", "size": [1, 0.01, 1], "center": [0, 0.105, 0] });
    let mut sealed = tank([0.2, 0.2]);
    sealed.as_array_mut().unwrap().push(lid);
    for (colliders, liquid, ceiling) in
        [(tank([0.2, 0.2]), tap, 0.2), (sealed, water([0.2, 0.1, 0.2], [0.0, 0.05, 0.0]), 0.1)]
    {
        let mut world = world(&json!({ "colliders": colliders, "bodies": [liquid] }));
        run(&mut world, 3.0);
        world.add_body(BodyDef::cuboid().size([0.06; 3]).density(3000.0).position([0.0, 0.04, 0.0])).unwrap();
        world.step().unwrap();
        let inside = particles(&world).iter().filter(|own| (*own - Point3::new(0.0, 0.04, 0.0)).amax() < 0.025).count();
        assert!(particles(&world).iter().all(|own| own.y < ceiling) && (inside == 0 || ceiling == 0.1), "{inside}");
    }
}

#[test]
fn a_particle_cannot_be_pinned_or_linked() {
    let mut world = world(&json!({ "bodies": [water([0.04; 3], [0.0; 3])] }));
    let [a, b] = ["water.0", "water.1"].map(|path| world.find(path).unwrap());
    assert!(world.set_pinned(a, true).unwrap_err().to_string().contains("liquid"));
    assert!(world.add_link(a, b, LinkDef::rod()).unwrap_err().to_string().contains("liquid"));
}
