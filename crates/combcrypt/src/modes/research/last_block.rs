//! The ways in which these modes treat the end of a string.

use crate::arch::{Blocks, Bytes, Register};
use crate::batch::view::AeadJob;
use crate::drive::across::{Group, Tail};

/// All but the last block, which has 1 to 16 bytes unless the string is empty.
#[inline(always)]
pub(super) fn leading(bytes: Bytes<'_>) -> Bytes<'_> {
    bytes.take(bytes.len().saturating_sub(1) / 16 * 16)
}

/// The number of bytes that [`leading`] leaves out.
#[inline(always)]
pub(super) fn last_len(bytes: Bytes<'_>) -> usize {
    bytes.len() - leading(bytes).len()
}

/// The bytes of `bytes(job)` that [`leading`] leaves out.
#[inline(always)]
pub(super) fn last<'a, R: Register, const N: usize>(
    group: Group<'_, 'a, R, N>,
    bytes: impl Fn(&AeadJob<'a>) -> Bytes<'a>,
) -> Tail<R, N> {
    group.tail_of(
        #[inline(always)]
        |job| (group.last_block(bytes(job)), last_len(bytes(job))),
    )
}

/// Like [`Group::absorb`], but cheap if no job has a whole block, as is usual for
/// associated data.
#[inline(always)]
pub(super) fn absorb_if_any<'a, R: Register, const N: usize, const S: usize>(
    group: Group<'_, 'a, R, N>,
    bytes: impl Fn(&AeadJob<'a>) -> Bytes<'a>,
    state: [Blocks<R, N>; S],
    step: impl FnMut(&mut [Blocks<R, N>; S], Blocks<R, N>),
) -> [Blocks<R, N>; S] {
    if group.any(|job| bytes(job).len() >= 16) { group.absorb(bytes, state, step) } else { state }
}

/// A window of 16 bytes at `count` is the shuffle that rotates a block down by `count`.
static ROTATIONS: [u8; 32] = {
    let (mut table, mut i) = ([0; 32], 0);
    while i < 32 {
        table[i] = i as u8 % 16;
        i += 1;
    }
    table
};

/// Rotates each lane so that byte 0 lands on byte `count(job)`, which is at most 16.
#[inline(always)]
pub(super) fn rotate_up<'a, R: Register, const N: usize>(
    group: Group<'_, 'a, R, N>,
    blocks: Blocks<R, N>,
    count: impl Fn(&AeadJob<'a>) -> usize,
) -> Blocks<R, N> {
    blocks.shuffle(group.gather(|job| Bytes::from(&ROTATIONS[..]).block(16 - count(job))))
}
