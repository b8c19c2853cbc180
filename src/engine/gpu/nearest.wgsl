// The nearest points of points, segments and triangles. Any of them may have no size. As in Ericson 2005, 5.1.

// Below this squared sine of the angle between them, two directions are parallel.
const PARALLEL = 1e-10;

// From 0 to 1.
fn share_of(numerator: f32, denominator: f32) -> f32 {
    return clamp(numerator / max(denominator, TINY), 0.0, 1.0);
}

// The nearest point's weight on each corner.
fn on_triangle(point: vec3f, a: vec3f, b: vec3f, c: vec3f) -> vec3f {
    let normal = cross(b - a, c - a);
    let area = dot(normal, normal);
    let by_b = dot(cross(point - a, c - a), normal);
    let by_c = dot(cross(b - a, point - a), normal);
    if min(min(by_b, by_c), area - by_b - by_c) > 0.0 {
        return vec3f(area - by_b - by_c, by_b, by_c) / area;
    }
    let along = vec3f(
        share_of(dot(point - a, b - a), dot(b - a, b - a)),
        share_of(dot(point - b, c - b), dot(c - b, c - b)),
        share_of(dot(point - c, a - c), dot(a - c, a - c)),
    );
    let ways = array(point - mix(a, b, along.x), point - mix(b, c, along.y), point - mix(c, a, along.z));
    let squares = vec3f(dot(ways[0], ways[0]), dot(ways[1], ways[1]), dot(ways[2], ways[2]));
    let later = select(vec3f(along.z, 0.0, 1.0 - along.z), vec3f(0.0, 1.0 - along.y, along.y), squares.y <= squares.z);
    return select(later, vec3f(1.0 - along.x, along.x, 0.0), squares.x <= min(squares.y, squares.z));
}

// How far along each of a–b and c–d their nearest points are, from 0 to 1.
fn on_segments(a: vec3f, b: vec3f, c: vec3f, d: vec3f) -> vec2f {
    let u = b - a;
    let v = d - c;
    let normal = cross(u, v);
    let area = dot(normal, normal);
    let on_lines = select(0.5, share_of(dot(cross(c - a, v), normal), area), area > PARALLEL * dot(u, u) * dot(v, v));
    let second = share_of(on_lines * dot(u, v) - dot(c - a, v), dot(v, v));
    return vec2f(share_of(dot(c - a, u) + second * dot(u, v), dot(u, u)), second);
}
