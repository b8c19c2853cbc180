//! What a world needs to know of a body's links, so that it need not go through them again whenever another body changes.

use super::{Link, LinkModel};
use crate::rig;

#[derive(Clone, Debug)]
pub struct Census {
    /// The least strength of a plain spring, in N; infinite if none can break.
    pub weakest: f32,
    /// Whether any may fail within a frame.
    pub may_fail: bool,
    pub broken: usize,
    /// The links that have one.
    pub actuators: Vec<usize>,
}

impl Census {
    /// `body` is as for [`Link::model`].
    pub fn of<'a, N: 'a>(links: impl IntoIterator<Item = &'a Link<N>>, body: Option<&rig::Body>) -> Self {
        let mut census = Self { weakest: f32::INFINITY, may_fail: false, broken: 0, actuators: Vec::new() };
        for (index, link) in links.into_iter().enumerate() {
            let is_rigid = link.spring.stiffness.is_infinite();
            if link.model(body) != LinkModel::Plain || is_rigid && link.strength.is_finite() {
                census.may_fail = true;
            } else if !link.broken {
                census.weakest = census.weakest.min(link.strength);
            }
            census.broken += usize::from(link.broken);
            census.actuators.extend(link.actuator().map(|_| index));
        }
        census
    }
}
