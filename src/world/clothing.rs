//! Has clothing follow the bones of its wearer.

use super::World;
use super::plan::Berth;
use crate::engine::constraints::skin::SkinConstraint;
use crate::geometry::{Pose, Vector};
use crate::shapes::{Garment, Scene};

impl World {
    /// Puts a body that has just been added, if it is worn, where its wearer has gone since that started.
    pub(super) fn put_on(&mut self, body: usize) {
        let Some(garment) = self.scene.garments.iter().find(|garment| garment.body == body) else { return };
        let (berth, seconds, executor) = (self.plan.berths[body], self.clock.last_seconds, self.executor());
        let wearer = self.plan.berths[garment.wearer];
        let component = &self.simulation.components[wearer.component];
        let before = |node| component.position(node) - component.velocity(node) * seconds;
        let moves =
            Vec::from_iter(bone_moves(&self.scene, garment, wearer, [&|node| component.position(node), &before]));
        let motions = garment.binds.iter().map(|bind| {
            let [now, before] = [0, 1].map(|when| bind.skinned(|bone| moves[bone][when]).0);
            [now, (now - before) / seconds]
        });
        self.simulation.components[berth.component].put(berth.first_node, motions, executor);
    }

    /// Sets where each garment's pins and skin constraints go in the coming frame of `seconds`. Its wearer's pins must be set.
    pub(super) fn follow_wearers(&mut self, seconds: f64) {
        let Self { scene, plan, simulation, moves, .. } = self;
        scene
            .garments
            .iter()
            .for_each(|garment| simulation.components[plan.berths[garment.body].component].clear_skin_constraints());
        for garment in &scene.garments {
            let (body, [berth, wearer]) =
                (&scene.bodies[garment.body], [garment.body, garment.wearer].map(|body| plan.berths[body]));
            let (Some(worn), component) = (&body.settings.worn, &simulation.components[wearer.component]) else {
                continue;
            };
            let (now, next) = (|node| component.position(node), |node| component.heading_for(node, seconds));
            moves.clear();
            moves.extend(bone_moves(scene, garment, wearer, [&now, &next]));
            let component = &mut simulation.components[berth.component];
            for ((bind, node), place) in garment.binds.iter().zip(&body.assembly.nodes).zip(berth.first_node..) {
                let [(start, _), (end, normal)] = [0, 1].map(|when| bind.skinned(|bone| moves[bone][when]));
                if node.pinned {
                    component.move_pin(place, end);
                } else {
                    let (distance, backstop) =
                        (worn.distance.unwrap_or(f64::INFINITY), worn.backstop.unwrap_or(bind.gap));
                    component.add_skin_constraint(SkinConstraint {
                        node: place as u32,
                        places: [start, end],
                        normal,
                        distance,
                        backstop,
                    });
                }
            }
        }
    }
}

/// How each of a wearer's bones has moved since the start, at two times. `places` gives a node of its component at each.
fn bone_moves<'a>(
    scene: &'a Scene,
    garment: &'a Garment,
    wearer: Berth,
    places: [&'a dyn Fn(usize) -> Vector; 2],
) -> impl Iterator<Item = [Pose; 2]> {
    scene.bodies[garment.wearer].skeleton.bones.iter().zip(&garment.unposed).map(move |(bone, unposed)| {
        places.map(|place| bone.pose(|node| place(wearer.first_node + node as usize)) * unposed)
    })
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
            let (garment, bones) = (&world.scene.garments[0], &world.scene.bodies[0].skeleton.bones);
            let moved = |bone: usize| {
                bones[bone].pose(|node| world.body_at(0).node(node).position().coords) * garment.unposed[bone]
            };
            for (bind, node) in garment.binds.iter().zip(world.body_at(1).nodes()) {
                let (place, normal) = bind.skinned(moved);
                deepest = deepest.max((place - node.position().coords).dot(&normal));
            }
        }
        assert!((0.019..0.021).contains(&deepest), "{deepest} m");
    }
}
