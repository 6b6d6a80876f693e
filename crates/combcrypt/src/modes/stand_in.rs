//! Runs a job through another operation, with one argument that the caller's memory lacks.
//!
//! A job cannot point into an operation's stack. So a short-lived copy of it, the stand-in,
//! points there and runs in its place.

use arrayvec::ArrayVec;

use crate::arch::Block;
use crate::batch::job::Operation;
use crate::batch::view::AeadJob;
use crate::batch::{Config, Job};
use crate::error::Error;

const AT_ONCE: usize = 32;

/// Settles jobs that wait with the first by the results of their stand-ins.
///
/// `prepare` checks a job and computes a public block. The stand-in waits for `operation`, and
/// has the job's key, nonce, associated data and buffer until `adjust` changes them.
pub(crate) fn run_stand_ins(
    jobs: &[Job<'_>],
    config: &Config,
    operation: Operation,
    prepare: impl Fn(&AeadJob<'_>) -> Result<Block, Error>,
    adjust: impl for<'b> Fn(Job<'b>, &'b [u8]) -> Job<'b>,
) {
    let waiting = jobs[0].operation();
    let mut taken = ArrayVec::<_, AT_ONCE>::new();
    for job in jobs.iter().filter(|job| job.awaits(waiting)).take(AT_ONCE) {
        match prepare(AeadJob::of(job)) {
            Ok(block) => taken.push((job, block.bytes())),
            Err(error) => job.settle(Err(error)),
        }
    }
    let mut stand_ins = ArrayVec::<_, AT_ONCE>::new();
    for (job, block) in &taken {
        let job = AeadJob::of(job);
        let stand_in = Job::reading(operation, job.key(), job.input()).with_span(job.span());
        let stand_in = stand_in.with_nonce(job.nonce()).with_aad(job.aad());
        stand_ins.push(adjust(stand_in.yielding(job.input().len()), block));
    }
    let _each_has_its_result = config.run(&mut stand_ins);
    taken.iter().zip(&stand_ins).for_each(|((job, _), stand_in)| job.settle(stand_in.result()));
}
