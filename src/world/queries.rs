//! Questions about what is where. They ignore groups and masks.

use std::cell::Cell;

use nalgebra::{Point3, Unit, Vector3};

use super::arguments::{check, checked_vector};
use super::{Body, Collider, Node, Thing, World};
use crate::error::{Error, Result};
use crate::geometry::{Bounds, Ray, Vector, area_normal, closest};
use crate::rig::range::NOT_NEGATIVE;
use crate::shapes::Assembly;

/// Keeps a ray that grazes a part from missing its box, in m.
const ROUNDING: f64 = 1e-9;

/// Where a ray first meets something.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Hit<'a> {
    /// What it met.
    pub thing: Thing<'a>,
    /// From the ray's origin, in m; 0 if that is inside a solid collider, a node or a link.
    pub distance: f64,
    /// In m.
    pub point: Point3<f64>,
    /// Out of the surface.
    pub normal: Unit<Vector3<f64>>,
}

/// A part of a body, and its radius in m. A node is a link of no length.
enum Part {
    Link([Vector; 2], f64),
    Face([Vector; 3], f64),
}

impl World {
    /// Where a ray from `origin`, in m, first meets each collider and body, nearest first.
    ///
    /// ```
    /// # use sinew::nalgebra::{Point3, Vector3};
    /// let world = sinew::World::new(&sinew::Rig::from_json(r#"{"bodies": [{"type": "box"}]}"#)?)?;
    /// let hits = world.cast_ray(Point3::new(0.1, 3.0, 0.2), -Vector3::y())?;
    /// assert_eq!(hits[0].distance, 2.5);
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn cast_ray(&self, origin: impl Into<Point3<f64>>, direction: impl Into<Vector3<f64>>) -> Result<Vec<Hit<'_>>> {
        let (origin, direction) = (origin.into(), direction.into());
        checked_vector("the origin", origin.coords)?;
        checked_vector("the direction", direction)?;
        let direction = direction.try_normalize(0.0).ok_or_else(|| Error::Argument("the direction is zero".into()))?;
        let ray = Ray { origin: origin.coords, direction };
        let colliders = self
            .colliders()
            .filter_map(|collider| Some((Thing::Collider(collider), collider.part().cast_within(ray, f64::INFINITY)?)));
        let bodies = self.bodies().filter_map(|body| Some((Thing::Body(body), body.cast_within(ray, f64::INFINITY)?)));
        let hit = |(thing, (distance, normal))| Hit {
            thing,
            distance,
            point: ray.at(distance).into(),
            normal: Unit::new_unchecked(normal),
        };
        let mut hits: Vec<Hit> = colliders.chain(bodies).map(hit).collect();
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        Ok(hits)
    }

    /// The colliders, and then the bodies, that have some part within `radius` of `center`, in m.
    pub fn overlap_sphere(&self, center: impl Into<Point3<f64>>, radius: f64) -> Result<Vec<Thing<'_>>> {
        let center = center.into();
        checked_vector("the centre", center.coords)?;
        check(NOT_NEGATIVE.check("the radius", radius))?;
        let (center, reach) = (center.coords, Bounds::at(center.coords).padded(radius));
        let touches = |collider: &Collider| {
            let collider = collider.part();
            collider.distance(&collider.pose, center).map(|(distance, _)| distance <= radius).unwrap_or_else(|| {
                let mut any = false;
                collider.faces_where(&|bounds| bounds.overlaps(&reach), |face| {
                    any |= Part::Face(face, 0.0).distance(center) <= radius
                });
                any
            })
        };
        let bodies = self.bodies().filter(|&body| {
            let any = Cell::new(false);
            search(
                body,
                |bounds| !any.get() && bounds.overlaps(&reach),
                |_, part| any.set(any.get() || part.distance(center) <= radius),
            );
            any.get()
        });
        Ok(self.colliders().filter(touches).map(Thing::Collider).chain(bodies.map(Thing::Body)).collect())
    }

    /// The node whose centre is nearest to a point, in m. `None` if there are no bodies.
    pub fn nearest_node(&self, point: impl Into<Point3<f64>>) -> Result<Option<Node<'_>>> {
        let point = point.into();
        checked_vector("the point", point.coords)?;
        let distances = self.nodes().map(|node| ((node.position() - point).norm_squared(), node));
        Ok(distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, node)| node))
    }
}

