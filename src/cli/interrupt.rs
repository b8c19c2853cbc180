//! Ctrl-C or SIGTERM ends a run after its step, so that the files that were begun are removed. A second one does not wait.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, Once};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::Failure;

/// As in a shell, the exit status is this and the signal's number.
const SIGNALLED: usize = 128;

/// Signals that are closer together than this are one: `timeout`, for one, sends each twice.
const ECHO: Duration = Duration::from_millis(200);

/// What to exit with, once a signal has come.
static STATUS: AtomicUsize = AtomicUsize::new(0);
static HAS_COME: AtomicBool = AtomicBool::new(false);

/// Held while files take their names.
static FINISHING: Mutex<()> = Mutex::new(());

/// From now on, a signal waits for [`check`].
pub fn defer() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        for signal in [SIGINT, SIGTERM] {
            // Without a handler, the signal still ends the run.
            _ = flag::register_usize(signal, &STATUS, SIGNALLED + signal as usize);
            _ = flag::register(signal, &HAS_COME);
        }
        _ = thread::Builder::new().spawn(exit_at_a_second_signal);
    });
}

fn exit_at_a_second_signal() {
    let wait_for_one = || {
        while !HAS_COME.load(Ordering::SeqCst) {
            thread::sleep(ECHO);
        }
    };
    wait_for_one();
    thread::sleep(ECHO);
    HAS_COME.store(false, Ordering::SeqCst);
    wait_for_one();
    let _not_finishing = FINISHING.lock();
    std::process::exit(STATUS.load(Ordering::SeqCst) as i32);
}

pub fn check() -> Result<(), Failure> {
    match STATUS.load(Ordering::SeqCst) {
        0 => Ok(()),
        status => Err(Failure { message: "interrupted; no unfinished file was kept".to_owned(), status: status as u8 }),
    }
}

/// Does work that not even a second signal may cut short.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _finishing = FINISHING.lock();
    work()
}
