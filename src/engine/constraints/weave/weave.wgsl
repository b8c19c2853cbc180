// Woven triangles, as in `kernels.rs`. A vector of three is of the warp, the weft and the shear.

const SHEAR = 2u;

struct Terms {
    is_first_round: u32,
    lead: f32,
}

// As in a `Block`. Each column of `weights` is a thread's.
struct Triangle {
    nodes: vec3u,
    has_threads: u32,
    weights: mat2x2f,
    stiffnesses: vec3f,
    damping: f32,
    pushed_stiffnesses: vec3f,
    time_scales: vec3f,
    mobilities: vec3f,
}

struct Loads {
    latest: array<f32, 3>,
    impulses: array<f32, 3>,
    shifts: array<f32, 3>,
}

@group(0) @binding(3) var<storage, read_write> triangles: array<Triangle>;
// Beyond what the material gives, at the start of the frame.
@group(0) @binding(4) var<storage, read_write> start_errors: array<array<f32, 3>>;
// In the last kick.
@group(0) @binding(5) var<storage, read_write> strains: array<array<f32, 3>>;
@group(0) @binding(6) var<storage, read_write> loads: array<Loads>;
// Of the warp and the weft, if there is hysteresis.
@group(0) @binding(7) var<storage, read_write> histories: array<array<SetHistory, 2>>;

// Of a unit length of thread that is now some vector.
struct Stretch {
    strain: f32,
    direction: vec3f,
    inverse_length: f32,
}

fn stretch_of(thread: vec3f) -> Stretch {
    let size = length(thread);
    let faded = (size * size + CRUSHED * CRUSHED) * (0.5 / CRUSHED);
    let inverse_length = 1.0 / max(size, CRUSHED);
    return Stretch(select(size, faded, size < CRUSHED) - 1.0, thread * inverse_length, inverse_length);
}

fn shear_gradient(own: Stretch, other: Stretch) -> vec3f {
    let along = select(dot(own.direction, other.direction), 0.0, own.strain < CRUSHED - 1.0);
    return (other.direction - own.direction * along) * own.inverse_length;
}

// Load over strain, in J.
fn stiffness_of(index: u32, part: u32, strain: f32) -> f32 {
    let stiffness = triangles[index].stiffnesses[part];
    if part == SHEAR {
        let root = sqrt(1.0 - strain * strain * HARDENING);
        return stiffness / (root * sqrt(root));
    }
    return select(stiffness, triangles[index].pushed_stiffnesses[part], strain < 0.0);
}

// Whether the substep is too long to follow a strain.
fn is_stiff(index: u32, part: u32) -> bool {
    return triangles[index].time_scales[part] < launch.duration / (1.001 * STABLE_RADIANS);
}

// The load of a spring and a damper.
fn force(index: u32, part: u32, strain: f32) -> f32 {
    let before = select(strains[index][part], strain, opens());
    strains[index][part] = strain;
    let time_scale = triangles[index].time_scales[part] / launch.duration;
    let viscosity = time_scale * min(2.0 * triangles[index].damping, time_scale * MOST_DAMPING);
    return stiffness_of(index, part, strain) * (strain + (strain - before) * viscosity);
}

// Of a strain of which so much is `owed`, and which yields by so much for each J of load.
fn update_shift(index: u32, part: u32, strain: f32, owed: f32, yielding: f32) -> f32 {
    let squared_time = launch.duration * launch.duration;
    let last = loads[index].shifts[part] * squared_time;
    if launch.terms.is_first_round == 0u || opens() { return last; }
    let load = loads[index].latest[part];
    let stiffness = stiffness_of(index, part, select(load, strain, part == SHEAR));
    let residual = owed - load / max(stiffness, TINY);
    let firmest = select(triangles[index].stiffnesses[part], stiffness, part == SHEAR);
    let compliance_ratio = 2.0 / max(firmest, TINY) / max(yielding, TINY);
    let share = min((1.0 + compliance_ratio) * KEPT_SHIFT, 1.0);
    let shift = select(0.0, (last + residual) * share, load != 0.0);
    loads[index].shifts[part] = shift / squared_time;
    return shift;
}

