//! An animation of the nodes' places, and of their morph targets' weights.

use nalgebra::Vector4;
use serde_json::{Value, json};

use super::accessor::Reader;
use super::lists::{FLOAT, Lists};
use super::package::Package;
use super::schema::{self, Interpolation, item};
use crate::error::{Checked, Fault, try_each};
use crate::geometry::{Placement, Turn};

#[derive(Clone, Debug)]
pub struct Clip {
    /// Empty if it has none.
    pub name: String,
    /// The time of its last key, in s.
    pub duration: f64,
    pub channels: Vec<Channel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
}

/// Each, with glTF's name for it and the type of its values.
const PROPERTIES: [(Property, &str, &str); 4] = [
    (Property::Translation, "translation", "VEC3"),
    (Property::Rotation, "rotation", "VEC4"),
    (Property::Scale, "scale", "VEC3"),
    (Property::Weights, "weights", "SCALAR"),
];

#[derive(Clone, Debug)]
pub struct Channel {
    pub node: usize,
    pub property: Property,
    interpolation: Interpolation,
    /// In s, in order.
    pub times: Vec<f64>,
    /// A value for each time; or for a spline, one between its two slopes.
    pub numbers: Vec<f64>,
    /// How many numbers make a value.
    pub width: usize,
}

impl Clip {
    pub(super) fn read(animation: &schema::Animation, reader: Reader) -> Checked<Self> {
        let channels = try_each("channels", &animation.channels, |channel| Channel::read(channel, animation, reader))?;
        Ok(Self::new(animation.name.clone(), channels.into_iter().flatten().collect()))
    }

    pub fn new(name: String, channels: Vec<Channel>) -> Self {
        let duration = channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f64::max);
        Self { name, duration, channels }
    }

    /// Moves the nodes that it animates to where they are at `time`, in s. Those that jump from key
    /// to key are taken at `stepped` instead, so that a velocity can be found without the jumps.
    pub fn pose(&self, time: f64, stepped: f64, mut locals: Vec<Placement>) -> Vec<Placement> {
        for channel in &self.channels {
            let value = || channel.at(if channel.interpolation == Interpolation::Step { stepped } else { time }, 0);
            let local = &mut locals[channel.node];
            match channel.property {
                Property::Translation => local.translation = value().xyz(),
                Property::Rotation => local.rotation = Turn::try_new(value().into(), 1e-9).unwrap_or(local.rotation),
                Property::Scale => local.scale = value().xyz(),
                Property::Weights => {}
            }
        }
        locals
    }

    /// Sets the weights of each node's morph targets to what they are at `time`, in s, if it animates them.
    pub fn weigh(&self, time: f64, weights: &mut [Vec<f64>]) {
        for channel in self.channels.iter().filter(|channel| channel.property == Property::Weights) {
            for (target, weight) in weights[channel.node].iter_mut().enumerate().take(channel.width) {
                *weight = channel.at(time, target).x;
            }
        }
    }

    /// Adds it to a file's animations.
    pub(super) fn write(&self, package: &mut Package) -> Checked {
        let mut animation = json!({ "name": self.name });
        for channel in &self.channels {
            let (_, path, kind) = PROPERTIES[channel.property as usize];
            let width = if channel.property == Property::Weights { 1 } else { channel.width };
            let mut times = floats(package, &channel.times, "SCALAR", 1)?;
            times["min"] = json!([channel.times[0] as f32]);
            times["max"] = json!([channel.times[channel.times.len() - 1] as f32]);
            let values = floats(package, &channel.numbers, kind, width)?;
            let [input, output] = [times, values].map(|accessor| package.add("accessors", accessor));
            let sampler = json!({ "input": input, "output": output, "interpolation": channel.interpolation });
            let sampler = animation.add("samplers", sampler);
            animation.add("channels", json!({ "sampler": sampler, "target": { "node": channel.node, "path": path } }));
        }
        package.add("animations", animation);
        Ok(())
    }
}

/// An accessor of these numbers, `width` to an item, which are added to the file's buffer.
fn floats(package: &mut Package, numbers: &[f64], kind: &str, width: usize) -> Checked<Value> {
    let view = package.add_view(&Vec::from_iter(numbers.iter().flat_map(|&number| (number as f32).to_le_bytes())))?;
    Ok(json!({ "bufferView": view, "componentType": FLOAT, "count": numbers.len() / width, "type": kind }))
}

impl Channel {
    /// One that moves steadily between its values. There must be one for each time, and at least one.
    pub fn linear(node: usize, property: Property, times: Vec<f64>, numbers: Vec<f64>) -> Self {
        let width = numbers.len() / times.len();
        Self { node, property, interpolation: Interpolation::Linear, times, numbers, width }
    }

    /// `None` if it animates something other than a node.
    fn read(channel: &schema::Channel, animation: &schema::Animation, reader: Reader) -> Checked<Option<Self>> {
        let property = PROPERTIES.into_iter().find(|property| property.1 == channel.target.path);
        let Some((node, (property, ..))) = channel.target.node.zip(property) else { return Ok(None) };
        item(&reader.root.nodes, node, "node")?;
        let &schema::Sampler { input, output, interpolation } = item(&animation.samplers, channel.sampler, "sampler")?;
        let times = reader.read::<1>(input)?.concat();
        let values = times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let (width, numbers) = match property {
            Property::Rotation => (4, reader.read::<4>(output)?.concat()),
            Property::Translation | Property::Scale => (3, reader.read::<3>(output)?.concat()),
            Property::Weights => reader.read::<1>(output).map(|all| (all.len() / values.max(1), all.concat()))?,
        };
        if times.is_empty() || !times.is_sorted() || numbers.len() != width * values {
            return Err(Fault::new("", "its times must be in order, and as many as its values"));
        }
        Ok(Some(Self { node, property, interpolation, times, numbers, width }))
    }

    /// Up to four numbers of its value at `time`, from the one at `first`.
    fn at(&self, time: f64, first: usize) -> Vector4<f64> {
        let value = |index: usize| {
            let numbers = &self.numbers[index * self.width..][first..self.width];
            Vector4::from_fn(|part, _| numbers.get(part).copied().unwrap_or(0.0))
        };
        let passed = self.times.partition_point(|&key| key <= time);
        let (from, to) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (time - self.times[from]) / span } else { 0.0 };
        match self.interpolation {
            Interpolation::Step => value(from),
            Interpolation::Linear if self.property == Property::Rotation => slerp(value(from), value(to), t),
            Interpolation::Linear => value(from).lerp(&value(to), t),
            Interpolation::CubicSpline => {
                let (own, next, s) = (3 * from, 3 * to, 1.0 - t);
                (value(own + 1) * (1.0 + 2.0 * t) + value(own + 2) * (span * t)) * (s * s)
                    + (value(next + 1) * (1.0 + 2.0 * s) - value(next) * (span * s)) * (t * t)
            }
        }
    }
}

/// Along the shorter arc at a steady rate, but not of unit length.
fn slerp(from: Vector4<f64>, to: Vector4<f64>, share: f64) -> Vector4<f64> {
    let angle = libm::acos(from.dot(&to).abs().min(1.0)).max(1e-6);
    from * (libm::sin(angle * (1.0 - share)) / angle) + to * (libm::sin(angle * share) / angle * from.dot(&to).signum())
}
