//! Nodes against solid colliders, with friction and restitution.
//!
//! This comes last in a substep, so a node never ends one inside a collider, and a node that
//! friction holds does not move at all. Position and velocity are corrected separately, so that
//! being lifted out of a collider gives a node no speed.

use nalgebra::Vector3;

use super::collider::Collider;
use super::solid::Solid;
use super::{SLOWEST_BOUNCE, TOUCHING};
use crate::engine::nodes::FreeFall;
use crate::engine::simd::{Column, Kernel, Lanes, MAX_WIDTH, Quad, Triple};
use crate::engine::{Substep, Vector};

/// Two surfaces form a wedge if the squared sine of the angle between them is above this: 1.8°.
pub const NARROWEST_WEDGE: f32 = 1e-3;

/// While a body is crushed, a collider holds its nodes back with no more than this acceleration, in m/s².
pub const CRUSHING: f32 = 1000.0;

/// What contact needs to know of a block of consecutive nodes.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Block {
    /// At the start of the frame, from the origin, in m.
    pub start: [Column; 3],
    /// In m.
    pub radius: Column,
    pub root_friction: Column,
    pub restitution: Column,
}

/// A block of nodes and one collider.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Account {
    /// One if the node may touch it, and otherwise zero.
    pub admitted: Column,
    /// The velocity that it has given the node in this frame, in m/s.
    pub given: [Column; 3],
    /// Where it last touched the node, from its own origin, in m.
    pub arm: [Column; 3],
    /// How far the node is let into it, having been crushed against it, in m.
    pub give: Column,
}

/// A collider at the end of one substep, as the falling observer sees it.
#[derive(Clone, Copy)]
pub struct Obstacle {
    pub solid: Solid,
    pub moves: bool,
    /// Whether it lets in nodes that are being crushed against it.
    pub gives_way: bool,
    /// Its centre in m, the velocity of that during the drift in m/s, and any spin in rad/s.
    pub(super) center: Vector3<f32>,
    pub(super) velocity: Vector3<f32>,
    pub(super) spin: Option<Vector3<f32>>,
    /// What the observer's velocity gained in the kick, in m/s.
    fall: Vector3<f32>,
    gravity: Vector3<f32>,
    pub(super) root_friction: f32,
    pub restitution: f32,
    /// In 1/kg; zero unless it gives way.
    inverse_mass: f32,
}

impl Obstacle {
    /// `time` is when the substep ends, in s from the start of a frame of `seconds`.
    #[inline(always)]
    pub fn new(
        collider: &Collider,
        origin: Vector,
        observer: &FreeFall,
        substep: Substep,
        [time, seconds]: [f64; 2],
    ) -> Option<Self> {
        let (pose, origin) = (collider.pose_at(time / seconds), origin + observer.displacement(time));
        let midway = time - 0.5 * f64::from(substep.duration);
        Some(Self {
            solid: collider.solid(&pose, origin)?,
            moves: collider.moves(),
            gives_way: false,
            center: (pose.translation.vector - origin).cast(),
            velocity: (collider.velocity_of_origin(midway / seconds) - observer.velocity(midway)).cast(),
            spin: (collider.spin != Vector::zeros()).then(|| collider.spin.cast()),
            fall: observer.gravity.cast() * substep.kick_time(),
            gravity: observer.gravity.cast(),
            root_friction: collider.surface.friction.sqrt() as f32,
            restitution: collider.surface.restitution as f32,
            inverse_mass: collider.mass.map_or(0.0, |mass| mass.recip() as f32),
        })
    }

    /// Whether it has a mass.
    fn recoils(&self) -> bool {
        self.inverse_mass > 0.0
    }

    /// Whether it neither recoils nor gives way.
    pub fn is_firm(&self) -> bool {
        !self.recoils() && !self.gives_way
    }

    /// From its centre, in m.
    #[inline]
    pub fn arm_to(&self, point: Triple<f32>) -> Triple<f32> {
        point - Triple::splat((), self.center)
    }

    /// The velocity of a point that it carries over a drift of `h` seconds, where it has this `normal`, and the root of its friction.
    #[inline]
    pub fn surface_at(&self, point: Triple<f32>, normal: Triple<f32>, h: f32) -> (Triple<f32>, f32) {
        (self.velocity_at((), self.arm_to(point), normal, h), self.root_friction)
    }

