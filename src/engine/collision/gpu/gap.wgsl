// The gap between two features, as in `gap.rs`. Both are given by four points: a corner and then a face, or two edges.

struct Pair {
    are_edges: bool,
    points: vec4u,
}

struct Gap {
    // With these, the four points add up to the way from the second feature to the first.
    weights: vec4f,
    normal: vec3f,
    // Negative if they have passed through each other.
    distance: f32,
}

fn pair_of(first: Feature, second: Feature) -> Pair {
    let are_edges = second.points.y == second.points.z;
    return Pair(are_edges, select(vec4u(first.points.x, second.points), vec4u(first.points.xy, second.points.xy), are_edges));
}

fn way_between(a: u32, b: u32) -> vec3f {
    return vec3f(points[b].cell - points[a].cell) * CELL + (points[b].offset - points[a].offset);
}

// From the origin.
fn place_of(point: u32) -> vec3f {
    return vec3f(points[point].cell) * CELL + points[point].offset;
}

// From the first.
fn starts_of(own: vec4u) -> mat4x3f {
    return mat4x3f(vec3f(), way_between(own.x, own.y), way_between(own.x, own.z), way_between(own.x, own.w));
}

fn steps_of(own: vec4u) -> mat4x3f {
    let first = points[own.x].step;
    return mat4x3f(vec3f(), points[own.y].step - first, points[own.z].step - first, points[own.w].step - first);
}

fn rests_of(own: vec4u) -> mat4x3f {
    let first = points[own.x].rest;
    return mat4x3f(vec3f(), points[own.y].rest - first, points[own.z].rest - first, points[own.w].rest - first);
}

// `side` is a recent normal, by which a crossing is noticed; or zero.
fn gap_of(are_edges: bool, at: mat4x3f, side: vec3f) -> Gap {
    var weights: vec4f;
    var across: vec3f;
    if are_edges {
        let along = on_segments(at[0], at[1], at[2], at[3]);
        weights = vec4f(1.0 - along.x, along.x, along.y - 1.0, -along.y);
        across = cross(at[1] - at[0], at[3] - at[2]);
    } else {
        weights = vec4f(1.0, -on_triangle(at[0], at[1], at[2], at[3]));
        across = cross(at[2] - at[1], at[3] - at[1]);
    }
    let way = at * weights;
    if length(way) <= 1e-9 {
        return Gap(weights, select(side, unit(across + vec3f(0.0, 1e-14, 0.0)), all(side == vec3f())), 0.0);
    }
    // They can only have crossed where both have an inside.
    let distance = select(length(way), -length(way), dot(way, side) < 0.0 && all(weights != vec4f()));
    return Gap(weights, way / distance, distance);
}

// Something of each point of the first feature, less the same of each of the second.
fn opposed(are_edges: bool, values: vec4f) -> vec4f {
    return select(values.xxxx - values.yzww, values.xxyy - values.zwzw, are_edges);
}

fn least_of(values: vec4f) -> f32 {
    return min(min(values.x, values.y), min(values.z, values.w));
}

// The most that any point of one feature moves relative to any of the other.
fn travel_of(are_edges: bool, steps: mat4x3f) -> f32 {
    let parts = transpose(steps);
    let x = opposed(are_edges, parts[0]);
    let y = opposed(are_edges, parts[1]);
    let z = opposed(are_edges, parts[2]);
    return sqrt(-least_of(-(x * x + y * y + z * z)));
}

// How far through their steps two features are, from 0 to 1, and their gap then.
struct Approach {
    share: f32,
    gap: Gap,
}

// Advances from a gap in strides that cannot bring the features within `limit` of each other (Mirtich 1996), until they are about
// that near or the strides run out.
fn approach(are_edges: bool, starts: mat4x3f, steps: mat4x3f, start: Gap, limit: f32) -> Approach {
    var gap = start;
    var share = 0.0;
    for (var stride = 0u; stride < u32(STRIDES) && share < 1.0 && gap.distance > 1.1 * limit; stride++) {
        let room = opposed(are_edges, gap.normal * starts) - limit;
        let closing = -opposed(are_edges, gap.normal * steps);
        let reached = select(vec4f(1.0), room / max(closing, vec4f(TINY)), (room < closing) & (closing > vec4f()));
        share = max(share, least_of(reached));
        gap = gap_of(are_edges, starts + steps * share, gap.normal);
    }
    return Approach(share, gap);
}

// Whether the segment from the origin to `at[0]` passes through the face of the other three.
fn pierces(at: mat4x3f) -> bool {
    let normal = cross(at[2] - at[1], at[3] - at[1]);
    let turns = at[0] * mat3x3f(cross(at[1], at[2]), cross(at[2], at[3]), cross(at[3], at[1]));
    return dot(at[1], normal) * dot(at[1] - at[0], normal) < 0.0 && (all(turns > vec3f()) || all(turns < vec3f()));
}

// The end of an edge and the corners of a face, from the start of that edge.
fn seen_from(start: u32, end: u32, face: vec3u) -> mat4x3f {
    return mat4x3f(way_between(start, end), way_between(start, face.x), way_between(start, face.y), way_between(start, face.z));
}

fn has_tangled_point(feature: Feature) -> bool {
    let own = feature.points;
    return (points[own.x].is_tangled | points[own.y].is_tangled | points[own.z].is_tangled) != 0u;
}

// Contact would keep a crossing as it is, so it is left out where there is one.
fn are_tangled(first: Feature, second: Feature) -> bool {
    return has_tangled_point(first) && has_tangled_point(second);
}

fn are_clothes(first: Feature, second: Feature) -> bool {
    return (shapes[first.shape].is_worn & shapes[second.shape].is_worn) != 0u;
}
