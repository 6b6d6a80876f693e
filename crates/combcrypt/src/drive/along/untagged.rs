//! The part that all modes without a tag share: each gives only its step.

use std::ops::Range;

use super::{Along, SHORT, Upcoming, schedule};
use crate::arch::{Block, Blocks, Bytes, OneKey, Output, Register, SCHEDULE, hint};
use crate::batch::view::{Cipher, CipherJob};
use crate::error::Error;

/// A mode that runs along, and has nothing to do before its first step or after its last.
pub(crate) trait Untagged {
    /// Where in the key's blocks the schedule starts that [`step`](Self::step) is given.
    const SCHEDULE: usize = 0;

    /// Whether a message may end within a block.
    const RAGGED: bool;

    fn check(job: &CipherJob<'_>) -> Result<(), Error>;

    /// The chaining value that a job starts with.
    #[inline(always)]
    fn first_chain(job: &CipherJob<'_>) -> Block {
        job.iv()
    }

    /// Where, if anywhere in `len` bytes, the steps from `chain` must stop and [start](Self::start) afresh.
    /// That is after one or more whole blocks.
    #[inline(always)]
    fn restart(_chain: Block, _len: usize) -> Option<usize> {
        None
    }

    /// The chaining value after the whole blocks of `input`. By default, the last of them.
    #[inline(always)]
    fn chain_after(chain: Block, input: Bytes<'_>) -> Block {
        (input.len() / 16).checked_sub(1).map_or(chain, |last| input.block(16 * last))
    }

    /// What [`step`](Self::step) carries, given the chaining value in every lane.
    #[inline(always)]
    fn start<R: Register>(chain: Blocks<R, 1>) -> Blocks<R, 1> {
        chain
    }

    /// The output for consecutive blocks. Must be `#[inline(always)]`.
    fn step<R: Register, const N: usize>(
        aes: &OneKey<'_, R>,
        state: &mut Blocks<R, 1>,
        input: impl Input<R, N>,
    ) -> Blocks<R, N>;
}

/// The input of one step.
pub(crate) trait Input<R: Register, const N: usize>: Copy {
    fn blocks(self) -> Blocks<R, N>;

    /// The block before each one. `previous` supplies the first, and moves past these blocks.
    fn blocks_before(self, previous: &mut Blocks<R, 1>) -> Blocks<R, N>;
}

/// An input that lies within the message.
#[derive(Clone, Copy)]
struct Full<'a, R: Register>(R::Token, Bytes<'a>);

impl<R: Register, const N: usize> Input<R, N> for Full<'_, R> {
    #[inline(always)]
    fn blocks(self) -> Blocks<R, N> {
        Blocks::load(self.0, self.1, 0)
    }

    #[inline(always)]
    fn blocks_before(self, previous: &mut Blocks<R, 1>) -> Blocks<R, N> {
        let Self(token, input) = self;
        let blocks = Blocks::load_after(token, previous.first(), input, 0);
        *previous = Blocks::splat(token, input.block(Blocks::<R, N>::BYTES - 16));
        blocks
    }
}

/// The last input, which has been loaded as far as the message goes.
impl<R: Register, const N: usize> Input<R, N> for Blocks<R, N> {
    #[inline(always)]
    fn blocks(self) -> Self {
        self
    }

    #[inline(always)]
    fn blocks_before(self, previous: &mut Blocks<R, 1>) -> Self {
        self.shift_lanes(previous.first())
    }
}

impl<M: Untagged> Along for M {
    type Kind = Cipher;

    const KEY: Range<usize> = M::SCHEDULE..M::SCHEDULE + SCHEDULE;

    type Begun<R: Register, const NARROW: usize> = ();

    #[inline(always)]
    fn check(job: &CipherJob<'_>) -> Result<(), Error> {
        <M as Untagged>::check(job)
    }

    type Short<R: Register> = ();

