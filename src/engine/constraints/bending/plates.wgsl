// Plates as plain forces, as in `plates.rs`.

const CORNERS = 6u;

// The place of the normal, after the five arms.
const NORMAL = 5u;

struct Plate {
    nodes: array<u32, CORNERS>,
    weights: array<array<f32, 6>, 3>,
    hardening: f32,
    frequency: f32,
}

@group(0) @binding(3) var<storage, read_write> plates: array<Plate>;
// The three of each, in the last kick.
@group(0) @binding(4) var<storage, read_write> strains: array<mat3x3f>;
@group(0) @binding(5) var<storage, read_write> pulls: array<vec3f>;

// An arm's weight in each strain.
fn weights_of(index: u32, arm: u32) -> vec3f {
    return vec3f(plates[index].weights[0][arm], plates[index].weights[1][arm], plates[index].weights[2][arm]);
}

fn arm_of(index: u32, arm: u32) -> vec3f {
    return edge_between(plates[index].nodes[0], plates[index].nodes[arm + 1u]);
}

fn outer(vector: vec3f, weights: vec3f) -> mat3x3f {
    return mat3x3f(vector * weights.x, vector * weights.y, vector * weights.z);
}

// Of each column with the same of the other.
fn dots(a: mat3x3f, b: mat3x3f) -> vec3f {
    return vec3f(dot(a[0], b[0]), dot(a[1], b[1]), dot(a[2], b[2]));
}

@compute @workgroup_size(GROUP)
fn apply_forces(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE { return; }
    let first = arm_of(index, 0u);
    let second = arm_of(index, 1u);
    var parts = outer(first, weights_of(index, 0u)) + outer(second, weights_of(index, 1u));
    for (var arm = 2u; arm < NORMAL; arm++) {
        parts += outer(arm_of(index, arm), weights_of(index, arm));
    }
    parts += outer(cross(first, second), weights_of(index, NORMAL));

    let frequency = plates[index].frequency;
    let squares = dots(parts, parts);
    var shares = vec3f(1.0 + min((squares.x + squares.y + squares.z) * plates[index].hardening, MOST_HARDENING));
    if !opens() {
        // Only a change in its size is damped, and not a turn of the whole.
        let growth = dots(parts - strains[index], parts) / (squares + TINY);
        shares += growth * (viscosity_at(frequency) / launch.duration);
    }
    strains[index] = parts;
    shares *= -acting_time(frequency);
    let moments = mat3x3f(parts[0] * shares.x, parts[1] * shares.y, parts[2] * shares.z);

    let turn = moments * weights_of(index, NORMAL);
    var on_first = vec3f();
    for (var arm = 0u; arm < NORMAL; arm++) {
        var pull = moments * weights_of(index, arm);
        if arm == 0u { pull += cross(second, turn); }
        if arm == 1u { pull += cross(turn, first); }
        pulls[CORNERS * index + arm + 1u] = pull;
        on_first -= pull;
    }
    pulls[CORNERS * index] = on_first;
}
