// Fits the boxes of a tree, up to three levels at a time.

// The level that has been fitted, and how many boxes it has.
struct Terms {
    depth: u32,
    count: u32,
}

@group(0) @binding(1) var<storage, read_write> boxes: array<Bounds>;

@compute @workgroup_size(GROUP)
fn fit(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    var count = launch.terms.count;
    for (var rise = 0u; rise < min(launch.terms.depth, 3u); rise++) {
        let depth = launch.terms.depth - rise;
        let parents = GROUP >> (3u * rise);
        let parent = group.x * parents + thread;
        if thread < parents && 8u * parent < count {
            var bounds = boxes[level_start(depth) + 8u * parent];
            for (var child = 8u * parent + 1u; child < min(8u * parent + 8u, count); child++) {
                bounds = joined(bounds, boxes[level_start(depth) + child]);
            }
            boxes[level_start(depth - 1u) + parent] = bounds;
        }
        count = (count + 7u) / 8u;
        storageBarrier();
    }
}
