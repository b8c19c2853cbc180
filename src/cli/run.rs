//! Simulating without a window.

use std::io::Read;
use std::path::Path;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use sinew::{Error, Recorder, Rig, World};

use super::arguments::Run;
use super::driving::Driving;
use super::summary::{Summary, Tally};
use super::{DIVERGED, Failure, interrupt, outputs, report, warn};

/// What every version of a snapshot starts with.
const SNAPSHOT_MARK: &[u8] = b"SINEWSNP";

pub fn run(run: &Run) -> Result<(), Failure> {
    let rig = run.source.open()?;
    outputs::check(&run.source.file, &rig, run.out.iter().chain(&run.save))?;
    let mut world = match &run.resume {
        Some(snapshot) => resume(snapshot, &rig, &run.source.file)?,
        None => World::new(&rig)?,
    };
    drop(rig);
    run.overrides.apply(&mut world)?;
    interrupt::defer();
    let narrow = |recorder: Recorder| run.body.iter().fold(recorder, |recorder, body| recorder.only(body));
    let mut recorders = run.out.iter().map(|path| Recorder::create(path).map(narrow)).collect::<Result<Vec<_>, _>>()?;
    recorders.iter_mut().try_for_each(|recorder| recorder.begin(&world))?;
    let energy_start = world.energy();
    let frames = run.length.frames(world.solver().rate);

    let (tally, ending) = simulate(&mut world, frames, &run.driving, |world| {
        let due = world.frame() % run.every == 0;
        recorders.iter_mut().filter(|_| due).try_for_each(|recorder| recorder.record(world))
    });
    // An unfinished run must not replace a finished one's files. Its last good state is still
    // worth having, to find out why it diverged.
    if let (Some(path), Ok(()) | Err(Failure { status: DIVERGED, .. })) = (&run.save, &ending) {
        sinew::write_whole(path, &world.snapshot())?;
    }
    ending?;
    recorders.iter().flat_map(Recorder::warnings).for_each(|warning| warn(&warning));
    recorders.into_iter().try_for_each(Recorder::finish)?;
    report(&Summary::of(&world, &tally, energy_start), run.json)
}

/// Reads no further than the start of a file that is something else, which may be of any size.
fn read_snapshot(path: &Path) -> std::io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    (&mut file).take(SNAPSHOT_MARK.len() as u64).read_to_end(&mut bytes)?;
    if bytes == SNAPSHOT_MARK {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn resume(snapshot: &Path, rig: &Rig, rig_path: &Path) -> Result<World, Failure> {
    let refuse = |cause: String| Failure::input(format!("{}: {cause}", snapshot.display()));
    let bytes = read_snapshot(snapshot).map_err(|error| refuse(format!("cannot read it: {error}")))?;
    let world = World::from_snapshot(&bytes).map_err(|error| match error {
        Error::Input { cause, .. } => refuse(cause),
        other => other.into(),
    })?;
    if !world.is_from(rig) {
        return Err(refuse(format!(
            "this is not a snapshot of {}; give the rig that it was saved from, with the same --set",
            rig_path.display()
        )));
    }
    Ok(world)
}

/// Takes steps, with progress and warnings on stderr. `visit` sees the start and each frame.
pub fn simulate(
    world: &mut World,
    frames: u64,
    driving: &Driving,
    mut visit: impl FnMut(&World) -> sinew::Result<()>,
) -> (Tally, Result<(), Failure>) {
    interrupt::defer();
    let style = ProgressStyle::with_template("{wide_bar} frame {pos} of {len}, {eta} left");
    let progress = ProgressBar::new(frames).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let (mut tally, mut warned) = (Tally::default(), 0);
    let mut observe = |world: &World| {
        for warning in &world.warnings()[warned..] {
            progress.suspend(|| warn(warning));
        }
        warned = world.warnings().len();
        visit(world)
    };
    let ending = driving.check(world).and_then(|()| observe(world)).map_err(Failure::from).and_then(|()| {
        (0..frames).try_for_each(|_| {
            driving.apply(world)?;
            let start = Instant::now();
            world.step()?;
            tally.add(world, start.elapsed());
            progress.inc(1);
            let observed = observe(world);
            interrupt::check().and_then(|()| Ok(observed?))
        })
    });
    progress.finish_and_clear();
    (tally, ending)
}
