//! Has clothing follow its wearer, and soft pins their places.

use nalgebra::Matrix4;

use super::World;
use super::animation::Posture;
use super::clock::Span;
use crate::engine::constraints::skin::SkinConstraint;
use crate::geometry::Vector;
use crate::rig::Amount;
use crate::shapes::{Armature, Palette};

/// Working space. Each pair is for the start of a frame and its end.
#[derive(Clone, Default)]
pub struct Fitter {
    /// How each of a wearer's joints has moved since it started.
    moves: [Vec<Matrix4<f64>>; 2],
    /// Of its skin.
    vertices: [Vec<Vector>; 2],
    palette: Palette,
}

fn find_moves(posture: &Posture, armature: &Armature, moves: &mut Vec<Matrix4<f64>>) {
    moves.clear();
    moves.extend(posture.joints.iter().zip(&armature.unposed).map(|(joint, unposed)| joint * unposed));
}

impl World {
    /// Puts a body that has just been added, if it is worn, where its wearer has gone since that started.
    pub(super) fn put_on(&mut self, body: usize) {
        let Some(garment) = self.scene.garments.iter().find(|garment| garment.body == body) else { return };
        let (wearer, seconds, executor) =
            (self.body_at(garment.wearer as u32), self.clock.last_seconds, self.executor());
        let (armature, bones) = (wearer.part().armature(), &wearer.part().skeleton.bones);
        let [mut now, mut before] = [Vec::new(), Vec::new()];
        find_moves(self.animators[&wearer.id().0].posture(), armature, &mut now);
        before.clone_from(&now);
        for joint in &armature.moving {
            let [pose, earlier] = [0.0, seconds].map(|ago| {
                bones[joint.bone].pose(|node| wearer.node(node).position().coords - wearer.node(node).velocity() * ago)
            });
            before[joint.index] = (earlier * pose.inverse()).to_homogeneous() * now[joint.index];
        }
        let motions =
            garment.binds.iter().map(|bind| [bind.place(&now), (bind.place(&now) - bind.place(&before)) / seconds]);
        let berth = self.plan.berths[body];
        self.simulation.components[berth.component].put(berth.first_node, motions, executor);
    }

    /// Sets where each garment's pins, places and skin go in the coming frame, and the places of other bodies' soft pins. The
    /// postures must have been readied.
    pub(super) fn follow_wearers(&mut self, span: Span) {
        let held = self.scene.garments.iter().map(|garment| garment.body).chain(self.plan.anchored.iter().copied());
        held.for_each(|body| self.simulation.components[self.plan.berths[body].component].clear_skin_constraints());
        for index in 0..self.scene.garments.len() {
            self.hold_garment(index);
            self.move_skin(index);
        }
        (0..self.plan.anchored.len()).for_each(|index| self.hold_anchors(self.plan.anchored[index], span));
    }

    fn hold_garment(&mut self, index: usize) {
        let Self { scene, plan, simulation, animators, fitter: Fitter { moves, .. }, .. } = self;
        let garment = &scene.garments[index];
        let (body, berth) = (&scene.bodies[garment.body], plan.berths[garment.body]);
        let (Some(worn), animator) = (&body.settings.worn, &animators[&scene.roster.bodies[garment.wearer]]) else {
            return;
        };
        for (posture, moves) in [&animator.met, animator.coming_posture()].into_iter().zip(&mut *moves) {
            find_moves(posture, scene.bodies[garment.wearer].armature(), moves);
        }
        let (component, mut anchors) =
            (&mut simulation.components[berth.component], body.assembly.gear.anchors.iter().peekable());
        let [distance, backstop] = [&worn.distance, &worn.backstop].map(|own| own.as_ref().and_then(Amount::even));
        for ((bind, own), node) in garment.binds.iter().zip(&body.assembly.nodes).zip(0..) {
            let (anchor, place) = (anchors.next_if(|anchor| anchor.node == node), berth.first_node + node as usize);
            let distance = anchor.and_then(|anchor| anchor.distance).or(distance).unwrap_or(f64::INFINITY);
            let backstop = anchor.and_then(|anchor| anchor.backstop).or(backstop).unwrap_or(bind.gap);
            let frequency = anchor.map_or(0.0, |anchor| anchor.frequency);
            if own.pinned {
                component.move_pin(place, bind.place(&moves[1]));
            } else if distance.min(backstop).is_finite() || frequency > 0.0 {
                let (places, normal) = (moves.each_ref().map(|moves| bind.place(moves)), bind.normal(&moves[1]));
                component.add_skin_constraint(SkinConstraint {
                    node: place as u32,
                    places,
                    normal,
                    distance,
                    backstop,
                    frequency,
                });
            }
        }
        component.turn_rod_pins(|pin| {
            let bind = garment.binds.get(pin.checked_sub(berth.first_node)?)?;
            let [before, after] = [bind.turn(&moves[0])?, bind.turn(&moves[1])?];
            (before != after).then(|| after * before.inverse())
        });
    }

