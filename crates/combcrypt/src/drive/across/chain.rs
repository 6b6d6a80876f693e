//! The two shapes of a chain with one AES call per block, each with its loads woven into
//! the rounds.
//!
//! A step has no other work to hide its loads and stores behind. Left in one lump between
//! two AES calls, they idle the AES unit for about a tenth of the time.

use std::cell::Cell;

use super::Group;
use crate::arch::{Blocks, Cipher, Register, RoundKeys, Span, Step, Whitened, hint, walk};
use crate::batch::Job;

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
                aes.specialise::<1, _>(
                    #[inline(always)]
                    |cipher| {
                        if const { N < 8 } {
                            folded_window::<R, N, N, WRITE>(aes, cipher, chain, step);
                        } else if const { !WRITE } {
                            folded_window::<R, N, WOVEN_READING, WRITE>(aes, cipher, chain, step);
                        } else if cipher.is_shared() {
                            writing_window::<R, N, WOVEN, WRITE>(aes, cipher, chain, step);
                        } else {
                            // A key per lane needs so many loads that weaving more in gains nothing.
                            writing_window::<R, N, 0, WRITE>(aes, cipher, chain, step);
                        }
                    },
                );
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
fn writing_window<R: Register, const N: usize, const EARLY: usize, const WRITE: bool>(
    aes: &RoundKeys<R, N>,
    cipher: Cipher<'_, R, N>,
    chain: &mut Blocks<R, N>,
    mut step: Step<'_, R, N, 1, WRITE>,
) {
    let mut input = add_block(aes, *chain, &step).split();
    loop {
        let (ahead, mut next) = (step.ahead(), input);
        [*chain] = cipher.interleave::<Whitened, 1>(
            [Blocks::join(input)],
            #[inline(always)]
            |round| {
                if let Some(n) = woven::<EARLY>(round) {
                    next[n] = aes.whiten_part(n, ahead.load_part(0, n));
                }
            },
            |_, _| None,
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

/// Makes each next block part of the last round's key, so that the chain is nothing but rounds.
/// That saves a cycle a step, but recovering the output costs an XOR that a full group of
/// writers cannot spare. The first `EARLY` registers of a block are loaded among the rounds.
#[inline(always)]
fn folded_window<R: Register, const N: usize, const EARLY: usize, const WRITE: bool>(
    aes: &RoundKeys<R, N>,
    cipher: Cipher<'_, R, N>,
    chain: &mut Blocks<R, N>,
    mut step: Step<'_, R, N, 1, WRITE>,
) {
    assert!(!WRITE || EARLY == N);
    let zero = chain.part(0).constant(0);
    let mut input = add_block(aes, *chain, &step);
    // The last round key of one call, and the first of the next.
    let mut keys = Blocks::<R, N>::join([cipher.fold(0, aes.whiten_part(0, zero)).pin(); N]);
    if !cipher.is_shared() {
        for n in 1..N {
            keys.set_part(n, cipher.fold(n, aes.whiten_part(n, zero)));
        }
        if const { N == 8 } {
            hint::escape(&mut keys);
        }
    }
    loop {
        let (ahead, early) = (step.ahead(), Cell::new([zero; EARLY]));
        let early = early.as_array_of_cells();
        [input] = cipher.interleave::<Whitened, 1>(
            [input],
            #[inline(always)]
            |round| {
                if let Some(n) = woven::<EARLY>(round) {
                    early[n].set((ahead.load_part(0, n) ^ keys.part(n)).pin());
                }
            },
            #[inline(always)]
            |_, n| match early.get(n) {
                Some(loaded) => Some(loaded.get()),
                None => Some((ahead.load_part(0, n) ^ keys.part(n)).pin()),
            },
        );
        if WRITE {
            for n in 0..N {
                chain.set_part(n, input.part(n) ^ cipher.fold(n, early[n].get()));
            }
            step.store([*chain]);
        }
        if !step.advance() {
            break;
        }
    }
    if !WRITE {
        // The last step looked ahead at its own block, which has to come off again.
        hint::forget_memory();
        *chain = add_block(aes, input, &step);
    }
}

/// XORs in the step's block, whitened. It takes one register at a time, since two whole
/// vectors would not fit.
#[inline(always)]
fn add_block<R: Register, const N: usize, const WRITE: bool>(
    aes: &RoundKeys<R, N>,
    mut blocks: Blocks<R, N>,
    step: &Step<'_, R, N, 1, WRITE>,
) -> Blocks<R, N> {
    for n in 0..N {
        blocks.set_part(n, (blocks.part(n) ^ aes.whiten_part(n, step.load_part(0, n))).pin());
    }
    blocks
}

/// The register to load after a round, so that the last of `N` is loaded near the end.
#[inline(always)]
fn woven<const N: usize>(round: usize) -> Option<usize> {
    round.checked_sub(if N < WOVEN { 4 } else { 3 }).filter(|&n| n < N.min(WOVEN))
}