    /// Messages of one narrow step need none of the loops, so the CPU can overlap more of them.
    /// Nothing waits for their AES call, so nothing is left to finish.
    #[inline(always)]
    fn begin_short<R: Register, const NARROW: usize>(
        token: R::Token,
        jobs: &[&CipherJob<'_>],
    ) -> Option<()> {
        let (job, input) = (jobs[0], jobs[0].input());
        if R::PREPARES_KEYS || !(1..=SHORT).contains(&input.len()) || job.has_extra() {
            return None;
        }
        let (chain, output) = (M::first_chain(job), job.output().slice(0, input.len()));
        if M::restart(chain, SHORT).is_some() {
            return None;
        }
        let aes = schedule::<R>(token, job, M::SCHEDULE);
        let state = &mut M::start(Blocks::splat(token, chain));
        if input.len() == SHORT && !R::MASKED {
            M::step::<R, NARROW>(&aes, state, Full(token, input)).store(output, 0);
        } else {
            let blocks = Blocks::<R, NARROW>::load_rest(token, input, 0, M::RAGGED);
            M::step(&aes, state, blocks).store_rest(output, 0, M::RAGGED);
        }
        Some(())
    }

    #[inline(always)]
    fn begin<R: Register, const WIDE: usize, const NARROW: usize>(_: R::Token, _: &CipherJob<'_>) {}

    #[inline(always)]
    fn finish<R: Register, const WIDE: usize, const NARROW: usize>(
        token: R::Token,
        job: &CipherJob<'_>,
        (): (),
        later: &[&CipherJob<'_>],
    ) {
        let aes = schedule::<R>(token, job, M::SCHEDULE);
        let (mut input, mut output, mut chain) = (job.input(), job.output(), M::first_chain(job));
        loop {
            let (state, restart) =
                (M::start(Blocks::splat(token, chain)), M::restart(chain, input.len()));
            let mut part = input;
            if restart.is_some() || job.has_extra() {
                hint::cold();
                part = input.take(restart.unwrap_or(usize::MAX));
                chain = M::chain_after(chain, part);
                if let Some(progress) = job.progress() {
                    progress.aes.set(chain);
                }
            }
            all_steps::<M, R, WIDE, NARROW>(&aes, state, part, output.slice(0, part.len()), || {
                Upcoming::new(job, later)
            });
            let Some(done) = restart else { return };
            (input, output) = (input.skip(done), output.skip(done));
        }
    }
}

/// Turns `input` into `output`, which has the same length.
#[inline(always)]
fn all_steps<M: Untagged, R: Register, const WIDE: usize, const NARROW: usize>(
    aes: &OneKey<'_, R>,
    mut state: Blocks<R, 1>,
    input: Bytes<'_>,
    output: Output<'_>,
    upcoming: impl FnOnce() -> Upcoming,
) {
    let (token, mut rest) = (state.token(), (input, output));
    let tail = Blocks::<R, NARROW>::load_tail(token, input, M::RAGGED);
    if input.len() >= Blocks::<R, WIDE>::BYTES {
        let upcoming = Some(upcoming());
        if const { R::ROOMY } {
            whole_steps::<M, R, 8>(aes, &mut state, &mut rest, upcoming);
        }
        whole_steps::<M, R, WIDE>(aes, &mut state, &mut rest, upcoming);
    }
    if const { NARROW < WIDE } {
        whole_steps::<M, R, NARROW>(aes, &mut state, &mut rest, None);
    }
    if !rest.0.is_empty() {
        let blocks = Blocks::<R, NARROW>::load_rest_with(token, rest.0, 0, tail);
        M::step(aes, &mut state, blocks).store_rest(output, input.len() - rest.0.len(), M::RAGGED);
    }
}

/// Takes steps of `N` registers off the front of an input and its output, while it fills them.
#[inline(always)]
fn whole_steps<M: Untagged, R: Register, const N: usize>(
    aes: &OneKey<'_, R>,
    state: &mut Blocks<R, 1>,
    (input, output): &mut (Bytes<'_>, Output<'_>),
    upcoming: Option<Upcoming>,
) {
    let (token, step) = (state.token(), Blocks::<R, N>::BYTES);
    while input.len() >= step {
        if let Some(upcoming) = upcoming {
            upcoming.prefetch(*input, step);
        }
        M::step::<R, N>(aes, state, Full(token, *input)).store(*output, 0);
        *input = input.skip(step);
        *output = output.slice(step, input.len());
    }
}
