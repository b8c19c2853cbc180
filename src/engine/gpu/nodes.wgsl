// The store of nodes. Motion is as an observer in free fall sees it.

// At the start of the frame.
struct Start {
    cell: vec3i,
    // In 1/s.
    drag: f32,
    offset: vec3f,
    inverse_mass: f32,
    // A pin's is that with which it sets out for its target.
    velocity: vec3f,
    // Zero if its body spins freely, and a lead would slow it.
    may_lead: u32,
}

struct Node {
    // Since the start of the frame, in m.
    displacement: vec3f,
    velocity: vec3f,
    inverse_mass: f32,
    // The velocity before the present kick.
    earlier: vec3f,
    // What a pin has borne so far, in N·s.
    borne: vec3f,
}

@group(0) @binding(1) var<storage, read_write> starts: array<Start>;
@group(0) @binding(2) var<storage, read_write> nodes: array<Node>;

// From one node to another at the start of the frame, in m.
fn start_edge(a: u32, b: u32) -> vec3f {
    return vec3f(starts[b].cell - starts[a].cell) * CELL + (starts[b].offset - starts[a].offset);
}

// The same before the coming drift.
fn edge_between(a: u32, b: u32) -> vec3f {
    return start_edge(a, b) + (nodes[b].displacement - nodes[a].displacement);
}

// From the origin, in m.
fn position_of(node: u32) -> vec3f {
    return vec3f(starts[node].cell) * CELL + starts[node].offset + nodes[node].displacement;
}

// Gives a node an impulse, in N·s. A pin bears it.
fn give(node: u32, impulse: vec3f) {
    if nodes[node].inverse_mass == 0.0 {
        nodes[node].borne += impulse * launch.counted;
    } else {
        nodes[node].velocity += impulse * nodes[node].inverse_mass;
    }
}
