// Links, by the methods of `project/` and `springs.rs`. A workgroup's threads share out the slots of a pack, and tell
// each other what they must on a board in its own memory.

const THREADS = 256u;
const PLACES = u32(SLOTS_IN_A_PACK);

// Each thread has a slot in each.
const TURNS = PLACES / THREADS;

struct Terms {
    // Whether the colour is of springs, and whether even those that are not stiff are projected.
    are_springs: u32,
    projects_springs: u32,
    // As in a `Method`.
    lead: f32,
    regularisation: f32,
    anchored_regularisation: f32,
    // Of the colour: the most links in a strand, and whether any is a rope or a strut.
    longest: u32,
    is_one_sided: u32,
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

// Some slots.
struct Pack {
    first: u32,
    end: u32,
}

// One link's row of its strand's system.
struct Row {
    direction: vec3f,
    // Zero if it is not in the system.
    diagonal: f32,
    // Its right-hand side, and then its solution.
    value: f32,
    // Of its first node.
    inverse_mass: f32,
    // If it is a slack rope or strut, the sign of what it could bear; otherwise zero.
    slack_sign: f32,
}

@group(0) @binding(3) var<storage, read_write> slots: array<Slot>;
@group(0) @binding(4) var<storage, read_write> packs: array<Pack>;
// Each slot's `IMPULSE` and `APPLIED`, as in `batch.rs`.
@group(0) @binding(5) var<storage, read_write> impulses: array<f32>;
@group(0) @binding(6) var<storage, read_write> applied: array<f32>;
// The bits of each pack's greatest load, which are in the same order as the numbers.
@group(0) @binding(7) var<storage, read_write> peaks: array<atomic<u32>>;
// Of each slot, if there is hysteresis.
@group(0) @binding(8) var<storage, read_write> histories: array<SetHistory>;

// A note for each place in the pack.
var<workgroup> board: array<vec4f, PLACES>;

// This thread's.
var<private> rows: array<Row, TURNS>;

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

// Gives a spring's nodes an impulse, in N·s. A positive one pulls. The board has their velocities and inverse masses.
fn pull(slot: u32, place: u32, edge: vec3f, impulse: f32) {
    board[place - 1u] += vec4f(unit(edge) * (impulse * board[place - 1u].w), 0.0);
    board[place] -= vec4f(unit(edge) * (impulse * board[place].w), 0.0);
    impulses[slot] += impulse * launch.counted;
}

fn damp_spring(slot: u32, place: u32) {
    let link = slots[slot];
    let extent = extent_of(slot);
    let edge = extent.edge;
    let velocity = board[place].xyz - board[place - 1u].xyz;
    // Against the edge of the same instant as the velocity, a spin reads as no stretching.
    let since = velocity * (launch.duration * (launch.kick - 0.5));
    let earlier_edge = select(edge - since, edge, is_sharp_turn(edge, since));
    let rate = dot(velocity, earlier_edge) / max(length(edge), 1e-12);
    let reduced_mass = 1.0 / (board[place - 1u].w + board[place].w);
    let impulse = rate * min(link.damping * kick_time(), reduced_mass);

    // A slack rope has no damping, and a taut one cannot be damped into pushing.
    let stretch = stretch_of(extent, link);
    let elastic = stretch * link.stiffness * kick_time();
    let limited = select(impulse, -elastic, (elastic + impulse) * link.sign < 0.0);
    pull(slot, place, edge, select(limited, 0.0, stretch * link.sign < 0.0));
}

fn stretch_spring(slot: u32, place: u32) {
    let link = slots[slot];
    applied[slot] = 0.0;
    if !is_projected(link) {
        let extent = extent_of(slot);
        pull(slot, place, extent.edge, one_sided(stretch_of(extent, link) * link.stiffness, link.sign) * kick_time());
    }
}

// Neighbours share a node, so the even places go before the odd ones.
fn sweep_springs(pack: Pack, thread: u32, damps: bool) {
    let count = pack.end - pack.first;
    for (var place = thread; place < count; place += THREADS) {
        let node = slots[pack.first + place].node;
        board[place] = vec4f(nodes[node].velocity, nodes[node].inverse_mass);
    }
    for (var parity = 0u; parity < 2u; parity++) {
        workgroupBarrier();
        for (var place = 2u * thread + parity; place < count; place += 2u * THREADS) {
            let slot = pack.first + place;
            if slots[slot].is_link == 0u { continue; }
            if damps { damp_spring(slot, place); } else { stretch_spring(slot, place); }
        }
    }
    workgroupBarrier();
    for (var place = thread; place < count; place += THREADS) {
        nodes[slots[pack.first + place].node].velocity = board[place].xyz;
    }
}

@compute @workgroup_size(THREADS)
fn damp(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    sweep_springs(packs[launch.first + group.x], thread, true);
}

@compute @workgroup_size(THREADS)
fn apply_forces(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    sweep_springs(packs[launch.first + group.x], thread, false);
}

// The part of a link's excess that can take a set.
fn settable(slot: u32, excess: f32) -> f32 {
    let error = one_sided(excess, slots[slot].sign);
    return select(max(error, 0.0), error, histories[slot].is_signed != 0u);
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
    var excess = extent.excess;
    var forgiven = one_sided(extent.start_excess, link.sign) * launch.forgiven;
    if launch.has_hysteresis != 0u && histories[slot].takes_set != 0u {
        let start_error = settable(slot, extent.start_excess - histories[slot].start_given);
        histories[slot] = take_signed_set(histories[slot], start_error, settable(slot, excess - histories[slot].given));
        // As on the CPU, this is taken off before a rope is judged slack.
        excess -= histories[slot].latest_set + select((extent.start_excess - start_error) * launch.forgiven, 0.0, is_spring);
        forgiven = 0.0;
    }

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
        error = 2.0 * stretch * sqrt(squared_length) - compliance * applied[slot];
        diagonal += compliance;
    } else {
        let twice_along = 2.0 * dot(step, direction);
        let across_squared = dot(step, step) - twice_along * twice_along / (4.0 * lever);
        let growth = twice_along + (1.0 - 2.0 * lead) * across_squared;
        error = select((excess - forgiven) * launch.kick + growth, end_excess, is_slack);
        diagonal += diagonal * link.anchored * launch.terms.anchored_regularisation;
    }
    return Row(direction, diagonal, error, nodes[a].inverse_mass, select(0.0, link.sign, is_slack));
}

