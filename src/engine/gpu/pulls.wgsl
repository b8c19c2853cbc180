// Adds up the pulls on each node.

struct Terms {
    bears: u32,
}

@group(0) @binding(3) var<storage, read_write> pulls: array<vec3f>;
@group(0) @binding(4) var<storage, read_write> incidence: array<u32>;

@compute @workgroup_size(GROUP)
fn gather(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE || (nodes[node].inverse_mass == 0.0 && launch.terms.bears == 0u) { return; }
    var impulse = vec3f();
    for (var entry = incidence[node]; entry < incidence[node + 1u]; entry++) {
        impulse += pulls[incidence[entry]];
    }
    give(node, impulse);
}
