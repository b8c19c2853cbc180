//! Every kind of constraint and force, behind one [interface](Constraint).
//!
//! The rest of the engine goes through the list below for each stage of a substep, and for substeps, energy, cost, reactions and
//! warm starts. So a new kind is a file that implements the interface, and its lines here.

pub mod aero;
pub mod angle;
pub mod applied;
pub mod ballast;
pub mod beam;
pub mod bending;
pub mod distance;
pub mod drag;
pub mod failure;
pub mod flesh;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod grab;
mod interface;
pub mod joint;
pub mod liquid;
pub mod pin;
pub mod pressure;
pub mod restitution;
pub mod rigidity;
pub mod rod;
pub mod rolling;
pub mod shape_match;
pub mod skin;
pub mod skin_contact;
pub mod slider;
pub mod solid;
mod stability;
pub mod stitch;
mod stride;
pub mod thruster;
pub mod torsion;
pub mod volume;
pub mod weave;
pub mod wheel;
pub mod wing;

pub use interface::{Constraint, Demands, Kick, Outcome, Site};

/// Makes [`Descriptions`] and [`Constraints`], which have a field for each kind.
macro_rules! kinds {
    ($($name:ident: $kind:ty,)*) => {
        /// What each kind is built from.
        #[derive(Default)]
        pub struct Descriptions {
            $(pub $name: <$kind as Constraint>::Description,)*
        }

        /// Those of one component.
        #[derive(Clone)]
        pub struct Constraints {
            $(pub $name: $kind,)*
        }

        // A visit is inlined for each kind, so that a stage in which a kind does nothing costs nothing.
        impl Constraints {
            pub fn new(descriptions: Descriptions, site: &Site) -> Self {
                Self { $($name: Constraint::build(descriptions.$name, site),)* }
            }

            /// Visits each kind that is not empty, in the list's order.
            #[inline(always)]
            pub fn each(&self, mut visit: impl FnMut(&dyn Constraint)) {
                $(if !Constraint::is_empty(&self.$name) { visit(&self.$name) })*
            }

            #[inline(always)]
            pub fn each_mut(&mut self, mut visit: impl FnMut(&mut dyn Constraint)) {
                $(if !Constraint::is_empty(&self.$name) { visit(&mut self.$name) })*
            }

            /// Each kind with its name, by which a snapshot knows it.
            pub fn named(&self) -> impl Iterator<Item = (&'static str, &dyn Constraint)> {
                [$((stringify!($name), &self.$name as &dyn Constraint),)*].into_iter()
            }

            pub fn find(&mut self, name: &str) -> Option<&mut dyn Constraint> {
                match name {
                    $(stringify!($name) => Some(&mut self.$name),)*
                    _ => None,
                }
            }
        }
    };
}

// Within a stage, kinds act in this order, and a later one has the last word. Forces that depend on velocity come before `pins`,
// which is where gravity acts. Projection ends with `links`, whose strain is what the tolerance is of.
kinds! {
    ballast: ballast::Ballast,
    rolling: rolling::Rolling,
    restitution: restitution::Restitution,
    drag: drag::Drag,
    aero: aero::Exposure,
    wings: wing::Wings,
    thrusters: thruster::Thrusters,
    pressure: pressure::Gases,
    joints: joint::Skeleton,
    angles: angle::Angles,
    cells: volume::Cells,
    sliders: slider::Sliders,
    solids: solid::Solids,
    bends: bending::Bends,
    rods: rod::Rods,
    beams: beam::Beams,
    pins: pin::Pins,
    weaves: weave::Weaves,
    plates: bending::Plates,
    stitches: stitch::Stitches,
    shape_matches: shape_match::ShapeMatches,
    links: distance::Links,
    applied: applied::Forces,
    grabs: grab::Grabs,
    wheels: wheel::Wheels,
    torsion_springs: torsion::Springs,
    liquids: liquid::Liquids,
    skin: skin::SkinConstraints,
    flesh: flesh::FleshContacts,
    skin_contacts: skin_contact::SkinContacts,
}
