// The particles of one liquid, which are the nodes that a launch is for.

// Of its `Pool`, in SI units.
struct Terms {
    obstacles_in_a_kick: u32,
    iteration: u32,
    spacing: f32,
    density: f32,
    viscosity: f32,
    surface_tension: f32,
    // A power of two.
    bucket_count: u32,
}

// The nearest point of an obstacle.
struct Wall {
    normal: vec3f,
    // In m.
    gap: f32,
    // The share of it that nearer walls do not hide; and how fast it compresses its particle as they close, in 1/m.
    exposure: f32,
    slope: f32,
    // Among its component's.
    obstacle: u32,
}

// As in a `Block`.
struct Particle {
    // In smoothing lengths.
    position: vec3f,
    step: f32,
    // How the surface's energy changes with its gradient, and its pull times the smoothing length, in N/m.
    normal: vec3f,
    pull: f32,
    gradient: vec3f,
    compression: f32,
    gain: vec3f,
    neighbour_squares: f32,
    pressure: f32,
    neighbour_count: u32,
    wall_count: u32,
    // In its bucket, counted from one.
    next: u32,
    walls: array<Wall, u32(MOST_WALLS)>,
}

// In m.
fn smoothing() -> f32 {
    return SMOOTHING * launch.terms.spacing;
}

// Where one of a particle's neighbours is listed. Those of consecutive particles are side by side.
fn entry_of(particle: u32, neighbour: u32) -> u32 {
    return neighbour * launch.count + particle;
}
