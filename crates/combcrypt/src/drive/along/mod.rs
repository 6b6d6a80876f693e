//! Runs a batch along: one message after another, with its consecutive blocks in all lanes.
//!
//! This suits the modes that know their AES inputs up front. They need no sorting, and are fast
//! even for a lone message.
//!
//! ```text
//! check a group of jobs, and put its short messages before its long ones
//! run its messages of one narrow step without any loop, if the mode can
//! for each other job of the group:
//!     prefetch the key and the first bytes of a job further on
//!     begin this job: the AES calls that the rest of it would have to wait for
//!     finish the job before it:
//!         while its message fills WIDE registers:
//!             take a wide step, and prefetch as much of the next message
//!         while it fills NARROW registers, which hold 64 bytes:
//!             take a narrow step
//!         take a last narrow step, whose loads and stores stop where the message does
//!         write or check the tag
//! ```
//!
//! Here a wide step has 8 lanes, and messages A and B have 14 and 3 blocks:
//!
//! ```text
//!           begin A   begin B   finish A        begin C   finish B
//! lane 0    nonce A   nonce B   A0   A8   A12   nonce C   B0
//! lane 1                        A1   A9   A13             B1
//! lane 2                        A2   A10  --              B2
//! lane 3                        A3   A11  --              --
//! lane 4                        A4
//!  ...                          ..
//! lane 7                        A7
//! ```
//!
//! A core looks only a hundred or so vector instructions ahead. Beginning each job early puts
//! independent work within that reach, where a short message alone would leave the AES unit idle.

mod prefetch;
mod steps;
mod untagged;

use std::ops::Range;

pub(crate) use prefetch::{Upcoming, prefetch_start};
pub(crate) use steps::Steps;
pub(crate) use untagged::{Input, Untagged};

use crate::arch::{
    AesUnit, Block, Blocks, Bytes, Kernel, OneKey, Register, RoundKeys, SCHEDULE, hint, shift_down,
};
use crate::batch::key::Secret;
use crate::batch::view::View;
use crate::batch::{Config, Job};
use crate::error::Error;

/// The bytes in a narrow step.
pub(crate) const SHORT: usize = 64;

/// The most bytes in a message that counts as short.
pub(crate) const SHORT_MESSAGE: usize = 128;

/// The bytes in the widest wide step, which sizes the tables in keys. Any other divides it.
pub(crate) const WIDEST: usize = 256;

/// A mode that runs along. Its methods must be `#[inline(always)]`.
pub(crate) trait Along {
    /// What kind of [`View`] the mode takes.
    type Kind;

    /// The blocks of a key that a short message reads.
    const KEY: Range<usize> = 0..SCHEDULE;

    /// The further blocks that a long message reads.
    const LONG_KEY: Range<usize> = 0..0;

    /// What [`begin`](Self::begin) leaves for [`finish`](Self::finish).
    type Begun<R: Register, const NARROW: usize>: Copy;

