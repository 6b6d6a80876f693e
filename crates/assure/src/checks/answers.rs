//! Right answers on whatever CPU this is, for runs under an emulator.

use combcrypt_catalog::Algorithm;
use combcrypt_conformance::{Backend, Misaligned, Trial, expand_all, run_jobs, verify_all};

use super::workload::{WAYS, batches};
use super::{Outcome, faults, on_each};

pub fn check(algorithm: Algorithm, backends: &[Backend]) -> Outcome {
    let batches = batches(algorithm);
    on_each(backends, |backend| {
        let mut jobs = 0;
        for (batch, (direction, layout)) in batches.iter().zip(WAYS.into_iter().cycle()) {
            let cases = Vec::from_iter(batch);
            let keys = expand_all(&cases, &backend.config);
            let trials = Trial::each(&cases, &keys, direction, layout);
            let mut staged = Vec::from_iter(trials.iter().map(|it| it.stage(Misaligned::new)));
            let results = run_jobs(&backend.config, &mut staged);
            faults::strike_after(&mut staged);
            jobs += verify_all(&staged, &results)?;
        }
        Ok(jobs)
    })
}
