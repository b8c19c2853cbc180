// Links, by the methods of `project/` and `springs.rs`. A workgroup's threads share out the slots of a pack, but for the
// elimination, in which each takes a strand.

struct Terms {
    // Whether the colour is of springs, and whether even those that are not stiff are projected.
    are_springs: u32,
    projects_springs: u32,
    // As in a `Method`.
    lead: f32,
    regularisation: f32,
    anchored_regularisation: f32,
}

// A node of a strand and, unless it is the first, the link to the slot before. Those are as in `batch.rs`.
struct Slot {
    node: u32,
    is_link: u32,
    rest_length: f32,
    // Its square, in cells: the whole number, which wraps round, and the rest.
    square_cells: u32,
    square_remainder: f32,
    sign: f32,
    stiffness: f32,
    damping: f32,
    anchored: f32,
    is_stiff: u32,
}

struct Span {
    first: u32,
    end: u32,
}

struct Pack {
    slots: Span,
    strands: Span,
}

// One link's row of its strand's system.
struct Row {
    direction: vec3f,
    // Zero if it is not in the system.
    diagonal: f32,
    // Its right-hand side, and then its solution.
    value: f32,
    // The inverse mass of its first node, and then the share of its solution that the row before adds to its own.
    coupling: f32,
    // If it is a slack rope or strut, the sign of what it could bear; otherwise zero.
    slack_sign: f32,
}

// `IMPULSE` and `APPLIED` of `batch.rs`, and the peak of its load.
struct Load {
    impulse: f32,
    applied: f32,
    peak: f32,
}

@group(0) @binding(3) var<storage, read_write> slots: array<Slot>;
@group(0) @binding(4) var<storage, read_write> strands: array<Span>;
@group(0) @binding(5) var<storage, read_write> packs: array<Pack>;
@group(0) @binding(6) var<storage, read_write> rows: array<Row>;
@group(0) @binding(7) var<storage, read_write> loads: array<Load>;

// Zero where a rope would push or a strut would pull.
fn one_sided(pull: f32, sign: f32) -> f32 {
    return select(pull, 0.0, pull * sign < 0.0);
}

fn is_sharp_turn(edge: vec3f, step: vec3f) -> bool {
    return dot(edge, edge) * SHARP_TURN < dot(step, step);
}

fn is_projected(link: Slot) -> bool {
    return (link.is_stiff | launch.terms.projects_springs) != 0u;
}

// A link before the drift, with its length² − rest length² then and at the start of the frame, in m².
struct Extent {
    edge: vec3f,
    excess: f32,
    start_excess: f32,
}

// A stiff spring turns rounding into force, so the squares' large parts cancel as integers.
fn extent_of(slot: u32) -> Extent {
    let link = slots[slot];
    let a = slots[slot - 1u].node;
    let cells = starts[link.node].cell - starts[a].cell;
    let offset = (starts[link.node].offset - starts[a].offset) / CELL;
    let whole = bitcast<i32>(dot(vec3u(cells), vec3u(cells)) - link.square_cells);
    let exact = (f32(whole) + (dot(offset, 2.0 * vec3f(cells) + offset) - link.square_remainder)) * (CELL * CELL);
    let start = start_edge(a, link.node);
    let rough = dot(start, start) - link.rest_length * link.rest_length;
    // The integers' difference wraps round at 2,048 m².
    let start_excess = select(exact, rough, abs(rough) > 1000.0);
    let moved = nodes[link.node].displacement - nodes[a].displacement;
    return Extent(start + moved, start_excess + dot(moved, 2.0 * start + moved), start_excess);
}

// In m.
fn stretch_of(extent: Extent, link: Slot) -> f32 {
    return extent.excess / max(length(extent.edge) + link.rest_length, 1e-8);
}

// Gives a spring's nodes an impulse, in N·s. A positive one pulls.
fn pull(slot: u32, edge: vec3f, impulse: f32) {
    let a = slots[slot - 1u].node;
    let b = slots[slot].node;
    nodes[a].velocity += unit(edge) * (impulse * nodes[a].inverse_mass);
    nodes[b].velocity -= unit(edge) * (impulse * nodes[b].inverse_mass);
    loads[slot].impulse += impulse * launch.counted;
}

fn damp_spring(slot: u32) {
    let link = slots[slot];
    let a = slots[slot - 1u].node;
    let extent = extent_of(slot);
    let edge = extent.edge;
    let velocity = nodes[link.node].velocity - nodes[a].velocity;
    // Against the edge of the same instant as the velocity, a spin reads as no stretching.
    let since = velocity * (launch.duration * (launch.kick - 0.5));
    let earlier_edge = select(edge - since, edge, is_sharp_turn(edge, since));
    let rate = dot(velocity, earlier_edge) / max(length(edge), 1e-12);
    let reduced_mass = 1.0 / (nodes[a].inverse_mass + nodes[link.node].inverse_mass);
    let impulse = rate * min(link.damping * kick_time(), reduced_mass);

    // A slack rope has no damping, and a taut one cannot be damped into pushing.
    let stretch = stretch_of(extent, link);
    let elastic = stretch * link.stiffness * kick_time();
    let limited = select(impulse, -elastic, (elastic + impulse) * link.sign < 0.0);
    pull(slot, edge, select(limited, 0.0, stretch * link.sign < 0.0));
}

fn stretch_spring(slot: u32) {
    let link = slots[slot];
    loads[slot].applied = 0.0;
    if !is_projected(link) {
        let extent = extent_of(slot);
        pull(slot, extent.edge, one_sided(stretch_of(extent, link) * link.stiffness, link.sign) * kick_time());
    }
}

