//! A small set of batches that reaches each kind of code an algorithm has.

use combcrypt_catalog::Algorithm;
use combcrypt_catalog::Direction::{self, Decrypt, Encrypt};
use combcrypt_conformance::{Case, Form, Layout, can_be_cut, rng_for};

/// The ways in which each batch runs.
pub const WAYS: [(Direction, Layout); 2] =
    [(Encrypt, Layout::Separate), (Decrypt, Layout::InPlace)];

/// Lone messages and batches for each width, short and long, even and uneven, in every
/// form, with usual and unusual sizes. The last two hold forgeries and bad padding.
pub fn batches(algorithm: Algorithm) -> Vec<Vec<Case>> {
    let rng = &mut rng_for(algorithm);
    let mut batches = Vec::new();
    for form in Form::all(algorithm) {
        for len in [0, 17, 64, 200, 2900] {
            batches.push(vec![Case::usual(algorithm, len, rng).in_form(form, len, rng).modelled()]);
        }
    }
    batches.push(Vec::from_iter((0..16).map(|_| Case::usual(algorithm, 144, rng).modelled())));
    for count in [1, 1, 2, 3, 4, 7, 12, 35] {
        let mut lens = Vec::from_iter((0..count).map(|_| rng.usize(..200)));
        lens[0] += if count % 2 == 1 { 1100 } else { 0 };
        batches.push(lens.into_iter().map(|len| Case::random(algorithm, len, rng)).collect());
    }
    let spoil = |case: &Case| case.forged(5).or_else(|| case.badly_padded());
    let sound = batches.last().expect("just pushed").iter().rev().take(12);
    let spoilt: Vec<_> = sound.filter_map(spoil).collect();
    if let Some(first) = spoilt.first() {
        batches.push(vec![first.clone()]);
        batches.push(spoilt);
    }
    batches
}

/// The cases of a batch that can be cut into pieces.
pub fn cuttable(batch: &[Case]) -> Vec<&Case> {
    batch.iter().filter(|case| can_be_cut(case)).collect()
}

/// Pieces that start and end both inside blocks and on their edges.
pub fn piece_len(stream: usize, round: usize) -> usize {
    [5 + stream, 27, 0, 128, 1500][round % 5]
}
