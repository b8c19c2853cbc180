//! Builds the engine's simulation from an expanded rig.

use std::sync::Arc;

use super::plan::{Berth, Plan};
use super::solids;
use crate::engine::constraints::distance::Purpose;
use crate::engine::constraints::failure::Strength;
use crate::engine::constraints::{angle, beam, bending, joint, liquid, pressure, shape_match, skin_contact};
use crate::engine::{
    self, Acts, Blueprint, CollisionMesh, Component, Executor, Filter, Gusts, Kin, Medium, Outline, Simulation,
};
use crate::engine::{Outfit, Surface, Water};
use crate::geometry::{Mesh, Vector, in_order};
use crate::rig::{self, DEFAULT_FRICTION, LinkKind, OneOrMany};
use crate::shapes::{self, LinkModel, Scene, Skeleton};

pub fn simulation(scene: &Scene, plan: &Plan, executor: Executor) -> Simulation {
    let colliders = (0..scene.colliders.len()).map(|index| collider(scene, index)).collect();
    Simulation::new((0..plan.members.len()).map(|index| component(scene, plan, index, executor)), colliders)
}

/// With its nodes where they start.
pub fn component(scene: &Scene, plan: &Plan, index: usize, executor: Executor) -> Component {
    let mut blueprint = Blueprint::default();
    for &member in &plan.members[index] {
        let (body, berth) = (&scene.bodies[member], plan.berths[member]);
        add_body(
            &mut blueprint,
            berth,
            body,
            member as u32,
            body_filter(scene, member),
            collision_mesh(scene, plan, member),
        );
        add_softness(&mut blueprint, berth, body, plan.has_fluid);
        add_skin(&mut blueprint, berth, scene, member);
    }
    for tie in plan.ties[index].iter().map(|&tie| &scene.ties[tie]) {
        let ends = tie.ends.map(|(body, node)| plan.berths[body as usize].first_node as u32 + node);
        add_link(&mut blueprint, tie, ends, None, false);
        blueprint.link_groups.push(plan.members[index].len() as u32);
        blueprint.group_count = plan.members[index].len() + 1;
    }
    let tied_springs = plan.ties[index].iter().filter(|&&tie| scene.ties[tie].spring.stiffness.is_finite());
    let of_bodies = plan.members[index].iter().filter_map(|&body| purpose_of_springs(&scene.bodies[body]));
    let purposes = of_bodies.chain(tied_springs.map(|_| Purpose::Structure));
    blueprint.constraints.links.purpose = purposes.reduce(Purpose::and).unwrap_or_default();
    blueprint.constraints.links.tears = plan.members[index].iter().any(|&body| scene.bodies[body].settings.tears);
    if let [body] = plan.members[index][..] {
        let bouncing = solids::bouncing(&scene.bodies[body]);
        blueprint.constraints.restitution = Some(bouncing);
        blueprint.constraints.rolling = solids::sphere(&scene.bodies[body], bouncing);
    }
    Component::new(blueprint, index, executor)
}

/// `None` if the body has none. A snapshot spells a `cloth` out, so this cannot go by its type.
fn purpose_of_springs(shapes::Body { assembly, .. }: &shapes::Body) -> Option<Purpose> {
    let springs = || assembly.links.iter().filter(|link| link.spring.stiffness.is_finite());
    let leaves_threads_to_links = |weave: &rig::Weave<u32>| weave.stretch == Some([0.0; 2]) && weave.shear > 0.0;
    let are_threads = assembly.gear.weaves.iter().any(leaves_threads_to_links);
    let can_snap = springs().any(|link| link.strength.is_finite());
    let purpose = if assembly.faces.is_empty() {
        Purpose::Structure
    } else if are_threads && !can_snap {
        Purpose::Threads
    } else {
        Purpose::Material
    };
    springs().next().map(|_| purpose)
}

