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
