// What every kernel is told: its kick, its items, and its own shader's terms.

const GROUP = 64u;
const NONE = 0xffffffffu;

// Keeps a division finite.
const TINY = 1e-30;

struct Launch {
    // As in a `Substep`.
    duration: f32,
    kick: f32,
    counted: f32,
    forgiven: f32,
    // In m/s²; and the kick's place in the frame.
    gravity: vec3f,
    index: u32,
    // How far the observer has moved before the drift, in m.
    fallen: vec3f,
    closes: u32,
    // Its velocity during the drift, in m/s; and the time since the frame began, in s.
    falling: vec3f,
    time: f32,
    // In m/s; and the length of the frame, in s.
    wind: vec3f,
    seconds: f32,
    // The items that it is for.
    first: u32,
    count: u32,
    // Whether there is a `Hysteresis`, and what it is until the end of the drift.
    has_hysteresis: u32,
    softening: f32,
    plasticity: f32,
    creep: f32,
    recovery: f32,
    @align(128) terms: Terms,
}

@group(0) @binding(0) var<uniform> launch: Launch;

// A thread's item, or `NONE`.
fn item_of(id: vec3u) -> u32 {
    return select(NONE, launch.first + id.x, id.x < launch.count);
}

fn opens() -> bool {
    return launch.index == 0u;
}

fn closes() -> bool {
    return launch.closes != 0u;
}

// How long forces act for, in s.
fn kick_time() -> f32 {
    return launch.duration * launch.kick;
}

// The observer's velocity before gravity acts in this kick, in m/s.
fn earlier_falling() -> vec3f {
    return launch.falling - launch.gravity * kick_time();
}

// As in `gpu/mod.rs`.
struct SetHistory {
    takes_set: u32,
    is_signed: u32,
    start_set: f32,
    peak: f32,
    trough: f32,
    latest_set: f32,
    start_given: f32,
    given: f32,
}

// As `Hysteresis::set`, of a thread whose error was `start_error` at the start of the frame.
fn take_set(history: SetHistory, start_error: f32, error: f32) -> SetHistory {
    let start = max(start_error, 0.0);
    let peak = max(history.peak, error);
    let elastic = min(max(start - history.start_set, 0.0) * launch.softening, start);
    let inherited = (start - elastic) * (1.0 - launch.recovery);
    let yielded = max(peak - start, 0.0) * launch.plasticity;
    var latest = history;
    latest.peak = peak;
    latest.latest_set = inherited + elastic * launch.creep + yielded;
    return latest;
}

// As `Hysteresis::signed_set`.
fn take_signed_set(history: SetHistory, start_error: f32, error: f32) -> SetHistory {
    var pulled = history;
    pulled.start_set = max(history.start_set, 0.0);
    pulled = take_set(pulled, start_error, error);
    var pushed = history;
    pushed.start_set = max(-history.start_set, 0.0);
    pushed.peak = -history.trough;
    pushed = take_set(pushed, -start_error, -error);

    var latest = history;
    latest.peak = pulled.peak;
    latest.trough = -pushed.peak;
    latest.latest_set = pulled.latest_set - pushed.latest_set;
    return latest;
}

// Or nothing, if it has no length.
fn unit(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), TINY));
}

// No longer than `most`.
fn capped(vector: vec3f, most: f32) -> vec3f {
    let size = length(vector);
    if size <= most { return vector; }
    return vector * (most / size);
}

// A position is a whole number of these, in m, and a small offset. So a difference is exact without f64.
const CELL = 1.0 / 1024.0;
