//! Simulating without a window.

use std::io::Read;
use std::path::Path;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use sinew::{Error, Recorder, Rig, World};

use super::arguments::{Extra, Run};
use super::driving::Driving;
use super::outputs::Claims;
use super::summary::{Summary, Tally};
use super::{DIVERGED, Failure, GPU_FAILED, interrupt, report, warn};

/// What every version of a snapshot starts with.
const SNAPSHOT_MARK: &[u8] = b"SINEWSNP";

pub fn run(run: &Run) -> Result<(), Failure> {
    let rig = run.source.open()?;
    let mut recorders = run.out.iter().map(|path| recorder(path, run)).collect::<Result<Vec<_>, _>>()?;
    check_outputs(run, &rig, &recorders)?;
    let mut world = match &run.resume {
        Some(snapshot) => run.overrides.resume(resume(snapshot, &rig, &run.source.file)?)?,
        None => run.overrides.start(&rig)?,
    };
    drop(rig);
    interrupt::defer();
    recorders.iter_mut().try_for_each(|recorder| recorder.begin(&world))?;
    let energy_start = world.energy();
    let frames = run.length.frames(world.solver().rate);

    let (tally, ending) = simulate(&mut world, frames, &run.driving, |world| {
        recorders.iter_mut().try_for_each(|recorder| recorder.record(world))
    });
    let save = || run.save.iter().try_for_each(|path| sinew::write_whole(path, &world.snapshot()));
    // An unfinished run must not replace a finished one's files. Its last good state is still
    // worth having, to find out why it diverged, or to go on without the GPU.
    if let Err(Failure { status: DIVERGED | GPU_FAILED, .. }) = ending {
        save()?;
    }
    ending?;
    recorders.iter().flat_map(Recorder::warnings).for_each(|warning| warn(&warning));
    // The snapshot comes last: files that are ahead of one can be continued from it, and files that are behind it cannot.
    interrupt::uninterrupted(|| recorders.into_iter().try_for_each(Recorder::finish).and_then(|()| save()))?;
    report(&Summary::of(&world, &tally, energy_start), run.json)
}

fn recorder(path: &Path, run: &Run) -> sinew::Result<Recorder> {
    let recorder = run.body.iter().fold(Recorder::create(path)?.every(run.every), |recorder, body| recorder.only(body));
    let recorder = run.with.iter().fold(recorder, |recorder, extra| match extra {
        Extra::Colliders => recorder.with_colliders(),
        Extra::Particles => recorder.with_particles(),
    });
    Ok(if run.resume.is_some() { recorder.continuing() } else { recorder })
}

/// `recorders` are those of the run's `--out`.
fn check_outputs(run: &Run, rig: &Rig, recorders: &[Recorder]) -> Result<(), Failure> {
    let mut claims = Claims::of(&run.source.file, rig);
    // A snapshot may replace the one that it goes on from, and nothing else may.
    if let Some(save) = &run.save {
        claims.check(save)?;
        claims.add(save, "another output");
    }
    if let Some(resume) = &run.resume {
        claims.add(resume, "the snapshot that is resumed");
    }
    for output in &run.out {
        claims.check(output)?;
        claims.add(output, "another output");
    }
    run.out.iter().zip(recorders).try_for_each(|(output, recorder)| claims.check_sequence(output, recorder))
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
