// Walks a tree of `boxes`, with no stack. Branch b of box i is number 8 i + b of the level below.

struct Bounds {
    low: vec3f,
    high: vec3f,
}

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
    return all(a.low <= b.high) && all(b.low <= a.high);
}

// Where a level's boxes start.
fn level_start(depth: u32) -> u32 {
    return ((1u << (3u * depth)) - 1u) / 7u;
}

// Through those leaves from `first` until `end` whose boxes overlap `bounds`.
struct Walk {
    bounds: Bounds,
    first: u32,
    end: u32,
    leaf_depth: u32,
    // The box that is next.
    depth: u32,
    index: u32,
}

fn walk_of(bounds: Bounds, first: u32, end: u32, leaf_depth: u32) -> Walk {
    return Walk(bounds, first, end, leaf_depth, 0u, 0u);
}

// In order, and then `NONE`.
fn next_leaf(walk: ptr<function, Walk>) -> u32 {
    var leaf = NONE;
    while leaf == NONE {
        let shift = 3u * (walk.leaf_depth - walk.depth);
        if (walk.index << shift) >= walk.end { break; }
        let is_wanted = ((walk.index + 1u) << shift) > walk.first;
        let meets = is_wanted && overlaps(boxes[level_start(walk.depth) + walk.index], walk.bounds);
        if meets && shift > 0u {
            walk.depth++;
            walk.index *= 8u;
        } else {
            leaf = select(NONE, walk.index, meets);
            // On to its next sibling, or that of the nearest ancestor which has one.
            let rise = min(countTrailingZeros(walk.index + 1u) / 3u, walk.depth);
            walk.index = (walk.index + 1u) >> (3u * rise);
            walk.depth -= rise;
        }
    }
    return leaf;
}
