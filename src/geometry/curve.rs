//! A curve that is given as a table.

/// The y at `x` of straight lines through these [x, y] points, which are in order. It is level beyond them, and 0 if there are none.
pub fn interpolate(points: &[[f64; 2]], x: f64) -> f64 {
    let (before, after) = points.split_at(points.partition_point(|&[own, _]| own <= x));
    match (before.last(), after.first()) {
        (Some(&[from, low]), Some(&[to, high])) => low + (high - low) * (x - from) / (to - from),
        (Some(&[_, y]), None) | (None, Some(&[_, y])) => y,
        (None, None) => 0.0,
    }
}
