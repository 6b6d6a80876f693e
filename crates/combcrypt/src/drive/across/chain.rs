//! Runs a chain, in which each block needs the one before, on as few registers as hold busy lanes.
//!
//! Lanes are sorted, so the last registers finish first. With a key in each lane, a step is bound
//! by loading round keys, and costs in proportion to its registers down to about four. A stage
//! of more than eight lanes [holds](Held) round keys in the registers that it does not need.
//!
//! ```text
//! register 0..4   ################################
//! register 4      ####################
//! register 5      #############                       a stage for each number of registers
//! register 6..8   #######
//! ```

use super::Group;
use crate::arch::{Blocks, Cipher, Held, Position, Register, RoundKeys, Segments, Span, Walk};
use crate::arch::{walk, walk_segments};
use crate::batch::view::{Encrypts, View};

/// What a mode does with one block in each lane. Between blocks a lane keeps `S` blocks of state.
pub(crate) trait Step<const S: usize> {
    /// The AES calls in each lane, which run side by side.
    const CALLS: usize = 1;

    /// Takes each step of a window. Lanes need not be at the same block of their messages.
    /// Must be `#[inline(always)]`.
    fn steps<R: Register, const N: usize, const WRITE: bool, const HOLDS: bool>(
        aes: Cipher<'_, R, N, HOLDS>,
        state: &mut [Blocks<R, N>; S],
        window: Position<'_, R, N, 1, WRITE>,
    );

    /// Like [`steps`](Self::steps), where all lanes have one key, which leaves loads to spare.
    #[inline(always)]
    fn steps_under_one_key<R: Register, const N: usize, const WRITE: bool>(
        aes: Cipher<'_, R, N>,
        state: &mut [Blocks<R, N>; S],
        window: Position<'_, R, N, 1, WRITE>,
    ) {
        Self::steps(aes, state, window);
    }
}

impl<'a, R: Register, const N: usize, K> Group<'_, 'a, R, N, K> {
    /// Takes a step for each whole block of `span(job)`, and returns each lane's final state.
    /// Without `WRITE`, the steps store nothing.
    #[inline(always)]
    pub fn chain<'s, M: Step<S>, const S: usize, const WRITE: bool>(
        self,
        aes: &RoundKeys<R, N>,
        span: impl Fn(&View<'a, K>) -> Span<'s>,
        state: [Blocks<R, N>; S],
    ) -> [Blocks<R, N>; S] {
        let (lanes, span) = (self.jobs.len(), |lane: usize| span(self.jobs[lane]));
        if const { N == 1 } {
            return walk::<R, N, S, 1, WRITE>(
                self.token,
                lanes,
                span,
                state,
                #[inline(always)]
                |state, window| M::steps(aes.cipher(), state, window),
            );
        }
        Walk::<R, N, S, 1, WRITE>::all::<true>(
            lanes,
            span,
            state,
            #[inline(always)]
            |walk| {
                if const { N == 8 } {
                    stage::<M, R, N, S, WRITE, 8>(aes, walk, 6);
                    stage::<M, R, N, S, WRITE, 6>(aes, walk, 5);
                    stage::<M, R, N, S, WRITE, 5>(aes, walk, 4);
                }
                // Below four registers, only the widest ones or a step with two calls gain.
                if const { M::CALLS > 1 && R::BLOCKS > 1 } {
                    stage::<M, R, N, S, WRITE, 4>(aes, walk, 3);
                    stage::<M, R, N, S, WRITE, 3>(aes, walk, 2);
                    stage::<M, R, N, S, WRITE, 2>(aes, walk, 0);
                } else if const { R::ROOMY } {
                    stage::<M, R, N, S, WRITE, 4>(aes, walk, 2);
                    stage::<M, R, N, S, WRITE, 2>(aes, walk, 0);
                } else {
                    stage::<M, R, N, S, WRITE, 4>(aes, walk, 0);
                }
            },
        )
    }

    /// Like [`chain`](Self::chain), for jobs with chained buffers.
    #[inline(always)]
    pub fn chain_segments<M: Step<S>, const S: usize>(
        self,
        aes: &RoundKeys<R, N>,
        state: [Blocks<R, N>; S],
    ) -> [Blocks<R, N>; S]
    where
        K: Encrypts,
    {
        walk_segments::<R, N, S>(
            self.token,
            self.jobs.len(),
            |lane| self.jobs[lane].segments().unwrap_or(Segments::NONE),
            state,
            #[inline(always)]
            |state, window| M::steps(aes.cipher(), state, window),
        )
    }
}

/// Runs on `W` registers until `until` are enough.
#[inline(always)]
fn stage<
    M: Step<S>,
    R: Register,
    const N: usize,
    const S: usize,
    const WRITE: bool,
    const W: usize,
>(
    aes: &RoundKeys<R, N>,
    walk: &mut Walk<R, N, S, 1, WRITE>,
    until: usize,
) {
    let keys = aes.first_registers::<W>();
    if const { RoundKeys::<R, W>::gains_by_sharing(1) }
        && let Some(aes) = keys.shared_cipher()
    {
        walk.run::<W>(
            until,
            false,
            #[inline(always)]
            |state, window| M::steps_under_one_key(aes, state, window),
        );
    } else if const { M::CALLS == 1 && W * R::BLOCKS > 8 } {
        // These steps are short of loads. They keep what they can in registers: some round keys,
        // and in place also the pointers, of which a lane then needs only one.
        if walk.is_within(until) {
            return;
        }
        let held = Held::new(keys.cipher());
        let aes = keys.cipher().holding(&held);
        if WRITE && walk.is_in_place() {
            walk.run::<W>(
                until,
                true,
                #[inline(always)]
                |state, window| M::steps(aes, state, window),
            );
        } else {
            walk.run::<W>(
                until,
                false,
                #[inline(always)]
                |state, window| M::steps(aes, state, window),
            );
        }
    } else {
        walk.run::<W>(
            until,
            false,
            #[inline(always)]
            |state, window| M::steps(keys.cipher(), state, window),
        );
    }
}
