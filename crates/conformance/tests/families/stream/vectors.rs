//! The vectors of the designers' code: a subset here, and the full files where present.

use combcrypt_catalog::Direction::Encrypt;
use combcrypt_conformance::ways::{check_both_ways, check_model, named, on_backends, unhex};
use combcrypt_conformance::{Case, Layout, Trial, can_be_cut, check_pieces, shared_json};
use serde_json::Value;

use super::{check_at_every_width, ways};

const FILES: [&str; 7] =
    ["hc-128", "rabbit", "rc4", "salsa20-20", "salsa20-12", "salsa20-8", "sosemanuk"];

fn cases(file: &str) -> Vec<Case> {
    let mut subset: Value = serde_json::from_str(include_str!("subset.json")).unwrap();
    let sets = [Some(subset[file].take()), shared_json(&format!("stream/{file}.json"))];
    let case = |(index, case): (usize, &Value)| {
        let [key, nonce, message, ciphertext] =
            ["key", "nonce", "msg", "ct"].map(|name| unhex(case[name].as_str().unwrap()));
        let blank = named(file.trim_end_matches("-20"), format!("vector {index}"));
        Case { key, nonce, message, ciphertext, ..blank }
    };
    let cases = sets.iter().flatten().flat_map(|set| set["cases"].as_array().unwrap());
    cases.enumerate().map(case).collect()
}

fn streamable() -> impl Iterator<Item = Case> {
    FILES.into_iter().flat_map(cases).filter(can_be_cut)
}

#[test]
fn the_reference_models_give_the_known_answers() {
    FILES.into_iter().for_each(|file| check_model(&cases(file)));
}

#[test]
fn batches_give_the_known_answers_whichever_back_end_expanded_the_keys() {
    FILES.into_iter().for_each(|file| check_at_every_width(&cases(file)));
}

/// A long packet among short ones runs alone, so this gives it company.
#[test]
fn every_known_answer_comes_out_of_every_lane() {
    let ways = ways();
    for case in FILES.into_iter().flat_map(cases) {
        on_backends(&ways, [&case; 16], check_both_ways);
    }
}

/// Runs one stream for each list of cuts, all side by side.
fn check_cuts(case: &Case, cuts: &[Vec<usize>]) {
    let key = case.expand().unwrap();
    let trials = vec![Trial::new(case, &key, Encrypt, Layout::InPlace); cuts.len()];
    let len = |stream: usize, piece: usize| match cuts[stream][piece..] {
        [start, end, ..] => end - start,
        _ => 0,
    };
    ways().iter().for_each(|way| check_pieces(way, &trials, len));
}

#[test]
fn a_message_can_be_cut_at_every_offset() {
    for case in streamable() {
        let len = case.message.len();
        check_cuts(&case, &[(0..=len).collect()]);
        // One cut at a time takes time in the square of the length.
        if len <= 600 {
            check_cuts(&case, &(0..=len).map(|at| vec![0, at, len]).collect::<Vec<_>>());
        }
    }
}

#[test]
fn streams_at_different_positions_advance_in_one_batch() {
    let mut rng = fastrand::Rng::with_seed(7);
    for case in streamable() {
        let len = case.message.len();
        let mut cuts = vec![vec![0, len]; 17];
        for cuts in &mut cuts {
            cuts.extend((0..6).map(|_| rng.usize(..=len)));
            cuts.sort_unstable();
        }
        check_cuts(&case, &cuts);
    }
}
