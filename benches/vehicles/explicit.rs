//! Rigs of Rods' method, written plainly: explicit springs and dampers at 2 kHz, in scalar `f32`.
//!
//! It has the same beams and a ground, and looks for yield as the game does. It leaves out what
//! would slow it: stops, wheels' torques, air drag and the game's friction curve.

use sinew::World;
use sinew::nalgebra::Vector3;

const STEP: f32 = 0.0005;

/// With all of its damping, the front shocks of `daf.truck` are just past what this step can follow.
const DAMPING_SHARE: f32 = 0.9;

#[derive(Clone)]
struct Node {
    position: Vector3<f32>,
    velocity: Vector3<f32>,
    force: Vector3<f32>,
    inverse_mass: f32,
}

#[derive(Clone)]
struct Beam {
    ends: [usize; 2],
    rest_length: f32,
    stiffness: f32,
    damping: f32,
    yield_force: f32,
}

#[derive(Clone)]
pub struct Explicit {
    nodes: Vec<Node>,
    beams: Vec<Beam>,
    /// The time that is yet to be stepped, in s.
    owed: f64,
}

impl Explicit {
    /// Of a world of one body, as it is now.
    pub fn new(world: &World) -> Self {
        let node = |node: sinew::Node| Node {
            position: node.position().coords.cast(),
            velocity: node.velocity().cast(),
            force: Vector3::zeros(),
            inverse_mass: node.mass().recip() as f32,
        };
        let beam = |link: sinew::Link| Beam {
            ends: link.ends.map(|end| end.id().index()),
            rest_length: link.rest_length as f32,
            stiffness: link.stiffness.unwrap_or(0.0) as f32,
            damping: link.damping as f32 * DAMPING_SHARE,
            yield_force: link.beam.and_then(|beam| beam.yield_force).unwrap_or(f64::INFINITY) as f32,
        };
        Self { nodes: world.nodes().map(node).collect(), beams: world.links().map(beam).collect(), owed: 0.0 }
    }

    pub fn advance(&mut self, seconds: f64) {
        self.owed += seconds;
        while self.owed > 0.0 {
            self.owed -= f64::from(STEP);
            self.step();
        }
    }

    fn step(&mut self) {
        for beam in &mut self.beams {
            let [a, b] = beam.ends;
            let edge = self.nodes[b].position - self.nodes[a].position;
            let length = edge.norm();
            let (along, stretch) = (edge * length.recip(), length - beam.rest_length);
            let rate = (self.nodes[b].velocity - self.nodes[a].velocity).dot(&along);
            let tension = beam.stiffness * stretch + beam.damping * rate;
            if tension.abs() > beam.yield_force {
                beam.rest_length += stretch - (beam.yield_force / beam.stiffness).copysign(tension);
            }
            self.nodes[a].force += along * tension;
            self.nodes[b].force -= along * tension;
        }
        for node in &mut self.nodes {
            node.velocity += (std::mem::take(&mut node.force) * node.inverse_mass - Vector3::y() * 9.81) * STEP;
            if node.position.y + node.velocity.y * STEP < 0.0 {
                let (stop, slip) = (-node.position.y / STEP - node.velocity.y, node.velocity.xz().norm());
                let kept = 1.0 - (0.87 * stop / (slip + 1e-9)).min(1.0);
                node.velocity = Vector3::new(node.velocity.x * kept, node.velocity.y + stop, node.velocity.z * kept);
            }
            node.position += node.velocity * STEP;
        }
    }

    /// Of the centre of mass, in m.
    pub fn height(&self) -> f64 {
        let mass = |node: &Node| f64::from(node.inverse_mass.recip());
        self.nodes.iter().map(|node| f64::from(node.position.y) * mass(node)).sum::<f64>()
            / self.nodes.iter().map(mass).sum::<f64>()
    }
}
