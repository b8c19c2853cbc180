//! The points that a round's rows are on, read from the nodes and given back to them. Lengths are in m.

use super::iteration::SETTLED;
use super::row::{FIXED, Row};
use crate::engine::Vector;
use crate::engine::blow::GENTLE;
use crate::engine::collision::{Carrier, Four, Now, Shapes, TOUCHING, jolt_of};
use crate::geometry::Bounds;

/// A point is held off a solid collider if the drift would end within this share of its radius of that.
const NEAR: f32 = 1.0;

/// A shape, and a point of its collision mesh.
pub type PointId = (u32, u32);

#[derive(Clone, Copy, Default)]
pub struct Point {
    /// Before the drift.
    pub position: Vector,
    /// In 1/kg.
    pub inverse_mass: f64,
    /// The mean of its body's points, in kg.
    pub usual_mass: f64,
    /// What contact has given it: an impulse times the substep, in kg·m.
    pub moment: Vector,
    pub member: u32,
    /// Its place among the points of all members, and its node's in the component's store.
    pub number: u32,
    pub node: u32,
}

/// A point against a solid collider, so that contact does not count on pushing the point further in.
#[derive(Clone, Copy)]
pub struct Support {
    pub row: Row,
    pub collider: u32,
    /// Whether the nodes' own pass would put the point out on the wrong side.
    pub is_astray: bool,
    /// What it would have done with no contact, which is left to the nodes' own pass: its lift, and its [moment](Row::moment).
    own_lift: f64,
    own_moment: Vector,
}

impl Support {
    /// Takes over from the nodes' own pass.
    pub fn take_over(&mut self) {
        (self.own_lift, self.own_moment) = (0.0, Vector::zeros());
    }

    /// What it has given its point on account of contact: an impulse times the substep, in kg·m.
    #[inline]
    pub fn extra_moment(&self) -> Option<Vector> {
        (self.row.lift > self.own_lift).then(|| self.row.moment() - self.own_moment)
    }
}

#[derive(Default)]
pub struct Points {
    pub all: Vec<Point>,
    /// What the drift will add to each. Iterations look at nothing else.
    pub steps: Vec<Vector>,
    pub supports: Vec<Support>,
    /// The last iteration in which each is to be looked at.
    pub unsettled: Vec<u8>,
    /// Of each point of each member, its place here or else [`FIXED`].
    places: Vec<u32>,
}

/// Four points of a contact, as they are about to move.
pub struct Corners {
    pub places: Four<u32>,
    pub starts: Four,
    pub steps: Four,
}

struct Corner {
    place: u32,
    start: Vector,
    step: Vector,
}

impl Points {
    pub fn clear(&mut self, shapes: &Shapes) {
        self.all.iter().skip(1).for_each(|point| self.places[point.number as usize] = FIXED);
        self.places.resize(shapes.point_count(), FIXED);
        self.all.clear();
        self.all.push(Point::default());
        self.steps.clear();
        self.steps.push(Vector::zeros());
        self.supports.clear();
    }

    #[inline(always)]
    pub fn corners(&mut self, ids: Four<PointId>, shapes: &Shapes, components: &[impl Carrier], now: Now) -> Corners {
        let a = self.corner(ids[0], shapes, components, now);
        let b = self.corner(ids[1], shapes, components, now);
        let c = self.corner(ids[2], shapes, components, now);
        let d = self.corner(ids[3], shapes, components, now);
        Corners {
            places: [a.place, b.place, c.place, d.place],
            starts: [a.start, b.start, c.start, d.start],
            steps: [a.step, b.step, c.step, d.step],
        }
    }

    #[inline(always)]
    fn corner(
        &mut self,
        id @ (shape, point): PointId,
        shapes: &Shapes,
        components: &[impl Carrier],
        now: Now,
    ) -> Corner {
        if shapes.collider(shape).is_some() {
            let [start, step] = shapes.collider_motion(shape, point, now);
            return Corner { place: FIXED, start, step };
        }
        let place = self.find_or_add(id, shapes, components, now);
        Corner { place, start: self.all[place as usize].position, step: self.steps[place as usize] }
    }

    /// Adds all of a member's points.
    pub fn add_member(&mut self, shape: u32, shapes: &Shapes, components: &[impl Carrier], now: Now) {
        for point in 0..shapes.members[shape as usize].places.len() as u32 {
            self.find_or_add((shape, point), shapes, components, now);
        }
    }

    /// Returns the place of a member's point.
    #[inline(always)]
    fn find_or_add(
        &mut self,
        id @ (shape, point): PointId,
        shapes: &Shapes,
        components: &[impl Carrier],
        now: Now,
    ) -> u32 {
        match self.places[shapes.members[shape as usize].first_point + point as usize] {
            FIXED => self.add(id, shapes, components, now),
            place => place,
        }
    }