/// `None` for a liquid, or if nothing but a plane can touch the body.
pub fn collision_mesh(scene: &Scene, plan: &Plan, index: usize) -> Option<Arc<CollisionMesh>> {
    let body = &scene.bodies[index];
    let touches = body.settings.self_collision == Some(true) || filter(&scene.body_groups[index]).admits(plan.company);
    (touches && body.liquid().is_none()).then(|| {
        let mut outline = outline(body, &body.skeleton.bone_of_each(body.assembly.nodes.len()));
        leave_out_seams(&mut outline, body);
        CollisionMesh::new(&outline).into()
    })
}

/// Contact would keep the two sides of a seam apart, so it knows nothing of what is at the nodes of one.
fn leave_out_seams(outline: &mut Outline, body: &shapes::Body) {
    let sewn = in_order(body.assembly.gear.stitches.iter().map(|stitch| stitch.node).collect());
    if sewn.is_empty() {
        return;
    }
    let is_clear = |nodes: &[u32]| nodes.iter().all(|node| sewn.binary_search(node).is_err());
    outline.faces.retain(|face| is_clear(face));
    outline.links.retain(|link| is_clear(&link.0));
    outline.ghosts = in_order([&outline.ghosts[..], &sewn].concat());
}

/// With this mean wind, in m/s, if the rig has air.
pub fn medium(rig: &rig::Document, wind: Vector) -> Medium {
    let water = rig.water.map(|water| Water { level: water.level, density: water.density });
    let Some(air) = rig.air else { return Medium { water, ..Medium::default() } };
    let gusts = (air.gusts > 0.0).then(|| Gusts::new(wind, air.gusts, air.gust_period, air.seed));
    Medium { wind, gusts, air_density: air.density, water }
}

/// Adds the bends, rods, solid and gas of the body that was just added, and what fluids act on.
fn add_softness(blueprint: &mut Blueprint, berth: Berth, body: &shapes::Body, has_fluid: bool) {
    let (assembly, first, group) = (&body.assembly, berth.first_node as u32, blueprint.group_count as u32 - 1);
    for bend in &assembly.bends {
        let own = bending::Bend::new(&bend.nodes, |node| assembly.nodes[node as usize].position, bend.stiffness);
        blueprint.constraints.bends.push(bending::Bend { nodes: own.nodes.map(|node| first + node), ..own });
    }
    shapes::describe_rods(assembly, &mut blueprint.constraints, first);
    solids::describe(&mut blueprint.constraints, body, first, group);
    let faces = || assembly.faces.iter().map(|face| face.map(|node| first + node)).collect();
    let gas = body.settings.pressure.map(|pressure| pressure::Chamber { faces: faces(), pressure, outside: 0.0 });
    blueprint.constraints.pressure.extend(gas);
    if has_fluid && body.liquid().is_none() {
        blueprint.constraints.aero.push(super::wetted::of(body, outline(body, &[]).bare_links(), berth.first_node));
    }
}

