//! A small set of batches that reaches each kind of code an algorithm has.

use combcrypt_catalog::Direction::{self, Decrypt, Encrypt};
use combcrypt_catalog::{Algorithm, Kind};
use combcrypt_conformance::{Case, Form, Layout, can_be_cut, hurried, rng_for};

/// The ways in which each batch runs.
pub const WAYS: [(Direction, Layout); 2] =
    [(Encrypt, Layout::Separate), (Decrypt, Layout::InPlace)];

/// They index tables by secrets, by design.
const EXCEPTIONS: [&str; 2] = ["hc-128", "rc4"];

/// The algorithms that claim constant time, and that the tool can follow.
///
/// MemorySanitizer objects to any secret in `sha1rnds4`, and in the selector of a shuffle
/// within a register, which Sosemanuk uses. Neither is a branch or an address.
pub fn promised_among(mut algorithms: Vec<Algorithm>) -> Vec<Algorithm> {
    let too_hard =
        |name: &str| cfg!(memory_sanitizer) && (name.ends_with("sha1") || name == "sosemanuk");
    algorithms.retain(|it| !EXCEPTIONS.contains(&it.name()) && !too_hard(it.name()));
    algorithms
}

/// Lone messages and batches for each width, short and long, even and uneven, in every
/// form, with usual and unusual sizes, under one key and many. The last two hold forgeries and bad padding.
pub fn batches(algorithm: Algorithm) -> Vec<Vec<Case>> {
    let rng = &mut rng_for(algorithm);
    let (mut batches, step) = (Vec::new(), if hurried() { 2 } else { 1 });
    for form in Form::all(algorithm) {
        for len in [2900, 0, 17, 64, 200].into_iter().step_by(step) {
            batches.push(vec![Case::usual(algorithm, len, rng).in_form(form, len, rng).modelled()]);
        }
    }
    batches.push(Vec::from_iter((0..16).map(|_| Case::usual(algorithm, 144, rng).modelled())));
    let owner = Case::usual(algorithm, 0, rng);
    let shared = |n: usize| Case::usual(algorithm, 300 - 3 * n, rng).with_key_of(&owner);
    batches.push((0..21).map(shared).collect());
    for count in [1, 1, 2, 3, 4, 7, 12, 35].into_iter().skip(step - 1).step_by(step) {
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

/// The same case with every bit of its keys flipped. A spoilt one stays spoilt.
pub fn with_other_keys(case: &Case) -> Case {
    let mut twin = case.clone();
    twin.key.iter_mut().chain(&mut twin.mac_key).for_each(|byte| *byte = !*byte);
    match case.failure {
        None => twin.modelled(),
        Some(_) if case.algorithm.kind() == Kind::Cipher => {
            twin.message.truncate(case.ciphertext.len() - 1);
            twin.badly_padded().expect("a padded case")
        }
        Some(_) => twin,
    }
}

/// The cases of a batch that can be cut into pieces.
pub fn cuttable(batch: &[Case]) -> Vec<&Case> {
    batch.iter().filter(|case| can_be_cut(case)).collect()
}

/// Pieces that start and end both inside blocks and on their edges.
pub fn piece_len(stream: usize, round: usize) -> usize {
    [5 + stream, 27, 0, 128, 1500][round % 5]
}
