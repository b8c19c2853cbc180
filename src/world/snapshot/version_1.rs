//! Version 1 of the format, in types of its own, whose fields and order never change.
//!
//! Each is [thawed](Thaw) into the type that the world has today. So a change to one of those fails to compile here, until it is
//! said what an old snapshot means by it.

use std::collections::BTreeMap;
use std::sync::Arc;

use nalgebra::Matrix4;
use serde::Deserialize;

use crate::appearance::{Appearance, Picture};
use crate::geometry::{Pose, Turn, Vector};
use crate::import::Object;
use crate::world::{clock, commands, ids, machinery, muscles, particles, state, teleport};
use crate::{engine, geometry, shapes};

pub trait Thaw {
    type Live;
    fn thaw(self) -> Self::Live;
}

/// Declares structs whose live counterparts have the same fields, and after a `+` any others, which start at their defaults.
macro_rules! frozen {
    ($($name:ident => $live:path { $($field:ident: $type:ty),* $(,)? } $(+ $($other:ident),*;)?)*) => {$(
        #[derive(Deserialize)]
        pub struct $name { $($field: $type),* }

        impl Thaw for $name {
            type Live = $live;
            fn thaw(self) -> $live {
                type Live = $live;
                Live { $($field: self.$field.thaw(),)* $($($other: Default::default()),*)? }
            }
        }
    )*};
}

frozen! {
    Setup => super::Setup {
        rig: String,
        fingerprint: u32,
        roster: Roster,
        originals: (Vec<u32>, String),
        characters: Vec<(Vec<u8>, Vec<(usize, Fitting)>)>,
        covers: Vec<Option<Cover>>,
    }
    Roster => shapes::Roster {
        bodies: Vec<u32>, colliders: Vec<u32>, ties: Vec<u32>, next: u32, mends: BTreeMap<u32, u32>, open: bool,
    }
    Fitting => shapes::Fitting { mounts: Vec<Mount>, locals: Vec<Placement> } + placement, clip, hidden, springs;
    Mount => shapes::Mount { node: usize, bone: usize, offset: Matrix4<f64> }
    Placement => geometry::Placement { translation: Vector, rotation: Turn, scale: Vector }

    State => state::State {
        clock: Clock,
        solver: String,
        gravity: Vector,
        wind: Vector,
        colliders: Vec<Pose>,
        components: Vec<Component>,
        commands: Commands,
        actors: BTreeMap<u32, Actor>,
        origins: BTreeMap<u32, Origin>,
        sprays: Vec<Spray>,
        levers: Vec<Lever>,
        cues_started: usize,
        learnt: (u32, Vec<u8>),
    } + animators, mechanisms;
    Clock => clock::Clock { frame: u64, epoch: (u64, f64), last_seconds: f64, banked: f64, time_scale: f64 }
    Component => engine::ComponentState {
        positions: Vec<Vector>,
        velocities: Vec<Vector>,
        arrival: Arrival,
        grabs: Vec<(usize, Vector)>,
        seconds: f64,
        impulses: Vec<f64>,
        histories: Vec<History>,
    } + rods;
    History => engine::constraints::beam::History { set: f64, extension: f64, peak: f32 }
    Commands => commands::CommandBuffer {
        forces: Vec<(Target, Vector)>,
        pins: Vec<(NodeId, PinTrip)>,
        colliders: Vec<(ColliderId, ColliderTrip)>,
        lengths: Vec<(LinkId, LengthTrip)>,
    }
    PinTrip => commands::Trip<Vector> { goal: Vector, steps: Option<f64> }
    ColliderTrip => commands::Trip<Pose> { goal: Pose, steps: Option<f64> }
    LengthTrip => commands::Trip<f64> { goal: f64, steps: Option<f64> }
    LinkId => ids::LinkId { owner: u32, index: u32, life: u32 }
    Actor => muscles::Actor { intent: Intent, reflex: Reflex, aims: Vec<Aim> } + detour, change, next_aims, poses;
    Intent => shapes::Intent { tones: Vec<f64>, routine: Routine, goals: Vec<Option<Vector>>, reflexes: bool, assist: f64 }
    Routine => shapes::Routine { keys: Vec<(f64, Vec<Turn>, Vector)>, repeat: bool, epoch: f64 } + clip;
    Aim => muscles::Aim { turn: Turn, tone: f64 }
    Origin => teleport::Origin { since: f64, moved: Pose }
    Spray => particles::Spray { particles: Vec<Particle>, born: u64 } + air;
    Particle => engine::particles::Particle { position: Vector, velocity: Vector, age: f64, lifetime: f64, serial: u64 }
    Lever => machinery::Lever { value: f64, held: Option<f64> }
}