fn add_body(
    blueprint: &mut Blueprint,
    berth: Berth,
    body: &shapes::Body,
    id: u32,
    filter: Filter,
    mesh: Option<Arc<CollisionMesh>>,
) {
    let (first, group, settings) = (berth.first_node as u32, blueprint.group_count as u32, &body.settings);
    let (nodes, surface) =
        (body.assembly.nodes.iter(), surface(settings.friction, settings.restitution.unwrap_or(0.0)));
    blueprint.nodes.extend(nodes.map(
        |&shapes::Node { position, velocity, mass, radius, friction, collides, pinned, .. }| engine::Node {
            position,
            velocity,
            mass,
            radius,
            drag: settings.drag as f32,
            friction: if friction.is_nan() { surface.friction as f32 } else { friction },
            collides,
            pinned,
        },
    ));
    let bones = body.skeleton.bone_of_each(body.assembly.nodes.len());
    let self_collision = settings.self_collision == Some(true);
    let bends = !body.assembly.bends.is_empty() || body.assembly.is_woven();
    blueprint.bodies.push(engine::Body {
        self_collision,
        mesh,
        is_solid: !body.assembly.elements.is_empty(),
        is_sheet: bends && !body.assembly.faces.is_empty(),
        is_hollow: body.assembly.is_woven() || settings.pressure.is_some(),
        flesh: super::wetted::flesh(body),
        liquid: body.liquid(),
        ..engine::Body::new(id, first as usize..blueprint.nodes.len(), surface, filter)
    });
    blueprint.constraints.liquids.extend(body.liquid().map(|own| liquid::Description {
        body: group as usize,
        nodes: first as usize..blueprint.nodes.len(),
        liquid: own,
        pouring: body.pouring(),
    }));
    blueprint.links.reserve(body.assembly.links.len());
    for link in &body.assembly.links {
        let lone = link.ends.iter().any(|&end| bones.get(end as usize).is_some_and(Option::is_some));
        add_link(blueprint, link, link.ends.map(|node| first + node), Some(settings), lone);
    }
    blueprint.link_groups.resize(blueprint.links.len(), group);
    if settings.keeps_shape == Some(true) {
        let links = blueprint.links.len() - body.assembly.links.len()..blueprint.links.len();
        let nodes = first as usize..blueprint.nodes.len();
        blueprint.constraints.shape_matches.push(shape_match::Description { nodes, links });
    }
    let limits = body.assembly.limits.iter().filter_map(limit);
    blueprint.constraints.angles.extend(limits.map(|limit| (limit.renumbered(|node| first + node), group)));
    blueprint
        .constraints
        .joints
        .extend((0..body.jointed_bones()).map(|index| (bone(&body.skeleton, index, berth), group)));
    body.assembly.gear.describe(&mut blueprint.constraints, settings, &body.assembly.nodes, first, group);
    body.assembly.equipment.describe(&mut blueprint.constraints, first, berth.first_wheel);
    blueprint.group_count += 1;
}

/// `bones` has the bone of each node.
pub fn outline(body: &shapes::Body, bones: &[Option<usize>]) -> Outline {
    let shapes::Assembly { nodes, links, faces, radius, .. } = &body.assembly;
    let kin = |bone: usize| Kin { bone: bone as u32, parent: body.skeleton.bones[bone].parent.unwrap_or(bone) as u32 };
    Outline {
        positions: nodes.iter().map(|node| node.position).collect(),
        radii: nodes.iter().map(|node| node.radius).collect(),
        ghosts: (0..nodes.len() as u32).filter(|&node| !nodes[node as usize].collides).collect(),
        links: links.iter().map(|link| (link.ends, body.radius_of(link))).collect(),
        faces: faces.clone(),
        face_radius: *radius,
        may_crumple: body.assembly.is_woven(),
        kin: bones.iter().map(|bone| bone.map(kin)).collect(),
        rigid: false,
        deforms: false,
    }
}

fn surface(friction: Option<f64>, restitution: f64) -> Surface {
    Surface { friction: friction.unwrap_or(DEFAULT_FRICTION), restitution }
}

pub fn filter(&[groups, mask]: &[u64; 2]) -> Filter {
    Filter { groups, mask, outfit: None }
}

fn body_filter(scene: &Scene, body: usize) -> Filter {
    let worn = scene.garments.iter().find(|garment| garment.body == body && garment.skin.is_some());
    let serial = |body: usize| scene.roster.bodies[body];
    let outfit = worn.map_or(Outfit::Wearer(serial(body)), |garment| Outfit::Clothing(serial(garment.wearer)));
    Filter { outfit: Some(outfit), ..filter(&scene.body_groups[body]) }
}

