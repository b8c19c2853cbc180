// The points of collision meshes, and the contacts of their features. Lengths are in m.

struct Point {
    // Before the drift, as the observer sees it.
    cell: vec3i,
    inverse_mass: f32,
    offset: vec3f,
    // What the drift will add, as things stand.
    step: vec3f,
    // Its inverse mass, or for a pin one that stands in while what it bears is added up. Zero for a collider's.
    response: f32,
    rest: vec3f,
    // A pin of a body's own.
    is_pin: u32,
    // What contact has added to its step.
    change: vec3f,
    // Whether it is of a face that crosses another.
    is_tangled: u32,
    path: Path,
}

// Where the last search expects a point to go, if it goes on as it was.
struct Path {
    // Its offset after the present drift.
    end: vec3f,
    // For how many more drifts the search looked.
    drifts_left: u32,
    step: vec3f,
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
    is_worn: u32,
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
    // The search that last found it.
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
    // Clothes with clothes count for none of those. This is whether they end it crossed.
    are_clothes_tangled: atomic<u32>,
    // The latest search that has been asked for.
    search: atomic<u32>,
    // The first that is not made, since the attempt has blown up or run out of room.
    lost_in: atomic<u32>,
    // Of each point. They are here since a shader has only so many tables.
    sums: array<Sum>,
}

// What the rows of one iteration add up to at a point. It is in integers, so the order of threads does not matter.
struct Sum {
    // Of the sizes of its weights in the rows that act, in units of `SHARE`.
    share: atomic<i32>,
    // Of the changes in its step, in units of `step_unit`.
    change: array<atomic<i32>, 3>,
}

const SHARE = 1.0 / 1024.0;

// In m. It is a speed of about 1 µm/s, which leaves room for 2 km/s.
fn step_unit() -> f32 {
    return launch.duration / 1048576.0;
}

// A kick has two searches, one before its contacts are solved and one after. They are numbered from one, whether or not they are made:
//
// 1. `pose` asks for the first, if a point has strayed from its `Path` or come to the end of it.
// 2. `bound`, `fit_top` and `find` end at once unless it was asked for. If it was, they note new paths, and mark what they find.
// 3. `measure` makes a row of each contact that the latest search marked, or that holds something.
// 4. The last `settle` asks for the second, if solving has made a point stray.
fn search_number(is_solved: bool) -> u32 {
    return 2u * launch.index + 1u + u32(is_solved);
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
