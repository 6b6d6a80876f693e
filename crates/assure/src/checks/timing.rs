//! No secret decides a branch or an address.
//!
//! Keys, messages, associated data and tags are marked as undefined memory. Valgrind and
//! MemorySanitizer follow that mark through each computation, and object when it reaches
//! a branch or an address. Nonces and lengths are public.

use combcrypt_catalog::{Algorithm, Direction, Key};
use combcrypt_conformance::{
    Backend, Case, Layout, Staged, Trial, expand_all, run_jobs, run_pieces, verify_all,
};

use super::tools::taint;
use super::workload::{WAYS, batches, cuttable, piece_len};
use super::{Outcome, faults, on_each};

pub fn check(algorithm: Algorithm, backends: &[Backend]) -> Outcome {
    let batches = batches(algorithm);
    on_each(backends, |backend| {
        let (mut jobs, before) = (0, taint::objections()?);
        for batch in &batches {
            for way in WAYS {
                jobs += run(backend, &Vec::from_iter(batch), way, false)?;
                jobs += run(backend, &cuttable(batch), way, true)?;
            }
            if taint::objections()? > before {
                return Err("a secret decided a branch or an address".into());
            }
        }
        Ok(jobs)
    })
}

fn secret_keys(backend: &Backend, cases: &[&Case]) -> Vec<Key> {
    let secrets = || cases.iter().flat_map(|case| [&case.key, &case.mac_key]);
    secrets().for_each(|bytes| taint::hide(bytes));
    let keys = expand_all(cases, &backend.config);
    secrets().for_each(|bytes| taint::reveal(bytes));
    keys
}

fn secrets<'s>(staged: &'s Staged<'_, Vec<u8>>) -> impl Iterator<Item = &'s Vec<u8>> {
    let in_place = (staged.trial.layout == Layout::InPlace).then_some(&staged.output);
    let given_tag = (staged.trial.direction == Direction::Decrypt).then_some(&staged.tag);
    [&staged.aad, &staged.suffix, &staged.input].into_iter().chain(in_place).chain(given_tag)
}

fn run(backend: &Backend, cases: &[&Case], way: (Direction, Layout), in_pieces: bool) -> Outcome {
    let keys = secret_keys(backend, cases);
    let trials = Trial::each(cases, &keys, way.0, way.1);
    let mut staged = Vec::from_iter(trials.iter().map(|trial| trial.stage(<[u8]>::to_vec)));
    staged.iter().flat_map(secrets).for_each(|bytes| taint::hide(bytes));
    let results = match in_pieces {
        true => run_pieces(&backend.config, &mut staged, piece_len),
        false => run_jobs(&backend.config, &mut staged),
    };
    faults::strike_after(&mut staged);
    taint::reveal_dead_stack();

    for staged in &staged {
        // A tool that lost the mark on the way would have nothing left to object to.
        let Case { algorithm, failure, key, message, .. } = staged.trial.case;
        let output = &staged.output[..staged.trial.texts().1.len().min(staged.output.len())];
        let made = if algorithm.tag_len() > 0 { &staged.tag } else { output };
        let from_secrets = failure.is_none() && key.len() + message.len() > 0 && !made.is_empty();
        if from_secrets && !taint::is_hidden(made) {
            return Err(format!("the tool lost track of the secrets in {}", staged.trial));
        }
        secrets(staged).chain([&staged.output, &staged.tag]).for_each(|it| taint::reveal(it));
    }
    verify_all(&staged, &results)
}
