//! Takes steps without the interpreter's lock, and stops when Python has a signal to handle.

use std::time::{Duration, Instant};

use pyo3::prelude::*;
use sinew::rayon::prelude::*;

use crate::arguments::{as_rig, json};
use crate::error::Raise;
use crate::world::World;

/// Python is asked for signals this often, and after any frame that takes longer.
const PATIENCE: Duration = Duration::from_millis(50);

/// Has `step` take frames until none is left, or until the deadline has passed.
fn until(deadline: Instant, left: &mut u64, mut step: impl FnMut() -> sinew::Result<()>) -> sinew::Result<()> {
    while *left > 0 {
        step()?;
        *left -= 1;
        if Instant::now() > deadline {
            break;
        }
    }
    Ok(())
}

/// Calls `step` this many times. An interruption comes between two of those.
pub fn repeat(py: Python, mut frames: u64, mut step: impl FnMut() -> sinew::Result<()> + Send) -> PyResult<()> {
    while frames > 0 {
        py.detach(|| until(Instant::now() + PATIENCE, &mut frames, &mut step)).raise()?;
        py.check_signals()?;
    }
    Ok(())
}

/// One of many worlds that are stepped together.
struct Run<'a> {
    world: &'a mut sinew::World,
    /// What an error calls it.
    label: String,
    frames_left: u64,
}

fn side_by_side(py: Python, mut unfinished: Vec<Run>) -> PyResult<()> {
    while !unfinished.is_empty() {
        // All share one deadline, so those that are not reached by then wait for the next round.
        let deadline = Instant::now() + PATIENCE;
        let step = |run: &mut Run| match Instant::now() < deadline {
            true => until(deadline, &mut run.frames_left, || run.world.step()).raise_in(&run.label),
            false => Ok(()),
        };
        py.detach(|| unfinished.par_iter_mut().with_max_len(1).try_for_each(step))?;
        unfinished.retain(|run| run.frames_left > 0);
        py.check_signals()?;
    }
    Ok(())
}

/// Takes this many frames in each of the worlds, on all the machine's cores.
#[pyfunction]
#[pyo3(signature = (worlds, frames = 1))]
pub fn step_all(py: Python, mut worlds: Vec<PyRefMut<World>>, frames: u64) -> PyResult<()> {
    let mut runs = Vec::new();
    for (index, world) in worlds.iter_mut().enumerate() {
        runs.push(Run { world: &mut world.0, label: format!("world {index}"), frames_left: frames });
    }
    side_by_side(py, runs)
}

/// Makes a world for each value of one of a rig's keys, whose path is as for `--set`. Takes this many frames in each, on all
/// the machine's cores, and returns them.
#[pyfunction]
#[pyo3(signature = (rig, path, values, frames = 0))]
pub fn sweep(py: Python, rig: &Bound<PyAny>, path: &str, values: &Bound<PyAny>, frames: u64) -> PyResult<Vec<World>> {
    let mut labels = Vec::new();
    let mut worlds = as_rig(rig, |rig| {
        let mut rigs = Vec::new();
        for value in values.try_iter()? {
            let (mut own, value) = (rig.clone(), json(&value?)?);
            let label = format!("the world with `{path}` of {value}");
            own.set(path, &value).raise_in(&label)?;
            rigs.push(own);
            labels.push(label);
        }
        let made = py.detach(|| Vec::from_par_iter(rigs.par_iter().map(sinew::World::new)));
        made.into_iter().zip(&labels).map(|(world, label)| world.raise_in(label)).collect::<PyResult<Vec<_>>>()
    })?;
    let runs = worlds.iter_mut().zip(labels).map(|(world, label)| Run { world, label, frames_left: frames });
    side_by_side(py, runs.collect())?;
    Ok(worlds.into_iter().map(World).collect())
}
