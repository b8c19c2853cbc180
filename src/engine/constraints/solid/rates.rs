//! How fast a solid can vibrate, from bounds on each of its elements. No mode of the whole is faster than its fastest element.

use std::collections::BTreeMap;

use nalgebra::Matrix3;

use super::element::Element;
use super::law::Moduli;
use crate::engine::{Node, Vector};
use crate::geometry::{Incidence, Moments};

/// A substep need follow only this many times the shear modulus of Lamé's λ, which is a Poisson's ratio of 0.46. The tolerance asks
/// for more if the volume that the rest would have kept matters.
const FOLLOWED_LAME: f64 = 11.5;

/// It need follow only this share of the elements. The rest are slivers, and are softened.
const FOLLOWED_ELEMENTS: f64 = 0.9;

/// The parts of a squared angular frequency that are due to a change of shape and of volume, in 1/s².
#[derive(Clone, Copy)]
pub struct Rates {
    pub shear: f64,
    pub bulk: f64,
}

/// Of each element. They know `nodes` by index.
pub fn of(elements: &[Element], moduli: Moduli, nodes: &[Node]) -> Vec<Rates> {
    // Each corner that there is, as its element and its place in that.
    let corners = (0..elements.len()).flat_map(|index| (0..8).map(move |corner| (index, corner)));
    let corners = corners.filter(|&(index, corner)| elements[index].grip(corner) > 0.0);
    let uses = corners.map(|(index, corner)| (elements[index].nodes[corner], (index, corner)));
    let corners_at = Incidence::new(nodes.len(), uses);

    let of_one = |element: &Element| {
        let (mut mobility, mut of_hourglass, mut couplings) = (Matrix3::zeros(), 0.0, BTreeMap::<usize, f64>::new());
        for corner in (0..8).filter(|&corner| element.grip(corner) > 0.0) {
            let (node, gradient) = (element.nodes[corner], element.gradients[corner]);
            let (inverse_mass, mut grip) = (nodes[node as usize].inverse_mass(), 0.0);
            for &(other, theirs) in corners_at.at(node as usize) {
                grip += elements[other].grip(theirs);
                *couplings.entry(other).or_default() += gradient.dot(&elements[other].gradients[theirs]) * inverse_mass;
            }
            // The element alone, with its share of each node's mass (Irons and Treharne 1971).
            let own_inverse_mass = inverse_mass * grip / element.grip(corner);
            mobility += gradient * gradient.transpose() * own_inverse_mass;
            of_hourglass +=
                element.hourglass[corner].iter().fold(0.0, |most, own| (own * own).max(most)) * own_inverse_mass;
        }
        let stretching = 2.0 * f64::from(moduli.shear) * mobility.abs().row_sum().max().min(mobility.trace());
        let plate = f64::from(moduli.plate * (1.0 + moduli.poissons_ratio));
        let bending = plate / 3.0 * element.inverse_halves.max().powi(2) * of_hourglass;
        // For its volume, Gershgorin's theorem on how that pushes on its neighbours' is twice as tight.
        let swelling: f64 = couplings.iter().map(|(&other, coupling)| coupling.abs() * elements[other].volume).sum();
        Rates { shear: element.volume * stretching.max(bending), bulk: f64::from(moduli.lame) * swelling }
    };
    elements.iter().map(of_one).collect()
}

/// That substeps must follow for a solid to need no filter, in 1/s.
pub fn frequency(rates: &[Rates], moduli: Moduli) -> f64 {
    let followed = (FOLLOWED_LAME * f64::from(moduli.shear / moduli.lame)).min(1.0);
    let mut each: Vec<f64> =
        rates.iter().map(|own| own.shear + (own.bulk * followed).max(own.bulk.min(own.shear))).collect();
    each.select_nth_unstable_by((FOLLOWED_ELEMENTS * rates.len() as f64) as usize, f64::total_cmp).1.sqrt()
}

/// The sides of the uniform box whose mass is as spread out as these nodes' is, in m.
pub fn spans<'a>(nodes: impl Iterator<Item = &'a Node>) -> Vector {
    let variances = Moments::of_points(nodes.map(|node| (node.position, node.mass))).spread().symmetric_eigenvalues();
    variances.map(|variance| (12.0 * variance.max(0.0)).sqrt())
}
