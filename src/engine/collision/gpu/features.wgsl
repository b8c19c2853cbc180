// The points of collision meshes, and the contacts of their features. Lengths are in m.

struct Point {
    // Before the drift, as the observer sees it.
    cell: vec3i,
    inverse_mass: f32,
    offset: vec3f,
    shape: u32,
    // What the drift will add, as things stand.
    step: vec3f,
    // Its inverse mass, or for a pin one that stands in while what it bears is added up. Zero for a collider's.
    response: f32,
    rest: vec3f,
    // A pin of a body's own.
    is_pin: u32,
    // What contact has added to its step.
    change: vec3f,
}

// A body or a collider.
struct Shape {
    // In rad/s.
    spin: vec3f,
    root_friction: f32,
    // `NONE` for a collider.
    component: u32,
    is_solid: u32,
    // As in a `CollisionMesh`.
    thinning: f32,
    radius: f32,
}

// Two features that have been near each other in this frame, as in `contact/law.rs`. The first is a corner if the second is a face.
struct Contact {
    // What the host gives and reads: the features; their `ContactCache`; and whether they pushed in the latest substep.
    features: vec2u,
    // Of the same first feature, counted from one.
    next: u32,
    has_pushed: u32,
    normal: vec3f,
    radius: f32,
    slip: vec3f,
    allowed_penetration: f32,
    // On the first feature in this frame, in N·s, and the sum of its sizes along the normal.
    impulse: vec3f,
    weight: f32,
    // Where the surfaces last met, as the observer saw it.
    place: vec3f,
    depth: f32,
    // In J; and the most that its overlap has lasted at.
    work: f32,
    lasting_depth: f32,
    // The kick that last found it, counted from one.
    found_in: u32,
    // Whether its features must pass through each other.
    is_excused: u32,
}

struct Counts {
    contacts: atomic<u32>,
    // The edges that pass through faces as the frame starts, and as it ends.
    crossings: array<atomic<u32>, 2>,
    // Whether two bodies' surfaces began it crossed, and whether any contact was forced.
    is_tangled: atomic<u32>,
    is_forced: atomic<u32>,
    // The last kick in which contact jolted a feature, counted from one.
    jolted_in: atomic<u32>,
    // The same of the first that does not search, since the attempt has blown up or run out of room.
    lost_in: atomic<u32>,
}

// A corner, an edge or a face. Its last point is repeated to make three.
struct Feature {
    points: vec3u,
    radius: f32,
    shape: u32,
    is_loose: u32,
    // Of its mesh.
    spacing: f32,
}