// Neighbours share a node, so the even slots go before the odd ones.
@compute @workgroup_size(GROUP)
fn damp(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let own = packs[launch.first + group.x].slots;
    for (var parity = 0u; parity < 2u; parity++) {
        for (var slot = own.first + 2u * thread + parity; slot < own.end; slot += 2u * GROUP) {
            if slots[slot].is_link != 0u { damp_spring(slot); }
        }
        storageBarrier();
    }
}

@compute @workgroup_size(GROUP)
fn apply_forces(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let own = packs[launch.first + group.x].slots;
    for (var parity = 0u; parity < 2u; parity++) {
        for (var slot = own.first + 2u * thread + parity; slot < own.end; slot += 2u * GROUP) {
            if slots[slot].is_link != 0u { stretch_spring(slot); }
        }
        storageBarrier();
    }
}

fn equation(slot: u32) -> Row {
    let link = slots[slot];
    let is_spring = launch.terms.are_springs != 0u;
    if link.is_link == 0u || (is_spring && !is_projected(link)) { return Row(); }
    let a = slots[slot - 1u].node;
    let b = link.node;
    let h = launch.duration;
    let extent = extent_of(slot);
    let edge = extent.edge;
    let excess = extent.excess;

    let step = (nodes[b].velocity - nodes[a].velocity) * h;
    let lead = select(launch.terms.lead * f32(starts[b].may_lead), 1.0, is_sharp_turn(edge, step));
    let direction = edge + step * lead;
    let squared_length = dot(direction, direction);
    // Newton's step overshoots for a crushed link, unless it is taken at the rest length.
    let lever = squared_length - min(excess, -1e-18);
    let mobility = nodes[a].inverse_mass + nodes[b].inverse_mass;
    var diagonal = mobility * (1.0 + max(launch.terms.regularisation, LEAST_REGULARISATION)) * lever;

    let is_slack = excess * link.sign + squared_length * TAUT < 0.0;
    let end_excess = excess + dot(step, 2.0 * edge + step);
    var error = end_excess;
    if is_spring {
        let stretch = (end_excess - excess * (1.0 - launch.kick)) / max(length(edge + step) + link.rest_length, 1e-8);
        let compliance = squared_length / (link.stiffness * h * h + 1e-18);
        error = 2.0 * stretch * sqrt(squared_length) - compliance * loads[slot].applied;
        diagonal += compliance;
    } else {
        let twice_along = 2.0 * dot(step, direction);
        let across_squared = dot(step, step) - twice_along * twice_along / (4.0 * lever);
        let growth = twice_along + (1.0 - 2.0 * lead) * across_squared;
        let owed = excess - extent.start_excess * launch.forgiven;
        error = select(owed * launch.kick + growth, end_excess, is_slack);
        diagonal += diagonal * link.anchored * launch.terms.anchored_regularisation;
    }
    return Row(direction, diagonal, error, nodes[a].inverse_mass, select(0.0, link.sign, is_slack));
}

// Thomas's algorithm.
fn solve(strand: Span) {
    var direction = vec3f();
    var inverse_pivot = 0.0;
    var rhs = 0.0;
    for (var slot = strand.first + 1u; slot < strand.end; slot++) {
        let row = rows[slot];
        let coupling = row.coupling * dot(direction, row.direction);
        let ratio = coupling * inverse_pivot;
        rhs = row.value + ratio * rhs;
        // A slack link leaves the system, unless those before it are about to pull it taut.
        let is_absent = row.diagonal == 0.0 || rhs * row.slack_sign < 0.0;
        inverse_pivot = 0.0;
        if !is_absent { inverse_pivot = 1.0 / (row.diagonal - coupling * ratio); }
        rows[slot].value = rhs * inverse_pivot;
        rows[slot].coupling = ratio;
        direction = row.direction;
    }
    var carried = 0.0;
    for (var slot = strand.end - 1u; slot > strand.first; slot--) {
        let applied = loads[slot].applied;
        let total = one_sided(rows[slot].value + carried + applied, slots[slot].sign);
        if launch.terms.are_springs != 0u { loads[slot].applied = total; }
        rows[slot].value = total - applied;
        carried = rows[slot].coupling * (total - applied);
    }
}

// Gives a slot's node the pulls of its link and of the next, if the pack has one.
fn apply(slot: u32, has_next: bool) {
    let node = slots[slot].node;
    let to_impulse = 0.5 / launch.duration;
    let own = rows[slot];
    var next = Row();
    if has_next { next = rows[slot + 1u]; }
    let inverse_mass = nodes[node].inverse_mass;
    nodes[node].velocity += (next.direction * next.value - own.direction * own.value) * (to_impulse * inverse_mass);

    let unit_of_impulse = select(1.0, length(own.direction), launch.terms.are_springs != 0u);
    loads[slot].impulse += own.value * to_impulse * unit_of_impulse * launch.counted;
    let load = (abs(own.value) + abs(next.value)) * inverse_mass * (0.25 / launch.kick);
    loads[slot].peak = max(loads[slot].peak, load);
}

@compute @workgroup_size(GROUP)
fn project(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let pack = packs[launch.first + group.x];
    for (var slot = pack.slots.first + thread; slot < pack.slots.end; slot += GROUP) {
        rows[slot] = equation(slot);
    }
    storageBarrier();
    if pack.strands.first + thread < pack.strands.end {
        solve(strands[pack.strands.first + thread]);
    }
    storageBarrier();
    for (var slot = pack.slots.first + thread; slot < pack.slots.end; slot += GROUP) {
        apply(slot, slot + 1u < pack.slots.end);
    }
}
