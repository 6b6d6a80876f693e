//! Runs AES modes: picks the jobs, schedules them, and hands each mode one [`Group`] of
//! lanes at a time.
//!
//! A mode is straight-line code over the lanes of a group. A parallel mode may also send
//! the bulk of each long message [`Bulk`] that message, and finish the rest across them.

mod bulk;
mod chain;
mod group;
mod joined;
mod message;
mod tail;

pub(crate) use bulk::{Bulk, CHUNK};
#[cfg(test)]
pub(crate) use group::GROUP_SIZES;
pub(crate) use group::Group;
pub(crate) use joined::Joined;
pub(crate) use tail::Tail;

use crate::arch::{AesUnit, Kernel, Register, RoundKeys};
use crate::batch::job::HORIZON;
use crate::batch::{Config, Job};
use crate::comb::{self, Run};
use crate::error::Error;

/// One AES mode in one direction.
pub(crate) trait Across {
    /// Where in the key's blocks the schedule starts that [`run`](Self::run) is given.
    const SCHEDULE: usize = 0;

    /// See [`Kernel::HEAVY`].
    const HEAVY: bool = false;

    /// See [`Kernel::WIDE_ONLY`].
    const WIDE_ONLY: bool = false;

    /// Refuses wrong arguments. `run` sees only the jobs that pass.
    fn check(job: &Job<'_>) -> Result<(), Error>;

    /// The number of steps that the job keeps its lane busy for.
    #[inline(always)]
    fn steps(job: &Job<'_>) -> usize {
        job.input.len() / 16
    }

    /// Whether the job should set [`Group::extras`].
    #[inline(always)]
    fn is_unusual(job: &Job<'_>) -> bool {
        job.has_extra()
    }

    /// Must be `#[inline(always)]`.
    fn run<R: Register, const N: usize>(group: Group<'_, '_, R, N>, aes: &RoundKeys<R, N>);
}

/// The [`Operation`](crate::batch::job::Operation) of a mode.
pub(crate) fn across<M: Across>(jobs: &mut [Job<'_>], config: &Config) {
    match jobs {
        [job] => {
            if job.admit(M::check(job)) {
                let unit = AesUnit::best(config.features());
                run_groups::<M>(Groups {
                    jobs: &[job],
                    lanes: 1,
                    unit,
                    one_key: true,
                    extras: M::is_unusual(job),
                });
            }
        }
        _ if jobs.len() <= 32 => schedule::<M, 32>(jobs, config),
        _ => schedule::<M, HORIZON>(jobs, config),
    }
}

#[inline(never)]
fn schedule<M: Across, const CAP: usize>(jobs: &[Job<'_>], config: &Config) {
    let first = &jobs[0];
    let (waiting, key) = (first.operation.get(), first.key);
    let (mut picked, mut ranks, mut count) = ([first; CAP], [0; CAP], 0);
    let (mut one_key, mut extras) = (true, false);
    for job in jobs.iter().filter(|job| job.awaits(waiting)) {
        if !std::ptr::eq(job.key, key) {
            if job.key.rounds() != key.rounds() {
                continue;
            }
            one_key = false;
        }
        if job.admit(M::check(job)) {
            (picked[count % CAP], ranks[count % CAP]) = (job, comb::rank(M::steps(job)));
            extras |= M::is_unusual(job);
            count += 1;
        }
    }
    let unit = AesUnit::best(config.features());
    let widths = unit.widths(M::HEAVY).capped(config.lane_cap());
    let mut spare = [first; CAP];
    let sorted = comb::sorted(&picked[..count], &ranks[..count], &mut spare);
    for Run { messages, lanes } in comb::runs(count, |at| M::steps(sorted[at]), widths) {
        run_groups::<M>(Groups { jobs: &sorted[messages], lanes, unit, one_key, extras });
    }
}

#[inline(never)]
fn run_groups<M: Across>(groups: Groups<'_, '_>) {
    groups.unit.across::<M, _>(groups.lanes, groups);
}

/// Jobs with one key size, to be taken `lanes` at a time.
struct Groups<'g, 'a> {
    jobs: &'g [&'g Job<'a>],
    lanes: usize,
    unit: AesUnit,
    one_key: bool,
    extras: bool,
}

impl<M: Across> Kernel<Groups<'_, '_>> for M {
    const HEAVY: bool = M::HEAVY;
    const WIDE_ONLY: bool = M::WIDE_ONLY;

    #[inline(always)]
    fn run<R: Register, const N: usize>(token: R::Token, groups: Groups<'_, '_>) {
        let mut aes = RoundKeys::<R, N>::new();
        if groups.one_key {
            let key = groups.jobs[0].key;
            aes.load_shared(token, key.rounds(), &key.blocks()[M::SCHEDULE..]);
        }
        let mut rest = groups.jobs;
        while !rest.is_empty() {
            let jobs;
            (jobs, rest) = rest.split_at(groups.lanes.min(rest.len()));
            let group = Group::new(token, groups.unit, groups.extras, groups.one_key, jobs);
            if !groups.one_key {
                group.load_keys(&mut aes, M::SCHEDULE);
            }
            M::run(group, &aes);
        }
    }
}
