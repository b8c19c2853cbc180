// Drag and lift in air, by each node's tensor of areas, as in `areas.rs`.

struct Terms {
    // In kg/m³.
    density: f32,
    refreshes: u32,
}

// A face and its coefficient of drag; or a link, whose third node is `NONE`, and its radius in m.
struct Element {
    nodes: vec3u,
    size: f32,
}

@group(0) @binding(3) var<storage, read_write> elements: array<Element>;
@group(0) @binding(4) var<storage, read_write> incidence: array<u32>;
// In m².
@group(0) @binding(5) var<storage, read_write> tensors: array<mat3x3f>;

// `along` in the direction of `axis`, and `all_round` in every direction.
fn tensor_of(axis: vec3f, along: f32, all_round: f32) -> mat3x3f {
    let way = unit(axis);
    let directed = mat3x3f(way * way.x, way * way.y, way * way.z) * along;
    return directed + mat3x3f(all_round, 0.0, 0.0, 0.0, all_round, 0.0, 0.0, 0.0, all_round);
}

// What it gives each of its nodes.
fn share_of(element: Element) -> mat3x3f {
    let span = edge_between(element.nodes.x, element.nodes.y);
    if element.nodes.z == NONE {
        let across = CYLINDER * element.size * length(span);
        let along_itself = SKIN * radians(180.0) * element.size * length(span);
        return tensor_of(span, along_itself - across, across);
    }
    let normal = cross(span, edge_between(element.nodes.x, element.nodes.z));
    let third_of_area = length(normal) / 6.0;
    return tensor_of(normal, element.size * third_of_area, SKIN * third_of_area);
}

@compute @workgroup_size(GROUP)
fn apply_forces(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    if launch.terms.refreshes != 0u {
        var sum = mat3x3f();
        for (var entry = incidence[node]; entry < incidence[node + 1u]; entry++) {
            sum += share_of(elements[incidence[entry]]);
        }
        tensors[node] = sum;
    }
    let tensor = tensors[node];
    let through_air = nodes[node].velocity + (earlier_falling() - launch.wind);
    let mass_per_area = 0.5 * launch.terms.density * length(through_air) * kick_time();
    // However strong, drag can only stop the node.
    let most = 1.0 / max((tensor[0].x + tensor[1].y + tensor[2].z) * nodes[node].inverse_mass, TINY);
    give(node, tensor * through_air * -min(mass_per_area, most));
}
