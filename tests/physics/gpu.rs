//! What is particular to the GPU. `tests/on-gpu` also holds it to the closed forms of the other files.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use serde_json::{Value, json};
use sinew::nalgebra::Vector3;
use sinew::{Device, Error, World, wgpu};

use crate::common::skin::share_inside;
use crate::common::*;

fn on_gpu(rig: &Value) -> World {
    on_device(world(rig), Device::Gpu)
}

/// As [`run`], and every step must be on the GPU.
#[track_caller]
fn run_on_gpu(world: &mut World, seconds: f64) {
    watch(world, seconds, |world| {
        assert_eq!(world.stats().islands_on_gpu, world.stats().awake_islands, "{:?}", world.warnings());
    });
}

fn farthest_apart(a: &World, b: &World) -> f64 {
    a.nodes().zip(b.nodes()).map(|(a, b)| (a.position() - b.position()).norm()).fold(0.0, f64::max)
}

fn drape() -> Value {
    json!({
        "colliders": [{ "type": "plane" }, { "type": "sphere", "center": [0, 0.3, 0], "radius": 0.3 }],
        "bodies": [{ "type": "cloth", "material": "cotton", "size": 1, "resolution": 16, "drag": 3, "position": [0, 0.65, 0] }],
    })
}

/// Cloth, rope, a solid and a liquid, of which the first three touch.
fn medley() -> Value {
    json!({ "air": { "wind": [1, 0, 0] }, "colliders": [{ "type": "plane" }], "bodies": [
        { "type": "cloth", "material": "cotton", "size": 0.5, "resolution": 8, "position": [0, 0.13, 0] },
        { "type": "rope", "length": 0.4, "resolution": 10, "position": [-0.2, 0.17, 0.03] },
        { "type": "box", "size": 0.1, "resolution": 3, "youngs_modulus": 1e5, "position": [0, 0.06, 0] },
        { "type": "liquid", "size": 0.1, "position": [3, 0.06, 0] },
    ] })
}

/// Of 10 g nodes, which hangs straight down from the first.
fn hanging_chain(nodes: usize, kind: &str) -> Value {
    json!({ "bodies": [with(chain(nodes - 1, [0.0, -0.1, 0.0], 0.01, 0.01, kind), json!({ "drag": 20 }))] })
}

fn tensions(world: &World) -> Vec<f64> {
    world.links().map(|link| link.tension).collect()
}

