// Keeps the nodes of clothing out of a skin, by the planes of `surface.rs`. Lengths are in m, from the surface's origin.

struct Terms {
    // What a node's position must be given to be from that origin; and how long a search serves, in s.
    shift: vec3f,
    horizon: f32,
    origin_velocity: vec3f,
    // Since the last search: the time in s, and how far the observer has moved.
    age: f32,
    fallen: vec3f,
    // The garment's.
    spacing: f32,
    // Of the tree.
    depth: u32,
    triangles: u32,
}

struct Vertex {
    start: vec3f,
    // In the frame.
    travel: vec3f,
    normal: vec3f,
}

// One that has no normal is none.
struct Plane {
    normal: vec3f,
    // At the search, the gap that a node of no displacement would have had.
    gap: f32,
    velocity: vec3f,
    // The most that it may yet push the node by, in m/s.
    allowance: f32,
}

struct Contact {
    node: u32,
    clearance: f32,
    friction: f32,
    // How far it was inside the skin at the last search.
    depth: f32,
    // The nearest comes first.
    planes: array<Plane, 2>,
}

// In the frame, in m/s and J.
struct Given {
    velocity: vec3f,
    work: f32,
}

@group(0) @binding(3) var<storage, read_write> triangles: array<array<u32, 3>>;
@group(0) @binding(4) var<storage, read_write> vertices: array<Vertex>;
@group(0) @binding(5) var<storage, read_write> boxes: array<Bounds>;
@group(0) @binding(6) var<storage, read_write> contacts: array<Contact>;
@group(0) @binding(7) var<storage, read_write> given: array<Given>;

// A triangle's corners as a search starts, and what the time that it serves adds to them.
struct Swept {
    places: mat3x3f,
    steps: mat3x3f,
}

fn swept(triangle: u32) -> Swept {
    let a = vertices[triangles[triangle][0]];
    let b = vertices[triangles[triangle][1]];
    let c = vertices[triangles[triangle][2]];
    let travels = mat3x3f(a.travel, b.travel, c.travel) * (1.0 / launch.seconds);
    return Swept(mat3x3f(a.start, b.start, c.start) + travels * launch.time, travels * launch.terms.horizon);
}

@compute @workgroup_size(GROUP)
fn bound(@builtin(global_invocation_id) id: vec3u) {
    var bounds = NOWHERE;
    if item_of(id) != NONE {
        let own = swept(id.x);
        let ends = own.places + own.steps;
        let first_two = joined(around(own.places[0], ends[0]), around(own.places[1], ends[1]));
        bounds = joined(first_two, around(own.places[2], ends[2]));
    }
    fit_leaf(id.x, bounds, launch.terms.depth);
}

@compute @workgroup_size(TOP_THREADS)
fn fit_top(@builtin(local_invocation_index) thread: u32) {
    fit_top_levels(thread, launch.terms.triangles, launch.terms.depth);
}

// A node as a search starts. Skin that is or comes within its reach is found.
struct Probe {
    place: vec3f,
    step: vec3f,
    reach: f32,
}

// A point of the skin, and the way from it to the node.
struct Candidate {
    triangle: u32,
    weights: vec3f,
    way: vec3f,
}

// The plane that parts a node from such a point, and the node's height above it.
struct Parting {
    normal: vec3f,
    height: f32,
    step: vec3f,
}

// The nearest point. If there is a `first` plane, it must stand out of that, whose own point is `first_way` from the node.
fn nearest(probe: Probe, first: Parting, first_way: vec3f) -> Candidate {
    let bounds = padded(around(probe.place, probe.place + probe.step), probe.reach);
    var walk = walk_of(bounds, 0u, launch.terms.triangles, launch.terms.depth);
    var best = Candidate(NONE, vec3f(), vec3f(1e9));
    for (var triangle = next_leaf(&walk); triangle != NONE; triangle = next_leaf(&walk)) {
        let own = swept(triangle);
        let weights = on_triangle(probe.place, own.places[0], own.places[1], own.places[2]);
        let way = probe.place - own.places * weights;
        // How much nearer the step brings the fastest corner, times the distance.
        let approaches = way * own.steps;
        let closing = max(max(max(approaches.x, approaches.y), approaches.z) - dot(probe.step, way), 0.0);
        let is_near = dot(way, way) <= probe.reach * length(way) + closing;
        let rise = dot(first_way - way, first.normal);
        let stands_out = all(first.normal == vec3f()) || rise > max(1e-4, STANDING_OUT * length(first_way - way));
        if is_near && stands_out && dot(way, way) < dot(best.way, best.way) {
            best = Candidate(triangle, weights, way);
        }
    }
    return best;
}