/// Adds the skin that the body which was just added meets, if it is clothing; or its own, if it is a character that may fall.
fn add_skin(blueprint: &mut Blueprint, berth: Berth, scene: &Scene, index: usize) {
    let (body, first) = (&scene.bodies[index], berth.first_node);
    if !body.is_kinematic() {
        blueprint
            .constraints
            .flesh
            .extend(shapes::extremities::of(body).map(|own| own.renumbered(|node| first as u32 + node)));
    }
    let Some(garment) = scene.garments.iter().find(|garment| garment.body == index) else { return };
    let (wearer, links) = (&scene.bodies[garment.wearer], &body.assembly.links);
    let is_admitted = filter(&scene.body_groups[index]).admits(filter(&scene.body_groups[garment.wearer]));
    let Some((skin, triangles)) = wearer.skin().zip(garment.skin.as_deref()).filter(|_| is_admitted) else { return };
    let mean_length = links.iter().map(|link| link.rest_length).sum::<f64>() / links.len().max(1) as f64;
    blueprint.constraints.skin_contacts.push(skin_contact::Clothing {
        body: blueprint.bodies.len() - 1,
        nodes: first..blueprint.nodes.len(),
        skin: Mesh { vertices: skin.vertices(&wearer.armature().start), triangles: triangles.into() },
        spacing: mean_length,
        friction: wearer.settings.friction.unwrap_or(DEFAULT_FRICTION),
    });
}

pub fn collider(scene: &Scene, index: usize) -> engine::Collider {
    let (collider, groups) = (&scene.colliders[index], &scene.collider_groups[index]);
    let surface = surface(collider.written.friction, collider.written.restitution);
    let (filter, mass) = (filter(groups), collider.written.mass);
    let mut built = match &collider.deformation {
        Some(deformation) => {
            engine::Collider::deformable(deformation.at(0.0).into(), collider.pose, surface, filter, mass)
        }
        None => engine::Collider::new(collider.shape.clone(), collider.pose, surface, filter, mass),
    };
    let pivot = collider.written.motion.as_ref().and_then(|motion| motion.pivot);
    built.pivot = pivot.map(|pivot| collider.pose.inverse_transform_point(&pivot.into()).coords);
    built
}

/// `body` is as for [`shapes::Link::model`].
fn add_link<N>(
    blueprint: &mut Blueprint,
    link: &shapes::Link<N>,
    ends: [u32; 2],
    body: Option<&rig::Body>,
    lone: bool,
) {
    let (rest_length, spring, model, index) = (link.rest_length, link.spring, link.model(body), blueprint.links.len());
    // Between two pins, only a beam is worked out at all.
    let is_held = || ends.iter().all(|&end| blueprint.nodes[end as usize].pinned);
    let is_beam = model == LinkModel::Beam || model == LinkModel::Snaps && is_held();
    if is_beam {
        blueprint.constraints.beams.push((index, beam(link)));
    } else if model == LinkModel::Snaps {
        blueprint.constraints.links.strengths.push((index, strength(link)));
    }
    let (stiffness, damping) = (spring.stiffness, spring.damping);
    blueprint.links.push(engine::Link {
        ends,
        acts: acts(link.kind),
        rest_length,
        stiffness,
        damping,
        strength: if link.spring.stiffness.is_infinite() && !is_beam { link.strength } else { f32::INFINITY },
        lone,
        beam: is_beam,
        gauge: model == LinkModel::Plain && stiffness + damping == 0.0 && !link.broken,
    });
}

fn strength<N>(link: &shapes::Link<N>) -> Strength {
    let length = link.extras.as_deref().filter(|_| !link.broken).and_then(|extras| extras.break_length);
    Strength { force: link.strength.into(), length: length.map_or(f64::INFINITY, f64::from) }
}

