// Finds the features that the coming drift may bring together. The tree's leaves are all the faces and then all the edges, and a
// thread walks it for each edge and each corner. Each kind has the bodies' features first, and then the colliders'.

struct Terms {
    depth: u32,
    collider_faces: u32,
    first_edge: u32,
    first_corner: u32,
    shape_count: u32,
    capacity: u32,
    // Whether the contacts have been solved, and it is only to be seen that the drift takes nothing through anything.
    verifies: u32,
}

@group(0) @binding(1) var<storage, read_write> points: array<Point>;
@group(0) @binding(2) var<storage, read_write> features: array<Feature>;
@group(0) @binding(3) var<storage, read_write> shapes: array<Shape>;
@group(0) @binding(4) var<storage, read_write> contacts: array<Contact>;
@group(0) @binding(5) var<storage, read_write> counts: Counts;
@group(0) @binding(6) var<storage, read_write> boxes: array<Bounds>;
// The latest contact of each feature that it is first in, counted from one. Only that feature's thread follows its list.
@group(0) @binding(7) var<storage, read_write> heads: array<u32>;
// A bit for each two shapes that may touch.
@group(0) @binding(8) var<storage, read_write> admissions: array<u32>;

// Features whose cores come within this share of their distance, or of their radius, may be about to cross.
const GRAZING = 0.1;

fn reach_of(radius: f32) -> f32 {
    return radius + min(SPECULATIVE_SHARE * radius, MOST_SPECULATIVE_GAP);
}

fn path_of(point: u32) -> Bounds {
    return around(place_of(point), place_of(point) + points[point].step);
}

fn bounds_of(feature: Feature) -> Bounds {
    let core = joined(joined(path_of(feature.points.x), path_of(feature.points.y)), path_of(feature.points.z));
    // Far from the origin, rounding misplaces it.
    return padded(core, reach_of(feature.radius) + 2e-7 * length(core.low));
}

@compute @workgroup_size(GROUP)
fn bound(@builtin(global_invocation_id) id: vec3u) {
    let feature = item_of(id);
    if feature == NONE { return; }
    let own = features[feature];
    boxes[level_start(launch.terms.depth) + feature] = bounds_of(own);

    // Every feature would be near every other.
    let steps = mat3x3f(points[own.points.x].step, points[own.points.y].step, points[own.points.z].step);
    let spread = max(distance(steps[0], steps[1]), distance(steps[0], steps[2]));
    if shapes[own.shape].component != NONE && !(spread <= BLOWING_UP * own.spacing) {
        atomicStore(&counts.lost_in, 1u);
    }

    // Features that were not found are their radii apart, or a share of that, so smaller changes cannot take them through each other.
    let jolt = CLOSING_SHARE * EMBEDDED_SHARE * (own.radius - 0.5 * shapes[own.shape].thinning);
    let changes = vec3f(length(points[own.points.x].change), length(points[own.points.y].change), length(points[own.points.z].change));
    if any(changes > vec3f(jolt)) { atomicStore(&counts.jolted_in, launch.index + 1u); }
}

fn is_lost() -> bool {
    let lost_in = atomicLoad(&counts.lost_in);
    return lost_in != 0u && lost_in <= launch.index + 1u;
}

fn is_point(feature: Feature) -> bool {
    return feature.points.x == feature.points.y;
}

fn may_touch(a: Feature, b: Feature) -> bool {
    let bit = a.shape * launch.terms.shape_count + b.shape;
    let share_a_point = any(a.points == b.points.xxx) || any(a.points == b.points.yyy) || any(a.points == b.points.zzz);
    return ((admissions[bit / 32u] >> (bit % 32u)) & 1u) != 0u && !share_a_point;
}

// The distance between their cores when they touch, as `FeaturePair::radius_when_joined` has it. Zero if they never do.
fn radius_when_joined(pair: Pair, radius: f32, on_one_surface: bool) -> f32 {
    let at_rest = gap_of(pair.are_edges, rests_of(pair.points), vec3f()).distance;
    if at_rest >= radius * select(0.99, 1.0 / CLOSING_SHARE, on_one_surface) { return radius; }
    return select(0.0, CLOSING_SHARE * at_rest, at_rest > EMBEDDED_SHARE * radius);
}

// The contact of two features, counted from one; or zero.
fn contact_of(first: u32, second: u32) -> u32 {
    var number = heads[first];
    while number != 0u && contacts[number - 1u].features.y != second {
        number = contacts[number - 1u].next;
    }
    return number;
}

fn is_excused(first: u32, second: u32) -> bool {
    let number = contact_of(first, second);
    return number != 0u && contacts[number - 1u].is_excused != 0u;
}

// Marks the contact of two features as found, and makes it if there is none. Past the capacity it is only counted.
fn note(first: u32, second: u32, radius: f32) {
    var number = contact_of(first, second);
    if number == 0u {
        number = atomicAdd(&counts.contacts, 1u) + 1u;
        if number > launch.terms.capacity {
            atomicStore(&counts.lost_in, launch.index + 2u);
            return;
        }
        var contact = Contact();
        contact.features = vec2u(first, second);
        contact.next = heads[first];
        contact.radius = radius;
        contacts[number - 1u] = contact;
        heads[first] = number;
    }
    contacts[number - 1u].found_in = launch.index + 1u;
}

