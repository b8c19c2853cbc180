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

// In m².
struct Areas {
    tensor: mat3x3f,
    // What links add to that across themselves.
    broadside: f32,
}

@group(0) @binding(3) var<storage, read_write> elements: array<Element>;
@group(0) @binding(4) var<storage, read_write> incidence: array<u32>;
@group(0) @binding(5) var<storage, read_write> tensors: array<Areas>;

// `along` in the direction of `axis`, and `all_round` in every direction.
fn tensor_of(axis: vec3f, along: f32, all_round: f32) -> mat3x3f {
    let way = unit(axis);
    let directed = mat3x3f(way * way.x, way * way.y, way * way.z) * along;
    return directed + mat3x3f(all_round, 0.0, 0.0, 0.0, all_round, 0.0, 0.0, 0.0, all_round);
}

// What it gives each of its nodes.
fn share_of(element: Element) -> Areas {
    let span = edge_between(element.nodes.x, element.nodes.y);
    if element.nodes.z == NONE {
        let across = CROSS_FLOW * element.size * length(span);
        return Areas(tensor_of(span, -across, across), across);
    }
    let normal = cross(span, edge_between(element.nodes.x, element.nodes.z));
    let third_of_area = length(normal) / 6.0;
    return Areas(tensor_of(normal, element.size * third_of_area, SKIN * third_of_area), 0.0);
}

@compute @workgroup_size(GROUP)
fn apply_forces(@builtin(global_invocation_id) id: vec3u) {
    let node = item_of(id);
    if node == NONE { return; }
    if launch.terms.refreshes != 0u {
        var sum = Areas();
        for (var entry = incidence[node]; entry < incidence[node + 1u]; entry++) {
            let share = share_of(elements[incidence[entry]]);
            sum = Areas(sum.tensor + share.tensor, sum.broadside + share.broadside);
        }
        tensors[node] = sum;
    }
    let tensor = tensors[node].tensor;
    let broadside = tensors[node].broadside;
    let through_air = nodes[node].velocity + (earlier_falling() - launch.wind);
    let directed = tensor * through_air;
    // The sine of the angle between the flow and the node's links. It comes to 1 where there are only faces.
    let if_across = max(broadside * dot(through_air, through_air), TINY);
    let sine = sqrt(clamp(dot(directed, through_air), 0.0, if_across) / if_across);
    let friction = LINK_FRICTION * broadside;
    let mass_per_area = 0.5 * launch.terms.density * length(through_air) * kick_time();
    // However strong, drag can only stop the node.
    let most = 1.0 / max((tensor[0].x + tensor[1].y + tensor[2].z + friction) * nodes[node].inverse_mass, TINY);
    give(node, (directed * sine + through_air * friction) * -min(mass_per_area, most));
}