// A node counts as behind the triangle only if the way to it has a cosine under `behind` with that one's normal.
fn parting(candidate: Candidate, probe: Probe, behind: f32) -> Parting {
    if candidate.triangle == NONE { return Parting(); }
    let own = swept(candidate.triangle);
    let facing = unit(cross(own.places[1] - own.places[0], own.places[2] - own.places[0]));
    let step = own.steps * candidate.weights;
    let distance = length(candidate.way);
    if distance < 1e-6 { return Parting(facing, 0.0, step); }

    let corners = triangles[candidate.triangle];
    let normals = mat3x3f(unit(vertices[corners[0]].normal), unit(vertices[corners[1]].normal), unit(vertices[corners[2]].normal));
    let direction = candidate.way / distance;
    if dot(direction, facing) >= behind || dot(direction, unit(normals * candidate.weights)) >= BEHIND {
        return Parting(direction, distance, step);
    }
    // Further off, the search is not sure to have found all the skin.
    if distance >= probe.reach { return Parting(); }
    return Parting(-direction, -distance, step);
}

@compute @workgroup_size(GROUP)
fn search(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE { return; }
    let terms = launch.terms;
    let node = contacts[index].node;
    let clearance = contacts[index].clearance;
    let reach = clearance + SEARCH_MARGIN;
    let probe = Probe(
        position_of(node) + terms.shift,
        (nodes[node].velocity + launch.falling - terms.origin_velocity) * terms.horizon,
        select(reach + contacts[index].depth, max(reach, DEEP_REACH), opens()),
    );
    var found = Parting();
    var way = vec3f();
    var depth = 0.0;
    for (var plane = 0u; plane < 2u; plane++) {
        if plane == 0u || any(found.normal != vec3f()) {
            let candidate = nearest(probe, found, way);
            found = parting(candidate, probe, select(RIGHT_BEHIND, 0.0, plane == 0u));
            way = candidate.way;
        }
        depth = max(depth, -found.height);
        contacts[index].planes[plane] = Plane(
            found.normal,
            found.height - clearance - dot(nodes[node].displacement, found.normal),
            found.step / terms.horizon + terms.origin_velocity,
            max(dot(found.step - probe.step, found.normal), 0.0) / terms.horizon,
        );
    }
    contacts[index].depth = depth;
}

// Makes a node's velocity such that the drift leaves it in front of its planes.
@compute @workgroup_size(GROUP)
fn hold(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE { return; }
    let node = contacts[index].node;
    let moved = nodes[node].displacement + launch.terms.fallen;
    let rate = 1.0 / launch.duration;
    var change = vec3f();
    var work = 0.0;
    for (var place = 1; place >= 0; place--) {
        let plane = contacts[index].planes[place];
        if all(plane.normal == vec3f()) { continue; }
        let gap = plane.gap + dot(moved - plane.velocity * launch.terms.age, plane.normal);
        let least_speed = select(min(-gap * min(RECOVERY_RATE, rate), TOP_RECOVERY_SPEED), -gap * rate, gap > 0.0);
        let relative = nodes[node].velocity + change + launch.falling - plane.velocity;
        let speed = dot(relative, plane.normal);
        let allowance = plane.allowance + MOST_PUSH / launch.terms.spacing * kick_time();
        let push = clamp(least_speed - speed, 0.0, allowance);
        contacts[index].planes[place].allowance = allowance - push;
        // Coulomb's law: friction stops the sliding, if the push allows that much.
        let grip = contacts[index].friction * min(push, MOST_GRIP * kick_time());
        change += plane.normal * push - capped(relative - plane.normal * speed, grip);
        work += push * max(least_speed, 0.0);
    }
    nodes[node].velocity += change;
    given[index].velocity += change * launch.counted;
    given[index].work += work / nodes[node].inverse_mass;
}
