//! Combs a mode whose step is two AES calls, of which the second needs the first.
//!
//! The first call of the next step needs neither, so it runs beside the second call of this one.

use crate::arch::{Blocks, Register, RoundKeys, Span, walk};
use crate::engine::Group;
use crate::job::Job;

/// A step on `B` blocks, with `S` blocks of state.
pub(super) trait Staggered<R: Register, const N: usize, const S: usize, const B: usize> {
    /// Whether the calls decrypt.
    const INVERSE: bool = false;

    /// The input of the first call. It must not depend on what [`end`](Self::end) changes.
    fn first(state: &[Blocks<R, N>; S], input: [Blocks<R, N>; B]) -> Blocks<R, N>;

    /// Takes the result of the first call. Returns the input of the second, and the output,
    /// to whose last block the second result is still to be added.
    fn second(
        state: &mut [Blocks<R, N>; S],
        input: [Blocks<R, N>; B],
        first: Blocks<R, N>,
    ) -> (Blocks<R, N>, [Blocks<R, N>; B]);

    /// Sees the finished last block of output.
    fn end(state: &mut [Blocks<R, N>; S], last: Blocks<R, N>);

    /// One step by itself.
    #[inline(always)]
    fn step(
        cipher: impl Fn(Blocks<R, N>) -> Blocks<R, N>,
        state: &mut [Blocks<R, N>; S],
        input: [Blocks<R, N>; B],
    ) -> [Blocks<R, N>; B] {
        let (second, mut output) = Self::second(state, input, cipher(Self::first(state, input)));
        output[B - 1] ^= cipher(second);
        Self::end(state, output[B - 1]);
        output
    }

    /// All the whole steps of `span(job)`. Returns each lane's final state.
    #[inline(always)]
    fn comb<'a>(
        group: Group<'_, 'a, R, N>,
        aes: &RoundKeys<R, N>,
        span: impl Fn(&Job<'a>) -> Span<'a>,
        state: [Blocks<R, N>; S],
    ) -> [Blocks<R, N>; S] {
        walk::<R, N, S, B, true>(
            group.token,
            group.jobs.len(),
            |lane| span(group.jobs[lane]),
            state,
            #[inline(always)]
            |state, mut step| {
                let input = Self::first(state, step.load());
                let mut first = if Self::INVERSE { aes.decrypt(input) } else { aes.encrypt(input) };
                loop {
                    let (second, mut output) = Self::second(state, step.load(), first);
                    let inputs = [second, Self::first(state, step.ahead().load())];
                    let results = if Self::INVERSE {
                        aes.decrypt_all(inputs)
                    } else {
                        aes.encrypt_all(inputs)
                    };
                    output[B - 1] ^= results[0];
                    first = results[1];
                    Self::end(state, output[B - 1]);
                    step.store(output);
                    if !step.advance() {
                        break;
                    }
                }
            },
        )
    }
}
