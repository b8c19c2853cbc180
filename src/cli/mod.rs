//! Carries out the command line, through the library's public API alone.

mod arguments;
mod beams;
mod draw;
mod outputs;
mod run;
mod structure;
mod summary;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;
use sinew::{Error, Rig, World};
use summary::Inspection;

/// Why the command stopped, and its exit status.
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
        let status = match error {
            Error::Argument(_) => 2,
            Error::Diverged { .. } => 3,
            _ => 1,
        };
        Self { message: error.to_string(), status }
    }
}

pub fn main() -> ExitCode {
    match Arguments::parse().command.map_or_else(draw::showcase, execute) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure { message, status }) => {
            complain("error", &message);
            status.into()
        }
    }
}

fn execute(command: Command) -> Result<(), Failure> {
    match command {
        Command::View { file, overrides } => draw::view(&file, &overrides),
        Command::Run(arguments) => run::run(&arguments),
        Command::Render { file, out, length, driving, overrides } => {
            draw::render(&file, &out, &length, &driving, &overrides)
        }
        Command::Check { file, json } => {
            let world = World::new(&Rig::open(file)?)?;
            world.warnings().iter().for_each(|warning| warn(warning));
            report(&Inspection::of(&world), json)
        }
        Command::Convert { file, out } => {
            outputs::check(&file, [&out])?;
            let (rig, warnings) = Rig::open(file)?.spelled_out()?;
            warnings.iter().for_each(|warning| warn(warning));
            Ok(sinew::write_whole(out, rig.to_json().as_bytes())?)
        }
        Command::Models => {
            let line = |name| Ok(format!("{name:10}{}\n", Rig::model(name)?.description().unwrap_or_default()));
            print(&Rig::model_names().map(line).collect::<sinew::Result<String>>()?)
        }
        Command::Schema => print(&(Rig::schema() + "\n")),
    }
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

/// Messages quote the user's names, which must not be able to steer the terminal.
fn complain(level: &str, message: &str) {
    let printable = message.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}");
    // If stderr is gone too, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{level}: {printable}");
}
