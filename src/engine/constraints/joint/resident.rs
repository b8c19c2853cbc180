//! The joints of a small skeleton, on [resident](crate::engine::resident) nodes. The formulas and the bits are those of any other.

use super::Bone;
use super::bones::Triangles;
use super::joints::{Joints, Pass};
use crate::engine::SolverState;
use crate::engine::constraints::Site;
use crate::engine::resident::{self, NodeRoute, Picks, ResidentNodes, Route};
use crate::engine::simd::{Kernel, Lanes, MAX_WIDTH};

/// How a block of bones meet the nodes, and each other.
#[derive(Clone, Default)]
pub struct Wiring {
    corners: [Picks; 3],
    parents: Picks,
    /// To each bone from its first child, from its second, and so on.
    from_children: Vec<Route>,
    /// The same to each node, from the bones that have it as each of their corners.
    from_corners: [Vec<NodeRoute>; 3],
}

impl Wiring {
    /// `None` unless they are one block, and the nodes fit and are free.
    pub fn new<'a>(bones: impl ExactSizeIterator<Item = &'a Bone>, site: &Site) -> Option<Self> {
        let fits =
            site.width == MAX_WIDTH && (1..=MAX_WIDTH).contains(&bones.len()) && resident::fits(site.nodes.len());
        let mut wiring = (fits && !site.has_pins()).then(Self::default)?;
        for (lane, bone) in bones.enumerate() {
            for (corner, node) in bone.nodes.map(|node| site.number[node as usize] as usize).into_iter().enumerate() {
                wiring.corners[corner][lane] = node as u8;
                take_first_free(&mut wiring.from_corners[corner], |route| route.connect(lane, node));
            }
            if let Some(joint) = bone.joint {
                wiring.parents[lane] = joint.parent as u8;
                take_first_free(&mut wiring.from_children, |route| route.connect(lane, joint.parent as usize));
            }
        }
        Some(wiring)
    }
}

/// Adds a route if none will `connect`.
fn take_first_free<R: Default>(routes: &mut Vec<R>, connect: impl Fn(&mut R) -> bool) {
    while !routes.iter_mut().any(&connect) {
        routes.push(R::default());
    }
}

pub struct ArticulateResident<'a> {
    pub wiring: &'a Wiring,
    pub triangles: &'a Triangles,
    pub joints: &'a mut Joints,
    pub state: &'a mut SolverState,
    pub pass: Pass,
}

impl Kernel for ArticulateResident<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) {
        let Self { wiring, triangles, joints, state, pass } = self;
        let mut nodes = ResidentNodes::<L>::load(cpu, state);
        let [origin, second, third] = &wiring.corners;
        let (origin, second, third) = (nodes.pick(cpu, origin), nodes.pick(cpu, second), nodes.pick(cpu, third));
        let moves = [second.displacement - origin.displacement, third.displacement - origin.displacement];
        let rates = [second.velocity - origin.velocity, third.velocity - origin.velocity];
        let bones = triangles.attitude_after(cpu, 0, moves, rates);

        let own = joints.solve(cpu, 0, [bones.pick(cpu, &wiring.parents), bones], pass);
        let mut total = own;
        for route in &wiring.from_children {
            total = route.add(cpu, total, [own; 2], L::splat(cpu, -1.0));
        }

        let [on_origin, on_second, on_third] = bones.share_out(cpu, total);
        for (impulses, routes) in [on_origin, on_second, on_third].iter().zip(&wiring.from_corners) {
            for route in routes {
                nodes.push(cpu, [*impulses; 2], route);
            }
        }
        nodes.store(state);
    }
}
