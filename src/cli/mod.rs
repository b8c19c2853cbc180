//! Carries out the command line, through the library's public API alone.

mod arguments;
mod beams;
#[cfg_attr(not(feature = "viewer"), path = "blind.rs")]
mod draw;
mod driving;
mod interrupt;
mod outputs;
mod run;
mod structure;
mod summary;
mod text;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use arguments::{Arguments, Command, Length, Overrides};
use clap::{CommandFactory, Parser};
use driving::Driving;
use outputs::Claims;
use sinew::{Error, Rig};
use summary::{Inspection, Summary};

const DIVERGED: u8 = 3;
const GPU_FAILED: u8 = 4;

/// Why the command stopped, if there is anything to say, and its exit status.
pub struct Failure {
    message: String,
    status: u8,
}

impl Failure {
    fn input(message: String) -> Self {
        Self { message, status: 1 }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match &error {
            // Whoever was reading a table from a pipe has stopped, and needs no telling.
            Error::File { source, path, .. }
                if source.kind() == io::ErrorKind::BrokenPipe && path.exists() && !path.is_file() =>
            {
                return Self::input(String::new());
            }
            Error::Argument(_) => 2,
            Error::Diverged { .. } => DIVERGED,
            Error::Gpu(_) => GPU_FAILED,
            _ => 1,
        };
        Self { message: error.to_string(), status }
    }
}

pub fn main() -> ExitCode {
    match Arguments::parse().command.map_or_else(showcase, execute) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure { message, status }) => {
            if !message.is_empty() {
                complain("error", &message);
            }
            status.into()
        }
    }
}

fn execute(command: Command) -> Result<(), Failure> {
    match command {
        Command::View { source, overrides } => draw::view(&source, &overrides),
        Command::Run(arguments) => run::run(&arguments),
        Command::Render(render) => draw::render(&render),
        Command::Check { source, json } => {
            let world = Overrides::default().start(&source.open()?)?;
            world.warnings().iter().for_each(|warning| warn(warning));
            report(&Inspection::of(&world), json)
        }
        Command::Convert { source, out } => {
            let rig = source.open()?;
            Claims::of(&source.file, &rig).check(&out)?;
            let (rig, warnings) = rig.spelled_out()?;
            warnings.iter().for_each(|warning| warn(warning));
            Ok(sinew::write_whole(out, rig.to_json().as_bytes())?)
        }
        Command::Models => {
            let line = |name| Ok(format!("{name:10}{}\n", Rig::model(name)?.description().unwrap_or_default()));
            print(&Rig::model_names().map(line).collect::<sinew::Result<String>>()?)
        }
        Command::Schema => print(&(Rig::schema() + "\n")),
        Command::Completions { shell } => {
            // The generator would panic if it wrote to a closed pipe itself.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "sinew", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
    }
}

/// Bare `sinew`: the showcase in a window, or without one if there can be none.
fn showcase() -> Result<(), Failure> {
    let mut world = Overrides::default().start(&Rig::model("showcase")?)?;
    match draw::show(world.clone(), "showcase") {
        Err(Error::Graphics(why)) => warn(&format!("{why}\nRunning the showcase without a window instead.")),
        other => return Ok(other?),
    }
    let (energy_start, frames) = (world.energy(), Length::default().frames(world.solver().rate));
    let (tally, ending) = run::simulate(&mut world, frames, &Driving::default(), |_| Ok(()));
    ending?;
    report(&Summary::of(&world, &tally, energy_start), false)
}

fn report(result: &(impl Display + serde::Serialize), json: bool) -> Result<(), Failure> {
    print(&if json { format!("{:#}\n", serde_json::json!(result)) } else { result.to_string() })
}

/// A reader that stops early, as `head` does, is no failure.
fn print(text: &str) -> Result<(), Failure> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::input(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

fn warn(message: &str) {
    complain("warning", message);
}

fn complain(level: &str, message: &str) {
    let lines = Vec::from_iter(message.split('\n').map(text::printable));
    // If stderr is gone too, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{level}: {}", lines.join("\n"));
}