// What earlier passes of this substep applied.
fn applied_to(slot: u32) -> f32 {
    if launch.terms.are_springs == 0u { return 0.0; }
    return applied[slot];
}

// Or nothing, for a row that is not in the system.
fn over(value: f32, diagonal: f32) -> f32 {
    return select(0.0, value / diagonal, diagonal > 0.0);
}

// A row as it is on the board. Its couplings are the entries that join it to the rows before and after it, negated.
struct Note {
    lower: f32,
    diagonal: f32,
    value: f32,
    // Along a strand that is one-sided, its slack sign instead.
    upper: f32,
}

// Places wrap round. What is then found is of another strand, and has no coupling with the row that asks.
fn note_at(place: u32) -> Note {
    let note = board[place % PLACES];
    return Note(note.x, note.y, note.z, note.w);
}

fn post(place: u32, note: Note) {
    board[place] = vec4f(note.lower, note.diagonal, note.value, note.upper);
}

// Cyclic reduction (Hockney 1965): every other row is eliminated, then every other of the rest, and so on; and they are solved in
// the reverse order. The parallel form has half the rounds, but rounds each row's solution apart, and that shakes a long strand.
fn reduce(thread: u32) {
    var stride = 1u;
    for (; stride < launch.terms.longest; stride *= 2u) {
        for (var place = 2u * stride * thread; place < PLACES; place += 2u * stride * THREADS) {
            let own = note_at(place);
            let before = note_at(place - stride);
            let after = note_at(place + stride);
            let of_before = over(own.lower, before.diagonal);
            let of_after = over(own.upper, after.diagonal);
            let diagonal = own.diagonal - of_before * before.upper - of_after * after.lower;
            let value = own.value + of_before * before.value + of_after * after.value;
            post(place, Note(of_before * before.lower, diagonal, value, of_after * after.upper));
        }
        workgroupBarrier();
    }
    // No two of those that are left are in one strand.
    for (var place = stride * thread; place < PLACES; place += stride * THREADS) {
        board[place].z = over(note_at(place).value, note_at(place).diagonal);
    }
    for (stride /= 2u; stride > 0u; stride /= 2u) {
        workgroupBarrier();
        for (var place = stride * (2u * thread + 1u); place < PLACES; place += 2u * stride * THREADS) {
            let own = note_at(place);
            let carried = own.lower * note_at(place - stride).value + own.upper * note_at(place + stride).value;
            board[place].z = over(own.value + carried, own.diagonal);
        }
    }
}

