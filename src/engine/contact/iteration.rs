//! Projected Gauss–Seidel over a round's rows.

use super::points::Points;
use super::row::{FIXED, Row};

/// Rows are iterated at least and at most this often.
const LEAST_ITERATIONS: u8 = 2;
const MOST_ITERATIONS: u8 = 16;

/// In between, a row is solved only if another on one of its points has just changed by this share of its radius.
pub const SETTLED: f64 = 0.02;

/// `kick` is the share of a whole one. A steady load must take the same iterations in any, or it would shake between frames.
pub fn iterate(rows: &mut [Row], points: &mut Points, kick: f64) {
    let Points { steps, supports, unsettled, .. } = points;
    unsettled.clear();
    unsettled.resize(steps.len(), 0);
    for iteration in 0..MOST_ITERATIONS {
        let mut is_settled = iteration + 1 >= LEAST_ITERATIONS;
        // Solid colliders come last, since nothing can push them aside.
        for index in 0..rows.len() + supports.len() {
            let row = if index < rows.len() { &mut rows[index] } else { &mut supports[index - rows.len()].row };
            // Those that are made unsettled in this iteration count too.
            let is_unsettled = row.points.iter().any(|&point| unsettled[point as usize] >= iteration.max(1));
            if iteration >= LEAST_ITERATIONS && !is_unsettled {
                continue;
            }
            // Otherwise contact would stiffen and soften by fits, and nothing would come to rest.
            if row.solve(steps) > kick * row.tolerance && (is_unsettled || !row.is_steady) {
                row.points.iter().for_each(|&point| unsettled[point as usize] = iteration + 1);
                unsettled[FIXED as usize] = 0;
                is_settled = false;
            }
        }
        if is_settled {
            return;
        }
    }
}
