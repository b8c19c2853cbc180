//! Finds the overlaps among many boxes by sweep and prune (Baraff 1992).

use super::Bounds;

/// Visits each two items whose boxes overlap, and leaves the items in another order.
#[inline]
pub fn sweep_and_prune<T>(items: &mut [T], bounds: impl Fn(&T) -> &Bounds, mut visit: impl FnMut(&T, &T)) {
    // Along the axis on which they are most spread out for their size, the fewest overlap.
    let spread = Bounds::around(items.iter().map(|item| bounds(item).center())).size();
    let axis = spread.component_div(&items.iter().map(|item| bounds(item).size()).sum()).imax();
    items.sort_unstable_by(|a, b| bounds(a).low[axis].total_cmp(&bounds(b).low[axis]));
    for (place, item) in items.iter().enumerate() {
        let own = bounds(item);
        for other in items[place + 1..].iter().take_while(|other| bounds(other).low[axis] <= own.high[axis]) {
            if own.overlaps(bounds(other)) {
                visit(item, other);
            }
        }
    }
}
