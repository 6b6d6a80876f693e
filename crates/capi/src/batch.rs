//! The loop that every batch call shares.
//!
//! The caller's structs, called descriptors here, are run in rounds. A round checks each
//! descriptor and builds its job on the stack, runs those jobs, and looks at their results only
//! if some are news.

use std::mem::MaybeUninit;

use combcrypt::{Config, Job};

use crate::config::{self, combcrypt_config};
use crate::span;
use crate::status::*;

/// The most stack that a call uses, in bytes. The caller's own array of jobs comes on top.
pub const COMBCRYPT_MAX_STACK: usize = 90112;

/// The most jobs in a round, which is as many as the library sorts at once. With its own frames,
/// they must fit that stack.
const ROUND: usize = 256;

/// Not an error: the descriptor must begin the next round. It cannot befall the first of a round.
pub(crate) const NEXT_ROUND: combcrypt_status = -1;

/// The place for one job. Building it there saves a copy.
pub(crate) struct Slot<'s>(&'s mut MaybeUninit<Job<'static>>);

/// Shows that a slot holds its job.
pub(crate) struct Filled(());

pub(crate) type Prepared = Checked<Filled>;

impl Slot<'_> {
    /// The job ends with its round, whatever its lifetime says.
    #[inline(always)]
    pub fn fill(self, job: Job<'static>) -> Prepared {
        self.0.write(job);
        Ok(Filled(()))
    }
}

/// The first of several free slots.
pub(crate) type Slots = *mut MaybeUninit<Job<'static>>;

