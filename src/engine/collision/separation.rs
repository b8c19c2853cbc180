//! Whether a plane parts two patches, by the separating axis theorem. Patches lie askew, so their boxes often overlap when they are well apart.

use nalgebra::Vector3;

use super::candidate_block::Side;
use super::reach_of;
use crate::engine::simd::{Lanes, Lookup, MAX_WIDTH, Triple};

/// Centres that are nearer than this, in m, give no direction.
const LEAST_AXIS: f32 = 1e-6;

/// How much nearer they could come without any of their features being found, in m. The only axis that is tried joins their
/// centres, and it is negative if that does not part them.
#[inline(always)]
pub fn room_between<L: Lanes>(cpu: L::Cpu, [mine, theirs]: [Side; 2], positions: &[Lookup; 2]) -> f32 {
    let across = Vector3::from(theirs.patch.bounds.center()) - Vector3::from(mine.patch.bounds.center());
    let Some(axis) = across.try_normalize(LEAST_AXIS) else { return f32::MIN };
    let my_front = furthest::<L>(cpu, &positions[0], mine.patch.slots.len(), axis);
    let their_front = -furthest::<L>(cpu, &positions[1], theirs.patch.slots.len(), -axis);
    their_front - my_front - reach_of((), (mine.leaf.radius + theirs.leaf.radius) as f32)
}

/// How far the first `count` points reach along an axis, in m.
#[inline(always)]
fn furthest<L: Lanes>(cpu: L::Cpu, points: &Lookup, count: usize, axis: Vector3<f32>) -> f32 {
    let (axis, mut furthest) = (Triple::splat(cpu, axis), L::splat(cpu, f32::MIN));
    for first in (0..count).step_by(L::WIDTH) {
        let mut places = [0; MAX_WIDTH];
        places.iter_mut().zip(first as u8..).for_each(|(own, place)| *own = place.min(count as u8 - 1));
        furthest = furthest.larger(points.get::<L>(cpu, &places).dot(axis));
    }
    -(-furthest).least()
}
