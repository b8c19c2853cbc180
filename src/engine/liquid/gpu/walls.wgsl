// What passes between a particle and the solid colliders, as in `probe.rs` and `walls.rs`.

// The velocity of an obstacle's surface at a particle. The obstacle is as it will be after the drift.
fn carried_by(node: u32, place: u32) -> vec3f {
    let ball = balls[node];
    return velocity_at(obstacle_of(ball, place), ball.start + nodes[node].displacement, vec3f());
}

// The particle's velocity less the wall's.
fn slip_of(node: u32, wall: Wall) -> vec3f {
    return nodes[node].velocity - carried_by(node, wall.obstacle);
}

// How much faster they would have to part to be clear of each other after the drift, in m/s.
fn shortfall_of(node: u32, wall: Wall) -> f32 {
    let depth = CLEARANCE * launch.terms.spacing - wall.gap;
    return min(depth / launch.duration, EASING_SPEED) - dot(slip_of(node, wall), wall.normal);
}

// Counts a change in a particle's velocity as the wall's doing.
fn credit(node: u32, wall: Wall, change: vec3f) {
    if all(change == vec3f()) { return; }
    let ball = balls[node];
    let account = &accounts[ball.first_account + wall.obstacle];
    account.given += change * launch.counted;
    account.depth = max(account.depth, TINY);
    let touch = ball.start + nodes[node].displacement + carried_by(node, wall.obstacle) * launch.duration - wall.normal * wall.gap;
    account.arm = touch - obstacle_of(ball, wall.obstacle).center;
}

// Lists those in reach before the drift or after it, the nearest first. Each hides what is not in front of it.
fn find_walls(node: u32, particle: u32) {
    let own = &particles[particle];
    let spacing = launch.terms.spacing;
    var ball = Ball();
    if launch.terms.obstacles_in_a_kick > 0u { ball = balls[node]; }
    var count = 0u;
    for (var place = 0u; place < ball.obstacle_count; place++) {
        let carried = carried_by(node, place);
        let surface = surface_of(obstacle_of(ball, place), ball.start + nodes[node].displacement + carried * launch.duration);
        let closing = max(dot(carried - nodes[node].velocity, surface.normal), 0.0) * launch.duration;
        if !admits(ball, place) || surface.distance - closing >= spacing { continue; }
        var rank = count;
        for (; rank > 0u && own.walls[rank - 1u].gap > surface.distance; rank--) {
            if rank < u32(MOST_WALLS) { own.walls[rank] = own.walls[rank - 1u]; }
        }
        if rank < u32(MOST_WALLS) { own.walls[rank] = Wall(surface.normal, surface.distance, 1.0, 0.0, place); }
        count = min(count + 1u, u32(MOST_WALLS));
    }
    for (var rank = 1u; rank < count; rank++) {
        for (var nearer = 0u; nearer < rank; nearer++) {
            let wall = own.walls[nearer];
            let height = wall.gap - own.walls[rank].gap * dot(own.walls[rank].normal, wall.normal);
            own.walls[rank].exposure = clamp(height / max(wall.gap, CLEARANCE * spacing), 0.0, own.walls[rank].exposure);
        }
    }
    own.wall_count = count;
}

// What a wall adds to its particle's sum, and how fast that falls as they part by a spacing.
struct WallShare {
    value: f32,
    slope: f32,
}

fn share_of(wall: Wall) -> WallShare {
    let nearness = clamp(1.0 - wall.gap / launch.terms.spacing, 0.0, 1.0);
    let square = wall.exposure * nearness * nearness;
    return WallShare((CUBIC + QUARTIC * nearness) * square * nearness, (3.0 * CUBIC + 4.0 * QUARTIC * nearness) * square);
}

// Adds them to the particle's sums. In a corner, the spaces behind the walls overlap.
fn compress(particle: u32) {
    let own = &particles[particle];
    var shown = 1.0;
    for (var rank = 0u; rank < own.wall_count; rank++) {
        shown *= 1.0 - min(share_of(own.walls[rank]).value, MOST_HIDDEN);
    }
    own.compression += 1.0 - shown;
    for (var rank = 0u; rank < own.wall_count; rank++) {
        let share = share_of(own.walls[rank]);
        let slope = share.slope / launch.terms.spacing * shown / (1.0 - min(share.value, MOST_HIDDEN));
        own.compression += max(share.value - MOST_HIDDEN, 0.0);
        own.gradient -= own.walls[rank].normal * slope;
        own.walls[rank].slope = slope;
    }
}

// The liquid does not slip at a wall, so the layer that is next to one is sheared. This is by the backward Euler method.
fn drag(node: u32, wall: Wall) {
    let terms = launch.terms;
    let slip = slip_of(node, wall);
    let sliding = slip - wall.normal * dot(slip, wall.normal);
    let stress_per_speed = terms.viscosity / (0.5 * terms.spacing) + SKIN_FRICTION * terms.density * length(sliding);
    let damping = stress_per_speed * min(wall.slope, 1.0 / terms.spacing) / terms.density * kick_time();
    let change = sliding * (-damping / (1.0 + damping));
    nodes[node].velocity += change;
    credit(node, wall, change);
}

// Once the pressures are found: counts them, and stops a particle that they would let come too near.
fn finish(node: u32, particle: u32) {
    let own = &particles[particle];
    for (var sweep = 0u; sweep < u32(SWEEPS); sweep++) {
        for (var rank = 0u; rank < own.wall_count; rank++) {
            let wall = own.walls[rank];
            let stop = max(shortfall_of(node, wall), 0.0);
            let of_pressure = select(0.0, wall.slope * own.pressure / launch.terms.density, sweep == 0u);
            nodes[node].velocity += wall.normal * stop;
            credit(node, wall, wall.normal * (stop + of_pressure));
        }
    }
}
