// Bends as plain forces, as in `stencils.rs`.

// One between two links repeats its first node, with no weight.
struct Bend {
    nodes: vec4u,
    weights: vec4f,
    stiffness: f32,
    rest: f32,
    frequency: f32,
}

struct Memory {
    // In the last kick.
    curvature: vec3f,
    // Which way a fold between faces is at rest, at the start of the frame; zero for any other bend.
    side: vec3f,
}

@group(0) @binding(3) var<storage, read_write> bends: array<Bend>;
@group(0) @binding(4) var<storage, read_write> memories: array<Memory>;
@group(0) @binding(5) var<storage, read_write> pulls: array<vec3f>;

@compute @workgroup_size(GROUP)
fn apply_forces(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE { return; }
    let bend = bends[index];
    let own = bend.nodes;
    let arms = mat3x3f(edge_between(own.x, own.y), edge_between(own.x, own.z), edge_between(own.x, own.w));
    let curvature = arms * bend.weights.yzw;
    var rate = (curvature - memories[index].curvature) / launch.duration;
    if opens() {
        let first = nodes[own.x].earlier;
        rate = mat3x3f(nodes[own.y].earlier - first, nodes[own.z].earlier - first, nodes[own.w].earlier - first) * bend.weights.yzw;
        let facing = unit(cross(arms[0], arms[1])) + unit(cross(arms[2], arms[0]));
        memories[index].side = select(facing * bend.rest, vec3f(), own.w == own.x);
    }
    memories[index].curvature = curvature;

    let rest = select(abs(bend.rest), -abs(bend.rest), dot(curvature, memories[index].side) < 0.0);
    let strained = 1.0 - rest / (length(curvature) + 1e-10);
    // Only a change in the angle is damped, and not a turn of the whole.
    let growth = dot(rate, curvature) / (dot(curvature, curvature) + 1e-20);
    let share = strained + growth * viscosity_at(bend.frequency);
    let moment = curvature * (-bend.stiffness * share * acting_time(bend.frequency));
    for (var corner = 0u; corner < 4u; corner++) {
        pulls[4u * index + corner] = moment * bend.weights[corner];
    }
}
