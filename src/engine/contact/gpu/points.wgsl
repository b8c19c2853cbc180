// Reads the points from the nodes and the colliders, and gives the nodes what contact has added.

struct Terms {
    obstacles_in_a_kick: u32,
    collider_count: u32,
    // Whether it is the substep's last iteration.
    is_last: u32,
    // As in `ShapesOnGpu`.
    leeway: f32,
}

// What a point follows.
struct Source {
    // A body's is this far from its node. A collider's goes from here to `end` in its own space, in the frame.
    start: vec3f,
    // The node, or the collider.
    carrier: u32,
    end: vec3f,
    is_tangled: u32,
    rest: vec3f,
    // Its `response` if it is a pin. Zero for a collider's.
    pin_response: f32,
}

// A collider's before the drift, and what the drift adds to that.
struct Pose {
    rotation: mat3x3f,
    turn: mat3x3f,
    translation: vec3f,
    travel: vec3f,
}

@group(0) @binding(5) var<storage, read_write> points: array<Point>;
@group(0) @binding(6) var<storage, read_write> counts: Counts;
@group(0) @binding(7) var<storage, read_write> sources: array<Source>;
@group(0) @binding(8) var<storage, read_write> poses: array<Pose>;

// A node's step as the solid colliders will leave it, so that contact does not count on pushing it into them.
fn supported(node: u32, free_step: vec3f) -> vec3f {
    if launch.terms.obstacles_in_a_kick == 0u || nodes[node].inverse_mass == 0.0 { return free_step; }
    let ball = balls[node];
    var step = free_step;
    for (var place = 0u; place < ball.obstacle_count; place++) {
        let obstacle = obstacle_of(ball, place);
        let end = ball.start + (nodes[node].displacement + step);
        let surface = surface_of(obstacle, end);
        if admits(ball, place) && surface.distance < ball.radius {
            let relative = step - velocity_at(obstacle, end, surface.normal) * launch.duration;
            let approach = -dot(relative, surface.normal);
            let grip = max(approach, 0.0) * ball.root_friction * obstacle.root_friction;
            step += surface.normal * (ball.radius - surface.distance) - capped(relative + surface.normal * approach, grip);
        }
    }
    return step;
}

fn strays(offset: vec3f, expected: vec3f) -> bool {
    return !(distance(offset, expected) <= launch.terms.leeway);
}

// The closing kick makes do with the last.
fn ask_for_search(is_solved: bool) {
    if !closes() { atomicStore(&counts.search, search_number(is_solved)); }
}

// The change in a point's step that the rows have added up. It leaves their sums empty.
fn take_sum(index: u32) -> vec3f {
    atomicStore(&counts.sums[index].share, 0);
    let sum = &counts.sums[index].change;
    return vec3f(vec3i(atomicExchange(&sum[0], 0), atomicExchange(&sum[1], 0), atomicExchange(&sum[2], 0))) * step_unit();
}

@compute @workgroup_size(GROUP)
fn pose(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE { return; }
    if opens() { _ = take_sum(index); }
    let source = sources[index];
    var point = Point();
    point.is_tangled = source.is_tangled;
    point.rest = source.rest;
    if source.pin_response == 0.0 {
        let own = poses[launch.index * launch.terms.collider_count + source.carrier];
        let rate = (source.end - source.start) / launch.seconds;
        let local = source.start + rate * launch.time;
        point.offset = own.translation + own.rotation * local;
        point.step = own.travel + own.turn * local + (own.rotation + own.turn) * (rate * launch.duration);
    } else {
        let node = source.carrier;
        point.cell = starts[node].cell;
        point.offset = starts[node].offset + nodes[node].displacement + source.start;
        point.step = supported(node, nodes[node].velocity * launch.duration);
        point.inverse_mass = nodes[node].inverse_mass;
        point.is_pin = u32(point.inverse_mass == 0.0);
        point.response = select(point.inverse_mass, source.pin_response, point.inverse_mass == 0.0);
    }
    let last = points[index].path;
    point.path = Path(last.end + last.step, last.drifts_left - 1u, last.step);
    points[index] = point;
    let has_lapsed = opens() || last.drifts_left == 0u;
    if has_lapsed || strays(point.offset, last.end) || strays(point.offset + point.step, point.path.end) { ask_for_search(false); }
}

// Ends an iteration.
@compute @workgroup_size(GROUP)
fn settle(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE || points[index].response == 0.0 { return; }
    let node = sources[index].carrier;
    if atomicLoad(&counts.sums[index].share) != 0 {
        points[index].change += take_sum(index);
        if points[index].is_pin == 0u {
            points[index].step = supported(node, nodes[node].velocity * launch.duration + points[index].change);
        }
    }
    if launch.terms.is_last != 0u {
        give(node, points[index].change / (points[index].response * launch.duration));
        if strays(points[index].offset + points[index].step, points[index].path.end) { ask_for_search(true); }
    }
}
