//! The two shapes of a chain with one AES call per block, each with its loads woven into
//! the rounds.
//!
//! A step has no other work to hide its loads and stores behind. Left in one lump between
//! two AES calls, they idle the AES unit for about a tenth of the time.

use super::Group;
use crate::arch::{Blocks, Register, RoundKeys, Span, Step, walk};
use crate::job::Job;

/// How many of eight registers are loaded among the rounds. With more, the compiler spills
/// the chain, and it does so sooner in a loop with no stores.
const WOVEN: usize = 6;
const WOVEN_READING: usize = 4;

impl<'a, R: Register, const N: usize> Group<'_, 'a, R, N> {
    /// `chain = E(chain ^ block)` for each whole block of `span(job)`. With `WRITE`, each
    /// value of the chain is also the output.
    #[inline(always)]
    pub fn cbc_chain<'s, const WRITE: bool>(
        self,
        aes: &RoundKeys<R, N>,
        span: impl Fn(&Job<'a>) -> Span<'s>,
        chain: Blocks<R, N>,
    ) -> Blocks<R, N> {
        let span = |lane: usize| span(self.jobs[lane]);
        walk::<R, N, 1, 1, WRITE>(
            self.token,
            self.jobs.len(),
            span,
            [chain],
            #[inline(always)]
            |[chain], step| {
                if const { N < 8 } {
                    cbc_window::<R, N, N, false, WRITE>(aes, chain, step);
                } else if aes.is_shared() {
                    if const { WRITE } {
                        cbc_window::<R, N, WOVEN, true, WRITE>(aes, chain, step);
                    } else {
                        cbc_window::<R, N, WOVEN_READING, true, WRITE>(aes, chain, step);
                    }
                } else {
                    // A key per lane needs so many loads that weaving more in gains nothing.
                    cbc_window::<R, N, 0, false, WRITE>(aes, chain, step);
                }
            },
        )[0]
    }

    /// XORs each job's input with a keystream: the encryption of its IV, and then of
    /// `feedback(keystream, output)` for the block before.
    #[inline(always)]
    pub fn apply_feedback(
        self,
        aes: &RoundKeys<R, N>,
        feedback: impl Fn(Blocks<R, N>, Blocks<R, N>) -> Blocks<R, N>,
    ) {
        let [last] = self.each_step(
            [self.iv()],
            #[inline(always)]
            |[chain], step| {
                let mut input = *chain;
                let [keystream] = aes.encrypt_beside(
                    [*chain],
                    #[inline(always)]
                    |round| {
                        if let Some(n) = woven::<N>(round) {
                            input.set_part(n, step.load_part(0, n).pin());
                        }
                    },
                );
                for n in WOVEN..N {
                    input.set_part(n, step.load_part(0, n).pin());
                }
                let output = input ^ keystream;
                step.store([output]);
                *chain = feedback(keystream, output);
            },
        );
        self.suspend(last);
        self.encrypt_tail(aes, last);
    }
}

/// Loads the first `EARLY` registers of each block during the step before.
#[inline(always)]
fn cbc_window<
    R: Register,
    const N: usize,
    const EARLY: usize,
    const SHARED: bool,
    const WRITE: bool,
>(
    aes: &RoundKeys<R, N>,
    chain: &mut Blocks<R, N>,
    mut step: Step<'_, R, N, 1, WRITE>,
) {
    // One register at a time, here and below, since two whole vectors would not fit.
    let mut input = chain.split();
    for n in 0..N {
        input[n] = (input[n] ^ aes.whiten_part(n, step.load_part(0, n))).pin();
    }
    loop {
        let (ahead, mut next) = (step.ahead(), input);
        [*chain] = aes.cipher::<false, true, SHARED, 1>(
            [Blocks::join(input)],
            #[inline(always)]
            |round| {
                if let Some(n) = woven::<EARLY>(round) {
                    next[n] = aes.whiten_part(n, ahead.load_part(0, n));
                }
            },
        );
        step.store([*chain]);
        if !step.advance() {
            break;
        }
        input = chain.split();
        for n in 0..N {
            if n >= EARLY {
                next[n] = aes.whiten_part(n, step.load_part(0, n));
            }
            input[n] = (input[n] ^ next[n]).pin();
        }
    }
}

/// The register to load after a round, so that the last of `N` is loaded near the end.
#[inline(always)]
fn woven<const N: usize>(round: usize) -> Option<usize> {
    round.checked_sub(if N < WOVEN { 4 } else { 3 }).filter(|&n| n < N.min(WOVEN))
}
