//! Where a surface that collides with itself is curved enough to, by cones of normals (Volino and Magnenat-Thalmann 1994).

use nalgebra::Vector3;

use super::member::Shapes;
use super::mesh::{CollisionMesh, FACE, Feature, LEAF_SIZE, Leaf};
use super::motion::Slot;
use super::patches::{PATCHES_AHEAD, Patch};
use super::topology::Fans;
use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH, Quad, Triple, prefetch};
use crate::geometry::area_normal;

/// A piece of surface is taken not to touch itself if every normal is within this angle of their sum: cos 70°. There is no test of
/// its contour, so the lips of a slit that lie side by side can pass each other.
const SMOOTH: f32 = 0.35;

/// Keeps normals that cancel out from having a mean.
const LEAST_SUM: f32 = 1e-3;

/// A face that is down to this share of its area at rest has no normal, and so creases its corners. A sheet that is sheared flat
/// touches itself without bending.
const COLLAPSED: f32 = 0.5;

/// Normals are found again once the points may have moved this many spacings from each other.
const REFIT_AFTER: f32 = 0.5;

/// A patch whose points are about to move this many spacings from each other may fold, whatever its normals.
const CRUMPLING: f32 = 1.0;

/// Of a patch's faces.
#[derive(Clone)]
pub struct Normals {
    /// Of unit length. The last is repeated.
    columns: [[Column; 3]; LEAF_SIZE / MAX_WIDTH],
    /// The same again, to be gathered.
    quads: [Quad; LEAF_SIZE],
    sum: Vector3<f32>,
    /// Twice the area at which each face has collapsed, in m².
    least_areas: [f32; LEAF_SIZE],
    /// How far the points may have moved from each other since they were found, in m.
    deformation: f32,
    /// Whether they, or `is_crumpling`, changed when the patch was last observed.
    pub have_changed: bool,
    pub is_crumpling: bool,
}

impl Normals {
    pub fn new(mesh: &CollisionMesh, leaf: &Leaf) -> Self {
        let mut least_areas = [0.0; LEAF_SIZE];
        let faces = mesh.features_of(leaf, FACE);
        for (area, face) in least_areas.iter_mut().zip(faces.iter().chain(faces.last().into_iter().cycle())) {
            *area = COLLAPSED * area_normal(face.points.map(|point| mesh.rest[point as usize])).norm() as f32;
        }
        let (columns, quads, sum) = Default::default();
        Self { columns, quads, sum, least_areas, deformation: f32::INFINITY, have_changed: false, is_crumpling: false }
    }

    pub fn forget(&mut self) {
        self.deformation = f32::INFINITY;
    }

    /// Follows a patch whose points have `moved` from each other by this much, and are about to by `coming`. All are in m.
    #[inline(always)]
    pub fn follow<L: Lanes>(
        &mut self,
        cpu: L::Cpu,
        slots: &[Slot],
        faces: &[Feature],
        spacing: f32,
        [moved, coming]: [f32; 2],
    ) {
        let was_crumpling = std::mem::replace(&mut self.is_crumpling, coming > CRUMPLING * spacing);
        self.deformation += moved;
        // After an attempt that blew up, the points have moved by no number.
        let is_stale = self.deformation > REFIT_AFTER * spacing || self.deformation.is_nan();
        self.have_changed = is_stale || was_crumpling != self.is_crumpling;
        if !is_stale {
            return;
        }
        self.deformation = 0.0;
        for first in (0..LEAF_SIZE).step_by(L::WIDTH) {
            let mut corners = [Triple::zero(cpu); 3];
            for (index, corner) in corners.iter_mut().enumerate() {
                let positions = L::gather(
                    cpu,
                    #[inline(always)]
                    |lane| slots[usize::from(faces[(first + lane).min(faces.len() - 1)].in_leaf[index])].position,
                );
                *corner = Triple::split(positions).0;
            }
            let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
            let (area, least_area) = (normal.norm(), L::load(cpu, &self.least_areas[first..]));
            let normal = Triple::select(least_area.less(area), normal * (L::splat(cpu, 1.0) / area), Triple::zero(cpu));
            normal.store(&mut self.columns[first / MAX_WIDTH], first % MAX_WIDTH);
            normal.unzip(cpu, &mut self.quads[first..]);
        }
        // Halves are added in turn, so that the sum does not depend on the width.
        for (axis, sum) in self.sum.iter_mut().enumerate() {
            let [front, back] = [&self.columns[0][axis], &self.columns[1][axis]];
            let part = |lane: usize| (front[lane] + back[lane]) + (front[lane + 8] + back[lane + 8]);
            *sum = ((part(0) + part(4)) + (part(2) + part(6))) + ((part(1) + part(5)) + (part(3) + part(7)));
        }
    }

