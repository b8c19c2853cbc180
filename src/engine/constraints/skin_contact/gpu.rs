//! Clothes against a skin, on a GPU. The skin's vertices come from the CPU, which plays the clip.

use bytemuck::{Pod, Zeroable};

use super::surface::{BEHIND, RIGHT_BEHIND, STANDING_OUT};
use super::{DEEP_REACH, Garment, MOST_GRIP, MOST_PUSH, RECOVERY_RATE, SEARCH_MARGIN, SkinContacts};
use super::{TOP_RECOVERY_SPEED, kicks_for_a_search};
use crate::engine::constraints::Outcome;
use crate::engine::gpu::{
    Attempt, Moment, NEAREST, Placed, Results, Shader, Submission, TREE, Table, Tree, Vec3, constants, narrow,
};
use crate::engine::simd::{Quad, Triple};

static SHADER: Shader = Shader {
    name: "skin",
    sources: &[NEAREST, TREE[0], TREE[1], include_str!("skin.wgsl")],
    constants: constants![
        BEHIND,
        RIGHT_BEHIND,
        STANDING_OUT,
        DEEP_REACH,
        SEARCH_MARGIN,
        RECOVERY_RATE,
        TOP_RECOVERY_SPEED,
        MOST_PUSH,
        MOST_GRIP
    ],
    has_nodes: true,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    start: Quad,
    travel: Quad,
    normal: Quad,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Contact {
    node: u32,
    clearance: f32,
    friction: f32,
    depth: f32,
    planes: [[f32; 8]; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Given {
    velocity: Vec3,
    work: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Terms {
    shift: Vec3,
    horizon: f32,
    origin_velocity: Vec3,
    age: f32,
    fallen: Vec3,
    spacing: f32,
    depth: u32,
    triangles: u32,
}

/// One garment's.
struct Skin {
    triangles: Table<[u32; 3]>,
    vertices: Table<Vertex>,
    tree: Tree,
    contacts: Table<Contact>,
    given: Table<Given>,
}

pub struct SkinsOnGpu(Vec<Skin>);

impl Garment {
    /// Its free nodes, each with its place in the store.
    fn worn(&self) -> impl Iterator<Item = (usize, &super::Contact)> {
        self.contacts.iter().enumerate().filter(|(_, contact)| contact.clearance > 0.0)
    }
}

impl Skin {
    fn new(garment: &Garment, first: u32, submission: &mut Submission) -> Self {
        let triangles = submission.table(garment.surface.tree.leaves.as_flattened());
        let contacts = garment.worn().map(|(node, own)| Contact {
            node: first + node as u32,
            clearance: own.clearance,
            friction: own.friction,
            ..Contact::zeroed()
        });
        Self {
            tree: Tree::new(triangles.count(), submission),
            triangles,
            vertices: Table::default(),
            contacts: submission.table(&Vec::from_iter(contacts)),
            given: Table::default(),
        }
    }

    fn end_kick(&self, garment: &Garment, attempt: &Attempt, now: Moment, submission: &mut Submission) {
        let (duration, seconds, observer) = (attempt.duration(), attempt.context.settings.seconds, attempt.observer);
        let kicks = kicks_for_a_search(duration);
        // The closing kick makes do with the last search.
        let searched_in = now.index.min(attempt.substeps - 1) / kicks * kicks;
        let searched_at = f64::from(searched_in) * duration;
        let surface = &garment.surface;
        let terms = Terms {
            shift: narrow(attempt.origin + observer.displacement(now.time) - surface.origin_at(now.time / seconds)),
            horizon: (f64::from(kicks) * duration) as f32,
            origin_velocity: narrow((surface.origin_at(1.0) - surface.origin_at(0.0)) / seconds),
            age: (now.time - searched_at) as f32,
            fallen: narrow(observer.displacement(now.time) - observer.displacement(searched_at)),
            spacing: garment.spacing,
            depth: self.tree.depth,
            triangles: self.triangles.count(),
        };
        let program =
            submission.bind(&SHADER, &[&self.triangles, &self.vertices, &self.tree.boxes, &self.contacts, &self.given]);
        if searched_in == now.index {
            self.tree.fit(program, terms, submission);
            submission.run(program, "search", self.contacts.all(), terms);
        }
        submission.run(program, "hold", self.contacts.all(), terms);
    }
}

impl SkinsOnGpu {
    pub fn new(components: &[Placed<&SkinContacts>], submission: &mut Submission) -> Self {
        let garments = components.iter().flat_map(|placed| placed.own.0.iter().map(|garment| (garment, placed.first)));
        Self(garments.map(|(garment, first)| Skin::new(garment, first, submission)).collect())
    }

    pub fn load<'a>(&mut self, components: impl Iterator<Item = &'a SkinContacts>, submission: &mut Submission) {
        for (skin, Garment { surface, .. }) in self.0.iter_mut().zip(components.flat_map(|own| &own.0)) {
            let vertex = |index: usize| Vertex {
                start: surface.starts[index],
                travel: surface.travels[index],
                normal: surface.normals[index].join(0.0),
            };
            submission.write(&mut skin.vertices, &Vec::from_iter((0..surface.starts.len()).map(vertex)));
            submission.clear(&mut skin.given, skin.contacts.count());
            submission.fetch(&mut skin.given);
        }
    }

    pub fn end_kick<'a>(
        &self,
        components: impl Iterator<Item = &'a SkinContacts>,
        attempt: &Attempt,
        now: Moment,
        submission: &mut Submission,
    ) {
        let garments = components.flat_map(|own| &own.0);
        self.0.iter().zip(garments).for_each(|(skin, garment)| skin.end_kick(garment, attempt, now, submission));
    }

    pub fn unload<'a>(&self, components: impl Iterator<Item = &'a mut SkinContacts>, results: &Results) -> Outcome {
        let mut outcome = Outcome::default();
        for (skin, garment) in self.0.iter().zip(components.flat_map(|own| &mut own.0)) {
            let worn = garment.contacts.iter_mut().filter(|contact| contact.clearance > 0.0);
            for (contact, &Given { velocity: [x, y, z], work }) in worn.zip(results.of(&skin.given)) {
                contact.given = Triple(x, y, z);
                outcome.held |= [x, y, z] != [0.0; 3];
                outcome.work += f64::from(work);
            }
        }
        outcome
    }
}
