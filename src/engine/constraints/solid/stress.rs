//! The stress in some elements, as the present substep can follow it.

use super::element::MODES;
use super::law::{self, Moduli, contract};
use crate::engine::simd::{Lanes, Triple};

pub type Modes<L> = [Triple<L>; MODES];

/// How the material acts in one attempt.
#[derive(Clone, Copy)]
pub struct Response {
    pub moduli: Moduli,
    pub is_filtered: bool,
    /// Elements that would be faster than this squared angular frequency, in 1/s², are softened to it.
    pub fastest: f32,
    /// Its damping over its stiffness, against changes of shape and of volume, in s.
    pub shear_viscosity: f32,
    pub bulk_viscosity: f32,
    /// The first of those is no more than this over an element's squared angular frequency, in 1/s.
    pub most_damping: f32,
}

impl Response {
    /// With this damping over its stiffness, in s.
    pub fn unsoftened(moduli: Moduli, viscosity: f64) -> Self {
        let viscosity = viscosity as f32;
        Self {
            moduli,
            is_filtered: false,
            fastest: 1e25,
            shear_viscosity: viscosity,
            bulk_viscosity: viscosity,
            most_damping: 1e25,
        }
    }
}

/// Some elements, along their own axes.
pub struct Strained<L> {
    pub modes: Modes<L>,
    /// Of those, in a second.
    pub rates: Modes<L>,
    /// As in [`Element`](super::element::Element), and in its [`Rates`](super::rates::Rates).
    pub inverse_halves: Triple<L>,
    pub shear_rate: L,
    pub bulk_rate: L,
}

pub struct Stress<L> {
    /// The derivative of the energy of shape, in a unit of volume, with respect to each mode.
    pub of_shape: Modes<L>,
    /// The opposite of the pressure, in Pa.
    pub tension: L,
    /// In J/m³.
    pub energy: L,
    /// Squared: the strain, and the part of it that is due to softening.
    pub strain: L,
    pub excess_strain: L,
}

impl<L: Lanes> Strained<L> {
    #[inline(always)]
    pub fn stress(&self, cpu: L::Cpu, response: Response) -> Stress<L> {
        let (one, half, tiny) = (L::splat(cpu, 1.0), L::splat(cpu, 0.5), L::splat(cpu, 1e-12));
        let Self { modes, rates, .. } = self;
        let faces = law::cofactor([modes[0], modes[1], modes[2]]);

        // What is too stiff for the substep loses its bulk modulus first. A squashed element's faces are larger, which stiffens it.
        let spread = contract(faces, faces) * L::splat(cpu, 1.0 / 3.0);
        let (shear_rate, bulk_rate) = (self.shear_rate + tiny, self.bulk_rate * spread.larger(one) + tiny);
        let fastest = L::splat(cpu, response.fastest);
        let shear_share = (fastest / (shear_rate + bulk_rate.smaller(shear_rate))).smaller(one);
        let bulk_share = ((fastest - shear_share * shear_rate + tiny) / bulk_rate).smaller(one).larger(tiny);

        // Kelvin and Voigt's damping: the stress is that of the strain which there would be a little later.
        let most_viscosity = L::splat(cpu, response.most_damping) / (shear_share * shear_rate);
        let viscosity = L::splat(cpu, response.shear_viscosity).smaller(most_viscosity);
        let mut ahead = *modes;
        for (ahead, &rate) in ahead.iter_mut().zip(rates) {
            *ahead = *ahead + rate * viscosity;
        }
        let strain = law::strain(cpu, [ahead[0], ahead[1], ahead[2]]);
        let swelling_rate = contract(faces, [rates[0], rates[1], rates[2]]);
        let swelling = modes[0].dot(faces[0]) - one + swelling_rate * L::splat(cpu, response.bulk_viscosity);

        let twice_shear = shear_share * L::splat(cpu, 2.0 * response.moduli.shear);
        let tension = swelling * bulk_share * L::splat(cpu, response.moduli.lame);
        let hourglass = [ahead[3], ahead[4], ahead[5], ahead[6]];
        let bending = law::bend(cpu, hourglass, self.inverse_halves, response.moduli);
        let (mut of_shape, mut bending_work) = (ahead, L::splat(cpu, 0.0));
        for axis in 0..3 {
            of_shape[axis] = strain[axis] * twice_shear;
        }
        for mode in 0..4 {
            of_shape[3 + mode] = bending[mode] * shear_share;
            bending_work = bending_work + bending[mode].dot(hourglass[mode]);
        }
        self.balance(cpu, &mut of_shape);

        let squared = contract(strain, strain) + bending_work * L::splat(cpu, 0.5 / response.moduli.shear);
        let (lost_shear, excess_swelling) = (one - shear_share, (one - bulk_share) * swelling);
        Stress {
            of_shape,
            tension,
            energy: half * (twice_shear * squared + tension * swelling),
            strain: squared,
            excess_strain: squared * lost_shear * lost_shear
                + excess_swelling * excess_swelling * L::splat(cpu, 1.0 / 3.0),
        }
    }

    /// Stresses along an element's axes exert a slight torque once it is bent. This adds the skew stress that cancels it.
    #[inline(always)]
    fn balance(&self, cpu: L::Cpu, stresses: &mut Modes<L>) {
        let mut torque = Triple::zero(cpu);
        for (mode, &stress) in self.modes.iter().zip(&*stresses) {
            torque = torque + mode.cross(stress);
        }
        let Triple(x, y, z) = torque * law::turn_per_twist(cpu, [self.modes[0], self.modes[1], self.modes[2]]);
        let zero = L::splat(cpu, 0.0);
        stresses[0] = stresses[0] + Triple(zero, -z, y);
        stresses[1] = stresses[1] + Triple(z, zero, -x);
        stresses[2] = stresses[2] + Triple(-y, x, zero);
    }
}