    fn check(job: &View<'_, Self::Kind>) -> Result<(), Error>;

    /// What [`begin_short`](Self::begin_short) leaves for [`finish_short`](Self::finish_short).
    type Short<R: Register>: Copy;

    /// Whether [`begin_short`](Self::begin_short) takes a job for each lane of a register, and not just one.
    const SHORT_IN_LANES: bool = false;

    /// Begins jobs of one narrow step, if the mode has a quicker way for these. It may write their
    /// outputs, unless it returns `None`.
    #[inline(always)]
    fn begin_short<R: Register, const NARROW: usize>(
        _: R::Token,
        _jobs: &[&View<'_, Self::Kind>],
    ) -> Option<Self::Short<R>> {
        None
    }

    /// Finishes them, after the next ones have been begun.
    #[inline(always)]
    fn finish_short<R: Register, const NARROW: usize>(
        _: R::Token,
        _jobs: &[&View<'_, Self::Kind>],
        _: Self::Short<R>,
    ) {
    }

    /// Does what the rest of the job would have to wait for. It writes to no buffer.
    fn begin<R: Register, const WIDE: usize, const NARROW: usize>(
        token: R::Token,
        job: &View<'_, Self::Kind>,
    ) -> Self::Begun<R, NARROW>;

    /// Writes the job's output, and delivers any tag. The `later` jobs are for [`Upcoming`].
    fn finish<R: Register, const WIDE: usize, const NARROW: usize>(
        token: R::Token,
        job: &View<'_, Self::Kind>,
        begun: Self::Begun<R, NARROW>,
        later: &[&View<'_, Self::Kind>],
    );
}

/// The [`Operation`](crate::batch::job::Operation) of such a mode.
pub(crate) fn along<M: Along>(jobs: &mut [Job<'_>], config: &Config) {
    let unit = AesUnit::best(config.features());
    in_groups(jobs, M::check, |group| unit.along::<M, _>(Messages(group)));
}

/// Calls `run` with groups of the jobs that wait with the first and pass `check`.
///
/// A group has its messages of one narrow step first, then its other short ones, then the rest.
/// In the caller's order, every branch on the length would be a coin toss for the CPU.
#[inline(always)]
pub(crate) fn in_groups<'a, K>(
    jobs: &[Job<'a>],
    check: impl Fn(&View<'a, K>) -> Result<(), Error>,
    mut run: impl FnMut(&[&View<'a, K>]),
) {
    const GROUP: usize = 32;
    let jobs = View::all(jobs);
    if let [job] = jobs {
        if job.admit(check(job)) {
            run(&[job]);
        }
        return;
    }
    // A group grows from the middle: by its short messages to the left, and its long ones to the
    // right. Every free end takes each job, and one keeps it, so that there is no branch.
    let (waiting, mut order) = (jobs[0].operation(), [&jobs[0]; 2 * GROUP]);
    let mut shortest = [&jobs[0]; GROUP];
    for jobs in jobs.chunks(GROUP) {
        let (mut count, mut start, mut end) = (0, GROUP, GROUP);
        for job in jobs {
            if job.awaits(waiting) && job.admit(check(job)) {
                let free = |place| place % (2 * GROUP);
                (shortest[count % GROUP], order[free(start - 1)], order[free(end)]) =
                    (job, job, job);
                let over = |len| usize::from(job.input().len() > len);
                count += 1 - over(SHORT);
                start -= over(SHORT) - over(SHORT_MESSAGE);
                end += over(SHORT_MESSAGE);
            }
        }
        order[start - count..start].copy_from_slice(&shortest[..count]);
        if start - count < end {
            run(&order[start - count..end]);
        }
    }
}

struct Messages<'g, 'a, K>(&'g [&'g View<'a, K>]);

impl<M: Along> Kernel<Messages<'_, '_, M::Kind>> for M {
    #[inline(always)]
    fn run<R: Register, const N: usize>(
        token: R::Token,
        Messages(jobs): Messages<'_, '_, M::Kind>,
    ) {
        if const { R::BLOCKS == 1 } {
            run::<M, R, N, 4>(token, jobs);
        } else if const { R::BLOCKS == 2 } {
            run::<M, R, N, 2>(token, jobs);
        } else {
            run::<M, R, N, 1>(token, jobs);
        }
    }
}

#[inline(always)]
fn run<M: Along, R: Register, const WIDE: usize, const NARROW: usize>(
    token: R::Token,
    mut jobs: &[&View<'_, M::Kind>],
) {
    /// How many jobs ahead the prefetching is.
    const AHEAD: usize = 8;
    const { assert!(WIDEST.is_multiple_of(Blocks::<R, WIDE>::BYTES)) };
    for job in &jobs[..jobs.len().min(AHEAD)] {
        prefetch_start(job, M::KEY, M::LONG_KEY);
        hint::forget_memory();
    }
    let (count, mut due) = (if M::SHORT_IN_LANES { R::BLOCKS } else { 1 }, None);
    loop {
        let mut begun = None;
        if let Some(next) = jobs.get(..count)
            && let Some(short) = M::begin_short::<R, NARROW>(token, next)
        {
            begun = Some((next, short));
        }
        if let Some((jobs, short)) = due {
            M::finish_short::<R, NARROW>(token, jobs, short);
        }
        if begun.is_none() {
            break;
        }
        unroll!(lane < if M::SHORT_IN_LANES { R::BLOCKS } else { 1 } => {
            if let Some(later) = jobs.get(AHEAD + lane) {
                prefetch_start(later, M::KEY, M::LONG_KEY);
            }
        });
        (jobs, due) = (&jobs[count..], begun);
    }
    let Some(first) = jobs.first() else { return };
    let mut begun = M::begin::<R, WIDE, NARROW>(token, first);
    while let Some(job) = jobs.split_off_first() {
        if let Some(later) = jobs.get(AHEAD - 1) {
            prefetch_start(later, M::KEY, M::LONG_KEY);
        }
        let due = begun;
        if let Some(next) = jobs.first() {
            begun = M::begin::<R, WIDE, NARROW>(token, next);
        }
        M::finish::<R, WIDE, NARROW>(token, job, due, jobs);
    }
}

/// The schedule at block `at` of the job's key.
#[inline(always)]
pub(crate) fn schedule<'a, R: Register>(
    token: R::Token,
    job: &View<'a, impl Sized>,
    at: usize,
) -> OneKey<'a, R> {
    OneKey::new(token, job.key().rounds(), job.key().blocks(), at)
}

/// The schedule at block `at` of the latest key.
pub(crate) struct Schedule<R> {
    at: usize,
    aes: RoundKeys<R, 1>,
    key: *const Secret,
}

impl<R: Register> Schedule<R> {
    #[inline(always)]
    pub fn new(at: usize) -> Self {
        Self { at, aes: RoundKeys::new(), key: std::ptr::null() }
    }

    #[inline(always)]
    pub fn of(&mut self, token: R::Token, key: &Secret) -> &RoundKeys<R, 1> {
        if !std::ptr::eq(self.key, key) {
            self.key = key;
            self.aes.load(token, key.rounds(), |_| &key.blocks()[self.at..]);
        }
        &self.aes
    }
}

/// All ones in the first `len` bytes, of at most [`SHORT`].
#[inline(always)]
pub(crate) fn first_bytes<R: Register, const N: usize>(
    token: R::Token,
    len: usize,
) -> Blocks<R, N> {
    static MASKS: [[u8; SHORT]; 2] = [[0xff; SHORT], [0; SHORT]];
    Blocks::load(token, MASKS.as_flattened().into(), SHORT - len)
}

/// The byte `0x80` after `len` zeros, if that is within a block.
#[inline(always)]
pub(crate) fn marker(len: usize) -> Block {
    static MARKERS: [Block; 2] = [Block::ZERO, Block::from_le(0x80)];
    Bytes::from(Block::flatten(&MARKERS)).block(16 - len)
}

/// The last `len` bytes, followed by zeros: at most 16, and all if there are fewer.
#[inline(always)]
pub(crate) fn last_bytes<R: Register>(token: R::Token, bytes: Bytes<'_>, len: usize) -> Block {
    if bytes.len() < 16 {
        return bytes.padded_block();
    }
    let last = Blocks::<R, 1>::splat(token, bytes.last_block());
    last.shuffle(Blocks::splat(token, shift_down(len))).first()
}

/// Encrypts two blocks, in one register if they fit.
#[inline(always)]
pub(crate) fn encrypt_pair<R: Register>(
    token: R::Token,
    aes: &OneKey<'_, R>,
    blocks: [Block; 2],
) -> [Block; 2] {
    let mut pair = blocks;
    let mut keep = |lane: usize, block| {
        if lane < 2 {
            pair[lane] = block;
        }
    };
    if const { R::BLOCKS == 1 } {
        aes.encrypt::<2>(Blocks::from_fn(token, |lane| blocks[lane])).for_each(&mut keep);
    } else {
        aes.encrypt::<1>(Blocks::from_fn(token, |lane| blocks[lane % 2])).for_each(&mut keep);
    }
    pair
}