    /// The row of a contact among these corners. `None` if none of them can move.
    #[inline(always)]
    pub fn row(&self, corners: &Corners, weights: Four<f64>, normal: Vector) -> Option<Row> {
        let mut row = Row::new(corners.places, weights, normal);
        for index in (0..4).filter(|&index| corners.places[index] == FIXED) {
            row.offset += corners.steps[index] * weights[index];
        }
        row.with_inverse_masses(self.inverse_masses(corners.places))
    }

    #[inline(always)]
    pub fn inverse_masses(&self, [a, b, c, d]: Four<u32>) -> Four<f64> {
        let of = |place: u32| self.all[place as usize].inverse_mass;
        [of(a), of(b), of(c), of(d)]
    }

    #[inline(never)]
    fn add(&mut self, (shape, point): PointId, shapes: &Shapes, components: &[impl Carrier], now: Now) -> u32 {
        let (member, place) = (&shapes.members[shape as usize], self.all.len() as u32);
        let (nodes, nearby) = (components[member.component].nodes(), components[member.component].nearby());
        let (node, number) = (member.places[point as usize] as usize, member.first_point + point as usize);
        let inverse_mass = nodes.inverse_mass_in_contact(node);
        self.places[number] = place;
        self.steps.push(nodes.velocity(node) * now.duration);
        self.all.push(Point {
            position: member.position(point, components),
            inverse_mass,
            usual_mass: member.usual_mass,
            moment: Vector::zeros(),
            member: shape,
            number: number as u32,
            node: node as u32,
        });
        let (h, radius) = (now.substep.duration, member.mesh.radius as f32);
        let reach = nearby.radius(node) + f64::from(NEAR * radius);
        let around = Bounds::at(nodes.position(node) + self.steps[place as usize]).padded(reach);
        for obstacle in
            (0..nearby.count()).filter(|&own| now.context.collider_tree.is_near(nearby.colliders[own], &around))
        {
            let approach = nearby.approach(obstacle, node, &nodes.state, h);
            if approach.depth < -NEAR * radius || !nearby.stops(obstacle, node, &nodes.state) {
                continue;
            }
            // The nodes' own pass would put one that is astray out on the wrong side, so this takes over from that.
            let astray = nearby.approach_if_astray(obstacle, node, &nodes.state, approach, h);
            if astray.is_some() && approach.depth <= 0.0 {
                continue;
            }
            let approach = astray.unwrap_or(approach);
            let (surface_velocity, friction) = nearby.surface(obstacle, node, approach, h);
            let (normal, offset) =
                (approach.normal.widened(), (surface_velocity + nodes.observer_velocity()) * -now.duration);
            let parting = (nodes.velocity(node) * now.duration + offset).dot(&normal);
            let gap = -parting - f64::from(approach.depth);
            // The closing kick looks past the end of the frame, so it must not make an impact early.
            if now.substep.closes() && gap > TOUCHING && -parting > GENTLE * now.duration {
                continue;
            }
            let mut row = Row {
                offset,
                least_parting: -gap,
                friction,
                is_steady: shapes.top_speed < super::QUIET_SPEED,
                most_lift: nearby.most_lift(obstacle, h).into(),
                mass: 1.0 / inverse_mass,
                responses: [1.0, 0.0, 0.0, 0.0],
                tolerance: SETTLED * f64::from(radius),
                ..Row::new([place, FIXED, FIXED, FIXED], [1.0, 0.0, 0.0, 0.0], normal)
            };
            // Until it is stopped, its contact with the collider's features can see how fast it lands.
            let is_astray = astray.is_some();
            if !is_astray {
                row.solve(&mut self.steps);
            }
            let collider = nearby.colliders[obstacle];
            self.supports.push(Support { row, collider, is_astray, own_lift: row.lift, own_moment: row.moment() });
        }
        place
    }

    /// Gives a point an impulse times the substep, in kg·m.
    #[inline(always)]
    pub fn push(&mut self, point: usize, moment: Vector) {
        self.steps[point] += moment * self.all[point].inverse_mass;
        self.all[point].moment += moment;
    }

    /// Notes what a row has given its points.
    #[inline(always)]
    pub fn credit(&mut self, row: &Row) {
        let moment = row.moment();
        for (&point, weight) in row.points.iter().zip(row.weights) {
            if point != FIXED {
                self.all[point as usize].moment += moment * weight;
            }
        }
    }

    /// Gives the nodes what their points were given, and notes each that was `jolted`.
    pub fn write(&self, shapes: &Shapes, components: &mut [impl Carrier], jolted: &mut [bool], now: Now) {
        for point in self.all[1..].iter().filter(|point| point.moment != Vector::zeros()) {
            let member = &shapes.members[point.member as usize];
            components[member.component]
                .nodes_mut()
                .push_in_contact(point.node as usize, point.moment * (1.0 / now.duration));
            let jolt = f64::from(jolt_of(member.mesh.radius as f32) * now.substep.kick);
            jolted[point.number as usize] |= (point.moment * point.inverse_mass).norm_squared() > jolt * jolt;
        }
    }
}
