// Projected Jacobi iteration over the contacts' rows. Each keeps the sum of its pushes and clamps that, so a push can be taken back.

struct Terms {
    // The first rows are of these, and their contacts are blank.
    crossing_ends: u32,
}

@group(0) @binding(1) var<storage, read_write> points: array<Point>;
@group(0) @binding(2) var<storage, read_write> features: array<Feature>;
@group(0) @binding(3) var<storage, read_write> shapes: array<Shape>;
@group(0) @binding(4) var<storage, read_write> contacts: array<Contact>;
@group(0) @binding(5) var<storage, read_write> counts: Counts;
@group(0) @binding(6) var<storage, read_write> ends: array<CrossingEnd>;
@group(0) @binding(7) var<storage, read_write> rows: array<Row>;

// Also shares for the first iteration.
@compute @workgroup_size(GROUP)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index >= atomicLoad(&counts.contacts) { return; }
    if index < launch.terms.crossing_ends {
        rows[index] = crossing_row(ends[index]);
    } else if rows[index].is_known != 0u || is_wanted(index) {
        var contact = contacts[index];
        rows[index] = row_of(&contact, rows[index], is_wanted(index));
        contacts[index] = contact;
    }
    share_row(index);
}

// Of the first feature's surface, relative to the second's.
fn relative_step(index: u32) -> vec3f {
    return steps_of(rows[index].points) * rows[index].weights - rows[index].rolled;
}

// What friction is to stop: the sliding, and a share of what has slipped before.
fn sliding(index: u32, step: vec3f) -> vec3f {
    let normal = rows[index].normal;
    return step - normal * dot(step, normal) + contacts[index].slip * (BAUMGARTE * launch.kick);
}

// Finds whether a row acts, and so how many each point must answer to.
fn share_row(index: u32) {
    if rows[index].is_live == 0u { return; }
    let acts = rows[index].lift > 0.0 || dot(relative_step(index), rows[index].normal) < rows[index].least_parting;
    rows[index].acts = u32(acts);
    if !acts { return; }
    for (var corner = 0u; corner < 4u; corner++) {
        let point = rows[index].points[corner];
        if points[point].response > 0.0 {
            atomicAdd(&counts.sums[point].share, i32(ceil(abs(rows[index].weights[corner]) / SHARE)));
        }
    }
}

@compute @workgroup_size(GROUP)
fn share(@builtin(global_invocation_id) id: vec3u) {
    if item_of(id) != NONE { share_row(id.x); }
}

// The change in a row's relative step for a push, in 1/kg, if all that share its points push alike.
fn mobility_of(index: u32) -> f32 {
    var mobility = 0.0;
    for (var corner = 0u; corner < 4u; corner++) {
        let point = rows[index].points[corner];
        let leverage = max(f32(atomicLoad(&counts.sums[point].share)) * SHARE, LEAST_LEVERAGE);
        mobility += abs(rows[index].weights[corner]) * leverage * points[point].inverse_mass;
    }
    return mobility;
}

@compute @workgroup_size(GROUP)
fn push(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE || rows[index].acts == 0u { return; }
    let mobility = mobility_of(index);
    if mobility == 0.0 { return; }
    let step = relative_step(index);
    let normal = rows[index].normal;
    var lift = max(rows[index].lift + (rows[index].least_parting - dot(step, normal)) / mobility, 0.0);
    if index < launch.terms.crossing_ends {
        lift = min(lift, rows[index].least_parting * launch.duration / (RISE_TIME * mobility));
    }
    // Coulomb's law: friction stops the sliding, if the normal impulse allows that much.
    let braking = capped(rows[index].braking - sliding(index, step) / mobility, rows[index].friction * lift);

    let extra = normal * (lift - rows[index].lift) + (braking - rows[index].braking);
    rows[index].lift = lift;
    rows[index].braking = braking;
    for (var corner = 0u; corner < 4u; corner++) {
        let point = rows[index].points[corner];
        let change = vec3i(round(extra * (rows[index].weights[corner] * points[point].response / step_unit())));
        if any(change != vec3i()) {
            atomicAdd(&counts.sums[point].change[0], change.x);
            atomicAdd(&counts.sums[point].change[1], change.y);
            atomicAdd(&counts.sums[point].change[2], change.z);
        }
    }
}

// Takes note of the rows that have pushed.
@compute @workgroup_size(GROUP)
fn account(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE || rows[index].is_live == 0u { return; }
    let row = rows[index];
    let step = relative_step(index);
    let contact = &contacts[index];
    let parting = dot(step, row.normal);
    // One that has not pushed may have been taken by surprise in the last iteration, and be about to cross.
    let is_forced = select(row.overlap - min(parting, 0.0) > FORCED * contact.radius, row.overlap - parting > contact.radius, row.lift == 0.0);
    if is_forced && index >= launch.terms.crossing_ends && !are_clothes(features[contact.features.x], features[contact.features.y]) {
        atomicStore(&counts.is_forced, 1u);
    }
    if row.lift == 0.0 { return; }
    if length(row.braking) >= 0.9995 * row.friction * row.lift {
        // What friction could not stop is forgiven, so that the anchor follows.
        let own = row.points;
        let inverse_masses = vec4f(points[own.x].inverse_mass, points[own.y].inverse_mass, points[own.z].inverse_mass, points[own.w].inverse_mass);
        let stopped = length(row.braking) * dot(abs(row.weights), inverse_masses);
        contact.slip *= stopped / max(stopped + length(sliding(index, step)), TINY);
    }
    let to_impulse = launch.counted / launch.duration;
    contact.has_pushed = 1u;
    contact.impulse += (row.normal * row.lift + row.braking) * to_impulse;
    contact.weight += row.lift * to_impulse;
    contact.place = row.place;
    contact.work += row.lift * row.eased / (launch.duration * launch.duration);
    contact.lasting_depth = max(contact.lasting_depth, row.lasting_depth);
}
