//! The pass that checks the jobs of an operation and sorts them.

use crate::arch::sha::MAX_TASKS;
use crate::batch::Job;
use crate::batch::job::HORIZON;
use crate::batch::view::View;
use crate::comb;
use crate::error::Error;

/// Settles the jobs that wait with the first by the verdict of `check`, and gives `work` those
/// that passed, roughly by decreasing `steps`.
#[inline(always)]
pub(super) fn longest_first<'j, 'a, K: 'j>(
    jobs: &'j [Job<'a>],
    check: impl Fn(&View<'a, K>) -> Result<(), Error>,
    steps: impl FnMut(&View<'a, K>) -> usize,
    work: impl FnOnce(&[&'j View<'a, K>]),
) {
    if jobs.len() <= MAX_TASKS {
        with_room::<K, MAX_TASKS>(jobs, check, steps, work);
    } else {
        with_room::<K, HORIZON>(jobs, check, steps, work);
    }
}

#[inline(never)]
fn with_room<'j, 'a, K: 'j, const CAP: usize>(
    jobs: &'j [Job<'a>],
    check: impl Fn(&View<'a, K>) -> Result<(), Error>,
    mut steps: impl FnMut(&View<'a, K>) -> usize,
    work: impl FnOnce(&[&'j View<'a, K>]),
) {
    let jobs = View::all(jobs);
    let waiting = jobs[0].operation();
    let (mut picked, mut ranks, mut count) = ([&jobs[0]; CAP], [0; CAP], 0);
    for job in jobs {
        if job.awaits(waiting) && job.admit(check(job)) {
            picked[count % CAP] = job;
            ranks[count % CAP] = comb::rank(steps(job));
            count += 1;
        }
    }
    let mut spare = [&jobs[0]; CAP];
    work(comb::sorted(&picked[..count], &ranks[..count], &mut spare));
}
