//! What the parallel modes share when all lanes work on one message.

use super::field::Doublings;
use crate::aes::gf;
use crate::arch::{Block, Blocks, Bytes, Output, Register, RoundKeys};
use crate::drive::across::{CHUNK, Group};

/// Whether a group would leave so many lanes idle that its messages are better taken one
/// by one. Full groups are faster combed.
#[inline(always)]
pub(super) fn is_sparse<R: Register, const N: usize>(group: Group<'_, '_, R, N>) -> bool {
    let (mut mean, mut longest) = (0, 0);
    for job in group.each_job() {
        mean += job.input().len() / Blocks::<R, N>::LANES;
        longest = longest.max(job.input().len());
    }
    group.jobs.len() == 1 || mean < longest / 4 * 3
}

/// The part of `bytes` that lies in whole chunks of `B` blocks a lane.
#[inline(always)]
pub(super) fn bulk<const B: usize>(bytes: Bytes<'_>) -> Bytes<'_> {
    bytes.take(bytes.len() / (B * CHUNK) * (B * CHUNK))
}

/// The first and the second blocks of consecutive pairs, from byte `at`.
#[inline(always)]
pub(super) fn load_pairs<R: Register, const N: usize>(
    token: R::Token,
    bytes: Bytes<'_>,
    at: usize,
) -> [Blocks<R, N>; 2] {
    let bytes = bytes.slice(at, 2 * Blocks::<R, N>::BYTES);
    [
        Blocks::from_fn(token, |lane| bytes.block(32 * lane)),
        Blocks::from_fn(token, |lane| bytes.block(32 * lane + 16)),
    ]
}

#[inline(always)]
pub(super) fn store_pairs<R: Register, const N: usize>(
    [first, second]: [Blocks<R, N>; 2],
    output: Output<'_>,
    at: usize,
) {
    let output = output.slice(at, 2 * Blocks::<R, N>::BYTES);
    first.for_each(|lane, block| output.set_block(32 * lane, block));
    second.for_each(|lane, block| output.set_block(32 * lane + 16, block));
}

/// Moves every block up by one lane. `carry` enters the first, and takes what leaves the last.
#[inline(always)]
pub(super) fn previous<R: Register, const N: usize>(
    carry: &mut Block,
    blocks: Blocks<R, N>,
) -> Blocks<R, N> {
    blocks.shift_lanes(std::mem::replace(carry, blocks.as_blocks()[Blocks::<R, N>::LANES - 1]))
}

/// Adds `E(block ^ mask)` to `sum` for each block of some [`bulk`], doubling `mask`
/// each time. This is how OTR and COPA hash associated data.
#[inline(always)]
pub(super) fn masked_sum<R: Register, const N: usize>(
    token: R::Token,
    aes: &RoundKeys<R, 1>,
    bulk: Bytes<'_>,
    [sum, mask]: [&mut Block; 2],
) {
    let mut masks = Doublings::<R, N>::new(token, *mask);
    let mut sums = Blocks::splat(token, Block::ZERO);
    for at in (0..bulk.len()).step_by(Blocks::<R, N>::BYTES) {
        sums ^= aes.encrypt_wide(Blocks::load(token, bulk, at) ^ masks.step().reverse_bytes());
    }
    *sum ^= gf::sum(sums);
    *mask = masks.first();
}
