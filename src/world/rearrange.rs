//! Carries a running world over to a changed scene. Components that are as they were are kept.

use std::sync::Arc;

use super::plan::Plan;
use super::{Mould, World, build};
use crate::engine::{Component, Executor, Party, Source};
use crate::shapes::Scene;

/// A scene and its plan, before the change and after.
struct Change<'a> {
    old: (&'a Scene, &'a Plan),
    new: (&'a Scene, &'a Plan),
    /// Bodies that are to start again.
    restarted: &'a [usize],
}

/// Where the item at `index` of one list of serial numbers is in another.
fn place_in(other: &[u32], own: &[u32], index: usize) -> Option<usize> {
    other.binary_search(own.get(index)?).ok()
}

impl World {
    /// The `restarted` bodies go back to where the scene has them. No other may have gained nodes or links.
    pub(super) fn adopt(&mut self, mut scene: Scene, restarted: &[usize]) {
        scene.list_controls();
        let (plan, executor) = (Plan::new(&scene), self.executor());
        let (was, roster) = (&self.scene.roster, &scene.roster);
        let renumber = |party| match party {
            Party::Body(index) => {
                place_in(&roster.bodies, &was.bodies, index as usize).map(|own| Party::Body(own as u32))
            }
            Party::Collider(index) => {
                place_in(&roster.colliders, &was.colliders, index as usize).map(|own| Party::Collider(own as u32))
            }
        };
        let change = Change { old: (&self.scene, &self.plan), new: (&scene, &plan), restarted };
        self.simulation.rearrange(renumber, |components| change.components(components, executor));

        let (colliders, mut serials) = (&mut self.simulation.colliders, was.colliders.iter());
        colliders.retain(|_| serials.next().is_some_and(|serial| roster.colliders.binary_search(serial).is_ok()));
        colliders.extend((colliders.len()..scene.colliders.len()).map(|index| build::collider(&scene, index)));

        let lever =
            |path: &str| self.scene.controls.iter().position(|old| old.path == path).map(|old| self.levers[old]);
        self.levers = scene.controls.iter().map(|control| lever(&control.path).unwrap_or_default()).collect();
        let stays =
            |serial: &u32| [&roster.bodies, &roster.colliders].iter().any(|list| list.binary_search(serial).is_ok());
        self.actors.retain(|serial, _| stays(serial));
        self.origins.retain(|serial, _| stays(serial));
        self.mechanisms.retain(|serial, _| stays(serial));
        self.warnings.retain_bodies(stays);
        self.commands.pins.retain(|command| scene.node_address(command.0).is_ok());
        self.commands.colliders.retain(|command| stays(&command.0.0));
        self.commands.lengths.retain(|command| scene.link_address(command.0).is_ok());
        (self.scene, self.plan, self.mould) = (scene.into(), plan.into(), Mould::default().into());
        self.appoint_animators();
        self.remind_machines();
    }
}

impl Change<'_> {
    /// A body's old place, if it goes on as it was.
    fn body_before(&self, body: usize) -> Option<usize> {
        place_in(&self.old.0.roster.bodies, &self.new.0.roster.bodies, body).filter(|_| !self.restarted.contains(&body))
    }

    fn tie_before(&self, tie: usize) -> Option<usize> {
        let goes_on = self.new.0.ties[tie].ends.iter().any(|end| self.body_before(end.0 as usize).is_some());
        place_in(&self.old.0.roster.ties, &self.new.0.roster.ties, tie).filter(|_| goes_on)
    }

    /// The old component that a new one is in every way.
    fn twin(&self, component: usize) -> Option<usize> {
        let ((old_scene, old), (scene, new)) = (self.old, self.new);
        let twin = old.berths[self.body_before(new.members[component][0])?].component;
        let unchanged = |&body: &usize| {
            self.body_before(body).filter(|&was| Arc::ptr_eq(&old_scene.bodies[was], &scene.bodies[body]))
        };
        let same = new.members[component].iter().map(unchanged).eq(old.members[twin].iter().copied().map(Some))
            && new.ties[component].iter().map(|&tie| self.tie_before(tie)).eq(old.ties[twin].iter().copied().map(Some));
        (same && old.has_fluid == new.has_fluid).then_some(twin)
    }

    #[allow(clippy::vec_box)]
    fn components(&self, old: Vec<Box<Component>>, executor: Executor) -> Vec<Box<Component>> {
        let ((scene, plan), twins) =
            (self.new, Vec::from_iter((0..self.new.1.members.len()).map(|own| self.twin(own))));
        let rebuilt = twins.iter().enumerate().filter(|(_, twin)| twin.is_none());
        let mut rebuilt =
            Vec::from_iter(rebuilt.map(|(component, _)| Box::new(self.rebuilt(component, &old, executor)))).into_iter();
        let mut old = Vec::from_iter(old.into_iter().map(Some));
        let mut components = Vec::from_iter(
            twins.iter().filter_map(|twin| twin.map_or_else(|| rebuilt.next(), |twin| old[twin].take())),
        );
        // A body that had nothing to touch was built without a collision mesh.
        if plan.company != self.old.1.company {
            for (component, members) in components.iter_mut().zip(&plan.members) {
                members.iter().enumerate().for_each(|(own, &body)| {
                    component.fit_collision_mesh(own, || build::collision_mesh(scene, plan, body))
                });
            }
        }
        components
    }

    fn rebuilt(&self, component: usize, old: &[Box<Component>], executor: Executor) -> Component {
        let ((old_scene, old_plan), (scene, plan)) = (self.old, self.new);
        let berth_before = |body: usize| self.body_before(body).map(|was| old_plan.berths[was]);
        let mut homes =
            Vec::from_iter(plan.members[component].iter().filter_map(|&body| Some(berth_before(body)?.component)));
        homes.sort_unstable();
        homes.dedup();
        let source = |component: usize, place: usize| Some((homes.binary_search(&component).ok()?, place));
        let (mut nodes, mut links) = (Vec::<Source>::new(), Vec::<Source>::new());
        for &body in &plan.members[component] {
            let (assembly, was) = (&scene.bodies[body].assembly, berth_before(body));
            nodes.extend(
                (0..assembly.nodes.len()).map(|node| was.and_then(|was| source(was.component, was.first_node + node))),
            );
            links.extend(
                (0..assembly.links.len()).map(|link| was.and_then(|was| source(was.component, was.first_link + link))),
            );
        }
        links.extend(plan.ties[component].iter().map(|&tie| {
            let (component, place) = old_plan.place_of(old_scene, (None, self.tie_before(tie)?));
            source(component, place)
        }));
        let mut built = build::component(scene, plan, component, executor);
        built.inherit(&Vec::from_iter(homes.iter().map(|&home| &*old[home])), &nodes, &links, executor);
        built
    }
}
