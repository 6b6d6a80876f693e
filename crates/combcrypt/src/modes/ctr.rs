//! Counter mode (NIST SP 800-38A, section 6.5): `C[j] = P[j] ^ E(IV + j)`, with a
//! big-endian counter of all 128 bits that wraps to zero.
//!
//! Counters are kept byte-reversed, as little-endian numbers. They are public.

use super::check_iv;
use crate::arch::{Block, Blocks, Bytes, OneKey, Register, hint};
use crate::batch::view::CipherJob;
use crate::drive::along::{Input, Untagged};
use crate::error::Error;

pub(crate) struct Ctr;

impl Untagged for Ctr {
    const RAGGED: bool = true;

    #[inline(always)]
    fn check(job: &CipherJob<'_>) -> Result<(), Error> {
        check_iv(job)
    }

    /// A step adds to the low 64 bits only, so the steps restart where those wrap.
    #[inline(always)]
    fn restart(counter: Block, len: usize) -> Option<usize> {
        let before_last = !(counter.to_be() as u64);
        if before_last < len as u64 / 16 {
            hint::cold();
            return Some(16 * (hint::hide(before_last as usize) + 1));
        }
        None
    }

    #[inline(always)]
    fn chain_after(counter: Block, input: Bytes<'_>) -> Block {
        Block::from_be(counter.to_be().wrapping_add(input.len() as u128 / 16))
    }

    #[inline(always)]
    fn start<R: Register>(counter: Blocks<R, 1>) -> Blocks<R, 1> {
        counter.reverse_bytes()
    }

    #[inline(always)]
    fn step<R: Register, const N: usize>(
        aes: &OneKey<'_, R>,
        counter: &mut Blocks<R, 1>,
        input: impl Input<R, N>,
    ) -> Blocks<R, N> {
        let (token, lanes) = (counter.token(), Blocks::<R, N>::LANES);
        let counters = if N >= 8 && usize::from(counter.first().bytes()[0]) + lanes <= 256 {
            // With no carry out of the last byte, one reversal serves all lanes.
            let offsets = Blocks::from_fn(token, |lane| Block::from_be(lane as u128));
            Blocks::repeat(counter.reverse_bytes()).add64(offsets)
        } else {
            let offsets = Blocks::from_fn(token, |lane| Block::from_le(lane as u128));
            Blocks::repeat(*counter).add64(offsets).reverse_bytes()
        };
        *counter = counter.add64(counter.constant(lanes as u128));
        aes.encrypt(counters) ^ input.blocks()
    }
}
