//! The machine code takes the same steps whatever the secrets are.
//!
//! The same calls run twice, at the same addresses, with other keys, messages and associated data.
//! Both runs must execute the same instructions and access the same addresses. This needs no tool
//! that knows what the instructions compute, so it reaches those that valgrind lacks.

use combcrypt_catalog::Algorithm;
use combcrypt_conformance::{
    Backend, Case, Form, Trial, expand_all, hurried, rng_for, run_jobs, verify_all,
};

use super::tools::heap::{self, Arena};
use super::tools::steps::Trace;
use super::workload::WAYS;
use super::{Outcome, faults, on_each};

/// Stepping is slow, so it is kept for the back ends that valgrind cannot run.
pub fn is_needed(backend: &Backend) -> bool {
    backend
        .name
        .split('+')
        .all(|name| ["vaes", "avx512", "sha-ni"].iter().any(|it| name.starts_with(it)))
}

pub fn check(algorithm: Algorithm, backends: &[Backend]) -> Outcome {
    let (pairs, mut traces) = (pairs(algorithm), [(); 2].map(|()| [(); 3].map(|()| Trace::new())));
    on_each(backends, |backend| {
        let mut jobs = 0;
        for pair in &pairs {
            for (cases, traces) in pair.iter().zip(&mut traces) {
                let mut right = false;
                heap::within(Arena::Harness, || right = run(backend, cases, traces).is_ok());
                // SAFETY: that function keeps nothing that it allocates.
                unsafe { heap::empty_arenas() };
                jobs += right.then_some(cases.len()).ok_or("a traced call gave a wrong answer")?;
            }
            let [first, second] = &traces;
            for (index, what) in ["expanding", "encrypting", "decrypting"].iter().enumerate() {
                let batch = |fault| format!("{what} a batch of {}: {fault}", pair[0].len());
                first[index].compare(&second[index]).map_err(batch)?;
            }
        }
        Ok(jobs)
    })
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
    let Case { key, mac_key, message, aad, .. } = &mut twin;
    [key, mac_key, message, aad].into_iter().flatten().for_each(|byte| *byte = !*byte);
    twin.modelled()
}

fn run(backend: &Backend, cases: &[Case], [expanding, ways @ ..]: &mut [Trace; 3]) -> Outcome {
    let (cases, mut keys) = (cases.to_vec(), Vec::new());
    let cases = Vec::from_iter(&cases);
    expanding.record(&mut || keys = expand_all(&cases, &backend.config));
    let each_way = WAYS.into_iter().zip(ways).map(|((direction, layout), trace)| {
        let trials = Trial::each(&cases, &keys, direction, layout);
        let mut staged = Vec::from_iter(trials.iter().map(|trial| trial.stage(<[u8]>::to_vec)));
        let mut results = Vec::new();
        trace.record(&mut || {
            results = run_jobs(&backend.config, &mut staged);
            faults::strike_after(&mut staged);
        });
        verify_all(&staged, &results)
    });
    each_way.sum()
}