// The part of a projected strain that is not to be removed in this kick.
fn excused(index: u32, part: u32, strain: f32) -> f32 {
    if launch.has_hysteresis == 0u || part == SHEAR || histories[index][part].takes_set == 0u {
        if launch.forgiven > 0.0 { return start_errors[index][part] * launch.forgiven; }
        return 0.0;
    }
    if launch.terms.is_first_round != 0u {
        let start = start_errors[index][part];
        let given = max(loads[index].latest[part], 0.0) / max(triangles[index].stiffnesses[part], TINY);
        histories[index][part] = take_set(histories[index][part], start, select(strain - given, start, opens()));
    }
    return histories[index][part].latest_set;
}

// Finds the load of a strain that the drift would change by `growth`, and returns the impulse that is still to be applied, in J·s.
fn bear(index: u32, part: u32, strain: f32, growth: f32, mobility: f32) -> f32 {
    let is_first_round = launch.terms.is_first_round != 0u;
    let so_far = select(loads[index].latest[part], 0.0, is_first_round);
    var load = so_far;
    if is_stiff(index, part) {
        let owed = strain - excused(index, part, strain);
        let yielding = mobility * launch.duration * launch.duration;
        let unloaded = owed + update_shift(index, part, strain, owed, yielding) + growth / launch.kick + yielding * so_far;
        let stiffness = stiffness_of(index, part, select(unloaded, strain, part == SHEAR));
        load = unloaded / (1.0 / max(stiffness, TINY) + yielding);
    } else if is_first_round {
        load = force(index, part, strain);
        loads[index].shifts[part] = 0.0;
    }
    let impulse = (load - so_far) * kick_time();
    loads[index].latest[part] = load;
    loads[index].impulses[part] += impulse * launch.counted;
    return impulse;
}

// Returns a thread's pull along itself, in J·s. `step` is how it would change in the drift.
fn pull_thread(index: u32, part: u32, thread: vec3f, step: vec3f) -> vec3f {
    let now = stretch_of(thread);
    let at_end = stretch_of(thread + step);
    let lead = select(launch.terms.lead, 1.0, dot(step, step) > SHARP_TURN * SHARP_TURN);
    let direction = select(now.direction, mix(now.direction, at_end.direction, lead), is_stiff(index, part));
    return direction * bear(index, part, now.strain, at_end.strain - now.strain, triangles[index].mobilities[part]);
}

@compute @workgroup_size(GROUP)
fn project(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE { return; }
    let own = triangles[index].nodes;
    let weights = triangles[index].weights;
    let mobilities = triangles[index].mobilities;
    let first = nodes[own.x].velocity;
    let threads = mat2x3f(edge_between(own.x, own.y), edge_between(own.x, own.z)) * weights;
    let steps = mat2x3f(nodes[own.y].velocity - first, nodes[own.z].velocity - first) * weights * launch.duration;

    let warp = stretch_of(threads[0]);
    let weft = stretch_of(threads[1]);
    let shear = dot(warp.direction, weft.direction);
    let end_shear = dot(stretch_of(threads[0] + steps[0]).direction, stretch_of(threads[1] + steps[1]).direction);
    let by_warp = shear_gradient(warp, weft);
    let by_weft = shear_gradient(weft, warp);
    let mobility = dot(mobilities, vec3f(dot(by_warp, by_warp), dot(by_weft, by_weft), 2.0 * dot(by_warp, by_weft)));
    var pulls = mat2x3f(by_warp, by_weft) * bear(index, SHEAR, shear, end_shear - shear, mobility);

    // The threads have the last word. They cross nearly at right angles, so neither need wait for the other.
    if triangles[index].has_threads != 0u {
        let slowing = pulls * mat2x2f(mobilities.xz, mobilities.zy) * launch.duration;
        pulls[0] += pull_thread(index, 0u, threads[0], steps[0] - slowing[0]);
        pulls[1] += pull_thread(index, 1u, threads[1], steps[1] - slowing[1]);
    }
    let on_edges = pulls * transpose(weights);
    nodes[own.x].velocity += (on_edges[0] + on_edges[1]) * nodes[own.x].inverse_mass;
    nodes[own.y].velocity -= on_edges[0] * nodes[own.y].inverse_mass;
    nodes[own.z].velocity -= on_edges[1] * nodes[own.z].inverse_mass;
}
