//! The driver for parallel modes with no set-up and no tag: each message runs along from
//! start to end, one after the other.
//!
//! Such messages need no sorting. The core overlaps the end of one with the start of the
//! next, and works out lengths and branches while the AES unit is still busy.

use super::{Schedule, admitted};
use crate::arch::{AesUnit, Block, Blocks, Bytes, Kernel, Output, Register, RoundKeys};
use crate::batch::{Config, Job};
use crate::error::Error;

/// A mode whose AES inputs are all known up front.
pub(crate) trait Untagged {
    /// Where in the key's blocks the schedule starts that [`step`](Self::step) is given.
    const SCHEDULE: usize = 0;

    /// Whether a message may end within a block.
    const RAGGED: bool;

    fn check(job: &Job<'_>) -> Result<(), Error>;

    /// The chaining value that a job starts with.
    #[inline(always)]
    fn first_chain(job: &Job<'_>) -> Block {
        job.iv()
    }

    /// How much of `input` can be swept from `chain` in one go: all, or whole blocks.
    #[inline(always)]
    fn reach(_chain: Block, input: Bytes<'_>) -> usize {
        input.len()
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

    /// The output for a window of consecutive blocks. Must be `#[inline(always)]`.
    fn step<R: Register, const N: usize>(
        aes: &RoundKeys<R, 1>,
        state: &mut Blocks<R, 1>,
        window: impl Window<R, N>,
    ) -> Blocks<R, N>;
}

/// The input of one step.
pub(crate) trait Window<R: Register, const N: usize>: Copy {
    fn blocks(self) -> Blocks<R, N>;

    /// The block before each one. `previous` supplies the first, and moves past the window.
    fn blocks_before(self, previous: &mut Blocks<R, 1>) -> Blocks<R, N>;
}

/// A window that lies within the message.
#[derive(Clone, Copy)]
struct Full<'a, R: Register>(R::Token, Bytes<'a>, usize);

impl<R: Register, const N: usize> Window<R, N> for Full<'_, R> {
    #[inline(always)]
    fn blocks(self) -> Blocks<R, N> {
        Blocks::load(self.0, self.1, self.2)
    }

    #[inline(always)]
    fn blocks_before(self, previous: &mut Blocks<R, 1>) -> Blocks<R, N> {
        let Self(token, input, at) = self;
        let blocks = Blocks::load_after(token, previous.first(), input, at);
        *previous = Blocks::splat(token, input.block(at + Blocks::<R, N>::BYTES - 16));
        blocks
    }
}

/// The last window, which has been loaded as far as the message goes.
impl<R: Register, const N: usize> Window<R, N> for Blocks<R, N> {
    #[inline(always)]
    fn blocks(self) -> Self {
        self
    }

    #[inline(always)]
    fn blocks_before(self, previous: &mut Blocks<R, 1>) -> Self {
        self.shift_lanes(previous.first())
    }
}

/// The [`Operation`](crate::batch::job::Operation) of such a mode.
pub(crate) fn untagged<M: Untagged>(jobs: &mut [Job<'_>], config: &Config) {
    AesUnit::best(config.features()).along::<M, _>(Messages(jobs));
}

struct Messages<'g, 'a>(&'g [Job<'a>]);

impl<M: Untagged> Kernel<Messages<'_, '_>> for M {
    #[inline(always)]
    fn run<R: Register, const N: usize>(token: R::Token, Messages(jobs): Messages<'_, '_>) {
        let mut schedule = Schedule::<R>::new(M::SCHEDULE);
        for job in admitted(jobs, M::check) {
            let aes = schedule.of(token, job.key);
            let (mut input, mut output, mut chain) = (job.input, job.output, M::first_chain(job));
            while !input.is_empty() {
                let part = input.take(M::reach(chain, input));
                let state = M::start(Blocks::splat(token, chain));
                if part.len() < input.len() || job.has_extra() {
                    chain = M::chain_after(chain, part);
                }
                let room = output.slice(0, part.len());
                // The end of a message takes two registers at a time, where a step has as many.
                if const { R::ROOMY } {
                    run_part::<M, R, 8, 2>(aes, state, part, room);
                } else if const { N > 1 } {
                    run_part::<M, R, N, 2>(aes, state, part, room);
                } else {
                    run_part::<M, R, 1, 1>(aes, state, part, room);
                }
                (input, output) = (input.skip(part.len()), output.skip(part.len()));
            }
            if let Some(progress) = job.progress() {
                progress.chain[0].set(chain);
            }
        }
    }
}

/// Takes `WIDE` registers at a time while it can, and then `NARROW`.
#[inline(always)]
fn run_part<M: Untagged, R: Register, const WIDE: usize, const NARROW: usize>(
    aes: &RoundKeys<R, 1>,
    mut state: Blocks<R, 1>,
    input: Bytes<'_>,
    output: Output<'_>,
) {
    let (token, mut at) = (state.token(), 0);
    let tail = Blocks::<R, NARROW>::load_tail(token, input, M::RAGGED);
    while input.len() - at >= Blocks::<R, WIDE>::BYTES {
        M::step::<R, WIDE>(aes, &mut state, Full(token, input, at)).store(output, at);
        at += Blocks::<R, WIDE>::BYTES;
    }

    while input.len() - at >= Blocks::<R, NARROW>::BYTES + usize::from(M::RAGGED) {
        M::step::<R, NARROW>(aes, &mut state, Full(token, input, at)).store(output, at);
        at += Blocks::<R, NARROW>::BYTES;
    }
    if at < input.len() {
        let rest = Blocks::<R, NARROW>::load_rest_with(token, input, at, tail);
        M::step(aes, &mut state, rest).store_rest(output, at, M::RAGGED);
    }
}
