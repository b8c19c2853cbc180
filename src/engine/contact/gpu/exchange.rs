//! The contacts and crossings that the card is given as an attempt starts, and what the solver is given back.

use bytemuck::{Pod, Zeroable};

use super::ContactsOnGpu;
use crate::engine::collision::{Carrier, ContactCache, FACE_FIRST};
use crate::engine::contact::{ContactSolver, law};
use crate::engine::gpu::{Attempt, Results, Submission, Vec3, narrow, widen};

/// Contacts are given room for this many times as many as the last attempt had, and for this many more.
const HEADROOM: f64 = 1.5;
const LEAST_ROOM: usize = 256;

/// An attempt that was forced counts as having this multiple of the overlap that is allowed, which asks for twice the substeps.
const FORCED_EXCESS: f64 = 3.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Contact {
    features: [u32; 2],
    next: u32,
    has_pushed: u32,
    normal: Vec3,
    radius: f32,
    slip: Vec3,
    allowed_penetration: f32,
    impulse: Vec3,
    weight: f32,
    place: Vec3,
    depth: f32,
    work: f32,
    lasting_depth: f32,
    found_in: u32,
    is_excused: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    contacts: u32,
    crossings: [u32; 2],
    is_tangled: u32,
    is_forced: u32,
    are_clothes_tangled: u32,
    search: u32,
    lost_in: u32,
}

/// The table of counts goes on with the points' sums, this many to a row.
const SUMS_IN_A_ROW: usize = size_of::<Counts>() / size_of::<[i32; 4]>();

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CrossingEnd {
    points: [u32; 4],
    descent: Vec3,
    speed: f32,
    other_end: u32,
    padding: [u32; 3],
}

impl ContactsOnGpu {
    /// Whether there was room for all the contacts. If not, there will be when the attempt is made again.
    pub fn had_room(&mut self, results: &Results) -> bool {
        let count = results.of(&self.counts)[0].contacts;
        let had_room = count <= self.contacts.count();
        // The search stopped when it ran out, so more may be to come.
        self.expected = count as usize * if had_room { 1 } else { 2 };
        had_room
    }

    /// Whether two surfaces began the frame crossed, that are not both clothes.
    pub fn is_tangled(&self, results: &Results) -> bool {
        results.of(&self.counts)[0].is_tangled != 0
    }

    /// Gives the solver the crossings that a [survey](Self::survey) found.
    pub fn unload_survey(&self, solver: &mut ContactSolver, components: &[impl Carrier], results: &Results) {
        let noted = self.noted(results).iter().map(|own| own.features);
        let mut faces = Vec::from_iter(noted.filter(|features| features[0] < self.shapes.first_edge()));
        // Threads made them in any order.
        faces.sort_unstable();
        let shapes = &solver.finder.shapes;
        let position = |(shape, point): (u32, u32)| shapes.members[shape as usize].position(point, components);
        solver.tangle.find_among(
            faces.into_iter().map(|both| both.map(|face| self.shapes.face_of(face))),
            shapes,
            position,
        );
        solver.summary.tangled = !solver.tangle.crossings.is_empty();
    }

