//! Random calls, with stale handles and absurd numbers among them: each works, or is refused and changes nothing.

use fastrand::Rng;
use sinew::nalgebra::{Isometry3, Quaternion, UnitQuaternion};
use sinew::{BodyDef, BodyId, ColliderDef, ColliderId, Error, LinkDef, LinkId, NodeDef, NodeId, Rig, World};

use crate::{assert_resumes, hanging_rope};

const BAD: [f64; 6] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300, -2e9, -1e300];

/// Every handle that it has ever had.
struct Player {
    dice: Rng,
    bodies: Vec<BodyId>,
    nodes: Vec<NodeId>,
    links: Vec<LinkId>,
    colliders: Vec<ColliderId>,
    /// Whether a bad number went into the latest call.
    slipped: bool,
}

impl Player {
    fn number(&mut self, low: f64, high: f64) -> f64 {
        if self.dice.u32(..25) == 0 {
            self.slipped = true;
            return BAD[self.dice.usize(..BAD.len())];
        }
        low + (high - low) * self.dice.f64()
    }

    fn vector(&mut self, reach: f64) -> [f64; 3] {
        [(); 3].map(|()| self.number(-reach, reach))
    }

    fn pose(&mut self, reach: f64) -> Isometry3<f64> {
        let (sin, cos) = self.dice.f64().sin_cos();
        let turn = UnitQuaternion::new_unchecked(Quaternion::new(cos, self.number(0.0, 0.0), sin, 0.0));
        Isometry3::from_parts(self.vector(reach).into(), turn)
    }

    fn note(&mut self, world: &World) {
        self.bodies.extend(world.bodies().map(|body| body.id()));
        self.colliders.extend(world.colliders().map(|collider| collider.id()));
        self.nodes.extend(world.nodes().map(|node| node.id()).filter(|_| self.dice.u32(..8) == 0));
        self.links
            .extend(world.links().filter(|link| link.body.is_none() || self.dice.u32(..20) == 0).map(|link| link.id));
    }

    fn body(&mut self) -> BodyDef {
        let body = match self.dice.u32(..6) {
            0 => BodyDef::rope().resolution([5]).length(self.number(0.5, 2.0)).pin("start"),
            1 => BodyDef::cloth().resolution([4, 4]).tear(self.number(5.0, 500.0)),
            2 => BodyDef::cuboid().size([self.number(0.2, 1.0); 3]),
            3 => BodyDef::ragdoll().height(self.number(1.0, 2.0)),
            4 => {
                BodyDef::nodes().node(NodeDef::at([0.0; 3])).node(NodeDef::at(self.vector(1.0))).link(0, 1, self.link())
            }
            _ => BodyDef::sphere(self.number(0.05, 0.3)),
        };
        body.position(self.vector(4.0)).velocity(self.vector(2.0)).mass(self.number(1.0, 20.0))
    }

    fn link(&mut self) -> LinkDef {
        match self.dice.u32(..3) {
            0 => LinkDef::rope(),
            1 => LinkDef::rod().stiffness(self.number(10.0, 500.0)).strength(self.number(10.0, 500.0)),
            _ => LinkDef::strut().length(self.number(0.1, 1.0)),
        }
    }

    fn call(&mut self, world: &mut World) -> sinew::Result<()> {
        fn any<T: Copy>(dice: &mut Rng, handles: &[T]) -> T {
            handles[handles.len() - 1 - dice.usize(..handles.len().min(40))]
        }
        let (body, link) = (any(&mut self.dice, &self.bodies), any(&mut self.dice, &self.links));
        let ([node, other], collider) =
            ([(); 2].map(|()| any(&mut self.dice, &self.nodes)), any(&mut self.dice, &self.colliders));
        self.slipped = false;
        match self.dice.u32(..27) {
            0..=2 => world.add_body(self.body()).map(drop),
            3 => world.remove_body(body),
            4 => world
                .add_collider(
                    ColliderDef::sphere(self.vector(4.0), self.number(0.1, 1.0)).mass(self.number(50.0, 99.0)),
                )
                .map(drop),
            5 => world.remove_collider(collider),
            6 => world.add_link(node, other, self.link()).map(drop),
            7 => world.remove_link(link),
            8 => world.add_force(node, self.vector(5.0)),
            9 => world.add_impulse(body, self.vector(2.0)),
            10 => world.move_pin(node, self.vector(2.0)),
            11 => world.move_collider(collider, self.pose(2.0)),
            12 => world.set_length(link, self.number(0.2, 0.6)),
            13 => world.set_pinned(node, self.dice.bool()),
            14 => world.cut(&[link, any(&mut self.dice, &self.links)]),
            15 => world.teleport_by(body, self.pose(2.0)),
            16 => world.teleport_collider_by(collider, self.pose(2.0)),
            17 => world.reset(body),
            18 => world.grab(node, self.vector(2.0)),
            19 => world.set_wind(self.vector(3.0)),
            20 => world.set_gravity(self.vector(9.0)),
            21 => world.set_time_scale(self.number(0.0, 2.0)),
            22 => world.muscles(body)?.set_tone("all", self.number(0.0, 1.0)).map(drop),
            23 => world.cast_ray(self.vector(3.0), self.vector(1.0)).and(world.pin_reaction(body)).map(drop),
            24 => world.step_by(self.number(1e-3, 0.03)),
            _ => world.advance(self.number(0.0, 0.04)).map(drop),
        }
    }
}

#[test]
fn no_run_of_calls_panics_and_a_refused_one_changes_nothing() {
    let seeds = std::env::var("SINEW_FUZZ_SEEDS").map_or(12, |seeds| seeds.parse().unwrap());
    let (mut worked, mut refused) = (0, 0);
    // These tie links that cannot all be met, and refuse a call to muscles that have had none.
    for seed in (0..seeds).chain([19, 38, 133, 284, 20, 51]) {
        let mut rig = Rig::new()
            .with_collider(ColliderDef::plane([0.0, 1.0, 0.0], -4.0))
            .with_body(hanging_rope([0.0; 3]).resolution([150]));
        rig.set("solver.max_substeps", "40").unwrap();
        let (mut world, (bodies, nodes, links, colliders)) = (World::new(&rig).unwrap(), Default::default());
        let mut player = Player { dice: Rng::with_seed(seed), bodies, nodes, links, colliders, slipped: false };
        player.links.extend(world.links().take(1).map(|link| link.id));
        for _ in 0..200 {
            player.note(&world);
            let before = world.clone();
            match player.call(&mut world) {
                Ok(()) => {
                    assert!(!player.slipped, "seed {seed}: a bad number was taken");
                    worked += 1;
                }
                Err(Error::Diverged { .. }) => {}
                Err(error) => {
                    assert!(world.snapshot() == before.snapshot(), "seed {seed}: {error}");
                    refused += 1;
                }
            }
        }
        if (0..16).try_fold(world.clone(), |mut own, _| own.step().map(|()| own)).is_ok() {
            assert_resumes(&world);
        }
    }
    assert!(worked > refused && refused > worked / 10, "{worked} worked, and {refused} were refused");
}
