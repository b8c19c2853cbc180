// Draws edges out of the faces that they pass through, by the `Crossing`s of `untangle.rs`.

// One end of such an edge.
struct CrossingEnd {
    // Its own, and then the face's.
    points: vec4u,
    descent: vec3f,
    // In m/s.
    speed: f32,
    other_end: u32,
}

// It is live while the edge still crosses.
fn crossing_row(end: CrossingEnd) -> Row {
    var row = Row();
    let at = seen_from(end.points.x, end.other_end, end.points.yzw);
    if closes() || !pierces(at) { return row; }
    let facing = cross(at[2] - at[1], at[3] - at[1]);
    let piercing = at[0] * (dot(at[1], facing) / dot(at[0], facing));
    row.points = end.points;
    row.weights = vec4f(1.0, -on_triangle(piercing, at[1], at[2], at[3]));
    row.normal = end.descent;
    row.least_parting = end.speed * launch.duration;
    row.eased = row.least_parting;
    row.is_live = 1u;
    return row;
}
