//! Verdicts that come with a length: COPA and Julius learn it only as they verify.
//!
//! Every candidate length is tried, in vectors and without branches. What was found is
//! kept in each lane as the length plus one.

use crate::aes::gf::swap_halves;
use crate::arch::{Blocks, Register, declassify};
use crate::batch::view::AeadJob;
use crate::drive::across::Group;
use crate::error::Error;

/// What a lane holds while no length has passed.
pub(super) const NO_LENGTH: u128 = 0;

/// All ones in the lanes that are zero.
#[inline(always)]
pub(super) fn is_zero<R: Register, const N: usize>(blocks: Blocks<R, N>) -> Blocks<R, N> {
    (blocks | swap_halves(blocks)).eq64(blocks.constant(0))
}

/// Records `len` in the lanes where it `passes`.
#[inline(always)]
pub(super) fn accept<R: Register, const N: usize>(
    found: Blocks<R, N>,
    passes: Blocks<R, N>,
    len: Blocks<R, N>,
) -> Blocks<R, N> {
    passes.select(len.add64(len.constant(1)), found)
}

/// Rejects each job, or calls `accepted` with its length and makes that its result.
#[inline(always)]
pub(super) fn settle<'a, R: Register, const N: usize>(
    group: Group<'_, 'a, R, N>,
    found: Blocks<R, N>,
    accepted: impl Fn(&AeadJob<'a>, usize),
) {
    group.scatter(found, |job, found| match declassify(found.to_le() as usize).checked_sub(1) {
        None => job.reject(Error::AUTHENTICATION),
        Some(len) => {
            accepted(job, len);
            job.succeed_with(len);
        }
    });
}