fn beam<N>(link: &shapes::Link<N>) -> beam::Beam {
    /// A stop's stiffness over its spring's, and the share of its length that a beam can be crushed to.
    const USUAL_STOP: f64 = 20.0;
    const USUAL_CRUSH: f64 = 0.1;
    let (none, spring) = (shapes::Extras::default(), link.spring);
    let extras = link.extras.as_deref().filter(|_| !link.broken).unwrap_or(&none);
    let or_ever = |value: Option<f32>| value.map_or(f64::INFINITY, f64::from);
    let shock = |shock: &rig::Shock| beam::Shock {
        travel: OneOrMany::pair(shock.travel.as_ref(), f64::INFINITY),
        stop_stiffness: OneOrMany::pair(
            shock.stop_stiffness.as_ref(),
            spring.stiffness * if shock.travel.is_some() { USUAL_STOP } else { 1.0 },
        ),
        stop_damping: OneOrMany::pair(shock.stop_damping.as_ref(), spring.damping),
        rebound_damping: shock.rebound_damping.unwrap_or(spring.damping),
        stop_zone: shock.stop_zone.unwrap_or(0.0),
        fast_damping: OneOrMany::pair(shock.fast_damping.as_ref(), 0.0),
        fast_speed: OneOrMany::pair(shock.fast_speed.as_ref(), f64::INFINITY),
        progression: OneOrMany::pair(shock.progression.as_ref(), 0.0),
        damping_progression: OneOrMany::pair(shock.damping_progression.as_ref(), 0.0),
    };
    beam::Beam {
        yield_force: or_ever(extras.yield_force),
        yield_lengths: [
            extras.yield_min_length.map_or(USUAL_CRUSH * link.rest_length, f64::from),
            or_ever(extras.yield_max_length),
        ],
        hardens: extras.hardens,
        strength: strength(link),
        shock: extras.shock.as_deref().map(shock),
    }
}

pub fn acts(kind: LinkKind) -> Acts {
    match kind {
        LinkKind::Rod => Acts::BothWays,
        LinkKind::Rope => Acts::PullOnly,
        LinkKind::Strut => Acts::PushOnly,
    }
}

/// `None` for a joint, which goes with its bone.
fn limit(limit: &rig::Limit<u32>) -> Option<angle::Limit> {
    let (arms, axis) = match *limit {
        rig::Limit::Angle { nodes: [a, b, c], .. } => ([[b, a], [b, c]], None),
        rig::Limit::Hinge { nodes: [a, b, c], axis, .. } => ([[a, b], [b, c]], Some(axis)),
        rig::Limit::Cone { nodes, axis, .. } => ([axis, nodes], None),
        rig::Limit::Twist { nodes: [a, b, c, d], .. } => ([[b, a], [c, d]], Some([b, c])),
        rig::Limit::Joint(_) => return None,
    };
    let rig::Law { min, max, damping, friction } = limit.law();
    Some(angle::Limit { arms, axis, min: min.to_radians(), max: max.to_radians(), damping, friction })
}

/// `berth` is that of the skeleton's body.
fn bone(skeleton: &Skeleton, index: usize, berth: Berth) -> joint::Bone {
    let bone = &skeleton.bones[index];
    let joint = bone.parent.zip(skeleton.joints[index].as_ref()).map(|(parent, (range, written))| joint::Joint {
        parent: (berth.first_bone + parent) as u32,
        axes: [skeleton.bones[parent].rest().inverse() * range.axes[0], bone.rest().inverse() * range.axes[1]],
        cone: range.cone.map(|cone| cone.map(f64::to_radians)),
        twist: range.twist.to_radians(),
        damping: written.damping.unwrap_or(0.0),
        friction: written.friction.unwrap_or(0.0),
        strength: written.torque.unwrap_or(0.0),
    });
    joint::Bone { nodes: bone.nodes.map(|node| berth.first_node as u32 + node), joint }
}

/// For a step of `seconds`.
pub fn settings(solver: rig::Solver, seconds: f64) -> engine::Settings {
    let rig::Solver { rate, tolerance, max_substeps, substeps, iterations, sleep, device: _ } = solver;
    let share = seconds / (1.0 / rate);
    engine::Settings { seconds, share, tolerance, max_substeps, fixed_substeps: substeps, iterations, sleep }
}
