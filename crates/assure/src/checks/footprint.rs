//! A batch call allocates nothing, and fits on a thread with a stack of 64 KiB.

use combcrypt::Job;
use combcrypt_catalog::{Algorithm, Direction};
use combcrypt_conformance::{Backend, Case, Layout, Staged, Stream, Trial, expand_all, verify_all};

use super::tools::heap;
use super::workload::{WAYS, batches, cuttable};
use super::{Outcome, faults, on_each};

const STACK: usize = 64 << 10;

/// HC-128 keeps tables of 4 KiB for each lane.
const HC_128_STACK: usize = 128 << 10;

pub fn check(algorithm: Algorithm, backends: &[Backend]) -> Outcome {
    let mut batches = batches(algorithm);
    // More jobs than the library sorts at once.
    batches.push(batches.iter().flatten().cycle().take(300).cloned().collect());
    let stack = if algorithm.name() == "hc-128" { HC_128_STACK } else { STACK };
    on_each(backends, |backend| {
        let run_all = || {
            let ways = batches.iter().flat_map(|batch| WAYS.map(|way| (batch, way)));
            ways.map(|(batch, way)| Ok(whole(backend, batch, way)? + pieces(backend, batch, way)?))
                .sum()
        };
        // An overflow ends the process with a message that names the thread.
        let thread = std::thread::Builder::new().name(format!("{algorithm} on {backend}"));
        std::thread::scope(|scope| {
            let thread = thread.stack_size(stack).spawn_scoped(scope, run_all);
            thread.expect("a thread").join().expect("no panic")
        })
    })
}

fn run_counting(backend: &Backend, jobs: &mut [Job<'_>]) -> Outcome {
    let before = heap::allocations();
    let _each_job_has_its_result = backend.config.run(jobs);
    faults::strike_within(&[0; 16]);
    match heap::allocations() - before {
        0 => Ok(jobs.len()),
        count => Err(format!("a batch of {} jobs allocated {count} times", jobs.len())),
    }
}

fn whole(backend: &Backend, batch: &[Case], (direction, layout): (Direction, Layout)) -> Outcome {
    let cases = Vec::from_iter(batch);
    let keys = expand_all(&cases, &backend.config);
    let trials = Trial::each(&cases, &keys, direction, layout);
    let mut staged = Vec::from_iter(trials.iter().map(|trial| trial.stage(<[u8]>::to_vec)));
    let mut jobs = Vec::from_iter(staged.iter_mut().map(Staged::job));
    run_counting(backend, &mut jobs)?;
    let results = Vec::from_iter(jobs.iter().map(Job::result));
    verify_all(&staged, &results)
}

/// Each stream takes its message twice, so that the second piece starts inside a block.
fn pieces(backend: &Backend, batch: &[Case], (direction, _): (Direction, Layout)) -> Outcome {
    let cases = cuttable(batch);
    let keys = expand_all(&cases, &backend.config);
    let begin = |(case, key): (&&Case, _)| {
        (Stream::new(key, &case.nonce, direction), case.message.clone(), case.tag.clone())
    };
    let mut streams = Vec::from_iter(cases.iter().zip(&keys).map(begin));
    for _ in 0..2 {
        let jobs = streams.iter_mut().map(|(stream, piece, _)| stream.update_job(piece, None));
        run_counting(backend, &mut Vec::from_iter(jobs))?;
    }
    let ends = streams.iter_mut().filter_map(|(stream, _, tag)| stream.end_job(direction, tag));
    run_counting(backend, &mut Vec::from_iter(ends))
}
