//! Ctrl-C ends a run after its step, so that the files that were begun are removed. A second one does not wait.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Failure;

const INTERRUPTED: u8 = 130;

static PRESSED: AtomicBool = AtomicBool::new(false);

/// From now on, Ctrl-C waits for [`check`].
pub fn defer() {
    let heed = || _ = PRESSED.swap(true, Ordering::Relaxed).then(|| std::process::exit(INTERRUPTED.into()));
    // It fails only if this has been done already.
    _ = ctrlc::set_handler(heed);
}

pub fn check() -> Result<(), Failure> {
    match PRESSED.load(Ordering::Relaxed) {
        true => Err(Failure { message: "interrupted; no unfinished file was kept".to_owned(), status: INTERRUPTED }),
        false => Ok(()),
    }
}