impl Body<'_> {
    /// Where a ray of unit direction first meets it within `reach`, in m, and the normal there.
    pub(super) fn cast_within(self, ray: Ray, reach: f64) -> Option<(f64, Vector)> {
        // Of parts that are equally near, the earliest counts, so that the shape of the tree does not.
        let first = Cell::new(None::<((f64, usize), Vector)>);
        let is_nearer = |order: (f64, usize)| first.get().map_or(order.0 <= reach, |first| order <= first.0);
        let wanted = |bounds: &Bounds| ray.to_box(bounds).is_some_and(|distance| is_nearer((distance, 0)));
        search(self, wanted, |index, part| {
            let hit = part.cast(ray).map(|(distance, normal)| ((distance, index), normal));
            first.set(hit.filter(|hit| is_nearer(hit.0)).or(first.get()));
        });
        first.get().map(|((distance, _), normal)| (distance, normal))
    }
}

/// Visits at least those of a body's nodes, links and faces whose boxes are `wanted`, each with its place among them all.
fn search(body: Body<'_>, wanted: impl Fn(&Bounds) -> bool, mut visit: impl FnMut(usize, Part)) {
    let (own, (component, first_node)) = (body.part(), body.engine_place());
    let (Assembly { nodes, links, faces, radius, .. }, at) =
        (&own.assembly, |node: u32| component.position(first_node + node as usize));
    // A link that does not collide is no more than its first node.
    let part = |index: usize| match (index.checked_sub(nodes.len()), index.checked_sub(nodes.len() + links.len())) {
        (None, _) => Part::Link([at(index as u32); 2], nodes[index].radius),
        (Some(link), None) => match own.radius_of(&links[link]) {
            Some(radius) => Part::Link(links[link].ends.map(at), radius.into()),
            None => Part::Link([at(links[link].ends[0]); 2], 0.0),
        },
        (_, Some(face)) => Part::Face(faces[face].map(at), *radius),
    };
    let count = nodes.len() + links.len() + faces.len();
    component.body_from(first_node).parts.search(
        count,
        |index| part(index).bounds(),
        wanted,
        |index| visit(index, part(index)),
    );
}

impl Part {
    fn bounds(&self) -> Bounds {
        match *self {
            Self::Link(ends, radius) => Bounds::around(ends).padded(radius + ROUNDING),
            Self::Face(corners, radius) => Bounds::around(corners).padded(radius + ROUNDING),
        }
    }

    /// From the nearest point of its core to this one.
    fn way_to(&self, point: Vector) -> Vector {
        match *self {
            Self::Link([a, b], _) => point - a.lerp(&b, closest::on_segment(point, [a, b])),
            Self::Face(corners, _) => {
                point
                    - corners
                        .iter()
                        .zip(closest::on_triangle(point, corners))
                        .map(|(corner, weight)| corner * weight)
                        .sum::<Vector>()
            }
        }
    }

    fn distance(&self, point: Vector) -> f64 {
        let (Self::Link(_, radius) | Self::Face(_, radius)) = self;
        self.way_to(point).norm() - radius
    }

    /// The distance along a ray of unit direction, and the normal there.
    fn cast(&self, ray: Ray) -> Option<(f64, Vector)> {
        match *self {
            Self::Link(ends, radius) => {
                let distance = (radius > 0.0).then(|| ray.to_capsule(ends, radius))??;
                Some((distance, self.way_to(ray.at(distance)).try_normalize(0.0).unwrap_or(-ray.direction)))
            }
            Self::Face(corners, radius) => {
                let normal = area_normal(corners).try_normalize(0.0)?;
                let normal = normal * -normal.dot(&ray.direction).signum();
                Some((ray.to_triangle(corners.map(|corner| corner + normal * radius))?, normal))
            }
        }
    }
}
