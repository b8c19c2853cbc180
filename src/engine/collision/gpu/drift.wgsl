// Moves each node through a substep and out of the obstacles, with friction and restitution, as in `collision/nodes.rs`.

struct Terms {
    obstacles_in_a_kick: u32,
}

@group(0) @binding(5) var<storage, read_write> accounts: array<Account>;

// This thread's node.
var<private> ball: Ball;
var<private> displacement: vec3f;
var<private> velocity: vec3f;

fn add_velocity(change: vec3f, place: u32) {
    velocity += change;
    accounts[ball.first_account + place].given += change * launch.counted;
}

fn note_touch(place: u32, depth: f32, arm: vec3f) {
    let account = &accounts[ball.first_account + place];
    account.depth = max(account.depth, depth);
    account.arm = arm;
}

// A node's motion along the normal in the substep that takes it into a collider.
struct Impact {
    // Its speed toward the surface during the drift, and before the kick.
    approach: f32,
    earlier_approach: f32,
    // Before the drift.
    gap: f32,
}

struct Rebound {
    // Away from the surface at mid-drift, and above it at the end.
    speed: f32,
    height: f32,
}

// Follows the parabola through the bounce. `pull` is gravity toward the surface, in m/s².
fn bounce(impact: Impact, pull: f32, restitution: f32) -> Rebound {
    let h = launch.duration;
    // A push from the links in this very kick is a load to bear, not an impact.
    let approach = min(impact.approach, impact.earlier_approach + pull * kick_time());
    let time_left = h - clamp(impact.gap / max(impact.approach, TINY), 0.0, h);
    let impact_speed = approach + pull * (0.5 * h - time_left);
    let rebound = impact_speed * restitution;
    let height = (rebound - 0.5 * pull * time_left) * time_left;
    if impact_speed <= SLOWEST_BOUNCE + abs(pull) * h || restitution == 0.0 || height <= -TOUCHING { return Rebound(); }
    return Rebound(rebound + pull * (0.5 * h - time_left), height);
}

// Returns the normal, or nothing if it misses.
fn collide(place: u32, obstacle: Obstacle, earlier: vec3f) -> vec3f {
    let h = launch.duration;
    let point = ball.start + displacement;
    let surface = surface_of(obstacle, point);
    let depth = ball.radius - surface.distance;
    let surface_velocity = velocity_at(obstacle, point, surface.normal);
    let stride = distance(velocity, surface_velocity) * h;
    if obstacle.shape != PLANE && stride > max(half_thickness(obstacle) + ball.radius, -depth) {
        accounts[ball.first_account + place].was_outrun = 1u;
    }
    if depth <= 0.0 { return vec3f(); }

    let approach = dot(surface_velocity - velocity, surface.normal);
    let earlier_approach = dot(surface_velocity + launch.gravity * kick_time() - earlier, surface.normal);
    let impact = Impact(approach, earlier_approach, approach * h - depth);
    let slide = velocity - surface_velocity + surface.normal * approach;
    var arm = point - surface.normal * surface.distance - obstacle.center;
    var stop = max(approach, 0.0);
    var lift = depth;
    if closes() {
        // This kick looks past the end of the frame, so it must not make an impact happen early.
        stop = max(approach - max(earlier_approach, 0.0), 0.0);
        if impact.gap >= 0.05 * stop * h + TOUCHING { return vec3f(); }
        arm -= slide * h;
    } else {
        let rebound = bounce(impact, -dot(launch.gravity, surface.normal), max(ball.restitution, obstacle.restitution));
        stop += rebound.speed;
        lift += rebound.height;
    }

    // Coulomb's law: friction stops the sliding, if the normal impulse allows that much.
    let braking = capped(slide, max(stop, 0.0) * ball.root_friction * obstacle.root_friction);
    add_velocity(surface.normal * stop - braking, place);
    displacement += surface.normal * lift - braking * h;
    note_touch(place, depth, arm);
    return surface.normal;
}

// A node that was pushed along `normal` into an earlier obstacle that faces it slides out along the surface that it hit or, if it is
// wedged already, along the crease of those two.
fn unwedge(place: u32, normal: vec3f) {
    // The first that it is wedged against: that one's normal, and the part of that across `normal` over its own squared length.
    var wedged_on = place;
    var wedge_normal = vec3f();
    var wedge_dual = vec3f();
    for (var other = 0u; other < place; other++) {
        let obstacle = obstacle_of(ball, other);
        let surface = surface_of(obstacle, ball.start + displacement);
        let depth = ball.radius - surface.distance;
        // Gram–Schmidt: the way out is the normal, plus what the surfaces that hold it already must add.
        let by_wedge = max(-dot(surface.normal, wedge_dual), 0.0);
        let pushed = surface.normal + wedge_normal * by_wedge;
        let by_hit = -dot(pushed, normal);
        let way_out = pushed + normal * by_hit;
        let leverage = dot(way_out, surface.normal);
        if obstacle.moves != 0u || !admits(ball, other) || depth <= 0.0 || by_hit <= 0.0 || leverage <= NARROWEST_WEDGE { continue; }

        let stop = max(dot(obstacle.velocity - velocity, surface.normal), 0.0) / leverage;
        add_velocity(surface.normal * stop, other);
        add_velocity(normal * (stop * by_hit), place);
        add_velocity(wedge_normal * (stop * by_wedge), wedged_on);
        note_touch(other, depth, ball.start + displacement - surface.normal * surface.distance - obstacle.center);
        displacement += way_out * (depth / leverage);
        if wedged_on == place {
            wedged_on = other;
            wedge_normal = surface.normal;
            wedge_dual = way_out / leverage;
        }
    }
}

@compute @workgroup_size(GROUP)
fn drift(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    velocity = nodes[node].velocity;
    displacement = nodes[node].displacement + velocity * launch.duration;
    if launch.terms.obstacles_in_a_kick > 0u && nodes[node].inverse_mass > 0.0 {
        ball = balls[node];
        for (var place = 0u; place < ball.obstacle_count; place++) {
            if !admits(ball, place) { continue; }
            let obstacle = obstacle_of(ball, place);
            let normal = collide(place, obstacle, nodes[node].earlier);
            if obstacle.moves == 0u && any(normal != vec3f()) { unwedge(place, normal); }
        }
    }
    nodes[node].velocity = velocity;
    // The closing drift only looks ahead.
    if !closes() {
        nodes[node].displacement = displacement;
        nodes[node].earlier = velocity;
    }
}
