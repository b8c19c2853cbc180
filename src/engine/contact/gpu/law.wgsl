// Makes each contact's row for the coming drift, as `law.rs` does.

// A contact's in the present substep. Lengths are in m, and a push is an impulse times the substep, in kg·m.
struct Row {
    points: vec4u,
    weights: vec4f,
    // From the second feature to the first.
    normal: vec3f,
    // The least that the relative step may have along that.
    least_parting: f32,
    // What a collider's turn adds to the step of its surface.
    rolled: vec3f,
    friction: f32,
    // What it has pushed the first feature by, across the normal and along it.
    braking: vec3f,
    lift: f32,
    // The way that its weights gave, before the drift.
    way: vec3f,
    overlap: f32,
    // Where the surfaces meet, from the origin.
    place: vec3f,
    // The overlap that stops being allowed, and the depth if pushing has not been mending that.
    eased: f32,
    lasting_depth: f32,
    // Whether it is solved, whether it acts in this iteration, and whether it has been near since an earlier substep.
    is_live: u32,
    acts: u32,
    is_known: u32,
}

// How much of an overlap a substep is to take back, by Baumgarte's stabilisation (1972).
fn recovery(depth: f32, radius: f32) -> f32 {
    return min(BAUMGARTE * depth, max(TOP_RECOVERY_RATE * radius, TOP_RECOVERY_SPEED) * launch.duration);
}

// Whether a pin holds its feature within the other, which cannot move either. So it is with a flag that is pinned to its pole.
fn is_held_inside(pair: Pair, starts: mat4x3f, radius: f32) -> bool {
    let own = pair.points;
    let are_fixed = vec4f(points[own.x].inverse_mass, points[own.y].inverse_mass, points[own.z].inverse_mass, points[own.w].inverse_mass) == vec4f();
    let are_first = vec4(true, pair.are_edges, false, false);
    var is_held = false;
    for (var pin = 0u; pin < 4u; pin++) {
        let are_beside = are_first == vec4(are_first[pin]);
        if points[own[pin]].is_pin != 0u && all(are_beside | are_fixed) {
            let at = starts[pin];
            let pin_alone = mat4x3f(
                select(starts[0], at, are_beside.x),
                select(starts[1], at, are_beside.y),
                select(starts[2], at, are_beside.z),
                select(starts[3], at, are_beside.w),
            );
            is_held |= gap_of(pair.are_edges, pin_alone, vec3f()).distance < radius;
        }
    }
    return is_held;
}

// The gap as the drift would leave it, along the normal of the first touch.
fn sweep(are_edges: bool, starts: mat4x3f, steps: mat4x3f, start: Gap, radius: f32) -> Gap {
    let hit = approach(are_edges, starts, steps, start, max(CORE * min(radius, start.distance), 0.0));
    let share = hit.share;
    var gap = hit.gap;
    if share < 1.0 && !are_edges && gap.distance < radius {
        // A corner that comes from above the face lands on it, even if it meets the edge first.
        let at = starts + steps * share;
        let facing = unit(cross(at[2] - at[1], at[3] - at[1]));
        let height = dot(starts * gap.weights, facing);
        if abs(height) > 0.8 * radius && height * dot(facing, gap.normal) > 0.0 { gap.normal = facing * sign(height); }
    }
    return Gap(gap.weights, gap.normal, dot((starts + steps) * gap.weights, gap.normal));
}

fn forget(contact: ptr<function, Contact>) {
    contact.slip = vec3f();
    contact.allowed_penetration = 0.0;
    contact.depth = 0.0;
}

// Whether the latest search found a contact, or it holds something.
fn is_wanted(index: u32) -> bool {
    let contact = &contacts[index];
    return contact.found_in == atomicLoad(&counts.search) || contact.has_pushed != 0u || contact.allowed_penetration != 0.0;
}

// Carries a contact's cache into the substep. The `last` row is that of the one before.
fn row_of(contact: ptr<function, Contact>, last: Row, is_wanted: bool) -> Row {
    var is_bearing = contact.has_pushed != 0u;
    contact.has_pushed = 0u;
    var row = Row();
    let first = features[contact.features.x];
    let second = features[contact.features.y];
    if !is_wanted || (launch.terms.crossing_ends > 0u && are_tangled(first, second)) {
        forget(contact);
        return row;
    }
    let pair = pair_of(first, second);
    let starts = starts_of(pair.points);
    let steps = steps_of(pair.points);
    let radius = contact.radius;
    if last.is_known == 0u { contact.is_excused = u32(is_held_inside(pair, starts, radius)); }
    row.is_known = 1u;
    if contact.is_excused != 0u { return row; }

    var side = select(vec3f(), contact.normal, is_bearing);
    let start = gap_of(pair.are_edges, starts, side);
    if opens() && abs(start.distance) > 2.0 * radius {
        // Something has moved them since they were cached.
        forget(contact);
        is_bearing = false;
        side = vec3f();
    } else if opens() {
        // Skins are fitted anew for each frame, so some overlap may be no motion's doing.
        contact.allowed_penetration = max(radius - start.distance - contact.depth * (1.0 - launch.forgiven), 0.0);
    }
    var gap: Gap;
    if travel_of(pair.are_edges, steps) < SLOW * start.distance {
        gap = gap_of(pair.are_edges, starts + steps, side);
    } else {
        gap = sweep(pair.are_edges, starts, steps, start, radius);
    }
    contact.normal = gap.normal;
    let is_on_rims = pair.are_edges && (first.is_loose | second.is_loose) == 0u;
    if (is_on_rims && any(gap.weights == vec4f())) || contact.depth > 2.0 * radius {
        forget(contact);
        return row;
    }

    row.points = pair.points;
    row.weights = gap.weights;
    row.normal = gap.normal;
    row.rolled = cross(shapes[first.shape].spin + shapes[second.shape].spin, gap.normal) * (radius * launch.duration);
    row.friction = shapes[first.shape].root_friction * shapes[second.shape].root_friction;
    row.way = starts * gap.weights;
    row.overlap = radius - dot(row.way, gap.normal);
    let on_first = starts[1] * select(0.0, gap.weights.y, pair.are_edges);
    row.place = place_of(pair.points.x) + on_first - gap.normal * first.radius + launch.fallen;
    if !opens() {
        contact.slip = select(vec3f(), contact.slip + (starts * last.weights - last.way - row.rolled), is_bearing);
    }
    contact.slip -= gap.normal * dot(contact.slip, gap.normal);

    var allowed = max(min(contact.allowed_penetration, row.overlap), 0.0);
    if !closes() {
        row.eased = min(allowed, max(EASING_RATE * allowed, LEAST_EASING_SPEED) * launch.duration);
        allowed -= row.eased;
    }
    let depth = row.overlap - allowed;
    let has_lasted = contact.depth - max(depth, 0.0) < 0.5 * recovery(contact.depth, radius);
    row.lasting_depth = select(0.0, clamp(depth, 0.0, contact.depth), has_lasted);
    contact.allowed_penetration = allowed;
    contact.depth = max(depth, 0.0);

    // What earlier substeps left acts as a force, so it shares in a half kick. A speculative contact lets its gap close, and no more.
    row.least_parting = select(depth * select(1.0, launch.kick, is_bearing), launch.kick * recovery(depth, radius), depth > 0.0);
    // The closing kick looks past the end of the frame, so it must not make an impact early.
    row.is_live = u32(!closes() || is_bearing || depth >= -TOUCHING);
    return row;
}
