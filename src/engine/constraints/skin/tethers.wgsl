// Keeps nodes near their places. No node has two tethers.

struct Terms {
    unused: u32,
}

// As a `SkinConstraint`. Lengths are in m.
struct Tether {
    // From its place, at the start of the frame.
    strayed: vec3f,
    distance: f32,
    // Of its place, in the frame.
    travel: vec3f,
    backstop: f32,
    normal: vec3f,
    // Of its spring, in rad/s.
    rate: f32,
    node: u32,
}

@group(0) @binding(3) var<storage, read_write> tethers: array<Tether>;
@group(0) @binding(4) var<storage, read_write> work: array<f32>;

// Before the drift, but for the node's own displacement.
fn strayed_by(tether: Tether) -> vec3f {
    return tether.strayed + launch.fallen - tether.travel * (launch.time / launch.seconds);
}

// A critically damped spring, by the backward Euler method.
@compute @workgroup_size(GROUP)
fn draw_in(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE { return; }
    let tether = tethers[index];
    let node = nodes[tether.node];
    let velocity = node.velocity + launch.falling;
    let strayed = strayed_by(tether) + node.displacement;
    let slip = velocity - tether.travel / launch.seconds;
    let damping = tether.rate * (2.0 + tether.rate * launch.duration) * kick_time();
    let change = -(strayed * (tether.rate * tether.rate * kick_time()) + slip * damping) / (1.0 + damping);
    nodes[tether.node].velocity += change;
    if node.inverse_mass > 0.0 {
        work[index] += max(dot(change, velocity + 0.5 * change), 0.0) / node.inverse_mass;
    }
}

// Puts back a node that has drifted too far.
@compute @workgroup_size(GROUP)
fn hold(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE { return; }
    let tether = tethers[index];
    let node = nodes[tether.node];
    // The closing drift only looks ahead, and has not moved it.
    let displacement = select(node.displacement, node.displacement + node.velocity * launch.duration, closes());
    let strayed = strayed_by(tether) + displacement + (launch.falling - tether.travel / launch.seconds) * launch.duration;
    let sunk = max(-tether.backstop - dot(strayed, tether.normal), 0.0);
    let change = capped(strayed + tether.normal * sunk, tether.distance) - strayed;
    nodes[tether.node].velocity += change / launch.duration;
    if !closes() {
        nodes[tether.node].displacement += change;
        nodes[tether.node].earlier = nodes[tether.node].velocity;
    }
}
