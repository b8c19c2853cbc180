//! A shock absorber's law: a spring that may stiffen toward its stops, and a damper of two stages each way.

/// Pairs are for shortening and lengthening.
#[derive(Clone, Copy, Debug)]
pub struct Shock {
    /// From the rest length to each stop, in m.
    pub travel: [f64; 2],
    /// Past each stop, in N/m and N·s/m.
    pub stop_stiffness: [f64; 2],
    pub stop_damping: [f64; 2],
    /// Over this distance past a stop, its stiffness changes steadily to the stop's. In m.
    pub stop_zone: f64,
    /// While it lengthens between them, in N·s/m.
    pub rebound_damping: f64,
    /// Against any speed beyond `fast_speed`, in N·s/m and m/s.
    pub fast_damping: [f64; 2],
    pub fast_speed: [f64; 2],
    /// By the stop, the spring's force and the damper's have grown by these shares of themselves.
    pub progression: [f64; 2],
    pub damping_progression: [f64; 2],
}

/// A spring at one stretch.
#[derive(Clone, Copy, Default)]
pub struct Elastic {
    /// In N, N/m and J.
    pub tension: f64,
    pub slope: f64,
    pub energy: f64,
}

impl Elastic {
    /// After this much more stretch, in m, over which its slope grows from `slope` at `curvature`, in N/m².
    fn extended(self, by: f64, slope: f64, curvature: f64) -> Self {
        Self {
            tension: self.tension + by * (slope + by * curvature / 2.0),
            slope: slope + by * curvature,
            energy: self.energy + by * (self.tension + by * (slope / 2.0 + by * curvature / 6.0)),
        }
    }

    /// By Hooke's law, in N/m and m.
    pub fn linear(stiffness: f64, stretch: f64) -> Self {
        Self::default().extended(stretch, stiffness, 0.0)
    }
}

impl Shock {
    /// Whether it is more than a plain spring with a damper for each way, even between its stops.
    pub fn is_curved(&self) -> bool {
        let is_progressive = self.progression != [0.0; 2] || self.damping_progression != [0.0; 2];
        is_progressive || self.fast_speed.iter().any(|speed| speed.is_finite())
    }

    /// The square of how far it is toward the stop on this side, from 0 to 1.
    fn depth(&self, side: usize, distance: f64) -> f64 {
        if distance < self.travel[side] { (distance / self.travel[side]).powi(2) } else { 1.0 }
    }

    /// With its link's `stiffness` in N/m, at a stretch in m.
    pub fn elastic(&self, stiffness: f64, stretch: f64) -> Elastic {
        let (side, distance) = (usize::from(stretch > 0.0), stretch.abs());
        let free = distance.min(self.travel[side]);
        let growth = self.progression[side] * self.depth(side, distance);
        let mut own = Elastic {
            tension: stiffness * free * (1.0 + growth),
            slope: stiffness * (1.0 + 3.0 * growth),
            energy: 0.5 * stiffness * free * free * (1.0 + 0.5 * growth),
        };
        let (past, stop) = (distance - free, self.stop_stiffness[side]);
        if past > 0.0 && self.stop_zone > 0.0 {
            own = own.extended(past.min(self.stop_zone), own.slope, (stop - own.slope) / self.stop_zone);
        }
        if past > self.stop_zone {
            own = own.extended(past - self.stop_zone, stop, 0.0);
        }
        Elastic { tension: own.tension.copysign(stretch), ..own }
    }

    /// The damper's tension in N, with its link's `damping` in N·s/m, at a stretch in m that grows at `rate`, in m/s.
    pub fn viscous(&self, damping: f64, stretch: f64, rate: f64) -> f64 {
        let (side, way) = (usize::from(stretch > 0.0), usize::from(rate > 0.0));
        if stretch.abs() > self.travel[side] {
            return self.stop_damping[side] * rate;
        }
        let slow = rate.abs().min(self.fast_speed[way]);
        let force = [damping, self.rebound_damping][way] * slow + self.fast_damping[way] * (rate.abs() - slow);
        (force * (1.0 + self.damping_progression[way] * self.depth(side, stretch.abs()))).copysign(rate)
    }

    /// The most that it has anywhere, given its link's, in N/m.
    pub fn most_stiffness(&self, stiffness: f64) -> f64 {
        most(self.stop_stiffness, stiffness * (1.0 + 3.0 * most(self.progression, 0.0)))
    }

    /// The same, in N·s/m.
    pub fn most_damping(&self, damping: f64) -> f64 {
        let free = most(self.fast_damping, damping.max(self.rebound_damping));
        most(self.stop_damping, free * (1.0 + most(self.damping_progression, 0.0)))
    }
}

fn most(pair: [f64; 2], other: f64) -> f64 {
    pair.into_iter().fold(other, f64::max)
}
