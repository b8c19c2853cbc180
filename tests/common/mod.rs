//! Helpers that the test programs share.
#![allow(dead_code, reason = "each program uses only some")]

pub mod sheets;
pub mod skeleton;
pub mod skin;
pub mod winding;

use serde_json::{Value, json};
use sinew::nalgebra::{Point3, Translation3, Vector3};
use sinew::{Body, Device, Node, NodeId, Rig, World};

/// In m/s².
pub const G: f64 = 9.81;

#[track_caller]
pub fn world(rig: &Value) -> World {
    on_test_device(World::new(&Rig::from_json(&rig.to_string()).unwrap()).unwrap())
}

pub fn model(name: &str) -> World {
    on_test_device(World::new(&Rig::model(name).unwrap()).unwrap())
}

/// `tests/on-gpu` sets this, to hold the GPU to the CPU's tests.
fn is_gpu_tested() -> bool {
    std::env::var_os("SINEW_TEST_GPU").is_some()
}

pub fn on_device(mut world: World, device: Device) -> World {
    let mut solver = world.solver();
    solver.device = device;
    world.set_solver(solver).unwrap();
    world
}

pub fn on_test_device(world: World) -> World {
    if is_gpu_tested() { on_device(world, Device::Gpu) } else { world }
}

/// Steps for this long, and shows `watch` each new frame.
#[track_caller]
pub fn watch(world: &mut World, seconds: f64, mut watch: impl FnMut(&World)) {
    let (mut stepped, mut on_gpu) = (0, 0);
    for _ in 0..(seconds * world.solver().rate).round() as u64 {
        world.step().unwrap();
        stepped += world.stats().awake_islands;
        on_gpu += world.stats().islands_on_gpu;
        watch(world);
    }
    // A frame in which contact fails is left to the CPU, but the test must not be.
    let is_tested = !is_gpu_tested() || 10 * on_gpu >= 9 * stepped;
    assert!(is_tested, "the GPU took {on_gpu} steps of {stepped}: {:?}", world.warnings());
}

#[track_caller]
pub fn run(world: &mut World, seconds: f64) {
    watch(world, seconds, |_| {});
}

#[track_caller]
pub fn mean_over(world: &mut World, seconds: f64, measure: impl Fn(&World) -> f64) -> f64 {
    let mut values = Vec::new();
    watch(world, seconds, |world| values.push(measure(world)));
    values.iter().sum::<f64>() / values.len() as f64
}

#[track_caller]
pub fn node<'a>(world: &'a World, path: &str) -> Node<'a> {
    world.node(world.find(path).unwrap()).unwrap()
}

pub fn top_speed(world: &World) -> f64 {
    world.nodes().map(|node| node.velocity().norm()).fold(0.0, f64::max)
}

pub fn lowest(world: &World) -> f64 {
    world.nodes().map(|node| node.position().y).fold(f64::INFINITY, f64::min)
}

pub fn mass(world: &World) -> f64 {
    world.nodes().map(Node::mass).sum()
}

pub fn kinetic_energy(world: &World) -> f64 {
    world.nodes().map(|node| 0.5 * node.mass() * node.velocity().norm_squared()).sum()
}

/// Springs that the run has warned are softer than stated count for nothing, as rigid links do.
pub fn elastic_energy(world: &World) -> f64 {
    if world.warnings().iter().any(|warning| warning.contains("too stiff")) {
        return 0.0;
    }
    let energy = |link: sinew::Link| {
        let stretch = link.length - link.rest_length;
        let slack =
            link.kind == sinew::LinkKind::Rope && stretch < 0.0 || link.kind == sinew::LinkKind::Strut && stretch > 0.0;
        if slack { 0.0 } else { 0.5 * link.stiffness.unwrap_or(0.0) * stretch * stretch }
    };
    world.links().map(energy).sum()
}

/// Worked out from the nodes and links, and not taken from the engine. Gravity is the default.
pub fn energy(world: &World) -> f64 {
    let potential: f64 =
        world.nodes().filter(|node| !node.is_pinned()).map(|node| node.mass() * G * node.position().y).sum();
    kinetic_energy(world) + elastic_energy(world) + potential
}

/// Steps for this long, and returns the highest energy above the start, as a share of the most
/// kinetic and elastic energy that was in play. The governor may hide next to none.
#[track_caller]
pub fn energy_gain(world: &mut World, seconds: f64, also: impl FnMut(&World)) -> f64 {
    let Audit { gain, governed } = audit_energy(world, seconds, also);
    assert!(governed < 0.005, "the governor took {governed} of the energy in play");
    gain
}

/// As shares of the energy in play.
pub struct Audit {
    pub gain: f64,
    pub governed: f64,
}

