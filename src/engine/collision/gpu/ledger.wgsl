// Opens each node's dealings with the obstacles, and adds them up at the end of the frame. A workgroup takes a span of one body.

struct Terms {
    // Of any component.
    most_obstacles: u32,
    // For `obstacle_of`, which is not called here.
    obstacles_in_a_kick: u32,
}

// What never changes of a node's `Ball`.
struct Shell {
    node: u32,
    radius: f32,
    root_friction: f32,
    restitution: f32,
    collides: u32,
}

// Some of one body's shells.
struct Span {
    // Its component's, in cells.
    origin: vec3i,
    // As in the `Ball` of its component's first node, and that node.
    admitted: u32,
    first_obstacle: u32,
    obstacle_count: u32,
    first_account: u32,
    first_node: u32,
    first: u32,
    end: u32,
}

// What an obstacle has done to a span, as in a `Tally`. Arms are from its centre.
struct Total {
    impulse: vec3f,
    weight: f32,
    moment: vec3f,
    depth: f32,
    arms: vec3f,
    was_outrun: u32,
}

@group(0) @binding(5) var<storage, read_write> accounts: array<Account>;
@group(0) @binding(6) var<storage, read_write> shells: array<Shell>;
@group(0) @binding(7) var<storage, read_write> spans: array<Span>;
@group(0) @binding(8) var<storage, read_write> totals: array<Total>;

var<workgroup> parts: array<Total, GROUP>;

fn first_account_of(node: u32, span: Span) -> u32 {
    return span.first_account + (node - span.first_node) * span.obstacle_count;
}

@compute @workgroup_size(GROUP)
fn open(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let span = spans[group.x];
    for (var index = span.first + thread; index < span.end; index += GROUP) {
        let shell = shells[index];
        balls[shell.node] = Ball(
            vec3f(starts[shell.node].cell - span.origin) * CELL + starts[shell.node].offset,
            shell.radius,
            shell.root_friction,
            shell.restitution,
            span.admitted * shell.collides,
            span.first_obstacle,
            span.obstacle_count,
            first_account_of(shell.node, span),
        );
    }
}

fn total_of(account: Account, inverse_mass: f32) -> Total {
    let impulse = account.given / inverse_mass;
    let weight = length(impulse);
    return Total(impulse, weight, cross(account.arm, impulse), account.depth, account.arm * weight, account.was_outrun);
}

fn both(a: Total, b: Total) -> Total {
    let depth = max(a.depth, b.depth);
    return Total(a.impulse + b.impulse, a.weight + b.weight, a.moment + b.moment, depth, a.arms + b.arms, a.was_outrun | b.was_outrun);
}

// This thread's part of a span's total with one of its obstacles.
fn part_of(span: Span, place: u32, thread: u32) -> Total {
    var total = Total();
    for (var index = span.first + thread; index < span.end && place < span.obstacle_count; index += GROUP) {
        let node = shells[index].node;
        let account = accounts[first_account_of(node, span) + place];
        if account.depth > 0.0 || account.was_outrun != 0u { total = both(total, total_of(account, nodes[node].inverse_mass)); }
    }
    return total;
}

@compute @workgroup_size(GROUP)
fn add_up(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    for (var place = 0u; place < launch.terms.most_obstacles; place++) {
        parts[thread] = part_of(spans[group.x], place, thread);
        for (var half = GROUP / 2u; half > 0u; half /= 2u) {
            workgroupBarrier();
            if thread < half { parts[thread] = both(parts[thread], parts[thread + half]); }
        }
        if thread == 0u { totals[group.x * launch.terms.most_obstacles + place] = parts[0]; }
        workgroupBarrier();
    }
}