    /// Leaves the solver as its own substeps would.
    pub fn unload(
        &self,
        solver: &mut ContactSolver,
        components: &[impl Carrier],
        attempt: &Attempt,
        results: &Results,
    ) {
        let (counts, context) = (results.of(&self.counts)[0], attempt.context);
        let ContactSolver { finder, contacts, manifolds, summary, .. } = solver;
        let (of_crossings, all) = self.noted(results).split_at(self.crossing_ends.count() as usize);
        summary.work += of_crossings.iter().map(|own| f64::from(own.work)).sum::<f64>();
        let acted = all.iter().filter(|own| own.weight > 0.0 || own.allowed_penetration > 0.0);
        let mut acted = Vec::from_iter(acted.map(|own| (self.shapes.features_of(own.features), own)));
        // Threads made them in any order.
        acted.sort_unstable_by_key(|own| own.0);

        contacts.all.clear();
        for (features, own) in acted {
            let (normal, radius) = (widen(own.normal), f64::from(own.radius));
            let cache = ContactCache {
                slip: widen(own.slip),
                allowed_penetration: own.allowed_penetration.into(),
                depth: own.depth.into(),
                ..ContactCache::facing(normal)
            };
            let manifold = manifolds.between(features.leaves.shapes, &finder.shapes, components, context);
            let mut contact = law::Contact::new(features, radius, manifold, Some(cache), &finder.shapes);
            contact.has_pushed = own.has_pushed != 0;
            contacts.all.push(contact);

            // The body's own feature is the first, unless it is the face.
            let side = if features.kinds == FACE_FIRST { -1.0 } else { 1.0 };
            let tally = &mut manifolds.all[manifold as usize].tally;
            tally.add(widen(own.impulse) * side, own.weight.into(), attempt.origin + widen(own.place), normal * side);
            summary.work += f64::from(own.work);
            summary.note_overlap(own.lasting_depth.into(), radius, context);
            if own.weight > 0.0 {
                summary.note_push(finder.shapes.collider(features.leaves.shapes[1]), context);
            }
        }
        summary.forced = counts.is_forced != 0 || counts.lost_in != 0 || counts.crossings[1] > counts.crossings[0];
        if summary.forced {
            summary.excess = summary.excess.max(FORCED_EXCESS);
        }
        if counts.are_clothes_tangled != 0 {
            // The card does not say which are crossed, so all are looked at in the next frame.
            let is_worn = |&shape: &u32| components[finder.shapes.members[shape as usize].component].is_worn();
            let clothes = Vec::from_iter(self.shapes.members().filter(is_worn));
            for (place, &first) in clothes.iter().enumerate() {
                for &second in &clothes[place..] {
                    let manifold = manifolds.between([first, second], &finder.shapes, components, context);
                    manifolds.all[manifold as usize].was_forced = true;
                }
            }
        }
    }

    fn noted<'a>(&self, results: &'a Results) -> &'a [Contact] {
        &results.of(&self.contacts)[..results.of(&self.counts)[0].contacts as usize]
    }

    pub(super) fn load_crossings(&mut self, solver: &ContactSolver, attempt: &Attempt, submission: &mut Submission) {
        let mut ends = Vec::new();
        for crossing in &solver.tangle.crossings {
            let both = crossing.points().map(|points| points.map(|point| self.shapes.number_of_point(point)));
            ends.extend([0, 1].map(|end| CrossingEnd {
                points: both[end],
                descent: narrow(crossing.descent),
                speed: crossing.speed(&solver.finder.shapes, attempt.context.settings.seconds) as f32,
                other_end: both[1 - end][0],
                padding: [0; 3],
            }));
        }
        submission.write(&mut self.crossing_ends, &ends);
    }

    /// Starts with the contacts that were held at the end of the last frame.
    pub(super) fn recall(&mut self, solver: &ContactSolver, submission: &mut Submission) {
        let mut contacts = vec![Contact::zeroed(); self.crossing_ends.count() as usize];
        let mut heads = vec![0; self.shapes.features.count() as usize];
        for own in &solver.contacts.all {
            let Some(features) = self.shapes.numbers(own.features, &solver.finder.shapes) else { continue };
            contacts.push(Contact {
                features,
                next: std::mem::replace(&mut heads[features[0] as usize], contacts.len() as u32 + 1),
                has_pushed: 1,
                normal: narrow(own.cache.normal),
                radius: own.radius as f32,
                slip: narrow(own.cache.slip),
                allowed_penetration: own.cache.allowed_penetration as f32,
                depth: own.cache.depth as f32,
                ..Contact::zeroed()
            });
        }
        let capacity = (HEADROOM * self.expected.max(contacts.len()) as f64) as usize + LEAST_ROOM;
        submission.write_start(&mut self.contacts, &contacts, capacity);
        submission.clear(&mut self.rows, capacity as u32);
        submission.write(&mut self.search.heads, &heads);
        let sum_rows = (self.shapes.points.count() as usize).div_ceil(SUMS_IN_A_ROW);
        let counts = Counts { contacts: contacts.len() as u32, ..Counts::zeroed() };
        submission.write_start(&mut self.counts, &[counts], 1 + sum_rows);
    }
}
