// Fits the boxes of a tree in two dispatches: a thread for each leaf, and then one workgroup for the top.

const TOP_THREADS = 256u;

var<workgroup> fitted: array<Bounds, GROUP>;

fn around_fitted(first: u32) -> Bounds {
    var bounds = fitted[first];
    for (var place = first + 1u; place < first + 8u; place++) {
        bounds = joined(bounds, fitted[place]);
    }
    return bounds;
}

// Gives a leaf its box, and fits the two levels above. All of a workgroup must call it, and those past the last leaf with `NOWHERE`.
fn fit_leaf(leaf: u32, bounds: Bounds, leaf_depth: u32) {
    let thread = leaf % GROUP;
    boxes[level_start(leaf_depth) + leaf] = bounds;
    fitted[thread] = bounds;
    workgroupBarrier();
    var parent = NOWHERE;
    if thread < 8u {
        parent = around_fitted(8u * thread);
        boxes[level_start(leaf_depth - 1u) + leaf / GROUP * 8u + thread] = parent;
    }
    workgroupBarrier();
    fitted[thread] = parent;
    workgroupBarrier();
    if thread == 0u { boxes[level_start(leaf_depth - 2u) + leaf / GROUP] = around_fitted(0u); }
}

// Fits the levels above those. A walk has no use for the root.
fn fit_top_levels(thread: u32, leaves: u32, leaf_depth: u32) {
    var count = (leaves + GROUP - 1u) / GROUP;
    for (var depth = leaf_depth - 2u; depth > 1u; depth--) {
        for (var parent = thread; 8u * parent < count; parent += TOP_THREADS) {
            var bounds = NOWHERE;
            for (var branch = 0u; branch < 8u; branch++) {
                bounds = joined(bounds, boxes[level_start(depth) + min(8u * parent + branch, count - 1u)]);
            }
            boxes[level_start(depth - 1u) + parent] = bounds;
        }
        count = (count + 7u) / 8u;
        storageBarrier();
    }
}