fn examine(first: u32, second: u32, bounds: Bounds) {
    let a = features[first];
    let b = features[second];
    let thinning = select(0.0, shapes[a.shape].thinning, a.shape == b.shape);
    // A ball meets a face's edge as a corner meets the face, and a solid collider in the nodes' own pass.
    let is_ball_on_rim = a.is_loose != b.is_loose && select(is_point(b), is_point(a), a.is_loose != 0u);
    let is_left_to_nodes = is_point(a) && shapes[b.shape].is_solid != 0u;
    let is_near = overlaps(padded(bounds, -thinning), boxes[level_start(launch.terms.depth) + second]);
    if !may_touch(a, b) || is_ball_on_rim || is_left_to_nodes || !is_near { return; }

    // Features that a plane parts before a step and after it do not meet on the way.
    let pair = pair_of(a, b);
    let starts = starts_of(pair.points);
    let steps = steps_of(pair.points);
    let gap = gap_of(pair.are_edges, starts, vec3f());
    let travel = travel_of(pair.are_edges, steps);
    let clearance = least_of(opposed(pair.are_edges, gap.normal * (starts + steps)));
    let least_gap = max(min(gap.distance, clearance), gap.distance - travel);
    let are_bare = (a.is_loose | b.is_loose) == 0u;
    let is_left_to_corners = pair.are_edges && are_bare && any(gap.weights == vec4f()) && travel < SLOW * gap.distance;
    var radius = a.radius + b.radius - thinning;
    if least_gap >= reach_of(radius) || is_left_to_corners { return; }
    if shapes[a.shape].component == shapes[b.shape].component {
        radius = radius_when_joined(pair, radius, a.shape == b.shape && are_bare);
    }
    if radius == 0.0 || least_gap >= reach_of(radius) { return; }
    if launch.terms.verifies == 0u {
        note(first, second, radius);
    } else if approach(pair.are_edges, starts, steps, gap, GRAZING * min(radius, gap.distance)).share < 1.0 && !is_excused(first, second) {
        atomicStore(&counts.is_forced, 1u);
    }
}

@compute @workgroup_size(GROUP)
fn find(@builtin(global_invocation_id) id: vec3u) {
    let feature = item_of(id);
    let terms = launch.terms;
    if feature == NONE || is_lost() || (terms.verifies != 0u && atomicLoad(&counts.jolted_in) != launch.index + 1u) { return; }
    let bounds = bounds_of(features[feature]);
    let is_of_collider = shapes[features[feature].shape].component == NONE;
    // An edge meets the edges after it, and a corner the faces. Colliders do not meet each other.
    var walk = walk_of(bounds, feature + 1u, select(terms.first_corner, 0u, is_of_collider), terms.depth);
    if feature >= terms.first_corner {
        walk = walk_of(bounds, 0u, select(terms.first_edge, terms.collider_faces, is_of_collider), terms.depth);
    }
    for (var other = next_leaf(&walk); other != NONE; other = next_leaf(&walk)) {
        examine(feature, other, bounds);
    }
}

// Whether the segment from the origin to `at[0]` passes through the face of the other three.
fn pierces(at: mat4x3f) -> bool {
    let normal = cross(at[2] - at[1], at[3] - at[1]);
    let turns = at[0] * mat3x3f(cross(at[1], at[2]), cross(at[2], at[3]), cross(at[3], at[1]));
    return dot(at[1], normal) * dot(at[1] - at[0], normal) < 0.0 && (all(turns > vec3f()) || all(turns < vec3f()));
}

// What crosses itself as it is made is meant to.
fn are_embedded(edge: Feature, face: Feature) -> bool {
    let start = points[edge.points.x].rest;
    let at = mat4x3f(
        points[edge.points.y].rest - start,
        points[face.points.x].rest - start,
        points[face.points.y].rest - start,
        points[face.points.z].rest - start,
    );
    let from_start = gap_of(false, mat4x3f(vec3f(), at[1], at[2], at[3]), vec3f()).distance;
    return pierces(at) || min(from_start, gap_of(false, at, vec3f()).distance) < shapes[edge.shape].radius;
}

// Counts the faces that an edge passes through before the drift.
@compute @workgroup_size(GROUP)
fn count_crossings(@builtin(global_invocation_id) id: vec3u) {
    let feature = item_of(id);
    if feature == NONE || is_lost() { return; }
    let edge = features[feature];
    let start = edge.points.x;
    var walk = walk_of(around(place_of(start), place_of(edge.points.y)), 0u, launch.terms.first_edge, launch.terms.depth);
    for (var other = next_leaf(&walk); other != NONE; other = next_leaf(&walk)) {
        let face = features[other];
        if !may_touch(edge, face) || (shapes[edge.shape].is_solid | shapes[face.shape].is_solid) != 0u { continue; }
        let at = mat4x3f(
            way_between(start, edge.points.y),
            way_between(start, face.points.x),
            way_between(start, face.points.y),
            way_between(start, face.points.z),
        );
        if !pierces(at) || (edge.shape == face.shape && are_embedded(edge, face)) { continue; }
        atomicAdd(&counts.crossings[launch.closes], 1u);
        let are_surfaces = edge.is_loose == 0u && max(shapes[edge.shape].component, shapes[face.shape].component) != NONE;
        if opens() && are_surfaces { atomicStore(&counts.is_tangled, 1u); }
    }
}
