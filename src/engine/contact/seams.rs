//! Keeps a ball that lands on a face from catching on the edges around it: the internal edge problem.
//!
//! The drift would take it into those too, and their normals lean. It cannot reach any that is behind the face's plane, though, for as
//! long as the face's row holds.

use super::ContactSolver;
use super::law::Origin;
use crate::engine::blow::Recoil;
use crate::engine::collision::{Carrier, Now};

/// What stands out of a face's plane by less than this share of the contact's radius is behind it.
const FLUSH: f64 = 0.01;

/// Working space.
#[derive(Default)]
pub struct Seams {
    /// Of each manifold that has a lone node: the row of the face that this is over.
    landings: Vec<Option<usize>>,
    /// Of each row.
    is_hidden: Vec<bool>,
}

impl ContactSolver {
    /// Drops the rows of lone nodes against such edges.
    pub(super) fn hide_seams(&mut self, components: &[impl Carrier], now: Now) {
        if !components.iter().any(|component| component.recoil() == Recoil::Particle) {
            return;
        }
        let Self { finder, contacts, manifolds, points, rows, origins, seams: Seams { landings, is_hidden }, .. } =
            self;
        let is_lone = |point: u32| {
            let point = &points.all[point as usize];
            point.inverse_mass > 0.0
                && components[finder.shapes.members[point.member as usize].component].recoil() == Recoil::Particle
        };
        landings.clear();
        landings.resize(manifolds.all.len(), None);
        for (place, (row, origin)) in rows.iter().zip(&*origins).enumerate() {
            let contact = &contacts.all[origin.contact as usize];
            let nearest = &mut landings[contact.manifold as usize];
            let is_nearer = nearest.is_none_or(|other| origin.overlap > origins[other].overlap);
            if contact.is_within_face() && is_lone(row.points[0]) && is_nearer {
                *nearest = Some(place);
            }
        }
        if landings.iter().all(Option::is_none) {
            return;
        }

        is_hidden.clear();
        is_hidden.resize(rows.len(), false);
        for (place, &Origin { contact, .. }) in origins.iter().enumerate() {
            let own = &contacts.all[contact as usize];
            let Some(landing) = landings[own.manifold as usize].filter(|_| !own.is_within_face() && !own.are_round)
            else {
                continue;
            };
            let (face, normal) = (origins[landing].contact as usize, rows[landing].normal);
            let side = if rows[place].points[0] == rows[landing].points[0] { 1.0 } else { -1.0 };
            let protrusion = (contacts.all[face].way - own.way * side).dot(&normal);
            if protrusion < FLUSH * own.radius {
                // It may have landed on this one, and slid on.
                let rebound = contacts.all[contact as usize].take_rebound(now.substep);
                contacts.all[face].add_rebound(rebound, &mut rows[landing], now);
                is_hidden[place] = true;
            }
        }
        retain_shown(rows, is_hidden);
        retain_shown(origins, is_hidden);
    }
}

fn retain_shown<T>(list: &mut Vec<T>, is_hidden: &[bool]) {
    let mut each = is_hidden.iter();
    list.retain(|_| each.next() == Some(&false));
}
