//! The ways in which known answers are run.

use combcrypt::ErrorKind;
use combcrypt_catalog::Algorithm;
use combcrypt_catalog::Direction::{self, Decrypt, Encrypt};
use fastrand::Rng;

pub use crate::hurried;
use crate::{
    Backend, Case, Layout, Trial, backends_of, can_be_cut, check_batch, check_pieces, expand_all,
};

pub const DIRECTIONS: [Direction; 2] = [Encrypt, Decrypt];

/// Both directions, in place and apart. In a hurry, one layout for each.
pub fn directions_and_layouts() -> impl Iterator<Item = (Direction, Layout)> {
    let (in_place, apart) = (Layout::InPlace, Layout::Separate);
    sample([(Encrypt, apart), (Encrypt, in_place), (Decrypt, in_place), (Decrypt, apart)], 2)
}

/// All the items, or in a hurry each `step`th.
pub fn sample<T>(items: impl IntoIterator<Item = T>, step: usize) -> impl Iterator<Item = T> {
    items.into_iter().step_by(if hurried() { step } else { 1 })
}

/// Any direction and layout for a trial, except that a short output cannot be in place.
pub fn vary<'c>(trial: Trial<'c>, rng: &mut Rng) -> Trial<'c> {
    let apart = usize::from(trial.case.failure == Some(ErrorKind::OutputLength));
    Trial::new(trial.case, trial.key, DIRECTIONS[rng.usize(..2)], Layout::ALL[rng.usize(apart..3)])
}

/// Runs `check` with the cases of each algorithm on each of its back ends, with keys
/// that this back end expanded.
pub fn on_each_backend(cases: &[Case], mut check: impl FnMut(&Backend, &[Trial<'_>])) {
    for algorithm in Algorithm::all() {
        let cases: Vec<_> = cases.iter().filter(|case| case.algorithm == algorithm).collect();
        if !cases.is_empty() {
            on_backends(&backends_of(algorithm), cases, &mut check);
        }
    }
}

/// Like [`on_each_backend`], on these back ends and with all the cases together, in their order.
pub fn on_backends<'c>(
    backends: &[Backend],
    cases: impl IntoIterator<Item = &'c Case>,
    mut check: impl FnMut(&Backend, &[Trial<'_>]),
) {
    let cases = Vec::from_iter(cases);
    for backend in backends {
        let keys = expand_all(&cases, &backend.config);
        check(backend, &Trial::each(&cases, &keys, Encrypt, Layout::Separate));
    }
}

/// The same trials in another direction and layout.
pub fn turned<'c>(trials: &[Trial<'c>], direction: Direction, layout: Layout) -> Vec<Trial<'c>> {
    trials.iter().map(|trial| Trial::new(trial.case, trial.key, direction, layout)).collect()
}

/// Runs the trials as one batch, in each of the [`directions_and_layouts`].
#[track_caller]
pub fn check_both_ways(backend: &Backend, trials: &[Trial<'_>]) {
    for (direction, layout) in directions_and_layouts() {
        check_batch(backend, &turned(trials, direction, layout));
    }
}

/// Runs the cases in both directions: alone, batched, in place, shuffled and in pieces.
pub fn check_every_way(cases: &[Case]) {
    let mut rng = Rng::with_seed(cases.len() as u64);
    on_each_backend(cases, |backend, trials| {
        for direction in DIRECTIONS {
            for layout in [Layout::Separate, Layout::InPlace] {
                check_batch(backend, &turned(trials, direction, layout));
            }
            for trial in sample(trials, 3) {
                let layout = Layout::ALL[rng.usize(..3)];
                check_batch(backend, &[Trial::new(trial.case, trial.key, direction, layout)]);
            }
        }
        let mut shuffled: Vec<_> = trials.iter().map(|&trial| vary(trial, &mut rng)).collect();
        rng.shuffle(&mut shuffled);
        check_batch(backend, &shuffled);

        shuffled.retain(|trial| can_be_cut(trial.case));
        let most: Vec<_> = shuffled.iter().map(|it| it.case.message.len() / 2 + 40).collect();
        check_pieces(backend, &shuffled, |index, _| rng.usize(..most[index]));
    });
}

/// Fails unless the model gives each valid case's answer.
pub fn check_model<'c>(cases: impl IntoIterator<Item = &'c Case>) {
    for case in cases.into_iter().filter(|case| case.failure.is_none() && !hurried()) {
        let model = case.model();
        let right = model.ciphertext == case.ciphertext && model.tag == case.tag;
        assert!(right, "the model of {} fails {}", case.algorithm, case.origin);
    }
}

/// A blank case for the algorithm of this name.
pub fn named(name: &str, origin: String) -> Case {
    Case::blank(Algorithm::by_name(name).unwrap_or_else(|| panic!("no algorithm {name}")), origin)
}

pub fn unhex(text: &str) -> Vec<u8> {
    hex::decode(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}
