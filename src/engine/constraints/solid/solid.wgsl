// The stress of finite elements as a plain force, by the law of `law.rs` and `stress.rs`.

struct Terms {
    unused: u32,
}

// As in a `Block`.
struct Element {
    inverse_halves: vec3f,
    volume: f32,
    shear_rate: f32,
    bulk_rate: f32,
    material: u32,
    nodes: array<u32, 8>,
    // Of each corner less the first, in each mode.
    weights: array<array<f32, 7>, 7>,
}

// Its `Moduli`, and its `Response`.
struct Material {
    shear: f32,
    lame: f32,
    youngs: f32,
    plate: f32,
    poissons_ratio: f32,
    fastest: f32,
    viscosity: f32,
    most_damping: f32,
}

// Those of a `Stress`, times the volume.
struct Stressed {
    energy: f32,
    strain: f32,
    excess_strain: f32,
}

struct Modes {
    gradient: mat3x3f,
    hourglass: mat4x3f,
}

@group(0) @binding(3) var<storage, read_write> elements: array<Element>;
@group(0) @binding(4) var<storage, read_write> materials: array<Material>;
// Of each element, in the last kick.
@group(0) @binding(5) var<storage, read_write> all_axes: array<mat3x3f>;
@group(0) @binding(6) var<storage, read_write> stressed: array<Stressed>;
@group(0) @binding(7) var<storage, read_write> pulls: array<vec3f>;

const SLIGHT = 1e-12;
const IDENTITY = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);

// An arm's weights in the gradient's columns, and in the hourglass modes.
fn gradient_weights(index: u32, arm: u32) -> vec3f {
    let weights = &elements[index].weights[arm];
    return vec3f(weights[0], weights[1], weights[2]);
}

fn hourglass_weights(index: u32, arm: u32) -> vec4f {
    let weights = &elements[index].weights[arm];
    return vec4f(weights[3], weights[4], weights[5], weights[6]);
}

// The same modes, with an arm's vector added in.
fn with_arm(modes: Modes, vector: vec3f, g: vec3f, h: vec4f) -> Modes {
    return Modes(
        modes.gradient + mat3x3f(vector * g.x, vector * g.y, vector * g.z),
        modes.hourglass + mat4x3f(vector * h.x, vector * h.y, vector * h.z, vector * h.w),
    );
}

fn turned(turn: mat3x3f, modes: Modes) -> Modes {
    return Modes(turn * modes.gradient, turn * modes.hourglass);
}

fn contract(a: mat3x3f, b: mat3x3f) -> f32 {
    return dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2]);
}

// The sum of the cross products of their columns.
fn twist(a: mat3x3f, b: mat3x3f) -> vec3f {
    return cross(a[0], b[0]) + cross(a[1], b[1]) + cross(a[2], b[2]);
}

fn orthonormal(first: vec3f, second: vec3f) -> mat3x3f {
    let x = unit(first);
    let y = unit(second - x * dot(second, x));
    return mat3x3f(x, y, cross(x, y));
}

fn turn_per_twist(gradient: mat3x3f) -> f32 {
    return sqrt(0.75 / (contract(gradient, gradient) + SLIGHT));
}

// One step from these axes toward the rotation of a gradient (Müller et al. 2016).
fn follow(axes: mat3x3f, gradient: mat3x3f) -> mat3x3f {
    let turn = twist(axes, gradient) * turn_per_twist(gradient);
    let x = axes[0] + cross(turn, axes[0] + cross(0.5 * turn, axes[0]));
    let y = axes[1] + cross(turn, axes[1] + cross(0.5 * turn, axes[1]));
    return orthonormal(x, y);
}

// Of a plate along two axes: from the modes that bend it along each, and that twist it along each, to their stresses.
fn plate(modes: vec4f, per: vec2f, material: Material) -> vec4f {
    let along = modes.xy * per;
    let shear = dot(modes.zw, per.yx) * (material.shear / 3.0);
    return vec4f((along + material.poissons_ratio * along.yx) * (material.plate / 3.0) * per, shear * per.yx);
}

// The stress in each hourglass mode, by assumed strains (Belytschko and Bindeman 1993).
fn bend(modes: mat4x3f, per: vec3f, material: Material) -> mat4x3f {
    let yz = modes[0];
    let zx = modes[1];
    let xy = modes[2];
    let across_x = plate(vec4f(xy.y, zx.z, zx.y, xy.z), per.yz, material);
    let across_y = plate(vec4f(yz.z, xy.x, xy.z, yz.x), per.zx, material);
    let across_z = plate(vec4f(zx.x, yz.y, yz.x, zx.y), per.xy, material);
    return mat4x3f(
        vec3f(across_y.w + across_z.z, across_z.y, across_y.x),
        vec3f(across_z.x, across_x.z + across_z.w, across_x.y),
        vec3f(across_y.y, across_x.x, across_x.w + across_y.z),
        modes[3] * per * per * (material.youngs / 9.0),
    );
}

