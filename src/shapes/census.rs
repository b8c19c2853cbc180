//! What a world needs to know of a body's links, so that it need not go through them again whenever another body changes.

use super::Link;

#[derive(Clone, Debug)]
pub struct Census {
    /// The least strength of a link that is no beam, in N; infinite if none can break.
    pub weakest: f32,
    pub has_beams: bool,
    pub broken: usize,
    /// The links that have one.
    pub actuators: Vec<usize>,
}

impl Census {
    /// `beams` is as for [`Link::is_beam`].
    pub fn of<'a, N: 'a>(links: impl IntoIterator<Item = &'a Link<N>>, beams: Option<bool>) -> Self {
        let mut census = Self { weakest: f32::INFINITY, has_beams: false, broken: 0, actuators: Vec::new() };
        for (index, link) in links.into_iter().enumerate() {
            if link.is_beam(beams) {
                census.has_beams = true;
            } else if !link.broken {
                census.weakest = census.weakest.min(link.strength);
            }
            census.broken += usize::from(link.broken);
            census.actuators.extend(link.actuator().map(|_| index));
        }
        census
    }
}