/// One that no other test has.
fn own_device(required_limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap();
    pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() }))
        .unwrap()
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_drape_ends_where_the_cpus_does() {
    let (mut gpu, mut cpu) = (on_gpu(&drape()), on_device(world(&drape()), Device::Cpu));
    run_on_gpu(&mut gpu, 2.0);
    (0..120).for_each(|_| cpu.step().unwrap());
    assert!(lowest(&cpu) < 0.2, "it hangs down");
    assert!(farthest_apart(&gpu, &cpu) < 0.02, "{} m", farthest_apart(&gpu, &cpu));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_sheet_that_folds_on_itself_never_crosses() {
    let mut world = on_gpu(&json!({ "colliders": [{ "type": "plane" }], "bodies": [
        { "type": "cloth", "size": [0.3, 1], "resolution": [5, 16], "rotation": [86, 0, 2], "position": [0, 0.55, 0] },
    ] }));
    let mut frames_on_gpu = 0;
    for _ in 0..90 {
        world.step().unwrap();
        frames_on_gpu += world.stats().islands_on_gpu;
        assert_eq!(crossings(&world), 0, "frame {}", world.frame());
    }
    assert!(world.nodes().all(|node| node.position().y < 0.15), "it has fallen");
    assert!(frames_on_gpu >= 81, "{frames_on_gpu} frames: {:?}", world.warnings());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn it_gives_the_same_bits_again_in_a_clone_and_after_a_snapshot() {
    let [mut first, mut second] = [(); 2].map(|()| on_gpu(&medley()));
    second.set_threads(2).unwrap();
    run_on_gpu(&mut first, 0.2);
    assert!(first.contacts().count() >= 4);
    let (mut clone, mut resumed) = (first.clone(), World::from_snapshot(&first.snapshot()).unwrap());
    run_on_gpu(&mut second, 0.3);
    for world in [&mut first, &mut clone, &mut resumed] {
        run_on_gpu(world, 0.1);
        assert_eq!(world.state_hash(), second.state_hash());
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_snapshot_of_either_device_goes_on_on_the_other() {
    let (mut steady, mut swapped) = (on_device(world(&drape()), Device::Cpu), world(&drape()));
    for device in [Device::Gpu, Device::Cpu, Device::Gpu] {
        swapped = on_device(World::from_snapshot(&swapped.snapshot()).unwrap(), device);
        for _ in 0..10 {
            steady.step().unwrap();
            swapped.step().unwrap();
            assert_eq!(swapped.stats().islands_on_gpu, usize::from(device == Device::Gpu));
        }
    }
    assert!(farthest_apart(&steady, &swapped) < 0.02, "{} m", farthest_apart(&steady, &swapped));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn what_it_cannot_run_stays_on_the_cpu_with_what_that_touches_and_one_warning_says_why() {
    let mut world = on_gpu(&json!({ "colliders": [{ "type": "plane" }], "bodies": [
        { "name": "doll", "type": "ragdoll", "position": [0, 0.1, 0] },
        { "name": "rug", "type": "cloth", "resolution": 6, "position": [0, 0.02, 0] },
        { "name": "paper", "type": "cloth", "resolution": 6, "tear": 500, "position": [5, 0.1, 0] },
        { "name": "rope", "type": "rope", "position": [-5, 1, 0] },
    ] }));
    for _ in 0..10 {
        world.step().unwrap();
        assert_eq!((world.stats().islands_on_gpu, world.stats().awake_islands), (1, 4));
    }
    let [warning] = world.warnings() else { panic!("{:?}", world.warnings()) };
    for part in ["`doll`, since it has bones", "`rug`, since it may touch", "`paper`, since it can break or tear"] {
        assert!(warning.contains(part) && !warning.contains("rope"), "{warning}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn an_island_moves_and_sleeps_as_it_would_alone() {
    let rug = json!({ "type": "cloth", "resolution": 4, "self_collision": false, "position": [0, 0.05, 0] });
    let rope = json!({ "type": "rope", "pins": ["start"], "self_collision": false, "position": [9, 3, 0] });
    let with = |bodies: Value| on_gpu(&json!({ "colliders": [{ "type": "plane" }], "bodies": bodies }));
    let (mut alone, mut beside) = (with(json!([rug])), with(json!([rug, rope])));
    [&mut alone, &mut beside].into_iter().for_each(|world| run_on_gpu(world, 2.0));
    assert_eq!(farthest_apart(&alone, &beside), 0.0);
    assert_eq!((alone.stats().awake_islands, beside.stats().awake_islands), (0, 1));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_dress_stays_out_of_its_dancer() {
    let mut world = on_device(model("dancer"), Device::Gpu);
    let start = body(&world, "dress").center_of_mass();
    run_on_gpu(&mut world, 20.0 / 60.0);
    assert!(share_inside(&world, "dress", "dancer") < 0.01);
    let mut cpu = on_device(model("dancer"), Device::Cpu);
    (0..20).for_each(|_| cpu.step().unwrap());
    let [own, theirs] = [&world, &cpu].map(|world| body(world, "dress").center_of_mass());
    assert!((own - theirs).norm() < 0.1 * (theirs - start).norm(), "{own} and {theirs}, from {start}");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn clothes_that_start_crossed_come_apart_on_it() {
    let dancer = json!({ "name": "dancer", "type": "ragdoll", "file": concat!(env!("CARGO_MANIFEST_DIR"), "/models/dancer.glb"),
        "muscles": { "kinematic": true, "clip": "dance" } });
    let sheet = |rotation: [f64; 3]| json!({ "type": "cloth", "resolution": 7, "size": 0.5, "position": [3, 0.1, 0], "rotation": rotation, "worn": { "by": "dancer" } });
    let bodies = [dancer, sheet([0.0, 0.0, 10.0]), sheet([0.0, 20.0, -10.0])];
    let mut world = on_gpu(&json!({ "colliders": [{ "type": "plane" }], "bodies": bodies }));
    let of_dancer = crossings(&crate::common::world(&json!({ "bodies": [bodies[0]] })));
    assert!(crossings(&world) > of_dancer + 10);
    run_on_gpu(&mut world, 1.0);
    assert_eq!(crossings(&world), of_dancer);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_ball_that_bounces_back_between_two_searches_meets_the_one_behind() {
    for height in [0.1, 0.105, 0.11, 0.115] {
        let ball = |y: f64| json!({ "nodes": [{ "radius": 0.001, "position": [0, y, 0] }], "velocity": [0, -20, 0] });
        let mut world = on_gpu(&json!({ "gravity": [0, 0, 0], "solver": { "substeps": 400 },
            "colliders": [{ "type": "plane", "restitution": 1 }], "bodies": [ball(height), ball(height + 0.008)] }));
        run_on_gpu(&mut world, 1.0 / 60.0);
        // They close at 40 m/s and have no restitution of their own, so both stop.
        let [first, second] = [0, 1].map(|index| world.nodes().nth(index).unwrap().position().y);
        assert!(first < second && top_speed(&world) < 1.0, "{first} m and {second} m, at {} m/s", top_speed(&world));
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_chain_of_any_length_that_it_takes_bears_the_weight_below_each_link() {
    for (count, kind) in [(3, "rod"), (256, "rod"), (257, "rod"), (700, "rope"), (1024, "rod")] {
        let mut world = on_gpu(&hanging_chain(count, kind));
        run_on_gpu(&mut world, 2.0);
        for (tension, below) in tensions(&world).into_iter().rev().zip(1..) {
            assert_relative_eq!(tension, 0.01 * G * f64::from(below), max_relative = 0.02);
        }
    }
    let mut longer = on_gpu(&hanging_chain(1025, "rod"));
    longer.step().unwrap();
    assert!(matches!(longer.warnings(), [warning] if warning.contains("over 1,024 nodes")), "{:?}", longer.warnings());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_long_chain_takes_up_its_weight_as_on_the_cpu() {
    let (mut gpu, mut cpu) =
        (on_gpu(&hanging_chain(700, "rod")), on_device(world(&hanging_chain(700, "rod")), Device::Cpu));
    for _ in 0..8 {
        run_on_gpu(&mut gpu, 1.0 / 60.0);
        cpu.step().unwrap();
        assert_relative_eq!(tensions(&gpu)[0], tensions(&cpu)[0], max_relative = 2e-3);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn each_collider_bears_the_weight_that_is_on_it_where_that_is() {
    // More nodes than one workgroup adds up, of which the heavier half is on a shelf.
    let place = |node: u32| Vector3::new(0.01 * f64::from(node), if node < 600 { 0.001 } else { 1.001 }, 0.5);
    let node = |node: u32| json!({ "position": place(node), "radius": 0.001, "mass": 0.001 * f64::from(node + 1) });
    let shelf = json!({ "type": "box", "center": [9, 0.75, 0], "size": [6.01, 0.5, 2] });
    let mut world = on_gpu(
        &json!({ "colliders": [{ "type": "plane" }, shelf], "bodies": [{ "nodes": Value::from_iter((0..1200).map(node)) }] }),
    );
    run_on_gpu(&mut world, 0.1);
    assert_eq!(world.contacts().count(), 2);
    for (contact, nodes) in world.contacts().zip([0..600, 600..1200]) {
        let mass = |node: u32| 0.001 * f64::from(node + 1);
        let whole: f64 = nodes.clone().map(mass).sum();
        let center: Vector3<f64> = nodes.map(|node| place(node) * mass(node) / whole).sum();
        assert_abs_diff_eq!(contact.force, Vector3::y() * whole * G, epsilon = 1e-3 * whole * G);
        assert_abs_diff_eq!(contact.point.coords, center, epsilon = 2e-3);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_lost_device_or_too_large_a_scene_is_an_error_that_keeps_the_last_frame() {
    let rope = json!({ "bodies": [{ "type": "rope", "resolution": 100, "self_collision": false, "pins": ["start"] }] });
    let (lost, queue) = own_device(wgpu::Limits::default());
    let mut lent = on_gpu(&rope);
    lent.lend_gpu(lost.clone(), queue).unwrap();
    run_on_gpu(&mut lent, 0.05);
    lost.destroy();

    let (small, queue) = own_device(wgpu::Limits { max_storage_buffer_binding_size: 4096, ..Default::default() });
    let mut cramped = on_gpu(&rope);
    cramped.lend_gpu(small, queue).unwrap();

    for (mut world, cause) in [(lent, "was lost"), (cramped, "the scene is too large")] {
        let before = (world.frame(), world.state_hash());
        let error = world.step().unwrap_err();
        assert!(matches!(error, Error::Gpu(_)) && error.to_string().contains(cause), "{error}");
        let mut resumed = on_device(World::from_snapshot(&world.snapshot()).unwrap(), Device::Cpu);
        assert_eq!((resumed.frame(), resumed.state_hash()), before);
        resumed.step().unwrap();
    }
}
