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

fn side_by_side<'a>(py: Python, worlds: impl Iterator<Item = &'a mut sinew::World>, frames: u64) -> PyResult<()> {
    let mut unfinished = Vec::from_iter(worlds.map(|world| (world, frames)));
    while !unfinished.is_empty() {
        // All share one deadline, so those that are not reached by then wait for the next round.
        let deadline = Instant::now() + PATIENCE;
        let step = |(world, left): &mut (&mut sinew::World, u64)| match Instant::now() < deadline {
            true => until(deadline, left, || world.step()),
            false => Ok(()),
        };
        py.detach(|| unfinished.par_iter_mut().with_max_len(1).try_for_each(step)).raise()?;
        unfinished.retain(|(_, left)| *left > 0);
        py.check_signals()?;
    }
    Ok(())
}

/// Takes this many frames in each of the worlds, on all the machine's cores.
#[pyfunction]
#[pyo3(signature = (worlds, frames = 1))]
pub fn step_all(py: Python, mut worlds: Vec<PyRefMut<World>>, frames: u64) -> PyResult<()> {
    side_by_side(py, worlds.iter_mut().map(|world| &mut world.0), frames)
}

/// Makes a world for each value of one of a rig's keys, whose path is as for `--set`. Takes this many frames in each, on all
/// the machine's cores, and returns them.
#[pyfunction]
#[pyo3(signature = (rig, path, values, frames = 0))]
pub fn sweep(py: Python, rig: &Bound<PyAny>, path: &str, values: &Bound<PyAny>, frames: u64) -> PyResult<Vec<World>> {
    let mut worlds = as_rig(rig, |rig| {
        let mut rigs = Vec::new();
        for value in values.try_iter()? {
            let mut own = rig.clone();
            own.set(path, &json(&value?)?).raise()?;
            rigs.push(own);
        }
        let made = py.detach(|| Vec::from_par_iter(rigs.par_iter().map(sinew::World::new)));
        made.into_iter().collect::<sinew::Result<Vec<_>>>().raise()
    })?;
    side_by_side(py, worlds.iter_mut(), frames)?;
    Ok(worlds.into_iter().map(World).collect())
}
