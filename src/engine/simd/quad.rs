//! Four numbers of one node, and arithmetic that compiles to one instruction on all four.

/// They load and store as a unit.
pub type Quad = [f32; 4];

/// Joins two, number by number.
#[inline(always)]
pub fn each(a: Quad, b: Quad, join: impl Fn(f32, f32) -> f32) -> Quad {
    [join(a[0], b[0]), join(a[1], b[1]), join(a[2], b[2]), join(a[3], b[3])]
}

#[inline(always)]
pub fn add(a: Quad, b: Quad) -> Quad {
    each(a, b, |a, b| a + b)
}

#[inline(always)]
pub fn add_scaled(sum: &mut Quad, term: Quad, factor: f32) {
    *sum = each(*sum, term, |sum, term| sum + term * factor);
}
