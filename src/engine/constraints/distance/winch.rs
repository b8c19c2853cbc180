//! Links whose rest length is changed from outside, steadily over a frame.
//!
//! The kernels know a rest length only through a link's `EXCESS`, so a winch costs them nothing: it
//! rewrites that before each kick.

use super::Links;
use super::batch::{Batch, EXCESS, REST_LENGTH, SIGN, one_sided};
use super::graph::{ColouredGraph, Seat};
use crate::engine::Substep;

#[derive(Clone)]
pub struct Winch {
    link: usize,
    elastic: bool,
    /// `None` between two pins.
    seat: Option<Seat>,
    /// In m: the rest length that it was built with, what has been added to that, and what the coming frame is to add.
    built: f64,
    extension: f64,
    advance: f64,
    /// As it was measured at the start of the frame, in m².
    excess: f32,
}

impl Winch {
    /// `progress` is from 0 to 1 through the frame.
    fn length(&self, progress: f64) -> f64 {
        (self.built + (self.extension + self.advance * progress)).max(0.0)
    }

    fn slot<'a>(&self, rigid: &'a mut ColouredGraph, springs: &'a mut ColouredGraph) -> Option<(&'a mut Batch, usize)> {
        self.seat.map(|seat| if self.elastic { springs.at(seat) } else { rigid.at(seat) })
    }
}

/// The `EXCESS` of a rigid link that started the frame with this `excess`, once its squared rest length has had this `growth`. A projection
/// [forgives](Substep::forgiven) a share of what is not slack, which is right for the first but not for the second.
fn before_forgiving(excess: f32, growth: f64, sign: f32, substep: Substep) -> f32 {
    let owed = excess - one_sided((), excess, sign) * substep.forgiven - growth as f32;
    let is_slack = owed * sign < 0.0;
    if is_slack { owed } else { owed / (1.0 - substep.forgiven) }
}

impl Links {
    fn winch(&mut self, link: usize) -> &mut Winch {
        let place = self.winches.partition_point(|winch| winch.link < link);
        if self.winches.get(place).is_none_or(|winch| winch.link != link) {
            let rigid = self.rigid.find(link);
            let (elastic, seat) = (rigid.is_none(), rigid.or_else(|| self.springs.find(link)));
            let winch = Winch { link, elastic, seat, built: 0.0, extension: 0.0, advance: 0.0, excess: 0.0 };
            let slot = winch.slot(&mut self.rigid, &mut self.springs);
            let built = slot.map_or(0.0, |(batch, slot)| batch.rest_lengths[slot]);
            self.winches.insert(place, Winch { built, ..winch });
        }
        &mut self.winches[place]
    }

    /// As [`Beams::extend`](crate::engine::constraints::beam::Beams::extend).
    pub fn extend(&mut self, link: usize, choose: impl FnOnce(f64) -> f64) -> bool {
        let winch = self.winch(link);
        let advance = choose(winch.extension) - winch.extension;
        winch.advance = if advance.abs() > 1e-12 { advance } else { 0.0 };
        winch.advance != 0.0
    }

    /// Each link that has been winched, and what that has added to its rest length, in m.
    pub fn extensions(&self) -> impl Iterator<Item = (usize, f64)> {
        self.winches.iter().map(|winch| (winch.link, winch.extension))
    }

    /// Those that are not of their own lengths all through the coming frame.
    pub fn winched(&self) -> impl Iterator<Item = usize> + Clone {
        self.winches.iter().filter(|winch| winch.extension != 0.0 || winch.advance != 0.0).map(|winch| winch.link)
    }

    /// Puts back one of the [`Links::extensions`].
    pub fn restore_extension(&mut self, link: usize, extension: f64) {
        self.winch(link).extension = extension;
    }

    pub fn are_winding(&self) -> bool {
        self.winches.iter().any(|winch| winch.advance != 0.0)
    }

    /// Gives them their rest lengths at this `progress` through the frame, for a measurement.
    pub(super) fn set_rest_lengths(&mut self, progress: f64) {
        for winch in &self.winches {
            let Some((batch, slot)) = winch.slot(&mut self.rigid, &mut self.springs) else { continue };
            batch.rest_lengths[slot] = winch.length(progress);
            if !batch.plain_rods {
                batch.law.set(slot, REST_LENGTH, winch.length(progress) as f32);
            }
        }
    }

    /// Readies the kick at `time`, in s from the start of a frame of `seconds`.
    pub fn wind(&mut self, substep: Substep, time: f64, seconds: f64) {
        for winch in self.winches.iter_mut().filter(|winch| winch.advance != 0.0) {
            let Some((batch, slot)) = winch.slot(&mut self.rigid, &mut self.springs) else { continue };
            if substep.opens() {
                winch.excess = batch.state.get(slot, EXCESS);
            }
            let times = [0.0, time, time + f64::from(substep.duration)];
            let [start, now, next] = times.map(|time| winch.length(time / seconds));
            let growth = now * now - start * start;
            let excess = if winch.elastic {
                winch.excess - growth as f32
            } else {
                // A projection aims at the end of the drift, and takes only a kick's share of `EXCESS`.
                let growth = growth + (next * next - now * now) / f64::from(substep.kick);
                let sign = if batch.plain_rods { 0.0 } else { batch.law.get(slot, SIGN) };
                before_forgiving(winch.excess, growth, sign, substep)
            };
            batch.state.set(slot, EXCESS, excess);
            if !batch.plain_rods {
                batch.law.set(slot, REST_LENGTH, now as f32);
            }
        }
    }

    /// Ends the frame's winding: with `kept`, its lengths become the present ones.
    pub fn stop_winding(&mut self, kept: bool) {
        for winch in &mut self.winches {
            winch.extension += std::mem::take(&mut winch.advance) * f64::from(kept);
        }
    }
}
