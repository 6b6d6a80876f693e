//! The driver that gives each message a lane.
//!
//! ```text
//! for each job that waits for this mode:                   jobs     sorted   groups
//!     check its arguments, and prefetch its key and data   ###      ######   ###### lane 0
//! sort those jobs by length, longest first                 ######   #####    #####  lane 1
//! for each group of as many jobs as there are lanes:       #        ###
//!     load each job's round keys into its lane             #####    #        ###    lane 0
//!     run the mode on the group                                              #      lane 1
//! wipe the stack and the registers
//! ```
//!
//! A mode is straight-line code over the lanes of a [`Group`]: it gathers a block from each job,
//! runs a [`Step`] for each block of the messages, and scatters the tags. A mode whose blocks are
//! independent may send the [`Bulk`] of each long message along, and finish the rest across.

mod bulk;
mod chain;
mod group;
mod joined;
mod message;
mod tail;

pub(crate) use bulk::{Bulk, CHUNK};
pub(crate) use chain::Step;
#[cfg(test)]
pub(crate) use group::GROUP_SIZES;
pub(crate) use group::Group;
pub(crate) use joined::Joined;
pub(crate) use tail::Tail;

use arrayvec::ArrayVec;

use crate::arch::{AesUnit, Kernel, Register, RoundKeys, Width, hint};
use crate::batch::job::HORIZON;
use crate::batch::view::View;
use crate::batch::{Config, Job};
use crate::comb;
use crate::error::Error;

/// One AES mode, in one direction or in both.
pub(crate) trait Across {
    /// What kind of [`View`] the mode takes.
    type Kind;

    /// Where in the key's blocks the schedule starts that [`run`](Self::run) is given.
    const SCHEDULE: usize = 0;

    const WIDTH: Width = Width::Full;

    /// Refuses wrong arguments. `run` sees only the jobs that pass.
    fn check(job: &View<'_, Self::Kind>) -> Result<(), Error>;

    /// The number of steps that the job keeps its lane busy for.
    #[inline(always)]
    fn steps(job: &View<'_, Self::Kind>) -> usize {
        job.input().len() / 16
    }

    /// Whether the job should set [`Group::extras`].
    #[inline(always)]
    fn is_unusual(job: &View<'_, Self::Kind>) -> bool {
        job.has_extra()
    }

    /// Must be `#[inline(always)]`.
    fn run<R: Register, const N: usize>(
        group: Group<'_, '_, R, N, Self::Kind>,
        aes: &RoundKeys<R, N>,
    );
}

/// The [`Operation`](crate::batch::job::Operation) of a mode.
pub(crate) fn across<M: Across>(jobs: &mut [Job<'_>], config: &Config) {
    let jobs = View::all(jobs);
    match jobs {
        [job] => {
            if job.admit(M::check(job)) {
                let (unit, extras) = (AesUnit::best(config.features()), M::is_unusual(job));
                run_groups::<M>(Groups { jobs: &[job], lanes: 1, unit, one_key: true, extras });
            }
        }
        // A burst gets a small stack frame.
        _ if jobs.len() <= 32 => schedule::<M, 32>(jobs, config),
        _ => schedule::<M, HORIZON>(jobs, config),
    }
}

#[inline(never)]
fn schedule<M: Across, const CAP: usize>(jobs: &[View<'_, M::Kind>], config: &Config) {
    let first = &jobs[0];
    let (waiting, key, rounds) = (first.operation(), first.key(), first.key().rounds());
    let (mut picked, mut ranks) = (ArrayVec::<_, CAP>::new(), [0; CAP]);
    let (mut other_keys, mut extras) = (0, false);
    for job in &jobs[..jobs.len().min(CAP)] {
        if job.awaits(waiting) && job.key().rounds() == rounds && job.admit(M::check(job)) {
            job.key().prefetch(M::SCHEDULE, 11);
            job.input().prefetch(0);
            ranks[picked.len() % CAP] = comb::rank(M::steps(job));
            picked.push(job);
            other_keys |= std::ptr::from_ref(job.key()).addr() ^ std::ptr::from_ref(key).addr();
            if M::is_unusual(job) {
                hint::cold();
                extras = true;
            }
        }
    }
    if !picked.is_empty() {
        let unit = AesUnit::best(config.features());
        let lanes = unit.lanes(M::WIDTH).min(config.lane_cap()).min(picked.len());
        let mut spare = ArrayVec::<_, CAP>::new();
        spare.try_extend_from_slice(&picked).expect("the same capacity");
        let jobs = comb::sorted(&picked, &ranks[..picked.len()], &mut spare);
        run_groups::<M>(Groups { jobs, lanes, unit, one_key: other_keys == 0, extras });
    }
}

#[inline(never)]
fn run_groups<M: Across>(groups: Groups<'_, '_, M::Kind>) {
    groups.unit.across::<M, _>(groups.lanes, groups);
}

/// Jobs with one key size, to be taken `lanes` at a time.
struct Groups<'g, 'a, K> {
    jobs: &'g [&'g View<'a, K>],
    lanes: usize,
    unit: AesUnit,
    one_key: bool,
    extras: bool,
}

impl<M: Across> Kernel<Groups<'_, '_, M::Kind>> for M {
    const WIDTH: Width = M::WIDTH;

    #[inline(always)]
    fn run<R: Register, const N: usize>(token: R::Token, groups: Groups<'_, '_, M::Kind>) {
        let mut aes = RoundKeys::<R, N>::new();
        if groups.one_key {
            let key = groups.jobs[0].key();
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
