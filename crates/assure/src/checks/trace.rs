//! The machine code takes the same steps whatever the secrets are.
//!
//! The same calls run twice, at the same addresses, with other keys, messages and associated data.
//! Both runs must execute the same instructions and access the same addresses. This needs no tool
//! that knows what the instructions compute, so it reaches those that valgrind lacks.

use combcrypt_catalog::Algorithm;
use combcrypt_conformance::{
    Backend, Case, Form, Trial, expand_all, hurried, rng_for, run_jobs, run_pieces, verify_all,
};

use super::tools::heap::{self, Arena};
use super::tools::steps::{IS_FAST, Trace};
use super::workload::{self, WAYS, cuttable, piece_len, with_other_keys};
use super::{Outcome, faults, on_each};

/// Where stepping is slow, it is kept for the back ends that valgrind cannot run.
pub fn is_needed(backend: &Backend) -> bool {
    let is_new = |name: &str| ["vaes", "avx512", "sha-ni"].iter().any(|it| name.starts_with(it));
    IS_FAST || backend.name.split('+').all(is_new)
}

pub fn check(algorithm: Algorithm, backends: &[Backend]) -> Outcome {
    let (pairs, mut traces) = (pairs(algorithm), [Trace::new(), Trace::new()]);
    on_each(backends, |backend| {
        let run = |cases: &Vec<Case>, trace: &mut Trace| run(backend, cases, trace);
        pairs.iter().map(|pair| compare(&mut traces, pair, run)).sum()
    })
}

/// Has `run` trace a batch and then its twin at the same addresses, and compares the traces.
///
/// `run` counts the jobs, unless one gave a wrong answer. It must keep nothing that it allocates.
pub fn compare<B>(
    traces: &mut [Trace; 2],
    pair: &[B; 2],
    run: impl Fn(&B, &mut Trace) -> Option<usize>,
) -> Outcome {
    let mut jobs = None;
    for (batch, trace) in pair.iter().zip(&mut *traces) {
        trace.clear();
        heap::within(Arena::Harness, || jobs = run(batch, trace));
        // SAFETY: `run` can change nothing but the trace, which allocates ahead.
        unsafe { heap::empty_arenas() };
        jobs.ok_or("a traced call gave a wrong answer")?;
    }
    let jobs = jobs.expect("checked above");
    traces[0].compare(&traces[1], &format!("a batch of {jobs}"))?;
    Ok(2 * jobs)
}

/// Batches for each width and form, each with a twin that has other secrets.
fn pairs(algorithm: Algorithm) -> Vec<[Vec<Case>; 2]> {
    let rng = &mut rng_for(algorithm);
    let mut batches =
        Vec::from_iter(Form::all(algorithm).into_iter().map(|form| {
            vec![Case::usual(algorithm, 1100, rng).in_form(form, 1100, rng).modelled()]
        }));
    for count in if hurried() { &[19][..] } else { &[3, 19] } {
        batches.push(Vec::from_iter(
            (0..*count).map(|_| Case::random(algorithm, rng.usize(..150), rng)),
        ));
    }
    batches.push(Vec::from_iter((0..9).map(|_| Case::usual(algorithm, 48, rng).modelled())));
    if IS_FAST {
        batches.extend(workload::batches(algorithm));
    }
    let mut pairs = Vec::from_iter(batches.into_iter().map(|batch| {
        let twin = batch.iter().map(with_other_secrets).collect();
        [batch, twin]
    }));
    // A comparison that stopped at the first wrong byte would tell these two apart.
    let case = Case::usual(algorithm, 48, rng).modelled();
    let forgeries = case.forged(0).zip(case.forged((8 * case.tag.len()).saturating_sub(1)));
    pairs.extend(forgeries.map(|(first, last)| [vec![first], vec![last]]));
    pairs
}

fn with_other_secrets(case: &Case) -> Case {
    let mut twin = case.clone();
    twin.message.iter_mut().chain(&mut twin.aad).for_each(|byte| *byte = !*byte);
    with_other_keys(&twin)
}

fn run(backend: &Backend, cases: &[Case], trace: &mut Trace) -> Option<usize> {
    let (batch, config) = (cases.to_vec(), &backend.config);
    let mut forms =
        vec![(Vec::from_iter(&batch), ["expanding", "encrypting", "decrypting"], false)];
    if IS_FAST {
        let names = ["expanding", "encrypting pieces of", "decrypting pieces of"];
        forms.push((cuttable(&batch), names, true));
    }
    for (cases, [expanding, ways @ ..], in_pieces) in forms {
        let mut keys = Vec::new();
        trace.record(expanding, &mut || keys = expand_all(&cases, config));
        for ((direction, layout), what) in WAYS.into_iter().zip(ways) {
            let trials = Trial::each(&cases, &keys, direction, layout);
            let mut staged = Vec::from_iter(trials.iter().map(|trial| trial.stage(<[u8]>::to_vec)));
            let mut results = Vec::new();
            trace.record(what, &mut || {
                results = match in_pieces {
                    true => run_pieces(config, &mut staged, piece_len),
                    false => run_jobs(config, &mut staged),
                };
                faults::strike_after(&mut staged);
            });
            verify_all(&staged, &results).ok()?;
        }
    }
    Some(batch.len())
}
