//! Threads that stay with one leader for a whole frame, as Box2D's workers do (Catto 2024).
//!
//! A frame has hundreds of short loops. Waking threads for each would cost more than it saves, and would give a block to a
//! different core each time.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, PoisonError, RwLock, TryLockError};

/// A waiting thread looks this many times before it lets others run, and this many before it sleeps: about 10 µs and 0.3 ms.
const SPINS: u32 = 500;
const LOOKS: u32 = 1000;

/// What each thread that turns up calls with its seat. The leader's is 0.
type Job<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
pub struct Team {
    /// With the leader.
    pub size: usize,
    /// A helper holds this for reading while it works.
    job: RwLock<Option<Job<'static>>>,
    /// Goes up whenever there is something new for the helpers.
    news: AtomicUsize,
    busy: AtomicBool,
    dismissed: AtomicBool,
    sleepers: AtomicUsize,
    bed: Mutex<()>,
    alarm: Condvar,
}

impl Team {
    /// Does `work` as the leader, within a rayon pool. Its idle threads join as helpers, and none is waited for.
    pub fn lead<T: Send>(size: usize, work: impl FnOnce(&Self) -> T + Send) -> T {
        let team = Self { size, ..Self::default() };
        let lead = || {
            let _dismissal = OnDrop(|| {
                team.dismissed.store(true, SeqCst);
                team.announce();
            });
            work(&team)
        };
        rayon::join(lead, || team.enlist(1..size)).0
    }

    /// Whether a job is under way, so that a loop within it must be done alone.
    pub fn is_busy(&self) -> bool {
        self.busy.load(SeqCst)
    }

    /// Offers the job, does it, and waits for the helpers that took it up. So it must be one that the leader can finish alone.
    pub fn run(&self, job: Job) {
        self.busy.store(true, SeqCst);
        let _withdrawal = OnDrop(|| {
            self.post(None);
            self.busy.store(false, SeqCst);
        });
        // SAFETY: helpers use the job only while they hold the lock. Before this function returns or unwinds, the withdrawal
        // waits for them and takes the job away, so none has it once its borrows end.
        self.post(Some(unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) }));
        self.announce();
        job(0);
    }

    fn post(&self, job: Option<Job<'static>>) {
        // Blocking would put the leader to sleep for what is at most one block's time.
        for look in 0_u64.. {
            match self.job.try_write() {
                Ok(mut posted) => return *posted = job,
                Err(TryLockError::Poisoned(posted)) => return *posted.into_inner() = job,
                Err(TryLockError::WouldBlock) => pause(look >= SPINS.into()),
            }
        }
    }

    fn announce(&self) {
        self.news.fetch_add(1, SeqCst);
        if self.sleepers.load(SeqCst) > 0 {
            let _bed = self.bed.lock();
            self.alarm.notify_all();
        }
    }

    fn enlist(&self, seats: Range<usize>) {
        let middle = seats.start.midpoint(seats.end);
        match seats.len() {
            0 => {}
            1 => self.help(seats.start),
            _ => _ = rayon::join(|| self.enlist(seats.start..middle), || self.enlist(middle..seats.end)),
        }
    }

    fn help(&self, seat: usize) {
        loop {
            let heard = self.news.load(SeqCst);
            if self.dismissed.load(SeqCst) {
                return;
            }
            // While the leader has the lock, the job is either over or yet to be announced.
            if let Ok(posted) = self.job.try_read() {
                posted.inspect(|job| job(seat));
            }
            self.wait_for_news(heard);
        }
    }

    fn wait_for_news(&self, heard: usize) {
        let is_quiet = || self.news.load(SeqCst) == heard;
        (0..LOOKS).take_while(|_| is_quiet()).for_each(|look| pause(look >= SPINS));
        if is_quiet() {
            self.sleepers.fetch_add(1, SeqCst);
            let bed = self.bed.lock().unwrap_or_else(PoisonError::into_inner);
            drop(self.alarm.wait_while(bed, |()| is_quiet()));
            self.sleepers.fetch_sub(1, SeqCst);
        }
    }
}

fn pause(yields: bool) {
    if yields { std::thread::yield_now() } else { std::hint::spin_loop() }
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
