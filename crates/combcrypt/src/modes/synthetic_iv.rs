//! Counter mode that starts from the tag, as in SIV and GCM-SIV.
//!
//! A tag is secret until it has been delivered. So unlike in [`ctr`](super::ctr), no branch may
//! look at the counter.

use crate::arch::{Blocks, OneKey, Register};
use crate::batch::view::AeadJob;

/// How a mode counts.
pub(super) trait Counting {
    /// `N` registers of counter blocks. `next` has the first one's count in every lane, and moves
    /// past the last. Must be `#[inline(always)]`.
    fn next_blocks<R: Register, const N: usize>(next: &mut Blocks<R, 1>) -> Blocks<R, N>;
}

/// Turns the job's input into its output, `WIDE` registers at a time and then `NARROW`.
#[inline(always)]
pub(super) fn apply_counter_mode<
    C: Counting,
    R: Register,
    const WIDE: usize,
    const NARROW: usize,
>(
    aes: &OneKey<'_, R>,
    job: &AeadJob<'_>,
    mut next: Blocks<R, 1>,
) {
    let (token, input, mut at) = (next.token(), job.input(), 0);
    let output = job.output().slice(0, input.len());
    while input.len() - at >= Blocks::<R, WIDE>::BYTES {
        let keystream = aes.encrypt(C::next_blocks::<R, WIDE>(&mut next));
        (keystream ^ Blocks::load(token, input, at)).store(output, at);
        at += Blocks::<R, WIDE>::BYTES;
    }
    while input.len() - at >= Blocks::<R, NARROW>::BYTES {
        let keystream = aes.encrypt(C::next_blocks::<R, NARROW>(&mut next));
        (keystream ^ Blocks::load(token, input, at)).store(output, at);
        at += Blocks::<R, NARROW>::BYTES;
    }
    if at < input.len() {
        let rest = Blocks::load_rest(token, input, at, true);
        let keystream = aes.encrypt(C::next_blocks::<R, NARROW>(&mut next));
        (keystream ^ rest).store_rest(output, at, true);
    }
}
