use std::collections::HashSet;
use std::panic::AssertUnwindSafe;
use std::sync::Barrier;

use super::*;

/// Runs `work` as the leader of a team that is larger than the pool by `missing`.
fn in_team(threads: usize, missing: usize, work: impl FnOnce(Executor) + Send) {
    let (pool, time) = (rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(), SharedTime::default());
    let size = threads + missing;
    pool.install(|| Executor::in_pool(Vectors::detect(1), size, &time).with_team(size, work));
}

#[test]
fn every_block_is_visited_once_whoever_turns_up() {
    for (threads, missing) in [(1, 0), (2, 0), (5, 0), (1, 3), (3, 100)] {
        in_team(threads, missing, |executor| {
            for count in (0..200).chain([5000]) {
                let mut visits = vec![0; count];
                executor.for_each((0.., &mut visits[..]), |(index, visits)| *visits += index + 1);
                assert!(visits.iter().copied().eq(1..=count), "{count} blocks on {threads} threads");
                assert_eq!(executor.reduce(Chunks(&visits[..], 7), 0, |run| run[run.len() - 1], usize::max), count);
            }
        });
    }
}

#[test]
fn helpers_take_part_and_wake_from_sleep() {
    in_team(4, 0, |executor| {
        for _ in 0..2 {
            // The loop ends only if four threads are in it at once.
            let (meeting, mut threads) = (Barrier::new(4), [None; 4]);
            executor.for_each(&mut threads[..], |thread| {
                meeting.wait();
                *thread = Some(std::thread::current().id());
            });
            assert_eq!(HashSet::from(threads).len(), 4);
            std::thread::sleep(Duration::from_millis(50));
        }
    });
}

#[test]
fn a_loop_within_a_loop_is_done_alone() {
    in_team(3, 0, |executor| {
        let mut table = [[0; 40]; 40];
        executor.for_each(&mut table[..], |row| executor.for_each(&mut row[..], |cell| *cell += 1));
        assert_eq!(table, [[1; 40]; 40]);
    });
}

#[test]
fn a_panic_in_any_block_reaches_the_caller() {
    for faulty in [0, 63] {
        let work =
            |executor: Executor| executor.for_each((0.., &mut [(); 64][..]), |(block, ())| assert_ne!(block, faulty));
        assert!(std::panic::catch_unwind(AssertUnwindSafe(|| in_team(3, 0, work))).is_err());
    }
}
