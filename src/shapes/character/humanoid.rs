//! Finds a human's bones among a character's joints, from VRM's table of them, or else from their names and their hierarchy.

use super::Anatomy;
use crate::geometry::{Turn, Vector, axes_toward};
use crate::shapes::skeleton::human::{ARM, LEG, Part, SIDES, TRUNK};

/// Words in the names of the first, second and third bone of each limb.
const ARM_WORDS: [&[&str]; 3] = [
    &["arm", "upperarm", "uparm", "humerus", "shldr"],
    &["forearm", "fore", "lowerarm", "lower", "elbow"],
    &["hand", "wrist"],
];
const LEG_WORDS: [&[&str]; 3] = [
    &["leg", "upleg", "upperleg", "thigh", "femur"],
    &["calf", "shin", "lowerleg", "lower", "knee"],
    &["foot", "ankle"],
];

/// What VRM calls them, after the side.
const VRM_ARM: [&str; 3] = ["UpperArm", "LowerArm", "Hand"];
const VRM_LEG: [&str; 3] = ["UpperLeg", "LowerLeg", "Foot"];

/// Words that mark a joint as a helper beside a limb.
const HELPERS: [&str; 7] = ["twist", "roll", "ik", "pole", "target", "corrective", "end"];

/// The abdomen and the chest start about this far from the pelvis to the neck.
const TRUNK_JOINTS: [f64; 2] = [0.27, 0.62];

