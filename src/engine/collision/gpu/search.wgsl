// Finds the features that the coming drifts may bring together. The tree's leaves are all the faces and then all the edges, and a
// thread walks it for each edge and each corner. Each kind has the bodies' features first, and then the colliders'.

struct Terms {
    depth: u32,
    collider_faces: u32,
    first_edge: u32,
    first_corner: u32,
    shape_count: u32,
    capacity: u32,
    // Whether the contacts have been solved, and so it must also be seen that this drift takes nothing through anything.
    is_solved: u32,
    // How many it looks along.
    drifts: u32,
    point_count: u32,
    // The least of any two features, in m.
    thinning: f32,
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

const FIRST_SEARCH = 1u;

fn reach_of(radius: f32) -> f32 {
    return radius + min(SPECULATIVE_SHARE * radius, MOST_SPECULATIVE_GAP);
}

fn path_of(point: u32) -> Bounds {
    return around(place_of(point), place_of(point) + points[point].step * f32(launch.terms.drifts));
}

fn bounds_of(feature: Feature) -> Bounds {
    let core = joined(joined(path_of(feature.points.x), path_of(feature.points.y)), path_of(feature.points.z));
    // Far from the origin, rounding misplaces it.
    return padded(core, reach_of(feature.radius) + 2e-7 * length(core.low));
}

fn this_search() -> u32 {
    return search_number(launch.terms.is_solved != 0u);
}

// The closing kick makes no search, but needs the tree for its crossings.
fn is_due() -> bool {
    return closes() || atomicLoad(&counts.search) == this_search();
}

var<workgroup> group_is_due: bool;

// The same, in a way that WGSL knows to be alike for all of a workgroup.
fn is_due_for_all(thread: u32) -> bool {
    if thread == 0u { group_is_due = is_due(); }
    return workgroupUniformLoad(&group_is_due);
}

// Every feature would then be near every other.
fn is_blowing_up(feature: Feature) -> bool {
    let steps = mat3x3f(points[feature.points.x].step, points[feature.points.y].step, points[feature.points.z].step);
    let spread = max(distance(steps[0], steps[1]), distance(steps[0], steps[2]));
    return shapes[feature.shape].component != NONE && !(spread <= BLOWING_UP * feature.spacing);
}

// Also notes the points' paths.
@compute @workgroup_size(GROUP)
fn bound(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    if !is_due_for_all(thread) { return; }
    var bounds = NOWHERE;
    if item_of(id) != NONE {
        bounds = bounds_of(features[id.x]);
        if is_blowing_up(features[id.x]) { atomicStore(&counts.lost_in, FIRST_SEARCH); }
        for (var point = id.x; point < launch.terms.point_count; point += launch.count) {
            points[point].path = Path(points[point].offset + points[point].step, launch.terms.drifts - 1u, points[point].step);
        }
    }
    fit_leaf(id.x, bounds, launch.terms.depth);
}

@compute @workgroup_size(TOP_THREADS)
fn fit_top(@builtin(local_invocation_index) thread: u32) {
    if is_due_for_all(thread) { fit_top_levels(thread, launch.terms.first_corner, launch.terms.depth); }
}

fn is_lost() -> bool {
    let lost_in = atomicLoad(&counts.lost_in);
    return lost_in != 0u && lost_in <= this_search();
}

fn is_point(feature: Feature) -> bool {
    return feature.points.x == feature.points.y;
}

fn are_admitted(a: Feature, b: Feature) -> bool {
    let bit = a.shape * launch.terms.shape_count + b.shape;
    return ((admissions[bit / 32u] >> (bit % 32u)) & 1u) != 0u;
}

fn may_touch(a: Feature, b: Feature) -> bool {
    let share_a_point = any(a.points == b.points.xxx) || any(a.points == b.points.yyy) || any(a.points == b.points.zzz);
    return !share_a_point && are_admitted(a, b);
}

fn is_end_on(edge: vec3f, gap: Gap) -> bool {
    return abs(dot(edge, gap.normal)) > END_ON * length(edge);
}

// The distance between their cores when they touch, as `FeaturePair::radius_when_joined` has it. Zero if they never do.
fn radius_when_joined(pair: Pair, radius: f32, is_one_mesh: bool, are_bare: bool) -> f32 {
    let rest = rests_of(pair.points);
    let gap = gap_of(pair.are_edges, rest, vec3f());
    let at_rest = gap.distance;
    let are_end_on = pair.are_edges && is_end_on(rest[1] - rest[0], gap) && is_end_on(rest[3] - rest[2], gap);
    if at_rest >= radius * select(0.99, 1.0 / CLOSING_SHARE, is_one_mesh && (are_bare || are_end_on)) { return radius; }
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
            atomicStore(&counts.lost_in, this_search() + 1u);
            return;
        }
        var contact = Contact();
        contact.features = vec2u(first, second);
        contact.next = heads[first];
        contact.radius = radius;
        contacts[number - 1u] = contact;
        heads[first] = number;
    }
    contacts[number - 1u].found_in = this_search();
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
    let paths = steps * f32(launch.terms.drifts);
    let gap = gap_of(pair.are_edges, starts, vec3f());
    let travel = travel_of(pair.are_edges, paths);
    let clearance = least_of(opposed(pair.are_edges, gap.normal * (starts + paths)));
    let least_gap = max(min(gap.distance, clearance), gap.distance - travel);
    let are_bare = (a.is_loose | b.is_loose) == 0u;
    let is_left_to_corners = pair.are_edges && are_bare && any(gap.weights == vec4f()) && travel < SLOW * gap.distance;
    var radius = a.radius + b.radius - thinning;
    if least_gap >= reach_of(radius) || is_left_to_corners { return; }
    if shapes[a.shape].component == shapes[b.shape].component {
        radius = radius_when_joined(pair, radius, a.shape == b.shape, are_bare);
    }
    if radius == 0.0 || least_gap >= reach_of(radius) { return; }
    note(first, second, radius);
    if launch.terms.is_solved != 0u && approach(pair.are_edges, starts, steps, gap, GRAZING * min(radius, gap.distance)).share < 1.0 {
        if !is_excused(first, second) && !are_clothes(a, b) { atomicStore(&counts.is_forced, 1u); }
    }
}

@compute @workgroup_size(GROUP)
fn find(@builtin(global_invocation_id) id: vec3u) {
    let feature = item_of(id);
    let terms = launch.terms;
    if feature == NONE || !is_due() || is_lost() { return; }
    let bounds = bounds_of(features[feature]);
    let is_of_collider = shapes[features[feature].shape].component == NONE;
    // An edge meets the edges after it, and a corner the faces. Colliders do not meet each other.
    var others = vec2u(feature + 1u, select(terms.first_corner, 0u, is_of_collider));
    if feature >= terms.first_corner { others = vec2u(0u, select(terms.first_edge, terms.collider_faces, is_of_collider)); }
    var walk = walk_of(padded(bounds, -terms.thinning), others.x, others.y, terms.depth);
    for (var other = next_leaf(&walk); other != NONE; other = next_leaf(&walk)) {
        examine(feature, other, bounds);
    }
}
