//! The one place where a value computed from secrets becomes public.

use super::{Block, Bytes};

/// Marks a finished verdict, or an unpadded length, as public. Only what has passed
/// through here may decide a branch or an address.
///
/// The compiler cannot see through it, so it cannot turn the computation of `value` into
/// branches that serve the caller's test of it.
#[inline(always)]
pub(crate) fn declassify(value: usize) -> usize {
    std::hint::black_box(value)
}

/// Whether `given` is a non-empty prefix of `computed`. Timing depends on its length alone.
#[inline(always)]
pub(crate) fn equal_in_constant_time(given: Bytes<'_>, computed: &[Block]) -> bool {
    let ours = Bytes::from(Block::flatten(computed)).slice(0, given.len());
    let mut difference = u128::from(given.is_empty());
    for at in (0..computed.len()).map(|block| 16 * block) {
        difference |= given.skip(at).padded_le() ^ ours.skip(at).padded_le();
    }
    let difference = std::hint::black_box(difference as u64 | (difference >> 64) as u64);
    declassify(usize::from(difference == 0)) == 1
}
