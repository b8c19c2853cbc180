//! The command and the rig format, as a user meets them.

#[path = "../common/mod.rs"]
mod common;

mod animation;
mod appearances;
mod bad_input;
mod characters;
mod clothing;
mod command;
mod corpus;
mod craft;
mod deforming;
mod docs;
mod driving;
mod exports;
mod figure;
mod formats;
mod fuzz;
#[cfg(feature = "gpu")]
mod gpu;
#[cfg(feature = "viewer")]
mod graphics;
mod jbeam;
mod keeping;
mod limits;
mod meshes;
mod mutate;
mod ordinary;
mod placing;
mod saved;
mod shapes;
mod snapshots;
mod tetrahedra;
mod trucks;
mod typed;
#[cfg(feature = "viewer")]
mod window;

use std::path::PathBuf;
use std::process::Command;

/// A scratch folder in which `sinew` is run, with no display.
struct Desk(tempfile::TempDir);

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `arguments` are split at spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sinew"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        Ran::from(&mut self.command(arguments))
    }

    #[track_caller]
    fn succeed(&self, arguments: &str) -> String {
        let ran = self.run(arguments);
        assert_eq!(ran.status, 0, "sinew {arguments}: {}", ran.stderr);
        ran.stdout
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.succeed(&format!("{arguments} --json"))).unwrap()
    }
}

impl Ran {
    fn from(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    fn assert_fails(&self, status: i32, words: &[&str]) {
        assert_eq!((self.status, &*self.stdout), (status, ""), "{}", self.stderr);
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{words:?} are not all in: {}", self.stderr);
    }
}