#[track_caller]
pub fn audit_energy(world: &mut World, seconds: f64, mut also: impl FnMut(&World)) -> Audit {
    let moving = |world: &World| kinetic_energy(world) + elastic_energy(world);
    let (start, mut governed) = (energy(world), 0.0);
    // A rig that never moves is judged against one frame's fall.
    let free_mass: f64 = world.nodes().filter(|node| !node.is_pinned()).map(Node::mass).sum();
    let (mut highest, mut in_play) = (start, moving(world).max(0.5 * free_mass * (G / world.solver().rate).powi(2)));
    watch(world, seconds, |world| {
        assert!(energy(world).is_finite());
        governed += world.stats().governed_energy;
        (highest, in_play) = (highest.max(energy(world)), in_play.max(moving(world)));
        also(world);
    });
    Audit { gain: (highest - start) / in_play, governed: governed / in_play.max(f64::MIN_POSITIVE) }
}

pub fn momentum(world: &World) -> Vector3<f64> {
    world.nodes().map(|node| node.velocity() * node.mass()).sum()
}

pub fn centre_of_mass(world: &World) -> Point3<f64> {
    (world.nodes().map(|node| node.position().coords * node.mass()).sum::<Vector3<f64>>() / mass(world)).into()
}

/// About the centre of mass.
pub fn angular_momentum(world: &World) -> Vector3<f64> {
    let centre = centre_of_mass(world);
    world.nodes().map(|node| (node.position() - centre).cross(&node.velocity()) * node.mass()).sum()
}

/// Sets it turning about Y, in rad/s.
pub fn spin(world: &mut World, rate: f64) {
    let centre = centre_of_mass(world);
    let gain = |node: Node| Vector3::y().cross(&(node.position() - centre)) * rate * node.mass();
    let impulses: Vec<_> = world.nodes().map(|node| (node.id(), gain(node))).collect();
    impulses.into_iter().for_each(|(node, impulse)| world.add_impulse(node, impulse).unwrap());
}

/// The RMS strain of the rigid links of one body, or with `None` of those between bodies.
pub fn rms_strain(world: &World, body: Option<&str>) -> f64 {
    let counted = |link: &sinew::Link| {
        link.body.map(|body| body.name()) == body
            && link.stiffness.is_none()
            && !link.ends.iter().all(|end| end.is_pinned())
    };
    let strain = |link: sinew::Link| {
        let strain = (link.length - link.rest_length) / link.rest_length.max(1e-3);
        match link.kind {
            sinew::LinkKind::Rope => strain.max(0.0),
            sinew::LinkKind::Strut => strain.min(0.0),
            _ => strain,
        }
    };
    let strains: Vec<f64> = world.links().filter(counted).map(strain).collect();
    (strains.iter().map(|strain| strain * strain).sum::<f64>() / strains.len().max(1) as f64).sqrt()
}

/// The mean time between upward crossings of zero, in s.
pub fn period(world: &mut World, seconds: f64, signal: impl Fn(&World) -> f64) -> f64 {
    let (mut crossings, mut last) = (Vec::new(), signal(world));
    watch(world, seconds, |world| {
        let value = signal(world);
        if last < 0.0 && value >= 0.0 {
            crossings.push(world.time() - value / (value - last) / world.solver().rate);
        }
        last = value;
    });
    (crossings[crossings.len() - 1] - crossings[0]) / (crossings.len() - 1) as f64
}

/// A body named "chain" of `count` links from a pin at the origin, each one `step` long.
pub fn chain(count: usize, step: [f64; 3], node_mass: f64, end_mass: f64, kind: &str) -> Value {
    let node = |index: usize| {
        let mass = if index == count { end_mass } else { node_mass };
        json!({ "position": step.map(|part| part * index as f64), "mass": mass, "pinned": index == 0 })
    };
    let links: Vec<Value> = (0..count).map(|index| json!({ "nodes": [index, index + 1], "kind": kind })).collect();
    json!({ "name": "chain", "nodes": (0..=count).map(node).collect::<Vec<_>>(), "links": links })
}

/// A body named "sheet" of rigid triangles, 1 m square and 1 kg, level and pinned along one edge.
pub fn triangulated_sheet(side: usize) -> Value {
    let (mut nodes, mut links) = (Vec::new(), Vec::new());
    for index in 0..side * side {
        let (column, row) = (index % side, index / side);
        let position = [column, 0, row].map(|place| place as f64 / (side - 1) as f64);
        nodes.push(json!({ "position": position, "pinned": row == 0 }));
        for (wanted, back) in [(column > 0, 1), (row > 0, side), (column > 0 && row > 0, side + 1)] {
            links.extend(wanted.then(|| json!({ "nodes": [index - back, index] })));
        }
    }
    json!({ "name": "sheet", "mass": 1, "nodes": nodes, "links": links })
}

/// The angle at the middle of three nodes, in degrees.
pub fn angle(world: &World, paths: [&str; 3]) -> f64 {
    let [a, b, c] = paths.map(|path| node(world, path).position());
    (a - b).angle(&(c - b)).to_degrees()
}

/// The right-handed bend along three nodes about the axis through two, in degrees.
pub fn bend(world: &World, paths: [&str; 3], axis: [&str; 2]) -> f64 {
    let ([a, b, c], [p, q]) =
        (paths.map(|path| node(world, path).position()), axis.map(|path| node(world, path).position()));
    let n = (q - p).normalize();
    let [u, v] = [b - a, c - b].map(|arm| arm - n * arm.dot(&n));
    u.cross(&v).dot(&n).atan2(u.dot(&v)).to_degrees()
}