    /// Whether they are all within the cone about this sum.
    #[inline(always)]
    fn are_about<L: Lanes>(&self, cpu: L::Cpu, sum: Vector3<f32>, least: f32) -> bool {
        let (axis, mut cosines) = (Triple::splat(cpu, sum), L::splat(cpu, f32::MAX));
        for first in (0..LEAF_SIZE).step_by(L::WIDTH) {
            cosines = cosines.smaller(Triple::load(cpu, &self.columns[first / MAX_WIDTH], first % MAX_WIDTH).dot(axis));
        }
        !self.is_crumpling && !L::any(cosines.less(L::splat(cpu, least)))
    }

    /// Whether their patch and one that it is joined to are too gently curved to touch.
    #[inline(always)]
    pub fn are_smooth_with<L: Lanes>(&self, cpu: L::Cpu, other: &Self) -> bool {
        let sum = self.sum + other.sum;
        let least = least_dot((), Triple::splat((), sum));
        self.are_about::<L>(cpu, sum, least) && other.are_about::<L>(cpu, sum, least)
    }
}

/// With a sum of normals, that a normal within the cone about that has.
#[inline(always)]
fn least_dot<L: Lanes>(cpu: L::Cpu, sum: Triple<L>) -> L {
    L::splat(cpu, SMOOTH) * sum.norm() + L::splat(cpu, LEAST_SUM)
}

/// For some members' patches, from `first` on, sets a bit for each point whose faces are not within one cone.
pub struct FindCreases<'a> {
    pub first: usize,
    pub creases: &'a mut [u128],
    pub patches: &'a [Patch],
    pub shapes: &'a Shapes,
    /// See [`Patches::are_many`](super::patches::Patches::are_many).
    pub are_many: bool,
}

#[inline(always)]
fn prefetch_fans(patch: &Patch, shapes: &Shapes) {
    let member = &shapes.members[patch.shape as usize];
    if member.is_surface() {
        member.mesh.neighbourhood(patch.leaf).prefetch_fans();
        prefetch(&patch.normals.columns);
    }
}

impl Kernel for FindCreases<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        for (creases, place) in self.creases.iter_mut().zip(self.first..) {
            if self.are_many
                && let Some(later) = self.patches.get(place + PATCHES_AHEAD)
            {
                prefetch_fans(later, self.shapes);
            }
            let patch = &self.patches[place];
            let member = &self.shapes.members[patch.shape as usize];
            if !member.is_surface() {
                continue;
            }
            let (neighbourhood, patches) = (member.mesh.neighbourhood(patch.leaf), &self.patches[member.first_patch..]);
            let (mut have_changed, mut is_crumpling) = (false, false);
            for &leaf in &neighbourhood.leaves {
                have_changed |= patches[leaf as usize].normals.have_changed;
                is_crumpling |= patches[leaf as usize].normals.is_crumpling;
            }
            if !have_changed {
                continue;
            }
            *creases = if is_crumpling { u128::MAX } else { 0 };
            let (least, mut is_smooth) = (least_dot((), Triple::splat((), patch.normals.sum)), true);
            for &leaf in &neighbourhood.leaves {
                is_smooth = is_smooth && patches[leaf as usize].normals.are_about::<L>(cpu, patch.normals.sum, least);
            }
            if is_smooth || is_crumpling {
                continue;
            }
            for (block, fans) in neighbourhood.fans.iter().enumerate() {
                for first in (0..MAX_WIDTH).step_by(L::WIDTH) {
                    *creases |= u128::from(creased::<L>(cpu, fans, patches, first)) << (block * MAX_WIDTH + first);
                }
            }
        }
    }
}

/// A bit for each of the points from lane `first` on whose faces are not within one cone.
#[inline(always)]
fn creased<L: Lanes>(cpu: L::Cpu, fans: &Fans, patches: &[Patch], first: usize) -> u64 {
    let counts = L::load(cpu, &fans.counts[first..]);
    let mut sum = Triple::zero(cpu);
    for (turn, faces) in fans.faces.iter().enumerate() {
        let has_face = L::splat(cpu, turn as f32).less(counts);
        sum = Triple::select(has_face, sum + normals_of::<L>(cpu, &faces[first..], patches), sum);
    }
    let mut nearest = L::splat(cpu, f32::MAX);
    for (turn, faces) in fans.faces.iter().enumerate() {
        let has_face = L::splat(cpu, turn as f32).less(counts);
        nearest =
            L::select(has_face, nearest.smaller(normals_of::<L>(cpu, &faces[first..], patches).dot(sum)), nearest);
    }
    L::bits(nearest.less(least_dot(cpu, sum)))
}

/// Of faces that are numbered as in [`Fans`].
#[inline(always)]
fn normals_of<L: Lanes>(cpu: L::Cpu, faces: &[u32], patches: &[Patch]) -> Triple<L> {
    let faces = &faces[..L::WIDTH];
    let quads = L::gather(
        cpu,
        #[inline(always)]
        |lane| patches[faces[lane] as usize / LEAF_SIZE].normals.quads[faces[lane] as usize % LEAF_SIZE],
    );
    Triple::split(quads).0
}