#[derive(Deserialize)]
pub struct Cover {
    seats: Seats,
    triangles: Vec<[u32; 3]>,
    uvs: Vec<[[f32; 2]; 3]>,
    texture: Option<Vec<u8>>,
    unit: f64,
    z_up: bool,
    /// For a file whose faces share no vertices: the first at each place. Otherwise empty.
    distinct: Vec<u32>,
}

#[derive(Deserialize)]
pub enum Seats {
    Nodes(Vec<u32>),
    Cells { cells: Vec<[u32; 8]>, seats: Vec<(u32, [f32; 8])> },
}

#[derive(Deserialize)]
pub enum Arrival {
    Settled,
    Moved,
    New,
}

#[derive(Deserialize)]
pub enum Reflex {
    Waiting,
    Standing,
    Falling { since: f64, way: Vector },
    Down { since: f64, way: Vector },
}

#[derive(Deserialize)]
pub enum Target {
    Node(NodeId),
    Body(u32),
}

#[derive(Deserialize)]
pub struct NodeId {
    body: u32,
    index: u32,
    life: u32,
}

#[derive(Deserialize)]
pub struct ColliderId(u32);

/// Says what each type thaws into, and how.
macro_rules! thaw {
    ($($frozen:ty => $live:ty: |$own:ident| $body:expr;)*) => {$(
        impl Thaw for $frozen {
            type Live = $live;
            fn thaw(self) -> $live {
                let $own = self;
                $body
            }
        }
    )*};
}

thaw! {
    Cover => shapes::Cover: |own| {
        let Cover { seats, triangles, uvs, texture, unit, z_up, distinct } = own;
        let mut appearance = Appearance::of_uvs(uvs);
        if let Some(picture) = texture.as_deref().and_then(Picture::new) {
            appearance.cover_with(picture, triangles.len());
        }
        let objects = (!distinct.is_empty()).then(|| Object::new("", distinct)).into_iter().collect();
        shapes::Cover { seats: seats.thaw(), triangles, appearance: Arc::new(appearance), unit, z_up, objects, skinning: None }
    };
    Seats => shapes::Seats: |own| match own {
        Seats::Nodes(nodes) => shapes::Seats::Nodes(nodes),
        Seats::Cells { cells, seats } => shapes::Seats::Cells { cells, seats },
    };
    Arrival => engine::Arrival: |own| match own {
        Arrival::Settled => engine::Arrival::Settled,
        Arrival::Moved => engine::Arrival::Moved,
        Arrival::New => engine::Arrival::New,
    };
    Reflex => muscles::Reflex: |own| match own {
        Reflex::Waiting => muscles::Reflex::Waiting,
        Reflex::Standing => muscles::Reflex::Standing,
        Reflex::Falling { since, way } => muscles::Reflex::Falling { since, way },
        Reflex::Down { since, way } => muscles::Reflex::Down { since, way },
    };
    Target => ids::Target: |own| match own {
        Target::Node(node) => ids::Target::Node(node.thaw()),
        Target::Body(serial) => ids::Target::Body(ids::BodyId(serial)),
    };
    NodeId => ids::NodeId: |own| ids::NodeId(ids::BodyId(own.body), own.index, own.life);
    ColliderId => ids::ColliderId: |own| ids::ColliderId(own.0);
}

macro_rules! unchanged {
    ($($type:ty),*) => { thaw! { $($type => $type: |own| own;)* } };
}

unchanged!(bool, u8, u32, u64, usize, f32, f64, String, Vector, Turn, Pose, Matrix4<f64>);

impl<T: Thaw> Thaw for Vec<T> {
    type Live = Vec<T::Live>;
    fn thaw(self) -> Self::Live {
        self.into_iter().map(T::thaw).collect()
    }
}

impl<T: Thaw> Thaw for Option<T> {
    type Live = Option<T::Live>;
    fn thaw(self) -> Self::Live {
        self.map(T::thaw)
    }
}

impl<T: Thaw> Thaw for BTreeMap<u32, T> {
    type Live = BTreeMap<u32, T::Live>;
    fn thaw(self) -> Self::Live {
        self.into_iter().map(|(serial, own)| (serial, own.thaw())).collect()
    }
}

impl<A: Thaw, B: Thaw> Thaw for (A, B) {
    type Live = (A::Live, B::Live);
    fn thaw(self) -> Self::Live {
        (self.0.thaw(), self.1.thaw())
    }
}

impl<A: Thaw, B: Thaw, C: Thaw> Thaw for (A, B, C) {
    type Live = (A::Live, B::Live, C::Live);
    fn thaw(self) -> Self::Live {
        (self.0.thaw(), self.1.thaw(), self.2.thaw())
    }
}
