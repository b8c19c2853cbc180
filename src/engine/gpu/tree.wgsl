// Walks a tree of `boxes`. Branch b of box i is number 8 i + b of the level below.

struct Bounds {
    low: vec3f,
    high: vec3f,
}

const NOWHERE = Bounds(vec3f(1e30), vec3f(-1e30));

fn around(a: vec3f, b: vec3f) -> Bounds {
    return Bounds(min(a, b), max(a, b));
}

fn joined(a: Bounds, b: Bounds) -> Bounds {
    return Bounds(min(a.low, b.low), max(a.high, b.high));
}

fn padded(bounds: Bounds, margin: f32) -> Bounds {
    return Bounds(bounds.low - margin, bounds.high + margin);
}

fn overlaps(a: Bounds, b: Bounds) -> bool {
    return all((a.low <= b.high) & (b.low <= a.high));
}

// Where a level's boxes start.
fn level_start(depth: u32) -> u32 {
    return ((1u << (3u * depth)) - 1u) / 7u;
}

// Through those leaves from `first` until `end` whose boxes overlap `bounds`. It tests all a box's branches at once, so that it
// waits for memory once.
struct Walk {
    bounds: Bounds,
    first: u32,
    end: u32,
    leaf_depth: u32,
    // The box that it is in, and a bit for each branch of that which it has yet to visit.
    depth: u32,
    index: u32,
    branches: u32,
    // A byte of the same for each box above, from the nearest.
    above: vec2u,
}

fn branches_of(walk: ptr<function, Walk>) -> u32 {
    let shift = 3u * (walk.leaf_depth - walk.depth - 1u);
    var branches = 0u;
    for (var branch = 0u; branch < 8u; branch++) {
        let index = 8u * walk.index + branch;
        let meets = overlaps(boxes[level_start(walk.depth + 1u) + index], walk.bounds);
        let is_wanted = (((index + 1u) << shift) > walk.first) & (walk.end > (index << shift));
        branches |= u32(meets & is_wanted) << branch;
    }
    return branches;
}

fn walk_of(bounds: Bounds, first: u32, end: u32, leaf_depth: u32) -> Walk {
    var walk = Walk(bounds, first, end, leaf_depth, 0u, 0u, 0u, vec2u());
    walk.branches = branches_of(&walk);
    return walk;
}

// In order, and then `NONE`.
fn next_leaf(walk: ptr<function, Walk>) -> u32 {
    var leaf = NONE;
    while leaf == NONE && (walk.branches | walk.above.x | walk.above.y) != 0u {
        while walk.branches == 0u {
            walk.branches = walk.above.x & 0xffu;
            walk.above = vec2u((walk.above.x >> 8u) | (walk.above.y << 24u), walk.above.y >> 8u);
            walk.depth--;
            walk.index /= 8u;
        }
        let index = 8u * walk.index + firstTrailingBit(walk.branches);
        walk.branches &= walk.branches - 1u;
        if walk.depth + 1u == walk.leaf_depth {
            leaf = index;
        } else {
            walk.above = vec2u((walk.above.x << 8u) | walk.branches, (walk.above.y << 8u) | (walk.above.x >> 24u));
            walk.depth++;
            walk.index = index;
            walk.branches = branches_of(walk);
        }
    }
    return leaf;
}
