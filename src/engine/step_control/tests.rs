//! The controller alone, on frames whose error is known at any number of substeps.

use super::*;
use crate::engine::{SetReading, Sweep};

/// Each frame's RMS strain times its substeps squared, over two seconds of the model `drape` at a tolerance of 0.1%: a fall, an
/// impact, and a settling.
const DRAPE: &[f64] = &[
    0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0127, 0.0297, 0.0258, 0.0286, 0.0282, 0.0284, 0.0303,
    0.0334, 0.0456, 0.0744, 0.107, 0.143, 0.158, 0.175, 0.177, 0.196, 0.558, 0.558, 2.9, 2.97, 0.401, 1.23, 0.532,
    0.497, 0.806, 0.913, 0.811, 0.488, 0.832, 0.662, 0.729, 0.552, 0.43, 0.208, 0.215, 0.219, 0.229, 0.131, 0.146,
    0.13, 0.138, 0.12, 0.113, 0.125, 0.106, 0.0874, 0.095, 0.0972, 0.106, 0.109, 0.0857, 0.0879, 0.12, 0.128, 0.111,
    0.0843, 0.0763, 0.0792, 0.0817, 0.0898, 0.0822, 0.0812, 0.0749, 0.0759, 0.0762, 0.0796, 0.0843, 0.0859, 0.0839,
    0.0864, 0.0882, 0.087, 0.0867, 0.0872, 0.0844, 0.0829, 0.0812, 0.0808, 0.0798, 0.0806, 0.0804, 0.0807, 0.0808,
    0.0814, 0.0824, 0.0819, 0.0809, 0.0794, 0.0765, 0.0762, 0.0759, 0.0755, 0.0755, 0.0746, 0.0756, 0.0762, 0.077,
    0.0761, 0.076, 0.0754, 0.0746, 0.0727, 0.0721, 0.0718, 0.0715, 0.0715, 0.0716, 0.0718,
];

/// The same of `flag` at 0.05%, which flaps.
const FLAG: &[f64] = &[
    0.0026, 0.00288, 0.00378, 0.00347, 0.00527, 0.00785, 0.0105, 0.0134, 0.0166, 0.0212, 0.0266, 0.0329, 0.0399,
    0.0477, 0.0609, 0.0633, 0.0732, 0.0884, 0.105, 0.124, 0.153, 0.299, 0.723, 0.392, 0.338, 0.191, 0.174, 0.157,
    0.128, 0.133, 0.121, 0.112, 0.127, 0.128, 0.109, 0.121, 0.124, 0.12, 0.118, 0.172, 0.209, 0.165, 0.151, 0.108,
    0.171, 0.124, 0.207, 0.125, 0.217, 0.466, 0.177, 0.107, 0.121, 0.197, 0.189, 0.17, 0.161, 0.135, 0.106, 0.0897,
    0.104, 0.0803, 0.0809, 0.0867, 0.104, 0.0984, 0.0824, 0.0747, 0.0652, 0.0629, 0.0645, 0.0584, 0.0514, 0.0948,
    0.144, 0.0595, 0.0464, 0.0428, 0.0508, 0.0932, 0.146, 0.134, 0.118, 0.104, 0.177, 0.0832, 0.129, 0.116, 0.162,
    0.0981, 0.111, 0.12, 0.125, 0.137, 0.0773, 0.107, 0.113, 0.122, 0.0988, 0.113, 0.0879, 0.0931, 0.0621, 0.0714,
    0.0843, 0.0635, 0.0615, 0.0441, 0.0525, 0.0726, 0.0563, 0.0631, 0.0532, 0.0619, 0.0511, 0.0515, 0.0447, 0.0529,
    0.0475, 0.04,
];

const SETTINGS: Settings = Settings {
    seconds: 1.0 / 60.0,
    share: 1.0,
    tolerance: 1e-3,
    max_substeps: 2048,
    fixed_substeps: None,
    iterations: 1,
    sleep: false,
};

/// Its error is `conflict + stretch / substeps²`.
#[derive(Default)]
struct Frame {
    stretch: f64,
    conflict: f64,
    /// Whether a forward sweep gains energy.
    has_unlucky_order: bool,
    error: f64,
    excused: f64,
    /// Substeps, in all attempts.
    work: u32,
    sweep: Sweep,
}

impl Repeatable for Frame {
    fn attempt(&mut self, substeps: u32, method: Method) -> ErrorEstimate {
        self.error = self.conflict + self.stretch / f64::from(substeps).powi(2);
        self.work += substeps;
        self.sweep = method.sweep;
        let gain = if self.has_unlucky_order && method.sweep == Sweep::Forward { 1.0 } else { -1.0 };
        ErrorEstimate { gain, peak_strain: self.error, ..ErrorEstimate::default() }
    }

    fn errors(&mut self) -> impl Iterator<Item = (f64, &mut f64)> {
        [(self.error, &mut self.excused)].into_iter()
    }
}

/// Returns each frame's substeps, and the work.
fn replay(trace: &[f64], settings: &Settings) -> (Vec<u32>, u32) {
    let (mut controller, mut frame) = (StepController::default(), Frame::default());
    let step = |&stretch: &f64| {
        frame.stretch = stretch;
        let (substeps, shortfall) = controller.run(&mut frame, StepBounds::default(), settings);
        assert!(frame.error <= settings.tolerance && shortfall.is_none(), "{} at {substeps}", frame.error);
        substeps
    };
    (trace.iter().map(step).collect(), frame.work)
}

