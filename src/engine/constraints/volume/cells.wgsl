// Keeps each cell's volume, and its corners from collapsing, as in `block.rs` and `corner.rs`.

struct Terms {
    unused: u32,
}

// As in a `Block`. Its first axis changes fastest among its nodes.
struct Cell {
    nodes: array<u32, 8>,
    corners: array<f32, 8>,
    inverse_volume: f32,
    slack: f32,
}

struct Account {
    // In this frame, in J·s and J.
    impulse: f32,
    work: f32,
    // As the frame starts: its relative error in volume, and a bit for each corner that is near to collapsing.
    start_excess: f32,
    watched: u32,
}

@group(0) @binding(3) var<storage, read_write> cells: array<Cell>;
@group(0) @binding(4) var<storage, read_write> accounts: array<Account>;

// The gradient of the volume that three edges span, with respect to each.
fn faces_of(edges: mat3x3f) -> mat3x3f {
    return mat3x3f(cross(edges[1], edges[2]), cross(edges[2], edges[0]), cross(edges[0], edges[1]));
}

// A corner's weight in each of its cell's mean edges.
fn weights_of(corner: u32) -> vec3f {
    return select(vec3f(-0.25), vec3f(0.25), (vec3u(corner) & vec3u(1u, 2u, 4u)) != vec3u());
}

fn keep_volume(index: u32) {
    let cell = &cells[index];
    var edges = mat3x3f();
    for (var corner = 1u; corner < 8u; corner++) {
        let arm = edge_between(cell.nodes[0], cell.nodes[corner]);
        let weights = weights_of(corner);
        edges += mat3x3f(arm * weights.x, arm * weights.y, arm * weights.z);
    }
    // In units of the volume, the products stay within the range of f32 at any size.
    let faces = faces_of(edges) * cell.inverse_volume;
    let excess = dot(edges[0], faces[0]) - 1.0;
    if opens() { accounts[index].start_excess = excess; }

    var rate = 0.0;
    var mobility = 0.0;
    for (var corner = 0u; corner < 8u; corner++) {
        let gradient = faces * weights_of(corner);
        rate += dot(gradient, nodes[cell.nodes[corner]].velocity);
        mobility += dot(gradient, gradient) * nodes[cell.nodes[corner]].inverse_mass;
    }
    let recovery = launch.kick / launch.duration;
    let overshoot = rate + (excess - accounts[index].start_excess * launch.forgiven) * recovery;
    let change = clamp(overshoot, -cell.slack * recovery, cell.slack * recovery) - overshoot;
    if change == 0.0 || mobility == 0.0 { return; }
    let impulse = change / mobility;
    accounts[index].impulse += impulse * launch.counted;
    for (var corner = 0u; corner < 8u; corner++) {
        let node = cell.nodes[corner];
        nodes[node].velocity += faces * weights_of(corner) * (impulse * nodes[node].inverse_mass);
    }
}

fn keep_corner(index: u32, corner: u32) {
    let cell = &cells[index];
    let own = vec4u(cell.nodes[corner], cell.nodes[corner ^ 1u], cell.nodes[corner ^ 2u], cell.nodes[corner ^ 4u]);
    let edges = mat3x3f(edge_between(own.x, own.y), edge_between(own.x, own.z), edge_between(own.x, own.w));
    let faces = faces_of(edges) * cell.corners[corner];
    let share = dot(edges[0], faces[0]);
    if opens() && (share >= WATCHED || cell.corners[corner] == 0.0) { return; }
    accounts[index].watched |= 1u << corner;

    let gradients = mat4x3f(faces * vec3f(-1.0), faces[0], faces[1], faces[2]);
    var rate = 0.0;
    var mobility = 0.0;
    for (var end = 0u; end < 4u; end++) {
        rate += dot(gradients[end], nodes[own[end]].velocity);
        mobility += dot(gradients[end], gradients[end]) * nodes[own[end]].inverse_mass;
    }
    let room = share - CRUSHED;
    let least = min(-max(room, room * BAUMGARTE * launch.kick) / launch.duration, UNCRUSHING);
    if rate >= least || mobility == 0.0 { return; }
    let impulse = (least - rate) / mobility;
    accounts[index].work += max(impulse * least, 0.0);
    for (var end = 0u; end < 4u; end++) {
        nodes[own[end]].velocity += gradients[end] * (impulse * nodes[own[end]].inverse_mass);
    }
}

@compute @workgroup_size(GROUP)
fn project(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE { return; }
    keep_volume(index);
    for (var corner = 0u; corner < 8u; corner++) {
        if opens() || ((accounts[index].watched >> corner) & 1u) != 0u { keep_corner(index, corner); }
    }
}
