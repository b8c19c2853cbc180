// What acts on one node at a time.

struct Terms {
    has_forces: u32,
}

// What the host reads of a node at the end of the frame.
struct End {
    displacement: array<f32, 3>,
    // The host knows a pin's, so that has what the pin has borne instead.
    velocity: array<f32, 3>,
}

// As on the CPU.
struct SwingingPin {
    arm: vec3f,
    node: u32,
    tangent: vec3f,
    first_veer: u32,
}

// Applied from outside, in N.
@group(0) @binding(3) var<storage, read_write> forces: array<vec3f>;
@group(0) @binding(4) var<storage, read_write> ends: array<End>;
@group(0) @binding(5) var<storage, read_write> swings: array<SwingingPin>;
@group(0) @binding(6) var<storage, read_write> veers: array<vec2f>;

@compute @workgroup_size(GROUP)
fn open(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    let start = starts[node];
    nodes[node] = Node(vec3f(), start.velocity, start.inverse_mass, start.velocity, vec3f());
}

// Drag is by the trapezium rule, in two halves around the other forces.
@compute @workgroup_size(GROUP)
fn apply_forces(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    let start = starts[node];
    if start.inverse_mass == 0.0 {
        // To a falling observer, it is a pin that accelerates.
        nodes[node].velocity = start.velocity - launch.gravity * (launch.time + 0.5 * launch.duration);
    } else {
        let through_air = nodes[node].velocity + (earlier_falling() - launch.wind);
        nodes[node].velocity -= through_air * min(0.5 * start.drag * launch.duration, 1.0);
    }
    if launch.terms.has_forces != 0u { give(node, forces[node] * kick_time()); }
}

// Follows that, for the pins that turn.
@compute @workgroup_size(GROUP)
fn veer(@builtin(global_invocation_id) id: vec3u) {
    let item = item_of(id);
    if item == NONE { return; }
    let swing = swings[item];
    let along = veers[swing.first_veer + launch.index];
    nodes[swing.node].velocity += swing.arm * along.x + swing.tangent * along.y;
}

@compute @workgroup_size(GROUP)
fn end_kick(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    let decay = starts[node].drag * launch.duration;
    let through_air = nodes[node].velocity + (launch.falling - launch.wind);
    nodes[node].velocity -= through_air * (decay / (2.0 + decay));
}

@compute @workgroup_size(GROUP)
fn close(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    let own = nodes[node];
    let moved = own.displacement;
    let velocity = select(0.5 * (own.earlier + own.velocity), own.borne, own.inverse_mass == 0.0);
    ends[node] = End(array(moved.x, moved.y, moved.z), array(velocity.x, velocity.y, velocity.z));
}
