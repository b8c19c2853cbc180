//! The `--control` flag.

use clap::Args;
use sinew::World;

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds)).ok_or("give a number of seconds, from 0")
}

#[derive(Args, Default)]
pub struct Driving {
    /// Set a control from -1 to 1, from S seconds on; may be repeated
    #[arg(long, value_name = "NAME=VALUE[@S]", value_parser = order)]
    control: Vec<Order>,
}

#[derive(Clone)]
struct Order {
    name: String,
    value: f64,
    /// In s.
    time: f64,
}

fn order(text: &str) -> Result<Order, &'static str> {
    let (name, setting) = text.rsplit_once('=').ok_or("write it as throttle=1, or as brake=1@5 to start at 5 s")?;
    let (value, time) = setting.split_once('@').unwrap_or((setting, "0"));
    let value = value.parse().ok().filter(|value| (-1.0..=1.0).contains(value)).ok_or("give a value from -1 to 1")?;
    Ok(Order { name: name.to_owned(), value, time: seconds(time)? })
}

impl Driving {
    /// Refuses a control that the world lacks, before any step is taken.
    pub fn check(&self, world: &World) -> sinew::Result<()> {
        let mut trial = (!self.control.is_empty()).then(|| world.clone());
        trial
            .iter_mut()
            .try_for_each(|world| self.control.iter().try_for_each(|order| world.set_control(&order.name, order.value)))
    }

    /// Sets those that are due by the middle of the coming frame, the latest last.
    pub fn apply(&self, world: &mut World) -> sinew::Result<()> {
        let now = world.time() + 0.5 / world.solver().rate;
        let mut due: Vec<&Order> = self.control.iter().filter(|order| order.time <= now).collect();
        due.sort_by(|a, b| a.time.total_cmp(&b.time));
        due.into_iter().try_for_each(|order| world.set_control(&order.name, order.value))
    }
}
