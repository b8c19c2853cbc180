//! The simulation against closed forms, conservation laws and independent calculations.

#[path = "../common/mod.rs"]
mod common;

mod balls;
mod beams;
mod blows;
mod bounces;
mod capstan;
mod cloth;
mod colliders;
mod collisions;
mod contact;
mod control;
mod creeping;
mod edits;
mod fine_threads;
mod fluids;
#[cfg(feature = "gpu")]
mod gpu;
mod hard_contact;
mod joints;
mod landing;
mod links;
mod liquids;
mod loads;
mod machines;
mod materials;
mod motion;
mod muscles;
mod particles;
mod queries;
mod ragdolls;
mod resting;
mod rigid_links;
mod rods;
mod rolling;
mod same_bits;
mod sheets;
mod sleep;
mod smoke;
mod snatches;
mod solids;
mod stability;
mod stacks;
mod standing;
mod tearing;
mod thin_boxes;
mod tolerance;
mod vehicles;