/// Level ground of triangles, 4 m square.
pub fn level_mesh() -> Value {
    json!({ "type": "heightfield", "size": 4, "heights": vec![[0; 9]; 9] })
}

/// The same object with more keys.
pub fn with(mut object: Value, keys: Value) -> Value {
    object.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    object
}

/// Has a collider travel by this many m in the next step.
#[track_caller]
pub fn nudge_collider(world: &mut World, index: usize, offset: Vector3<f64>) {
    let collider = world.colliders().nth(index).unwrap();
    world.move_collider(collider.id(), Translation3::from(offset) * collider.pose()).unwrap();
}

#[track_caller]
pub fn body<'a>(world: &'a World, name: &str) -> Body<'a> {
    world.bodies().find(|body| body.name() == name).unwrap()
}

/// A body's centre of mass, and the velocity of that.
#[track_caller]
pub fn motion_of(world: &World, name: &str) -> (Point3<f64>, Vector3<f64>) {
    let nodes = || body(world, name).nodes();
    let mean = |part: fn(Node) -> Vector3<f64>| {
        nodes().map(|node| part(node) * node.mass()).sum::<Vector3<f64>>() / nodes().map(Node::mass).sum::<f64>()
    };
    (mean(|node| node.position().coords).into(), mean(|node| node.velocity()))
}

/// Each face of each body: its nodes, and where they are.
pub fn faces(world: &World) -> Vec<([NodeId; 3], [Point3<f64>; 3])> {
    let of_body = |body: Body| {
        let nodes: Vec<Node> = body.nodes().collect();
        let corners = body.faces().iter().map(|face| face.map(|node| nodes[node as usize]));
        corners.map(|corners| (corners.map(Node::id), corners.map(Node::position))).collect::<Vec<_>>()
    };
    world.bodies().flat_map(of_body).collect()
}

/// Whether a segment passes through a triangle, by the signs of volumes.
pub fn pierces([p, q]: [Point3<f64>; 2], [a, b, c]: [Point3<f64>; 3]) -> bool {
    let volume = |[o, u, v, w]: [Point3<f64>; 4]| (u - o).cross(&(v - o)).dot(&(w - o));
    let sides = [[a, b], [b, c], [c, a]].map(|[u, v]| volume([p, q, u, v]));
    // An edge in the face's own plane is on either side of it only by rounding.
    let rounding = 1e-6 * (b - a).cross(&(c - a)).norm();
    let [from, to] = [p, q].map(|end| volume([a, b, c, end]));
    from * to < 0.0
        && from.abs().max(to.abs()) > rounding
        && (sides.iter().all(|&side| side > 0.0) || sides.iter().all(|&side| side < 0.0))
}

/// How many times an edge of a face passes through a face that it shares no node with.
pub fn crossings(world: &World) -> usize {
    let faces = faces(world);
    let boxes: Vec<_> = faces.iter().map(|(_, [a, b, c])| (a.inf(b).inf(c), a.sup(b).sup(c))).collect();
    let mut count = 0;
    for ((nodes, corners), (low, high)) in faces.iter().zip(&boxes) {
        let near =
            faces.iter().zip(&boxes).filter(|(_, (other_low, other_high))| low <= other_high && other_low <= high);
        for ((other_nodes, other), _) in near {
            let edges = [[0, 1], [1, 2], [2, 0]]
                .into_iter()
                .filter(|ends| ends.iter().all(|&end| !other_nodes.contains(&nodes[end])));
            count += edges.filter(|ends| pierces(ends.map(|end| corners[end]), *other)).count();
        }
    }
    count
}

/// Inside the faces of the first body.
pub fn volume(world: &World) -> f64 {
    let body = world.bodies().next().unwrap();
    let points: Vec<Vector3<f64>> = body.nodes().map(|node| node.position().coords).collect();
    body.faces()
        .iter()
        .map(|face| face.map(|corner| points[corner as usize]))
        .map(|[a, b, c]| a.dot(&b.cross(&c)) / 6.0)
        .sum()
}

/// Has a vehicle that faces `ahead` pull away for 2 s, steer for 2 s and brake for 4 s. Returns its
/// speed ahead in m/s, how far it then went to its right in m, and its last speed.
pub fn drive(world: &mut World, steer: f64, ahead: Vector3<f64>) -> [f64; 3] {
    let mut phase = |controls: &[(&str, f64)], seconds: f64| {
        controls.iter().for_each(|&(name, value)| world.set_control(name, value).unwrap());
        run(world, seconds);
        (centre_of_mass(world), momentum(world) / mass(world))
    };
    phase(&[], 1.0);
    let away = phase(&[("throttle", 1.0)], 2.0);
    let turned = phase(&[("throttle", 0.3), ("steer", steer)], 2.0);
    let stopped = phase(&[("throttle", 0.0), ("brake", 1.0)], 4.0);
    [away.1.dot(&ahead), (turned.0 - away.0).dot(&ahead.cross(&Vector3::y())), stopped.1.norm()]
}