    /// Over a drift of `h` seconds, of the point that ends it at `arm` from the centre.
    #[inline(always)]
    fn velocity_at<L: Lanes>(&self, cpu: L::Cpu, arm: Triple<L>, normal: Triple<L>, h: L) -> Triple<L> {
        let velocity = Triple::splat(cpu, self.velocity);
        let Some(spin) = self.spin else { return velocity };
        let spin = Triple::splat(cpu, spin);
        let tangent = spin.cross(arm);
        let to_chord = spin.cross(tangent) * (h * L::splat(cpu, -0.5));
        // The chord comes out of a drum, but the drum is no nearer for that to a node that slips on it.
        let outward = to_chord.dot(normal).larger(L::splat(cpu, 0.0));
        velocity + tangent + to_chord - normal * outward
    }
}

/// The greatest that any node had, in m.
#[derive(Clone, Copy, Default)]
pub struct Depths {
    /// Before it was put out of a collider that is still, and of one that moves.
    pub still: f32,
    pub moving: f32,
}

impl Depths {
    pub fn and(self, other: Self) -> Self {
        Self { still: self.still.larger(other.still), moving: self.moving.larger(other.moving) }
    }
}

/// Corrects a run of nodes that have just drifted.
pub struct Collide<'a> {
    pub obstacles: &'a [Obstacle],
    pub substep: Substep,
    pub displacement: &'a mut [Quad],
    pub velocity: &'a mut [Quad],
    /// The velocities before the kick. Only needed to bounce and to close a frame.
    pub earlier: Option<&'a [Quad]>,
    pub blocks: &'a [Block],
    /// For each block, one for each obstacle.
    pub accounts: &'a mut [Account],
    /// How many of the nodes are not padding.
    pub count: usize,
}

impl Kernel for Collide<'_> {
    type Output = Depths;

    #[inline(always)]
    fn run<L: Lanes>(self, cpu: L::Cpu) -> Depths {
        let Self { obstacles, substep, .. } = self;
        let zero = L::splat(cpu, 0.0);
        let mut deepest = [zero; 2];
        for first in (0..self.count).step_by(L::WIDTH) {
            let (block, lane) = (&self.blocks[first / MAX_WIDTH], first % MAX_WIDTH);
            let (start, radius) = (Triple::<L>::load(cpu, &block.start, lane), L::load(cpu, &block.radius[lane..]));
            let (displacement, _) = Triple::<L>::zip(cpu, &self.displacement[first..]);
            let mut missed = 0;
            while missed < obstacles.len() && !obstacles[missed].solid.may_touch(cpu, start + displacement, radius) {
                missed += 1;
            }
            if missed == obstacles.len() {
                continue;
            }
            let (velocity, inverse_mass) = Triple::<L>::zip(cpu, &self.velocity[first..]);
            #[allow(clippy::manual_map, reason = "a closure might not be inlined, and so not be vectorised")]
            let earlier =
                if let Some(earlier) = self.earlier { Some(Triple::<L>::zip(cpu, &earlier[first..]).0) } else { None };
            let mut nodes =
                Nodes { cpu, substep, block, lane, start, radius, displacement, velocity, earlier, inverse_mass };
            let accounts = &mut self.accounts[first / MAX_WIDTH * obstacles.len()..][..obstacles.len()];
            for (index, obstacle) in obstacles.iter().enumerate().skip(missed) {
                if index > missed && !obstacle.solid.may_touch(cpu, start + nodes.displacement, radius) {
                    continue;
                }
                let (earlier_accounts, [account, ..]) = accounts.split_at_mut(index) else { continue };
                let mut hit = nodes.collide(obstacle, account);
                deepest[usize::from(obstacle.moves)] = hit.depth.larger(deepest[usize::from(obstacle.moves)]);
                for (place, other) in obstacles[..index].iter().enumerate() {
                    if !obstacle.moves && !other.moves && other.solid.may_touch(cpu, start + nodes.displacement, radius)
                    {
                        nodes.wedge(&mut hit, account, other, place, earlier_accounts);
                    }
                }
            }
            nodes.velocity.unzip_with(inverse_mass, &mut self.velocity[first..]);
            nodes.displacement.unzip(cpu, &mut self.displacement[first..]);
        }
        Depths { still: deepest[0].peak(), moving: deepest[1].peak() }
    }
}

/// The nodes in the lanes.
struct Nodes<'a, L: Lanes> {
    cpu: L::Cpu,
    substep: Substep,
    block: &'a Block,
    /// Where in the block they start.
    lane: usize,
    start: Triple<L>,
    radius: L,
    displacement: Triple<L>,
    velocity: Triple<L>,
    earlier: Option<Triple<L>>,
    inverse_mass: L,
}

#[derive(Clone, Copy)]
struct Hit<L> {
    /// In m; zero where there was none.
    depth: L,
    normal: Triple<L>,
    /// If it is wedged against an earlier obstacle too: that one's place or else −1, its normal, and the part of that which is
    /// across `normal`, over its own squared length.
    wedged_on: L,
    wedge_normal: Triple<L>,
    wedge_dual: Triple<L>,
}

