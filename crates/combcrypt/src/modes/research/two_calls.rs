//! Combs OTR and COPA, whose step is two AES calls under masks that double from step to step.
//!
//! The second call needs the first. The next step's first call needs neither, so it runs
//! beside this step's second.

use super::field::double_block;
use crate::arch::{Blocks, Cipher, Full, Position, Register, RoundKeys, Span, hint, repeat, walk};
use crate::batch::view::AeadJob;
use crate::drive::across::Group;

/// A step's mask and twice that, as blocks.
pub(super) type Masks<R, const N: usize> = [Blocks<R, N>; 2];

/// A step on `B` blocks. Of its `S` blocks of state, the first is the mask, which the
/// provided methods keep up to date.
pub(super) trait TwoCalls<const S: usize, const B: usize>: Sized {
    /// Whether the calls decrypt.
    const INVERSE: bool = false;

    /// Whether all keys have 128 bits.
    const AES128: bool = false;

    /// Whether a mask depends on nothing but the key and the position in the message.
    const KEYED_MASKS: bool = false;

    /// The input of the first call.
    fn first<R: Register, const N: usize>(
        masks: Masks<R, N>,
        input: [Blocks<R, N>; B],
    ) -> Blocks<R, N>;

    /// Takes the result of the first call. Returns the input of the second, and the output,
    /// to whose last block the second result is still to be added.
    fn second<R: Register, const N: usize>(
        state: &mut [Blocks<R, N>; S],
        masks: Masks<R, N>,
        input: [Blocks<R, N>; B],
        first: Blocks<R, N>,
    ) -> (Blocks<R, N>, [Blocks<R, N>; B]);

    /// Sees the finished last block of output.
    fn end<R: Register, const N: usize>(state: &mut [Blocks<R, N>; S], last: Blocks<R, N>);

    /// AES calls in the mode's direction.
    #[inline(always)]
    fn call<R: Register, const N: usize, const M: usize>(
        aes: Cipher<'_, R, N>,
        blocks: [Blocks<R, N>; M],
    ) -> [Blocks<R, N>; M] {
        if Self::INVERSE {
            aes.call::<Full<true>, M>(blocks)
        } else {
            aes.call::<Full<false>, M>(blocks)
        }
    }

    /// One step by itself.
    #[inline(always)]
    fn step<R: Register, const N: usize>(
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

    /// All the whole steps of `span(job)`. Returns each lane's final state. `level` says
    /// that every span starts at the same position in its message.
    #[inline(always)]
    fn comb<'a, R: Register, const N: usize>(
        group: Group<'_, 'a, R, N>,
        aes: &RoundKeys<R, N>,
        span: impl Fn(&AeadJob<'a>) -> Span<'a>,
        level: bool,
        state: [Blocks<R, N>; S],
    ) -> [Blocks<R, N>; S] {
        walk::<R, N, S, B, true>(
            group.token,
            group.jobs.len(),
            |lane| span(group.jobs[lane]),
            state,
            #[inline(always)]
            |state, step| {
                aes.specialise_if::<2, _>(
                    level || !Self::KEYED_MASKS,
                    #[inline(always)]
                    |aes| {
                        let aes = if Self::AES128 { aes.aes128() } else { aes };
                        window::<Self, R, N, S, B>(aes, state, step);
                    },
                );
            },
        )
    }
}

/// The two calls fill half the registers. So the work between them takes one register at a
/// time, and a state with masks for each lane rests in memory.
#[inline(always)]
fn window<M: TwoCalls<S, B>, R: Register, const N: usize, const S: usize, const B: usize>(
    aes: Cipher<'_, R, N>,
    state: &mut [Blocks<R, N>; S],
    mut step: Position<'_, R, N, B, true>,
) {
    // With one key, one register of masks may serve all lanes.
    let same_masks = M::KEYED_MASKS && aes.is_shared();
    let [mask, twice] = masks_from(state[0]);
    let [mut first] = M::call(aes, [M::first([mask, twice], step.load())]);
    let mut resting = (*state, twice);
    if !same_masks {
        hint::escape(&mut resting);
    }
    let (kept, twice) = &mut resting;
    let mut common = [mask.part(0), twice.part(0)];
    loop {
        let (ahead, mut inputs, mut unfinished) = (step.ahead(), [first; 2], first);
        let common_next = masks_from(common[1]);
        unroll!(n < N => {
            let (mut masks, mut next) = (common, common_next);
            if !same_masks {
                masks = [kept[0].part(n), twice.part(n)];
                next = masks_from(masks[1]);
                kept[0].set_part(n, next[0]);
                twice.set_part(n, next[1]);
            }
            let (second, output) = with_part(kept, n, #[inline(always)] |state| {
                M::second(state, masks, step.load_parts(n), first.part(n))
            });
            for b in 0..B - 1 {
                step.store_part(b, n, output[b]);
            }
            unfinished.set_part(n, output[B - 1]);
            inputs[0].set_part(n, second.pin());
            inputs[1].set_part(n, M::first(next, ahead.load_parts(n)).pin());
        });
        common = common_next;
        let second;
        [second, first] = M::call(aes, inputs);
        unroll!(n < N => {
            let last = unfinished.part(n) ^ second.part(n);
            with_part(kept, n, #[inline(always)] |state| M::end(state, last));
            step.store_part(B - 1, n, last);
        });
        if !step.advance() {
            break;
        }
    }
    *state = *kept;
    if same_masks {
        state[0] = Blocks::repeat(common[0]);
    }
}

/// Lets `work` change register `n` of the state, but for the mask.
#[inline(always)]
fn with_part<R: Register, const N: usize, const S: usize, T>(
    state: &mut [Blocks<R, N>; S],
    n: usize,
    work: impl FnOnce(&mut [Blocks<R, 1>; S]) -> T,
) -> T {
    let mut part = repeat(state[0].part(n));
    unroll!(s < S => {
        part[s] = state[s].part(n);
    });
    let result = work(&mut part);
    unroll!(s < S => {
        if s > 0 {
            state[s].set_part(n, part[s]);
        }
    });
    result
}

#[inline(always)]
fn masks_from<R: Register, const N: usize>(mask: Blocks<R, N>) -> Masks<R, N> {
    [mask, double_block(mask)]
}
