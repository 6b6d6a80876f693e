//! Arbitrary batches on any back end, against the reference crate.

#![no_main]

use std::sync::LazyLock;

use combcrypt_catalog::Algorithm;
use combcrypt_catalog::Direction::{Decrypt, Encrypt};
use combcrypt_conformance::{
    Backend, Case, Form, Layout, Trial, can_be_cut, check_batch, check_pieces, configs, expand_all,
};
use fastrand::Rng;
use libfuzzer_sys::arbitrary::{Result, Unstructured};

static ALGORITHMS: LazyLock<Vec<Algorithm>> = LazyLock::new(|| Algorithm::all().collect());
static BACKENDS: LazyLock<Vec<Backend>> = LazyLock::new(configs);

/// The fuzzer picks the shape, and a seed fills in the bytes.
fn case(input: &mut Unstructured<'_>, algorithm: Algorithm, owner: Option<&Case>) -> Result<Case> {
    let rng = &mut Rng::with_seed(input.arbitrary::<u16>()?.into());
    let len = usize::from(input.arbitrary::<u16>()?) >> input.int_in_range(4..=12)?;
    let mut case = Case::usual(algorithm, len, rng).with_any_sizes(rng);
    // Counters carry where a nonce ends in ones. One that leads its nonce would run out instead.
    let lead = if let Algorithm::Cipher(it) = algorithm { it.nonce_counter_len() } else { 0 };
    let end = case.nonce.iter_mut().skip(lead).rev();
    end.skip(1).take(input.int_in_range(0..=16)?).for_each(|it| *it = !0);
    let case = case.in_form(*input.choose(&Form::all(algorithm))?, len, rng);
    let case = match owner {
        Some(owner) => case.with_key_of(owner),
        None => case.modelled(),
    };
    let spoilt = input.ratio(1, 8)?.then(|| case.forged(rng.usize(..)).or(case.badly_padded()));
    Ok(spoilt.flatten().unwrap_or(case))
}

fn check(input: &mut Unstructured<'_>) -> Result<()> {
    let backend = input.choose(&BACKENDS)?.capped(input.int_in_range(1..=24)?);
    let (mut cases, mut ways) = (Vec::new(), Vec::new());
    while !input.is_empty() && cases.len() < 40 {
        let (algorithm, direction) =
            (*input.choose(&ALGORITHMS)?, *input.choose(&[Encrypt, Decrypt])?);
        let (first, one_key) = (cases.len(), input.arbitrary::<bool>()?);
        for _ in 0..input.int_in_range(1..=20)? {
            let owner = if one_key { first } else { cases.len() };
            cases.push(case(input, algorithm, cases.get(owner))?);
            ways.push((owner, direction, *input.choose(&Layout::ALL)?));
        }
    }
    let keys = expand_all(&Vec::from_iter(&cases), &backend.config);
    let trial = |(case, (owner, direction, layout)): (_, (usize, _, _))| {
        Trial::new(case, &keys[owner], direction, layout)
    };
    let mut trials = Vec::from_iter(cases.iter().zip(ways).map(trial));
    check_batch(&backend, &trials);

    trials.retain(|trial| can_be_cut(trial.case));
    let mut rng = Rng::with_seed(trials.len() as u64);
    check_pieces(&backend, &trials, |_, round| rng.usize(..40 << round.min(6)));
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // An error means only that the bytes ran out.
    let _ = check(&mut Unstructured::new(bytes));
});
