//! The two shapes of a chain with one AES call per block, each with its loads woven into
//! the rounds.
//!
//! A step has no other work to hide its loads and stores behind. Left in one lump between
//! two AES calls, they idle the AES unit for about a tenth of the time.

use super::Group;
use crate::arch::{Blocks, Register, RoundKeys, Span, walk};
use crate::job::Job;

/// How many registers are loaded among the rounds. An eighth would not fit beside the
/// state and a round key.
const WOVEN: usize = 7;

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
                let mut next = aes.whiten(step.load()[0]);
                loop {
                    let ahead = step.ahead();
                    [*chain] = aes.encrypt_whitened(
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

/// The register to load after a round.
#[inline(always)]
fn woven<const N: usize>(round: usize) -> Option<usize> {
    round.checked_sub(1).filter(|&n| n < N.min(WOVEN))
}