// Thomas's algorithm, for the strand that starts at a place. It is slower, but can leave out what is slack as it goes.
fn eliminate(pack: Pack, first: u32) {
    var inverse_pivot = 0.0;
    var rhs = 0.0;
    var end = first + 1u;
    for (; pack.first + end < pack.end && slots[pack.first + end].is_link != 0u; end++) {
        let row = note_at(end);
        let ratio = row.lower * inverse_pivot;
        rhs = row.value + ratio * rhs;
        // A slack link leaves the system, unless those before it are about to pull it taut.
        let is_absent = row.diagonal == 0.0 || rhs * row.upper < 0.0;
        inverse_pivot = select(1.0 / (row.diagonal - row.lower * ratio), 0.0, is_absent);
        post(end, Note(ratio, 1.0, rhs * inverse_pivot, 0.0));
    }
    var carried = 0.0;
    for (var place = end - 1u; place > first; place--) {
        let so_far = applied_to(pack.first + place);
        let change = one_sided(note_at(place).value + carried + so_far, slots[pack.first + place].sign) - so_far;
        board[place].z = change;
        carried = note_at(place).lower * change;
    }
}

// Gives a slot's node the pulls of its own link and of the `next`, which is a direction and a value. Returns the node's load.
fn apply(slot: u32, own: Row, next: vec4f) -> f32 {
    let node = slots[slot].node;
    let to_impulse = 0.5 / launch.duration;
    let inverse_mass = nodes[node].inverse_mass;
    nodes[node].velocity += (next.xyz * next.w - own.direction * own.value) * (to_impulse * inverse_mass);

    let is_spring = launch.terms.are_springs != 0u;
    impulses[slot] += own.value * to_impulse * select(1.0, length(own.direction), is_spring) * launch.counted;
    if is_spring { applied[slot] += own.value; }
    if launch.has_hysteresis != 0u && is_spring && own.diagonal > 0.0 {
        let tension = applied[slot] * length(own.direction) * to_impulse / kick_time();
        histories[slot].given = over(tension, slots[slot].stiffness) * (length(own.direction) + slots[slot].rest_length);
    }
    return (abs(own.value) + abs(next.w)) * inverse_mass * (0.25 / launch.kick);
}

// Puts the strands' systems on the board. Two links are coupled through the node that they share.
fn post_systems(thread: u32) {
    for (var turn = 0u; turn < TURNS; turn++) {
        board[turn * THREADS + thread] = vec4f(rows[turn].direction, rows[turn].inverse_mass);
    }
    workgroupBarrier();
    var notes: array<Note, TURNS>;
    for (var turn = 0u; turn < TURNS; turn++) {
        let own = rows[turn];
        let before = board[(turn * THREADS + thread - 1u) % PLACES];
        let after = board[(turn * THREADS + thread + 1u) % PLACES];
        let upper = select(after.w * dot(own.direction, after.xyz), own.slack_sign, launch.terms.is_one_sided != 0u);
        notes[turn] = Note(own.inverse_mass * dot(before.xyz, own.direction), own.diagonal, own.value, upper);
    }
    workgroupBarrier();
    for (var turn = 0u; turn < TURNS; turn++) {
        post(turn * THREADS + thread, notes[turn]);
    }
    workgroupBarrier();
}

@compute @workgroup_size(THREADS)
fn project(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let index = launch.first + group.x;
    let pack = packs[index];
    for (var turn = 0u; turn < TURNS; turn++) {
        let slot = pack.first + turn * THREADS + thread;
        if slot < pack.end { rows[turn] = equation(slot); }
    }
    post_systems(thread);
    if launch.terms.is_one_sided == 0u {
        reduce(thread);
    } else {
        for (var place = thread; pack.first + place < pack.end; place += THREADS) {
            if slots[pack.first + place].is_link == 0u { eliminate(pack, place); }
        }
    }
    workgroupBarrier();

    for (var turn = 0u; turn < TURNS; turn++) {
        let place = turn * THREADS + thread;
        rows[turn].value = note_at(place).value;
        board[place] = vec4f(rows[turn].direction, rows[turn].value);
    }
    workgroupBarrier();
    var load = 0.0;
    for (var turn = 0u; turn < TURNS; turn++) {
        let place = turn * THREADS + thread;
        // The place after the last is the first, which has no link.
        if pack.first + place < pack.end { load = max(load, apply(pack.first + place, rows[turn], board[(place + 1u) % PLACES])); }
    }
    if load > bitcast<f32>(atomicLoad(&peaks[index])) { atomicMax(&peaks[index], bitcast<u32>(load)); }
}
