//! The greater and the lesser of two wide numbers, each in one instruction. `f64::max` takes several, to pass over a NaN.

#[inline(always)]
pub fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
pub fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}
