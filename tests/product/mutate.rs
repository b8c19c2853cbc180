//! Damages files at random, and checks that a reader survives them.

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use fastrand::Rng;

/// A case that takes longer has hung.
const PATIENCE: Duration = Duration::from_secs(30);

const NUMBERS: &str = "0 -0.0 1 -1 2 3 7 0.5 -0.5 90 180 255 1000 9999 65536 1e6 1e9 -1e9 1e-6 1e-9 1e-30 5e-324 1e30 1e39 \
    1e308 1e999 2147483647 2147483648 4294967295 4294967296 9007199254740993 18446744073709551615 18446744073709551616 \
    1e-2147483648 0e9999999999 nan inf 1,5 .5 5. 05 2kg";

const WORDS: [&str; 28] = [
    "", " ", "\n", "\r", "\0", "\"", "'", "\\", ",", ":", ";", "[", "]", "{", "}", "[]", "{}", "\"\"", "null", "true",
    "//", "/*", "*/", "é", "“", "\u{feff}", "\\ud800", "$=",
];

/// Gives `open` mutations of the seeds, none of which may make it panic or hang. It returns whether the file was
/// accepted. There are `cases` of them, or as many as fit in `SINEW_FUZZ_SECONDS`, and always the same ones.
pub fn survive(name: &str, seeds: &[Vec<u8>], cases: u64, open: impl FnMut(&[u8]) -> bool + Send + 'static) {
    survive_with(mutated, name, seeds, cases, open);
}

/// The same, with another way of making the mutations.
pub fn survive_with(
    mutated: fn(&[Vec<u8>], &mut Rng) -> Vec<u8>,
    name: &str,
    seeds: &[Vec<u8>],
    cases: u64,
    mut open: impl FnMut(&[u8]) -> bool + Send + 'static,
) {
    let seconds = std::env::var("SINEW_FUZZ_SECONDS").ok().map(|seconds| seconds.parse::<f64>().unwrap());
    let ((ask, asked), (answer, answered)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    std::thread::spawn(move || asked.iter().try_for_each(|file| answer.send(open(&file))));
    let accepts = |file: &[u8], case: &str| {
        ask.send(file.to_vec()).unwrap();
        answered.recv_timeout(PATIENCE).unwrap_or_else(|error| {
            let kept = format!("{}/{case}-{name}", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&kept, file).unwrap();
            panic!("{kept} caused a {}", if error == RecvTimeoutError::Timeout { "hang" } else { "panic" })
        })
    };
    assert!(seeds.iter().all(|seed| accepts(seed, "seed")), "a seed of {name} is refused");
    let (start, mut tried, mut accepted) = (Instant::now(), 0, 0);
    while seconds.map_or(tried < cases, |seconds| start.elapsed().as_secs_f64() < seconds) {
        accepted += u64::from(accepts(&mutated(seeds, &mut Rng::with_seed(tried)), &tried.to_string()));
        tried += 1;
    }
    println!("{name}: {tried} cases, of which {accepted} were accepted");
    assert!(accepted < tried, "the mutations of {name} do no damage");
}

/// One of the seeds, with one to four changes.
fn mutated(seeds: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let mut file = random.choice(seeds).unwrap().clone();
    for _ in 0..random.choice([1, 1, 1, 2, 2, 3, 4]).unwrap() {
        let other = random.choice(seeds).unwrap();
        let (range, new) = change(&file, other, random);
        file.splice(range, new);
    }
    file
}

/// A part of the file, and what to put in its place. `other` is a file to take pieces from.
fn change(file: &[u8], other: &[u8], random: &mut Rng) -> (Range<usize>, Vec<u8>) {
    let at = random.usize(..=file.len());
    let from = |length: usize| at..file.len().min(at + length);
    let number = |random: &mut Rng| *random.choice(&Vec::from_iter(NUMBERS.split(' '))).unwrap();
    let piece = |kind: fn(&[u8], &mut Rng) -> Range<usize>, random: &mut Rng| other[kind(other, random)].to_vec();
    match random.u8(..20) {
        0 => (from(1), vec![random.u8(..)]),
        1 => (from(1), file[from(1)].iter().map(|byte| byte ^ 1 << random.u8(..8)).collect()),
        2 => (from(random.usize(..16)), Vec::new()),
        3 => (from(random.usize(..2)), random.choice(WORDS).unwrap().into()),
        4 => (at..file.len(), other[random.usize(..=other.len())..].to_vec()),
        5 => (at..file.len(), Vec::new()),
        6 => {
            let bits = [0, 1, u32::MAX, i32::MAX as u32, f32::NAN.to_bits(), f32::MAX.to_bits(), 1e9_f32.to_bits()];
            (from(4), random.choice(bits).unwrap().to_le_bytes().into())
        }
        7 => (any_word(file, random), random.choice(WORDS).unwrap().into()),
        8 | 9 => (any_word(file, random), piece(any_word, random)),
        10 => (any_line(file, random), Vec::new()),
        11 => (any_line(file, random), piece(any_line, random)),
        12 => {
            let start = any_line(file, random).start;
            (start..start, piece(any_line, random).repeat(random.choice([1, 1, 2, 20]).unwrap()))
        }
        13 | 14 => (any_number(file, random), piece(any_number, random)),
        _ => (any_number(file, random), number(random).into()),
    }
}

/// One of the runs of bytes that `belong` which is `wanted`; empty if there is none.
fn any_run(file: &[u8], random: &mut Rng, belong: fn(&u8) -> bool, wanted: fn(&[u8]) -> bool) -> Range<usize> {
    let runs = file.chunk_by(|a, b| belong(a) == belong(b)).scan(0, |end, run| {
        *end += run.len();
        Some((*end - run.len()..*end, run))
    });
    let runs: Vec<_> = runs.filter(|(_, run)| belong(&run[0]) && wanted(run)).map(|(range, _)| range).collect();
    random.choice(runs).unwrap_or_default()
}

fn is_wordy(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.+-$".contains(byte)
}

fn any_word(file: &[u8], random: &mut Rng) -> Range<usize> {
    any_run(file, random, is_wordy, |_| true)
}

fn any_number(file: &[u8], random: &mut Rng) -> Range<usize> {
    any_run(file, random, is_wordy, |word| matches!(word, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]))
}

/// With its ending.
fn any_line(file: &[u8], random: &mut Rng) -> Range<usize> {
    let line = any_run(file, random, |&byte| byte != b'\n', |_| true);
    line.start..file.len().min(line.end + 1)
}