/// Prepares descriptors up to the first that `prepare` refuses, and tells how many.
///
/// It forgets the reason, and has the CPU's registers to itself, so its loop is short.
///
/// # Safety
///
/// There is a slot for each descriptor.
#[inline(never)]
pub(crate) unsafe fn fill_while<D: Descriptor>(
    descriptors: &mut [D],
    start: Slots,
    prepare: impl Fn(&mut D, Slot<'_>) -> Prepared,
) -> usize {
    let mut next = start;
    // SAFETY: as the caller vouches, and `next` moves on by one slot for each descriptor.
    unsafe {
        for descriptor in descriptors {
            let Ok(Filled(())) = prepare(descriptor, Slot(&mut *next)) else { break };
            *descriptor.status() = COMBCRYPT_OK;
            next = next.add(1);
        }
        next.offset_from_unsigned(start)
    }
}

/// One of the header's job structs.
pub(crate) trait Descriptor: Sized {
    /// What the jobs of a round share. It stays where it is until they have run.
    type Shared: Default;

    /// Whether its kernels need so much stack that its rounds must be shorter.
    const DEEP: bool = false;

    fn status(&mut self) -> &mut combcrypt_status;

    /// The key's handle, if it has one, which is not yet known to be valid.
    #[inline(always)]
    fn handle(&self) -> Option<*const u8> {
        None
    }

    /// Checks the fields, and builds the job.
    ///
    /// # Safety
    ///
    /// The fields meet the header's contract until the round ends.
    unsafe fn prepare(&mut self, shared: &Self::Shared, slot: Slot<'_>) -> Prepared;

    /// Prepares some of the first descriptors in a quicker way, with [`fill_while`], and tells
    /// how many. The next one goes to [`prepare`](Self::prepare).
    ///
    /// # Safety
    ///
    /// As for `prepare`, and there is a slot for each descriptor, of which there is at least one.
    #[inline(always)]
    unsafe fn prepare_usual(_: &mut [Self], _: &Self::Shared, _: Slots) -> usize {
        0
    }

    /// Whether [`conclude`](Self::conclude) must see the jobs even if all succeed.
    fn wants_lengths(_: &Self::Shared) -> bool {
        false
    }

    /// Takes the length of the job's result, or its error.
    fn conclude(&mut self, result: Checked<usize>) {
        *self.status() = code(result.map(drop));
    }
}

/// Runs every job, sets its status, and returns the first failure.
///
/// # Safety
///
/// The arguments meet the header's contract.
#[inline(always)]
pub(crate) unsafe fn run<D: Descriptor>(
    descriptors: *mut D,
    count: usize,
    config: *const combcrypt_config,
) -> combcrypt_status {
    // SAFETY: as the caller vouches.
    unsafe {
        let config = &config::read(config);
        // A function touches every page of its frame on entry, so small calls get small frames.
        match span::array(descriptors, count) {
            Ok(descriptors) if count <= 8 => with_room::<D, 8>(descriptors, config),
            Ok(descriptors) if count <= 64 || D::DEEP => with_room::<D, 64>(descriptors, config),
            Ok(descriptors) => with_room::<D, ROUND>(descriptors, config),
            Err(status) => status,
        }
    }
}

#[inline(never)]
unsafe fn with_room<D: Descriptor, const JOBS: usize>(
    descriptors: &mut [D],
    config: &Config,
) -> combcrypt_status {
    // SAFETY: as the caller of `run` vouches.
    unsafe { run_rounds(descriptors, &mut [const { MaybeUninit::uninit() }; JOBS], config) }
}

#[inline(never)]
unsafe fn run_rounds<D: Descriptor>(
    mut descriptors: &mut [D],
    room: &mut [MaybeUninit<Job<'static>>],
    config: &Config,
) -> combcrypt_status {
    let mut first = COMBCRYPT_OK;
    while !descriptors.is_empty() {
        let most = descriptors.len().min(room.len());
        let round = &mut descriptors[..most];
        // SAFETY: as the caller of `run` vouches, and there is a slot for each descriptor.
        let outcome = contain(|| Ok(unsafe { run_round(round, room, config) }));
        let (taken, status) = outcome.unwrap_or_else(|status| {
            round.iter_mut().for_each(|descriptor| descriptor.conclude(Err(status)));
            (most, status)
        });
        if first == COMBCRYPT_OK {
            first = status;
        }
        descriptors = &mut descriptors[taken..];
    }
    first
}

/// Returns how many descriptors it has dealt with, and their first failure.
///
/// # Safety
///
/// The descriptors meet the header's contract, and are no more than the slots in `room`.
#[inline(always)]
unsafe fn run_round<D: Descriptor>(
    descriptors: &mut [D],
    room: &mut [MaybeUninit<Job<'static>>],
    config: &Config,
) -> (usize, combcrypt_status) {
    let (shared, start) = (D::Shared::default(), room.as_mut_ptr());
    let (mut next, mut taken) = (start, 0);
    // Among many keys, each is a cache miss, which the checks below would take one at a time.
    descriptors.iter().skip(1).filter_map(D::handle).for_each(span::prefetch);
    while taken < descriptors.len() {
        // SAFETY: as the caller vouches. Each descriptor takes at most one slot.
        let usual = unsafe { D::prepare_usual(&mut descriptors[taken..], &shared, next) };
        if usual > 0 {
            (next, taken) = (next.wrapping_add(usual), taken + usual);
            continue;
        }
        let descriptor = &mut descriptors[taken];
        // SAFETY: likewise.
        match unsafe { descriptor.prepare(&shared, Slot(&mut *next)) } {
            Ok(Filled(())) => {
                *descriptor.status() = COMBCRYPT_OK;
                next = next.wrapping_add(1);
            }
            Err(NEXT_ROUND) => break,
            Err(status) => {
                cold();
                descriptor.conclude(Err(status));
            }
        }
        taken += 1;
    }
    // SAFETY: the slots before `next` are filled.
    let jobs = unsafe {
        std::slice::from_raw_parts_mut(start.cast::<Job<'_>>(), next.offset_from_unsigned(start))
    };
    if config.run(jobs).is_ok() && jobs.len() == taken && !D::wants_lengths(&shared) {
        return (taken, COMBCRYPT_OK);
    }
    (taken, conclude(&mut descriptors[..taken], jobs))
}

/// Hands each job's result to its descriptor, and returns the first failure.
#[inline(never)]
fn conclude<D: Descriptor>(descriptors: &mut [D], jobs: &[Job<'_>]) -> combcrypt_status {
    let (mut jobs, mut first) = (jobs.iter(), COMBCRYPT_OK);
    for descriptor in descriptors {
        if *descriptor.status() == COMBCRYPT_OK {
            let job = jobs.next().expect("a job for each descriptor that passed its checks");
            descriptor.conclude(job.result().map_err(status_of));
        }
        if first == COMBCRYPT_OK {
            first = *descriptor.status();
        }
    }
    first
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Panics(combcrypt_status);

    impl Descriptor for Panics {
        type Shared = ();

        fn status(&mut self) -> &mut combcrypt_status {
            &mut self.0
        }

        unsafe fn prepare(&mut self, _: &(), _: Slot<'_>) -> Prepared {
            panic!("a bug")
        }
    }

    #[test]
    fn a_panic_fails_every_job_and_does_not_reach_the_caller() {
        let mut jobs: Vec<_> = (0..ROUND + 1).map(|_| Panics(COMBCRYPT_OK)).collect();
        // SAFETY: the array holds that many jobs, and they point to nothing.
        let status = unsafe { run(jobs.as_mut_ptr(), jobs.len(), std::ptr::null()) };
        assert_eq!(status, COMBCRYPT_ERROR_INTERNAL);
        assert!(jobs.iter().all(|job| job.0 == COMBCRYPT_ERROR_INTERNAL));
    }
}