impl<L: Lanes> Nodes<'_, L> {
    #[inline(always)]
    fn is_admitted(&self, account: &Account) -> L::Mask {
        L::splat(self.cpu, 0.0).less(self.inverse_mass * L::load(self.cpu, &account.admitted[self.lane..]))
    }

    #[inline(always)]
    fn add_velocity(&mut self, change: Triple<L>, account: &mut Account) {
        self.velocity = self.velocity + change;
        let given =
            Triple::load(self.cpu, &account.given, self.lane) + change * L::splat(self.cpu, self.substep.counted);
        given.store(&mut account.given, self.lane);
    }

    #[inline(always)]
    fn collide(&mut self, obstacle: &Obstacle, account: &mut Account) -> Hit<L> {
        let Self { cpu, substep, block, lane, .. } = *self;
        let (zero, h, point) = (L::splat(cpu, 0.0), L::splat(cpu, substep.duration), self.start + self.displacement);
        let (distance, normal) = obstacle.solid.distance(cpu, point);
        let give = L::load(cpu, &account.give[lane..]);
        let mut depth = self.radius - give - distance;
        if obstacle.gives_way {
            let sunk = (depth - L::splat(cpu, CRUSHING) * h * h).larger(zero);
            (give + L::select(self.is_admitted(account), sunk, zero)).store(&mut account.give[lane..]);
            depth = depth - sunk;
        }
        let mut hit = L::both(zero.less(depth), self.is_admitted(account));

        let arm = point - normal * distance - Triple::splat(cpu, obstacle.center);
        // A node cannot spin, so one that friction holds moves as if it were part of the collider.
        let surface_velocity = obstacle.velocity_at(cpu, point - Triple::splat(cpu, obstacle.center), normal, h);
        let relative = self.velocity - surface_velocity;
        let approach = -relative.dot(normal);
        let (mut stop, mut lift) = (approach.larger(zero), depth);
        if let Some(earlier) = self.earlier {
            let earlier_approach = (surface_velocity + Triple::splat(cpu, obstacle.fall) - earlier).dot(normal);
            let impact = Impact { approach, earlier_approach, gap: approach * h - depth };
            if substep.closes() {
                let (touching, support) = impact.support(cpu, h);
                (hit, stop) = (L::both(hit, touching), support);
            } else {
                let restitution = L::load(cpu, &block.restitution[lane..]).larger(L::splat(cpu, obstacle.restitution));
                let pull = -Triple::splat(cpu, obstacle.gravity).dot(normal);
                let (speed, height) = impact.bounce(cpu, substep, pull, restitution);
                (stop, lift) = (stop + speed, lift + height);
                if obstacle.recoils() {
                    // Its recoil makes up its share of an impact. A steady load it bears whole.
                    let recoil = L::splat(cpu, obstacle.inverse_mass);
                    let sudden = approach.smaller(earlier_approach).larger(zero) + speed;
                    stop = stop - sudden * recoil / (recoil + self.inverse_mass);
                }
            }
        }
        if obstacle.gives_way {
            stop = stop.smaller(L::splat(cpu, CRUSHING) * h);
        }
        let (stop, lift) = (L::select(hit, stop, zero), L::select(hit, lift, zero));

        // Coulomb's law: friction stops the sliding, if the normal impulse allows that much.
        let slide = relative + normal * approach;
        let grip = stop * L::load(cpu, &block.root_friction[lane..]) * L::splat(cpu, obstacle.root_friction);
        let braking = slide * (grip / slide.norm().larger(L::splat(cpu, 1e-15))).smaller(L::splat(cpu, 1.0));

        self.add_velocity(normal * stop - braking, account);
        // The closing drift is only a look ahead, and the node stays where it slid from.
        let arm = if substep.closes() { arm - slide * h } else { arm };
        Triple::select(hit, arm, Triple::load(cpu, &account.arm, lane)).store(&mut account.arm, lane);
        self.displacement = self.displacement + (normal * lift - braking * h);
        let (wedged_on, none) = (L::splat(cpu, -1.0), Triple::zero(cpu));
        Hit { depth: L::select(hit, depth, zero), normal, wedged_on, wedge_normal: none, wedge_dual: none }
    }

    /// Nodes that a hit pushed into an obstacle that faces it slide out along the first surface or, if they are wedged already,
    /// along the crease of those two. Pushed from one to the next in turn, they would take hundreds of substeps in a narrow V.
    #[inline(always)]
    fn wedge(
        &mut self,
        hit: &mut Hit<L>,
        account: &mut Account,
        other: &Obstacle,
        place: usize,
        accounts: &mut [Account],
    ) {
        let (cpu, zero) = (self.cpu, L::splat(self.cpu, 0.0));
        let (distance, normal) = other.solid.distance(cpu, self.start + self.displacement);
        let depth = self.radius - L::load(cpu, &accounts[place].give[self.lane..]) - distance;
        // Gram–Schmidt: the way out is the normal, plus what the surfaces that hold it already must add.
        let by_wedge = (-normal.dot(hit.wedge_dual)).larger(zero);
        let pushed = normal + hit.wedge_normal * by_wedge;
        let by_hit = -pushed.dot(hit.normal);
        let way_out = pushed + hit.normal * by_hit;
        let leverage = way_out.dot(normal);
        let facing = L::both(zero.less(by_hit), L::splat(cpu, NARROWEST_WEDGE).less(leverage));
        let wedged = L::both(L::both(facing, self.is_admitted(&accounts[place])), zero.less(depth.smaller(hit.depth)));
        let approach = (Triple::splat(cpu, other.velocity) - self.velocity).dot(normal).larger(zero);
        let stop = L::select(wedged, approach / leverage, zero);
        self.add_velocity(normal * stop, &mut accounts[place]);
        let arm = self.start + self.displacement - normal * distance - Triple::splat(cpu, other.center);
        Triple::select(wedged, arm, Triple::load(cpu, &accounts[place].arm, self.lane))
            .store(&mut accounts[place].arm, self.lane);
        self.add_velocity(hit.normal * (stop * by_hit), account);
        for (earlier, account) in accounts[..place].iter_mut().enumerate() {
            let is_on_it = (hit.wedged_on - L::splat(cpu, earlier as f32)).abs().less(L::splat(cpu, 0.5));
            self.add_velocity(hit.wedge_normal * L::select(is_on_it, stop * by_wedge, zero), account);
        }
        self.displacement = self.displacement + way_out * L::select(wedged, depth / leverage, zero);

        let is_first = L::both(wedged, hit.wedged_on.less(zero));
        hit.wedged_on = L::select(is_first, L::splat(cpu, place as f32), hit.wedged_on);
        hit.wedge_normal = Triple::select(is_first, normal, hit.wedge_normal);
        hit.wedge_dual = Triple::select(is_first, way_out * (L::splat(cpu, 1.0) / leverage), hit.wedge_dual);
    }
}