/// A joint that plays one of the human's bones.
#[derive(Clone, Copy)]
pub struct Role {
    pub node: usize,
    pub part: &'static Part,
    /// As in [`SIDES`]; for the trunk, empty and positive.
    pub side: (&'static str, f64),
    /// The joint at which its bone ends, if that is another role's.
    pub end: Option<usize>,
}

pub struct Humanoid {
    pub roles: Vec<Role>,
    /// From the human's axes to the character's.
    pub facing: Turn,
}

/// "mixamorig:LeftUpLeg" is "mixamorig", "left", "up" and "leg".
fn words(name: &str) -> Vec<String> {
    let (mut spaced, letters) = (String::new(), name.chars().collect::<Vec<_>>());
    for (index, letter) in letters.iter().enumerate() {
        let is_lower =
            |index: Option<usize>| index.and_then(|index| letters.get(index)).is_some_and(|other| other.is_lowercase());
        if letter.is_uppercase() && (is_lower(index.checked_sub(1)) || is_lower(Some(index + 1))) {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).map(Into::into).collect()
}

impl Anatomy<'_> {
    fn is_named(&self, node: usize, any: &[&str]) -> bool {
        words(&self.gltf.hierarchy.nodes[node].name).iter().any(|word| any.contains(&word.as_str()))
    }

    /// The joints under one, or with `None` all, that move some flesh and are not helpers. Parents come first.
    fn candidates(&self, above: Option<usize>) -> impl Iterator<Item = usize> {
        let under = move |node: usize| {
            above.is_none_or(|above| self.gltf.hierarchy.lineage(node).skip(1).any(|other| other == above))
        };
        self.joints.iter().copied().filter(move |&node| under(node) && !self.is_named(node, &HELPERS))
    }

    /// The joint that a VRM file says is this bone, if it moves any flesh.
    fn listed(&self, bone: &str) -> Option<usize> {
        self.gltf.avatar.human_bones.get(bone).copied().filter(|node| self.joints.contains(node))
    }

    fn listed_limb(&self, side: &str, bones: [&str; 3]) -> Option<Vec<usize>> {
        let limb = Vec::from_iter(
            bones.iter().map_while(|bone| self.listed(&format!("{}{bone}", side.trim_end_matches('_')))),
        );
        let is_a_chain = limb.is_sorted_by(|&above, &below| above != below && self.is_under(below, above));
        (is_a_chain && !limb.is_empty()).then_some(limb)
    }

    fn limb(&self, side: &str, [first, rest @ ..]: [&[&str]; 3]) -> Option<Vec<usize>> {
        let sided = |node: usize| self.is_named(node, &[side.trim_end_matches('_'), &side[..1]]);
        let mut limb = vec![self.candidates(None).find(|&node| sided(node) && self.is_named(node, first))?];
        for names in rest {
            let last = limb[limb.len() - 1];
            let apart = |&node: &usize| (self.places[node] - self.places[last]).norm() > self.shortest_bone();
            let named = self.candidates(Some(last)).filter(apart).find(|&node| self.is_named(node, names));
            let largest =
                || self.candidates(Some(last)).filter(apart).max_by(|&a, &b| self.areas[a].total_cmp(&self.areas[b]));
            let Some(next) = named.or_else(largest) else { break };
            limb.push(next);
        }
        Some(limb)
    }

    /// `None` unless it has two arms and two legs, and stands upright on the legs.
    pub(super) fn humanoid(&self) -> Option<Humanoid> {
        let left = usize::from(self.mirrored);
        let limb = |side: usize, bones, words| {
            self.listed_limb(SIDES[side].0, bones).or_else(|| self.limb(SIDES[side].0, words))
        };
        let both = |bones, words| Some([limb(left, bones, words)?, limb(1 - left, bones, words)?]);
        let (arms, legs) = (both(VRM_ARM, ARM_WORDS)?, both(VRM_LEG, LEG_WORDS)?);
        let [hips, shoulders] = [&legs, &arms].map(|limbs| limbs.each_ref().map(|limb| self.places[limb[0]]));
        let up = (shoulders[0] + shoulders[1] - hips[0] - hips[1]).try_normalize(0.0)?;
        let hangs =
            |leg: &Vec<usize>| (self.patch_under(leg[0]).center() - self.places[leg[0]]).normalize().dot(&up) < -0.7;
        let firsts = arms.iter().chain(&legs).map(|limb| limb[0]).collect::<Vec<_>>();
        let nested = firsts.iter().any(|&limb| firsts.iter().filter(|&&other| self.is_under(other, limb)).count() > 1);
        (legs.iter().all(hangs) && !nested && !firsts.contains(&self.root)).then_some(())?;
        // A character that nearly faces along an axis is meant to.
        let snapped =
            |way: Vector| if way.amax() > 0.95 * way.norm() { Vector::ith(way.iamax(), way[way.iamax()]) } else { way };
        let facing = axes_toward(snapped(hips[0] - hips[1]), snapped(up));

        let in_limb =
            |node: usize| firsts.iter().any(|&first| self.is_under(node, first) || self.is_under(first, node));
        let listed = self.listed("neck").or_else(|| self.listed("head")).filter(|&node| !in_limb(node));
        let named = listed
            .or_else(|| self.candidates(None).find(|&node| self.is_named(node, &["neck", "head"]) && !in_limb(node)));
        // Rigify calls the neck and the head parts of the spine.
        let on_top =
            |&node: &usize| !in_limb(node) && (self.places[node] - shoulders[0]).dot(&up) > -self.shortest_bone();
        let head = named.or_else(|| self.candidates(None).filter(on_top).find(|&node| self.is_named(node, &["spine"])));
        let top = head.map_or((shoulders[0] + shoulders[1]) * 0.5, |head| self.places[head]);
        let mut roles = Vec::new();
        let mut add_chain = |chain: Vec<(usize, &'static Part)>, side| {
            let ends = chain.iter().skip(1).map(|link| Some(link.0)).chain([None]);
            roles.extend(chain.iter().zip(ends).map(|(&(node, part), end)| Role { node, part, side, end }));
        };
        let spine = self.spine([arms[0][0], arms[1][0]], top);
        let trunk = spine.iter().copied().zip(&TRUNK[3 - spine.len()..3]);
        add_chain(
            [(self.root, &TRUNK[0])].into_iter().chain(trunk).chain(head.map(|head| (head, &TRUNK[3]))).collect(),
            ("", 1.0),
        );
        for (limbs, parts) in [(arms, &ARM), (legs, &LEG)] {
            limbs
                .into_iter()
                .zip(SIDES)
                .for_each(|(limb, side)| add_chain(limb.into_iter().zip(parts).collect(), side));
        }
        Some(Humanoid { roles, facing })
    }

    /// Up to two joints that carry both arms, and that share the trunk well between the root and its `top`.
    fn spine(&self, arms: [usize; 2], top: Vector) -> Vec<usize> {
        let (base, mut spine) = (self.places[self.root], Vec::new());
        let share = |node: usize| (self.places[node] - base).dot(&(top - base)) / (top - base).norm_squared();
        for wanted in TRUNK_JOINTS {
            let below = spine.last().copied().unwrap_or(self.root);
            let carrying =
                self.candidates(Some(below)).filter(|&node| arms.iter().all(|&arm| self.is_under(arm, node)));
            let spaced = carrying.filter(|&node| (share(below) + 0.12..0.85).contains(&share(node)));
            spine.extend(spaced.min_by(|&a, &b| (share(a) - wanted).abs().total_cmp(&(share(b) - wanted).abs())));
        }
        spine
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_split_into_words() {
        for (name, words) in [
            ("mixamorig:LeftUpLeg", "mixamorig left up leg"),
            ("J_Bip_L_UpperArm", "j bip l upper arm"),
            ("DEF-upper_arm.L.001", "def upper arm l"),
            ("Bip01 LThigh", "bip l thigh"),
        ] {
            assert_eq!(super::words(name).join(" "), words);
        }
    }
}
