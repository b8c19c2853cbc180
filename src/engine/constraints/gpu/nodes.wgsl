// What acts on one node at a time.

struct Terms {
    unused: u32,
}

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
    give(node, start.force * kick_time());
}

@compute @workgroup_size(GROUP)
fn end_kick(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    let decay = starts[node].drag * launch.duration;
    let through_air = nodes[node].velocity + (launch.falling - launch.wind);
    nodes[node].velocity -= through_air * (decay / (2.0 + decay));
}
