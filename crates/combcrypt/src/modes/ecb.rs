//! Electronic codebook mode (NIST SP 800-38A, section 6.1): `C[j] = E(P[j])`.

use super::{INVERSE, check_whole_blocks};
use crate::arch::{Block, Blocks, Bytes, OneKey, Register};
use crate::batch::view::CipherJob;
use crate::drive::along::{Input, Untagged};
use crate::error::{Error, require};

pub(crate) struct Ecb<const DECRYPT: bool>;

#[inline(always)]
pub(crate) fn check_no_iv(len: usize) -> Result<(), Error> {
    require!(len == 0, NonceLength, "AES-ECB takes an IV of 0 bytes", len)
}

impl<const DECRYPT: bool> Untagged for Ecb<DECRYPT> {
    const SCHEDULE: usize = if DECRYPT { INVERSE } else { 0 };
    const RAGGED: bool = false;

    #[inline(always)]
    fn check(job: &CipherJob<'_>) -> Result<(), Error> {
        check_no_iv(job.nonce().len())?;
        check_whole_blocks(job)
    }

    #[inline(always)]
    fn first_chain(_: &CipherJob<'_>) -> Block {
        Block::ZERO
    }

    #[inline(always)]
    fn chain_after(chain: Block, _: Bytes<'_>) -> Block {
        chain
    }

    #[inline(always)]
    fn step<R: Register, const N: usize>(
        aes: &OneKey<'_, R>,
        _: &mut Blocks<R, 1>,
        input: impl Input<R, N>,
    ) -> Blocks<R, N> {
        if DECRYPT { aes.decrypt(input.blocks()) } else { aes.encrypt(input.blocks()) }
    }
}