#[test]
fn recorded_runs_meet_the_tolerance_in_under_twice_the_work_that_foresight_would_need() {
    for trace in [DRAPE, FLAG] {
        for tolerance in [1e-3, 1e-4, 1e-5] {
            let (_, work) = replay(trace, &Settings { tolerance, ..SETTINGS });
            let least: f64 = trace.iter().map(|stretch| (stretch / tolerance).sqrt().ceil().max(1.0)).sum();
            assert!(f64::from(work) < 2.0 * least, "{work} for {least} at {tolerance}");
        }
    }
}

#[test]
fn substeps_stop_following_a_body_that_rings() {
    let ringing = Vec::from_iter((0..600).map(|frame| libm::sin(0.15 * f64::from(frame)).powi(2)));
    let (substeps, _) = replay(&ringing, &SETTINGS);
    // It rings 14 times in the second half, and now and then the controller tries again whether it has stopped.
    let falls = substeps[300..].windows(3).filter(|counts| counts[0] <= counts[1] && counts[2] < counts[1]).count();
    assert!(falls <= 2, "{substeps:?}");
}

#[test]
fn substeps_fall_soon_after_an_impact() {
    let impact = Vec::from_iter((0..40).map(|frame| if frame == 5 { 200.0 } else { 0.01 }));
    let (substeps, _) = replay(&impact, &SETTINGS);
    assert!(substeps[5] >= 448 && substeps[39] < 10, "{substeps:?}");
}

#[test]
fn substeps_that_a_landing_asks_for_last_no_longer_than_it_does() {
    let (mut controller, mut frame) = (StepController::default(), Frame { stretch: 0.01, ..Frame::default() });
    let mut step =
        |for_landing: f64| controller.run(&mut frame, StepBounds { for_landing, ..StepBounds::default() }, &SETTINGS).0;
    let [.., before] = [0.0; 30].map(&mut step);
    assert_eq!([300.0, 0.0].map(step), [300, before]);
}

#[test]
fn a_conflict_is_excused_and_a_load_is_not() {
    let settings = Settings { max_substeps: 256, ..SETTINGS };
    let run = |mut frame: Frame| StepController::default().run(&mut frame, StepBounds::default(), &settings);
    assert_eq!(run(Frame { conflict: 0.1, ..Frame::default() }), (32, Some(Shortfall::Conflict)));
    assert_eq!(run(Frame { stretch: 1e3, ..Frame::default() }), (256, Some(Shortfall::Stretched)));
}

#[test]
fn a_conflict_just_within_the_tolerance_does_not_ratchet_substeps_up() {
    for share in [0.85, 0.9, 0.99] {
        let (mut controller, bounds) =
            (StepController::default(), StepBounds { accurate: 12.0, ..StepBounds::default() });
        let mut frame = Frame { conflict: share * SETTINGS.tolerance, ..Frame::default() };
        let most = (0..200).map(|_| controller.run(&mut frame, bounds, &SETTINGS).0).max().unwrap();
        assert!(most < 72, "{most} at {share}");
    }
}

#[test]
fn a_gain_under_a_light_load_changes_the_sweep_and_not_the_substeps() {
    let mut frame = Frame { has_unlucky_order: true, ..Frame::default() };
    let bounds = StepBounds { accurate: 10.0, order_matters: true, ..StepBounds::default() };
    assert_eq!(StepController::default().run(&mut frame, bounds, &SETTINGS), (10, None));
    assert_eq!(frame.sweep, Sweep::Symmetric);
}

#[test]
fn softened_links_are_stiffened_by_degrees() {
    let (mut controller, bounds) = (StepController::default(), StepBounds::default());
    let regularisation = |controller: &StepController| controller.method(1, bounds, &SETTINGS).regularisation;
    let usual = regularisation(&controller);
    while let Some(safer) = controller.caution.raised(bounds) {
        controller.caution = safer;
    }
    let mut last = regularisation(&controller);
    assert!(last > 1000.0 * usual);
    // Each of the two softened methods is kept for half a second.
    for _ in 0..60 {
        controller.run(&mut Frame::default(), bounds, &SETTINGS);
        let now = regularisation(&controller);
        assert!(now <= last && now > 0.7 * last, "from {last} to {now}");
        last = now;
    }
    assert_eq!(last, usual);
}

#[test]
fn substeps_are_dropped_at_once_after_a_knock_and_late_under_a_weight() {
    let frames_until_dropped = |loading: Loading| {
        let (mut controller, bounds) =
            (StepController::default(), StepBounds { loading: Some(loading), ..StepBounds::default() });
        let mut step = |stretch: f64| controller.run(&mut Frame { stretch, ..Frame::default() }, bounds, &SETTINGS).0;
        let loaded = step(0.5);
        (0..).position(|_| step(0.1) < loaded).unwrap()
    };
    let [passing, unknown, returning] =
        [Loading::Passing, Loading::Unknown, Loading::Returning].map(frames_until_dropped);
    assert!(passing == 1 && unknown > 4 && returning > 30, "{passing}, {unknown} and {returning}");
}

#[test]
fn a_set_that_is_recovering_does_not_hold_substeps_up() {
    let substeps_after_a_second = |set: f64| {
        let start = SetReading { set: set * SETTINGS.tolerance, error: 0.85 * SETTINGS.tolerance, snatch_time: 0.0 };
        let (mut controller, bounds) =
            (StepController::default(), StepBounds { set: Some(start), ..StepBounds::default() });
        controller.substeps = 100.0;
        let mut frame = Frame { conflict: 0.8 * SETTINGS.tolerance, ..Frame::default() };
        (0..60).map(|_| controller.run(&mut frame, bounds, &SETTINGS).0).last().unwrap()
    };
    assert!(substeps_after_a_second(0.79) < 10 && substeps_after_a_second(0.0) >= 100);
}
