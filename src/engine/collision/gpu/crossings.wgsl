// Finds where edges pass through faces before the drift, with the tree of `search.wgsl`.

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

// Through the faces from `first` until `end` whose cores may be within these bounds.
fn walk_among_faces(bounds: Bounds, first: u32, end: u32) -> Walk {
    return walk_of(padded(bounds, -0.5 * launch.terms.thinning), first, end, launch.terms.depth);
}

@compute @workgroup_size(GROUP)
fn count_crossings(@builtin(global_invocation_id) id: vec3u) {
    let feature = item_of(id);
    if feature == NONE || is_lost() { return; }
    let edge = features[feature];
    var walk = walk_among_faces(around(place_of(edge.points.x), place_of(edge.points.y)), 0u, launch.terms.first_edge);
    for (var other = next_leaf(&walk); other != NONE; other = next_leaf(&walk)) {
        let face = features[other];
        if !may_touch(edge, face) || (shapes[edge.shape].is_solid | shapes[face.shape].is_solid) != 0u { continue; }
        if !pierces(seen_from(edge.points.x, edge.points.y, face.points)) { continue; }
        if edge.shape == face.shape && are_embedded(edge, face) { continue; }
        if are_clothes(edge, face) {
            if closes() { atomicStore(&counts.are_clothes_tangled, 1u); }
            continue;
        }
        atomicAdd(&counts.crossings[launch.closes], 1u);
        let are_surfaces = edge.is_loose == 0u && max(shapes[edge.shape].component, shapes[face.shape].component) != NONE;
        if opens() && are_surfaces { atomicStore(&counts.is_tangled, 1u); }
    }
}

// Whether any edge of the first face passes through the second, other than at a corner that they share.
fn passes_through(wing: vec3u, face: vec3u) -> bool {
    var passes = false;
    for (var corner = 0u; corner < 3u; corner++) {
        let start = wing[corner];
        let end = wing[(corner + 1u) % 3u];
        passes |= all((face != vec3u(start)) & (face != vec3u(end))) && pierces(seen_from(start, end, face));
    }
    return passes;
}

// Notes each two faces of clothes that cross, as if they were a contact.
@compute @workgroup_size(GROUP)
fn list_crossed_faces(@builtin(global_invocation_id) id: vec3u) {
    let feature = item_of(id);
    if feature == NONE || is_lost() { return; }
    let face = features[feature];
    let corners = mat3x3f(place_of(face.points.x), place_of(face.points.y), place_of(face.points.z));
    let bounds = joined(around(corners[0], corners[1]), around(corners[0], corners[2]));
    var walk = walk_among_faces(bounds, feature + 1u, launch.terms.collider_faces);
    for (var other = next_leaf(&walk); other != NONE; other = next_leaf(&walk)) {
        let theirs = features[other];
        if !are_clothes(face, theirs) || !are_admitted(face, theirs) { continue; }
        if passes_through(face.points, theirs.points) || passes_through(theirs.points, face.points) { note(feature, other, 0.0); }
    }
}
