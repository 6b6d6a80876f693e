//! Combs OTR and COPA, whose step is two AES calls under masks that double from step to step.
//!
//! The second call needs the first. The next step's first call needs neither, so it runs
//! beside this step's second.

use super::field::double_block;
use crate::arch::{Blocks, Register, RoundKeys, Span, walk};
use crate::engine::Group;
use crate::job::Job;

/// A step's mask and twice that, as blocks.
pub(super) type Masks<R, const N: usize> = [Blocks<R, N>; 2];

/// A step on `B` blocks. Of its `S` blocks of state, the first is the mask, which the
/// provided methods keep up to date.
pub(super) trait Staggered<R: Register, const N: usize, const S: usize, const B: usize> {
    /// Whether the calls decrypt.
    const INVERSE: bool = false;

    /// The input of the first call.
    fn first(masks: Masks<R, N>, input: [Blocks<R, N>; B]) -> Blocks<R, N>;

    /// Takes the result of the first call. Returns the input of the second, and the output,
    /// to whose last block the second result is still to be added.
    fn second(
        state: &mut [Blocks<R, N>; S],
        masks: Masks<R, N>,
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
        let masks = masks_from(state[0]);
        let first = cipher(Self::first(masks, input));
        let (second, mut output) = Self::second(state, masks, input, first);
        state[0] = masks[1];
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
                let mut masks = masks_from(state[0]);
                let input = Self::first(masks, step.load());
                let mut first = if Self::INVERSE { aes.decrypt(input) } else { aes.encrypt(input) };
                loop {
                    let (second, mut output) = Self::second(state, masks, step.load(), first);
                    masks = masks_from(masks[1]);
                    let inputs = [second, Self::first(masks, step.ahead().load())];
                    let results = match Self::INVERSE {
                        true => aes.decrypt_all(inputs),
                        false => aes.encrypt_beside(inputs, |_| {}),
                    };
                    output[B - 1] ^= results[0];
                    first = results[1];
                    Self::end(state, output[B - 1]);
                    step.store(output);
                    if !step.advance() {
                        break;
                    }
                }
                state[0] = masks[0];
            },
        )
    }
}

#[inline(always)]
fn masks_from<R: Register, const N: usize>(mask: Blocks<R, N>) -> Masks<R, N> {
    [mask, double_block(mask)]
}