// In a unit of volume, from its modes and their rates. All are along its own axes.
fn stress_of(index: u32, modes: Modes, rates: Modes) -> Modes {
    let material = materials[elements[index].material];
    let gradient = modes.gradient;
    let faces = mat3x3f(cross(gradient[1], gradient[2]), cross(gradient[2], gradient[0]), cross(gradient[0], gradient[1]));

    // What is too stiff for the substep loses its bulk modulus first.
    let shear_rate = elements[index].shear_rate + SLIGHT;
    let bulk_rate = elements[index].bulk_rate * max(contract(faces, faces) / 3.0, 1.0) + SLIGHT;
    let shear_share = min(material.fastest / (shear_rate + min(bulk_rate, shear_rate)), 1.0);
    let bulk_share = clamp((material.fastest - shear_share * shear_rate + SLIGHT) / bulk_rate, SLIGHT, 1.0);

    // Kelvin and Voigt's damping: the stress is that of the strain which there would be a little later.
    let viscosity = min(material.viscosity, material.most_damping / (shear_share * shear_rate));
    let ahead = Modes(gradient + rates.gradient * viscosity, modes.hourglass + rates.hourglass * viscosity);
    let strain = (ahead.gradient + transpose(ahead.gradient)) * 0.5 - IDENTITY;
    let swelling = dot(gradient[0], faces[0]) - 1.0;
    let twice_shear = 2.0 * material.shear * shear_share;
    let tension = swelling * bulk_share * material.lame;
    let bending = bend(ahead.hourglass, elements[index].inverse_halves, material);
    var stress = Modes(strain * twice_shear, bending * shear_share);

    // Stresses along an element's axes exert a slight torque once it is bent, which a skew stress cancels.
    var torque = twist(gradient, stress.gradient);
    var bending_work = 0.0;
    for (var mode = 0u; mode < 4u; mode++) {
        torque += cross(modes.hourglass[mode], stress.hourglass[mode]);
        bending_work += dot(bending[mode], ahead.hourglass[mode]);
    }
    let skew = torque * turn_per_twist(gradient);
    stress.gradient += mat3x3f(0.0, -skew.z, skew.y, skew.z, 0.0, -skew.x, -skew.y, skew.x, 0.0) + faces * tension;

    let squared = contract(strain, strain) + bending_work * (0.5 / material.shear);
    let lost = vec2f(1.0 - shear_share, (1.0 - bulk_share) * swelling);
    let volume = elements[index].volume;
    let energy = 0.5 * (twice_shear * squared + tension * swelling);
    stressed[index] = Stressed(volume * energy, volume * squared, volume * (squared * lost.x * lost.x + lost.y * lost.y / 3.0));
    return stress;
}

@compute @workgroup_size(GROUP)
fn apply_forces(@builtin(global_invocation_id) id: vec3u) {
    let index = item_of(id);
    if index == NONE { return; }
    let first = elements[index].nodes[0];
    var modes = Modes();
    var rates = Modes();
    for (var arm = 0u; arm < 7u; arm++) {
        let node = elements[index].nodes[arm + 1u];
        let in_gradient = gradient_weights(index, arm);
        let in_hourglass = hourglass_weights(index, arm);
        modes = with_arm(modes, edge_between(first, node), in_gradient, in_hourglass);
        rates = with_arm(rates, nodes[node].earlier - nodes[first].earlier, in_gradient, in_hourglass);
    }
    var axes = all_axes[index];
    if opens() {
        axes = orthonormal(modes.gradient[0], modes.gradient[1]);
        for (var step = 0u; step < u32(ROTATION_STEPS); step++) {
            axes = follow(axes, modes.gradient);
        }
    }
    axes = follow(axes, modes.gradient);
    all_axes[index] = axes;

    let stress = stress_of(index, turned(transpose(axes), modes), turned(transpose(axes), rates));
    let impulses = turned(axes * (-elements[index].volume * kick_time()), stress);
    var on_first = vec3f();
    for (var arm = 0u; arm < 7u; arm++) {
        let pull = impulses.gradient * gradient_weights(index, arm) + impulses.hourglass * hourglass_weights(index, arm);
        pulls[8u * index + arm + 1u] = pull;
        on_first -= pull;
    }
    pulls[8u * index] = on_first;
}
