// Lists each particle's neighbours, by spatial hashing (Teschner et al. 2003).

// The last particle to be put in each, counted from one.
@group(0) @binding(3) var<storage, read_write> buckets: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(5) var<storage, read_write> neighbours: array<u32>;

// A liquid that blows up can put all its particles in one bucket. One that looks at more than this many counts as crowded.
const MOST_EXAMINED = 4096u;

fn cell_of(position: vec3f) -> vec3i {
    return vec3i(floor(clamp(position / SUPPORT, vec3f(-1e9), vec3f(1e9))));
}

fn bucket_of(cell: vec3i) -> u32 {
    let spread = vec3u(cell) * vec3u(73856093u, 19349663u, 83492791u);
    return (spread.x ^ spread.y ^ spread.z) & (launch.terms.bucket_count - 1u);
}

@compute @workgroup_size(GROUP)
fn empty(@builtin(global_invocation_id) id: vec3u) {
    if item_of(id) != NONE { atomicStore(&buckets[id.x], 0u); }
}

@compute @workgroup_size(GROUP)
fn insert(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    let position = position_of(node) / smoothing();
    particles[id.x].position = position;
    particles[id.x].next = atomicExchange(&buckets[bucket_of(cell_of(position))], id.x + 1u);
}

// Threads fill a bucket in any order, so each list is sorted as it grows.
@compute @workgroup_size(GROUP)
fn list(@builtin(global_invocation_id) id: vec3u) {
    if item_of(id) == NONE { return; }
    let position = particles[id.x].position;
    var count = 0u;
    var examined = 0u;
    for (var near = 0; near < 27; near++) {
        let cell = cell_of(position) + vec3i(near % 3, near / 3 % 3, near / 9) - 1;
        for (var number = atomicLoad(&buckets[bucket_of(cell)]); number != 0u; number = particles[number - 1u].next) {
            examined++;
            if examined > MOST_EXAMINED {
                particles[id.x].neighbour_count = u32(MOST_NEIGHBOURS) + 1u;
                return;
            }
            let other = number - 1u;
            let theirs = particles[other].position;
            // Cells share buckets.
            if other == id.x || distance(position, theirs) >= SUPPORT || any(cell_of(theirs) != cell) { continue; }
            count++;
            if count > u32(MOST_NEIGHBOURS) { continue; }
            var place = count - 1u;
            for (; place > 0u && neighbours[entry_of(id.x, place - 1u)] > other; place--) {
                neighbours[entry_of(id.x, place)] = neighbours[entry_of(id.x, place - 1u)];
            }
            neighbours[entry_of(id.x, place)] = other;
        }
    }
    particles[id.x].neighbour_count = count;
}
