//! A scene in Rapier.

use std::io;
use std::time::Instant;

use rapier3d::prelude::*;

use crate::engines::Simulation;
use crate::scenes::{NODE_RADIUS, SPHERE, Scene};

pub struct Rapier {
    world: PhysicsWorld,
    bodies: Vec<SoftBodyHandle>,
}

impl Rapier {
    pub fn new(scene: &Scene, substeps: u32, finite_elements: bool) -> Self {
        let mut world = PhysicsWorld::new();
        world.integration_parameters.num_solver_iterations = substeps as usize;
        world.integration_parameters.num_internal_pgs_iterations =
            if finite_elements || scene.spring.is_some() { 1 } else { 4 };
        if scene.ground {
            world.insert_collider(ColliderBuilder::cuboid(20.0, 1.0, 20.0).translation(-Vector::Y), None);
        }
        if scene.sphere {
            world.insert_collider(ColliderBuilder::ball(SPHERE as f32).translation(Vector::Y * SPHERE as f32), None);
        }
        // Rapier has no rigid link. At 1 MHz, a spring is as good as one.
        let [hertz, ratio] = scene.spring.unwrap_or([1e6, 1.0]);
        let bodies = scene.bodies().map(|nodes| {
            let positions =
                scene.positions[nodes.clone()].iter().map(|position| position.map(|part| part as f32).into());
            let body = SoftBodyBuilder::new(positions.collect())
                .masses(scene.masses[nodes].iter().map(|&mass| mass as f32).collect())
                .pinned_particles(0..scene.pins as u32)
                .edges(scene.links.iter().map(|link| link.map(|node| node as u32)).collect())
                .softness(SpringCoefficients::new(hertz as f32, ratio as f32))
                .solver(if finite_elements { SoftBodySolver::Fem } else { SoftBodySolver::Constraints })
                .particle_radius(NODE_RADIUS as f32)
                .self_contacts(scene.self_collision)
                .additional_pgs_iterations(0)
                .linear_damping(0.0)
                .can_sleep(false);
            let surface = scene.faces.iter().map(|face| face.map(|node| node as u32)).collect();
            world.insert_soft_body(if scene.ground { body.surface(surface) } else { body.no_surface_collider() })
        });
        Self { bodies: bodies.collect(), world }
    }
}

impl Simulation for Rapier {
    fn step(&mut self, positions: &mut [[f64; 3]]) -> io::Result<f64> {
        let start = Instant::now();
        self.world.step();
        let seconds = start.elapsed().as_secs_f64();
        let particles = self.bodies.iter().flat_map(|&body| self.world.soft_bodies[body].particle_positions());
        for (position, particle) in positions.iter_mut().zip(particles) {
            *position = particle.to_array().map(f64::from);
        }
        Ok(seconds)
    }
}