    fn move_skin(&mut self, index: usize) {
        let Self { scene, plan, simulation, animators, fitter: Fitter { vertices, palette, .. }, .. } = self;
        let garment = &scene.garments[index];
        let Some(skin) = scene.bodies[garment.wearer].skin().filter(|_| garment.skin.is_some()) else { return };
        let animator = &animators[&scene.roster.bodies[garment.wearer]];
        for (posture, vertices) in [&animator.met, animator.coming_posture()].into_iter().zip(&mut *vertices) {
            skin.pose(&posture.joints, &posture.morph_weights, palette, vertices);
        }
        let component = plan.berths[garment.body].component;
        let body = plan.members[component].partition_point(|&member| member < garment.body);
        simulation.components[component].move_skin(body, garment.wearer as u32, [&vertices[0], &vertices[1]]);
    }

    /// Of a body that is not worn.
    fn hold_anchors(&mut self, index: usize, span: Span) {
        let movements = [span.start, span.end].map(|time| self.movement_of_pins(index, time));
        let (assembly, berth) = (&self.scene.bodies[index].assembly, self.plan.berths[index]);
        for anchor in assembly.gear.anchors.iter().filter(|anchor| !assembly.nodes[anchor.node as usize].pinned) {
            let start = assembly.nodes[anchor.node as usize].position;
            self.simulation.components[berth.component].add_skin_constraint(SkinConstraint {
                node: berth.first_node as u32 + anchor.node,
                places: movements.map(|movement| movement.transform_point(&start.into()).coords),
                normal: Vector::zeros(),
                distance: anchor.distance.unwrap_or(f64::INFINITY),
                backstop: f64::INFINITY,
                frequency: anchor.frequency,
            });
        }
    }
}

/// Here, and not among the product's tests, since a backstop's normal is not public.
#[cfg(test)]
mod corpus {
    use serde_json::json;

    use crate::{Rig, World};

    #[test]
    #[ignore = "needs the corpus"]
    fn a_cape_on_the_running_fox_reaches_its_backstop_and_goes_no_further() {
        let file = std::env::var("SINEW_CORPUS").unwrap() + "/skinned/Fox.gltf";
        let fox = json!({ "name": "fox", "type": "ragdoll", "file": file, "height": 0.511,
            "muscles": { "kinematic": true, "clip": "Run" } });
        let cape = json!({ "type": "cloth", "size": [0.24, 0.36], "resolution": [9, 13], "position": [0, 0.46, -0.08],
            "pins": ["front"], "worn": { "by": "fox", "distance": 0.06, "backstop": 0.02 } });
        let rig = json!({ "air": { "wind": [0, 0, -5] }, "bodies": [fox, cape] });
        let mut world = World::new(&Rig::from_json(&rig.to_string()).unwrap()).unwrap();
        let mut deepest = 0.0_f64;
        while world.time() < 4.0 {
            world.step().unwrap();
            let moves = &world.fitter.moves[1];
            for (bind, node) in world.scene.garments[0].binds.iter().zip(world.body_at(1).nodes()) {
                deepest = deepest.max((bind.place(moves) - node.position().coords).dot(&bind.normal(moves)));
            }
        }
        assert!((0.019..0.021).contains(&deepest), "{deepest} m");
    }
}
