// Solid colliders at the end of a drift, as the observer sees them. Lengths are in m, from the origin of a node's own component.

const PLANE = 0u;
const CAPSULE = 1u;
const BOX = 2u;

// A node, as they know it.
struct Ball {
    start: vec3f,
    radius: f32,
    root_friction: f32,
    restitution: f32,
    // A bit for each of its component's obstacles that it may touch.
    admitted: u32,
    first_obstacle: u32,
    obstacle_count: u32,
    first_account: u32,
}

// A box reaches from `low` to `high` along its axes. A plane is at `high` along the first, and a capsule's core reaches that far
// from its centre.
struct Obstacle {
    axes: mat3x3f,
    low: vec3f,
    shape: u32,
    high: vec3f,
    moves: u32,
    center: vec3f,
    radius: f32,
    velocity: vec3f,
    root_friction: f32,
    spin: vec3f,
    restitution: f32,
}

// Of a node and an obstacle, in this frame.
struct Account {
    // In m/s.
    given: vec3f,
    // The greatest.
    depth: f32,
    // Where they last touched, from its centre.
    arm: vec3f,
    // Whether the node may have stepped past its middle.
    was_outrun: u32,
}

@group(0) @binding(3) var<storage, read_write> balls: array<Ball>;
@group(0) @binding(4) var<storage, read_write> obstacles: array<Obstacle>;

struct Surface {
    // Negative inside.
    distance: f32,
    normal: vec3f,
}

fn obstacle_of(ball: Ball, place: u32) -> Obstacle {
    return obstacles[launch.index * launch.terms.obstacles_in_a_kick + ball.first_obstacle + place];
}

fn admits(ball: Ball, place: u32) -> bool {
    return ((ball.admitted >> place) & 1u) != 0u;
}

// `arm` leads from the nearest point of a core that is thickened by `radius`.
fn from_core(arm: vec3f, radius: f32) -> Surface {
    // The nudge gives a node at the very centre a way out.
    let nudged = arm + vec3f(0.0, 1e-15, 0.0);
    return Surface(length(nudged) - radius, normalize(nudged));
}

fn surface_of(obstacle: Obstacle, point: vec3f) -> Surface {
    let axis = obstacle.axes[0];
    if obstacle.shape == PLANE {
        return Surface(dot(point, axis) - obstacle.high.x, axis);
    }
    if obstacle.shape == CAPSULE {
        let arm = point - obstacle.center;
        return from_core(arm - axis * clamp(dot(arm, axis), -obstacle.high.x, obstacle.high.x), obstacle.radius);
    }
    let below = obstacle.low - point * obstacle.axes;
    let above = point * obstacle.axes - obstacle.high;
    let outward = select(vec3f(1.0), vec3f(-1.0), above < below);
    let distances = max(above, below);
    let nearest = max(max(distances.x, distances.y), distances.z);
    if nearest > 1e-9 {
        return from_core(obstacle.axes * (outward * max(distances, vec3f())), 0.0);
    }
    let face = select(select(vec3f(0.0, 0.0, 1.0), vec3f(0.0, 1.0, 0.0), distances.y == nearest), vec3f(1.0, 0.0, 0.0), distances.x == nearest);
    return Surface(nearest, obstacle.axes * (outward * face));
}

// From its surface to its middle, where that is least. It must not be a plane.
fn half_thickness(obstacle: Obstacle) -> f32 {
    let size = obstacle.high - obstacle.low;
    return select(obstacle.radius, 0.5 * min(min(size.x, size.y), size.z), obstacle.shape == BOX);
}

// Over the drift, of the point that it carries to here, in m/s. As on the CPU, its curve adds nothing outward.
fn velocity_at(obstacle: Obstacle, point: vec3f, normal: vec3f) -> vec3f {
    let arm = point - obstacle.center;
    let tangent = cross(obstacle.spin, arm);
    let to_chord = cross(obstacle.spin, tangent) * (-0.5 * launch.duration);
    return obstacle.velocity + tangent + to_chord - normal * max(dot(to_chord, normal), 0.0);
}