/// A node's motion along the normal in the substep that takes it into a collider.
struct Impact<L> {
    /// Speed toward the surface during the drift, in m/s.
    approach: L,
    /// The same before the kick.
    earlier_approach: L,
    /// Distance from the surface before the drift, in m.
    gap: L,
}

impl<L: Lanes> Impact<L> {
    /// The closing kick looks past the end of the frame, so it must not make an impact happen
    /// early. Returns which nodes are already on the surface, and the speed it takes from them.
    #[inline(always)]
    fn support(&self, cpu: L::Cpu, h: L) -> (L::Mask, L) {
        let zero = L::splat(cpu, 0.0);
        let gained = (self.approach - self.earlier_approach.larger(zero)).larger(zero);
        (self.gap.less(gained * h * L::splat(cpu, 0.05) + L::splat(cpu, TOUCHING as f32)), gained)
    }

    /// Follows the parabola through the bounce. `pull` is gravity toward the surface, in m/s².
    /// Returns the speed away from the surface at mid-drift, and the height at the end of it.
    #[inline(always)]
    fn bounce(&self, cpu: L::Cpu, substep: Substep, pull: L, restitution: L) -> (L, L) {
        let (zero, half, h) = (L::splat(cpu, 0.0), L::splat(cpu, 0.5), L::splat(cpu, substep.duration));
        // A push from the links in this very kick is a load to bear, not an impact.
        let approach = self.approach.smaller(self.earlier_approach + pull * L::splat(cpu, substep.kick_time()));
        let time_left = h - (self.gap / self.approach).larger(zero).smaller(h);
        let impact_speed = approach + pull * (half * h - time_left);
        let rebound = impact_speed * restitution;
        let height = (rebound - half * pull * time_left) * time_left;
        let fast = (L::splat(cpu, SLOWEST_BOUNCE as f32) + pull.abs() * h).less(impact_speed);
        let bounces = L::both(fast, L::both(zero.less(restitution), (-L::splat(cpu, TOUCHING as f32)).less(height)));
        (L::select(bounces, rebound + pull * (half * h - time_left), zero), L::select(bounces, height, zero))
    }
}
