//! The two shapes of a chain with one AES call per block, each with its loads woven into
//! the rounds.
//!
//! A step has no other work to hide its loads and stores behind. Left in one lump between
//! two AES calls, they idle the AES unit for about a tenth of the time.

use super::Group;
use crate::arch::{Blocks, Register, RoundKeys, Span, Step, walk};
use crate::job::Job;

/// How many registers are loaded among the rounds. More would not fit beside the state,
/// a round key and a temporary.
const WOVEN: usize = 6;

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
            |[chain], mut step| {
                if const { N < 8 } {
                    cbc_woven::<R, N, false, WRITE>(aes, chain, step);
                } else if aes.is_shared() {
                    cbc_woven::<R, N, true, WRITE>(aes, chain, step);
                } else {
                    // A key per lane needs so many loads that weaving more in gains nothing.
                    loop {
                        let input = *chain ^ aes.whiten(step.load()[0]);
                        [*chain] = aes.cipher::<false, true, false, 1>([input], |_| {});
                        step.store([*chain]);
                        if !step.advance() {
                            break;
                        }
                    }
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
                    input.set_part(n, step.load_part(0, n));
                }
                let output = (input ^ keystream).pin();
                step.store([output]);
                *chain = feedback(keystream, output);
            },
        );
        self.suspend(last);
        self.encrypt_tail(aes, last);
    }
}

#[inline(always)]
fn cbc_woven<R: Register, const N: usize, const SHARED: bool, const WRITE: bool>(
    aes: &RoundKeys<R, N>,
    chain: &mut Blocks<R, N>,
    mut step: Step<'_, R, N, 1, WRITE>,
) {
    let mut next = aes.whiten(step.load()[0]);
    loop {
        let ahead = step.ahead();
        [*chain] = aes.cipher::<false, true, SHARED, 1>(
            [*chain ^ next],
            #[inline(always)]
            |round| {
                if let Some(n) = woven::<N>(round) {
                    next.set_part(n, aes.whiten_part(n, ahead.load_part(0, n)));
                }
            },
        );
        step.store([*chain]);
        if !step.advance() {
            break;
        }
        for n in WOVEN..N {
            next.set_part(n, aes.whiten_part(n, step.load_part(0, n)));
        }
    }
}

/// The register to load after a round.
#[inline(always)]
fn woven<const N: usize>(round: usize) -> Option<usize> {
    round.checked_sub(3).filter(|&n| n < N.min(WOVEN))
}
