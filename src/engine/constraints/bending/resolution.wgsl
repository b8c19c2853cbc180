// How much of a stiffness against bending a substep can follow. A `frequency` bounds that of its component's modes, in 1/s.

struct Terms {
    unused: u32,
}

// How long it acts for, in s. That is less where it must be softened.
fn acting_time(frequency: f32) -> f32 {
    let followed = min(STABLE_RADIANS / max(frequency * launch.duration, TINY), 1.0);
    return kick_time() * followed * followed;
}

// Its damping over its stiffness, in s.
fn viscosity_at(frequency: f32) -> f32 {
    return min(VISCOSITY, MOST_DAMPING / max(frequency * frequency * launch.duration, TINY));
}
