// The passes over each particle's neighbours, as in `sums.rs`, `tension.rs` and `pressure.rs`.

// What the host reads.
struct Figures {
    // As the frame ends.
    compression: f32,
    // On another or on a wall, in m/s.
    top_approach: f32,
    // Of surface tension, in J.
    work: f32,
    most_neighbours: u32,
}

@group(0) @binding(5) var<storage, read_write> accounts: array<Account>;
@group(0) @binding(6) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(7) var<storage, read_write> neighbours: array<u32>;
@group(0) @binding(8) var<storage, read_write> figures: array<Figures>;

// Of a particle, in smoothing lengths.
const VOLUME = 1.0 / (SMOOTHING * SMOOTHING * SMOOTHING * LATTICE_SUM);

// Two particles, and the cubic spline between them with its first two derivatives.
struct Pair {
    other: u32,
    // To the first from the second; and 1 over their distance.
    direction: vec3f,
    nearness: f32,
    value: f32,
    slope: f32,
    curvature: f32,
}

fn neighbour_count(particle: u32) -> u32 {
    return min(particles[particle].neighbour_count, u32(MOST_NEIGHBOURS));
}

fn pair_of(particle: u32, neighbour: u32) -> Pair {
    let other = neighbours[entry_of(particle, neighbour)];
    let arm = particles[particle].position - particles[other].position;
    let distance = max(length(arm), LEAST_DISTANCE);
    let knots = max(vec2f(SUPPORT, 1.0) - distance, vec2f());
    let weighted = knots * vec2f(1.0, -4.0) * NORMALISATION;
    let value = dot(weighted, knots * knots);
    return Pair(other, arm / distance, 1.0 / distance, value, -3.0 * dot(weighted, knots), 6.0 * (weighted.x + weighted.y));
}

// Compression, its gradients, viscosity, and the surface's energy.
@compute @workgroup_size(GROUP)
fn add_up(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    let terms = launch.terms;
    var filled = VOLUME * PEAK;
    var gradient = vec3f();
    var squares = 0.0;
    var stress = vec3f();
    var fastest = figures[id.x].top_approach;
    for (var neighbour = 0u; neighbour < neighbour_count(id.x); neighbour++) {
        let pair = pair_of(id.x, neighbour);
        let slope = VOLUME * pair.slope / smoothing();
        filled += VOLUME * pair.value;
        gradient += pair.direction * slope;
        squares += slope * slope;

        let parting = dot(nodes[node].velocity - nodes[launch.first + pair.other].velocity, pair.direction);
        let of_eddies = SMAGORINSKY * terms.density * smoothing() * min(abs(parting), smoothing() / launch.duration);
        let shear = parting / smoothing() * min(pair.nearness, 1.0 / LEAST_SHEARED);
        stress += pair.direction * (slope * max(terms.viscosity, of_eddies) * shear);
        fastest = max(fastest, -parting);
    }
    let own = &particles[id.x];
    own.compression = filled - 1.0;
    own.gradient = gradient;
    own.neighbour_squares = squares;
    own.gain = stress * (LAPLACIAN * kick_time() / terms.density);
    own.pressure = 0.0;
    own.step = 0.0;

    let steepness = length(vec4f(gradient * smoothing(), DISORDER));
    let shortage = max(1.0 - filled, 0.0);
    own.normal = gradient * (2.0 * smoothing() * terms.surface_tension / steepness);
    own.pull = COHESION * terms.surface_tension * shortage;
    let area_per_volume = (2.0 * (steepness - DISORDER) + 0.5 * COHESION * shortage * shortage) / smoothing();
    let energy = terms.surface_tension * area_per_volume * terms.spacing * terms.spacing * terms.spacing;
    figures[id.x].work += energy * (f32(opens()) - f32(closes()));
    figures[id.x].top_approach = fastest;
    figures[id.x].most_neighbours = max(figures[id.x].most_neighbours, own.neighbour_count);
}

// The force of surface tension on a unit of volume.
fn tension_of(particle: u32) -> vec3f {
    var sum = vec3f();
    for (var neighbour = 0u; neighbour < neighbour_count(particle); neighbour++) {
        let pair = pair_of(particle, neighbour);
        let difference = particles[particle].normal - particles[pair.other].normal;
        // The kernel's Hessian has one eigenvalue along the arm, and another across it.
        let across = pair.slope * pair.nearness;
        let of_area = difference * across + pair.direction * (dot(pair.direction, difference) * (pair.curvature - across));
        sum += pair.direction * (pair.slope * (particles[particle].pull + particles[pair.other].pull)) - of_area;
    }
    return sum * (VOLUME / (smoothing() * smoothing()));
}

@compute @workgroup_size(GROUP)
fn apply_forces(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    find_walls(node, id.x);
    nodes[node].velocity += particles[id.x].gain;
    if launch.terms.surface_tension > 0.0 {
        nodes[node].velocity += tension_of(id.x) * (kick_time() / launch.terms.density);
    }
    compress(id.x);
    for (var rank = 0u; rank < particles[id.x].wall_count; rank++) {
        let wall = particles[id.x].walls[rank];
        if shortfall_of(node, wall) > 0.0 {
            figures[id.x].top_approach = max(figures[id.x].top_approach, -dot(slip_of(node, wall), wall.normal));
        }
        drag(node, wall);
    }
    figures[id.x].compression = particles[id.x].compression;
}

// Changes each pressure, by one iteration of Jacobi's method with Chebyshev's acceleration.
@compute @workgroup_size(GROUP)
fn relax(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    let own = &particles[id.x];
    var rate = dot(own.gradient, nodes[node].velocity);
    for (var neighbour = 0u; neighbour < neighbour_count(id.x); neighbour++) {
        let pair = pair_of(id.x, neighbour);
        rate -= dot(pair.direction, nodes[launch.first + pair.other].velocity) * (VOLUME * pair.slope / smoothing());
    }
    for (var rank = 0u; rank < own.wall_count; rank++) {
        rate += dot(carried_by(node, own.walls[rank].obstacle), own.walls[rank].normal) * own.walls[rank].slope;
    }
    let most_mended = PARTING_SPEED * launch.duration / smoothing();
    let asked = min(min(own.compression, most_mended), own.compression * (1.0 - launch.forgiven));
    let bound = (dot(own.gradient, own.gradient) + own.neighbour_squares) * (SPECTRAL_RADIUS / launch.terms.density);
    let jacobi = (rate + asked * launch.kick / launch.duration) / max(bound, LEAST_COMPLIANCE);

    let k = f32(launch.terms.iteration);
    own.step = max((own.step * (2.0 * k - 1.0) + jacobi * (8.0 * k + 4.0)) / (2.0 * k + 3.0), -own.pressure);
    own.pressure += own.step;
}

// Gives each the velocity that the last change in the pressures calls for.
@compute @workgroup_size(GROUP)
fn push(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    var slope = particles[id.x].gradient * particles[id.x].step;
    for (var neighbour = 0u; neighbour < neighbour_count(id.x); neighbour++) {
        let pair = pair_of(id.x, neighbour);
        slope += pair.direction * (particles[pair.other].step * VOLUME * pair.slope / smoothing());
    }
    nodes[node].velocity -= slope / launch.terms.density;
    if launch.terms.iteration + 1u == u32(ITERATIONS) { finish(node, id.x); }
}
